//! Imports run one way, between the files of each crate as between the library's folders.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Item, UseTree, Visibility};

/// Each imports only from those before it.
const FOLDERS: [&str; 10] = [
    "driver",
    "types",
    "device",
    "profile",
    "memory",
    "interop",
    "program",
    "arguments",
    "tuning",
    "launch",
];

/// A path from the crate's root.
type Absolute = Vec<String>;
type Graph = BTreeMap<String, BTreeSet<String>>;

/// What one file says of others.
#[derive(Default)]
struct Module {
    path: Absolute,
    children: Vec<String>,
    /// What its own code names.
    uses: Vec<Absolute>,
    /// What it hands on, by the name that it gives.
    exports: BTreeMap<String, Absolute>,
    /// The first name of each path in its own code.
    mentions: BTreeSet<String>,
}

impl Module {
    /// None for what lies in another crate or in this file.
    fn absolute(&self, mut path: &[String]) -> Option<Absolute> {
        let mut start = self.path.clone();
        match &*path[0] {
            "crate" => start.clear(),
            "self" | "super" => {}
            child if self.children.iter().any(|name| name == child) => {}
            _ => return None,
        }
        while let [first, rest @ ..] = path
            && matches!(&**first, "crate" | "self" | "super")
        {
            if first == "super" {
                start.pop();
            }
            path = rest;
        }
        Some([&start, path].concat())
    }
}

/// Each name that a `use` brings in, with its path.
fn flatten(tree: &UseTree, prefix: &[String]) -> Vec<(String, Vec<String>)> {
    let joined = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &joined(&path.ident)),
        UseTree::Name(name) if name.ident == "self" => {
            vec![(prefix[prefix.len() - 1].clone(), prefix.to_vec())]
        }
        UseTree::Name(name) => vec![(name.ident.to_string(), joined(&name.ident))],
        UseTree::Rename(name) => vec![(name.rename.to_string(), joined(&name.ident))],
        UseTree::Glob(_) => vec![("*".into(), prefix.to_vec())],
        UseTree::Group(group) => (group.items.iter())
            .flat_map(|tree| flatten(tree, prefix))
            .collect(),
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for (name, path) in flatten(&item.tree, &[]) {
            let Some(path) = self.absolute(&path) else {
                continue;
            };
            if matches!(item.vis, Visibility::Inherited) {
                self.uses.push(path.clone());
            }
            self.exports.insert(name, path);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names = path.segments.iter().map(|part| part.ident.to_string());
        let names: Vec<_> = names.collect();
        self.mentions.insert(names[0].clone());
        if names.len() > 1 {
            self.uses.extend(self.absolute(&names));
        }
        visit::visit_path(self, path);
    }

    // `pub(in …)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            self.path.push(item.ident.to_string());
            visit::visit_item_mod(self, item);
            self.path.pop();
        }
    }
}

/// Reads a file and the modules that it declares.
fn read(file: &Path, path: Absolute, modules: &mut BTreeMap<Absolute, Module>) {
    let syntax = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
    let declared = syntax.items.iter().filter_map(|item| match item {
        Item::Mod(item) if item.content.is_none() && item.ident != "tests" => {
            Some(item.ident.to_string())
        }
        _ => None,
    });
    let mut module = Module {
        path: path.clone(),
        children: declared.collect(),
        ..Module::default()
    };
    module.visit_file(&syntax);
    for child in &module.children {
        let files = [format!("{child}.rs"), format!("{child}/mod.rs")];
        let mut files = files.iter().map(|name| file.with_file_name(name));
        let path = [&path[..], std::slice::from_ref(child)].concat();
        read(&files.find(|file| file.exists()).unwrap(), path, modules);
    }
    modules.insert(path, module);
}

/// The module that defines what a path names.
fn home(path: &[String], modules: &BTreeMap<Absolute, Module>) -> Absolute {
    let len = (0..=path.len()).rfind(|&len| modules.contains_key(&path[..len]));
    let (module, rest) = path.split_at(len.unwrap());
    let export = rest
        .first()
        .and_then(|name| modules[module].exports.get(name));
    match export {
        Some(target) => home(&[target, &rest[1..]].concat(), modules),
        None => module.to_vec(),
    }
}

/// For each file of a crate, the others that it imports from.
fn imports(root: &Path) -> Graph {
    let mut modules = BTreeMap::new();
    read(root, Vec::new(), &mut modules);
    let edges = modules.iter().map(|(path, module)| {
        let mentioned = (module.mentions.iter()).filter_map(|name| module.exports.get(name));
        let homes = (module.uses.iter().chain(mentioned)).map(|used| home(used, &modules));
        let others = homes.filter(|home| home != path);
        (path.join("/"), others.map(|home| home.join("/")).collect())
    });
    edges.collect()
}

/// The imports that lie on a cycle of any length.
fn cyclic(graph: &Graph) -> Vec<String> {
    let reaches = |from: &String, goal: &String| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(file) = pending.pop() {
            pending.extend(graph[file].iter().filter(|&next| seen.insert(next)));
        }
        seen.contains(goal)
    };
    edges(graph)
        .filter(|(from, to)| reaches(to, from))
        .map(|(from, to)| format!("{from} imports {to}"))
        .collect()
}

fn edges(graph: &Graph) -> impl Iterator<Item = (&String, &String)> {
    (graph.iter()).flat_map(|(from, all)| all.iter().map(move |to| (from, to)))
}

fn crate_in(folder: &str) -> Graph {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    imports(&root.join(folder).join("src/lib.rs"))
}

#[test]
fn no_file_imports_one_that_leads_back_to_it() {
    for folder in ["ocl-core-ext", "ocl-macros", "ocl-compiler"] {
        let cycles = cyclic(&crate_in(folder));
        assert!(cycles.is_empty(), "in {folder}: {cycles:#?}");
    }
}

#[test]
fn a_folder_imports_only_from_those_before_it() {
    let level = |file: &str| {
        let folder = file.split('/').next();
        let level = FOLDERS.iter().position(|name| Some(*name) == folder);
        level.unwrap_or_else(|| panic!("`{file}` is in no known folder"))
    };
    let graph = crate_in("ocl-core-ext");
    let upward = edges(&graph).filter(|(from, to)| level(to) > level(from));
    assert_eq!(upward.collect::<Vec<_>>(), []);
}

#[test]
fn a_cycle_is_found_through_an_export_and_through_a_path_in_code() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib.rs", "mod a; mod b; mod c; pub use b::B;"),
        ("a.rs", "use crate::{B, c}; pub struct A;"),
        ("b.rs", "pub struct B(super::a::A);"),
        ("c.rs", "mod tests { use crate::a::A; }"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let graph = imports(&folder.path().join("lib.rs"));
    assert_eq!(cyclic(&graph), ["a imports b", "b imports a"]);
}
