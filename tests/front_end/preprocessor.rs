//! Macros, conditions and includes, mostly against clang's tokens.

use fastrand::Rng;
use ocl_core_ext_compiler::Settings;

use crate::clang;
use crate::reading::{clean, declarations, files, names, on_disk, options, pick};

#[track_caller]
fn assert_as_clang(name: &str, source: &str) {
    match clang::compare_tokens(&[], &on_disk(name, source)) {
        Ok(count) => assert!(count > 0),
        Err(difference) => panic!("{difference}"),
    }
}

#[test]
fn a_macro_is_not_expanded_within_itself() {
    assert_as_clang(
        "recursion",
        "#define self self + 1\n#define ping pong(1)\n#define pong(x) ping x\n#define id(x) x\n#define open id(\n\
         #define twice(f) f(f)\n#define tail(x) x * head\n#define head(x) tail(x)\n#define none()\n#define late(m) m none()\n\
         self id(self) id(id(self)) ping pong(ping) twice(id) twice(twice) open 3) tail(2)(9)(4) id(id)(5)\n\
         late(id)(1) id(late(id)(2)) id id\n(7) id((a, b)) id()",
    );
}

#[test]
fn strings_and_pastes_use_their_arguments_as_written() {
    assert_as_clang(
        "pastes",
        r#"#define str(x) #x
#define xstr(x) str(x)
#define cat(a, b) a ## b
#define cat3(a, b, c) [a ## b ## c]
#define xcat(a, b) cat(a, b)
#define N 4
#define floatN wrong
#define hashes # ## #
#define E
#define around(x) <x>
str(N) xstr(N) str( a  +  b /* c */ d ) str("q\n" '\'' '"') str() xstr(dir/N.h) xstr(hashes) xstr(a E+b) xstr(around( 1 ))
cat(float, N) xcat(float, N) cat(1e, +) cat(<, <=) cat(., 5) cat(, x) cat(x, ) cat(,) cat(a b, c d) xstr(-cat(, x))
cat3(1, 2, 3) cat3(, 2, 3) cat3(1, , 3) cat3(1, 2, ) cat3(, , 3) cat3(, , )"#,
    );
}

#[test]
fn variadic_macros_take_any_number_of_arguments() {
    assert_as_clang(
        "variadic",
        "#define all(...) [__VA_ARGS__] #__VA_ARGS__\n#define log(f, ...) p(f, ## __VA_ARGS__)\n#define named(a, rest...) a: rest\n\
         #define opt(a, ...) f(a __VA_OPT__(, (x)) __VA_ARGS__) a ## __VA_OPT__(z)\n#define third(a, b, c, ...) c\n\
         #define count(...) third(__VA_ARGS__, 2, 1, 0)\n#define E\n\
         all() all(1) all(1,2 , (3, 4)) log(a) log(a, b, c) log(a,) named(1) named(1, 2, 3) opt(q) opt(q, 2) opt(q, E) count(a) count(a, b)",
    );
}

#[test]
fn continued_lines_comments_and_digraphs_are_read_as_in_c() {
    assert_as_clang(
        "lines",
        "#def\\\nine lo\\\nng_name(a, \\  \n b) a /* x\n y */ + b\n// hidden \\\nstill hidden\n/* c */ # /* d */ define Z 1\n#\n\
         long_name(1,\n#ifdef Z\n2\n#else\n3\n#endif\n) \"// no \\\ncomment\" a/**/b 1.5e+3f 0x1p-2 a+++b x...y /\\\n* z *\\\n/\n\
         %:define W 2\nW __LINE__ long_name(__LINE__,\n0)\n#line 70 \"other.cl\"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__\n\
         #if 0\nit's prose\n#garbage\n#if 1 +\n#else\n#endif\n#endif\n\
         #pragma push_macro(\"Z\")\n#undef Z\nZ\n#pragma pop_macro(\"Z\")\nZ _Pragma(\"unroll\") end",
    );
}

#[test]
fn trigraphs_are_read_as_in_c() {
    assert_as_clang(
        "trigraphs",
        "??=define A(x) x??(1??) ??/\n ??! ??-2\nA(a) ???' // really??/\nhidden\n\"??<??>??\"",
    );
}

#[test]
fn conditions_compute_as_in_c() {
    let conditions = [
        "-1 < 0u",
        "'a' == 97 && '\\n' == 10 && '\\x41' == '\\101'",
        "0 && 1 / 0",
        "1 || 1 % 0",
        "(1 ? -1 : 0u) > 0",
        "2 + 3 * 4 == 14",
        "-7 / 2 == -3 && -7 % 2 == -1",
        "1 << 40 > 1 << 31",
        "defined X && defined(F) && !defined Y",
        "HAS_X",
        "F(2) == 4",
        "F",
        "UNKNOWN == 0",
        "true && !false",
        "010 == 8 && 0x10 == 16",
        "0 ? 1 : 0 ? 1 : 0",
        "-1 >> 1 < 0",
        "__has_include(\"front_end_conditions.cl\") && !__has_include(<no/such.h>)",
        "__OPENCL_C_VERSION__ == 120",
        "defined(cl_khr_fp64) && !defined(cl_khr_subgroups)",
        "defined(M_PI_F) && defined(INT_MAX)",
    ];
    let mut source = String::from("#define X\n#define F(a) a * a\n#define HAS_X defined(X)\n");
    for (index, condition) in conditions.iter().enumerate() {
        source += &format!("#if 0\n#elif {condition}\nyes{index}\n#else\nno{index}\n#endif\n");
    }
    assert_as_clang("conditions", &source);
}

#[test]
fn random_macros_expand_as_clang_expands_them() {
    fn text(random: &mut Rng, words: &[&str], depth: usize) -> String {
        let piece = |random: &mut Rng| match random.usize(..if depth == 0 { 1 } else { 4 }) {
            1 => format!(
                "{}({})",
                pick(random, &["F", "G", "S"]),
                text(random, words, depth - 1)
            ),
            2 => format!(
                "H({}, {})",
                text(random, words, depth - 1),
                text(random, words, depth - 1)
            ),
            _ => pick(random, words).to_owned(),
        };
        (0..random.usize(..4))
            .map(|_| piece(random))
            .collect::<Vec<_>>()
            .join(" ")
    }
    let (random, mut source) = (&mut Rng::with_seed(1), String::new());
    for _ in 0..400 {
        source += "#undef A\n#undef B\n#undef F\n#undef G\n#undef H\n#define S(x) x\n";
        for head in ["A", "B"] {
            source += &format!(
                "#define {head} {}\n",
                text(random, &["A", "B", "F", "G", "1", "(q)"], 1)
            );
        }
        for head in ["F(x)", "G(x)", "H(x, y)"] {
            source += &format!(
                "#define {head} {}\n",
                text(
                    random,
                    &["A", "B", "F", "G", "x", "x", "y", "(x)", "A ## B"],
                    1
                )
            );
        }
        source += &format!("{} ;\n", text(random, &["A", "B", "F", "G", "(2)"], 2));
    }
    assert_as_clang("random", &source);
}

#[test]
fn includes_are_searched_beside_the_includer_and_then_in_the_folders() {
    let source = "#include \"a.h\"\n#include <b.h>\n#define QUOTE(x) #x\n#include QUOTE(../c.h)\n#define ANGLED <sub/d.h>\n\
                  #include ANGLED\nkernel void k(A a, B b, C c, D d) {}";
    let tree = [
        ("src/k.cl", source),
        ("src/a.h", "typedef int A;"),
        ("first/a.h", "#error not beside"),
        ("src/b.h", "#error angled"),
        ("first/b.h", "typedef uint B;"),
        ("second dir/b.h", "#error too late"),
        ("c.h", "typedef long C;"),
        ("second dir/sub/d.h", "#include \"e.h\""),
        ("second dir/sub/e.h", "typedef char D;"),
    ];
    let unit = clean(files(
        &tree,
        Settings {
            include: vec!["first".into()],
            ..options("-I \"second dir\"")
        },
    ));
    assert_eq!(declarations(&unit), ["int a", "uint b", "long c", "char d"]);
}

#[test]
fn a_header_is_read_again_unless_it_is_guarded() {
    let source = "#define T int\n#include \"each.h\"\n#undef T\n#define T float\n#include \"each.h\"\n\
                  #include \"once.h\"\n#include \"./x/../once.h\"\n#include \"guard.h\"\n#include \"guard.h\"";
    let tree = [
        ("k.cl", source),
        (
            "each.h",
            "#define N_(t) fill_##t\n#define N(t) N_(t)\nkernel void N(T)(T x) {}",
        ),
        ("once.h", "#pragma once\nkernel void once() {}"),
        (
            "guard.h",
            "#ifndef G\n#define G\n#include \"guard.h\"\nkernel void guard() {}\n#endif",
        ),
    ];
    let unit = clean(files(&tree, Settings::default()));
    assert_eq!(names(&unit), ["fill_int", "fill_float", "once", "guard"]);
    assert_eq!(clang::check(&[], "-", &unit.driver.text()), Ok(0));
}
