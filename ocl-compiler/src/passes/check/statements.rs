//! The walk over statements: variables with the types of the copies, and loops that a fault ends.

use std::collections::HashSet;

use super::accesses::shared_pointer;
use super::instrumenter::{Instrumenter, Outcome};
use super::library::STATE;
use super::type_names::is_replaced;
use crate::contract::Binary;
use crate::flow::{is_straight, uncovered};
use crate::text::Token;
use crate::tree::{
    Code, Declaration, DeclarationId, DeclaratorId, ExprId, ExprKind, Initializer, Layer, Loop,
    LoopForm, Node, Space, Specifier, StatementId, StatementKind, Storage,
};

/// How many rounds a short counted loop may go on after a fault.
const STRIP_ROUNDS: u32 = 256;

/// The most nodes in the body of such a loop.
const STRIP_NODES: usize = 48;

impl Instrumenter<'_, '_> {
    pub(super) fn statement(&mut self, id: StatementId) -> Outcome<()> {
        let (mut kind, at) = (self.draft.tree[id].kind.clone(), self.draft.tree[id].at);
        let mut test = None;
        let is_counted =
            matches!(&kind, StatementKind::Loop(looped) if self.is_short_and_counted(looped));
        match &mut kind {
            StatementKind::Declare(declaration) if self.would_lose_definition(*declaration) => {
                return Err(uncovered(
                    &at,
                    "a pointer and the definition of a type in the first clause of one loop",
                ));
            }
            StatementKind::Declare(declaration) => self.declaration(*declaration)?,
            StatementKind::Block(statements, _) => {
                *statements = statements
                    .iter()
                    .flat_map(|&each| self.apart(each))
                    .collect()
            }
            StatementKind::Loop(looped) => test = looped.test,
            _ => {}
        }
        let are_tests = matches!(kind, StatementKind::If(..));
        let (values, statements) = kind.parts_mut();
        for value in values {
            *value = if are_tests || test == Some(*value) {
                self.truth(*value)?
            } else {
                self.value(*value)?
            };
        }
        statements
            .into_iter()
            .try_for_each(|statement| self.statement(*statement))?;

        // An item that has failed a check goes on with wrong data, which must not keep it in a loop.
        match &mut kind {
            StatementKind::Loop(looped)
                if self.checks.variation.data_loops.contains(&looped.body) =>
            {
                let is_sound = self.draft.name(format!("!{STATE}->code"), &at);
                looped.test = Some(match looped.test {
                    Some(_) if is_counted => {
                        // Later passes know a loop by its body, so the outer one keeps that id.
                        let strip = self.strip(*looped, &at);
                        self.draft.tree[looped.body] = self.draft.tree[strip].clone();
                        looped.step = None;
                        is_sound
                    }
                    // All items must get to a barrier in it.
                    Some(test)
                        if self
                            .draft
                            .has_collective(&self.checks.uses, Code::Expr(test)) =>
                    {
                        let fails = self.draft.not(test, &at);
                        self.draft.binary(Binary::Gt, is_sound, fails, &at)
                    }
                    Some(test) => self.draft.binary(Binary::And, is_sound, test, &at),
                    None => is_sound,
                });
            }
            StatementKind::Goto(_) => {
                let (is_sound, jump) = (
                    self.draft.name(format!("!{STATE}->code"), &at),
                    self.draft.tree[id].clone().add_to(&mut self.draft.tree),
                );
                let jump = self.draft.when(is_sound, jump, &at);
                let block = self.draft.block(vec![jump], &at);
                self.draft.tree[id] = self.draft.tree[block].clone();
                return Ok(());
            }
            _ => {}
        }
        self.draft.tree[id].kind = kind;
        Ok(())
    }

    /// Whether a loop steps up or down to a bound, with a test that may be repeated, around a few
    /// statements that neither branch nor call.
    fn is_short_and_counted(&self, looped: &Loop) -> bool {
        let tree = &self.checks.program.tree;
        let (LoopForm::For(_), Some(test), Some(step)) = (looped.form, looped.test, looped.step)
        else {
            return false;
        };
        let is_plain = |id: ExprId| {
            !matches!(
                tree[id].kind,
                ExprKind::Call(..) | ExprKind::Block(_) | ExprKind::Verbatim(_)
            )
        };
        let changes =
            |id: ExprId| matches!(tree[id].kind, ExprKind::Assign(..) | ExprKind::Step { .. });
        let parts = [
            Code::Expr(test),
            Code::Expr(step),
            Code::Statement(looped.body),
        ];
        matches!(
            tree[test].kind,
            ExprKind::Binary(Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge, ..)
        ) && tree
            .within(Code::Statement(looped.body))
            .nth(STRIP_NODES)
            .is_none()
            && parts
                .into_iter()
                .flat_map(|part| tree.exprs_within(part))
                .all(is_plain)
            && is_straight(tree, looped.body)
            && !tree.exprs_within(Code::Expr(test)).any(changes)
    }

    /// Some rounds of a loop with no look for a fault, so that a compiler can count and unroll them,
    /// and then a `break` if its test has failed.
    fn strip(&mut self, mut looped: Loop, at: &Token) -> StatementId {
        let (draft, left) = (&mut *self.draft, "ocl_ext_left");
        let (has_more, count) = (
            draft.name(format!("({left} != 0)"), at),
            draft.name(format!("{left}--"), at),
        );
        looped.body = draft.tree[looped.body].clone().add_to(&mut draft.tree);
        looped.form = LoopForm::For(draft.statement("", at, StatementKind::Empty));
        // With `&&`, a bound in memory would be loaded in every round.
        looped.test = looped
            .test
            .map(|test| draft.binary(Binary::BitAnd, has_more, test, at));
        looped.step = looped
            .step
            .map(|step| draft.expr("", at, ExprKind::Comma(vec![step, count])));
        let rounds = draft.statement("for", at, StatementKind::Loop(looped));
        let (has_ended, leave) = (
            draft.name(left, at),
            draft.statement("break", at, StatementKind::Break),
        );
        let statements = vec![
            draft.line(&format!("unsigned {left} = {STRIP_ROUNDS}"), at),
            rounds,
            draft.when(has_ended, leave, at),
        ];
        draft.block(statements, at)
    }

    fn has_new_type(&self, variable: DeclaratorId) -> bool {
        self.draft
            .typing
            .declared(variable)
            .is_some_and(|own| own.storage != Storage::None && is_replaced(&own.ty.ty))
    }

    /// Whether its specifiers define a type, and give way to those of the first variable's new one.
    fn would_lose_definition(&self, id: DeclarationId) -> bool {
        let declaration = &self.draft.tree[id];
        let defines = |specifier: &Specifier| matches!(specifier, Specifier::Tagged(tagged) if tagged.body.is_some());
        declaration.specifiers.iter().any(defines)
            && (declaration.declarators.first()).is_some_and(|&first| self.has_new_type(first))
    }

    /// A statement, or one for each variable that it declares if some get another type.
    fn apart(&mut self, id: StatementId) -> Vec<StatementId> {
        let (&StatementKind::Declare(declaration), at) =
            (&self.draft.tree[id].kind, self.draft.tree[id].at)
        else {
            return vec![id];
        };
        let whole = self.draft.tree[declaration].clone();
        if !whole
            .declarators
            .iter()
            .any(|&variable| self.has_new_type(variable))
        {
            return vec![id];
        }
        // Without a statement of their own, the names that it defines would mean those of an outer block.
        let definition = self.would_lose_definition(declaration).then_some(None);
        let variables = whole.declarators.iter().copied().map(Some);
        let mut specifiers = whole.specifiers.clone();
        let single = |variable: Option<DeclaratorId>| {
            let is_new = variable.is_some_and(|variable| self.has_new_type(variable));
            let own = Declaration {
                specifiers: if is_new {
                    Vec::new()
                } else {
                    specifiers.clone()
                },
                declarators: Vec::from_iter(variable),
                ..whole.clone()
            }
            .add_to(&mut self.draft.tree);
            specifiers.iter_mut().for_each(Specifier::forget_definition);
            self.draft.statement("", &at, StatementKind::Declare(own))
        };
        definition
            .into_iter()
            .chain(variables)
            .map(single)
            .collect()
    }

    pub(super) fn declaration(&mut self, id: DeclarationId) -> Outcome<()> {
        let (variables, mut shared) = (self.draft.tree[id].declarators.clone(), None);
        for &variable in &variables {
            let Some(declared) = self
                .draft
                .typing
                .declared(variable)
                .filter(|own| own.storage != Storage::None)
            else {
                continue;
            };
            let (at, is_private) = (
                &declared.at,
                declared.storage == Storage::Block && declared.space() == Space::Private,
            );
            if is_private {
                self.initializer(variable)?;
            }
            if !self.has_new_type(variable) {
                self.raise_alignment(variable);
                continue;
            }
            if !is_private {
                return Err(shared_pointer(at));
            }
            let (base, lengths) = self.type_parts(&declared.ty.ty, at)?;
            if *shared.get_or_insert_with(|| base.clone()) != base
                || !variables.iter().all(|&other| self.has_new_type(other))
            {
                return Err(uncovered(
                    at,
                    "a pointer and another type in the first clause of one loop",
                ));
            }
            let name = self.draft.tree[variable]
                .name
                .map_or("", |name| self.checks.program.text(&name));
            let (name, zero) = (
                self.draft.token(&[name, &lengths].concat(), at),
                self.zero_initializer(&declared.ty.ty),
            );
            let zero = Initializer::Single(self.draft.name(zero, at));
            self.draft.tree[id].specifiers = vec![Specifier::Named(self.draft.token(&base, at))];
            let declarator = &mut self.draft.tree[variable];
            (declarator.name, declarator.layers) = (Some(name), vec![Layer::default()]);
            declarator.initializer.get_or_insert(zero);
        }
        Ok(())
    }

    fn initializer(&mut self, variable: DeclaratorId) -> Outcome<()> {
        let mut initializer = self.draft.tree[variable].initializer.clone();
        if let (Some(all), Some(plan)) = (
            &mut initializer,
            self.draft.typing.initializations.get(&variable),
        ) {
            drop_braces(all, &plan.braced_pointers);
        }
        for value in initializer.iter_mut().flat_map(Initializer::values_mut) {
            let fills_array = matches!(self.draft.tree[*value].kind, ExprKind::Strings(_))
                && !self.draft.typing.conversions.contains_key(value);
            if !fills_array {
                *value = self.value(*value)?;
            }
        }
        self.draft.tree[variable].initializer = initializer;
        Ok(())
    }

    fn raise_alignment(&mut self, variable: DeclaratorId) {
        let Some(declared) = self.draft.typing.declared(variable) else {
            return;
        };
        let (align, at) = (self.alignment(variable), &declared.at);
        if self.checks.uses.addressed.contains(&variable) && align > declared.align() {
            self.draft.align(variable, align, at);
        }
    }
}

/// Drops the braces around each of these pointers. It becomes a struct, of which they would set only the first member.
fn drop_braces(initializer: &mut Initializer, pointers: &HashSet<ExprId>) {
    let Initializer::List(_, entries) = initializer else {
        return;
    };
    match entries[..] {
        [(_, Initializer::Single(only))] if pointers.contains(&only) => {
            *initializer = Initializer::Single(only);
        }
        _ => (entries.iter_mut()).for_each(|(_, inner)| drop_braces(inner, pointers)),
    }
}
