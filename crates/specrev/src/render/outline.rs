//! What a command has to say beside its findings, free of any output format.

use specrev_core::Finding;
use specrev_project::Report;
use specrev_project::check::Coverage;

/// Every string is plain, untrusted text; each renderer escapes it for its own format.
#[derive(Debug, Clone)]
pub(crate) enum Block<'a> {
    Heading(String),
    Paragraph(String),
    /// `Label: value`.
    Field(&'static str, String),
    List(Vec<String>),
    Table {
        header: Vec<&'static str>,
        rows: Vec<Vec<String>>,
    },
    /// Findings with their source lines, from the report's `sources`.
    Findings(&'a [Finding]),
    /// Lesser findings, and the line that a terminal's full format shows in their place.
    Folded(&'a [Finding], String),
    /// The outcome in a line or two. A terminal shows it in place, and a page at the top.
    Summary(String),
    Coverage(&'a [Coverage]),
    /// A piece of Markdown, shown as its source.
    Example(&'a str),
    Diff(&'a str),
    /// Text whose lines and spacing matter.
    Verbatim(String),
}

/// The report as people read it, top to bottom. The renderer adds `error` and `help`.
pub(crate) trait Outline {
    /// A page's title, in place of the command and its status.
    fn title(&self) -> Option<&'static str> {
        None
    }

    fn outline(&self, verbose: bool) -> Vec<Block<'_>>;
}

impl Outline for Report {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        vec![Block::Findings(&self.findings)]
    }
}
