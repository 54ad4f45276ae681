//! The one table of built-in functions.
//!
//! A row stands for each of its forms with each scalar in each of its numbers of lanes. A form is
//! the result and then the parameters, and `;` parts forms. Beside the names of types there are:
//!
//! | Word | Is |
//! |---|---|
//! | `T` | the scalar in those lanes. After any of these letters, a number gives other lanes |
//! | `U`, `I` | the unsigned and the signed integer of its size |
//! | `W` | the integer of twice its size |
//! | `N` | `int` in those lanes |
//! | `B` | a truth: `int` for one lane, and else `I` |
//! | `&T`, `*T` | a pointer that is read through, and one that is written through |
//! | `@T` | a pointer to memory that items share |
//! | `g*T`, `l&T`, `c&T` | a pointer to `global`, `local` or `constant` memory alone |
//! | `r:2d`, `w:2d`, `a:2d` | an image that can be read, one that can be written, and any |

use crate::Scalar::{
    self, Char, Double, Float, Half, Int, Long, Short, Uchar, Uint, Ulong, Ushort,
};
use crate::contract::WorkSize;
use crate::tree::{Builtin, Id, ImageFunction, Integral};

/// Functions that share their forms.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) names: &'a str,
    pub(super) scalars: &'a [Scalar],
    pub(super) lanes: &'a [u8],
    pub(super) forms: &'a str,
    pub(super) builtin: Builtin,
}

pub(super) const ALL: &[Scalar] = &Scalar::ALL;
const INTEGERS: &[Scalar] = &[Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong];
const FLOATS: &[Scalar] = &[Half, Float, Double];
const WORDS: &[Scalar] = &[Int, Uint];
const WIDE: &[Scalar] = &[Int, Uint, Long, Ulong];
const ATOMIC: &[Scalar] = &[Int, Uint, Long, Ulong, Float, Double];
const COLLECTIVE: &[Scalar] = &[Int, Uint, Long, Ulong, Half, Float, Double];
const ANY: &[u8] = &[1, 2, 3, 4, 8, 16];
const ONE: &[u8] = &[1];
const GEOMETRIC: &[u8] = &[1, 2, 3, 4];
const EVEN: &[u8] = &[2, 4, 8, 16];

const fn row(
    names: &'static str,
    scalars: &'static [Scalar],
    lanes: &'static [u8],
    forms: &'static str,
    builtin: Builtin,
) -> Row<'static> {
    Row {
        names,
        scalars,
        lanes,
        forms,
        builtin,
    }
}

/// Functions whose forms name their types.
const fn fixed(names: &'static str, forms: &'static str, builtin: Builtin) -> Row<'static> {
    row(names, &[Int], ONE, forms, builtin)
}

const fn integral(names: &'static str, forms: &'static str, function: Integral) -> Row<'static> {
    row(names, INTEGERS, ANY, forms, Builtin::Integer(function))
}

const fn math(names: &'static str, forms: &'static str) -> Row<'static> {
    row(names, FLOATS, ANY, forms, Builtin::Math)
}

const READ: &str = "T4 r:1d sampler_t int; T4 r:1d sampler_t float; T4 r:1d int; T4 r:1d_buffer int; \
    T4 r:1d_array sampler_t int2; T4 r:1d_array sampler_t float2; T4 r:1d_array int2; \
    T4 r:2d sampler_t int2; T4 r:2d sampler_t float2; T4 r:2d int2; \
    T4 r:2d_array sampler_t int4; T4 r:2d_array sampler_t float4; T4 r:2d_array int4; \
    T4 r:3d sampler_t int4; T4 r:3d sampler_t float4; T4 r:3d int4";

const WRITE: &str = "void w:1d int T4; void w:1d_buffer int T4; void w:1d_array int2 T4; void w:2d int2 T4; \
    void w:2d_array int4 T4; void w:3d int4 T4";

const OF_ANY_IMAGE: &str =
    "int a:1d; int a:1d_buffer; int a:1d_array; int a:2d; int a:2d_array; int a:3d";

const fn pixels(
    name: &'static str,
    scalar: &'static [Scalar],
    function: ImageFunction,
) -> Row<'static> {
    let forms = if matches!(function, ImageFunction::Read(_)) {
        READ
    } else {
        WRITE
    };
    row(name, scalar, ONE, forms, Builtin::Image(function))
}

#[rustfmt::skip]
pub(super) const TABLE: &[Row<'static>] = &[
    fixed("get_global_id", "ulong uint", Builtin::Id(Id::Global)),
    fixed("get_local_id", "ulong uint", Builtin::Id(Id::Local)),
    fixed("get_group_id", "ulong uint", Builtin::Id(Id::Group)),
    fixed("get_global_size", "ulong uint", Builtin::Size(WorkSize::Global)),
    fixed("get_local_size get_enqueued_local_size", "ulong uint", Builtin::Size(WorkSize::Local)),
    fixed("get_num_groups", "ulong uint", Builtin::Size(WorkSize::Groups)),
    fixed("get_global_offset", "ulong uint", Builtin::Size(WorkSize::Offset)),
    fixed("get_work_dim", "uint", Builtin::Size(WorkSize::Rank)),
    fixed("get_local_linear_id", "ulong", Builtin::LinearId(Id::Local)),
    fixed("get_global_linear_id", "ulong", Builtin::LinearId(Id::Global)),
    fixed("barrier", "void uint", Builtin::Barrier),
    fixed("work_group_barrier", "void uint; void uint uint", Builtin::Barrier),
    fixed("mem_fence read_mem_fence write_mem_fence", "void uint", Builtin::Fence),

    row("min", ALL, ANY, "T T T; T T T1", Builtin::Integer(Integral::Min)),
    row("max", ALL, ANY, "T T T; T T T1", Builtin::Integer(Integral::Max)),
    row("clamp", ALL, ANY, "T T T T; T T T1 T1", Builtin::Integer(Integral::Clamp)),
    integral("abs", "U T", Integral::Abs),
    integral("abs_diff", "U T T", Integral::AbsDiff),
    integral("add_sat", "T T T", Integral::AddSat),
    integral("sub_sat", "T T T", Integral::SubSat),
    integral("hadd", "T T T", Integral::Mean { rounds_up: false }),
    integral("rhadd", "T T T", Integral::Mean { rounds_up: true }),
    integral("mul_hi", "T T T", Integral::MulHi),
    integral("clz ctz popcount", "T T", Integral::Count),
    row("mul24", WORDS, ANY, "T T T", Builtin::Integer(Integral::Mul24)),
    row("mad24", WORDS, ANY, "T T T T", Builtin::Integer(Integral::Mad24)),
    row("rotate", INTEGERS, ANY, "T T T", Builtin::Math),
    row("mad_hi mad_sat", INTEGERS, ANY, "T T T T", Builtin::Math),
    row("upsample", &[Char, Uchar, Short, Ushort, Int, Uint], ANY, "W T U", Builtin::Math),
    row("bitselect", ALL, ANY, "T T T T", Builtin::Math),
    row("select", ALL, ANY, "T T T I; T T T U", Builtin::Select),
    row("any", &[Char, Short, Int, Long], ANY, "int T", Builtin::Signs { all: false }),
    row("all", &[Char, Short, Int, Long], ANY, "int T", Builtin::Signs { all: true }),
    row("shuffle", ALL, EVEN, "T T2 U; T T4 U; T T8 U; T T16 U", Builtin::Math),
    row("shuffle2", ALL, EVEN, "T T2 T2 U; T T4 T4 U; T T8 T8 U; T T16 T16 U", Builtin::Math),

    math("acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi degrees erf erfc exp \
          exp10 exp2 expm1 fabs floor lgamma log log10 log1p log2 logb radians rint round rsqrt sign sin sinh \
          sinpi sqrt tan tanh tanpi tgamma trunc", "T T"),
    math("atan2 atan2pi copysign fdim fmod hypot maxmag minmag nextafter pow powr remainder", "T T T"),
    math("fmax fmin", "T T T; T T T1"),
    math("fma mad", "T T T T"),
    math("mix", "T T T T; T T T T1"),
    math("step", "T T T; T T1 T"),
    math("smoothstep", "T T T T; T T1 T1 T"),
    math("ldexp", "T T N; T T int"),
    math("pown rootn", "T T N"),
    math("ilogb", "N T"),
    math("nan", "T U"),
    row("half_cos half_exp half_exp10 half_exp2 half_log half_log10 half_log2 half_recip half_rsqrt half_sin \
         half_sqrt half_tan native_cos native_exp native_exp10 native_exp2 native_log native_log10 native_log2 \
         native_recip native_rsqrt native_sin native_sqrt native_tan", &[Float], ANY, "T T", Builtin::Math),
    row("half_divide half_powr native_divide native_powr", &[Float], ANY, "T T T", Builtin::Math),
    row("fract modf sincos", FLOATS, ANY, "T T *T", Builtin::MathWithOutput { of_ints: false }),
    row("frexp lgamma_r", FLOATS, ANY, "T T *N", Builtin::MathWithOutput { of_ints: true }),
    row("remquo", FLOATS, ANY, "T T T *N", Builtin::MathWithOutput { of_ints: true }),
    row("cross", FLOATS, &[3, 4], "T T T", Builtin::Math),
    row("dot distance", FLOATS, GEOMETRIC, "T1 T T", Builtin::Math),
    row("length", FLOATS, GEOMETRIC, "T1 T", Builtin::Math),
    row("normalize", FLOATS, GEOMETRIC, "T T", Builtin::Math),
    row("fast_distance", &[Float], GEOMETRIC, "T1 T T", Builtin::Math),
    row("fast_length", &[Float], GEOMETRIC, "T1 T", Builtin::Math),
    row("fast_normalize", &[Float], GEOMETRIC, "T T", Builtin::Math),
    row("isfinite isinf isnan isnormal signbit", FLOATS, ANY, "B T", Builtin::Classify),
    row("isequal isgreater isgreaterequal isless islessequal islessgreater isnotequal isordered isunordered",
        FLOATS, ANY, "B T T", Builtin::Classify),

    row("atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor", WORDS, ONE, "T @T T", Builtin::Atomic),
    row("atomic_xchg", &[Int, Uint, Float], ONE, "T @T T", Builtin::Atomic),
    row("atomic_inc atomic_dec", WORDS, ONE, "T @T", Builtin::Atomic),
    row("atomic_cmpxchg", WORDS, ONE, "T @T T T", Builtin::Atomic),
    row("atom_add atom_sub atom_min atom_max atom_and atom_or atom_xor atom_xchg", WIDE, ONE, "T @T T", Builtin::Atomic),
    row("atom_inc atom_dec", WIDE, ONE, "T @T", Builtin::Atomic),
    row("atom_cmpxchg", WIDE, ONE, "T @T T T", Builtin::Atomic),
    row("atomic_init atomic_store", ATOMIC, ONE, "void @T T", Builtin::AtomicObject),
    row("atomic_store_explicit", ATOMIC, ONE, "void @T T uint; void @T T uint uint", Builtin::AtomicObject),
    row("atomic_load", ATOMIC, ONE, "T @T", Builtin::AtomicObject),
    row("atomic_load_explicit", ATOMIC, ONE, "T @T uint; T @T uint uint", Builtin::AtomicObject),
    row("atomic_exchange atomic_fetch_add atomic_fetch_sub atomic_fetch_or atomic_fetch_xor atomic_fetch_and \
         atomic_fetch_min atomic_fetch_max", ATOMIC, ONE, "T @T T", Builtin::AtomicObject),
    row("atomic_exchange_explicit atomic_fetch_add_explicit atomic_fetch_sub_explicit atomic_fetch_or_explicit \
         atomic_fetch_xor_explicit atomic_fetch_and_explicit atomic_fetch_min_explicit atomic_fetch_max_explicit",
        ATOMIC, ONE, "T @T T uint; T @T T uint uint", Builtin::AtomicObject),
    row("atomic_compare_exchange_strong atomic_compare_exchange_weak", ATOMIC, ONE, "bool @T *T T", Builtin::AtomicObject),
    row("atomic_compare_exchange_strong_explicit atomic_compare_exchange_weak_explicit",
        ATOMIC, ONE, "bool @T *T T uint uint; bool @T *T T uint uint uint", Builtin::AtomicObject),
    fixed("atomic_flag_test_and_set", "bool @int", Builtin::AtomicObject),
    fixed("atomic_flag_test_and_set_explicit", "bool @int uint; bool @int uint uint", Builtin::AtomicObject),
    fixed("atomic_flag_clear", "void @int", Builtin::AtomicObject),
    fixed("atomic_flag_clear_explicit", "void @int uint; void @int uint uint", Builtin::AtomicObject),
    fixed("atomic_work_item_fence", "void uint uint uint", Builtin::Fence),

    row("async_work_group_copy", ALL, ANY, "event_t l*T g&T ulong event_t; event_t g*T l&T ulong event_t", Builtin::Copy),
    row("async_work_group_strided_copy", ALL, ANY,
        "event_t l*T g&T ulong ulong event_t; event_t g*T l&T ulong ulong event_t", Builtin::Copy),
    fixed("wait_group_events", "void int *event_t", Builtin::Wait),
    row("prefetch", ALL, ANY, "void g&T ulong", Builtin::Hint),
    fixed("__builtin_assume", "void bool", Builtin::Hint),
    fixed("get_fence", "uint &void", Builtin::FenceOf),
    fixed("get_sub_group_size get_max_sub_group_size get_num_sub_groups get_enqueued_num_sub_groups \
           get_sub_group_id get_sub_group_local_id", "uint", Builtin::SubGroup),
    fixed("sub_group_barrier", "void uint; void uint uint", Builtin::Collective),
    fixed("work_group_all work_group_any sub_group_all sub_group_any", "int int", Builtin::Collective),
    row("work_group_broadcast", COLLECTIVE, ONE, "T T ulong; T T ulong ulong; T T ulong ulong ulong", Builtin::Collective),
    row("work_group_reduce_add work_group_reduce_min work_group_reduce_max work_group_scan_exclusive_add \
         work_group_scan_exclusive_min work_group_scan_exclusive_max work_group_scan_inclusive_add \
         work_group_scan_inclusive_min work_group_scan_inclusive_max", COLLECTIVE, ONE, "T T", Builtin::Collective),
    row("sub_group_reduce_add sub_group_reduce_min sub_group_reduce_max sub_group_scan_exclusive_add \
         sub_group_scan_exclusive_min sub_group_scan_exclusive_max sub_group_scan_inclusive_add \
         sub_group_scan_inclusive_min sub_group_scan_inclusive_max", ALL, ONE, "T T", Builtin::Collective),
    row("sub_group_broadcast", ALL, ANY, "T T uint", Builtin::Collective),
    row("sub_group_shuffle sub_group_shuffle_xor sub_group_shuffle_up sub_group_shuffle_down", ALL, ONE, "T T uint", Builtin::Collective),

    pixels("read_imagef", &[Float], ImageFunction::Read(Float)),
    pixels("read_imageh", &[Half], ImageFunction::Read(Half)),
    pixels("read_imagei", &[Int], ImageFunction::Read(Int)),
    pixels("read_imageui", &[Uint], ImageFunction::Read(Uint)),
    pixels("write_imagef", &[Float], ImageFunction::Write(Float)),
    pixels("write_imageh", &[Half], ImageFunction::Write(Half)),
    pixels("write_imagei", &[Int], ImageFunction::Write(Int)),
    pixels("write_imageui", &[Uint], ImageFunction::Write(Uint)),
    fixed("get_image_width", OF_ANY_IMAGE, Builtin::Image(ImageFunction::Size(0))),
    fixed("get_image_height", "int a:2d; int a:2d_array; int a:3d", Builtin::Image(ImageFunction::Size(1))),
    fixed("get_image_depth", "int a:3d", Builtin::Image(ImageFunction::Size(2))),
    fixed("get_image_dim", "int2 a:2d; int2 a:2d_array; int4 a:3d", Builtin::Image(ImageFunction::Dim)),
    fixed("get_image_array_size", "ulong a:1d_array; ulong a:2d_array", Builtin::Image(ImageFunction::Layers)),
    fixed("get_image_channel_data_type get_image_channel_order", OF_ANY_IMAGE, Builtin::Image(ImageFunction::Format)),
    fixed("printf", "int c&char ...", Builtin::Printf),
];
