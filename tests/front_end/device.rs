//! What a reading assumes of the device, and how a device's answers change it.

use ocl_core_ext_compiler::contract::Question;
use ocl_core_ext_compiler::{Settings, Unit, probe_answer, probe_kernel, probe_source};

use crate::clang;
use crate::reading::{
    assert_one_error, clean, declarations, files, names, options, param_type, unit, with,
};

fn asked(unit: &Unit) -> Vec<(&str, bool)> {
    unit.questions
        .iter()
        .map(|question| (&*question.condition, question.answer))
        .collect()
}

fn answering(condition: &'static str, answer: bool) -> Settings {
    Settings {
        answers: vec![Question {
            condition: condition.into(),
            answer,
        }],
        ..Settings::default()
    }
}

#[test]
fn a_question_keeps_only_the_compilers_own_names() {
    let unit = clean(unit(
        "#define NEED 200\n#undef OFF\n#if __OPENCL_C_VERSION__ >= NEED && !defined(OFF) && OFF == 0\n#endif\n\
         #ifndef cl_khr_fp64\n#elif defined VENDOR\n#endif\n#ifdef cl_khr_fp64\n#endif\n#if __has_builtin(__builtin_amdgcn_x)\n#endif",
    ));
    assert_eq!(
        asked(&unit),
        [
            ("__OPENCL_C_VERSION__ >= 200 && !0 && 0 == 0", false),
            ("defined(cl_khr_fp64)", true),
            ("defined(VENDOR)", false),
            ("__has_builtin(__builtin_amdgcn_x)", false),
        ]
    );
}

#[test]
fn nothing_is_asked_that_the_users_text_decides() {
    let source = "#ifndef K_H\n#define K_H\n#if TILE > 8 || defined(__NV)\n#endif\n#if 0\n#ifdef __NV\n#endif\n#endif\n\
                  #if __NV && defined(OFF)\n#endif\n#endif";
    assert_eq!(asked(&clean(with(source, options("-DTILE=16 -UOFF")))), []);
}

#[test]
fn an_answer_opens_the_questions_behind_it() {
    let source = "#ifdef __NV\n#if __ARCH > 500\n#endif\nkernel void fast() {}\n#else\nkernel void slow() {}\n#endif";
    assert_eq!(names(&clean(unit(source))), ["slow"]);
    let answered = clean(with(source, answering("defined(__NV)", true)));
    assert_eq!(names(&answered), ["fast"]);
    assert_eq!(
        asked(&answered),
        [("defined(__NV)", true), ("__ARCH > 500", false)]
    );
}

#[test]
fn options_and_assumptions_set_the_defaults_and_answers_go_first() {
    let source = "#if __OPENCL_C_VERSION__ == CL_VERSION_2_0 && __FAST_RELAXED_MATH__ && LANES == 8\nkernel void k() {}\n#endif";
    let settings = Settings {
        assume: vec![("LANES".into(), Some("8".into()))],
        ..options("-cl-std=CL2.0 -cl-fast-relaxed-math")
    };
    let assumed = clean(with(source, settings.clone()));
    assert_eq!(names(&assumed), ["k"]);
    assert!(!assumed.driver.prelude.contains("LANES"));
    let answers = vec![Question {
        answer: false,
        ..assumed.questions[0].clone()
    }];
    assert!(
        clean(with(
            source,
            Settings {
                answers,
                ..settings
            }
        ))
        .kernels
        .is_empty()
    );
}

#[test]
fn a_denied_size_breaks_only_the_kernels_whose_layout_rests_on_it() {
    let source = "struct link { global int *to; }; struct unused { bool b; };\n\
                  kernel void linked(int n, global struct link *links) {}\nkernel void plain(global int *p) { size_t i; }";
    assert_eq!(asked(&clean(unit(source))), [("sizeof(size_t) == 8", true)]);
    let denied = with(source, answering("sizeof(size_t) == 8", false));
    assert_one_error(&denied, &["`links` of `linked`", "sizeof(size_t) == 8"]);
    assert_eq!(
        (names(&denied), &denied.broken[..]),
        (vec!["plain"], &["linked".to_owned()][..])
    );
}

#[test]
fn a_bound_or_an_attribute_that_rests_on_the_device_is_confirmed() {
    let sources = [
        "enum { N = __OPENCL_C_VERSION__ / 10 }; struct s { int a[N]; }; kernel void k(global struct s *p) {}",
        "kernel void k(global int (*p)[__OPENCL_C_VERSION__ / 10]) {}",
        "kernel __attribute__((reqd_work_group_size(__OPENCL_C_VERSION__, 1, 1))) void k(global int (*p)[12]) {}",
        "//@ requires len(p) > __OPENCL_C_VERSION__\nkernel void k(global int (*p)[12]) {}",
    ];
    for source in sources {
        let unit = clean(unit(source));
        assert_eq!(
            (param_type(&unit, 0).size(), asked(&unit)),
            (48, vec![("__OPENCL_C_VERSION__ == 120", true)])
        );
        assert_one_error(
            &with(source, answering("__OPENCL_C_VERSION__ == 120", false)),
            &["does not hold on this device"],
        );
    }
    assert_one_error(
        &unit("kernel void k(global int (*p)[__WARP]) {}"),
        &["`__WARP` is not known"],
    );
}

#[test]
fn the_files_of_skipped_branches_are_listed_for_a_later_reading() {
    let tree = [
        (
            "k.cl",
            "#ifdef __NV\n#include \"nv.h\"\n#include <absent.h>\n#elif FAST\n#include \"fast.h\"\n#else\n#define T int\n#endif\nkernel void k(T x) {}",
        ),
        ("nv.h", "#if 0\n#include \"deep.h\"\n#endif\n#define T long"),
        ("fast.h", "#include \"deeper.h\""),
        ("deep.h", ""),
        ("deeper.h", "#include \"fast.h\""),
        ("unrelated.h", ""),
    ];
    let unit = clean(files(&tree, Settings::default()));
    let mut paths: Vec<&str> = unit.files.iter().map(|file| file.path.as_str()).collect();
    paths.sort_unstable();
    assert_eq!(paths, ["deep.h", "deeper.h", "fast.h", "k.cl", "nv.h"]);
    assert_eq!(declarations(&unit), ["int x"]);
}

#[test]
fn clang_answers_the_probe_as_the_defaults_do() {
    let source = "#if defined(cl_khr_fp64) && INT_MIN < 0 && FLT_MANT_DIG == 24 && CLK_RGBA == 0x10B5 && CLK_FLOAT == 0x10DE\n#endif\n\
                  #ifdef __NV\n#endif\n#if __has_attribute(packed)\n#endif\n#if defined(__vendor_test) && __vendor_test(x)\n#endif\n\
                  struct s { bool b; size_t n; char c __attribute__((aligned)); }; kernel void k(global struct s *p) {}";
    let questions = clean(unit(source)).questions;
    assert_eq!(questions.len(), 7);
    let flags = [
        "-Xclang",
        "-finclude-default-header",
        "-emit-llvm",
        "-S",
        "-o",
        "-",
    ];
    let (code, warnings) = clang::run(&flags, &[], "-", &probe_source(&questions)).unwrap();
    assert_eq!(warnings, "");
    for (index, question) in questions.iter().enumerate() {
        let head = code
            .lines()
            .find(|line| line.contains(&format!("@{}(", probe_kernel(index))))
            .unwrap();
        let node = head
            .split("!reqd_work_group_size ")
            .nth(1)
            .unwrap()
            .trim_end_matches(" {");
        let size = code
            .lines()
            .find_map(|line| line.strip_prefix(&format!("{node} = !{{i32 ")))
            .unwrap();
        assert_eq!(
            probe_answer([size[..1].parse().unwrap(), 1, 1]),
            Some(question.answer),
            "{question:?}"
        );
    }
}
