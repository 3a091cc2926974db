//! What `cargo test` prints.

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;

use super::{Case, Origin, Outcome, Results};

static BINARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\s+Running (?:unittests )?(\S.*?) \(.*?([^/\\]+?)(?:-[0-9a-f]{16})?(?:\.exe)?\)$")
});
static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"^running (\d+) tests?$"));
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured")
});

/// One test binary's part of the output.
struct Section {
    origin: Origin,
    expected: usize,
    cases: Vec<Case>,
    /// A test whose own output came between its name and its result.
    pending: Option<String>,
    /// The failed test whose captured output is being read.
    explaining: Option<usize>,
}

pub(super) fn read(output: &str, results: &mut Results) {
    let binary = |name: &str, root: &str| Origin::Binary {
        name: name.to_owned(),
        root: root.replace('\\', "/"),
    };
    let mut origin = binary("", "");
    let mut open: Option<Section> = None;
    let mut lines = output.lines();
    while let Some(line) = lines.next() {
        if let Some(section) = &mut open {
            if let Some(counts) = SUMMARY.captures(line) {
                let count = |group: usize| counts[group].parse().unwrap_or(0usize);
                let counts = [count(1).saturating_add(count(4)), count(2), count(3)];
                // A test that runs other tests prints their summaries too.
                if counts.into_iter().fold(0, usize::saturating_add) == section.expected {
                    section.finish(counts, results);
                    open = None;
                }
                continue;
            }
            if !BINARY.is_match(line) || section.explaining.is_some() {
                section.read_line(line, lines.clone());
                continue;
            }
        }
        if let Some(found) = BINARY.captures(line) {
            cut_off(open.take(), results);
            origin = binary(&found[2], &found[1]);
        } else if line.trim_start().starts_with("Doc-tests ") {
            origin = binary("", "doc tests");
        } else if let Some(found) = START.captures(line) {
            let expected = found[1].parse().unwrap_or(usize::MAX);
            let (origin, cases) = (origin.clone(), Vec::new());
            open = Some(Section { origin, expected, cases, pending: None, explaining: None });
        }
    }
    cut_off(open, results);
}

fn cut_off(section: Option<Section>, results: &mut Results) {
    if let Some(section) = section {
        let (read, expected) = (section.cases.len(), section.expected);
        results.faults.push(format!(
            "the output of `cargo test` stops before its summary, after {read} of {expected} tests"
        ));
        results.cases.extend(section.cases);
    }
}

impl Section {
    fn read_line<'a>(&mut self, line: &str, following: impl Iterator<Item = &'a str>) {
        if let Some(name) = line.strip_prefix("---- ").and_then(|l| l.strip_suffix(" stdout ----"))
        {
            self.explaining = self.cases.iter().position(|case| case.name == name);
        } else if let Some(index) = self.explaining {
            if line.starts_with("thread '") && self.cases[index].message.is_empty() {
                let is_message = |line: &&str| {
                    !["note:", "stack backtrace:"].iter().any(|end| line.starts_with(end))
                        && !line.is_empty()
                };
                let message: Vec<_> = following.take(4).take_while(is_message).collect();
                self.cases[index].explain(&message.join(" "));
            }
        } else if let Some((name, result)) =
            line.strip_prefix("test ").and_then(|rest| rest.split_once(" ..."))
        {
            self.settle_pending();
            let name = name.strip_suffix(" - should panic").unwrap_or(name);
            self.pending = Some(name.to_owned());
            self.read_result(result.trim());
        } else {
            self.read_result(line);
        }
    }

    fn read_result(&mut self, result: &str) {
        let outcome = match result.split([',', ' ']).next() {
            Some("ok" | "bench:") => Outcome::Passed,
            Some("FAILED") => Outcome::Failed,
            Some("ignored") => Outcome::Skipped,
            _ => return,
        };
        if let Some(name) = self.pending.take() {
            let mut case = Case::new(self.origin.clone(), name, outcome);
            case.explain(result.strip_prefix("ignored,").unwrap_or_default());
            self.cases.push(case);
        }
    }

    /// A result that was lost in a test's own output counts as a pass only if the summary agrees.
    fn settle_pending(&mut self) {
        self.read_result("ok");
    }

    fn finish(&mut self, counts: [usize; 3], results: &mut Results) {
        self.settle_pending();
        let read = [Outcome::Passed, Outcome::Failed, Outcome::Skipped]
            .map(|outcome| self.cases.iter().filter(|case| case.outcome == outcome).count());
        if read != counts {
            let fault = "the lines of `cargo test` do not add up to its summary; \
                         run it without `--quiet` and `--nocapture`";
            if !results.faults.iter().any(|earlier| earlier == fault) {
                results.faults.push(fault.to_owned());
            }
        }
        results.cases.append(&mut self.cases);
    }
}

#[cfg(test)]
mod tests {
    use super::Results;

    fn read(body: &str, [passed, failed]: [usize; 2]) -> Vec<String> {
        let summary = format!("{passed} passed; {failed} failed; 0 ignored; 0 measured");
        let total = passed + failed;
        Results::of_output(&format!("running {total} tests\n{body}\ntest result: ok. {summary}\n"))
            .lines()
    }

    #[test]
    fn reads_results_around_colour_and_a_tests_own_output() {
        let body = "test a ... \x1b[32mok\x1b(B\x1b[m\ntest b ... hello\nFAILED\ntest c ... hiok";
        assert_eq!(read(body, [2, 1]), ["a Passed", "b Failed", "c Passed"]);
    }

    #[test]
    fn a_printed_result_does_not_add_up() {
        let lines = read("test ghost ... ok\ntest a ... ok", [1, 0]);
        assert!(lines[2].contains("do not add up"), "{lines:?}");
    }

    #[test]
    fn quiet_output_is_refused() {
        assert!(read("..", [2, 0])[0].contains("`--quiet`"));
    }

    #[test]
    fn a_binary_that_exits_early_is_cut_off() {
        let output = "running 2 tests\ntest a ... ok\n     Running tests/b.rs (target/b-1)\n";
        assert!(Results::of_output(output).faults[0].contains("after 1 of 2"));
    }
}
