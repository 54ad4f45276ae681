//! What the names in force mean.

use std::rc::Rc;

use crate::number::Integer;
use crate::text::{Problem, Symbol, SymbolMap};
use crate::tree::{Assumptions, Constant, DeclaratorId, Declared, Signature, Type};

/// What an ordinary identifier names.
#[derive(Clone)]
pub(crate) enum Entity {
    Typedef(Type),
    /// Its value, or why that is not known.
    Enumerator(Result<(Integer, Assumptions), Rc<Problem>>),
    /// With its value, if it is `const` and that is known.
    Variable(DeclaratorId, Rc<Declared>, Constant),
    /// One function, or the forms of an overloaded one.
    Functions(Vec<Overload>),
    /// Something whose declaration was not understood.
    Unknown,
}

#[derive(Clone)]
pub(crate) struct Overload {
    pub(crate) signature: Rc<Signature>,
    pub(super) is_overloadable: bool,
    pub(super) is_defined: bool,
}

/// A meaning, and how many blocks were open when it was given.
type Bound<T> = Option<Rc<(T, usize)>>;

#[derive(Clone)]
enum Hidden {
    Name(Symbol, Bound<Entity>),
    Tag(Symbol, Bound<Type>),
}

/// The names in force.
#[derive(Clone)]
pub(crate) struct Scope {
    names: SymbolMap<Bound<Entity>>,
    tags: SymbolMap<Bound<Type>>,
    /// For each open block, what its declarations hide.
    blocks: Vec<Vec<Hidden>>,
    /// What the bits of [`Assumptions`] stand for.
    pub(crate) conditions: Vec<String>,
    /// How many structs, unions and enums there have been.
    pub(super) tagged: usize,
}

impl Scope {
    pub(super) fn new() -> Self {
        let (names, tags, blocks) = Default::default();
        Self {
            names,
            tags,
            blocks,
            conditions: Assumptions::FIXED.map(String::from).into(),
            tagged: 0,
        }
    }

    pub(crate) fn lookup(&self, name: Symbol) -> Option<&Entity> {
        self.names.get(name).as_ref().map(|bound| &bound.0)
    }

    pub(super) fn name(&self, name: Symbol) -> Bound<Entity> {
        self.names.get(name).clone()
    }

    pub(super) fn tag(&self, tag: Symbol) -> Bound<Type> {
        self.tags.get(tag).clone()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = (Symbol, &Entity)> {
        self.names
            .iter()
            .filter_map(|(name, bound)| Some((name, &bound.as_ref()?.0)))
    }

    /// How many blocks are open.
    pub(super) fn depth(&self) -> usize {
        self.blocks.len()
    }

    pub(super) fn declare(&mut self, name: Symbol, entity: Entity) {
        let hidden = self
            .names
            .get_mut(name)
            .replace(Rc::new((entity, self.blocks.len())));
        if let Some(block) = self.blocks.last_mut() {
            block.push(Hidden::Name(name, hidden));
        }
    }

    pub(super) fn declare_tag(&mut self, tag: Symbol, ty: Type) {
        let hidden = self
            .tags
            .get_mut(tag)
            .replace(Rc::new((ty, self.blocks.len())));
        if let Some(block) = self.blocks.last_mut() {
            block.push(Hidden::Tag(tag, hidden));
        }
    }

    /// Starts a block, whose declarations last until [`leave`](Self::leave).
    pub(super) fn enter(&mut self) {
        self.blocks.push(Vec::new());
    }

    pub(super) fn leave(&mut self) {
        for hidden in self.blocks.pop().into_iter().flatten().rev() {
            match hidden {
                Hidden::Name(name, bound) => *self.names.get_mut(name) = bound,
                Hidden::Tag(tag, bound) => *self.tags.get_mut(tag) = bound,
            }
        }
    }

    /// The set of one condition, or `None` if there are too many.
    pub(super) fn assumption(&mut self, condition: String) -> Option<Assumptions> {
        let count = self.conditions.len();
        let index = self
            .conditions
            .iter()
            .position(|known| *known == condition)
            .unwrap_or(count);
        let bit = 1u128.checked_shl(index as u32)?;
        self.conditions
            .extend((index == count).then_some(condition));
        Some(Assumptions(bit))
    }
}
