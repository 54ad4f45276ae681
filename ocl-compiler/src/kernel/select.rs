//! Which kernels are wanted, and which comments and annotation lines belong to each.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::docs::{comments_before, doc};
use crate::Settings;
use crate::annotations::Line;
use crate::parse::{Function, Outline};
use crate::preprocess::Preprocessor;
use crate::text::{Problem, Token, nearest};
use crate::tree::{Ty, Typing};

/// A kernel to describe.
pub(crate) struct Wanted {
    /// The index of its definition.
    pub(crate) function: usize,
    pub(super) doc: String,
    pub(super) lines: Vec<Line>,
}

/// The kernels that the settings ask for.
#[derive(Default)]
pub(crate) struct Selection {
    pub(crate) wanted: Vec<Wanted>,
    pub(crate) broken: Vec<String>,
}

impl Selection {
    pub(crate) fn new(
        text: &mut Preprocessor<'_>,
        outline: &Outline,
        typing: &Typing,
        settings: &Settings,
    ) -> Self {
        let mut this = Self::default();
        let only: Option<HashSet<&str>> = settings
            .only
            .as_ref()
            .map(|only| only.iter().map(String::as_str).collect());
        let is_wanted = |name: &str| only.as_ref().is_none_or(|only| only.contains(name));
        let mut given: HashMap<&str, Vec<&str>> = HashMap::new();
        for (kernel, lines) in &settings.annotate {
            given.entry(kernel).or_default().push(lines);
        }
        let (mut names, mut seen) = (Vec::new(), HashSet::new());
        let mut claimed = vec![false; text.traces.comments.len()];
        for (index, function) in outline.functions.iter().enumerate() {
            let Some(body) = &function.body else { continue };
            let name = text.symbols.text(function.name.sym).to_owned();
            let is_kernel = outline.is_kernel(function.name.sym);
            let fault = match is_kernel {
                true if seen.insert(function.name.sym) => None,
                true => Some(Problem::at(
                    &function.name,
                    format!("the kernel `{name}` is defined twice"),
                )),
                false => mistyped_keyword(text, typing, function),
            };
            if !is_kernel && fault.is_none() {
                continue;
            }
            let heads = outline
                .functions_named
                .get(function.name.sym)
                .iter()
                .map(|&head| &outline.functions[head]);
            let (mut docs, mut annotations) = (String::new(), Vec::new());
            for head in heads
                .take_while(|_| fault.is_none())
                .filter(|head| head.body.is_none())
                .chain([function])
            {
                let comments = &text.traces.comments;
                let first = first_token_of_use(&text.traces.uses, head.specifiers.start);
                let all = comments_before(comments, first..=head.declarator.end);
                claimed[all.clone()].fill(true);
                annotations.extend(
                    comments[all]
                        .iter()
                        .map(|(_, comment)| *comment)
                        .filter(|comment| comment.is_annotation),
                );
                let own = doc(
                    &comments[comments_before(comments, first..=head.name_at)],
                    &text.sources,
                );
                docs = if own.is_empty() { docs } else { own };
            }
            match fault {
                _ if !is_wanted(&name) => {}
                Some(problem) => {
                    text.problems.push(problem);
                    this.broken.push(name.clone());
                }
                // The fault that left part of its head out has been reported.
                None if has_gap(text, function.specifiers.start + 1..body.start + 1) => {
                    this.broken.push(name.clone())
                }
                None => {
                    let mut lines: Vec<Line> = annotations
                        .iter()
                        .filter_map(|comment| Line::of_comment(text, comment, body.start))
                        .collect();
                    for setting in given.get(name.as_str()).into_iter().flatten() {
                        lines.extend(Line::of_setting(text, &name, setting, body.start));
                    }
                    this.wanted.push(Wanted {
                        function: index,
                        doc: docs,
                        lines,
                    });
                }
            }
            names.push(name);
        }
        for declaration in &outline.unparsed {
            let tokens = &declaration.tokens;
            claimed[comments_before(&text.traces.comments, tokens.start..=tokens.end - 1)]
                .fill(true);
            let name = declaration
                .function
                .map(|name| text.symbols.text(name.sym).to_owned())
                .filter(|_| declaration.is_kernel);
            let is_wanted = declaration.is_kernel && name.as_deref().is_none_or(is_wanted);
            if (is_wanted || declaration.is_malformed)
                && !has_gap(text, tokens.start..tokens.end + 1)
            {
                text.problems.push(Problem::clone(&declaration.problem));
            }
            this.broken.extend(name.clone().filter(|_| is_wanted));
            names.extend(name);
        }
        if !text.is_incomplete {
            report_strays(text, &claimed);
            report_unknown_kernels(text, settings, &names);
        }
        this
    }
}

fn has_gap(text: &Preprocessor<'_>, tokens: Range<usize>) -> bool {
    let first = text.gaps.partition_point(|&gap| gap < tokens.start);
    text.gaps.get(first).is_some_and(|gap| tokens.contains(gap))
}

/// Where the use of the macro that made a token starts, so that what stands above the use belongs
/// to every kernel that it makes.
fn first_token_of_use(uses: &[Range<usize>], index: usize) -> usize {
    let found = uses.get(uses.partition_point(|made| made.end <= index));
    found.map_or(index, |made| made.start.min(index))
}

/// The fault of a function that starts with something like `kernal`.
fn mistyped_keyword(
    text: &Preprocessor<'_>,
    typing: &Typing,
    function: &Function,
) -> Option<Problem> {
    let Ty::Function(signature) = &typing.declared(function.nodes?.1)?.ty.ty else {
        return None;
    };
    let Ty::Unknown(Some(problem)) = &signature.result.ty else {
        return None;
    };
    nearest(
        text.symbols.text(problem.unknown_type?),
        ["kernel", "__kernel"],
    )?;
    Some(Problem::clone(problem))
}

fn report_strays(text: &mut Preprocessor<'_>, claimed: &[bool]) {
    let mut last = None;
    for ((index, comment), _) in text
        .traces
        .comments
        .iter()
        .zip(claimed)
        .filter(|(_, claimed)| !**claimed)
    {
        if comment.is_annotation && last.replace(index) != Some(index) {
            let marker = Token {
                len: 3,
                ..Token::end(comment.start)
            };
            let problem = Problem::at(&marker, "this annotation is not above a kernel");
            text.problems.push(
                problem
                    .note("a line that starts with `//@ ` applies to the kernel that follows it"),
            );
        }
    }
}

fn report_unknown_kernels(text: &mut Preprocessor<'_>, settings: &Settings, names: &[String]) {
    let known: HashSet<&String> = names.iter().collect();
    let only = settings.only.iter().flatten().map(|name| ("", name));
    let annotated = settings
        .annotate
        .iter()
        .map(|(name, _)| (" in `annotate`", name));
    let unchecked = settings.unchecked.iter().map(|name| ("", name));
    for (setting, name) in only
        .chain(annotated)
        .chain(unchecked)
        .filter(|(_, name)| !known.contains(name))
    {
        let problem = Problem::new(format!("unknown kernel `{name}`{setting}"));
        text.problems.push(problem.suggest(
            name,
            names.iter().map(String::as_str),
            || match names {
                [] => "the program has no kernel".into(),
                _ if names.len() > 20 => {
                    format!("the kernels are `{}` and more", names[..20].join("`, `"))
                }
                _ => format!("the kernels are `{}`", names.join("`, `")),
            },
        ));
    }
}
