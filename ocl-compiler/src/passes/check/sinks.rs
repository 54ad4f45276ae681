//! Sinks: the spare memory that takes an access which has nowhere else to go.

use super::instrumenter::{Instrumenter, Outcome};
use super::library::{self, STATE};
use crate::contract::DeviceChecks;
use crate::flow::uncovered;
use crate::text::Token;
use crate::tree::{Space, StatementId, Ty};

impl Instrumenter<'_, '_> {
    fn private_sink(&mut self, unit: String, count: usize) -> String {
        let name = format!("ocl_ext_sink_{count}_{unit}");
        // Clang would raise the alignment, which PoCL 3 may not keep.
        let declaration =
            format!("{unit} {name}[{count}] __attribute__((aligned(__alignof__({unit})))) = {{}}");
        if !self.sinks.contains(&declaration) {
            self.sinks.push(declaration);
        }
        name
    }

    /// Declares the private sinks, once the function's block has been rewritten.
    pub(super) fn declare_sinks(&mut self, block: StatementId) {
        let near = self.draft.tree[block].at;
        let sinks = self
            .sinks
            .iter()
            .map(|sink| self.draft.line(sink, &near))
            .collect();
        self.draft.prepend(block, sinks);
    }

    /// Where an access goes whose own memory is too small for it, or is none.
    pub(super) fn sink(
        &mut self,
        space: Space,
        ty: &Ty,
        align: usize,
        at: &Token,
    ) -> Outcome<String> {
        if ty.size() > DeviceChecks::SINK_BYTES {
            let what = format!(
                "one access of more than {} bytes that is not proved",
                DeviceChecks::SINK_BYTES
            );
            return Err(uncovered(at, &what));
        }
        let (unit, count) = (library::aligned_type(align), ty.size().div_ceil(align));
        let array = match space {
            Space::Global => return Ok(format!("{STATE}->global_sink")),
            Space::Local => {
                let (size, greatest) = self.checks.local_sink;
                self.checks.local_sink = (size.max(ty.size()), greatest.max(align));
                return Ok(format!("{STATE}->local_sink"));
            }
            Space::Constant => self
                .checks
                .support
                .need(format!("ocl_ext_{count}_{unit}"), |_| {
                    format!("__constant {unit} $[{count}] = {{}};")
                }),
            // Each type with pointers has its own, so that no other bytes are taken for them.
            _ if ty.contents().has_pointer => {
                let ty = self.type_name(ty, at)?;
                self.private_sink(ty, 1)
            }
            _ => self.private_sink(unit, count),
        };
        Ok(format!("({}unsigned char *){array}", space.qualifier()))
    }
}
