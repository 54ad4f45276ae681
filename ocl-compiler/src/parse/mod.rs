//! The grammar of OpenCL C: preprocessed tokens in, a tree out.
//!
//! The parser knows of a name only whether it is a type. It never fails: what it cannot read becomes
//! a node that holds the reason, which is an error only if a wanted kernel needs that node.

mod attributes;
mod brackets;
mod declarators;
mod expressions;
mod file;
mod names;
mod outline;
mod parser;
mod pragmas;
mod recovery;
mod specifiers;
mod statements;
mod tagged;

pub(crate) use file::{Bodies, parse};
pub(crate) use names::{Class, builtin_type};
pub(crate) use outline::{Function, Outline};
pub(crate) use parser::Parser;
pub(crate) use pragmas::kind_of_pragma;
