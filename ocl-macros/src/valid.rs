//! Checks that what the front end read can be one Rust interface, and gathers every fault.

use std::collections::{HashMap, HashSet};

use ocl_core_ext_compiler::rust::{self, Argument};
use ocl_core_ext_compiler::{Kernel, Type};
use proc_macro2::Span;
use syn::Error;
use syn::ext::IdentExt;

use crate::ast::{self, Binding, Form, GenericValue};
use crate::load::Loaded;

/// A binding whose expansion cannot fail.
pub struct Checked<'a> {
    pub binding: &'a Binding,
    pub variants: &'a [Loaded],
    pub kernels: Vec<Family<'a>>,
    /// The structs and enums of the signatures, each after those that it contains.
    pub named: Vec<Named>,
    /// Each constant's name, Rust type and value.
    pub constants: Vec<(String, String, i128)>,
    /// The names of types that come from the user's source.
    pub taken: HashSet<String>,
}

/// One kernel in every variant that has it.
pub struct Family<'a> {
    /// The name of its Rust type.
    pub name: String,
    pub members: Vec<Member<'a>>,
}

pub struct Member<'a> {
    pub variant: usize,
    /// Its place among the variant's kernels.
    pub index: usize,
    pub kernel: &'a Kernel,
    pub arguments: Vec<Argument>,
}

pub struct Named {
    pub ty: Type,
    /// The name of its Rust type.
    pub name: String,
    /// The entry of `types(…)` that stands for it.
    pub own: Option<usize>,
}

struct Faults<'a> {
    binding: &'a Binding,
    errors: Vec<Error>,
    seen: HashSet<String>,
}

pub fn check<'a>(binding: &'a Binding, variants: &'a [Loaded]) -> Result<Checked<'a>, Vec<Error>> {
    let mut faults = Faults {
        binding,
        errors: Vec::new(),
        seen: HashSet::new(),
    };
    for (variant, loaded) in variants.iter().enumerate() {
        for error in &loaded.unit.errors {
            let text = error.rendered.trim_end();
            let everywhere = variants
                .iter()
                .all(|other| other.unit.errors.contains(error));
            faults.add(if everywhere {
                text.into()
            } else {
                format!("{text}\n  with {}", describe(binding, variant))
            });
        }
    }
    let is_whole = faults.errors.is_empty();
    let kernels = families(variants, &mut faults);
    if is_whole && kernels.is_empty() {
        faults.add("the source has no kernel".into());
    }
    let named = named_types(&kernels, is_whole, &mut faults);
    let kernel_names = kernels.iter().flat_map(|family| {
        let c_name = &family.members[0].kernel.contract.name;
        let arguments = (
            format!("{}Args", family.name),
            format!("the arguments of `{c_name}`"),
        );
        [
            (family.name.clone(), format!("the kernel `{c_name}`")),
            arguments,
        ]
    });
    let generated = named.iter().filter(|named| named.own.is_none());
    let type_names =
        generated.map(|named| (named.name.clone(), format!("the type `{}`", named.ty)));
    let macros = (binding.generic.parameters.iter())
        .map(|parameter| &binding.generic.macros[parameter.column]);
    let type_names =
        type_names.chain(macros.map(|name| (name.to_string(), format!("the generic `{name}`"))));
    let in_module = matches!(binding.form, Form::Module { .. });
    let advice = "rename one, or leave one out with `only` or `types`";
    let names: Vec<_> = kernel_names
        .filter(|_| in_module)
        .chain(type_names)
        .collect();
    faults.distinct(names.iter().cloned(), advice);
    let constants = constants(variants, &mut faults);

    match faults.errors.is_empty() {
        true => Ok(Checked {
            binding,
            variants,
            kernels,
            named,
            constants,
            taken: names.into_iter().map(|(name, _)| name).collect(),
        }),
        false => Err(faults.errors),
    }
}

impl Faults<'_> {
    fn add(&mut self, message: String) {
        self.add_at(self.binding.span, message);
    }

    fn add_at(&mut self, span: Span, message: String) {
        if self.seen.insert(message.clone()) {
            self.errors.push(Error::new(span, message));
        }
    }

    /// Refuses things, given as Rust name and description, that share a name. One clash is one message.
    fn distinct(&mut self, things: impl Iterator<Item = (String, String)>, advice: &str) {
        let (mut known, mut clashed) = (HashMap::new(), HashSet::new());
        for (name, thing) in things {
            if let Some(earlier) = known.insert(name.clone(), thing.clone())
                && clashed.insert(name.trim_end_matches("Args").to_owned())
            {
                self.add(format!(
                    "{earlier} and {thing} are both `{name}` in Rust; {advice}"
                ));
            }
        }
    }
}

/// A variant's macros with their values.
pub fn describe(binding: &Binding, variant: usize) -> String {
    let macros = binding
        .generic
        .macros
        .iter()
        .zip(&binding.generic.variants[variant]);
    macros
        .map(|(name, value)| format!("{name} = {}", binding.replacement(value)))
        .collect::<Vec<_>>()
        .join(", ")
}

fn families<'a>(variants: &'a [Loaded], faults: &mut Faults<'_>) -> Vec<Family<'a>> {
    let binding = faults.binding;
    let (mut families, mut places) = (Vec::<Family<'_>>::new(), HashMap::new());
    for (variant, loaded) in variants.iter().enumerate() {
        for (index, kernel) in loaded.unit.kernels.iter().enumerate() {
            let c_name = &kernel.contract.name;
            let place = *places.entry(c_name).or_insert_with(|| {
                let name = match binding.form {
                    Form::Module { .. } => rust::type_identifier(c_name),
                    Form::Derive { .. } => binding.ident.unraw().to_string(),
                };
                families.push(Family {
                    name,
                    members: Vec::new(),
                });
                families.len() - 1
            });
            let member = Member {
                variant,
                index,
                kernel,
                arguments: rust::arguments(kernel),
            };
            let names = member.arguments.iter().map(|argument| {
                let (param, location) = (
                    &kernel.contract.params[argument.index].name,
                    &kernel.params[argument.index].location,
                );
                (
                    argument.name.clone(),
                    format!("the parameter `{param}` of `{c_name}` at {location}"),
                )
            });
            faults.distinct(names, "rename one");
            if let Some(first) = families[place]
                .members
                .first()
                .filter(|first| !same_call(first, &member))
            {
                let side = |member: &Member<'_>| {
                    format!(
                        "  with {}: {}",
                        describe(binding, member.variant),
                        rust::call(member.kernel)
                    )
                };
                let message = "must have the same parameters and annotations in each variant; bind these apart";
                faults.add(format!(
                    "`{c_name}` {message}\n{}\n{}",
                    side(first),
                    side(&member)
                ));
            }
            families[place].members.push(member);
        }
    }
    if matches!(binding.form, Form::Derive { .. }) && families.len() > 1 {
        faults.add("the variants name different kernels; use `kernels!`".into());
    }
    families
}

fn same_call(a: &Member<'_>, b: &Member<'_>) -> bool {
    let shape = |member: &Member<'_>| {
        let contract = &member.kernel.contract;
        let argument = |a: &Argument| {
            (
                a.index,
                a.name.clone(),
                a.pass,
                a.is_static,
                a.ty == Some(Type::Void),
            )
        };
        let arguments: Vec<_> = member.arguments.iter().map(argument).collect();
        (
            contract.params.len(),
            contract.rank,
            contract.global.is_empty(),
            arguments,
        )
    };
    shape(a) == shape(b)
}

fn named_types(kernels: &[Family<'_>], is_whole: bool, faults: &mut Faults<'_>) -> Vec<Named> {
    fn gather<'a>(ty: &'a Type, variant: usize, found: &mut Vec<(&'a Type, usize)>) {
        match ty {
            Type::Array(element, _) => gather(element, variant, found),
            Type::Record(_) | Type::Enum(_) if found.iter().all(|(known, _)| *known != ty) => {
                if let Type::Record(record) = ty {
                    record
                        .fields
                        .iter()
                        .for_each(|field| gather(&field.ty, variant, found));
                }
                found.push((ty, variant));
            }
            _ => {}
        }
    }
    let binding = faults.binding;
    let mut found = Vec::new();
    for member in kernels.iter().flat_map(|family| &family.members) {
        let types = member
            .arguments
            .iter()
            .filter_map(|argument| argument.ty.as_ref());
        types.for_each(|ty| gather(ty, member.variant, &mut found));
    }

    let c_names: Vec<_> = found.iter().map(|(ty, _)| ty.to_string()).collect();
    let mut named = Vec::new();
    for (&(ty, variant), c_name) in found.iter().zip(&c_names) {
        let mut name = rust::type_identifier(c_name);
        if c_names.iter().filter(|other| *other == c_name).count() > 1 {
            name += &suffix(binding, variant);
        }
        let (aliases, members): (&[_], Vec<_>) = match ty {
            Type::Record(record) => (
                &record.aliases,
                record.fields.iter().map(|field| &field.name).collect(),
            ),
            Type::Enum(item) => (&[], item.values.iter().map(|(name, _)| name).collect()),
            _ => continue,
        };
        faults.distinct(
            members
                .iter()
                .map(|member| (rust::identifier(member), format!("`{member}` of `{ty}`"))),
            "rename one",
        );
        let own = binding
            .types
            .iter()
            .position(|(own, _)| own == c_name || aliases.iter().any(|alias| own == alias));
        named.push(Named {
            ty: ty.clone(),
            name,
            own,
        });
    }
    for (index, (name, _)) in binding.types.iter().enumerate() {
        if is_whole && named.iter().all(|named| named.own != Some(index)) {
            let known: Vec<_> = c_names.iter().map(String::as_str).collect();
            let message = match known.iter().any(|known| name == known) {
                true => format!("`{name}` is given twice"),
                false => format!(
                    "no signature uses a type `{name}`{}",
                    ast::suggestion(&name.to_string(), &known)
                ),
            };
            faults.add_at(name.span(), message);
        }
    }
    named
}

/// What tells a variant's struct from the others': `Float`, `16` or `Float16x32`.
fn suffix(binding: &Binding, variant: usize) -> String {
    let mut suffix = String::new();
    for value in binding.generic.arguments(variant) {
        let follows_digit = suffix.ends_with(|last: char| last.is_ascii_digit());
        suffix += &match *value {
            GenericValue::Integer(value @ ..0) => format!("Minus{}", value.unsigned_abs()),
            GenericValue::Integer(value) if follows_digit => format!("x{value}"),
            GenericValue::Integer(value) => value.to_string(),
            GenericValue::Bool(flag) => rust::type_identifier(&flag.to_string()),
            _ => rust::type_identifier(&binding.replacement(value)),
        };
    }
    suffix
}

fn constants(variants: &[Loaded], faults: &mut Faults<'_>) -> Vec<(String, String, i128)> {
    let mut constants = Vec::new();
    for (name, ty) in &faults.binding.constants {
        let all = variants.iter().flat_map(|loaded| &loaded.unit.constants);
        let mut values = all
            .filter(|constant| *name == constant.name)
            .map(|constant| constant.value);
        let Some(value) = values.next() else { continue };
        if values.any(|other| other != value) {
            faults.add_at(
                name.span(),
                format!("`{name}` differs between the variants, so it cannot be one constant"),
            );
        }
        let rust_type = ty.as_ref().map_or_else(
            || if value < 0 { "i32" } else { "usize" }.into(),
            ToString::to_string,
        );
        let sized = rust_type.replace("size", "64");
        let range = ast::numeric_types().find_map(|ty| match ty {
            Type::Scalar(scalar) if rust::builtin(&ty).as_ref() == Some(&sized) => scalar.range(),
            _ => None,
        });
        match range {
            Some((min, max)) if (min..=max).contains(&value) => {
                constants.push((name.to_string(), rust_type, value))
            }
            _ => {
                let message = format!(
                    "`{name}` is {value}, which is no `{rust_type}`; name an integer type, as in `{name}: i64`"
                );
                faults.add_at(ty.as_ref().unwrap_or(name).span(), message);
            }
        }
    }
    constants
}
