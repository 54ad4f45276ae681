//! The front end, against the case files and against clang.
