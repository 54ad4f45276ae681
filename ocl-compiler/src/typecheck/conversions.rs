//! What a value may become, by assignment and by a cast.

use super::checker::Checker;
use crate::text::{Problem, Token};
use crate::tree::{
    Alias, Cause, Constant, Crossing, DeclarationId, ExprId, ExprKind, Qualifiers, Space, Ty, Type,
    Typed,
};

const KEEPS_SPACE: &str = "a pointer keeps its address space; one that names none is `private`, or generic with the \
    option `-cl-std=CL2.0`";

/// Whether a value can be assigned to some type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    Fits,
    OtherSpace,
    No,
}

/// How the types compare that two pointers point to.
pub(super) enum Pointees {
    Same,
    Different,
}

impl Pointees {
    /// `None` if they are pointers to different address spaces themselves.
    pub(super) fn of(a: &Type, b: &Type) -> Option<Self> {
        match (&a.ty, &b.ty) {
            (Ty::Pointer(a), Ty::Pointer(b)) if a.qualifiers.space != b.qualifiers.space => None,
            (Ty::Pointer(a), Ty::Pointer(b)) => Self::of(a, b),
            (Ty::Unknown(_), _) | (_, Ty::Unknown(_)) => Some(Self::Same),
            (a, b) => Some(if a == b { Self::Same } else { Self::Different }),
        }
    }
}

impl Checker<'_> {
    /// Whether a pointer to `inner` becomes one to `outer` without a cast.
    pub(super) fn encloses(&self, outer: Space, inner: Space) -> bool {
        outer == inner
            || (outer == Space::Generic && inner != Space::Constant)
            || (outer, inner) == (Space::Private, Space::Generic) && self.dialect.may_lack_generic
    }

    /// Whether two pointers can point to one place.
    pub(super) fn overlap(&self, a: &Type, b: &Type) -> bool {
        let spaces = a.qualifiers.space.zip(b.qualifiers.space);
        a.ty.is_unknown()
            || b.ty.is_unknown()
            || spaces.is_none_or(|(a, b)| self.encloses(a, b) || self.encloses(b, a))
    }

    pub(super) fn fit(&self, from: &Typed, to: &Ty) -> Fit {
        let fits = match (&from.ty, to) {
            (Ty::Unknown(_), _) | (_, Ty::Unknown(_)) => true,
            (Ty::Bool | Ty::Number(_, 1), Ty::Bool | Ty::Number(..)) => true,
            (Ty::Pointer(ours), Ty::Pointer(theirs)) => {
                let spaces = theirs.qualifiers.space.zip(ours.qualifiers.space);
                let is_reachable = spaces.is_none_or(|(outer, inner)| self.encloses(outer, inner));
                let is_unknown = ours.ty.is_unknown() || theirs.ty.is_unknown();
                let fits = from.is_null()
                    || is_unknown
                    || (is_reachable && Pointees::of(ours, theirs).is_some());
                return if fits { Fit::Fits } else { Fit::OtherSpace };
            }
            (Ty::Pointer(_), other) | (other, Ty::Pointer(_)) => other.is_integer(),
            (from, Ty::Sampler) if from.is_integer() => true,
            (_, Ty::Opaque(_)) if from.is_null() => true,
            (Ty::Void, _) => false,
            (from, to) => from == to,
        };
        if fits { Fit::Fits } else { Fit::No }
    }

    /// Notes that a typed expression is converted, if the passes need to know.
    pub(super) fn converts(&mut self, id: ExprId, to: &Ty) {
        let matters = match (&self.typing[id].ty, to) {
            (Ty::Number(from, _), Ty::Number(to, _)) => from.is_float() && !to.is_float(),
            (Ty::Number(..), Ty::Sampler) => true,
            (Ty::Pointer(_) | Ty::Array(..) | Ty::OpenArray(_), _) | (_, Ty::Pointer(_)) => true,
            _ => false,
        };
        if matters {
            self.typing.conversions.insert(id, to.clone());
        }
        if let Ty::Pointer(pointee) = to {
            self.crosses(id, pointee.qualifiers.space, Cause::Other);
        }
        let from = &self.typing[id].ty;
        let is_narrow = matches!(to, Ty::Number(own, _) if !own.is_float() && own.size() < 8);
        if is_narrow && from.is_integer() && from != to {
            self.typing.narrowed.insert(id, to.clone());
        }
    }

    /// Notes that a typed expression is converted to a pointer to this space, if it is one to another.
    fn crosses(&mut self, id: ExprId, to: Option<Space>, cause: Cause) {
        if let Some((from, to)) = self.typing[id].space_behind().zip(to)
            && from != to
            && !(self.dialect.is_before_generic && from == Space::Private)
        {
            let crossing = Crossing { from, to, cause };
            self.typing.crossings.insert(id, crossing);
        }
    }

    /// Notes that one of two operands becomes generic, if the other is.
    pub(super) fn meets(&mut self, a: ExprId, b: ExprId, cause: Cause) {
        for (own, other) in [(a, b), (b, a)] {
            let space = self.typing[other].space_behind();
            self.crosses(own, space.filter(|&own| own == Space::Generic), cause);
        }
    }

    /// Reports a value that cannot be assigned to a type. `verb` says what was tried.
    pub(super) fn assign(
        &mut self,
        from: &Typed,
        to: &Ty,
        at: &Token,
        verb: impl FnOnce() -> String,
    ) {
        let note = match (self.fit(from, to), &from.ty, to) {
            (Fit::Fits, ..) => return,
            (Fit::OtherSpace, ..) => KEEPS_SPACE.into(),
            (_, Ty::Number(_, count @ 2..), Ty::Number(_, lanes)) if count == lanes => {
                format!("use `convert_{to}`")
            }
            (_, Ty::Number(_, 2..), Ty::Number(_, 1)) => {
                "take one of its lanes, such as `.x`".into()
            }
            _ => String::new(),
        };
        let problem = Problem::at(at, format!("`{}` cannot {} `{to}`", from.ty, verb()));
        self.report(if note.is_empty() {
            problem
        } else {
            problem.note(note)
        });
    }

    pub(super) fn cast(&mut self, at: &Token, ty: DeclarationId, operand: ExprId) -> Typed {
        let (to, from) = (self.type_name(ty), self.value(operand));
        self.converts(operand, &to.ty);
        // Only a plain `void *` keeps 0 the null pointer of every address space.
        let plain = Qualifiers::of(self.dialect.default_space());
        let is_plain = |own: &Type| own.ty == Ty::Void && own.qualifiers == plain;
        if from.is_null()
            && from.ty.is_integer()
            && matches!(&to.ty, Ty::Pointer(own) if is_plain(own))
        {
            if !matches!(self.tree[operand].kind, ExprKind::Literal) {
                // Not every compiler folds a `const` here.
                self.facts.spelled_out.push((operand, "0".into()));
            }
            return Typed::value(to.ty, from.constant);
        }
        self.convert(at, from, &to)
    }

    fn convert(&mut self, at: &Token, from: Typed, to: &Type) -> Typed {
        let message = || format!("`{}` cannot be cast to `{}`", from.ty, to.ty);
        match (&from.ty, &to.ty) {
            (_, Ty::Void) => {}
            (Ty::Pointer(ours), Ty::Pointer(theirs)) if !self.overlap(ours, theirs) => {
                let problem = Problem::at(at, message()).note(KEEPS_SPACE);
                self.report(if from.is_null() {
                    problem.unportable()
                } else {
                    problem
                });
            }
            (Ty::Pointer(_), Ty::Pointer(_)) => {}
            (Ty::Pointer(_), lanes) if from.is_null() && lanes.has_integer_lanes() => {}
            (_, Ty::Array(..) | Ty::OpenArray(_) | Ty::Function(_)) => {
                return self.invalid(at, message());
            }
            _ if self.fit(&from, &to.ty) == Fit::Fits => {}
            (_, union) if union.is_union() => return self.unmodelled(at, "a cast to a union"),
            (Ty::Number(_, count @ 2..), Ty::Number(_, lanes)) if count == lanes => {
                self.report(
                    Problem::at(at, message())
                        .note(format!("use `convert_{0}` or `as_{0}`", to.ty)),
                );
            }
            _ => drop(self.invalid(at, message())),
        }
        let mut constant = self.converted(&from, &to.ty);
        if let (Constant::Integer(_, assumptions), Alias::Size(_) | Alias::Enum(_)) =
            (&mut constant, &to.alias)
        {
            *assumptions |= to
                .layout(at)
                .map(|layout| layout.assumptions)
                .unwrap_or_default();
        }
        Typed::value(to.ty.clone(), constant)
    }

    /// What is known of a value once it has another type.
    pub(super) fn converted(&self, from: &Typed, to: &Ty) -> Constant {
        match (from.as_integer(), to) {
            (Some((integer, rests_on)), Ty::Bool) => {
                Constant::Integer((integer.value != 0).into(), rests_on)
            }
            (Some((integer, rests_on)), &Ty::Number(scalar, 1)) if !scalar.is_float() => {
                Constant::Integer(integer.cast(scalar).value, rests_on)
            }
            _ => from.constant.with(Constant::Other),
        }
    }

    /// `(int2)(a, b)`.
    pub(super) fn vector(&mut self, at: &Token, ty: DeclarationId, parts: &[ExprId]) -> Typed {
        let to = self.type_name(ty);
        if let [only] = *parts {
            let mut from = self.value(only);
            self.converts(only, &to.ty);
            if matches!(from.ty, Ty::Pointer(_)) && to.ty.has_integer_lanes() {
                from = Typed::value(Ty::SIZE, Constant::No);
            }
            return self.convert(at, from, &to);
        }
        parts.iter().for_each(|&part| drop(self.expression(part)));
        let constant = self.lanes(at, &to.ty, parts);
        Typed::value(to.ty, constant)
    }

    /// Matches typed expressions to the lanes of a vector.
    pub(super) fn lanes(&mut self, at: &Token, ty: &Ty, parts: &[ExprId]) -> Constant {
        let &Ty::Number(scalar, wanted) = ty else {
            return Constant::Other;
        };
        let (mut constant, mut count) = (Constant::Other, Some(0));
        for &part in parts {
            let value = self.decayed(self.typing[part].clone());
            let width = value.ty.as_number().map_or(1, |(_, width)| width);
            self.converts(part, &Ty::Number(scalar, width));
            self.assign(
                &value,
                &Ty::Number(scalar, width),
                &self.tree[part].at,
                || format!("be a part of a `{ty}`, which needs"),
            );
            count = count
                .filter(|_| !value.ty.is_unknown())
                .map(|count| count + usize::from(width));
            constant = constant.with(value.constant);
        }
        if let Some(count) = count.filter(|&count| count != usize::from(wanted)) {
            let problem = Problem::at(
                at,
                format!("`{ty}` has {wanted} lanes, but is given {count}"),
            );
            // Some compilers let one scalar in braces fill a vector.
            self.report(if count == 1 {
                problem.unportable()
            } else {
                problem
            });
        }
        constant
    }
}
