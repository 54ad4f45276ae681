//! What could make a driver's compiler build something other than the text that was analysed.

use std::ops::Range;

use super::body::{Builtin, lists};
use crate::DriverText;
use crate::Scalar;
use crate::number::{Integer, holds};
use crate::program::Program;
use crate::text::{Kind, Problem, Symbol, Token, spell};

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

/// Text that a driver's preprocessor may read otherwise than ours.
const UNSETTLED_WORDS: [&str; 2] = ["??/", "??="];

/// How the names start that the guard kernels use, and that PoCL gives its functions and ids.
const RESERVED_STARTS: &str = "ocl_ext_ OCL_EXT_ _cl_ _global_offset_ _group_id_ _local_id_ _local_size_ \
    _num_groups_ _work_dim";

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
    // In the driver's text one of these could start a directive, or join two lines.
    let is_stray = |token: &&Token| token.kind == Kind::Other || program.text(token) == "#";
    if let Some(token) = program.tokens.iter().find(is_stray) {
        return Err(Problem::at(
            token,
            "this character has no place outside a directive",
        ));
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
    named.try_for_each(|&index| {
        let function = &declarations.functions[index];
        in_tokens(program, function.tokens(), "")?;
        let body = &program.tokens[function.body.clone().unwrap_or_default()];
        let is_bare_tag =
            |words: &&[Token]| is_tag_keyword(&words[0]) && words[2].sym == Symbol::SEMICOLON;
        match body.windows(3).find(is_bare_tag) {
            Some(words) => Err(unmodelled(
                &words[1],
                "a tag that is declared ahead within a function",
            )),
            None => Ok(()),
        }
    })
}

fn unmodelled(at: &Token, what: &str) -> Problem {
    Problem::at(at, format!("the analysis does not model {what}"))
}

fn is_tag_keyword(token: &Token) -> bool {
    matches!(token.sym, Symbol::STRUCT | Symbol::UNION | Symbol::ENUM)
}

/// Whether an integer literal is a `long long`, which some compilers give 128 bits.
fn is_long_long(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let is_signed_decimal = !text.starts_with('0') && !text.contains('u');
    Integer::parse(&text).is_some_and(|integer| {
        text.contains("ll") || (is_signed_decimal && !holds(Scalar::Long, integer.value))
    })
}

/// Looks at the `struct`, `union` or `enum` at `start`.
fn in_tagged(program: &Program, start: usize, in_parentheses: bool) -> Result<(), Problem> {
    let (tokens, keyword) = (&program.tokens, &program.tokens[start]);
    let mut index = start + 1;
    while tokens
        .get(index)
        .is_some_and(|token| program.text(token).starts_with("__attribute"))
    {
        index = program.declarations.closer(index + 1).unwrap_or(index) + 1;
    }
    let has_tag = tokens.get(index).is_some_and(Token::is_name);
    let next = tokens.get(index + usize::from(has_tag));
    match next.is_some_and(|next| next.sym == Symbol::OPEN_BRACE) {
        // Its names would last to the end of a statement, or into a function's body.
        true if in_parentheses && (has_tag || keyword.sym == Symbol::ENUM) => Err(unmodelled(
            keyword,
            "a type that is defined within parentheses",
        )),
        false if index > start + 1 => Err(unmodelled(
            keyword,
            "an attribute of a type away from its definition",
        )),
        _ => Ok(()),
    }
}

fn in_tokens(program: &Program, range: Range<usize>, tolerated: &str) -> Result<(), Problem> {
    let (tokens, mut parentheses, mut punctuation) = (&program.tokens, 0, Symbol::EMPTY);
    for start in range {
        let (word, before) = (
            &tokens[start],
            tokens[..start].last().map(|token| token.sym),
        );
        parentheses +=
            i32::from(word.sym == Symbol::OPEN_PAREN) - i32::from(word.sym == Symbol::CLOSE_PAREN);
        match program.text(word) {
            text if word.kind == Kind::Number && is_long_long(text) => {
                return Err(
                    Problem::at(word, "compilers differ on the width of `long long`")
                        .note("end the number with `L` or `UL`"),
                );
            }
            _ if !word.is_name() => punctuation = word.sym,
            _ if is_tag_keyword(word) => in_tagged(program, start, parentheses > 0)?,
            text if text.starts_with(['_', 'o', 'O'])
                && RESERVED_STARTS
                    .split(' ')
                    .any(|start| text.starts_with(start)) =>
            {
                return Err(Problem::at(
                    word,
                    format!("the name `{text}` may clash with one of the library's or a driver's"),
                ));
            }
            // These promise a compiler that a parameter is not null, or shares nothing.
            "static" | "restrict" | "__restrict" | "__restrict__"
                if punctuation == Symbol::OPEN_BRACKET =>
            {
                return Err(unmodelled(word, "this word within an array's brackets"));
            }
            "asm" | "__asm" | "__asm__" => return Err(unmodelled(word, "inline assembly")),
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
                    if name == "aligned" && before == Some(Symbol::OPEN_PAREN) {
                        return Err(unmodelled(token, "`aligned` at the start of parentheses"));
                    }
                    index = program.declarations.closer(index).unwrap_or(index) + 1;
                }
            }
            _ => {}
        }
    }
    Ok(())
}
