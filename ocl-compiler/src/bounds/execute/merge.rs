//! How two ways to a point are merged.

use std::rc::Rc;

use super::cells::{Cell, Cells};
use super::executor::Executor;
use super::state::State;
use super::value::{Known, Lane, Pointer};
use crate::bounds::parts::Part;
use crate::bounds::symbols::{Dependencies, Interval, Path, Poly};

/// The paths of two states that meet, and what choosing between their values rests on.
pub struct Meeting {
    paths: [Path; 2],
    deps: Option<Dependencies>,
}

impl Meeting {
    pub fn of(a: &State, b: &State) -> Self {
        Self {
            paths: [a.path, b.path],
            deps: None,
        }
    }
}

impl Executor<'_, '_> {
    /// A copy of the state at hand.
    pub fn fork(&mut self) -> State {
        self.symbols.spend(self.state.variables.len() / 16);
        self.state.clone()
    }

    pub fn take_state(&mut self) -> State {
        std::mem::replace(&mut self.state, State::DEAD)
    }

    /// The state after either of two. Variables that only one has are out of scope.
    pub fn join(&mut self, mut a: State, b: State) -> State {
        if !b.is_live {
            return a;
        }
        if !a.is_live {
            return b;
        }
        let mut meeting = Meeting::of(&a, &b);
        let shared = a
            .variables
            .iter()
            .zip(&b.variables)
            .take_while(|(ours, theirs)| ours.0 == theirs.0)
            .count();
        a.variables.truncate(shared);
        for ((_, ours), (_, theirs)) in a.variables.iter_mut().zip(&b.variables) {
            if !Rc::ptr_eq(ours, theirs) {
                self.symbols.spend(ours.0.len() / 4);
                let merge = |(ours, theirs): (Cell, Cell)| match ours.is_same(&theirs) {
                    true => ours,
                    false => {
                        let lane = self.merge(ours.lane, theirs.lane, ours.part, &mut meeting);
                        self.cell(ours.offset, ours.part, lane)
                    }
                };
                *ours = Rc::new(Cells(ours.beside(theirs).into_iter().map(merge).collect()));
            }
        }
        a.path = self
            .symbols
            .paths
            .either(a.path, b.path, &mut self.symbols.graph);
        a.control = self.both(a.control, b.control);
        a
    }

    /// The value that is `a` on one path of a meeting and `b` on the other.
    pub fn merge(&mut self, a: Lane, b: Lane, part: Part, meeting: &mut Meeting) -> Lane {
        let deps = self.both(a.deps, b.deps);
        if a.known == b.known && a.known != Known::Nothing {
            return Lane {
                known: a.known,
                deps,
            };
        }
        let [first, second] = meeting.paths;
        let choice = *meeting.deps.get_or_insert_with(|| {
            let (paths, graph) = (&self.symbols.paths, &mut self.symbols.graph);
            let (choice, support) = (
                paths.choice(first, second, graph),
                graph.both(paths.support(first), paths.support(second)),
            );
            let tests = graph.both(choice, support);
            graph.choosing(tests)
        });
        let mut choose = |a: Poly, b: Poly, range| match a == b {
            true => a,
            false => self.symbols.choice(vec![(first, a), (second, b)], range),
        };
        let known = match (a.known, b.known, part.range()) {
            (Known::Integer(a), Known::Integer(b), Some(range)) => {
                Known::Integer(choose(a, b, range))
            }
            (Known::Pointer(a), Known::Pointer(b), _) => {
                let is_set = match (a.may_be_null(), b.may_be_null()) {
                    (false, false) => Poly::int(1),
                    _ if a.is_set.is_unknown() || b.is_set.is_unknown() => Poly::UNKNOWN,
                    _ => choose(a.is_set.clone(), b.is_set.clone(), Interval::new(0, 1)),
                };
                Known::Pointer(Pointer {
                    targets: a.targets_with(&b.targets),
                    is_set,
                    is_moved: a.is_moved || b.is_moved,
                    offset: choose(a.offset, b.offset, Interval::ALL),
                })
            }
            _ => self.any(part),
        };
        Lane {
            known,
            deps: self.both(deps, choice),
        }
    }

    /// A cell that differs from every earlier one.
    pub fn cell(&mut self, offset: usize, part: Part, lane: Lane) -> Cell {
        self.stamps += 1;
        Cell {
            offset,
            part,
            lane,
            stamp: self.stamps,
        }
    }
}
