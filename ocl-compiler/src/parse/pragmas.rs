//! The pragmas of a program as nodes, each with what it does.

use std::rc::Rc;

use crate::preprocess::{self, Traces};
use crate::text::{Symbols, Token, spell};
use crate::tree::{Pragma, PragmaKind};

/// All of them, in order.
pub(super) fn pragmas(traces: &Traces, tokens: &[Token], symbols: &Symbols) -> Vec<Pragma> {
    let packs = traces.packs.iter().filter_map(|&(index, limit)| {
        let number = limit.map(|limit| limit.to_string()).unwrap_or_default();
        Some(Pragma {
            at: *tokens.get(index)?,
            index,
            text: format!("pack({number})").into(),
            tokens: Rc::new([]),
            kind: PragmaKind::Pack(limit),
        })
    });
    let others = traces.pragmas.iter().map(|pragma| Pragma {
        at: pragma.tokens[0],
        index: pragma.index,
        text: spell(&pragma.tokens, symbols).into(),
        tokens: pragma.tokens[..].into(),
        kind: kind_of_pragma(pragma, symbols),
    });
    let mut all: Vec<Pragma> = others.chain(packs).collect();
    // Compilers crash on any other pragma between a loop and its own.
    all.sort_by_cached_key(|pragma| (pragma.index, pragma.kind == PragmaKind::Loop));
    all
}

pub(crate) fn kind_of_pragma(pragma: &preprocess::Pragma, symbols: &Symbols) -> PragmaKind {
    let word = |index: usize| {
        pragma
            .tokens
            .get(index)
            .map_or("", |token| symbols.text(token.sym))
    };
    let has_any = |words: &[&str]| (0..pragma.tokens.len()).any(|at| words.contains(&word(at)));
    let kind = match (word(0), word(1)) {
        ("OPENCL", "EXTENSION") | ("clang", "diagnostic") => PragmaKind::Switch,
        ("OPENCL" | "STDC" | "float_control", _) | ("clang", "fp") => PragmaKind::FloatingPoint,
        // It promises that no round depends on another, which nothing has proved.
        ("clang", "loop") if has_any(&["assume_safety"]) => PragmaKind::Unknown,
        // A type that is defined in its count would give its names to the code that follows.
        ("unroll" | "nounroll", _) | ("clang", "loop")
            if has_any(&["enum", "struct", "union", "{"]) =>
        {
            PragmaKind::Unknown
        }
        ("unroll" | "nounroll", _) | ("clang", "loop") => PragmaKind::Loop,
        ("clang" | "options" | "align" | "ms_struct" | "weak" | "redefine_extname" | "omp", _) => {
            PragmaKind::Potent
        }
        _ => return PragmaKind::Unknown,
    };
    match is_plain(&spell(&pragma.tokens, symbols)) {
        true => kind,
        false => PragmaKind::Potent,
    }
}

/// Whether every compiler reads the text of a pragma as the tokens that we do, and finds no other pragma in it.
fn is_plain(text: &str) -> bool {
    const DOUBTFUL: [&str; 8] = ["'", "\\", "#", "??", "<%", "%:", "_Pragma", "OCL_EXT"];
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && !DOUBTFUL.iter().any(|part| text.contains(part))
        && (!text.contains('"') || text.starts_with("clang diagnostic"))
}
