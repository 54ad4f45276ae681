//! The syntax tree of function bodies, with names resolved.

use std::rc::Rc;

use super::Ty;
use crate::Scalar;
use crate::contract::{Binary, Unary};
use crate::number::Integer;
use crate::parse::Space;
use crate::text::{Symbol, Token};

/// A function with a body.
pub struct Function {
    pub result: Ty,
    pub params: Vec<Rc<Variable>>,
    pub body: Vec<Statement>,
}

/// A variable or a parameter.
pub struct Variable {
    /// No other variable of the program has this number.
    pub id: usize,
    pub name: Rc<str>,
    pub at: Token,
    pub ty: Ty,
    pub space: Space,
    pub is_const: bool,
    pub is_restrict: bool,
    /// A power of two that divides its address.
    pub align: usize,
    /// Its size, rounded up to the alignment that it asks for.
    pub stride: usize,
    /// If it is a pointer: the alignment of its pointee as that is written, and whether that is `const`.
    pub pointee: Option<(usize, bool)>,
}

pub struct Declaration {
    pub variable: Rc<Variable>,
    pub value: Option<Initializer>,
}

pub enum Initializer {
    Single(Expr),
    /// Braces, and each entry with the field that it names, if any.
    List(Vec<(Option<Rc<str>>, Initializer)>),
}

pub enum Statement {
    Declare(Declaration),
    Evaluate(Expr),
    Block(Vec<Statement>),
    If(Expr, Box<Statement>, Box<Statement>),
    Loop(Box<Loop>),
    Switch(Expr, Vec<Case>),
    Break,
    Continue,
    Return(Option<Expr>),
}

/// `for`, `while` or `do`.
pub struct Loop {
    pub at: Token,
    pub test: Option<Expr>,
    pub tests_first: bool,
    pub body: Statement,
    pub step: Option<Expr>,
}

/// A label of a `switch`, or `default`, and the statements up to the next.
pub struct Case {
    pub label: Option<Expr>,
    pub body: Vec<Statement>,
}

pub struct Expr {
    pub at: Token,
    pub kind: ExprKind,
}

pub enum ExprKind {
    Integer(Integer),
    /// A constant of this type whose value does not matter or is the driver's to choose.
    Opaque(Scalar),
    /// One of the `CLK_…` constants that make a sampler.
    Mode(Modes),
    Null,
    Variable(Rc<Variable>),
    /// A constant at file scope.
    Global(Symbol),
    Unary(Unary, Box<Expr>),
    /// Operators applied from left to right. A flat list keeps long sums off the stack.
    Chain(Box<Expr>, Vec<(Binary, Token, Expr)>),
    Assign(Option<Binary>, Box<Expr>, Box<Expr>),
    /// `++` or `--`, and whether it gives the value from before.
    Step(Binary, Box<Expr>, bool),
    Select(Box<[Expr; 3]>),
    Comma(Vec<Expr>),
    /// With the address space that a pointer is cast to, if the cast names one.
    Cast(Ty, Option<Space>, Box<Expr>),
    /// `(int2)(a, b)`.
    Vector(Ty, Vec<Expr>),
    /// `(point){a, b}`.
    Compound(Box<Declaration>),
    SizeOf(Box<Expr>),
    Deref(Box<Expr>),
    AddressOf(Box<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Member(Box<Expr>, Rc<str>),
    Call(Symbol, Vec<Expr>),
    Builtin(super::Builtin, Vec<Expr>),
}

/// The constants that a sampler is made of, as a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modes(u8);

impl Modes {
    const NAMES: [&str; 9] = [
        "CLK_ADDRESS_CLAMP",
        "CLK_ADDRESS_CLAMP_TO_EDGE",
        "CLK_ADDRESS_REPEAT",
        "CLK_ADDRESS_MIRRORED_REPEAT",
        "CLK_ADDRESS_NONE",
        "CLK_NORMALIZED_COORDS_TRUE",
        "CLK_NORMALIZED_COORDS_FALSE",
        "CLK_FILTER_LINEAR",
        "CLK_FILTER_NEAREST",
    ];

    pub fn named(name: &str) -> Option<Self> {
        let index = Self::NAMES.iter().position(|known| *known == name)?;
        Some(Self(1u8.checked_shl(index as u32).unwrap_or(0)))
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// What [`Facts`](crate::contract::Facts) would say of such a sampler.
    pub fn confinement(self) -> i128 {
        match (self.0 & 0b1_1111, self.0 >> 5 & 0b11) {
            (0b0001 | 0b0010, _) => 2,
            (0b0100 | 0b1000, 0b01) => 1,
            _ => 0,
        }
    }
}
