//! The bytes that a string literal stands for.

/// Those of a literal with its quotes, without the final zero. It has none if it has a prefix, or an escape that
/// compilers read differently, such as `\x{41}` or `\u0041`.
pub(crate) fn unescaped(literal: &str) -> Option<Vec<u8>> {
    let mut rest = literal.strip_prefix('"')?.strip_suffix('"')?;
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let (digits, radix, most) = match escape.strip_prefix('x') {
            Some(digits) => (digits, 16, usize::MAX),
            None => (escape, 8, 3),
        };
        let count = (digits.chars().take(most))
            .take_while(|digit| digit.is_digit(radix))
            .count();
        if count > 0 {
            bytes.push(u8::from_str_radix(&digits[..count], radix).ok()?);
            rest = &digits[count..];
        } else {
            let index = r#"abefnrtv\'"?"#.find(escape.chars().next()?)?;
            bytes.push(b"\x07\x08\x1b\x0c\n\r\t\x0b\\'\"?"[index]);
            rest = &escape[1..];
        }
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}
