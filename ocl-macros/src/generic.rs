//! Decides which macros of `generic(…)` are generic parameters in Rust.

use syn::{GenericParam, parse_quote};

use crate::ast::{Generic, GenericParameter, GenericValue};

/// The types are parameters. Where those alone do not tell the variants apart, so are the integers and the `bool`s.
///
/// The error is the index of a variant that even they do not tell from an earlier one.
pub fn choose_parameters(generic: &mut Generic) -> Result<(), usize> {
    for takes_constants in [false, true] {
        let parameter = |column| {
            let constant = constant_type(generic, column).filter(|_| takes_constants);
            (constant.is_some() || generic.variants[0][column].is_type())
                .then_some(GenericParameter { column, constant })
        };
        generic.parameters = (0..generic.macros.len()).filter_map(parameter).collect();
        if first_repeated(generic).is_none() {
            break;
        }
    }
    first_repeated(generic).map_or(Ok(()), Err)
}

fn first_repeated(generic: &Generic) -> Option<usize> {
    (0..generic.variants.len()).find(|&later| {
        (0..later).any(|earlier| generic.arguments(earlier).eq(generic.arguments(later)))
    })
}

/// The type of a `const` parameter that holds all of a macro's values, if there is one.
fn constant_type(generic: &Generic, column: usize) -> Option<syn::Type> {
    let values = || generic.variants.iter().map(|values| &values[column]);
    let all_fit = |fits: fn(i128) -> bool| {
        values().all(|value| matches!(value, &GenericValue::Integer(value) if fits(value)))
    };
    if values().all(|value| matches!(value, GenericValue::Bool(_))) {
        Some(parse_quote!(bool))
    } else if all_fit(|value| u64::try_from(value).is_ok()) {
        Some(parse_quote!(usize))
    } else if all_fit(|value| i32::try_from(value).is_ok()) {
        Some(parse_quote!(i32))
    } else {
        all_fit(|value| i64::try_from(value).is_ok()).then(|| parse_quote!(i64))
    }
}

/// Gives the `const` parameters the types that a derived struct declares. The error says what it should declare.
pub fn adopt_declared(generic: &mut Generic, declared: &syn::Generics) -> Result<(), String> {
    let mut suits = declared.params.len() == generic.parameters.len();
    for (parameter, declared) in generic.parameters.iter_mut().zip(&declared.params) {
        match (&mut parameter.constant, declared) {
            (Some(ty), GenericParam::Const(declared)) => *ty = declared.ty.clone(),
            (None, GenericParam::Type(_)) => {}
            _ => suits = false,
        }
    }
    let shown = generic.parameters.iter().map(|parameter| {
        let name = &generic.macros[parameter.column];
        match &parameter.constant {
            Some(ty) => format!("const {name}: {}", quote::quote!(#ty)),
            None => name.to_string(),
        }
    });
    match shown.collect::<Vec<_>>().join(", ") {
        _ if suits => Ok(()),
        list if list.is_empty() => {
            Err("cannot be generic, since no `generic(…)` gives it a parameter".into())
        }
        list => Err(format!(
            "needs the parameters `<{list}>` for its `generic(…)`"
        )),
    }
}
