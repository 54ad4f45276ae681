//! Which kernels look at their work-group.

use crate::reading::{clean, unit};

/// Why the kernel `k` looks at its work-group.
#[track_caller]
fn reason(source: &str) -> Option<String> {
    let unit = clean(unit(source));
    let kernel = unit
        .kernels
        .iter()
        .find(|kernel| kernel.contract.name == "k")
        .unwrap();
    assert_eq!(
        kernel.contract.rounding.is_grouped(),
        kernel.group_reason.is_some()
    );
    assert_eq!(
        unit.driver.appendix.contains("ocl_ext_guard_k"),
        kernel.group_reason.is_none()
    );
    kernel.group_reason.clone()
}

#[test]
fn a_kernel_is_grouped_by_any_name_that_it_reaches() {
    for (source, name) in [
        ("kernel void k() { get_local_id(0); }", "get_local_id"),
        ("kernel void k(__local int *p) {}", "local"),
        (
            "typedef local int shared; kernel void k() { shared a[4]; }",
            "local",
        ),
        (
            "void b(); void a() { b(); } kernel void k() { a(); } void b() { a(); barrier(1); }",
            "barrier",
        ),
        (
            "#define SUM(x) work_group_##x##_add(1)\nkernel void k() { SUM(reduce); }",
            "work_group_reduce_add",
        ),
        ("kernel void k() { (get_num_groups)(0); }", "get_num_groups"),
        (
            "kernel void other() { get_group_id(0); } kernel void k() { other(); }",
            "get_group_id",
        ),
        (
            "__vendor(1) int odd(int a[static 2], ^) { return get_sub_group_id(); } kernel void k() { odd(0); }",
            "get_sub_group_id",
        ),
        (
            "kernel void k() { ^{ @ async_work_group_copy(); }; }",
            "async_work_group_copy",
        ),
    ] {
        assert_eq!(reason(source).as_deref(), Some(name), "{source}");
    }
}

#[test]
fn names_that_a_kernel_does_not_call_leave_it_guarded() {
    for source in [
        "void unused() { barrier(1); } kernel void k() { get_global_size(0); /* barrier(1) */ printf(\"barrier(\"); }",
        "kernel void k(int barrier, int work_group_count) { s.get_local_id(barrier); }",
        "int work_group_total() { return 1; } kernel void k() { work_group_total(); }",
        "kernel void k() {\n#ifdef MY_TILES\nbarrier(1);\n#endif\n#if 0 && defined(__NV)\nbarrier(1);\n#endif\n}",
        "kernel void k() {\n#ifdef __NV\n#if 0\nbarrier(1);\n#endif\n#endif\n}",
        "#ifdef __NV\nkernel void other(local int *p) { barrier(1); }\n#endif\nkernel void k() {}",
        "#ifndef __K_H\n#define __K_H\n#define TILES 0\nkernel void k() {\n#if TILES\nbarrier(1);\n#endif\n}\n#endif",
        "#ifdef __NV\n#define SYNC() barrier(1)\n#else\n#define SYNC()\n#endif\nvoid f() { SYNC(); } kernel void k() {}",
    ] {
        assert_eq!(reason(source), None, "{source}");
    }
}

#[test]
fn the_branches_of_other_devices_count() {
    for source in [
        "kernel void k() {\n#ifdef cl_khr_subgroups\nbarrier(1);\n#endif\n}",
        "kernel void k() {\n#ifdef cl_khr_fp64\n#elif 1\nbarrier(1);\n#endif\n}",
        "#ifdef __NV\n#define SYNC barrier(1)\n#else\n#define SYNC\n#endif\nkernel void k() { SYNC; }",
        "#define WAIT barrier\n#ifdef __NV\n#define sync WAIT\n#else\nvoid sync(int f) {}\n#endif\nkernel void k() { sync(1); }",
        "#ifdef __NV\n#define GPU(x) x\n#else\n#define GPU(x)\n#endif\nkernel void k() { GPU(barrier(1)); }",
        "#ifdef __NV\nvoid g() { barrier(1); } void f() { g(); }\n#else\nvoid f() {}\n#endif\nkernel void k() { f(); }",
        "#ifdef __NV\n#define DEF(n) void n##_all() { barrier(1); }\nDEF(f)\n#else\nvoid f_all() {}\n#endif\nkernel void k() { f_all(); }",
        "#ifdef __NV\n#define FAST 1\n#endif\nkernel void k() {\n#if FAST\nbarrier(1);\n#endif\n}",
        "#ifndef __NV\n#define SLOW\n#endif\nkernel void k() {\n#ifndef SLOW\nbarrier(1);\n#endif\n}",
        "#if __OPENCL_C_VERSION__ < 200\nkernel void k() {}\n#else\nkernel void k() { barrier(1); }\n#endif",
        "#ifdef __NV\nkernel void k() { barrier(1);\n#else\nkernel void k() {\n#endif\n}",
        "#ifdef __NV\n#define S barrier(1)\n#else\n#define S\n#endif\n#ifdef __AMD\nvoid e() {} void f() { S; }\n#else\nvoid f() {}\n#endif\nkernel void k() { f(); }",
        "#define ID(x) x\nkernel void k() {\n#ifdef __NV\nID(barrier(1),\n#if 1\n#endif\n)\n#endif\n}",
    ] {
        assert_eq!(reason(source).as_deref(), Some("barrier"), "{source}");
    }
}
