//! Macro definitions, and a table of them that can be wound back to any token.

use std::rc::Rc;

use crate::limits;
use crate::text::{Kind, Problem, Symbol, SymbolMap, Symbols, Token};

/// A definition. The macros that the preprocessor computes, such as `__LINE__`, have an empty one.
#[derive(Default)]
pub(crate) struct Macro {
    /// How many parameters a function-like macro has, `...` included.
    pub(super) arity: Option<usize>,
    pub(super) variadic: bool,
    pub(super) computed: bool,
    pub(crate) body: Vec<Token>,
}

impl Macro {
    /// Reads what follows the name in a `#define`.
    pub(super) fn parse(name: &Token, rest: &[Token], symbols: &Symbols) -> Result<Self, Problem> {
        let mut definition = Self::default();
        let (mut params, mut body) = (Vec::new(), rest);
        if let [open, after @ ..] = rest
            && open.sym == Symbol::OPEN_PAREN
            && !open.has(Token::SPACE)
        {
            let Some(close) = after
                .iter()
                .position(|token| token.sym == Symbol::CLOSE_PAREN)
            else {
                return Err(Problem::at(
                    open,
                    "the parameters of this macro lack their `)`",
                ));
            };
            params = definition.parameters(open, &after[..close], symbols)?;
            definition.arity = Some(params.len());
            body = &after[close + 1..];
        }
        definition.body = body.to_vec();
        for token in definition.body.iter_mut().filter(|token| token.is_name()) {
            if let Some(index) = params.iter().position(|&param| param == token.sym) {
                (token.kind, token.sym) = (Kind::Param, Symbol(index as u32));
            }
        }
        let body = &definition.body;
        if let Some(paste) = [body.first(), body.last()]
            .into_iter()
            .flatten()
            .find(|end| is(end, Symbol::PASTE))
        {
            let name = symbols.text(name.sym);
            return Err(Problem::at(
                paste,
                format!("`##` cannot be at either end of `{name}`"),
            ));
        }
        for (index, token) in body.iter().enumerate() {
            let before_param = || {
                body.get(index + 1)
                    .is_some_and(|next| next.kind == Kind::Param)
            };
            if definition.arity.is_some() && is(token, Symbol::HASH) && !before_param() {
                return Err(Problem::at(
                    token,
                    "`#` must be followed by a parameter of the macro",
                ));
            }
        }
        Ok(definition)
    }

    fn parameters(
        &mut self,
        open: &Token,
        list: &[Token],
        symbols: &Symbols,
    ) -> Result<Vec<Symbol>, Problem> {
        let mut params = Vec::new();
        for param in list
            .split(|token| token.sym == Symbol::COMMA)
            .filter(|_| !list.is_empty())
        {
            let place = param.first().unwrap_or(open);
            if self.variadic {
                return Err(Problem::at(place, "no parameter can follow `...`"));
            }
            self.variadic = param
                .last()
                .is_some_and(|last| last.sym == Symbol::ELLIPSIS);
            let name = match &param[..param.len() - usize::from(self.variadic)] {
                [] if self.variadic => Symbol::VA_ARGS,
                [name] if name.is_name() => name.sym,
                _ => return Err(Problem::at(place, "expected the name of a macro parameter")),
            };
            if params.contains(&name) {
                let name = symbols.text(name);
                return Err(Problem::at(
                    place,
                    format!("the macro has two parameters named `{name}`"),
                ));
            }
            if params.len() == limits::PARAMETERS {
                let limit = limits::PARAMETERS;
                return Err(Problem::at(
                    place,
                    format!("the macro has more parameters than the limit of {limit}"),
                ));
            }
            params.push(name);
        }
        Ok(params)
    }
}

/// Whether a token of a macro's body is `symbol`, and not the parameter with that number.
pub(super) fn is(token: &Token, symbol: Symbol) -> bool {
    token.sym.0 == symbol.0 && !matches!(token.kind, Kind::Param)
}

/// What is known of a name.
#[derive(Clone, Default)]
pub(crate) struct Slot {
    pub(crate) definition: Option<Rc<Macro>>,
    /// Whether the user has defined or undefined it, so that the compiler has no say.
    pub(super) decided: bool,
    /// Whether it is being expanded.
    pub(super) busy: bool,
    /// Whether a branch that depends on the device defines or undefines it.
    pub(crate) varies: bool,
}

/// A `#define` or `#undef`. It holds the state that the table does not: the one before while it
/// is applied, and the one after while it is not.
struct Change {
    name: Symbol,
    /// How many tokens had been put out.
    time: usize,
    definition: Option<Rc<Macro>>,
    decided: bool,
}

/// The user's macros.
#[derive(Default)]
pub(crate) struct Macros {
    pub(crate) slots: SymbolMap<Slot>,
    changes: Vec<Change>,
    applied: usize,
    /// Every definition, also from branches that another device would take.
    pub(crate) ever: Vec<(Symbol, Rc<Macro>)>,
}

impl Macros {
    pub(super) fn set(
        &mut self,
        name: Symbol,
        definition: Option<Rc<Macro>>,
        decided: bool,
        time: usize,
    ) {
        self.ever
            .extend(definition.clone().map(|definition| (name, definition)));
        self.changes.push(Change {
            name,
            time,
            definition,
            decided,
        });
        self.wind(self.changes.len());
    }

    /// A point that [`forget_since`](Self::forget_since) can return to.
    pub(super) fn mark(&self) -> usize {
        self.changes.len()
    }

    pub(super) fn forget_since(&mut self, mark: usize) {
        self.wind(mark);
        self.changes.truncate(mark);
    }

    /// Makes the table what it was when the token at `index` was put out.
    pub(crate) fn seek(&mut self, index: usize) {
        self.wind(self.changes.partition_point(|change| change.time <= index));
    }

    fn wind(&mut self, target: usize) {
        while self.applied != target {
            let next = if self.applied < target {
                self.applied + 1
            } else {
                self.applied - 1
            };
            let change = &mut self.changes[next.min(self.applied)];
            let slot = self.slots.get_mut(change.name);
            std::mem::swap(&mut slot.definition, &mut change.definition);
            std::mem::swap(&mut slot.decided, &mut change.decided);
            self.applied = next;
        }
    }
}
