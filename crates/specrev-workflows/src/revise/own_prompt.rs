//! `--reviewer-prompt`: a team's own words for the reviewer, and the text that they get back.

use specrev_core::quote::Matcher;
use specrev_core::{Document, Severity, Source};
use specrev_project::{Failure, Status};
use specrev_run::Ask;
use specrev_run::model::answer::without_thinking;
use specrev_run::prompt::Prompt;

use crate::judge::{Evidence, REVIEWER, Remark, ReviewerAnswer, Verdict, locate, with_ids};

const PATH_TAG: &str = "<SPEC_PATH>";
const BLOCK_OPENING: &str = "<PRIOR_ROUNDS_BLOCK>";
const BLOCK_CLOSING: &str = "</PRIOR_ROUNDS_BLOCK>";
const FIELDS: [&str; 3] = ["**Where:**", "**What's wrong:**", "**Address:**"];

/// Fails if a tag would be left in the rendered template.
pub(super) fn validate(template: &str) -> Result<(), Failure> {
    let rendered = render(template, "", "", "");
    let bug = |message: String| {
        let help = format!(
            "write `{PATH_TAG}` for the path, and one `{BLOCK_OPENING}` … `{BLOCK_CLOSING}` for the ledger"
        );
        Err(Failure::new(Status::TemplateBug, message, help))
    };
    let mut tags =
        rendered.split('<').skip(1).filter_map(|rest| rest.split_once('>')).map(|(tag, _)| tag);
    let is_ours = |tag: &&str| {
        let name = tag.trim_matches(['/', ' ']).to_uppercase();
        !name.contains(char::is_whitespace)
            && (name.starts_with("SPEC_PATH") || name.starts_with("PRIOR_ROUND"))
    };
    match tags.find(is_ours) {
        Some(tag) => bug(format!("the reviewer prompt still holds `<{tag}>` once it is rendered")),
        None if rendered.trim().is_empty() => bug("the reviewer prompt is empty".to_owned()),
        None => Ok(()),
    }
}

/// The path and the ledger are put in last, so that a tag in them stays text.
pub(super) fn render(template: &str, spec_path: &str, ledger: &str, limits: &str) -> String {
    let template = template.replace("\r\n", "\n");
    let with_path = |text: &str| text.replace(PATH_TAG, spec_path);
    let block = template.split_once(BLOCK_OPENING).and_then(|(before, rest)| {
        let (inside, after) = rest.split_once(BLOCK_CLOSING)?;
        (!inside.contains(BLOCK_OPENING)).then_some((before, after))
    });
    let own = match block {
        Some((before, after)) if ledger.is_empty() => {
            let after = (0..2).fold(after, |rest, _| {
                rest.trim_start_matches([' ', '\t']).strip_prefix('\n').unwrap_or(rest)
            });
            with_path(before) + &with_path(after)
        }
        Some((before, after)) => with_path(before) + ledger + &with_path(after),
        None if ledger.is_empty() => with_path(&template),
        None => format!("{ledger}\n\n{}", with_path(&template)),
    };
    format!("{limits}{own}")
}

pub(super) fn asks<'a>(
    id: &str,
    prompts: Vec<Prompt>,
    sources: &'a [Source],
) -> Vec<Ask<'a, ReviewerAnswer>> {
    with_ids(id, prompts)
        .map(|(id, prompt)| Ask::text(id, REVIEWER, prompt, |text| parse(text, sources)))
        .collect()
}

pub(crate) fn parse(text: &str, sources: &[Source]) -> Result<ReviewerAnswer, String> {
    let text = without_thinking(text);
    let (body, last_line) = text.rsplit_once('\n').unwrap_or(("", text));
    let verdict = match last_line {
        "VERDICT: NO_REMAINING_ISSUES" => Verdict::Clean,
        "VERDICT: ISSUES_REMAIN" => Verdict::Issues,
        _ => return Err("the last line must be exactly `VERDICT: NO_REMAINING_ISSUES` or `VERDICT: ISSUES_REMAIN`".to_owned()),
    };
    let mut found: Vec<(FindingHeading<'_>, [String; 3])> = Vec::new();
    // The index in `FIELDS` of the field that the next line continues.
    let mut field = None;
    let mut is_fenced = false;
    for line in body.lines().map(str::trim) {
        let plain = line.trim_start_matches("- ").replacen("What’s", "What's", 1);
        let opened = FIELDS.iter().position(|label| plain.starts_with(label));
        is_fenced ^= line.starts_with("```");
        if let Some(heading) = FindingHeading::parse(line) {
            found.push((heading, Default::default()));
            field = None;
            is_fenced = false;
        } else if line.starts_with('#') && !is_fenced || line == "---" {
            field = None;
        } else if let Some((_, fields)) = found.last_mut() {
            field = opened.or(field);
            if let Some(index) = field {
                fields[index] +=
                    &format!("{}\n", plain.strip_prefix(FIELDS[index]).unwrap_or(line));
            }
        }
    }
    let says_something = |(_, fields): &(FindingHeading<'_>, [String; 3])| {
        fields.iter().any(|field| !field.trim().is_empty())
    };
    let remark = |(heading, [place, problem, fix]): (FindingHeading<'_>, [String; 3])| Remark {
        absent: Vec::new(),
        evidence: evidence(place.trim(), sources),
        title: heading.title.to_owned(),
        problem,
        fix,
        question: String::new(),
        extras: (),
        severity: heading.severity,
        rebuts: if heading.is_rebuttal {
            format!("REBUTTAL {}", heading.title)
        } else {
            String::new()
        },
        reading: String::new(),
        from_change: false,
    };
    ReviewerAnswer {
        sweep: None,
        findings: found.into_iter().filter(says_something).map(remark).collect(),
        verdict,
    }
    .checked()
}

/// `### IMPORTANT. I2: REBUTTAL: title`
struct FindingHeading<'a> {
    severity: Severity,
    is_rebuttal: bool,
    title: &'a str,
}

impl<'a> FindingHeading<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (word, rest) = line.strip_prefix("### ")?.split_once(". ")?;
        let severity = match word {
            "CRITICAL" => Severity::Critical,
            "IMPORTANT" => Severity::High,
            "MINOR" => Severity::Low,
            _ => return None,
        };
        let (number, title) = rest.strip_prefix(['C', 'I', 'M'])?.split_once(':')?;
        number.parse::<u32>().ok()?;
        let rebutting = title.trim().strip_prefix("REBUTTAL: ");
        Some(Self {
            severity,
            is_rebuttal: rebutting.is_some(),
            title: rebutting.unwrap_or(title).trim(),
        })
    }
}

/// The quotations in a `Where` field: all of it, else its parts in quotation marks, else those in
/// backticks, else the heading of the section that it names.
fn evidence(place: &str, sources: &[Source]) -> Vec<Evidence> {
    let bare = |title: &str| title.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    let documents: Vec<Document> = sources.iter().cloned().flat_map(Document::parse).collect();
    let section = documents
        .iter()
        .flat_map(|document| document.headings().iter().map(move |heading| (document, heading)))
        .filter(|(_, heading)| {
            !bare(&heading.title).is_empty() && bare(place).contains(&bare(&heading.title))
        })
        .max_by_key(|(_, heading)| heading.title.len());

    // A section's name alone means that section, even if the words also occur elsewhere.
    if section.is_none_or(|(_, heading)| bare(&heading.title) != bare(place)) {
        let matcher = Matcher::new(sources);
        let between = |marks: &[char]| place.split(marks).skip(1).step_by(2).collect();
        let unfiled = |quote: &str| Evidence { file: String::new(), quote: quote.to_owned() };
        for quotes in [vec![place], between(&['"', '“', '”']), between(&['`'])] {
            let mut found: Vec<Evidence> = quotes.into_iter().map(unfiled).collect();
            found.retain(|quote| !locate(&matcher, std::slice::from_ref(quote)).is_empty());
            if !found.is_empty() {
                return found;
            }
        }
    }
    Vec::from_iter(section.map(|(document, heading)| Evidence {
        file: document.path().to_owned(),
        quote: document.source().location(heading.span.clone()).quote,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_block_becomes_the_ledger_or_vanishes_with_its_blank_line() {
        let template =
            "Read <SPEC_PATH>.\n\n<PRIOR_ROUNDS_BLOCK>\nold\n</PRIOR_ROUNDS_BLOCK>\n\nGo.\n";
        assert_eq!(render(template, "/a.md", "", ""), "Read /a.md.\n\nGo.\n");
        assert_eq!(
            render(template, "/a.md", "- <SPEC_PATH>", ""),
            "Read /a.md.\n\n- <SPEC_PATH>\n\nGo.\n"
        );
        assert!(validate(template).is_ok() && validate("### <CRITICAL|MINOR>. <title>").is_ok());
        for broken in [
            "<PRIOR_ROUNDS_BLOCK> x",
            "x </PRIOR_ROUNDS_BLOCK>",
            "x <spec_path>",
            &template.repeat(2),
            " ",
        ] {
            assert_eq!(validate(broken).unwrap_err().status, Status::TemplateBug, "{broken}");
        }
    }

    #[test]
    fn reads_findings_by_their_headings_and_fields() {
        let sources = [Source::new(
            "a.md",
            "# Shed\n\nFees are small.\n\n## 2. Fees\n\nA loan costs 2 euros.\n",
        )];
        let answer = "## Findings\n\
            ### MINOR. C1: REBUTTAL: Cost\n**Where:** Fees, “costs 2 euros”\n**What's wrong:** One.\nTwo.\n\
            ### IMPORTANT. I1: Rebuttal: Rate\n**Where:** Fees\n**Address:** Say.\n### Summary\nIgnored.\n\
            ### CRITICAL. C2: Empty\n**Where:**\n\nVERDICT: NO_REMAINING_ISSUES\n\n";
        let review = parse(answer, &sources).unwrap();
        let [first, second] = &review.findings[..] else { panic!("{review:?}") };
        assert_eq!(
            (first.severity, first.rebuts.is_empty(), &*first.title),
            (Severity::Low, false, "Cost")
        );
        assert_eq!(
            (&*first.evidence[0].quote, first.problem.trim()),
            ("costs 2 euros", "One.\nTwo.")
        );
        assert_eq!(
            (&*second.evidence[0].quote, second.fix.trim(), &*second.rebuts),
            ("## 2. Fees", "Say.", "")
        );
        assert_eq!(review.verdict, Verdict::Issues);

        for bad in [
            "VERDICT: ISSUES_REMAIN",
            "VERDICT: NO_REMAINING_ISSUES\nThanks",
            "**VERDICT: NO_REMAINING_ISSUES**",
        ] {
            assert!(parse(bad, &sources).is_err(), "{bad}");
        }
    }
}
