//! Signed integers wrap, a division never traps, and a float becomes the nearest integer that fits.

use super::definer::Definer;
use crate::Scalar;
use crate::contract::{Binary, Unary};
use crate::number::holds;
use crate::tree::{ExprId, ExprKind, Link, Ty};

/// A type of numbers: that of its lanes, and how many they are.
pub(super) type Number = (Scalar, u8);

pub(super) fn name((scalar, lanes): Number) -> String {
    Ty::Number(scalar, lanes).to_string()
}

pub(super) fn unsigned((scalar, lanes): Number) -> Number {
    (Scalar::integer(scalar.size(), false), lanes)
}

pub(super) fn is_signed_integer((scalar, _): Number) -> bool {
    scalar.is_signed() && !scalar.is_float()
}

/// What gives the bits of a value in parentheses another type of integers.
pub(super) fn recast(to: Number) -> String {
    match to {
        (_, 1) => format!("({})", name(to)),
        _ => format!("as_{}", name(to)),
    }
}

impl Definer<'_, '_> {
    pub(super) fn number(&self, id: ExprId) -> Option<Number> {
        self.ty(id)?.as_number()
    }

    pub(super) fn integer(&self, id: ExprId) -> Option<i128> {
        Some(self.draft.typed(id)?.as_integer()?.0.value)
    }

    /// An integer as another type of its size, or a scalar as any.
    pub(super) fn recast(&mut self, value: ExprId, is_vector: bool, to: Number) -> ExprId {
        let near = self.draft.tree[value].at;
        // A variable may hide `uint` or `uint4`, and `(uint)-x` would then be a difference.
        if !is_vector && to.1 == 1 {
            let ty = match to.0.name().strip_prefix('u') {
                Some(signed) => format!("unsigned {signed}"),
                None => name(to),
            };
            return self.draft.cast(&ty, value, &near);
        }
        let value = self.draft.expr("(", &near, ExprKind::Paren(value));
        match is_vector {
            // These are macros, which without the parentheses would take a comma in braces for their own.
            true => self.draft.call(&recast(to), vec![value], &near),
            false => self.draft.cast(&name(to), value, &near),
        }
    }

    /// The new form of an operand, as a lane of `ty` if it is a `bool`. As a whole vector, `true` would be -1.
    pub(super) fn as_lane(&mut self, value: ExprId, written: ExprId, ty: Option<Number>) -> ExprId {
        match ty {
            Some((scalar, 2..)) if !scalar.is_float() && self.ty(written) == Some(&Ty::Bool) => {
                self.recast(value, false, (scalar, 1))
            }
            _ => value,
        }
    }

    pub(super) fn chain(&mut self, id: ExprId) -> ExprId {
        let (first, links) = self.draft.tree.chain(id);
        let (mut left, mut written) = (self.value(first), first);
        // The signed type that `left` stands for, while it is worked out as unsigned.
        let mut wrapped: Option<Number> = None;
        for link in links {
            if written != first {
                left = self.hide_negation(written, left, wrapped.map(unsigned));
            }
            let pointer = self.ty(written).filter(|own| own.pointee().is_some());
            if written != first
                && pointer.is_some()
                && self.uses.is_hidden(written)
                && !self.is_constant
            {
                left = self.through_volatile(left, pointer);
            }
            let ty = self.number(link.id);
            let is_ring = matches!(link.op, Binary::Add | Binary::Sub | Binary::Mul);
            let is_arithmetic = is_ring || matches!(link.op, Binary::Div | Binary::Rem);
            let wraps = ty.filter(|&ty| {
                is_ring && (wrapped == Some(ty) || self.may_overflow(written, &link, ty))
            });
            let right = self.value(link.right);
            let mut right = self.as_lane(right, link.right, ty.filter(|_| is_arithmetic));
            left = self.as_lane(left, written, ty.filter(|_| is_arithmetic));
            if wraps != wrapped {
                left = wrapped.map_or(left, |ty| self.recast(left, ty.1 > 1, ty));
                let is_vector = self.ty(written).is_some_and(Ty::is_vector);
                left = wraps.map_or(left, |ty| self.recast(left, is_vector, unsigned(ty)));
            }
            if written != first {
                left = self.hide_choice(written, left);
                left = self.made_generic(written, left);
            }
            if let Some(ty) = wraps.filter(|_| self.ty(link.right).is_some_and(Ty::is_vector)) {
                right = self.recast(right, true, unsigned(ty));
            }
            self.draft.tree[link.id].kind = ExprKind::Binary(link.op, left, right);
            left = match ty {
                Some(ty) if self.may_trap(link.id, link.op, link.right, ty) => {
                    self.divided(link.op, [left, right], ty)
                }
                _ => link.id,
            };
            (wrapped, written) = (wraps, link.id);
        }
        wrapped.map_or(left, |ty| self.recast(left, ty.1 > 1, ty))
    }

    /// Adds the constant of an index such as `3 * i + 1` in 64 bits, if that is the same. LLVM else
    /// loses sight of neighbours, and keeps sums in memory because they might be one element.
    pub(super) fn expose_displacement(&mut self, index: ExprId) {
        if let ExprKind::Binary(op @ (Binary::Add | Binary::Sub), left, right) =
            self.draft.tree[index].kind
            && self.plain.contains(&index)
            && self.number(index) == Some((Scalar::Int, 1))
            && self.integer(right).is_some()
            && self.integer(index).is_none()
        {
            let left = self.recast(left, false, (Scalar::Long, 1));
            self.draft.tree[index].kind = ExprKind::Binary(op, left, right);
        }
    }

    fn may_overflow(&self, left: ExprId, link: &Link, ty: Number) -> bool {
        let exact = || {
            link.op
                .apply(self.integer(left)?, self.integer(link.right)?)
                .ok()
        };
        is_signed_integer(ty)
            && self.ty(left).is_none_or(|ty| ty.pointee().is_none())
            && !self.plain.contains(&link.id)
            && !exact().is_some_and(|value| holds(ty.0, value))
    }

    /// Whether an operation is a division of integers whose divisor may be 0 or -1.
    pub(super) fn may_trap(&self, id: ExprId, op: Binary, divisor: ExprId, ty: Number) -> bool {
        matches!(op, Binary::Div | Binary::Rem)
            && !ty.0.is_float()
            && !self.is_constant
            && !self.plain.contains(&id)
            && matches!(self.integer(divisor), None | Some(0 | -1))
    }

    /// A divisor of 0 counts as 1. Signed numbers are divided by their magnitudes, as a GPU does anyway, so -1 needs no test.
    pub(super) fn divided(&mut self, op: Binary, operands: [ExprId; 2], ty: Number) -> ExprId {
        let (t, u) = (name(ty), name(unsigned(ty)));
        let (as_t, as_u) = (recast(ty), recast(unsigned(ty)));
        let (word, result) = match op {
            Binary::Div => ("divide", "q"),
            _ => ("remainder", "x - q * (y == zero ? one : y)"),
        };
        // In one function with its test, it would become an `abs` that Oclgrind cannot run.
        let flip = self.support.function(format!("ocl_ext_flip_{t}"), |_| {
            format!("{u} $({u} x, {t} sign) {{ const {t} zero = 0; return sign < zero ? -x : x; }}")
        });
        let function = self.support.function(format!("ocl_ext_{word}_{t}"), |_| {
            format!(
                "{t} $({t} a, {t} b) {{ const {u} zero = 0, one = 1, x = {as_u}(a), y = {as_u}(b), d = {flip}(y, b), \
                 q = {flip}({flip}(x, a) / (d > one ? d : one), a ^ b); return {as_t}({result}); }}"
            )
        });
        let near = self.draft.tree[operands[1]].at;
        self.draft.call(&function, operands.into(), &near)
    }

    pub(super) fn negation(&mut self, id: ExprId, operand: ExprId) -> ExprId {
        let is_safe = |ty: &Number| {
            self.plain.contains(&id)
                || self
                    .integer(operand)
                    .is_some_and(|value| holds(ty.0, -value))
        };
        let wraps = self
            .number(id)
            .filter(|ty| is_signed_integer(*ty) && !is_safe(ty));
        let value = self.value(operand);
        let value = wraps.map_or(value, |ty| self.recast(value, ty.1 > 1, unsigned(ty)));
        self.draft.tree[id].kind = ExprKind::Unary(Unary::Neg, value);
        wraps.map_or(id, |ty| self.recast(id, ty.1 > 1, ty))
    }

    /// Floats as integers, towards zero. One that does not fit gives the nearest that does, and NaN gives 0.
    pub(super) fn truncated(&mut self, value: ExprId, from: Number, to: Scalar) -> ExprId {
        let function = match from {
            (_, 1) if self.is_constant => self.truncation_macro(to),
            _ => self.truncation(from, to),
        };
        let near = self.draft.tree[value].at;
        self.draft.call(&function, vec![value], &near)
    }

    /// Its limits are powers of two, which every type of floats holds exactly.
    fn truncation_macro(&mut self, to: Scalar) -> String {
        let (t, (least, most)) = (to.name(), to.range().unwrap_or_default());
        self.support.need(format!("OCL_EXT_TO_{t}"), |_| {
            let below = match least {
                0 => format!("(x) > 0 ? ({t})(x) : ({t})0"),
                _ => {
                    format!("(x) >= {least}.0f ? ({t})(x) : (x) < 0 ? ({t})(-{most}L - 1) : ({t})0")
                }
            };
            format!(
                "#define $(x) (({t})((x) >= {}.0f ? ({t}){most}UL : {below}))",
                most + 1
            )
        })
    }

    pub(super) fn truncation(&mut self, (from, lanes): Number, to: Scalar) -> String {
        let (t, is_double) = (name((to, lanes)), from == Scalar::Double);
        let f = name((if is_double { from } else { Scalar::Float }, lanes));
        let function = format!("ocl_ext_{f}_to_{t}");
        if lanes > 1 {
            let each = self.truncation((from, 1), to);
            let lanes: Vec<_> = (0..lanes)
                .map(|lane| format!("{each}(x.s{lane:x})"))
                .collect();
            return self.support.function(function, |_| {
                format!("{t} $({f} x) {{ return ({t})({}); }}", lanes.join(", "))
            });
        }
        let general = self.truncation_macro(to);
        self.support.function(function, |support| {
            // On a device without `double`, such a literal is a `float`.
            let wide = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double $;\n#else\ntypedef float $;\n#endif";
            let ty = if is_double { support.need("ocl_ext_double", |_| wide.into()) } else { f };
            let mut body = format!("return {general}(x);");
            // NVIDIA's own instruction does all of it. It gives 0 for NaN only at this width.
            if to.size() == 4 && !is_double {
                let sign = if to.is_signed() { 's' } else { 'u' };
                body = format!(
                    "\n#ifdef __NV_CL_C_VERSION\n{t} y; __asm__(\"cvt.rzi.{sign}32.f32 %0, %1;\" : \"=r\"(y) : \"f\"(x)); return y;\n#else\n{body}\n#endif\n"
                );
            }
            format!("{t} $({ty} x) {{ {body} }}")
        })
    }
}
