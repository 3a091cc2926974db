//! Any Markdown document: an RFC, a PRD, an ADR, a runbook, an SRS.

use crate::spec::Grammar;

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "plain",
    claim: |file, _| Some(file.to_owned()),
    takes_loose_files: true,
    ..Grammar::BASE
};
