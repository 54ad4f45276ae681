//! What all guard kernels call: the test of an item's id, and the built-in functions that are given the size.

use crate::tree::{PragmaKind, Tree};

/// The guard's last parameter, which holds the size that was asked for.
pub(crate) const SIZE: &str = "ocl_ext_size";

/// Its type: four numbers of 64 bits, or their halves on a device that has no `long`.
pub(crate) const SIZES: &str = "OCL_EXT_SIZES";

/// The macro that tests an item. It takes an [`axes_macro`].
pub(crate) const INSIDE: &str = "OCL_EXT_INSIDE";

/// The macro that gives an item's global id along an axis. It takes the axis and the sizes.
pub(crate) const ID: &str = "OCL_EXT_ID";

/// What stands for `__kernel` on a guard that calls the user's kernel. NVIDIA's assembler refuses
/// such a call, so it must be inlined also where the kernel is large and nothing is optimised.
pub(crate) const CALLER: &str = "OCL_EXT_CALLER";

/// The macro that says of a pointer that it starts a memory object, so that loads of neighbours can be joined.
pub(crate) const ALIGNED: &str = "OCL_EXT_ALIGNED";

/// The macro that has a kernel take at least 48 or 128 registers. NVIDIA's assembler keeps to 32 where it
/// can, and then has only a few of a loop's loads in flight. A branch that no launch takes needs more.
pub(crate) const RESERVE: &str = "OCL_EXT_RESERVE";

const DEFINE_FOR_NVIDIA: &str = r#"#ifdef __NV_CL_C_VERSION
#define OCL_EXT_CALLER __kernel __attribute__((__flatten__))
#define OCL_EXT_ALIGNED(p) __builtin_assume(((unsigned long)p & 15) == 0)
#define OCL_EXT_48(s) s s s s s s s s s s
#define OCL_EXT_128(s) OCL_EXT_48(s s s)
#define OCL_EXT_RESERVE(n) if (get_global_offset(0) == ~0UL) __asm__ volatile( \
OCL_EXT_##n("{ .reg .v4 .b32 r; ld.volatile.shared.v4.b32 r, [%0]; ") \
OCL_EXT_##n("st.volatile.shared.v4.b32 [%0], r; } ") :: "r"((unsigned)get_local_id(0)))
#else
#define OCL_EXT_CALLER __kernel
#define OCL_EXT_ALIGNED(p)
#define OCL_EXT_RESERVE(n)
#endif
"#;

/// What the name of the copy of a built-in function starts with.
pub(crate) const SIZED_BUILTIN_PREFIX: &str = "ocl_ext_sized_";

/// The condition under which the driver's compiler builds for a CPU.
pub(crate) const IS_CPU: &str =
    "defined(POCL_DEVICE_ADDRESS_BITS) || defined(__x86_64__) || defined(__aarch64__)";

/// The condition under which that is Intel's runtime.
pub(crate) const IS_INTEL_CPU: &str = "defined(cl_intel_vec_len_hint)";

/// The condition under which it is PoCL's.
pub(crate) const IS_POCL: &str = "defined(POCL_DEVICE_ADDRESS_BITS)";

/// PoCL has no macro for its version. The first that is known to be free of these faults has clang 19.
pub(crate) const IS_POCL_3: &str = "defined(POCL_DEVICE_ADDRESS_BITS) && __clang_major__ < 19";

/// The condition under which the compiler is NVIDIA's.
pub(crate) const IS_NVIDIA: &str = "defined(__NV_CL_C_VERSION)";

/// The condition under which it builds for any CPU.
pub(crate) fn is_any_cpu() -> String {
    format!("{IS_CPU} || {IS_INTEL_CPU}")
}

/// A zero that an optimiser does not know, since a kernel's own calls of that function are hidden from it.
/// PoCL learns it once it has made its loops over the items.
pub(crate) const ZERO: &str = "(get_work_dim() & ~3u)";

/// A branch that no item takes, after which PoCL takes all to vary with the item. It folds away once the items have their loop.
pub(crate) const VARY: &str = "{ volatile int ocl_ext_cell; \
if (get_local_id(0) >> 31) ocl_ext_cell = 0; else if (get_local_id(1) >> 31) (void)ocl_ext_cell; }";

/// Defines the test. On a CPU it first asks whether the whole group is inside: the compiler lifts
/// that out of its loop over the group, and can then vectorise the loop as if there were no guard.
/// PoCL 7 would conclude that all items of any group go one way, and run the padding of a kernel with a loop.
/// On a GPU, 64 bits and axes that the kernel does not use would cost a short kernel up to a fifth.
const DEFINE_INSIDE: &str = "\
#if defined(__EMBEDDED_PROFILE__) && !defined(cles_khr_int64) && !defined(__opencl_c_int64)
#define OCL_EXT_SIZES uint8
#ifdef __ENDIAN_LITTLE__
#define OCL_EXT_SIZE(n) ocl_ext_size.even.n
#define OCL_EXT_END(n) ocl_ext_size.odd.n
#else
#define OCL_EXT_SIZE(n) ocl_ext_size.odd.n
#define OCL_EXT_END(n) ocl_ext_size.even.n
#endif
#else
#define OCL_EXT_SIZES ulong4
#define OCL_EXT_END(n) (uint)(ocl_ext_size.n >> 32)
#ifdef OCL_EXT_FULL
#define OCL_EXT_SIZE(n) ocl_ext_size.n
#else
#define OCL_EXT_SIZE(n) ((ulong)(uint)ocl_ext_size.n)
#endif
#endif
#define OCL_EXT_ID(d, sizes) get_global_id(d)
#if defined(OCL_EXT_FULL) && IS_INTEL_CPU
#define OCL_EXT_ITEM(d, n) (get_group_id(d) * get_local_size(d) + get_local_id(d) < OCL_EXT_SIZE(n))
#elif defined(OCL_EXT_FULL) && defined(__NV_CL_C_VERSION)
#define OCL_EXT_ITEM(d, n) ((uint)get_group_id(d) * get_local_size(d) + get_local_id(d) < OCL_EXT_SIZE(n))
#else
#define OCL_EXT_ITEM(d, n) (get_global_id(d) - get_global_offset(d) < OCL_EXT_SIZE(n))
#endif
#define OCL_EXT_NARROW(d, n) ((uint)get_global_id(d) < OCL_EXT_END(n))
#define OCL_EXT_GROUP(d, n) ((get_group_id(d) + 1) * get_local_size(d) <= OCL_EXT_SIZE(n))
#define OCL_EXT_1(test) test(0, x)
#define OCL_EXT_2(test) (test(0, x) & test(1, y))
#define OCL_EXT_3(test) (test(0, x) & test(1, y) & test(2, z))
#if defined(POCL_DEVICE_ADDRESS_BITS)
#define OCL_EXT_INSIDE(axes) ({ VARY OCL_EXT_3(OCL_EXT_GROUP) || OCL_EXT_3(OCL_EXT_ITEM); })
#elif IS_CPU
#define OCL_EXT_INSIDE(axes) (OCL_EXT_3(OCL_EXT_GROUP) || OCL_EXT_3(OCL_EXT_ITEM))
#elif defined(OCL_EXT_FULL)
#define OCL_EXT_INSIDE(axes) OCL_EXT_3(OCL_EXT_ITEM)
#else
#define OCL_EXT_INSIDE(axes) axes(OCL_EXT_NARROW)
#endif
";

/// The copies of the built-in functions that show the global size or id.
const BUILTINS: [(&str, &str); 3] = [
    (
        "get_global_id",
        "size_t ocl_ext_sized_get_global_id(uint ocl_ext_axis, OCL_EXT_SIZES ocl_ext_size) {\n\
         return OCL_EXT_ID(ocl_ext_axis, ocl_ext_size);\n}\n",
    ),
    (
        "get_global_size",
        "size_t ocl_ext_sized_get_global_size(uint ocl_ext_axis, OCL_EXT_SIZES ocl_ext_size) {\n\
         return ocl_ext_axis == 0 ? OCL_EXT_SIZE(x) : ocl_ext_axis == 1 ? OCL_EXT_SIZE(y) \
         : ocl_ext_axis == 2 ? OCL_EXT_SIZE(z) : 1;\n}\n",
    ),
    (
        "get_global_linear_id",
        "size_t ocl_ext_sized_get_global_linear_id(OCL_EXT_SIZES ocl_ext_size) {\n\
         return ((get_global_id(2) - get_global_offset(2)) * OCL_EXT_SIZE(y) \
         + OCL_EXT_ID(1, ocl_ext_size) - get_global_offset(1)) * OCL_EXT_SIZE(x) \
         + OCL_EXT_ID(0, ocl_ext_size) - get_global_offset(0);\n}\n",
    ),
];

pub(crate) fn axes_macro(axes: usize) -> String {
    format!("OCL_EXT_{axes}")
}

/// What starts the guards. Whatever a copy could be warned of, the original has been.
pub(crate) const PREAMBLE: &str = "#line 1 \"<guard kernels>\"\n#ifdef __clang__\n#pragma clang diagnostic ignored \"-Weverything\"\n#endif\n";

/// The macros, what a variant `changes` of them, and the copies of those built-in functions that `is_called`.
pub(crate) fn support(changes: &str, is_called: impl Fn(&str) -> bool) -> String {
    let called = BUILTINS
        .iter()
        .filter(|(name, _)| is_called(&format!("{SIZED_BUILTIN_PREFIX}{name}")));
    called.fold(
        DEFINE_INSIDE
            .replace("IS_CPU", IS_CPU)
            .replace("IS_INTEL_CPU", IS_INTEL_CPU)
            .replace("VARY", VARY)
            + DEFINE_FOR_NVIDIA
            + changes,
        |text: String, (_, definition)| text + definition,
    )
}

/// Pragmas that undo what those of a program leave in force, so that they can be played again.
pub(crate) fn reset_floating_point(tree: &Tree) -> String {
    const RESETS: [(&str, &str); 8] = [
        ("eval_method", "clang fp eval_method(source)"),
        ("reciprocal", "clang fp reciprocal(off)"),
        ("fenv_round", "STDC FENV_ROUND FE_DYNAMIC"),
        ("contract", "OPENCL FP_CONTRACT DEFAULT"),
        ("reassociate", "clang fp reassociate(off)"),
        ("exceptions", "clang fp exceptions(ignore)"),
        ("float_control", "float_control(precise, on)"),
        ("fenv_access", "STDC FENV_ACCESS DEFAULT"),
    ];
    let own = tree
        .pragmas
        .iter()
        .filter(|pragma| pragma.kind == PragmaKind::FloatingPoint);
    let texts: String = own.map(|pragma| pragma.text.to_ascii_lowercase()).collect();
    let needed = RESETS.iter().rev().filter(|(word, _)| texts.contains(word));
    needed
        .map(|(_, reset)| format!("#pragma {reset}\n"))
        .collect()
}
