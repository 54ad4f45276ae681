//! The `inspect` example, as a user runs it.

use std::process::{Command, Output};

use serde_json::{Value, json};

fn inspect(arguments: &[&str]) -> Output {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["run", "--quiet", "--example", "inspect", "--"])
        .args(arguments)
        .output()
        .unwrap()
}

#[test]
fn json_lists_each_parameter_with_its_type_resolved() {
    let output = inspect(&[
        "tests/cases/signature_from_macros.cl",
        "-D",
        "REAL=uint4",
        "-DMASKED",
        "--json",
    ]);
    let param = |name, space, base, pointer, is_const| json!({"name": name, "address_space": space, "base_type": base, "pointer": pointer, "const": is_const});
    let params = [
        param("src", "global", "uint4", true, true),
        param("src_stride", "private", "int", false, false),
        param("mask", "global", "uchar", true, true),
        param("dst", "global", "uint4", true, false),
        param("dst_stride", "private", "int", false, false),
    ];
    let expected = json!([{"name": "copy_uint4", "safety": "proved", "reqd_work_group_size": null, "params": params}]);
    assert_eq!(
        serde_json::from_slice::<Value>(&output.stdout).unwrap(),
        expected
    );
}

#[test]
fn json_says_what_keeps_each_kernel_inside_its_arguments() {
    let output = inspect(&["tests/cases/each_safety.cl", "--json"]);
    let kernels: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    let safety: Vec<_> = kernels.iter().map(|kernel| &kernel["safety"]).collect();
    assert_eq!(safety, ["proved", "checked", "unsafe"]);
}

#[test]
fn text_shows_the_call_the_rounding_and_the_binding() {
    let text = String::from_utf8(inspect(&["tests/cases/struct_with_float3.cl"]).stdout).unwrap();
    for piece in [
        "Drift::new(&queue)",
        "dt: f32",
        "exactly the range asked for",
        "needs no `unsafe`",
    ] {
        assert!(text.contains(piece), "{text}");
    }
}

#[test]
fn text_says_which_variants_a_kernel_allows_and_why_not_the_others() {
    let text = String::from_utf8(inspect(&["tests/cases/each_variant.cl"]).stdout).unwrap();
    let (smooth, reverse) = text.split_once("void reverse").unwrap();
    for piece in [
        "restrict: y, x\n",
        "constants: n\n",
        " items\n",
        " interior\n",
    ] {
        assert!(smooth.contains(piece), "{smooth}");
    }
    for piece in [
        "no restrict, since no written argument can overlap another",
        "no batches, since it looks at its work-group",
        "no items, since it looks at its work-group",
    ] {
        assert!(reverse.contains(piece), "{reverse}");
    }
}

#[test]
fn a_fault_is_printed_and_fails_the_run() {
    let output = inspect(&["tests/cases/size_t_parameter.cl"]);
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("size_t_parameter.cl:1:39"));
}

#[test]
fn check_prints_every_mistake_and_exits_with_1() {
    let output = inspect(&["--check", "tests/cases/mistakes/bodies.cl"]);
    let errors = String::from_utf8_lossy(&output.stderr)
        .matches("error: ")
        .count();
    assert_eq!((output.status.code(), errors), (Some(1), 8));
    let output = inspect(&["--check", "tests/cases/every_construct.cl"]);
    assert_eq!(
        (output.status.code(), &output.stdout[..]),
        (Some(0), &[][..])
    );
}

#[test]
fn emit_prints_only_the_kernels_that_need_no_unsafe() {
    let output = inspect(&["--emit", "tests/cases/each_safety.cl"]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success()
            && text.contains("void fill(")
            && text.contains("void chase(")
            && !text.contains("forge"),
        "{text}"
    );
    crate::clang::check(&[], "-", &text).unwrap();
}

#[test]
fn the_manual_shows_real_output() {
    let (_, shown) = include_str!("../../docs/inspect.md")
        .split_once("```text")
        .unwrap();
    let (shown, _) = shown.split_once("```").unwrap();
    let text = String::from_utf8(inspect(&["kernels/blas.cl"]).stdout).unwrap();
    assert!(shown.lines().all(|line| text.contains(line)), "{text}");
}

#[test]
fn several_files_are_one_program() {
    let twice = ["tests/cases/each_safety.cl"; 2];
    let output = inspect(&[twice[0], twice[1], "--check"]);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(errors.contains("`fill`"), "{errors}");
    assert_eq!(output.status.code(), Some(1));
}
