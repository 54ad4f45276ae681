//! What these tests share: a queue, the analysis of a text, and a launch to try it on.

use ocl_core_ext::{Device, Queue};
use ocl_core_ext_compiler::contract::{Contract, Fact, Facts};
use ocl_core_ext_compiler::{Embedded, Input, Part, Settings, Unit, read};

pub fn queue() -> Queue {
    Queue::new(&Device::best().unwrap()).unwrap()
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
pub fn check(contract: &Contract, params: &[Fact]) -> Result<(), String> {
    let global = if contract.rounding.is_grouped() {
        [12, 4, 1]
    } else {
        [10, 3, 1]
    };
    let facts = Facts {
        params,
        rank: 2,
        offset: [0; 3],
        global,
        local: [4, 2, 1],
    };
    let bounds = contract.bounds.as_ref().unwrap();
    let verdict = bounds.check(contract, &facts, &mut vec![0; bounds.scratch_len()]);
    verdict.map_err(|violation| violation.0)
}

/// A buffer of so many `int`s.
pub fn ints(len: i128) -> Fact {
    [len, 4 * len, 128, 0]
}

/// The arguments of [`kernel`], with `a` of this length and `in` long enough for anything.
pub fn arguments(len: i128, [n, m, u]: [i128; 3]) -> [Fact; 5] {
    [
        ints(len),
        ints(1 << 20),
        [n, 0, 0, 0],
        [m, 0, 0, 0],
        [u, 0, 0, 0],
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
