//! The private memory of a work-group, which a CPU's driver keeps on one thread's stack.

use super::state::State;
use super::{Machine, Outcome};
use crate::analysis::body::{Expr, Ty};
use crate::analysis::duty::{Claim, DemandKind};
use crate::analysis::symbols::{Basis, Interval, Map, Poly};
use crate::contract::WorkSize;
use crate::text::{Symbol, Token};

/// The most private memory that a work-group may have, and so much an item that no group has more.
const GROUP_PRIVATE_BYTES: i128 = 4 << 20;
const SMALL_PRIVATE_BYTES: i128 = GROUP_PRIVATE_BYTES / 4096;

/// Some arrays and structs: their bytes in all, and the size and place of the largest.
#[derive(Clone, Copy, Default)]
struct Frame {
    bytes: u64,
    largest: Option<(usize, Token)>,
}

impl Frame {
    fn of(size: usize, at: Token) -> Self {
        Self {
            bytes: size as u64,
            largest: Some((size, at)),
        }
    }

    fn plus(self, other: Self) -> Self {
        let both = self.largest.into_iter().chain(other.largest);
        Self {
            bytes: self.bytes.saturating_add(other.bytes),
            largest: both.max_by_key(|(size, at)| (*size, at.origin)),
        }
    }
}

impl Machine<'_> {
    /// Counts a struct that an expression gives, once for each chain of calls that leads to it.
    pub fn reserve(&mut self, expr: &Expr, ty: &Ty) {
        if matches!(ty, Ty::Record(_)) {
            let callers = self.calls.iter().map(|call| (call.at, call.origin));
            let key = (std::ptr::from_ref(expr).addr(), callers.collect());
            self.reserved.insert(key, (ty.size(), expr.at));
        }
    }

    /// The variables of a function and of all that it calls. A compiler makes room for them even in
    /// code that no item reaches.
    fn frame(&mut self, name: Token, known: &mut Map<Symbol, Frame>) -> Outcome<Frame> {
        if let Some(&frame) = known.get(&name.sym) {
            return Ok(frame);
        }
        let mut frame = Frame::default();
        known.insert(name.sym, frame);
        // A function that is not modelled has been refused by now, unless nothing reaches it.
        if let Ok(function) = self.bodies.function(name.sym, name) {
            self.enter(name)?;
            for variable in &function.uses.aggregates {
                frame = frame.plus(Frame::of(variable.ty.size(), variable.at));
            }
            for &call in &function.uses.calls {
                frame = frame.plus(self.frame(call, known)?);
            }
            self.depth -= 1;
        }
        known.insert(name.sym, frame);
        Ok(frame)
    }

    /// Demands that a group of the kernel with this name fits the stack.
    pub fn limit_private_memory(&mut self, kernel: Token) -> Outcome<()> {
        let variables = self.frame(kernel, &mut Map::default())?;
        let temporaries = self.reserved.values();
        let all = temporaries.fold(variables, |all, &(size, at)| all.plus(Frame::of(size, at)));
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
        let what = "the number of bytes that a work-group needs for private arrays such as that";
        let duty = self.owe(
            Claim::Within(total, Interval::new(0, GROUP_PRIVATE_BYTES), what),
            at,
            Basis::NONE,
        );
        self.demand(DemandKind::Stack, at, duty);
        Ok(())
    }
}
