//! Keeps the program's names from meaning something else to a driver.

use std::collections::HashSet;

use super::Selected;
use crate::contract::OWN_PREFIX;
use crate::device::is_reserved;
use crate::program::Program;
use crate::typecheck::{builtin_named, is_word_of_the_language};

/// The words of pragmas in which compilers expand macros, and refuse any that they do not know.
const SETTINGS: &str = "begin contract disable distribute double enable end eval_method except exceptions extended \
    fast fixed full ignore interleave interleave_count maytrap off on pipeline pipeline_initiation_interval pop \
    precise push reassociate reciprocal scalable source strict unroll unroll_count vectorize vectorize_predicate \
    vectorize_width";

/// Whether a compiler or a driver's library may call a function of this name, where the program does not.
fn may_be_called(name: &str) -> bool {
    name.starts_with('_')
        || name.starts_with("mem")
        || matches!(
            name,
            "bcmp" | "bzero" | "putchar" | "puts" | "strlen" | "wcslen"
        )
        || (name.strip_suffix('f')).is_some_and(|name| builtin_named(name).is_some())
}

/// The directives that must precede these items.
///
/// A name may be a macro of the driver's header, which is then undefined. One that C reserves may be a
/// keyword, and a compiler takes a function such as `memset` for its own and calls it, so those get another.
pub(crate) fn shield_names(program: &Program, selected: &Selected<'_>) -> String {
    let functions = program.outline.functions.iter();
    let kernels = functions.clone().filter(|each| each.is_kernel);
    // Profilers show these.
    let kept: HashSet<&str> = (kernels.map(|each| program.text(&each.name)))
        .filter(|name| !may_be_called(name))
        .chain(SETTINGS.split(' '))
        .collect();
    let mut linked: HashSet<_> = program.typing.definitions.keys().copied().collect();
    linked.extend(program.outline.functions.iter().map(|each| each.name.sym));

    let (mut seen, mut text) = (HashSet::new(), String::new());
    let coined = (selected.from_nodes.iter()).flat_map(|item| &program.typing.items[item.0].coined);
    // The code of a checked kernel could call one that only an `unsafe` kernel names.
    let beside = functions.filter(|each| {
        selected.as_written.contains(&each.item)
            && each.body.is_some()
            && !selected.from_nodes.is_empty()
            && may_be_called(program.text(&each.name))
    });
    let names = coined.copied().chain(beside.map(|each| each.name.sym));
    for symbol in names.filter(|&symbol| seen.insert(symbol)) {
        let name = program.symbols.text(symbol);
        let is_renamed = (is_reserved(name) || linked.contains(&symbol)) && !kept.contains(name);
        // No header has a macro that is one word in small letters, but for a built-in function.
        let may_be_macro = name.len() > 2 && name.contains(|c: char| c == '_' || c.is_uppercase());
        if !(is_renamed || may_be_macro) || is_word_of_the_language(name) {
            continue;
        }
        text += &format!("#undef {name}\n");
        if is_renamed {
            text += &format!("#define {name} {OWN_PREFIX}{name}\n");
        }
    }
    text
}
