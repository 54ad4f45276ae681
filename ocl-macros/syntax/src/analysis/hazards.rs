//! What could make a driver's compiler build something other than the text that was analysed.

use std::ops::Range;

use super::body::{Builtin, lists};
use crate::DriverText;
use crate::program::Program;
use crate::text::{Problem, Symbol, spell};

/// The options that change no integer and no address.
const OPTIONS: &str = "-cl-denorms-are-zero -cl-fast-relaxed-math -cl-finite-math-only \
    -cl-fp32-correctly-rounded-divide-sqrt -cl-kernel-arg-info -cl-mad-enable -cl-no-signed-zeros -cl-opt-disable \
    -cl-single-precision-constant -cl-std=CL1.1 -cl-std=CL1.2 -cl-std=CL2.0 -cl-std=CL3.0 \
    -cl-uniform-work-group-size -cl-unsafe-math-optimizations -cl-nv-verbose -g -w -Werror";

/// The attributes that are hints, or whose effect on layouts is modelled.
const ATTRIBUTES: &str = "aligned always_inline convergent ext_vector_type fallthrough may_alias noinline nosvm \
    opencl_unroll_hint packed reqd_work_group_size unused used vec_type_hint work_group_size_hint";

/// The attributes that bear only on calls of the function that has them.
const CONFINED_ATTRIBUTES: &str = "const intel_reqd_sub_group_size noreturn overloadable pure";

/// Text that a driver's preprocessor may expand otherwise than ours.
const UNSETTLED_WORDS: [&str; 4] = ["__LINE__", "__COUNTER__", "??/", "??="];

/// Looks at what bears on every kernel of a program.
pub fn in_program(program: &Program, driver: &DriverText) -> Result<(), Problem> {
    if let Some(option) = driver
        .options
        .split_whitespace()
        .find(|option| !lists(OPTIONS, option))
    {
        return Err(Problem::new(format!(
            "the build option `{option}` could change what the kernel does"
        )));
    }
    let is_used = |word: &&str| driver.prelude.contains(word) || driver.body.contains(word);
    if let Some(word) = UNSETTLED_WORDS.into_iter().find(is_used) {
        return Err(Problem::new(format!(
            "the program has `{word}`, which compilers read differently"
        )));
    }
    for pragma in &program.traces.pragmas {
        let word = |index: usize| {
            pragma
                .tokens
                .get(index)
                .map_or("", |token| program.text(token))
        };
        match (word(0), word(1)) {
            ("OPENCL" | "STDC" | "unroll" | "nounroll", _)
            | ("clang", "loop" | "diagnostic" | "fp") => {}
            _ => {
                let text = spell(&pragma.tokens, &program.symbols);
                return Err(Problem::at(
                    &pragma.tokens[0],
                    format!("the analysis does not model `#pragma {text}`"),
                ));
            }
        }
    }
    let declarations = &program.declarations;
    let functions = declarations.functions.iter().map(|function| function.name);
    for name in functions.chain(
        declarations
            .unparsed
            .iter()
            .filter_map(|unparsed| unparsed.function),
    ) {
        let text = program.text(&name);
        if Builtin::may_exist(text) {
            return Err(Problem::at(
                &name,
                format!("`{text}` is the name of a built-in function"),
            )
            .note("the compiler may take either for the other, so give this one another name"));
        }
    }
    let mut start = 0;
    for body in declarations
        .functions
        .iter()
        .filter_map(|function| function.body.as_ref())
    {
        in_tokens(program, start..body.start, CONFINED_ATTRIBUTES)?;
        start = body.end;
    }
    in_tokens(program, start..program.tokens.len(), CONFINED_ATTRIBUTES)
}

/// Looks at the prototypes and the definition of a function.
pub fn in_function(program: &Program, name: Symbol) -> Result<(), Problem> {
    let declarations = &program.declarations;
    let mut named = declarations.functions_named.get(name).iter();
    named.try_for_each(|&index| in_tokens(program, declarations.functions[index].tokens(), ""))
}

fn in_tokens(program: &Program, range: Range<usize>, tolerated: &str) -> Result<(), Problem> {
    let tokens = &program.tokens;
    for start in range.filter(|&index| tokens[index].is_name()) {
        match program.text(&tokens[start]) {
            "asm" | "__asm" | "__asm__" => {
                return Err(Problem::at(
                    &tokens[start],
                    "the analysis does not model inline assembly",
                ));
            }
            "__attribute" | "__attribute__" => {
                let mut index = start + 3;
                while let Some(token) = tokens
                    .get(index)
                    .filter(|token| token.sym != Symbol::CLOSE_PAREN)
                {
                    let name = program.text(token).trim_matches('_');
                    if token.is_name() && !lists(ATTRIBUTES, name) && !lists(tolerated, name) {
                        return Err(Problem::at(
                            token,
                            format!("the analysis does not model the attribute `{name}`"),
                        ));
                    }
                    index = program.declarations.closer(index).unwrap_or(index) + 1;
                }
            }
            _ => {}
        }
    }
    Ok(())
}
