//! The documentation of generated items.

use ocl_core_ext_compiler::contract::Rounding;
use proc_macro2::TokenStream;
use quote::quote;

use crate::ast::Binding;
use crate::valid::{self, Family, Member};

/// A doc attribute for lines of Markdown. One for each line would cost rustc more.
pub fn attribute(markdown: &str) -> TokenStream {
    let lines: Vec<_> = markdown
        .lines()
        .map(|line| format!(" {line}").trim_end().to_owned())
        .collect();
    let text = lines.join("\n");
    quote!(#[doc = #text])
}

/// A comment from OpenCL C as Markdown in which rustdoc finds no test, no link and no HTML.
pub fn from_comment(comment: &str) -> String {
    let (mut markdown, mut fenced) = (String::new(), false);
    for line in comment.lines() {
        let trimmed = line.trim();
        if trimmed.starts_with("```") || trimmed.starts_with("~~~") {
            markdown += if fenced { "```" } else { "```text" };
            fenced = !fenced;
        } else if fenced {
            markdown += line;
        } else {
            // Indentation would start a block of Rust, so runs of blanks become one.
            let line = trimmed.split_whitespace().collect::<Vec<_>>().join(" ");
            let (mut in_code, has_code) = (false, line.matches('`').count() % 2 == 0);
            for character in line.chars() {
                in_code ^= has_code && character == '`';
                if !in_code
                    && (matches!(character, '[' | ']' | '<' | '>' | '~')
                        || !has_code && character == '`')
                {
                    markdown.push('\\');
                }
                markdown.push(character);
            }
        }
        markdown.push('\n');
    }
    if fenced {
        markdown += "```\n";
    }
    markdown
}

/// A link to an item at the root of the crate `library`.
pub fn link(library: &str, item: &str) -> String {
    format!("[`{item}`](::{library}::{item})")
}

/// A piece of OpenCL C that each variant has, with a generic macro's name wherever they have its values.
/// There is none if they differ in another way.
pub fn with_macros<'a>(
    binding: &Binding,
    family: &'a Family<'_>,
    piece: impl Fn(&'a Member<'_>) -> &'a str,
) -> Option<String> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let split = |member| {
        let characters: Vec<_> = piece(member).chars().collect();
        let words = characters.chunk_by(|&left, &right| is_word(left) && is_word(right));
        words.map(String::from_iter).collect()
    };
    let pieces: Vec<Vec<_>> = family.members.iter().map(split).collect();
    if pieces.iter().any(|words| words.len() != pieces[0].len()) {
        return None;
    }
    let word = |(place, first): (usize, &String)| {
        if pieces.iter().all(|words| words[place] == *first) {
            return Some(first.clone());
        }
        let is_its_value = |&(column, _): &(usize, _)| {
            family.members.iter().zip(&pieces).all(|(member, words)| {
                words[place]
                    == binding.replacement(&binding.generic.variants[member.variant][column])
            })
        };
        let mut macros = binding.generic.macros.iter().enumerate();
        macros.find(is_its_value).map(|(_, name)| name.to_string())
    };
    pieces[0].iter().enumerate().map(word).collect()
}

/// A kernel's signature, or else that of each variant.
fn signature(binding: &Binding, family: &Family<'_>) -> String {
    with_macros(binding, family, |member| &member.kernel.signature).unwrap_or_else(|| {
        let each = family.members.iter().map(|member| {
            let values = valid::describe(binding, member.variant);
            format!("// With {values}\n{}", member.kernel.signature)
        });
        each.collect::<Vec<_>>().join("\n")
    })
}

/// A kernel's own comment, its signature, and how its launches are treated.
pub fn kernel(binding: &Binding, family: &Family<'_>) -> String {
    let kernel = family.members[0].kernel;
    let contract = &kernel.contract;
    let mut text = match kernel.doc.trim() {
        "" => format!("The OpenCL kernel `{}`.\n", contract.name),
        comment => from_comment(comment),
    };
    text += &format!("\n```c\n{}\n```\n\n", signature(binding, family));
    if let Some(reason) = &kernel.group_reason {
        text += &format!("It looks at its work-group (`{reason}`). ");
    }
    text += match contract.rounding {
        Rounding::Guarded => {
            "It never looks at its work-group, so it sees exactly the range asked for, however that is rounded.\n"
        }
        Rounding::Grouped => "The items that rounding adds run too, and it has to guard itself.\n",
        Rounding::ExactFree => {
            "It never looks at its work-group. A global size that needs rounding is an error.\n"
        }
        Rounding::ExactGrouped => "A global size that needs rounding is an error.\n",
    };
    let global: Vec<_> = contract.global.iter().map(|expr| &*expr.text).collect();
    let mut rules = Vec::new();
    rules.extend((!global.is_empty()).then(|| format!("Its range is `[{}]`.", global.join(", "))));
    rules.extend(contract.computed.iter().map(|c| {
        format!(
            "`{}` comes from `{}`.",
            contract.input(c.param).0,
            c.value.text
        )
    }));
    rules.extend(
        contract
            .requires
            .iter()
            .map(|condition| format!("It requires `{}`.", condition.text)),
    );
    rules.extend(
        contract
            .bounds
            .as_ref()
            .map(|_| "A launch that would leave its arguments is an error.".into()),
    );
    for rule in rules {
        text += &format!("\n- {rule}");
    }
    text
}
