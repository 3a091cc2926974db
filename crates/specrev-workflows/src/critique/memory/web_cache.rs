//! The pages that web research has found, kept so that each critique need not search again.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::hash;
use specrev_project::Failure;

use super::store::{self, CritiqueStore, MemoryReader, digest};
use crate::critique::spec::{CritiquedSpec, is_public};

const FOLDER: &str = "web-cache";
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);
const MOST_PAGES: usize = 12;
const MOST_PAGE_BYTES: usize = 3000;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct WebPage {
    /// The address of a page that you opened, or that a search returned.
    pub url: String,
    /// What it says that matters here, in up to 150 words.
    pub content: String,
}

/// Identifies the list of competitors, so that research on another list is not reused.
fn topic(spec: &CritiquedSpec) -> String {
    digest(&spec.competitors.iter().map(|it| (&it.name, &it.url)).collect::<Vec<_>>())
}

/// The fresh pages of the latest research, and any that another tool has fetched.
pub(crate) fn read(
    reader: &mut MemoryReader<'_>,
    spec: &CritiquedSpec,
    now: Timestamp,
) -> Vec<WebPage> {
    #[derive(Deserialize)]
    struct Stored {
        #[serde(flatten)]
        page: WebPage,
        fetched_at: String,
        topic: Option<String>,
    }
    let mut fresh = Vec::new();
    for name in reader.store.memory.list(FOLDER) {
        if name.ends_with(".json")
            && let Some(stored) = reader.json::<Stored>(&format!("{FOLDER}/{name}"))
            && let Ok(fetched) = stored.fetched_at.parse::<Timestamp>()
            && (0..KEPT_FOR.as_secs()).contains(&now.duration_since(fetched).as_secs())
            && stored.topic.is_none_or(|about| about == topic(spec))
        {
            fresh.push((fetched, stored.page));
        }
    }
    fresh.sort_by_key(|(fetched, _)| Reverse(*fetched));
    usable(fresh.into_iter().map(|(_, page)| page))
}

pub(crate) fn usable(pages: impl IntoIterator<Item = WebPage>) -> Vec<WebPage> {
    let is_usable = |page: &WebPage| {
        page.url.starts_with("http") && is_public(&page.url) && !page.content.trim().is_empty()
    };
    let shorten = |mut page: WebPage| {
        page.content.truncate(page.content.floor_char_boundary(MOST_PAGE_BYTES));
        page
    };
    pages.into_iter().filter(is_usable).take(MOST_PAGES).map(shorten).collect()
}

pub(crate) fn write(
    store: &CritiqueStore,
    spec: &CritiquedSpec,
    page: &WebPage,
    now: Timestamp,
) -> Result<(), Failure> {
    let name = format!("{FOLDER}/{}.json", &hash::of_bytes(&page.url)[..16]);
    let new = json!({"url": page.url, "content": page.content, "fetched_at": store::iso_time(now), "topic": topic(spec)});
    store.update(&name, |stored| store::merge(stored, new))
}
