//! Paths relative to the project's root, separated by `/`. The root itself is the empty path.

use unicode_normalization::UnicodeNormalization;

pub fn parent(path: &str) -> &str {
    &path[..last_slash(path).unwrap_or(0)]
}

pub fn name(path: &str) -> &str {
    &path[last_slash(path).map_or(0, |at| at + 1)..]
}

fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

/// The folders that hold `path`, nearest first and ending with the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path))).skip(1)
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

/// What is left of `path` below `folder`.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// Whether `path` is `place`, or is below it.
pub fn is_within(path: &str, place: &str) -> bool {
    path == place || below(path, place).is_some()
}

/// Whether a path ends with these whole parts, as `src/a.rs` ends with `a.rs`.
pub fn ends_with(path: &str, ending: &str) -> bool {
    path.strip_suffix(ending).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}

/// Whether two names differ at most in how their accents are composed.
pub fn is_same_name(one: &str, other: &str) -> bool {
    one.nfc().eq(other.nfc())
}

/// Follows `relative` from `folder`. `None` if it leaves the project.
pub fn resolve(folder: &str, relative: &str) -> Option<String> {
    let mut path = String::with_capacity(folder.len() + 1 + relative.len());
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(parent(&path).len()),
            _ => path.extend([if path.is_empty() { "" } else { "/" }, part]),
        }
    }
    Some(path)
}

/// The way from `folder` to `path`.
pub fn relative(folder: &str, path: &str) -> String {
    let mut shared = std::iter::once(folder).chain(ancestors(folder)).enumerate();
    let found = shared.find_map(|(steps, above)| Some("../".repeat(steps) + below(path, above)?));
    found.unwrap_or_else(|| path.to_owned())
}

pub fn extension(path: &str) -> Option<&str> {
    name(path).rsplit_once('.').map(|(_, extension)| extension)
}

pub fn is_markdown(path: &str) -> bool {
    let is = |found: &str| ["md", "markdown", "mdx"].iter().any(|e| e.eq_ignore_ascii_case(found));
    extension(path).is_some_and(is)
}

pub fn is_feature(path: &str) -> bool {
    extension(path) == Some("feature")
}

/// Whether a file is of a kind that a spec can be made of: Markdown or Gherkin.
pub fn is_spec_text(path: &str) -> bool {
    is_markdown(path) || is_feature(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolving_never_leaves_the_project() {
        assert_eq!(resolve("a/b", "../c/./d.md").as_deref(), Some("a/c/d.md"));
        assert_eq!(resolve("a", "../../d.md"), None);
        assert_eq!(ancestors("a/b/c.md").collect::<Vec<_>>(), ["a/b", "a", ""]);
    }
}
