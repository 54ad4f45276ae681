//! A binding as the user wrote it.

use ocl_core_ext_compiler::{Scalar, Settings, Type};
use proc_macro2::{Span, TokenStream};
use syn::{Attribute, Ident, Member, Visibility};

pub struct Binding {
    pub vis: Visibility,
    /// The module's name, or the struct's.
    pub ident: Ident,
    pub form: Form,
    pub origin: Origin,
    /// Where errors in the OpenCL source point.
    pub span: Span,
    /// What goes to the front end as it is.
    pub settings: Settings,
    /// `types(c_name = RustType)`.
    pub types: Vec<(Ident, syn::Type)>,
    /// `constants(NAME: type)`.
    pub constants: Vec<(Ident, Option<Ident>)>,
    pub generic: Generic,
    /// The `env!` calls among the settings, which the compiler has to see to track them.
    pub environment: Vec<TokenStream>,
}

pub enum Form {
    /// `kernels!`.
    Module { attrs: Vec<Attribute> },
    /// `#[derive(Kernel)]`, with the field that holds the handle.
    Derive {
        field: Member,
        generics: syn::Generics,
        name: Option<String>,
    },
}

pub enum Origin {
    Files(Vec<String>),
    Inline(String),
}

/// `generic((A, B) = [(…, …), …])`. Without the setting, there is one variant with no values.
pub struct Generic {
    pub macros: Vec<Ident>,
    pub variants: Vec<Vec<GenericValue>>,
    /// The macros that are generic parameters in Rust.
    pub parameters: Vec<GenericParameter>,
}

pub struct GenericParameter {
    /// Its place in [`Generic::macros`].
    pub column: usize,
    /// Its type, if it is a `const` parameter.
    pub constant: Option<syn::Type>,
}

#[derive(Clone, PartialEq)]
pub enum GenericValue {
    Builtin(Type),
    /// An index into [`Binding::types`].
    Own(usize),
    Integer(i128),
    Bool(bool),
    /// Other replacement text, which cannot be a generic argument.
    Text(String),
}

impl Generic {
    /// A variant's values for the generic parameters.
    pub fn arguments(&self, variant: usize) -> impl Iterator<Item = &GenericValue> {
        (self.parameters.iter()).map(move |parameter| &self.variants[variant][parameter.column])
    }
}

impl GenericValue {
    pub fn is_type(&self) -> bool {
        matches!(self, Self::Builtin(_) | Self::Own(_))
    }
}

impl Binding {
    /// A generic value as OpenCL C.
    pub fn replacement(&self, value: &GenericValue) -> String {
        match value {
            GenericValue::Builtin(ty) => ty.to_string(),
            GenericValue::Own(index) => self.types[*index].0.to_string(),
            GenericValue::Integer(value) => value.to_string(),
            GenericValue::Bool(flag) => u8::from(*flag).to_string(),
            GenericValue::Text(text) => text.clone(),
        }
    }
}

/// Every scalar and vector.
pub fn numeric_types() -> impl Iterator<Item = Type> {
    Scalar::ALL.into_iter().flat_map(|scalar| {
        let vectors = [2, 3, 4, 8, 16].map(|lanes| Type::Vector(scalar, lanes));
        std::iter::once(Type::Scalar(scalar)).chain(vectors)
    })
}

/// The end of a message about an unknown name: the nearest known one, or else all of them.
pub fn suggestion(unknown: &str, known: &[&str]) -> String {
    let distances = known
        .iter()
        .map(|name| (strsim::damerau_levenshtein(unknown, name), name));
    match distances.min() {
        Some((distance, name)) if distance <= unknown.len().div_ceil(3) => {
            format!("; did you mean `{name}`?")
        }
        Some(_) => format!("; there are `{}`", known.join("`, `")),
        None => String::new(),
    }
}
