//! The secrets that this process knows by their value, and not by their shape.

use std::collections::{BTreeSet, HashMap};
use std::sync::{LazyLock, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use aho_corasick::{AhoCorasick, MatchKind};
use specrev_core::{Span, mask};

use super::environment;

static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(|| {
    let mut known = Known::default();
    environment::keys().iter().for_each(|key| known.insert_key(key));
    RwLock::new(known)
});

#[derive(Default)]
pub(super) struct Known {
    /// From the environment.
    keys: BTreeSet<String>,
    /// Those that are masked by their tag.
    remembered: BTreeSet<String>,
    by_tag: HashMap<String, String>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Known {
    pub(super) fn read() -> RwLockReadGuard<'static, Self> {
        KNOWN.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write() -> RwLockWriteGuard<'static, Self> {
        KNOWN.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn add<'a>(secrets: impl IntoIterator<Item = &'a str>) {
        for secret in secrets {
            if !Self::read().remembered.contains(secret) {
                let mut known = Self::write();
                known.remembered.insert(secret.to_owned());
                known.by_tag.insert(mask::tag(secret), secret.to_owned());
                known.searcher.take();
            }
        }
    }

    pub(super) fn add_key(key: &str) {
        if environment::is_real_key(key) {
            Self::write().insert_key(key);
        }
    }

    fn insert_key(&mut self, key: &str) {
        // Some JSON writers escape slashes too.
        self.keys.extend([key.to_owned(), escaped(key), key.replace('/', "\\/")]);
        self.by_tag.insert(mask::tag(key), key.to_owned());
        self.searcher.take();
    }

    pub(super) fn find(&self, text: &str) -> Vec<Span> {
        let searcher = self.searcher.get_or_init(|| {
            let all: Vec<&String> = self.keys.union(&self.remembered).collect();
            let mut builder = AhoCorasick::builder();
            builder.match_kind(MatchKind::LeftmostLongest);
            (!all.is_empty()).then(|| builder.build(all).expect("secrets are within its limits"))
        });
        searcher
            .iter()
            .flat_map(|searcher| searcher.find_iter(text))
            .map(|hit| hit.range())
            .collect()
    }

    pub(super) fn mask_of(&self, secret: &str) -> String {
        if self.remembered.contains(secret) { mask::tag(secret) } else { mask::KEY.to_owned() }
    }

    /// A tag that is not known stands for itself.
    pub(super) fn secret_of<'a>(&'a self, tag: &'a str) -> &'a str {
        self.by_tag.get(tag).map_or(tag, String::as_str)
    }
}

/// As it stands between the quotation marks of a JSON string.
pub(super) fn escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
