//! Turns a page of the library's manual into documentation.
//!
//! The pages are also read as plain Markdown, where rustdoc's links and hidden lines would show. So they have none, and get them here.

use std::path::Path;
use std::{env, fs, io};

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::{Error, LitStr, Result};

/// The input is the page's file, any strings that go before each example without a `main`, and one that goes after it.
pub fn page(input: ParseStream<'_>) -> Result<TokenStream> {
    let file: LitStr = input.parse()?;
    let mut around = Vec::new();
    while !input.is_empty() {
        around.push(input.parse::<LitStr>()?.value());
    }
    let after = around.pop().unwrap_or_default();
    let text = read(&file.value())
        .and_then(|text| with_links(&text, read))
        .map_err(|error| Error::new(file.span(), error))?;
    let text = with_hidden_lines(&text, &around.join("\n"), &after);
    Ok(quote!(#text))
}

/// A package holds the folder. The repository links to it, which Git may not do on Windows.
fn read(file: &str) -> io::Result<String> {
    let root = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let from = |folder| fs::read_to_string(Path::new(&root).join(folder).join(file));
    let text = from("docs").or_else(|_| from("../docs"))?;
    Ok(text.replace("\r\n", "\n"))
}

/// Points each link to a page at its module, and embeds each drawing.
fn with_links(text: &str, read: impl Fn(&str) -> io::Result<String>) -> io::Result<String> {
    let mut pieces = text.split("](");
    let mut linked = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (target, rest) = piece.split_at(piece.find([')', '#']).unwrap_or(0));
        linked += "](";
        if target.contains('/') {
            linked += target;
        } else if let Some(page) = target.strip_suffix(".md") {
            linked += &format!("crate::manual::{}", page.replace('-', "_"));
        } else if target.ends_with(".svg") {
            linked += "data:image/svg+xml,";
            linked.extend(read(target)?.bytes().map(|byte| format!("%{byte:02x}")));
        } else {
            linked += target;
        }
        linked += rest;
    }
    Ok(linked)
}

fn with_hidden_lines(text: &str, before: &str, after: &str) -> String {
    const OPEN: &str = "```rust\n";
    let hidden = |code: &str| String::from_iter(code.lines().map(|line| format!("# {line}\n")));
    let mut pieces = text.split(OPEN);
    let mut whole = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (code, rest) = piece.split_at(piece.find("```").unwrap_or(0));
        whole += &match code.contains("fn main(") {
            true => [OPEN, piece].concat(),
            false => [OPEN, &hidden(before), code, &hidden(after), rest].concat(),
        };
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_links_to_pages_and_drawings_change() {
        let text = "[a](front-end.md#limits) [b](#here) [c](https://a.org/c.md) ![d](d.svg)";
        assert_eq!(
            with_links(text, |_| Ok("<>".into())).unwrap(),
            "[a](crate::manual::front_end#limits) [b](#here) [c](https://a.org/c.md) ![d](data:image/svg+xml,%3c%3e)"
        );
    }

    #[test]
    fn only_rust_without_a_main_is_completed() {
        let kept = "```rust\nfn main() {}\n```\n```c\nf();\n```\n";
        assert_eq!(
            with_hidden_lines(&format!("```rust\nf();\n```\n{kept}"), "a\nb", "c"),
            format!("```rust\n# a\n# b\nf();\n# c\n```\n{kept}")
        );
    }
}
