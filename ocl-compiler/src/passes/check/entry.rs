//! The copy of a kernel, which launches go to. It is its guard too.

use super::accesses::shared_pointer;
use super::images::confinement_of;
use super::instrumenter::{Instrumenter, Original, Outcome};
use super::library::{self, SKIP, STATE};
use super::type_names::space_of;
use crate::contract::{Contract, DeviceChecks, GUARD_PREFIX, Role, Rounding};
use crate::passes::local_place::local_place;
use crate::rounding::{INSIDE, SIZE, SIZES, axes_macro};
use crate::tree::{Code, Space, StatementKind, Ty};

impl Instrumenter<'_, '_> {
    /// Turns a kernel into its copy. The functions that it calls have theirs already.
    pub(crate) fn entry(&mut self, contract: &Contract) -> Outcome<()> {
        let original = self.original()?;
        let (name, block) = (original.name, original.body.block);
        self.body(&original)?;
        let is_converged = self.checks.converged.contains(&name.sym);
        if is_converged {
            self.converge(&original)?;
        }
        let report = format!(
            "{}({STATE}, ocl_ext_launch.of[0])",
            library::report(&mut self.checks.support)
        );
        for code in self
            .draft
            .tree
            .within(Code::Statement(block))
            .collect::<Vec<_>>()
        {
            if let Code::Statement(id) = code
                && let StatementKind::Return(value) = self.draft.tree[id].kind
            {
                let near = self.draft.tree[id].at;
                let mut statements =
                    Vec::from_iter(value.map(|value| self.draft.evaluate(value, &near)));
                statements.push(self.draft.line(&report, &near));
                statements.push((self.draft).statement(
                    "return",
                    &near,
                    StatementKind::Return(None),
                ));
                let leave = self.draft.block(statements, &near);
                self.draft.tree[id] = self.draft.tree[leave].clone();
            }
        }

        self.declare_sinks(block);
        let mut lines = self.state(contract);
        lines.extend(is_converged.then(|| format!("uint {SKIP} = 0")));
        lines.extend(self.parameters(&original, contract)?);
        let near = self.draft.tree[block].at;
        let (first, last) = (
            self.draft.line(&lines.join("; "), &near),
            self.draft.line(&report, &near),
        );
        self.draft.prepend(block, vec![first]);
        self.draft
            .edit_block(block, |_, statements| statements.push(last));

        let words = contract.word_count(self.checks.watches_regions);
        let launch = self
            .checks
            .support
            .need(format!("ocl_ext_launch{words}"), |_| {
                format!("typedef struct {{ ulong of[{words}]; }} $;")
            });
        let added = [
            (SIZES, SIZE),
            ("__global uchar *", "ocl_ext_faults"),
            (&launch, "ocl_ext_launch"),
        ];
        let added = added.map(|(ty, own)| self.draft.declaration(ty, own, None, &near));
        let (own, renamed) = (
            self.draft.tree.sole(original.head),
            self.draft.prefixed(GUARD_PREFIX, name),
        );
        self.draft.tree[own].name = Some(renamed);
        if let Some(parameters) = self.draft.tree[own].parameters_mut() {
            parameters.list.truncate(original.params.len());
            parameters.list.extend(added);
            parameters.says_void = false;
        }
        Ok(())
    }

    /// The statements that hold back added items, and make the state of the others.
    fn state(&mut self, contract: &Contract) -> Vec<String> {
        let (mut lines, mut sink, mut ballot) = (Vec::new(), String::from("0"), String::from("0"));
        if let (size @ 1.., align) = self.checks.local_sink {
            lines.push(format!(
                "__local {} ocl_ext_sink[{}]",
                library::aligned_type(align),
                size.div_ceil(align)
            ));
            let place = local_place(&mut self.checks.support, "ocl_ext_sink", None);
            sink = format!("(__local unsigned char *){place}");
            // A compiler reads it as undefined where it sees no store, unless it sees a volatile use.
            lines.push(format!(
                "if (get_global_offset(0) == ~0UL) (void)*(__local volatile unsigned char *){sink}"
            ));
        }
        if self.checks.support.has("ocl_ext_vote") {
            lines.push("__local volatile unsigned ocl_ext_ballot[2]".into());
            ballot = local_place(&mut self.checks.support, "ocl_ext_ballot", None);
        }
        if contract.rounding == Rounding::Guarded {
            lines.push(format!(
                "if (!{INSIDE}({})) return",
                axes_macro(contract.guarded_axes)
            ));
        }
        let ty = library::state(&mut self.checks.support);
        lines.push(format!(
            "{ty} ocl_ext_own = {{{SIZE}, ocl_ext_faults, {sink}, {ballot}, {}}}",
            library::ZERO
        ));
        lines.push(format!("__private {ty} *const {STATE} = &ocl_ext_own"));
        lines
    }

    /// Renames the pointers among the parameters, and returns the statements that give their names to those of the copies.
    fn parameters(&mut self, original: &Original<'_>, contract: &Contract) -> Outcome<Vec<String>> {
        let (mut lines, mut words) = (
            Vec::new(),
            (1..).map(|word| format!("ocl_ext_launch.of[{word}]")),
        );
        let mut word = || words.next().unwrap_or_default();
        for (index, (&(id, declared), param)) in
            original.params.iter().zip(&*contract.params).enumerate()
        {
            let (name, at, ty) = (self.param_name(id, index), &declared.at, &declared.ty.ty);
            if ty
                .pointee()
                .map_or(ty, |pointee| &pointee.ty)
                .contents()
                .has_pointer
            {
                return Err(shared_pointer(at));
            }
            lines.extend(
                (*ty == Ty::Sampler)
                    .then(|| format!("unsigned {} = {}", confinement_of(&name), word())),
            );
            let Ty::Pointer(pointee) = ty else { continue };
            let (space, argument) = (space_of(pointee), format!("ocl_ext_arg{index}"));
            self.draft.tree[id].name = Some(self.draft.token(&argument, at));
            let align = pointee.layout(at).map_or(1, |layout| layout.align).min(128);
            let skew = match space {
                Space::Local => self
                    .aligned_parameter(original, index, &argument, align)
                    .to_string(),
                _ => {
                    // A launch holds a buffer to its elements' alignment, and a compiler would trust a typedef's.
                    let sure = align.min(pointee.ty.align());
                    if sure < align {
                        let bytes = format!("{}unsigned char *", space.qualifier());
                        self.redeclare(original, index, &bytes, &argument);
                    }
                    format!("(unsigned)(unsigned long){argument} & {} | 128", 128 - sure)
                }
            };
            let is_writable = !pointee.qualifiers.is_read_only()
                && !matches!(param.role, Role::Buffer { written: false, .. });
            let is_set = match param.role {
                Role::Buffer { optional: true, .. } => format!("{argument} != 0"),
                _ => "1".into(),
            };
            let (ty, point) = (
                library::pointer(&mut self.checks.support, space),
                library::point(&mut self.checks.support, space),
            );
            let base = format!("({}unsigned char *){argument}", space.qualifier());
            lines.push(format!(
                "{ty} {name} = {point}({base}, {}, {skew}, {}, {}, {is_set})",
                word(),
                index + 1,
                u8::from(is_writable)
            ));
            if self.checks.watches_regions
                && contract
                    .matrices
                    .iter()
                    .any(|matrix| matrix.pointer == index)
            {
                let region: Vec<_> = (0..DeviceChecks::REGION_WORDS).map(|_| word()).collect();
                lines.push(format!(
                    "{name}.region = (ocl_ext_region){{{}}}",
                    region.join(", ")
                ));
            }
        }
        Ok(lines)
    }

    /// A driver aligns `local` memory only for the parameter's pointee, so that is made what casts ask for.
    fn aligned_parameter(
        &mut self,
        original: &Original<'_>,
        index: usize,
        name: &str,
        align: usize,
    ) -> usize {
        let wanted = self.checks.uses.cast_alignment.min(128);
        if wanted <= align {
            return align;
        }
        let ty = format!("__local {} *", library::aligned_type(wanted));
        self.redeclare(original, index, &ty, name);
        wanted
    }

    /// Gives a parameter another type.
    fn redeclare(&mut self, original: &Original<'_>, index: usize, ty: &str, name: &str) {
        let own = self.draft.tree.sole(original.head);
        let param = self
            .draft
            .declaration(ty, name, None, &original.params[index].1.at);
        if let Some(parameters) = self.draft.tree[own].parameters_mut() {
            parameters.list[index] = param;
        }
    }
}
