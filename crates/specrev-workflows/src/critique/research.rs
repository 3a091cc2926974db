//! Web research for the market lens, and its cache.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::hash;
use specrev_project::{Failure, outbound};
use specrev_run::model::RESEARCHER;
use specrev_run::prompt::{self, Prompt, enclose};
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::memory::{self, Home, Reader};
use super::subject::{Subject, digest, is_public};

const FRESH_SECONDS: i64 = 14 * 24 * 60 * 60;
const MOST_PAGES: usize = 12;
const MOST_PAGE_BYTES: usize = 3000;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(super) struct Page {
    /// The address of a page that you opened, or that a search returned.
    pub url: String,
    /// What it says that matters here, in up to 150 words.
    pub content: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Answer {
    /// False if you have no way to search the web.
    searched: bool,
    #[serde(default)]
    pages: Vec<Page>,
}

/// Whether the market lens had the web.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Web {
    Searched,
    Cached,
    Off,
    Unavailable,
}

/// Research on other competitors is no answer.
fn topic(subject: &Subject) -> String {
    digest(&subject.competitors.iter().map(|it| (&it.name, &it.url)).collect::<Vec<_>>())
}

/// The fresh pages of the latest research, and any that another tool has fetched.
pub(super) fn cached(reader: &mut Reader<'_>, subject: &Subject, now: Timestamp) -> Vec<Page> {
    #[derive(Deserialize)]
    struct Stored {
        #[serde(flatten)]
        page: Page,
        fetched_at: String,
        topic: Option<String>,
    }
    let names = reader.home.list(&reader.home.memory(memory::WEB_CACHE));
    let names = names.iter().filter(|name| name.ends_with(".json"));
    let mut stored: Vec<Stored> =
        names.filter_map(|name| reader.json(&format!("{}/{name}", memory::WEB_CACHE))).collect();
    let age = |it: &Stored| {
        it.fetched_at.parse::<Timestamp>().ok().map(|then| now.as_second() - then.as_second())
    };
    stored.retain(|it| age(it).is_some_and(|age| (0..FRESH_SECONDS).contains(&age)));
    stored.retain(|it| it.topic.as_ref().is_none_or(|about| *about == topic(subject)));
    stored.sort_by_key(age);
    usable(stored.into_iter().map(|it| it.page))
}

fn usable(pages: impl IntoIterator<Item = Page>) -> Vec<Page> {
    let is_usable = |page: &Page| {
        page.url.starts_with("http") && is_public(&page.url) && !page.content.trim().is_empty()
    };
    let shorten = |mut page: Page| {
        page.content.truncate(page.content.floor_char_boundary(MOST_PAGE_BYTES));
        page
    };
    pages.into_iter().filter(is_usable).take(MOST_PAGES).map(shorten).collect()
}

/// The pages found, or why there are none. The searcher is told what the product is, and no more.
pub(super) fn search(
    run: &mut Run<'_>,
    subject: &Subject,
    home: &Home,
    now: Timestamp,
    lang: super::Lang,
) -> Result<Result<Vec<Page>, String>, Halt> {
    const OPENING_BYTES: usize = 1200;
    if run.is_estimate() || !run.can_search()? {
        return Ok(Err(lang
            .pick("this model cannot search", "mô hình này không tìm kiếm được")
            .to_owned()));
    }
    let first = subject.artifacts.first().map(|artifact| {
        let body = outbound::mask(artifact.body.as_deref().unwrap_or_default());
        let summary = artifact.frontmatter["one_line_description"].as_str();
        enclose(
            "product",
            &artifact.title,
            summary.unwrap_or(&body[..body.floor_char_boundary(OPENING_BYTES)]),
        )
    });
    let facts = json!({"product": first, "competitors": subject.competitors, "today": now.strftime("%F").to_string()});
    let task = prompt::render(include_str!("../../prompts/critique/research.md"), &facts)?;
    let prompt = Prompt::new(include_str!("../../prompts/critique/research-system.md"), "", &task);
    run.stage("Searching the web");
    let ask = Ask::<Answer>::json("research", RESEARCHER, prompt).after_remarks();
    let pages = match run.ask(&[ask], OnFailure::Continue)?.swap_remove(0) {
        Ok(Answer { searched: true, pages }) => usable(pages),
        Ok(_) => {
            return Ok(Err(lang
                .pick("the model had no way to search", "mô hình không có công cụ tìm kiếm")
                .to_owned()));
        }
        Err(failure) => return Ok(Err(failure.message)),
    };
    if pages.is_empty() {
        return Ok(Err(lang
            .pick("the search found nothing", "tìm kiếm không có kết quả")
            .to_owned()));
    }
    run.effect("web-cache", &(), |_| {
        pages.iter().try_for_each(|page| keep(page, subject, home, now))
    })?;
    Ok(Ok(pages))
}

fn keep(page: &Page, subject: &Subject, home: &Home, now: Timestamp) -> Result<(), Failure> {
    let name = format!("{}/{}.json", memory::WEB_CACHE, &hash::of_bytes(&page.url)[..16]);
    let new = json!({"url": page.url, "content": page.content, "fetched_at": super::save::moment(now), "topic": topic(subject)});
    home.update(&name, |stored| memory::merge(stored, new))
}
