//! Reads any bytes as a program. NUL bytes part them into the source, a header, options and annotations.

#![no_main]

use libfuzzer_sys::fuzz_target;
use ocl_core_ext_compiler::contract::{Evaluator, Facts, NdRange};
use ocl_core_ext_compiler::{
    Embedded, Input, Part, Testing, locate_log, preprocess, probe_source, read, survey,
};

fuzz_target!(|data: &[u8]| {
    let mut pieces = data.splitn(4, |&byte| byte == 0);
    let [source, header, options, lines] =
        std::array::from_fn(|_| pieces.next().unwrap_or_default());
    let mut input = Input {
        parts: vec![Part::File("k.cl".into())],
        ..Input::default()
    };
    input.settings.options = String::from_utf8_lossy(options).into();
    input.settings.checked = data.len() % 2 == 1;
    if data.len() % 4 == 3 {
        input.settings.testing = Testing::AllAndRegions;
    }
    if !lines.is_empty() {
        input
            .settings
            .annotate
            .push(("k".into(), String::from_utf8_lossy(lines).into()));
        input.settings.constants.push("N".into());
    }
    let files = [("k.cl", source), ("h.h", header)];
    let unit = read(&input, &Embedded(&files));
    assert!(
        unit.broken.is_empty() || !unit.errors.is_empty(),
        "a kernel is broken, and no error says why"
    );
    // What the printer writes of a sound program is one too, and the same when it is printed again.
    let first = survey(&input, &Embedded(&files));
    if first.mistakes.is_empty() && first.unparsed == 0 && options.is_empty() {
        let reprint = |text: &str| {
            let parts = vec![Part::Text {
                name: "k.cl".into(),
                text: text.into(),
            }];
            let input = Input {
                parts,
                ..Input::default()
            };
            let printed = survey(&input, &Embedded(&[])).printed;
            (preprocess(&input, &Embedded(&[])).ok(), printed)
        };
        let (tokens, second) = reprint(&first.printed);
        if tokens.is_some() {
            assert_eq!(tokens, reprint(&second).0, "{}", first.printed);
        }
    }
    probe_source(&unit.questions);
    locate_log(&unit.driver.text(), "input.cl:3:1: error");
    for contract in unit.kernels.iter().map(|kernel| &kernel.contract) {
        let mut evaluator = Evaluator::new(contract);
        let lanes = [u64::MAX.into(), 0, -1, 7];
        (0..contract.params.len())
            .for_each(|index| evaluator.set(index, &Facts::Integer { lanes }));
        let range = NdRange {
            rank: 3,
            offset: [0; 3],
            global: [9; 3],
            local: [2; 3],
        };
        if let Err(violation) = evaluator.prepare().and_then(|()| evaluator.check(&range)) {
            evaluator.explain(contract, violation);
        }
    }
    // A device that denies everything takes the other branches.
    input.settings.answers = unit.questions;
    input
        .settings
        .answers
        .iter_mut()
        .for_each(|question| question.answer ^= true);
    if !input.settings.answers.is_empty() {
        read(&input, &Embedded(&files));
    }
});
