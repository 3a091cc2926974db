//! What a rule is given, and how it reports.

use std::any::Any;
use std::sync::Arc;

use super::{Finding, Milestone, Rule, Settings, Severity};
use crate::edit::Splice;
use crate::spec::{Item, Memo, Project, Spec};
use crate::syntax::{Document, TextRange};
use crate::text::{self, Location, Source, Span};

/// One check of one spec: what its rules read, and what they have reported so far.
pub(crate) struct Context<'a> {
    pub spec: &'a Spec,
    /// The spec as it was, under `--base`.
    pub base: Option<&'a Spec>,
    pub project: &'a dyn Project,
    pub settings: &'a Settings,
    pub drafts: Vec<DraftFinding>,
    pub notes: Vec<String>,
    pub milestones: Vec<Milestone>,
    /// What several rules need, kept for the length of this check.
    pub memo: Memo,
    rule: &'static Rule,
}

/// A finding that a rule has reported, and may still add to.
pub(crate) struct DraftFinding {
    pub rule: &'static Rule,
    pub document: usize,
    pub finding: Finding,
    pub fix: Option<Splice>,
    /// The few words that are at fault. If set, only a stronger finding on those words hides this.
    pub subject: Option<Span>,
    /// It rests on a guess, so it is a lead for a reviewer unless its rule is named.
    pub is_lead: bool,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        spec: &'a Spec,
        base: Option<&'a Spec>,
        project: &'a dyn Project,
        settings: &'a Settings,
    ) -> Self {
        Self {
            spec,
            base,
            project,
            settings,
            drafts: Vec::new(),
            notes: Vec::new(),
            milestones: Vec::new(),

            memo: Memo::default(),
            rule: &Rule::BASE,
        }
    }

    pub(crate) fn run(&mut self, rule: &'static Rule) {
        self.rule = rule;
        if rule.dialect.is_none_or(|dialect| dialect == self.spec.dialect().name()) {
            (rule.run)(self);
        }
    }

    pub(crate) fn documents(&self) -> impl Iterator<Item = (usize, &'a Document)> + use<'a> {
        self.spec.documents().iter().enumerate()
    }

    /// Whether the running rule's leads will be shown. If not, it need not look for them.
    pub(crate) fn wants_leads(&self) -> bool {
        self.settings.names(self.rule)
    }

    /// The headings that the team demands of this spec.
    pub(crate) fn required_sections(&self) -> &'a [String] {
        self.settings.required_sections.get(self.spec.dialect().name()).map_or(&[], Vec::as_slice)
    }

    /// Works out something from the files around the spec, once for all the specs of a project.
    pub(crate) fn once_per_project<T: Any + Send + Sync>(
        &self,
        key: &str,
        make: impl FnOnce(&dyn Project) -> T,
    ) -> Arc<T> {
        let (project, memo) = self.project.shared().unwrap_or((self.project, &self.memo));
        memo.get(key, || make(project))
    }

    /// Whether the words at `range` are part of a phrase that the team allows.
    pub(crate) fn is_allowed(&self, file: &Document, range: TextRange) -> bool {
        self.settings.allowed_words.iter().map(|phrase| text::lower(phrase)).any(|phrase| {
            let sentence = file.sentence_at(range.clone());
            let mut places = text::find_words(&file.lower()[sentence.clone()], &phrase);
            places.any(|place| {
                sentence.start + place.start <= range.start
                    && range.end <= sentence.start + place.end
            })
        })
    }

    pub(crate) fn location(&self, document: usize, span: Span) -> Location {
        self.spec.documents()[document].source().location(span)
    }

    pub(crate) fn item_location(&self, item: &Item) -> Location {
        self.location(item.document, self.spec.head(item))
    }

    pub(crate) fn report(
        &mut self,
        document: usize,
        span: Span,
        message: impl Into<String>,
    ) -> &mut DraftFinding {
        self.add(document, self.location(document, span), message.into())
    }

    /// Reports on the line or paragraph that opens an item.
    pub(crate) fn report_item(
        &mut self,
        item: &Item,
        message: impl Into<String>,
    ) -> &mut DraftFinding {
        self.report(item.document, self.spec.head(item), message)
    }

    /// Reports on a file that belongs to the spec but is none of its documents, such as a record.
    pub(crate) fn report_in(
        &mut self,
        source: &Source,
        span: Span,
        message: impl Into<String>,
    ) -> &mut DraftFinding {
        self.add(self.spec.documents().len(), source.location(span), message.into())
    }

    fn add(&mut self, document: usize, location: Location, message: String) -> &mut DraftFinding {
        let finding = Finding::new(self.rule.name, self.rule.severity, location, message);
        self.drafts.push_mut(DraftFinding {
            rule: self.rule,
            document,
            finding,
            fix: None,
            subject: None,
            is_lead: false,
        })
    }
}

impl DraftFinding {
    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.finding.help = help.into();
        self
    }

    pub(crate) fn related(&mut self, locations: impl IntoIterator<Item = Location>) -> &mut Self {
        self.finding.related.extend(locations);
        self
    }

    pub(crate) fn proved_if(&mut self, is_proved: bool) -> &mut Self {
        self.is_lead |= !is_proved;
        self
    }

    pub(crate) fn about(&mut self, subject: Span) -> &mut Self {
        self.subject = Some(subject);
        self
    }

    pub(crate) fn severity(&mut self, severity: Severity) -> &mut Self {
        self.finding.severity = severity;
        self
    }

    pub(crate) fn fix(&mut self, span: Span, text: impl Into<String>) -> &mut Self {
        self.fix = Some(Splice { span, text: text.into() });
        self
    }
}
