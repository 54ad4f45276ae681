//! Integers that may be the negation of another. Intel's optimiser takes `-x >> 31` for `-(x > 0)`, which is wrong for the least value.
//!
//! It makes such a shift of comparisons too, and carries a negation into a narrower type. So it must see no negation: each operation
//! that may turn out to be one gains a hidden zero. That zero vanishes from a constant, since the rounds of a loop may rest on it.

use super::arithmetic::{Number, name};
use super::definer::Definer;
use crate::contract::{Binary, Unary};
use crate::rounding::{IS_INTEL_CPU, ZERO};
use crate::tree::{Constant, ExprId, ExprKind, Link, Meaning};

const NEGATING: &str = "abs abs_diff bitselect mad24 mad_hi mad_sat mul24 sub_sat";

/// A zero that an optimiser knows only if it knows `value`, which is a scalar. Of such values it still misses one in 65,536.
/// It is widened with its sign, so that no high bit is known.
fn zero_beside(value: &str, ty: Number) -> String {
    let (t, bits) = (name(ty), 8 * ty.0.size().max(4));
    let factor = if bits == 64 {
        "0x9e3779b97f4a7c15UL"
    } else {
        "0x9e3779b1U"
    };
    format!(
        "({t})(int)(({value} * {factor} >> {} == 0x8000) * {ZERO})",
        bits - 16
    )
}

impl Definer<'_, '_> {
    /// The type of an integer that is neither a constant nor only a part of a subscript.
    fn unknown_integer(&self, id: ExprId) -> Option<Number> {
        let typed = self.draft.typed(id)?;
        let is_unknown = typed.constant == Constant::No
            && !self.is_constant
            && !self
                .hazards
                .subscript_terms
                .contains(&self.draft.origin(id));
        (typed.ty.as_number()).filter(|ty| is_unknown && !ty.0.is_float())
    }

    /// Whether an operation on integers may turn out to be a negation, or a complement that a sum makes one of.
    pub(super) fn may_negate(&self, id: ExprId, op: Binary, operands: [ExprId; 2]) -> bool {
        let [left, right] = operands.map(|operand| self.integer(operand));
        let is_harmless = |number: i128| number >= 0 && number & 255 != 255;
        self.unknown_integer(id).is_some()
            && match op {
                Binary::Sub => right.is_none(),
                Binary::Div => right.is_none_or(|number| number < 0),
                Binary::Mul | Binary::BitXor => !left.or(right).is_some_and(is_harmless),
                _ => false,
            }
    }

    /// For each link of a chain, how many such operations its zero must stand for. It is the last of its precedence, so calls do not nest.
    pub(super) fn negations(&self, first: ExprId, links: &[Link]) -> Vec<usize> {
        let (mut counts, mut last) = (vec![0; links.len()], [None; 3]);
        let lefts = [first].into_iter().chain(links.iter().map(|link| link.id));
        for (index, (link, left)) in links.iter().zip(lefts).enumerate() {
            if self.may_negate(link.id, link.op, [left, link.right]) {
                let precedence = match link.op {
                    Binary::Sub => 0,
                    Binary::BitXor => 1,
                    _ => 2,
                };
                let earlier = last[precedence].replace(index);
                counts[index] = 1 + earlier.map_or(0, |own| std::mem::take(&mut counts[own]));
            }
        }
        counts
    }

    /// The type of an expression, if it is such an operation with one operand, or a call.
    pub(super) fn negating_type(&self, id: ExprId) -> Option<Number> {
        let ty = self.unknown_integer(id)?;
        let is_one = match (
            &self.draft.tree[id].kind,
            self.draft.typed(id).map(|own| &own.meaning),
        ) {
            (ExprKind::Unary(Unary::Neg | Unary::BitNot, _), _) => true,
            (&ExprKind::Call(callee, _), Some(Meaning::Builtin(..))) => {
                let text = self
                    .draft
                    .text(&self.draft.tree[self.draft.tree.without_parens(callee)].at);
                NEGATING.split(' ').any(|own| own == text)
            }
            _ => false,
        };
        is_one.then_some(ty)
    }

    pub(super) fn with_zero(&mut self, value: ExprId, ty: Number) -> ExprId {
        let (t, near) = (name(ty), self.draft.tree[value].at);
        let hide = (self.support).filter(
            format!("OCL_EXT_HIDE_NEGATION_{t}"),
            (&t, IS_INTEL_CPU),
            |_| match ty {
                (_, 1) => ("", format!("v | {}", zero_beside("v", ty))),
                (lane, _) => ("", format!("v | ({})(int){ZERO}", lane.name())),
            },
        );
        self.draft.call(&hide, vec![value], &near)
    }

    /// A difference of scalars whose zero rests only on what is taken away, so that `x - r` still moves in step with `x`.
    pub(super) fn difference(&mut self, operands: [ExprId; 2], ty: Number) -> ExprId {
        let (t, near) = (name(ty), self.draft.tree[operands[1]].at);
        let subtract = self.support.need(format!("OCL_EXT_SUBTRACT_{t}"), |_| {
            format!(
                "#if {IS_INTEL_CPU}\n\
                 static inline __attribute__((always_inline)) {t} $({t} a, {t} b) {{ return a + {} - b; }}\n\
                 #else\n#define $(a, b) ((a) - (b))\n#endif",
                zero_beside("b", ty)
            )
        });
        // A macro would take a comma in braces for its own.
        let operands = operands.map(|own| self.draft.expr("(", &near, ExprKind::Paren(own)));
        self.draft.call(&subtract, operands.into(), &near)
    }
}
