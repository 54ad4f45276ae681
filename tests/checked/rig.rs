//! What these tests share: a queue, the analysis of a text, and a launch to try it on.

use ocl_core_ext::{Device, Queue};
use ocl_core_ext_compiler::contract::{Contract, Evaluator, Facts, NdRange};
use ocl_core_ext_compiler::{Embedded, Input, Part, Settings, Unit, read};

pub fn queue() -> Queue {
    Queue::new(&Device::best().unwrap()).unwrap()
}

pub fn is_pocl_3() -> bool {
    let queue = queue();
    let info = queue.device().info();
    info.platform.starts_with("Portable") && info.driver_version.starts_with("3.")
}

pub fn analyse(text: &str) -> Unit {
    analyse_with(text, Settings::default())
}

pub fn analyse_with(text: &str, settings: Settings) -> Unit {
    let parts = vec![Part::Text {
        name: "k.cl".into(),
        text: text.into(),
    }];
    read(
        &Input {
            parts,
            settings: Settings {
                checked: true,
                ..settings
            },
        },
        &Embedded(&[]),
    )
}

/// A kernel around some statements. What precedes a `§` goes before the kernel.
pub fn kernel(text: &str) -> String {
    let (before, body) = text.split_once('§').unwrap_or(("", text));
    format!(
        "{before}\nkernel void k(global int *a, global const int *in, int n, int m, uint u) {{
        int x = get_global_id(0), y = get_global_id(1);\n{body}\n}}"
    )
}

#[track_caller]
pub fn contract_of(source: &str) -> Contract {
    let mut unit = analyse(source);
    assert!(unit.errors.is_empty(), "{}", unit.errors[0]);
    unit.kernels.remove(0).contract
}

/// The verdict on 10 × 3 items in groups of 4 × 2, which a kernel that looks at its group sees as 12 × 4.
pub fn check(contract: &Contract, args: &[Facts]) -> Result<(), String> {
    let global = if contract.rounding.is_grouped() {
        [12, 4, 1]
    } else {
        [10, 3, 1]
    };
    let range = NdRange {
        rank: 2,
        offset: [0; 3],
        global,
        local: [4, 2, 1],
    };
    verdict(contract, args, &range)
}

/// The verdict of an evaluator that has seen no other launch.
pub fn verdict(contract: &Contract, args: &[Facts], range: &NdRange) -> Result<(), String> {
    assert!(contract.bounds.is_some());
    let mut evaluator = Evaluator::new(contract);
    for (index, facts) in args.iter().enumerate().take(contract.params.len()) {
        evaluator.set(index, facts);
    }
    let verdict = evaluator.prepare().and_then(|()| evaluator.check(range));
    verdict.map_err(|violation| evaluator.explain(contract, violation))
}

/// A buffer of so many elements of this size, whose start is divisible by `alignment`.
pub fn memory(len: i128, element: i128, alignment: i128) -> Facts {
    Facts::Memory {
        len,
        bytes: len * element,
        alignment,
    }
}

/// A buffer of so many `int`s.
pub fn ints(len: i128) -> Facts {
    memory(len, 4, 128)
}

/// The arguments of [`kernel`], with `a` of this length and `in` long enough for anything.
pub fn arguments(len: i128, [n, m, u]: [i128; 3]) -> [Facts; 5] {
    [
        ints(len),
        ints(1 << 20),
        Facts::integer(n),
        Facts::integer(m),
        Facts::integer(u),
    ]
}

/// Each body is refused at compile time, for a reason that has these words.
#[track_caller]
pub fn assert_refused(words: &str, bodies: &[&str]) {
    for body in bodies {
        let unit = analyse(&kernel(body));
        let reasons: Vec<_> = unit.refusals.iter().map(|each| &each.reason).collect();
        assert!(
            unit.kernels.is_empty() && reasons.iter().any(|reason| reason.contains(words)),
            "{body}: {reasons:?}"
        );
    }
}

/// Each body is accepted with so many elements in `a`, and not with one less.
#[track_caller]
pub fn assert_needs(cases: &[(i128, &str)]) {
    for &(len, body) in cases {
        let contract = contract_of(&kernel(body));
        let verdict = |len| check(&contract, &arguments(len, [5, 3, 7]));
        assert_eq!(verdict(len), Ok(()), "{body}");
        assert!(verdict(len - 1).is_err(), "{body}");
    }
}

/// Each body binds, with a test on the device.
#[track_caller]
pub fn assert_tested(bodies: &[&str]) {
    for body in bodies {
        assert!(
            contract_of(&kernel(body))
                .checks
                .is_some_and(|checks| checks.can_fail()),
            "{body}"
        );
    }
}

/// Asserts of each body that it binds, and that a launch with these scalars fails its proof in these words.
#[track_caller]
pub fn assert_launch_refused(cases: &[(&str, [i128; 3], &str)]) {
    for &(body, scalars, words) in cases {
        let verdict = check(&contract_of(&kernel(body)), &arguments(1000, scalars));
        assert!(
            verdict
                .as_ref()
                .is_err_and(|message| message.contains(words)),
            "{body}: {verdict:?}"
        );
    }
}

pub fn is_intel() -> bool {
    queue().device().info().platform.starts_with("Intel")
}
