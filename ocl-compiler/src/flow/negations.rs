//! Where an integer that may be the negation of another is looked at.
//!
//! An optimiser may find a negation in any sums and products, as in `(char)(x * 15 * 17)`. They do no harm among
//! themselves, in a subscript or in a variable, so only their other uses count.
//!
//! Intel's vectoriser also loses the sign of an id, or of a multiple of one, that wraps. So a product that may wrap is hidden
//! at once, and so is what becomes a `char` or a `short`.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::sharing::{bodies, parameters};
use super::uses::Uses;
use crate::contract::{Binary, Unary};
use crate::program::Program;
use crate::tree::{
    Body, Builtin, Code, Constant, DeclaratorId, ExprId, ExprKind, Initializer, ItemId, Meaning,
    Space, StatementKind, Storage, Ty,
};

/// After so many passes, every variable is taken to hold the worst.
const MAX_PASSES: usize = 8;

/// How near a value may come to the negation of a least value.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Risk {
    #[default]
    None,
    /// Nothing has overflowed, so only some of its low bits may be one.
    LowBits,
    Whole,
    /// No use can bear it.
    Unbearable,
}

/// The expressions to hide.
pub(crate) struct Negations {
    pub(crate) values: HashSet<ExprId>,
    /// Assignments that compute, and store the result where it is not followed.
    pub(crate) stores: HashSet<ExprId>,
}

struct Analysis<'a> {
    program: &'a Program,
    /// The operations that are defined, which for a signed one means that it does not overflow.
    plain: &'a HashSet<ExprId>,
    /// The variables that are followed.
    variables: HashMap<DeclaratorId, Risk>,
    risks: HashMap<ExprId, Risk>,
    /// What the use of each expression can bear.
    borne: HashMap<ExprId, Risk>,
    stores: HashSet<ExprId>,
    has_changed: bool,
}

impl Negations {
    pub(crate) fn new(
        (program, uses): (&Program, &Uses),
        items: &BTreeSet<ItemId>,
        plain: &HashSet<ExprId>,
    ) -> Self {
        let mut this = Analysis {
            program,
            plain,
            variables: followed(program, uses, items),
            risks: HashMap::new(),
            borne: HashMap::new(),
            stores: HashSet::new(),
            has_changed: false,
        };
        for pass in 1.. {
            if pass == MAX_PASSES {
                this.variables
                    .values_mut()
                    .for_each(|risk| *risk = Risk::Whole);
            }
            bodies(program, items).for_each(|(_, body)| this.body(body));
            if !std::mem::take(&mut this.has_changed) {
                break;
            }
        }
        let is_unborne =
            |id: &ExprId| this.risks[id] > this.borne.get(id).copied().unwrap_or_default();
        Self {
            values: this.risks.keys().copied().filter(is_unborne).collect(),
            stores: this.stores,
        }
    }
}

fn is_ring(op: Binary) -> bool {
    matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::BitXor)
}

/// The private integers that are read only as values, or by an assignment that adds or multiplies.
fn followed(
    program: &Program,
    uses: &Uses,
    items: &BTreeSet<ItemId>,
) -> HashMap<DeclaratorId, Risk> {
    let (tree, typing, mut all) = (&program.tree, &program.typing, HashMap::new());
    for (item, body) in bodies(program, items) {
        let own = parameters(program, item)
            .into_iter()
            .chain(body.declarators.clone().map(DeclaratorId));
        let is_followed = |id: &DeclaratorId| {
            !uses.addressed.contains(id)
                && typing.declared(*id).is_some_and(|own| {
                    own.storage == Storage::Block
                        && own.space() == Space::Private
                        && own.ty.ty.is_integer()
                        && own.ty.ty.size() >= 4
                })
        };
        all.extend(own.filter(is_followed).map(|id| (id, Risk::None)));
        for id in body.exprs.clone().map(ExprId) {
            if let ExprKind::Assign(Some(op), target, _) = tree[id].kind
                && let Meaning::Variable(own) = typing[tree.without_parens(target)].meaning
                && !(is_ring(op) && computes_integers(program, id))
            {
                all.remove(&own);
            }
        }
    }
    all
}

/// Whether an assignment has integers on both sides.
fn computes_integers(program: &Program, id: ExprId) -> bool {
    matches!(program.tree[id].kind, ExprKind::Assign(_, a, b)
        if [a, b].iter().all(|&side| program.typing[side].ty == Ty::Bool || program.typing[side].ty.has_integer_lanes()))
}

impl Analysis<'_> {
    fn body(&mut self, body: &Body) {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let mut block_values = HashSet::new();
        for id in body.exprs.clone().map(ExprId) {
            let mut risk = self.expression(id);
            if typing.narrowed.get(&id).is_some_and(Ty::is_narrow_signed)
                && typing[id].constant == Constant::No
            {
                risk = Risk::Unbearable;
            }
            self.risks.insert(id, risk);
            if let ExprKind::Block(block) = tree[id].kind {
                let last = tree.children(Code::Statement(block)).pop();
                block_values.extend(last.into_iter().flat_map(|last| tree.exprs_within(last)));
            }
        }
        for id in body.declarators.clone().map(DeclaratorId) {
            if let Some(Initializer::Single(value)) = tree[id].initializer {
                self.keep(Some(id), value);
            }
        }
        for statement in &tree.statements[body.statements.clone()] {
            let unused = match &statement.kind {
                StatementKind::Evaluate(value) => {
                    Some(*value).filter(|id| !block_values.contains(id))
                }
                StatementKind::Loop(looped) => looped.step,
                _ => None,
            };
            self.borne.extend(unused.map(|id| (id, Risk::Whole)));
        }
    }

    /// What gets into a use that bears so much. Any more is hidden there.
    fn take(&mut self, id: ExprId, borne: Risk) -> Risk {
        self.borne.insert(id, borne);
        let risk = self.risks.get(&id).copied();
        risk.filter(|&own| own <= borne).unwrap_or_default()
    }

    fn variable(&self, id: ExprId) -> Option<DeclaratorId> {
        let id = self.program.tree.without_parens(id);
        match (
            &self.program.tree[id].kind,
            &self.program.typing[id].meaning,
        ) {
            (ExprKind::Name, &Meaning::Variable(own)) => {
                self.variables.contains_key(&own).then_some(own)
            }
            _ => None,
        }
    }

    /// Gives a variable a value, and returns all that it may hold.
    fn raise(&mut self, variable: DeclaratorId, risk: Risk) -> Risk {
        let held = self.variables.entry(variable).or_default();
        self.has_changed |= risk > *held;
        *held = risk.max(*held);
        *held
    }

    /// What is left of a value as an integer of a type. An exact product may wrap if it is narrowed.
    fn converted(&mut self, value: ExprId, to: &Ty) -> Risk {
        let is_narrowed = to.size() < self.program.typing[value].ty.size();
        let is_exact = self.risks.get(&value) == Some(&Risk::LowBits);
        match is_narrowed && (is_exact || to.size() < 4) {
            true => self.take(value, Risk::None),
            false => self.take(value, Risk::Whole),
        }
    }

    fn keep(&mut self, variable: Option<DeclaratorId>, value: ExprId) -> Risk {
        let variable = variable.filter(|own| self.variables.contains_key(own));
        let Some((variable, own)) =
            variable.and_then(|id| Some((id, self.program.typing.declared(id)?)))
        else {
            return Risk::None;
        };
        let risk = self.converted(value, &own.ty.ty);
        self.raise(variable, risk)
    }

    /// That of the operation `id`, whose operands have `given`. A constant that is added makes no negation.
    fn computed(&self, id: ExprId, given: Risk, adds_constant: bool) -> Risk {
        let typing = &self.program.typing;
        let ty = match self.program.tree[id].kind {
            ExprKind::Assign(_, _, value) => typing[id].ty.common(&typing[value].ty),
            _ => typing[id].ty.as_number(),
        };
        let is_exact = self.plain.contains(&id) && ty.is_some_and(|(own, _)| own.is_signed());
        match given {
            Risk::None if adds_constant => Risk::None,
            _ if is_exact => given.max(Risk::LowBits),
            _ => Risk::Whole,
        }
    }

    fn binary(&mut self, id: ExprId, op: Binary, [a, b]: [ExprId; 2]) -> Risk {
        let typing = &self.program.typing;
        let [left, right] = [a, b].map(|side| Some(typing[side].as_integer()?.0.value));
        match op {
            _ if is_ring(op) => {
                let given = self.take(a, Risk::Whole).max(self.take(b, Risk::Whole));
                let adds_constant = match op {
                    Binary::Add => left.or(right).is_some(),
                    _ => op == Binary::Sub && right.is_some(),
                };
                match self.computed(id, given, adds_constant) {
                    Risk::Whole if op == Binary::Mul => Risk::Unbearable,
                    risk => risk,
                }
            }
            Binary::Shl if left.is_none() => {
                self.take(a, Risk::Whole);
                Risk::Unbearable
            }
            Binary::Div if right.is_none_or(|divisor| divisor < 0) => Risk::Whole,
            op if op.is_comparison() => {
                // A vector narrows a scalar to its lane.
                let scalars = [a, b].into_iter().filter(|_| !typing[id].ty.is_vector());
                self.borne.extend(scalars.map(|side| (side, Risk::LowBits)));
                Risk::None
            }
            _ => Risk::None,
        }
    }

    fn call(&mut self, id: ExprId, arguments: &[ExprId]) -> Risk {
        let program = self.program;
        if let Meaning::Function(name) = program.typing[id].meaning {
            for function in program.outline.definitions(name) {
                for (param, &argument) in parameters(program, function.item)
                    .into_iter()
                    .zip(arguments)
                {
                    self.keep(Some(param), argument);
                }
            }
            return Risk::None;
        }
        let converts = matches!(
            program.typing[id].meaning,
            Meaning::Builtin(Builtin::Convert { .. } | Builtin::Reinterpret, _)
        );
        if converts && program.typing[id].ty.is_narrow_signed() {
            let integers = arguments
                .iter()
                .filter(|&&each| program.typing[each].ty.is_integer());
            self.risks
                .extend(integers.map(|&each| (each, Risk::Unbearable)));
        }
        let from_floats = converts
            && !arguments
                .iter()
                .all(|&each| program.typing[each].ty.has_integer_lanes());
        let (borne, least) = match program.text(&program.tree.token_of(id)) {
            _ if from_floats => return Risk::Whole,
            "min" | "max" | "clamp" => (Risk::LowBits, Risk::None),
            "mad24" | "mul24" if self.plain.contains(&id) && program.typing[id].ty == Ty::INT => {
                (Risk::Whole, Risk::LowBits)
            }
            "mad24" | "mul24" => (Risk::Whole, Risk::Unbearable),
            "abs" | "abs_diff" | "bitselect" | "mad_hi" | "mad_sat" | "sub_sat" | "add_sat"
            | "rotate" | "upsample" => {
                return Risk::Whole;
            }
            _ => return Risk::None,
        };
        // Such a function may narrow a scalar to the lane of a vector.
        if program.typing[id].ty.is_vector() {
            return least;
        }
        let given = arguments.iter().map(|&each| self.take(each, borne));
        given.fold(least, Risk::max)
    }

    fn expression(&mut self, id: ExprId) -> Risk {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let typed = &typing[id];
        let risk = match tree[id].kind {
            ExprKind::Index(_, index) => {
                self.take(index, Risk::Whole);
                Risk::None
            }
            ExprKind::Call(_, ref arguments) => self.call(id, arguments),
            ExprKind::Binary(op, a, b)
                if typed.ty.has_integer_lanes() || typed.ty.pointee().is_some() =>
            {
                self.binary(id, op, [a, b])
            }
            _ if !typed.ty.has_integer_lanes() => Risk::None,
            ExprKind::Name => self
                .variable(id)
                .map_or(Risk::None, |own| self.variables[&own]),
            ExprKind::Paren(inner) => self.take(inner, Risk::Whole),
            ExprKind::Cast(_, inner) if typing[inner].ty.pointee().is_some() => Risk::Whole,
            ExprKind::Cast(_, inner) if !typed.ty.is_vector() => self.converted(inner, &typed.ty),
            ExprKind::Unary(Unary::Neg | Unary::BitNot, inner) => {
                let given = self.take(inner, Risk::Whole);
                self.computed(id, given, false)
            }
            ExprKind::Assign(None, target, value) => self.keep(self.variable(target), value),
            ExprKind::Assign(Some(op), target, value) if computes_integers(self.program, id) => {
                let risk = self.binary(id, op, [target, value]);
                let is_narrowed = typed.ty.size() < typing[value].ty.size().max(4);
                match self.variable(target) {
                    Some(own) if !is_narrowed && risk <= Risk::Whole => self.raise(own, risk),
                    _ => {
                        self.stores.extend((risk > Risk::None).then_some(id));
                        Risk::None
                    }
                }
            }
            ExprKind::Step { target, .. } => self.variable(target).map_or(Risk::None, |own| {
                self.raise(own, self.computed(id, self.variables[&own], true))
            }),
            _ => Risk::None,
        };
        match typed.ty.has_integer_lanes() && typed.constant == Constant::No {
            true => risk,
            false => Risk::None,
        }
    }
}
