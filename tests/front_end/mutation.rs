//! Kernels damaged at random never panic the front end, and never vanish without an error.

use fastrand::Rng;
use ocl_core_ext_compiler::{Embedded, Input, Part, read};

use crate::reading::pick;

const SEEDS: [&str; 4] = [
    include_str!("../cases/every_construct.cl"),
    include_str!("../cases/signature_from_macros.cl"),
    include_str!("../cases/wide_vector_in_struct.cl"),
    include_str!("../cases/width_from_global_size.cl"),
];

const SPLINTERS: [&[u8]; 20] = [
    b"(",
    b")",
    b"{",
    b"}",
    b"[",
    b"\"",
    b"'",
    b"\\\n",
    b"\n#",
    b"##",
    b"/*",
    b"\n//@ ",
    b"\xff",
    b"\xc3\xa9",
    b"\n#include \"k.cl\"\n",
    b"\n#else\n",
    b" kernel ",
    b"...",
    b"99999999999999999999",
    b"-",
];

#[test]
fn mutated_kernels_are_read_or_refused() {
    let random = &mut Rng::with_seed(3);
    let input = Input {
        parts: vec![Part::File("k.cl".into())],
        ..Input::default()
    };
    let (mut accepted, mut refused) = (0, 0);
    for round in 0..4000 {
        let mut bytes = pick(random, &SEEDS).as_bytes().to_vec();
        for _ in 0..=random.usize(..4) {
            let start = random.usize(..bytes.len() + 1);
            let end = bytes.len().min(start + pick(random, &[0, 0, 1, 3, 20]));
            let donor = pick(random, &SEEDS).as_bytes();
            let borrowed = &donor[random.usize(..donor.len())..];
            let choices = [
                &[][..],
                pick(random, &SPLINTERS),
                &borrowed[..borrowed.len().min(random.usize(..30))],
            ];
            bytes.splice(start..end, pick(random, &choices).iter().copied());
        }
        let outcome = std::panic::catch_unwind(|| read(&input, &Embedded(&[("k.cl", &bytes)])));
        let source = String::from_utf8_lossy(&bytes);
        let unit = outcome.unwrap_or_else(|_| panic!("round {round} panicked on:\n{source}"));
        assert!(
            unit.broken.is_empty() || !unit.errors.is_empty(),
            "round {round} lost a kernel silently:\n{source}"
        );
        assert!(
            unit.errors
                .iter()
                .take(50)
                .all(|error| error.rendered.contains(':')),
            "round {round} has an error with no place:\n{source}"
        );
        *(if unit.errors.is_empty() {
            &mut accepted
        } else {
            &mut refused
        }) += 1;
    }
    assert!(
        accepted > 400 && refused > 400,
        "{accepted} accepted and {refused} refused"
    );
}
