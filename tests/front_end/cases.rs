//! What the front end makes of each file in `tests/cases`.

use ocl_core_ext_compiler::contract::{Question, Rounding};
use ocl_core_ext_compiler::{Disk, Input, Part, Settings, Type, Unit, read};

use crate::clang;
use crate::reading::{assert_one_error, clean, declarations, names, options, param_type};

fn case(name: &str, settings: Settings) -> Unit {
    let parts = vec![Part::File(format!("tests/cases/{name}.cl"))];
    read(&Input { parts, settings }, &Disk::default())
}

fn plain(name: &str) -> Unit {
    clean(case(name, Settings::default()))
}

fn layout(ty: &Type) -> (usize, usize, Vec<usize>) {
    let Type::Record(record) = ty else {
        panic!("{ty} is no record")
    };
    (
        record.size,
        record.align,
        record.fields.iter().map(|field| field.offset).collect(),
    )
}

fn denying(condition: &'static str) -> Settings {
    Settings {
        answers: vec![Question {
            condition: condition.into(),
            answer: false,
        }],
        ..Settings::default()
    }
}

#[test]
fn a_float3_takes_the_room_of_a_float4() {
    assert_eq!(
        layout(param_type(&plain("struct_with_float3"), 0)),
        (48, 16, vec![0, 16, 32])
    );
}

#[test]
fn wide_vectors_align_a_struct_and_packed_does_not() {
    let unit = plain("wide_vector_in_struct");
    assert_eq!(layout(param_type(&unit, 0)), (192, 64, vec![0, 64, 128]));
    assert_eq!(layout(param_type(&unit, 1)), (7, 1, vec![0, 1, 5]));
}

#[test]
fn a_type_whose_name_holds_int_is_its_own_type() {
    let unit = plain("type_name_holds_int");
    assert_eq!(declarations(&unit), ["global Waypoint *route"]);
    assert_eq!(layout(param_type(&unit, 0)), (8, 4, vec![0, 4]));
}

#[test]
fn size_t_by_value_is_refused_with_the_reason() {
    let unit = case("size_t_parameter", Settings::default());
    assert_one_error(
        &unit,
        &[
            "size_t_parameter.cl:1:39",
            "^^^^^^",
            "may differ",
            "`uint` or `ulong`",
        ],
    );
    assert_eq!(unit.broken, ["clear"]);
}

#[test]
fn a_bool_buffer_binds_only_where_bool_is_one_byte() {
    assert_eq!(
        plain("bool_buffer").questions,
        [Question {
            condition: "sizeof(bool) == 1".into(),
            answer: true
        }]
    );
    assert_one_error(
        &case("bool_buffer", denying("sizeof(bool) == 1")),
        &["`flags`", "sizeof(bool) == 1"],
    );
}

#[test]
fn half_as_storage_needs_no_extension() {
    let unit = plain("half_storage");
    assert_eq!(
        declarations(&unit),
        ["global const half *in", "global float *out"]
    );
    assert!(unit.kernels[0].contract.extensions.is_empty());
}

#[test]
fn macros_make_a_name_and_a_signature() {
    let unit = clean(case("signature_from_macros", options("-D REAL=float")));
    assert_eq!(names(&unit), ["copy_float"]);
    assert_eq!(
        declarations(&unit),
        [
            "global const float *src",
            "int src_stride",
            "global float *dst",
            "int dst_stride"
        ]
    );
    let masked = clean(case(
        "signature_from_macros",
        options("-D REAL=float -D MASKED=1"),
    ));
    assert_eq!(declarations(&masked)[2], "global const uchar *mask");
    assert_one_error(
        &case("signature_from_macros", Settings::default()),
        &["define(REAL = …)"],
    );
}

#[test]
fn a_type_that_rests_on_an_extension_follows_the_assumption_and_then_the_device() {
    assert_eq!(
        declarations(&plain("type_by_extension")),
        ["global double *data"]
    );
    let assume = vec![("cl_khr_fp64".into(), None)];
    let assumed = clean(case(
        "type_by_extension",
        Settings {
            assume,
            ..Settings::default()
        },
    ));
    let denied = clean(case("type_by_extension", denying("defined(cl_khr_fp64)")));
    for unit in [assumed, denied] {
        assert_eq!(declarations(&unit), ["global float *data"]);
        assert_eq!(unit.questions, denying("defined(cl_khr_fp64)").answers);
        assert!(unit.kernels[0].contract.extensions.is_empty());
    }
}

#[test]
fn a_helper_that_asks_for_the_global_size_is_copied_for_the_guard() {
    let unit = plain("width_from_global_size");
    assert_eq!(unit.kernels[0].contract.rounding, Rounding::Guarded);
    assert!(
        !unit.driver.appendix.contains(" get_global_size"),
        "{}",
        unit.driver.appendix
    );
    assert_eq!(clang::check(&[], "-", &unit.driver.text()), Ok(0));
}

#[test]
fn a_header_with_a_space_in_its_path_is_listed_and_spliced_once() {
    let unit = plain("include_with_space");
    assert_eq!(declarations(&unit), ["global ushort *samples"]);
    let paths: Vec<&str> = unit.files.iter().map(|file| file.path.as_str()).collect();
    assert_eq!(
        paths,
        [
            "tests/cases/include_with_space.cl",
            "tests/cases/inc dir/gain.h"
        ]
    );
    assert_eq!(unit.driver.body.matches("#define GAIN 3").count(), 1);
    assert_eq!(clang::check(&[], "-", &unit.driver.text()), Ok(0));
}

#[test]
fn the_file_with_every_construct_reads_as_clang_reads_it() {
    let (unit, path) = (plain("every_construct"), "tests/cases/every_construct.cl");
    clang::compare_tokens(&[], path).unwrap();
    assert_eq!(clang::compare_declarations(&unit, &[], path), Ok(3));
    assert_eq!(clang::check(&[], "-", &unit.driver.text()), Ok(0));
}
