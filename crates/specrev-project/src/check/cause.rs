//! Groups the findings that have one cause, so that a report can start with the worst of each.

use std::cmp::Reverse;

use foldhash::HashMap;
use specrev_core::{Finding, Severity};

/// What findings with one cause share: their rule, and their message without its particulars.
pub fn cause(finding: &Finding) -> (Severity, &str, String) {
    let wording = finding.message.split(['`', '"']).step_by(2).flat_map(str::chars);
    let wording = wording.take_while(|&c| c != ':').filter(|c| !c.is_ascii_digit());
    (finding.severity, &finding.rule, wording.collect())
}

/// Worst first. Within a severity, each cause stays where its first finding was.
pub fn sort_by_cause(findings: &mut [Finding]) {
    let mut firsts = HashMap::default();
    findings.sort_by_cached_key(|finding| {
        let (severity, rule, wording) = cause(finding);
        let next = firsts.len();
        (Reverse(severity), *firsts.entry((severity, rule.to_owned(), wording)).or_insert(next))
    });
}
