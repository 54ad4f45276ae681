//! The documentation of generated items.

use ocl_core_ext_compiler::Kernel;
use ocl_core_ext_compiler::contract::Rounding;
use proc_macro2::TokenStream;
use quote::quote;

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

/// A kernel's own comment, its signature, and how its launches are treated.
pub fn kernel(kernel: &Kernel) -> String {
    let contract = &kernel.contract;
    let mut text = match kernel.doc.trim() {
        "" => format!("The OpenCL kernel `{}`.\n", contract.name),
        comment => from_comment(comment),
    };
    text += &format!("\n```c\n{}\n```\n\n", kernel.signature);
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
