//! Cucumber's JSON, which cucumber-js, behave, godog and others write. It gives each scenario's line.

use serde::Deserialize;
use serde_json::Value;

use super::{Case, Origin, Outcome};

#[derive(Deserialize)]
struct Feature {
    #[serde(alias = "location")]
    uri: String,
    elements: Option<Vec<Element>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Element {
    #[serde(rename = "type")]
    kind: String,
    name: String,
    line: Option<usize>,
    /// behave's `FILE:LINE`, in place of `line`.
    location: String,
    /// behave's, which also tells of a hook that failed.
    status: Option<String>,
    before: Vec<Step>,
    steps: Option<Vec<Step>>,
    after: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    name: String,
    result: StepResult,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StepResult {
    status: String,
    /// A text, or a list of lines.
    error_message: Value,
}

pub(super) fn read(json: &str) -> Result<Vec<Case>, String> {
    let features: Vec<Feature> = serde_json::from_str(json)
        .map_err(|error| format!("it is cut off or not Cucumber's JSON ({error})"))?;
    let mut cases = Vec::new();
    for Feature { uri, elements } in features {
        let file = without_line(&uri).0;
        let file = file.strip_prefix("file:").or(file.strip_prefix("classpath:")).unwrap_or(file);
        let mut background = None;
        for element in elements.into_iter().flatten() {
            let line = element.line.or(without_line(&element.location).1).unwrap_or_default();
            let origin = Origin::Scenario { file: file.replace('\\', "/"), line };
            let case = element.case(origin);
            if element.kind == "background" {
                // Where its steps are listed apart, those of the scenario after it are only skipped.
                background = Some(case).filter(|case| case.outcome >= Outcome::Errored);
            } else if let Some(Case { outcome, message, .. }) = background.take() {
                cases.push(Case { outcome, message, ..case });
            } else {
                cases.push(case);
            }
        }
    }
    Ok(cases)
}

impl Element {
    fn case(&self, origin: Origin) -> Case {
        let mut case = Case::new(origin, &self.name, Outcome::Passed);
        for Step { name, result } in
            self.before.iter().chain(self.steps.iter().flatten()).chain(&self.after)
        {
            if outcome_of(&result.status) > case.outcome {
                case.outcome = outcome_of(&result.status);
                case.explain(&match (&result.error_message, result.status.as_str()) {
                    (Value::String(text), _) => text.split("\n    at ").take(1).collect(),
                    (Value::Array(lines), _) => {
                        lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
                    }
                    (_, "" | "skipped" | "untested") => String::new(),
                    (_, status) => format!("the step `{name}` is {}", status.replace("_warn", "")),
                });
            }
        }
        case.outcome = case.outcome.max(self.status.as_deref().map_or(Outcome::Passed, outcome_of));
        case
    }
}

/// A step that is pending or undefined is no pass, even where the runner lets it through.
fn outcome_of(status: &str) -> Outcome {
    match status {
        "passed" => Outcome::Passed,
        "failed" => Outcome::Failed,
        _ if status == "ambiguous" || status.ends_with("error") => Outcome::Errored,
        _ => Outcome::Skipped,
    }
}

fn without_line(location: &str) -> (&str, Option<usize>) {
    let split = location.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    split.map_or((location, None), |(file, line)| (file, Some(line)))
}

#[cfg(test)]
mod tests {
    use super::super::Results;

    #[test]
    fn a_failure_outside_the_steps_fails_the_scenario() {
        let [passed, failed, skipped] = ["passed", "failed", "skipped"]
            .map(|status| format!(r#"[{{"result": {{"status": "{status}"}}}}]"#));
        let json = format!(
            r#"[{{"uri": "a.feature", "elements": [
                {{"type": "background", "steps": {failed}}}, {{"name": "a", "steps": {skipped}}},
                {{"name": "b", "steps": {passed}, "after": {failed}}},
                {{"name": "c", "steps": {passed}, "status": "hook_error"}},
                {{"name": "d", "steps": {passed}}}]}}]"#
        );
        let mut results = Results::default();
        results.read_report("r", &json);
        assert_eq!(results.lines(), ["a Failed", "b Failed", "c Errored", "d Passed"]);
        results.read_report("r", &json[..json.len() - 1]);
        assert!(results.faults[0].contains("cut off"));
    }
}
