//! Typing: a tree in, the type and the meaning of each node out, with the mistakes in each item.
//!
//! The rules are clang's. What it only warns of is accepted. What some compiler may accept, but we
//! cannot follow, is [unmodelled](crate::text::Verdict), and never called a mistake.

mod attributes;
mod builtins;
mod calls;
mod checker;
mod constants;
mod conversions;
mod declarations;
mod declarators;
mod expressions;
mod initializers;
mod names;
mod operators;
mod places;
mod pragmas;
mod scope;
mod specifiers;
mod statements;
mod tagged;

pub(crate) use builtins::{builtin_named, is_group_instruction, looks_at_group};
pub(crate) use checker::{Dialect, check};
pub(crate) use constants::Constants;
pub(crate) use names::{explain_unknown_type, is_word_of_the_language, may_clash};
pub(crate) use scope::{Entity, Scope};
