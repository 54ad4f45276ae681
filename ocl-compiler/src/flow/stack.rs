//! The private memory of an item. A CPU's driver keeps that of a whole group on one thread's stack.
//!
//! It is counted from the tree, since a compiler makes room even for code that no item reaches.

use std::collections::{HashMap, HashSet};

use super::places::{named_by, root_variable};
use super::uses::{Hidden, lies_in_padded_union, may_be_private, points_to_private};
use crate::contract::DeviceChecks;
use crate::program::Program;
use crate::text::{Symbol, Token};
use crate::tree::{
    Body, Builtin, DeclaratorId, Declared, ExprId, ExprKind, ItemKind, Meaning, Space,
    StatementKind, Storage, Ty,
};

/// Calls deeper than this are not followed. A checked kernel has none.
const MAX_DEPTH: usize = 200;

/// How many bytes a pointer gains where it carries the bounds of its memory and of a matrix's region.
const POINTER_GROWTH: usize = 40 + 8 * DeviceChecks::REGION_WORDS;

/// Some values: their bytes in all, and the size and place of the largest.
#[derive(Clone, Copy, Default)]
pub(crate) struct Room {
    pub(crate) bytes: usize,
    pub(crate) largest: Option<(usize, Token)>,
}

impl Room {
    fn of(size: usize, at: Token) -> Self {
        Self {
            bytes: size,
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
    /// Arrays, structs, all that has an address, and all that the functions which it calls need.
    memory: Room,
    /// Other scalars and vectors, which count only if it may pause.
    registers: Room,
    /// Whether a driver may turn to another item within it: at a barrier, or in a loop.
    may_pause: bool,
}

impl Frame {
    fn variable(&mut self, variable: &Declared, is_addressed: bool) {
        let ty = &variable.ty.ty;
        let stride = ty.size().next_multiple_of(variable.align());
        let is_in_memory = is_addressed || variable.ty.qualifiers.is_volatile;
        let room = Room::of(stride.saturating_add(growth(ty, is_addressed)), variable.at);
        match ty {
            _ if variable.storage != Storage::Block || variable.space() != Space::Private => {}
            Ty::Array(..) | Ty::Record(_) => self.memory.add(room),
            _ if is_in_memory || stride > ty.size() => self.memory.add(room),
            _ => self.registers.add(room),
        }
    }

    /// Counts a value that no variable holds.
    fn temporary(&mut self, ty: &Ty, is_addressed: bool, at: Token) {
        let size = ty.size().saturating_add(growth(ty, is_addressed));
        self.memory.add(Room::of(size, at));
    }

    fn call(&mut self, callee: Self) {
        self.memory.add(callee.memory);
        if callee.may_pause {
            self.memory.add(callee.registers);
            self.may_pause = true;
        }
    }
}

/// The bytes that a value gains where its pointers carry their bounds.
fn growth(ty: &Ty, is_addressed: bool) -> usize {
    pointers(ty, is_addressed).saturating_mul(POINTER_GROWTH.next_multiple_of(ty.align()))
}

/// How many pointers a type holds that cannot stay in registers, as those within an array cannot.
fn pointers(ty: &Ty, is_in_memory: bool) -> usize {
    match ty {
        _ if !ty.contents().has_pointer => 0,
        Ty::Array(element, len) => pointers(&element.ty, true).saturating_mul(*len),
        Ty::Record(record) => record.body().map_or(0, |body| {
            let each = body
                .members
                .iter()
                .map(|member| pointers(&member.ty.ty, is_in_memory));
            each.fold(0, usize::saturating_add)
        }),
        _ => is_in_memory.into(),
    }
}

/// The frames of a program's functions, each worked out once.
pub(crate) struct Stack<'a> {
    program: &'a Program,
    hidden: Option<&'a Hidden>,
    frames: HashMap<Symbol, Frame>,
}

impl<'a> Stack<'a> {
    /// What is `hidden` goes through variables of its own.
    pub(crate) fn new(program: &'a Program, hidden: Option<&'a Hidden>) -> Self {
        Self {
            program,
            hidden,
            frames: HashMap::new(),
        }
    }

    /// What one item of a kernel needs, as far as the tree has its code.
    pub(crate) fn of(&mut self, kernel: Symbol) -> Room {
        let mut whole = Frame::default();
        whole.call(self.frame(kernel, 0));
        whole.memory
    }

    fn frame(&mut self, name: Symbol, depth: usize) -> Frame {
        if let Some(frame) = self.frames.get(&name) {
            return *frame;
        }
        self.frames.insert(name, Frame::default());
        let (program, mut frame) = (self.program, Frame::default());
        let (tree, typing) = (&program.tree, &program.typing);
        for function in program
            .outline
            .definitions(name)
            .filter(|_| depth < MAX_DEPTH)
        {
            let ItemKind::Function(head, Some(body)) = &tree[function.item].kind else {
                continue;
            };
            let params = tree[tree.sole(*head)]
                .parameters()
                .into_iter()
                .flat_map(|parameters| &parameters.list);
            let variables = params
                .map(|&param| tree.sole(param))
                .chain(body.declarators.clone().map(DeclaratorId));
            // A subscript keeps a struct in memory, as an address does.
            let addressed: HashSet<DeclaratorId> = (body.exprs.clone().map(ExprId))
                .filter_map(|id| match tree[id].kind {
                    ExprKind::AddressOf(place) => Some(place),
                    _ => typing[id].ty.is_array().then_some(id),
                })
                .filter_map(|place| root_variable(tree, typing, place))
                .collect();
            for id in variables {
                if let Some(variable) = typing.declared(id) {
                    frame.variable(variable, addressed.contains(&id));
                }
            }
            let mut statements = tree.statements[body.statements.clone()].iter();
            frame.may_pause |= statements
                .any(|each| matches!(each.kind, StatementKind::Loop(_) | StatementKind::Goto(_)));
            body.exprs
                .clone()
                .for_each(|id| self.expression(ExprId(id), &mut frame, depth));
            self.accesses(body, &mut frame);
        }
        self.frames.insert(name, frame);
        frame
    }

    /// Counts the copies that a read makes of a hidden value, a `volatile` struct or a part of a union,
    /// and the spare place of each type that is reached through a private pointer.
    fn accesses(&self, body: &Body, frame: &mut Frame) {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let all = || body.exprs.clone().map(ExprId);
        let unread: HashSet<ExprId> = all().filter_map(|id| named_by(tree, typing, id)).collect();
        let mut spare = HashSet::new();
        for id in all() {
            let (ty, at) = (&typing[id].ty, tree[id].at);
            if let (ExprKind::Call(_, arguments), Meaning::Builtin(builtin, _)) =
                (&tree[id].kind, &typing[id].meaning)
            {
                let lanes = match builtin {
                    Builtin::Load(transfer) | Builtin::Store(transfer) => transfer.lanes,
                    _ => 1,
                };
                let private = arguments
                    .iter()
                    .filter(|&&each| points_to_private(self.program, each));
                for pointee in private.filter_map(|&each| typing[each].ty.pointee()) {
                    let size = pointee.ty.size() * usize::from(lanes.next_power_of_two());
                    if spare.insert((size, pointee.ty.align())) {
                        frame.memory.add(Room::of(size, at));
                    }
                }
            }
            let is_read = !unread.contains(&id) && !ty.is_array();
            let is_record = matches!(ty, Ty::Record(_));
            if let Some(hidden) = self.hidden {
                let is_value = hidden.values.contains(&id);
                if is_value && is_read {
                    (0..1 + usize::from(is_record)).for_each(|_| frame.temporary(ty, false, at));
                }
                if (is_value && (is_record && is_read || ty.is_array()))
                    || matches!(typing[id].meaning, Meaning::Variable(own) if hidden.variables.contains(&own))
                {
                    frame.temporary(&Ty::SIZE, false, at);
                }
            }
            let Some(place) = typing[id].place.filter(|_| is_read) else {
                continue;
            };
            if is_record && place.is_volatile {
                frame.temporary(ty, false, at);
            }
            // It goes through a `volatile` variable, and a struct on as the value of a statement expression.
            if lies_in_padded_union(self.program, id) {
                (0..1 + usize::from(is_record)).for_each(|_| frame.temporary(ty, false, at));
            }
            if may_be_private(place.space)
                && root_variable(tree, typing, id).is_none()
                && spare.insert((ty.size(), ty.align()))
            {
                frame.temporary(ty, true, at);
            }
        }
    }

    fn expression(&mut self, id: ExprId, frame: &mut Frame, depth: usize) {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        // A struct that no variable holds.
        let mut count_temporary = |value: ExprId| {
            if let ty @ Ty::Record(_) = &typing[value].ty {
                frame.temporary(ty, false, tree[value].at);
            }
        };
        match (&tree[id].kind, &typing[id].meaning) {
            (ExprKind::Call(_, arguments), Meaning::Function(callee)) => {
                arguments
                    .iter()
                    .chain([&id])
                    .for_each(|&value| count_temporary(value));
                frame.call(self.frame(*callee, depth + 1));
            }
            (ExprKind::Call(..), Meaning::Builtin(builtin, _)) => {
                frame.may_pause |= builtin.is_collective()
            }
            (ExprKind::Select(..) | ExprKind::Block(_), _) => count_temporary(id),
            (&ExprKind::Member { whole, .. }, _)
                if matches!(
                    tree[tree.without_parens(whole)].kind,
                    ExprKind::Assign(..) | ExprKind::Comma(_) | ExprKind::Cast(..)
                ) =>
            {
                count_temporary(whole);
            }
            _ => {}
        }
    }
}
