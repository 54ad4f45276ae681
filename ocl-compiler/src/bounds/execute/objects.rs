//! Buffers and variables, and the loads and stores that reach them.

use std::ops::Range;
use std::rc::Rc;

use super::cells::Cells;
use super::executor::{Executor, Outcome};
use super::storage::{Home, Object};
use super::value::{Known, Lane, ObjectId};
use crate::bounds::definitions::Variable;
use crate::bounds::obligation::Extent;
use crate::bounds::parts::Part;
use crate::bounds::symbols::{Dependencies, Interval, Path, Poly, Term};
use crate::text::{Problem, Token};
use crate::tree::{Space, Ty};

impl Executor<'_, '_> {
    pub fn add_object(
        &mut self,
        extent: Extent,
        space: Space,
        home: Home,
        read_only: Option<&'static str>,
    ) -> ObjectId {
        self.objects.push(Object {
            extent: Rc::new(extent),
            space,
            home,
            ty: None,
            read_only,
        });
        ObjectId(self.objects.len() - 1)
    }

    pub fn shared_home(&mut self) -> Home {
        Home::Shared {
            stored: None,
            ever: self.symbols.graph.open(Dependencies::DATA),
        }
    }

    /// Starts the lifetime of a variable, with any value.
    pub fn create(&mut self, variable: &Variable) -> ObjectId {
        let size = variable.ty.size();
        let extent = Extent {
            name: variable.name.clone(),
            bytes: Poly::int(size as i128),
            align: Poly::int(variable.align as i128),
            element: variable.ty.element().size().max(1),
        };

        let lane = Lane::unknown(Dependencies::NONE);
        let cell = self.cell(0, Part::Bytes(size), lane);
        let home = match variable.space {
            Space::Local => self.shared_home(),
            _ => Home::Private {
                slot: self.state.variables.len(),
                variable: variable.id,
                is_punned: false,
            },
        };
        let object = self.add_object(
            extent,
            variable.space,
            home,
            variable.is_const.then_some("it is `const`"),
        );
        self.objects[object.0].ty = Some(variable.ty.clone());
        if variable.space != Space::Local {
            self.state
                .variables
                .push((object, Rc::new(Cells(vec![cell]))));
        }
        self.bindings.insert(variable.id, object);
        object
    }

    /// Whether the object is a private variable whose lifetime is over.
    pub fn has_ended(&self, object: ObjectId) -> bool {
        let Home::Private { slot, .. } = self.objects[object.0].home else {
            return false;
        };
        self.state
            .variables
            .get(slot)
            .is_none_or(|entry| entry.0 != object)
    }

    /// Where a private variable's cells are, unless its lifetime is over.
    fn slot(&self, object: ObjectId, slot: usize, at: Token) -> Outcome<usize> {
        if !self.has_ended(object) {
            return Ok(slot);
        }
        let name = &self.objects[object.0].extent.name;
        Err(Problem::at(
            &at,
            format!("`{name}` is used here outside its lifetime, so its address has escaped"),
        ))
    }

    /// The parts at `offset` in an object, or anywhere in it if the offset is not a constant.
    pub fn load_from(
        &mut self,
        object: ObjectId,
        offset: Option<usize>,
        parts: &[(usize, Part)],
        at: Token,
    ) -> Outcome<Vec<Lane>> {
        let (cells, is_punned) = match self.objects[object.0].home {
            Home::Shared { stored, ever } => {
                let deps = if self.loop_depth > 0 {
                    ever
                } else {
                    self.both(stored.unwrap_or(Dependencies::NONE), Dependencies::DATA)
                };
                let term = if self.objects[object.0].space == Space::Local {
                    Term::Opaque
                } else {
                    Term::Loaded
                };
                let lanes = parts.iter().map(|(_, part)| Lane {
                    known: part.range().map_or(Known::Nothing, |range| {
                        Known::Integer(Poly::atom(self.symbols.fresh(term.clone(), range)))
                    }),
                    deps,
                });
                return Ok(lanes.collect());
            }
            Home::Private {
                slot, is_punned, ..
            } => {
                self.touch(object, span(offset, parts), false);
                (
                    self.state.variables[self.slot(object, slot, at)?].1.clone(),
                    is_punned,
                )
            }
            Home::Table(ref cells) => (cells.clone(), false),
        };
        let mut lanes = Vec::with_capacity(parts.len());
        for &(start, part) in parts {
            let found = match offset {
                Some(offset) => cells.within(offset + start..offset + start + part.size()),
                None => &cells.0[..],
            };
            lanes.push(match found {
                [cell]
                    if Some(cell.offset) == offset.map(|offset| offset + start)
                        && cell.part == part
                        && !is_punned =>
                {
                    cell.lane.clone()
                }
                _ => {
                    self.symbols.spend(found.len() / 8);
                    let deps = found.iter().fold(Dependencies::NONE, |all, cell| {
                        self.both(all, cell.lane.deps)
                    });
                    let values = found.iter().map(|cell| match &cell.lane.known {
                        Known::Integer(value)
                            if cell.part == part && cell.offset % part.size() == 0 =>
                        {
                            Some(value.clone())
                        }
                        _ => None,
                    });
                    // An aligned load from a table of its own type gives one of the entries.
                    match values
                        .collect::<Option<Vec<_>>>()
                        .filter(|_| !is_punned && self.is_whole(object, part))
                    {
                        Some(values) if offset.is_none() => Lane {
                            known: self.one_of(values, part),
                            deps,
                        },
                        _ => {
                            // Each item may find other bytes in padding, or in what was stored as another type.
                            let ty = self.objects[object.0].ty.as_ref();
                            let deps = match is_punned || ty.is_some_and(Ty::is_padded) {
                                true => self.both(deps, Dependencies::ITEM),
                                false => deps,
                            };
                            Lane {
                                known: self.any(part),
                                deps,
                            }
                        }
                    }
                }
            });
        }
        Ok(lanes)
    }

    /// Whether no part of this size can start inside another.
    fn is_whole(&self, object: ObjectId, part: Part) -> bool {
        !self.has_packed_access
            && self.objects[object.0]
                .extent
                .element
                .is_multiple_of(part.size())
    }

    fn one_of(&mut self, mut values: Vec<Poly>, part: Part) -> Known {
        values.dedup();
        let hull = values
            .iter()
            .map(|value| self.symbols.range(value))
            .reduce(Interval::hull);
        let (Some(hull), Some(range)) = (hull, part.range()) else {
            return self.any(part);
        };
        Known::Integer(
            if values.len() > 9 || values.iter().all(|value| value.as_int().is_some()) {
                self.symbols.opaque(hull.within(range))
            } else {
                self.symbols.choice(
                    values
                        .into_iter()
                        .map(|value| (Path::START, value))
                        .collect(),
                    range,
                )
            },
        )
    }

    /// Notes that the objects may now be used as other types than their own.
    pub fn pun(&mut self, targets: &[ObjectId]) {
        for &target in targets {
            let is_live = self.state.is_live && !self.has_ended(target);
            match &mut self.objects[target.0].home {
                Home::Private {
                    is_punned, slot, ..
                } if is_live => {
                    *is_punned = true;
                    // To the loops around it, this is a change of every cell.
                    let slot = *slot;
                    self.blur(slot, Dependencies::NONE, false);
                }
                Home::Table(_) => self.has_packed_access = true,
                _ => {}
            }
        }
    }

    /// Forgets the values in a variable, any of which may now rest on `dependencies`.
    pub fn blur(&mut self, slot: usize, deps: Dependencies, keeps_bools: bool) {
        let mut cells = Cells::clone(&self.state.variables[slot].1);
        self.symbols.spend(cells.0.len() / 4);
        for cell in &mut cells.0 {
            let lane = Lane::unknown(self.both(cell.lane.deps, deps));
            let part = if keeps_bools && cell.part == Part::Bool {
                cell.part
            } else {
                Part::Bytes(cell.part.size())
            };
            *cell = self.cell(cell.offset, part, lane);
        }
        self.state.variables[slot].1 = Rc::new(cells);
    }

    /// Stores parts at `offset` in an object, or else maybe and anywhere in it.
    pub fn store_to(
        &mut self,
        object: ObjectId,
        offset: Option<usize>,
        parts: &[(usize, Part)],
        lanes: &[Lane],
        at: Token,
    ) -> Outcome<()> {
        let mut deps = Dependencies::NONE;
        let is_private = matches!(self.objects[object.0].home, Home::Private { .. });
        if offset.is_none() || !is_private {
            deps = lanes
                .iter()
                .fold(deps, |all, lane| self.both(all, lane.deps));
        }
        match &mut self.objects[object.0].home {
            Home::Shared { stored, ever, .. } => {
                if lanes
                    .iter()
                    .any(|lane| matches!(lane.known, Known::Pointer(_)))
                {
                    return Err(Problem::at(
                        &at,
                        "an address escapes here into memory that other items share",
                    ));
                }
                self.symbols.graph.add_to(*ever, deps);
                *stored = Some(
                    self.symbols
                        .graph
                        .both(stored.unwrap_or(Dependencies::NONE), deps),
                );
            }
            &mut Home::Private { slot, .. } => {
                self.touch(object, span(offset, parts), true);
                let slot = self.slot(object, slot, at)?;
                let Some(offset) = offset else {
                    self.blur(slot, deps, parts.iter().all(|part| part.1 == Part::Bool));
                    return Ok(());
                };
                let mut cells =
                    std::mem::replace(&mut self.state.variables[slot].1, self.no_cells.clone());
                self.symbols.spend(cells.0.len() / 16);
                for (&(start, part), lane) in parts.iter().zip(lanes) {
                    Rc::make_mut(&mut cells).put(self.cell(offset + start, part, lane.clone()));
                }
                self.state.variables[slot].1 = cells;
            }
            Home::Table(_) => {}
        }
        Ok(())
    }
}

/// The bytes that some parts cover, or all that there could be.
fn span(offset: Option<usize>, parts: &[(usize, Part)]) -> Range<usize> {
    match (offset, parts) {
        (Some(offset), [(start, part)]) => offset + start..offset + start + part.size(),
        (Some(offset), [_, ..]) => {
            offset
                ..offset
                    + parts
                        .iter()
                        .map(|(start, part)| start + part.size())
                        .fold(0, usize::max)
        }
        _ => 0..usize::MAX,
    }
}
