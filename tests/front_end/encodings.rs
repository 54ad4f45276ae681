//! Files as users really save them.

use ocl_core_ext_compiler::{Embedded, Input, Part, Unit, read};

use crate::clang;
use crate::reading::{assert_one_error, clean, names};

const SOURCE: &str = include_str!("../cases/every_construct.cl");

fn read_bytes(bytes: &[u8]) -> Unit {
    read(
        &Input {
            parts: vec![Part::File("my kernels/k.cl".into())],
            ..Input::default()
        },
        &Embedded(&[("my kernels/k.cl", bytes)]),
    )
}

#[test]
fn every_way_to_save_a_file_gives_the_same_kernels() {
    let described = |unit: Unit| {
        format!(
            "{:?} {:?} {}",
            unit.kernels, unit.questions, unit.driver.appendix
        )
    };
    let expected = described(clean(read_bytes(SOURCE.as_bytes())));
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{SOURCE}")
            .encode_utf16()
            .flat_map(order)
            .collect()
    };
    let commented = |comment: &[u8]| {
        SOURCE
            .split("#define N")
            .map(str::as_bytes)
            .collect::<Vec<_>>()
            .join(&[b"/*", comment, b"*/#define N"].concat()[..])
    };
    let variants: [Vec<u8>; 10] = [
        SOURCE.replace('\n', "\r\n").into(),
        SOURCE.replace('\n', "\r").into(),
        SOURCE.replace('\n', " \t\n").into(),
        SOURCE
            .replace("    ", "\t")
            .replace("//@ ", "\t//@\t")
            .into(),
        SOURCE.trim_end().into(),
        format!("\u{feff}{SOURCE}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        commented(b"caf\xe9"),
        commented(b"\x93\xfa\x96\x7b\x8c\xea"),
    ];
    for (index, bytes) in variants.iter().enumerate() {
        assert_eq!(
            described(clean(read_bytes(bytes))),
            expected,
            "variant {index}"
        );
    }
}

#[test]
fn a_shift_jis_comment_that_seems_to_end_in_a_backslash_swallows_nothing() {
    // The second pair of characters holds two bytes that happen to be valid UTF-8.
    let unit = clean(read_bytes(
        b"// \x95\x5c\r\n#define T int\r\n// \x82\xcc\x95\x5c\nkernel void k(T a) {}",
    ));
    assert_eq!(names(&unit), ["k"]);
    assert_eq!(clang::check(&[], "-", &unit.driver.text()), Ok(0));
}

#[test]
fn bytes_that_cannot_be_read_are_named() {
    let unmarked: Vec<u8> = SOURCE.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_one_error(&read_bytes(&unmarked), &["NUL bytes", "byte order mark"]);
    assert_one_error(
        &read_bytes(b"kernel void k(int gr\xf6sse) {}"),
        &["a byte that is not UTF-8"],
    );
}
