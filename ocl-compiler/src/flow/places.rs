//! The variable or the pointer that an expression's memory belongs to.

use crate::Scalar;
use crate::program::Program;
use crate::tree::{
    Builtin, Code, DeclaratorId, Declared, ExprId, ExprKind, Meaning, Space, Storage, Tree, Ty,
    Typing,
};

/// The struct, array or vector that an expression names a part of, with no pointer between.
pub(crate) fn whole_of(tree: &Tree, typing: &Typing, id: ExprId) -> Option<ExprId> {
    match tree[id].kind {
        ExprKind::Paren(whole)
        | ExprKind::Member {
            whole,
            is_arrow: false,
            ..
        } => Some(whole),
        ExprKind::Index(whole, _) => {
            let ty = &typing.exprs.get(whole.0)?.ty;
            (ty.is_array() || ty.is_vector()).then_some(whole)
        }
        _ => None,
    }
}

/// The place that an expression names without reading it, for its address or for a part of it.
pub(super) fn named_by(tree: &Tree, typing: &Typing, id: ExprId) -> Option<ExprId> {
    match tree[id].kind {
        ExprKind::AddressOf(place) => Some(place),
        _ => whole_of(tree, typing, id),
    }
}

/// The type of the lanes, if an expression reads past the third of a vector of three:
/// by `.hi` or `.odd`, or as a type with another number of lanes.
pub(crate) fn fourth_lane(tree: &Tree, typing: &Typing, id: ExprId) -> Option<Scalar> {
    let vector = match (&tree[id].kind, &typing[id].meaning) {
        (&ExprKind::Member { whole, .. }, Meaning::Lanes(lanes)) if lanes.contains(&3) => {
            let ty = &typing[whole].ty;
            ty.pointee().map_or(ty, |pointee| &pointee.ty)
        }
        (ExprKind::Call(_, arguments), Meaning::Builtin(Builtin::Reinterpret, _))
            if !matches!(typing[id].ty, Ty::Number(_, 3)) =>
        {
            &typing[*arguments.first()?].ty
        }
        _ => return None,
    };
    match *vector {
        Ty::Number(scalar, 3) => Some(scalar),
        _ => None,
    }
}

/// The `.hi` or `.odd` of which an expression takes only the first lane, which every vector has.
pub(crate) fn first_lane_of(tree: &Tree, typing: &Typing, id: ExprId) -> Option<ExprId> {
    let is_first = matches!(&typing[id].meaning, Meaning::Lanes(lanes) if lanes[..] == [0]);
    let whole = tree.without_parens(whole_of(tree, typing, id).filter(|_| is_first)?);
    matches!(typing[whole].meaning, Meaning::Lanes(_)).then_some(whole)
}

/// The variable that an expression is, or names a part of.
pub(crate) fn root_variable(tree: &Tree, typing: &Typing, mut id: ExprId) -> Option<DeclaratorId> {
    while let Some(whole) = whole_of(tree, typing, id) {
        id = whole;
    }
    match typing.exprs.get(id.0)?.meaning {
        Meaning::Variable(variable) => Some(variable),
        _ => None,
    }
}

/// The places whose address a node takes, by `&` or by using an array as a pointer.
pub(crate) fn addressed_by(tree: &Tree, typing: &Typing, code: Code) -> Vec<ExprId> {
    let whole = match code {
        Code::Expr(id) => match tree[id].kind {
            ExprKind::AddressOf(place) => return vec![place],
            _ => whole_of(tree, typing, id),
        },
        _ => None,
    };
    let arrays = tree
        .children(code)
        .into_iter()
        .filter_map(|child| match child {
            Code::Expr(id) if Some(id) != whole && typing[id].ty.is_array() => Some(id),
            _ => None,
        });
    arrays.collect()
}

/// Whether an attribute can raise the alignment of a variable. Drivers ignore that of a parameter,
/// and a variable that holds pointers or events has another type where it is tested.
pub(crate) fn can_be_aligned(program: &Program, variable: DeclaratorId) -> bool {
    let (outline, at) = (&program.outline, program.tree[variable].name_at);
    let is_parameter = outline
        .function_at(at)
        .is_some_and(|function| outline.functions[function].list.contains(&at));
    let declared = program.typing.declared(variable);
    let is_plain = |ty: &Ty| !ty.contents().has_pointer && !matches!(ty.element(), Ty::Opaque(_));
    !is_parameter && declared.is_some_and(|own| is_plain(&own.ty.ty))
}

/// Whether it is a private scalar or vector that asks for more alignment than its size, which no CPU's driver gives.
pub(crate) fn has_excess_alignment(variable: &Declared) -> bool {
    variable.storage == Storage::Block
        && variable.space() == Space::Private
        && !matches!(variable.ty.ty, Ty::Array(..) | Ty::Record(_))
        && variable.attributes.aligned > Some(variable.ty.ty.size())
}

/// A power of two that divides the address of a variable, for the proof and for the tests alike.
/// A test that asked for more would fail in a call that is proved, whose store the proof counts on.
pub(crate) fn alignment_of(program: &Program, variable: DeclaratorId) -> usize {
    match program.typing.declared(variable) {
        Some(declared) if can_be_aligned(program, variable) && !has_excess_alignment(declared) => {
            declared.align()
        }
        Some(declared) => declared.align().min(declared.ty.ty.align()),
        None => 1,
    }
}
