//! Declaration specifiers: the type, qualifiers and storage that start a declaration, in any order.

use super::attributes::Attributes;
use super::ctype::{Qualifiers, builtin_type};
use super::{CType, Meaning, Parser, Scope, Shape, Space};
use crate::expression::Reader;
use crate::text::{Problem, Symbol, Symbols, Token};
use crate::{ImageAccess, Scalar};

/// What the declarators of one declaration share.
#[derive(Clone, Debug)]
pub(crate) struct Specifiers {
    pub(crate) ty: CType,
    /// The index of the token that names the type.
    pub(crate) type_at: usize,
    pub(crate) is_typedef: bool,
    pub(crate) is_kernel: bool,
    pub(crate) attributes: Attributes,
}

/// A keyword among the specifiers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Word {
    Const,
    Volatile,
    Restrict,
    Space(Space),
    Access(ImageAccess),
    /// Such as `static` and `inline`, which change nothing that the host sees.
    Idle,
    Typedef,
    Kernel,
    Attribute,
    Tagged,
    /// One of the words that combine into an integer type.
    Integer,
    Typeof,
}

fn word(text: &str) -> Option<Word> {
    Some(match text.strip_prefix("__").unwrap_or(text) {
        "const" | "const__" => Word::Const,
        "volatile" | "volatile__" => Word::Volatile,
        "global" => Word::Space(Space::Global),
        "constant" => Word::Space(Space::Constant),
        "local" => Word::Space(Space::Local),
        "private" => Word::Space(Space::Private),
        "generic" => Word::Space(Space::Generic),
        "read_only" => Word::Access(ImageAccess::ReadOnly),
        "write_only" => Word::Access(ImageAccess::WriteOnly),
        "read_write" => Word::Access(ImageAccess::ReadWrite),
        "restrict" | "restrict__" => Word::Restrict,
        "inline" | "inline__" | "static" | "extern" | "register" | "auto" | "extension__" => {
            Word::Idle
        }
        "kernel" | "kernel_exec" => Word::Kernel,
        _ => match text {
            "typedef" => Word::Typedef,
            "__attribute__" | "__attribute" => Word::Attribute,
            "struct" | "union" | "enum" => Word::Tagged,
            "signed" | "unsigned" | "char" | "short" | "int" | "long" => Word::Integer,
            "__typeof__" | "__typeof" => Word::Typeof,
            _ => return None,
        },
    })
}

impl Parser<'_> {
    /// Whether a token can start a declaration or a type name.
    pub(crate) fn starts_type(&self, token: &Token) -> bool {
        token.is_name()
            && (word(self.cursor.symbols.text(token.sym)).is_some()
                || self.named_type(token).is_some())
    }

    fn named_type(&self, token: &Token) -> Option<CType> {
        match self.scope.lookup(token.sym) {
            Some(Meaning::Typedef(ty)) => Some(ty.clone()),
            Some(_) => None,
            None => builtin_type(self.cursor.symbols.text(token.sym), token.sym).map(CType::new),
        }
    }

    /// Reads the specifiers that are next. A name that stands where a type must gives [`Shape::Unknown`].
    pub(crate) fn specifiers(&mut self) -> Result<Specifiers, Problem> {
        let (mut qualifiers, mut attributes) = (Qualifiers::default(), Attributes::default());
        let (mut is_typedef, mut is_kernel) = (false, false);
        let (mut base, mut integer_words, mut type_at) = (None::<CType>, Vec::new(), None);
        while self.cursor.peek().is_name() {
            let (index, token, text) = (self.cursor.at, self.cursor.peek(), self.cursor.text());
            // An unknown word may as well be a mistyped qualifier, so a type can still follow it.
            let after_unknown = matches!(&base, Some(CType { shape: Shape::Unknown(problem), .. }) if problem.unknown_type.is_some());
            let found = match word(text) {
                Some(Word::Attribute) => {
                    self.attributes(&mut attributes)?;
                    continue;
                }
                Some(Word::Tagged) => self.nested(Self::tagged_type)?,
                Some(Word::Typeof) => self.nested(Self::type_of)?,
                Some(word) => {
                    is_typedef |= word == Word::Typedef;
                    is_kernel |= word == Word::Kernel;
                    if word == Word::Integer {
                        integer_words.push(text);
                        type_at.get_or_insert(index);
                    }
                    self.qualify(word, &mut qualifiers)?;
                    if text.ends_with("kernel_exec") {
                        self.cursor.skip_group();
                    }
                    continue;
                }
                None if type_at.is_some() && !after_unknown => break,
                None => {
                    let ty = match self.named_type(&token) {
                        Some(ty) => ty,
                        None if after_unknown && !self.cursor.ahead(1).is_name() => break,
                        None => {
                            let mut problem = Problem::at(&token, format!("unknown type `{text}`"));
                            problem.unknown_type = Some(token.sym);
                            CType::unknown(problem)
                        }
                    };
                    self.cursor.take();
                    ty
                }
            };
            if type_at.is_some() && !after_unknown {
                return Err(Problem::at(&token, "a declaration cannot have two types")
                    .note("is a `;` or a `,` missing before this?"));
            }
            base.get_or_insert(found);
            type_at.get_or_insert(index);
        }
        let Some(type_at) = type_at else {
            return Err(self.cursor.expected("a type"));
        };
        let place = &self.cursor.tokens[type_at];
        let ty = match base {
            Some(ty) if integer_words.is_empty() || matches!(ty.shape, Shape::Unknown(_)) => ty,
            Some(_) => {
                return Err(Problem::at(place, "a declaration cannot have two types")
                    .note("is a `;` or a `,` missing after this?"));
            }
            None => integer_type(&integer_words, place),
        };
        Ok(Specifiers {
            ty: ty.qualified(qualifiers),
            type_at,
            is_typedef,
            is_kernel,
            attributes,
        })
    }

    /// Takes the keyword that is next.
    fn qualify(&mut self, word: Word, qualifiers: &mut Qualifiers) -> Result<(), Problem> {
        let token = self.cursor.take();
        let conflict = match word {
            Word::Space(space) => qualifiers
                .space
                .replace(space)
                .is_some_and(|old| old != space),
            Word::Access(access) => qualifiers
                .access
                .replace(access)
                .is_some_and(|old| old != access),
            _ => false,
        };
        qualifiers.is_const |= word == Word::Const;
        qualifiers.is_volatile |= word == Word::Volatile;
        qualifiers.is_restrict |= word == Word::Restrict;
        match conflict {
            true => Err(Problem::at(
                &token,
                format!(
                    "`{}` contradicts an earlier qualifier",
                    self.cursor.symbols.text(token.sym)
                ),
            )),
            false => Ok(()),
        }
    }

    /// Reads what may follow a `*`.
    pub(super) fn pointer_qualifiers(
        &mut self,
        attributes: &mut Attributes,
    ) -> Result<Qualifiers, Problem> {
        let mut qualifiers = Qualifiers::default();
        loop {
            match word(self.cursor.text()) {
                Some(Word::Attribute) => self.attributes(attributes)?,
                Some(
                    word @ (Word::Const
                    | Word::Volatile
                    | Word::Restrict
                    | Word::Space(_)
                    | Word::Idle),
                ) => self.qualify(word, &mut qualifiers)?,
                _ => return Ok(qualifiers),
            }
        }
    }

    pub(super) fn is_at_keyword(&self) -> bool {
        word(self.cursor.text()).is_some()
    }

    fn type_of(&mut self) -> Result<CType, Problem> {
        let keyword = self.cursor.take();
        if !self.starts_type(&self.cursor.ahead(1)) {
            self.cursor.skip_group();
            return Ok(CType::unknown(Problem::at(
                &keyword,
                "the type of an expression is not supported here",
            )));
        }
        self.cursor.expect(Symbol::OPEN_PAREN)?;
        let ty = self.type_name()?;
        self.cursor.expect(Symbol::CLOSE_PAREN).map(|()| ty)
    }
}

fn integer_type(words: &[&str], place: &Token) -> CType {
    let count = |word| words.iter().filter(|&&found| found == word).count();
    let (signed, unsigned) = match (count("char"), count("short"), count("long"), count("int")) {
        _ if count("signed") + count("unsigned") > 1 => (None, None),
        (1, 0, 0, 0) => (Some(Scalar::Char), Some(Scalar::Uchar)),
        (0, 1, 0, 0 | 1) => (Some(Scalar::Short), Some(Scalar::Ushort)),
        (0, 0, 0, 0 | 1) => (Some(Scalar::Int), Some(Scalar::Uint)),
        (0, 0, 1, 0 | 1) => (Some(Scalar::Long), Some(Scalar::Ulong)),
        _ => (None, None),
    };
    if let Some(scalar) = if count("unsigned") == 1 {
        unsigned
    } else {
        signed
    } {
        return CType::new(Shape::Scalar(scalar));
    }
    let problem = Problem::at(
        place,
        format!("`{}` is not a type of OpenCL C", words.join(" ")),
    );
    CType::unknown(if count("long") == 2 {
        problem.note("`long` and `ulong` have 64 bits")
    } else {
        problem
    })
}

/// Adds to "unknown type" what the user may have meant.
pub(crate) fn explain_unknown_type(problem: Problem, scope: &Scope, symbols: &Symbols) -> Problem {
    const WORDS: &str = "void bool size_t unsigned const restrict volatile kernel global constant local read_only write_only \
        __kernel __global __constant __local __read_only __write_only image1d_t image1d_array_t image1d_buffer_t \
        image2d_t image2d_array_t image3d_t sampler_t struct";
    let Some(symbol) = problem.unknown_type else {
        return problem;
    };
    let name = symbols.text(symbol);
    if let Some((shape, _)) = scope.tag(symbol) {
        let keyword = match *shape {
            Shape::Record(index) => symbols.text(scope.records[index].keyword),
            _ => "enum",
        };
        return problem.note(format!("write `{keyword} {name}`, or give it a typedef"));
    }
    let numbers = Scalar::ALL.iter().flat_map(|scalar| {
        ["", "2", "3", "4", "8", "16"].map(|lanes| [scalar.name(), lanes].concat())
    });
    let numbers: Vec<String> = numbers.collect();
    let typedefs = scope
        .names()
        .filter(|(_, meaning)| matches!(meaning, Meaning::Typedef(_)));
    let typedefs = typedefs.map(|(typedef, _)| symbols.text(typedef));
    let builtins = numbers.iter().map(String::as_str).chain(WORDS.split(' '));
    // A name in capitals is a macro, however near it is to a built-in type.
    let is_macro = !name.contains(char::is_lowercase);
    problem.suggest(name, typedefs.chain(builtins.filter(|_| !is_macro)), || {
        format!("if it is meant to be a macro, give it with `define({name} = …)`")
    })
}
