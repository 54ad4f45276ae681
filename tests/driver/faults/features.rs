//! Images, and what later versions of OpenCL C add, in checked kernels.

use ocl_core_ext::pixel::R;
use ocl_core_ext::{Buffer, Image2d, Kernel, Program, Queue, Result, Source, args};

use crate::rig::{assert_invalid, has, queue};

fn checked(queue: &Queue, options: &str, text: &str) -> Result<Kernel> {
    Program::build_checked(queue, &Source::new(text), options)?.kernel("k")
}

/// Whether the driver builds a statement as OpenCL C 3.0.
fn builds(queue: &Queue, statement: &str) -> bool {
    let source = Source::new(format!("kernel void k(global int *a) {{ {statement}; }}"));
    // SAFETY: it is never launched.
    has(
        unsafe { Program::build(queue, &source, "-cl-std=CL3.0") }.is_ok(),
        statement,
    )
}

#[test]
fn coordinates_from_memory() -> Result<()> {
    let queue = queue();
    let text =
        "kernel void k(write_only image2d_t to, read_only image2d_t from, global const int *at) {
        write_imagef(to, (int2)(at[0], at[1]), read_imagef(from, (int2)(at[2], at[3])));
    }";
    let (k, from) = (
        checked(&queue, "", text)?,
        Image2d::<R<f32>>::from_slice(&queue, [3, 1], &[1.0, 2.0, 3.0])?,
    );
    let mut to = Image2d::<R<f32>>::zeros(&queue, [1, 2])?;
    let mut copy =
        |at: [i32; 4]| args!(k, &mut to, &from, &Buffer::from_slice(&queue, &at)?).run_task(true);
    assert_invalid(
        copy([0, 2, 0, 0]),
        &["wrote the image `to` with y = 2", "its height is 2"],
    );
    assert_invalid(
        copy([0, 0, -1, 0]),
        &["read the image `from` with x = -1", "its width is 3"],
    );
    copy([0, 1, 2, 0])?;
    assert_eq!(to.to_vec()?[1], 3.0);
    Ok(())
}

/// Launches a body on one group of 4 items, with 4 zeros in `a`.
fn in_group(queue: &Queue, body: &str) -> Result<Vec<i32>> {
    let text = format!(
        "void set(int *p) {{ *p = 1; }} kernel void k(global int *a, int n) {{ int x = get_global_id(0); {body} }}"
    );
    let mut a = Buffer::<i32>::zeros(queue, 4)?;
    args!(checked(queue, "-cl-std=CL3.0", &text)?, &mut a, 3i32).run(1, [4], [4], true)?;
    a.to_vec()
}

#[test]
fn atomics_of_c11() -> Result<()> {
    let (queue, add) = (queue(), |at| {
        format!(
            "atomic_fetch_add_explicit((global atomic_int *)a + {at}, 2, memory_order_relaxed, memory_scope_work_group);"
        )
    });
    if builds(&queue, &add("0")) {
        assert_eq!(in_group(&queue, &add("a[3] + 1"))?, [0, 8, 0, 0]);
        assert_invalid(in_group(&queue, &add("a[3] + 4")), &["wrote `a[4]`"]);
    }
    Ok(())
}

/// Intel's vectoriser crashes on such arguments, although all items of the group give the same.
#[test]
fn arguments_of_a_groups_function_may_come_from_an_id() -> Result<()> {
    let queue = queue();
    let copy = "local int own[4]; own[x] = x + 1; barrier(CLK_LOCAL_MEM_FENCE);
        event_t e = async_work_group_copy(a + get_global_id(0) / 8 * 8, own, x < 8 ? 3 : 2, 0); wait_group_events(1, &e);";
    assert_eq!(in_group(&queue, copy)?, [1, 2, 3, 0]);
    for barrier in [
        "sub_group_barrier(TEST ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE)",
        "sub_group_barrier(CLK_LOCAL_MEM_FENCE, TEST ? memory_scope_work_group : memory_scope_device)",
        "work_group_barrier(CLK_LOCAL_MEM_FENCE, TEST ? memory_scope_work_group : memory_scope_device)",
    ] {
        if builds(&queue, &barrier.replace("TEST", "1")) {
            let body = format!("{}; a[x] = x;", barrier.replace("TEST", "x < 8"));
            assert_eq!(in_group(&queue, &body)?, [0, 1, 2, 3]);
        }
    }
    Ok(())
}

#[test]
fn generic_pointers() -> Result<()> {
    let queue = queue();
    if builds(&queue, "int *p = a") {
        let body = "int own = 0; local int t[4]; set(x & 1 ? (int *)&own : (int *)(t + x)); set(a + x * a[x] + x); a[x] += own;";
        assert_eq!(in_group(&queue, body)?, [1, 2, 1, 2]);
        let either = "int own[2] = {0, 0}; int *p = x & 1 ? (int *)own : (int *)(a + x); set(p + a[x]); a[x] += 2 * own[0];";
        assert_eq!(in_group(&queue, either)?, [1, 2, 1, 2]);
        assert_invalid(
            in_group(&queue, "int own[2]; set(own + n + a[0]);"),
            &["wrote `own[3]`"],
        );
        assert_invalid(
            in_group(&queue, "int *p = a + a[0]; *(local int *)p = 1;"),
            &["wrote `a[0]`"],
        );
    }
    Ok(())
}

#[test]
fn functions_of_a_work_group() -> Result<()> {
    let queue = queue();
    if builds(&queue, "*a = work_group_reduce_add(1)") {
        assert_eq!(
            in_group(
                &queue,
                "a[work_group_scan_exclusive_add(1)] = work_group_reduce_add(x);"
            )?,
            [6; 4]
        );
        assert_eq!(
            in_group(&queue, "a[x] = work_group_broadcast(x + 5, n + 1000);")?,
            [5; 4]
        );
        assert_eq!(
            in_group(&queue, "if (x < n) a[x] = work_group_reduce_add(x);")?,
            [3, 3, 3, 0]
        );
    }
    Ok(())
}

#[test]
fn functions_of_a_sub_group() -> Result<()> {
    let queue = queue();
    if builds(&queue, "*a = sub_group_reduce_add(1)") {
        // Rusticl gives the full size also for a sub-group that the four items do not fill.
        let body = "a[x] = (sub_group_reduce_add(1) == min(get_sub_group_size(), 4u)) & (sub_group_scan_exclusive_add(1) == get_sub_group_local_id());";
        assert_eq!(in_group(&queue, body)?, [1; 4]);
    }
    Ok(())
}

/// A second build of the program would count from the start again.
#[test]
fn a_variable_of_the_program_lasts_through_every_kind_of_launch() -> Result<()> {
    let queue = queue();
    if !builds(&queue, "static global int count = 0; a[0] = count++") {
        return Ok(());
    }
    let source = Source::new(
        "global int count = 70;
        kernel void k(global int *a, int n) {
            int x = get_global_id(0);
            if (x == 0 && get_global_id(1) == 0) a[n * n % 7] = ++count;
        }",
    );
    // SAFETY: no launch below gives an index past 1.
    let vouched = unsafe { Program::build(&queue, &source, "-cl-std=CL3.0") }?;
    for program in [
        Program::build_checked(&queue, &source, "-cl-std=CL3.0")?,
        vouched,
    ] {
        program.to_binary()?;
        let (k, mut a) = (program.kernel("k")?, Buffer::<i32>::zeros(&queue, 2)?);
        args!(k, &mut a, 0i32).run(1, [4], [4], true)?;
        args!(k, &mut a, 0i32).run(1, [3], [2], true)?;
        args!(k, &mut a, 6i32)
            .run(3, [3, 3, 1], [2, 2, 2], true)
            .and_then(|()| a.fill(0))?;
        args!(k, &mut a, 0i32).run(3, [1, 1, 1], [2, 2, 2], true)?;
        assert_eq!(a.to_vec()?, [74, 0]);
    }
    Ok(())
}

#[test]
fn a_struct_may_be_copied_beside_a_generic_pointer() -> Result<()> {
    let queue = queue();
    if builds(&queue, "int *p = a") {
        let body = "typedef struct { int a; long b; } S; S v[2], *p = (global S *)a;
            if (!x && !p->b) a[0] = n; S t = n > 2 ? v[0] : v[1]; v[1] = t;";
        assert_eq!(in_group(&queue, body)?, [3, 0, 0, 0]);
    }
    Ok(())
}

#[test]
fn so_may_generic_pointers_with_tests_and_one_that_no_cast_makes() -> Result<()> {
    let queue = queue();
    if !builds(&queue, "int *p = a") {
        return Ok(());
    }
    let table = "int s = 1, t = 2, *q = &t; global int *all[2] = {a + 2, a + 3};
        for (int j = 0; j < (n & 3); j++) { if (n & 4) q = &s; else *(n & 1 ? (int *)all[n & 1] : q) = 1; }";
    assert_eq!(in_group(&queue, table)?, [0, 0, 0, 1]);
    let swap = "int *p = a, *q = a + 1;
        if (!x) for (int j = 0; j < n; j++) { p[a[3]]++; int *t = p; p = q; q = t; }";
    assert_eq!(in_group(&queue, swap)?, [2, 1, 0, 0]);
    for (value, expected) in [
        (
            "atomic_compare_exchange_strong_explicit((global atomic_int *)a + 1, &p->a, 1, memory_order_relaxed, memory_order_relaxed, memory_scope_work_group)",
            [0, 1, 0, 1],
        ),
        ("q != &p->a", [0, 0, 0, 1]),
    ] {
        let body = format!(
            "typedef struct {{ int a; long b; }} S; global S *p = (global S *)a; int own, *q = &own;
            if (!x) a[3] = {value}; S v[2], t = n > 2 ? v[0] : v[1]; v[1] = t;"
        );
        // PoCL lacks the form with an expected value in a buffer.
        if builds(&queue, &format!("int x = 0, n = 3; {body}")) {
            assert_eq!(in_group(&queue, &body)?, expected);
        }
    }
    Ok(())
}

#[test]
fn a_loaded_pointer_to_any_type_may_become_generic() -> Result<()> {
    let queue = queue();
    if !builds(&queue, "int *p = a") {
        return Ok(());
    }
    for (definition, element) in [
        ("struct { int a; } T", "p->a"),
        ("volatile struct { int a; } T", "p->a"),
        ("int T[1][1]", "p[0][0][0]"),
        ("int T __attribute__((aligned(1)))", "*p"),
    ] {
        for (value, expected) in [
            ("n & 1 ? (T *)all[n & 1] : q", [0, 0, 0, 1]),
            ("n & 1 ? all[n & 1] : q", [0, 0, 0, 1]),
            ("own + (all[1] - 1 - own)", [0, 0, 1, 0]),
        ] {
            let body = format!(
                "typedef {definition}; global T *b = (global T *)a, *all[2] = {{b + 2, b + 3}};
                T s, t, *q = &t, *own = b;
                for (int j = 0; j < (n & 3); j++) {{ if (n & 4) q = &s; else {{ T *p = {value}; {element} = 1; }} }}"
            );
            assert_eq!(in_group(&queue, &body)?, expected, "{body}");
        }
    }
    Ok(())
}

#[test]
fn a_null_pointer_stays_null_between_local_and_generic() -> Result<()> {
    let queue = queue();
    if !builds(&queue, "int *p = a") {
        return Ok(());
    }
    for body in [
        "local int *l = n ? 0 : tile; int *p = l; if (p) a[0] = *p + 1;",
        "int *g = n ? 0 : (int *)tile; local int *p = (local int *)g; if (p) a[0] = *p + 1;",
        "local int *p = n ? 0 : tile; int *g = 0; if (g != p) a[0] = *p + 1;",
        "local int *p = n ? 0 : tile; int *g = 0; if (p != g) a[0] = *p + 1;",
    ] {
        let body = format!("local int tile[4]; tile[x] = 0; {body} a[1] = n;");
        assert_eq!(in_group(&queue, &body)?, [0, 3, 0, 0], "{body}");
    }
    Ok(())
}

#[test]
fn a_pointer_becomes_generic_beside_one_that_is() -> Result<()> {
    let queue = queue();
    if !builds(&queue, "int *p = a") {
        return Ok(());
    }
    for body in [
        "int *g = tile + x; a[g - tile] = x;",
        "int *g = tile; a[tile + x - g] = x;",
        "int own[4], *g = own + x; a[g - own] = x;",
        "void *g = a; int *p = n ? tile : g; p[x] = x; a[x] = tile[x];",
        "int *p = n ? tile : (const void *)0; p[x] = x; a[x] = tile[x];",
        "const int zero = 0; local int *p = n ? 0 : tile; a[x] = x + ((void *)zero != p);",
    ] {
        let body = format!("local int tile[4]; {body}");
        assert_eq!(in_group(&queue, &body)?, [0, 1, 2, 3], "{body}");
    }
    Ok(())
}

#[test]
fn an_atomic_operation_on_private_memory_is_refused() {
    let source =
        Source::new("kernel void k(int n) { atomic_int t[2]; atomic_fetch_add(t + 1, n); }");
    let error = Program::build_checked(&queue(), &source, "-cl-std=CL2.0").unwrap_err();
    assert!(error.to_string().contains("cannot be private"), "{error}");
}

#[test]
fn a_choice_between_pointers_to_two_built_in_enums_moves_by_their_size() -> Result<()> {
    let queue = queue();
    if builds(&queue, "memory_order order; memory_scope scope") {
        let body = "global memory_order *p = (global memory_order *)a; global memory_scope *q = (global memory_scope *)a;
            *(global int *)((n ? p : q) + x) = x;";
        assert_eq!(in_group(&queue, body)?, [0, 1, 2, 3]);
    }
    Ok(())
}
