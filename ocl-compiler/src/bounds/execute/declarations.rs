//! How variables come to be, and get their first values.

use std::rc::Rc;

use super::cells::Cells;
use super::executor::{Executor, Outcome};
use super::places::Place;
use super::state::State;
use super::storage::Home;
use super::value::{Known, Lane, ObjectId, Pointer, Value};
use crate::bounds::definitions::Variable;
use crate::bounds::obligation::Extent;
use crate::bounds::parts::Part;
use crate::bounds::symbols::{Dependencies, Poly};
use crate::text::{Problem, Token};
use crate::tree::Ty;
use crate::tree::{Fill, Initializer, Space};

impl Executor<'_, '_> {
    pub fn declare(&mut self, variable: &Variable) -> Outcome<ObjectId> {
        let (object, at) = (self.create(variable), variable.at);
        let Some(plan) = self.typing.initializations.get(&variable.id) else {
            if variable.space == Space::Private {
                let cells = self.zeroed(&variable.ty, true);
                self.set_cells(object, cells);
            }
            return Ok(object);
        };
        if plan.is_irregular {
            let problem = Problem::at(
                &at,
                "the analysis cannot match this initializer to its type",
            );
            return Err(problem.note(
                "give each array, struct and vector braces of its own, with the members in order",
            ));
        }
        let (start, mut given) = (self.touches.len(), Vec::new());
        for (_, _, fill) in &plan.steps {
            let exprs = match fill {
                Fill::Choose => &[],
                Fill::Value(value) => std::slice::from_ref(value),
                Fill::Lanes(values) => &values[..],
            };
            given.push(
                exprs
                    .iter()
                    .map(|&expr| self.evaluate_beside(start, expr))
                    .collect::<Outcome<Vec<_>>>()?,
            );
        }
        if self.was_written(object, start) {
            return Err(Problem::at(
                &variable.at,
                format!("`{}` is changed by its own initializer", variable.name),
            ));
        }
        if self.state.is_live {
            let mut cells = self.zeroed(
                &variable.ty,
                !plan.has_text
                    && matches!(
                        self.tree[variable.id].initializer,
                        Some(Initializer::List(..))
                    ),
            );
            for ((offset, ty, fill), mut values) in plan.steps.iter().zip(given) {
                self.work(at, 1)?;
                let value = match fill {
                    Fill::Choose => continue,
                    Fill::Value(_) => self.convert(values.remove(0), ty, at)?,
                    Fill::Lanes(_) => self.vector(ty, values, at)?,
                };
                self.put(&mut cells, *offset, value);
            }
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

    pub fn compound(&mut self, variable: &Variable) -> Outcome<Value> {
        let depth = self.state.variables.len();
        let object = self.declare(variable)?;
        let value = self.load(&Place::of_object(object, variable.ty.clone(), variable.at));
        self.state.variables.truncate(depth);
        value
    }

    /// A constant at file scope, which is set up when it is first used.
    pub fn table(&mut self, at: Token) -> Outcome<Place> {
        let variable = self.definitions.global(at)?;
        let place = |object| Ok(Place::of_object(object, variable.ty.clone(), at));
        if let Some(&object) = self.bindings.get(&variable.id) {
            return place(object);
        }
        let outer = std::mem::replace(
            &mut self.state,
            State {
                is_live: true,
                ..State::DEAD
            },
        );
        let object = self.declare(&variable)?;
        if let Some((_, cells)) = std::mem::replace(&mut self.state, outer).variables.pop() {
            self.objects[object.0].home = Home::Table(cells);
        }
        place(object)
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

    fn put(&mut self, cells: &mut Cells, offset: usize, value: Value) {
        for ((start, part), lane) in value.ty.parts().into_iter().zip(value.lanes) {
            cells.put(self.cell(offset + start, part, lane));
        }
    }
}
