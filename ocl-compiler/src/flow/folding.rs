//! Which integers a driver's compiler may be told, with no change to the bits of any float.
//!
//! A compiler folds and fuses arithmetic on floats otherwise once an operand is a constant. So an integer
//! stays hidden wherever it flows into a float, or decides which of several constants a float gets.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::knowledge::{Knowledge, Known};
use super::places::{addressed_by, root_variable, whole_of};
use super::sharing::{bodies, parameters};
use crate::contract::Binary;
use crate::program::Program;
use crate::text::Symbol;
use crate::tree::{
    Body, Builtin, Code, Constant, DeclaratorId, ExprId, ExprKind, Id, ItemId, ItemKind, LoopForm,
    Meaning, Space, StatementId, StatementKind, Ty,
};

/// Where a value goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Float,
    Variable(DeclaratorId),
    Result(Symbol),
    /// The integers in buffers, since a compiler may hand a stored one to a later load.
    Buffers,
    /// Which of the constants that are stored in buffers a load follows.
    Stores,
    /// Whether the values that are either 0 or unknown are 0. A sum that starts from 0 has the same bits, known or not.
    Zeros,
    /// A use of a variable, or a call of a built-in function.
    Use(ExprId),
    /// A test, or an operation that the range of its operands alone may turn into a constant.
    Decision(ExprId),
}

/// What must stay hidden in the code that one kernel reaches.
pub(crate) struct Folding {
    hidden: HashSet<Node>,
    /// Whether the code jumps or assigns in ways that are not followed.
    hides_all: bool,
    pub(crate) has_floats: bool,
    /// Whether anything is decided by an id.
    pub(crate) decides_by_ids: bool,
    /// Whether a compiler may be told the range of the ids.
    pub(crate) frees_ids: bool,
    /// The variables that are changed, or whose address is taken.
    pub(crate) changed: HashSet<DeclaratorId>,
}

impl Folding {
    pub(crate) fn new(program: &Program, kernel: ItemId, reached: &BTreeSet<ItemId>) -> Self {
        let mut graph = Graph {
            program,
            edges: HashMap::new(),
            knowledge: Knowledge::new(program, kernel, reached),
            function: Symbol::VOID,
            has_outputs: false,
            tests: Vec::new(),
            depths: HashMap::new(),
            overwritten: HashSet::new(),
            settled: Vec::new(),
            changed: HashSet::new(),
            has_floats: false,
            is_unstructured: false,
        };
        for (item, body) in bodies(program, reached) {
            graph.function(item, body);
        }
        if graph.knowledge.matters == Known::FromZero {
            graph.link(Some(Node::Float), Node::Zeros);
        }
        graph.link(Some(Node::Stores), Node::Buffers);
        let hidden = graph.hidden();
        let reaches_id = |decisions: &mut dyn Iterator<Item = &Node>| {
            let decisions = decisions.filter(|node| matches!(node, Node::Decision(_)));
            graph.reach(decisions.copied()).iter().any(|node| {
                matches!(node, Node::Use(id) if matches!(
                    program.typing[*id].meaning,
                    Meaning::Builtin(Builtin::Id(Id::Global) | Builtin::LinearId(_), _)
                ))
            })
        };
        let hides_all = graph.is_unstructured && graph.has_floats;
        Self {
            decides_by_ids: reaches_id(&mut graph.edges.keys()),
            frees_ids: !hides_all && !reaches_id(&mut hidden.iter()),
            hidden,
            hides_all,
            has_floats: graph.has_floats,
            changed: graph.changed,
        }
    }

    /// Whether a use of a variable, or a call of a built-in function, may become a constant.
    pub(crate) fn may_fold(&self, id: ExprId) -> bool {
        !self.hides_all && !self.hidden.contains(&Node::Use(id))
    }

    /// Whether a loop with this test may be unrolled.
    pub(crate) fn may_unroll(&self, test: ExprId) -> bool {
        !self.hides_all && !self.hidden.contains(&Node::Decision(test))
    }
}

/// Whether a value of this type may hold a float. Structs are not looked into.
fn may_be_float(ty: &Ty) -> bool {
    match ty.element() {
        Ty::Number(scalar, _) => scalar.is_float(),
        ty => matches!(ty, Ty::Record(_)),
    }
}

struct Graph<'p> {
    program: &'p Program,
    /// For each node, those that must stay hidden if it must.
    edges: HashMap<Node, Vec<Node>>,
    knowledge: Knowledge<'p>,
    function: Symbol,
    /// Whether the function at hand can change the variables of its caller.
    has_outputs: bool,
    /// The tests around the statement at hand, and whether each is that of a loop.
    tests: Vec<(Node, bool)>,
    /// How many tests stand around the declaration of each variable.
    depths: HashMap<Node, usize>,
    /// The places that an assignment writes without reading them.
    overwritten: HashSet<ExprId>,
    /// The tests and comparisons that a variant may settle.
    settled: Vec<Node>,
    changed: HashSet<DeclaratorId>,
    has_floats: bool,
    is_unstructured: bool,
}

impl Graph<'_> {
    fn link(&mut self, from: Option<Node>, to: Node) {
        if let Some(from) = from {
            self.edges.entry(from).or_default().push(to);
        }
    }

    fn reach(&self, roots: impl IntoIterator<Item = Node>) -> HashSet<Node> {
        let mut reached: HashSet<Node> = roots.into_iter().collect();
        let mut pending = Vec::from_iter(reached.iter().copied());
        while let Some(node) = pending.pop() {
            let next = self.edges.get(&node).into_iter().flatten();
            pending.extend(next.filter(|&&next| reached.insert(next)));
        }
        reached
    }

    /// All that must stay hidden. A test such as `n == 5` tells a compiler of `n` only while it is not settled.
    fn hidden(&self) -> HashSet<Node> {
        let mut hidden = self.reach([Node::Float]);
        let is_changed =
            |node: &Node| matches!(node, Node::Variable(own) if self.changed.contains(own));
        let mut tests = Vec::from_iter(self.settled.iter().map(|&test| self.reach([test])));
        tests.retain(|sources| !sources.iter().any(is_changed));
        while let Some(telling) = tests.iter().position(|sources| {
            let mut sources = sources.iter();
            sources.any(|own| matches!(own, Node::Variable(_)) && hidden.contains(own))
        }) {
            hidden.extend(tests.swap_remove(telling));
        }
        hidden
    }

    /// The node of a variable, which stays hidden if it may hold a float.
    fn variable(&mut self, id: DeclaratorId) -> Node {
        let (node, declared) = (Node::Variable(id), self.program.typing.declared(id));
        if declared.is_none_or(|own| may_be_float(&own.ty.ty)) {
            self.link(Some(Node::Float), node);
        }
        node
    }

    fn function(&mut self, item: ItemId, body: &Body) {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let ItemKind::Function(head, _) = tree[item].kind else {
            return;
        };
        let Some(declared) = typing.declared(tree.sole(head)) else {
            return self.is_unstructured = true;
        };
        self.function = declared.at.sym;
        if let Ty::Function(signature) = &declared.ty.ty {
            self.has_outputs = signature.params.iter().any(|own| is_output(&own.ty));
            let result = may_be_float(&signature.result.ty).then_some(Node::Float);
            self.link(result, Node::Result(self.function));
        }
        let mut types = typing.exprs[body.exprs.clone()].iter();
        self.has_floats |= types.any(|own| matches!(own.ty, Ty::Number(own, _) if own.is_float()));
        self.statement(body.block);
    }

    /// Whether an expression names memory that is not the program's own.
    fn is_in_buffer(&self, id: ExprId) -> bool {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        match (typing[id].place.and_then(|own| own.space), &tree[id].kind) {
            (Some(Space::Global | Space::Local), _) => true,
            (Some(Space::Constant), &ExprKind::Index(base, _)) => {
                self.knowledge.of(base) == Known::Nothing
            }
            _ => false,
        }
    }

    /// Notes that the tests between a variable's declaration and here decide on its value.
    fn assign(&mut self, variable: Node, known: Known) {
        let depth = self.depths.get(&variable).copied().unwrap_or(0);
        for test in depth..self.tests.len() {
            self.link(choice(Some(variable), known), self.tests[test].0);
        }
    }

    /// Walks a test, which then stands around what follows.
    fn enter(&mut self, test: ExprId, is_loop: bool) {
        self.tests.push((Node::Decision(test), is_loop));
        self.test(test, Node::Decision(test));
        self.code(Code::Expr(test), Some(Node::Decision(test)));
    }

    /// Notes whether a variant may settle a decision on this value, and whether by way of a 0.
    fn test(&mut self, value: ExprId, decision: Node) {
        let known = self.knowledge.of(value);
        if matches!(known, Known::Zero | Known::FromZero) && self.knowledge.matters > Known::Zero {
            self.link(Some(decision), Node::Zeros);
        }
        self.settled
            .extend((known != Known::Nothing).then_some(decision));
    }

    /// Notes a use of a place in a buffer, and returns where its address goes.
    fn access(&mut self, id: ExprId, sink: Option<Node>) -> Option<Node> {
        let known = self.knowledge.of(id);
        let sink = sink.filter(|_| !self.overwritten.contains(&id));
        let is_float = may_be_float(&self.program.typing[id].ty);
        self.link(sink.filter(|_| !is_float), Node::Buffers);
        self.link(sink.filter(|_| known > Known::Zero), Node::Stores);
        choice(Some(Node::Stores), known)
    }

    fn statement(&mut self, id: StatementId) {
        let (tree, depth) = (&self.program.tree, self.tests.len());
        match &tree[id].kind {
            StatementKind::Declare(declaration) => {
                for &own in &tree[*declaration].declarators {
                    let variable = self.variable(own);
                    self.depths.insert(variable, depth);
                    self.code(Code::Variable(own), Some(variable));
                }
            }
            StatementKind::Evaluate(value) => self.code(Code::Expr(*value), None),
            StatementKind::Block(statements, _) => {
                statements.iter().for_each(|&inner| self.statement(inner))
            }
            StatementKind::Prefixed(_, inner) => self.statement(*inner),
            StatementKind::If(branches, otherwise) => {
                // One node stands for a whole chain, which may be long.
                let Some(first) = branches.first() else {
                    return;
                };
                self.enter(first.test, false);
                for branch in &branches[1..] {
                    self.test(branch.test, Node::Decision(first.test));
                    self.code(Code::Expr(branch.test), Some(Node::Decision(first.test)));
                }
                let bodies = branches.iter().map(|branch| &branch.body).chain(otherwise);
                bodies.for_each(|&body| self.statement(body));
            }
            StatementKind::Switch(value, body) => {
                self.enter(*value, true);
                self.statement(*body);
            }
            StatementKind::Loop(looped) => {
                if let LoopForm::For(first) = looped.form {
                    self.statement(first);
                }
                match looped.test {
                    Some(test) => self.enter(test, true),
                    None => self.is_unstructured = true,
                }
                self.statement(looped.body);
                let step = looped.step.into_iter();
                step.for_each(|step| self.code(Code::Expr(step), None));
            }
            StatementKind::Break | StatementKind::Continue => {
                // Within a `switch`, a `continue` belongs to a loop further out.
                let loops = self.tests.iter().enumerate().filter(|(_, test)| test.1);
                let starts: Vec<_> = match tree[id].kind {
                    StatementKind::Break => {
                        loops.map(|own| own.0).next_back().into_iter().collect()
                    }
                    _ => loops.map(|own| own.0).collect(),
                };
                for start in starts {
                    for inner in start + 1..depth {
                        self.link(Some(self.tests[start].0), self.tests[inner].0);
                    }
                }
            }
            StatementKind::Return(value) => {
                let result = Node::Result(self.function);
                self.assign(result, self.knowledge.of_result(self.function));
                if self.has_outputs {
                    self.assign(Node::Float, Known::Constant);
                }
                let value = value.iter();
                value.for_each(|&value| self.code(Code::Expr(value), Some(result)));
            }
            StatementKind::Goto(_) => self.is_unstructured = true,
            _ => {}
        }
        self.tests.truncate(depth);
    }

    /// Walks the expressions of a statement, whose value goes to `sink`.
    fn code(&mut self, code: Code, sink: Option<Node>) {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let mut pending = vec![(code, sink, false)];
        while let Some((code, sink, is_conditional)) = pending.pop() {
            for place in addressed_by(tree, typing, code) {
                if let Some(own) = root_variable(tree, typing, place) {
                    self.changed.insert(own);
                    self.link(Some(Node::Float), Node::Variable(own));
                }
            }
            let parts = tree.children(code);
            let (sinks, decides) = match code {
                Code::Expr(id) => (
                    self.expression(id, sink, parts.len(), is_conditional),
                    matches!(
                        tree[id].kind,
                        ExprKind::Select(..) | ExprKind::Binary(Binary::And | Binary::Or, ..)
                    ),
                ),
                Code::Variable(_) => (vec![sink; parts.len()], false),
                Code::Statement(_) => {
                    self.is_unstructured = true;
                    (vec![sink; parts.len()], false)
                }
            };
            let parts = parts.into_iter().zip(sinks);
            pending.extend(parts.map(|(part, sink)| (part, sink, is_conditional || decides)));
        }
    }

    /// Where each of the `count` operands of an expression goes.
    fn expression(
        &mut self,
        id: ExprId,
        sink: Option<Node>,
        count: usize,
        is_conditional: bool,
    ) -> Vec<Option<Node>> {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let is_float = may_be_float(&typing[id].ty);
        let sink = if is_float { Some(Node::Float) } else { sink };
        let decision = |this: &mut Self| {
            this.link(sink, Node::Decision(id));
            Some(Node::Decision(id))
        };
        match (&tree[id].kind, &typing[id].meaning) {
            (ExprKind::Name, &Meaning::Variable(own)) => {
                self.link(sink, Node::Use(id));
                self.link(sink, Node::Variable(own));
                Vec::new()
            }
            (&ExprKind::Assign(_, target, _) | &ExprKind::Step { target, .. }, _) => {
                self.is_unstructured |= is_conditional && !self.is_in_buffer(target);
                let place = self.store(id, target);
                self.link(sink, place);
                vec![
                    Some(place).filter(|_| !self.is_in_buffer(target)),
                    Some(place),
                ]
            }
            (ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Member { .. }, _)
                if self.is_in_buffer(id) =>
            {
                vec![self.access(id, sink); count]
            }
            (&ExprKind::Select(test, yes, _), _) => {
                let chosen = yes.map_or(sink, |_| choice(sink, self.knowledge.of(id)));
                self.link(chosen, Node::Decision(id));
                self.test(test, Node::Decision(id));
                vec![Some(Node::Decision(id)), sink, sink]
            }
            (&ExprKind::Binary(op, left, right), _) => {
                if may_be_float(&typing[left].ty) || may_be_float(&typing[right].ty) {
                    return vec![Some(Node::Float); count];
                }
                if matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl) {
                    return vec![sink; count];
                }
                // Where two are equal, a compiler takes the one that it knows for the other.
                for side in [left, right].map(|side| &typing[tree.without_parens(side)].meaning) {
                    if let (Binary::Eq | Binary::Ne, &Meaning::Variable(own)) = (op, side)
                        && [left, right]
                            .iter()
                            .all(|&own| typing[own].constant == Constant::No)
                    {
                        self.link(Some(Node::Variable(own)), Node::Decision(id));
                    }
                }
                if op.is_comparison() {
                    self.test(id, Node::Decision(id));
                }
                vec![decision(self); count]
            }
            (ExprKind::Call(_, arguments), &Meaning::Function(name)) => {
                self.link(sink, Node::Result(name));
                if arguments
                    .iter()
                    .any(|&own| super::uses::points_to_private(self.program, own))
                {
                    self.is_unstructured |= is_conditional;
                    self.assign(Node::Float, Known::Constant);
                }
                let function = self.program.outline.definitions(name).next();
                let own = function.map(|own| parameters(self.program, own.item));
                let sinks = own
                    .into_iter()
                    .flatten()
                    .map(|own| Some(self.variable(own)));
                let sinks = sinks.chain(std::iter::repeat(Some(Node::Float)));
                sinks.take(count).collect()
            }
            (ExprKind::Call(_, arguments), Meaning::Builtin(builtin, form)) => {
                self.link(sink, Node::Use(id));
                let is_private = |&own: &ExprId| {
                    let space = typing[own]
                        .ty
                        .pointee()
                        .and_then(|own| own.qualifiers.space);
                    typing[own].ty.pointee().is_some() && space != Some(Space::Global)
                };
                let rest = match builtin {
                    _ if arguments.iter().any(is_private) => Some(Node::Float),
                    Builtin::Image(_) => None,
                    Builtin::Load(_) => self.access(id, sink),
                    Builtin::Store(_) => {
                        let pointer = arguments.last().map(|&own| self.knowledge.of(own));
                        self.assign(Node::Stores, pointer.unwrap_or_default());
                        Some(Node::Buffers)
                    }
                    _ => decision(self),
                };
                let takes_float = |index: usize| {
                    let param = form.params.get(index);
                    param.is_some_and(|own| may_be_float(&own.ty))
                };
                let sink = |index| Some(Node::Float).filter(|_| takes_float(index)).or(rest);
                (0..count).map(sink).collect()
            }
            _ => vec![sink; count],
        }
    }

    /// Notes an assignment or a step, and returns where its value goes.
    fn store(&mut self, id: ExprId, target: ExprId) -> Node {
        let (tree, typing) = (&self.program.tree, &self.program.typing);
        let whole = std::iter::successors(Some(target), |&own| whole_of(tree, typing, own));
        let known = self.knowledge.of(target);
        if whole.clone().any(|own| self.is_in_buffer(own)) {
            if matches!(tree[id].kind, ExprKind::Assign(None, ..)) {
                self.overwritten.extend(whole);
            }
            self.assign(Node::Stores, known);
            let is_float = may_be_float(&typing[target].ty);
            return if is_float { Node::Float } else { Node::Buffers };
        }
        let own = root_variable(tree, typing, target);
        self.changed.extend(own);
        // Private memory behind a pointer may be read as any type.
        let place = own.map_or(Node::Float, |own| self.variable(own));
        self.assign(place, known);
        place
    }
}

/// The node that keeps hidden what decides between values of which so much may be known, if they go to `sink`.
fn choice(sink: Option<Node>, known: Known) -> Option<Node> {
    match known {
        Known::Nothing => None,
        Known::Zero => Some(Node::Zeros),
        Known::Constant | Known::FromZero => sink,
    }
}

/// Whether a parameter of this type lets a function change the variables of its caller.
fn is_output(ty: &Ty) -> bool {
    let space = ty.pointee().map(|pointee| pointee.qualifiers.space);
    space.is_some_and(super::uses::may_be_private)
        || matches!(ty, Ty::Record(_) if ty.contents().has_pointer)
}
