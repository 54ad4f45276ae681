//! Input past a limit is refused with a location, and input below it is read on a small stack.

use ocl_core_ext_compiler::{Settings, Unit};

use crate::reading::{assert_one_error, clean, files, messages, names, unit};

/// Reads on half of the stack that Rust gives a thread.
fn on_small_stack(source: String) -> Unit {
    std::thread::Builder::new()
        .stack_size(1 << 20)
        .spawn(move || unit(&source))
        .unwrap()
        .join()
        .unwrap()
}

fn nestings(depth: usize) -> [String; 9] {
    let nest = |open: &str, middle: &str, close: &str| {
        [&open.repeat(depth), middle, &close.repeat(depth)].concat()
    };
    let chain = |link: fn(usize) -> String| (1..depth).map(link).collect::<String>();
    [
        format!(
            "#define F(x) x\nkernel void k(int {}) {{}}",
            nest("F(", "a", ")")
        ),
        format!("#if {}\n#endif\nkernel void k() {{}}", nest("(", "1", ")")),
        format!("kernel void k(int {}) {{}}", nest("(", "a", ")")),
        format!(
            "kernel void k(global int (*a)[{}]) {{}}",
            nest("1 ? ", "1", " : 0")
        ),
        format!("kernel void k(global int (*a){}) {{}}", nest("[1]", "", "")),
        format!(
            "kernel void k(global int (*a)[{}]) {{}}",
            nest("sizeof(char[", "1", "])")
        ),
        format!(
            "typedef {} kernel void k(t a) {{}}",
            nest("struct { ", "int t;", " } t;")
        ),
        format!(
            "typedef int t0; {} kernel void k(t{} a) {{}}",
            chain(|n| format!("typedef struct {{ t{} a; }} t{n};", n - 1)),
            depth - 1
        ),
        format!(
            "//@ requires {}\nkernel void k(int a) {{}}",
            nest("min(", "a", ", 1)")
        ),
    ]
}

#[test]
fn nesting_below_the_limit_is_read() {
    for source in nestings(62) {
        assert_eq!(names(&clean(on_small_stack(source))), ["k"]);
    }
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for source in nestings(3000) {
        assert_one_error(
            &on_small_stack(source),
            &["deeper than the limit of 64", "k.cl:"],
        );
    }
}

#[test]
fn long_chains_need_no_stack() {
    const LINKS: usize = 20_000;
    let chain = |link: fn(usize) -> String| (1..=LINKS).map(link).collect::<String>();
    for source in [
        format!(
            "#define M0 int\n{}kernel void k(M{LINKS} a) {{}}",
            chain(|n| format!("#define M{n} M{}\n", n - 1))
        ),
        format!(
            "typedef int t0; {} kernel void k(t{LINKS} a) {{}}",
            chain(|n| format!("typedef t{} t{n};", n - 1))
        ),
        format!(
            "void f0() {{ get_global_size(0); }} {} kernel void k() {{ f{LINKS}(); }}",
            chain(|n| format!("void f{n}() {{ f{}(); }}", n - 1))
        ),
        format!(
            "{}kernel void k() {{}}\n{}",
            "#if 1\n".repeat(LINKS),
            "#endif\n".repeat(LINKS)
        ),
        format!("kernel void k() {}{}", "{".repeat(LINKS), "}".repeat(LINKS)),
        format!(
            "//@ requires {}a{}\nkernel void k(int a) {{}}",
            "- ".repeat(LINKS),
            " + a".repeat(LINKS)
        ),
    ] {
        assert_eq!(names(&clean(on_small_stack(source))), ["k"]);
    }
}

#[test]
fn a_macro_that_explodes_is_refused_where_it_is_used() {
    for seed in ["x", ""] {
        let doubling: String = (1..60)
            .map(|n| format!("#define M{n} M{0} M{0}\n", n - 1))
            .collect();
        assert_one_error(
            &unit(&format!("#define M0 {seed}\n{doubling}M59")),
            &["expands to more than the limit", "k.cl:61:1"],
        );
    }
    let pasted = format!(
        "#define P(x) x##x\n#define D(x) P(x)\n{}a{}",
        "D(".repeat(40),
        ")".repeat(40)
    );
    assert_one_error(&unit(&pasted), &["longer than the limit", "k.cl:3"]);
}

#[test]
fn an_include_cycle_is_refused() {
    let tree = [
        ("k.cl", "#include \"a.h\""),
        ("a.h", "#include \"b.h\"\n#include \"b.h\""),
        ("b.h", "#include \"a.h\""),
    ];
    assert_one_error(
        &files(&tree, Settings::default()),
        &["includes itself", "#pragma once", "included from k.cl:1"],
    );
}

#[test]
fn a_program_past_the_size_limit_is_refused() {
    let comment = format!("//{}", "x".repeat(1 << 20));
    let tree = [
        ("k.cl", &*"#include \"a.h\"\n".repeat(17)),
        ("a.h", &comment),
    ];
    assert_one_error(
        &files(&tree, Settings::default()),
        &["limit of 16 MiB", "k.cl:16"],
    );
}

#[test]
fn too_many_tokens_or_declarations_are_refused() {
    assert_one_error(
        &unit(&";".repeat(4_000_001)),
        &["more tokens than the limit", "k.cl:1"],
    );
    assert_one_error(
        &unit(&"int a;\n".repeat(100_001)),
        &["more declarations than the limit", "k.cl:100001"],
    );
}

#[test]
fn errors_are_capped_and_long_lines_are_not_quoted() {
    let unit = unit(
        &(0..500)
            .map(|n| format!("kernel void k{n}(bool b) {{}}"))
            .collect::<String>(),
    );
    assert_eq!((unit.errors.len(), unit.broken.len()), (51, 500));
    assert_eq!(messages(&unit)[50], "there are more errors than these 50");
    assert!(unit.errors[0].rendered.contains("at k.cl:1") && unit.errors[0].rendered.len() < 400);
}
