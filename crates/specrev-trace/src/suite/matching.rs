//! Ties each reported result to the test in the source that produced it.
//!
//! A result is looked up by its title, and must also fit the test's place: its binary, package,
//! module or file. Where several tests fit equally, the result is credited to none of them alone.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::cargo::{MAX_MOVES, Packages, Targets};
use super::gherkin::ScenarioIndex;
use super::scan::{ANY, Scope};
use super::{Language, SourceFile, Suite, folder_of, nearest};
use crate::results::{Case, Origin};

/// Bounds the names that aliases multiply into.
const MAX_SPELLINGS: usize = 64;

#[derive(Debug)]
pub struct Matches {
    /// For each test, its results and those of its subtests.
    pub cases: Vec<Vec<usize>>,
    /// For each result, the test that produced it, or all that may have.
    pub tests: Vec<Vec<usize>>,
    /// For each test, whether its results may be a namesake's.
    pub doubts: Vec<Option<Doubt>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// There is a result for each namesake, so each ran.
    AllRan,
    SomeDidNotRun,
}

enum Place {
    Targets(Targets),
    Package(String),
    /// A dotted module or class.
    Class(String),
    File(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// The report names no place.
    Unknown,
    /// One path ends with the other.
    Partly,
    Exactly,
}

struct IndexedTest {
    test: usize,
    file: Rc<str>,
    place: Place,
    has_cases: bool,
}

#[derive(Default)]
struct TitleIndex {
    titles: HashMap<(Language, String), Vec<IndexedTest>>,
    /// Titles that hold [`ANY`].
    patterns: Vec<(Language, String, IndexedTest)>,
    /// The title of each outermost JavaScript group or test.
    outermost: HashSet<String>,
}

/// A title under which a result may be found.
struct Lookup {
    language: Language,
    title: String,
    /// How many trailing names were dropped to get it.
    dropped: usize,
}

impl Suite {
    pub fn matches(&self, root: &Path, cases: &[Case]) -> Matches {
        let (index, scenarios) = (TitleIndex::of(self), ScenarioIndex::of(self));
        let root = format!("{}/", root.display()).replace('\\', "/");
        let find = |case| match index.find(case, &root) {
            tests if tests.is_empty() => scenarios.find(case, &root),
            tests => tests,
        };
        let tests: Vec<_> = cases.iter().map(find).collect();

        let mut shared: HashMap<(&[usize], &[String], &str), usize> = HashMap::new();
        let mut by_test = vec![Vec::new(); self.tests.len()];
        for (at, (case, found)) in cases.iter().zip(&tests).enumerate() {
            if found.len() > 1 && self.is_scenario(found[0]) {
                // Runners number namesakes, each in its own way.
                *shared.entry((found, &[], "")).or_default() += 1;
            } else if found.len() > 1 {
                *shared.entry((found, &case.suites, case_key(&case.name))).or_default() +=
                    usize::from(is_first_case(&case.name));
            }
            for test in found.iter().flat_map(|&test| self.with_parents(test)) {
                if by_test[test].last() != Some(&at) {
                    by_test[test].push(at);
                }
            }
        }
        let mut doubts = vec![None; self.tests.len()];
        for ((found, ..), results) in shared {
            let doubt = if results < found.len() { Doubt::SomeDidNotRun } else { Doubt::AllRan };
            for test in found.iter().flat_map(|&test| self.with_parents(test)) {
                let holds = |&other: &usize| self.with_parents(other).any(|above| above == test);
                if !found.iter().all(holds) {
                    doubts[test] = doubts[test].max(Some(doubt));
                }
            }
        }
        Matches { cases: by_test, tests, doubts }
    }

    pub(super) fn with_parents(&self, test: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(test), |&test| self.tests[test].parent)
    }
}

impl TitleIndex {
    fn of(suite: &Suite) -> Self {
        let packages = Packages::of(suite);
        let module_paths = |file: &SourceFile| match file.language {
            Language::Rust => packages.module_paths(file.source.path(), MAX_MOVES),
            _ => Vec::new(),
        };
        let module_paths: Vec<_> = suite.files.iter().map(module_paths).collect();
        let mut index = Self::default();
        for (at, test) in suite.tests.iter().enumerate() {
            let file = &suite.files[test.file];
            let (path, chain) = (file.source.path(), file.chain(test.scope));
            let Some((own, groups)) = chain.split_last() else { continue };
            let joined = |by| chain.iter().map(|s| s.title.as_str()).collect::<Vec<_>>().join(by);
            let shared = Rc::<str>::from(path);
            let mut add = |title: String, place| {
                let entry = IndexedTest {
                    test: at,
                    file: Rc::clone(&shared),
                    place,
                    has_cases: own.has_cases,
                };
                if title.contains(ANY) {
                    index.patterns.push((file.language, title, entry));
                } else {
                    index.titles.entry((file.language, title)).or_default().push(entry);
                }
            };
            match file.language {
                Language::Rust => {
                    for (module, targets) in &module_paths[test.file] {
                        let title = format!("{module}{}", joined("::"));
                        add(title, Place::Targets(Rc::clone(targets)));
                    }
                }
                Language::Gherkin => {}
                Language::Go => add(joined("/"), Place::Package(import_path(suite, path))),
                Language::JavaScript => {
                    add(spaced(&joined(" ")), Place::File(path.to_owned()));
                    index.outermost.insert(spaced(&chain[0].title));
                }
                Language::Python | Language::Java => {
                    let module = match file.language {
                        Language::Java => file.outline.package.clone(),
                        _ => path.trim_end_matches(".py").replace('/', "."),
                    };
                    for class in spellings(module, groups) {
                        for name in std::iter::once(&own.title).chain(&own.aliases) {
                            add(member(&class, name), Place::Class(class.clone()));
                        }
                    }
                }
            }
        }
        index
    }

    /// How many of a result's outer suites only label the report, as `all` or `unit tests` do, and
    /// are no `describe`.
    fn labels(&self, case: &Case) -> usize {
        let Origin::Named { class, .. } = &case.origin else { return 0 };
        // Any other class names a group or a module, or is node's, whose suites are all real.
        let class_adds_nothing = class.is_empty()
            || is_script(class)
            || *class == case.name
            || case.suites.contains(class);
        let is_label =
            |suite: &&str| class_adds_nothing && !self.outermost.contains(&spaced(suite));
        groups(case).take_while(is_label).count()
    }

    /// The tests that fit best: the fewest names dropped, in the folder of the result's suite, the
    /// surest place, the most literal title.
    fn find(&self, case: &Case, root: &str) -> Vec<usize> {
        let file = script_of(case).map(|file| file.replace('\\', "/"));
        let file = file.as_deref().map(|file| file.strip_prefix(root).unwrap_or(file));
        let mut found: Vec<((usize, bool, Fit, usize), usize)> = Vec::new();
        for Lookup { language, title, dropped } in lookups(case, self.labels(case)) {
            if found.iter().any(|&((nearness, ..), _)| nearness > usize::MAX - dropped) {
                break;
            }
            let rank = |entry: &IndexedTest, literal: usize| {
                let can_drop = dropped == 0 || language != Language::Rust || entry.has_cases;
                let fit = entry.place.fit(&case.origin, file)?;
                // A title that could be anything says nothing without a place.
                let is_known = fit > Fit::Unknown || literal > 0;
                let is_near = specrev_core::path::is_within(&entry.file, &case.folder);
                let rank = (usize::MAX - dropped, is_near, fit, literal);
                (can_drop && is_known).then_some((rank, entry.test))
            };
            let key = (language, title);
            let entries = self.titles.get(&key).into_iter().flatten();
            let by_title: Vec<_> = entries.filter_map(|entry| rank(entry, usize::MAX)).collect();
            found.extend(&by_title);
            if by_title.iter().any(|&((_, is_near, fit, _), _)| is_near && fit == Fit::Exactly) {
                continue;
            }
            for (_, pattern, entry) in self.patterns.iter().filter(|(of, ..)| *of == language) {
                if entry.place.fit(&case.origin, file).is_some() && fills(pattern, &key.1) {
                    let literal = pattern.chars().filter(|c| !matches!(*c, ANY | ' ')).count();
                    found.extend(rank(entry, literal));
                }
            }
        }
        let best = found.iter().map(|(rank, _)| *rank).max();
        let mut tests: Vec<_> =
            found.iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, test)| *test).collect();
        tests.sort_unstable();
        tests.dedup();
        tests
    }
}

impl Place {
    fn fit(&self, origin: &Origin, script: Option<&str>) -> Option<Fit> {
        let exactly = |fits: bool| fits.then_some(Fit::Exactly);
        match (self, origin) {
            (Self::Targets(_), Origin::Binary { root, .. }) if root.is_empty() => {
                Some(Fit::Unknown)
            }
            (Self::Targets(targets), Origin::Binary { name, root }) => {
                exactly(targets.iter().any(|target| target.root == *root && target.name == *name))
            }
            (Self::Targets(targets), Origin::Named { class, .. }) => {
                exactly(targets.iter().any(|target| target.binary_id == *class))
            }
            (Self::Package(own), Origin::Package(class) | Origin::Named { class, .. }) => {
                overlap(own, class, '/')
            }
            (Self::Class(own), Origin::Named { class, .. }) => {
                overlap(own, &class.replace('$', "."), '.')
            }
            (Self::File(own), Origin::Named { .. }) => {
                script.map_or(Some(Fit::Unknown), |script| overlap(own, script, '/'))
            }
            _ => None,
        }
    }
}

/// In the order of the number of names dropped.
fn lookups(case: &Case, labels: usize) -> Vec<Lookup> {
    let mut all = Vec::new();
    let mut add = |language, title: String, dropped| all.push(Lookup { language, title, dropped });
    let mut shortening = |language, name: &str, separator: &str| {
        let ends = name.rmatch_indices(separator).map(|(at, _)| at);
        for (dropped, end) in std::iter::once(name.len()).chain(ends).enumerate() {
            add(language, name[..end].to_owned(), dropped);
        }
    };
    match &case.origin {
        Origin::Scenario { .. } => {}
        Origin::Binary { .. } => shortening(Language::Rust, &case.name, "::"),
        Origin::Package(_) => shortening(Language::Go, without_repeat(&case.name), "/"),
        Origin::Named { class, .. } => {
            shortening(Language::Rust, &case.name, "::");
            shortening(Language::Go, without_repeat(&case.name), "/");
            let dotted = class.replace('$', ".");
            let bare = case.name.split(['[', '(', '{']).next().unwrap_or_default().trim();
            add(Language::Python, member(&dotted, bare), 0);
            add(Language::Java, member(&dotted, bare), 0);
            add(Language::Java, member(&dotted, &case.name), 0);

            let names: Vec<_> = groups(case).chain([&*case.name]).collect();
            // A reading without the labels ranks below every reading with them.
            for skipped in [0].into_iter().chain((labels > 0).then_some(labels)) {
                for end in (skipped + 1..=names.len()).rev() {
                    let dropped = skipped * names.len() + names.len() - end;
                    add(Language::JavaScript, spaced(&names[skipped..end].join(" ")), dropped);
                }
            }
            // jest-junit and Mocha spell the groups out in the name or in the class.
            if !class.is_empty() && class != "test" && !is_script(class) {
                let whole = if case.name.ends_with(class.trim()) { "" } else { class };
                add(Language::JavaScript, spaced(&format!("{whole} {}", case.name)), 0);
                if class.ends_with(&format!(" {}", case.name.trim())) {
                    add(Language::JavaScript, spaced(class), 0);
                }
            }
        }
    }
    all.sort_by_key(|lookup| lookup.dropped);
    all
}

/// The suites around a result that may be a `describe`.
fn groups(case: &Case) -> impl Iterator<Item = &str> {
    case.suites.iter().map(String::as_str).filter(|suite| !is_script(suite))
}

/// The JavaScript file that a report names, wherever it does so.
fn script_of(case: &Case) -> Option<&str> {
    let Origin::Named { class, file } = &case.origin else { return None };
    let named = [class].into_iter().chain(&case.suites).find(|name| is_script(name));
    Some(file).filter(|file| !file.is_empty()).or(named).map(|f| f.trim_start_matches("./"))
}

/// `Node.js` is a fine name for a `describe`, and no name for a test file.
fn is_script(name: &str) -> bool {
    Language::of(name) == Some(Language::JavaScript)
        && (name.contains(['/', '\\']) || super::is_test_path(name))
}

pub(super) fn overlap(own: &str, reported: &str, separator: char) -> Option<Fit> {
    let ends = |long: &str, short: &str| {
        !short.is_empty() && long.strip_suffix(short).is_some_and(|rest| rest.ends_with(separator))
    };
    if own == reported {
        Some(Fit::Exactly)
    } else {
        (ends(own, reported) || ends(reported, own)).then_some(Fit::Partly)
    }
}

fn fills(pattern: &str, title: &str) -> bool {
    let mut parts = pattern.split(ANY);
    let (first, last) = (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default());
    let middle = title.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.is_some_and(|middle| {
        parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    })
}

/// Runners join a test's groups with a space or with ` > `.
fn spaced(title: &str) -> String {
    title
        .split_whitespace()
        .filter(|word| !matches!(*word, ">" | "›"))
        .collect::<Vec<_>>()
        .join(" ")
}

/// What the results of namesakes share. Gradle's `[2] scull` is some method's second case.
fn case_key(name: &str) -> &str {
    if name.starts_with('[') || name.starts_with("repetition ") { "" } else { without_repeat(name) }
}

/// Whether a result shows that one more of several namesakes ran. A later case does not.
fn is_first_case(name: &str) -> bool {
    !case_key(name).is_empty() || name.starts_with("[1]") || name.starts_with("repetition 1 ")
}

/// Go numbers a repeated subtest: `name#01`.
fn without_repeat(name: &str) -> &str {
    let is_number = |text: &str| text.len() >= 2 && text.bytes().all(|b| b.is_ascii_digit());
    name.rsplit_once('#').filter(|(_, number)| is_number(number)).map_or(name, |(name, _)| name)
}

fn member(class: &str, name: &str) -> String {
    format!("{}.{name}", class.rsplit('.').next().unwrap_or_default())
}

/// Every dotted name for the innermost of `groups`.
fn spellings(module: String, groups: &[&Scope]) -> Vec<String> {
    groups.iter().fold(vec![module], |outer, group| {
        let names = || std::iter::once(&group.title).chain(&group.aliases);
        let inner =
            outer.iter().flat_map(|outer| names().map(move |name| format!("{outer}.{name}")));
        inner.map(|name| name.trim_start_matches('.').to_owned()).take(MAX_SPELLINGS).collect()
    })
}

fn import_path(suite: &Suite, path: &str) -> String {
    let (root, manifest) = nearest(&suite.manifests, path, "go.mod").unwrap_or_default();
    let line = manifest.lines().find_map(|line| line.trim().strip_prefix("module"));
    let module = line.and_then(|line| line.split_whitespace().next()).unwrap_or_default();
    let whole = format!("{}/{}", module.trim_matches('"'), &folder_of(path)[root.len()..]);
    whole.trim_matches('/').to_owned()
}
