//! The report as a Markdown file, in English or Vietnamese.

use std::fmt::Write;

use serde_json::json;
use specrev_run::prompt::one_line;

use super::context::{Child, Inherited};
use super::lenses::{Lens, LensOutcome};
use super::markdown::{code, inert};
use super::memory;
use super::opinion::{Point, TOP, Words};
use super::remark::Grade;
use super::reuse::Record;
use super::scope::Scope;
use super::voice::Lang;

pub(super) struct Page<'a> {
    pub scope: &'a Scope<'a>,
    pub record: &'a Record,
    pub inherited: &'a [Inherited],
    pub rollup: &'a [Child],
    pub notes: &'a [String],
}

impl Lang {
    /// How many findings there are of each grade.
    pub fn tally(self, points: &[Point]) -> String {
        let count = |grade| {
            format!(
                "{} {}",
                self.grade(grade),
                points.iter().filter(|point| point.severity == grade).count()
            )
        };
        Grade::ALL.map(count).join(" · ")
    }

    fn grade(self, grade: Grade) -> &'static str {
        match (self, grade) {
            (Self::En, _) => grade.name(),
            (Self::Vi, Grade::Blocker) => "chí mạng",
            (Self::Vi, Grade::Major) => "nặng",
            (Self::Vi, Grade::Minor) => "nhẹ",
        }
    }

    fn lens(self, lens: Lens) -> &'static str {
        match lens {
            Lens::Product => self.pick("Product", "Sản phẩm"),
            Lens::Tech => self.pick("Tech", "Kỹ thuật"),
            Lens::Market => self.pick("Market", "Thị trường"),
            Lens::Craft => self.pick("Craft", "Câu chữ"),
        }
    }

    pub fn top_heading(self) -> &'static str {
        self.pick("Top 3: fix now", "Top 3: sửa ngay")
    }
}

impl Page<'_> {
    pub(super) fn render(&self) -> String {
        let Record { voice, opinion, .. } = self.record;
        let lang = voice.lang;
        let mut page = format!(
            "---\n{}---\n\n{}\n\n> {}: {}\n",
            self.frontmatter(),
            self.title(),
            lang.pick("Severity", "Mức độ"),
            lang.tally(&opinion.points)
        );
        for note in self.notes {
            let _ = write!(page, ">\n> {}\n", inert(note));
        }
        if !opinion.verdict.trim().is_empty() {
            let _ = write!(page, "\n{}\n", inert(&opinion.verdict));
        }
        let none = |lines: Vec<String>| {
            if lines.is_empty() {
                lang.pick("None.", "Không có.").to_owned()
            } else {
                lines.join("\n")
            }
        };
        let top = opinion
            .points
            .iter()
            .take(TOP)
            .zip(1..)
            .map(|(point, rank)| self.in_full(point, &format!("{rank}. ")));
        let by_lens: Vec<String> =
            self.record.lenses.iter().map(|outcome| self.lens_section(outcome)).collect();
        let sections = [
            (lang.top_heading(), none(top.collect())),
            (lang.pick("By lens", "Theo lăng kính"), by_lens.join("\n\n")),
            (
                lang.pick("Delivery risk from children", "Rủi ro bàn giao từ cấp con"),
                self.children(),
            ),
            (lang.pick("Inherited from parent", "Kế thừa từ cấp cha"), self.parents()),
            (lang.pick("Repeat offenders", "Lỗi lặp lại"), none(self.repeats())),
            (
                lang.pick(
                    "Worth recording as a decision (DEC-worthy)",
                    "Đáng ghi thành quyết định (DEC-worthy)",
                ),
                none(self.decisions()),
            ),
        ];
        for (heading, text) in sections.iter().filter(|(_, text)| !text.is_empty()) {
            let _ = write!(page, "\n## {heading}\n\n{}\n", text.trim_end());
        }
        page
    }

    fn frontmatter(&self) -> String {
        let Record { voice, lens_findings_hash, .. } = self.record;
        let word = |text: &str| {
            let is_plain = text.starts_with(|c: char| c.is_ascii_uppercase())
                && text.len() > 2
                && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            if is_plain || text == super::scope::ALL {
                text.to_owned()
            } else {
                json!(text).to_string()
            }
        };
        let mut yaml = format!(
            "critique_scope: {}\nlevel: {}\nlang: {}\n",
            word(&self.scope.id),
            voice.level,
            voice.lang.pick("en", "vi")
        );
        if let Some(register) = &voice.register {
            let _ = write!(
                yaml,
                "register:\n  gender: {}\n  dialect: {}\n  profanity: \"{}\"\n",
                register.gender, register.dialect, register.profanity
            );
        }
        yaml.push_str("body_hash:\n");
        for (id, hash) in self.scope.content_hashes() {
            let _ = writeln!(yaml, "  {}: \"{hash}\"", word(&id));
        }
        yaml + &format!(
            "lens_findings_hash: \"{lens_findings_hash}\"\nbundle_version: {}\ngenerator: {}\n",
            super::bundle::VERSION,
            memory::OWN
        )
    }

    fn title(&self) -> String {
        let Record { voice, lenses, .. } = self.record;
        let names = |has_failed: bool| {
            let chosen = lenses.iter().filter(|outcome| outcome.error.is_some() == has_failed);
            chosen.map(|outcome| outcome.lens.name()).collect::<Vec<_>>().join(", ")
        };
        let [critique, level, ran, missing] = voice.lang.pick(
            ["Critique", "level", "lenses", "missing"],
            ["Phản biện", "mức", "lăng kính", "thiếu"],
        );
        let failed = Some(names(true))
            .filter(|names| !names.is_empty())
            .map(|names| format!(" · {missing}: {names}"));
        format!(
            "# {critique}: {} · {level} {} · {ran}: {}{}",
            inert(&self.scope.id),
            voice.level,
            names(false),
            failed.unwrap_or_default()
        )
    }

    fn headline(&self, point: &Point) -> String {
        let grade = self.record.voice.lang.grade(point.severity);
        format!(
            "**{}** ({grade}, {})",
            inert(point.words.title.trim_end_matches('.')).replace('*', "\\*"),
            code(&point.evidence)
        )
    }

    fn in_full(&self, point: &Point, marker: &str) -> String {
        let lang = self.record.voice.lang;
        let Words { critique, why_it_dies, fix, .. } = &point.words;
        let mut lines = vec![
            inert(critique),
            format!("*{}:* {}", lang.pick("Why it matters", "Hậu quả"), inert(why_it_dies)),
            format!("*{}:* {}", lang.pick("Fix", "Cách sửa"), inert(fix)),
        ];
        let addresses = point
            .sources
            .iter()
            .map(|url| format!("<{}>", one_line(url).replace(['<', '>', ' '], "")));
        let more: Vec<String> =
            point.also.iter().map(|evidence| code(evidence)).chain(addresses).collect();
        lines.extend(
            (!more.is_empty())
                .then(|| format!("*{}:* {}", lang.pick("See also", "Xem thêm"), more.join(", "))),
        );
        let indent = " ".repeat(marker.len());
        format!(
            "{marker}{}\n{}",
            self.headline(point),
            lines.iter().map(|line| format!("\n{indent}{line}\n")).collect::<String>()
        )
    }

    fn lens_section(&self, LensOutcome { lens, error }: &LensOutcome) -> String {
        let Record { voice, opinion, .. } = self.record;
        let lang = voice.lang;
        let mut entries: Vec<String> = error
            .iter()
            .map(|error| {
                format!(
                    "{}: {}\n",
                    lang.pick("This lens failed", "Lăng kính này bị lỗi"),
                    inert(error)
                )
            })
            .collect();
        let raised: Vec<(usize, &Point)> = opinion
            .points
            .iter()
            .enumerate()
            .filter(|(_, point)| point.lenses.contains(lens))
            .collect();
        let is_own = |(rank, point): &(usize, &Point)| *rank >= TOP && point.lenses[0] == *lens;
        let (own, elsewhere): (Vec<_>, Vec<_>) = raised.iter().partition(|entry| is_own(entry));
        if !elsewhere.is_empty() {
            let place = |&(rank, point): &(usize, &Point)| {
                let listed = if rank < TOP {
                    format!("top {}", rank + 1)
                } else {
                    lang.lens(point.lenses[0]).to_owned()
                };
                format!("{} ({listed})", code(&point.evidence))
            };
            entries.push(format!(
                "{} {}.\n",
                lang.pick("Also raised", "Cũng nêu"),
                elsewhere.iter().map(place).collect::<Vec<_>>().join(", ")
            ));
        }
        if voice.detail == "concise" {
            let worst = own.first().map(|(_, point)| {
                let more = (own.len() > 1).then(|| format!(" (+{})", own.len() - 1));
                format!(
                    "- {} {}{}\n",
                    self.headline(point),
                    inert(&point.words.fix),
                    more.unwrap_or_default()
                )
            });
            entries.truncate(if worst.is_some() { error.iter().count() } else { entries.len() });
            entries.extend(worst);
        } else {
            entries.extend(own.iter().map(|(_, point)| self.in_full(point, "- ")));
        }
        if entries.is_empty() {
            entries.push(lang.pick("Nothing to report.", "Không có gì đáng nêu.").to_owned());
        }
        format!("### {}\n\n{}", lang.lens(*lens), entries.join("\n").trim_end())
    }

    fn children(&self) -> String {
        let line = |Child { id, blockers, dec_worthy }: &Child| {
            let [first, second] = self
                .record
                .voice
                .lang
                .pick(["blockers", "open decisions"], ["lỗi chí mạng", "quyết định cần chốt"]);
            format!("- {}: {first} {blockers}, {second} {dec_worthy}\n", code(id))
        };
        self.rollup.iter().map(line).collect()
    }

    fn parents(&self) -> String {
        let lang = self.record.voice.lang;
        let line = |risk: &Inherited| {
            let grade = Grade::ALL
                .into_iter()
                .find(|grade| grade.name() == risk.severity)
                .map_or("?", |grade| lang.grade(grade));
            let changed = if risk.has_changed {
                lang.pick("; the line has changed since", "; dòng này đã được sửa sau đó")
            } else {
                ""
            };
            let fix = (!risk.fix.is_empty())
                .then(|| format!("*{}:* {}", lang.pick("Fix", "Cách sửa"), inert(&risk.fix)));
            let line = format!(
                "- {} ({grade}, {} {}{changed}) {} {}",
                code(&risk.evidence),
                lang.pick("from", "từ"),
                code(&risk.from),
                inert(&risk.why),
                fix.unwrap_or_default()
            );
            format!("{}\n", line.trim_end())
        };
        self.inherited.iter().map(line).collect()
    }

    fn repeats(&self) -> Vec<String> {
        let raised = self.record.voice.lang.pick("was already raised in", "đã được nêu trong");
        let line = |point: &Point| {
            Some(format!(
                "- {} {raised} {}.",
                self.headline(point),
                code(point.repeat_of.as_ref()?)
            ))
        };
        self.record.opinion.points.iter().filter_map(line).collect()
    }

    fn decisions(&self) -> Vec<String> {
        let against =
            self.record.voice.lang.pick("goes against the approved", "trái với bản đã duyệt");
        let line = |point: &Point| {
            let proposal = point.decision.as_ref()?;
            let approved =
                proposal.contradicts.as_ref().map(|id| format!("; {against} {}", code(id)));
            Some(format!(
                "- {} ({}{})",
                inert(&proposal.title),
                code(&point.evidence),
                approved.unwrap_or_default()
            ))
        };
        self.record.opinion.points.iter().filter_map(line).collect()
    }
}
