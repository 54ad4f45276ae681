//! Integers that may be the negation of another. Intel's optimiser takes `-x >> 31` for `-(x > 0)`, which is wrong for the least value.
//!
//! It makes such a shift of comparisons too, and carries a negation into a narrower type. So it must see no negation: each operation
//! that may turn out to be one gains a hidden zero. That is widened with its sign, so that no high bit is known.

use super::arithmetic::{Number, name};
use super::definer::Definer;
use crate::contract::{Binary, Unary};
use crate::rounding::{IS_INTEL_CPU, ZERO};
use crate::tree::{Code, Constant, ExprId, ExprKind, Link, Meaning};

const NEGATING: &str = "abs abs_diff bitselect mad24 mad_hi mad_sat mul24 sub_sat";

/// How an operation gains its zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Zero {
    Lasting,
    /// It vanishes from a constant, since a variant may fix the rounds of a loop by it.
    Vanishing,
    /// The same for a difference. It rests only on what is taken away, so that `x - r` still moves in step with `x`.
    Subtracted,
}

/// A zero that an optimiser knows if it knows `value`, a scalar, but for one value in 65,536.
fn vanishing_zero(value: &str, ty: Number) -> String {
    let (factor, shift) = match ty.0.size() {
        8 => ("0x9e3779b97f4a7c15UL", 48),
        _ => ("0x9e3779b1U", 16),
    };
    format!(
        "({})(int)(({value} * {factor} >> {shift} == 0x8000) * {ZERO})",
        name(ty)
    )
}

impl Definer<'_, '_> {
    /// Whether an expression is an integer that is neither a constant nor only a part of a subscript.
    fn is_exposed(&self, id: ExprId) -> bool {
        let is_unknown = (self.draft.typed(id))
            .is_some_and(|own| own.constant == Constant::No && own.ty.has_integer_lanes());
        is_unknown
            && !self.is_constant
            && !self
                .hazards
                .subscript_terms
                .contains(&self.draft.origin(id))
    }

    /// The zero for an expression that has not been rewritten yet.
    fn zero_for(&self, id: ExprId) -> Zero {
        let tree = &self.draft.tree;
        let is_arithmetic = tree.exprs_within(Code::Expr(id)).all(|part| {
            self.integer(part).is_some()
                || matches!(
                    tree[part].kind,
                    ExprKind::Name
                        | ExprKind::Literal
                        | ExprKind::Paren(_)
                        | ExprKind::Cast(..)
                        | ExprKind::Unary(..)
                        | ExprKind::Binary(..)
                )
        });
        match self.number(id) {
            Some((_, 1)) if is_arithmetic => Zero::Vanishing,
            _ => Zero::Lasting,
        }
    }

    /// Whether an operation on two integers may turn out to be a negation, or a complement that a sum makes one of.
    pub(super) fn may_negate(&self, id: ExprId, op: Binary, operands: [ExprId; 2]) -> bool {
        let [left, right] = operands.map(|operand| self.integer(operand));
        let is_harmless = |number: i128| number >= 0 && number & 255 != 255;
        self.is_exposed(id)
            && match op {
                Binary::Sub => right.is_none(),
                Binary::Div => right.is_none_or(|number| number < 0),
                Binary::Mul | Binary::BitXor => !left.or(right).is_some_and(is_harmless),
                _ => false,
            }
    }

    /// The zeros for the links of a chain. The last of each precedence has one for all, so that calls do not nest.
    pub(super) fn zeros_for_chain(&self, first: ExprId, links: &[Link]) -> Vec<Option<Zero>> {
        let (mut zeros, mut last) = (vec![None; links.len()], [None; 3]);
        let lefts = [first].into_iter().chain(links.iter().map(|link| link.id));
        for (index, (link, left)) in links.iter().zip(lefts).enumerate() {
            if self.may_negate(link.id, link.op, [left, link.right]) {
                let precedence = match link.op {
                    Binary::Sub => 0,
                    Binary::BitXor => 1,
                    _ => 2,
                };
                let is_lone_difference =
                    precedence == 0 && last[0].is_none() && self.number(left).is_some();
                last[precedence] = Some((index, is_lone_difference));
            }
        }
        for (index, is_lone_difference) in last.into_iter().flatten() {
            zeros[index] = Some(match self.zero_for(links[index].id) {
                Zero::Vanishing if is_lone_difference => Zero::Subtracted,
                zero => zero,
            });
        }
        zeros
    }

    /// The zero for an operation with one operand, or for a call, if it needs one.
    pub(super) fn zero_for_single(&self, id: ExprId) -> Option<Zero> {
        let negates = match (&self.draft.tree[id].kind, &self.draft.typed(id)?.meaning) {
            (ExprKind::Unary(Unary::Neg | Unary::BitNot, _), _) => true,
            (ExprKind::Call(..), Meaning::Builtin(..)) => {
                let called = self.draft.tree.token_of(id);
                NEGATING
                    .split(' ')
                    .any(|own| own == self.draft.text(&called))
            }
            _ => false,
        };
        (negates && self.is_exposed(id)).then(|| self.zero_for(id))
    }

    /// What stands for `value`, which is still the difference itself if the zero is for one.
    pub(super) fn with_zero(&mut self, value: ExprId, ty: Number, zero: Zero) -> ExprId {
        let (t, near) = (name(ty), self.draft.tree[value].at);
        if let (Zero::Subtracted, &ExprKind::Binary(_, a, b)) = (zero, &self.draft.tree[value].kind)
        {
            let subtract = self.support.need(format!("OCL_EXT_SUBTRACT_{t}"), |_| {
                format!(
                    "#if {IS_INTEL_CPU}\n\
                     static inline __attribute__((always_inline)) {t} $({t} a, {t} b) {{ return a + {} - b; }}\n\
                     #else\n#define $(a, b) ((a) - (b))\n#endif",
                    vanishing_zero("b", ty)
                )
            });
            // A macro would take a comma in braces for its own.
            let operands = [a, b].map(|own| self.draft.expr("(", &near, ExprKind::Paren(own)));
            return self.draft.call(&subtract, operands.into(), &near);
        }
        let (name, zero) = match zero {
            Zero::Lasting => ("HIDE", format!("({})(int){ZERO}", ty.0.name())),
            _ => ("HIDE_UNKNOWN", vanishing_zero("v", ty)),
        };
        let (name, result) = (
            format!("OCL_EXT_{name}_NEGATION_{t}"),
            format!("v | {zero}"),
        );
        let hide = (self.support).filter(name, (&t, IS_INTEL_CPU), |_| ("", result));
        self.draft.call(&hide, vec![value], &near)
    }
}
