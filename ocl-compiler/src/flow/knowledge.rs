//! What a driver's compiler may come to know of each value, once it is told which way the tests go.
//!
//! It takes no note of the order of statements. A pointer stands for all that it may point to, since a
//! compiler hands a stored value to a later load.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::places::whole_of;
use super::sharing::{bodies, parameters};
use crate::contract::{Binary, Unary};
use crate::program::Program;
use crate::text::Symbol;
use crate::tree::{
    Body, Builtin, Code, Constant, DeclaratorId, ExprId, ExprKind, ImageFunction, Integral, ItemId,
    ItemKind, Meaning, Space, StatementKind, Storage, Ty,
};

/// After so many rounds with news, anything counts as known.
const MAX_ROUNDS: usize = 32;

/// The most that may be known of a value.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Known {
    #[default]
    Nothing,
    /// That it is 0, as a sum is before its first term.
    Zero,
    Constant,
    /// Another constant, by way of such a 0.
    FromZero,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Variable(DeclaratorId),
    Result(Symbol),
}

/// That of the code which one kernel reaches.
pub(super) struct Knowledge<'p> {
    program: &'p Program,
    exprs: Vec<Known>,
    holders: HashMap<Holder, Known>,
    /// The most that is known of any operand, other than a literal, for which a float is then rounded otherwise.
    pub(super) matters: Known,
    /// Whether the values that are at most 0 have all been found.
    follows_zeros: bool,
    has_news: bool,
}

impl<'p> Knowledge<'p> {
    pub(super) fn new(program: &'p Program, kernel: ItemId, reached: &BTreeSet<ItemId>) -> Self {
        let is_integer = |&own: &DeclaratorId| {
            let declared = program.typing.declared(own);
            declared.is_none_or(|own| own.ty.ty.has_integer_lanes())
        };
        let integers = parameters(program, kernel).into_iter().filter(is_integer);
        let mut this = Self {
            program,
            exprs: vec![Known::Nothing; program.tree.exprs.len()],
            holders: (integers.map(|own| (Holder::Variable(own), Known::Constant))).collect(),
            matters: Known::Nothing,
            follows_zeros: false,
            has_news: false,
        };
        for _ in 0..MAX_ROUNDS {
            bodies(program, reached).for_each(|(item, body)| this.function(item, body));
            if !std::mem::take(&mut this.has_news)
                && std::mem::replace(&mut this.follows_zeros, true)
            {
                return this;
            }
        }
        this.exprs.fill(Known::Constant);
        this.matters = Known::FromZero;
        this
    }

    pub(super) fn of(&self, id: ExprId) -> Known {
        self.exprs[id.0]
    }

    pub(super) fn of_result(&self, function: Symbol) -> Known {
        self.held(Holder::Result(function))
    }

    fn held(&self, holder: Holder) -> Known {
        self.holders.get(&holder).copied().unwrap_or_default()
    }

    fn function(&mut self, item: ItemId, body: &Body) {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let mut seen = HashSet::new();
        // An expression comes after its operands, and a variable's initializer before its first use.
        for id in body.exprs.clone().map(ExprId) {
            if let Meaning::Variable(own) = typing[id].meaning
                && body.declarators.contains(&own.0)
                && seen.insert(own)
            {
                for value in self.operands(Code::Variable(own)) {
                    self.give(Holder::Variable(own), value);
                }
            }
            self.exprs[id.0] = self.value(id);
        }
        let ItemKind::Function(head, _) = tree[item].kind else {
            return;
        };
        for statement in &tree.statements[body.statements.clone()] {
            if let (&StatementKind::Return(Some(value)), Some(name)) =
                (&statement.kind, tree[tree.sole(head)].name)
            {
                self.give(Holder::Result(name.sym), value);
            }
        }
    }

    fn operands(&self, code: Code) -> Vec<ExprId> {
        let parts = self.program.tree.children(code).into_iter();
        parts.filter_map(Code::expr).collect()
    }

    fn is_pointer(&self, id: ExprId) -> bool {
        let ty = &self.program.typing[id].ty;
        ty.is_array() || ty.contents().has_pointer
    }

    fn raise(&mut self, holder: Holder, known: Known) {
        if known > self.held(holder) {
            self.holders.insert(holder, known);
            self.has_news = true;
        }
    }

    /// Notes what may be stored in a place, or through a pointer.
    fn store(&mut self, target: ExprId, known: Known) {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let mut pending = vec![target];
        while let Some(id) = pending.pop() {
            match (&tree[id].kind, &typing[id].meaning) {
                (ExprKind::Name, &Meaning::Variable(own)) => {
                    self.raise(Holder::Variable(own), known)
                }
                (_, &Meaning::Function(name)) => self.raise(Holder::Result(name), known),
                (&ExprKind::AddressOf(place), _) => pending.push(place),
                _ => pending.extend(self.operands(Code::Expr(id)).into_iter().filter(|&own| {
                    self.is_pointer(own) || whole_of(tree, typing, id) == Some(own)
                })),
            }
        }
    }

    /// Notes that a variable or a result gets a value. What is stored through one pointer shows through the other.
    fn give(&mut self, holder: Holder, value: ExprId) {
        self.raise(holder, self.of(value));
        if self.is_pointer(value) {
            self.store(value, self.held(holder));
        }
    }

    fn value(&mut self, id: ExprId) -> Known {
        let (tree, typed) = (&self.program.tree, &self.program.typing[id]);
        let operands = self.operands(Code::Expr(id));
        let greatest = |all: &[ExprId]| all.iter().map(|&own| self.of(own)).max();
        let pointer = operands.iter().copied().find(|&own| self.is_pointer(own));
        match (&tree[id].kind, &typed.meaning) {
            _ if typed.is_null() && self.is_pointer(id) => Known::Nothing,
            _ if typed.is_null() => Known::Zero,
            (ExprKind::Literal, _) => {
                let mut digits = self.program.text(&tree[id].at).chars();
                match digits.all(|digit| "0.fF".contains(digit)) {
                    true => Known::Zero,
                    false => Known::Constant,
                }
            }
            (ExprKind::Name, &Meaning::Variable(own)) => match self.program.typing.declared(own) {
                Some(declared) if declared.storage == Storage::File => Known::Constant,
                _ => self.held(Holder::Variable(own)),
            },
            (&ExprKind::Assign(None, target, source), _) => {
                self.store(target, self.of(source));
                if self.is_pointer(source) {
                    self.store(source, self.of(target));
                }
                self.of(source)
            }
            (&(ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. }), _) => {
                let known = match tree[id].kind {
                    _ if self.is_pointer(target) => self.of(target),
                    ExprKind::Assign(op, ..) => self.computed(id, op, &operands),
                    _ if self.of(target) == Known::Nothing => Known::Nothing,
                    _ => Known::Constant,
                };
                self.store(target, known);
                known
            }
            (&ExprKind::Select(test, yes, no), _) => self.of(yes.unwrap_or(test)).max(self.of(no)),
            (ExprKind::Vector(..) | ExprKind::Comma(_), _) => {
                greatest(&operands).unwrap_or_default()
            }
            (&ExprKind::Paren(inner), _) => self.of(inner),
            (ExprKind::Call(..), &Meaning::Function(name)) => {
                let function = self.program.outline.definitions(name).next();
                let own = function.map(|own| parameters(self.program, own.item));
                for (own, value) in own.into_iter().flatten().zip(operands) {
                    self.give(Holder::Variable(own), value);
                }
                self.of_result(name)
            }
            (ExprKind::Call(..), Meaning::Builtin(builtin, _)) => match (builtin, pointer) {
                (Builtin::Id(_) | Builtin::LinearId(_), _) => Known::Nothing,
                (Builtin::Image(ImageFunction::Read(_)), _) => Known::Nothing,
                (Builtin::Size(_), _) => Known::Constant,
                (Builtin::Select, _) => greatest(&operands[..2]).unwrap_or_default(),
                (Builtin::Load(_), Some(pointer)) => self.of(pointer),
                (Builtin::Store(_) | Builtin::MathWithOutput { .. }, Some(pointer)) => {
                    let known = self.computed(id, None, &operands[..1]);
                    self.store(pointer, known);
                    known
                }
                _ => self.computed(id, None, &operands),
            },
            // An entry of a table is known only with its index.
            (ExprKind::Index(..), _)
                if typed.place.and_then(|own| own.space) == Some(Space::Constant) =>
            {
                self.computed(id, None, &operands)
            }
            (kind, _) => match (pointer.or(whole_of(tree, &self.program.typing, id)), kind) {
                (Some(whole), _) => self.of(whole),
                (None, &ExprKind::Binary(op, ..)) => self.computed(id, Some(op), &operands),
                _ => self.computed(id, None, &operands),
            },
        }
    }

    /// What is known of the result of an operator or a built-in function.
    fn computed(&mut self, id: ExprId, op: Option<Binary>, operands: &[ExprId]) -> Known {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let all = Vec::from_iter(operands.iter().map(|&own| self.of(own)));
        let builtin = match typing[id].meaning {
            Meaning::Builtin(builtin, _) => Some(builtin),
            _ => None,
        };
        // A known product is not fused, and a known divisor or argument is worked out in another way.
        let deciding = match (op, builtin) {
            _ if !matches!(typing[id].ty, Ty::Number(own, _) if own.is_float()) => &[],
            (Some(Binary::Mul), _) if all.iter().all(|&own| own > Known::Zero) => operands,
            (Some(Binary::Div), _) => &operands[1..],
            (_, Some(Builtin::Math)) => operands,
            _ => &[],
        };
        let is_chosen = |own: &&ExprId| typing[**own].constant == Constant::No;
        for &own in deciding.iter().filter(is_chosen) {
            self.matters = self.matters.max(self.of(own));
        }
        let keeps_zero = match (op, builtin, &tree[id].kind) {
            (Some(Binary::Mul | Binary::BitAnd), ..) => all.contains(&Known::Zero),
            (Some(Binary::Div | Binary::Shl | Binary::Shr), ..) => all[0] == Known::Zero,
            (Some(op), ..) => matches!(op, Binary::Add | Binary::Sub) && all == [Known::Zero; 2],
            (_, Some(builtin), _) => {
                all.first() == Some(&Known::Zero)
                    && (matches!(self.program.text(&tree[id].at), "sqrt" | "fabs")
                        || matches!(
                            builtin,
                            Builtin::Convert { .. }
                                | Builtin::Reinterpret
                                | Builtin::Store(_)
                                | Builtin::Integer(Integral::Abs)
                        ))
            }
            (.., ExprKind::Unary(Unary::Not | Unary::BitNot, _)) => false,
            _ => all == [Known::Zero],
        };
        let mut chosen = operands.iter().filter(is_chosen);
        if all.contains(&Known::Nothing) {
            Known::Nothing
        } else if keeps_zero {
            Known::Zero
        } else if all.contains(&Known::FromZero)
            || (self.follows_zeros && chosen.any(|&own| self.of(own) == Known::Zero))
        {
            Known::FromZero
        } else {
            Known::Constant
        }
    }
}
