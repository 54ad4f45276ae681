//! Keeps the program's names from meaning something else to a driver.

use std::collections::{BTreeSet, HashSet};

use crate::device::is_reserved;
use crate::program::Program;
use crate::tree::{ItemId, PragmaKind};
use crate::typecheck::is_word_of_the_language;

/// The settings of the pragmas for extensions, and of those that reset the modes of floats.
const SETTINGS: &str = "enable disable begin end on off ignore precise";

/// The directives that must precede these items.
///
/// A name may be a macro of the driver's header, which is then undefined. One that C reserves may be a
/// keyword, and a compiler takes a function such as `memset` for its own and calls it, so those get another.
pub(crate) fn shield_names(program: &Program, items: &BTreeSet<ItemId>) -> String {
    let functions = program.outline.functions.iter();
    let kernels = functions.filter(|each| each.is_kernel);
    let mut kept: HashSet<&str> = kernels.map(|each| program.text(&each.name)).collect();
    // Compilers expand macros in these, and refuse any word that they do not know.
    let advice = program.tree.pragmas.iter().filter(|pragma| {
        matches!(pragma.kind, PragmaKind::Loop | PragmaKind::FloatingPoint)
            && !pragma.text.starts_with(char::is_uppercase)
    });
    kept.extend(advice.flat_map(|pragma| pragma.text.split([' ', '(', ')', ','])));
    kept.extend(SETTINGS.split(' '));
    let mut linked: HashSet<_> = program.typing.definitions.keys().copied().collect();
    linked.extend(program.outline.functions.iter().map(|each| each.name.sym));

    let (mut seen, mut text) = (HashSet::new(), String::new());
    let coined = items
        .iter()
        .flat_map(|item| &program.typing.items[item.0].coined);
    for &symbol in coined.filter(|&&symbol| seen.insert(symbol)) {
        let name = program.symbols.text(symbol);
        let is_renamed = (is_reserved(name) || linked.contains(&symbol)) && !kept.contains(name);
        // No header has a macro that is one word in small letters, but for a built-in function.
        let may_be_macro = name.len() > 2 && name.contains(|c: char| c == '_' || c.is_uppercase());
        if !(is_renamed || may_be_macro) || is_word_of_the_language(name) {
            continue;
        }
        text += &format!("#undef {name}\n");
        if is_renamed {
            text += &format!("#define {name} ocl_ext_own_{name}\n");
        }
    }
    text
}
