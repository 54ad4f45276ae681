//! The settings of a binding.

use ocl_core_ext_compiler::{Embedded, Input, Part, Settings, read};

use crate::reading::{assert_one_error, clean, declarations, names, options, with};

fn list(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| (*name).into()).collect()
}

#[test]
fn options_define_after_define_and_the_rest_go_to_the_driver() {
    let define = [("T", "char"), ("U", "char"), ("U", "long"), ("GONE", "1")]
        .map(|(name, value)| (name.into(), value.into()));
    let settings = Settings {
        define: define.into(),
        ..options("-w -D T=\"unsigned int\"  -DPTR(t)=t* -D ON -U GONE -I inc -cl-mad-enable")
    };
    let unit = clean(with(
        "#if ON && !defined GONE\nkernel void k(global PTR(T) a, U b) {}\n#endif",
        settings,
    ));
    assert_eq!(declarations(&unit), ["global uint *a", "long b"]);
    assert_eq!(unit.driver.options, "-w -cl-mad-enable");
    assert_eq!(
        unit.driver.prelude,
        "#define U long\n#define T unsigned int\n#define PTR(t) t*\n#define ON 1\n#undef GONE\n"
    );
}

#[test]
fn malformed_options_are_named() {
    for (text, message) in [
        ("-D", "has no value"),
        ("-D 'a'=1", "cannot be the name"),
        ("-I \"a b", "never closed"),
        ("-DA=\\", "backslash"),
    ] {
        assert_one_error(&with("", options(text)), &[message]);
    }
}

#[test]
fn only_leaves_other_kernels_and_their_faults_alone() {
    let source = "//@ nonsense\nkernel void bad(size_t n) {}\nkernel void worse(int a b) {}\nkernel void good() {}\nkernel void spare() {}";
    let unit = clean(with(
        source,
        Settings {
            only: Some(list(&["good"])),
            ..Settings::default()
        },
    ));
    assert_eq!(names(&unit), ["good"]);
    assert!(unit.broken.is_empty() && !unit.driver.appendix.contains("spare"));
}

#[test]
fn an_unknown_kernel_gets_the_nearest_name() {
    let none = Settings::default;
    for settings in [
        Settings {
            only: Some(list(&["saxpi"])),
            ..none()
        },
        Settings {
            unchecked: list(&["saxpi"]),
            ..none()
        },
        Settings {
            annotate: vec![("saxpi".into(), "exact".into())],
            ..none()
        },
    ] {
        assert_one_error(
            &with("kernel void saxpy() {}", settings),
            &["unknown kernel `saxpi`", "did you mean `saxpy`?"],
        );
    }
}

#[test]
fn constants_are_macros_and_enumerators() {
    let source = "#define TILE 16\n#define AREA (TILE * TILE)\n#define MASK ~0u\nenum { LOW = -2 };\n#define SCALE 0.5f";
    let wanting = |names: &[&str]| {
        with(
            source,
            Settings {
                constants: list(names),
                ..Settings::default()
            },
        )
    };
    let values: Vec<i128> = clean(wanting(&["AREA", "MASK", "LOW"]))
        .constants
        .iter()
        .map(|constant| constant.value)
        .collect();
    assert_eq!(values, [256, 0xffff_ffff, -2]);
    assert_one_error(&wanting(&["TILES"]), &["did you mean `TILE`?"]);
    assert_one_error(
        &wanting(&["SCALE"]),
        &[
            "expected an integer, but this has the type `float`",
            "k.cl:5",
        ],
    );
}

#[test]
fn parts_form_one_program_and_keep_their_own_lines() {
    let text = Part::Text {
        name: "dir/inline".into(),
        text: "#include \"u.h\"\nkernel void k(T a, U b) {}".into(),
    };
    let input = Input {
        parts: vec![Part::File("a.cl".into()), text],
        ..Input::default()
    };
    let unit = clean(read(
        &input,
        &Embedded(&[("a.cl", b"#define T int"), ("dir/u.h", b"typedef long U;")]),
    ));
    assert_eq!(declarations(&unit), ["int a", "long b"]);
    assert_eq!(unit.kernels[0].params[1].location, "dir/inline:2");
}
