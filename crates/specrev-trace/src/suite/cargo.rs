//! Which test binaries a Rust file can be built into, and its module path in each.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::{Suite, folder_of, nearest};

/// How many `#[path]` attributes are followed in a row.
const MAX_MOVES: usize = 8;

#[derive(Debug)]
pub(super) struct Target {
    /// As `cargo test` prints it, with underscores.
    pub name: String,
    /// Relative to its package.
    pub root: String,
    /// As nextest prints it.
    pub binary_id: String,
}

pub(super) type Targets = Rc<[Rc<Target>]>;

/// A module path, ending in `::` unless it is empty, and the binaries in which it leads to a file.
pub(super) type Home = (String, Targets);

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

    pub(super) fn homes(&self, path: &str) -> Vec<Home> {
        self.homes_within(path, MAX_MOVES)
    }

    fn homes_within(&self, path: &str, moves: usize) -> Vec<Home> {
        let mut homes = Vec::new();
        if let Some((from, name)) = self.moved.get(path).filter(|_| moves > 0) {
            let outer = self.homes_within(from, moves - 1).into_iter();
            homes.extend(outer.map(|(module, targets)| (format!("{module}{name}::"), targets)));
        }
        let (package, _) = nearest(&self.suite.manifests, path, "Cargo.toml").unwrap_or_default();
        let path = &path[package.len()..];
        for (folder, targets) in self.targets.get(package).into_iter().flatten() {
            let Some(inner) = path.strip_prefix(folder.as_str()) else { continue };
            if let Some(own) = targets.iter().find(|target| target.root == path) {
                homes.push((String::new(), Rc::from([Rc::clone(own)])));
            }
            let inner = inner.trim_end_matches(".rs").trim_end_matches("/mod");
            homes.push((format!("{}::", inner.replace('/', "::")), Rc::clone(targets)));
        }
        homes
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
    let mut by_folder: BTreeMap<String, Vec<Rc<Target>>> = BTreeMap::new();
    for (root, (kind, name)) in found {
        let binary_id = match kind {
            "lib" => package.to_owned(),
            "test" => format!("{package}::{name}"),
            _ => format!("{package}::{kind}/{name}"),
        };
        let targets = by_folder.entry(folder_of(&root).to_owned()).or_default();
        targets.push(Rc::new(Target { name: name.replace('-', "_"), root, binary_id }));
    }
    by_folder.into_iter().map(|(folder, targets)| (folder, targets.into())).collect()
}

fn join(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
