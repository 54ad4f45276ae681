//! What the grammar needs to know of a name: whether it is a keyword, a type, or something else.

use std::cell::RefCell;

use crate::text::{Symbol, SymbolMap, Symbols};
use crate::tree::{Alias, Space, Ty, Type, Word};
use crate::{ImageAccess, ImageShape, Scalar};

/// What a declaration makes of a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// After a vector's name in parentheses, a list is its lanes.
    Type {
        is_vector: bool,
    },
    Other,
}

/// What the language makes of a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    None,
    Word(Word),
    Attribute,
    Tagged,
    Typeof,
    KernelMacro,
    /// A type whose name nothing else can take.
    Type,
    /// A type that the compiler's header declares.
    Typedef {
        is_vector: bool,
    },
    /// `sizeof` or one of its kin.
    Measure,
    Assertion,
    /// A word of a statement, or a truth.
    Reserved,
}

/// The names in force.
pub(super) struct Names<'a> {
    symbols: &'a Symbols,
    keywords: RefCell<SymbolMap<Option<Keyword>>>,
    /// Each with the token from which it holds, since bodies are read after the whole file.
    file: SymbolMap<Option<(usize, Class)>>,
    local: SymbolMap<Option<Class>>,
    /// For each open block, what its declarations hide.
    blocks: Vec<Vec<(Symbol, Option<Class>)>>,
    outer: &'a dyn Fn(Symbol) -> Option<Class>,
}

impl<'a> Names<'a> {
    pub(super) fn new(symbols: &'a Symbols, outer: &'a dyn Fn(Symbol) -> Option<Class>) -> Self {
        Self {
            symbols,
            keywords: RefCell::default(),
            file: SymbolMap::default(),
            local: SymbolMap::default(),
            blocks: Vec::new(),
            outer,
        }
    }

    pub(super) fn keyword(&self, name: Symbol) -> Keyword {
        let mut keywords = self.keywords.borrow_mut();
        match keywords.get_mut(name) {
            Some(keyword) => *keyword,
            unknown => *unknown.insert(keyword(self.symbols.text(name))),
        }
    }

    /// What a name is at the token of this index, if anything declares it.
    pub(super) fn class(&self, name: Symbol, at: usize) -> Option<Class> {
        match (*self.local.get(name), *self.file.get(name)) {
            (Some(class), _) => Some(class),
            (_, Some((since, class))) if since <= at => Some(class),
            _ => (self.outer)(name).or(match self.keyword(name) {
                Keyword::Type => Some(Class::Type { is_vector: false }),
                Keyword::Typedef { is_vector } => Some(Class::Type { is_vector }),
                _ => None,
            }),
        }
    }

    pub(super) fn declare(&mut self, name: Symbol, class: Class, at: usize) {
        match self.blocks.last_mut() {
            Some(block) => block.push((name, self.local.get_mut(name).replace(class))),
            None => self.file.get_mut(name).get_or_insert((at, class)).1 = class,
        }
    }

    /// Starts a block, and returns what [`leave`](Self::leave) takes to end it.
    pub(super) fn enter(&mut self) -> usize {
        self.blocks.push(Vec::new());
        self.blocks.len() - 1
    }

    /// Ends blocks until so many are open.
    pub(super) fn leave(&mut self, depth: usize) {
        for (name, hidden) in self.blocks.drain(depth..).flatten().rev() {
            *self.local.get_mut(name) = hidden;
        }
    }
}

fn keyword(text: &str) -> Keyword {
    Keyword::Word(match text.strip_prefix("__").unwrap_or(text) {
        "global" => Word::Space(Space::Global),
        "constant" => Word::Space(Space::Constant),
        "local" => Word::Space(Space::Local),
        "private" => Word::Space(Space::Private),
        "generic" => Word::Space(Space::Generic),
        "read_only" => Word::Access(ImageAccess::ReadOnly),
        "write_only" => Word::Access(ImageAccess::WriteOnly),
        "read_write" => Word::Access(ImageAccess::ReadWrite),
        "kernel" => Word::Kernel,
        "kernel_exec" => return Keyword::KernelMacro,
        _ => match text {
            "const" | "__const" | "__const__" => Word::Const,
            "volatile" | "__volatile" | "__volatile__" => Word::Volatile,
            "restrict" | "__restrict" | "__restrict__" => Word::Restrict,
            "inline" | "__inline" | "__inline__" => Word::Inline,
            "static" => Word::Static,
            "extern" => Word::Extern,
            "register" | "auto" => Word::Automatic,
            "__extension__" => Word::Idle,
            "typedef" => Word::Typedef,
            "signed" | "unsigned" | "char" | "short" | "int" | "long" => Word::Integer,
            "__attribute__" | "__attribute" => return Keyword::Attribute,
            "struct" | "union" | "enum" => return Keyword::Tagged,
            "__typeof__" | "__typeof" => return Keyword::Typeof,
            "_Static_assert" => return Keyword::Assertion,
            "void" | "bool" | "_Bool" | "half" | "float" | "double" => return Keyword::Type,
            "sizeof" | "vec_step" | "__alignof__" | "__alignof" | "_Alignof" => {
                return Keyword::Measure;
            }
            "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "goto"
            | "break" | "continue" | "return" | "true" | "false" => return Keyword::Reserved,
            _ => {
                return match builtin_type(text).map(|found| found.ty) {
                    None => Keyword::None,
                    Some(Ty::Image(..)) => Keyword::Type,
                    Some(ty) => Keyword::Typedef {
                        is_vector: ty.is_vector(),
                    },
                };
            }
        },
    })
}

const OPAQUE: [&str; 11] = [
    "event_t",
    "clk_event_t",
    "queue_t",
    "ndrange_t",
    "reserve_id_t",
    "image2d_depth_t",
    "image2d_array_depth_t",
    "image2d_msaa_t",
    "image2d_array_msaa_t",
    "image2d_msaa_depth_t",
    "image2d_array_msaa_depth_t",
];

/// The built-in type of this name.
pub(crate) fn builtin_type(name: &str) -> Option<Type> {
    let sized = |name, scalar| Type {
        alias: Alias::Size(name),
        ..Type::new(Ty::Number(scalar, 1))
    };
    Some(Type::new(match name {
        "void" => Ty::Void,
        "bool" | "_Bool" => Ty::Bool,
        "size_t" | "atomic_size_t" => return Some(sized("size_t", Scalar::Ulong)),
        "uintptr_t" | "atomic_uintptr_t" => return Some(sized("uintptr_t", Scalar::Ulong)),
        "ptrdiff_t" | "atomic_ptrdiff_t" => return Some(sized("ptrdiff_t", Scalar::Long)),
        "intptr_t" | "atomic_intptr_t" => return Some(sized("intptr_t", Scalar::Long)),
        "sampler_t" => Ty::Sampler,
        "cl_mem_fence_flags" | "memory_order" | "memory_scope" | "atomic_uint" => {
            Ty::Number(Scalar::Uint, 1)
        }
        "atomic_int" | "atomic_flag" => Ty::INT,
        "atomic_long" => Ty::Number(Scalar::Long, 1),
        "atomic_ulong" => Ty::SIZE,
        "atomic_float" => Ty::Number(Scalar::Float, 1),
        "atomic_double" => Ty::Number(Scalar::Double, 1),
        _ if name.ends_with("_t") => match ImageShape::ALL
            .into_iter()
            .find(|shape| shape.name() == name)
        {
            Some(shape) => Ty::Image(shape, ImageAccess::ReadOnly),
            None => Ty::Opaque(OPAQUE.into_iter().find(|known| *known == name)?),
        },
        _ => Scalar::with_lanes(name).map(|(scalar, lanes)| Ty::Number(scalar, lanes))?,
    }))
}
