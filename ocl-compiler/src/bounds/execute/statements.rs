//! Statements and calls: where control goes.

use super::state::State;
use super::value::{Known, ObjectId, Value};
use super::{Executor, Outcome};
use crate::bounds::body::{Case, Expr, Function, Statement, Ty};
use crate::bounds::symbols::{Dependencies, Path};
use crate::contract::Binary;
use crate::text::{Problem, Symbol, Token};

/// The states that have left the statement at hand for an enclosing one.
pub struct Exits {
    pub breaks: Vec<State>,
    pub continues: Vec<State>,
    pub returns: Vec<(State, Value)>,
    /// The type that the function at hand returns.
    result: Ty,
}

impl Exits {
    pub fn new(result: Ty) -> Self {
        Self {
            breaks: Vec::new(),
            continues: Vec::new(),
            returns: Vec::new(),
            result,
        }
    }

    fn count(&self) -> usize {
        self.breaks.len() + self.continues.len() + self.returns.len()
    }
}

/// The start of a statement.
pub struct Entrance {
    path: Path,
    control: Dependencies,
    exits: usize,
}

impl Executor<'_> {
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

    pub fn block(&mut self, statements: &[Statement]) -> Outcome<()> {
        let depth = self.state.variables.len();
        for statement in statements {
            self.execute(statement)?;
        }
        self.state.variables.truncate(depth);
        Ok(())
    }

    pub fn execute(&mut self, statement: &Statement) -> Outcome<()> {
        if !self.state.is_live {
            return Ok(());
        }
        if self.calls.is_empty() {
            self.touches.clear();
            self.written_up_to = 0;
        }
        self.enter(self.last_at)?;
        let outcome = match statement {
            Statement::Declare(declaration) => self.declare(declaration).map(drop),
            Statement::Evaluate(expr) => self.evaluate(expr).map(drop),
            Statement::Block(statements) => self.block(statements),
            Statement::If(test, yes, no) => self.choose(test, yes, no),
            Statement::Loop(looped) => self.repeat(looped),
            Statement::Switch(value, cases) => self.switch(value, cases),
            Statement::Break | Statement::Continue => {
                let state = self.take_state();
                if matches!(statement, Statement::Break) {
                    &mut self.exits.breaks
                } else {
                    &mut self.exits.continues
                }
                .push(state);
                Ok(())
            }
            Statement::Return(value) => self.give_back(value.as_ref()),
        };
        self.depth -= 1;
        outcome
    }

    fn choose(&mut self, test: &Expr, yes: &Statement, no: &Statement) -> Outcome<()> {
        let entrance = self.entrance();
        let sides = self.branch(test)?;
        let is_decided = !sides.yes.is_live || !sides.no.is_live;
        self.state = sides.yes;
        self.execute(yes)?;
        let after_yes = std::mem::replace(&mut self.state, sides.no);
        self.execute(no)?;
        self.gather(vec![after_yes]);
        if is_decided {
            self.converge_control(&entrance)
        } else {
            self.converge(&entrance)
        }
        Ok(())
    }

    fn switch(&mut self, value: &Expr, cases: &[Case]) -> Outcome<()> {
        let outer_breaks = std::mem::take(&mut self.exits.breaks);
        let (entrance, at, depth) = (self.entrance(), value.at, self.state.variables.len());
        let value = self.evaluate(value)?;
        let (scalar, _) = super::operators::common_type(&value.ty, &Ty::INT, at)?;
        let mut entries = Vec::new();
        for case in cases {
            let Some(label) = &case.label else {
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
            self.block(&case.body)?;
        }
        let mut ends = std::mem::take(&mut self.exits.breaks);
        ends.extend(unmatched);
        self.gather(ends);
        self.state.variables.truncate(depth);
        self.converge(&entrance);
        self.exits.breaks = outer_breaks;
        Ok(())
    }

    fn give_back(&mut self, expr: Option<&Expr>) -> Outcome<()> {
        let result = self.exits.result.clone();
        let value = match expr {
            Some(expr) => {
                let value = self.evaluate(expr)?;
                self.convert(value, &result, expr.at)?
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
        if self.calls.iter().any(|call| call.sym == name) {
            return Err(Problem::at(&at, "this call is recursive"));
        }
        let function = &*self.bodies.function(name, at)?;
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
        for (param, arg) in function.params.iter().zip(args) {
            let arg = self.convert(arg, &param.ty, at)?;
            self.bind(param, arg);
        }
        let outer = std::mem::replace(&mut self.exits, Exits::new(function.result.clone()));
        self.calls.push(Token { sym: name, ..at });
        self.block(&function.body)?;
        self.fall_off(function, at)?;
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
    fn distrust_restricted(&mut self, function: &Function, args: &[Value]) {
        for (index, param) in function.params.iter().enumerate() {
            let (true, Known::Pointer(own)) = (param.is_restrict, &args[index].lanes[0].known)
            else {
                continue;
            };
            let may_share =
                |(position, other): (usize, &Value)| match (&other.ty, &other.lanes[0].known) {
                    (Ty::Pointer(pointee), _) if !pointee.has_fixed_size() => true,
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

    /// A function that ends without `return` gives a value that nothing may depend on.
    fn fall_off(&mut self, function: &Function, at: Token) -> Outcome<()> {
        if self.state.is_live && function.result != Ty::Void {
            let deps = self.uninitialised(&"the function's result".into(), at);
            let (value, state) = (
                self.any_value(function.result.clone(), deps),
                self.take_state(),
            );
            self.exits.returns.push((state, value));
        }
        self.give_back(None)
    }
}
