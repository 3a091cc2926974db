//! The Test Anything Protocol, with subtests as node (children first) and Vitest (in braces)
//! write them.

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;

use super::{Case, Origin, Outcome, Results};

static POINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(not )?ok(?: (\d+))?(?: -)?(?: ((?:\\.|[^#\\])*?))?(?:\s*#\s*(.*?))?( \{)?$")
});
static PLAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^1\.\.(\d+)(\s*#.*)?$"));

#[derive(Default)]
struct Stream {
    /// Results that may still get a parent, each with its indent.
    cases: Vec<(usize, Case)>,
    /// Parents whose children follow in braces.
    braces: Vec<(usize, Case)>,
    planned: Option<usize>,
    points: usize,
    is_tap: bool,
}

pub(super) fn read(output: &str, results: &mut Results) {
    let mut stream = Stream::default();
    let mut diagnostics_at = None;
    let mut after_point = false;
    for whole in output.lines() {
        let line = whole.trim();
        let indent = whole.len() - whole.trim_start().len();
        let follows_point = std::mem::take(&mut after_point);
        if let Some(at) = diagnostics_at {
            if line == "..." && indent == at {
                diagnostics_at = None;
            }
        } else if line == "---" && follows_point {
            diagnostics_at = Some(indent);
        } else if whole.starts_with("TAP version ") {
            std::mem::take(&mut stream).finish(results);
            stream.is_tap = true;
        } else if let Some(plan) = PLAN.captures(whole) {
            if stream.planned.is_some() {
                std::mem::take(&mut stream).finish(results);
            }
            stream.planned = plan[1].parse().ok();
            stream.is_tap = true;
        } else if line.starts_with("Bail out!") && stream.is_tap {
            results.faults.push(format!("the TAP stream gave up: {line}"));
        } else if line == "}" {
            if let Some((indent, parent)) = stream.braces.pop_if(|(at, _)| *at == indent) {
                stream.add(indent, parent);
            }
        } else if let Some(point) = POINT.captures(line) {
            // Other tools print `ok` too, but never with a number or a dash.
            if point.get(2).is_none() && point.get(3).is_some() && !line.contains("ok - ") {
                continue;
            }
            let part = |group| point.get(group).map_or("", |found| found.as_str());
            let directive = part(4).to_ascii_lowercase();
            let outcome = if directive.starts_with("skip") || directive.starts_with("todo") {
                Outcome::Skipped
            } else if part(1).is_empty() {
                Outcome::Passed
            } else {
                Outcome::Failed
            };
            let origin = Origin::Named { class: String::new(), file: String::new() };
            let name = part(3).replace("\\#", "#").replace("\\\\", "\\");
            let case = Case::new(origin, name, outcome);
            stream.points += usize::from(indent == 0);
            after_point = true;
            if part(5).is_empty() {
                stream.add(indent, case);
            } else {
                stream.braces.push((indent, case));
            }
        }
    }
    stream.finish(results);
}

impl Stream {
    /// Adopts the deeper results before it. A parent is a result of its own only when it says
    /// something that its children do not.
    fn add(&mut self, indent: usize, case: Case) {
        let children = self.cases.iter_mut().rev().take_while(|(at, _)| *at > indent);
        let mut worst = None;
        for (at, child) in children {
            *at = indent;
            child.suites.insert(0, case.name.clone());
            worst = worst.max(Some(child.outcome));
        }
        if worst < Some(case.outcome) {
            self.cases.push((indent, case));
        }
    }

    fn finish(self, results: &mut Results) {
        if !self.is_tap {
            return;
        }
        match self.planned {
            Some(planned) if planned != self.points => results
                .faults
                .push(format!("the TAP stream plans {planned} tests and holds {}", self.points)),
            Some(_) if self.braces.is_empty() => {}
            _ => results.faults.push("the TAP stream is cut off".to_owned()),
        }
        results.cases.extend(self.cases.into_iter().map(|(_, case)| case));
    }
}

#[cfg(test)]
mod tests {
    use super::Results;

    fn read(tap: &str) -> Vec<String> {
        Results::of_output(tap).lines()
    }

    #[test]
    fn reads_directives_and_escapes() {
        let tap = "1..4\nok 1 - a \\#1\nnot ok 2 b # TODO soon\nok 3 # skip\nnot ok - d\n";
        assert_eq!(read(tap), ["a #1 Passed", "b Skipped", " Skipped", "d Failed"]);
    }

    #[test]
    fn diagnostics_hold_no_results() {
        assert_eq!(read("not ok 1 a\n  ---\n  got: |\n    ok 2 b\n  ...\n1..1\n"), ["a Failed"]);
    }

    #[test]
    fn a_parent_that_fails_by_itself_is_kept() {
        assert_eq!(read("    ok 1 b\n    1..1\nnot ok 1 a\n1..1\n"), ["a|b Passed", "a Failed"]);
    }

    #[test]
    fn the_plan_must_be_met() {
        assert_eq!(read("1..2\nok 1 a\n")[1], "the TAP stream plans 2 tests and holds 1");
        assert_eq!(read("TAP version 13\nok 1 a\n")[1], "the TAP stream is cut off");
        assert_eq!(read("1..1\nok 1 a {\n    ok 1 b\n")[1], "the TAP stream is cut off");
    }

    #[test]
    fn other_output_is_not_tap() {
        assert!(read("ok  \texample.invalid/fees\t0.1s\nok 1 a\n").is_empty());
    }
}
