//! What a checked binding says of code that is not OpenCL C, and of code that is but cannot be followed.

use ocl_core_ext_compiler::{Embedded, Input, Part, Settings, Unit, survey};

use crate::reading::{assert_one_error, clean, errors, messages, names, unit, with};

const BODIES: &str = include_str!("../cases/mistakes/bodies.cl");

fn checked(source: &str) -> Unit {
    with(
        source,
        Settings {
            checked: true,
            ..Settings::default()
        },
    )
}

fn in_kernel(body: &str) -> String {
    let (before, body) = body.split_once('§').unwrap_or(("", body));
    format!("{before}\nkernel void k(global float *y, int n) {{\n{body}\n}}")
}

#[test]
fn each_mistake_has_its_own_error_and_none_advises_unsafe() {
    let unit = checked(BODIES);
    assert_eq!(
        messages(&unit),
        [
            "expected `;` after this, but found `}`",
            "unknown function `sqrtf`",
            "unknown name `idz`",
            "`float4` cannot be assigned to `float`",
            "`max(float, int)` is ambiguous: several forms fit it equally well",
            "`atomic_add(global float *, float)` is ambiguous: several forms fit it equally well",
            "`%` does not apply to `float` and `int`",
            "`global float *` cannot initialize `private float *`",
        ]
    );
    let errors = errors(&unit);
    assert!(
        errors
            .iter()
            .all(|error| error.contains('^') && !error.contains("unsafe")),
        "{errors:#?}"
    );
    assert!(
        errors[1].contains("did you mean `sqrt`?") && errors[2].contains("did you mean `idx`?")
    );
    assert!(unit.refusals.iter().all(|refusal| refusal.is_mistake));
}

#[test]
fn the_bodies_of_an_unsafe_binding_are_never_an_error() {
    assert_eq!(names(&clean(unit(BODIES))).len(), 8);
    let odd = "kernel void raw(read_only image2d_t i) { @ $ ) ^{ \"a\" ] } } kernel void k(global int *p) { *p = 1; }";
    assert_eq!(names(&clean(unit(odd))), ["raw", "k"]);
    let unchecked = names(&unit(BODIES)).into_iter().map(String::from).collect();
    clean(with(
        BODIES,
        Settings {
            checked: true,
            unchecked,
            ..Settings::default()
        },
    ));
}

#[test]
fn several_mistakes_in_one_kernel_come_in_one_pass_and_each_once() {
    let unit = checked(&in_kernel(
        "int a = 1\nflaot b = 2; y[a] = b + idz + idz; y->x = 1; n = (int2)(1, 2, 3).x;",
    ));
    assert_eq!(
        messages(&unit),
        [
            "expected `;` after this, but found `flaot`",
            "unknown type `flaot`",
            "unknown name `idz`",
            "`float` has no member `x`",
            "`int2` has 2 lanes, but is given 3",
        ]
    );
}

#[test]
fn a_mistake_in_a_macro_is_shown_where_it_is_written_and_where_it_is_used() {
    let unit = checked(&in_kernel(
        "#define HALVE(v) ((v) >> 1)\n§y[0] = HALVE(y[1]);",
    ));
    assert_one_error(
        &unit,
        &[
            "`>>` does not apply to `float` and `int`",
            "k.cl:1:23",
            "in the macro used here",
        ],
    );
}

#[test]
fn statements_and_declarations_are_judged() {
    for (body, words) in [
        ("break;", "`break` stands outside a loop"),
        (
            "switch (n) { case 1: case 2 - 1: break; }",
            "two cases for 1",
        ),
        ("goto end;", "no label `end`"),
        ("return 1;", "returns nothing"),
        ("int n;", "`n` is declared twice"),
        ("float t[n];", "`n` is not an integer constant"),
        ("local int t = 0;", "cannot have an initializer"),
        (
            "const int c = 1; c++;",
            "`++` cannot change `c`, which is `const`",
        ),
        ("y[WIDTH] = 0;", "give it with `define(WIDTH = …)`"),
        (
            "struct P { int first; }; § struct P p = { .frist = 1 };",
            "has no member `frist`",
        ),
        (
            "struct P { int first; }; § struct P p; p.frist = 1;",
            "did you mean `first`?",
        ),
        (
            "int f(int a, int b) { return a; } § f(1);",
            "`f` takes 2 arguments, but is given 1",
        ),
        (
            "int f(int a); float f(int a) { return a; } § f(1);",
            "declared earlier with other types",
        ),
        (
            "void f(void) { later(); } void later(void) {} § f();",
            "declared before it is called",
        ),
    ] {
        let unit = checked(&in_kernel(body));
        assert_one_error(&unit, &[words, "^"]);
        assert!(!errors(&unit)[0].contains("unsafe"), "{body}");
    }
}

#[test]
fn what_is_valid_but_not_modelled_is_no_mistake_and_advises_unsafe() {
    for body in [
        "n = __builtin_clz(n);",
        "n = intel_sub_group_shuffle(n, 0);",
        "long long wide = n;",
        "__attribute__((overloadable)) int f(int a) { return a; } § f(n);",
    ] {
        let parts = vec![Part::Text {
            name: "k.cl".into(),
            text: in_kernel(body),
        }];
        assert_eq!(
            survey(
                &Input {
                    parts,
                    ..Input::default()
                },
                &Embedded(&[])
            )
            .mistakes,
            []
        );
        assert_one_error(&checked(&in_kernel(body)), &["`unsafe`", "^"]);
    }
}

#[test]
fn what_only_some_devices_build_is_left_to_the_driver_and_found_by_a_survey() {
    for body in [
        "y[0] = max(y[1], 0.0);",
        "y[0] = sqrt(n);",
        "const int one = 1; § y[one] = 0;",
        "register int r = 0;",
    ] {
        clean(checked(&in_kernel(body)));
        let parts = vec![Part::Text {
            name: "k.cl".into(),
            text: in_kernel(body),
        }];
        assert_eq!(
            survey(
                &Input {
                    parts,
                    ..Input::default()
                },
                &Embedded(&[])
            )
            .mistakes
            .len(),
            1,
            "{body}"
        );
    }
}

#[test]
fn a_pointer_is_generic_from_version_2_on() {
    let source = in_kernel("void set(float *p) { *p = 1; } § set(y);");
    assert_one_error(&checked(&source), &["-cl-std=CL2.0"]);
    for version in ["-cl-std=CL2.0", "-cl-std=CL3.0"] {
        clean(with(
            &source,
            Settings {
                checked: true,
                options: version.into(),
                ..Settings::default()
            },
        ));
    }
}

#[test]
fn only_the_code_that_a_kernel_reaches_is_judged() {
    clean(checked(&in_kernel(
        "int broken(void) { return idz; } constant flaot c = 1; § y[0] = 1;",
    )));
    assert_one_error(
        &checked(&in_kernel(
            "int broken(void) { return idz; } § y[0] = broken();",
        )),
        &["`idz`"],
    );
}
