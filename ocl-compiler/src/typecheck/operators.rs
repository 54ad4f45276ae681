//! The types of operators' results, and their values where those are constant.

use super::checker::Checker;
use super::conversions::Pointees;
use crate::Scalar;
use crate::contract::{Binary, Unary};
use crate::text::{Problem, Token};
use crate::tree::{Cause, Constant, ExprId, Qualifiers, Ty, Type, Typed};

impl Checker<'_> {
    /// `None` stands for `+`.
    pub(super) fn unary(&mut self, at: &Token, op: Option<Unary>, operand: ExprId) -> Typed {
        let value = self.value(operand);
        let ty = match (op, &value.ty) {
            (_, Ty::Unknown(_)) => return Typed::UNKNOWN,
            (Some(Unary::Not), &Ty::Number(scalar, lanes @ 2..)) => mask(scalar, lanes),
            (Some(Unary::Not), ty) if ty.is_scalar() => Ty::INT,
            (_, ty) => match ty
                .common(&Ty::INT)
                .filter(|_| op != Some(Unary::BitNot) || ty.has_integer_lanes())
            {
                Some((scalar, lanes)) => Ty::Number(scalar, lanes),
                None => {
                    return self
                        .invalid(at, format!("`{}` does not apply to `{ty}`", self.text(at)));
                }
            },
        };
        let constant = match (value.as_integer(), op) {
            (Some((integer, rests_on)), Some(op)) => {
                integer.unary(op).map_or(Constant::No, |result| {
                    Constant::Integer(result.value, rests_on)
                })
            }
            _ => self.converted(&value, &ty),
        };
        Typed::value(ty, constant)
    }

    pub(super) fn chain(&mut self, id: ExprId) -> Typed {
        let (first, links) = self.tree.chain(id);
        let mut value = self.value(first);
        let mut left = first;
        for link in &links {
            let right = self.value(link.right);
            match link.op {
                Binary::Sub => self.meets(left, link.right, Cause::Difference),
                op if op.is_comparison() => self.meets(left, link.right, Cause::Other),
                _ => {}
            }
            left = link.id;
            value = self.binary(&link.at, link.op, value, right);
            self.typing.exprs.as_mut_slice()[link.id.0] = value.clone();
        }
        value
    }

    pub(super) fn binary(&mut self, at: &Token, op: Binary, a: Typed, b: Typed) -> Typed {
        if a.ty.is_unknown() || b.ty.is_unknown() {
            return Typed::UNKNOWN;
        }
        let Some(ty) = self.binary_type(at, op, &a, &b) else {
            let problem = Problem::at(
                at,
                format!(
                    "`{}` does not apply to `{}` and `{}`",
                    self.text(at),
                    a.ty,
                    b.ty
                ),
            );
            let are_numbers = a.ty.common(&b.ty).is_some();
            self.report(match op {
                Binary::Rem if are_numbers => problem.note("`fmod` gives the remainder of floats"),
                _ if a.ty.is_vector() && b.ty.is_vector() && !are_numbers => {
                    problem.note("vectors are converted only by `convert_…`")
                }
                _ => problem,
            });
            return Typed::UNKNOWN;
        };
        let constant = match (a.as_integer(), b.as_integer(), op) {
            (Some((x, rests_on)), _, Binary::And | Binary::Or)
                if ty == Ty::INT && (x.value == 0) == (op == Binary::And) =>
            {
                Constant::Integer((x.value != 0).into(), rests_on)
            }
            (Some((x, mut rests_on)), Some((y, more)), _) => {
                rests_on |= more;
                x.binary(op, y).map_or(Constant::No, |result| {
                    Constant::Integer(result.value, rests_on)
                })
            }
            _ => a.constant.with(b.constant),
        };
        Typed::value(ty, constant)
    }

    fn binary_type(&mut self, at: &Token, op: Binary, a: &Typed, b: &Typed) -> Option<Ty> {
        use Binary::{Add, And, BitAnd, BitOr, BitXor, Eq, Ne, Or, Rem, Shl, Shr, Sub};
        let is_relation = op.is_comparison() || matches!(op, And | Or);
        match (op, &a.ty, &b.ty) {
            (And | Or, x, y) if x.is_scalar() && y.is_scalar() => return Some(Ty::INT),
            (Sub, Ty::Pointer(x), Ty::Pointer(y)) => {
                let agree =
                    self.overlap(x, y) && matches!(Pointees::of(x, y), Some(Pointees::Same));
                return agree.then_some(Ty::Number(Scalar::Long, 1));
            }
            (_, Ty::Pointer(x), Ty::Pointer(y)) => {
                return (is_relation && (self.overlap(x, y) || a.is_null() || b.is_null()))
                    .then_some(Ty::INT);
            }
            (Add | Sub, pointer @ Ty::Pointer(pointee), index)
            | (Add, index, pointer @ Ty::Pointer(pointee)) => {
                self.refuse_unsized(pointee, at);
                return index.is_integer().then(|| pointer.clone());
            }
            (_, Ty::Pointer(_), other) | (_, other, Ty::Pointer(_)) => {
                return (is_relation && other.is_integer()).then_some(Ty::INT);
            }
            (Eq | Ne, Ty::Opaque(_), _) | (Eq | Ne, _, Ty::Opaque(_)) => return Some(Ty::INT),
            (Rem | Shl | Shr | BitAnd | BitOr | BitXor, x, y)
                if !x.has_integer_lanes() || !y.has_integer_lanes() =>
            {
                return None;
            }
            (Shl | Shr, x, y) => {
                let ((scalar, lanes), (_, count)) = (x.common(&Ty::INT)?, y.as_number()?);
                return (count == 1 || count == lanes).then_some(Ty::Number(scalar, lanes));
            }
            _ => {}
        }
        let (scalar, lanes) = self.common(at, a, b)?;
        Some(match lanes {
            _ if !is_relation => Ty::Number(scalar, lanes),
            1 => Ty::INT,
            _ => mask(scalar, lanes),
        })
    }

    /// The type in which two numbers are combined. A scalar must not outrank the lanes of a vector.
    fn common(&mut self, at: &Token, a: &Typed, b: &Typed) -> Option<(Scalar, u8)> {
        let (scalar, lanes) = a.ty.common(&b.ty)?;
        let outranks =
            |other: &Typed| matches!(other.ty, Ty::Number(own, 1) if rank(own) > rank(scalar));
        if let Some(other) = [a, b]
            .into_iter()
            .find(|other| lanes > 1 && outranks(other))
        {
            let message = format!(
                "`{}` outranks the lanes of `{}`, so the two cannot be combined",
                other.ty,
                Ty::Number(scalar, lanes)
            );
            let problem = Problem::at(at, message).note(format!("make it a `{}`", scalar.name()));
            self.report(if outranks(&self.as_single(other)) {
                problem
            } else {
                problem.unportable()
            });
        }
        Some((scalar, lanes))
    }

    /// Types a test, which must be a scalar.
    pub(super) fn condition(&mut self, test: ExprId) {
        let ty = self.value(test).ty;
        if !ty.is_scalar() && !ty.is_unknown() {
            let problem = Problem::at(
                &self.tree[test].at,
                format!("a condition must be a scalar, but this is `{ty}`"),
            );
            self.report(if ty.is_vector() {
                problem.note("`any` and `all` make one of a vector")
            } else {
                problem
            });
        }
    }

    pub(super) fn select(
        &mut self,
        at: &Token,
        test: ExprId,
        yes: Option<ExprId>,
        no: ExprId,
    ) -> Typed {
        let (test, arms) = (self.value(test), [yes, Some(no)]);
        let (yes, no) = (
            yes.map_or_else(|| test.clone(), |yes| self.value(yes)),
            self.value(no),
        );
        if test.ty.is_unknown() || yes.ty.is_unknown() || no.ty.is_unknown() {
            return Typed::UNKNOWN;
        }
        if !test.ty.has_integer_lanes() && !matches!(test.ty, Ty::Pointer(_)) {
            let message = format!("`?:` cannot test `{}`", test.ty);
            match test.ty.is_scalar() {
                true => self.unportable(at, message),
                false => return self.invalid(at, message),
            }
        }
        let ty = match test.ty {
            Ty::Number(scalar, lanes @ 2..) => self.lanes_chosen(at, (scalar, lanes), &yes, &no),
            _ => self.either(at, &yes, &no),
        };
        let Some(ty) = ty else {
            return self.invalid(
                at,
                format!(
                    "`?:` cannot choose between `{}` and `{}` by `{}`",
                    yes.ty, no.ty, test.ty
                ),
            );
        };
        for arm in arms.into_iter().flatten() {
            self.converts(arm, &ty);
        }
        if let [Some(yes), Some(no)] = arms
            && ty.pointee().is_some_and(|own| own.ty == Ty::Void)
        {
            self.meets(yes, no, Cause::ChoiceOfVoid);
        }
        let constant = match test.as_integer() {
            Some((test, rests_on)) => {
                match self.converted(if test.value != 0 { &yes } else { &no }, &ty) {
                    Constant::Integer(value, mut more) => {
                        more |= rests_on;
                        Constant::Integer(value, more)
                    }
                    other => other,
                }
            }
            None => test.constant.with(yes.constant).with(no.constant),
        };
        Typed::value(ty, constant)
    }

    /// The result of `?:` with a vector for its test, whose lanes must be as wide as the result's.
    fn lanes_chosen(
        &mut self,
        at: &Token,
        (mask, lanes): (Scalar, u8),
        yes: &Typed,
        no: &Typed,
    ) -> Option<Ty> {
        let (scalar, count) = match (
            self.as_single(yes).ty.as_number()?,
            self.as_single(no).ty.as_number()?,
        ) {
            ((a, 1), (b, 1)) => (if rank(a) > rank(b) { a } else { b }, lanes),
            _ => self.common(at, yes, no)?,
        };
        let is_double = [yes, no]
            .iter()
            .any(|arm| arm.ty == Ty::Number(Scalar::Double, 1));
        let scalar = if is_double && mask.size() == 8 && !yes.ty.is_vector() && !no.ty.is_vector() {
            Scalar::Double
        } else {
            scalar
        };
        (count == lanes && scalar.size() == mask.size()).then_some(Ty::Number(scalar, lanes))
    }

    fn either(&mut self, at: &Token, yes: &Typed, no: &Typed) -> Option<Ty> {
        Some(match (&yes.ty, &no.ty) {
            (Ty::Void, _) | (_, Ty::Void) => Ty::Void,
            (Ty::Pointer(_), Ty::Pointer(_)) if no.is_null() => yes.ty.clone(),
            (Ty::Pointer(_), Ty::Pointer(_)) if yes.is_null() => no.ty.clone(),
            (Ty::Pointer(a), Ty::Pointer(b)) if self.overlap(a, b) => {
                let (ours, theirs) = (a.qualifiers.space?, b.qualifiers.space?);
                let space = if ours == crate::tree::Space::Generic {
                    ours
                } else {
                    theirs
                };
                let pointee = if a.ty == b.ty {
                    Type::clone(a)
                } else {
                    Type::new(Ty::Void)
                };
                Ty::Pointer(
                    pointee
                        .qualified(a.qualifiers.with(b.qualifiers).with(Qualifiers::of(space)))
                        .into(),
                )
            }
            (pointer @ Ty::Pointer(_), other) | (other, pointer @ Ty::Pointer(_)) => {
                other.is_integer().then(|| pointer.clone())?
            }
            (a @ (Ty::Record(_) | Ty::Opaque(_)), b) if a == b => a.clone(),
            _ => self
                .common(at, yes, no)
                .map(|(scalar, lanes)| Ty::Number(scalar, lanes))?,
        })
    }
}

/// The type of a truth for each lane.
fn mask(scalar: Scalar, lanes: u8) -> Ty {
    Ty::Number(Scalar::integer(scalar.size(), true), lanes)
}

/// Floats are above integers, wider above narrower, and unsigned above signed.
fn rank(scalar: Scalar) -> (bool, usize, bool) {
    (scalar.is_float(), scalar.size(), !scalar.is_signed())
}
