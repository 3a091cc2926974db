//! JUnit XML, as nextest, pytest, Vitest, node, Mocha, Surefire and gotestsum write it.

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
                });
            }
            "testcase" => {
                let origin =
                    Origin::Named { class: attribute(tag, "classname"), file: self.file(tag) };
                let outcome = match attribute(tag, "status").as_str() {
                    "notrun" | "disabled" | "skipped" => Outcome::Skipped,
                    "fail" | "failed" => Outcome::Failed,
                    _ => Outcome::Passed,
                };
                let mut case = Case::new(origin, attribute(tag, "name"), outcome);
                let names = self.suites.iter().map(|suite| suite.name.clone());
                case.suites = names.filter(|name| !name.is_empty()).collect();
                self.case = Some(case);
                self.expected_to_fail = false;
                return;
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

    fn close(&mut self, element: &str) {
        if element == "testcase" {
            let Some(mut case) = self.case.take() else { return };
            if self.expected_to_fail {
                case.outcome = Outcome::Skipped;
            }
            self.cases.push(case);
        } else if matches!(element, "testsuites" | "testsuite")
            && let Some(suite) = self.suites.pop()
            && suite.declares_failures
            && self.cases[suite.first_case..].iter().all(|case| case.outcome == Outcome::Passed)
        {
            let origin = Origin::Named { class: String::new(), file: suite.file };
            let mut case = Case::new(origin, suite.name, Outcome::Errored);
            case.explain("the suite counts a failure that none of its tests shows");
            self.cases.push(case);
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
