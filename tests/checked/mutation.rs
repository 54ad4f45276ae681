//! Damaged kernels get a verdict, and their tables take any arguments, without a panic.

use fastrand::Rng;
use ocl_core_ext_compiler::contract::{Facts, Param, Role};

use crate::generator;
use crate::rig::{analyse, check, memory};

const SPARE_WORDS: &str = "0 1 -1 2147483648 18446744073709551615 1.5f * & - ! ++ ? : , ( ) [ ] { } . -> = sizeof \
    void bool float int4 float3 half cell local const union NULL true vload4 shuffle select any barrier frexp as_int2 \
    convert_long2_sat upsample clamp atom_add read_imagef xyz hi break case default return out own tile";

#[test]
fn damaged_kernels_never_make_the_analysis_panic() {
    let (mut rng, spare): (_, Vec<&str>) = (Rng::with_seed(7), SPARE_WORDS.split(' ').collect());
    let (mut accepted, mut refused) = (0, 0);
    for _ in 0..std::env::var("MUTATIONS").map_or(1500, |count| count.parse().unwrap()) {
        let (text, _) = generator::kernel("k", &mut rng);
        let (head, body) = text.split_once('\n').unwrap();
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let pieces = body.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b));
        let mut words: Vec<&str> = pieces.map(|piece| str::from_utf8(piece).unwrap()).collect();
        for _ in 0..rng.u8(1..3) {
            // A word in place of a word keeps the brackets paired, so that the body is parsed.
            let is_replaceable = |&at: &usize| is_word(&words[at].as_bytes()[0]);
            let at = std::iter::repeat_with(|| rng.usize(..words.len()))
                .find(is_replaceable)
                .unwrap();
            words[at] = if rng.bool() {
                spare[rng.usize(..spare.len())]
            } else {
                words[rng.usize(..words.len())]
            };
        }
        let unit = analyse(&[generator::PRELUDE, head, &words.concat()].concat());
        refused += unit.refusals.len();
        for kernel in unit.kernels.iter().filter(|_| unit.errors.is_empty()) {
            let mut edge = || [0, 1, -1, i32::MIN, i32::MAX][rng.usize(..5)].into();
            let facts = |param: &Param| match param.role {
                Role::Integer(..) => Facts::integer(edge()),
                _ => memory(1 << 38, 4, 128),
            };
            let params: Vec<_> = kernel.contract.params.iter().map(facts).collect();
            accepted += usize::from(check(&kernel.contract, &params).is_ok());
        }
    }
    assert!(accepted > 20 && refused > 500, "{accepted} {refused}");
}
