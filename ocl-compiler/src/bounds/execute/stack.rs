//! The private memory of a work-group, which a CPU's driver keeps on one thread's stack.
//!
//! It is counted from the tree, since a compiler makes room even for code that no item reaches.

use std::rc::Rc;

use super::state::State;
use super::{Executor, Outcome};
use crate::bounds::body::{
    Builtin, Declaration, Expr, ExprKind, Initializer, Statement, Ty, Variable,
};
use crate::bounds::obligation::{Claim, DemandKind};
use crate::bounds::symbols::{Dependencies, Interval, Map, Poly};
use crate::contract::{Binary, WorkSize};
use crate::parse::Space;
use crate::text::{Symbol, Token};

/// The most private memory that a work-group may have, and so much an item that no group has more.
/// A thread has 2 MiB of stack under `ulimit -s unlimited`.
const GROUP_PRIVATE_BYTES: i128 = 1 << 20;
const SMALL_PRIVATE_BYTES: i128 = GROUP_PRIVATE_BYTES / 4096;

/// Some values: their bytes in all, and the size and place of the largest.
#[derive(Clone, Copy, Default)]
struct Room {
    bytes: u64,
    largest: Option<(usize, Token)>,
}

impl Room {
    fn of(size: usize, at: Token) -> Self {
        Self {
            bytes: size as u64,
            largest: Some((size, at)),
        }
    }

    fn add(&mut self, other: Self) {
        let both = self.largest.into_iter().chain(other.largest);
        self.largest = both.max_by_key(|(size, at)| (*size, at.origin));
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

/// What one call of a function needs.
#[derive(Clone, Copy, Default)]
struct Frame {
    /// Arrays and structs, and all that the functions which it calls need.
    memory: Room,
    /// Scalars and vectors, which count only if it may pause.
    registers: Room,
    /// Whether a driver may turn to another item within it: at a barrier, or in a loop.
    may_pause: bool,
}

/// Adds up the frames of a kernel.
struct Survey<'m, 'a> {
    executor: &'m mut Executor<'a>,
    known: Map<Symbol, Frame>,
    frame: Frame,
}

impl Executor<'_> {
    /// Demands that a group of the kernel with this name fits the stack.
    pub fn limit_private_memory(&mut self, kernel: Token) -> Outcome<()> {
        let mut survey = Survey {
            executor: self,
            known: Map::default(),
            frame: Frame::default(),
        };
        survey.call(kernel.sym, kernel)?;
        let all = survey.frame.memory;
        let bytes = i128::from(all.bytes);
        let Some((_, at)) = all.largest.filter(|_| bytes > SMALL_PRIVATE_BYTES) else {
            return Ok(());
        };
        let total = (0..3).fold(Poly::int(bytes), |total, axis| {
            total * self.size(WorkSize::Local, axis)
        });
        self.state = State {
            is_live: true,
            ..State::DEAD
        };
        let what = "the number of bytes that a work-group needs for private variables such as that";
        let obligation = self.oblige(
            Claim::Within(total, Interval::new(0, GROUP_PRIVATE_BYTES), what),
            at,
            Dependencies::NONE,
        );
        self.demand(DemandKind::Stack, at, obligation);
        Ok(())
    }
}

impl Survey<'_, '_> {
    /// Counts a call, and gives the type of its result.
    fn call(&mut self, name: Symbol, at: Token) -> Outcome<Ty> {
        let function = self.executor.bodies.function(name, at)?;
        if !self.known.contains_key(&name) {
            self.known.insert(name, Frame::default());
            let outer = std::mem::take(&mut self.frame);
            for param in &function.params {
                self.variable(param);
            }
            self.block(&function.body)?;
            self.known
                .insert(name, std::mem::replace(&mut self.frame, outer));
        }
        let callee = self.known[&name];
        self.frame.memory.add(callee.memory);
        if callee.may_pause {
            self.frame.memory.add(callee.registers);
            self.frame.may_pause = true;
        }
        Ok(function.result.clone())
    }

    fn variable(&mut self, variable: &Variable) {
        let room = Room::of(variable.stride, variable.at);
        match variable.ty {
            _ if variable.space != Space::Private => {}
            Ty::Array(..) | Ty::Record(_) => self.frame.memory.add(room),
            _ if variable.stride > variable.ty.size() => self.frame.memory.add(room),
            _ => self.frame.registers.add(room),
        }
    }

    fn block(&mut self, statements: &[Statement]) -> Outcome<()> {
        statements.iter().try_for_each(|each| self.statement(each))
    }

    fn statement(&mut self, statement: &Statement) -> Outcome<()> {
        self.executor.enter(self.executor.last_at)?;
        match statement {
            Statement::Declare(declaration) => self.declaration(declaration)?,
            Statement::Evaluate(expr) => self.all([expr])?,
            Statement::Return(value) => self.all(value)?,
            Statement::Block(statements) => self.block(statements)?,
            Statement::If(test, yes, no) => {
                self.all([test])?;
                self.statement(yes)?;
                self.statement(no)?;
            }
            Statement::Loop(looped) => {
                self.frame.may_pause = true;
                self.all(looped.test.iter().chain(&looped.step))?;
                self.statement(&looped.body)?;
            }
            Statement::Switch(value, cases) => {
                self.all([value])?;
                cases.iter().try_for_each(|case| self.block(&case.body))?;
            }
            Statement::Break | Statement::Continue => {}
        }
        self.executor.depth -= 1;
        Ok(())
    }

    fn declaration(&mut self, declaration: &Declaration) -> Outcome<()> {
        self.variable(&declaration.variable);
        let mut pending = Vec::from_iter(&declaration.value);
        while let Some(initializer) = pending.pop() {
            match initializer {
                Initializer::Single(expr) => self.all([expr])?,
                Initializer::List(entries) => pending.extend(entries.iter().map(|entry| &entry.1)),
            }
        }
        Ok(())
    }

    fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Outcome<()> {
        let mut exprs = exprs.into_iter();
        exprs.try_for_each(|expr| self.expression(expr).map(drop))
    }

    /// Counts a struct that no variable holds.
    fn temporary(&mut self, ty: Ty, at: Token) -> Ty {
        if matches!(ty, Ty::Record(_)) {
            self.frame.memory.add(Room::of(ty.size(), at));
        }
        ty
    }

    /// Gives the expression's type, if that is or leads to a struct.
    fn expression(&mut self, expr: &Expr) -> Outcome<Ty> {
        self.executor.enter(expr.at)?;
        let ty = match &expr.kind {
            ExprKind::Integer(_)
            | ExprKind::Opaque(_)
            | ExprKind::Mode(_)
            | ExprKind::Null
            | ExprKind::SizeOf(_) => Ok(Ty::Void),
            ExprKind::Variable(variable) => Ok(variable.ty.clone()),
            ExprKind::Global(name) => (self.executor.bodies.global(*name, expr.at))
                .map(|global| global.variable.ty.clone()),
            ExprKind::Compound(declaration) => self
                .declaration(declaration)
                .map(|()| declaration.variable.ty.clone()),
            ExprKind::Unary(_, operand) => self.all([&**operand]).map(|()| Ty::Void),
            ExprKind::Step(_, operand, _) => self.expression(operand),
            ExprKind::Cast(ty, _, operand) => self.all([&**operand]).map(|()| ty.clone()),
            ExprKind::Deref(pointer) => self.expression(pointer).map(pointee),
            ExprKind::AddressOf(place) => self.expression(place).map(|ty| Ty::Pointer(Rc::new(ty))),
            ExprKind::Index(base, index) => self.element(base, index),
            ExprKind::Member(whole, name) => self.member(whole, name),
            ExprKind::Chain(first, rest) => self.chain(first, rest),
            ExprKind::Assign(_, target, source) => {
                self.all([&**source]).and_then(|()| self.expression(target))
            }
            ExprKind::Comma(all) => all
                .iter()
                .try_fold(Ty::Void, |_, next| self.expression(next)),
            ExprKind::Select(operands) => self.select(operands, expr.at),
            ExprKind::Call(name, args) => self.call_with(*name, args, expr.at),
            ExprKind::Vector(_, args) | ExprKind::Builtin(_, args) => {
                self.frame.may_pause |= matches!(expr.kind, ExprKind::Builtin(Builtin::Barrier, _));
                self.all(args).map(|()| Ty::Void)
            }
        };
        self.executor.depth -= 1;
        ty
    }

    fn element(&mut self, base: &Expr, index: &Expr) -> Outcome<Ty> {
        let (base, index) = (self.expression(base)?, self.expression(index)?);
        Ok(pointee(if is_pointer(&base) { base } else { index }))
    }

    fn chain(&mut self, first: &Expr, rest: &[(Binary, Token, Expr)]) -> Outcome<Ty> {
        let mut ty = self.expression(first)?;
        for (op, _, operand) in rest {
            let next = self.expression(operand)?;
            ty = match (op, is_pointer(&ty), is_pointer(&next)) {
                (Binary::Add | Binary::Sub, true, false) => ty,
                (Binary::Add, false, true) => next,
                _ => Ty::Void,
            };
        }
        Ok(ty)
    }

    fn select(&mut self, [test, yes, no]: &[Expr; 3], at: Token) -> Outcome<Ty> {
        self.all([test])?;
        let arms = [self.expression(yes)?, self.expression(no)?];
        // The other may be a null pointer, of no type or of `void`.
        let is_typed = |ty: &Ty| matches!(ty, Ty::Record(_)) || pointee(ty.clone()) != Ty::Void;
        let ty = arms.into_iter().find(is_typed).unwrap_or(Ty::Void);
        Ok(self.temporary(ty, at))
    }

    fn member(&mut self, whole: &Expr, name: &str) -> Outcome<Ty> {
        let mut ty = self.expression(whole)?;
        if let ExprKind::Assign(..) | ExprKind::Comma(_) | ExprKind::Cast(..) = whole.kind {
            ty = self.temporary(ty, whole.at);
        }
        let Ty::Record(record) = ty else {
            return Ok(Ty::Void);
        };
        self.executor.symbols.spend(record.fields.len() / 32);
        match record.fields.iter().find(|field| *field.0 == *name) {
            Some(field) => Ok(field.2.clone()),
            None => Err(super::places::no_member(name, whole.at)),
        }
    }

    fn call_with(&mut self, name: Symbol, args: &[Expr], at: Token) -> Outcome<Ty> {
        for arg in args {
            let ty = self.expression(arg)?;
            self.temporary(ty, arg.at);
        }
        let result = self.call(name, at)?;
        Ok(self.temporary(result, at))
    }
}

fn is_pointer(ty: &Ty) -> bool {
    matches!(ty, Ty::Pointer(_) | Ty::Array(..))
}

fn pointee(ty: Ty) -> Ty {
    match ty {
        Ty::Pointer(inner) | Ty::Array(inner, _) => Ty::clone(&inner),
        _ => Ty::Void,
    }
}
