//! The stack that private memory takes.

use ocl_core_ext::{Buffer, DeviceKind, Program, Source, args};
use ocl_core_ext_compiler::contract::{Evaluator, NdRange};

use crate::rig::{arguments, assert_refused, contract_of, kernel, queue, verdict};

fn group_of(items: usize) -> NdRange {
    NdRange {
        rank: 1,
        offset: [0; 3],
        global: [items, 1, 1],
        local: [items, 1, 1],
    }
}

/// The most items that a group of this kernel may have, up to 4096.
fn most_items(body: &str) -> usize {
    let contract = contract_of(&kernel(body));
    let args = arguments(1 << 20, [0; 3]);
    let fits = |&items: &usize| verdict(&contract, &args, &group_of(items)).is_ok();
    (1..=4096).rfind(fits).unwrap()
}

/// PoCL overflows its stack on the first of these, in a group of 4096.
#[test]
fn vectors_that_outlast_a_barrier_and_the_gaps_of_an_alignment_take_stack() {
    let vectors: String = (0..20)
        .map(|index| format!("long16 v{index} = x;"))
        .collect();
    // The parameters, `x` and `y` take 36 bytes.
    let waits = format!("{vectors} barrier(CLK_LOCAL_MEM_FENCE);");
    assert_eq!(most_items(&waits), (1 << 20) / (20 * 128 + 36));
    assert_eq!(most_items(&vectors), 4096);
    let aligned = ["p", "q", "r"]
        .map(|name| format!("volatile int {name}[2] __attribute__((aligned(128)));"));
    let aligned = &(aligned.concat() + "barrier(CLK_LOCAL_MEM_FENCE);");
    assert_eq!(most_items(aligned), (1 << 20) / (3 * 128 + 36));
}

/// Without optimisation, each variable that the library added for a `return` would keep its own room.
#[test]
fn early_returns_of_a_struct_take_no_stack() {
    let returns: String = (0..64)
        .map(|case| format!("if (c == {case}) return *p;"))
        .collect();
    let queue = queue();
    // NVIDIA's compiler takes minutes over such large copies, whoever writes them.
    let is_gpu = queue.device().info().kind == DeviceKind::Gpu;
    let length = if is_gpu { 1 << 8 } else { 1 << 16 };
    let source = format!(
        "typedef struct {{ int v[{length}]; }} S; S f(global S *p, int c) {{ {returns} return *p; }}
        kernel void k(global int *a, int c) {{ a[0] = f((global S *)a, c).v[c & 63] + 1; }}"
    );
    let program = Program::build_checked(&queue, &Source::new(source), "-cl-opt-disable");
    let mut a = Buffer::from_slice(&queue, &Vec::from_iter(0..1 << 16)).unwrap();
    let k = program.unwrap().kernel("k").unwrap();
    args!(k, &mut a, 9).run(1, [1], [1], true).unwrap();
    assert_eq!(a.to_vec().unwrap()[0], 10);
}

#[test]
fn structs_that_no_variable_holds_and_arrays_that_no_item_reaches_take_stack() {
    assert_refused(
        "more than 1 MiB",
        &[
            "struct B { int v[1 << 22]; }; struct B f(global struct B *p) { return *p; } §
            a[0] = f((global struct B *)a).v[x];",
            "struct B { int v[1 << 22]; }; §
            global struct B *p = (global struct B *)a; a[0] = (x ? p[0] : p[1]).v[x];",
            "if (get_global_id(0) >> 50) { volatile int big[1 << 26]; big[x] = 1; }",
            "void f(int i) { volatile int big[1 << 26]; big[i] = 1; } § if (get_global_id(0) >> 50) f(x);",
        ],
    );
}

#[test]
fn structs_in_code_that_no_item_reaches_take_stack() {
    let big = "struct B { int v[1 << 22]; }; struct B f(global struct B *p) { return *p; }";
    for dead in [
        "a[0] = f(p).v[x];",
        "a[0] = (x ? p[0] : p[1]).v[x];",
        "a[0] = (x ? *(1 + p) : 1[p]).v[x];",
        "a[0] = (*(x ? NULL : p) = p[1]).v[x];",
        "a[0] = (x, *&p[0]).v[x];",
    ] {
        let body = format!(
            "{big} § global struct B *p = (global struct B *)a; if (get_global_id(0) >> 50) {dead}"
        );
        assert_refused("more than 1 MiB", &[&body]);
    }
    assert_refused(
        "more than 1 MiB",
        &[
            "void f(int i) { volatile int big[1 << 26]; goto set; set: big[i] = 1; } §
        if (get_global_id(0) >> 50) f(x);",
        ],
    );
}

#[test]
fn the_copy_of_a_volatile_struct_takes_stack() {
    let big = "struct B { int v[1 << 22]; }; § volatile global struct B *p = (global struct B *)a;";
    assert_refused("more than 1 MiB", &[&format!("{big} (void)p[0];")]);
    assert_eq!(
        most_items(&format!("{big} if (n) p[0].v[1] = (*p).v[0];")),
        4096
    );
}

#[test]
fn the_copy_of_a_struct_in_a_union_takes_stack() {
    let body = "struct B { int v[4096]; }; union U { char c; struct B b; }; §
        if (in[0]) *(global struct B *)a = ((global const union U *)in)->b;";
    assert_eq!(most_items(body), (1 << 20) / (2 * 4 * 4096));
}

#[test]
fn the_spare_place_of_a_private_pointer_takes_stack() {
    let body = "struct B { int v[1024]; }; § struct B *p = 0; if (in[0]) *(global struct B *)a = p[in[1]];";
    assert_eq!(most_items(body), (1 << 20) / 4096);
}

#[test]
fn what_has_an_address_takes_stack_in_a_function_that_never_pauses() {
    let calls = "f(a, in[0]);".repeat(4);
    for (bytes, function) in [
        (128, "long16 v = i; a[0] = ((int *)&v)[i & 31] = 1;"),
        (128, "volatile long16 v = i; a[0] = v.s0;"),
        (128, "long *p = 0; a[0] = vload16(i, p).s0;"),
        (128, "a[0] = any(((global union U *)a)[i].v);"),
        (3 * 96, "struct P s = {a, a, a}, *t = &s; t->p[i] = 1;"),
    ] {
        let body = format!(
            "union U {{ char c; long16 v; }}; struct P {{ global int *p, *q, *r; }};
            void f(global int *a, int i) {{ {function} }} § {calls}"
        );
        assert!(most_items(&body) <= (1 << 20) / (4 * bytes), "{function}");
    }
}

#[test]
fn an_array_of_pointers_takes_the_stack_that_its_checked_form_needs() {
    let body = "global int *p[100]; p[in[0]] = a; *p[in[0]] = 1;";
    assert_eq!(most_items(body), (1 << 20) / (100 * 96));
}

#[test]
fn a_device_without_a_stack_takes_any_group() {
    let contract = contract_of(&kernel("volatile int t[4096]; t[0] = 1;"));
    let (args, range) = (arguments(1, [0; 3]), group_of(1024));
    assert!(verdict(&contract, &args, &range).is_err());
    let mut evaluator = Evaluator::new(&contract);
    evaluator.lift_stack_limit();
    assert!(evaluator.prepare().and(evaluator.check(&range)).is_ok());
}
