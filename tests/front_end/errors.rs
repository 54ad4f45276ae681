//! What a user reads when the source has a fault.

use ocl_core_ext_compiler::{Disk, Input, Part, Settings, read};

use crate::reading::{assert_one_error, errors, files, messages, names, unit};

#[test]
fn an_error_quotes_its_line_with_a_caret_and_the_nearest_name() {
    let unit = unit("\nkernel void saxpy(global flaot *y, float a) {}");
    let expected = "\
unknown type `flaot`
  ┌─ k.cl:2:26
  │
2 │ kernel void saxpy(global flaot *y, float a) {}
  │                          ^^^^^
  │
  = did you mean `float`?";
    assert_eq!(errors(&unit), [expected]);
}

#[test]
fn a_fault_in_a_macro_or_a_header_shows_where_it_was_written_and_used() {
    let tree = [
        ("k.cl", "#include \"a.h\"\n\nkernel void k(COUNT) {}"),
        ("a.h", "#define COUNT size_t n"),
    ];
    assert_one_error(
        &files(&tree, Settings::default()),
        &["a.h:1:15", "k.cl:3:15", "in the macro used here"],
    );
    let tree = [
        ("k.cl", "\n#include \"a.h\""),
        ("a.h", "#include \"b.h\""),
        ("b.h", "kernel void k(bool b) {}"),
    ];
    assert_one_error(
        &files(&tree, Settings::default()),
        &["b.h:1:15", "included from a.h:1", "included from k.cl:2"],
    );
    assert_one_error(
        &unit("#line 40 \"made.cl\"\n\nkernel void k(bool b) {}"),
        &["made.cl:41:15"],
    );
    for marker in ["#line 0", "# 0"] {
        assert_one_error(
            &unit(&format!("{marker} \"made.cl\"\nkernel void k(bool b) {{}}")),
            &["`bool`", "made.cl:0"],
        );
    }
}

#[test]
fn all_faults_come_in_one_pass_in_order_and_spare_the_other_kernels() {
    let unit = unit(
        "//@ requires len(p) > 0\n//@ dims 9\nkernel void a(global REAL *p, bool b, REAL c) {}\nkernel void good() {}\n\
         kernel void b(int x y) {}\nkernel void c() { if (1 { } }\nkernel void d() { {\n}\nkernel void last(int n) {}",
    );
    assert_eq!(
        messages(&unit),
        [
            "`dims` takes 1, 2 or 3",
            "unknown type `REAL`",
            "the parameter `b` is a `bool`, which a kernel cannot take by value",
            "expected `,` or `)`, but found `y`",
            "this `{` is never closed",
        ]
    );
    assert_eq!(names(&unit), ["good", "c", "last"]);
    assert_eq!(unit.broken, ["b", "d", "a"]);
}

#[test]
fn each_fault_gives_one_error_that_names_it() {
    for (source, message) in [
        (
            "kernel void k(float *p) {}",
            "must point to `global`, `constant` or `local` memory",
        ),
        ("kernel void k(global float p) {}", "is a `*` missing?"),
        ("kernel void k(global int **p) {}", "a pointer to a pointer"),
        (
            "kernel void k(global local int *p) {}",
            "contradicts an earlier qualifier",
        ),
        ("kernel void k(globl int *p) {}", "did you mean `global`?"),
        ("kernal void k() {}", "did you mean `kernel`?"),
        ("kernel k(int a) {}", "must return `void`"),
        ("kernel int k() {}", "must return `void`"),
        (
            "kernel void k(event_t e) {}",
            "`event_t`, which is not supported",
        ),
        (
            "kernel void k(long long n) {}",
            "`long long` is not a type of OpenCL C",
        ),
        ("kernel void k(int a, int a) {}", "two parameters named `a`"),
        (
            "kernel void k(int a int b) {}",
            "expected `,` or `)`, but found `int`",
        ),
        ("kernel void k(int a,) {}", "expected a type, but found `)`"),
        (
            "kernel void k(int a {}\nkernel void l() {}",
            "this `(` is never closed",
        ),
        (
            "kernel void k() {}}\nkernel void l() {}",
            "this `}` closes nothing",
        ),
        ("kernel void k() {} kernel void k() {}", "defined twice"),
        (
            "kernel __attribute__((reqd_work_group_size(N, 1, 1))) void k() {}",
            "define(N = …)",
        ),
        (
            "struct s { int a; }; kernel void k(s a) {}",
            "write `struct s`",
        ),
        (
            "kernel void k(global struct s *p) {}",
            "`struct s` is not defined",
        ),
        (
            "struct s { struct s a; }; kernel void k(struct s a) {}",
            "holds itself",
        ),
        (
            "struct s { int a : 2; }; kernel void k(struct s a) {}",
            "no bit-fields",
        ),
        (
            "struct s {}; kernel void k(global struct s *a) {}",
            "is empty",
        ),
        (
            "struct s { bool b[2]; }; kernel void k(struct s a) {}",
            "`a` holds a `bool`",
        ),
        (
            "typedef struct { int a int b; } t; kernel void k(t a) {} kernel void l(t a) {}",
            "expected `;`, but found `int`",
        ),
        (
            "typedef struct { int a; } t\nkernel void k(t a) {}",
            "expected `;`, but found `kernel`",
        ),
        (
            "typedef float 4 t; kernel void k(t a) {}",
            "expected a name, but found `4`",
        ),
        (
            "typedef struct { int a; } particle; kernel void k(partical a) {}",
            "did you mean `particle`?",
        ),
        (
            "#include \"types.h\"\nkernel void k(real a) {}",
            "cannot find the included file `types.h`",
        ),
        (
            "#ifndef T\n#error give T\n#endif\nkernel void k(T a) {}",
            "#error give T",
        ),
        ("#ifndef cl_nv_x\n#error no\n#endif", "`assume(…)`"),
        (
            "#defne T int\nkernel void k(T a) {}",
            "did you mean `define`?",
        ),
        (
            "#define P(a, b) a b\nkernel void k(P(int), int c) {}",
            "takes 2 arguments, but is given 1",
        ),
        (
            "#define P(a) a\nkernel void k() { P(1; }",
            "the arguments of `P` lack their `)`",
        ),
        ("#define P(a) a ## +\nP(x) P(x);", "do not make one token"),
        ("#define P(a) #b", "must be followed by a parameter"),
        ("#if 1\nkernel void k() {}", "has no `#endif`"),
        ("typedef int t; ```\nkernel void k(t a) {}", "a stray ```"),
        ("#endif", "has no `#if`"),
        ("#if 1\n#else\n#else\n#endif", "cannot follow `#else`"),
        ("#if 1 +\n#endif", "expected an integer expression"),
        ("#if 1 / 0\n#endif", "divides by zero"),
        (
            "#if sizeof(int) == 4\n#endif",
            "`sizeof` is not a function-like macro",
        ),
        ("#pragma pack(3)", "is not understood"),
        (
            "kernel void k() { /* open }",
            "this comment is never closed",
        ),
    ] {
        assert_one_error(&unit(source), &[message, "k.cl:", "^"]);
    }
}

#[test]
fn a_root_that_cannot_be_read_is_one_error() {
    for (path, reason) in [
        ("tests/absent.cl", "there is no such file"),
        ("tests/cases", "not a regular file"),
    ] {
        let settings = Settings {
            only: Some(vec!["k".into()]),
            ..Settings::default()
        };
        assert_one_error(
            &read(
                &Input {
                    parts: vec![Part::File(path.into())],
                    settings,
                },
                &Disk::default(),
            ),
            &[path, reason],
        );
    }
}

#[test]
fn a_control_character_is_named_and_never_reaches_the_terminal() {
    let unit = unit("\x1b[32mtypedef int t;\nkernel void k(t a) {}");
    assert_one_error(&unit, &["a stray `\\u{1b}`", "k.cl:1:1"]);
    assert!(!errors(&unit)[0].contains('\x1b'));
}
