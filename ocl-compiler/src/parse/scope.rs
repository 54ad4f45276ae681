//! What names mean, and how much room types take.

use std::rc::Rc;

use super::ctype::{Assumptions, CType, Length, Shape};
use crate::device::Compiler;
use crate::number::Integer;
use crate::text::{Problem, Symbol, SymbolMap, Symbols, Token};
use crate::{Scalar, limits};

/// What an ordinary identifier names.
#[derive(Clone, Debug)]
pub(crate) enum Meaning {
    Typedef(CType),
    /// Its value, or why that is not known.
    Enumerator(Result<(Integer, Assumptions), Rc<Problem>>),
    /// A variable or a function.
    Object(CType),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) size: usize,
    pub(crate) align: usize,
    pub(crate) assumptions: Assumptions,
    /// How many arrays and records deep the type is.
    pub(super) depth: usize,
}

/// A struct, a union or an enum.
#[derive(Clone, Debug)]
pub(crate) struct Tagged<T> {
    /// `struct`, `union` or `enum`.
    pub(crate) keyword: Symbol,
    pub(crate) tag: Option<Symbol>,
    pub(crate) typedefs: Vec<Symbol>,
    /// The first token of the declaration that defines it, unless it is nested in another type.
    pub(crate) declared_at: Option<usize>,
    /// `None` until it is defined.
    pub(crate) body: Option<Result<T, Rc<Problem>>>,
}

#[derive(Clone, Debug)]
pub(crate) struct RecordBody {
    pub(crate) members: Vec<Member>,
    pub(crate) layout: Layout,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    /// `None` for a struct or union whose members count as the outer one's.
    pub(crate) name: Option<Symbol>,
    pub(crate) ty: CType,
    pub(crate) offset: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct EnumBody {
    pub(crate) repr: Scalar,
    pub(crate) values: Vec<(Symbol, i128)>,
    pub(crate) assumptions: Assumptions,
}

/// A tag's type, and the block that declared it.
type Tag = (Shape, usize);

enum Hidden {
    Name(Symbol, Option<Rc<Meaning>>),
    Tag(Symbol, Option<Rc<Tag>>),
}

/// The names in force, and every tagged type so far.
pub(crate) struct Scope {
    names: SymbolMap<Option<Rc<Meaning>>>,
    tags: SymbolMap<Option<Rc<Tag>>>,
    /// For each open block, what its declarations hide.
    blocks: Vec<Vec<Hidden>>,
    pub(crate) records: Vec<Tagged<RecordBody>>,
    pub(crate) enums: Vec<Tagged<EnumBody>>,
    pub(crate) compiler: Compiler,
    assumptions: Vec<String>,
    packs: Vec<(usize, Option<usize>)>,
}

impl Scope {
    pub(crate) fn new(compiler: Compiler, packs: Vec<(usize, Option<usize>)>) -> Self {
        let assumptions = [
            "sizeof(bool) == 1",
            "sizeof(size_t) == 8",
            "sizeof(struct { char c __attribute__((aligned)); }) == 16",
            "sizeof(__private char *) + sizeof(__local char *) + sizeof(__constant char *) == 24",
        ];
        let (names, tags, blocks, records, enums) = Default::default();
        Self {
            names,
            tags,
            blocks,
            records,
            enums,
            compiler,
            assumptions: assumptions.map(String::from).into(),
            packs,
        }
    }

    pub(crate) fn lookup(&self, name: Symbol) -> Option<&Meaning> {
        self.names.get(name).as_deref()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = (Symbol, &Meaning)> {
        self.names
            .iter()
            .filter_map(|(name, meaning)| Some((name, meaning.as_deref()?)))
    }

    pub(crate) fn declare(&mut self, name: Symbol, meaning: Meaning) {
        if let (Meaning::Typedef(ty), true) = (&meaning, self.blocks.is_empty()) {
            match ty.shape {
                Shape::Record(index) => self.records[index].typedefs.push(name),
                Shape::Enum(index) => self.enums[index].typedefs.push(name),
                _ => {}
            }
        }
        let hidden = self.names.get_mut(name).replace(Rc::new(meaning));
        if let Some(block) = self.blocks.last_mut() {
            block.push(Hidden::Name(name, hidden));
        }
    }

    /// A tag's type, and whether the innermost block declared it.
    pub(super) fn tag(&self, tag: Symbol) -> Option<(&Shape, bool)> {
        self.tags
            .get(tag)
            .as_deref()
            .map(|(shape, block)| (shape, *block == self.blocks.len()))
    }

    pub(super) fn declare_tag(&mut self, tag: Symbol, shape: Shape) {
        let hidden = self
            .tags
            .get_mut(tag)
            .replace(Rc::new((shape, self.blocks.len())));
        if let Some(block) = self.blocks.last_mut() {
            block.push(Hidden::Tag(tag, hidden));
        }
    }

    /// Starts a block, whose declarations last until [`leave_block`](Self::leave_block).
    pub(crate) fn enter_block(&mut self) {
        self.blocks.push(Vec::new());
    }

    pub(crate) fn leave_block(&mut self) {
        for hidden in self.blocks.pop().into_iter().flatten().rev() {
            match hidden {
                Hidden::Name(name, meaning) => *self.names.get_mut(name) = meaning,
                Hidden::Tag(tag, shape) => *self.tags.get_mut(tag) = shape,
            }
        }
    }

    /// The limit that `#pragma pack` sets at a token.
    pub(super) fn pack_at(&self, index: usize) -> Option<usize> {
        self.packs[..self.packs.partition_point(|&(from, _)| from <= index)]
            .last()?
            .1
    }

    /// The set of one condition, or `None` if there are too many.
    pub(super) fn assumption(&mut self, condition: String) -> Option<Assumptions> {
        let index = self
            .assumptions
            .iter()
            .position(|known| *known == condition)
            .unwrap_or(self.assumptions.len());
        let bit = 1u64.checked_shl(index as u32)?;
        self.assumptions
            .extend((index == self.assumptions.len()).then_some(condition));
        Some(Assumptions(bit))
    }

    /// The conditions of a set, as questions for the device.
    pub(crate) fn assumptions(&self, set: Assumptions) -> impl Iterator<Item = &str> {
        let conditions = self.assumptions.iter().enumerate();
        conditions
            .filter(move |(index, _)| set.0 >> index & 1 != 0)
            .map(|(_, condition)| condition.as_str())
    }

    /// The layout of a type that `place` names.
    pub(crate) fn layout(
        &self,
        ty: &CType,
        place: &Token,
        symbols: &Symbols,
    ) -> Result<Layout, Problem> {
        let plain = |size, assumptions| Layout {
            size,
            align: size,
            assumptions,
            depth: 0,
        };
        let no_size = |what: &str| Err(Problem::at(place, format!("{what} has no size")));
        let mut layout = match &ty.shape {
            Shape::Bool => plain(1, Assumptions::BOOL),
            Shape::Size(..) | Shape::Pointer(_) => plain(8, Assumptions::SIZE_T),
            Shape::Scalar(scalar) => plain(scalar.size(), Assumptions::default()),
            Shape::Vector(scalar, lanes) => plain(
                scalar.size() * usize::from(*lanes).next_power_of_two(),
                Assumptions::default(),
            ),
            Shape::Record(index) => self.records[*index].defined(place, symbols)?.layout,
            Shape::Enum(index) => {
                let body = self.enums[*index].defined(place, symbols)?;
                plain(body.repr.size(), body.assumptions)
            }
            Shape::Array(element, Length::Known(len)) => {
                let element = self.layout(element, place, symbols)?;
                Layout {
                    size: element.size.saturating_mul(*len),
                    depth: element.depth + 1,
                    ..element
                }
                .within_limits(place)?
            }
            Shape::Array(_, Length::Unknown(problem)) | Shape::Unknown(problem) => {
                return Err(Problem::clone(problem));
            }
            Shape::Array(_, Length::Open) => return no_size("an array without a length"),
            Shape::Void => return no_size("`void`"),
            Shape::Function(_) => return no_size("a function"),
            Shape::Image(_) => return no_size("an image"),
            Shape::Sampler => return no_size("a sampler"),
            Shape::Opaque(name) => return no_size(&format!("`{}`", symbols.text(*name))),
        };
        layout.align = ty.align.unwrap_or(layout.align);
        layout.assumptions |= ty.assumptions;
        Ok(layout)
    }
}

impl Layout {
    pub(super) fn within_limits(self, place: &Token) -> Result<Self, Problem> {
        if self.size > limits::TYPE_BYTES {
            Err(Problem::at(
                place,
                format!(
                    "this type is larger than the limit of {} bytes",
                    limits::TYPE_BYTES
                ),
            ))
        } else if self.depth > limits::NESTING {
            Err(too_deep(place))
        } else {
            Ok(self)
        }
    }
}

pub(super) fn too_deep(place: &Token) -> Problem {
    Problem::at(
        place,
        format!(
            "this type nests deeper than the limit of {}",
            limits::NESTING
        ),
    )
}

impl<T> Tagged<T> {
    /// Its body, or why a use at `place` cannot have it.
    pub(crate) fn defined(&self, place: &Token, symbols: &Symbols) -> Result<&T, Problem> {
        match &self.body {
            Some(body) => body.as_ref().map_err(|problem| Problem::clone(problem)),
            None => {
                let (keyword, tag) = (
                    symbols.text(self.keyword),
                    self.tag.map_or("", |tag| symbols.text(tag)),
                );
                Err(Problem::at(
                    place,
                    format!("`{keyword} {tag}` is not defined, so its layout is unknown"),
                ))
            }
        }
    }
}
