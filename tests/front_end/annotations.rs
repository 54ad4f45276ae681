//! The `//@` lines: what they mean, where they attach, and what is refused.

use ocl_core_ext_compiler::Settings;
use ocl_core_ext_compiler::contract::{
    Contract, Evaluator, Expr, Facts, NdRange, Role, Rounding, Supply,
};

use crate::reading::{assert_one_error, clean, messages, names, unit, with};

const KERNEL: &str = "#define TILE (2 * 8)\n#define UP(a, b) (((a) + (b) - 1) / (b))\nenum { THREE = 3 };\n@\n\
    kernel void k(global float *y, global const float4 *x, local int *scratch, int n, uchar m, float a, int3 v, image2d_t img) {}";

fn annotated(lines: &str) -> String {
    KERNEL.replace(
        '@',
        &lines
            .lines()
            .map(|line| format!("//@ {line}\n"))
            .collect::<String>(),
    )
}

#[track_caller]
fn contract(source: &str) -> Contract {
    clean(unit(source)).kernels.remove(0).contract
}

fn value(expr: &Expr) -> i128 {
    let memory = |len, bytes| Facts::Memory {
        len,
        bytes,
        alignment: 128,
    };
    let args = [
        memory(100, 400),
        memory(25, 400),
        memory(7, 28),
        Facts::integer(33),
        Facts::integer(5),
        Facts::Opaque,
        Facts::Integer {
            lanes: [1, 2, 3, 0],
        },
        Facts::Image {
            extent: [640, 480, 1],
        },
    ];
    let range = NdRange {
        rank: 2,
        offset: [9, 8, 0],
        global: [64, 32, 1],
        local: [16, 4, 1],
    };
    expr.evaluate(&args, &range).unwrap()
}

#[test]
fn expressions_know_parameters_macros_constants_and_work_sizes() {
    for (text, expected) in [
        ("len(y) - len(x) * 2 + len(scratch)", 57),
        ("UP(n, TILE)", 3),
        ("THREE * sizeof(float3) + CHAR_BIT", 56),
        ("min(n, m) + max(-n, ~m)", -1),
        ("v.x + v.y * v.s2", 7),
        ("width(img) - height(img)", 160),
        (
            "get_global_size(1) + get_local_size(0) + get_num_groups(THREE - 2) + get_global_offset(0) + get_work_dim()",
            67,
        ),
        ("m > 5 ? 1 / (m - 5) : (long)n << 40", 33 << 40),
        ("(uchar)257 + n * ULONG_MAX", 1 + 33 * i128::from(u64::MAX)),
    ] {
        let requires = &contract(&annotated(&format!("requires  {text} // why"))).requires[0];
        assert_eq!((value(requires), &*requires.text), (expected, text));
    }
}

#[test]
fn a_launch_names_the_rule_that_fails_and_ignores_faults_that_are_passed_over() {
    for (lines, message) in [
        ("requires n == 0 || 8 / n > 1", ""),
        ("requires !(n && 8 % n)\nrequires n ? 1 << 127 + m : m", ""),
        (
            "requires m == 5\nrequires n || m < get_local_size(0) - 1",
            "`k` requires `n || m < get_local_size(0) - 1`, but n = 0, m = 5, get_local_size(0) = 4",
        ),
        (
            "requires m && 1 + m / n",
            "`k` computes `m && 1 + m / n`, which divides by zero; m = 5, n = 0",
        ),
        (
            "requires (m << 126) >> 126 || 1",
            "`k` computes `(m << 126) >> 126 || 1`, which overflows; m = 5",
        ),
        (
            "n = m - 6\nrequires 1 >> n",
            "`k` computes `1 >> n`, which overflows; n = -1",
        ),
        (
            "m = get_global_size(0) * 32\nrequires m == 7",
            "`k` computes `get_global_size(0) * 32` as 256, which does not fit `uchar m`; get_global_size(0) = 8",
        ),
    ] {
        let contract = contract(&annotated(lines));
        let mut evaluator = Evaluator::new(&contract);
        evaluator.set(4, &Facts::integer(5));
        let range = NdRange {
            rank: 1,
            offset: [0; 3],
            global: [8, 1, 1],
            local: [4, 1, 1],
        };
        let violation = evaluator
            .prepare()
            .and_then(|()| evaluator.check(&range))
            .err();
        let found = violation.map(|violation| evaluator.explain(&contract, violation));
        assert_eq!(found.unwrap_or_default(), message);
    }
}

#[test]
fn sizes_set_the_rank_and_local_may_have_alternatives() {
    let sized = contract(&annotated(
        "global = [len(y), UP(n, 2)]\nlocal = [TILE, TILE] | [32, 8] | [64, _]\nexact",
    ));
    assert_eq!(
        (sized.rank, sized.rounding),
        (Some(2), Rounding::ExactGrouped)
    );
    assert_eq!(
        sized.global.iter().map(value).collect::<Vec<_>>(),
        [100, 17]
    );
    let shapes: Vec<Vec<_>> = sized
        .local
        .iter()
        .map(|shape| shape.iter().map(|axis| axis.as_ref().map(value)).collect())
        .collect();
    assert_eq!(
        shapes,
        [[Some(16), Some(16)], [Some(32), Some(8)], [Some(64), None]]
    );
    assert_eq!(contract(&annotated("dims 3")).rank, Some(3));
    assert_eq!(
        contract("//@ exact\nkernel void k() {}").rounding,
        Rounding::ExactFree
    );
}

#[test]
fn computed_parameters_come_after_those_that_they_use() {
    let computed = contract(&annotated(
        "len(scratch) = m * n\nm = get_local_size(0)\nn = len(y)\nglobal = [n]",
    ));
    let order: Vec<_> = computed
        .computed
        .iter()
        .map(|entry| (entry.param, entry.late))
        .collect();
    assert_eq!(order, [(3, false), (4, true), (2, true)]);
    assert!(
        computed.params[2..5]
            .iter()
            .all(|param| param.supply == Supply::Computed)
    );
}

#[test]
fn a_parameter_may_have_the_name_of_an_annotation() {
    let source = "#define width 9\n//@ in in, len\n//@ dims = len(in)\n//@ dims 1\n//@ exact = width(i) + width\n//@ exact\n//@ requires = 2\n\
        //@ requires requires < len(len)\n//@ optional len\n//@ static in, i\n\
        kernel void k(global int *in, int dims, int exact, int requires, global int *len, image1d_t i) {}";
    let named = contract(source);
    assert_eq!(
        (named.computed.len(), named.requires.len(), named.rank),
        (3, 1, Some(1))
    );
    assert_eq!(
        named.params[4].role,
        Role::Buffer {
            element: 4,
            written: false,
            constant: false,
            optional: true
        }
    );
    assert_eq!(
        (named.params[0].supply, named.params[5].supply),
        (Supply::Static, Supply::Static)
    );
}

#[test]
fn a_matrix_has_the_forms_of_opencv() {
    for (list, parts) in [
        ("", [0; 6]),
        ("()", [0; 6]),
        ("(a, b)", [0, 1, 2, 0, 0, 0]),
        ("(a, _, c, d)", [0, 1, 0, 0, 3, 4]),
        ("(a, b, c)", [1, 2, 3, 0, 0, 0]),
        ("(a, b, c, d, e, f)", [1, 2, 3, 4, 5, 6]),
    ] {
        let found = contract(&format!(
            "//@ matrix p{list}\nkernel void k(global uchar *p, int a, int b, int c, int d, int e, int f) {{}}"
        ));
        assert_eq!(
            found.matrices[0].parts.map(Option::unwrap_or_default),
            parts
        );
        assert!(
            (1..7)
                .all(|index| (found.params[index].supply == Supply::Matrix)
                    == parts.contains(&index))
        );
    }
}

#[test]
fn annotations_attach_through_macros_and_split_heads_but_not_from_skipped_branches() {
    let source = "#define PAIR(t) t help_##t() { return 0; } kernel void a_##t() {} kernel void b_##t() {}\n\
        //@ dims 1\nPAIR(int)\n\
        //@ dims 2\n#if 0\n//@ dims 3\nkernel\n#else\nkernel __attribute__((vec_type_hint(int)))\n#endif\nvoid split() {}\n\
        //@ dims 3\n#if 0\nkernel void gone() {}\n#endif\n//@{\n//@param x\n//@ }\nkernel void after() {} //@ dims 3\n\
        #define N 3\n//@ dims N\nkernel void timely() {\n#undef N\n#define N 1\n}";
    let unit = clean(unit(source));
    assert_eq!(names(&unit), ["a_int", "b_int", "split", "after", "timely"]);
    let ranks: Vec<_> = unit
        .kernels
        .iter()
        .map(|kernel| kernel.contract.rank)
        .collect();
    assert_eq!(ranks, [Some(1), Some(1), Some(2), None, Some(3)]);
}

#[test]
fn the_settings_add_lines_and_their_faults_are_quoted() {
    let given = |lines: &str| Settings {
        annotate: vec![("k".into(), lines.into())],
        ..Settings::default()
    };
    let unit = clean(with(
        &annotated("dims 1"),
        given("n = len(y)\r\n\n  //@ global = [n / TILE]"),
    ));
    assert_eq!(
        (
            unit.kernels[0].contract.computed.len(),
            value(&unit.kernels[0].contract.global[0])
        ),
        (1, 2)
    );
    assert_one_error(
        &with(&annotated(""), given("exact\nn = len(z)")),
        &["annotate(k):2:9", "unknown name `z`"],
    );
}

#[test]
fn contradictions_are_refused_with_a_caret() {
    let deep = format!("requires {}n{}", "n + (".repeat(65), ")".repeat(65));
    for (lines, message) in [
        (
            "dims 2\nglobal = [n]",
            "this has 1 dimension, but the annotation before it has 2",
        ),
        ("local = [1, 2] | [3]", "this has 1 dimension"),
        ("dims 4", "`dims` takes 1, 2 or 3"),
        ("global = [1, 1, 1, 1]", "at most 3"),
        ("global = [n]\nglobal = [n]", "already has a `global`"),
        ("global = [_]", "only a local size"),
        ("local = [TILE - 16]", "a local size cannot be 0"),
        ("n = 1\nn = 2", "`n` is already computed"),
        ("n = m\nm = n + 1", "`n` needs `m` needs `n`"),
        ("global = [get_local_size(0)]", "decides the work sizes"),
        (
            "n = get_num_groups(0)\nlocal = [n]",
            "`local` decides the work sizes, but `n` depends on them",
        ),
        ("n = 1.5", "`1.5` is not an integer"),
        ("n = M_PI_F", "`M_PI_F` is not an integer"),
        ("n = (float)m", "cannot hold a cast"),
        ("requires a > 0", "`float a` is not an integer"),
        ("requires y > 0", "`len(y)` is its number of elements"),
        ("requires v.w", "not one of the first four lanes"),
        (
            "requires len(n)",
            "`len` takes one parameter that is a pointer",
        ),
        ("requires depth(img)", "a third axis"),
        ("requires get_local_size(3)", "an axis: 0, 1 or 2"),
        ("requires lem(y)", "did you mean `len`?"),
        ("requires len(scrach)", "did you mean `scratch`?"),
        (
            "requires n = 1",
            "expected the end of the annotation, but found `=`",
        ),
        ("requires 1 / 0", "`1 / 0` divides by zero"),
        ("require n", "did you mean `requires`?"),
        ("globl = [n]", "did you mean `global`?"),
        ("nn = 1", "did you mean `n`?"),
        ("m = 256", "256 does not fit `uchar m`"),
        ("a = 1", "only an integer can be computed"),
        ("len(y) = 4", "only the length of a `local` pointer"),
        ("in scratch", "`in` takes a `global` or `constant` pointer"),
        ("static n\nn = 1", "`n` is already `static`"),
        ("matrix y(n)", "this has 1"),
        ("matrix y(n, a)", "the parts of a matrix are integers"),
        (
            "matrix y(n, m)\nmatrix x(n, _)",
            "`n` is already part of a matrix",
        ),
        (&deep, "deeper than the limit of 64"),
    ] {
        let unit = unit(&annotated(lines));
        assert_one_error(&unit, &[message, "k.cl:", "^"]);
        assert_eq!(unit.broken, ["k"]);
    }
}

#[test]
fn a_required_size_binds_the_annotations() {
    let source = |line: &str| {
        format!("//@ {line}\nkernel __attribute__((reqd_work_group_size(8, 4, 1))) void k() {{}}")
    };
    assert_one_error(
        &unit(&source("local = [8, 8]")),
        &["this local size is 8, but `reqd_work_group_size` says 4"],
    );
    assert_one_error(&unit(&source("dims 1")), &["is (8, 4, 1)"]);
    assert_eq!(
        contract(&source("local = [8, _]")).local[0][1]
            .as_ref()
            .map(value),
        Some(4)
    );
}

#[test]
fn an_annotation_above_anything_else_is_refused() {
    let unit =
        unit("//@ dims 1\n//@ exact\nvoid helper() {}\nkernel void k() {\n//@ exact\n}\n//@ exact");
    assert_eq!(
        messages(&unit),
        ["this annotation is not above a kernel"; 3]
    );
}
