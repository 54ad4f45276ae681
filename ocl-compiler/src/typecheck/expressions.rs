//! The type of an expression, by its kind.

use super::checker::Checker;
use crate::Scalar;
use crate::number::{Integer, holds};
use crate::text::{Kind, Problem, Token};
use crate::tree::{
    Alias, Assumptions, Code, Constant, Expr, ExprId, ExprKind, Operand, Qualifiers, Space,
    StatementId, StatementKind, Ty, Type, Typed,
};

impl Checker<'_> {
    /// Types an expression and all within it.
    pub(super) fn expression(&mut self, id: ExprId) -> Typed {
        let expr = &self.tree[id];
        let at = &expr.at;
        // Each arm is a single call, so that this frame, which recurs, stays small.
        let typed = match &expr.kind {
            ExprKind::Literal => self.literal(at),
            ExprKind::Strings(_) => self.string(),
            ExprKind::Name => self.name(id, at),
            ExprKind::Paren(inner) => self.expression(*inner),
            ExprKind::Plus(operand) => self.unary(at, None, *operand),
            ExprKind::Unary(op, operand) => self.unary(at, Some(*op), *operand),
            ExprKind::Deref(pointer) => self.dereference(at, *pointer),
            ExprKind::AddressOf(place) => self.address_of(at, *place),
            ExprKind::Step { op, target, .. } => self.step(at, *op, *target),
            ExprKind::Binary(..) => self.chain(id),
            ExprKind::Assign(op, target, source) => self.assignment(at, *op, *target, *source),
            ExprKind::Select(test, yes, no) => self.select(at, *test, *yes, *no),
            ExprKind::Comma(all) => self.comma(all),
            ExprKind::Cast(ty, operand) => self.cast(at, *ty, *operand),
            ExprKind::Vector(ty, parts) => self.vector(at, *ty, parts),
            ExprKind::Compound(ty) => self.compound(at, *ty),
            ExprKind::Measure(operand) => self.measure(at, *operand),
            ExprKind::Index(base, index) => self.element(at, *base, *index),
            ExprKind::Member {
                whole,
                name,
                is_arrow,
            } => self.member(*whole, name, *is_arrow),
            ExprKind::Call(callee, arguments) => self.call(*callee, arguments),
            ExprKind::Block(block) => self.block_value(*block),
            ExprKind::Verbatim(tokens) => self.verbatim(tokens),
            ExprKind::Unparsed(problem) => self.unparsed(problem),
        };
        self.typing.exprs.as_mut_slice()[id.0] = typed.clone();
        self.spell_out_size(id);
        typed
    }

    /// As [`expression`](Self::expression), with an array turned into a pointer.
    pub(super) fn value(&mut self, id: ExprId) -> Typed {
        let typed = self.expression(id);
        self.decayed(typed)
    }

    pub(super) fn decayed(&self, typed: Typed) -> Typed {
        match &typed.ty {
            Ty::Array(element, _) | Ty::OpenArray(element) => {
                let qualifiers = typed.place.unwrap_or(Qualifiers::of(Space::Private));
                Typed::value(
                    Ty::Pointer(Type::clone(element).qualified(qualifiers).into()),
                    address_in(qualifiers),
                )
            }
            _ => typed,
        }
    }

    fn unparsed(&mut self, problem: &Problem) -> Typed {
        self.report(problem.clone());
        Typed::UNKNOWN
    }

    fn verbatim(&mut self, tokens: &[Token]) -> Typed {
        self.mentions(tokens);
        self.unmodelled(&tokens[0], &format!("`{}`", self.text(&tokens[0])))
    }

    /// Has the driver get the size of a value as a number, lest it give that value another type.
    fn spell_out_size(&mut self, id: ExprId) {
        if let ExprKind::Measure(Operand::Value(_)) = self.tree[id].kind
            && let Constant::Integer(size, rests_on) = self.typing[id].constant
            && rests_on == Assumptions::default()
        {
            self.facts.spelled_out.push((id, format!("{size}UL")));
        }
    }

    fn comma(&mut self, all: &[ExprId]) -> Typed {
        all.iter().fold(Typed::UNKNOWN, |before, &next| {
            let value = self.value(next);
            if matches!(value.ty, Ty::Image(..) | Ty::Sampler) {
                self.unportable(
                    &self.tree[next].at,
                    format!("`,` does not apply to `{}`", value.ty),
                );
            }
            Typed::value(value.ty, before.constant.with(value.constant))
        })
    }

    fn block_value(&mut self, block: StatementId) -> Typed {
        let outer = std::mem::take(&mut self.is_in_parentheses);
        self.statement(block);
        self.is_in_parentheses = outer;
        let StatementKind::Block(statements, _) = &self.tree[block].kind else {
            return Typed::UNKNOWN;
        };
        let ty = match statements.last().map(|&last| &self.tree[last].kind) {
            Some(StatementKind::Evaluate(value)) => self.decayed(self.typing[*value].clone()).ty,
            Some(StatementKind::Unparsed(..) | StatementKind::Prefixed(..)) => Ty::UNKNOWN,
            _ => Ty::Void,
        };
        Typed::value(ty, Constant::No)
    }

    fn literal(&mut self, at: &Token) -> Typed {
        let text = self.text(at);
        if at.kind == Kind::Char {
            return match Integer::parse_char(text) {
                Some(integer) => Typed::integer(integer, Assumptions::default()),
                None if text == "''" => self.invalid(at, "this holds no character"),
                None => self.unmodelled(at, "a constant of several characters"),
            };
        }
        if let Some(integer) = Integer::parse(text) {
            let is_signed_decimal = !text.starts_with('0') && !text.contains(['u', 'U']);
            if text.contains("ll")
                || text.contains("LL")
                || (is_signed_decimal && !holds(Scalar::Long, integer.value))
            {
                let problem = Problem::at(at, "compilers differ on the width of `long long`");
                self.report(problem.note("end the number with `L` or `UL`").unmodelled());
            }
            return Typed::integer(integer, Assumptions::default());
        }
        let scalar = match float_suffix(text) {
            Some("") if !self.dialect.has_single_constants => Scalar::Double,
            Some("" | "f" | "F") => Scalar::Float,
            Some("h" | "H") => Scalar::Half,
            Some("l" | "L") => Scalar::Double,
            Some("q" | "Q" | "f16" | "F16") => {
                return self.unmodelled(at, "a number of this precision");
            }
            _ if text.bytes().all(|byte| byte.is_ascii_digit()) && !text.starts_with('0') => {
                return self.invalid(at, format!("`{text}` does not fit in 64 bits"));
            }
            _ => return self.invalid(at, format!("`{text}` is not a number")),
        };
        Typed::value(Ty::Number(scalar, 1), Constant::Other)
    }

    /// Its length is not worked out, since nothing that is modelled needs it.
    fn string(&self) -> Typed {
        let qualifiers = Qualifiers::of(Space::Constant);
        let element = Type::new(Ty::Number(Scalar::Char, 1)).qualified(qualifiers);
        Typed {
            place: Some(qualifiers),
            ..Typed::value(Ty::OpenArray(element.into()), Constant::Other)
        }
    }

    /// `sizeof` or one of its kin.
    fn measure(&mut self, at: &Token, operand: Operand) -> Typed {
        let (operator, mut is_followed) = (self.text(at), true);
        let ty = match operand {
            Operand::Type(ty) => self.measured_type(ty),
            Operand::Value(value) => {
                let typed = self.expression(value);
                if self.has_bare_null(value) {
                    self.unmodelled(at, "the size of `NULL`, which on some devices is a plain 0");
                }
                let is_string = matches!(
                    self.tree[self.tree.without_parens(value)].kind,
                    ExprKind::Strings(_)
                );
                // A variable's attributes decide its alignment, and the device how wide `1.0` is.
                let is_open = typed.place.is_none()
                    && typed
                        .ty
                        .as_number()
                        .is_some_and(|(scalar, _)| scalar.is_float());
                is_followed = matches!(operator, "sizeof" | "vec_step") && !is_open;
                match typed.meaning {
                    _ if is_string => Type::new(Ty::UNKNOWN),
                    crate::tree::Meaning::Variable(id) => self
                        .typing
                        .declared(id)
                        .map_or(Type::new(typed.ty), |declared| declared.ty.clone()),
                    _ => Type::new(typed.ty),
                }
            }
        };
        // The standard gives `vec_step` the type `int`, but clang does not.
        let result = Ty::SIZE;
        let layout = match ty.layout(at) {
            Ok(layout) if is_followed => layout,
            Err(problem) if !matches!(ty.ty, Ty::Unknown(None) | Ty::Image(..) | Ty::Sampler) => {
                return self.unparsed(&problem);
            }
            _ => return Typed::value(result, Constant::Other),
        };
        let mut assumptions = layout.assumptions;
        // It may hold a pointer, and AMD's have 32 bits unless they are global.
        if assumptions.0 & Assumptions::SIZE_T.0 != 0 && !matches!(ty.alias, Alias::Size(_)) {
            assumptions |= Assumptions::POINTERS;
        }
        let value = match (operator, ty.ty.as_number()) {
            ("sizeof", _) => layout.size,
            ("vec_step", Some((_, lanes))) => usize::from(lanes).next_power_of_two(),
            ("vec_step", None) => {
                return self.invalid(at, format!("`vec_step` does not apply to `{}`", ty.ty));
            }
            _ => layout.align,
        };
        Typed::value(result, Constant::Integer(value as i128, assumptions))
    }

    /// Whether the type of an expression may rest on that of `NULL`.
    fn has_bare_null(&self, whole: ExprId) -> bool {
        let (tree, mut pending) = (self.tree, vec![Code::Expr(whole)]);
        while let Some(code) = pending.pop() {
            match code.expr().map(|id| &tree[id]) {
                Some(Expr {
                    kind: ExprKind::Cast(..) | ExprKind::Call(..),
                    ..
                }) => {}
                Some(Expr {
                    kind: ExprKind::Name,
                    at,
                }) if self.text(at) == "NULL" => return true,
                _ => pending.extend(tree.children(code)),
            }
        }
        false
    }

    /// The value of an integer constant expression, and what that rests on. A fault is not yet reported.
    pub(super) fn constant(&mut self, id: ExprId) -> Result<(Integer, Assumptions), Problem> {
        let (outer, at) = (std::mem::take(&mut self.facts.problems), &self.tree[id].at);
        let excused = std::mem::take(&mut self.function.excused);
        let typed = self.expression(id);
        self.function.excused = excused;
        let own = std::mem::replace(&mut self.facts.problems, outer);
        own.iter().for_each(|problem| self.report(problem.clone()));
        if let Some((integer, assumptions)) = typed.as_integer() {
            self.facts.assumptions |= assumptions;
            return Ok((integer, assumptions));
        }
        Err(
            match (
                own.into_iter().next(),
                typed.constant,
                &self.tree[self.tree.without_parens(id)].kind,
            ) {
                (Some(problem), ..) => problem,
                _ if !typed.ty.is_integer() && !typed.ty.is_unknown() => Problem::at(
                    at,
                    format!("expected an integer, but this has the type `{}`", typed.ty),
                ),
                (_, Constant::No, ExprKind::Name) => Problem::at(
                    at,
                    format!("`{}` is not an integer constant", self.text(at)),
                ),
                (_, Constant::No, _) => Problem::at(at, "this is not an integer constant"),
                _ => Problem::at(
                    at,
                    "the value of this constant cannot be worked out before the kernel is built",
                )
                .unmodelled(),
            },
        )
    }
}

/// What is known of an address in memory that has these qualifiers.
pub(super) fn address_in(place: Qualifiers) -> Constant {
    if matches!(place.space, Some(Space::Constant | Space::Global)) {
        Constant::Other
    } else {
        Constant::No
    }
}

/// What follows the digits, if the text is a floating-point number.
fn float_suffix(text: &str) -> Option<&str> {
    let hex = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let (body, radix, marks) = hex.map_or((text, 10, ['e', 'E']), |body| (body, 16, ['p', 'P']));
    let rest = body.trim_start_matches(|c: char| c.is_digit(radix));
    let fraction = rest.strip_prefix('.');
    let rest = fraction.map_or(rest, |rest| {
        rest.trim_start_matches(|c: char| c.is_digit(radix))
    });
    let Some(exponent) = rest.strip_prefix(marks) else {
        return fraction.filter(|_| hex.is_none()).map(|_| rest);
    };
    let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    Some(digits.trim_start_matches(|c: char| c.is_ascii_digit()))
        .filter(|rest| rest.len() < digits.len())
}
