//! The built-in functions that the analysis models, by name.

use crate::Scalar;
use crate::contract::WorkSize;
use crate::parse::number_type;

/// A family of built-in functions that behave alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Id(Id),
    Size(WorkSize),
    LinearId(Id),
    Barrier,
    Fence,
    Integer(Integral),
    Select,
    /// `any` or `all`.
    Signs {
        all: bool,
    },
    Convert {
        to: Scalar,
        lanes: u8,
        saturate: bool,
    },
    /// `as_…`.
    Reinterpret(Scalar, u8),
    /// Floats in, and floats of the same shape out.
    Math,
    /// As `Math`, with a second result stored through the last argument, which may be `int`s.
    MathWithOutput {
        of_ints: bool,
    },
    /// Floats in, one float out.
    Measure,
    /// Floats in, a truth per lane out.
    Classify,
    Exponent,
    Shuffle,
    Load(Transfer),
    Store(Transfer),
    /// Whether it has 64-bit forms.
    Atomic {
        wide: bool,
    },
    Image(ImageFunction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFunction {
    Read(Scalar),
    Write,
    Size(usize),
    Dim,
    Layers,
    Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id {
    Global,
    Local,
    Group,
}

/// Functions of integers. The first three take floats too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integral {
    Min,
    Max,
    Clamp,
    Abs,
    AbsDiff,
    AddSat,
    SubSat,
    Mul24,
    Mad24,
    Upsample,
    /// `hadd`, or `rhadd`, which rounds up.
    Mean {
        rounds_up: bool,
    },
    MulHi,
    /// How many of the bits are of some kind.
    Count,
    /// Any value of the arguments' type.
    Other,
}

/// A form of `vload` or `vstore`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub lanes: u8,
    pub of_halves: bool,
    pub aligned: bool,
}

const MATH: &str = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt ceil copysign cos \
    cosh cospi cross degrees erf erfc exp exp10 exp2 expm1 fabs fast_normalize fdim floor fma fmax fmin fmod \
    hypot ldexp lgamma log log10 log1p log2 logb mad maxmag minmag mix nextafter normalize pow pown powr \
    radians remainder rint rootn round rsqrt sign sin sinh sinpi smoothstep sqrt step tan tanh tanpi tgamma trunc";
const QUICK_MATH: &str = "cos divide exp exp10 exp2 log log10 log2 powr recip rsqrt sin sqrt tan";
const CLASSIFY: &str = "isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan \
    isnormal isnotequal isordered isunordered signbit";
const ATOMIC: &str = "add and cmpxchg dec inc max min or sub xchg xor";
const UNMODELLED: &str = "enqueue_kernel enqueue_marker get_fence memcpy memmove memset nan \
    prefetch printf read_pipe to_global to_local to_private wait_group_events write_pipe";
const UNMODELLED_FAMILIES: &str = "_Z _cl_ _pocl __pocl __builtin __clc __nv __ocml __ockl __spirv amd_ arm_ \
    async_work_group_ atomic_compare_ atomic_exchange atomic_fetch_ atomic_flag_ atomic_init atomic_load atomic_store \
    get_sub_group_ intel_ sub_group_ work_group_";

pub fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "get_global_id" => Self::Id(Id::Global),
            "get_local_id" => Self::Id(Id::Local),
            "get_group_id" => Self::Id(Id::Group),
            "get_global_size" => Self::Size(WorkSize::Global),
            "get_local_size" | "get_enqueued_local_size" => Self::Size(WorkSize::Local),
            "get_num_groups" => Self::Size(WorkSize::Groups),
            "get_global_offset" => Self::Size(WorkSize::Offset),
            "get_work_dim" => Self::Size(WorkSize::Rank),
            "get_local_linear_id" => Self::LinearId(Id::Local),
            "get_global_linear_id" => Self::LinearId(Id::Global),
            "barrier" | "work_group_barrier" => Self::Barrier,
            "mem_fence" | "read_mem_fence" | "write_mem_fence" => Self::Fence,
            "min" => Self::Integer(Integral::Min),
            "max" => Self::Integer(Integral::Max),
            "clamp" => Self::Integer(Integral::Clamp),
            "abs" => Self::Integer(Integral::Abs),
            "abs_diff" => Self::Integer(Integral::AbsDiff),
            "add_sat" => Self::Integer(Integral::AddSat),
            "sub_sat" => Self::Integer(Integral::SubSat),
            "mul24" => Self::Integer(Integral::Mul24),
            "mad24" => Self::Integer(Integral::Mad24),
            "upsample" => Self::Integer(Integral::Upsample),
            "hadd" | "rhadd" => Self::Integer(Integral::Mean {
                rounds_up: name == "rhadd",
            }),
            "mul_hi" => Self::Integer(Integral::MulHi),
            "clz" | "ctz" | "popcount" => Self::Integer(Integral::Count),
            "bitselect" | "mad_hi" | "mad_sat" | "rotate" => Self::Integer(Integral::Other),
            "select" => Self::Select,
            "any" | "all" => Self::Signs { all: name == "all" },
            "fract" | "modf" | "sincos" => Self::MathWithOutput { of_ints: false },
            "frexp" | "lgamma_r" | "remquo" => Self::MathWithOutput { of_ints: true },
            "distance" | "dot" | "fast_distance" | "fast_length" | "length" => Self::Measure,
            "ilogb" => Self::Exponent,
            "shuffle" | "shuffle2" => Self::Shuffle,
            "read_imagef" => Self::Image(ImageFunction::Read(Scalar::Float)),
            "read_imageh" => Self::Image(ImageFunction::Read(Scalar::Half)),
            "read_imagei" => Self::Image(ImageFunction::Read(Scalar::Int)),
            "read_imageui" => Self::Image(ImageFunction::Read(Scalar::Uint)),
            "write_imagef" | "write_imageh" | "write_imagei" | "write_imageui" => {
                Self::Image(ImageFunction::Write)
            }
            "get_image_width" => Self::Image(ImageFunction::Size(0)),
            "get_image_height" => Self::Image(ImageFunction::Size(1)),
            "get_image_depth" => Self::Image(ImageFunction::Size(2)),
            "get_image_dim" => Self::Image(ImageFunction::Dim),
            "get_image_array_size" => Self::Image(ImageFunction::Layers),
            "get_image_channel_data_type" | "get_image_channel_order" => {
                Self::Image(ImageFunction::Format)
            }
            _ => return Self::by_pattern(name),
        })
    }

    /// Whether a driver may have a function of this name, modelled or not.
    pub fn may_exist(name: &str) -> bool {
        let is_in_family = UNMODELLED_FAMILIES
            .split(' ')
            .any(|start| name.starts_with(start));
        is_in_family || lists(UNMODELLED, name) || Self::named(name).is_some()
    }

    fn by_pattern(name: &str) -> Option<Self> {
        let unrounded = ["_rte", "_rtz", "_rtp", "_rtn"]
            .iter()
            .find_map(|mode| name.strip_suffix(mode));
        let unrounded = unrounded.unwrap_or(name);
        if let Some(form) = name.strip_prefix("vload") {
            return Transfer::named(form).map(Self::Load);
        }
        if let Some(form) = unrounded.strip_prefix("vstore") {
            return Transfer::named(form).map(Self::Store);
        }
        match unrounded.split_once('_') {
            Some(("convert", target)) => {
                let (to, lanes) = number_type(target.strip_suffix("_sat").unwrap_or(target))?;
                Some(Self::Convert {
                    to,
                    lanes,
                    saturate: target.ends_with("_sat"),
                })
            }
            Some(("as", target)) => {
                number_type(target).map(|(to, lanes)| Self::Reinterpret(to, lanes))
            }
            Some(("native" | "half", rest)) if lists(QUICK_MATH, rest) => Some(Self::Math),
            Some((family @ ("atomic" | "atom"), rest)) if lists(ATOMIC, rest) => {
                Some(Self::Atomic {
                    wide: family == "atom",
                })
            }
            _ if lists(MATH, name) => Some(Self::Math),
            _ => lists(CLASSIFY, name).then_some(Self::Classify),
        }
    }
}

impl Transfer {
    fn named(form: &str) -> Option<Self> {
        let halves = form.strip_prefix("_half").or(form.strip_prefix("a_half"));
        let lanes =
            lane_count(halves.unwrap_or(form)).filter(|&lanes| lanes > 1 || halves.is_some())?;
        Some(Self {
            lanes,
            of_halves: halves.is_some(),
            aligned: form.starts_with('a'),
        })
    }
}

fn lane_count(digits: &str) -> Option<u8> {
    match digits {
        "" => Some(1),
        "2" | "3" | "4" | "8" | "16" => digits.parse().ok(),
        _ => None,
    }
}
