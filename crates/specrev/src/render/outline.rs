//! What a command has to say beside its findings, free of any output format.

use specrev_core::{Finding, Severity};
use specrev_project::check::Coverage;
use specrev_project::{NextStep, Report};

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
    /// A line for each finding in one file, which only a terminal needs, as it has scrolled past them.
    Index {
        file: String,
        rows: Vec<Vec<String>>,
    },
    /// A question for the user, which may end with a fenced diff.
    Question(String),
    /// The renderer adds this, from [`Outline::next_steps`].
    Next(&'a [NextStep]),
}

/// How a report speaks of its findings.
#[derive(Clone, Copy)]
pub(crate) struct Wording {
    pub shows_ids: bool,
    pub severity: fn(Severity) -> &'static str,
}

impl Wording {
    pub(crate) const PLAIN: Self = Self { shows_ids: false, severity: Severity::name };
    pub(crate) const WITH_IDS: Self = Self { shows_ids: true, ..Self::PLAIN };
}

/// `specrev` with these arguments, quoted for a shell where they need it.
pub(crate) fn next_step(purpose: &str, arguments: &[&str]) -> NextStep {
    let quoted = |argument: &&str| {
        if argument.chars().all(|c| c.is_alphanumeric() || "-_./,=:".contains(c)) {
            format!(" {argument}")
        } else {
            format!(" '{}'", argument.replace('\'', r"'\''"))
        }
    };
    let command = format!("specrev{}", arguments.iter().map(quoted).collect::<String>());
    NextStep { command, purpose: purpose.to_owned() }
}

/// The report as people read it, top to bottom. The renderer adds `error` and `help`.
pub(crate) trait Outline {
    /// A page's title, in place of the command and its status.
    fn title(&self) -> Option<&'static str> {
        None
    }

    fn outline(&self, verbose: bool) -> Vec<Block<'_>>;

    fn wording(&self) -> Wording {
        Wording::PLAIN
    }

    /// The commands that the user may want next, the likeliest first.
    fn next_steps(&self) -> Vec<NextStep> {
        Vec::new()
    }
}

impl Outline for Report {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        vec![Block::Findings(&self.findings)]
    }
}
