//! Tests: how a condition splits a state in two, and how the two give a value again.

use super::executor::{Executor, Outcome};
use super::integers::is_float;
use super::merge::Meeting;
use super::operators::{common_type, mismatch};
use super::state::State;
use super::value::is_null;
use super::value::{Known, Lane, Pointer, Value};
use crate::bounds::obligation::DemandKind;
use crate::bounds::symbols::{Dependencies, Interval, Path, Poly, Term, Test};
use crate::contract::{Binary, Calc, Unary};
use crate::text::{Problem, Token};
use crate::tree::Link;
use crate::tree::{ExprId, ExprKind, Ty};

/// How many stored truths deep a test is traced back to the tests that made them.
const MAX_TRACE: usize = 6;

/// A state, split by a test.
pub struct Sides {
    pub yes: State,
    pub no: State,
    /// The path and the control before the test.
    before: (Path, Dependencies),
}

impl Sides {
    fn negated(self) -> Self {
        Self {
            yes: self.no,
            no: self.yes,
            ..self
        }
    }
}

/// What can be asked of an integer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ask {
    NotNegative,
    NotZero,
    Zero,
}

impl Executor<'_, '_> {
    /// Takes the state at hand through a condition.
    pub fn branch(&mut self, expr: ExprId) -> Outcome<Sides> {
        let id = self.tree.without_parens(expr);
        let at = self.tree[id].at;
        self.enter(at)?;
        let sides = match self.tree[id].kind {
            ExprKind::Unary(Unary::Not, inner) => self.branch(inner)?.negated(),
            ExprKind::Binary(..) => self.branch_on_chain(id)?,
            _ => {
                let value = self.evaluate(id)?;
                self.split_on(value, at)?
            }
        };
        self.depth -= 1;
        Ok(sides)
    }

    fn branch_on_chain(&mut self, id: ExprId) -> Outcome<Sides> {
        let (first, rest) = self.tree.chain(id);
        let is_logical = |link: &Link| matches!(link.op, Binary::And | Binary::Or);
        let (plain, logical) =
            rest.split_at(rest.iter().position(is_logical).unwrap_or(rest.len()));
        let mut sides = match plain.split_last() {
            None => self.branch(first)?,
            Some((last, earlier)) if last.op.is_comparison() => {
                let start = self.touches.len();
                let (a, b) = (
                    self.chain(first, earlier)?,
                    self.evaluate_beside(start, last.right)?,
                );
                self.compare(last.op, a, b, last.at)?
            }
            Some(_) => {
                let value = self.chain(first, plain)?;
                self.split_on(value, self.tree[first].at)?
            }
        };
        for link in logical {
            sides = self.connect(link.op, sides, |executor| executor.branch(link.right))?;
        }
        Ok(sides)
    }

    /// `&&` or `||`, whose second operand is tested only on one side of the first.
    pub fn connect(
        &mut self,
        op: Binary,
        first: Sides,
        second: impl FnOnce(&mut Self) -> Outcome<Sides>,
    ) -> Outcome<Sides> {
        let flip = |sides: Sides| {
            if op == Binary::Or {
                sides.negated()
            } else {
                sides
            }
        };
        let first = flip(first);
        self.state = first.yes;
        let second = flip(second(self)?);
        Ok(flip(Sides {
            yes: second.yes,
            no: self.join(first.no, second.no),
            before: first.before,
        }))
    }

    /// Splits the state at hand by whether a scalar is other than 0.
    pub fn split_on(&mut self, value: Value, at: Token) -> Outcome<Sides> {
        self.compare(
            Binary::Ne,
            value,
            Value::integer(Ty::INT, Poly::ZERO, Dependencies::NONE),
            at,
        )
    }

    /// Whether one of two pointers may be at the end of a variable where the other's memory starts. An optimiser
    /// that finds them equal puts one for the other, and takes what is read past that end for undefined.
    fn may_meet_at_an_end(&self, a: &Lane, b: &Lane) -> bool {
        let (Known::Pointer(a), Known::Pointer(b)) = (&a.known, &b.known) else {
            return true;
        };
        let is_inside_variable = |own: &Pointer| {
            let mut targets = own.targets.iter();
            own.offset != Poly::ZERO && targets.any(|target| self.objects[target.0].ty.is_some())
        };
        (a.targets != b.targets || a.targets.len() > 1)
            && (is_inside_variable(a) || is_inside_variable(b))
    }

    /// Splits the state at hand by a comparison of two scalars.
    pub fn compare(&mut self, op: Binary, a: Value, b: Value, at: Token) -> Outcome<Sides> {
        let (excess, deps) = match (&a.ty, &b.ty) {
            (Ty::Pointer(_), Ty::Pointer(_)) if !is_null(&a.lanes[0]) && !is_null(&b.lanes[0]) => {
                if self.may_meet_at_an_end(&a.lanes[0], &b.lanes[0]) {
                    return Err(Problem::at(
                        &at,
                        "these pointers may lie in different variables",
                    ));
                }
                self.distance(&a.lanes[0], &b.lanes[0], at)
            }
            (Ty::Pointer(_), _) | (_, Ty::Pointer(_)) => {
                return Ok(self.compare_with_null(op, &a.lanes[0], &b.lanes[0]));
            }
            _ => match common_type(&a.ty, &b.ty, at)? {
                (_, 2..) => return Err(mismatch(at)),
                (scalar, _) if is_float(scalar) => {
                    (Poly::UNKNOWN, self.both(a.lanes[0].deps, b.lanes[0].deps))
                }
                (scalar, _) => {
                    let (a, b) = (
                        self.ints(a, scalar, 1, at)?.remove(0),
                        self.ints(b, scalar, 1, at)?.remove(0),
                    );
                    self.pin(&a.0);
                    self.pin(&b.0);
                    (a.0 - b.0, self.both(a.1, b.1))
                }
            },
        };
        Ok(match op {
            Binary::Ge => self.split(excess, Ask::NotNegative, deps),
            Binary::Gt => self.split(excess - 1, Ask::NotNegative, deps),
            Binary::Le => self.split(-excess, Ask::NotNegative, deps),
            Binary::Lt => self.split(-excess - 1, Ask::NotNegative, deps),
            Binary::Eq => self.split(excess, Ask::Zero, deps),
            _ => self.split(excess, Ask::NotZero, deps),
        })
    }

    fn compare_with_null(&mut self, op: Binary, a: &Lane, b: &Lane) -> Sides {
        let deps = self.both(a.deps, b.deps);
        let other = if is_null(a) { b } else { a };
        let presence = match &other.known {
            _ if !matches!(op, Binary::Eq | Binary::Ne) || !(is_null(a) || is_null(b)) => None,
            Known::Pointer(pointer)
                if pointer.targets.len() == 1 && pointer.offset == Poly::ZERO =>
            {
                Some(self.presence(pointer.targets[0]))
            }
            Known::Pointer(pointer)
                if pointer.targets.len() > 1 && pointer.may_be_null() && !pointer.is_moved =>
            {
                // A pointer into an argument can be null too.
                let present = match pointer.targets[..] {
                    [_, target] if pointer.offset == Poly::ZERO => self.presence(target),
                    _ => self.symbols.opaque(Interval::new(0, 1)),
                };
                Some(self.symbols.apply(Calc::And, &pointer.is_set, &present))
            }
            _ => is_null(other).then_some(Poly::ZERO),
        };
        let ask = if op == Binary::Eq {
            Ask::Zero
        } else {
            Ask::NotZero
        };
        self.split(presence.unwrap_or(Poly::UNKNOWN), ask, deps)
    }

    fn split(&mut self, poly: Poly, ask: Ask, deps: Dependencies) -> Sides {
        let before = (self.state.path, self.state.control);
        if !self.state.is_live {
            return Sides {
                yes: State::DEAD,
                no: State::DEAD,
                before,
            };
        }
        let yes = self.assume(before.0, &poly, ask, deps, 0);
        let no = match ask {
            Ask::NotNegative => self.assume(before.0, &(-poly - 1), ask, deps, 0),
            Ask::NotZero => self.assume(before.0, &poly, Ask::Zero, deps, 0),
            Ask::Zero => self.assume(before.0, &poly, Ask::NotZero, deps, 0),
        };
        let (Some(yes), Some(no)) = (yes, no) else {
            self.demand(DemandKind::Decided, deps);
            let sides = Sides {
                yes: self.take_state(),
                no: State::DEAD,
                before,
            };
            return if yes.is_some() {
                sides
            } else {
                sides.negated()
            };
        };
        let control = self.both(before.1, deps);
        Sides {
            yes: State {
                path: yes,
                control,
                ..self.fork()
            },
            no: State {
                path: no,
                control,
                ..self.take_state()
            },
            before,
        }
    }

    /// The path on which `poly` is as asked, unless it never is.
    fn assume(
        &mut self,
        path: Path,
        poly: &Poly,
        ask: Ask,
        deps: Dependencies,
        depth: usize,
    ) -> Option<Path> {
        if let Some(value) = poly.as_int() {
            let holds = if ask == Ask::NotNegative {
                value >= 0
            } else {
                (value == 0) == (ask == Ask::Zero)
            };
            return holds.then_some(path);
        }
        if let Some(atom) = poly
            .latest()
            .filter(|_| depth < MAX_TRACE && self.symbols.spend(1))
        {
            let (factor, rest) = poly.factor(atom);
            let is_plain = factor.as_int().is_some() && rest.as_int().is_some();
            match self.symbols.term(atom).clone() {
                // A stored truth stands for the tests that made it, unless its value may be undefined.
                Term::Choice(arms)
                    if is_plain
                        && self.symbols.range_of(atom).count() <= 2
                        && self.symbols.graph.is_bare(deps) =>
                {
                    let mut found = None;
                    for (arm, value) in arms {
                        let grafted = self.symbols.paths.adopt(path, arm, &mut self.symbols.graph);
                        let Some(taken) = self.assume(
                            grafted,
                            &poly.substitute(atom, &value),
                            ask,
                            deps,
                            depth + 1,
                        ) else {
                            continue;
                        };
                        let (paths, graph) = (&mut self.symbols.paths, &mut self.symbols.graph);
                        found = Some(
                            found.map_or(taken, |earlier| paths.either(earlier, taken, graph)),
                        );
                    }
                    let path = self
                        .symbols
                        .paths
                        .vouch(found?, deps, &mut self.symbols.graph);
                    return Some(self.note(path, poly, ask, deps));
                }
                Term::Applied(calc @ (Calc::And | Calc::Or), a, b)
                    if rest == Poly::ZERO
                        && is_plain
                        && ask
                            == if calc == Calc::And {
                                Ask::NotZero
                            } else {
                                Ask::Zero
                            } =>
                {
                    let path = self.assume(path, &a, ask, deps, depth + 1)?;
                    let path = self.assume(path, &b, ask, deps, depth + 1)?;
                    return Some(self.note(path, poly, ask, deps));
                }
                _ => {}
            }
        }
        Some(self.note(path, poly, ask, deps))
    }

    fn note(&mut self, path: Path, poly: &Poly, ask: Ask, deps: Dependencies) -> Path {
        let mut extend = |path, test| {
            self.symbols
                .paths
                .extend(path, test, deps, &mut self.symbols.graph)
        };
        match ask {
            _ if poly.is_unknown() => extend(path, Test::Other),
            Ask::NotNegative => extend(path, Test::NotNegative(poly.clone())),
            Ask::NotZero => extend(path, Test::NotZero(poly.clone())),
            Ask::Zero => {
                let at_least = extend(path, Test::NotNegative(poly.clone()));
                extend(at_least, Test::NotNegative(-poly))
            }
        }
    }

    /// Joins the sides of a test again, with a value that is `when_true` on one and 0 on the other.
    pub fn truth(&mut self, sides: Sides, ty: Ty, when_true: i128) -> Value {
        let [yes, no] = [when_true, 0]
            .map(|value| Value::integer(ty.clone(), Poly::int(value), Dependencies::NONE));
        self.reunite(sides, yes, no)
    }

    /// Joins the sides of a test again, with a value of one type from each.
    pub fn reunite(&mut self, sides: Sides, yes: Value, no: Value) -> Value {
        let value = self.merge_values((&sides.yes, yes), (&sides.no, no));
        self.state = self.join(sides.yes, sides.no);
        (self.state.path, self.state.control) = sides.before;
        value
    }

    pub fn merge_values(
        &mut self,
        (first, a): (&State, Value),
        (second, b): (&State, Value),
    ) -> Value {
        if !first.is_live || !second.is_live {
            return if first.is_live { a } else { b };
        }
        let mut meeting = Meeting::of(first, second);
        let pairs = a.lanes.into_iter().zip(b.lanes).zip(a.ty.parts());
        Value {
            lanes: pairs
                .map(|((a, b), (_, part))| self.merge(a, b, part, &mut meeting))
                .collect(),
            ty: a.ty,
        }
    }
}
