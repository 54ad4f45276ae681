//! Source text, its tokens, and faults that point into it.

mod escapes;
pub(crate) mod lexer;
mod problem;
mod source;
mod symbol;
mod token;

pub(crate) use escapes::unescaped;
pub(crate) use problem::{Problem, Problems, Verdict, nearest};
pub use source::decode;
pub(crate) use source::{Pos, Sources};
pub(crate) use symbol::{Symbol, SymbolMap, Symbols};
pub(crate) use token::{Kind, Token, spell};
