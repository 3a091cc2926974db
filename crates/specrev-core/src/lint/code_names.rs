//! The names that a project's code has.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::Context;
use crate::spec::Project;
use crate::text::path;

/// The first call reads all the code.
pub(crate) fn of(context: &Context<'_>) -> Arc<Names> {
    context.once_per_project("", Names::of)
}

/// Whether a word is a name that is made of several, as `holdDays` and `hold_days` are.
pub(crate) fn is_compound(name: &str) -> bool {
    let mut pairs = name.as_bytes().windows(2);
    let has_hump = pairs.any(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.ends_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name && (has_hump || name.contains('_'))
}

/// Every name in a project's code, as a hash of its letters and digits.
pub(crate) struct Names {
    all: HashSet<u64>,
    pub has_code: bool,
}

fn fingerprint(name: &str) -> u64 {
    let letters = name.bytes().filter(u8::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase());
    FixedState::default().hash_one(letters.collect::<Vec<u8>>())
}

impl Names {
    fn of(project: &dyn Project) -> Self {
        const NOT_TEXT: &str =
            "avif bin gif gz ico jar jpeg jpg mp3 mp4 otf pdf png svg ttf wav webp woff woff2 zip";
        const CODE: &str =
            "c cc cpp cs dart ex go java js jsx kt php py rb rs scala swift ts tsx vue zig";
        let mut names = HashSet::default();
        let mut has_code = false;
        for file in project.paths() {
            has_code |=
                path::extension(&file).is_some_and(|own| CODE.split(' ').any(|it| it == own));
            let is_code = !path::is_spec_text(&file)
                && path::extension(&file)
                    .is_none_or(|own| !NOT_TEXT.split(' ').any(|it| it == own));
            let source = if is_code { project.source(&file) } else { None };
            let is_joint = |c: char| c == '_' || c == '-';
            let texts = [path::name(&file), source.as_ref().map_or("", |source| source.text())];
            let words = texts
                .into_iter()
                .flat_map(|it| it.split(|c: char| !c.is_ascii_alphanumeric() && !is_joint(c)));
            for word in words.filter(|word| word.len() >= 3).collect::<HashSet<_>>() {
                names.insert(fingerprint(word));
                names.extend(word.split('-').map(fingerprint));
            }
        }
        Self { all: names, has_code }
    }

    /// Code often adds a variable's prefix, or a flag's `no-`, when it runs.
    pub(crate) fn has(&self, name: &str) -> bool {
        let bare = match name.strip_prefix("--no-") {
            None if !name.contains(char::is_lowercase) => {
                name.split_once('_').map(|(_, rest)| rest)
            }
            bare => bare,
        };
        [Some(name), bare].into_iter().flatten().any(|name| self.all.contains(&fingerprint(name)))
    }
}
