//! One parameter of a kernel: its type, what it takes, and who gives it.

use super::list::Text;
use crate::types::{AddressSpace, ImageAccess, ImageShape, PixelClass, Scalar, Type};

/// A parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// Its name.
    pub name: Text,
    /// Its declaration with the type resolved, such as `global const float *x`.
    pub declaration: Text,
    /// Its type, against which an argument given at run time is checked.
    pub ty: ParamType,
    /// What it takes.
    pub role: Role,
    /// Who gives it.
    pub supply: Supply,
}

impl Param {
    /// For a buffer or an image, whether the kernel may write it.
    pub fn writes(&self) -> Option<bool> {
        match (self.role, &self.ty) {
            (Role::Buffer { written, .. }, _) => Some(written),
            (_, ParamType::Image { access, .. }) => Some(*access != ImageAccess::ReadOnly),
            _ => None,
        }
    }
}

/// What a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An integer or an enum (one lane), or a vector of integers, whose value rules can use.
    Integer(Scalar, u8),
    /// Any other value, and its size in bytes.
    Value(usize),
    /// A `global` or `constant` pointer.
    Buffer {
        /// The size of the pointee.
        element: usize,
        /// Whether it is neither `const` nor marked `//@ in`.
        written: bool,
        /// Whether it points to `constant` memory.
        constant: bool,
        /// Whether `//@ optional` lets it be null.
        optional: bool,
    },
    /// A `local` pointer, and the size of the pointee.
    Local(usize),
    /// An image.
    Image,
    /// A sampler.
    Sampler,
}

/// Who gives a parameter its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// The caller, at each launch.
    Caller,
    /// The caller, once: `//@ static`.
    Static,
    /// An entry of [`Contract::computed`](super::Contract::computed).
    Computed,
    /// An entry of [`Contract::matrices`](super::Contract::matrices), of which it is not the pointer.
    Matrix,
}

/// The type of a kernel's parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParamType {
    /// Passed by value.
    Value(Type),
    /// A pointer.
    Pointer {
        /// Where it points.
        space: AddressSpace,
        /// What it points to.
        pointee: Type,
        /// Whether the pointee is `const`, as it always is in `constant` memory.
        is_const: bool,
    },
    /// An image.
    Image {
        /// Its type.
        shape: ImageShape,
        /// Its qualifier.
        access: ImageAccess,
        /// The one class that the kernel plainly reads or writes it as, if there is one.
        class: Option<PixelClass>,
    },
    /// A `sampler_t`.
    Sampler,
}

/// An integer within a struct that is passed by value. Rules name it as they do a parameter, by an
/// index that comes after those of the parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its path, such as `p.size.x`.
    pub name: Text,
    /// The index of its parameter.
    pub param: usize,
    /// Where it starts in that.
    pub offset: usize,
    /// Its type.
    pub scalar: Scalar,
}
