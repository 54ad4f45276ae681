//! The solver's bounds against the values of every item of small launches.

use fastrand::Rng;

use super::Solver;
use crate::bounds::symbols::{
    Carried, Dependencies, Interval, Loop, Path, Pattern, Poly, Symbols, Term, Test,
};
use crate::contract::{Calc, Property, Step, WorkSize};

/// A launch of a kernel with two integer arguments.
#[derive(Clone, Copy, Debug)]
struct Launch {
    args: [i128; 2],
    global: [i128; 2],
}

impl Launch {
    fn any(rng: &mut Rng) -> Self {
        Self {
            args: [(); 2].map(|()| rng.i128(-4..12)),
            global: [(); 2].map(|()| rng.i128(1..8)),
        }
    }

    fn items(self) -> impl Iterator<Item = [i128; 2]> {
        (0..self.global[0]).flat_map(move |x| (0..self.global[1]).map(move |y| [x, y]))
    }

    /// The value of a fixed polynomial, as this launch would work it out.
    fn value(&self, poly: &Poly, symbols: &mut Symbols) -> Option<i128> {
        let (slot, mut values) = (symbols.formulas.slot(poly), Vec::new());
        for step in symbols.formulas.steps() {
            values.push(step.evaluate(
                |index, _| self.args[index],
                |_, axis| self.global[axis],
                &values,
            ));
        }
        Some(values[slot as usize]).filter(|&value| value != Step::UNKNOWN)
    }
}

/// An integer of a kernel, and what plain arithmetic makes it in each item of one launch.
#[derive(Clone)]
struct Integer {
    poly: Poly,
    values: Vec<i128>,
}

/// The arguments and the global ids.
fn inputs(launch: Launch, symbols: &mut Symbols) -> [Integer; 4] {
    [0, 1, 2, 3].map(|index| {
        let axis = index % 2;
        let poly = if index < 2 {
            symbols.formulas.input(
                Step::Param(index, Property::VALUE),
                Interval::of_bits(32, true),
            )
        } else {
            let size = symbols.formulas.input(
                Step::Work(WorkSize::Global, axis),
                Interval::new(1, 1 << 20),
            );
            let id = Term::Id {
                first: Poly::ZERO,
                last: size - 1,
                parts: None,
            };
            Poly::atom(symbols.fresh(id, Interval::new(0, 1 << 20)))
        };
        let value = |item: [i128; 2]| {
            if index < 2 {
                launch.args[index]
            } else {
                item[axis]
            }
        };
        Integer {
            poly,
            values: launch.items().map(value).collect(),
        }
    })
}

fn passed(symbols: &mut Symbols, path: Path, test: Test) -> Path {
    symbols
        .paths
        .extend(path, test, Dependencies::NONE, &mut symbols.graph)
}

/// One more integer, made of earlier ones.
fn derive(known: &[Integer], symbols: &mut Symbols, rng: &mut Rng) -> Integer {
    let [a, mut b, c] = [(); 3].map(|()| known[rng.usize(..known.len())].clone());
    let kind = rng.u8(..14);
    if rng.bool() || kind == 11 {
        let constant = rng.i128(1..9);
        b = Integer {
            poly: Poly::int(constant),
            values: vec![constant; a.values.len()],
        };
    }
    let mut apply = |calc| symbols.apply(calc, &a.poly, &b.poly);
    let (poly, each): (Poly, fn(i128, i128, i128) -> i128) = match kind {
        0 | 1 => (&a.poly + &b.poly, |a, b, _| a + b),
        2 => (&a.poly - &b.poly, |a, b, _| a - b),
        3 => (&a.poly * &b.poly + &c.poly, |a, b, c| a * b + c),
        4 => (apply(Calc::Quot), |a, b, _| a.checked_div(b).unwrap_or(0)),
        5 => (apply(Calc::Rem), |a, b, _| a.checked_rem(b).unwrap_or(0)),
        6 => (apply(Calc::And), |a, b, _| a & b),
        7 => (apply(Calc::Or), |a, b, _| a | b),
        8 => (apply(Calc::Xor), |a, b, _| a ^ b),
        9 => (apply(Calc::Min), |a, b, _| a.min(b)),
        10 => (apply(Calc::Max), |a, b, _| a.max(b)),
        11 => (apply(Calc::Floor), |a, b, _| a.div_euclid(b)),
        12 => (
            symbols.wrap(&a.poly, Interval::of_bits(4, false)),
            |a, _, _| a & 15,
        ),
        _ => {
            let tests = [c.poly.clone(), -&c.poly - 1].map(Test::NotNegative);
            let [then, otherwise] = tests.map(|test| passed(symbols, Path::START, test));
            let arms = vec![(then, a.poly.clone()), (otherwise, b.poly.clone())];
            (symbols.choice(arms, Interval::ALL), |a, b, c| {
                if c >= 0 { a } else { b }
            })
        }
    };
    let values =
        (0..a.values.len()).map(|item| each(a.values[item], b.values[item], c.values[item]));
    Integer {
        poly,
        values: values.collect(),
    }
}

#[test]
fn no_item_that_meets_a_path_condition_leaves_the_bounds() {
    let (mut rng, mut reached, mut exact) = (Rng::with_seed(1), 0, 0);
    for case in 0..4000 {
        let (launch, mut symbols) = (Launch::any(&mut rng), Symbols::new());
        let mut known = inputs(launch, &mut symbols).to_vec();
        for _ in 0..rng.usize(1..5) {
            known.push(derive(&known, &mut symbols, &mut rng));
        }
        let mut values = Vec::from_iter(known[known.len() - 1].values.iter().copied().map(Some));
        let mut path = Path::START;
        for _ in 0..rng.usize(..3) {
            let ([a, b], is_order) = (
                [(); 2].map(|()| &known[rng.usize(..known.len())]),
                rng.u8(..4) > 0,
            );
            let difference = &a.poly - &b.poly;
            path = passed(
                &mut symbols,
                path,
                if is_order {
                    Test::NotNegative(difference)
                } else {
                    Test::NotZero(difference)
                },
            );
            for ((value, a), b) in values.iter_mut().zip(&a.values).zip(&b.values) {
                *value = value.filter(|_| if is_order { a >= b } else { a != b });
            }
        }
        let values = Vec::from_iter(values.into_iter().flatten());
        let (Some(&least), Some(&most)) = (values.iter().min(), values.iter().max()) else {
            continue;
        };

        let (poly, valid) = (&known[known.len() - 1].poly, symbols.graph.invalidated(&[]));
        let mut solver = Solver::new(&mut symbols, &valid, case % 4 != 0);
        let [low, high] = solver.range(poly, path);
        let answers = [low, high, solver.reach(path), solver.misalignment(poly, 2)];
        let [low, high, reach, odd] = answers.map(|answer| launch.value(&answer, &mut symbols));
        assert!(reach.is_none_or(|reach| reach >= 0), "case {case}");
        assert!(
            low.is_none_or(|low| low <= least) && high.is_none_or(|high| high >= most),
            "case {case}: {low:?}..={high:?} for {values:?}"
        );
        assert!(
            odd != Some(0) || values.iter().all(|value| value % 2 == 0),
            "case {case}"
        );
        reached += 1;
        exact += usize::from((low, high) == (Some(least), Some(most)));
    }
    // A solver that answered "unknown" to everything would be sound too.
    assert!(
        reached > 2500 && exact > reached / 2,
        "{exact} of {reached}"
    );
}

#[test]
fn a_guarded_index_into_rows_has_exactly_its_range() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..300 {
        let (launch, mut symbols) = (Launch::any(&mut rng), Symbols::new());
        let [width, height, x, y] = inputs(launch, &mut symbols).map(|input| input.poly);
        let path = passed(
            &mut symbols,
            Path::START,
            Test::NotNegative(&width - &x - 1),
        );
        let path = passed(&mut symbols, path, Test::NotNegative(height - &y - 1));
        let valid = symbols.graph.invalidated(&[]);
        let mut solver = Solver::new(&mut symbols, &valid, true);
        let [low, high] = solver.range(&(y * width + x), path);
        let [low, high, reach] =
            [low, high, solver.reach(path)].map(|answer| launch.value(&answer, &mut symbols));

        let [width, height] = launch.args;
        let inside = launch.items().filter(|&[x, y]| x < width && y < height);
        match inside.map(|[x, y]| y * width + x).max() {
            None => assert!(reach.unwrap() < 0, "{launch:?}"),
            most => assert_eq!((low, high), (Some(0), most), "{launch:?}"),
        }
    }
}

/// `for (i = x; i < n; i += stride)`.
#[test]
fn a_loop_counter_stays_between_its_start_and_its_limit() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..300 {
        let (launch, stride, mut symbols) = (Launch::any(&mut rng), rng.i128(1..5), Symbols::new());
        let [n, _, x, _] = inputs(launch, &mut symbols).map(|input| input.poly);
        let rounds = symbols.fresh(Term::Opaque, Interval::new(0, 1 << 66));
        let counter = symbols.fresh(Term::Opaque, Interval::of_bits(32, true));
        let i = Poly::atom(counter);
        let again = passed(&mut symbols, Path::START, Test::NotNegative(n - &i - 1));
        symbols.define(
            rounds,
            Term::Rounds(Loop {
                obligations: 0..0,
                start: Path::START,
                again,
                variables: vec![counter],
            }),
        );
        let pattern = Some((Pattern::Stride(Poly::int(stride)), Dependencies::NONE));
        symbols.define(
            counter,
            Term::Carried(Carried {
                rounds,
                first: x,
                next: &i + stride,
                again,
                pattern,
            }),
        );
        let valid = symbols.graph.invalidated(&[]);
        let bounds = Solver::new(&mut symbols, &valid, true).range(&i, again);
        let [low, high] = bounds.map(|bound| launch.value(&bound, &mut symbols));

        let taken = launch
            .items()
            .flat_map(|[x, _]| (x..launch.args[0]).step_by(stride as usize));
        if let Some(most) = taken.max() {
            assert!(
                low == Some(0) && high.is_some_and(|high| (most..launch.args[0]).contains(&high)),
                "{launch:?}: {low:?}..={high:?}"
            );
        }
    }
}
