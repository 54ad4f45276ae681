//! An annotation's expression, from its syntax to the steps that a launch evaluates.

use super::lower::{Steps, Value};
use super::subject::{Refusal, Subject};
use crate::contract::{Binary, Contract, Expr, Param, Property, Role, Step, WorkSize};
use crate::expression::{self, Action};
use crate::number::Integer;
use crate::text::{Problem, Sources, Token, spell};
use crate::typecheck::Constants;
use crate::{ImageShape, ParamType, Type};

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
    Value(Value),
    /// A parameter that is no integer, which only a function or a lane can use.
    Param(usize, Token),
    /// A struct or a vector within a struct: the index of its first integer, and the length of its path.
    Part(usize, usize, Token),
}

/// Builds one expression.
pub(super) struct Compiler<'c, 'a> {
    reader: &'c mut Constants<'a>,
    subject: &'c Subject<'c>,
    contract: &'c Contract,
    steps: Steps,
    stack: Vec<Operand>,
}

impl<'c, 'a> Compiler<'c, 'a> {
    pub(super) fn new(
        reader: &'c mut Constants<'a>,
        subject: &'c Subject<'c>,
        contract: &'c Contract,
    ) -> Self {
        Self {
            reader,
            subject,
            contract,
            steps: Steps::default(),
            stack: Vec::new(),
        }
    }

    /// Reads the expression that is next.
    pub(super) fn read(mut self, sources: &Sources) -> Result<Expr, Refusal> {
        let start = self.reader.cursor.at;
        let first = self.reader.cursor.peek();
        for step in expression::parse(self.reader)? {
            self.step(step)?;
        }
        let root = self.value()?;
        // What the user wrote lies between the tokens on either side, unless a macro made those.
        let cursor = &self.reader.cursor;
        let (before, after) = (cursor.tokens[start - 1], cursor.peek());
        let written = match before.at == before.origin && after.at == after.origin {
            true => sources.between(before.at + u32::from(before.len), after.at),
            false => "",
        };
        let text = match written.split_whitespace().collect::<Vec<_>>() {
            words if words.is_empty() => spell(&cursor.tokens[start..cursor.at], cursor.symbols),
            words => words.join(" "),
        };
        let steps = self.steps.finish(root);
        if let [Step::Fault(fault)] = steps[..] {
            return Err(Problem::at(&first, format!("`{text}` {fault}")).into());
        }
        Ok(Expr {
            text: text.into(),
            steps: steps.into(),
        })
    }

    fn step(
        &mut self,
        expression::Step { token, action }: expression::Step,
    ) -> Result<(), Refusal> {
        let symbols = self.reader.cursor.symbols;
        let text = symbols.text(token.sym);
        let value = match action {
            Action::Literal => Value::int(expression::literal(&token, symbols)?.value),
            Action::Value(integer) => Value::int(integer.value),
            Action::Name if self.subject.names.iter().any(|name| name == text) => {
                let index = self.subject.find(&token, symbols)?;
                if !matches!(self.contract.params[index].role, Role::Integer(_, 1)) {
                    self.stack.push(Operand::Param(index, token));
                    return Ok(());
                }
                self.steps.push(Step::Param(index, Property::VALUE))
            }
            Action::Name => match self.reader.named_constant(&token)? {
                Some(integer) => Value::int(integer.value),
                None if self.reader.dialect.compiler.lookup(text).is_some() => {
                    return Err(Problem::at(&token, format!("`{text}` is not an integer")).into());
                }
                None => return Err(self.subject.unknown(&token, text, "unknown name").into()),
            },
            Action::Member => match self.member(&token, text)? {
                Some(operand) => {
                    self.stack.push(operand);
                    return Ok(());
                }
                None => self.lane(&token, text)?,
            },
            Action::Call(count) => self.call(&token, text, count)?,
            // Expressions do not overflow, so only a constant has anything to lose to a cast.
            Action::Cast(ty) => match self.value()? {
                Value::Constant(Ok(value)) => Value::int(Integer { value, ty }.cast(ty).value),
                value => value,
            },
            Action::Unary(op) => {
                let a = self.value()?;
                self.steps.unary(op, a)
            }
            Action::Binary(op) => self.binary(op)?,
            Action::Select => {
                let (b, a, test) = (self.value()?, self.value()?, self.value()?);
                self.steps.select(test, a, b)
            }
        };
        self.stack.push(Operand::Value(value));
        Ok(())
    }

    fn binary(&mut self, op: Binary) -> Result<Value, Problem> {
        let (b, a) = (self.value()?, self.value()?);
        Ok(self.steps.binary(op, a, b))
    }

    /// Takes the top operand as a number.
    fn value(&mut self) -> Result<Value, Problem> {
        let (index, token) = match self.stack.pop() {
            Some(Operand::Param(index, token)) => (index, token),
            Some(Operand::Value(value)) => return Ok(value),
            Some(Operand::Part(first, len, token)) => {
                let name = self.contract.input(first).0;
                return Err(
                    Problem::at(&token, format!("`{}` is not an integer", &name[..len]))
                        .note(format!("`{name}` is one")),
                );
            }
            None => return Ok(Value::int(0)),
        };
        let Param {
            name,
            declaration,
            role,
            ..
        } = &self.contract.params[index];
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

    /// Takes the top operand, if it is a struct or a part of one, and gives its member.
    fn member(&mut self, token: &Token, text: &str) -> Result<Option<Operand>, Problem> {
        let whole = match self.stack.last() {
            Some(&Operand::Param(index, _))
                if matches!(
                    self.contract.params[index].ty,
                    ParamType::Value(Type::Record(_))
                ) =>
            {
                &*self.contract.params[index].name
            }
            Some(&Operand::Part(first, len, _)) => &self.contract.input(first).0[..len],
            _ => return Ok(None),
        };
        let path = format!("{whole}.{text}");
        let index = find_member(self.contract, &path, token)?;
        self.stack.pop();
        Ok(Some(match self.contract.input(index).0 == path {
            true => Operand::Value(self.steps.push(Step::Param(index, Property::VALUE))),
            false => Operand::Part(index, path.len(), *token),
        }))
    }

    fn lane(&mut self, token: &Token, text: &str) -> Result<Value, Problem> {
        let lane = ["x", "y", "z", "w", "s0", "s1", "s2", "s3"]
            .iter()
            .position(|lane| *lane == text)
            .map(|lane| lane % 4);
        if let Some(Operand::Param(index, _)) = self.stack.pop()
            && let Role::Integer(_, lanes) = self.contract.params[index].role
        {
            return match lane.filter(|&lane| lane < lanes.into()) {
                Some(lane) => Ok(self.steps.push(Step::Param(index, Property::Lane(lane)))),
                None => Err(Problem::at(
                    token,
                    format!(
                        "`.{text}` is not one of the first four lanes of `{}`",
                        self.contract.params[index].declaration
                    ),
                )),
            };
        }
        Err(Problem::at(
            token,
            format!("`.{text}` needs a parameter that is a vector of integers"),
        ))
    }

    fn call(&mut self, token: &Token, name: &str, count: usize) -> Result<Value, Problem> {
        let takes = |what: &str| Problem::at(token, format!("`{name}` takes {what}"));
        let size = match (name, count) {
            ("min", 2) => return self.binary(Binary::Min),
            ("max", 2) => return self.binary(Binary::Max),
            ("min" | "max", _) => return Err(takes("two arguments")),
            ("get_work_dim", 0) => return Ok(self.steps.push(Step::Work(WorkSize::Rank, 0))),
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
            (1, Some(Operand::Value(Value::Constant(Ok(axis @ 0..=2))))) => {
                Ok(self.steps.push(Step::Work(size, axis as usize)))
            }
            _ => Err(takes("an axis: 0, 1 or 2")),
        }
    }

    fn extent(&mut self, function: &str, count: usize) -> Option<Value> {
        use ImageShape::{Image1dArray, Image2d, Image2dArray, Image3d};
        let (1, Some(Operand::Param(index, _))) = (count, self.stack.pop()) else {
            return None;
        };
        let property = match (function, self.subject.types[index]?) {
            ("len", ParamType::Pointer { .. }) => Property::Len,
            ("width", ParamType::Image { .. }) => Property::Extent(0),
            (
                "height",
                ParamType::Image {
                    shape: Image1dArray | Image2d | Image2dArray | Image3d,
                    ..
                },
            ) => Property::Extent(1),
            (
                "depth",
                ParamType::Image {
                    shape: Image2dArray | Image3d,
                    ..
                },
            ) => Property::Extent(2),
            _ => return None,
        };
        Some(self.steps.push(Step::Param(index, property)))
    }
}

/// The index of the member with this path, or of the first within it.
pub(super) fn find_member(contract: &Contract, path: &str, at: &Token) -> Result<usize, Problem> {
    let names = || contract.members.iter().map(|member| &*member.name);
    let is_it = |name: &str| {
        name.strip_prefix(path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let found = names()
        .position(is_it)
        .map(|member| contract.params.len() + member);
    found.ok_or_else(|| {
        let otherwise = || {
            "annotations can use the first 64 integers of a struct, outside its unions and arrays"
                .into()
        };
        Problem::at(
            at,
            format!("`{path}` is not an integer that annotations can use"),
        )
        .suggest(path, names(), otherwise)
    })
}

fn extent_argument(function: &str) -> &'static str {
    match function {
        "len" => "one parameter that is a pointer",
        "width" => "one parameter that is an image",
        "height" => "one parameter that is an image with a second axis",
        _ => "one parameter that is an image with a third axis",
    }
}
