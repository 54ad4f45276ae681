//! Parses the two forms of a binding, and their settings.

use ocl_core_ext_compiler::{Settings, rust};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Data, DeriveInput, Error, Ident, Lit, LitStr, Result, Token, token};

use crate::ast::{self, Binding, Form, Generic, GenericValue, Origin};
use crate::generic;

const SHARED_SETTINGS: [&str; 10] = [
    "source",
    "include",
    "define",
    "options",
    "annotate",
    "assume",
    "types",
    "constants",
    "generic",
    "unsafe",
];

/// A binding, and the faults in its settings.
type Parsed = Result<(Binding, Vec<Error>)>;

/// `pub unsafe mod name = "file.cl", settings…`
pub fn module(input: ParseStream<'_>) -> Parsed {
    let attrs = input.call(Attribute::parse_outer)?;
    let vis = input.parse()?;
    let marker: Option<Token![unsafe]> = input.parse()?;
    input.parse::<Token![mod]>()?;
    let mut reader = Reader::new(vis, input.parse()?, Form::Module { attrs });
    reader.binding.settings.checked = marker.is_none();
    if input.parse::<Option<Token![=]>>()?.is_some() {
        reader.recovering(input, |reader, input| reader.origin(input, false));
    } else if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    reader.settings(input);
    Ok(reader.finish("give a file, as in `mod blas = \"blas.cl\"`, or `source = \"…\"`"))
}

/// `#[kernel(unsafe, file = "file.cl", settings…)] struct Name(Handle<Self>);`
pub fn derived(input: DeriveInput) -> Parsed {
    let fields: Vec<_> = match &input.data {
        Data::Struct(item) => item.fields.members().collect(),
        _ => Vec::new(),
    };
    let field = fields.first().cloned().unwrap_or_else(|| 0.into());
    let form = Form::Derive {
        field,
        generics: input.generics.clone(),
        name: None,
    };
    let mut reader = Reader::new(input.vis, input.ident.clone(), form);
    for attr in input
        .attrs
        .iter()
        .filter(|attr| attr.path().is_ident("kernel"))
    {
        let outcome = attr.parse_args_with(|input: ParseStream<'_>| {
            reader.settings(input);
            Ok(())
        });
        reader.errors.extend(outcome.err());
    }
    if fields.len() != 1 {
        let message = format!(
            "a kernel is a struct with one field, as in `struct {}(Handle<Self>);`",
            input.ident
        );
        reader.errors.push(Error::new(input.ident.span(), message));
    }
    let (mut binding, mut errors) =
        reader.finish("give `#[kernel(file = \"…\")]` or `#[kernel(source = \"…\")]`");
    if errors.is_empty()
        && let Err(why) = generic::adopt_declared(&mut binding.generic, &input.generics)
    {
        let message = format!("`{}` {why}", input.ident);
        errors.push(Error::new(input.ident.span(), message));
    }
    Ok((binding, errors))
}

struct Reader {
    binding: Binding,
    has_origin: bool,
    /// `generic(…)` as written, since it may name what a later `types(…)` defines.
    variants: Vec<(proc_macro2::Span, Vec<Written>)>,
    errors: Vec<Error>,
}

enum Written {
    Type(Box<syn::Type>),
    Literal(GenericValue),
}

impl Reader {
    fn new(vis: syn::Visibility, ident: Ident, form: Form) -> Self {
        let binding = Binding {
            span: ident.span(),
            vis,
            ident,
            form,
            origin: Origin::Files(Vec::new()),
            settings: Settings {
                checked: true,
                ..Settings::default()
            },
            types: Vec::new(),
            constants: Vec::new(),
            generic: Generic {
                macros: Vec::new(),
                variants: vec![Vec::new()],
                parameters: Vec::new(),
            },
            environment: Vec::new(),
        };
        Self {
            binding,
            has_origin: false,
            variants: Vec::new(),
            errors: Vec::new(),
        }
    }

    fn settings(&mut self, input: ParseStream<'_>) {
        while !input.is_empty() {
            self.recovering(input, Self::setting);
        }
    }

    /// Parses one item and its comma. After an error it goes on behind the next comma.
    fn recovering(
        &mut self,
        input: ParseStream<'_>,
        item: impl FnOnce(&mut Self, ParseStream<'_>) -> Result<()>,
    ) {
        let mut tokens = TokenStream::new();
        while !input.is_empty() && input.parse::<Token![,]>().is_err() {
            tokens.extend(input.parse::<TokenTree>().ok());
        }
        let outcome = (|input: ParseStream<'_>| item(self, input)).parse2(tokens);
        self.errors.extend(outcome.err());
    }

    fn setting(&mut self, input: ParseStream<'_>) -> Result<()> {
        let key = input.call(Ident::parse_any)?;
        let own = match self.binding.form {
            Form::Module { .. } => &["only"][..],
            Form::Derive { .. } => &["file", "name"],
        };
        let (name, known) = (key.to_string(), [own, &SHARED_SETTINGS].concat());
        if !known.contains(&&*name) {
            return Err(Error::new(
                key.span(),
                format!("unknown setting `{name}`{}", ast::suggestion(&name, &known)),
            ));
        }
        if name == "unsafe" && input.is_empty() && matches!(self.binding.form, Form::Derive { .. })
        {
            self.binding.settings.checked = false;
            return Ok(());
        }
        if [
            "define",
            "annotate",
            "assume",
            "types",
            "constants",
            "generic",
        ]
        .contains(&&*name)
        {
            let entries;
            syn::parenthesized!(entries in input);
            return separated(&entries, |input| self.entry(&name, input)).map(drop);
        }
        input.parse::<Token![=]>()?;
        if name == "file" || name == "source" {
            return self.origin(input, name == "source");
        }
        let mut values = self.strings(input)?;
        let Binding { settings, form, .. } = &mut self.binding;
        match (&*name, form) {
            ("include", _) => settings.include.append(&mut values),
            ("only", _) => settings.only.get_or_insert_default().append(&mut values),
            ("unsafe", _) => settings.unchecked.append(&mut values),
            ("name", Form::Derive { name, .. }) if values.len() == 1 => *name = values.pop(),
            ("options", _) => {
                settings.options = format!("{} {}", settings.options, values.join(" "))
                    .trim()
                    .into()
            }
            _ => return Err(Error::new(key.span(), format!("`{name}` takes one string"))),
        }
        Ok(())
    }

    fn origin(&mut self, input: ParseStream<'_>, inline: bool) -> Result<()> {
        let span = input.span();
        if std::mem::replace(&mut self.has_origin, true) {
            return Err(Error::new(
                span,
                "the source is given twice; list several files as `[\"a.cl\", \"b.cl\"]`",
            ));
        }
        let values = self.strings(input)?;
        if values.is_empty() {
            return Err(Error::new(span, "the list is empty"));
        }
        self.binding.span = span;
        self.binding.origin = if inline {
            Origin::Inline(values.join("\n"))
        } else {
            Origin::Files(values)
        };
        Ok(())
    }

    /// One entry in the parentheses of a setting.
    fn entry(&mut self, setting: &str, input: ParseStream<'_>) -> Result<()> {
        if setting == "generic" {
            return self.generic(input);
        }
        // A string can hold what an identifier cannot, such as a macro's parameters.
        let key = match input.parse::<Option<LitStr>>()? {
            Some(text) if setting == "define" || setting == "annotate" => Err(text.value()),
            Some(text) => return Err(Error::new(text.span(), "expected a name without quotes")),
            None => Ok(input.call(Ident::parse_any)?.unraw()),
        };
        let name = key.as_ref().map_or_else(String::clone, Ident::to_string);
        match (setting, key) {
            ("constants", Ok(key)) => {
                let ty = input
                    .parse::<Option<Token![:]>>()?
                    .map(|_| input.parse())
                    .transpose()?;
                self.binding.settings.constants.push(name);
                self.binding.constants.push((key, ty));
            }
            ("types", Ok(key)) => {
                input.parse::<Token![=]>()?;
                self.binding.types.push((key, input.parse()?));
            }
            ("annotate", _) => {
                input.parse::<Token![=]>()?;
                let lines = self.strings(input)?.join("\n");
                self.binding.settings.annotate.push((name, lines));
            }
            _ => {
                let given = input.parse::<Option<Token![=]>>()?.is_some();
                let denied = given
                    && input
                        .fork()
                        .parse()
                        .is_ok_and(|flag: syn::LitBool| !flag.value);
                let value = if given {
                    self.replacement(input)?
                } else {
                    "1".into()
                };
                match setting {
                    "assume" => self
                        .binding
                        .settings
                        .assume
                        .push((name, (!denied).then_some(value))),
                    _ => self.binding.settings.define.push((name, value)),
                }
            }
        }
        Ok(())
    }

    /// `T = [a, b]`, or `(T, U) = [(a, x), (b, y)]`.
    fn generic(&mut self, input: ParseStream<'_>) -> Result<()> {
        if !self.binding.generic.macros.is_empty() {
            return Err(input.error(
                "macros vary together, as in `generic((T, T1) = [(Float4, f32), (Int2, i32)])`",
            ));
        }
        let macros = tuple(input, |input| input.parse::<Ident>())?;
        input.parse::<Token![=]>()?;
        let list;
        let brackets = syn::bracketed!(list in input);
        let mut value = |input: ParseStream<'_>| match input.peek(Lit) || input.peek(Token![-]) {
            true => self.literal(input).map(Written::Literal),
            false => input.parse().map(Written::Type),
        };
        let variants = separated(&list, |input| Ok((input.span(), tuple(input, &mut value)?)))?;
        if variants.is_empty() {
            return Err(Error::new(brackets.span.join(), "the list is empty"));
        }
        (self.binding.generic.macros, self.variants) = (macros, variants);
        Ok(())
    }

    /// A value of `generic(…)` that is no type.
    fn literal(&mut self, input: ParseStream<'_>) -> Result<GenericValue> {
        let (written, text) = (input.fork().parse(), self.replacement(input)?);
        Ok(match (written, text.parse()) {
            (Ok(Lit::Bool(flag)), _) => GenericValue::Bool(flag.value),
            (Ok(Lit::Int(_)), Ok(value)) => GenericValue::Integer(value),
            _ => GenericValue::Text(text),
        })
    }

    /// A macro's replacement: a number, a `bool` as 1 or 0, or a string with OpenCL C.
    fn replacement(&mut self, input: ParseStream<'_>) -> Result<String> {
        if input.peek(LitStr) || input.peek2(Token![!]) {
            return self.string(input);
        }
        let expected =
            input.error("expected a number, or OpenCL C in a string, as in `REAL = \"float\"`");
        let number = match input.parse() {
            Ok(Lit::Int(number)) if !number.suffix().starts_with('f') => {
                number.base10_digits().to_owned()
            }
            Ok(Lit::Int(number)) => format!(
                "{}.0{}",
                number.base10_digits(),
                float_suffix(number.suffix())
            ),
            Ok(Lit::Float(number)) => format!(
                "{}{}",
                number.base10_digits(),
                float_suffix(number.suffix())
            ),
            Ok(Lit::Bool(flag)) => u8::from(flag.value).to_string(),
            _ => return Err(expected),
        };
        Ok(number)
    }

    /// A string, or a list of them.
    fn strings(&mut self, input: ParseStream<'_>) -> Result<Vec<String>> {
        if !input.peek(token::Bracket) {
            return Ok(vec![self.string(input)?]);
        }
        let list;
        syn::bracketed!(list in input);
        separated(&list, |input| self.string(input))
    }

    /// A literal, or `concat!` and `env!` of such, which is how a file in `OUT_DIR` is named.
    fn string(&mut self, input: ParseStream<'_>) -> Result<String> {
        if input.peek(LitStr) {
            return Ok(input.parse::<LitStr>()?.value());
        }
        let expected = input.error("expected a string, `concat!(…)` or `env!(…)`");
        let call: syn::Macro = input.parse().map_err(|_| expected.clone())?;
        if call.path.is_ident("concat") {
            return call.parse_body_with(|input: ParseStream<'_>| {
                Ok(separated(input, |input| self.string(input))?.concat())
            });
        }
        if !call.path.is_ident("env") {
            return Err(expected);
        }
        let name = call.parse_body::<LitStr>()?;
        self.binding.environment.push(call.to_token_stream());
        std::env::var(name.value())
            .map_err(|error| Error::new(name.span(), format!("`{}`: {error}", name.value())))
    }

    fn finish(mut self, no_origin: &str) -> (Binding, Vec<Error>) {
        if !self.has_origin && self.errors.is_empty() {
            self.errors
                .push(Error::new(self.binding.ident.span(), no_origin));
        }
        if !self.variants.is_empty() {
            let outcome = self.resolve_variants();
            self.errors.extend(outcome.err());
        }
        (self.binding, self.errors)
    }

    fn resolve_variants(&mut self) -> Result<()> {
        let is_type = |value: &Written| matches!(value, Written::Type(_));
        let (count, first) = (self.binding.generic.macros.len(), &self.variants[0].1);
        let resolve = |(span, values): &(proc_macro2::Span, Vec<Written>)| {
            if values.len() != count || !values.iter().map(is_type).eq(first.iter().map(is_type)) {
                return Err(Error::new(
                    *span,
                    format!("each variant needs {count} value(s), with types in the same places"),
                ));
            }
            values.iter().map(|value| self.resolve(value)).collect()
        };
        self.binding.generic.variants = self.variants.iter().map(resolve).collect::<Result<_>>()?;
        generic::choose_parameters(&mut self.binding.generic).map_err(|repeated| {
            let message = "Rust cannot tell this variant from an earlier one; they must differ in a type, an integer or a `bool`";
            Error::new(self.variants[repeated].0, message)
        })
    }

    fn resolve(&self, value: &Written) -> Result<GenericValue> {
        let ty = match value {
            Written::Literal(value) => return Ok(value.clone()),
            Written::Type(ty) => ty,
        };
        let written = ty.to_token_stream().to_string();
        if let Some(index) = self
            .binding
            .types
            .iter()
            .position(|(_, own)| own.to_token_stream().to_string() == written)
        {
            return Ok(GenericValue::Own(index));
        }
        let last = written
            .rsplit(':')
            .next()
            .map(|name| name.trim().to_owned());
        let builtin = ast::numeric_types().find(|ty| rust::builtin(ty) == last);
        builtin.map(GenericValue::Builtin).ok_or_else(|| {
            let message = "this type has no OpenCL name; use a scalar or a vector, such as `f32` or `Float4`, or a type of `types(…)`";
            Error::new_spanned(ty, message)
        })
    }
}

fn float_suffix(rust: &str) -> &str {
    if rust == "f32" || rust == "f" {
        "f"
    } else {
        ""
    }
}

fn separated<T>(
    input: ParseStream<'_>,
    mut item: impl FnMut(ParseStream<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while !input.is_empty() {
        items.push(item(input)?);
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(items)
}

/// One item, or several in parentheses.
fn tuple<T>(
    input: ParseStream<'_>,
    mut item: impl FnMut(ParseStream<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    if !input.peek(token::Paren) {
        return Ok(vec![item(input)?]);
    }
    let items;
    syn::parenthesized!(items in input);
    separated(&items, item)
}
