//! Makes a function of a user's expression, which can be nothing but that one expression.
//!
//! The text goes between `return` and `;`, where the parser takes only an expression. It could get out
//! only by ending the statement, opening a block, or reaching the preprocessor. So it is cut short at
//! the first character that might, and put where it cannot parse. The front end then points at it.

use ocl_core_ext::Source;

/// The name that messages give the user's text.
const NAME: &str = "<expression>";

/// A function with the head `signature` that returns `expression`, or else source that does not build.
pub fn function(signature: &str, expression: &str) -> Source {
    let (text, is_cut) = confine(expression);
    // A statement cannot end within parentheses. An empty expression gets them for the sake of the caret.
    let (open, close) = match is_cut || text.trim().is_empty() {
        true => ("(", ")"),
        false => ("", ""),
    };
    let mut source = Source::named("<head>", format!("{signature} {{ return {open}"));
    source.append_source(&Source::named(NAME, text + ";"));
    source.append_source(&Source::named("<tail>", format!("{close} }}")));
    source
}

/// Whether the expression has `.name`.
pub fn mentions_member(expression: &str, name: &str) -> bool {
    let text = confine(expression).0;
    let is_after_name = |c: char| !c.is_alphanumeric() && c != '_';
    (text.split('.').skip(1))
        .any(|rest| rest.trim_start().split(is_after_name).next() == Some(name))
}

/// The text with its comments blanked, and whether it was cut at something that no expression has.
fn confine(expression: &str) -> (String, bool) {
    let (mut text, mut rest, mut depth) = (String::new(), expression, 0);
    while let Some(first) = rest.chars().next() {
        if let Some(len) = comment(rest) {
            let blank = |c| if c == '\n' { c } else { ' ' };
            text.extend(rest[..len].chars().map(blank));
            rest = &rest[len..];
            continue;
        }
        if let Some(len) = character_literal(rest) {
            text += &rest[..len];
            rest = &rest[len..];
            continue;
        }
        // Digraphs and trigraphs spell the others too. `_Pragma` needs a string.
        let exits = [
            ";", "{", "}", "#", "\\", "\"", "'", "/*", "<%", "%>", "%:", "??",
        ];
        match exits.into_iter().find(|exit| rest.starts_with(exit)) {
            Some(";") => return (text, true),
            // Left open, it would be blamed on the function's own brace.
            Some(brace @ ("{" | "<%")) => return (text + brace + "}", true),
            Some(exit) => return (text + exit, true),
            None => text.push(first),
        }
        depth += i64::from(first == '(') - i64::from(first == ')');
        if depth < 0 {
            // This is wrong as it stands, and a further parenthesis would mend it.
            break;
        }
        rest = &rest[first.len_utf8()..];
    }
    (text, false)
}

/// The length of the whole comment that `text` starts with.
fn comment(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    Some(text.strip_prefix("/*")?.find("*/")? + 4)
}

/// The length of the literal of one character that `text` starts with, such as `';'` or `'\x41'`.
fn character_literal(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'\'', b'\\', b' '..=b'~', rest @ ..] => {
            let digits = rest.iter().take_while(|c| c.is_ascii_hexdigit()).count();
            (rest.get(digits) == Some(&b'\'')).then_some(digits + 4)
        }
        [b'\'', c @ b' '..=b'~', b'\'', ..] if *c != b'\'' => Some(3),
        _ => None,
    }
}
