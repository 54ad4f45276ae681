//! Declarations: from preprocessed tokens to types, layouts and functions.

mod attributes;
mod brackets;
mod constant;
mod ctype;
mod declarator;
mod file;
mod recovery;
mod scope;
mod specifiers;
mod tagged;

pub(crate) use ctype::{
    Assumptions, CType, Length, Shape, Signature, Space, Variable, number_type,
};
pub(crate) use file::{Declarations, Function, Global};
pub(crate) use scope::{Meaning, Scope, Tagged};
pub(crate) use specifiers::explain_unknown_type;

use crate::expression::{Cursor, Reader};

/// Parses declarations and constant expressions from wherever its cursor stands.
pub(crate) struct Parser<'a> {
    pub(crate) cursor: Cursor<'a>,
    pub(crate) scope: &'a mut Scope,
    /// What the constant expressions so far rest on.
    pub(crate) assumptions: Assumptions,
    /// The first token of the declaration at file scope that is being read.
    declaration: Option<usize>,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(cursor: Cursor<'a>, scope: &'a mut Scope) -> Self {
        Self {
            cursor,
            scope,
            assumptions: Assumptions::default(),
            declaration: None,
        }
    }
}

impl<'a> Reader<'a> for Parser<'a> {
    fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.cursor
    }
}
