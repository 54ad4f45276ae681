//! The state of typing, and its walk over the items of a program.

use std::collections::HashSet;

use super::scope::{Entity, Scope};
use crate::device::{Builtin as Macro, Compiler};
use crate::limits;
use crate::text::{Problem, Symbol, SymbolMap, Symbols, Token};
use crate::tree::{ItemFacts, ItemId, ItemKind, Space, Tree, Ty, Type, Typed, Typing};

/// How many unknown names of one program get a search for the nearest known one.
const SUGGESTIONS: usize = 200;

/// What differs between the compilers and options that a program may be built with.
#[derive(Clone)]
pub(crate) struct Dialect {
    pub(crate) compiler: Compiler,
    /// Whether a pointer that names no address space is generic, and whether it may be private.
    pub(super) has_generic: bool,
    pub(super) may_lack_generic: bool,
    /// Whether the version has no such pointers, whatever a driver makes of them.
    pub(super) is_before_generic: bool,
    pub(super) has_single_constants: bool,
}

impl Dialect {
    /// A device that has been asked may have any default version, so `is_for_device` allows all.
    pub(crate) fn new(compiler: Compiler, options: &str, is_for_device: bool) -> Self {
        let version = match compiler.lookup("__OPENCL_C_VERSION__") {
            Some(Macro::Assumed(version)) => version.value,
            _ => 120,
        };
        Self {
            compiler,
            has_generic: version >= 200 || is_for_device,
            may_lack_generic: version != 200,
            is_before_generic: version < 200,
            has_single_constants: options
                .split_whitespace()
                .any(|option| option == "-cl-single-precision-constant"),
        }
    }

    /// Where a pointer that names no address space points.
    pub(super) fn default_space(&self) -> Space {
        if self.has_generic {
            Space::Generic
        } else {
            Space::Private
        }
    }
}

/// The types of a program, and the names in force at its end.
pub(crate) fn check(tree: &Tree, symbols: &Symbols, dialect: &Dialect) -> (Typing, Scope) {
    let mut scope = Scope::new();
    let mut checker = Checker::new(tree, symbols, dialect, &mut scope);
    for index in 0..tree.items.len() {
        checker.item(ItemId(index));
        let facts = std::mem::take(&mut checker.facts);
        checker.typing.items.push(facts);
    }
    let mut typing = checker.typing;
    typing.conditions.clone_from(&scope.conditions);
    (typing, scope)
}

pub(super) struct Checker<'a> {
    pub(super) tree: &'a Tree,
    pub(super) symbols: &'a Symbols,
    pub(super) dialect: &'a Dialect,
    pub(super) scope: &'a mut Scope,
    pub(super) typing: Typing,
    /// Those of the item at hand.
    pub(super) facts: ItemFacts,
    pub(super) function: Function,
    /// For each name and tag, the last item that used it, plus one.
    used_by: SymbolMap<[usize; 2]>,
    /// Whether a type is being read within parentheses, and whether it is only measured.
    pub(super) is_in_parentheses: bool,
    pub(super) is_measured: bool,
    /// The first token of the declaration at file scope, until a struct or an enum claims it.
    pub(super) declared_at: Option<usize>,
    /// Whether the program can be built only where there is `double`.
    pub(super) names_double: bool,
    pub(super) enables_half: bool,
    pub(super) suggestions_left: usize,
    /// The kernels that have been declared.
    pub(super) kernels: HashSet<Symbol>,
    /// The enumerators of each enum that `int` cannot hold.
    pub(super) wide_enumerators: HashSet<Symbol>,
}

/// The function whose body is being typed.
#[derive(Default)]
pub(super) struct Function {
    pub(super) result: Option<Ty>,
    pub(super) is_kernel: bool,
    pub(super) loops: usize,
    /// For each open `switch`: its type, its values so far, and whether it has a `default`.
    pub(super) switches: Vec<(Ty, HashSet<i128>, bool)>,
    pub(super) labels: HashSet<Symbol>,
    pub(super) gotos: Vec<Token>,
    /// The names that a statement which was not understood may have declared, or that were reported.
    pub(super) excused: HashSet<Symbol>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(
        tree: &'a Tree,
        symbols: &'a Symbols,
        dialect: &'a Dialect,
        scope: &'a mut Scope,
    ) -> Self {
        let doubles = [
            "double", "double2", "double3", "double4", "double8", "double16",
        ];
        let enables = |text: &str| text.contains("cl_khr_fp16") || text.contains(" all");
        Self {
            tree,
            symbols,
            dialect,
            scope,
            typing: Typing {
                exprs: vec![Typed::UNKNOWN; tree.exprs.len()],
                declarators: vec![None; tree.declarators.len()],
                ..Typing::default()
            },
            facts: ItemFacts::default(),
            function: Function::default(),
            used_by: SymbolMap::default(),
            is_in_parentheses: false,
            is_measured: false,
            declared_at: None,
            names_double: tree
                .declarations
                .iter()
                .any(|each| doubles.contains(&symbols.text(each.at.sym))),
            enables_half: tree.pragmas.iter().any(|pragma| enables(&pragma.text)),
            suggestions_left: SUGGESTIONS,
            kernels: HashSet::new(),
            wide_enumerators: HashSet::new(),
        }
    }

    fn item(&mut self, id: ItemId) {
        let item = &self.tree[id];
        self.function = Function::default();
        match &item.kind {
            ItemKind::Pragma(_) => return,
            ItemKind::Declaration(declaration) => self.declaration(*declaration, false),
            ItemKind::Function(declaration, body) => {
                self.declaration(*declaration, true);
                if let Some(body) = body {
                    self.body(*declaration, body);
                }
            }
            ItemKind::Assertion(assertion) => self.assertion(assertion),
            ItemKind::Unparsed {
                problem,
                types,
                others,
            } => {
                self.report(Problem::clone(problem));
                for name in types {
                    self.declare(
                        name,
                        Entity::Typedef(Type::new(Ty::Unknown(Some(problem.clone())))),
                    );
                }
                for name in others {
                    self.declare(
                        name,
                        self.scope
                            .lookup(name.sym)
                            .cloned()
                            .unwrap_or(Entity::Unknown),
                    );
                }
            }
        }
        self.pragmas(item);
    }

    pub(super) fn text(&self, token: &Token) -> &'a str {
        self.symbols.text(token.sym)
    }

    /// Notes a problem of the item at hand. Only so many of each verdict are kept.
    pub(super) fn report(&mut self, problem: Problem) {
        let problems = &mut self.facts.problems;
        let alike = problems.iter().filter(|old| old.verdict == problem.verdict);
        let is_kept = alike.count() <= limits::ERRORS;
        if is_kept && problems.last() != Some(&problem) {
            problems.push(problem);
        }
    }

    /// Reports a mistake, and gives what stands for the expression that has it.
    pub(super) fn invalid(&mut self, at: &Token, message: impl Into<String>) -> Typed {
        self.report(Problem::at(at, message));
        Typed::UNKNOWN
    }

    pub(super) fn unportable(&mut self, at: &Token, message: impl Into<String>) {
        self.report(Problem::at(at, message).unportable());
    }

    pub(super) fn unmodelled(&mut self, at: &Token, what: &str) -> Typed {
        self.report(Problem::at(at, format!("the analysis does not model {what}")).unmodelled());
        Typed::UNKNOWN
    }

    /// Reports a problem, and gives the type that carries it to whatever uses this one.
    pub(super) fn spoilt(&mut self, problem: Problem) -> Type {
        self.report(problem.clone());
        Type::new(Ty::Unknown(Some(problem.into())))
    }

    /// Notes that the item at hand needs whatever declares a name or a tag at file scope.
    pub(super) fn uses(&mut self, name: Symbol, is_tag: bool) {
        let stamp = self.typing.items.len() + 1;
        if std::mem::replace(&mut self.used_by.get_mut(name)[usize::from(is_tag)], stamp) != stamp {
            self.facts.uses.push((name, is_tag));
        }
    }

    /// Notes that the item at hand declares a name or a tag, if no block is open.
    pub(super) fn provides(&mut self, name: Symbol, is_tag: bool) {
        if self.scope.depth() == 0 {
            let item = ItemId(self.typing.items.len());
            let items = &mut self.typing.declared_by.get_mut(name)[usize::from(is_tag)];
            items.extend((items.last() != Some(&item)).then_some(item));
            self.uses(name, is_tag);
        }
    }

    pub(super) fn declare(&mut self, name: &Token, entity: Entity) {
        self.provides(name.sym, false);
        self.scope.declare(name.sym, entity);
    }
}
