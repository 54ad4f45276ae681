//! Structs, unions and enums, with their layouts.

use std::collections::HashSet;
use std::rc::Rc;

use super::attributes::Attributes;
use super::declarator::Declarator;
use super::scope::{EnumBody, Layout, Member, RecordBody};
use super::{Assumptions, CType, Meaning, Parser, Shape, Tagged};
use crate::Scalar;
use crate::number::{Integer, holds};
use crate::text::{Problem, Symbol, Token};

/// A member before it has an offset.
type Field = (Declarator, Layout);

impl Parser<'_> {
    /// Reads from `struct`, `union` or `enum` on. A fault in a body is kept with its type.
    pub(super) fn tagged_type(&mut self) -> Result<CType, Problem> {
        let keyword = self.cursor.take();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.cursor.peek().is_name().then(|| self.cursor.take());
        let has_body = self.cursor.is_at(Symbol::OPEN_BRACE);
        if tag.is_none() && !has_body {
            return Err(self.cursor.expected("a name or `{`"));
        }
        let shape = self.find_or_declare(keyword.sym, tag.map(|tag| tag.sym), has_body);
        if !has_body {
            return Ok(CType::new(shape));
        }
        let (open, place) = (self.cursor.at, tag.unwrap_or(keyword));
        let declared_at = self.declaration.take();
        match shape {
            Shape::Enum(index) => {
                let values = self.enumerators();
                self.finish_body(open, &mut attributes)?;
                let body = values.and_then(|(values, assumptions)| {
                    enum_body(values, assumptions, &attributes, &place)
                });
                if let Ok(body) = &body {
                    self.retype_enumerators(body);
                }
                let entry = &mut self.scope.enums[index];
                (entry.body, entry.declared_at) = (Some(body.map_err(Rc::new)), declared_at);
            }
            Shape::Record(index) => {
                let fields = self.fields();
                self.finish_body(open, &mut attributes)?;
                let (is_union, pack) = (keyword.sym == Symbol::UNION, self.scope.pack_at(open));
                let body =
                    fields.and_then(|fields| lay_out(fields, is_union, pack, &attributes, &place));
                let entry = &mut self.scope.records[index];
                (entry.body, entry.declared_at) = (Some(body.map_err(Rc::new)), declared_at);
            }
            _ => {}
        }
        Ok(CType::new(shape))
    }

    /// Once an enum is complete, an enumerator that `int` cannot hold has the type of the enum.
    fn retype_enumerators(&mut self, body: &EnumBody) {
        for &(name, value) in &body.values {
            if !holds(Scalar::Int, value) {
                let integer = Integer {
                    value,
                    ty: body.repr,
                };
                self.scope
                    .declare(name, Meaning::Enumerator(Ok((integer, body.assumptions))));
            }
        }
    }

    fn find_or_declare(&mut self, keyword: Symbol, tag: Option<Symbol>, has_body: bool) -> Shape {
        if let Some((shape, is_own)) = tag.and_then(|tag| self.scope.tag(tag)) {
            let (known, is_defined) = match *shape {
                Shape::Record(index) => (
                    self.scope.records[index].keyword,
                    self.scope.records[index].body.is_some(),
                ),
                Shape::Enum(index) => (Symbol::ENUM, self.scope.enums[index].body.is_some()),
                _ => (Symbol::EMPTY, true),
            };
            // While its body is read a type counts as defined, so no type comes to hold itself.
            if known == keyword && (!has_body || (is_own && !is_defined)) {
                let shape = shape.clone();
                self.reserve(&shape, has_body);
                return shape;
            }
        }
        let shape = if keyword == Symbol::ENUM {
            self.scope.enums.push(Tagged {
                keyword,
                tag,
                typedefs: Vec::new(),
                declared_at: None,
                body: None,
            });
            Shape::Enum(self.scope.enums.len() - 1)
        } else {
            self.scope.records.push(Tagged {
                keyword,
                tag,
                typedefs: Vec::new(),
                declared_at: None,
                body: None,
            });
            Shape::Record(self.scope.records.len() - 1)
        };
        if let Some(tag) = tag {
            self.scope.declare_tag(tag, shape.clone());
        }
        self.reserve(&shape, has_body);
        shape
    }

    fn reserve(&mut self, shape: &Shape, has_body: bool) {
        let unfinished = || Rc::new(Problem::at(&self.cursor.peek(), "this type holds itself"));
        match *shape {
            Shape::Record(index) if has_body => {
                self.scope.records[index].body = Some(Err(unfinished()))
            }
            Shape::Enum(index) if has_body => {
                self.scope.enums[index].body = Some(Err(unfinished()))
            }
            _ => {}
        }
    }

    /// Moves past the `}` for the `{` at `open`, however far the body was understood, and past
    /// the attributes after it.
    fn finish_body(&mut self, open: usize, attributes: &mut Attributes) -> Result<(), Problem> {
        self.cursor.at = open;
        self.cursor.skip_group();
        self.attributes(attributes)
    }

    fn fields(&mut self) -> Result<Vec<Field>, Problem> {
        self.cursor.take();
        let (mut fields, mut names, mut fault) = (Vec::new(), HashSet::new(), None);
        while !self.cursor.eat(Symbol::CLOSE_BRACE) {
            if self.cursor.eat(Symbol::SEMICOLON) {
                continue;
            }
            let specifiers = self.specifiers()?;
            let place = self.cursor.tokens[specifiers.type_at];
            loop {
                let field = self.declarator(&specifiers)?;
                if self.cursor.is_at(Symbol::COLON) {
                    return Err(Problem::at(
                        &self.cursor.peek(),
                        "OpenCL C has no bit-fields",
                    ));
                }
                let is_anonymous = matches!(place.sym, Symbol::STRUCT | Symbol::UNION)
                    && matches!(field.ty.shape, Shape::Record(index) if self.scope.records[index].tag.is_none());
                if let Some(name) = field.name.filter(|name| !names.insert(name.sym)) {
                    let text = self.cursor.symbols.text(name.sym);
                    return Err(Problem::at(
                        &name,
                        format!("there are two members named `{text}`"),
                    ));
                }
                // The members after a fault are still read, for the types that they define.
                match self.scope.layout(&field.ty, &place, self.cursor.symbols) {
                    Ok(layout) if field.name.is_some() || is_anonymous => {
                        fields.push((field, layout))
                    }
                    Err(problem)
                        if field.name.is_some()
                            || is_anonymous
                            || problem.unknown_type.is_some() =>
                    {
                        fault = fault.or(Some(problem))
                    }
                    _ => {}
                }
                if !self.cursor.eat(Symbol::COMMA) {
                    break;
                }
            }
            if !self.cursor.is_at(Symbol::CLOSE_BRACE) {
                self.cursor.expect(Symbol::SEMICOLON)?;
            }
        }
        fault.map_or(Ok(fields), Err)
    }

    fn enumerators(&mut self) -> Result<(Vec<(Symbol, i128)>, Assumptions), Problem> {
        self.cursor.take();
        let (mut values, mut assumptions, mut next) = (Vec::new(), Assumptions::default(), 0);
        let mut ty = Scalar::Int;
        while !self.cursor.eat(Symbol::CLOSE_BRACE) {
            let name = self.cursor.expect_name("an enumerator")?;
            self.attributes(&mut Attributes::default())?;
            if self.cursor.eat(Symbol::ASSIGN) {
                let (integer, rests_on) = self.constant().inspect_err(|problem| {
                    self.scope
                        .declare(name.sym, Meaning::Enumerator(Err(Rc::new(problem.clone()))));
                })?;
                (next, ty) = (integer.value, integer.ty);
                assumptions |= rests_on;
            }
            // Until then it has the type of its expression, widened if counting on outgrows that.
            let wider = if ty == Scalar::Uint {
                Scalar::Ulong
            } else {
                Scalar::Long
            };
            ty = [Scalar::Int, ty, wider]
                .into_iter()
                .find(|&ty| holds(ty, next))
                .unwrap_or(Scalar::Ulong);
            self.scope.declare(
                name.sym,
                Meaning::Enumerator(Ok((Integer { value: next, ty }, assumptions))),
            );
            values.push((name.sym, next));
            next += 1;
            if !self.cursor.is_at(Symbol::CLOSE_BRACE) && !self.cursor.eat(Symbol::COMMA) {
                return Err(self.cursor.expected("`,` or `}`"));
            }
        }
        Ok((values, assumptions))
    }
}

/// Clang's choice: unsigned unless a value is negative, and narrower than `int` only if packed.
fn enum_body(
    values: Vec<(Symbol, i128)>,
    assumptions: Assumptions,
    attributes: &Attributes,
    place: &Token,
) -> Result<EnumBody, Problem> {
    use Scalar::{Char, Int, Long, Short, Uchar, Uint, Ulong, Ushort};
    if attributes.aligned.is_some() {
        return Err(Problem::at(
            place,
            "compilers differ on the layout of an `aligned` enum",
        ));
    }
    let types = [Uchar, Char, Ushort, Short, Uint, Int, Ulong, Long]
        .into_iter()
        .skip(if attributes.packed { 0 } else { 4 });
    match types
        .into_iter()
        .find(|&ty| values.iter().all(|&(_, value)| holds(ty, value)))
    {
        Some(repr) => Ok(EnumBody {
            repr,
            values,
            assumptions,
        }),
        None => Err(Problem::at(
            place,
            "no integer type holds all the values of this enum",
        )),
    }
}

fn lay_out(
    fields: Vec<Field>,
    is_union: bool,
    pack: Option<usize>,
    attributes: &Attributes,
    place: &Token,
) -> Result<RecordBody, Problem> {
    if let Some(problem) = &attributes.problem {
        return Err(Problem::clone(problem));
    }
    let mut whole = Layout {
        size: 0,
        align: attributes.aligned.unwrap_or(1),
        assumptions: attributes.assumptions,
        depth: 1,
    };
    let mut members = Vec::new();
    for (field, layout) in fields {
        let natural = if attributes.packed || field.attributes.packed {
            1
        } else {
            layout.align
        };
        let align = natural
            .max(field.attributes.aligned.unwrap_or(1))
            .min(pack.unwrap_or(usize::MAX));
        let offset = if is_union {
            0
        } else {
            whole.size.next_multiple_of(align)
        };
        whole.size = whole.size.max(offset.saturating_add(layout.size));
        whole.align = whole.align.max(align);
        whole.depth = whole.depth.max(layout.depth + 1);
        whole.assumptions |= layout.assumptions;
        whole.assumptions |= field.attributes.assumptions;
        whole = whole.within_limits(place)?;
        members.push(Member {
            name: field.name.map(|name| name.sym),
            ty: field.ty,
            offset,
        });
    }
    whole.size = whole.size.next_multiple_of(whole.align);
    Ok(RecordBody {
        members,
        layout: whole.within_limits(place)?,
    })
}
