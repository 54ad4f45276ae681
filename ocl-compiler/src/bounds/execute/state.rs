//! What is known at one point of a kernel, and at the jumps that have yet to land.

use std::rc::Rc;

use super::cells::Cells;
use super::value::ObjectId;
use super::value::Value;
use crate::bounds::symbols::{Dependencies, Path};
use crate::tree::Ty;

#[derive(Clone)]
pub struct State {
    /// Whether any item can be here. If not, expressions are worked out only for their types.
    pub is_live: bool,
    pub path: Path,
    /// What decides whether an item is here.
    pub control: Dependencies,
    /// The private variables in scope, in this function and its callers, the oldest first.
    pub variables: Vec<(ObjectId, Rc<Cells>)>,
}

impl State {
    pub const DEAD: Self = Self {
        is_live: false,
        path: Path::START,
        control: Dependencies::NONE,
        variables: Vec::new(),
    };
}

/// The states that have left the statement at hand for an enclosing one.
pub struct Exits {
    pub breaks: Vec<State>,
    pub continues: Vec<State>,
    pub returns: Vec<(State, Value)>,
    /// The type that the function at hand returns.
    pub result: Ty,
}

impl Exits {
    pub fn new(result: Ty) -> Self {
        Self {
            breaks: Vec::new(),
            continues: Vec::new(),
            returns: Vec::new(),
            result,
        }
    }

    pub fn count(&self) -> usize {
        self.breaks.len() + self.continues.len() + self.returns.len()
    }
}
