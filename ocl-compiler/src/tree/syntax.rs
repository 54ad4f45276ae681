//! The nodes of a program. Each has the token that messages point at, which knows both where it was
//! written and where the macro that made it was used.

use std::ops::{Index, IndexMut, Range};
use std::rc::Rc;

use super::types::Space;
use crate::ImageAccess;
use crate::contract::{Binary, Unary};
use crate::text::{Problem, Token};

/// Something that lives in one of a tree's arenas.
pub(crate) trait Node {
    type Id;

    fn add_to(self, tree: &mut Tree) -> Self::Id;
}

macro_rules! arenas {
    ($($field:ident: $id:ident => $node:ident,)*) => {
        /// The nodes of one program. A node comes after its children.
        #[derive(Clone, Default)]
        pub(crate) struct Tree {
            $(pub(crate) $field: Vec<$node>,)*
        }

        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub(crate) struct $id(pub(crate) usize);

            impl Node for $node {
                type Id = $id;

                fn add_to(self, tree: &mut Tree) -> $id {
                    tree.$field.push(self);
                    $id(tree.$field.len() - 1)
                }
            }

            impl Index<$id> for Tree {
                type Output = $node;

                fn index(&self, id: $id) -> &$node {
                    &self.$field.as_slice()[id.0]
                }
            }

            impl IndexMut<$id> for Tree {
                fn index_mut(&mut self, id: $id) -> &mut $node {
                    &mut self.$field.as_mut_slice()[id.0]
                }
            }
        )*
    };
}

arenas! {
    items: ItemId => Item,
    pragmas: PragmaId => Pragma,
    declarations: DeclarationId => Declaration,
    declarators: DeclaratorId => Declarator,
    statements: StatementId => Statement,
    exprs: ExprId => Expr,
}

/// Something at file scope.
#[derive(Clone)]
pub(crate) struct Item {
    pub(crate) kind: ItemKind,
    /// The program's tokens that it was read from.
    pub(crate) tokens: Range<usize>,
    /// The pragmas among those tokens, or the one that it is.
    pub(crate) pragmas: Range<usize>,
}

#[derive(Clone)]
pub(crate) enum ItemKind {
    Pragma(PragmaId),
    Declaration(DeclarationId),
    /// A declaration with one declarator, and its body if that was wanted.
    Function(DeclarationId, Option<Body>),
    Assertion(Assertion),
    /// What was not understood, with the names that it may declare as types and as other things.
    Unparsed {
        problem: Rc<Problem>,
        types: Vec<Token>,
        others: Vec<Token>,
    },
}

/// A function's block, and the stretches of the arenas that hold all of it.
#[derive(Clone)]
pub(crate) struct Body {
    pub(crate) block: StatementId,
    pub(crate) statements: Range<usize>,
    pub(crate) exprs: Range<usize>,
    pub(crate) declarators: Range<usize>,
}

#[derive(Clone)]
pub(crate) struct Pragma {
    pub(crate) at: Token,
    /// The index of the token that it precedes.
    pub(crate) index: usize,
    /// What follows `#pragma`.
    pub(crate) text: Rc<str>,
    /// The same as it was read, unless it packs.
    pub(crate) tokens: Rc<[Token]>,
    pub(crate) kind: PragmaKind,
}

/// What a pragma does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PragmaKind {
    /// Limits the alignment of members from here on.
    Pack(Option<usize>),
    /// Turns an extension or a warning on or off from here on, past the end of any block.
    Switch,
    /// Sets how floats are computed, to the end of its block.
    FloatingPoint,
    /// Advises on the loop that follows.
    Loop,
    /// May change the code after it in a way that is not modelled.
    Potent,
    /// Nothing, as far as is known.
    Unknown,
}

/// `_Static_assert`.
#[derive(Clone)]
pub(crate) struct Assertion {
    pub(crate) at: Token,
    pub(crate) arguments: Vec<ExprId>,
}

/// A declaration, a member, a parameter, or the name of a type, which has one nameless declarator.
#[derive(Clone)]
pub(crate) struct Declaration {
    pub(crate) specifiers: Vec<Specifier>,
    pub(crate) declarators: Vec<DeclaratorId>,
    /// The token that names its type, or else its first.
    pub(crate) at: Token,
    /// The index of its first token.
    pub(crate) start: usize,
}

#[derive(Clone)]
pub(crate) enum Specifier {
    Word(Word, Token),
    /// A built-in type, a typedef, or a name that stands where a type must.
    Named(Token),
    Attributes(Attributes),
    Tagged(Box<TaggedSpecifier>),
    Typeof(Token, Operand),
    /// One of the compiler's macros for `kernel` and its attributes.
    KernelMacro(Vec<Token>),
}

impl Specifier {
    /// Has it only name a type that it defines, if that has a tag.
    pub(crate) fn forget_definition(&mut self) {
        if let Self::Tagged(tagged) = self
            && tagged.tag.is_some()
        {
            (tagged.body, tagged.before, tagged.after) = (None, Vec::new(), Vec::new());
        }
    }
}

/// A keyword among the specifiers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Word {
    Const,
    Volatile,
    Restrict,
    Space(Space),
    Access(ImageAccess),
    Static,
    Extern,
    /// `auto` or `register`.
    Automatic,
    Inline,
    /// `__extension__`.
    Idle,
    Typedef,
    Kernel,
    /// One of the words that combine into an integer type.
    Integer,
}

/// One `__attribute__((…))`.
#[derive(Clone)]
pub(crate) struct Attributes {
    pub(crate) at: Token,
    pub(crate) list: Vec<Attribute>,
}

#[derive(Clone)]
pub(crate) struct Attribute {
    pub(crate) name: Token,
    pub(crate) arguments: Arguments,
}

impl Attribute {
    /// What a compiler takes a name for: `__packed__` is `packed`, and `_packed` is not.
    pub(crate) fn plain(name: &str) -> &str {
        let inner = name
            .strip_prefix("__")
            .and_then(|rest| rest.strip_suffix("__"));
        inner.unwrap_or(name)
    }
}

#[derive(Clone)]
pub(crate) enum Arguments {
    None,
    Values(Vec<ExprId>),
    Type(DeclarationId),
    /// Those of an attribute that is not known, with their parentheses.
    Verbatim(Vec<Token>),
}

/// From `struct`, `union` or `enum` on.
#[derive(Clone)]
pub(crate) struct TaggedSpecifier {
    pub(crate) keyword: Token,
    pub(crate) before: Vec<Attributes>,
    pub(crate) tag: Option<Token>,
    pub(crate) body: Option<TaggedBody>,
    pub(crate) after: Vec<Attributes>,
}

#[derive(Clone)]
pub(crate) struct TaggedBody {
    pub(crate) entries: Vec<Entry>,
    /// The limit that `#pragma pack` sets at its start.
    pub(crate) pack: Option<usize>,
    /// Whether such a pragma stands amid its declaration, where the tree has no place for it.
    pub(crate) has_stray_pack: bool,
    /// Why the rest of it could not be read.
    pub(crate) problem: Option<Rc<Problem>>,
}

#[derive(Clone)]
pub(crate) enum Entry {
    Members(DeclarationId),
    Enumerator(Token, Vec<Attributes>, Option<ExprId>),
    Assertion(Assertion),
    Pragma(PragmaId),
}

/// One declared thing.
#[derive(Clone)]
pub(crate) struct Declarator {
    pub(crate) name: Option<Token>,
    /// The index of its name, or of the token before which a name would stand.
    pub(crate) name_at: usize,
    /// From its first token to its initializer.
    pub(crate) tokens: Range<usize>,
    /// The outermost first. Each further one is in parentheses within the one before.
    pub(crate) layers: Vec<Layer>,
    pub(crate) initializer: Option<Initializer>,
}

/// What stands around a name, or around the parentheses that hold it.
#[derive(Clone, Default)]
pub(crate) struct Layer {
    pub(crate) before: Vec<Attributes>,
    /// Each `*`, with its qualifiers.
    pub(crate) pointers: Vec<(Token, Vec<Specifier>)>,
    pub(crate) suffixes: Vec<Suffix>,
    pub(crate) after: Vec<Attributes>,
}

#[derive(Clone)]
pub(crate) enum Suffix {
    Array {
        at: Token,
        qualifiers: Vec<Specifier>,
        len: Option<ExprId>,
    },
    Function(Parameters),
}

#[derive(Clone)]
pub(crate) struct Parameters {
    pub(crate) at: Token,
    /// It is empty for `(void)`.
    pub(crate) list: Vec<DeclarationId>,
    pub(crate) says_void: bool,
    pub(crate) ellipsis: Option<Token>,
    /// The tokens between the parentheses.
    pub(crate) tokens: Range<usize>,
}

#[derive(Clone)]
pub(crate) enum Initializer {
    Single(ExprId),
    List(Token, Vec<(Vec<Designator>, Initializer)>),
    /// Braces whose contents no stage wanted.
    Skipped,
}

#[derive(Clone, Copy)]
pub(crate) enum Designator {
    Member(Token),
    /// An index, or the first and last of GNU C's range.
    Index(ExprId, Option<ExprId>),
}

#[derive(Clone)]
pub(crate) struct Statement {
    pub(crate) at: Token,
    pub(crate) kind: StatementKind,
}

#[derive(Clone)]
pub(crate) enum StatementKind {
    Empty,
    Declare(DeclarationId),
    Evaluate(ExprId),
    /// With its closing brace.
    Block(Vec<StatementId>, Token),
    /// Each `if` of an `else if` chain, and the last `else`. A flat list keeps long chains off the stack.
    If(Vec<Branch>, Option<StatementId>),
    Loop(Loop),
    Switch(ExprId, StatementId),
    /// A statement after labels, attributes or pragmas.
    Prefixed(Vec<Prefix>, StatementId),
    Goto(Token),
    Break,
    Continue,
    Return(Option<ExprId>),
    Pragma(PragmaId),
    Assertion(Assertion),
    /// Inline assembly, without its `;`.
    Assembly(Vec<Token>),
    /// What could not be read, and the names in it.
    Unparsed(Rc<Problem>, Vec<Token>),
}

#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub(crate) at: Token,
    pub(crate) test: ExprId,
    pub(crate) body: StatementId,
}

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub(crate) form: LoopForm,
    pub(crate) test: Option<ExprId>,
    pub(crate) step: Option<ExprId>,
    pub(crate) body: StatementId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LoopForm {
    /// With its first clause.
    For(StatementId),
    While,
    Do,
}

#[derive(Clone)]
pub(crate) enum Prefix {
    Label(Token),
    /// A value, or the first and last of GNU C's range.
    Case(Token, ExprId, Option<ExprId>),
    Default(Token),
    Attributes(Attributes),
    Pragma(PragmaId),
    /// The use of a macro that a pass defines as a pragma.
    Macro(Token),
}

#[derive(Clone)]
pub(crate) struct Expr {
    /// Its operator, or where it starts if that follows its operand.
    pub(crate) at: Token,
    pub(crate) kind: ExprKind,
}

#[derive(Clone)]
pub(crate) enum ExprKind {
    /// A number or a character. It keeps its spelling, and so its exact value.
    Literal,
    Strings(Vec<Token>),
    Name,
    Paren(ExprId),
    Plus(ExprId),
    Unary(Unary, ExprId),
    Deref(ExprId),
    AddressOf(ExprId),
    /// `++` or `--`.
    Step {
        op: Binary,
        target: ExprId,
        is_postfix: bool,
    },
    /// Walk these with [`Tree::chain`], since their left sides nest without limit.
    Binary(Binary, ExprId, ExprId),
    Assign(Option<Binary>, ExprId, ExprId),
    /// `?:`, whose middle GNU C may leave out.
    Select(ExprId, Option<ExprId>, ExprId),
    Comma(Vec<ExprId>),
    Cast(DeclarationId, ExprId),
    /// `(int2)(a, b)`.
    Vector(DeclarationId, Vec<ExprId>),
    /// `(point){a, b}`. The declarator holds the initializer.
    Compound(DeclarationId),
    /// `sizeof` or one of its kin.
    Measure(Operand),
    Index(ExprId, ExprId),
    Member {
        whole: ExprId,
        name: Token,
        is_arrow: bool,
    },
    Call(ExprId, Vec<ExprId>),
    /// `({ … })`.
    Block(StatementId),
    /// A compiler's own form, such as one that takes a type as an argument.
    Verbatim(Vec<Token>),
    Unparsed(Rc<Problem>),
}

#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Type(DeclarationId),
    Value(ExprId),
}

/// One binary operator of a chain.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    /// The node that has the result so far.
    pub(crate) id: ExprId,
    pub(crate) op: Binary,
    pub(crate) at: Token,
    pub(crate) right: ExprId,
}

impl Tree {
    /// The leftmost operand of an expression, and the operators that are applied to it in turn.
    pub(crate) fn chain(&self, mut id: ExprId) -> (ExprId, Vec<Link>) {
        let mut links = Vec::new();
        while let Expr {
            at,
            kind: ExprKind::Binary(op, left, right),
        } = self[id]
        {
            links.push(Link { id, op, at, right });
            id = left;
        }
        links.reverse();
        (id, links)
    }

    pub(crate) fn without_parens(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Paren(inner) = self[id].kind {
            id = inner;
        }
        id
    }

    /// The token of an expression, which for a call is the function's name, also within parentheses.
    pub(crate) fn token_of(&self, id: ExprId) -> Token {
        match self[id].kind {
            ExprKind::Call(callee, _) => self[self.without_parens(callee)].at,
            _ => self[id].at,
        }
    }

    /// The only declarator of a function's definition, a parameter or the name of a type.
    pub(crate) fn sole(&self, declaration: DeclarationId) -> DeclaratorId {
        self[declaration].declarators[0]
    }
}

impl Declaration {
    pub(crate) fn says(&self, wanted: Word) -> bool {
        self.specifiers.iter().any(|specifier| match specifier {
            Specifier::Word(word, _) => *word == wanted,
            Specifier::KernelMacro(_) => wanted == Word::Kernel,
            _ => false,
        })
    }
}

impl Declarator {
    /// The layer that has the last word on what the name is.
    fn deciding_layer(&self) -> Option<usize> {
        let decides = |layer: &Layer| !layer.pointers.is_empty() || !layer.suffixes.is_empty();
        self.layers.iter().rposition(decides)
    }

    /// Whether it has the type of its specifiers.
    pub(crate) fn is_plain(&self) -> bool {
        self.deciding_layer().is_none()
    }

    /// Its parameters, if it declares a function.
    pub(crate) fn parameters(&self) -> Option<&Parameters> {
        match self.layers[self.deciding_layer()?].suffixes.first()? {
            Suffix::Function(parameters) => Some(parameters),
            Suffix::Array { .. } => None,
        }
    }

    /// The suffix that makes it an array or a function, if it is one.
    pub(crate) fn outermost_suffix_mut(&mut self) -> Option<&mut Suffix> {
        let layer = self.deciding_layer()?;
        self.layers[layer].suffixes.first_mut()
    }

    /// Has it declare what it returns, if it declares a function.
    pub(crate) fn drop_parameters(&mut self) {
        if let Some(layer) = self.parameters().and(self.deciding_layer()) {
            self.layers[layer].suffixes.remove(0);
        }
    }

    pub(crate) fn parameters_mut(&mut self) -> Option<&mut Parameters> {
        match self.outermost_suffix_mut()? {
            Suffix::Function(parameters) => Some(parameters),
            Suffix::Array { .. } => None,
        }
    }
}
