//! The format of a `printf` against its arguments. A CPU's driver believes it, and may take a number for an address.

use crate::program::Program;
use crate::text::{Problem, Token, unescaped};
use crate::tree::{ExprId, ExprKind, Ty};

/// The greatest precision of an integer. PoCL writes that many digits to a small array on its stack.
const MAX_DIGITS: usize = 32;

/// Refuses a call whose format is not known, or does not suit what follows it.
pub(super) fn check_format(
    program: &Program,
    at: &Token,
    arguments: &[ExprId],
) -> Result<(), Problem> {
    let tree = &program.tree;
    let literal = |id: ExprId| match &tree[tree.without_parens(id)].kind {
        ExprKind::Strings(tokens) => Some(tokens),
        _ => None,
    };
    let mut rest = arguments.iter().copied();
    let pieces: Option<Vec<_>> = (rest.next().and_then(literal)).and_then(|tokens| {
        tokens
            .iter()
            .map(|token| unescaped(program.text(token)))
            .collect()
    });
    let format = pieces
        .ok_or_else(|| Problem::at(at, "the format of this `printf` is not a plain string"))?
        .concat();
    let format = String::from_utf8_lossy(&format);
    // The first conversion after which a driver may lose its place among the arguments.
    let (mut text, mut misread) = (&*format, None);
    while let Some((_, after)) = text.split_once('%') {
        let is_digit = |c: char| c.is_ascii_digit();
        let body = after.trim_start_matches(['-', '+', ' ', '#', '0']);
        let body = body.trim_start_matches(is_digit);
        let (precision, body) = match body.strip_prefix('.') {
            Some(rest) => rest.split_at(rest.len() - rest.trim_start_matches(is_digit).len()),
            None => ("", body),
        };
        let (lanes, body) = match body.strip_prefix('v') {
            Some(count) => {
                let body = count.trim_start_matches(is_digit);
                (count[..count.len() - body.len()].parse().unwrap_or(0), body)
            }
            None => (1, body),
        };
        let end = body.trim_start_matches(['h', 'l']);
        let (length, conversion) = (&body[..body.len() - end.len()], end.chars().next());
        text = &end[conversion.map_or(0, char::len_utf8)..];
        if after.starts_with('%') {
            continue;
        }
        let written = &after[..after.len() - text.len()];
        let Some(argument) = rest.next() else {
            return Err(Problem::at(
                at,
                format!("this `printf` has no argument for `%{written}`"),
            ));
        };
        let size = [("hh", 1), ("h", 2), ("hl", 4), ("l", 8)]
            .into_iter()
            .find(|(known, _)| *known == length)
            .map(|(_, size)| size);
        let ty = &program.typing[argument].ty;
        let suits = match (conversion, ty.as_number()) {
            (Some('s'), _) => literal(argument).is_some() && lanes == 1 && length.is_empty(),
            (Some(conversion), Some((scalar, count))) if count == lanes => {
                let kinds = if scalar.is_float() {
                    "fFeEgGaA"
                } else {
                    "diouxXc"
                };
                // Drivers pass every scalar in a slot of its own, whatever its width.
                kinds.contains(conversion)
                    && (size.is_some() || matches!(length, "" | "ll"))
                    && (lanes == 1 || size.is_none_or(|size| size == scalar.size()))
            }
            _ => false,
        };
        if !suits {
            let what = if matches!(ty, Ty::Pointer(_)) && conversion == Some('s') {
                "a string that is no literal".into()
            } else {
                format!("`{ty}`")
            };
            return Err(Problem::at(
                &tree[argument].at,
                format!("`%{written}` cannot print {what}"),
            ));
        }
        let digits = precision
            .parse()
            .unwrap_or(if precision.is_empty() { 0 } else { usize::MAX });
        if ty.has_integer_lanes() && digits > MAX_DIGITS {
            let message = format!(
                "`%{written}` asks for more than the {MAX_DIGITS} digits that every driver has room for"
            );
            return Err(
                Problem::at(&tree[argument].at, message).note("pad it with a width, as in `%080d`")
            );
        }
        if let (Some('s'), Some(earlier)) = (conversion, misread) {
            let message = format!("after `%{earlier}`, a driver may take a number for this string");
            return Err(Problem::at(&tree[argument].at, message).note("write it into the format"));
        }
        misread = misread.or((lanes > 1).then_some(written));
    }
    match rest.find(|&extra| program.typing[extra].ty.as_number().is_none()) {
        Some(extra) => Err(Problem::at(
            &tree[extra].at,
            "the format has no place for this",
        )),
        None => Ok(()),
    }
}
