//! Web research for the market lens.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_project::outbound;
use specrev_run::model::RESEARCHER;
use specrev_run::prompt::{self, Prompt, enclose};
use specrev_run::{Ask, Halt, Run};

use super::ask_optional;
use crate::critique::memory::web_cache::{self, WebPage};
use crate::critique::plan::CritiquePlan;

#[derive(Debug, Deserialize, JsonSchema)]
struct ResearchAnswer {
    /// False if you have no way to search the web.
    searched: bool,
    #[serde(default)]
    pages: Vec<WebPage>,
}

/// Whether the market lens had the web.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum WebUse {
    Searched,
    Cached,
    Off,
    Unavailable,
}

/// The pages that were found, or the reason that there are none.
type Found = Result<Vec<WebPage>, String>;

pub(super) fn pages(run: &mut Run<'_>, plan: &CritiquePlan<'_>) -> Result<(WebUse, Found), Halt> {
    if plan.options.no_web {
        return Ok((WebUse::Off, Err("`--no-web`".to_owned())));
    } else if !plan.options.refresh_web && !plan.recalled.pages.is_empty() {
        return Ok((WebUse::Cached, Ok(plan.recalled.pages.clone())));
    }
    let found = search(run, plan)?;
    Ok((if found.is_ok() { WebUse::Searched } else { WebUse::Unavailable }, found))
}

/// What the report says when the market lens had no pages.
pub(super) fn caveat(plan: &CritiquePlan<'_>, reason: &str) -> String {
    let mut caveat = plan.voice.lang.pick(
        format!("The market lens had no web research ({reason})."),
        format!("Lăng kính thị trường không có dữ liệu từ web ({reason})."),
    );
    if plan.scope.spec.competitors.is_empty() {
        caveat += plan.voice.lang.pick(
            " No competitor is listed either, so it has nothing to ground a comparison on.",
            " Đặc tả cũng không liệt kê đối thủ nào nên không có cơ sở để so sánh.",
        );
    }
    caveat
}

/// The searcher is told what the product is and who its competitors are, and no more.
fn search(run: &mut Run<'_>, plan: &CritiquePlan<'_>) -> Result<Found, Halt> {
    const OPENING_BYTES: usize = 1200;
    let (spec, now) = (plan.scope.spec, plan.recalled.now());
    let none =
        |english: &str, vietnamese| Ok(Err(plan.voice.lang.pick(english, vietnamese).to_owned()));
    if run.is_estimate() || !run.can_search()? {
        return none("this model cannot search", "mô hình này không tìm kiếm được");
    }
    let first = spec.artifacts.first().map(|artifact| {
        let body = outbound::mask(artifact.body.as_deref().unwrap_or_default());
        let summary = artifact.frontmatter["one_line_description"].as_str();
        enclose(
            "product",
            &artifact.title,
            summary.unwrap_or(&body[..body.floor_char_boundary(OPENING_BYTES)]),
        )
    });
    let facts = json!({"product": first, "competitors": spec.competitors, "today": now.strftime("%F").to_string()});
    let task = prompt::render(include_str!("../../../prompts/critique/research.md"), &facts)?;
    let prompt =
        Prompt::new(include_str!("../../../prompts/critique/research-system.md"), "", &task);
    run.stage("Searching the web");
    let ask = Ask::<ResearchAnswer>::json("research", RESEARCHER, prompt).after_remarks();
    let pages = match ask_optional(run, ask)? {
        Ok(ResearchAnswer { searched: true, pages }) => web_cache::usable(pages),
        Ok(_) => {
            return none("the model had no way to search", "mô hình không có công cụ tìm kiếm");
        }
        Err(failure) => return Ok(Err(failure.message)),
    };
    if pages.is_empty() {
        return none("the search found nothing", "tìm kiếm không có kết quả");
    }
    run.effect("web-cache", &(), |_| {
        pages.iter().try_for_each(|page| web_cache::write(&plan.store, spec, page, now))
    })?;
    Ok(Ok(pages))
}
