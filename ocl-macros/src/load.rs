//! Runs the front end on a binding, once for each variant.

use std::io;

use heck::ToSnakeCase;
use ocl_core_ext_compiler::{self as syntax, Disk, Files, Input, Part, Settings, Unit, rust};
use syn::ext::IdentExt;

use crate::ast::{Binding, Form, GenericValue, Origin};

/// What messages and tables call inline source.
pub const INLINE: &str = "<source>";

/// One variant of a binding, read.
pub struct Loaded {
    pub settings: Settings,
    pub unit: Unit,
}

/// The user's package, and the inline source as one more file of it.
struct Package<'a>(Disk, &'a Origin);

impl Files for Package<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.1 {
            Origin::Inline(text) if path == INLINE => Ok(text.clone().into_bytes()),
            _ => self.0.read(path),
        }
    }
}

pub fn parts(origin: &Origin) -> Vec<String> {
    match origin {
        Origin::Files(paths) => paths.clone(),
        Origin::Inline(_) => vec![INLINE.into()],
    }
}

pub fn read(binding: &Binding) -> Vec<Loaded> {
    binding
        .generic
        .variants
        .iter()
        .map(|values| variant(binding, values))
        .collect()
}

fn variant(binding: &Binding, values: &[GenericValue]) -> Loaded {
    let root = std::env::var_os("CARGO_MANIFEST_DIR")
        .unwrap_or_default()
        .into();
    let files = Package(Disk { root }, &binding.origin);
    let mut settings = binding.settings.clone();
    let macros = binding.generic.macros.iter().zip(values);
    settings
        .define
        .extend(macros.map(|(name, value)| (name.to_string(), binding.replacement(value))));

    let read = |settings: Settings| {
        let input = Input {
            parts: parts(&binding.origin).into_iter().map(Part::File).collect(),
            settings,
        };
        Loaded {
            unit: syntax::read(&input, &files),
            settings: input.settings,
        }
    };
    let Form::Derive { name, .. } = &binding.form else {
        return read(settings);
    };
    let only = |name: String| {
        read(Settings {
            only: Some(vec![name]),
            ..settings.clone()
        })
    };
    let own_name = binding.ident.unraw().to_string();
    let guess = only(name.clone().unwrap_or_else(|| own_name.to_snake_case()));
    if name.is_some() || !guess.unit.kernels.is_empty() || !guess.unit.broken.is_empty() {
        return guess;
    }
    // `MatMul` may also be `matMul`, and `Blur3x3` may be `blur_3x3`.
    let all = read(Settings {
        checked: false,
        ..settings.clone()
    })
    .unit;
    let mut names = all
        .kernels
        .iter()
        .map(|kernel| kernel.contract.name.to_string())
        .chain(all.broken.iter().cloned());
    names
        .find(|name| rust::type_identifier(name) == own_name)
        .map_or(guess, only)
}
