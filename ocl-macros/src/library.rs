//! The name by which the user's crate knows the library, since its manifest may rename it.

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};

use boml::table::TomlTable;
use proc_macro2::{Group, Ident, TokenStream, TokenTree};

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
    let manifest = boml::parse(&text).ok()?;
    let targets = tables(&manifest, "target").map(|(_, target)| target);
    let mut lists = Vec::new();
    for holder in targets.chain([&*manifest]) {
        for list in TABLES {
            if holder
                .get_table(list)
                .is_ok_and(|list| list.contains_key(PACKAGE))
            {
                return None;
            }
            lists.push((holder, list));
        }
    }
    let inherited = LazyCell::new(|| {
        let package = manifest.get_table("package");
        let root = package.and_then(|package| package.get_string("workspace"));
        let start = root.map_or(folder.into(), |root| folder.join(root));
        start
            .ancestors()
            .find_map(workspace_names)
            .unwrap_or_default()
    });
    let dependencies = lists
        .into_iter()
        .flat_map(|(holder, list)| tables(holder, list));
    let ours = dependencies.filter(|&(name, dependency)| {
        is_library(dependency)
            || dependency.contains_key("workspace") && inherited.iter().any(|known| known == name)
    });
    // A table has no order.
    ours.map(|(name, _)| name.replace('-', "_")).min()
}

/// The names that a workspace renames the library to, if its root is in `folder`.
fn workspace_names(folder: &Path) -> Option<Vec<String>> {
    let text = manifest_in(folder)?;
    let manifest = boml::parse(&text).ok()?;
    let dependencies = tables(manifest.get_table("workspace").ok()?, "dependencies");
    let ours = dependencies.filter(|(_, dependency)| is_library(dependency));
    Some(ours.map(|(name, _)| name.into()).collect())
}

fn manifest_in(folder: &Path) -> Option<String> {
    let text = fs::read_to_string(folder.join("Cargo.toml")).ok()?;
    Some(text.trim_start_matches('\u{feff}').into())
}

fn is_library(dependency: &TomlTable<'_>) -> bool {
    dependency.get_string("package").ok() == Some(PACKAGE)
}

/// The entries of the table `key` that are tables themselves.
fn tables<'a, 'de>(
    holder: &'a TomlTable<'de>,
    key: &str,
) -> impl Iterator<Item = (&'a str, &'a TomlTable<'de>)> + use<'a, 'de> {
    let entries = holder
        .get_table(key)
        .into_iter()
        .flat_map(|table| table.iter());
    entries.filter_map(|(name, value)| Some((name.as_str(), value.as_table()?)))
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
            "\u{feff}[package]\r\nauthors = [\r\n'Zoë', # ü\r\n]\r\n[[bin]]\r\n[dependencies] # é\r\nmy-cl.package = 'ocl-core-ext'\r\n",
            "[dependencies]\nmy-cl = {\n  package = 'ocl-core-ext', # TOML 1.1\n}",
        ] {
            assert_eq!(renamed(&[("member", text)]), Some("my_cl".into()), "{text}");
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
