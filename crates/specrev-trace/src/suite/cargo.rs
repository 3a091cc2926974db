//! Which test binaries a Rust file can be built into, and its module path in each.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::{Suite, folder_of, nearest};

/// How many `#[path]` attributes are followed in a row.
pub(super) const MAX_MOVES: usize = 8;

#[derive(Debug)]
pub(super) struct CargoTarget {
    /// As `cargo test` prints it, with underscores.
    pub name: String,
    /// Relative to its package.
    pub root: String,
    /// As nextest prints it.
    pub binary_id: String,
}

pub(super) type Targets = Rc<[Rc<CargoTarget>]>;

/// A module path, ending in `::` unless it is empty, and the binaries in which it leads to a file.
pub(super) type ModulePath = (String, Targets);

pub(super) struct Packages<'a> {
    suite: &'a Suite,
    /// By package folder, then by the folder of the target's root file.
    targets: HashMap<&'a str, BTreeMap<String, Targets>>,
    /// The file and name that `#[path]` gives to another file.
    moved: HashMap<String, (&'a str, &'a str)>,
}

impl<'a> Packages<'a> {
    pub(super) fn of(suite: &'a Suite) -> Self {
        let mut members: HashMap<(&str, &str), Vec<&str>> = HashMap::new();
        for path in &suite.rust_files {
            let (folder, text) = nearest(&suite.manifests, path, "Cargo.toml").unwrap_or_default();
            members.entry((folder, text)).or_default().push(&path[folder.len()..]);
        }
        let targets = members.iter().map(|((folder, text), files)| (*folder, targets(text, files)));
        let mut moved = HashMap::new();
        for file in &suite.files {
            let from = file.source.path();
            for (path, name) in &file.outline.moved_modules {
                moved.insert(join(folder_of(from), path), (from, name.as_str()));
            }
        }
        Self { suite, targets: targets.collect(), moved }
    }

    /// `moves` is how many more `#[path]` attributes may be followed.
    pub(super) fn module_paths(&self, path: &str, moves: usize) -> Vec<ModulePath> {
        let mut found = Vec::new();
        if let Some((from, name)) = self.moved.get(path)
            && moves > 0
        {
            let outer = self.module_paths(from, moves - 1).into_iter();
            found.extend(outer.map(|(module, targets)| (format!("{module}{name}::"), targets)));
        }
        let (package, _) = nearest(&self.suite.manifests, path, "Cargo.toml").unwrap_or_default();
        let path = &path[package.len()..];
        for (folder, targets) in self.targets.get(package).into_iter().flatten() {
            let Some(inner) = path.strip_prefix(folder.as_str()) else { continue };
            if let Some(own) = targets.iter().find(|target| target.root == path) {
                found.push((String::new(), Rc::from([Rc::clone(own)])));
            }
            let inner = inner.trim_end_matches(".rs").trim_end_matches("/mod");
            found.push((format!("{}::", inner.replace('/', "::")), Rc::clone(targets)));
        }
        found
    }
}

/// The targets that a manifest declares, and those that Cargo finds by their place.
fn targets(manifest: &str, files: &[&str]) -> BTreeMap<String, Targets> {
    let manifest: toml::Table = manifest.parse().unwrap_or_default();
    fn text<'a>(table: Option<&'a toml::Value>, key: &str) -> Option<&'a str> {
        table?.get(key)?.as_str()
    }
    let package = text(manifest.get("package"), "name").unwrap_or_default();
    let mut found: BTreeMap<String, (&str, &str)> = BTreeMap::new();
    for file in files {
        let stem = file.trim_end_matches(".rs");
        let target = match stem.split('/').collect::<Vec<_>>()[..] {
            ["src", "main"] => ("bin", package),
            ["src", "bin", name] | ["src", "bin", name, "main"] => ("bin", name),
            ["tests", name] | ["tests", name, "main"] => ("test", name),
            ["benches", name] | ["benches", name, "main"] => ("bench", name),
            ["examples", name] | ["examples", name, "main"] => ("example", name),
            _ => continue,
        };
        found.insert((*file).to_owned(), target);
    }
    let library = manifest.get("lib");
    let root = text(library, "path").unwrap_or("src/lib.rs");
    found.insert(join("", root), ("lib", text(library, "name").unwrap_or(package)));
    for kind in ["bin", "test", "bench", "example"] {
        for table in manifest.get(kind).and_then(toml::Value::as_array).into_iter().flatten() {
            if let (Some(name), Some(root)) = (text(Some(table), "name"), text(Some(table), "path"))
            {
                found.insert(join("", root), (kind, name));
            }
        }
    }
    let mut by_folder: BTreeMap<String, Vec<Rc<CargoTarget>>> = BTreeMap::new();
    for (root, (kind, name)) in found {
        let binary_id = match kind {
            "lib" => package.to_owned(),
            "test" => format!("{package}::{name}"),
            _ => format!("{package}::{kind}/{name}"),
        };
        let targets = by_folder.entry(folder_of(&root).to_owned()).or_default();
        targets.push(Rc::new(CargoTarget { name: name.replace('-', "_"), root, binary_id }));
    }
    by_folder.into_iter().map(|(folder, targets)| (folder, targets.into())).collect()
}

/// A path that leaves its folder is kept as it is, and so matches no file.
fn join(folder: &str, relative: &str) -> String {
    specrev_core::path::resolve(folder, relative).unwrap_or_else(|| relative.to_owned())
}
