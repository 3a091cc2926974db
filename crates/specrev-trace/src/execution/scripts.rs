//! What a test command runs behind package scripts, recipes and shell scripts. This is a guess that
//! errs toward too much. It decides what to warn of and how to ask for reports, never a result.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;
use specrev_core::path;
use specrev_project::files;

const MAX_SCRIPTS: usize = 200;
const MAX_SCRIPT_BYTES: usize = 200_000;
const PACKAGE_MANAGERS: [&str; 10] =
    ["npm", "pnpm", "yarn", "bun", "turbo", "nx", "lerna", "run-s", "run-p", "npm-run-all"];
const WORKSPACE_WORDS: [&str; 12] = [
    "--workspaces",
    "--workspace",
    "-ws",
    "-w",
    "-r",
    "--recursive",
    "--filter",
    "workspaces",
    "workspace",
    "turbo",
    "nx",
    "lerna",
];
const RECIPE_FILES: [(&str, &[&str]); 3] = [
    ("make", &["Makefile", "GNUmakefile", "makefile"]),
    ("just", &["justfile", "Justfile"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
];

#[derive(Debug, Default)]
pub(crate) struct Scripts {
    /// The command, then each script that it leads to.
    texts: Vec<String>,
    /// The files that they came from, but for `package.json`.
    pub files: BTreeSet<String>,
    /// Each script's text, under the words that name it.
    pub named: BTreeMap<String, String>,
}

impl Scripts {
    /// `folder` is where `command` runs, and `paths` are the project's files.
    pub(crate) fn behind(root: &Path, folder: &str, command: &str, paths: &[String]) -> Self {
        let mut scripts = Self::default();
        let mut pending = vec![(folder.to_owned(), command.to_owned())];
        let mut seen = BTreeSet::new();
        while let Some((folder, text)) = pending.pop()
            && seen.len() < MAX_SCRIPTS
        {
            if seen.insert((folder.clone(), text.clone())) {
                pending.extend(scripts.follow(root, &folder, &text, paths));
                scripts.texts.push(text);
            }
        }
        scripts
    }

    /// The scripts that `text` names, each with the folder that it runs in.
    fn follow(
        &mut self,
        root: &Path,
        folder: &str,
        text: &str,
        paths: &[String],
    ) -> Vec<(String, String)> {
        let words: BTreeSet<&str> = words(text).collect();
        let named = || words.iter().filter_map(|word| path::resolve(folder, word));
        let mut folders: BTreeSet<String> = named().filter(|it| root.join(it).is_dir()).collect();
        folders.insert(folder.to_owned());
        let has = |list: &[&str]| list.iter().any(|word| words.contains(word));

        let mut found = Vec::new();
        for here in &folders {
            let recipes = RECIPE_FILES.iter().filter(|(program, _)| words.contains(program));
            let recipes = recipes.flat_map(|(_, names)| names.iter());
            let scripts = words.iter().filter(|word| is_script_name(word));
            for file in recipes.chain(scripts).filter_map(|name| path::resolve(here, name)) {
                if paths.binary_search(&file).is_ok()
                    && let Ok(source) = files::read(root, &file)
                    && source.text().len() <= MAX_SCRIPT_BYTES
                {
                    let lines =
                        source.text().lines().filter(|it| !it.trim_start().starts_with('#'));
                    found.push((here.clone(), lines.collect::<Vec<_>>().join("\n")));
                    self.named.insert(format!("`{file}`"), source.text().to_owned());
                    self.files.insert(file);
                }
            }
        }
        if has(&PACKAGE_MANAGERS) {
            if has(&WORKSPACE_WORDS) {
                let packages = paths.iter().filter(|file| path::name(file) == "package.json");
                let below = packages.filter(|file| path::is_within(file, folder));
                folders.extend(below.map(|file| path::parent(file).to_owned()));
            }
            let is_named = |name: &str| {
                let is_meant = |word: &&str| {
                    word.strip_suffix('*').is_some_and(|it| !it.is_empty() && name.starts_with(it))
                };
                words.contains(name)
                    || name == "test" && words.contains("t")
                    || words.iter().any(is_meant)
            };
            for here in folders {
                let scripts =
                    package(root, &here)["scripts"].as_object().cloned().unwrap_or_default();
                for (name, script) in scripts.iter().filter(|(name, _)| is_named(name)) {
                    let (file, text) =
                        (path::join(&here, "package.json"), script.as_str().unwrap_or_default());
                    self.named.insert(format!("the `{name}` script in `{file}`"), text.to_owned());
                    found.push((here.clone(), text.to_owned()));
                }
            }
        }
        found
    }

    /// Whether the command is one program with its arguments, and leads to no script.
    pub(super) fn is_direct(&self) -> bool {
        matches!(&self.texts[..], [only] if !only.contains(['|', ';', '&', '>', '#', '\n']))
    }

    pub(super) fn contains(&self, text: &str) -> bool {
        self.texts.iter().any(|own| own.contains(text))
    }

    /// Each single command, as words, with programs by their bare names.
    pub(super) fn commands(&self) -> impl Iterator<Item = Vec<&str>> {
        let commands = self.texts.iter().flat_map(|text| text.split(['\n', ';', '&', '|']));
        commands.map(|command| words(command).map(path::name).collect())
    }

    /// What follows each use of one of these options.
    pub(super) fn values_of<'a>(&'a self, options: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let pairs = self.texts.iter().flat_map(|text| words(text).zip(words(text).skip(1)));
        pairs.filter(|(option, _)| options.contains(option)).map(|(_, value)| value)
    }

    /// Whether one command has all these words.
    pub(super) fn runs(&self, wanted: &[&str]) -> bool {
        self.commands().any(|words| {
            wanted.iter().all(|one| words.iter().any(|word| word.eq_ignore_ascii_case(one)))
        })
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || ";&|()\"'=`".contains(c));
    words.map(|word| word.trim_start_matches('@')).filter(|word| !word.is_empty())
}

fn is_script_name(word: &str) -> bool {
    match path::extension(word) {
        Some("sh" | "bash" | "mk" | "ps1" | "cmd" | "bat") => true,
        // The wrappers of these two are generated, and say nothing of the project.
        _ => {
            word.contains('/')
                && !path::name(word).contains('.')
                && !matches!(path::name(word), "gradlew" | "mvnw")
        }
    }
}

/// The `package.json` in a folder. `Null` if there is none.
pub(super) fn package(root: &Path, folder: &str) -> Value {
    let source = files::read(root, &path::join(folder, "package.json"));
    source.ok().and_then(|source| serde_json::from_str(source.text()).ok()).unwrap_or_default()
}
