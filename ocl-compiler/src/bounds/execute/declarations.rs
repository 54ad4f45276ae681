//! How variables come to be, and get their first values.

use std::collections::VecDeque;
use std::rc::Rc;

use super::cells::Cells;
use super::integers::is_float;
use super::objects::Home;
use super::places::Place;
use super::state::State;
use super::value::{Known, Lane, ObjectId, Pointer, Value};
use super::{Executor, Outcome};
use crate::bounds::body::{Declaration, Initializer, Part, Ty, Variable};
use crate::bounds::obligation::Extent;
use crate::bounds::symbols::{Dependencies, Poly};
use crate::parse::Space;
use crate::text::{Problem, Symbol, Token};

/// An initializer whose expressions have been evaluated, and the field that it names.
struct Entry(Option<Rc<str>>, Given);

enum Given {
    Value(Value),
    List(VecDeque<Entry>),
}

impl Executor<'_> {
    pub fn declare(&mut self, declaration: &Declaration) -> Outcome<ObjectId> {
        let variable = &declaration.variable;
        let object = self.create(variable);
        let Some(initializer) = &declaration.value else {
            return Ok(object);
        };
        if variable.space == Space::Local {
            return Err(Problem::at(
                &variable.at,
                "a `local` variable cannot have an initializer",
            ));
        }
        let start = self.touches.len();
        let given = self.evaluate_all(start, initializer)?;
        if self.was_written(object, start) {
            return Err(Problem::at(
                &variable.at,
                format!("`{}` is changed by its own initializer", variable.name),
            ));
        }
        if self.state.is_live {
            let mut cells = self.zeroed(&variable.ty, matches!(given, Given::List(_)));
            if variable.ty.is_uneven() {
                self.clear(&mut cells, 0, &variable.ty, variable.at)?;
            }
            self.fill(&mut cells, 0, &variable.ty, given, variable.at)?;
            self.set_cells(object, cells);
        }
        Ok(object)
    }

    /// Starts the lifetime of a parameter.
    pub fn bind(&mut self, variable: &Variable, value: Value) {
        let object = self.create(variable);
        let cells = self.cells_of(value);
        self.set_cells(object, cells);
    }

    fn set_cells(&mut self, object: ObjectId, cells: Cells) {
        if let Some(entry) = self
            .state
            .variables
            .iter_mut()
            .rfind(|entry| entry.0 == object)
        {
            entry.1 = Rc::new(cells);
        }
    }

    fn cells_of(&mut self, value: Value) -> Cells {
        let mut cells = self.zeroed(&value.ty, false);
        self.put(&mut cells, 0, value);
        cells
    }

    /// Holds a value where a place is needed, as in `f(x).y`.
    pub fn temporary(&mut self, value: Value, at: Token) -> Place {
        let (ty, size) = (value.ty.clone(), value.ty.size());
        let (bytes, align) = (Poly::int(size as i128), Poly::int(ty.align() as i128));
        let extent = Extent {
            name: "a temporary value".into(),
            bytes,
            align,
            element: size.max(1),
        };
        let home = Home::Table(Rc::new(self.cells_of(value)));
        let object = self.add_object(extent, Space::Private, home, Some("it is no variable"));
        self.objects[object.0].ty = Some(ty.clone());
        let mut place = Place::of_object(object, ty, at);
        place.is_temporary = true;
        place
    }

    pub fn compound(&mut self, declaration: &Declaration) -> Outcome<Value> {
        let (variable, depth) = (&declaration.variable, self.state.variables.len());
        let object = self.declare(declaration)?;
        let value = self.load(&Place::of_object(object, variable.ty.clone(), variable.at));
        self.state.variables.truncate(depth);
        value
    }

    /// A constant at file scope, which is set up when it is first used.
    pub fn table(&mut self, name: Symbol, at: Token) -> Outcome<Place> {
        let declaration = self.bodies.global(name, at)?;
        let place = |object| {
            Ok(Place::of_object(
                object,
                declaration.variable.ty.clone(),
                at,
            ))
        };
        if let Some(&object) = self.bindings.get(&declaration.variable.id) {
            return place(object);
        }
        let outer = std::mem::replace(
            &mut self.state,
            State {
                is_live: true,
                ..State::DEAD
            },
        );
        let object = self.declare(&declaration)?;
        if let Some((_, cells)) = std::mem::replace(&mut self.state, outer).variables.pop() {
            self.objects[object.0].home = Home::Table(cells);
        }
        place(object)
    }

    fn evaluate_all(&mut self, start: usize, initializer: &Initializer) -> Outcome<Given> {
        Ok(match initializer {
            Initializer::Single(expr) => Given::Value(self.evaluate_beside(start, expr)?),
            Initializer::List(entries) => {
                let mut given = VecDeque::new();
                for (name, entry) in entries {
                    given.push_back(Entry(name.clone(), self.evaluate_all(start, entry)?));
                }
                Given::List(given)
            }
        })
    }

    /// Bytes that have a value, and if `by_parts` are known to be 0.
    fn zeroed(&mut self, ty: &Ty, by_parts: bool) -> Cells {
        let mut cells = Cells(vec![self.cell(
            0,
            Part::Bytes(ty.size()),
            Lane::unknown(Dependencies::NONE),
        )]);
        for (offset, part) in if by_parts { ty.parts() } else { Vec::new() } {
            let known = match part {
                Part::Bool | Part::Integer(_) => Known::Integer(Poly::ZERO),
                Part::Handle => Known::Pointer(Pointer::to(ObjectId::NULL)),
                Part::Bytes(_) => continue,
            };
            cells.put(self.cell(
                offset,
                part,
                Lane {
                    known,
                    deps: Dependencies::NONE,
                },
            ));
        }
        cells
    }

    /// Sets bytes as an initializer that leaves them out does. Of a union, compilers set one member.
    fn clear(&mut self, cells: &mut Cells, offset: usize, ty: &Ty, at: Token) -> Outcome<()> {
        self.work(at, 1 + cells.0.len() / 16)?;
        let deps = match ty {
            Ty::Record(record) if record.is_uneven && !record.is_union => {
                let mut fields = record.fields.iter();
                return fields
                    .try_for_each(|(_, start, ty)| self.clear(cells, offset + start, ty, at));
            }
            _ if ty.is_uneven() => self.uninitialised(&"the rest of a union".into(), at),
            _ => Dependencies::NONE,
        };
        cells.put(self.cell(offset, Part::Bytes(ty.size()), Lane::unknown(deps)));
        Ok(())
    }

    fn put(&mut self, cells: &mut Cells, offset: usize, value: Value) {
        for ((start, part), lane) in value.ty.parts().into_iter().zip(value.lanes) {
            cells.put(self.cell(offset + start, part, lane));
        }
    }

    fn fill(
        &mut self,
        cells: &mut Cells,
        offset: usize,
        ty: &Ty,
        given: Given,
        at: Token,
    ) -> Outcome<()> {
        let value = match (given, ty) {
            (Given::Value(value), _) => value,
            (Given::List(mut entries), Ty::Array(..) | Ty::Record(_)) => {
                self.fill_members(cells, offset, ty, (&mut entries, true), at)?;
                return if entries.is_empty() {
                    Ok(())
                } else {
                    Err(unclear(at))
                };
            }
            (Given::List(entries), _) => {
                let value = |Entry(_, given)| {
                    if let Given::Value(value) = given {
                        Ok(value)
                    } else {
                        Err(unclear(at))
                    }
                };
                let mut values = entries
                    .into_iter()
                    .map(value)
                    .collect::<Outcome<Vec<_>>>()?;
                match (ty, &values[..]) {
                    (Ty::Number(_, 2..), [_, _, ..]) => self.vector(ty, values, at)?,
                    // Compilers differ on whether one scalar in braces fills every lane.
                    (Ty::Number(scalar, 2..), [one]) if !is_float(*scalar) && !is_zero(one) => {
                        return Err(unclear(at));
                    }
                    (_, [_]) => values.remove(0),
                    _ => return Err(unclear(at)),
                }
            }
        };
        let value = self.convert(value, ty, at)?;
        self.put(cells, offset, value);
        Ok(())
    }

    /// Gives the members of an array or a struct their entries. Without braces of its own, it
    /// takes as many as it needs from the list around it.
    fn fill_members(
        &mut self,
        cells: &mut Cells,
        offset: usize,
        ty: &Ty,
        (entries, is_braced): (&mut VecDeque<Entry>, bool),
        at: Token,
    ) -> Outcome<()> {
        let mut index = 0;
        loop {
            let is_last = entries.len() == 1;
            let Some(Entry(name, given)) = entries.front_mut() else {
                return Ok(());
            };
            match (&name, ty) {
                (Some(_), _) if !is_braced => return Ok(()),
                (Some(name), Ty::Record(record)) => {
                    let found = record.fields.iter().position(|field| field.0 == *name);
                    let is_next =
                        |&found: &usize| found >= index && (!record.is_union || index == 0);
                    index = found.filter(is_next).ok_or(unclear(at))?;
                }
                (Some(_), _) => return Err(unclear(at)),
                (None, _) => {}
            }
            let (start, member) = match ty {
                Ty::Array(element, len) if index < *len => (index * element.size(), &**element),
                Ty::Record(record)
                    if index < record.fields.len()
                        && (!record.is_union || index == 0 || name.is_some()) =>
                {
                    (record.fields[index].1, &record.fields[index].2)
                }
                _ => return Ok(()),
            };
            *name = None;
            self.work(at, 1)?;
            if ty.is_uneven() {
                self.clear(cells, offset + start, member, at)?;
            }
            match (&*given, member) {
                (Given::Value(value), Ty::Array(..) | Ty::Record(_)) if value.ty != *member => {
                    self.fill_members(cells, offset + start, member, (entries, false), at)?;
                }
                (Given::Value(value), Ty::Number(_, 2..))
                    if value.ty != *member && !(is_last && is_zero(value)) =>
                {
                    return Err(unclear(at));
                }
                _ => {
                    if let Some(Entry(_, given)) = entries.pop_front() {
                        self.fill(cells, offset + start, member, given, at)?;
                    }
                }
            }
            index += 1;
        }
    }
}

fn is_zero(value: &Value) -> bool {
    matches!(&value.lanes[0].known, Known::Integer(poly) if *poly == Poly::ZERO)
}

fn unclear(at: Token) -> Problem {
    Problem::at(
        &at,
        "the analysis cannot match this initializer to its type",
    )
    .note("give each array, struct and vector braces of its own, with the members in order")
}
