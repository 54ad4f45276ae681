//! An annotation's expression, from its steps to the operations that a launch evaluates.

use super::{Refusal, Subject};
use crate::contract::{Binary, Expr, Op, Param, Role, WorkSize};
use crate::expression::{self, Action, Step};
use crate::number::Integer;
use crate::parse::Parser;
use crate::text::{Problem, Sources, Token, spell};
use crate::{ImageShape, ParamType};

const FUNCTIONS: [&str; 11] = [
    "len",
    "width",
    "height",
    "depth",
    "min",
    "max",
    "get_global_size",
    "get_local_size",
    "get_num_groups",
    "get_global_offset",
    "get_work_dim",
];

/// What a part of an expression has left on the stack.
#[derive(Clone, Copy)]
enum Operand {
    /// The operations from this index on.
    Value(usize),
    /// A parameter that is no integer, which only a function or a lane can use.
    Param(usize, Token),
}

/// Builds one expression.
pub(super) struct Compiler<'c, 'a> {
    parser: &'c mut Parser<'a>,
    subject: &'c Subject<'c>,
    params: &'c [Param],
    ops: Vec<Op>,
    stack: Vec<Operand>,
}

impl<'c, 'a> Compiler<'c, 'a> {
    pub(super) fn new(
        parser: &'c mut Parser<'a>,
        subject: &'c Subject<'c>,
        params: &'c [Param],
    ) -> Self {
        Self {
            parser,
            subject,
            params,
            ops: Vec::new(),
            stack: Vec::new(),
        }
    }

    /// Reads the expression that is next.
    pub(super) fn read(mut self, sources: &Sources) -> Result<Expr, Refusal> {
        let start = self.parser.cursor.at;
        let first = self.parser.cursor.peek();
        for step in expression::parse(self.parser)? {
            self.step(step)?;
        }
        self.value()?;
        let (mut depth, mut deepest) = (0, 0);
        for op in &self.ops {
            depth = depth + 1 - operands(op);
            deepest = deepest.max(depth);
        }
        if deepest > Expr::MAX_DEPTH {
            let message = format!(
                "this expression nests deeper than the limit of {}",
                Expr::MAX_DEPTH
            );
            return Err(Problem::at(&first, message).into());
        }
        // What the user wrote lies between the tokens on either side, unless a macro made those.
        let cursor = &self.parser.cursor;
        let (before, after) = (cursor.tokens[start - 1], cursor.peek());
        let written = match before.at == before.origin && after.at == after.origin {
            true => sources.between(before.at + u32::from(before.len), after.at),
            false => "",
        };
        let text = match written.split_whitespace().collect::<Vec<_>>() {
            words if words.is_empty() => spell(&cursor.tokens[start..cursor.at], cursor.symbols),
            words => words.join(" "),
        };
        Ok(Expr {
            text: text.into(),
            ops: self.ops.into(),
        })
    }

    fn step(&mut self, Step { token, action }: Step) -> Result<(), Refusal> {
        let symbols = self.parser.cursor.symbols;
        let text = symbols.text(token.sym);
        let op = match action {
            Action::Literal => Op::Int(expression::literal(&token, symbols)?.value),
            Action::Value(integer) => Op::Int(integer.value),
            Action::Name if self.subject.names.iter().any(|name| name == text) => {
                let index = self.subject.find(&token, symbols)?;
                if !matches!(self.params[index].role, Role::Integer(_, 1)) {
                    self.stack.push(Operand::Param(index, token));
                    return Ok(());
                }
                Op::Param(index, 0)
            }
            Action::Name => match self.parser.named_constant(&token)? {
                Some(integer) => Op::Int(integer.value),
                None if self.parser.scope.compiler.lookup(text).is_some() => {
                    return Err(Problem::at(&token, format!("`{text}` is not an integer")).into());
                }
                None => return Err(self.subject.unknown(&token, text, "unknown name").into()),
            },
            Action::Member => self.lane(&token, text)?,
            Action::Call(count) => self.call(&token, text, count)?,
            // Expressions do not overflow, so only a constant has anything to lose to a cast.
            Action::Cast(ty) => {
                let start = self.value()?;
                if let [Op::Int(value)] = &mut self.ops[start..] {
                    *value = Integer { value: *value, ty }.cast(ty).value;
                }
                self.stack.push(Operand::Value(start));
                return Ok(());
            }
            Action::Unary(op) => Op::Unary(op),
            Action::Binary(op) => Op::Binary(op),
            Action::Select => Op::Select,
        };
        let mut start = self.ops.len();
        for _ in 0..operands(&op) {
            start = self.value()?;
        }
        let folded = match (op, &self.ops[start..]) {
            (Op::Unary(op), &[Op::Int(a)]) => op.apply(a).ok(),
            (Op::Binary(op), &[Op::Int(a), Op::Int(b)]) => op.apply(a, b).ok(),
            (Op::Select, &[Op::Int(test), Op::Int(yes), Op::Int(no)]) => {
                Some(if test != 0 { yes } else { no })
            }
            _ => None,
        };
        if folded.is_some() {
            self.ops.truncate(start);
        }
        self.ops.push(folded.map_or(op, Op::Int));
        self.stack.push(Operand::Value(start));
        Ok(())
    }

    /// Takes the top operand as a number, and returns where its operations start.
    fn value(&mut self) -> Result<usize, Problem> {
        let (index, token) = match self.stack.pop() {
            Some(Operand::Param(index, token)) => (index, token),
            Some(Operand::Value(start)) => return Ok(start),
            None => return Ok(0),
        };
        let Param {
            name,
            declaration,
            role,
            ..
        } = &self.params[index];
        let problem = Problem::at(&token, format!("`{declaration}` is not an integer"));
        Err(problem.note(match role {
            Role::Buffer { .. } | Role::Local(_) => {
                format!("`len({name})` is its number of elements")
            }
            Role::Image => format!("`width({name})` is its width"),
            Role::Integer(..) => format!("`{name}.x` is its first lane"),
            _ => "annotations compute with integers only".into(),
        }))
    }

    fn lane(&mut self, token: &Token, text: &str) -> Result<Op, Problem> {
        let lane = ["x", "y", "z", "w", "s0", "s1", "s2", "s3"]
            .iter()
            .position(|lane| *lane == text)
            .map(|lane| lane % 4);
        if let Some(Operand::Param(index, _)) = self.stack.pop()
            && let Role::Integer(_, lanes) = self.params[index].role
        {
            return match lane.filter(|&lane| lane < lanes.into()) {
                Some(lane) => Ok(Op::Param(index, lane)),
                None => Err(Problem::at(
                    token,
                    format!(
                        "`.{text}` is not one of the first four lanes of `{}`",
                        self.params[index].declaration
                    ),
                )),
            };
        }
        Err(Problem::at(
            token,
            format!("`.{text}` needs a parameter that is a vector of integers"),
        ))
    }

    fn call(&mut self, token: &Token, name: &str, count: usize) -> Result<Op, Problem> {
        let takes = |what: &str| Problem::at(token, format!("`{name}` takes {what}"));
        let size = match (name, count) {
            ("min", 2) => return Ok(Op::Binary(Binary::Min)),
            ("max", 2) => return Ok(Op::Binary(Binary::Max)),
            ("min" | "max", _) => return Err(takes("two arguments")),
            ("get_work_dim", 0) => return Ok(Op::Work(WorkSize::Rank, 0)),
            ("get_work_dim", _) => return Err(takes("no argument")),
            ("len" | "width" | "height" | "depth", _) => {
                return self
                    .extent(name, count)
                    .ok_or_else(|| takes(extent_argument(name)));
            }
            ("get_global_size", _) => WorkSize::Global,
            ("get_local_size", _) => WorkSize::Local,
            ("get_num_groups", _) => WorkSize::Groups,
            ("get_global_offset", _) => WorkSize::Offset,
            _ => {
                let problem = Problem::at(token, format!("unknown function `{name}`"));
                return Err(problem.suggest(name, FUNCTIONS, || {
                    format!("annotations know `{}`", FUNCTIONS.join("`, `"))
                }));
            }
        };
        match (count, self.stack.pop()) {
            (1, Some(Operand::Value(start))) if matches!(self.ops[start..], [Op::Int(0..=2)]) => {
                match self.ops.pop() {
                    Some(Op::Int(axis)) => Ok(Op::Work(size, axis as usize)),
                    _ => Err(takes("an axis")),
                }
            }
            _ => Err(takes("an axis: 0, 1 or 2")),
        }
    }

    fn extent(&mut self, function: &str, count: usize) -> Option<Op> {
        use ImageShape::{Image1dArray, Image2d, Image2dArray, Image3d};
        let (1, Some(Operand::Param(index, _))) = (count, self.stack.pop()) else {
            return None;
        };
        let entry = match (function, self.subject.types[index]?) {
            ("len", ParamType::Pointer { .. }) | ("width", ParamType::Image { .. }) => 0,
            (
                "height",
                ParamType::Image {
                    shape: Image1dArray | Image2d | Image2dArray | Image3d,
                    ..
                },
            ) => 1,
            (
                "depth",
                ParamType::Image {
                    shape: Image2dArray | Image3d,
                    ..
                },
            ) => 2,
            _ => return None,
        };
        Some(Op::Param(index, entry))
    }
}

fn extent_argument(function: &str) -> &'static str {
    match function {
        "len" => "one parameter that is a pointer",
        "width" => "one parameter that is an image",
        "height" => "one parameter that is an image with a second axis",
        _ => "one parameter that is an image with a third axis",
    }
}

fn operands(op: &Op) -> usize {
    match op {
        Op::Int(_) | Op::Param(..) | Op::Work(..) => 0,
        Op::Unary(_) => 1,
        Op::Binary(_) => 2,
        Op::Select => 3,
    }
}
