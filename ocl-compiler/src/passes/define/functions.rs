//! Built-in functions that drivers leave undefined at their edges.

use super::arithmetic::{Number, is_signed_integer, name, recast, unsigned};
use super::definer::Definer;
use crate::Scalar;
use crate::contract::Binary;
use crate::text::Token;
use crate::tree::{Builtin, Constant, ExprId, ExprKind, ImageFunction, Integral, Meaning};

impl Definer<'_, '_> {
    /// What takes the place of a call whose arguments are already defined, if anything does.
    pub(super) fn builtin(&mut self, id: ExprId, written: &[ExprId]) -> Option<ExprId> {
        let (Meaning::Builtin(builtin, form), ExprKind::Call(callee, arguments)) =
            (&self.draft.typed(id)?.meaning, &self.draft.tree[id].kind)
        else {
            return None;
        };
        let is_image = matches!(builtin, Builtin::Image(_));
        if matches!(builtin, Builtin::Id(_) | Builtin::Size(_))
            || (self.plain.contains(&id) && !is_image)
        {
            return None;
        }
        let (callee, mut arguments) = (*callee, arguments.clone());
        let near = self.draft.tree[self.draft.tree.without_parens(callee)].at;
        let text = self.draft.text(&near).to_owned();
        let first = form.params.first().and_then(|param| param.ty.as_number());
        match builtin {
            Builtin::Hint if text == "__builtin_assume" => {
                return Some(self.draft.name("((void)0)", &near));
            }
            Builtin::Hint => {
                let all = self.draft.expr("", &near, ExprKind::Comma(arguments));
                return Some(self.draft.cast("void", all, &near));
            }
            Builtin::Convert { .. } => {
                let (from, (to, _)) = (first?, form.result.ty.as_number()?);
                return (from.0.is_float() && !to.is_float())
                    .then(|| self.conversion(&text, arguments[0], from, to, &near));
            }
            // Only the low bits of a mask count, but Intel's driver takes a constant's others for undefined.
            Builtin::Math if text.starts_with("shuffle") => {
                let (lane, _) = form.params.last()?.ty.as_number()?;
                let last = usize::from(first?.1) * (arguments.len() - 1) - 1;
                let low = self.draft.name(last, &near);
                let low = self.recast(low, false, (lane, 1));
                let mask = arguments.last_mut()?;
                *mask = self.draft.binary(Binary::BitAnd, *mask, low, &near);
            }
            Builtin::Integer(_) | Builtin::Math => {
                let function =
                    self.integer_function(*builtin, &text, first.filter(|ty| !ty.0.is_float())?)?;
                let own = written.iter().zip(&form.params);
                for (argument, (&written, param)) in arguments.iter_mut().zip(own) {
                    // Our function takes a vector where the driver's may take a scalar.
                    let whole = first.filter(|_| !param.ty.is_vector());
                    *argument = self.as_lane(*argument, written, whole);
                }
                return Some(self.draft.call(&function, arguments, &near));
            }
            Builtin::Load(_) | Builtin::Store(_) if text.contains("_half") => {
                return self.by_fours(&near, arguments, &form.params.first()?.ty);
            }
            Builtin::Image(ImageFunction::Read(_)) => {
                let function = self.float_read(&text, form)?;
                return Some(self.draft.call(&function, arguments, &near));
            }
            // NVIDIA has no form for a pointer.
            Builtin::Reinterpret if self.ty(*written.first()?)?.pointee().is_some() => {
                arguments[0] = self.draft.cast("unsigned long", arguments[0], &near);
            }
            Builtin::Reinterpret => {
                let scalar = *self.uses.fourth_lanes.get(&id)?;
                arguments[0] = self.with_fourth_lane(arguments[0], scalar);
            }
            // A driver may branch on these, which would part the items of a group.
            Builtin::Barrier
                if self
                    .draft
                    .typed(*arguments.first()?)
                    .is_none_or(|flags| flags.constant == Constant::No) =>
            {
                let both = self
                    .draft
                    .name("CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE", &near);
                arguments[0] =
                    self.draft
                        .expr("", &near, ExprKind::Comma(vec![arguments[0], both]));
            }
            Builtin::Collective => {
                for (axis, argument) in arguments.iter_mut().skip(1).enumerate() {
                    let function = self.item_within_group(&text, axis)?;
                    *argument = self.draft.call(&function, vec![*argument], &near);
                }
            }
            _ => return None,
        }
        self.draft.tree[id].kind = ExprKind::Call(callee, arguments);
        None
    }

    /// `select` in place of a `?:` of vectors of bytes, whose operands are already defined. NVIDIA's compiler may crash on that.
    pub(super) fn selected_bytes(&mut self, id: ExprId, written: [ExprId; 3]) -> Option<ExprId> {
        let is_bytes = |ty: &Number| ty.0.size() == 1 && ty.1 > 1 && !self.is_constant;
        let (ty, mask) = (self.number(id)?, self.number(written[0]).filter(is_bytes)?);
        let ExprKind::Select(test, Some(yes), no) = self.draft.tree[id].kind else {
            return None;
        };
        let (t, m, near) = (name(ty), name(mask), self.draft.tree[id].at);
        let function = self
            .support
            .function(format!("ocl_ext_{m}_selects_{t}"), |_| {
                format!("{t} $({m} test, {t} yes, {t} no) {{ return select(no, yes, test); }}")
            });
        let yes = self.as_lane(yes, written[1], Some(ty));
        let no = self.as_lane(no, written[2], Some(ty));
        Some(self.draft.call(&function, vec![test, yes, no], &near))
    }

    /// `convert_…` from floats. Drivers' saturating forms are undefined for NaN too.
    fn conversion(
        &mut self,
        text: &str,
        mut value: ExprId,
        from: Number,
        to: Scalar,
        near: &Token,
    ) -> ExprId {
        let mut from = from;
        if from.0 == Scalar::Half {
            from.0 = Scalar::Float;
            value = self
                .draft
                .call(&format!("convert_{}", name(from)), vec![value], near);
        }
        let truncation = self.truncation(from, to);
        let modes = [("_rte", "rint"), ("_rtp", "ceil"), ("_rtn", "floor")];
        let function = match modes.into_iter().find(|(suffix, _)| text.ends_with(suffix)) {
            Some((suffix, rounding)) => {
                let hide = self.hiding_bits(from);
                self.support.function([&truncation, suffix].concat(), |_| {
                    let f = if from == (Scalar::Double, 1) {
                        "ocl_ext_double".into()
                    } else {
                        name(from)
                    };
                    format!(
                        "{} $({f} x) {{ return {truncation}({rounding}({hide}(x))); }}",
                        name((to, from.1))
                    )
                })
            }
            None => truncation,
        };
        self.draft.call(&function, vec![value], near)
    }

    /// A function of integers in place of one that drivers write with signed arithmetic, or leave open for some values.
    fn integer_function(&mut self, builtin: Builtin, text: &str, ty: Number) -> Option<String> {
        let (t, u, as_t, as_u) = (
            name(ty),
            name(unsigned(ty)),
            recast(ty),
            recast(unsigned(ty)),
        );
        let (result, count, body) = match (builtin, text) {
            (_, "clz" | "ctz") => (
                &t,
                1,
                format!("a == ({t})0 ? ({t}){} : {text}(a)", 8 * ty.0.size()),
            ),
            (_, "clamp") => (&t, 3, "min(max(a, b), c)".into()),
            _ if !is_signed_integer(ty) => return None,
            (Builtin::Integer(Integral::Abs), _) => {
                (&u, 1, format!("a < ({t})0 ? -{as_u}(a) : {as_u}(a)"))
            }
            (Builtin::Integer(Integral::AbsDiff), _) => (
                &u,
                2,
                format!("a < b ? {as_u}(b) - {as_u}(a) : {as_u}(a) - {as_u}(b)"),
            ),
            (_, "mul24") => (&t, 2, format!("{as_t}({as_u}(a) * {as_u}(b))")),
            (_, "mad24") => (&t, 3, format!("{as_t}({as_u}(a) * {as_u}(b) + {as_u}(c))")),
            (_, "mad_hi") => (&t, 3, format!("{as_t}({as_u}(mul_hi(a, b)) + {as_u}(c))")),
            _ => return None,
        };
        let params: Vec<_> = ["a", "b", "c"][..count]
            .iter()
            .map(|param| format!("{t} {param}"))
            .collect();
        Some(self.support.function(format!("ocl_ext_{text}_{t}"), |_| {
            format!("{result} $({}) {{ return {body}; }}", params.join(", "))
        }))
    }

    /// What keeps the item that a function reads from within its group. A CPU's driver takes it for an index.
    fn item_within_group(&mut self, text: &str, axis: usize) -> Option<String> {
        let (ty, test) = match text {
            "work_group_broadcast" => ("size_t", format!("a < get_local_size({axis})")),
            "sub_group_broadcast" | "sub_group_shuffle" => {
                ("uint", "a < get_sub_group_size()".into())
            }
            "sub_group_shuffle_xor" => (
                "uint",
                "(a ^ get_sub_group_local_id()) < get_sub_group_size()".into(),
            ),
            "sub_group_shuffle_up" => ("uint", "a <= get_sub_group_local_id()".into()),
            "sub_group_shuffle_down" => (
                "uint",
                "a < get_sub_group_size() - get_sub_group_local_id()".into(),
            ),
            _ => return None,
        };
        Some(
            self.support
                .function(format!("ocl_ext_{text}_{axis}"), |_| {
                    format!("{ty} $({ty} a) {{ return {test} ? a : 0; }}")
                }),
        )
    }
}
