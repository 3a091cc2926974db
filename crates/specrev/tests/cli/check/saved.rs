//! The same findings however a file was saved or typed.

use super::{each, project};
use crate::shed::assert_says;

const SPEC: &str = "\
# Café loans

## Requirements

- **FR-001**: A hold MUST expire after 5 days on the shelf.
- **FR-002**: The desk's search MUST be fast, as FR-009 says.
- **FR-002**: The fine is: TBD

## Réservé

See the \"Refunds\" section and [the terms](#réservé).

A loan has three states:

- open
- closed

A hold MUST expire after 7 days on the shelf.

## Success criteria
";

const RULES: [&str; 8] = [
    "unmeasurable",
    "dangling-reference",
    "duplicate-id",
    "placeholder",
    "missing-section",
    "count-mismatch",
    "number-conflict",
    "empty-section",
];

#[test]
fn encodings_and_typography_change_nothing() {
    let utf16 = |text: &str| {
        [0xFEFF]
            .into_iter()
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let texts = [
        SPEC.to_owned(),
        SPEC.replace('\n', "\r\n"),
        SPEC.replace('\n', "\r"),
        format!("\u{feff}{SPEC}"),
        format!("---\ntitle: Loans\n---\n{SPEC}"),
        format!("Library system\n\n{SPEC}"),
        SPEC.replace('é', "e\u{301}"),
        SPEC.replace("5 days", "5\u{a0}days").replace("## ", "##\u{a0}"),
        SPEC.replace("\"Refunds\"", "“Refunds”").replace('\'', "’"),
        SPEC.replace(": ", "： ").replace("states:", "states："),
        SPEC.replace("expire after", "expire\n  after").replace("be fast", "be\n  fast"),
        SPEC.replace("\n- ", "\n*\t"),
        SPEC.replace("## Requirements", "REQUIREMENTS\n---")
            .replace("## Success criteria", "## 🎯 4. SUCCESS CRITERIA"),
    ];
    let sandbox = project(&[]);
    for (index, bytes) in texts.map(String::into_bytes).into_iter().chain([utf16(SPEC)]).enumerate()
    {
        sandbox.write("mes spécs/prêt.md", bytes);
        assert_eq!(
            each(&sandbox.run_json(&["check"]).json(), "findings", "rule"),
            RULES,
            "variant {index}"
        );
    }
}

#[test]
fn a_stray_byte_is_refused_by_every_command_with_its_line_and_a_way_out() {
    let sandbox = project(&[]);
    let bytes = ["# Займы\n\nСрок займа".as_bytes(), b"\xa0", "семь дней.\n".as_bytes()].concat();
    sandbox.write("spec.md", &bytes);
    for command in [
        "check",
        "trace",
        "review --model host",
        "revise --no-commit --model host",
        "critique --model host",
    ] {
        let args: Vec<_> = command.split(' ').chain(["spec.md"]).collect();
        let report = sandbox.run_json(&args).ended("error", 2);
        assert_says(&report["error"], "line 3 is not valid UTF-8");
        assert_says(&report["help"], "iconv -f");
    }
    assert_eq!(std::fs::read(sandbox.path("spec.md")).unwrap(), bytes);
}
