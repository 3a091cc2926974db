//! The question log, which is only ever appended to.

use specrev_core::{Document, Finding, Source};

use super::mark::{Sighting, escape};
use super::{Question, record};

pub(super) struct Log {
    text: String,
    title: String,
    is_japanese: bool,
    entries: Vec<Entry>,
}

struct Entry {
    number: usize,
    is_open_and_blocking: bool,
    sighting: Option<Sighting>,
}

impl Log {
    pub(super) fn read(text: &str, version: &str, is_japanese: bool) -> Self {
        let document = Document::parse(Source::new("", text)).ok();
        let entry = |heading: &specrev_core::Heading| {
            let rest = heading.title.strip_prefix('Q')?;
            let number = rest[..rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len())]
                .parse::<u32>()
                .ok()?;
            let body = &text[heading.section.clone()];
            let squeezed: String = body.to_lowercase().split_whitespace().collect();
            let is_resolved = ["[x]resolved", "[x]**resolved", "[x]解決"]
                .iter()
                .any(|tick| squeezed.contains(tick));
            let title = text[heading.span.clone()].split_once(". ").map_or("", |(_, title)| title);
            Some(Entry {
                number: number as usize,
                is_open_and_blocking: squeezed.contains("<!--blocking:yes-->") && !is_resolved,
                sighting: Sighting::read(body, title).map(|(sighting, _)| sighting),
            })
        };
        let entries = document.iter().flat_map(Document::headings).filter_map(entry).collect();
        Self {
            text: text.to_owned(),
            title: format!("# Questions — {version}\n"),
            is_japanese,
            entries,
        }
    }

    pub(super) fn sightings(&self) -> Vec<(usize, Sighting)> {
        self.entries
            .iter()
            .enumerate()
            .filter_map(|(index, entry)| Some((index, entry.sighting.clone()?)))
            .collect()
    }

    pub(super) fn number(&self, entry: usize) -> usize {
        self.entries[entry].number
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
        sighting: &Sighting,
    ) -> usize {
        let number = self.entries.iter().map(|entry| entry.number).max().unwrap_or(0) + 1;
        let mut lines = vec![format!("## Q{number}. {}", sighting.title)];
        lines.extend(section.map(|id| format!("<!-- spec: {} -->", escape(id).replace('>', ""))));
        lines.push(format!("<!-- blocking: {} -->", if question.blocking { "yes" } else { "no" }));
        lines.extend(question.category.map(|category| format!("<!-- category: {category} -->")));
        lines.extend([sighting.mark(), String::new()]);
        // Each line opens with our own words, so that no text can open a heading or a list.
        let (problem, asked) =
            if self.is_japanese { ("問題", "質問") } else { ("Problem", "Question") };
        lines.extend(
            finding
                .problem
                .iter()
                .flat_map(|text| [format!("**{problem}:** {}", escape(text)), String::new()]),
        );
        lines.extend(finding.locations().map(|place| {
            format!("- At {}:{}: {}", escape(&place.file), place.line, escape(&place.quote))
                .trim_end()
                .to_owned()
        }));
        lines.extend([
            String::new(),
            format!("**{asked}:** {}", escape(finding.question.as_deref().unwrap_or_default())),
        ]);
        lines.extend([String::new(), "- [ ] resolved\n".to_owned()]);
        if self.text.is_empty() {
            self.text.clone_from(&self.title);
        }
        record::append(&mut self.text, &lines.join("\n"));
        self.entries.push(Entry {
            number,
            is_open_and_blocking: question.blocking,
            sighting: None,
        });
        number
    }

    pub(super) fn text(self) -> String {
        self.text
    }
}
