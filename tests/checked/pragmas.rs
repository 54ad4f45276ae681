//! Pragmas that a pass may move, or that a compiler may read otherwise.

use crate::canaries::assert_gives;
use crate::rig::{assert_refused, queue};

#[test]
fn a_pragma_that_packs_holds_where_it_was_written_or_is_refused() {
    let (pack, record) = ("_Pragma(\"pack(1)\")", "struct S { char c; int x; };");
    assert_gives(&[(
        &[5, 5],
        &format!(
            "{pack} {record} _Pragma(\"pack()\") _Pragma(\"unroll\") for (int i = 0; i < 2; i++) a[i] = sizeof(struct S);"
        ),
    )]);
    assert_refused(
        "`#pragma pack` within",
        &[
            &format!("a[0] = sizeof(({{ {pack} 1; }})); {record}"),
            &format!("if (x) {pack} {{ barrier(CLK_LOCAL_MEM_FENCE); {record} }}"),
        ],
    );
}

#[test]
fn a_loops_pragma_does_no_harm_wherever_it_stands() {
    let (unroll, other) = (
        "\n#pragma unroll",
        "\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
    );
    for advice in [
        format!("{unroll} {other}"),
        format!("int t = {unroll}\n1; {other}"),
        format!("{unroll}\nagain: {other}"),
        format!("enum {{ ROUNDS = 2 }}; § {unroll} ROUNDS\n"),
    ] {
        let body = format!(
            "{advice} for (int i = 0; i < 2; i++) a[i] = n; a[2] = sizeof(struct {{ char c; int i; }});"
        );
        assert_gives(&[(&[5, 5, 8], &body)]);
    }
}

#[test]
fn a_pragma_that_a_compiler_may_read_as_other_tokens_is_refused() {
    for pragma in [
        "#pragma unroll sizeof(({ _Pragma(\"pack(1)\") 1; }))",
        "_Pragma(\"OPENCL EXTENSION cl_khr_fp64 : enable '\\\\ \")",
        "#define SAME(x) x\n#pragma unroll 1 SAME(?)SAME(?)' sizeof(enum { N = 6 })",
        "#define QUOTE '\n#pragma unroll QUOTE ' * 0 + sizeof(enum { N = 6 }) + 0 * ' QUOTE",
        "#define QUOTE \"\n#pragma unroll sizeof QUOTE \" + sizeof(enum { N = 6 }) + sizeof \" QUOTE",
    ] {
        let body = format!("\n{pragma}\nfor (int i = 0; i < 2; i++) a[i] = n;");
        assert_refused("pragma", &[&body]);
    }
}

#[test]
fn a_pragma_after_a_kernel_leaves_its_floats_alone() {
    let followed = |pragma| {
        format!(
            "float f = 16777216.0f + in[4]; a[in[4]] = (f + 1.0f) - f + 1; }}\n#pragma {pragma}\nvoid later(void) {{"
        )
    };
    if queue().device().name().contains("NVIDIA") {
        eprintln!("leaves out `eval_method`, which NVIDIA's compiler lacks");
    } else {
        assert_gives(&[(&[1], &followed("clang fp eval_method(double)"))]);
    }
    assert_refused(
        "an infinity or a NaN",
        &[&followed("float_control(precise, off)")],
    );
}
