//! The barriers that only some items may reach, and the loops that data decides.
//!
//! Each variable has one level for all of its life, and each function one for all of its calls.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::places::{root_variable, whole_of};
use super::rounds::may_overrun_for_ever;
use super::uses::Uses;
use crate::contract::Binary;
use crate::program::Program;
use crate::text::Symbol;
use crate::tree::{
    Body, Builtin, Code, Constant, DeclaratorId, ExprId, ExprKind, Id, ImageFunction, ItemId,
    ItemKind, Loop, LoopForm, Meaning, Space, StatementId, StatementKind, Storage,
};

/// After so many walks over the program, every value counts as data.
const MAX_WALKS: usize = 24;

/// With more loops that have a barrier, a function counts as divergent where branches are distrusted. A group may skip
/// each, and PoCL copies all that follows a barrier that may be skipped, so each doubles the time of a build.
const MAX_WAITING_LOOPS: usize = 2;

/// How far a value varies.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    /// It is the same for all items of a group.
    #[default]
    Uniform,
    Item,
    /// It comes from memory, and so may be anything once a check has failed.
    Data,
}

/// What has a level.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Variable(DeclaratorId),
    Result(Symbol),
    /// What decides how often a loop runs, or where a `switch` is left. The statement is its body.
    Rounds(StatementId),
}

#[derive(Default)]
pub(crate) struct Variation {
    /// The functions in which only some items of a group may reach a barrier or its kin.
    pub(crate) divergent: HashSet<Symbol>,
    /// The bodies of the loops that a failed check ends, since they could else be endless.
    pub(crate) data_loops: HashSet<StatementId>,
    /// The bodies of the loops that the items of a group may leave at different rounds.
    pub(crate) uneven_loops: HashSet<StatementId>,
    /// Whether every branch that is not constant was taken to part the items, but for the test of a loop that no jump leaves.
    pub(crate) distrusts_branches: bool,
}

impl Variation {
    pub(crate) fn new(
        program: &Program,
        uses: &Uses,
        items: &BTreeSet<ItemId>,
        is_tested: &dyn Fn(ExprId) -> bool,
        distrusts_branches: bool,
    ) -> Self {
        let (levels, depths, controls) = Default::default();
        let found = Self {
            distrusts_branches,
            ..Self::default()
        };
        let (floor, exited) = Default::default();
        let mut walker = Walker {
            program,
            uses,
            is_tested,
            levels,
            depths,
            controls,
            found,
            floor,
            exited,
            waits: 0,
            waiting_loops: HashMap::new(),
            own_waiting_loops: 0,
            function: Symbol::EMPTY,
            has_changed: true,
        };
        for walk in 0..=MAX_WALKS {
            if !std::mem::take(&mut walker.has_changed) {
                break;
            }
            for &item in items {
                if let ItemKind::Function(head, Some(body)) = &program.tree[item].kind
                    && let Some(name) = program.tree[program.tree.sole(*head)].name
                {
                    walker.function(name.sym, body, walk == MAX_WALKS);
                }
            }
        }
        walker.found
    }
}

/// A statement or an operator that decides whether the code in it runs.
struct Control {
    level: Level,
    /// The body of a loop or a `switch`, and whether it is a loop's.
    body: Option<(StatementId, bool)>,
}

struct Walker<'a> {
    program: &'a Program,
    uses: &'a Uses,
    /// Whether an expression is an access with a test on the device.
    is_tested: &'a dyn Fn(ExprId) -> bool,
    levels: HashMap<Subject, Level>,
    /// How many controls were open where each variable was declared.
    depths: HashMap<DeclaratorId, usize>,
    controls: Vec<Control>,
    found: Variation,
    function: Symbol,
    /// The least level of anything in the function at hand.
    floor: Level,
    /// What decides whether an item has returned by now.
    exited: Level,
    /// How many calls that lead to a barrier have been passed.
    waits: usize,
    /// How many loops with a barrier each function has, with those of its calls.
    waiting_loops: HashMap<Symbol, usize>,
    /// How many the function at hand has so far.
    own_waiting_loops: usize,
    has_changed: bool,
}

impl Walker<'_> {
    fn function(&mut self, name: Symbol, body: &Body, gives_up: bool) {
        let mut statements = self.program.tree.statements[body.statements.clone()].iter();
        let jumps = statements.any(|each| matches!(each.kind, StatementKind::Goto(_)));
        self.floor = if gives_up || jumps {
            Level::Data
        } else {
            Level::Uniform
        };
        (self.function, self.exited) = (name, self.floor);
        self.statement(body.block);
        let loops = std::mem::take(&mut self.own_waiting_loops).min(MAX_WAITING_LOOPS + 1);
        self.has_changed |= self.waiting_loops.insert(name, loops).unwrap_or(0) != loops;
        if self.found.distrusts_branches && loops > MAX_WAITING_LOOPS {
            self.found.divergent.insert(name);
        }
    }

    fn level(&self, subject: Subject) -> Level {
        self.levels
            .get(&subject)
            .copied()
            .unwrap_or_default()
            .max(self.floor)
    }

    fn raise(&mut self, subject: Subject, level: Level) {
        let known = self.levels.entry(subject).or_default();
        self.has_changed |= level > *known;
        *known = level.max(*known);
    }

    fn control_from(&self, depth: usize) -> Level {
        let open = self.controls.iter().skip(depth);
        open.map(|control| control.level)
            .fold(self.floor, Level::max)
    }

    fn under<T>(
        &mut self,
        level: Level,
        body: Option<(StatementId, bool)>,
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.controls.push(Control { level, body });
        let result = walk(self);
        self.controls.pop();
        result
    }

    /// The level of a branch on `test`, whose own level is given.
    fn of_branch(&self, test: ExprId, level: Level) -> Level {
        match self.found.distrusts_branches && self.program.typing[test].constant == Constant::No {
            true => level.max(Level::Item),
            false => level,
        }
    }

    fn children(&mut self, code: Code) -> Level {
        let (children, floor) = (self.program.tree.children(code), self.floor);
        children
            .into_iter()
            .map(|child| self.code(child))
            .fold(floor, Level::max)
    }

    fn code(&mut self, code: Code) -> Level {
        match code {
            Code::Expr(id) => self.value(id),
            Code::Statement(id) => self.statement(id),
            Code::Variable(id) => {
                self.depths.insert(id, self.controls.len());
                let level = self.children(code);
                self.raise(Subject::Variable(id), level);
                level
            }
        }
    }

    /// Returns the level of what it computes, for a block within an expression.
    fn statement(&mut self, id: StatementId) -> Level {
        match &self.program.tree[id].kind {
            StatementKind::If(branches, otherwise) => {
                let mut level = Level::Uniform;
                for branch in branches {
                    let test = self.under(level, None, |walker| walker.value(branch.test));
                    level = self.of_branch(branch.test, level.max(test));
                    self.under(level, None, |walker| walker.statement(branch.body));
                }
                if let Some(body) = *otherwise {
                    self.under(level, None, |walker| walker.statement(body));
                }
            }
            StatementKind::Loop(looped) => self.looped(looped),
            &StatementKind::Switch(value, body) => {
                let level = self.value(value).max(self.level(Subject::Rounds(body)));
                let level = self.of_branch(value, level);
                self.under(level, Some((body, false)), |walker| walker.statement(body));
            }
            kind @ (StatementKind::Break | StatementKind::Continue) => {
                let is_break = matches!(kind, StatementKind::Break);
                let is_left = |control: &Control| {
                    control.body.is_some_and(|(_, is_loop)| is_loop || is_break)
                };
                self.leave(self.controls.iter().rposition(is_left).unwrap_or(0));
            }
            StatementKind::Return(_) => {
                let level = self.children(Code::Statement(id));
                self.leave(0);
                self.exited = self.exited.max(self.of_jump(0));
                self.raise(Subject::Result(self.function), level.max(self.exited));
            }
            _ => return self.children(Code::Statement(id)),
        }
        self.floor
    }

    /// The level of a jump out of the controls from this one on. A loop that it leaves may be a mere branch.
    fn of_jump(&self, first: usize) -> Level {
        let is_loop = |control: &Control| control.body.is_some_and(|(_, is_loop)| is_loop);
        match self.found.distrusts_branches && self.controls.iter().skip(first).any(is_loop) {
            true => self.control_from(first).max(Level::Item),
            false => self.control_from(first),
        }
    }

    /// Notes a jump out of the controls from this one on.
    fn leave(&mut self, first: usize) {
        for depth in first..self.controls.len() {
            if let Some((body, _)) = self.controls[depth].body {
                self.raise(Subject::Rounds(body), self.of_jump(depth));
            }
        }
    }

    fn looped(&mut self, looped: &Loop) {
        if let LoopForm::For(first) = looped.form {
            self.statement(first);
        }
        let (rounds, waits) = (Subject::Rounds(looped.body), self.waits);
        if !self.levels.contains_key(&rounds)
            && may_overrun_for_ever(self.program, self.uses, looped, self.is_tested)
        {
            self.raise(rounds, Level::Data);
        }
        self.under(self.level(rounds), Some((looped.body, true)), |walker| {
            let level = looped.test.map(|test| walker.value(test));
            walker.raise(rounds, level.unwrap_or_default());
            walker.statement(looped.body);
            if let Some(step) = looped.step {
                walker.value(step);
            }
        });
        self.own_waiting_loops += usize::from(self.waits > waits);
        if self.level(rounds) > Level::Uniform {
            self.found.uneven_loops.insert(looped.body);
        }
        if self.level(rounds) == Level::Data {
            self.found.data_loops.insert(looped.body);
        }
    }

    fn value(&mut self, id: ExprId) -> Level {
        let level = self.computed(id);
        // Each item may find other bytes in padding. Memory behind a pointer counts as data anyway.
        let is_pointer = self.program.typing[id].ty.pointee().is_some();
        match self.uses.may_expose_padding.contains(&id) && !is_pointer {
            true => level.max(Level::Item),
            false => level,
        }
    }

    fn computed(&mut self, id: ExprId) -> Level {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        match (&tree[id].kind, &typing[id].meaning) {
            (ExprKind::Name, &Meaning::Variable(variable)) => {
                let is_shared = typing.declared(variable).is_some_and(|own| {
                    !own.ty.qualifiers.is_read_only()
                        && (own.space() != Space::Private || own.storage != Storage::Block)
                });
                if typing[id].ty.is_array() {
                    return self.address(id).max(self.floor);
                }
                match is_shared || self.uses.addressed.contains(&variable) {
                    true => Level::Data,
                    false => self.level(Subject::Variable(variable)),
                }
            }
            (
                ExprKind::Deref(_) | ExprKind::Index(..) | ExprKind::Member { is_arrow: true, .. },
                _,
            ) => {
                self.children(Code::Expr(id));
                Level::Data
            }
            (&ExprKind::AddressOf(place), _) => self.address(place),
            (ExprKind::Binary(..), _) => {
                let (first, links) = tree.chain(id);
                let (mut level, mut left) = (self.value(first), first);
                for link in links {
                    let control = match link.op {
                        Binary::And | Binary::Or => self.of_branch(left, level),
                        _ => Level::Uniform,
                    };
                    let right = self.under(control, None, |walker| walker.value(link.right));
                    (level, left) = (level.max(right), link.id);
                }
                level
            }
            (&ExprKind::Select(test, yes, no), _) => {
                let level = self.value(test);
                self.under(self.of_branch(test, level), None, |walker| {
                    yes.into_iter()
                        .chain([no])
                        .map(|arm| walker.value(arm))
                        .fold(level, Level::max)
                })
            }
            (&(ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. }), _) => {
                let level = self.children(Code::Expr(id));
                if let Some(variable) = root_variable(tree, typing, target) {
                    let depth = self.depths.get(&variable).copied().unwrap_or(0);
                    self.raise(
                        Subject::Variable(variable),
                        level.max(self.control_from(depth)),
                    );
                }
                level
            }
            (ExprKind::Call(_, arguments), meaning) => self.call(arguments, meaning),
            _ => self.children(Code::Expr(id)),
        }
    }

    /// The level of the address of a place, which is not read.
    fn address(&mut self, place: ExprId) -> Level {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let whole = whole_of(tree, typing, place);
        let levels = tree
            .children(Code::Expr(place))
            .into_iter()
            .map(|child| match child {
                Code::Expr(id) if Some(id) == whole => self.address(id),
                _ => self.code(child),
            });
        let level = levels.max().unwrap_or_default();
        // A CPU's driver gives each item's variables addresses of their own.
        match typing[place].place.and_then(|place| place.space) {
            Some(Space::Private) => level.max(Level::Item),
            _ => level,
        }
    }

    fn call(&mut self, arguments: &[ExprId], meaning: &Meaning) -> Level {
        let levels: Vec<Level> = arguments
            .iter()
            .map(|&argument| self.value(argument))
            .collect();
        if self.uses.is_collective(meaning) {
            self.waits += 1;
            if self.control_from(0).max(self.exited) > Level::Uniform {
                self.found.divergent.insert(self.function);
            }
        }
        let own = match *meaning {
            Meaning::Function(name) => {
                self.own_waiting_loops += self.waiting_loops.get(&name).unwrap_or(&0);
                let tree = &self.program.tree;
                let heads = self
                    .program
                    .outline
                    .definitions(name)
                    .filter_map(|function| tree[function.nodes?.1].parameters());
                for (&param, &level) in
                    heads.flat_map(|parameters| parameters.list.iter().zip(&levels))
                {
                    self.raise(Subject::Variable(tree.sole(param)), level);
                }
                return self.level(Subject::Result(name));
            }
            Meaning::Builtin(
                Builtin::Id(Id::Global | Id::Local)
                | Builtin::LinearId(_)
                | Builtin::SubGroup
                | Builtin::Collective,
                _,
            ) => Level::Item,
            Meaning::Builtin(
                Builtin::Image(ImageFunction::Read(_))
                | Builtin::Load(_)
                | Builtin::Atomic
                | Builtin::AtomicObject
                | Builtin::Printf,
                _,
            ) => Level::Data,
            _ => self.floor,
        };
        levels.into_iter().fold(own, Level::max)
    }
}
