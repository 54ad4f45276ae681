//! The type that the specifiers of a declaration name.

use super::checker::Checker;
use super::names::is_compilers;
use super::scope::Entity;
use crate::Scalar;
use crate::parse::builtin_type;
use crate::text::{Problem, Symbol, Token};
use crate::tree::{
    Alias, Attributed, Declaration, Declarator, Operand, Qualifiers, Space, Specifier, Ty, Type,
    Word,
};

/// What the declarators of one declaration share.
pub(super) struct Specified {
    pub(super) ty: Type,
    pub(super) attributes: Attributed,
}

impl Checker<'_> {
    pub(super) fn specifiers(&mut self, declaration: &Declaration) -> Specified {
        let (mut attributes, mut base, mut words) =
            (Attributed::default(), None::<Type>, Vec::new());
        let qualifiers = self.qualifiers(&declaration.specifiers, &mut attributes);
        let mut access = None;
        for specifier in &declaration.specifiers {
            let found = match specifier {
                Specifier::Named(name) => self.named_type(name),
                Specifier::Tagged(tagged) => {
                    self.tagged(tagged, declaration.declarators.is_empty())
                }
                Specifier::Typeof(_, Operand::Type(ty)) => self.type_name(*ty),
                Specifier::Typeof(keyword, Operand::Value(value)) => {
                    let typed = self.expression(*value);
                    // The type of a name has what its declaration says, such as an alignment.
                    self.unmodelled(keyword, "the type of an expression");
                    Type::new(typed.ty).qualified(typed.place.unwrap_or_default())
                }
                Specifier::Word(Word::Integer, word) => {
                    words.push(self.text(word));
                    continue;
                }
                Specifier::Word(Word::Access(given), word) => {
                    if access
                        .replace((*given, word))
                        .is_some_and(|(old, _)| old != *given)
                    {
                        base = Some(self.spoilt(contradiction(word, self.text(word))));
                    }
                    continue;
                }
                Specifier::KernelMacro(tokens) => {
                    self.unread(tokens);
                    continue;
                }
                _ => continue,
            };
            let is_special = matches!(specifier, Specifier::Named(name)
                if ["atomic_", "memory_"].iter().any(|start| self.text(name).starts_with(start)));
            if let Ty::Number(scalar, 1) = found.ty
                && (is_special || matches!(found.alias, Alias::Enum(_)))
                && !declaration.declarators.is_empty()
            {
                self.typing.ambiguous_scalars.insert(scalar);
            }
            base.get_or_insert(found);
        }
        let at = &declaration.at;
        let mut ty = match base {
            Some(ty) if words.is_empty() || ty.ty.is_unknown() => ty,
            Some(ty) if words == ["long"] && ty.ty == Ty::Number(Scalar::Double, 1) => {
                self.spoilt(Problem::at(at, "`long double` is not a type of OpenCL C").unmodelled())
            }
            Some(_) => self.spoilt(two_types(at)),
            None if words.is_empty() => self.no_type(declaration),
            None => integer_type(&words, at).unwrap_or_else(|problem| self.spoilt(problem)),
        };
        match (access, &mut ty.ty) {
            (Some((given, _)), Ty::Image(_, access)) => *access = given,
            (Some((_, word)), Ty::Void | Ty::Bool | Ty::Number(..) | Ty::Record(_)) => {
                self.unportable(
                    word,
                    format!("`{}` applies only to an image", self.text(word)),
                );
            }
            _ => {}
        }
        let ty = match qualifiers {
            Ok(qualifiers) => self.qualified(ty, qualifiers, at),
            Err(problem) => self.spoilt(problem),
        };
        Specified { ty, attributes }
    }

    /// Old C took it to be an `int`, as clang still does.
    fn no_type(&mut self, declaration: &Declaration) -> Type {
        let own = declaration.declarators.first().map(|&id| &self.tree[id]);
        let name = own.and_then(|own| own.name);
        if let Some(name) =
            name.filter(|_| self.is_in_parentheses && own.is_some_and(Declarator::is_plain))
        {
            let mut problem = Problem::at(&name, format!("unknown type `{}`", self.text(&name)));
            problem.unknown_type = Some(name.sym);
            return self.spoilt(problem.unmodelled());
        }
        self.report(
            Problem::at(
                &name.unwrap_or(declaration.at),
                "expected a type before this",
            )
            .unmodelled(),
        );
        Type::new(Ty::INT)
    }

    pub(super) fn qualified(&mut self, ty: Type, added: Qualifiers, at: &Token) -> Type {
        if let (Some(old), Some(new)) = (ty.qualifiers.space, added.space)
            && old != new
        {
            self.invalid(at, format!("a type cannot be both `{old}` and `{new}`"));
        }
        if added.is_restrict && !matches!(ty.ty.element(), Ty::Pointer(_) | Ty::Unknown(_)) {
            self.invalid(
                at,
                format!("`restrict` applies to a pointer, not to `{}`", ty.ty),
            );
        }
        ty.qualified(added)
    }

    /// The qualifiers and attributes among some specifiers.
    pub(super) fn qualifiers(
        &mut self,
        all: &[Specifier],
        attributes: &mut Attributed,
    ) -> Result<Qualifiers, Problem> {
        let (mut qualifiers, mut fault) = (Qualifiers::default(), None);
        for specifier in all {
            match specifier {
                Specifier::Attributes(list) => self.attributes([list], attributes),
                Specifier::Word(Word::Const, _) => qualifiers.is_const = true,
                Specifier::Word(Word::Volatile, _) => qualifiers.is_volatile = true,
                Specifier::Word(Word::Restrict, _) => qualifiers.is_restrict = true,
                Specifier::Word(Word::Automatic, word) => {
                    self.unportable(word, format!("OpenCL C has no `{}`", self.text(word)));
                }
                Specifier::Word(Word::Space(space), word) => {
                    if qualifiers
                        .space
                        .replace(*space)
                        .is_some_and(|old| old != *space)
                    {
                        fault = Some(contradiction(word, self.text(word)));
                    }
                    match space {
                        Space::Local => drop(self.facts.effects.group.get_or_insert(Symbol::LOCAL)),
                        Space::Generic if !self.dialect.has_generic => {
                            self.unportable(word, "`generic` needs the option `-cl-std=CL2.0`");
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        fault.map_or(Ok(qualifiers), Err)
    }

    fn named_type(&mut self, name: &Token) -> Type {
        let text = self.text(name);
        let found = match self.scope.name(name.sym) {
            Some(bound) => {
                if bound.1 == 0 {
                    self.uses(name.sym, false);
                }
                match &bound.0 {
                    Entity::Typedef(ty) => return ty.clone(),
                    _ => None,
                }
            }
            None => builtin_type(text),
        };
        if let Some(ty) = found {
            self.facts.effects.double |=
                matches!(ty.ty, Ty::Number(Scalar::Double, _)) && !text.starts_with("atomic");
            return ty;
        }
        let mut problem = Problem::at(name, format!("unknown type `{text}`"));
        problem.unknown_type = Some(name.sym);
        let is_compilers = is_compilers(text) || matches!(text, "pipe" | "typeof");
        self.spoilt(if is_compilers {
            problem.unmodelled()
        } else {
            problem
        })
    }
}

fn contradiction(word: &Token, text: &str) -> Problem {
    Problem::at(word, format!("`{text}` contradicts an earlier qualifier"))
}

fn two_types(at: &Token) -> Problem {
    Problem::at(at, "a declaration cannot have two types")
        .note("is a `;` or a `,` missing after this?")
}

fn integer_type(words: &[&str], place: &Token) -> Result<Type, Problem> {
    let count = |word| words.iter().filter(|&&found| found == word).count();
    let refusal = || {
        Problem::at(
            place,
            format!("`{}` is not a type of OpenCL C", words.join(" ")),
        )
    };
    let size = match (count("char"), count("short"), count("long"), count("int")) {
        _ if count("signed") > 0 && count("unsigned") > 0 => return Err(refusal()),
        (1, 0, 0, 0) => 1,
        (0, 1.., 0, 0 | 1) => 2,
        (0, 0, 0, 0 | 1) => 4,
        (0, 0, 1, 0 | 1) => 8,
        (0, 0, 2, 0 | 1) => {
            return Err(refusal()
                .note("`long` and `ulong` have 64 bits")
                .unmodelled());
        }
        _ => return Err(refusal()),
    };
    Ok(Type::new(Ty::Number(
        Scalar::integer(size, count("unsigned") == 0),
        1,
    )))
}
