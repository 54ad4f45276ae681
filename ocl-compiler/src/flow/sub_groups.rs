//! Sub-groups on a CPU. Intel's runtime runs each as one vectorised call, with a copy of the private variables for
//! every lane however small the group, and on the stack of the thread that waits too.

use crate::program::Program;
use crate::text::Symbol;
use crate::tree::Attribute;

/// The most private memory that an item of a vectorised kernel may have. 64 lanes then take 1 MiB.
pub(crate) const MAX_VECTORISED_BYTES: usize = 16 << 10;

/// Whether a declaration of a kernel asks for a size of sub-groups, and so for the vectoriser.
pub(crate) fn fixes_sub_groups(program: &Program, kernel: Symbol) -> bool {
    program.typing.declared_by.get(kernel)[0]
        .iter()
        .any(|&item| {
            let head = program.tokens[program.tree[item].tokens.clone()]
                .iter()
                .map(|token| program.text(token));
            head.take_while(|&text| text != "{")
                .any(|text| Attribute::plain(text) == "intel_reqd_sub_group_size")
        })
}
