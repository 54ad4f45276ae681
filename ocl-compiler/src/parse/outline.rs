//! Where the declarations at file scope lie among the tokens.

use std::ops::Range;
use std::rc::Rc;

use super::brackets::Brackets;
use crate::text::{Problem, Symbol, SymbolMap, Token};
use crate::tree::{DeclarationId, DeclaratorId, ItemId};

/// A function's prototype or definition.
pub(crate) struct Function {
    pub(crate) name: Token,
    pub(crate) item: ItemId,
    /// Its nodes, unless only its brackets could be made out.
    pub(crate) nodes: Option<(DeclarationId, DeclaratorId)>,
    pub(crate) is_kernel: bool,
    pub(crate) specifiers: Range<usize>,
    pub(crate) declarator: Range<usize>,
    /// The index of its name.
    pub(crate) name_at: usize,
    /// The tokens between the parentheses.
    pub(crate) list: Range<usize>,
    /// With its braces.
    pub(crate) body: Option<Range<usize>>,
}

impl Function {
    pub(crate) fn tokens(&self) -> Range<usize> {
        self.specifiers.start..self.body.as_ref().unwrap_or(&self.declarator).end
    }
}

/// A declaration that was not understood.
pub(crate) struct Unparsed {
    pub(crate) tokens: Range<usize>,
    /// The name before its first parameter list.
    pub(crate) function: Option<Token>,
    pub(crate) is_kernel: bool,
    /// Whether no compiler could read it, whatever extensions it has.
    pub(crate) is_malformed: bool,
    pub(crate) problem: Rc<Problem>,
}

/// The functions of a program, and what was not understood, in source order.
#[derive(Default)]
pub(crate) struct Outline {
    pub(crate) functions: Vec<Function>,
    pub(crate) unparsed: Vec<Unparsed>,
    /// For each name, the indices of its prototypes and definitions in `functions`.
    pub(crate) functions_named: SymbolMap<Vec<usize>>,
    /// For each typedef, tag and variable, the tokens that give it its type.
    pub(crate) types_named: SymbolMap<Vec<Range<usize>>>,
    /// The definitions alone, and whether any declaration says `kernel`.
    defined: SymbolMap<(Vec<usize>, bool)>,
    pub(super) brackets: Brackets,
}

impl Outline {
    /// The index of the bracket that closes the one at `open`.
    pub(crate) fn closer(&self, open: usize) -> Option<usize> {
        self.brackets.closer(open)
    }

    /// The function whose tokens include the one at `index`.
    pub(crate) fn function_at(&self, index: usize) -> Option<usize> {
        let after = self
            .functions
            .partition_point(|function| function.specifiers.start <= index);
        after
            .checked_sub(1)
            .filter(|&found| self.functions[found].tokens().contains(&index))
    }

    /// The definitions of a function, of which an overloaded one has several.
    pub(crate) fn definitions(&self, name: Symbol) -> impl Iterator<Item = &Function> {
        self.defined
            .get(name)
            .0
            .iter()
            .map(|&index| &self.functions[index])
    }

    /// Whether a prototype or a definition makes the function a kernel.
    pub(crate) fn is_kernel(&self, name: Symbol) -> bool {
        self.defined.get(name).1
    }

    pub(super) fn add_function(&mut self, function: Function) {
        self.functions_named
            .get_mut(function.name.sym)
            .push(self.functions.len());
        let (definitions, is_kernel) = self.defined.get_mut(function.name.sym);
        definitions.extend(function.body.is_some().then_some(self.functions.len()));
        *is_kernel |= function.is_kernel;
        self.functions.push(function);
    }
}
