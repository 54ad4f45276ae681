//! The private memory of a work-group, which a CPU's driver keeps on one thread's stack.
//!
//! It is counted from the tree, since a compiler makes room even for code that no item reaches.

use super::state::State;
use super::{Executor, Outcome};
use crate::bounds::definitions::Variable;
use crate::bounds::obligation::{Claim, DemandKind};
use crate::bounds::symbols::{Dependencies, Interval, Map, Poly};
use crate::contract::WorkSize;
use crate::text::{Symbol, Token};
use crate::tree::{
    Builtin, DeclaratorId, ExprId, ExprKind, Meaning, Space, StatementKind, Storage, Ty,
};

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

impl Frame {
    fn variable(&mut self, variable: &Variable) {
        let room = Room::of(variable.stride, variable.at);
        match variable.ty {
            _ if variable.space != Space::Private => {}
            Ty::Array(..) | Ty::Record(_) => self.memory.add(room),
            _ if variable.stride > variable.ty.size() => self.memory.add(room),
            _ => self.registers.add(room),
        }
    }

    fn call(&mut self, callee: Self) {
        self.memory.add(callee.memory);
        if callee.may_pause {
            self.memory.add(callee.registers);
            self.may_pause = true;
        }
    }
}

impl Executor<'_, '_> {
    /// Demands that a group of the kernel with this name fits the stack.
    pub fn limit_private_memory(&mut self, kernel: Token) -> Outcome<()> {
        let mut whole = Frame::default();
        whole.call(self.frame(kernel.sym, kernel, &mut Map::default())?);
        let all = whole.memory;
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

    fn frame(&mut self, name: Symbol, at: Token, known: &mut Map<Symbol, Frame>) -> Outcome<Frame> {
        if let Some(frame) = known.get(&name) {
            return Ok(*frame);
        }
        self.enter(at)?;
        known.insert(name, Frame::default());
        let (function, mut frame) = (self.definitions.function(name, at)?, Frame::default());
        let (tree, typing, body) = (self.tree, self.typing, function.body);
        self.work(at, body.exprs.len() + body.statements.len())?;
        function
            .params
            .iter()
            .for_each(|param| frame.variable(param));
        for id in body.declarators.clone().map(DeclaratorId) {
            if typing
                .declared(id)
                .is_some_and(|declared| declared.storage == Storage::Block)
            {
                frame.variable(&*self.definitions.variable(id, at)?);
            }
        }
        let mut statements = tree.statements[body.statements.clone()].iter();
        frame.may_pause =
            statements.any(|statement| matches!(statement.kind, StatementKind::Loop(_)));
        for id in body.exprs.clone().map(ExprId) {
            match (&tree[id].kind, &typing[id].meaning) {
                (ExprKind::Call(_, arguments), Meaning::Function(callee)) => {
                    arguments
                        .iter()
                        .chain([&id])
                        .for_each(|&value| self.count_temporary(value, &mut frame));
                    frame.call(self.frame(*callee, tree[id].at, known)?);
                }
                (ExprKind::Call(..), Meaning::Builtin(Builtin::Barrier, _)) => {
                    frame.may_pause = true
                }
                (ExprKind::Select(..), _) => self.count_temporary(id, &mut frame),
                (&ExprKind::Member { whole, .. }, _)
                    if matches!(
                        tree[tree.without_parens(whole)].kind,
                        ExprKind::Assign(..) | ExprKind::Comma(_) | ExprKind::Cast(..)
                    ) =>
                {
                    self.count_temporary(whole, &mut frame);
                }
                _ => {}
            }
        }
        self.depth -= 1;
        known.insert(name, frame);
        Ok(frame)
    }

    /// Counts a struct that no variable holds.
    fn count_temporary(&self, value: ExprId, frame: &mut Frame) {
        if let ty @ Ty::Record(_) = &self.typing[value].ty {
            frame.memory.add(Room::of(ty.size(), self.tree[value].at));
        }
    }
}
