//! Several items for each thread, and a copy of the kernel for the items far from the borders.
//!
//! The kernel becomes a function, which finds its id along one axis in the last lane of its sizes. A new
//! kernel calls it. Its one test is on the whole group, so a CPU's compiler can vectorise what follows.

use super::entry::Entry;
use crate::contract::{FixedRange, Tiling};
use crate::passes::draft::Draft;
use crate::rounding::{CALLER, ID, SIZE, SIZED_BUILTIN_PREFIX, THREAD_ID, ids_as_given};
use crate::tree::{
    Body, DeclaratorId, ExprId, ExprKind, ItemKind, Space, Specifier, Storage, Word,
};

/// What the name of the kernel as a function starts with.
const ITEM_PREFIX: &str = "ocl_ext_item_";

/// How far from the borders the interior starts. Few stencils reach further.
const MARGIN: usize = 8;

/// The definition of [`ID`] that gives the id of the item, and not of its thread.
pub(crate) fn id_macro(tiling: &Tiling) -> String {
    format!(
        "#undef {ID}\n#define {ID}(d, sizes) ((d) == {} ? (size_t)(sizes).w : {THREAD_ID}(d))\n",
        tiling.axis()
    ) + &ids_as_given()
}

/// Has the copies that the check pass made ask their state for the global id.
pub(crate) fn take_ids_from_state(draft: &mut Draft<'_>) {
    for id in (0..draft.tree.exprs.len()).map(ExprId) {
        let ExprKind::Call(callee, mut arguments) = draft.tree[id].kind.clone() else {
            continue;
        };
        let name = draft.tree[draft.tree.without_parens(callee)].at;
        if draft.text(&name) == "get_global_id" {
            arguments.push(draft.name(crate::passes::check::SIZES_IN_STATE, &name));
            let callee = draft.name(format!("{SIZED_BUILTIN_PREFIX}get_global_id"), &name);
            draft.tree[id].kind = ExprKind::Call(callee, arguments);
        }
    }
}

impl Entry<'_, '_> {
    /// Turns the kernel into the function for one item.
    pub(crate) fn demote(&mut self) {
        self.rename(ITEM_PREFIX);
        let (typing, near) = (self.draft.typing, self.near());
        let mut variables = self
            .body
            .declarators
            .clone()
            .filter_map(|id| typing.declared(DeclaratorId(id)));
        // Only a kernel may have `constant` variables.
        if !variables.any(|own| own.storage == Storage::Block && own.space() != Space::Private) {
            let head = self
                .draft
                .token("static inline __attribute__((always_inline)) void", &near);
            self.draft.tree[self.head].specifiers = vec![Specifier::Named(head)];
            let own = self.declarator(self.head);
            for layer in &mut self.draft.tree[own].layers {
                (layer.before, layer.after) = (Vec::new(), Vec::new());
            }
        }
    }

    /// Puts the kernel that calls it in the place of the function, which has been printed.
    pub(crate) fn tile(&mut self, tiling: &Tiling, range: Option<FixedRange>) {
        let (near, mut arguments) = (self.near(), Vec::new());
        for (index, param) in self.parameters().into_iter().enumerate() {
            let own = self.declarator(param);
            // One may have the name of something that the new body uses.
            let name = match self.draft.tree[own].name {
                Some(name) if index >= self.contract.params.len() => name,
                _ => self.draft.token(&format!("ocl_ext_arg{index}"), &near),
            };
            self.draft.tree[own].name = Some(name);
            arguments.push(self.draft.text(&name).to_owned());
        }
        let required = self
            .contract
            .required_local
            .map(|[x, y, z]| format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) "));
        self.draft.tree[self.head].specifiers = vec![
            Specifier::Word(Word::Kernel, self.draft.token(CALLER, &near)),
            Specifier::Named(
                self.draft
                    .token(&(required.unwrap_or_default() + "void"), &near),
            ),
        ];
        let call = format!(
            "{ITEM_PREFIX}{}({})",
            self.contract.name,
            arguments.join(", ")
        );
        let text = body(tiling, range.filter(|_| tiling.has_margin), &call);
        let line = self.draft.line(&text, &near);
        let block = self.draft.block(vec![line], &near);
        self.body = Body {
            block,
            ..self.body.clone()
        };
        self.draft.tree[self.item].kind = ItemKind::Function(self.head, Some(self.body.clone()));
    }
}

/// The ids along an axis that count as the interior, if the range has room for one there.
fn interior(range: FixedRange, axis: usize) -> Option<(usize, usize)> {
    let (start, size) = (range.offset[axis], range.global[axis]);
    let end = start
        .checked_add(size)
        .filter(|&end| i32::try_from(end).is_ok())?;
    (size > 4 * MARGIN).then(|| (start + MARGIN, end - MARGIN))
}

/// The statements of the new kernel. `range` is given if it has a margin.
fn body(tiling: &Tiling, range: Option<FixedRange>, call: &str) -> String {
    let (along, items) = (tiling.axis(), tiling.items);
    let end = |axis: usize| format!("OCL_EXT_END({})", ["x", "y", "z"][axis]);
    let is_moved = |axis| axis == along && items > 1;
    let (first, step) = match along {
        _ if items == 1 => (format!("{THREAD_ID}({along})"), "0"),
        0 => (
            "ocl_ext_start0 + get_local_id(0)".into(),
            "get_local_size(0)",
        ),
        _ => (format!("ocl_ext_start1 + get_local_id(1) * {items}"), "1"),
    };
    let (mut text, mut group, mut facts, mut item) =
        (String::new(), Vec::new(), String::new(), Vec::new());
    for axis in 0..tiling.rank {
        let span = format!(
            "get_local_size({axis}) * {}",
            if is_moved(axis) { items } else { 1 }
        );
        let (start, id) = (
            format!("ocl_ext_start{axis}"),
            format!("{ID}({axis}, {SIZE})"),
        );
        text += &format!(
            "size_t {start} = get_global_offset({axis}) + get_group_id({axis}) * {span}; "
        );
        item.push(format!("({id} < {})", end(axis)));
        group.push(match range.and_then(|range| interior(range, axis)) {
            Some((low, high)) => {
                // Kernels keep their ids in both types, and compilers do not carry a range from one to the other.
                for id in [format!("(int){id}"), id] {
                    facts += &format!(
                        "__builtin_assume({id} >= {low}); __builtin_assume({id} < {high}); "
                    );
                }
                format!("({start} >= {low}) & ({start} + {span} <= {high})")
            }
            None => format!("({start} + {span} <= {})", end(axis)),
        });
    }
    let take =
        |number: &dyn std::fmt::Display| format!("{SIZE}.w = ocl_ext_first + {number} * {step};");
    let whole: String = (0..items)
        .map(|number| format!("{} {facts}{call}; ", take(&number)))
        .collect();
    text + &format!(
        "size_t ocl_ext_first = {first}; if ({}) {{ {whole}}} else _Pragma(\"nounroll\") \
         for (unsigned ocl_ext_number = 0; ocl_ext_number < {items}; ocl_ext_number++) {{ {} if ({}) {call}; }}",
        group.join(" & "),
        take(&"ocl_ext_number"),
        item.join(" & "),
    )
}
