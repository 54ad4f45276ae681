//! The walk over expressions, and C's operators on the pointers of the copies.

use super::accesses::Pointer;
use super::instrumenter::Argument::{Code, Text};
use super::instrumenter::{Instrumenter, Outcome};
use super::library;
use super::type_names::{is_replaced, space_of};
use crate::contract::{Binary, Unary, Use};
use crate::flow::uncovered;
use crate::text::{Problem, Token};
use crate::tree::{ExprId, ExprKind, Link, Meaning, Space, Ty};

impl Instrumenter<'_, '_> {
    /// What stands for an expression whose value is used, as the type that it is converted to.
    pub(super) fn value(&mut self, id: ExprId) -> Outcome<ExprId> {
        let (typing, at) = (self.draft.typing, self.draft.tree[id].at);
        let (from, to) = match (self.pointee(id), typing.conversions.get(&id)) {
            (_, Some(Ty::Pointer(to))) if typing[id].is_null() => {
                return Ok(self.null(space_of(to), &at));
            }
            (None, Some(Ty::Pointer(_))) => {
                return Err(Problem::at(
                    &at,
                    "a pointer that is made from an integer could point anywhere",
                )
                .note("add an offset to a pointer instead"));
            }
            (Some(_), Some(Ty::Bool)) => return self.truth(id),
            (Some((space, _)), Some(Ty::Number(..))) => {
                return self.lower(id).map(|()| self.number(id, space));
            }
            (Some(from), Some(Ty::Pointer(to))) => (from, to),
            _ => return self.lower(id).map(|()| id),
        };
        let (ours, theirs) = (from.1.ty.element(), to.ty.element());
        if (is_replaced(ours) || is_replaced(theirs)) && !is_same_but_qualifiers(ours, theirs) {
            return Err(Problem::at(
                &at,
                "an address escapes here: this casts memory that holds pointers",
            ));
        }
        self.lower(id)?;
        Ok(self.in_space(id, from.0, space_of(to)))
    }

    fn null(&mut self, space: Space, near: &Token) -> ExprId {
        let function = library::null(&mut self.checks.support, space);
        self.call(&function, &[], near)
    }

    fn number(&mut self, pointer: ExprId, space: Space) -> ExprId {
        let (function, near) = (
            library::number(&mut self.checks.support, space),
            self.draft.tree[pointer].at,
        );
        self.call(&function, &[Code(pointer)], &near)
    }

    fn in_space(&mut self, pointer: ExprId, from: Space, to: Space) -> ExprId {
        if from == to {
            return pointer;
        }
        let (function, near) = (
            library::conversion(&mut self.checks.support, from, to),
            self.draft.tree[pointer].at,
        );
        self.call(&function, &[Code(pointer)], &near)
    }

    /// As [`value`](Self::value), for one that is tested against 0.
    pub(super) fn truth(&mut self, id: ExprId) -> Outcome<ExprId> {
        self.lower(id).map(|()| self.as_truth(id))
    }

    fn as_truth(&mut self, id: ExprId) -> ExprId {
        if self.pointee(id).is_none() {
            return id;
        }
        let near = self.draft.tree[id].at;
        let name = self.draft.token("is_set", &near);
        self.draft.expr(
            "",
            &near,
            ExprKind::Member {
                whole: id,
                name,
                is_arrow: false,
            },
        )
    }

    /// Rewrites an expression where it is.
    pub(super) fn lower(&mut self, id: ExprId) -> Outcome<()> {
        let (tree, typed) = (&self.checks.program.tree, &self.draft.typing[id]);
        let at = &tree[id].at;
        let new = match (&tree[id].kind, &typed.ty) {
            (ExprKind::Strings(_), _) => {
                return Err(uncovered(
                    at,
                    "a string other than as an argument of `printf`",
                ));
            }
            (_, Ty::Pointer(pointee)) if typed.is_null() => self.null(space_of(pointee), at),
            (_, Ty::Array(..) | Ty::OpenArray(_)) => self.address(id, None)?.value,
            (&ExprKind::AddressOf(place), _) => self.address(place, None)?.value,
            (
                ExprKind::Name | ExprKind::Deref(_) | ExprKind::Index(..) | ExprKind::Member { .. },
                _,
            ) => {
                return self.place(id, self.access(id, Use::Read));
            }
            (ExprKind::Binary(..), _) => return self.chain(id),
            (&ExprKind::Cast(_, operand), ty) if is_replaced(ty) => self.value(operand)?,
            (ExprKind::Call(..), _) => return self.any_call(id),
            (&(ExprKind::Step { target, .. } | ExprKind::Assign(_, target, _)), _) => {
                return self.change(id, target);
            }
            (&ExprKind::Compound(ty), _) => return self.declaration(ty),
            (&ExprKind::Block(block), _) => return self.statement(block),
            (ExprKind::Select(_, None, _), Ty::Pointer(_)) => {
                return Err(uncovered(at, "`?:` of pointers without its middle"));
            }
            _ => return self.operands(id),
        };
        self.draft.replace(id, new);
        Ok(())
    }

    pub(super) fn operands(&mut self, id: ExprId) -> Outcome<()> {
        let mut kind = self.draft.tree[id].kind.clone();
        let tests_first = matches!(kind, ExprKind::Select(..) | ExprKind::Unary(Unary::Not, _));
        for (position, operand) in kind.operands_mut().into_iter().enumerate() {
            *operand = if position == 0 && tests_first {
                self.truth(*operand)?
            } else {
                self.value(*operand)?
            };
        }
        self.draft.tree[id].kind = kind;
        Ok(())
    }

    /// An assignment or a step.
    fn change(&mut self, id: ExprId, target: ExprId) -> Outcome<()> {
        self.place(target, self.access(target, Use::Write))?;
        let at = self.draft.tree[id].at;
        let (op, source, gives_old) = match self.draft.tree[id].kind {
            ExprKind::Assign(op, _, source) => {
                let source = self.value(source)?;
                self.draft.tree[id].kind = ExprKind::Assign(op, target, source);
                (op, source, false)
            }
            ExprKind::Step { op, is_postfix, .. } => {
                (Some(op), self.draft.name(1, &at), is_postfix)
            }
            _ => return Ok(()),
        };
        if let Some((op, (space, pointee))) = op.zip(self.pointee(id)) {
            let (stride, address) = (
                self.stride(op, &pointee.ty, &at)?,
                self.draft.address_of(target, &at),
            );
            let function = library::advance(&mut self.checks.support, space);
            let new = self.call(
                &function,
                &[
                    Code(address),
                    Code(source),
                    Text(&stride),
                    Text(&u8::from(gives_old)),
                ],
                &at,
            );
            self.draft.replace(id, new);
        }
        Ok(())
    }

    fn stride(&mut self, op: Binary, pointee: &Ty, at: &Token) -> Outcome<String> {
        let sign = if op == Binary::Sub {
            "-(unsigned long)"
        } else {
            ""
        };
        Ok([sign, &self.size(pointee, at)?].concat())
    }

    fn chain(&mut self, id: ExprId) -> Outcome<()> {
        let (mut left, links) = self.checks.program.tree.chain(id);
        self.lower(left)?;
        for link in links {
            self.lower(link.right)?;
            if self.pointee(left).is_some() || self.pointee(link.right).is_some() {
                let new = self.on_pointers(left, &link)?;
                self.draft.replace(link.id, new);
            }
            left = link.id;
        }
        Ok(())
    }

    fn on_pointers(&mut self, left: ExprId, link: &Link) -> Outcome<ExprId> {
        let (typing, &Link { op, at, right, .. }) = (self.draft.typing, link);
        let is_null_test = matches!(op, Binary::Eq | Binary::Ne)
            && (typing[left].is_null() || typing[right].is_null());
        if is_null_test || matches!(op, Binary::And | Binary::Or) {
            let (a, b) = (self.as_truth(left), self.as_truth(right));
            return Ok(self.draft.binary(op, a, b, &at));
        }
        match (self.pointee(left), self.pointee(right)) {
            (Some((ours, pointee)), Some((theirs, _))) => {
                let space = if ours == theirs { ours } else { Space::Generic };
                let (a, b) = (
                    self.in_space(left, ours, space),
                    self.in_space(right, theirs, space),
                );
                let function = library::distance(&mut self.checks.support, space);
                let distance = self.call(&function, &[Code(a), Code(b)], &at);
                let (op, other) = match op {
                    Binary::Sub => (
                        Binary::Div,
                        format!("(long){}", self.size(&pointee.ty, &at)?),
                    ),
                    _ => (op, "0".into()),
                };
                let other = self.draft.name(other, &at);
                Ok(self.draft.binary(op, distance, other, &at))
            }
            (ours, theirs) => {
                let (Some((space, pointee)), Binary::Add | Binary::Sub) = (ours.or(theirs), op)
                else {
                    return Err(uncovered(&at, "a comparison of a pointer with an integer"));
                };
                let (value, count) = if ours.is_some() {
                    (left, right)
                } else {
                    (right, left)
                };
                let stride = self.stride(op, &pointee.ty, &at)?;
                Ok(self
                    .moved(
                        Pointer {
                            value,
                            space,
                            align: 1,
                        },
                        count,
                        &stride,
                    )
                    .value)
            }
        }
    }

    fn any_call(&mut self, id: ExprId) -> Outcome<()> {
        match &self.draft.typing[id].meaning {
            &Meaning::Function(name) => self.call_copy(id, name),
            Meaning::Builtin(builtin, form) => self.builtin(id, *builtin, form),
            _ => Err(uncovered(&self.draft.tree[id].at, "this call")),
        }
    }
}

fn is_same_but_qualifiers(a: &Ty, b: &Ty) -> bool {
    match (a, b) {
        (Ty::Pointer(a), Ty::Pointer(b)) => {
            space_of(a) == space_of(b)
                && a.ty == b.ty
                && is_same_but_qualifiers(a.ty.element(), b.ty.element())
        }
        _ => a == b,
    }
}
