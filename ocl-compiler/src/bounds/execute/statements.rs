//! Statements and calls: where control goes.

use super::executor::{Executor, Outcome};
use super::loops::Looped;
use super::state::{Exits, State};
use super::value::{Known, ObjectId, Value};
use crate::bounds::definitions::Function;
use crate::bounds::definitions::MAX_ALIGNMENT;
use crate::bounds::symbols::{Dependencies, Path};
use crate::contract::Binary;
use crate::flow::uncovered;
use crate::text::{Problem, Symbol, Token};
use crate::tree::{
    self, Branch, DeclarationId, LoopForm, Prefix, StatementId, StatementKind, Storage,
};
use crate::tree::{ExprId, Ty};

/// The start of a statement.
pub struct Entrance {
    path: Path,
    control: Dependencies,
    exits: usize,
}

impl Executor<'_, '_> {
    pub fn entrance(&self) -> Entrance {
        Entrance {
            path: self.state.path,
            control: self.state.control,
            exits: self.exits.count(),
        }
    }

    /// If every item that entered a statement comes out at its end, the tests within it no longer count.
    pub fn converge(&mut self, entrance: &Entrance) {
        if self.exits.count() == entrance.exits {
            self.state.path = entrance.path;
        }
        self.converge_control(entrance);
    }

    pub fn converge_control(&mut self, entrance: &Entrance) {
        if self.exits.count() == entrance.exits {
            self.state.control = entrance.control;
        }
    }

    /// Adds states to the one at hand.
    pub fn gather(&mut self, states: Vec<State>) {
        // The latest have the longest paths, so that merging them first keeps the most.
        for state in states.into_iter().rev() {
            let current = self.take_state();
            self.state = self.join(state, current);
        }
    }

    fn block(&mut self, statements: &[StatementId]) -> Outcome<()> {
        let depth = self.state.variables.len();
        for &statement in statements {
            self.execute(statement)?;
        }
        self.state.variables.truncate(depth);
        Ok(())
    }

    pub fn execute(&mut self, id: StatementId) -> Outcome<()> {
        if !self.state.is_live {
            return Ok(());
        }
        if self.calls.is_empty() {
            self.touches.clear();
            self.written_up_to = 0;
        }
        self.enter(self.last_at)?;
        let statement = &self.tree[id];
        let outcome = match &statement.kind {
            StatementKind::Empty | StatementKind::Pragma(_) | StatementKind::Assertion(_) => Ok(()),
            StatementKind::Declare(declaration) => self.declaration(*declaration),
            StatementKind::Evaluate(expr) => self.evaluate(*expr).map(drop),
            StatementKind::Block(statements, _) => self.block(statements),
            StatementKind::If(branches, otherwise) => self.choose(branches, *otherwise),
            StatementKind::Loop(looped) => self.looped(looped, statement.at),
            StatementKind::Switch(value, body) => self.switch(*value, *body),
            StatementKind::Prefixed(_, inner) => self.execute(*inner),
            StatementKind::Break | StatementKind::Continue => {
                let state = self.take_state();
                match statement.kind {
                    StatementKind::Break => self.exits.breaks.push(state),
                    _ => self.exits.continues.push(state),
                }
                Ok(())
            }
            StatementKind::Return(value) => self.give_back(*value),
            StatementKind::Goto(_) | StatementKind::Assembly(_) | StatementKind::Unparsed(..) => {
                Err(uncovered(&statement.at, "this statement"))
            }
        };
        self.depth -= 1;
        outcome
    }

    fn declaration(&mut self, declaration: DeclarationId) -> Outcome<()> {
        for &id in &self.tree[declaration].declarators {
            if self
                .typing
                .declared(id)
                .is_none_or(|declared| declared.storage != Storage::None)
            {
                if self.calls.is_empty() {
                    self.touches.clear();
                    self.written_up_to = 0;
                }
                let variable = self.definitions.variable(id, self.last_at)?;
                self.declare(&variable)?;
            }
        }
        Ok(())
    }

    fn looped(&mut self, looped: &tree::Loop, at: Token) -> Outcome<()> {
        let (
            depth,
            tree::Loop {
                form,
                test,
                step,
                body,
            },
        ) = (self.state.variables.len(), *looped);
        if let LoopForm::For(first) = form {
            self.execute(first)?;
        }
        if self.state.is_live {
            self.repeat(&Looped {
                at,
                test,
                tests_first: form != LoopForm::Do,
                body,
                step,
            })?;
        }
        self.state.variables.truncate(depth);
        Ok(())
    }

    fn choose(&mut self, branches: &[Branch], otherwise: Option<StatementId>) -> Outcome<()> {
        let Some((first, later)) = branches.split_first().filter(|_| self.state.is_live) else {
            return otherwise.map_or(Ok(()), |last| self.execute(last));
        };
        self.enter(first.at)?;
        let entrance = self.entrance();
        let sides = self.branch(first.test)?;
        let is_decided = !sides.yes.is_live || !sides.no.is_live;
        self.state = sides.yes;
        self.execute(first.body)?;
        let after_yes = std::mem::replace(&mut self.state, sides.no);
        self.choose(later, otherwise)?;
        self.depth -= 1;
        self.gather(vec![after_yes]);
        if is_decided {
            self.converge_control(&entrance)
        } else {
            self.converge(&entrance)
        }
        Ok(())
    }

    /// Each label of a `switch`, or `None` for its `default`, with the statements up to the next.
    fn cases(&self, body: StatementId) -> Outcome<Vec<(Option<ExprId>, Vec<StatementId>)>> {
        let (tree, mut cases) = (self.tree, Vec::<(_, Vec<_>)>::new());
        let StatementKind::Block(statements, _) = &tree[body].kind else {
            return Err(uncovered(&tree[body].at, "a `switch` without braces"));
        };
        for &statement in statements {
            if let StatementKind::Prefixed(prefixes, _) = &tree[statement].kind {
                cases.extend(prefixes.iter().filter_map(|prefix| match prefix {
                    Prefix::Case(_, label, _) => Some((Some(*label), Vec::new())),
                    Prefix::Default(_) => Some((None, Vec::new())),
                    _ => None,
                }));
            }
            match cases.last_mut() {
                Some((_, body)) => body.push(statement),
                None if matches!(tree[statement].kind, StatementKind::Pragma(_)) => {}
                None => {
                    return Err(uncovered(
                        &tree[statement].at,
                        "a statement before the first `case`",
                    ));
                }
            }
        }
        Ok(cases)
    }

    fn switch(&mut self, value: ExprId, body: StatementId) -> Outcome<()> {
        let cases = self.cases(body)?;
        let outer_breaks = std::mem::take(&mut self.exits.breaks);
        let (entrance, at, depth) = (
            self.entrance(),
            self.tree[value].at,
            self.state.variables.len(),
        );
        let value = self.evaluate(value)?;
        let (scalar, _) = super::operators::common_type(&value.ty, &Ty::INT, at)?;
        let mut entries = Vec::new();
        for case in &cases {
            let Some(label) = case.0 else {
                entries.push(None);
                continue;
            };
            let label = self.evaluate(label)?;
            let label = self.convert(label, &Ty::Number(scalar, 1), at)?;
            let sides = self.compare(Binary::Eq, value.clone(), label, at)?;
            entries.push(Some(sides.yes));
            self.state = sides.no;
        }
        let mut unmatched = Some(self.take_state());
        for (case, entry) in cases.iter().zip(entries) {
            self.gather(entry.or_else(|| unmatched.take()).into_iter().collect());
            self.block(&case.1)?;
        }
        let mut ends = std::mem::take(&mut self.exits.breaks);
        ends.extend(unmatched);
        self.gather(ends);
        self.state.variables.truncate(depth);
        self.converge(&entrance);
        self.exits.breaks = outer_breaks;
        Ok(())
    }

    fn give_back(&mut self, expr: Option<ExprId>) -> Outcome<()> {
        let result = self.exits.result.clone();
        let value = match expr {
            Some(expr) => {
                let value = self.evaluate(expr)?;
                self.convert(value, &result, self.tree[expr].at)?
            }
            None if result == Ty::Void || !self.state.is_live => Value::void(),
            None => {
                return Err(Problem::at(
                    &self.last_at,
                    "after this, the function may end without returning a value",
                ));
            }
        };
        let state = self.take_state();
        if state.is_live {
            self.exits.returns.push((state, value));
        }
        Ok(())
    }

    /// Runs a function's body in place of the call.
    pub fn call(&mut self, name: Symbol, args: Vec<Value>, at: Token) -> Outcome<Value> {
        let function = &*self.definitions.function(name, at)?;
        if args.len() != function.params.len() {
            return Err(Problem::at(
                &at,
                format!("this function takes {} arguments", function.params.len()),
            ));
        }
        let mut value = self.any_value(function.result.clone(), Dependencies::NONE);
        if !self.state.is_live {
            return Ok(value);
        }
        let (path, control, depth) = (
            self.state.path,
            self.state.control,
            self.state.variables.len(),
        );
        let (touches, own) = (self.touches.len(), ObjectId(self.objects.len()));
        self.distrust_restricted(function, &args);
        let is_kernel = self.definitions.program.outline.is_kernel(name);
        for (param, arg) in function.params.iter().zip(args) {
            let arg = self.convert(arg, &param.ty, at)?;
            if let (true, Some((written, _)), Some(pointee)) =
                (is_kernel, param.pointee, param.ty.pointee())
            {
                // Compilers differ on whether a typedef counts here.
                let align = written.max(pointee.ty.align().min(MAX_ALIGNMENT));
                if align > 1 {
                    self.demand_aligned(&arg.lanes[0], align, at);
                }
            }
            self.bind(param, arg);
        }
        let outer = std::mem::replace(&mut self.exits, Exits::new(function.result.clone()));
        self.calls.push(Token { sym: name, ..at });
        self.execute(function.body.block)?;
        self.fall_off(function)?;
        self.calls.pop();
        let returns = std::mem::replace(&mut self.exits, outer).returns;
        let has_one_end = returns.len() == 1;
        for (mut state, returned) in returns.into_iter().rev() {
            state.variables.truncate(depth);
            let later = self.take_state();
            value = self.merge_values((&state, returned), (&later, value));
            self.state = self.join(state, later);
        }
        self.state.control = control;
        if !has_one_end {
            self.state.path = path;
        }
        self.leave_call(touches, own);
        Ok(value)
    }

    /// A compiler takes `restrict` at its word, so a variable that such a parameter may share with
    /// another pointer has no sure value.
    fn distrust_restricted(&mut self, function: &Function<'_>, args: &[Value]) {
        for (index, param) in function.params.iter().enumerate() {
            let (true, Known::Pointer(own)) = (param.is_restrict, &args[index].lanes[0].known)
            else {
                continue;
            };
            let may_share =
                |(position, other): (usize, &Value)| match (&other.ty, &other.lanes[0].known) {
                    (Ty::Pointer(pointee), _) if !pointee.ty.has_fixed_size() => true,
                    (Ty::Pointer(_), Known::Pointer(theirs)) => {
                        position != index
                            && theirs
                                .targets
                                .iter()
                                .any(|target| own.targets.contains(target))
                    }
                    (ty, _) => matches!(ty, Ty::Record(_)) && !ty.has_fixed_size(),
                };
            if args.iter().enumerate().any(may_share) {
                self.pun(&own.targets);
            }
        }
    }

    /// A function that ends without `return` gives a value all the same.
    fn fall_off(&mut self, function: &Function<'_>) -> Outcome<()> {
        if self.state.is_live && function.result != Ty::Void {
            let (value, state) = (
                self.any_value(function.result.clone(), Dependencies::NONE),
                self.take_state(),
            );
            self.exits.returns.push((state, value));
        }
        self.give_back(None)
    }
}
