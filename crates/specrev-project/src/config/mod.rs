//! The project's `specrev.toml`. It holds nothing that could choose a model or an endpoint.

mod gate;
mod trace;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_core::{ALL_RULES, Dialect, ItemKind, Rule, Settings, Severity};

pub use self::gate::{GateTable, Risk, Step};
pub use self::trace::{SuiteTable, TraceTable};
use crate::{Failure, Status, files, paths};

pub const FILE: &str = "specrev.toml";

/// Which file to read, by `--config` and `--isolated`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ConfigChoice {
    #[default]
    Project,
    File(PathBuf),
    Isolated,
}

impl ConfigChoice {
    /// The chosen file and its text, if there is one.
    pub fn read(&self, root: &Path) -> Result<Option<(PathBuf, String)>, Failure> {
        Ok(match self {
            Self::Isolated => None,
            Self::Project if !root.join(FILE).exists() => None,
            Self::Project => Some((root.join(FILE), files::read(root, FILE)?.text().to_owned())),
            Self::File(path) => Some((path.clone(), files::read_text(path)?)),
        })
    }
}

/// The settings in `specrev.toml`. Paths in it are relative to the project's root.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub check: CheckTable,
    pub ids: IdsTable,
    pub words: WordsTable,
    pub trace: TraceTable,
    pub gate: GateTable,
    pub review: ReviewTable,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CheckTable {
    /// Patterns as in `.gitignore`. If there are any, a search for specs takes only what matches.
    pub include: Vec<String>,
    /// What a search for specs passes over, written as in `.gitignore`.
    pub exclude: Vec<String>,
    /// Run only these rules; `all` is every rule.
    #[schemars(with = "Option<Vec<RuleName>>")]
    pub select: Option<Vec<String>>,
    /// Run these rules too.
    #[schemars(with = "Vec<RuleName>")]
    pub extend_select: Vec<String>,
    /// Do not run these rules.
    #[schemars(with = "Vec<RuleName>")]
    pub ignore: Vec<String>,
    /// The mildest severity that makes `check` exit 1. The default is `high`.
    pub fail_on: Option<Severity>,
    /// The file of accepted findings. The default is `specrev.baseline`.
    pub baseline: Option<String>,
    /// A severity for each rule that is named.
    pub severity: BTreeMap<String, Severity>,
    /// The headings that every spec must have, by dialect.
    pub required_sections: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct IdsTable {
    /// What the IDs of a family are, such as `REQ = "requirement"`.
    pub families: BTreeMap<String, ItemKind>,
    /// ID families that are defined somewhere else.
    pub foreign: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct WordsTable {
    /// More words that count as vague.
    pub vague: Vec<String>,
    /// More words that mark unfinished text.
    pub placeholders: Vec<String>,
    /// Words that are never reported.
    pub allowed: Vec<String>,
}

/// `[review]` in `specrev.toml`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ReviewTable {
    /// The mildest severity that makes `review` exit 1.
    pub fail_on: Option<Severity>,
    /// Markdown files by name: guidance for a built-in reading, or a reading of the team's own.
    pub readings: BTreeMap<String, String>,
    /// Whether `review`, `revise` and `critique` show the model the code. The default is true.
    pub code: Option<bool>,
    /// The code and neighbouring documents that they never show it, written as in `.gitignore`.
    pub exclude: Vec<String>,
    /// Whether a second reader goes through the spec line by line. The default is true.
    pub sweep: Option<bool>,
}

/// Compiles patterns that are written as in `.gitignore`.
pub(crate) fn patterns(lines: &[String]) -> Result<Gitignore, Failure> {
    let mut builder = GitignoreBuilder::new("");
    let added = lines.iter().try_for_each(|line| builder.add_line(None, line).map(drop));
    let help = "write `include` and `exclude` patterns as in `.gitignore`";
    added.and_then(|()| builder.build()).map_err(|error| Failure::new(Status::Error, error, help))
}

/// A string in the file, and a list of the rules in its schema.
struct RuleName;

impl JsonSchema for RuleName {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "RuleName".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let names: Vec<_> = Rule::all().map(|rule| rule.name).chain([ALL_RULES]).collect();
        schemars::json_schema!({"type": "string", "enum": names})
    }
}

impl Config {
    /// In draft 7, which every TOML editor reads.
    pub fn schema() -> serde_json::Value {
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        let mut schema = generator.into_root_schema_for::<Self>().to_value();
        schema["title"] = FILE.into();
        schema
    }

    /// The defaults if the project at `root` has no such file.
    pub fn load(root: &Path, choice: &ConfigChoice) -> Result<Self, Failure> {
        let Some((path, text)) = choice.read(root)? else { return Ok(Self::default()) };
        let invalid = |cause: &str, help: &str| {
            Failure::new(
                Status::Error,
                format!("`{}` is not valid: {cause}", paths::shown(&path)),
                help,
            )
        };
        let config: Self = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let cause = format!("line {}: {}", before.matches('\n').count() + 1, error.message());
            invalid(&cause, "correct it, or run with `--isolated`")
        })?;
        config.validate().map_err(|failure| invalid(&failure.message, &failure.help))?;
        Ok(config)
    }

    fn validate(&self) -> Result<(), Failure> {
        let CheckTable { select, extend_select, ignore, severity, required_sections, .. } =
            &self.check;
        self.trace.validate()?;
        known_rules(
            select.iter().flatten().chain(extend_select).chain(ignore).chain(severity.keys()),
        )?;
        for name in required_sections.keys() {
            let unknown =
                |help| Failure::new(Status::Error, format!("there is no dialect `{name}`"), help);
            name.parse::<Dialect>().map_err(unknown)?;
        }
        let is_family = |name: &&String| {
            name.starts_with(|c: char| c.is_ascii_uppercase())
                && name.ends_with(|c: char| c.is_ascii_uppercase())
                && name
                    .chars()
                    .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || "-_".contains(c))
        };
        match self.ids.families.keys().chain(&self.ids.foreign).find(|name| !is_family(name)) {
            Some(name) => Err(Failure::new(
                Status::Error,
                format!("`{name}` is not an ID family"),
                "write the capitals before the number: `REQ` for `REQ-12`",
            )),
            None => Ok(()),
        }
    }

    pub fn settings(&self) -> Settings {
        let Self { check, ids, words, .. } = self;
        Settings {
            select: check.select.clone(),
            extend_select: check.extend_select.clone(),
            ignore: check.ignore.clone(),
            severities: check.severity.clone(),
            id_families: ids.families.clone(),
            foreign_families: ids.foreign.clone(),
            required_sections: check.required_sections.clone(),
            vague_words: words.vague.clone(),
            placeholder_words: words.placeholders.clone(),
            allowed_words: words.allowed.clone(),
        }
    }
}

/// Fails on the first name that is no rule's.
pub fn known_rules<'a>(names: impl IntoIterator<Item = &'a String>) -> Result<(), Failure> {
    let mut names = names.into_iter();
    let Some(name) = names.find(|name| *name != ALL_RULES && Rule::named(name).is_none()) else {
        return Ok(());
    };
    let help = Rule::nearest(name).map(|nearest| format!("did you mean `{nearest}`?"));
    let help = help.unwrap_or_else(|| "`specrev rule` lists the rules".to_owned());
    Err(Failure::new(Status::Error, format!("there is no rule `{name}`"), help))
}
