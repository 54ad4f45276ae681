//! The grammar of statements and declarations.

use super::{BodyParser, Case, Declaration, Expr, Initializer, Loop, Statement, Ty};
use crate::expression::Reader;
use crate::parse::{Meaning, Space, number_type};
use crate::text::{Problem, Symbol};

type Parsed<T> = Result<T, Problem>;

impl BodyParser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Vec<Statement>> {
        self.cursor().expect(Symbol::OPEN_BRACE)?;
        let (outer, mut statements) = (self.enter(), Vec::new());
        while !self.cursor().eat(Symbol::CLOSE_BRACE) {
            self.item(&mut statements)?;
        }
        self.leave(outer);
        Ok(statements)
    }

    /// A declaration or a statement.
    fn item(&mut self, statements: &mut Vec<Statement>) -> Parsed<()> {
        self.skip_hints();
        if self.parser.starts_type(&self.parser.cursor.peek()) {
            return self.declaration(statements);
        }
        statements.push(self.statement()?);
        Ok(())
    }

    fn skip_hints(&mut self) {
        let cursor = self.cursor();
        while cursor.text().starts_with("__attribute")
            && matches!(
                cursor.symbols.text(cursor.ahead(3).sym),
                "opencl_unroll_hint" | "fallthrough"
            )
        {
            cursor.take();
            cursor.skip_group();
        }
    }

    fn statement(&mut self) -> Parsed<Statement> {
        self.skip_hints();
        self.nested(|this| match this.cursor().text() {
            "{" => this.block().map(Statement::Block),
            "if" => this.choice(),
            "for" | "while" | "do" => this.looped(),
            "switch" => this.switch(),
            _ => this.simple(),
        })
    }

    fn simple(&mut self) -> Parsed<Statement> {
        let (word, at) = (self.cursor().text(), self.cursor().peek());
        let refuse = |what: &str| {
            Err(Problem::at(
                &at,
                format!("the analysis does not model {what}"),
            ))
        };
        if matches!(word, "break" | "continue" | "return") {
            self.cursor().take();
        }
        let statement = match word {
            "break" => Statement::Break,
            "continue" => Statement::Continue,
            "return" => Statement::Return(self.expression_before(Symbol::SEMICOLON)?),
            "goto" => return refuse("`goto`"),
            "case" | "default" => {
                return refuse("a label within another statement of its `switch`");
            }
            _ if at.is_name() && self.cursor().ahead(1).sym == Symbol::COLON => {
                return refuse("labels and `goto`");
            }
            _ => self
                .expression_before(Symbol::SEMICOLON)?
                .map_or(Statement::Block(Vec::new()), Statement::Evaluate),
        };
        self.cursor().expect(Symbol::SEMICOLON).map(|()| statement)
    }

    fn expression_before(&mut self, end: Symbol) -> Parsed<Option<Expr>> {
        if self.cursor().is_at(end) {
            Ok(None)
        } else {
            self.expression().map(Some)
        }
    }

    /// A keyword, and an expression in parentheses.
    fn head(&mut self) -> Parsed<Expr> {
        self.cursor().take();
        self.cursor().expect(Symbol::OPEN_PAREN)?;
        let test = self.expression()?;
        self.cursor().expect(Symbol::CLOSE_PAREN).map(|()| test)
    }

    fn choice(&mut self) -> Parsed<Statement> {
        let (test, yes) = (self.head()?, self.statement()?);
        let no = if self.cursor().eat(Symbol::ELSE) {
            self.statement()?
        } else {
            Statement::Block(Vec::new())
        };
        Ok(Statement::If(test, Box::new(yes), Box::new(no)))
    }

    fn looped(&mut self) -> Parsed<Statement> {
        let (word, at) = (self.cursor().text(), self.cursor().peek());
        let (outer, mut statements) = (self.enter(), Vec::new());
        let (test, step, body) = match word {
            "while" => (Some(self.head()?), None, self.statement()?),
            "do" => {
                self.cursor().take();
                let body = self.statement()?;
                if self.cursor().text() != "while" {
                    return Err(self.cursor().expected("`while`"));
                }
                let test = self.head()?;
                self.cursor().expect(Symbol::SEMICOLON)?;
                (Some(test), None, body)
            }
            _ => {
                self.cursor().take();
                self.cursor().expect(Symbol::OPEN_PAREN)?;
                self.item(&mut statements)?;
                let test = self.expression_before(Symbol::SEMICOLON)?;
                self.cursor().expect(Symbol::SEMICOLON)?;
                let step = self.expression_before(Symbol::CLOSE_PAREN)?;
                self.cursor().expect(Symbol::CLOSE_PAREN)?;
                (test, step, self.statement()?)
            }
        };
        self.leave(outer);
        statements.push(Statement::Loop(Box::new(Loop {
            at,
            test,
            tests_first: word != "do",
            body,
            step,
        })));
        Ok(Statement::Block(statements))
    }

    fn switch(&mut self) -> Parsed<Statement> {
        let value = self.head()?;
        self.cursor().expect(Symbol::OPEN_BRACE)?;
        let (outer, mut cases) = (self.enter(), Vec::<Case>::new());
        while !self.cursor().eat(Symbol::CLOSE_BRACE) {
            match (self.cursor().text(), cases.last_mut()) {
                (word @ ("case" | "default"), _) => {
                    self.cursor().take();
                    let label = (word == "case").then(|| self.conditional()).transpose()?;
                    self.cursor().expect(Symbol::COLON)?;
                    cases.push(Case {
                        label,
                        body: Vec::new(),
                    });
                }
                (_, Some(case)) => self.item(&mut case.body)?,
                (_, None) => return Err(self.cursor().expected("`case`")),
            }
        }
        self.leave(outer);
        Ok(Statement::Switch(value, cases))
    }

    fn declaration(&mut self, statements: &mut Vec<Statement>) -> Parsed<()> {
        let start = self.cursor().at;
        let specifiers = self.parser.specifiers()?;
        let words = &self.program.tokens[start..self.parser.cursor.at];
        let is_lasting = words
            .iter()
            .any(|word| matches!(self.program.text(word), "static" | "extern"));
        let mut is_first = true;
        while !self.cursor().eat(Symbol::SEMICOLON) {
            if !std::mem::take(&mut is_first) {
                self.cursor().expect(Symbol::COMMA)?;
            }
            let declarator = self.parser.declarator(&specifiers)?;
            let Some(name) = declarator.name else {
                return Err(self.cursor().expected("a name"));
            };
            if specifiers.is_typedef {
                // Drivers' macros, such as `as_uint`, name these types.
                if number_type(self.program.text(&name)).is_some() {
                    return Err(Problem::at(&name, "this hides a built-in type"));
                }
                self.parser.declare(&specifiers, &declarator);
                continue;
            }
            let has_value = self.cursor().eat(Symbol::ASSIGN);
            let (ty, value_at) = (self.completed(declarator.ty), self.cursor().at);
            let space = match ty.qualifiers.space.unwrap_or(Space::Private) {
                Space::Constant if has_value => Space::Constant,
                space @ (Space::Private | Space::Local) if !is_lasting => space,
                _ => {
                    return Err(Problem::at(
                        &name,
                        "the analysis does not model a variable that outlasts the kernel",
                    ));
                }
            };
            let variable = self.variable(name, &ty, space, declarator.attributes.aligned)?;
            self.introduce(name.sym, ty, &variable);
            let value = has_value.then(|| self.initializer()).transpose()?;
            if let (&Ty::Number(scalar, 1), true) = (&variable.ty, has_value && variable.is_const) {
                self.note_constant(name.sym, scalar, value_at);
            }
            statements.push(Statement::Declare(Declaration { variable, value }));
        }
        Ok(())
    }

    /// Compilers let a `const` integer with a constant value give the length of an array.
    fn note_constant(&mut self, name: Symbol, scalar: crate::Scalar, value_at: usize) {
        let end = std::mem::replace(&mut self.cursor().at, value_at);
        if scalar.range().is_some()
            && let Ok((integer, assumptions)) = self.parser.constant()
            && self.cursor().at == end
            && assumptions == Default::default()
        {
            self.parser.scope.declare(
                name,
                Meaning::Enumerator(Ok((integer.cast(scalar), assumptions))),
            );
        }
        self.cursor().at = end;
    }

    pub(super) fn initializer(&mut self) -> Parsed<Initializer> {
        if !self.cursor().eat(Symbol::OPEN_BRACE) {
            return self.assignment().map(Initializer::Single);
        }
        let mut entries = Vec::new();
        while !self.cursor().eat(Symbol::CLOSE_BRACE) {
            let mut field = None;
            if self.cursor().eat(Symbol::DOT) {
                field = Some(
                    self.program
                        .text(&self.cursor().expect_name("a member")?)
                        .into(),
                );
                self.cursor().expect(Symbol::ASSIGN)?;
            }
            entries.push((field, self.nested(Self::initializer)?));
            if !self.cursor().is_at(Symbol::CLOSE_BRACE) {
                self.cursor().expect(Symbol::COMMA)?;
            }
        }
        Ok(Initializer::List(entries))
    }
}
