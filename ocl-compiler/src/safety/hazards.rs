//! What could make a driver's compiler crash, or build something other than the text that was analysed, in any kernel.

use std::collections::BTreeSet;

use crate::flow::oversized_statics;
use crate::program::Program;
use crate::text::{Kind, Problem, Token};
use crate::tree::{ItemId, Pragma, PragmaKind};
use crate::typecheck::{builtin_named, may_clash};

/// The options that change no integer and no address.
const OPTIONS: &str = "-cl-denorms-are-zero -cl-fast-relaxed-math -cl-finite-math-only \
    -cl-fp32-correctly-rounded-divide-sqrt -cl-kernel-arg-info -cl-mad-enable -cl-no-signed-zeros -cl-opt-disable \
    -cl-single-precision-constant -cl-std=CL1.1 -cl-std=CL1.2 -cl-std=CL2.0 -cl-std=CL3.0 \
    -cl-uniform-work-group-size -cl-unsafe-math-optimizations -cl-nv-verbose -g -w -Werror";

/// Looks at the build options, and at the items that `unsafe` kernels bring into the same text.
pub fn in_program(
    program: &Program,
    options: &str,
    as_written: &BTreeSet<ItemId>,
) -> Result<(), Problem> {
    let is_harmless = |option: &&str| OPTIONS.split(' ').any(|known| known == *option);
    if let Some(option) = options
        .split_whitespace()
        .find(|option| !is_harmless(option))
    {
        return Err(Problem::new(format!(
            "the build option `{option}` could change what the kernel does"
        )));
    }
    oversized_statics(program).map_or(Ok(()), Err)?;
    let tree = &program.tree;
    // A driver's preprocessor may read a trigraph otherwise than ours, or take these to join two lines.
    let is_unsettled = |text: &str| {
        text.contains("??/") || text.contains("??=") || text.trim_end().ends_with('\\')
    };
    // Macros can put `/` and `*` together, which would start a comment in the printed text.
    let opens_comment = |pragma: &Pragma| {
        pragma.text.contains("/*") && (pragma.kind != PragmaKind::Unknown || !as_written.is_empty())
    };
    if let Some(pragma) = tree
        .pragmas
        .iter()
        .find(|pragma| is_unsettled(&pragma.text) || opens_comment(pragma))
    {
        return Err(Problem::at(
            &pragma.at,
            "compilers read this pragma differently",
        ));
    }
    if as_written.is_empty() {
        return Ok(());
    }
    if let Some(pragma) = tree
        .pragmas
        .iter()
        .find(|pragma| pragma.kind == PragmaKind::Potent)
    {
        return Err(Problem::at(
            &pragma.at,
            format!("the analysis does not model `#pragma {}`", pragma.text),
        ));
    }
    let is_stray = |token: &&Token| {
        token.kind == Kind::Other || program.text(token) == "#" || is_unsettled(program.text(token))
    };
    let mut tokens = as_written
        .iter()
        .flat_map(|&item| &program.tokens[tree[item].tokens.clone()]);
    if let Some(token) = tokens.find(is_stray) {
        return Err(Problem::at(
            token,
            "this character has no place outside a directive",
        ));
    }
    // Guards and the driver's own library call built-in functions that no kernel names.
    for function in program
        .outline
        .functions
        .iter()
        .filter(|function| as_written.contains(&function.item))
    {
        let text = program.text(&function.name);
        let is_overload = || {
            function
                .nodes
                .and_then(|(_, own)| program.typing.declared(own))
                .is_none_or(|own| own.attributes.overloadable)
        };
        if may_clash(text)
            || text.starts_with("_Z")
            || (builtin_named(text).is_some() && (text.starts_with("get_") || is_overload()))
        {
            let problem = Problem::at(
                &function.name,
                format!("`{text}` is the name of a built-in function"),
            );
            return Err(problem.note(
                "the compiler may take either for the other, so give this one another name",
            ));
        }
    }
    Ok(())
}
