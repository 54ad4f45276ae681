//! Names in expressions, and what to say of one that is unknown.

use super::attributes::MODELLED;
use super::builtins::{builtin_named, builtin_names, is_vendors, looks_at_group};
use super::checker::Checker;
use super::places::swizzle;
use super::scope::{Entity, Scope};
use crate::Scalar;
use crate::device::{Builtin as Macro, is_reserved};
use crate::number::Integer;
use crate::parse::builtin_type;
use crate::text::{Problem, Symbol, Symbols, Token};
use crate::tree::{
    Assumptions, Attribute, Constant, ExprId, Meaning, Qualifiers, Space, Ty, Typed,
};

/// How the names start that the guard kernels use, and that PoCL gives its functions and ids.
const TAKEN_STARTS: [&str; 9] = [
    "ocl_ext_",
    "OCL_EXT_",
    "_cl_",
    "_global_offset_",
    "_group_id_",
    "_local_id_",
    "_local_size_",
    "_num_groups_",
    "_work_dim",
];

const TYPE_WORDS: &str = "void bool size_t unsigned const restrict volatile kernel global constant local read_only \
    write_only __kernel __global __constant __local __read_only __write_only image1d_t image1d_array_t \
    image1d_buffer_t image2d_t image2d_array_t image3d_t sampler_t struct";

/// The enumerators of OpenCL C 2.0, whose values drivers choose.
const MEMORY_WORDS: &str = "memory_order_relaxed memory_order_acquire memory_order_release memory_order_acq_rel \
    memory_order_seq_cst memory_scope_work_item memory_scope_sub_group memory_scope_work_group memory_scope_device \
    memory_scope_all_svm_devices memory_scope_all_devices CLK_IMAGE_MEM_FENCE";

/// Whether the library or a driver may use this name in the same program.
pub(crate) fn may_clash(name: &str) -> bool {
    matches!(name.as_bytes(), [b'_' | b'o' | b'O', ..])
        && TAKEN_STARTS.iter().any(|start| name.starts_with(start))
}

/// Whether a name that a program may give to something keeps a meaning elsewhere in it.
pub(crate) fn is_word_of_the_language(name: &str) -> bool {
    name == "defined"
        || builtin_named(name).is_some()
        || builtin_type(name).is_some()
        || swizzle(name, 16).is_some()
        || (MODELLED.split(' ')).any(|attribute| attribute == Attribute::plain(name))
}

impl Checker<'_> {
    /// Looks at a name that the program gives to something.
    pub(super) fn coin(&mut self, name: &Token) {
        self.facts.coined.push(name.sym);
        let text = self.text(name);
        if may_clash(text) {
            let message =
                format!("the name `{text}` may clash with one of the library's or a driver's");
            self.report(Problem::at(name, message).unmodelled());
        }
        // Even one that the program never uses: a driver's `CHAR_MAX` stands for `SCHAR_MAX`.
        if text.starts_with(|c: char| !c.is_ascii_lowercase())
            && self.dialect.compiler.lookup(text).is_some()
        {
            self.unmodelled(
                name,
                &format!("`{text}`, which is also one of the compiler's macros"),
            );
        }
    }

    pub(super) fn name(&mut self, id: ExprId, at: &Token) -> Typed {
        let Some(bound) = self.scope.name(at.sym) else {
            if self.dialect.compiler.is_given(self.text(at)) {
                self.facts.disputed_constants.push(id);
            }
            return self.predefined(at);
        };
        if bound.1 == 0 {
            self.uses(at.sym, false);
        }
        match &bound.0 {
            Entity::Variable(id, declared, constant) => Typed {
                ty: declared.ty.ty.clone(),
                place: Some(Qualifiers {
                    space: Some(declared.space()),
                    ..declared.ty.qualifiers
                }),
                constant: *constant,
                meaning: Meaning::Variable(*id),
            },
            Entity::Enumerator(Ok((integer, assumptions))) => {
                self.facts.assumptions |= *assumptions;
                if self.wide_enumerators.contains(&at.sym) {
                    self.facts.disputed_constants.push(id);
                }
                Typed {
                    meaning: Meaning::Enumerator,
                    ..Typed::integer(*integer, *assumptions)
                }
            }
            Entity::Enumerator(Err(problem)) => {
                self.report(Problem::clone(problem));
                Typed::UNKNOWN
            }
            Entity::Functions(_) => self.not_called(at),
            Entity::Typedef(_) | Entity::Unknown => Typed::UNKNOWN,
        }
    }

    fn not_called(&mut self, at: &Token) -> Typed {
        let message = format!("`{}` is a function, and can only be called", self.text(at));
        self.invalid(at, message)
    }

    /// A name that the program does not declare.
    fn predefined(&mut self, at: &Token) -> Typed {
        let (text, none) = (self.text(at), Assumptions::default());
        let other = |ty| Typed::value(ty, Constant::Other);
        let typed = match self.dialect.compiler.lookup(text) {
            _ if matches!(at.sym, Symbol::TRUE | Symbol::FALSE) => Typed::value(
                Ty::Bool,
                Constant::Integer((at.sym == Symbol::TRUE).into(), none),
            ),
            Some(Macro::Fixed(integer)) => Typed::integer(integer, none),
            Some(Macro::Assumed(integer)) => match self.assumed(text, integer) {
                Some(assumption) => Typed::integer(integer, assumption),
                None => other(Ty::Number(integer.ty, 1)),
            },
            Some(Macro::Opaque) if text == "NULL" => {
                Typed::value(self.null_type(), Constant::Integer(0, none))
            }
            Some(Macro::Opaque) if !text.starts_with('_') => {
                other(Ty::Number(type_of_constant(text), 1))
            }
            _ if MEMORY_WORDS.split(' ').any(|word| word == text) => other(Ty::INT),
            _ if matches!(text, "__func__" | "__FUNCTION__") => {
                self.unmodelled(at, "strings");
                other(Ty::pointer_to(
                    Ty::Number(Scalar::Char, 1),
                    Qualifiers::of(Space::Constant),
                ))
            }
            _ if builtin_named(text).is_some() => return self.not_called(at),
            _ => return self.unknown(at, false),
        };
        Typed {
            meaning: Meaning::Macro,
            ..typed
        }
    }

    /// That one of the compiler's macros has the value which we take it to have.
    fn assumed(&mut self, name: &str, value: Integer) -> Option<Assumptions> {
        self.scope.assumption(format!("{name} == {}", value.value))
    }

    /// The type of `NULL`.
    pub(super) fn null_type(&self) -> Ty {
        Ty::pointer_to(Ty::Void, Qualifiers::of(self.dialect.default_space()))
    }

    /// Reports a name that nothing declares, once in each function.
    pub(super) fn unknown(&mut self, at: &Token, is_called: bool) -> Typed {
        let text = self.text(at);
        self.uses(at.sym, false);
        if is_called && looks_at_group(text) {
            self.facts.effects.group.get_or_insert(at.sym);
        }
        if !self.function.excused.insert(at.sym) {
            return Typed::UNKNOWN;
        }
        if is_compilers(text)
            || self.dialect.compiler.is_standard(text) && !text.starts_with("CLK_")
        {
            let what = if is_called { "the function " } else { "" };
            let mut problem =
                Problem::at(at, format!("the analysis does not model {what}`{text}`"));
            if !is_called {
                problem = Problem::at(
                    at,
                    format!("`{text}` is not known, though a compiler may have it"),
                )
                .note(format!(
                    "if it is a macro, give its value with `assume({text} = …)`"
                ));
            }
            self.report(problem.unmodelled());
            return Typed::UNKNOWN;
        }
        let what = if is_called { "function" } else { "name" };
        let problem = Problem::at(at, format!("unknown {what} `{text}`"));
        let otherwise = || match text.contains(char::is_lowercase) {
            true if is_called => "a function must be declared before it is called".into(),
            true => "a name must be declared before it is used".into(),
            false => format!("if it is meant to be a macro, give it with `define({text} = …)`"),
        };
        let problem = match self.suggestions_left.checked_sub(1) {
            Some(left) => {
                self.suggestions_left = left;
                let own = self.scope.names().filter(|(_, entity)| match entity {
                    Entity::Functions(_) => is_called,
                    Entity::Variable(..) | Entity::Enumerator(_) => !is_called,
                    _ => false,
                });
                let mut names: Vec<&str> = own.map(|(name, _)| self.symbols.text(name)).collect();
                names.extend(builtin_names().filter(|_| is_called));
                problem.suggest(text, names, otherwise)
            }
            None => problem,
        };
        self.report(problem);
        Typed::UNKNOWN
    }
}

/// Whether some compiler may know a name that we do not.
pub(super) fn is_compilers(name: &str) -> bool {
    is_reserved(name) || is_vendors(name)
}

/// The type of one of the compiler's floating-point constants.
fn type_of_constant(name: &str) -> Scalar {
    match name {
        _ if name.starts_with("HALF_") || name.ends_with("_H") => Scalar::Half,
        _ if name.starts_with("FLT_") || name.ends_with("_F") => Scalar::Float,
        "MAXFLOAT" | "HUGE_VALF" | "INFINITY" | "NAN" => Scalar::Float,
        _ => Scalar::Double,
    }
}

/// Adds to "unknown type" what the user may have meant.
pub(crate) fn explain_unknown_type(problem: Problem, scope: &Scope, symbols: &Symbols) -> Problem {
    let Some(symbol) = problem.unknown_type else {
        return problem;
    };
    let name = symbols.text(symbol);
    if let Some(tag) = scope.tag(symbol) {
        let keyword = match &tag.0.ty {
            Ty::Record(record) => record.keyword,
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
        .filter(|(_, entity)| matches!(entity, Entity::Typedef(_)));
    let typedefs = typedefs.map(|(typedef, _)| symbols.text(typedef));
    let builtins = numbers
        .iter()
        .map(String::as_str)
        .chain(TYPE_WORDS.split(' '));
    // A name in capitals is a macro, however near it is to a built-in type.
    let is_macro = !name.contains(char::is_lowercase);
    problem.suggest(name, typedefs.chain(builtins.filter(|_| !is_macro)), || {
        format!("if it is meant to be a macro, give it with `define({name} = …)`")
    })
}
