//! The text that the driver gets, as clang takes it.

use ocl_core_ext_compiler::{Settings, locate_log};

use crate::clang;
use crate::reading::{clean, files, options, unit};

const TREE: [(&str, &str); 3] = [
    (
        "src/k.cl",
        "#include \"a.h\" /* two\nlines */\n#warning k3\n#ifndef __NV\n#include \\\n\"a.h\"\n#include \"b.h\"\n#endif\n#warning k9\n\
         #if __has_include(\"b.h\")\n#warning k11\n#endif\n#line 50 \"made.cl\"\n#include \"b.h\"\n#warning made51",
    ),
    ("src/a.h", "#pragma once\n#warning a2"),
    ("src/b.h", "#warning b1\n#define OPEN \\\n"),
];

fn warnings(log: &str) -> Vec<String> {
    let found = log
        .lines()
        .filter_map(|line| line.split_once(": warning: "));
    found
        .map(|(place, text)| {
            format!(
                "{} {}",
                place.rsplit_once(':').unwrap().0,
                text.split(' ').next().unwrap()
            )
        })
        .collect()
}

#[test]
fn a_driver_reports_the_users_files_and_lines() {
    let text = clean(files(&TREE, options("-DA=1"))).driver.text();
    let log = |flag| {
        clang::run(&["-fsyntax-only", flag], &[], "-", &text)
            .unwrap()
            .1
    };
    let mut expected = vec![
        "src/a.h:2 a2",
        "src/k.cl:3 k3",
        "src/b.h:1 b1",
        "src/k.cl:9 k9",
        "src/k.cl:11 k11",
        "src/b.h:1 b1",
        "made.cl:51 made51",
    ];
    assert_eq!(warnings(&log("-DOTHER")), expected);
    expected.remove(2);
    assert_eq!(warnings(&log("-D__NV")), expected);
}

#[test]
fn the_log_of_a_driver_that_ignores_line_directives_is_put_right() {
    let text = clean(files(&TREE, Settings::default())).driver.text();
    let log = |text: &str| clang::run(&["-fsyntax-only"], &[], "-", text).unwrap().1;
    for name in ["input.cl", "<kernel>"] {
        let ignoring = log(&text.replace("#line ", "// ")).replace("<stdin>", name);
        assert_eq!(
            warnings(&locate_log(&text, &ignoring)),
            warnings(&log(&text))
        );
    }
    assert_eq!(
        locate_log(&text, "1 error\ninput.cl:x"),
        "1 error\ninput.cl:x"
    );
}

#[test]
fn guards_build_without_a_warning_whatever_the_source_holds() {
    for source in [
        "kernel void scale(global float *x, float scale, constant int (*rows)[2], image2d_t i, sampler_t s) {} kernel void none(void) {}",
        "kernel void k(global int *p) { p[0] = get_global_size(0); }\n#define p 1\n#define x )\n#define ulong4 (\n#define k 2\n#define get_global_id",
        "kernel void k(global float *p) { *p = M_PI_F * get_global_size(0); }\n#undef M_PI_F\n#define M_PI_F (",
        "kernel void k(global int *p) { constant int t[2] = { 1, 2 }; *p = t[get_global_size(0) & 1]; } kernel void outer(global int *p) { k(p); }",
        "kernel void k(global int *p) { int later(void), n = later(); *p = get_global_size(n); } int later(void) { return get_global_size(1); }",
        "int __attribute__((overloadable)) f(int a) { return get_global_size(a); } int __attribute__((overloadable)) f(float a) { return f(1); }\n\
         kernel void k(global int *p) { *p = f(f(1.0f)); }",
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global half *p, half h) { *p = h; }\n#pragma OPENCL EXTENSION cl_khr_fp16 : disable",
        "#define N 2\n#define SAME(a, b) ((a) == (b))\nkernel void k(global int *p) {\n#pragma OPENCL FP_CONTRACT OFF\n#pragma unroll N\n\
         for (int i = 0; i < get_global_size(0); i++) if (SAME(i, 1)) p[i] = sizeof(__func__); }\n#undef N",
        "kernel void k(global int *p) { struct { char c; int i; } s; int fits[sizeof s == 8 ? 1 : -1]; *p = get_global_size(0); }\n#pragma pack(1)",
        "_Alignas(4) constant int a = 1; __attribute__((const)) _Noreturn int odd(int d) { for (;;) get_global_size(d); } kernel void k() { odd(a); }",
    ] {
        let unit = clean(unit(source));
        assert!(unit.kernels.iter().all(|kernel| {
            unit.driver
                .appendix
                .contains(&format!("ocl_ext_guard_{}", kernel.contract.name))
        }));
        let before = clang::check(&[], "-", source).unwrap();
        assert_eq!(
            clang::check(&[], "-", &unit.driver.text()),
            Ok(before),
            "{}",
            unit.driver.text()
        );
    }
}

#[test]
fn a_copy_keeps_its_pragmas_and_the_modes_of_its_original() {
    let source = "kernel void fused(global float *p) { p[get_global_size(0)] = p[1] * p[2] + p[3]; }\n#pragma OPENCL FP_CONTRACT OFF\n\
        kernel void apart(global float *p) {\n#pragma unroll 3\nfor (int i = 0; i < get_global_size(0); i++) p[i] = p[1] * p[2] + p[3]; }";
    let flags = [
        "-Xclang",
        "-finclude-default-header",
        "-emit-llvm",
        "-S",
        "-O0",
        "-o",
        "-",
    ];
    let (code, _) = clang::run(&flags, &[], "-", &clean(unit(source)).driver.text()).unwrap();
    let body = |name: &str| {
        code.split(&format!("@ocl_ext_guard_{name}("))
            .nth(1)
            .unwrap()
            .split("\n}")
            .next()
            .unwrap()
            .to_owned()
    };
    assert!(body("fused").contains("llvm.fmuladd") && !body("apart").contains("llvm.fmuladd"));
    assert!(body("apart").contains("!llvm.loop"));
}
