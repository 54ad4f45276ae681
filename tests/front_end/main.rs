//! The front end, against the case files and against clang.

#[path = "../../ocl-compiler/examples/corpus/clang.rs"]
mod clang;
mod reading;

mod annotations;
mod cases;
mod declarations;
mod device;
mod driver_text;
mod encodings;
mod errors;
mod inspect;
mod limits;
mod mistakes;
mod mutation;
mod preprocessor;
mod rounding;
mod settings;
mod typing;
