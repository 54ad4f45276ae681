//! Loads and stores of 8 or 16 halves, which PoCL makes as if they were aligned for their whole vector.

use super::definer::Definer;
use crate::text::Token;
use crate::tree::{ExprId, Ty};

impl Definer<'_, '_> {
    /// What stands for a call of such a function, if `name` is one. On PoCL it goes by fours. `first` is the type of its first parameter.
    pub(super) fn by_fours(
        &mut self,
        name: &Token,
        mut arguments: Vec<ExprId>,
        first: &Ty,
    ) -> Option<ExprId> {
        let text = self.draft.text(name).to_owned();
        let (verb, rest) = text.split_once("_half")?;
        let (lanes, rounding) = rest.split_at(rest.find('_').unwrap_or(rest.len()));
        let fours: &[&str] = match lanes {
            "8" => &["lo", "hi"],
            "16" => &["lo.lo", "lo.hi", "hi.lo", "hi.hi"],
            _ => return None,
        };
        let (types, head, start) = match verb {
            "vload" => (vec![], "i, p", format!("(float{lanes})")),
            "vstore" => (vec![first.to_string()], "v, i, p", String::new()),
            _ => return None,
        };
        let calls = fours.iter().enumerate().map(|(index, part)| {
            let value = if types.is_empty() {
                String::new()
            } else {
                format!("v.{part}, ")
            };
            format!(
                "{verb}_half4{rounding}({value}{} * i + {index}, p)",
                fours.len()
            )
        });
        let calls = Vec::from_iter(calls).join(", ");
        let function = self.support.need(format!("OCL_EXT_{text}"), |_| {
            format!("#ifdef POCL_DEVICE_ADDRESS_BITS\n#define $({head}) {start}({calls})\n#else\n#define $ {text}\n#endif")
        });
        let types = types
            .iter()
            .map(String::as_str)
            .chain(["unsigned long", "__auto_type"]);
        let mut setup = Vec::new();
        for (argument, ty) in arguments.iter_mut().zip(types) {
            let (declaration, own) = self.draft.temporary(ty, *argument, name);
            setup.push(declaration);
            *argument = own;
        }
        let call = self.draft.call(&function, arguments, name);
        Some(self.draft.after(setup, call, name))
    }
}
