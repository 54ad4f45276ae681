//! Build options and settings, sorted into what the preprocessor applies and what the driver gets.

use std::collections::HashSet;

use crate::Settings;
use crate::text::{Problem, Problems};

/// The settings that bear on preprocessing, with the options merged in.
pub(crate) struct Options {
    /// `#define` and `#undef` lines.
    pub(crate) prelude: String,
    pub(crate) include: Vec<String>,
    /// The options that are left, as they were written.
    pub(crate) driver: Vec<String>,
}

impl Options {
    pub(crate) fn new(settings: &Settings, problems: &mut Problems) -> Self {
        let mut macros: Vec<(String, Option<String>)> = settings
            .define
            .iter()
            .map(|(name, value)| (name.clone(), Some(value.clone())))
            .collect();
        let (mut include, mut driver) = (settings.include.clone(), Vec::new());
        let mut words = split(&settings.options, problems).into_iter();
        while let Some((word, written)) = words.next() {
            let Some(flag @ ("-D" | "-U" | "-I")) = word.get(..2) else {
                driver.push(written.to_owned());
                continue;
            };
            let attached = (word.len() > 2).then(|| word[2..].to_owned());
            let Some(value) = attached.or_else(|| words.next().map(|(word, _)| word)) else {
                problems.push(Problem::new(format!("the option `{flag}` has no value")));
                break;
            };
            match (flag, value.split_once('=')) {
                ("-I", _) => include.push(value),
                ("-U", _) => macros.push((value, None)),
                (_, Some((name, body))) => macros.push((name.into(), Some(body.into()))),
                (_, None) => macros.push((value, Some("1".into()))),
            }
        }
        Self {
            prelude: prelude(&macros, problems),
            include,
            driver,
        }
    }
}

/// One line per macro. Only the last of a name is kept, since a redefinition draws a warning.
fn prelude(macros: &[(String, Option<String>)], problems: &mut Problems) -> String {
    let (mut seen, mut lines) = (HashSet::new(), Vec::new());
    for (head, body) in macros.iter().rev() {
        let name = head.split('(').next().unwrap_or(head).trim();
        if name.is_empty()
            || !name
                .chars()
                .all(|c| c.is_alphanumeric() || c == '_' || c == '$')
        {
            problems.push(Problem::new(format!(
                "`{head}` cannot be the name of a macro"
            )));
        } else if seen.insert(name) {
            let line = match body {
                Some(body) => format!("#define {} {body}", head.trim()),
                None => format!("#undef {name}"),
            };
            let line = line.replace("\\\n", "").replace(['\n', '\r'], " ");
            match line.trim_end() {
                line if line.ends_with('\\') => {
                    problems.push(Problem::new(format!(
                        "the value of `{name}` ends in a backslash"
                    )));
                }
                line => lines.push(format!("{line}\n")),
            }
        }
    }
    lines.into_iter().rev().collect()
}

/// Each word without its quotes, and as written. A backslash escapes only a quote or a space, so
/// that Windows paths pass.
fn split<'a>(options: &'a str, problems: &mut Problems) -> Vec<(String, &'a str)> {
    let (mut words, mut rest) = (Vec::new(), options.trim_start());
    while !rest.is_empty() {
        let (mut word, mut quoted, mut end) = (String::new(), false, rest.len());
        let mut chars = rest.char_indices().peekable();
        while let Some((offset, c)) = chars.next() {
            match c {
                '\\' => word.push(
                    chars
                        .next_if(|(_, c)| matches!(c, '"' | ' '))
                        .map_or(c, |(_, c)| c),
                ),
                '"' => quoted = !quoted,
                _ if c.is_whitespace() && !quoted => {
                    end = offset;
                    break;
                }
                _ => word.push(c),
            }
        }
        if quoted {
            problems.push(Problem::new(format!(
                "a quote in the option `{rest}` is never closed"
            )));
        }
        words.push((word, &rest[..end]));
        rest = rest[end..].trim_start();
    }
    words
}
