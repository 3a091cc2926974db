//! Which Markdown a search passes over because it is no spec.

use specrev_core::{Dialect, path};

const TOOLING: &[&str] = &[
    ".git",
    ".specrev",
    ".venv",
    "__pycache__",
    "bower_components",
    "node_modules",
    "site-packages",
    "venv",
];
const VENDORED: &[&str] = &["third_party", "third-party", "vendor", "vendored"];
const NOT_LIVE: &[&str] = &[
    "_archive",
    "_template",
    "_templates",
    "archive",
    "archived",
    "archives",
    "dist",
    "target",
    "template",
    "templates",
];
const FIXTURES: &[&str] = &[
    "__fixtures__",
    "__snapshots__",
    "fixture",
    "fixtures",
    "golden",
    "test-data",
    "test_data",
    "testdata",
];
/// Their Markdown is a program's input or a site's page, unless a folder of specs lies within.
const OF_THE_PRODUCT: &[&str] = &[
    "__tests__",
    "_posts",
    "agents",
    "archetypes",
    "assets",
    "blog",
    "commands",
    "content",
    "i18n",
    "prompts",
    "public",
    "skills",
    "src",
    "static",
    "test",
    "tests",
    "versioned_docs",
    "website",
];
const OF_DOCS: &[&str] = &["doc", "docs"];
const OF_SPECS: &[&str] = &[
    "adr",
    "adrs",
    "changes",
    "decisions",
    "design",
    "designs",
    "plans",
    "prd",
    "prds",
    "proposals",
    "requirements",
    "rfc",
    "rfcs",
    "spec",
    "specifications",
    "specs",
    "stories",
];
const KINDS_OF_SPEC: &[&str] = &[
    "adr",
    "design",
    "doc",
    "epic",
    "feature",
    "kep",
    "plan",
    "prd",
    "proposal",
    "requirements",
    "rfc",
    "spec",
    "specification",
    "srs",
    "story",
    "tasks",
    "tech",
    "test",
];
const NOT_SPECS: &[&str] = &[
    "acknowledgements",
    "acknowledgments",
    "adopters",
    "agents",
    "authors",
    "changelog",
    "changes",
    "citation",
    "claude",
    "code_of_conduct",
    "code-of-conduct",
    "codeowners",
    "contributing",
    "contributors",
    "copying",
    "copilot-instructions",
    "credits",
    "funding",
    "gemini",
    "governance",
    "history",
    "issue_template",
    "licence",
    "license",
    "maintainers",
    "news",
    "notice",
    "owners",
    "pull_request_template",
    "readme",
    "release-notes",
    "release_notes",
    "releasenotes",
    "releases",
    "security",
    "skill",
    "specrev-questions",
    "support",
    "third_party_notices",
];
/// In a folder of specs, any other name may be a feature's.
const BESIDE_SPECS: &[&str] =
    &["AGENTS", "CHANGELOG", "CLAUDE", "CONTRIBUTING", "GEMINI", "LICENSE"];

fn is_in(list: &[&str], name: &str) -> bool {
    list.iter().any(|word| word.eq_ignore_ascii_case(name))
}

/// Whether a folder holds other people's files. Among specs, `vendor` is a feature.
pub(super) fn is_vendored(folder: &str, name: &str) -> bool {
    is_in(TOOLING, name)
        || is_in(VENDORED, name) && !folder.split('/').any(|it| is_in(OF_SPECS, it))
}

/// Whether a search stays out of what has this name in `folder`.
pub(super) fn is_passed_over(folder: &str, name: &str) -> bool {
    name.starts_with('.') && !Dialect::uses_hidden_folder(name) || is_vendored(folder, name)
}

/// Why a search of `searched` passes over a file of `spec`, if it does.
pub(super) fn usual_reason(
    searched: &str,
    file: &str,
    dialect: Dialect,
    spec: &str,
) -> Option<&'static str> {
    let is_loose = dialect.takes_loose_files();
    // A capability or feature may well be called `templates`; only what holds a spec counts.
    let holder = match path::name(spec) {
        "spec.md" if !is_loose => path::parent(path::parent(spec)),
        _ => path::parent(spec),
    };
    let folders: Vec<&str> = path::below(holder, searched).unwrap_or_default().split('/').collect();
    if folders.iter().any(|name| is_in(NOT_LIVE, name)) {
        return Some("in a folder of templates, archives or build output");
    } else if folders.iter().any(|name| is_in(FIXTURES, name)) {
        return Some("a test's fixture");
    } else if Dialect::is_installed(file) && !Dialect::is_installed(&path::join(searched, "_")) {
        return Some("a spec tool's own file");
    } else if !is_loose {
        return None;
    }
    let stem = path::name(file).split('.').next().unwrap_or_default();
    let words = || stem.split(['-', '_', ' ']);
    let is_in_specs = path::parent(file).split('/').any(|name| is_in(OF_SPECS, name));
    let is_in_docs = path::parent(file).split('/').next().is_some_and(|top| is_in(OF_DOCS, top));
    let is_named_as_spec =
        words().any(|word| is_in(KINDS_OF_SPEC, word) && !is_in(&["doc", "test"], word));
    if is_template(path::name(file), is_in_specs) {
        Some("a template")
    } else if Dialect::is_by_product(file) && !Dialect::is_by_product(&path::join(searched, "_")) {
        Some("a spec tool's own file")
    } else if !is_in_specs
        && !is_in_docs
        && !is_named_as_spec
        && folders.iter().any(|name| is_in(OF_THE_PRODUCT, name))
    {
        Some("a prompt, a test's input or a site's page")
    } else if has_standard_name(file, stem, is_in_specs) {
        Some("not a spec, by its name")
    } else {
        None
    }
}

/// Among specs, `adr-template.md` is a template and `email-template.md` a feature.
fn is_template(name: &str, is_in_specs: bool) -> bool {
    let name = name.to_lowercase();
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    let mut words = stem.rsplit(['-', '_', ' ', '.']);
    let is_generic = |word: &str| {
        is_in(KINDS_OF_SPEC, word)
            || word.bytes().all(|it| it.is_ascii_digit() || b"nx".contains(&it))
    };
    words.next() == Some("template")
        && (!is_in_specs || stem.ends_with(".template") || words.all(is_generic))
}

fn has_standard_name(file: &str, stem: &str, is_in_specs: bool) -> bool {
    if stem.eq_ignore_ascii_case("readme") {
        // A numbered proposal's folder has its text in a README.
        return !path::name(path::parent(file)).starts_with(|c: char| c.is_ascii_digit());
    }
    let lower = stem.to_lowercase();
    match is_in_specs {
        true => BESIDE_SPECS.contains(&stem),
        false => {
            is_in(NOT_SPECS, stem)
                || lower.starts_with("license-")
                || lower.starts_with("changelog-")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_skipped(file: &str) -> bool {
        usual_reason("", file, Dialect::PLAIN, file).is_some()
    }

    #[test]
    fn what_a_program_reads_or_a_site_shows_is_no_spec() {
        let files = [
            "_bmad/bmm/workflows/prd/instructions.md",
            "backend/prompts/summary.md",
            "docs/adr/0000-template.md",
            "frontend/src/content/en/index.mdx",
            "specs/CHANGELOG.md",
            "test/fixtures/specs/a.md",
        ];
        assert_eq!(files.into_iter().filter(|file| !is_skipped(file)).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn a_feature_may_have_any_name() {
        let files = [
            "docs/agents/runtime.md",
            "docs/specs/credits.md",
            "docs/specs/email-template.md",
            "specs/prompts/library.md",
            "src/holds/design.md",
            "src/specs/holds.md",
        ];
        assert_eq!(files.into_iter().filter(|file| is_skipped(file)).collect::<Vec<_>>(), [""; 0]);
        assert!(!is_vendored("openspec/specs", "vendor") && is_vendored("src", "vendor"));
    }
}
