//! The stages that write a Hora spec, and which of them wrote a given passage.

use std::fmt;

use super::features::{Version, list_kind};
use super::roles::Role;
use super::tables::{Table, TableKind};
use super::{NAME, files, sections};
use crate::spec::Spec;
use crate::text::{self, Location};

/// A stage that a finding can be sent back to. Stage 7, the review, writes no spec text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Assets,
    UseCases,
    Horizon,
    Qualities,
    Design,
    Screens,
    Security,
}

const STAGES: [(Stage, &str); 7] = [
    (Stage::Assets, "Assets and sources"),
    (Stage::UseCases, "Use cases and actors"),
    (Stage::Horizon, "The horizon"),
    (Stage::Qualities, "Non-functional requirements"),
    (Stage::Design, "Data, API and execution"),
    (Stage::Screens, "Screens and interaction"),
    (Stage::Security, "Security"),
];

impl Stage {
    pub fn numbered(number: usize) -> Option<Self> {
        STAGES.get(number).map(|(stage, _)| *stage)
    }

    /// The stage that a finding's `owner` names.
    pub fn owning(owner: &str) -> Option<Self> {
        STAGES.iter().map(|(stage, _)| *stage).find(|stage| stage.to_string() == owner)
    }

    pub fn number(self) -> usize {
        self as usize
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stage {} ({})", self.number(), STAGES[self.number()].1)
    }
}

/// What a review needs to know of a Hora version.
#[derive(Debug, Clone, Copy)]
pub struct Hora<'a>(&'a Spec);

impl<'a> Hora<'a> {
    pub const DIALECT: &'static str = NAME;

    pub fn new(spec: &'a Spec) -> Self {
        Self(spec)
    }

    /// Whether the spec is a version's folder. Only then has it records.
    pub fn is_version(self) -> bool {
        files::number(self.0.path()).is_some()
    }

    pub fn stages_file(self) -> String {
        files::record(self.0.path(), "spec", "_stages.md")
    }

    pub fn question_log(self) -> String {
        files::record(self.0.path(), "questions", "open.md")
    }

    pub fn asks_in_japanese(self) -> bool {
        let language = Version::of(self.0).field(
            self.0.documents(),
            Role::Information,
            &["question language", "質問言語", "質問の言語"],
        );
        language.is_some_and(|(.., language)| {
            text::has_any_word(&text::lower(language), &["japanese", "日本語"])
        })
    }

    /// The ID of the innermost section that holds a passage and has one, or else its role.
    pub fn section_id(self, place: &Location) -> Option<String> {
        let all = &Version::of(self.0).sections;
        let by_role = |role: Role| text::lower(role.info().title).replace(' ', "-");
        sections::outwards(all, self.locate(place)?.1)
            .find_map(|section| all[section].id.clone().or(all[section].role.map(by_role)))
    }

    /// The stage that writes a passage.
    pub fn stage_of(self, place: &Location) -> Stage {
        let Some((document, section)) = self.locate(place) else {
            let is_spec_text = self.0.documents().iter().any(|file| file.path() == place.file);
            return if is_spec_text { Stage::UseCases } else { Stage::Assets };
        };
        let version = Version::of(self.0);
        let file = &self.0.documents()[document];
        let is_name = sections::project_name(self.0.path(), self.0.documents()).is_some_and(
            |(home, block, _)| {
                home == document && file.blocks[block].span.contains(&place.span.start)
            },
        );
        if !is_name
            && let Some(role) = sections::outwards(&version.sections, section)
                .find_map(|above| version.sections[above].role)
        {
            return role.info().stage;
        }
        let headings = std::iter::successors(file.heading_at(place.span.start), |&heading| {
            file.headings()[heading].parent
        });
        let by_contents = |position: usize| {
            let heading = &file.headings()[position];
            let own = heading.blocks.start..heading.blocks.start + 1 + file.body(heading).len();
            let title = text::lower(&heading.title);
            if list_kind(file, document, position).is_some() {
                return Some(Stage::UseCases);
            }
            match Table::among(file, own).find_map(Table::kind) {
                Some(TableKind::Screen) => Some(Stage::Screens),
                Some(_) => Some(Stage::Design),
                None if text::has_any_word(&title, &["screen", "screens", "画面"]) => {
                    Some(Stage::Screens)
                }
                None => text::has_any_word(&title, &["data model", "operations", "データモデル"])
                    .then_some(Stage::Design),
            }
        };
        if version.criteria_version(section).is_some() {
            return Stage::Horizon;
        }
        headings.into_iter().find_map(by_contents).unwrap_or(Stage::UseCases)
    }

    fn locate(self, place: &Location) -> Option<(usize, usize)> {
        let documents = self.0.documents();
        let document = documents.iter().position(|file| file.path() == place.file)?;
        Some((document, Version::of(self.0).section_at(documents, document, place.span.start)?))
    }
}
