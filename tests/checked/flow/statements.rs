//! Random statements that an item runs alone, each with its text and what it does on the host.

use super::values::{Item, Value, Writer};

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break,
    Continue,
    /// To the last statement of the function.
    End,
    Return,
}

type Run = dyn Fn(&mut Item) -> Result<(), Jump>;

pub struct Statement {
    pub text: String,
    pub run: Box<Run>,
}

impl Statement {
    fn new(text: String, run: impl Fn(&mut Item) -> Result<(), Jump> + 'static) -> Self {
        Self {
            text: text + "\n",
            run: Box::new(run),
        }
    }

    /// `form` has a `V` for the value.
    fn setting(form: &str, value: Value, set: fn(&mut Item, i32)) -> Self {
        Self::new(form.replace('V', &value.text), move |item| {
            set(item, (value.of)(item));
            Ok(())
        })
    }
}

/// The clauses of a loop from `F` or to `T`, with the first value of `j`, its test and its step.
type Head = (
    [&'static str; 3],
    fn(i32, i32) -> i32,
    fn(i32, i32) -> bool,
    fn(i32) -> i32,
);

const HEADS: [Head; 7] = [
    (["0", "j < T", "j++"], |_, _| 0, |j, to| j < to, |j| j + 1),
    (
        ["F", "j < T", "j++"],
        |from, _| from,
        |j, to| j < to,
        |j| j + 1,
    ),
    (
        ["F", "j <= T", "j += 3"],
        |from, _| from,
        |j, to| j <= to,
        |j| j + 3,
    ),
    (
        ["F", "j > T", "j--"],
        |from, _| from,
        |j, to| j > to,
        |j| j - 1,
    ),
    (
        ["1", "j < T", "j *= 2"],
        |_, _| 1,
        |j, to| j < to,
        |j| j * 2,
    ),
    (
        ["T", "j > 0", "j >>= 1"],
        |_, to| to,
        |j, _| j > 0,
        |j| j >> 1,
    ),
    (
        ["F", "(uint)j < (T & 7)", "j--"],
        |from, _| from,
        |j, to| (0..to & 7).contains(&j),
        |j| j - 1,
    ),
];

impl Writer<'_> {
    pub fn statements(&mut self, depth: u8) -> Statement {
        let all: Vec<_> = (0..self.rng.u8(1..4))
            .map(|_| self.statement(depth))
            .collect();
        let text: String = all.iter().map(|each| &*each.text).collect();
        Statement::new(format!("{{\n{text}}}"), move |item| {
            all.iter().try_for_each(|each| (each.run)(item))
        })
    }

    fn statement(&mut self, depth: u8) -> Statement {
        match self.rng.u8(..20) {
            0..3 if depth > 0 => self.branch(depth - 1),
            3 if depth > 0 => self.switch(),
            4..9 if depth > 0 && self.loops < 2 => self.looped(depth - 1),
            9..11 if self.has_jumps => self.jump(),
            _ => self.assignment(),
        }
    }

    fn assignment(&mut self) -> Statement {
        let value = self.value(1);
        match self.rng.u8(..10) {
            0 | 1 => Statement::setting("t = V;", value, |item, value| item.t = value),
            2 | 3 if !self.is_in_function => {
                Statement::setting("a[i] += V;", value, |item, value| {
                    item.result = item.result.wrapping_add(value)
                })
            }
            4 if self.has_pointers => {
                Statement::setting("p = V;", self.address(), |item, place| {
                    item.p = place as usize
                })
            }
            5 | 6 if self.has_arrays => {
                let place = self.element();
                Statement::new(format!("{} = {};", place.text, value.text), move |item| {
                    item.own[(place.of)(item) as usize] = (value.of)(item);
                    Ok(())
                })
            }
            _ => Statement::setting("s = s * 3 + V;", value, |item, value| {
                item.s = item.s.wrapping_mul(3).wrapping_add(value)
            }),
        }
    }

    fn branch(&mut self, depth: u8) -> Statement {
        let (test, yes) = (self.condition(), self.statements(depth));
        let no = self.rng.bool().then(|| self.statements(depth));
        let other = no
            .as_ref()
            .map_or(String::new(), |no| format!("else {}", no.text));
        Statement::new(
            format!("if {} {}{other}", test.text, yes.text),
            move |item| match ((test.of)(item), &no) {
                (0, None) => Ok(()),
                (0, Some(no)) => (no.run)(item),
                _ => (yes.run)(item),
            },
        )
    }

    fn switch(&mut self) -> Statement {
        let (value, cases) = (self.value(0).masked(3), [(); 3].map(|()| self.assignment()));
        let ([a, b, c], falls) = (cases.each_ref().map(|case| &case.text), self.rng.bool());
        let (end, rest) = (
            if falls { "" } else { "break;" },
            self.pick(&["default", "case 2: case 3"]),
        );
        let text = format!(
            "switch {} {{ case 0: {a} break; case 1: {b} {end} {rest}: {c} }}",
            value.text
        );
        Statement::new(text, move |item| {
            let first = (value.of)(item).min(2) as usize;
            let last = first + usize::from(first == 1 && falls);
            cases[first..=last]
                .iter()
                .try_for_each(|case| (case.run)(item))
        })
    }

    fn jump(&mut self) -> Statement {
        let all = [
            ("break", Jump::Break),
            ("continue", Jump::Continue),
            ("goto end", Jump::End),
            ("return", Jump::Return),
        ];
        let end = match (self.is_in_function, self.has_barriers) {
            (true, _) => 3,
            (false, true) => 2,
            (false, false) => 4,
        };
        let all = &all[if self.loops > 0 { 0 } else { 2 }..end];
        if all.is_empty() {
            return self.assignment();
        }
        let (test, (text, jump)) = (self.condition(), self.pick(all));
        Statement::new(
            format!("if {} {text};", test.text),
            move |item| match (test.of)(item) {
                0 => Ok(()),
                _ => Err(jump),
            },
        )
    }

    fn looped(&mut self, depth: u8) -> Statement {
        let ((clauses, start, goes_on, step), from) = (self.pick(&HEADS), self.fixed());
        // Compilers go wrong where the limit has to do with the start, or changes.
        let to = match self.rng.u8(..8) {
            0 => self.uniform().minus(from.clone()),
            1 => self.fixed().minus(Value::new("t", |item| item.t).masked(3)),
            _ => self.fixed(),
        };
        let [first, mut test, next] =
            clauses.map(|clause| clause.replace('F', &from.text).replace('T', &to.text));
        let also = (self.has_jumps && self.rng.u8(..4) == 0).then(|| self.condition());
        if let Some(also) = &also {
            test = format!("{test} && {}", also.text);
        }
        self.loops += 1;
        let (body, is_do) = (self.statements(depth), self.rng.u8(..5) == 0);
        self.loops -= 1;
        let text = match is_do {
            true => format!(
                "{{ int j = {first}; do {} while ({next}, {test}); }}",
                body.text
            ),
            false => format!("for (int j = {first}; {test}; {next}) {}", body.text),
        };
        Statement::new(text, move |item| {
            let outer = item.j;
            let passes = |item: &Item| {
                goes_on(item.j, (to.of)(item))
                    && also.as_ref().is_none_or(|also| (also.of)(item) != 0)
            };
            item.j = start((from.of)(item), (to.of)(item));
            let (mut outcome, mut is_due) = (Ok(()), is_do || passes(item));
            while is_due {
                outcome = (body.run)(item);
                item.j = step(item.j);
                is_due = matches!(outcome, Ok(()) | Err(Jump::Continue)) && passes(item);
            }
            item.j = outer;
            outcome.or_else(|jump| match jump {
                Jump::Break | Jump::Continue => Ok(()),
                _ => Err(jump),
            })
        })
    }
}
