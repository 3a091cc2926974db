//! The folders of a crate never import each other in a circle. Cargo sees to that between crates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::sandbox::files_below;

/// Each top-level module of a crate, with those that it uses outside its tests.
fn imports(source: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let paths = Regex::new(r"crate::(\{[^;]*\}|\w+)").unwrap();
    let names = Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap();
    let top = |file: &Path| {
        let first = file.strip_prefix(source).unwrap().iter().next().unwrap();
        first.to_str().unwrap().trim_end_matches(".rs").to_owned()
    };
    // What the crate's root re-exports counts as the module that it comes from.
    let root = ["lib.rs", "main.rs"]
        .iter()
        .find_map(|name| fs::read_to_string(source.join(name)).ok())
        .unwrap();
    let mut homes = BTreeMap::new();
    for export in
        Regex::new(r"use (?:self::|crate::)?(\w+)::([^;]*);").unwrap().captures_iter(&root)
    {
        let words = export[2].split(|c: char| !c.is_alphanumeric() && c != '_');
        homes.extend(words.map(|name| (name.to_owned(), export[1].to_owned())));
    }

    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in
        files_below(source).iter().filter(|file| file.extension().is_some_and(|it| it == "rs"))
    {
        let text = fs::read_to_string(file).unwrap();
        let is_for_tests = file.ends_with("tests.rs") || top(file) == "testing";
        let code =
            if is_for_tests { "" } else { text.split("#[cfg(test)]\nmod tests {").next().unwrap() };
        let code: String =
            code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for path in paths.captures_iter(&code) {
            for name in names.captures_iter(&path[1]).map(|name| name[1].to_owned()) {
                let is_module =
                    source.join(&name).is_dir() || source.join(format!("{name}.rs")).is_file();
                let module = if is_module { Some(&name) } else { homes.get(&name) };
                imports
                    .entry(top(file))
                    .or_default()
                    .extend(module.filter(|it| **it != top(file)).cloned());
            }
        }
    }
    imports
}

#[test]
fn no_folders_of_a_crate_import_each_other() {
    for folder in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap() {
        let source = folder.unwrap().path().join("src");
        let mut left = imports(&source);
        assert!(left.values().any(|used| !used.is_empty()), "no imports were seen in {source:?}");
        // Take away whatever uses nothing that is left. Only a circle, and what uses it, remains.
        while let Some(lowest) =
            left.iter().find(|(_, used)| used.iter().all(|it| !left.contains_key(it)))
        {
            left.remove(&lowest.0.clone());
        }
        assert!(left.is_empty(), "in {source:?}: {left:#?}");
    }
}
