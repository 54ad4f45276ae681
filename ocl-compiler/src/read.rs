//! The stages of a reading, in order.

use std::collections::HashSet;

use crate::assemble::Assembler;
use crate::flow::lasting_variable;
use crate::front::{Front, front};
use crate::kernel::{Binder, Wanted};
use crate::parse::Bodies;
use crate::preprocess::Preprocessor;
use crate::program::Program;
use crate::safety::{Bound, judge};
use crate::text::{Problems, Symbol, Verdict};
use crate::tree::Effects;
use crate::variants::Latitude;
use crate::{Diagnostic, Files, Input, Kernel, Unit, rounding};

/// Reads one program. Every fault is in [`Unit::errors`]; what could be read is returned beside them.
pub fn read(input: &Input, files: &dyn Files) -> Unit {
    let settings = &input.settings;
    let only: Option<HashSet<&str>> = settings
        .only
        .as_ref()
        .map(|only| only.iter().map(String::as_str).collect());
    let unchecked: HashSet<&str> = settings.unchecked.iter().map(String::as_str).collect();
    let is_wanted = |name: &str| only.as_ref().is_none_or(|only| only.contains(name));
    let text = Preprocessor::run(input, files);
    let files = text.library.list();
    let bodies = Bodies::From {
        is_wanted: &is_wanted,
        reads_tables: settings.checked,
    };
    let Front {
        program,
        selection,
        constants,
        written,
        mut inquiry,
        mut problems,
        is_incomplete,
    } = match front(text, settings, bodies) {
        Ok(front) => front,
        Err(errors) => {
            return Unit {
                files,
                errors,
                ..Unit::default()
            };
        }
    };

    let name_of = |wanted: &Wanted| program.outline.functions[wanted.function].name;
    let is_checked =
        |wanted: &Wanted| settings.checked && !unchecked.contains(program.text(&name_of(wanted)));
    let effects = program.typing.gather(
        |item| program.typing.items[item.0].effects,
        |all, more| all.absorb(*more),
    );
    // The tree does not have the branches that another device would take.
    let scanned = selection
        .wanted
        .iter()
        .filter(|wanted| !is_checked(wanted) || program.varies);
    let scanned = rounding::scan(&program, scanned.map(|wanted| name_of(wanted).sym));
    let (mut binder, mut broken) = (
        Binder::new(&program, &mut inquiry, &mut problems),
        selection.broken,
    );
    let (already_broken, mut bound): (HashSet<String>, _) =
        (broken.iter().cloned().collect(), Vec::new());
    let in_helpers = std::cell::LazyCell::new(|| rounding::axes_in_helpers(&program));
    for wanted in &selection.wanted {
        let function = &program.outline.functions[wanted.function];
        let (name, found) = (
            program.text(&function.name),
            *scanned.get(function.name.sym),
        );
        let own = match is_checked(wanted) {
            true => Effects {
                group: effects[function.item.0].group.or(found.group),
                ..effects[function.item.0]
            },
            false => Effects {
                axes: rounding::axes_used(&program, function).max(*in_helpers),
                ..found
            },
        };
        match binder.kernel(wanted, own) {
            _ if already_broken.contains(name) => {}
            Some(kernel) => bound.push(Bound {
                kernel,
                function,
                is_checked: is_checked(wanted),
            }),
            None => broken.push(name.into()),
        }
    }

    let lasting = lasting_variable(&program);
    for each in &mut bound {
        each.kernel.contract.variants.can_be_rebuilt = lasting.is_none();
    }

    let (mut refusals, mut rewritten) = (Vec::new(), None);
    // Where text is missing, every name that it would have declared is unknown.
    if settings.checked && !is_incomplete {
        let checked = selection.wanted.iter().filter(|wanted| is_checked(wanted));
        report_mistakes(
            &program,
            checked.map(|wanted| name_of(wanted).sym),
            &mut problems,
        );
        let judged = judge(
            &program,
            bound,
            (&written.options, settings.testing),
            &mut inquiry,
            &mut problems,
        );
        (bound, refusals, rewritten) = (judged.kept, judged.refusals, Some(judged.rewritten));
        broken.extend(refusals.iter().map(|refusal| refusal.kernel.clone()));
    }
    let with_latitude = bound.into_iter().map(|mut each| {
        let kernel = &mut each.kernel;
        let latitude = (each.is_checked && rewritten.is_some()).then(|| {
            Latitude::new(
                &program,
                (each.function, &kernel.contract),
                &written.options,
                lasting,
            )
        });
        if let Some(latitude) = &latitude {
            (kernel.contract.variants, kernel.variants) = latitude.describe(&kernel.contract);
        }
        (each, latitude)
    });
    let bound: Vec<_> = with_latitude.collect();
    let assembler = Assembler {
        program: &program,
        effects: &effects,
        scanned: &scanned,
        kernels: &bound,
        variant: settings.variant.as_ref(),
    };
    let driver = assembler.assemble(rewritten, written);
    let kernels: Vec<Kernel> = bound.into_iter().map(|(bound, _)| bound.kernel).collect();
    let errors = program.render(problems, is_incomplete);
    Unit {
        kernels,
        broken,
        refusals,
        constants,
        files,
        questions: inquiry.asked,
        driver,
        errors,
    }
}

/// Reports what is not OpenCL C in all that some kernels reach.
fn report_mistakes(
    program: &Program,
    kernels: impl Iterator<Item = Symbol>,
    problems: &mut Problems,
) {
    for item in program.typing.reach(kernels, |_| Vec::new()) {
        let own = program.typing.items[item.0].problems.iter();
        own.filter(|problem| problem.verdict == Verdict::Invalid)
            .for_each(|problem| problems.push(problem.clone()));
    }
}

/// The spelling of each token of a program after preprocessing, for comparison with a compiler's.
/// The compiler's own macros are not expanded, and pragmas are left out.
pub fn preprocess(input: &Input, files: &dyn Files) -> Result<Vec<String>, Vec<Diagnostic>> {
    let text = Preprocessor::run(input, files);
    match text.problems.render(&text.sources) {
        errors if errors.is_empty() => Ok(text
            .tokens
            .iter()
            .map(|token| text.symbols.text(token.sym).into())
            .collect()),
        errors => Err(errors),
    }
}
