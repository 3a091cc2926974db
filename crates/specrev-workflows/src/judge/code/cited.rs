//! The paths and names that a spec's text cites.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use specrev_core::{Source, path};
use specrev_project::pattern;

const MOST_CITED: usize = 600;

/// In the order of their first mention.
#[derive(Debug, Default)]
pub(super) struct Cited<'a> {
    /// As they are written, with any `@` before and `/` after.
    pub paths: Vec<&'a str>,
    pub names: Vec<&'a str>,
    /// The names that are written as code somewhere.
    pub in_code: HashSet<&'a str>,
}

/// Paths anywhere in the text. Names in code spans, and those in code blocks that are unlike words.
pub(super) fn cited(spec: &[Source]) -> Cited<'_> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:^|[\s`(\[])(?:\./)?((?:[\w.@-]+/)+(?:[\w.@-]*\w)?|[\w-]+(?:\.[\w-]+)*\.[a-z]{1,5}\b)",
        )
    });
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"--[a-z][a-z0-9-]+|[A-Za-z_][A-Za-z0-9_]*(?:-[a-z][a-z0-9]*)*"));
    static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s-]*[\w-]+:"));
    let (mut cited, mut seen) = (Cited::default(), HashSet::new());
    let mut in_blocks = Vec::new();
    for source in spec {
        let mut is_fenced = false;
        let mut is_frontmatter = false;
        for (number, mut line) in source.text().lines().enumerate() {
            if line.trim_end() == "---" {
                is_frontmatter = number == 0;
            } else if is_frontmatter && let Some(key) = KEY.find(line) {
                line = &line[key.end()..];
            }
            if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
                is_fenced = !is_fenced;
                continue;
            }
            for (piece, index) in line.split('`').zip(0..) {
                let is_span = !is_fenced && index % 2 == 1;
                let paths = PATH.captures_iter(piece).filter_map(|found| found.get(1));
                let paths: Vec<_> = paths.filter(|it| is_path(it.as_str(), is_span)).collect();
                let places = paths.iter().map(|it| it.as_str());
                cited.paths.extend(places.filter(|place| seen.insert(place.trim_end_matches('/'))));
                let is_in_path = |at: usize| paths.iter().any(|it| it.range().contains(&at));
                let is_code = is_span || is_fenced;
                let is_tag =
                    |at: usize| !is_code && piece[..at].trim_end_matches('/').ends_with('<');
                let names = NAME
                    .find_iter(piece)
                    .filter(|name| !is_in_path(name.start()) && !is_tag(name.start()));
                for name in names.map(|name| name.as_str()) {
                    cited.in_code.extend(is_code.then_some(name));
                    let is_alone = name.len() > 3 && piece.trim_end_matches("()").ends_with(name);
                    if is_span && (is_distinctive(name) || is_alone && !piece.contains(' ')) {
                        cited.names.extend(seen.insert(name).then_some(name));
                    } else if is_distinctive(name) && !name.contains('-') {
                        in_blocks.push(name);
                    }
                }
            }
        }
    }
    cited.names.extend(in_blocks.into_iter().filter(|name| seen.insert(*name)));
    cited.paths.truncate(MOST_CITED);
    cited.names.truncate(MOST_CITED);
    cited
}

/// Prose has "and/or" and "e.g", and code has `self.name`, so a path must show what it is.
fn is_path(text: &str, is_span: bool) -> bool {
    let (is_file, has_folder) = (is_file(text), text.contains('/'));
    !text.starts_with("..") && if is_span { is_file || has_folder } else { is_file && has_folder }
}

/// Whether it ends as a file of code or a document does.
pub(super) fn is_file(text: &str) -> bool {
    #[rustfmt::skip]
    const EXTENSIONS: &[&str] = &[
        "c", "cjs", "cpp", "cs", "css", "go", "h", "html", "java", "js", "json", "jsx", "kt", "md",
        "mjs", "php", "proto", "py", "rb", "rs", "sh", "sql", "swift", "tf", "toml", "ts", "tsx",
        "txt", "vue", "xml", "yaml", "yml",
    ];
    path::extension(path::name(text)).is_some_and(|it| EXTENSIONS.contains(&it))
}

/// Such as `max_loans`, `renewLoan`, `LoanDesk` and `--dry-run`.
pub(super) fn is_distinctive(name: &str) -> bool {
    let has_hump = name
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    name.len() > 3 && (has_hump || name.contains(['_', '-']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_paths_and_names_and_leaves_prose() {
        let spec = [Source::new(
            "spec.md",
            "Edit src/desk.rs and/or `loans.py:40`, e.g. under `web/admin/`.\n\
             `Desk::renew()` reads `self.max_loans` when `--dry-run` is `on`, or `is not set`.\n\
             ```rust\nlet fee = late_fee(days);\n```\nSee https://shed.example/a/b.html.\n",
        )];
        let Cited { paths, names, .. } = cited(&spec);
        assert_eq!(paths, ["src/desk.rs", "loans.py", "web/admin/"]);
        assert_eq!(names, ["renew", "max_loans", "--dry-run", "late_fee"]);
    }

    #[test]
    fn the_keys_and_tags_of_the_spec_itself_are_no_names() {
        let text = "---\ndepends_on: []\nkey_links:\n  - via_what: late_fee\n---\n\
            <read_first>max_loans</read_first>\n\n---\nloan_days: 7\n";
        assert_eq!(
            cited(&[Source::new("a.md", text)]).names,
            ["late_fee", "max_loans", "loan_days"]
        );
    }
}
