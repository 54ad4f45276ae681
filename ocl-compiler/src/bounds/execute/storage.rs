//! The objects that a kernel can reach, and the records of what touches and changes them.

use std::ops::Range;
use std::rc::Rc;

use super::cells::Cells;
use super::value::ObjectId;
use crate::bounds::obligation::Extent;
use crate::bounds::symbols::Dependencies;
use crate::tree::{DeclaratorId, Space, Ty};

pub struct Object {
    pub extent: Rc<Extent>,
    pub space: Space,
    pub home: Home,
    /// Its type, unless it is a buffer.
    pub ty: Option<Ty>,
    /// Why it must not be written, if it must not.
    pub read_only: Option<&'static str>,
}

pub enum Home {
    /// Memory that other items can change, so that every load may give anything.
    Shared {
        /// What the values stored so far rest on, if there are any.
        stored: Option<Dependencies>,
        /// The same for all stores, later ones too.
        ever: Dependencies,
    },
    /// A position in [`State::variables`](super::state::State).
    Private {
        slot: usize,
        variable: DeclaratorId,
        /// Whether a pointer to it was cast, after which compilers may reorder its uses.
        is_punned: bool,
    },
    /// A constant at file scope.
    Table(Rc<Cells>),
}

/// A use of a private variable in the statement at hand.
pub struct Touch {
    pub object: ObjectId,
    pub bytes: Range<usize>,
    pub is_write: bool,
    /// Whether a called function made it, which ends before the call's value is used.
    pub in_call: bool,
}

/// A cell that a loop was seen to change.
#[derive(Clone)]
pub struct Change {
    pub variable: DeclaratorId,
    pub offset: usize,
    /// Whether it may hold another kind of value afterwards.
    pub loses_form: bool,
    /// Whether it is a pointer whose offset changes. Two that are swapped keep theirs.
    pub moves: bool,
    /// Whether it is a pointer that may turn null, or cease to be.
    pub toggles: bool,
    /// What it may come to point to.
    pub targets: Vec<ObjectId>,
}
