//! Random expressions, each with its text and what it gives on the host.

use std::rc::Rc;

use fastrand::Rng;

use crate::canaries::DATA;

/// The variables of one item. [`DECLARE`] has them in OpenCL C.
#[derive(Clone, Default)]
pub struct Item {
    pub x: i32,
    pub y: i32,
    pub n: i32,
    pub m: i32,
    pub s: i32,
    pub t: i32,
    pub j: i32,
    /// `c`, and then `d`.
    pub own: [i32; 8],
    /// Where in those `p` points.
    pub p: usize,
    /// Its element of `a`.
    pub result: i32,
    pub has_returned: bool,
}

pub const DECLARE: &str =
    "int s = x, t = 0, j = 1, c[4] = {x, 1, 2, -x}, d[4] = {4, x * 5, y, 6}, *p = c;";

impl Item {
    pub fn new([x, y]: [i32; 2], [n, m]: [i32; 2]) -> Self {
        let own = [x, 1, 2, -x, 4, x * 5, y, 6];
        Self {
            x,
            y,
            n,
            m,
            s: x,
            j: 1,
            own,
            ..Self::default()
        }
    }
}

#[derive(Clone)]
pub struct Value {
    pub text: String,
    pub of: Rc<dyn Fn(&Item) -> i32>,
}

impl Value {
    pub fn new(text: impl Into<String>, of: impl Fn(&Item) -> i32 + 'static) -> Self {
        Self {
            text: text.into(),
            of: Rc::new(of),
        }
    }

    /// `form` has an `A` for this value, and a `B` for the other.
    pub fn with(self, (form, op): Operator, other: Self) -> Self {
        let text = form.replace('A', &self.text).replace('B', &other.text);
        Self::new(format!("({text})"), move |item| {
            op((self.of)(item), (other.of)(item))
        })
    }

    pub fn minus(self, other: Self) -> Self {
        self.with(("A - B", i32::wrapping_sub), other)
    }

    pub fn masked(self, mask: i32) -> Self {
        self.with(("A & B", |a, b| a & b), literal(mask))
    }
}

type Operator = (&'static str, fn(i32, i32) -> i32);

const ARITHMETIC: [Operator; 15] = [
    ("A + B", i32::wrapping_add),
    ("A + B", i32::wrapping_add),
    ("A - B", i32::wrapping_sub),
    ("A - B", i32::wrapping_sub),
    ("A * B", i32::wrapping_mul),
    ("A ^ B", |a, b| a ^ b),
    ("A & B", |a, b| a & b),
    ("min(A, B)", i32::min),
    ("max(A, B)", i32::max),
    ("A >> (B & 3)", |a, b| a >> (b & 3)),
    ("A / ((B & 7) + 1)", |a, b| a / ((b & 7) + 1)),
    ("A % ((B & 7) + 1)", |a, b| a % ((b & 7) + 1)),
    ("(uchar)A - (short)B", |a, b| {
        i32::from(a as u8) - i32::from(b as i16)
    }),
    ("(int)(((long)A * B) >> 2)", |a, b| {
        ((i64::from(a) * i64::from(b)) >> 2) as i32
    }),
    ("(int)abs_diff(A, B)", |a, b| a.abs_diff(b) as i32),
];

const COMPARISONS: [Operator; 7] = [
    ("A < B", |a, b| (a < b).into()),
    ("A < B", |a, b| (a < b).into()),
    ("A >= B", |a, b| (a >= b).into()),
    ("A == B", |a, b| (a == b).into()),
    ("A != B", |a, b| (a != b).into()),
    ("(uint)A < (uint)B", |a, b| ((a as u32) < b as u32).into()),
    ("(A & B) != 0", |a, b| (a & b != 0).into()),
];

const CONNECTIVES: [Operator; 4] = [
    ("A && B", |a, b| a & b),
    ("A || B", |a, b| a | b),
    ("A & B", |a, b| a & b),
    ("A | B", |a, b| a | b),
];

pub fn literal(value: i32) -> Value {
    Value::new(value.to_string(), move |_| value)
}

/// Writes one kernel. Each has only some constructs, since the library treats a kernel by the worst that it has.
pub struct Writer<'a> {
    pub rng: &'a mut Rng,
    pub has_arrays: bool,
    pub has_pointers: bool,
    /// Whether an index may need a test on the device.
    pub has_tests: bool,
    pub has_jumps: bool,
    pub has_barriers: bool,
    /// How many loops lie around the statement at hand.
    pub loops: u8,
    /// Whether that statement lies in the function `f`.
    pub is_in_function: bool,
    /// What `f` returns for the variables with which it starts, once it is written.
    pub function: Option<Value>,
}

impl Writer<'_> {
    pub fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())].clone()
    }

    /// A small number that is the same for all items.
    pub fn uniform(&mut self) -> Value {
        match self.rng.u8(..5) {
            0 | 1 => Value::new("n", |item| item.n),
            2 => Value::new("m", |item| item.m),
            _ => literal(self.pick(&[0, 1, 2, 3, 5, 13])),
        }
    }

    /// A small number that no statement changes.
    pub fn fixed(&mut self) -> Value {
        let x = Value::new("x", |item| item.x);
        match self.rng.u8(..10) {
            0 | 1 => x,
            2 => x.masked(3),
            3 => self.uniform().minus(x),
            4 => self
                .uniform()
                .with(ARITHMETIC[0], Value::new("y", |item| item.y)),
            6 => literal(0).minus(self.uniform()),
            5 => Value::new("in[9]", |_| DATA[9]),
            _ => self.uniform(),
        }
    }

    fn leaf(&mut self) -> Value {
        match self.rng.u8(..6) {
            0 => Value::new("s", |item| item.s),
            1 => Value::new("t", |item| item.t),
            2 => Value::new("j", |item| item.j),
            _ => self.fixed(),
        }
    }

    /// The address of two private integers, and their place in [`Item::own`].
    pub fn address(&mut self) -> Value {
        match self.rng.u8(..if self.has_pointers { 6 } else { 3 }) {
            0 => Value::new("c", |_| 0),
            1 => Value::new("d", |_| 4),
            2 => Value::new("(c + 2)", |_| 2),
            3 => self.choice(|writer| writer.address()),
            _ => Value::new("p", |item| item.p as i32),
        }
    }

    /// One of those integers, and its place.
    pub fn element(&mut self) -> Value {
        let (address, mut index) = (self.address(), self.leaf().masked(1));
        if self.has_tests && self.rng.bool() {
            index = index.with(("in[A + B]", |a, b| DATA[(a + b) as usize]), literal(4));
        }
        address.with(("A[B]", |a, b| a + b), index)
    }

    fn choice(&mut self, way: impl Fn(&mut Self) -> Value) -> Value {
        let (test, yes, no) = (self.condition(), way(self), way(self));
        let text = format!("({} ? {} : {})", test.text, yes.text, no.text);
        Value::new(text, move |item| {
            (if (test.of)(item) != 0 {
                &yes.of
            } else {
                &no.of
            })(item)
        })
    }

    pub fn value(&mut self, depth: u8) -> Value {
        match self.rng.u8(..10) {
            8 if depth > 0 && self.function.is_some() => self.call(),
            0 if depth > 0 => self.choice(|writer| writer.value(depth - 1)),
            1..4 if depth > 0 => {
                (self.value(depth - 1)).with(self.pick(&ARITHMETIC), self.value(depth - 1))
            }
            4 | 5 if self.has_arrays => {
                let Value { text, of } = self.element();
                Value::new(text, move |item| item.own[of(item) as usize])
            }
            6 if self.has_tests => {
                let from_memory: Operator = ("in[in[9 + (A & 1)] + (B & 7)]", |a, b| {
                    DATA[(DATA[9 + (a & 1) as usize] + (b & 7)) as usize]
                });
                self.leaf().with(from_memory, self.leaf())
            }
            7 => (self.leaf()).with(
                ("in[(A ^ B) & 15]", |a, b| DATA[((a ^ b) & 15) as usize]),
                self.leaf(),
            ),
            _ => self.leaf(),
        }
    }

    fn call(&mut self) -> Value {
        let (f, x, n) = (self.function.clone().unwrap(), self.fixed(), self.uniform());
        let text = format!("f(in, {}, y, {}, m)", x.text, n.text);
        Value::new(text, move |item| {
            (f.of)(&Item::new([(x.of)(item), item.y], [(n.of)(item), item.m]))
        })
    }

    /// 0 or 1.
    pub fn condition(&mut self) -> Value {
        let [first, second] =
            [(); 2].map(|()| self.leaf().with(self.pick(&COMPARISONS), self.leaf()));
        match self.rng.u8(..4) {
            0 => first.with(self.pick(&CONNECTIVES), second),
            _ => first,
        }
    }
}
