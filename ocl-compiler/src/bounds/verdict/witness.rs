//! An obligation as steps that give the exact value of one use, and whether that use happens.
//!
//! Whatever is not followed exactly is unknown, and then there is no witness.

use crate::bounds::obligation::{CUT_ID, Claim, Obligations};
use crate::bounds::symbols::{Atom, Carried, Loop, Map, Path, Pattern, Poly, Symbols, Term, Test};
use crate::contract::{Calc, Operation, Slot, Step, Unknown, Witness};

/// A witness of more steps, or of terms that nest deeper, is not worth its search.
const MAX_STEPS: usize = 1000;
const MAX_DEPTH: usize = 64;

const MAX_ROUNDS: i128 = 1 << 40;

/// The slots that every witness starts with.
const UNKNOWN: Slot = 0;
const ZERO: Slot = 1;

/// That of the obligation with this index.
pub fn of(
    index: usize,
    obligations: &Obligations,
    symbols: &mut Symbols,
    invalidated: &[Option<usize>],
) -> Witness {
    let (atoms, formulas, unknowns) = Default::default();
    let steps = vec![Step::Int(Step::UNKNOWN), Step::Int(0)];
    let mut this = Builder {
        index,
        obligations,
        symbols,
        invalidated,
        steps,
        atoms,
        formulas,
        unknowns,
        reach: ZERO,
        is_in_test: false,
        depth: 0,
    };
    let obligation = &obligations.all[index];
    let (mut path, mut extent) = (obligation.path, 0);
    let value = match &obligation.claim {
        _ if obligation.is_uncertain => UNKNOWN,
        Claim::Inside { size: 0, .. } | Claim::NoWrap(..) => UNKNOWN,
        Claim::Inside { offset, size, .. } => {
            extent = *size as i128;
            this.poly(offset)
        }
        Claim::Aligned {
            memory,
            offset,
            align,
            ..
        } => {
            let (offset, start, mask) = (
                this.poly(offset),
                this.poly(&memory.align),
                this.int(*align as i128 - 1),
            );
            let bits = this.apply(Calc::Or, offset, start);
            this.apply(Calc::And, bits, mask)
        }
        Claim::Pixel {
            coordinate, excuse, ..
        } => {
            extent = 1;
            let (coordinate, excused) = (this.poly(coordinate), this.poly(&-excuse));
            this.push(Operation::IfNegative(excused, UNKNOWN, coordinate))
        }
        Claim::Subscript { index: value, .. } | Claim::Within(value, ..) => this.poly(value),
        Claim::NotNull(wanted) | Claim::Confined(wanted) => {
            let lack = this.poly(&(Poly::int(1) - wanted));
            this.apply(Calc::Max, lack, ZERO)
        }
        Claim::Divisible(zero) => {
            path = *zero;
            this.int(1)
        }
    };
    let passes = this.path(Path::START, path);
    let reach = this.apply(Calc::Add, this.reach, passes);
    Witness {
        steps: this.steps,
        unknowns: this.unknowns,
        reach,
        value,
        extent,
        is_premise: matches!(obligation.claim, Claim::Within(_, _, CUT_ID)),
    }
}

struct Builder<'a> {
    index: usize,
    obligations: &'a Obligations,
    symbols: &'a mut Symbols,
    invalidated: &'a [Option<usize>],
    steps: Vec<Step>,
    /// The slot of each atom, and of each of the kernel's formulas, that has one.
    atoms: Map<Atom, Slot>,
    formulas: Map<Slot, Slot>,
    unknowns: Vec<Unknown>,
    /// What the unknowns must meet to stand for an item and its rounds, as [`Witness::reach`] puts it.
    reach: Slot,
    /// Data that only tests use may be such that no item gets here.
    is_in_test: bool,
    depth: usize,
}

impl Builder<'_> {
    fn step(&mut self, step: Step) -> Slot {
        if self.steps.len() == MAX_STEPS {
            return UNKNOWN;
        }
        self.steps.push(step);
        self.steps.len() as Slot - 1
    }

    fn push(&mut self, operation: Operation) -> Slot {
        self.step(Step::Operation(operation))
    }

    fn int(&mut self, value: i128) -> Slot {
        self.step(Step::Int(value))
    }

    fn apply(&mut self, calc: Calc, a: Slot, b: Slot) -> Slot {
        match (calc, a, b) {
            (Calc::Add, ZERO, other) | (Calc::Add, other, ZERO) => other,
            _ => self.push(Operation::Apply(calc, a, b)),
        }
    }

    fn unknown(&mut self, ends: [Poly; 2], is_loaded: bool) -> Slot {
        let ends = ends.map(|end| self.poly(&end));
        let slot = self.int(0);
        self.unknowns.extend((slot != UNKNOWN).then_some(Unknown {
            slot,
            ends,
            is_loaded,
        }));
        slot
    }

    fn nested(&mut self, build: impl FnOnce(&mut Self) -> Slot) -> Slot {
        if self.depth == MAX_DEPTH || self.steps.len() == MAX_STEPS {
            return UNKNOWN;
        }
        self.depth += 1;
        let slot = build(self);
        self.depth -= 1;
        slot
    }

    fn poly(&mut self, poly: &Poly) -> Slot {
        let mut sum = if poly.is_unknown() { UNKNOWN } else { ZERO };
        for &(monomial, coefficient) in poly.terms() {
            let mut product = (coefficient != 1).then(|| self.int(coefficient));
            for atom in monomial {
                let factor = self.atom(atom);
                product =
                    Some(product.map_or(factor, |product| self.apply(Calc::Mul, product, factor)));
            }
            let product = product.unwrap_or_else(|| self.int(1));
            sum = self.apply(Calc::Add, sum, product);
        }
        sum
    }

    fn formula(&mut self, slot: Slot) -> Slot {
        if let Some(&known) = self.formulas.get(&slot) {
            return known;
        }
        let own = self.nested(|this| match this.symbols.formulas.steps()[slot as usize] {
            Step::Operation(operation) => {
                let operands = operation.operands().map(|operand| this.formula(operand));
                this.push(operation.with_operands(operands))
            }
            input => this.step(input),
        });
        self.formulas.insert(slot, own);
        own
    }

    fn atom(&mut self, atom: Atom) -> Slot {
        if atom.is_fixed() {
            let slot = self.symbols.formulas.slot(&Poly::atom(atom));
            return self.formula(slot);
        }
        if let Some(&known) = self.atoms.get(&atom) {
            return known;
        }
        let own = self.nested(|this| this.term(atom));
        self.atoms.insert(atom, own);
        own
    }

    fn term(&mut self, atom: Atom) -> Slot {
        let range = self.symbols.range_of(atom);
        match self.symbols.term(atom).clone() {
            Term::Loaded if !self.is_in_test => {
                self.unknown([range.low, range.high].map(Poly::int), true)
            }
            Term::Id {
                parts: Some(parts), ..
            } => self.poly(&parts),
            Term::Id { first, last, .. } => self.unknown([first, last], false),
            Term::Wrapped(inner, range) => {
                let (above, mask, low) = (
                    self.poly(&(inner - range.low)),
                    self.int(range.count() - 1),
                    self.int(range.low),
                );
                let bits = self.apply(Calc::And, above, mask);
                self.apply(Calc::Add, bits, low)
            }
            Term::Applied(calc, a, b) => {
                let (a, b) = (self.poly(&a), self.poly(&b));
                self.apply(calc, a, b)
            }
            Term::Choice(arms) => {
                let [(ours, a), (theirs, b)] = &arms[..] else {
                    return UNKNOWN;
                };
                let (a, b, fork) = (
                    self.poly(a),
                    self.poly(b),
                    self.symbols.paths.fork(*ours, *theirs),
                );
                let (ours, theirs) = (self.path(fork, *ours), self.path(fork, *theirs));
                let only_b = self.push(Operation::IfNegative(theirs, UNKNOWN, b));
                let only_a = self.push(Operation::IfNegative(theirs, a, UNKNOWN));
                self.push(Operation::IfNegative(ours, only_b, only_a))
            }
            Term::Rounds(looped) if looped.obligations.contains(&self.index) => {
                self.rounds(atom, &looped)
            }
            Term::Carried(carried) => {
                let rounds = self.atom(carried.rounds);
                let Some(value) = after(&carried, &Poly::atom(carried.rounds)) else {
                    let first = self.poly(&carried.first);
                    return self.push(Operation::Select(rounds, UNKNOWN, first));
                };
                if range.is_finite() {
                    let fits = self.all_hold(&[&value - range.low, Poly::int(range.high) - &value]);
                    self.reach = self.apply(Calc::Add, self.reach, fits);
                }
                let value = self.poly(&value);
                if rounds == UNKNOWN { UNKNOWN } else { value }
            }
            Term::Opaque | Term::Loaded | Term::Rounds(_) => UNKNOWN,
        }
    }

    /// A round is reached if tests that are linear in its number passed in the first and in the one before it.
    fn rounds(&mut self, rounds: Atom, looped: &Loop) -> Slot {
        let tests = self.linear_tests(rounds, looped);
        let slot = self.unknown(
            [
                Poly::ZERO,
                Poly::int(if tests.is_some() { MAX_ROUNDS } else { 0 }),
            ],
            false,
        );
        self.atoms.insert(rounds, slot);
        let earlier = [Poly::ZERO, Poly::atom(rounds) - 1];
        let tests = tests
            .iter()
            .flatten()
            .flat_map(|test| earlier.iter().map(|round| test.substitute(rounds, round)));
        let passed = self.all_hold(&tests.collect::<Vec<_>>());
        let passed = self.push(Operation::Select(slot, passed, ZERO));
        self.reach = self.apply(Calc::Add, self.reach, passed);
        slot
    }

    /// What is not negative in each round after which another starts, in terms of its number.
    fn linear_tests(&self, rounds: Atom, looped: &Loop) -> Option<Vec<Poly>> {
        let mut tests = Vec::new();
        for node in self.symbols.paths.since(looped.start, looped.again) {
            let mut test = match self.test(node) {
                Test::Passed => continue,
                Test::NotNegative(test) => test,
                _ => return None,
            };
            for &variable in &looped.variables {
                let is_used = test.atoms().any(|atom| atom == variable);
                if let (Term::Carried(carried), true) = (self.symbols.term(variable), is_used) {
                    test = test.substitute(variable, &after(carried, &Poly::atom(rounds))?);
                }
            }
            let (stride, first) = test.factor(rounds);
            (stride.precedes(rounds) && first.precedes(rounds)).then(|| tests.push(test))?;
        }
        Some(tests)
    }

    fn test(&self, node: Path) -> Test {
        let (test, deps) = self.symbols.paths.test(node);
        match self.invalidated[deps.index()] {
            _ if self.obligations.loop_exits.contains(&node) => Test::Passed,
            Some(_) => Test::Other,
            None => test.clone(),
        }
    }

    fn all_hold(&mut self, not_negative: &[Poly]) -> Slot {
        let outer = std::mem::replace(&mut self.is_in_test, true);
        let sum = not_negative.iter().fold(ZERO, |sum, poly| {
            let value = self.poly(poly);
            let shortfall = self.apply(Calc::Min, value, ZERO);
            self.apply(Calc::Add, sum, shortfall)
        });
        self.is_in_test = outer;
        sum
    }

    /// Whether the tests of `path` after `base` pass, as [`Witness::reach`] puts it.
    fn path(&mut self, base: Path, path: Path) -> Slot {
        let outer = std::mem::replace(&mut self.is_in_test, true);
        let sum = self
            .symbols
            .paths
            .since(base, path)
            .into_iter()
            .fold(ZERO, |sum, node| {
                let own = self.nested(|this| match this.test(node) {
                    Test::Passed => ZERO,
                    Test::Other => UNKNOWN,
                    Test::NotNegative(poly) => this.all_hold(&[poly]),
                    Test::NotZero(poly) => {
                        let (value, fails) = (this.poly(&poly), this.int(-1));
                        this.push(Operation::Select(value, ZERO, fails))
                    }
                    Test::Either(a, b) => {
                        // The nearer of the two, where an unknown one gives way to the other.
                        let fork = this.symbols.paths.fork(a, b);
                        let [a, b] = [a, b].map(|arm| {
                            let passes = this.path(fork, arm);
                            this.apply(Calc::Sub, ZERO, passes)
                        });
                        let nearer = this.apply(Calc::Least, a, b);
                        this.apply(Calc::Sub, ZERO, nearer)
                    }
                });
                self.apply(Calc::Add, sum, own)
            });
        self.is_in_test = outer;
        sum
    }
}

/// A variable after so many rounds, if it takes equal strides.
fn after(carried: &Carried, rounds: &Poly) -> Option<Poly> {
    match &carried.pattern {
        Some((Pattern::Stride(stride), _)) => Some(&carried.first + stride * rounds),
        _ => None,
    }
}
