//! Signatures, types and layouts.

use fastrand::Rng;
use ocl_core_ext_compiler::{Disk, ParamType, PixelClass, Scalar, Type, read};

use crate::clang;
use crate::reading::{clean, declarations, names, on_disk, param_type, pick, unit};

/// Returns how many records were compared.
#[track_caller]
fn assert_as_clang(name: &str, source: &str) -> usize {
    let path = on_disk(name, source);
    let unit = read(&clang::input(&[], &path), &Disk::default());
    clang::compare_declarations(&unit, &[], &path)
        .unwrap_or_else(|difference| panic!("{difference}"))
}

#[test]
fn qualifiers_and_declarators_come_in_any_form() {
    let source = "typedef unsigned short word; typedef word const cword; typedef global cword *words; typedef float row[6];\n\
        typedef float vec __attribute__((ext_vector_type(4))); typedef __typeof__(long) wide;\n\
        void kernel k(unsigned a, int long unsigned b, signed char c, words d, float const __global *restrict const e,\n\
        global int f[], constant row *g, global uchar (*h)[2][3], global void *i, volatile local int *j,\n\
        __write_only image3d_t l, image1d_array_t m, const sampler_t n, private short3 (o), vec p, wide q) {}";
    assert_eq!(
        declarations(&clean(unit(source))),
        [
            "uint a",
            "ulong b",
            "char c",
            "global const ushort *d",
            "global const float *e",
            "global int *f",
            "constant float (*g)[6]",
            "global uchar (*h)[2][3]",
            "global void *i",
            "local int *j",
            "write_only image3d_t l",
            "read_only image1d_array_t m",
            "sampler_t n",
            "short3 o",
            "float4 p",
            "long q",
        ]
    );
    assert_as_clang("forms", source);
}

#[test]
fn random_records_have_clangs_layout() {
    const TYPES: [&str; 14] = [
        "char", "ushort", "int", "ulong", "float", "double", "uchar3", "short2", "float3",
        "double16", "bool", "size_t", "small", "wide",
    ];
    let random = &mut Rng::with_seed(2);
    let mut source = String::from(
        "typedef enum __attribute__((packed)) { A = 300 } small; typedef int wide __attribute__((aligned(8)));\n",
    );
    let attribute = |random: &mut Rng| match random.usize(..8) {
        0 => "__attribute__((packed))".into(),
        1 => format!("__attribute__((aligned({})))", 1 << random.usize(..7)),
        2 => format!(
            "__attribute__((__packed__, aligned(1 << {})))",
            random.usize(..4)
        ),
        _ => String::new(),
    };
    for index in 0..300 {
        source += &format!(
            "#pragma pack({})\n",
            pick(random, &["", "", "", "1", "2", "8", "push, 4", "pop"])
        );
        source += &format!(
            "typedef {} {} {{\n",
            pick(random, &["struct", "struct", "union"]),
            attribute(random)
        );
        for field in 0..=random.usize(..5) {
            let ty = match random.usize(..6) {
                0 if index > 0 => format!("r{}", random.usize(..index.min(40))),
                1 => format!("struct {{ char a; {} b; }}", pick(random, &TYPES)),
                _ => pick(random, &TYPES).into(),
            };
            let bounds = if ty == "wide" {
                ""
            } else {
                pick(random, &["", "", "[3]", "[2][sizeof(short) + 1]"])
            };
            source += &format!("  {ty} f{field}{bounds} {};\n", attribute(random));
        }
        source += &format!(
            "}} {} r{index};\nkernel void k{index}(global r{index} *p) {{}}\n",
            attribute(random)
        );
    }
    assert!(assert_as_clang("layouts", &source) > 300);
}

#[test]
fn constant_expressions_wrap_and_convert_as_on_the_device() {
    let bounds = [
        "(uchar)300",
        "(0u - 1) >> 28",
        "-1 < 0u ? 1 : 2",
        "1 << 33",
        "sizeof(float3) / sizeof(float)",
        "B",
        "C % 7",
        "CHAR_BIT",
        "UINT_MAX + 3",
        "vec_step(int3)",
        "(char)200 + 60",
        "sizeof table / sizeof(int)",
        "__alignof__(long2)",
        "'b' - 'a'",
    ];
    let fields: String = bounds
        .iter()
        .enumerate()
        .map(|(index, bound)| format!("char f{index}[{bound}];"))
        .collect();
    let source = format!(
        "enum {{ A = 5, B, C = B * B }}; constant int table[3] = {{ 1, 2, 3 }}; struct s {{ {fields} }}; kernel void k(global struct s *p) {{}}"
    );
    assert_eq!(assert_as_clang("constants", &source), 1);
}

#[test]
fn records_and_enums_get_names_of_their_own() {
    let unit = clean(unit(
        "typedef struct node node_t; struct other { int a; }; typedef struct { int b; } other;\n\
         /// A node.\nstruct node { global node_t *next; struct { int x; } at; union { int i; float f; }; enum { NO, YES } on; };\n\
         typedef node_t leaf_t;\nkernel void k(global leaf_t *nodes, struct other first, other second) {}",
    ));
    let Type::Record(node) = param_type(&unit, 0) else {
        panic!()
    };
    assert_eq!((&*node.name, &*node.doc), ("node_t", "A node."));
    assert_eq!(node.aliases, ["node", "leaf_t"]);
    let fields: Vec<String> = node
        .fields
        .iter()
        .map(|field| format!("{} {}", field.ty, field.name))
        .collect();
    assert_eq!(
        fields,
        [
            "ulong next",
            "node_t_at at",
            "node_t_anonymous_0 anonymous_0",
            "node_t_on on"
        ]
    );
    assert_eq!(declarations(&unit)[1..], ["other_2 first", "other second"]);
}

#[test]
fn an_enum_is_as_wide_as_its_values_need() {
    let unit = clean(unit(
        "enum a { A }; enum b { B = -1, C }; enum c { D = 1L << 40 }; kernel void k(enum a a, enum b b, enum c c) {}",
    ));
    let reprs = [0, 1, 2].map(|index| {
        if let Type::Enum(item) = param_type(&unit, index) {
            item.repr
        } else {
            panic!()
        }
    });
    assert_eq!(reprs, [Scalar::Uint, Scalar::Int, Scalar::Ulong]);
}

#[test]
fn a_prototype_is_no_kernel_but_lends_its_attributes_and_comments() {
    let unit = clean(unit(
        "kernel void absent(int a);\n/// Said once.\n//@ exact\nkernel void k(int) __attribute__((reqd_work_group_size(8, 4, 1)));\n\
         kernel void k(int, int arg0) {}\nkernel_exec(64, float4) void hinted(void) {}",
    ));
    assert_eq!(names(&unit), ["k", "hinted"]);
    assert_eq!(declarations(&unit), ["int arg0_", "int arg0"]);
    let kernel = &unit.kernels[0];
    assert_eq!(
        (&*kernel.doc, kernel.contract.required_local),
        ("Said once.", Some([8, 4, 1]))
    );
    assert!(kernel.contract.rounding.is_exact());
}

#[test]
fn what_no_signature_uses_need_not_be_understood() {
    let unit = clean(unit(
        "typedef vendor_t thing; struct bits { int a : 3; }; _Static_assert(1, \"x\"); constant float big[(int)(2.5 * 4)] = { 0 };\n\
         __vendor(1) thing helper(pipe int p, int (^block)(int)) { return ^{ }; }\n\
         kernel void k(global int *out) { asm volatile(\"mov %0, 1;\" : \"=r\"(out[0])); @ ({ goto *x; }); }",
    ));
    assert_eq!(declarations(&unit), ["global int *out"]);
}

#[test]
fn doc_comments_lose_their_markers_and_stay_with_their_kernel() {
    let unit = clean(unit(
        "/** Licence. */\n\nkernel void a() {}\n/**\n * One.\n *\n *   Two.\n */\nkernel void b() {}\n\
         /// A tile.\n#define TILE 4\n//// Rule.\nkernel void c() {}\n/// First.\n//@ dims 1\n/// Second.\nkernel void d(\n/// No.\nint x) {}",
    ));
    let docs: Vec<&str> = unit
        .kernels
        .iter()
        .map(|kernel| kernel.doc.as_str())
        .collect();
    assert_eq!(docs, ["", "One.\n\n  Two.", "", "First.\nSecond."]);
}

#[test]
fn an_image_has_a_class_only_if_every_use_agrees() {
    let unit = clean(unit(
        "uint4 get(int2 at, image2d_t from) { return read_imageui((from), at); }\n\
         kernel void k(image2d_t a, image2d_t b, image2d_t mixed, image2d_t sized, write_only image2d_t out, image2d_t lost) {\n\
         int2 at = get_image_dim(sized) + get_image_dim(a); read_imagef(a, at); get((int2)(0, 1), b);\n\
         read_imagef(mixed, at); get(at, mixed); write_imagei(out, at, 0); read_imagef(lost, at); vendor(lost); }",
    ));
    let class = |ty: &ParamType| {
        if let ParamType::Image { class, .. } = ty {
            *class
        } else {
            panic!()
        }
    };
    let classes: Vec<_> = unit.kernels[0]
        .params
        .iter()
        .map(|param| class(&param.ty))
        .collect();
    assert_eq!(
        classes,
        [
            Some(PixelClass::Float),
            Some(PixelClass::Uint),
            None,
            None,
            Some(PixelClass::Int),
            None
        ]
    );
}

#[test]
fn a_kernel_needs_the_extensions_of_what_it_reaches() {
    let unit = clean(unit(
        "typedef struct { double d; } holder; typedef half storage; float widen(float x) { return convert_double(x); }\n\
         kernel void plain(global float *p) {}\nkernel void by_type(global holder *p) {}\nkernel void by_call() { widen(1); }\n\
         kernel void stored(global storage const *p, global half4 *q) { sizeof(half); }\nkernel void computed() { storage s; }",
    ));
    let needs: Vec<String> = unit
        .kernels
        .iter()
        .map(|kernel| kernel.contract.extensions.join(" "))
        .collect();
    assert_eq!(needs, ["", "cl_khr_fp64", "cl_khr_fp64", "", "cl_khr_fp16"]);
}
