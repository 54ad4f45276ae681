//! Loops. One round is run with an atom for each value that rounds change, and stands for them all.

use std::rc::Rc;

use super::cells::Cell;
use super::executor::{Executor, Outcome};
use super::state::State;
use super::storage::{Change, Home};
use super::value::{Known, Lane, ObjectId, Pointer};
use crate::bounds::obligation::Claim;
use crate::bounds::parts::Part;
use crate::bounds::symbols::{
    Atom, Carried, Dependencies, Interval, Loop, Path, Pattern, Poly, Term, Test,
};
use crate::contract::{Binary, Calc};
use crate::text::Token;
use crate::tree::{DeclaratorId, ExprId, StatementId, Ty};

/// How many rounds of one loop are run one by one, where that is asked for.
const MAX_UNROLLED: usize = 32;

/// More rounds than a loop can finish. A device runs far fewer, but an optimiser may replace a loop by
/// its result, and for that it counts the rounds in one bit more than the widest integer has.
const ROUNDS: Interval = Interval {
    low: 0,
    high: 1 << 66,
};

/// `for`, `while` or `do`, without the first clause of a `for`.
pub struct Looped {
    pub at: Token,
    pub test: Option<ExprId>,
    pub tests_first: bool,
    pub body: StatementId,
    pub step: Option<ExprId>,
}

/// A cell at the start of a round.
struct Head {
    slot: usize,
    cell: Cell,
    /// The atom that stands for it, and its value in the first round.
    carried: Option<(Atom, Poly)>,
}

impl Executor<'_, '_> {
    pub fn repeat(&mut self, looped: &Looped) -> Outcome<()> {
        let outer = (
            std::mem::take(&mut self.exits.breaks),
            std::mem::take(&mut self.exits.continues),
        );
        let (entrance, depth) = (self.entrance(), self.state.variables.len());
        let mut ends = Vec::new();
        while self.unrolls
            && ends.len() < MAX_UNROLLED
            && self.state.is_live
            && self.is_decided(looped)?
        {
            ends.push(self.round(looped)?);
        }
        if self.state.is_live {
            self.loop_depth += 1;
            ends.push(self.all_rounds(looped)?);
            self.loop_depth -= 1;
        }
        ends.append(&mut self.exits.breaks);
        self.state = State::DEAD;
        self.gather(ends);
        self.state.variables.truncate(depth);
        self.converge_control(&entrance);
        (self.exits.breaks, self.exits.continues) = outer;
        Ok(())
    }

    /// Whether the outcome of the loop's test is known here.
    fn is_decided(&mut self, looped: &Looped) -> Outcome<bool> {
        let Some(test) = looped.test.filter(|_| looped.tests_first) else {
            return Ok(false);
        };
        let (before, demands) = (self.fork(), self.obligations.demands.len());
        let sides = self.branch(test)?;
        self.state = before;
        self.obligations.demands.truncate(demands);
        Ok(!sides.yes.is_live || !sides.no.is_live)
    }

    /// Runs one round. Leaves the state in which another starts, and returns that in which the test fails.
    fn round(&mut self, looped: &Looped) -> Outcome<State> {
        let depth = self.state.variables.len();
        let mut end = if looped.tests_first {
            self.test(looped)?
        } else {
            State::DEAD
        };
        let entrance = self.entrance();
        self.execute(looped.body)?;
        let continues = std::mem::take(&mut self.exits.continues);
        if !continues.is_empty() {
            self.gather(continues);
            self.state.variables.truncate(depth);
            self.converge(&entrance);
        }
        if let Some(step) = looped.step {
            self.evaluate(step)?;
        }
        if !looped.tests_first {
            end = self.test(looped)?;
        }
        Ok(end)
    }

    fn test(&mut self, looped: &Looped) -> Outcome<State> {
        let mut sides = None;
        if self.left_early.contains(&looped.body) {
            let is_sound = self.any_value(Ty::INT, Dependencies::DATA);
            sides = Some(self.split_on(is_sound, looped.at)?);
        }
        let sides = match (sides, looped.test) {
            (None, None) => return Ok(State::DEAD),
            (Some(sides), None) => sides,
            (None, Some(test)) => self.branch(test)?,
            (Some(first), Some(test)) => {
                self.connect(Binary::And, first, |executor| executor.branch(test))?
            }
        };
        self.state = sides.yes;
        Ok(sides.no)
    }

    /// Runs a round again and again, until it changes only cells that have an atom.
    fn all_rounds(&mut self, looped: &Looped) -> Outcome<State> {
        let entry = self.fork();
        let (demands, breaks, returns) = (
            self.obligations.demands.len(),
            self.exits.breaks.len(),
            self.exits.returns.len(),
        );
        // What an earlier visit found saves a pass at each level of a nest.
        let key = looped.body;
        let mut changes = self.changes.get(&key).cloned().unwrap_or_default();
        loop {
            self.work(looped.at, 1)?;
            let rounds = self.symbols.fresh(Term::Opaque, ROUNDS);
            let heads = self.generalise(&changes, rounds);
            self.state.control = self.symbols.graph.open(entry.control);
            let (start, first) = (self.fork(), self.obligations.all.len());
            let mut end = self.round(looped)?;
            if self.find_changes(&start, &mut changes) {
                self.obligations.demands.truncate(demands);
                self.exits.breaks.truncate(breaks);
                self.exits.returns.truncate(returns);
                self.state = entry.clone();
                continue;
            }
            if self.state.is_live {
                self.symbols.graph.add_to(start.control, self.state.control);
                let strides = self.close(heads, rounds, (start.path, first), looped.at);
                if self.exits.breaks.len() == breaks {
                    if self.exits.returns.len() == returns
                        && self.symbols.paths.parent(end.path) == start.path
                        && end.path != start.path
                    {
                        self.obligations.loop_exits.push(end.path);
                    }
                    self.count_rounds(&mut end, start.path, rounds, &strides);
                }
            }
            changes.iter_mut().for_each(|change| change.targets.clear());
            self.changes.insert(key, changes);
            return Ok(end);
        }
    }

    fn variable_of(&self, object: ObjectId) -> DeclaratorId {
        match self.objects[object.0].home {
            Home::Private { variable, .. } => variable,
            _ => DeclaratorId(usize::MAX),
        }
    }

    /// Replaces each cell that changes by its value in any round.
    fn generalise(&mut self, changes: &[Change], rounds: Atom) -> Vec<Head> {
        self.symbols
            .spend(self.state.variables.len() * changes.len() / 32);
        let (mut heads, mut variables) = (Vec::new(), std::mem::take(&mut self.state.variables));
        for (slot, (object, cells)) in variables.iter_mut().enumerate() {
            let variable = self.variable_of(*object);
            for change in changes.iter().filter(|change| change.variable == variable) {
                let Some(cell) = Rc::make_mut(cells)
                    .0
                    .iter_mut()
                    .find(|cell| cell.offset == change.offset)
                else {
                    continue;
                };
                let mut carry = |first: &Poly, range| {
                    let atom = self.symbols.fresh(Term::Opaque, range);
                    self.symbols.relate(atom, &(first + Poly::atom(rounds)));
                    (atom, first.clone())
                };
                let (mut part, mut carried) = (cell.part, None);
                let known = match (&cell.lane.known, cell.part.range()) {
                    (Known::Integer(first), Some(range)) if !change.loses_form => {
                        Known::Integer(Poly::atom(carried.insert(carry(first, range)).0))
                    }
                    (Known::Pointer(first), _) if !change.loses_form => {
                        let offset = match change.moves {
                            true => {
                                Poly::atom(carried.insert(carry(&first.offset, Interval::ALL)).0)
                            }
                            false => first.offset.clone(),
                        };
                        Known::Pointer(Pointer {
                            targets: first.targets_with(&change.targets),
                            offset,
                            is_set: if change.toggles {
                                Poly::UNKNOWN
                            } else {
                                first.is_set.clone()
                            },
                            is_moved: first.is_moved || change.moves || change.toggles,
                        })
                    }
                    _ => {
                        part = Part::Bytes(part.size());
                        Known::Nothing
                    }
                };
                let deps = self.symbols.graph.open(cell.lane.deps);
                *cell = self.cell(cell.offset, part, Lane { known, deps });
                heads.push(Head {
                    slot,
                    cell: cell.clone(),
                    carried,
                });
            }
        }
        self.state.variables = variables;
        heads
    }

    /// Adds what the round just run did beyond `changes`, and says whether there was any.
    fn find_changes(&mut self, start: &State, changes: &mut Vec<Change>) -> bool {
        let mut found = false;
        for ((object, before), (_, after)) in start.variables.iter().zip(&self.state.variables) {
            if !self.symbols.spend(0) {
                // The next pass is refused.
                return true;
            }
            if Rc::ptr_eq(before, after) || !self.state.is_live {
                continue;
            }
            let variable = self.variable_of(*object);
            self.symbols
                .spend(before.0.len() * (1 + changes.len() / 32));
            for cell in &before.0 {
                let now = after.within(cell.bytes());
                if now.iter().all(|now| now.is_same(cell)) {
                    continue;
                }
                let known = changes
                    .iter()
                    .position(|change| (change.variable, change.offset) == (variable, cell.offset));
                let index = known.unwrap_or_else(|| {
                    changes.push(Change {
                        variable,
                        offset: cell.offset,
                        loses_form: false,
                        moves: false,
                        toggles: false,
                        targets: Vec::new(),
                    });
                    found = true;
                    changes.len() - 1
                });
                let next = if let [now] = now {
                    Some(now).filter(|now| now.part == cell.part && now.offset == cell.offset)
                } else {
                    None
                };
                match (&cell.lane.known, next.map(|next| &next.lane.known)) {
                    (Known::Nothing, _) | (Known::Integer(_), Some(Known::Integer(_))) => {}
                    (Known::Pointer(old), Some(Known::Pointer(new))) => {
                        if !changes[index].moves && old.offset != new.offset {
                            (found, changes[index].moves) = (true, true);
                        }
                        if !changes[index].toggles && old.is_set != new.is_set {
                            (found, changes[index].toggles) = (true, true);
                        }
                        found |= old.targets_with(&new.targets) != old.targets;
                        changes[index].targets.extend(new.targets.iter());
                        // A pointer to a variable of the round itself dangles in the next.
                        changes[index].loses_form |=
                            new.targets.iter().any(|&target| self.has_ended(target));
                    }
                    _ => (found, changes[index].loses_form) = (true, true),
                }
            }
        }
        found
    }

    /// Defines the atoms of a loop, in the state in which another round starts. Returns the
    /// variables that take equal strides, as their atoms, values and what those rest on.
    fn close(
        &mut self,
        heads: Vec<Head>,
        rounds: Atom,
        (start, first): (Path, usize),
        at: Token,
    ) -> Vec<(Atom, Poly, Dependencies)> {
        let (again, obligations) = (self.state.path, first..self.obligations.all.len());
        let steering = self.symbols.graph.steering(self.state.control);
        let dependencies = self.both(steering, self.symbols.paths.support(again));
        let (mut variables, mut strides) = (Vec::new(), Vec::new());
        for Head {
            slot,
            cell,
            carried,
        } in heads
        {
            let cells = self.state.variables[slot].1.clone();
            let next = cells.within(cell.bytes());
            let mut deps = next
                .iter()
                .fold(dependencies, |all, next| self.both(all, next.lane.deps));
            if let (
                Some((atom, first)),
                Some(Known::Integer(next) | Known::Pointer(Pointer { offset: next, .. })),
            ) = (carried, next.first().map(|next| &next.lane.known))
            {
                let pattern = self.pattern(atom, next, rounds, cell.lane.deps, at);
                if let Some((pattern, obligation)) = &pattern {
                    let optional = self.symbols.graph.optional(*obligation);
                    deps = self.both(deps, optional);
                    if let Pattern::Stride(stride) = pattern {
                        strides.push((atom, &first + stride * Poly::atom(rounds), *obligation));
                    }
                }
                self.symbols.define(
                    atom,
                    Term::Carried(Carried {
                        rounds,
                        first,
                        next: next.clone(),
                        again,
                        pattern,
                    }),
                );
                variables.push(atom);
            }
            self.symbols.graph.add_to(cell.lane.deps, deps);
        }
        self.symbols.define(
            rounds,
            Term::Rounds(Loop {
                start,
                again,
                variables,
                obligations,
            }),
        );
        strides
    }

    /// The pattern by which `atom` becomes `next`, and the obligation that it does not wrap on the way.
    fn pattern(
        &mut self,
        atom: Atom,
        next: &Poly,
        rounds: Atom,
        deps: Dependencies,
        at: Token,
    ) -> Option<(Pattern, Dependencies)> {
        let (exact, wraps) = match self.symbols.as_term(next) {
            Some(Term::Wrapped(inner, range)) => (inner.clone(), Some(*range)),
            Some(Term::Applied(Calc::Quot | Calc::Floor, value, by))
                if value.as_atom() == Some(atom) && by.as_int() > Some(0) =>
            {
                return Some((Pattern::Shrink, Dependencies::NONE));
            }
            _ => (next.clone(), None),
        };
        let (factor, rest) = exact.factor(atom);
        let pattern = match factor.as_int()? {
            1 if rest.precedes(rounds) => Pattern::Stride(rest),
            -1 if rest.precedes(rounds) => Pattern::Flip(rest),
            2.. if rest == Poly::ZERO => Pattern::Grow,
            _ => return None,
        };
        Some((
            pattern,
            wraps.map_or(Dependencies::NONE, |range| {
                self.oblige(Claim::NoWrap(exact, range), at, deps)
            }),
        ))
    }

    /// Where a loop ends as soon as a counter passes a limit, works out its variables' last values.
    fn count_rounds(
        &mut self,
        end: &mut State,
        start: Path,
        rounds: Atom,
        strides: &[(Atom, Poly, Dependencies)],
    ) {
        let (Test::NotNegative(tested), mut deps) = self.symbols.paths.test(end.path) else {
            return;
        };
        if !end.is_live || end.path == start || self.symbols.paths.parent(end.path) != start {
            return;
        }
        let mut excess = tested.clone();
        for (atom, value, obligation) in strides {
            if excess.atoms().any(|used| used == *atom) {
                (excess, deps) = (
                    excess.substitute(*atom, value),
                    self.both(deps, *obligation),
                );
            }
        }
        let (stride, first) = excess.factor(rounds);
        if stride.as_int() < Some(1) || !first.precedes(rounds) {
            return;
        }
        let needed = -self.symbols.apply(Calc::Floor, &first, &stride);
        let count = self.symbols.apply(Calc::Max, &needed, &Poly::ZERO);
        for (_, cells) in &mut end.variables {
            for index in 0..cells.0.len() {
                let (Known::Integer(held) | Known::Pointer(Pointer { offset: held, .. })) =
                    &cells.0[index].lane.known
                else {
                    continue;
                };
                // Of a variable that may wrap, only the atom is sure.
                let is_exact = |stride: &&(Atom, Poly, Dependencies)| {
                    held.as_atom() == Some(stride.0) && stride.2 == Dependencies::NONE
                };
                let Some((_, value, _)) = strides.iter().find(is_exact) else {
                    continue;
                };
                let last = value.substitute(rounds, &count);
                let lane = &mut Rc::make_mut(cells).0[index].lane;
                if let (
                    Known::Integer(held) | Known::Pointer(Pointer { offset: held, .. }),
                    false,
                ) = (&mut lane.known, last.is_unknown())
                {
                    (*held, lane.deps) = (last, self.symbols.graph.both(lane.deps, deps));
                }
            }
        }
        if strides.iter().all(|stride| stride.2 == Dependencies::NONE) {
            end.path = start;
        }
    }
}
