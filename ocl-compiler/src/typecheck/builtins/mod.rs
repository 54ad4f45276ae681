//! The built-in functions by name, each with all of its forms.

mod table;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use self::table::{ALL, Row, TABLE};
use crate::parse::builtin_type;
use crate::tree::{Builtin, Qualifiers, Signature, Space, Transfer, Ty, Type};
use crate::{ImageAccess, Scalar};

/// How the names of functions start that only some drivers have, or that the table leaves out.
const VENDORS: &str = "amd_ arm_ intel_ qcom_ nv_ img_ clk_ CLK_NULL CLK_SUCCESS CLK_ENQUEUE CLK_DEVICE CLK_sRGB CLK_sBGRA CLK_ABGR CL_COMPLETE \
    ATOMIC_ MAX_WORK_DIM sub_group_ work_group_ get_sub_group_ async_work_group_ get_kernel_ get_pipe_ \
    get_default_queue get_image_num_ enqueue_ ndrange_ read_pipe write_pipe reserve_ commit_ is_valid_ retain_event \
    release_event create_user_event set_user_event_ capture_event_ to_global to_local to_private dot_acc_sat \
    dot_4x8packed bitfield_ bit_reverse";

/// How the names of functions start that the items of a group call together, in the table or not.
const GROUP_OPERATIONS: &str = "sub_group_ work_group_ get_sub_group_ async_work_group_ intel_sub_group_ \
    intel_work_group_ qcom_sub_group_ qcom_get_sub_group_ get_local_ __builtin_amdgcn_ __nvvm_ __syncthreads \
    __ockl_ __spirv_ __builtin_IB_";

/// The words of inline assembly that act on a group of items, or tell of it.
const GROUP_INSTRUCTIONS: &str = "bar. barrier shfl vote .sync laneid warpid %tid %ntid %ctaid %nctaid activemask \
    .shared ds_ permlane readlane readfirstlane dpp";

static NAMED: LazyLock<HashMap<&str, &Row<'_>>> = LazyLock::new(|| {
    let names = |row: &'static Row<'static>| {
        row.names
            .split_ascii_whitespace()
            .map(move |name| (name, row))
    };
    TABLE.iter().flat_map(names).collect()
});

/// The names in the table, which leaves out those that hold the name of a type or a number of lanes.
pub(super) fn builtin_names<'a>() -> impl Iterator<Item = &'a str> {
    TABLE
        .iter()
        .flat_map(|row| row.names.split_ascii_whitespace())
}

/// What the built-in function of this name does.
pub(crate) fn builtin_named(name: &str) -> Option<Builtin> {
    with_row(name, |row| row.builtin)
}

fn starts_with_any(name: &str, starts: &str) -> bool {
    starts.split(' ').any(|start| name.starts_with(start))
}

pub(super) fn is_vendors(name: &str) -> bool {
    starts_with_any(name, VENDORS)
}

/// Whether a function that the program does not define looks at its work-group.
pub(crate) fn looks_at_group(name: &str) -> bool {
    builtin_named(name).map_or_else(
        || starts_with_any(name, GROUP_OPERATIONS),
        Builtin::looks_at_group,
    )
}

/// Whether a string of inline assembly does.
pub(crate) fn is_group_instruction(text: &str) -> bool {
    GROUP_INSTRUCTIONS
        .split(' ')
        .any(|word| text.contains(word))
}

/// The forms of a function. A pointee without an address space may have several; see the table.
pub(super) fn forms_of(name: &str) -> Rc<[Rc<Signature>]> {
    type Forms = Rc<[Rc<Signature>]>;
    thread_local!(static MADE: RefCell<HashMap<String, Forms>> = RefCell::default());
    MADE.with_borrow_mut(|made| {
        if !made.contains_key(name) {
            made.insert(
                name.into(),
                with_row(name, expand).unwrap_or_default().into(),
            );
        }
        made[name].clone()
    })
}

/// Looks at the row of a function, which is made up if its name holds a type or a number of lanes.
fn with_row<T>(name: &str, look: impl FnOnce(&Row<'_>) -> T) -> Option<T> {
    if let Some(row) = NAMED.get(name) {
        return Some(look(row));
    }
    let mut modes = ["_rte", "_rtz", "_rtp", "_rtn"].into_iter();
    let unrounded = modes
        .find_map(|mode| name.strip_suffix(mode))
        .unwrap_or(name);
    let (scalars, lanes, forms, builtin): (&[Scalar], _, String, _) = if let Some(target) =
        unrounded.strip_prefix("convert_")
    {
        let (ty, saturate) = target
            .strip_suffix("_sat")
            .map_or((target, false), |ty| (ty, true));
        let (_, lanes) = Scalar::with_lanes(ty).filter(|(to, _)| !(saturate && to.is_float()))?;
        (ALL, lanes, format!("{ty} T"), Builtin::Convert { saturate })
    } else if let Some(target) = name.strip_prefix("as_") {
        let lanes = builtin_type(target)?
            .ty
            .as_number()
            .filter(|_| !target.contains("ool"))?
            .1;
        (&[Scalar::Int], lanes, target.into(), Builtin::Reinterpret)
    } else if let Some(form) = name.strip_prefix("vload") {
        let transfer = transfer(form)?;
        let (scalars, forms) = if transfer.of_halves {
            (&[Scalar::Float][..], "T ulong &half")
        } else {
            (ALL, "T ulong &T1")
        };
        (
            scalars,
            transfer.lanes,
            forms.into(),
            Builtin::Load(transfer),
        )
    } else {
        let transfer = transfer(unrounded.strip_prefix("vstore")?)
            .filter(|form| form.of_halves || unrounded == name)?;
        let (scalars, forms) = match transfer.of_halves {
            true => (&[Scalar::Float, Scalar::Double][..], "void T ulong *half"),
            false => (ALL, "void T ulong *T1"),
        };
        (
            scalars,
            transfer.lanes,
            forms.into(),
            Builtin::Store(transfer),
        )
    };
    Some(look(&Row {
        names: name,
        scalars,
        lanes: &[lanes],
        forms: &forms,
        builtin,
    }))
}

/// What follows `vload` or `vstore`.
fn transfer(form: &str) -> Option<Transfer> {
    let halves = form.strip_prefix("_half").or(form.strip_prefix("a_half"));
    let lanes = match halves.unwrap_or(form) {
        "" if halves.is_some() => 1,
        digits @ ("2" | "3" | "4" | "8" | "16") => digits.parse().ok()?,
        _ => return None,
    };
    Some(Transfer {
        lanes,
        of_halves: halves.is_some(),
        aligned: form.starts_with('a'),
    })
}

fn expand(row: &Row<'_>) -> Vec<Rc<Signature>> {
    let mut all = Vec::new();
    for &scalar in row.scalars {
        for &lanes in row.lanes {
            let first = all.len();
            for form in row.forms.split(';') {
                let words = form.split_ascii_whitespace();
                let mut types = words.filter_map(|word| type_of(word, scalar, lanes));
                let Some(result) = types.next() else { continue };
                let signature = Signature {
                    result,
                    params: types.collect(),
                    is_variadic: form.ends_with("..."),
                };
                // With one lane, the form that takes a scalar is the one before it.
                if lanes == 1
                    && form.contains("T1") | form.ends_with("T int")
                    && all[first..]
                        .iter()
                        .any(|old: &Rc<Signature>| **old == signature)
                {
                    continue;
                }
                all.extend(accesses(signature, form).into_iter().map(Rc::new));
            }
        }
    }
    all
}

/// A form for each access that its image may have.
fn accesses(signature: Signature, form: &str) -> Vec<Signature> {
    use ImageAccess::{ReadOnly, ReadWrite, WriteOnly};
    let Some(&Ty::Image(shape, _)) = signature.params.first().map(|param| &param.ty) else {
        return vec![signature];
    };
    let accesses: &[ImageAccess] = match () {
        () if form.contains("sampler_t") => &[ReadOnly],
        () if form.contains("r:") => &[ReadOnly, ReadWrite],
        () if form.contains("w:") => &[WriteOnly, ReadWrite],
        () => &[ReadOnly, WriteOnly, ReadWrite],
    };
    let with = |&access| {
        let mut params = signature.params.clone();
        params[0].ty = Ty::Image(shape, access);
        Signature {
            result: signature.result.clone(),
            params,
            is_variadic: false,
        }
    };
    accesses.iter().map(with).collect()
}

fn type_of(word: &str, scalar: Scalar, lanes: u8) -> Option<Type> {
    if let Some(at) = word.find(['*', '&', '@']) {
        let space = match &word[..at] {
            "g" => Some(Space::Global),
            "l" => Some(Space::Local),
            "c" => Some(Space::Constant),
            _ => None,
        };
        let mark = &word[at..=at];
        let qualifiers = Qualifiers {
            space,
            is_const: mark == "&",
            is_volatile: mark == "@",
            is_restrict: false,
        };
        return Some(Type::new(Ty::pointer_to(
            type_of(&word[at + 1..], scalar, lanes)?.ty,
            qualifiers,
        )));
    }
    let scalar = match word.as_bytes() {
        [_, b':', ..] => return builtin_type(&format!("image{}_t", &word[2..])),
        [b'T', ..] => scalar,
        [b'N', ..] => Scalar::Int,
        [b'B', ..] if lanes == 1 => Scalar::Int,
        [b'I' | b'B', ..] => Scalar::integer(scalar.size(), true),
        [b'U', ..] => Scalar::integer(scalar.size(), false),
        [b'W', ..] => Scalar::integer(2 * scalar.size(), scalar.is_signed()),
        _ => return builtin_type(word),
    };
    Some(Type::new(Ty::Number(
        scalar,
        word[1..].parse().unwrap_or(lanes),
    )))
}
