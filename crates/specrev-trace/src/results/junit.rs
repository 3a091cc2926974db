//! JUnit XML, as nextest, pytest, Vitest, node, Mocha, Surefire and gotestsum write it.

use std::collections::HashMap;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Case, Origin, Outcome};

const MAX_DEPTH: usize = 100;

#[derive(Default)]
struct ReportReader {
    cases: Vec<Case>,
    suites: Vec<OpenSuite>,
    case: Option<Case>,
    /// node marks a failing `todo` test as both skipped and failed, and does not count it.
    expected_to_fail: bool,
}

struct OpenSuite {
    /// Empty for the `testsuites` wrapper.
    name: String,
    file: String,
    first_case: usize,
    declares_failures: bool,
    declares_skips: bool,
    declared_tests: u64,
}

pub(super) fn read(xml: &str) -> Result<Vec<Case>, String> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut report = ReportReader::default();
    let (mut depth, mut has_root) = (0, false);
    loop {
        match reader.read_event().map_err(|error| format!("it is cut off or not XML ({error})"))? {
            Event::Start(tag) => {
                let name = tag.local_name();
                if depth == 0 && !matches!(name.as_ref(), "testsuites" | "testsuite") {
                    return Err(format!("it starts with `<{}>`, not a test suite", name.as_ref()));
                }
                depth += 1;
                has_root = true;
                if depth > MAX_DEPTH {
                    return Err(format!("it nests more than {MAX_DEPTH} levels deep"));
                }
                report.open(&tag);
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                report.close(tag.local_name().as_ref());
            }
            Event::CData(text) => report.read_log(&text),
            Event::Eof if !has_root => return Err("it holds no test suite".to_owned()),
            Event::Eof if depth > 0 => return Err("it is cut off".to_owned()),
            Event::Eof => return Ok(report.cases),
            _ => {}
        }
    }
}

impl ReportReader {
    fn open(&mut self, tag: &BytesStart) {
        let element = tag.local_name();
        let outcome = match element.as_ref() {
            "testsuites" | "testsuite" => {
                let count = |name| attribute(tag, name).parse::<u64>().unwrap_or(0);
                let is_wrapper = element.as_ref() == "testsuites";
                return self.suites.push(OpenSuite {
                    name: if is_wrapper { String::new() } else { attribute(tag, "name") },
                    file: self.file(tag),
                    first_case: self.cases.len(),
                    declares_failures: count("failures") > 0 || count("errors") > 0,
                    declares_skips: count("skipped") > 0 || count("disabled") > 0,
                    declared_tests: count("tests"),
                });
            }
            "testcase" => {
                let origin =
                    Origin::Named { class: attribute(tag, "classname"), file: self.file(tag) };
                let mut case = Case::new(origin, attribute(tag, "name"), stated_outcome(tag));
                let names = self.suites.iter().map(|suite| suite.name.clone());
                case.suites = names.filter(|name| !name.is_empty()).collect();
                self.case = Some(case);
                self.expected_to_fail = false;
                return;
            }
            // Playwright's `test.fail()`.
            "property" if attribute(tag, "name") == "fail" => Outcome::ExpectedFailure,
            "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" | "rerun" => {
                Outcome::Flaky
            }
            "skipped" => Outcome::Skipped,
            "failure" => Outcome::Failed,
            "error" => Outcome::Errored,
            _ => return,
        };
        self.expected_to_fail |= outcome == Outcome::Skipped && attribute(tag, "type") == "todo";
        if let Some(case) = self.case.as_mut().filter(|case| outcome >= case.outcome) {
            case.outcome = outcome;
            case.explain(&attribute(tag, "message"));
        }
    }

    /// behave passes a scenario tagged `@wip` that has a pending step, and says so only here.
    fn read_log(&mut self, log: &str) {
        if let Some(case) = self.case.as_mut().filter(|case| case.outcome == Outcome::Passed)
            && log.trim_start().starts_with("@scenario.begin")
            && let Some(step) = log.lines().find_map(|line| line.split_once(" ... pending"))
        {
            case.outcome = Outcome::Skipped;
            case.explain(&format!("the step `{}` is pending", step.0.trim()));
        }
    }

    fn close(&mut self, element: &str) {
        if element == "testcase" {
            let Some(mut case) = self.case.take() else { return };
            if self.expected_to_fail {
                let has_failed = case.outcome > Outcome::Skipped;
                case.outcome = if has_failed { Outcome::ExpectedFailure } else { Outcome::Skipped };
            }
            self.cases.push(case);
        } else if matches!(element, "testsuites" | "testsuite")
            && let Some(suite) = self.suites.pop()
        {
            if suite.name == "pytest"
                && (self.cases.len() - suite.first_case) as u64 > suite.declared_tests
            {
                self.join_retries(suite.first_case);
            }
            let own = &self.cases[suite.first_case..];
            let worst = own.iter().map(|case| case.outcome).max().unwrap_or(Outcome::Passed);
            let hidden =
                if suite.declares_failures && matches!(worst, Outcome::Passed | Outcome::Skipped) {
                    "failure"
                } else if worst == Outcome::Passed
                    && !own.is_empty()
                    && suite.declares_skips
                    && suite.declared_tests == own.len() as u64
                {
                    "skip"
                } else {
                    return;
                };
            let origin = Origin::Named { class: String::new(), file: suite.file };
            let mut case = Case::new(origin, suite.name, Outcome::Errored);
            case.explain(&format!("the suite counts a {hidden} that none of its tests shows"));
            self.cases.push(case);
        }
    }

    /// pytest lists a test once for each attempt, and marks none but the last.
    fn join_retries(&mut self, first_case: usize) {
        let mut seen = HashMap::new();
        for mut case in self.cases.split_off(first_case) {
            let key = format!("{:?}", (&case.origin, &case.name));
            match seen.get(&key).and_then(|&at: &usize| self.cases.get_mut(at)) {
                Some(earlier) if earlier.outcome <= Outcome::Flaky => {
                    case.outcome = case.outcome.max(Outcome::Flaky);
                    *earlier = case;
                }
                _ => {
                    seen.insert(key, self.cases.len());
                    self.cases.push(case);
                }
            }
        }
    }

    /// The element's own file, else that of the suite around it.
    fn file(&self, tag: &BytesStart) -> String {
        let own = attribute(tag, "file");
        match self.suites.last() {
            Some(suite) if own.is_empty() => suite.file.clone(),
            _ => own,
        }
    }
}

/// The worst that a test's own attributes say of it.
fn stated_outcome(tag: &BytesStart) -> Outcome {
    let of_word = |word: &str| match word.to_ascii_lowercase().replace([' ', '_', '-'], "").as_str()
    {
        "notrun" | "notexecuted" | "disabled" | "skip" | "skipped" | "suppressed" | "ignored"
        | "pending" | "todo" | "incomplete" | "inconclusive" | "undefined" => Outcome::Skipped,
        "fail" | "failed" | "failure" => Outcome::Failed,
        "error" | "errored" | "broken" | "aborted" | "crashed" | "timeout" | "timedout"
        | "cancelled" | "canceled" => Outcome::Errored,
        "flaky" => Outcome::Flaky,
        "xfail" | "xfailed" => Outcome::ExpectedFailure,
        _ => Outcome::Passed,
    };
    let stated = ["status", "result", "outcome"].map(|name| of_word(&attribute(tag, name)));
    let is_set =
        |name: &&str| !matches!(&*attribute(tag, name).to_ascii_lowercase(), "" | "0" | "false");
    let flags = ["skipped", "disabled", "ignored", "failure", "failed", "error", "flaky"];
    stated
        .into_iter()
        .chain(flags.into_iter().filter(is_set).map(of_word))
        .fold(Outcome::Passed, Ord::max)
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    let Ok(Some(attribute)) = tag.try_get_attribute(name) else { return String::new() };
    // Runners write control characters that XML forbids, and node escapes quotes twice.
    let value = attribute.normalized_value(XmlVersion::Implicit1_0);
    value.unwrap_or_else(|_| attribute.value.clone()).replace("&quot;", "\"")
}

#[cfg(test)]
mod tests {
    use super::super::Results;

    fn read(xml: &str) -> Vec<String> {
        let mut results = Results::default();
        results.read_report("r.xml", xml);
        results.lines()
    }

    #[test]
    fn the_worst_mark_on_a_case_wins() {
        let xml = r#"<testsuite name="s"><testcase name="a"><skipped/><error/></testcase>
            <testcase name="b" status="notrun"/>
            <testcase name="c"><system-out><![CDATA[<failure/>]]></system-out></testcase>
            </testsuite>"#;
        assert_eq!(read(xml), ["s|a Errored", "s|b Skipped", "s|c Passed"]);
    }

    #[test]
    fn a_failure_counted_only_by_the_suite_is_kept() {
        let xml = r#"<testsuite name="s" errors="1"><testcase name="a"/></testsuite>"#;
        assert_eq!(read(xml), ["s|a Passed", "s Errored"]);
    }

    #[test]
    fn an_outcome_may_be_only_an_attribute_or_a_mark() {
        for (case, outcome) in [
            (r#"status="run" result="skipped">"#, "Skipped"),
            (r#"status="Not Run">"#, "Skipped"),
            (r#"skipped="true">"#, "Skipped"),
            (r#"status="error">"#, "Errored"),
            (r#"failure="no">"#, "Failed"),
            (r#"status="run" result="completed" skipped="0">"#, "Passed"),
            (r#"><flakyFailure/>"#, "Flaky"),
            (r#"><properties><property name="fail"/></properties>"#, "ExpectedFailure"),
        ] {
            let xml =
                format!(r#"<testsuite name="s"><testcase name="a" {case}</testcase></testsuite>"#);
            assert_eq!(read(&xml), [format!("s|a {outcome}")], "{case}");
        }
        let counted =
            r#"<testsuite name="s" tests="1" skipped="1"><testcase name="a"/></testsuite>"#;
        assert_eq!(read(counted), ["s|a Passed", "s Errored"]);
    }

    #[test]
    fn a_test_that_pytest_lists_twice_was_tried_again() {
        let xml = r#"<testsuite name="pytest" tests="2"><testcase name="a"/><testcase name="a"/>
            <testcase name="b"/></testsuite>"#;
        assert_eq!(read(xml), ["pytest|a Flaky", "pytest|b Passed"]);
    }

    #[test]
    fn every_truncation_is_refused() {
        let xml = r#"<?xml version="1.0"?><testsuites><testsuite name="s"><testcase name="a"/>
            <testcase name="b"><failure>no</failure></testcase></testsuite></testsuites>"#;
        for end in 0..xml.len() {
            let lines = read(&xml[..end]);
            assert!(lines.len() == 1 && lines[0].contains("refused"), "{end}: {lines:?}");
        }
    }

    #[test]
    fn other_xml_is_refused() {
        assert!(read("<project><testcase name='a'/></project>")[0].contains("`<project>`"));
    }
}
