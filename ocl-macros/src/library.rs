//! The name by which the user's crate knows the library, since its manifest may rename it.

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use toml_span::Value;

const PACKAGE: &str = "ocl-core-ext";
/// What generated code says, until [`rename`] has seen it.
pub const OWN_NAME: &str = "ocl_core_ext";

const TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

/// The library's name in the crate that is being compiled.
pub fn name() -> String {
    let folder = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let renamed = folder.and_then(|folder| renamed_in(&folder));
    renamed.unwrap_or_else(|| OWN_NAME.into())
}

/// What the package in `folder` renames the library to, unless it has it under its own name or not at all.
fn renamed_in(folder: &Path) -> Option<String> {
    let text = manifest_in(folder)?;
    let manifest = toml_span::parse(&text).ok()?;
    let targets = entries(manifest.pointer("/target")).map(|(_, target)| target);
    let dependencies: Vec<_> = (targets.chain([&manifest]))
        .flat_map(|holder| TABLES.map(|table| holder.pointer(&format!("/{table}"))))
        .flat_map(entries)
        .collect();
    if dependencies.iter().any(|&(name, _)| name == PACKAGE) {
        return None;
    }
    let inherited = LazyCell::new(|| {
        let root = manifest
            .pointer("/package/workspace")
            .and_then(Value::as_str);
        let start = root.map_or(folder.into(), |root| folder.join(root));
        start
            .ancestors()
            .find_map(workspace_names)
            .unwrap_or_default()
    });
    let (name, _) = dependencies.into_iter().find(|&(name, dependency)| {
        is_library(dependency)
            || dependency.has_key("workspace") && inherited.iter().any(|known| known == name)
    })?;
    Some(name.replace('-', "_"))
}

/// The names that a workspace renames the library to, if its root is in `folder`.
fn workspace_names(folder: &Path) -> Option<Vec<String>> {
    let text = manifest_in(folder)?;
    let manifest = toml_span::parse(&text).ok()?;
    let dependencies = entries(manifest.pointer("/workspace")?.pointer("/dependencies"));
    let ours = dependencies.filter(|(_, dependency)| is_library(dependency));
    Some(ours.map(|(name, _)| name.into()).collect())
}

fn manifest_in(folder: &Path) -> Option<String> {
    fs::read_to_string(folder.join("Cargo.toml")).ok()
}

fn is_library(dependency: &Value<'_>) -> bool {
    dependency.pointer("/package").and_then(Value::as_str) == Some(PACKAGE)
}

fn entries<'a, 'de>(
    table: Option<&'a Value<'de>>,
) -> impl Iterator<Item = (&'a str, &'a Value<'de>)> {
    let entries = table.and_then(Value::as_table).into_iter().flatten();
    entries.map(|(key, value)| (&*key.name, value))
}

/// Has the paths that start with `::ocl_core_ext` start with `name`.
pub fn rename(code: TokenStream, name: &str) -> TokenStream {
    if name == OWN_NAME {
        return code;
    }
    let mut colons = 0;
    let renamed = code.into_iter().map(|token| {
        let follows_colons = colons >= 2;
        colons = match &token {
            TokenTree::Punct(punct) if punct.as_char() == ':' => colons + 1,
            _ => 0,
        };
        match token {
            TokenTree::Ident(ident) if follows_colons && ident == OWN_NAME => {
                let name = ocl_core_ext_compiler::rust::identifier(name);
                match name.strip_prefix("r#") {
                    Some(keyword) => Ident::new_raw(keyword, ident.span()).into(),
                    None => Ident::new(&name, ident.span()).into(),
                }
            }
            TokenTree::Group(group) => {
                let mut renamed = Group::new(group.delimiter(), rename(group.stream(), name));
                renamed.set_span(group.span());
                renamed.into()
            }
            token => token,
        }
    });
    renamed.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The new name in the package `member`, in a folder of these manifests.
    fn renamed(manifests: &[(&str, &str)]) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        for (folder, text) in manifests {
            fs::create_dir_all(root.path().join(folder)).unwrap();
            fs::write(root.path().join(folder).join("Cargo.toml"), text).unwrap();
        }
        renamed_in(&root.path().join("member"))
    }

    #[test]
    fn a_new_name_is_found_in_every_table() {
        for text in [
            "[dependencies]\nocl = '0.19'\nmy-cl = { package = 'ocl-core-ext' }",
            "[dev-dependencies.my-cl]\npackage = \"ocl-core-ext\"",
            "[target.'cfg(unix)'.build-dependencies]\nmy_cl.package = 'ocl-core-ext'",
        ] {
            assert_eq!(renamed(&[("member", text)]).unwrap(), "my_cl", "{text}");
        }
    }

    #[test]
    fn a_new_name_is_inherited_from_the_workspace() {
        let root = "[workspace.dependencies]\nanyhow = '1'\ncl = { package = 'ocl-core-ext' }";
        let member = "[dependencies]\nanyhow.workspace = true\ncl.workspace = true";
        assert_eq!(renamed(&[(".", root), ("member", member)]).unwrap(), "cl");
        let apart = format!("package.workspace = '../root'\n{member}");
        assert_eq!(
            renamed(&[("root", root), ("member", &apart)]).unwrap(),
            "cl"
        );
    }

    #[test]
    fn the_own_name_stays_wherever_it_may_be_meant() {
        for text in [
            "[dependencies]\nocl-core-ext = '0.2'\nold = { package = 'ocl-core-ext' }",
            "[dependencies]\nfacade = '1'\n# cl = { package = 'ocl-core-ext' }",
            "[dependencies",
        ] {
            assert_eq!(renamed(&[("member", text)]), None, "{text}");
        }
        assert_eq!(renamed(&[]), None);
    }
}
