//! Lists every dialect and rule, and holds all that needs one of those lists.

use std::str::FromStr;

use foldhash::HashSet;
use serde::{Deserialize, Deserializer};

use crate::dialects::{
    bmad, conductor, design, gherkin, gsd, hora, kiro, openspec, plain, product_tree, spec_kit,
    wannabuild,
};
use crate::lint::{self, Checked, Finding, Rule, Settings, Severity};
use crate::spec::{Dialect, Project, Spec};
use crate::text;

/// In the order in which they are asked to claim a file. `plain` claims any file, so it is last.
const DIALECTS: &[Dialect] = &[
    Dialect(&gherkin::GRAMMAR),
    Dialect(&gsd::GRAMMAR),
    Dialect(&wannabuild::GRAMMAR),
    Dialect(&openspec::GRAMMAR),
    Dialect(&hora::GRAMMAR),
    Dialect(&product_tree::GRAMMAR),
    Dialect(&conductor::GRAMMAR),
    Dialect(&bmad::GRAMMAR),
    Dialect(&kiro::GRAMMAR),
    Dialect(&spec_kit::GRAMMAR),
    Dialect(&design::GRAMMAR),
    Dialect(&plain::GRAMMAR),
];

/// In the order in which they run, which is also that of two findings at one place.
const RULES: &[&[Rule]] = &[
    lint::rules::CONTENT_RULES,
    kiro::rules::RULES,
    spec_kit::rules::RULES,
    openspec::rules::RULES,
    design::rules::RULES,
    bmad::rules::RULES,
    gsd::rules::RULES,
    gherkin::rules::RULES,
    lint::rules::UPKEEP_RULES,
    wannabuild::rules::RULES,
    hora::rules::RULES,
];

/// The spec's findings in reading order, with their IDs, less those that a comment suppresses.
pub fn check(spec: &Spec, project: &dyn Project, settings: &Settings) -> Vec<Finding> {
    check_against(spec, None, project, settings).findings
}

/// As [`check`], with fixes, and with the rules that compare a spec with its earlier `base`.
pub fn check_against(
    spec: &Spec,
    base: Option<&Spec>,
    project: &dyn Project,
    settings: &Settings,
) -> Checked {
    lint::check(&Rule::all().collect::<Vec<_>>(), spec, base, project, settings)
}

/// What the rules suspect but cannot prove, and so leave out of [`check`].
pub fn leads(spec: &Spec, project: &dyn Project, settings: &Settings) -> Vec<Finding> {
    let wanted = Rule::all()
        .filter(|rule| settings.is_enabled(rule) || settings.select.is_none() && !rule.is_default);
    let select = Some(wanted.map(|rule| rule.name.to_owned()).collect());
    let mut leads = check(spec, project, &Settings { select, ..settings.clone() });
    let proved = check(spec, project, settings);
    let proved: HashSet<_> =
        proved.iter().map(|it| (&it.rule, &it.location.file, &it.location.span)).collect();
    leads.retain(|it| !proved.contains(&(&it.rule, &it.location.file, &it.location.span)));
    leads
}

/// The findings that say that a part of the spec was not read. While there is one, nothing may pass.
pub fn unread(spec: &Spec) -> Vec<Finding> {
    let rules = [&lint::rules::stray_markup::RULE, &lint::rules::unread_content::RULE];
    let select = Some(rules.map(|rule| rule.name.to_owned()).into());
    let settings = Settings { select, ..Settings::default() };
    let mut findings = lint::check(&rules, spec, None, &Vec::new(), &settings).findings;
    findings.retain(|finding| finding.severity >= Severity::High);
    findings
}

impl Dialect {
    pub const PLAIN: Self = Self(&plain::GRAMMAR);
    pub const DESIGN: Self = Self(&design::GRAMMAR);

    pub fn all() -> impl Iterator<Item = Self> {
        DIALECTS.iter().copied()
    }

    /// The dialect of a file, and the path of the spec to which it belongs.
    pub fn detect(file: &str, project: &dyn Project) -> (Self, String) {
        Self::all()
            .find_map(|dialect| Some((dialect, dialect.claim(file, project)?)))
            .unwrap_or_else(|| (Self::PLAIN, file.to_owned()))
    }

    /// Whether some dialect keeps specs in a hidden folder of this name.
    pub fn uses_hidden_folder(name: &str) -> bool {
        Self::all().any(|dialect| dialect.0.hidden_folders.contains(&name))
    }

    /// Whether a file is a prompt or template that some spec tool has installed.
    pub fn is_installed(file: &str) -> bool {
        Self::all().any(|dialect| (dialect.0.is_installed)(file))
    }

    /// Whether an unclaimed file belongs to some dialect's tooling: steering, notes, instructions.
    pub fn is_by_product(file: &str) -> bool {
        Self::all().any(|dialect| (dialect.0.is_by_product)(file))
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all().find(|dialect| dialect.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            format!(
                "expected one of {}",
                Self::all().map(Self::name).collect::<Vec<_>>().join(", ")
            )
        })
    }
}

impl schemars::JsonSchema for Dialect {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Dialect".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let names: Vec<_> = Self::all().map(Self::name).collect();
        schemars::json_schema!({"type": "string", "enum": names})
    }
}

impl<'de> Deserialize<'de> for Dialect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Rule {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        RULES.iter().chain(product_tree::rules::GROUPS).copied().flatten()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|rule| rule.name == name)
    }

    /// The rule that a mistyped name was meant to be.
    pub fn nearest(name: &str) -> Option<&'static str> {
        text::nearest(name, Self::all().map(|rule| rule.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[test]
    fn every_rule_reports_its_bad_example_and_passes_its_good_one() {
        for rule in Rule::all() {
            assert!(!rule.summary.is_empty() && !rule.explanation.is_empty(), "{}", rule.name);
            let bad = testing::findings(rule, rule.bad);
            assert!(!bad.is_empty(), "{} passes its bad example", rule.name);
            assert!(
                bad.iter().all(|finding| !finding.help.is_empty()),
                "{} has no help",
                rule.name
            );
            if rule.is_default && !rule.bad.contains("=== before") {
                let (spec, project) = testing::parse(rule.bad);
                let proved = check(&spec, &project, &Settings::default());
                assert!(proved.iter().any(|it| it.rule == rule.name), "{} is a lead", rule.name);
            }
            assert_eq!(testing::findings(rule, rule.good), [], "{}", rule.name);
        }
    }
}
