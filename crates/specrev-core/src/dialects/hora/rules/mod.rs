//! Hora's checks. Each finding goes back to the stage that wrote the text, or to a person.

mod caller;
mod feature;
mod forward;
mod frozen;
mod id;
mod listed;
mod milestones;
mod operation;
mod orphan;
mod sections;
mod unrouted;
mod version;
mod version_criteria;

use super::sections::SectionText;
use super::stage::Stage;
use crate::lint::{Context, DraftFinding, Rule};

/// What each of these rules starts from.
const BASE: Rule = Rule { dialect: Some(super::GRAMMAR.name), ..Rule::BASE };

pub(crate) const RULES: &[Rule] = &[
    sections::RULE,
    feature::RULE,
    listed::RULE,
    id::RULE,
    operation::RULE,
    caller::RULE,
    orphan::RULE,
    version::RULE,
    frozen::RULE,
    unrouted::RULE,
    version_criteria::RULE,
    forward::RULE,
    milestones::RULE,
];

impl DraftFinding {
    fn send_back_to(&mut self, stage: Stage) -> &mut Self {
        self.finding.owner = Some(stage.to_string());
        self
    }

    fn ask(&mut self, question: impl Into<String>) -> &mut Self {
        self.finding.question = Some(question.into());
        self
    }
}

impl Context<'_> {
    fn report_heading(
        &mut self,
        statement: &SectionText,
        message: impl Into<String>,
    ) -> &mut DraftFinding {
        let heading = statement.heading(self.spec.documents());
        self.report(statement.document, heading.span.clone(), message)
    }

    /// For what concerns the version as a whole: the first line of its entry point.
    fn report_version(&mut self, message: impl Into<String>) -> &mut DraftFinding {
        self.report(0, self.spec.documents()[0].opening(), message)
    }
}
