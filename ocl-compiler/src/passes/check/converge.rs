//! Barriers that all items of a group reach, in a function where only some may.
//!
//! No item leaves such a function early or passes over a barrier. One that would is made idle: it goes
//! through the barriers, and does nothing else until the place where it would have gone on. A loop with
//! a barrier runs while any item of the group is in it. Each item computes what it would on its own.

use std::collections::HashMap;

use super::instrumenter::{Instrumenter, Original, Outcome};
use super::library::{self, SKIP, STATE};
use crate::contract::Binary;
use crate::passes::define::JOIN;
use crate::text::{Problem, Symbol, Token};
use crate::tree::{
    Code, Constant, ExprId, ExprKind, Initializer, Loop, LoopForm, Meaning, Prefix, Space,
    StatementId, StatementKind, Storage, Ty, has_case, is_case, jumps_out_of, labels_of,
};

/// The place of an item that has returned, or was idle at the call.
const RETURNED: usize = 1;

const RESULT: &str = "ocl_ext_result";

impl Instrumenter<'_, '_> {
    /// Rewrites a body that has its tests.
    pub(super) fn converge(&mut self, original: &Original<'_>) -> Outcome<()> {
        let (block, has_result) = (original.body.block, *original.result != Ty::Void);
        let mut converger = Converger {
            pass: self,
            places: RETURNED,
            exits: [None; 2],
            labels: HashMap::new(),
            result: original.result,
        };
        converger.block(block)?;
        if has_result {
            let (ty, near) = (
                self.type_name(original.result, original.name)?,
                self.draft.tree[block].at,
            );
            let first = self.draft.line(
                &format!("{ty} {RESULT} = {}", self.zero_initializer(original.result)),
                &near,
            );
            let result = self.draft.name(RESULT, &near);
            let last = self
                .draft
                .statement("return", &near, StatementKind::Return(Some(result)));
            self.draft.prepend(block, vec![first]);
            self.draft
                .edit_block(block, |_, statements| statements.push(last));
        }
        Ok(())
    }
}

struct Converger<'i, 'a, 'p> {
    pass: &'i mut Instrumenter<'a, 'p>,
    /// How many places there are where an idle item starts again.
    places: usize,
    /// Those that `break` and `continue` lead to.
    exits: [Option<usize>; 2],
    /// Those of the labels that lie ahead, in the blocks that are open.
    labels: HashMap<Symbol, usize>,
    result: &'i Ty,
}

impl Converger<'_, '_, '_> {
    fn refusal(&self, at: &Token, what: &str) -> Problem {
        let (why, advice) = match self.pass.checks.variation.distrusts_branches {
            true => (
                "PoCL miscompiles a function in which a barrier lies under a branch",
                "use an `if` or a `for` for that branch",
            ),
            false => (
                "only some items of a group may reach a barrier here",
                "guard the work and not the barrier: `if (i < n) { … } barrier(…);`",
            ),
        };
        Problem::at(
            at,
            format!("{why}, and {what} keeps it from being made safe"),
        )
        .note(advice)
    }

    fn place(&mut self) -> usize {
        self.places += 1;
        self.places
    }

    fn has_collective(&self, code: Code) -> bool {
        self.pass.draft.has_collective(&self.pass.checks.uses, code)
    }

    fn wake(&mut self, place: usize, near: &Token) -> StatementId {
        self.pass
            .draft
            .line(&format!("{SKIP} = {SKIP} == {place} ? 0 : {SKIP}"), near)
    }

    fn if_working(&mut self, statements: Vec<StatementId>, near: &Token) -> StatementId {
        let (test, body) = (
            self.pass.draft.name(format!("!{SKIP}"), near),
            self.pass.draft.block(statements, near),
        );
        self.pass.draft.when(test, body, near)
    }

    fn block(&mut self, id: StatementId) -> Outcome<()> {
        let StatementKind::Block(statements, end) = self.pass.draft.tree[id].kind.clone() else {
            return Ok(());
        };
        self.pass.draft.tree[id].kind = StatementKind::Block(self.statements(&statements)?, end);
        Ok(())
    }

    fn statements(&mut self, statements: &[StatementId]) -> Outcome<Vec<StatementId>> {
        for &id in statements {
            for label in labels_of(&self.pass.draft.tree[id].kind) {
                let place = self.place();
                self.labels.insert(label, place);
            }
        }
        let (mut all, mut run) = (Vec::new(), Vec::new());
        for &id in statements {
            let at = self.pass.draft.tree[id].at;
            for label in labels_of(&self.pass.draft.tree[id].kind) {
                all.extend(self.run(std::mem::take(&mut run))?);
                all.extend(
                    self.labels
                        .remove(&label)
                        .map(|place| self.wake(place, &at)),
                );
            }
            if let StatementKind::Prefixed(prefixes, _) = &mut self.pass.draft.tree[id].kind {
                prefixes.retain(|prefix| !matches!(prefix, Prefix::Label(_)));
            }
            let stays = matches!(self.pass.draft.tree[id].kind, StatementKind::Declare(_))
                || self.pass.draft.is_pragma(id, false);
            if !stays && !self.has_collective(Code::Statement(id)) {
                run.push(id);
                continue;
            }
            while run
                .pop_if(|last| self.pass.draft.is_pragma(*last, true))
                .is_some()
            {}
            all.extend(self.run(std::mem::take(&mut run))?);
            self.statement(id, &mut all)?;
        }
        all.extend(self.run(run)?);
        Ok(all)
    }

    /// A statement that every item goes through.
    fn statement(&mut self, id: StatementId, all: &mut Vec<StatementId>) -> Outcome<()> {
        let at = self.pass.draft.tree[id].at;
        match self.pass.draft.tree[id].kind.clone() {
            StatementKind::Declare(_) => self.declaration(id)?,
            StatementKind::Block(..) => self.block(id)?,
            StatementKind::Prefixed(_, inner) => return self.statement(inner, all),
            StatementKind::Evaluate(value) | StatementKind::Return(Some(value)) => {
                let mut statements = self.hoisted(value)?;
                statements.extend(self.run(vec![id])?);
                all.push(self.pass.draft.block(statements, &at));
                return Ok(());
            }
            StatementKind::If(branches, otherwise) => {
                let (end, mut statements) = (self.place(), Vec::new());
                for branch in branches {
                    let next = self.place();
                    statements.extend(self.unless(branch.test, next)?);
                    statements.extend(self.statements(&[branch.body])?);
                    statements.push(self.pass.draft.line(
                        &format!("{SKIP} = {SKIP} == 0 ? {end} : {SKIP} == {next} ? 0 : {SKIP}"),
                        &at,
                    ));
                }
                statements.extend(self.statements(otherwise.as_slice())?);
                statements.push(self.wake(end, &at));
                all.push(self.pass.draft.block(statements, &at));
                return Ok(());
            }
            StatementKind::Loop(looped) => {
                all.push(self.looped(looped, &at)?);
                return Ok(());
            }
            StatementKind::Switch(value, body) => {
                all.push(self.switch(value, body, &at)?);
                return Ok(());
            }
            _ => {}
        }
        all.push(id);
        Ok(())
    }

    /// The statements that make an item idle up to `place`, unless it passes a test.
    fn unless(&mut self, test: ExprId, place: usize) -> Outcome<Vec<StatementId>> {
        let (mut statements, near) = (self.hoisted(test)?, self.pass.draft.tree[test].at);
        self.refuse_jumps(test)?;
        let (fails, idle) = (
            self.pass.draft.not(test, &near),
            self.pass.draft.line(&format!("{SKIP} = {place}"), &near),
        );
        let idle = self.pass.draft.when(fails, idle, &near);
        statements.push(self.if_working(vec![idle], &near));
        Ok(statements)
    }

    fn looped(&mut self, looped: Loop, at: &Token) -> Outcome<StatementId> {
        let (end, next) = (self.place(), self.place());
        let mut outside = match looped.form {
            LoopForm::For(first) => self.statements(&[first])?,
            _ => Vec::new(),
        };
        let mut test = looped
            .test
            .map(|test| self.unless(test, end))
            .transpose()?
            .unwrap_or_default();
        let vote = library::vote(&mut self.pass.checks.support);
        test.push(
            self.pass
                .draft
                .line(&format!("if (!{vote}({STATE}, !{SKIP})) break; {JOIN}"), at),
        );

        let outer = std::mem::replace(&mut self.exits, [Some(end), Some(next)]);
        let mut round = self.statements(&[looped.body])?;
        round.push(self.wake(next, at));
        let step = looped.step.map(|step| self.pass.draft.evaluate(step, at));
        round.extend(self.statements(step.as_slice())?);
        self.exits = outer;

        let round = if looped.form == LoopForm::Do {
            [round, test]
        } else {
            [test, round]
        };
        let (body, nothing) = (
            self.pass.draft.block(round.concat(), at),
            self.pass.draft.statement("", at, StatementKind::Empty),
        );
        let endless = Loop {
            form: LoopForm::For(nothing),
            test: None,
            step: None,
            body,
        };
        outside.extend([
            self.pass
                .draft
                .statement("for", at, StatementKind::Loop(endless)),
            self.wake(end, at),
        ]);
        Ok(self.pass.draft.block(outside, at))
    }

    /// A `switch` becomes a jump to one of its cases, each of which gets a label.
    fn switch(&mut self, value: ExprId, body: StatementId, at: &Token) -> Outcome<StatementId> {
        let (end, mut all) = (self.place(), self.hoisted(value)?);
        self.refuse_jumps(value)?;
        let draft = &mut *self.pass.draft;
        let statements = match &draft.tree[body].kind {
            StatementKind::Block(statements, _) => statements.clone(),
            _ => vec![body],
        };
        let mut jumps = Vec::new();
        for &id in &statements {
            let label = draft.token(&format!("ocl_ext_case{}", id.0), at);
            if let StatementKind::Prefixed(prefixes, _) = &mut draft.tree[id].kind {
                let cases = Vec::from_iter(prefixes.extract_if(.., |own| is_case(own)));
                prefixes.push(Prefix::Label(label));
                let jump = draft.statement("goto", at, StatementKind::Goto(label));
                jumps.push(draft.statement("", at, StatementKind::Prefixed(cases, jump)));
            }
        }
        if let Some(&inner) = statements.iter().find(|&&id| has_case(&draft.tree, id)) {
            let at = draft.tree[inner].at;
            return Err(self.refusal(&at, "a `case` within this statement"));
        }
        let jumps = draft.block(jumps, at);
        let first = [
            draft.statement("switch", at, StatementKind::Switch(value, jumps)),
            draft.statement("break", at, StatementKind::Break),
        ];
        let outer = self.exits[0].replace(end);
        all.extend(self.statements(&[&first, &statements[..]].concat())?);
        self.exits[0] = outer;
        all.push(self.wake(end, at));
        Ok(self.pass.draft.block(all, at))
    }

    /// Statements without a barrier, for working items. A jump out of them makes the item idle instead.
    fn run(&mut self, mut statements: Vec<StatementId>) -> Outcome<Option<StatementId>> {
        let Some(near) = statements
            .first()
            .map(|&first| self.pass.draft.tree[first].at)
        else {
            return Ok(None);
        };
        let (end, mut is_left) = (format!("ocl_ext_end{}", self.place()), false);
        let all = statements.iter().map(|&id| Code::Statement(id));
        let jumps = jumps_out_of(&self.pass.draft.tree, all.collect());
        for id in jumps {
            let place = match self.pass.draft.tree[id].kind {
                StatementKind::Break => self.exits[0],
                StatementKind::Continue => self.exits[1],
                StatementKind::Goto(label) => self.labels.get(&label.sym).copied(),
                _ => Some(RETURNED),
            };
            let (draft, at) = (
                &mut *self.pass.draft,
                &self
                    .pass
                    .checks
                    .program
                    .tree
                    .statements
                    .get(id.0)
                    .map_or(near, |own| own.at),
            );
            let mut leave = match draft.tree[id].kind {
                StatementKind::Return(value) => draft.keep_result(RESULT, self.result, value, at),
                _ => Vec::new(),
            };
            let Some(place) = place else {
                return Err(self.refusal(at, "this jump"));
            };
            leave.push(draft.line(&format!("{SKIP} = {place}; goto {end}"), at));
            let leave = draft.block(leave, at);
            (draft.tree[id], is_left) = (draft.tree[leave].clone(), true);
        }
        statements.extend(is_left.then(|| self.pass.draft.line(&format!("{end}:"), &near)));
        Ok(Some(self.if_working(statements, &near)))
    }

    fn refuse_jumps(&self, value: ExprId) -> Outcome<()> {
        let tree = &self.pass.draft.tree;
        let jump = jumps_out_of(tree, vec![Code::Expr(value)]).pop();
        jump.map_or(Ok(()), |id| {
            Err(self.refusal(&tree[id].at, "this jump within an expression"))
        })
    }

    /// An idle item gives its variables zeros.
    fn declaration(&mut self, id: StatementId) -> Outcome<()> {
        let (program, typing) = (self.pass.checks.program, self.pass.draft.typing);
        for code in self.pass.draft.tree.children(Code::Statement(id)) {
            let Code::Variable(variable) = code else {
                continue;
            };
            if typing
                .declared(variable)
                .is_some_and(|own| own.storage == Storage::Block && own.space() == Space::Private)
            {
                let mut initializer = self.pass.draft.tree[variable].initializer.clone();
                for (value, written) in initializer
                    .iter_mut()
                    .flat_map(Initializer::values_mut)
                    .zip(program.tree.children(code))
                {
                    if let Code::Expr(written) = written {
                        *value = self.or_zero(*value, written)?;
                    }
                }
                self.pass.draft.tree[variable].initializer = initializer;
            }
        }
        Ok(())
    }

    /// A value that only working items work out. `written` is what the user wrote for it.
    fn or_zero(&mut self, value: ExprId, written: ExprId) -> Outcome<ExprId> {
        let (typing, near) = (self.pass.draft.typing, self.pass.draft.tree[value].at);
        let tree = &self.pass.checks.program.tree;
        let reads = |id: ExprId| {
            matches!(
                tree[id].kind,
                ExprKind::Index(..)
                    | ExprKind::Deref(_)
                    | ExprKind::Member { .. }
                    | ExprKind::Binary(Binary::Div | Binary::Rem, ..)
            )
        };
        let is_fixed = typing[written].constant != Constant::No
            && (typing[written].as_integer().is_some()
                || !tree.exprs_within(Code::Expr(written)).any(reads));
        let ty = match (&typing[written].ty, typing.conversions.get(&written)) {
            (Ty::Image(..) | Ty::Sampler, _) => return Ok(value),
            _ if is_fixed => return Ok(value),
            (&Ty::Number(_, lanes), Some(&Ty::Number(to, _))) => Ty::Number(to, lanes),
            (_, Some(&Ty::Number(to, _))) => Ty::Number(to, 1),
            (own, converted) => converted.unwrap_or(own).clone(),
        };
        self.refuse_jumps(value)?;
        let (setup, zero) = (self.hoisted(value)?, self.pass.zero(&ty, &near)?);
        let is_idle = self.pass.draft.name(SKIP, &near);
        let mut value = self.pass.draft.select([is_idle, zero, value], &near);
        // `?:` gives an `int`, which becomes another vector than a `bool` does.
        if ty == Ty::Bool {
            value = self.pass.draft.cast("bool", value, &near);
        }
        Ok(if setup.is_empty() {
            value
        } else {
            self.pass.draft.after(setup, value, &near)
        })
    }

    /// Takes the calls that lead to a barrier out of an expression, into statements for all items.
    fn hoisted(&mut self, value: ExprId) -> Outcome<Vec<StatementId>> {
        let (mut setup, mut pending) = (Vec::new(), vec![value]);
        while let Some(id) = pending.pop() {
            if self.pass.draft.is_collective(&self.pass.checks.uses, id) {
                setup.push(self.hoisted_call(id)?);
                continue;
            }
            // So many children come first, and always run.
            let certain = match self.pass.draft.tree[id].kind {
                ExprKind::Select(..)
                | ExprKind::Comma(_)
                | ExprKind::Binary(Binary::And | Binary::Or, ..) => 1,
                ExprKind::Block(_) | ExprKind::Compound(_) => 0,
                _ => usize::MAX,
            };
            for (position, child) in self
                .pass
                .draft
                .tree
                .children(Code::Expr(id))
                .into_iter()
                .enumerate()
                .rev()
            {
                match child {
                    Code::Expr(child) if position < certain => pending.push(child),
                    _ if self.has_collective(child) => {
                        return Err(self.refusal(&self.pass.draft.tree[id].at, "this operator"));
                    }
                    _ => {}
                }
            }
        }
        Ok(setup)
    }

    fn hoisted_call(&mut self, id: ExprId) -> Outcome<StatementId> {
        let (program, near) = (self.pass.checks.program, self.pass.draft.tree[id].at);
        let (mut kind, typed) = (self.pass.draft.tree[id].kind.clone(), &program.typing[id]);
        if let (ExprKind::Call(_, arguments), ExprKind::Call(_, written)) =
            (&mut kind, &program.tree[id].kind)
        {
            for (argument, &written) in arguments.iter_mut().zip(written) {
                *argument = self.or_zero(*argument, written)?;
            }
            if let (Meaning::Function(_), Some(last)) = (&typed.meaning, arguments.last_mut()) {
                *last = self.pass.draft.name(format!("{SKIP} != 0"), &near);
            }
        }
        self.pass.draft.tree[id].kind = kind;
        let call = self.pass.draft.relocate(id);
        let (statement, result) = match &typed.ty {
            Ty::Void => (
                self.pass.draft.evaluate(call, &near),
                self.pass.draft.name("(void)0", &near),
            ),
            ty => {
                let ty = self.pass.type_name(ty, &near)?;
                self.pass.draft.temporary(&ty, call, &near)
            }
        };
        self.pass.draft.replace(id, result);
        Ok(statement)
    }
}
