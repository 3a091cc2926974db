//! The question log, which is only ever appended to.

use specrev_core::{Document, Finding, Heading, Source};

use super::recorded::{RecordedFinding, escape};
use super::{Question, file};

pub(super) struct QuestionLog {
    text: String,
    /// The first line of a new log.
    title: String,
    is_japanese: bool,
    entries: Vec<LoggedQuestion>,
}

struct LoggedQuestion {
    number: usize,
    is_open_and_blocking: bool,
    recorded: Option<RecordedFinding>,
}

impl QuestionLog {
    pub(super) fn read(text: &str, version: &str, is_japanese: bool) -> Self {
        let document = Document::parse(Source::new("", text)).ok();
        let entry = |heading: &Heading| {
            let rest = heading.title.strip_prefix('Q')?;
            let number: u32 = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
            let body = &text[heading.section.clone()];
            let squeezed: String = body.to_lowercase().split_whitespace().collect();
            let ticks = ["[x]resolved", "[x]**resolved", "[x]解決"];
            let is_resolved = ticks.iter().any(|tick| squeezed.contains(tick));
            let title = text[heading.span.clone()].split_once(". ").map_or("", |(_, title)| title);
            Some(LoggedQuestion {
                number: number as usize,
                is_open_and_blocking: squeezed.contains("<!--blocking:yes-->") && !is_resolved,
                recorded: RecordedFinding::read(body, title).map(|(recorded, _)| recorded),
            })
        };
        let entries = document.iter().flat_map(Document::headings).filter_map(entry).collect();
        let title = format!("# Questions — {version}\n");
        Self { text: text.to_owned(), title, is_japanese, entries }
    }

    /// The questions that a review asked, each with its number.
    pub(super) fn recorded_findings(&self) -> Vec<(usize, RecordedFinding)> {
        let entries = self.entries.iter();
        entries.filter_map(|entry| Some((entry.number, entry.recorded.clone()?))).collect()
    }

    pub(super) fn open_blocking(&self) -> usize {
        self.entries.iter().filter(|entry| entry.is_open_and_blocking).count()
    }

    /// Returns the new question's number.
    pub(super) fn append(
        &mut self,
        finding: &Finding,
        question: &Question,
        section: Option<&str>,
        recorded: &RecordedFinding,
    ) -> usize {
        let number = self.entries.iter().map(|entry| entry.number).max().unwrap_or(0) + 1;
        let mut lines = vec![format!("## Q{number}. {}", recorded.title)];
        lines.extend(section.map(|id| format!("<!-- spec: {} -->", escape(id).replace('>', ""))));
        lines.push(format!("<!-- blocking: {} -->", if question.blocking { "yes" } else { "no" }));
        lines.extend(question.category.map(|category| format!("<!-- category: {category} -->")));
        lines.extend([recorded.comment(), String::new()]);
        // Each line opens with our own words, so that no text can open a heading or a list.
        let (problem, asked) =
            if self.is_japanese { ("問題", "質問") } else { ("Problem", "Question") };
        if let Some(text) = &finding.problem {
            lines.push(format!("**{problem}:** {}\n", escape(text)));
        }
        for place in finding.locations() {
            let line =
                format!("- At {}:{}: {}", escape(&place.file), place.line, escape(&place.quote));
            lines.push(line.trim_end().to_owned());
        }
        let text = escape(finding.question.as_deref().unwrap_or_default());
        lines.push(format!("\n**{asked}:** {text}\n\n- [ ] resolved\n"));
        if self.text.is_empty() {
            self.text.clone_from(&self.title);
        }
        file::append(&mut self.text, &lines.join("\n"));
        let is_open_and_blocking = question.blocking;
        self.entries.push(LoggedQuestion { number, is_open_and_blocking, recorded: None });
        number
    }

    pub(super) fn text(self) -> String {
        self.text
    }
}
