//! Values as the analysis knows them.

use std::rc::Rc;

use crate::bounds::symbols::{Dependencies, Poly};
use crate::tree::Ty;

/// The value of an expression.
#[derive(Clone)]
pub struct Value {
    pub ty: Ty,
    /// One for each of the type's [parts](Ty::parts).
    pub lanes: Vec<Lane>,
}

/// One part of a value.
#[derive(Clone)]
pub struct Lane {
    pub known: Known,
    /// What must hold for `known` to be true.
    pub deps: Dependencies,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Known {
    Nothing,
    /// Exactly this value, which is in the range of its type.
    Integer(Poly),
    Pointer(Pointer),
    /// The kernel's parameter of this index.
    Image(usize),
    /// A sampler, with the fixed number that says how far it confines coordinates.
    Sampler(Poly),
}

/// An address: so many bytes, modulo 2^64, from the start of one of some objects.
#[derive(Clone, PartialEq, Eq)]
pub struct Pointer {
    pub targets: Rc<[ObjectId]>,
    pub offset: Poly,
    /// 0 where its target is that of null pointers, and 1 where it is another. It may be unknown.
    pub is_set: Poly,
    /// Whether it may have been moved away from null.
    pub is_moved: bool,
}

/// A buffer, or one lifetime of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId(pub usize);

impl ObjectId {
    /// What a null pointer points to. It has no bytes.
    pub const NULL: Self = Self(0);
}

impl Pointer {
    pub fn to(object: ObjectId) -> Self {
        Self {
            targets: Rc::new([object]),
            offset: Poly::ZERO,
            is_set: Poly::int((object != ObjectId::NULL).into()),
            is_moved: false,
        }
    }

    pub fn may_be_null(&self) -> bool {
        self.targets.contains(&ObjectId::NULL)
    }

    /// The address so many bytes further.
    pub fn advanced(&self, bytes: &Poly) -> Self {
        Self {
            offset: &self.offset + bytes,
            is_moved: self.may_be_null(),
            ..self.clone()
        }
    }

    /// The targets of both, in order.
    pub fn targets_with(&self, more: &[ObjectId]) -> Rc<[ObjectId]> {
        let mut all = [&self.targets[..], more].concat();
        all.sort_unstable();
        all.dedup();
        all.into()
    }
}

impl Lane {
    pub fn integer(poly: Poly, deps: Dependencies) -> Self {
        Self {
            known: Known::Integer(poly),
            deps,
        }
    }

    pub fn unknown(deps: Dependencies) -> Self {
        Self {
            known: Known::Nothing,
            deps,
        }
    }
}

impl Value {
    pub fn single(ty: Ty, known: Known, deps: Dependencies) -> Self {
        Self {
            ty,
            lanes: vec![Lane { known, deps }],
        }
    }

    pub fn integer(ty: Ty, poly: Poly, deps: Dependencies) -> Self {
        Self::single(ty, Known::Integer(poly), deps)
    }

    pub fn void() -> Self {
        Self::single(Ty::Void, Known::Nothing, Dependencies::NONE)
    }
}

pub fn is_null(lane: &Lane) -> bool {
    match &lane.known {
        Known::Integer(value) => *value == Poly::ZERO,
        Known::Pointer(pointer) => {
            *pointer.targets == [ObjectId::NULL] && pointer.offset == Poly::ZERO
        }
        _ => false,
    }
}
