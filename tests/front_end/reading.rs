//! Reading a source that a test spells out.

use fastrand::Rng;
use ocl_core_ext_compiler::{Embedded, Input, ParamType, Part, Settings, Type, Unit, read};

/// Reads the first of some files.
pub fn files(files: &[(&str, &str)], settings: Settings) -> Unit {
    let bytes: Vec<_> = files
        .iter()
        .map(|(path, text)| (*path, text.as_bytes()))
        .collect();
    read(
        &Input {
            parts: vec![Part::File(files[0].0.into())],
            settings,
        },
        &Embedded(&bytes),
    )
}

/// Reads `k.cl`.
pub fn with(source: &str, settings: Settings) -> Unit {
    files(&[("k.cl", source)], settings)
}

pub fn unit(source: &str) -> Unit {
    with(source, Settings::default())
}

pub fn options(options: &str) -> Settings {
    Settings {
        options: options.into(),
        ..Settings::default()
    }
}

/// A unit that must have no fault.
#[track_caller]
pub fn clean(unit: Unit) -> Unit {
    assert_eq!(errors(&unit), [""; 0]);
    unit
}

pub fn errors(unit: &Unit) -> Vec<&str> {
    unit.errors
        .iter()
        .map(|error| error.rendered.as_str())
        .collect()
}

/// The first line of each error.
pub fn messages(unit: &Unit) -> Vec<&str> {
    errors(unit)
        .into_iter()
        .filter_map(|error| error.lines().next())
        .collect()
}

/// Asserts that there is one error, and that it holds each of `pieces`.
#[track_caller]
pub fn assert_one_error(unit: &Unit, pieces: &[&str]) {
    let [error] = errors(unit)[..] else {
        panic!(
            "wanted one error with {pieces:?}, found:\n{}",
            errors(unit).join("\n")
        )
    };
    assert!(
        pieces.iter().all(|piece| error.contains(piece)),
        "wanted {pieces:?} in:\n{error}"
    );
}

pub fn names(unit: &Unit) -> Vec<&str> {
    unit.kernels
        .iter()
        .map(|kernel| &*kernel.contract.name)
        .collect()
}

/// The parameters of the first kernel.
pub fn declarations(unit: &Unit) -> Vec<&str> {
    unit.kernels[0]
        .contract
        .params
        .iter()
        .map(|param| &*param.declaration)
        .collect()
}

/// What a parameter of the first kernel is, or points to.
pub fn param_type(unit: &Unit, index: usize) -> &Type {
    match &unit.kernels[0].params[index].ty {
        ParamType::Value(ty) | ParamType::Pointer { pointee: ty, .. } => ty,
        other => panic!("{other:?} has no element type"),
    }
}

/// Writes a source where clang can read it.
pub fn on_disk(name: &str, source: &str) -> String {
    let path = format!("{}/front_end_{name}.cl", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, source).unwrap();
    path
}

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}
