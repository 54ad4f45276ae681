//! The statements of a function's body.

use std::collections::HashSet;

use super::builtins::is_group_instruction;
use super::checker::{Checker, Function};
use super::scope::Entity;
use crate::text::{Kind, Problem, Symbol, Token};
use crate::tree::{
    Attributed, Body, Constant, DeclarationId, ExprId, Loop, LoopForm, PragmaId, PragmaKind,
    Prefix, StatementId, StatementKind, Ty,
};

impl Checker<'_> {
    pub(super) fn body(&mut self, declaration: DeclarationId, body: &Body) {
        let (tree, id) = (self.tree, self.tree.sole(declaration));
        let result = match self.typing.declared(id).map(|declared| &declared.ty.ty) {
            Some(Ty::Function(signature)) => signature.result.ty.clone(),
            _ => Ty::UNKNOWN,
        };
        let is_kernel = tree[id]
            .name
            .is_some_and(|name| self.kernels.contains(&name.sym));
        self.function = Function {
            result: Some(result),
            is_kernel,
            ..Function::default()
        };
        self.scope.enter();
        for &param in tree[id]
            .parameters()
            .iter()
            .flat_map(|parameters| &parameters.list)
        {
            let own = tree.sole(param);
            if let (Some(name), Some(declared)) =
                (tree[own].name, self.typing.declarators[own.0].clone())
            {
                self.scope
                    .declare(name.sym, Entity::Variable(own, declared, Constant::No));
            }
        }
        match &tree[body.block].kind {
            StatementKind::Block(statements, _) => self.statements(statements),
            _ => self.statement(body.block),
        }
        self.scope.leave();
        for label in std::mem::take(&mut self.function.gotos) {
            if !self.function.labels.contains(&label.sym)
                && !self.function.excused.contains(&label.sym)
            {
                self.invalid(
                    &label,
                    format!("this function has no label `{}`", self.text(&label)),
                );
            }
        }
    }

    fn statements(&mut self, statements: &[StatementId]) {
        for (index, &statement) in statements.iter().enumerate() {
            if let StatementKind::Pragma(pragma) = self.tree[statement].kind {
                let is_pragma = |&&other: &&StatementId| {
                    matches!(self.tree[other].kind, StatementKind::Pragma(_))
                };
                let next = statements[index..]
                    .iter()
                    .take(16)
                    .find(|other| !is_pragma(other));
                self.loop_pragma(pragma, next.copied());
            }
            self.statement(statement);
        }
    }

    /// Reports advice on a loop that comes before something else.
    fn loop_pragma(&mut self, pragma: PragmaId, next: Option<StatementId>) {
        let pragma = &self.tree[pragma];
        let next = next.map(|next| &self.tree[next].kind);
        if pragma.kind != PragmaKind::Loop {
            return;
        }
        self.mentions(&pragma.tokens);
        if !matches!(
            next,
            Some(
                StatementKind::Loop(_) | StatementKind::Prefixed(..) | StatementKind::Unparsed(..)
            )
        ) {
            self.unportable(&pragma.at, "a loop must follow this pragma");
        }
    }

    pub(super) fn statement(&mut self, id: StatementId) {
        let statement = &self.tree[id];
        let at = &statement.at;
        match &statement.kind {
            StatementKind::Empty if at.sym == Symbol::CLOSE_BRACE => {
                self.unportable(at, "a statement must follow a label")
            }
            StatementKind::Empty | StatementKind::Pragma(_) => {}
            StatementKind::Declare(declaration) => self.declaration(*declaration, false),
            StatementKind::Evaluate(value) => drop(self.expression(*value)),
            StatementKind::Block(statements, _) => {
                self.scope.enter();
                self.statements(statements);
                self.scope.leave();
            }
            StatementKind::If(branches, otherwise) => {
                for branch in branches {
                    self.condition(branch.test);
                    self.statement(branch.body);
                }
                otherwise.iter().for_each(|&body| self.statement(body));
            }
            StatementKind::Loop(looped) => self.looped(looped),
            StatementKind::Switch(value, body) => self.switch(*value, *body),
            StatementKind::Prefixed(prefixes, body) => {
                prefixes
                    .iter()
                    .for_each(|prefix| self.prefix(prefix, *body));
                self.statement(*body);
            }
            StatementKind::Goto(label) => self.function.gotos.push(*label),
            StatementKind::Break if self.function.loops + self.function.switches.len() > 0 => {}
            StatementKind::Continue if self.function.loops > 0 => {}
            StatementKind::Break | StatementKind::Continue => self.misplaced(at, "a loop"),
            StatementKind::Return(value) => self.give_back(at, *value),
            StatementKind::Assertion(assertion) => self.assertion(assertion),
            StatementKind::Assembly(tokens) => self.assembly(tokens),
            StatementKind::Unparsed(problem, names) => {
                self.report(Problem::clone(problem));
                self.function
                    .excused
                    .extend(names.iter().map(|name| name.sym));
            }
        }
    }

    fn misplaced(&mut self, at: &Token, place: &str) {
        self.invalid(at, format!("`{}` stands outside {place}", self.text(at)));
    }

    fn assembly(&mut self, tokens: &[Token]) {
        self.unmodelled(&tokens[0], "inline assembly");
        self.mentions(tokens);
        if tokens
            .iter()
            .any(|token| token.kind == Kind::Str && is_group_instruction(self.text(token)))
        {
            self.facts.effects.group.get_or_insert(tokens[0].sym);
        }
    }

    fn looped(&mut self, looped: &Loop) {
        self.scope.enter();
        if let LoopForm::For(first) = looped.form {
            self.statement(first);
        }
        looped
            .test
            .into_iter()
            .for_each(|test| self.condition(test));
        looped
            .step
            .into_iter()
            .for_each(|step| drop(self.expression(step)));
        self.function.loops += 1;
        self.statement(looped.body);
        self.function.loops -= 1;
        self.scope.leave();
    }

    fn switch(&mut self, value: ExprId, body: StatementId) {
        let ty = self.value(value).ty;
        if !ty.is_integer() && !ty.is_unknown() {
            self.invalid(
                &self.tree[value].at,
                format!("`switch` needs an integer, but is given `{ty}`"),
            );
        }
        let promoted = ty
            .common(&Ty::INT)
            .map_or(Ty::UNKNOWN, |(scalar, lanes)| Ty::Number(scalar, lanes));
        self.function
            .switches
            .push((promoted, HashSet::new(), false));
        self.statement(body);
        self.function.switches.pop();
    }

    fn prefix(&mut self, prefix: &Prefix, body: StatementId) {
        match prefix {
            Prefix::Label(name) => {
                self.coin(name);
                if !self.function.labels.insert(name.sym) {
                    self.invalid(
                        name,
                        format!("there are two labels named `{}`", self.text(name)),
                    );
                }
            }
            Prefix::Case(at, first, last) => {
                let ends = [Some(*first), *last].map(|end| {
                    self.constant(end?)
                        .map_err(|problem| self.case_fault(problem))
                        .ok()
                });
                match (self.function.switches.last_mut(), ends[0]) {
                    (None, _) => self.misplaced(at, "a `switch`"),
                    (Some((Ty::Number(scalar, _), seen, _)), Some((value, _))) => {
                        let is_new = seen.insert(value.cast(*scalar).value);
                        if !is_new {
                            self.invalid(
                                at,
                                format!("this `switch` has two cases for {}", value.value),
                            );
                        }
                    }
                    _ => {}
                }
            }
            Prefix::Default(at) => match self
                .function
                .switches
                .last_mut()
                .map(|switch| std::mem::replace(&mut switch.2, true))
            {
                None => self.misplaced(at, "a `switch`"),
                Some(true) => drop(self.invalid(at, "this `switch` has two defaults")),
                Some(false) => {}
            },
            Prefix::Attributes(attributes) => {
                self.attributes([attributes], &mut Attributed::default())
            }
            Prefix::Pragma(pragma) => self.loop_pragma(*pragma, Some(body)),
            Prefix::Macro(_) => {}
        }
    }

    /// A case's value need not be known here, as long as it is a constant.
    fn case_fault(&mut self, problem: Problem) {
        if problem.verdict != crate::text::Verdict::Unmodelled {
            self.report(problem);
        }
    }

    fn give_back(&mut self, at: &Token, value: Option<ExprId>) {
        let result = self.function.result.clone().unwrap_or(Ty::UNKNOWN);
        let typed = value.map(|value| (self.value(value), &self.tree[value].at));
        value.inspect(|&value| self.converts(value, &result));
        match (typed, &result) {
            (None, Ty::Void | Ty::Unknown(_)) => {}
            (None, _) => drop(self.invalid(at, format!("this function must return a `{result}`"))),
            (Some((value, _)), Ty::Void) if matches!(value.ty, Ty::Void | Ty::Unknown(_)) => {}
            (Some((value, at)), Ty::Void) => drop(self.invalid(
                at,
                format!(
                    "this function returns nothing, but this is a `{}`",
                    value.ty
                ),
            )),
            (Some((value, at)), _) => self.assign(&value, &result, at, || "be returned as".into()),
        }
    }
}
