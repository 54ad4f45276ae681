//! Addresses that are taken, values that may hold padding, and calls that lead to a barrier.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::address_bits::{
    compared_by, has_global_variables, is_numbered_variable, numbered_by, overstates_alignment,
};
use super::moves::{Moved, freely_indexed, moved_by};
use super::places::{addressed_by, first_lane_of, fourth_lane, root_variable, whole_of};
use crate::Scalar;
use crate::program::Program;
use crate::text::Symbol;
use crate::tree::{
    Builtin, Code, DeclaratorId, ExprId, ExprKind, ItemId, ItemKind, Meaning, Member, Space, Ty,
};

/// What an optimiser must know nothing of.
#[derive(Clone, Default)]
pub(crate) struct Hidden {
    pub(crate) values: HashSet<ExprId>,
    /// The variables whose addresses it must not know, even where they are used by name.
    pub(crate) variables: HashSet<DeclaratorId>,
}

impl Hidden {
    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty() && self.variables.is_empty()
    }

    pub(crate) fn extend(&mut self, more: Self) {
        self.values.extend(more.values);
        self.variables.extend(more.variables);
    }
}

/// What some items of a program do.
#[derive(Clone, Default)]
pub(crate) struct Uses {
    /// The variables that a pointer may point into.
    pub(crate) addressed: HashSet<DeclaratorId>,
    /// The variables that are changed by name, in whole or in part.
    pub(crate) assigned: HashSet<DeclaratorId>,
    /// The values that may be made of padding, and the pointers through which such a one may be read.
    /// Memory that was stored as another type is as undefined to a compiler.
    pub(crate) may_expose_padding: HashSet<ExprId>,
    /// Whether a compiler may believe some memory to be aligned more than it is.
    pub(crate) overstates_alignment: bool,
    /// What it must know nothing of, such as the pointers that then become numbers.
    pub(crate) hidden: Hidden,
    /// The expressions that read a fourth lane of a vector of three, with the type of its lanes.
    pub(crate) fourth_lanes: HashMap<ExprId, Scalar>,
    /// The greatest alignment that a cast or a built-in function asks of a pointer.
    pub(crate) cast_alignment: usize,
    /// Whether private memory may be used as two types, by way of a cast, a union, a pointer that leaves its member, or a transfer of halves.
    pub(crate) puns_private: bool,
    /// Whether a pointer to private memory becomes one to any other type.
    pub(crate) casts_private: bool,
    /// Whether a member of a union may be named.
    pub(crate) names_union: bool,
    /// Whether a pointer may leave a member that holds pointers.
    pub(crate) puns_pointers: bool,
    pub(crate) has_collectives: bool,
    pub(crate) kernels: HashSet<Symbol>,
    /// The functions that lead to a barrier or its kin.
    collective: HashSet<Symbol>,
}

impl Uses {
    pub(crate) fn new(program: &Program, items: &BTreeSet<ItemId>) -> Self {
        let mut this = Self {
            overstates_alignment: overstates_alignment(program),
            ..Self::default()
        };
        let (mut all, mut with_collectives) = (Vec::new(), HashSet::new());
        let is_collective = |id: ExprId| matches!(program.typing[id].meaning, Meaning::Builtin(own, _) if own.is_collective());
        for &item in items {
            if let ItemKind::Function(_, Some(body)) = &program.tree[item].kind {
                let start = all.len();
                all.extend(program.tree.within(Code::Statement(body.block)));
                if exprs(&all[start..]).any(is_collective) {
                    with_collectives.insert(item);
                }
            }
        }
        this.note_places(program, &all);
        this.note_addresses(program, &all);
        exprs(&all).for_each(|id| this.note_cast(program, id));
        this.note_private_arguments(program, &all);
        this.hide_address_bits(program, &all);
        this.note_functions(program, &with_collectives);
        this
    }

    /// Notes what is assigned, and the parts of vectors and unions that may be padding.
    fn note_places(&mut self, program: &Program, all: &[Code]) {
        let (tree, typing) = (&program.tree, &program.typing);
        let (mut inner, mut narrowed) = (HashSet::new(), HashSet::new());
        for id in exprs(all) {
            self.fourth_lanes
                .extend(fourth_lane(tree, typing, id).map(|scalar| (id, scalar)));
            narrowed.extend(first_lane_of(tree, typing, id));
            inner.extend(whole_of(tree, typing, id));
            self.names_union |= records_around(program, id).take(1).any(has_union);
            if !inner.contains(&id) && lies_in_padded_union(program, id) {
                self.may_expose_padding.insert(id);
            }
            if let ExprKind::Assign(Some(_), target, _) | ExprKind::Step { target, .. } =
                tree[id].kind
                && lies_in_padded_union(program, target)
            {
                self.may_expose_padding.insert(id);
            }
            if let ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } = tree[id].kind {
                self.assigned.extend(root_variable(tree, typing, target));
            }
        }
        self.fourth_lanes.retain(|id, _| !narrowed.contains(id));
    }

    fn note_addresses(&mut self, program: &Program, all: &[Code]) {
        let (tree, typing) = (&program.tree, &program.typing);
        let mut moved = Vec::from_iter(exprs(all).flat_map(|id| moved_by(program, id)));
        let mut taken = Vec::new();
        for &code in all {
            for place in addressed_by(tree, typing, code) {
                self.addressed.extend(root_variable(tree, typing, place));
                let pointer = match code {
                    Code::Expr(id) if matches!(tree[id].kind, ExprKind::AddressOf(_)) => id,
                    _ => place,
                };
                taken.push((pointer, place));
                // No subscript is held inside its array unless it is for an access.
                let arrays = freely_indexed(program, place);
                moved.extend(arrays.flat_map(|array| [array, pointer]));
            }
        }
        self.note_members(program, &taken, &moved);
    }

    /// A driver's own functions take memory to have the type that they are given, or any other for `half`.
    fn note_private_arguments(&mut self, program: &Program, all: &[Code]) {
        let mut read = Vec::new();
        for id in exprs(all) {
            let (ExprKind::Call(_, arguments), Meaning::Builtin(builtin, _)) =
                (&program.tree[id].kind, &program.typing[id].meaning)
            else {
                continue;
            };
            let private = (arguments.iter()).filter(|&&own| points_to_private(program, own));
            for &pointer in private {
                self.puns_private |=
                    matches!(builtin, Builtin::Load(own) | Builtin::Store(own) if own.of_halves);
                if !matches!(builtin, Builtin::Store(_) | Builtin::MathWithOutput { .. }) {
                    read.push(pointer);
                }
            }
        }
        if self.puns_private {
            self.may_expose_padding.extend(read);
        }
    }

    /// An optimiser that finds two pointers equal puts one for the other, and then sees the padding that was hidden.
    fn hide_address_bits(&mut self, program: &Program, all: &[Code]) {
        let pointee = |id: ExprId| program.typing[id].ty.pointee();
        let points_to_padding = exprs(all).filter_map(pointee).any(|own| own.ty.is_padded())
            || (self.may_expose_padding.iter()).any(|&id| pointee(id).is_some());
        let (has_globals, hidden) = (has_global_variables(program), &mut self.hidden.values);
        hidden.extend(exprs(all).filter(|&id| is_numbered_variable(program, id, has_globals)));
        if points_to_padding {
            hidden.extend(exprs(all).flat_map(|id| compared_by(program, id)));
        }
        if points_to_padding || self.overstates_alignment {
            hidden.extend(exprs(all).flat_map(|id| numbered_by(program, id)));
        }
    }

    fn note_functions(&mut self, program: &Program, with_collectives: &HashSet<ItemId>) {
        let functions = || program.outline.functions.iter();
        let kernels = functions().filter(|each| each.is_kernel);
        self.kernels = kernels.map(|each| each.name.sym).collect();
        self.has_collectives = !with_collectives.is_empty();
        if self.has_collectives {
            let reaches = program.typing.gather(
                |item| with_collectives.contains(&item),
                |all, more| *more && !std::mem::replace(all, true),
            );
            let collective = functions().filter(|each| reaches[each.item.0]);
            self.collective = collective.map(|each| each.name.sym).collect();
        }
    }

    /// Notes where the pointers that are taken of some places may lead, given all pointers that are moved.
    fn note_members(&mut self, program: &Program, taken: &[(ExprId, ExprId)], moved: &[ExprId]) {
        let typing = &program.typing;
        let private = moved.iter().filter(|&&id| points_to_private(program, id));
        let mut private = Moved::new(private.map(|&id| &typing[id].ty));
        let mut all = Moved::new(moved.iter().map(|&id| &typing[id].ty));
        for &(pointer, place) in taken {
            let space = typing[place].place.and_then(|own| own.space);
            let moved = match space {
                Some(Space::Private) => &mut private,
                _ => &mut all,
            };
            let is_moved = records_around(program, place).next().is_some()
                && (typing[pointer].ty.pointee()).is_some_and(|own| moved.may_leave(&own.ty));
            if records_around(program, place)
                .any(|ty| is_padded_union(ty) || (ty.is_padded() && is_moved))
            {
                self.may_expose_padding.insert(pointer);
            }
            self.puns_private |=
                may_be_private(space) && records_around(program, place).any(has_union);
            // Compilers tell members apart by the types of the structs around them, and not by their places.
            if is_moved && may_be_private(space) {
                self.puns_private = true;
                self.puns_pointers |= typing[place].ty.contents().has_pointer;
            }
        }
    }

    fn note_cast(&mut self, program: &Program, id: ExprId) {
        let typed = &program.typing[id];
        if let Meaning::Builtin(Builtin::Load(transfer) | Builtin::Store(transfer), _) =
            typed.meaning
        {
            self.cast_alignment = self
                .cast_alignment
                .max(if transfer.aligned { 32 } else { 8 });
        }
        if let Some((Ty::Pointer(to), from)) =
            program.typing.conversions.get(&id).zip(typed.ty.pointee())
            && from.ty.element() != to.ty.element()
        {
            self.cast_alignment = self.cast_alignment.max(to.ty.align());
            let (ours, theirs) = (from.ty.element(), to.ty.element());
            self.casts_private |= may_be_private(to.qualifiers.space);
            self.puns_private |= may_be_private(to.qualifiers.space) && !may_alias(ours, theirs);
            if from.ty.is_padded() || to.ty.is_padded() {
                self.may_expose_padding.insert(id);
            }
        }
    }

    /// Whether the optimiser must know nothing of a value.
    pub(crate) fn is_hidden(&self, id: ExprId) -> bool {
        self.may_expose_padding.contains(&id) || self.hidden.values.contains(&id)
    }

    /// Whether all items of a group must make a call together.
    pub(crate) fn is_collective(&self, call: &Meaning) -> bool {
        match call {
            Meaning::Builtin(builtin, _) => builtin.is_collective(),
            Meaning::Function(name) => self.collective.contains(name),
            _ => false,
        }
    }
}

fn exprs(all: &[Code]) -> impl Iterator<Item = ExprId> {
    all.iter().copied().filter_map(Code::expr)
}

pub(super) fn may_be_private(space: Option<Space>) -> bool {
    matches!(space, Some(Space::Private | Space::Generic))
}

pub(super) fn points_to_private(program: &Program, id: ExprId) -> bool {
    let typed = &program.typing[id];
    match &typed.ty {
        Ty::Pointer(pointee) => may_be_private(pointee.qualifiers.space),
        ty => ty.is_array() && typed.place.is_some_and(|place| may_be_private(place.space)),
    }
}

/// Whether compilers let memory of the first type be used as the second.
fn may_alias(own: &Ty, other: &Ty) -> bool {
    let kind = |scalar: Scalar| (scalar.size(), scalar.is_float());
    match (own, other) {
        (_, Ty::Void | Ty::Number(Scalar::Char | Scalar::Uchar, _)) => true,
        (&Ty::Number(own, _), &Ty::Number(other, _)) => kind(own) == kind(other),
        _ => false,
    }
}

pub(super) fn lies_in_padded_union(program: &Program, id: ExprId) -> bool {
    records_around(program, id).any(is_padded_union)
}

fn has_union(ty: &Ty) -> bool {
    ty.contents().has_union
}

/// Whether it is such a union, or has one among its nameless members.
fn is_padded_union(ty: &Ty) -> bool {
    let hides_one = |member: &Member| member.name.is_none() && is_padded_union(&member.ty.ty);
    ty.is_padded()
        && (ty.is_union()
            || ty
                .record_body()
                .is_some_and(|body| body.members.iter().any(hides_one)))
}

/// The structs and unions that an expression names a part of.
fn records_around(program: &Program, id: ExprId) -> impl Iterator<Item = &Ty> {
    let (tree, typing) = (&program.tree, &program.typing);
    let chain = std::iter::successors(Some(id), |&id| whole_of(tree, typing, id));
    chain.filter_map(|id| match tree[id].kind {
        ExprKind::Member { whole, .. } => {
            let ty = &typing[whole].ty;
            let is_member = matches!(typing[id].meaning, Meaning::Member(_));
            is_member.then(|| ty.pointee().map_or(ty, |pointee| &pointee.ty))
        }
        _ => None,
    })
}
