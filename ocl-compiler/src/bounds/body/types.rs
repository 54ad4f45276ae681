//! From the front end's types and scopes to those of the tree.

use std::rc::Rc;

use super::ty::Record;
use super::{BodyParser, Ty, Variable};
use crate::parse::{CType, Length, Meaning, Shape, Space};
use crate::text::{Problem, Symbol, Token};

/// The alignment of the widest vector. Drivers need not honour a greater one.
const MAX_ALIGNMENT: usize = 128;

impl BodyParser<'_> {
    pub(super) fn enter(&mut self) -> usize {
        self.parser.scope.enter_block();
        self.blocks += 1;
        self.names.len()
    }

    pub(super) fn leave(&mut self, outer: usize) {
        self.parser.scope.leave_block();
        self.blocks -= 1;
        for name in self.names.drain(outer..) {
            self.variables.entry(name).or_default().pop();
        }
    }

    /// `aligned` is what an attribute of its declaration asks for.
    pub(super) fn variable(
        &mut self,
        at: Token,
        written: &CType,
        space: Space,
        aligned: Option<usize>,
    ) -> Result<Rc<Variable>, Problem> {
        let ty = self.known_type(written, at)?;
        // An attribute lowers an alignment as readily as it raises one.
        let align_of = |ty: &CType| {
            let layout = self.parser.scope.layout(ty, &at, &self.program.symbols);
            layout.ok().map(|layout| layout.align)
        };
        let align = aligned.or(align_of(written)).unwrap_or(ty.align());
        let pointee = match &written.shape {
            Shape::Pointer(pointee) => Some((
                align_of(pointee).unwrap_or(1).min(MAX_ALIGNMENT),
                pointee.qualifiers.is_const,
            )),
            _ => None,
        };
        self.shared.variables += 1;
        Ok(Rc::new(Variable {
            id: self.shared.variables,
            name: self.program.text(&at).into(),
            at,
            space,
            is_const: written.qualifiers.is_const || space == Space::Constant,
            is_restrict: written.qualifiers.is_restrict,
            align: align.min(MAX_ALIGNMENT),
            stride: ty.size().next_multiple_of(align),
            pointee,
            ty,
        }))
    }

    pub(super) fn introduce(&mut self, name: Symbol, ty: CType, variable: &Rc<Variable>) {
        self.parser.scope.declare(name, Meaning::Object(ty));
        self.variables
            .entry(name)
            .or_default()
            .push(variable.clone());
        self.names.push(name);
    }

    /// The type of a value, which must have a layout.
    pub(super) fn known_type(&mut self, ty: &CType, at: Token) -> Result<Ty, Problem> {
        match self.convert(ty, at, 0) {
            Ty::Unknown => Err(
                match self.parser.scope.layout(ty, &at, &self.program.symbols) {
                    Err(problem) if !matches!(ty.shape, Shape::Opaque(_) | Shape::Function(_)) => {
                        problem
                    }
                    _ => Problem::at(&at, "the analysis does not model the type of this"),
                },
            ),
            known => Ok(known),
        }
    }

    fn convert(&mut self, ty: &CType, at: Token, depth: usize) -> Ty {
        let layout = self
            .parser
            .scope
            .layout(ty, &at, &self.program.symbols)
            .ok();
        self.shared.assumptions |= layout.map(|layout| layout.assumptions).unwrap_or_default();
        let converted = match (&ty.shape, layout) {
            _ if depth > crate::limits::NESTING => Ty::Unknown,
            (Shape::Void, _) => Ty::Void,
            (Shape::Bool, _) => Ty::Bool,
            (&(Shape::Scalar(scalar) | Shape::Size(_, scalar)), _) => Ty::Number(scalar, 1),
            (&Shape::Vector(scalar, lanes), _) => Ty::Number(scalar, lanes),
            (Shape::Pointer(pointee), _) => {
                Ty::Pointer(Rc::new(self.convert(pointee, at, depth + 1)))
            }
            (Shape::Array(element, Length::Known(len @ 1..)), Some(_)) => {
                match self.convert(element, at, depth + 1) {
                    Ty::Unknown => Ty::Unknown,
                    element => Ty::Array(Rc::new(element), *len),
                }
            }
            (&Shape::Record(index), Some(_)) => self.record(index, at, depth),
            (&Shape::Enum(index), _) => match &self.parser.scope.enums[index].body {
                // A packed one is stored as a narrow integer, but picks a function's form as an `int`.
                Some(Ok(body)) if body.repr.size() >= 4 => Ty::Number(body.repr, 1),
                _ => Ty::Unknown,
            },
            (&Shape::Image(shape), _) => Ty::Image(shape),
            (Shape::Sampler, _) => Ty::Sampler,
            _ => Ty::Unknown,
        };
        // A typedef that raises an alignment lets the compiler assume more than the type shows.
        if ty.align.is_some_and(|align| align > converted.align()) {
            Ty::Unknown
        } else {
            converted
        }
    }

    fn record(&mut self, index: usize, at: Token, depth: usize) -> Ty {
        if let Some(known) = self.shared.records.get(&index) {
            return known.clone();
        }
        // A pointer to itself within it is not followed.
        self.shared.records.insert(index, Ty::Unknown);
        let tagged = &self.parser.scope.records[index];
        let (is_union, Some(Ok(body))) = (tagged.keyword == Symbol::UNION, tagged.body.clone())
        else {
            return Ty::Unknown;
        };
        let fields = body.members.iter().map(|member| {
            let name = member
                .name
                .map_or("", |name| self.program.symbols.text(name));
            (
                name.into(),
                member.offset,
                self.convert(&member.ty, at, depth + 1),
            )
        });
        let fields: Vec<(Rc<str>, usize, Ty)> = fields.collect();
        let has_fixed_size = fields.iter().all(|field| field.2.has_fixed_size());
        let (size, align) = (body.layout.size, body.layout.align);
        if size == 0
            || (is_union && !has_fixed_size)
            || fields.iter().any(|field| field.2 == Ty::Unknown)
        {
            return Ty::Unknown;
        }
        let sizes = fields.iter().map(|field| field.2.size());
        let filled = if is_union {
            sizes.clone().fold(0, usize::max)
        } else {
            sizes.clone().sum()
        };
        let is_padded = filled < size || fields.iter().any(|field| field.2.is_padded());
        let is_uneven = (is_union && sizes.clone().any(|own| own < size))
            || fields.iter().any(|field| field.2.is_uneven());
        let record = Ty::Record(Rc::new(Record {
            is_padded,
            is_uneven,
            index,
            fields,
            is_union,
            has_fixed_size,
            size,
            align,
        }));
        self.shared.records.insert(index, record.clone());
        record
    }

    /// Gives `[]` the length of the initializer that is next, if each entry is one element.
    pub(super) fn completed(&self, mut ty: CType) -> CType {
        let (cursor, declarations) = (&self.parser.cursor, &self.program.declarations);
        let Shape::Array(element, len @ Length::Open) = &mut ty.shape else {
            return ty;
        };
        let Some(close) = declarations
            .closer(cursor.at)
            .filter(|_| cursor.is_at(Symbol::OPEN_BRACE))
        else {
            return ty;
        };
        let needs_braces = matches!(element.shape, Shape::Array(..) | Shape::Record(_));
        let (mut index, mut count) = (cursor.at + 1, 0);
        while index < close {
            if needs_braces && cursor.tokens[index].sym != Symbol::OPEN_BRACE {
                return ty;
            }
            while index < close && cursor.tokens[index].sym != Symbol::COMMA {
                index = declarations.closer(index).unwrap_or(index) + 1;
            }
            (index, count) = (index + 1, count + 1);
        }
        *len = Length::Known(count);
        ty
    }
}
