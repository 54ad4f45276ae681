//! What typing finds out: tables that stand beside a tree, by the ids of its nodes.

use std::collections::{HashMap, HashSet};
use std::ops::Index;
use std::rc::Rc;

use super::builtin::Builtin;
use super::effects::Effects;
use super::layout::Assumptions;
use super::syntax::{DeclaratorId, ExprId, ItemId};
use super::types::{Qualifiers, Record, Signature, Space, Ty, Type};
use crate::Scalar;
use crate::number::Integer;
use crate::text::{Problem, Symbol, SymbolMap, Token};

/// The types and meanings of one tree.
#[derive(Default)]
pub(crate) struct Typing {
    pub(crate) exprs: Vec<Typed>,
    pub(crate) declarators: Vec<Option<Rc<Declared>>>,
    pub(crate) items: Vec<ItemFacts>,
    /// The type that a value becomes, where that makes an integer of a float, makes a sampler, or has to do with pointers.
    pub(crate) conversions: HashMap<ExprId, Ty>,
    /// The pointers that are converted between the generic address space and another. No literal null is.
    pub(crate) crossings: HashMap<ExprId, Crossing>,
    /// The scalars that some enum or atomic type stands for here, which compilers take for other types.
    pub(crate) ambiguous_scalars: HashSet<Scalar>,
    /// The type that an integer becomes, where that is another one and has less than 64 bits.
    pub(crate) narrowed: HashMap<ExprId, Ty>,
    pub(crate) initializations: HashMap<DeclaratorId, Initialization>,
    /// The items that declare each ordinary name, and each tag, at file scope.
    pub(crate) declared_by: SymbolMap<[Vec<ItemId>; 2]>,
    /// For each variable at file scope, the declarator that gives it its value.
    pub(crate) definitions: HashMap<Symbol, DeclaratorId>,
    /// What is written as the value of each enumerator, unless two have its name.
    pub(crate) enumerators: HashMap<Symbol, Option<ExprId>>,
    /// What the bits of [`Assumptions`] stand for.
    pub(crate) conditions: Vec<String>,
    pub(crate) records: Records,
}

/// Every struct and union. They can point to each other in a ring, which dropping this breaks.
#[derive(Default)]
pub(crate) struct Records(pub(crate) Vec<Rc<Record>>);

impl Drop for Records {
    fn drop(&mut self) {
        self.0.iter().for_each(|record| drop(record.body.take()));
    }
}

/// What is known of an expression.
#[derive(Clone)]
pub(crate) struct Typed {
    /// An array has not yet become a pointer.
    pub(crate) ty: Ty,
    /// If it names memory, what qualifies that, with its address space.
    pub(crate) place: Option<Qualifiers>,
    pub(crate) constant: Constant,
    pub(crate) meaning: Meaning,
}

/// What is known of a value before the program runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Constant {
    No,
    Integer(i128, Assumptions),
    /// A constant whose value is not followed, such as a float, a vector or an address.
    Other,
}

/// What a name, a member or a call was found to be.
#[derive(Clone)]
pub(crate) enum Meaning {
    None,
    Variable(DeclaratorId),
    Enumerator,
    /// One of the compiler's own macros.
    Macro,
    /// A call of a function of the program.
    Function(Symbol),
    /// A call of this form of a built-in function.
    Builtin(Builtin, Rc<Signature>),
    /// The member of this index. It is `None` for one within a nameless member.
    Member(Option<usize>),
    Lanes(Rc<[u8]>),
}

/// What a declarator declares.
pub(crate) struct Declared {
    /// Its name, or else what names its type.
    pub(crate) at: Token,
    pub(crate) ty: Type,
    pub(crate) storage: Storage,
    pub(crate) attributes: Attributed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    /// A type, a member or a function.
    None,
    /// A parameter, or a variable that ends with its block.
    Block,
    /// A `static` or `extern` variable in a block.
    Lasting,
    File,
}

/// What the attributes of one declaration say.
#[derive(Clone, Default)]
pub(crate) struct Attributed {
    pub(crate) packed: bool,
    pub(crate) overloadable: bool,
    pub(crate) aligned: Option<usize>,
    pub(crate) work_group: Option<[usize; 3]>,
    /// The size of each `intel_reqd_sub_group_size`.
    pub(crate) sub_groups: Vec<usize>,
    /// The lanes of `ext_vector_type`, and where it stands.
    pub(crate) lanes: Option<(u8, Token)>,
    pub(crate) assumptions: Assumptions,
    /// Why one that matters could not be read.
    pub(crate) problem: Option<Rc<Problem>>,
}

/// A pointer's change of its address space.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    pub(crate) from: Space,
    pub(crate) to: Space,
    pub(crate) cause: Cause,
}

/// What asks for a [`Crossing`], as far as clang goes wrong there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A subtraction, of which it converts neither side.
    Difference,
    /// A `?:` of which one arm points to `void`, on which it may crash.
    ChoiceOfVoid,
    Other,
}

/// An initializer, with each of its expressions matched to the bytes that it sets.
#[derive(Default)]
pub(crate) struct Initialization {
    pub(crate) steps: Vec<(usize, Ty, Fill)>,
    /// Whether it sets something twice or out of order, or compilers differ on what it sets.
    pub(crate) is_irregular: bool,
    /// Whether a string sets some part, for which there is no step.
    pub(crate) has_text: bool,
    /// The values of the pointers that have braces of their own.
    pub(crate) braced_pointers: HashSet<ExprId>,
}

/// What happens to the part of a variable that has some offset and type.
pub(crate) enum Fill {
    /// It is chosen, within something that holds an uneven union.
    Choose,
    Value(ExprId),
    /// It is a vector, made of these in braces.
    Lanes(Vec<ExprId>),
}

/// What is known of one item, apart from what it reaches.
#[derive(Default)]
pub(crate) struct ItemFacts {
    pub(crate) problems: Vec<Problem>,
    /// The names at file scope that it uses, and whether each is a tag.
    pub(crate) uses: Vec<(Symbol, bool)>,
    /// The names that it gives to anything.
    pub(crate) coined: Vec<Symbol>,
    pub(crate) effects: Effects,
    pub(crate) assumptions: Assumptions,
    /// Its arrays that take their length from their initializer, each with that length.
    pub(crate) implied_lengths: Vec<(DeclaratorId, usize)>,
    /// Its uses of the enumerators of an enum that `int` cannot hold. Before C23 only the large ones have the enum's type.
    /// Also those of the macros that only `assume` gives a type, or that have a subscript.
    pub(crate) disputed_constants: Vec<ExprId>,
    /// Its expressions that compilers may read differently, each with a text that they do not.
    pub(crate) spelled_out: Vec<(ExprId, String)>,
}

impl Typed {
    pub(crate) const UNKNOWN: Self = Self {
        ty: Ty::UNKNOWN,
        place: None,
        constant: Constant::Other,
        meaning: Meaning::None,
    };

    pub(crate) fn value(ty: Ty, constant: Constant) -> Self {
        Self {
            ty,
            constant,
            ..Self::UNKNOWN
        }
    }

    pub(crate) fn integer(integer: Integer, assumptions: Assumptions) -> Self {
        Self::value(
            Ty::Number(integer.ty, 1),
            Constant::Integer(integer.value, assumptions),
        )
    }

    /// Whether it is a constant that indexes so many elements.
    pub(crate) fn is_index_below(&self, len: usize) -> bool {
        (self.as_integer()).is_some_and(|(own, _)| (0..len as i128).contains(&own.value))
    }

    /// Its value, if it is a constant integer.
    pub(crate) fn as_integer(&self) -> Option<(Integer, Assumptions)> {
        match (self.constant, self.ty.as_number()?) {
            (Constant::Integer(value, assumptions), (ty, 1)) => {
                Some((Integer { value, ty }, assumptions))
            }
            _ => None,
        }
    }

    /// Whether it is a constant that stands for the null pointer.
    pub(crate) fn is_null(&self) -> bool {
        matches!(self.constant, Constant::Integer(0, _))
    }

    /// The space that a pointer leads into, or that an array lies in. A literal null has none, and suits them all.
    pub(crate) fn space_behind(&self) -> Option<Space> {
        match &self.ty {
            Ty::Pointer(pointee) if !self.is_null() => pointee.qualifiers.space,
            ty if ty.is_array() => self.place?.space,
            _ => None,
        }
    }
}

impl Constant {
    /// What is known of a value that is made of both, and not followed.
    pub(crate) fn with(self, other: Self) -> Self {
        if self == Self::No || other == Self::No {
            Self::No
        } else {
            Self::Other
        }
    }
}

impl Declared {
    /// Where a variable lives.
    pub(crate) fn space(&self) -> Space {
        self.ty.qualifiers.space.unwrap_or(match self.storage {
            Storage::Lasting | Storage::File => Space::Global,
            _ => Space::Private,
        })
    }

    /// Its alignment, which an attribute lowers as readily as it raises it.
    pub(crate) fn align(&self) -> usize {
        let own = || {
            self.ty
                .layout(&self.at)
                .map_or(self.ty.ty.align(), |layout| layout.align)
        };
        self.attributes.aligned.unwrap_or_else(own)
    }
}

impl Typing {
    /// Nothing is known of a declarator that a fault kept typing from.
    pub(crate) fn declared(&self, id: DeclaratorId) -> Option<&Declared> {
        self.declarators.get(id.0)?.as_deref()
    }
}

impl Index<ExprId> for Typing {
    type Output = Typed;

    fn index(&self, id: ExprId) -> &Typed {
        &self.exprs.as_slice()[id.0]
    }
}
