//! Values that are loaded before a barrier, which PoCL 7 would load again after it.

use ocl_core_ext::{Buffer, Program, Source, args};

use crate::rig::{kernel, queue};
use crate::wide::{assert_each_gives, expected, results};

#[test]
fn a_value_outlasts_a_change_to_the_memory_that_it_came_from() {
    let start = "#define WAIT barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n§ int l = get_local_id(0);";
    for body in [
        "int q[4] = {x, x, x, x}, t = q[n & 3]; q[u & 1] = 47; WAIT; a[t] = x + 47 - q[n & 3];",
        "int t = a[x]; a[x] = 16; WAIT; a[x] = t + x;",
        "int t = (a[x] += 2); WAIT; a[x] = t + x - 2;",
        "int q[4] = {x, x, x, x}, t = vload2(n & 1, q).y; q[m & 3] = 47; WAIT; a[t] = x + 47 - q[u & 3];",
        "int q[2] = {x, x}; q[m & 1] += 1; q[n & 1]++; WAIT; a[x] = q[1] - 2;",
        "local int s[16]; s[l] = x ^ 15; WAIT; int t = s[15 - l]; WAIT; s[l] = t; WAIT; a[x] = s[l];",
        "volatile local bool s[16]; s[l] = 0; WAIT; int t = x + 16 * s[l]; WAIT; s[l] = 1; WAIT; a[t] = x;",
        "volatile struct { global int *p; int v[2]; } s = {a, x, x}; int t = s.v[n & 1]; s.v[m & 1] = 47; WAIT; s.p[t] = x;",
        "local int s[16]; s[l] = x; WAIT; int t = ({ a[x] = s[l]; }); WAIT; s[l] = 47; WAIT; a[x] = t;",
        "local int2 s[16]; s[l] = x ^ 15; WAIT; int2 t = s[15 - l + in[4]]; WAIT; s[l] = t; WAIT; a[x] = s[l].y;",
    ] {
        assert_each_gives(&format!("{start} {body}"), |x| x);
    }
}

#[test]
fn so_does_one_from_a_struct() {
    let start = "typedef struct { int v[8]; } S; typedef struct { long l; int i; } Padded;
        S make(int i) { S s = {0}; s.v[i & 7] = i; s.v[1] = i; return s; }
        __attribute__((noinline)) int get(S s, int i) { return s.v[i & 7]; } §";
    for body in [
        "S s = make(x); int t = s.v[1]; barrier(1); s.v[1] = 5; a[x] = get(s, n); barrier(1); a[x] = t;",
        "S s = make(x), t = s; barrier(1); s.v[n & 1] = 5; a[x] = get(s, n); barrier(1); a[x] = t.v[1];",
        "Padded z = {n, x}, *p = &z; barrier(1); Padded r = *p; a[x] = r.i;",
        "local Padded s[16]; s[x & 15].i = x ^ 15; barrier(1); Padded t = s[15 - (x & 15)]; barrier(1);
        s[x & 15] = t; barrier(1); a[x] = s[x & 15].i;",
    ] {
        assert_each_gives(&format!("{start} {body}"), |x| x);
    }
}

#[test]
fn a_volatile_struct_with_padding_may_be_copied() {
    let start =
        "typedef struct { long l; int i; } Padded; typedef struct { volatile Padded p; } Outer; §";
    for body in [
        "volatile Padded z = {n, x}; barrier(1); Padded r = z; a[x] = r.i + sizeof z - 16;",
        "Padded z = {n, x}; volatile Padded r = z; a[x + in[4]] = r.i;",
        "Padded z = {n, x}, r = *(volatile Padded *)&z; a[x] = r.i;",
        "Padded z = {n, x}; Outer w = {z}, v; v = w; a[x] = v.p.i;",
    ] {
        assert_each_gives(&format!("{start} {body}"), |x| x);
    }
}

#[test]
fn and_one_from_an_input_that_is_the_output_too() {
    let queue = queue();
    for body in [
        "int t = in[x]; barrier(CLK_GLOBAL_MEM_FENCE); a[x] = 9; barrier(CLK_GLOBAL_MEM_FENCE); a[x] += t;",
        "int t = in[x]; a[x] = 9; for (int i = 0; i < n; i++) a[x + 16] = t; a[x] += t;",
    ] {
        let program = Program::build_checked(&queue, &Source::new(kernel(body)), "").unwrap();
        let (k, both) = (
            program.kernel("k").unwrap(),
            Buffer::from_slice(&queue, &[1; 32]).unwrap(),
        );
        args!(k, &mut both.shared(), &both, 5, 3, 7u32)
            .run(1, [16], [16], true)
            .unwrap();
        assert_eq!(
            both.to_vec().unwrap(),
            [[10; 16], [1; 16]].concat(),
            "{body}"
        );
    }
}

/// The variables that keep them take 20 MiB in this group, where a driver needs them.
#[test]
fn values_that_are_kept_count_towards_the_stack() {
    let copies: String = (0..40)
        .map(|i| format!("t = s[n & 1]; ((global long16 *)a)[{i}] = t;"))
        .collect();
    let body = format!(
        "local long16 s[2]; if (x < 2) s[x] = x; barrier(1); if (x == 0) {{ long16 t; {copies} }}"
    );
    let queue = queue();
    let program = Program::build_checked(&queue, &Source::new(kernel(&body)), "").unwrap();
    let k = program.kernel("k").unwrap();
    let input = Buffer::<i32>::zeros(&queue, 1).unwrap();
    let most = k.max_work_group_size().min(4096);
    for items in [most, 16] {
        let mut a = Buffer::<i32>::zeros(&queue, 1280).unwrap();
        match args!(k, &mut a, &input, 5, 3, 7u32).run(1, [items], [items], true) {
            Ok(()) => assert_eq!(a.to_vec().unwrap(), [1, 0].repeat(640)),
            Err(error) => assert!(
                items > 16 && error.to_string().contains("private variables"),
                "{error}"
            ),
        }
    }
}

/// PoCL 7 would put barriers of its own into the loop.
#[test]
fn it_outlasts_a_loop_too() {
    let source = Source::new(kernel(
        "int q[4] = {x, x, x, x}, t = q[n & 3]; q[u & 1] = 47; for (int i = 0; i < n; i++) a[t] += q[i & 3];",
    ));
    for options in ["", "-cl-opt-disable"] {
        let program = Program::build_checked(&queue(), &source, options).unwrap();
        assert_eq!(results(&program, 32), expected(32, |x| 4 * x + 47));
    }
}

#[test]
fn a_volatile_variable_keeps_what_it_was_given() {
    for kept in [
        "volatile int v = a[x]; int t = v;",
        "int v = a[x], t = *(volatile int *)&v;",
        "volatile int v[1] = {a[x]}; int t = v[0];",
        "struct { volatile int m; } v = {a[x]}; int t = v.m;",
        "typedef struct { int m; } S; § volatile S v = {a[x]}; S w = v; int t = w.m;",
        "int pass(volatile int v) { return v; } § int t = pass(a[x]);",
        "int t = (volatile int){a[x]};",
    ] {
        let body =
            format!("{kept} if (t == 0 || t == 1) {{ a[x] = 1 << 28; a[x + 16 * t] += t + 1; }}");
        assert_each_gives(&body, |_| (1 << 28) + 1);
    }
}
