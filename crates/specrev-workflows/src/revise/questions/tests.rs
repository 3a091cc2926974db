use specrev_core::Severity;

use super::format::{END, Entry, INTRODUCTION, Quote};
use super::parse;

fn entry(question: &str, words: &str, options: [&str; 2]) -> Entry {
    Entry {
        spec: "docs/tool loans_v2.md".to_owned(),
        severity: Severity::High,
        question: question.to_owned(),
        reason: "A builder must guess, and members would see the <wrong> amount on their bill."
            .to_owned(),
        quotes: vec![Quote {
            file: "docs/our rules.md".to_owned(),
            section: "Fees: late".to_owned(),
            words: words.to_owned(),
        }],
        options: options.map(str::to_owned).into(),
    }
}

fn entries() -> [Entry; 2] {
    [
        entry(
            "What does a late tool cost for each day?",
            "costs a fee each day",
            ["One euro", "Two euros"],
        ),
        entry("How long are deposits kept?", "Deposits are kept for ever.", ["A year", "For ever"]),
    ]
}

fn file() -> String {
    let [fee, deposits] = entries();
    format!("{INTRODUCTION}\n{}{}{END}\n", fee.render(1), deposits.render(2))
}

fn edited(old: &str, new: &str) -> String {
    assert!(file().contains(old), "{old}");
    file().replacen(old, new, 1)
}

fn wrapped(text: &str, width: usize) -> String {
    let mut out = String::new();
    for line in text.lines() {
        let mut used = 0;
        for word in line.split_inclusive(' ') {
            if used + word.len() > width && used > 0 {
                out.push('\n');
                used = 0;
            }
            out += word;
            used += word.len();
        }
        out.push('\n');
    }
    out
}

/// The text as editors, word processors and mailers leave it.
fn savings(text: &str) -> Vec<String> {
    let each_line =
        |change: &dyn Fn(&str) -> String| text.lines().map(|it| change(it) + "\n").collect();
    vec![
        text.to_owned(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        text.replace(['“', '”'], "\"").replace('\'', "’").replace(' ', "\u{a0}"),
        text.replace("- [", "* \\[").replace("] ", "\\] ").replace('_', "\\_"),
        text.replace("## ", "").replace("\n> ", "\n").replace("- [", "• ["),
        text.replace("Answer:", "**Answer:**").replace("Why it matters:", "**WHY IT MATTERS**:"),
        each_line(&|line| format!("> {line}  ")),
        wrapped(text, 34),
    ]
}

#[test]
fn an_untouched_file_gives_its_questions_back_and_no_answer() {
    for text in savings(&file()) {
        let parsed = parse(&text);
        assert_eq!((&parsed.problems, &parsed.notes), (&vec![], &vec![]), "{text}");
        for (block, mut written) in parsed.blocks.iter().zip(entries()) {
            written.quotes[0].section.clear();
            written.quotes[0].file.clear();
            assert_eq!((&block.entry, &block.answer, block.is_touched), (&written, &None, false));
        }
        assert_eq!(parsed.blocks.len(), 2);
    }
}

#[test]
fn an_answer_is_found_wherever_it_was_written_and_however_the_file_was_saved() {
    for (old, new, answer) in [
        ("[ ] Two", "[x] Two", "Two euros"),
        ("[ ] Two", "[ X ] Two", "Two euros"),
        ("[ ] Two", "[✓] Two", "Two euros"),
        ("- [ ] Two", "☑ Two", "Two euros"),
        ("Two euros", "**Two euros**", "Two euros"),
        ("- [ ] One euro\n", "", "Two euros"),
        ("[ ] Two euros", "[x] Two euros, capped at ten", "Two euros, capped at ten"),
        ("Answer:", "Answer: Three euros", "Three euros"),
        (
            "Answer:\n",
            "Answer:\n\nThree euros.\n\nThe spec says: too little.\n",
            "Three euros. The spec says: too little.",
        ),
        ("Answer:", "Three euros", "Three euros"),
        ("say yet\n", "say yet\nThree euros\n", "Three euros"),
        ("each day?", "each day? Three euros", "Three euros"),
        ("their bill.\n", "their bill.\nThree euros\n", "Three euros"),
        ("each day”\n", "each day”\nThree euros\n", "Three euros"),
        (
            "[ ] Two euros\n- [ ] I cannot say yet\n\nAnswer:",
            "[x] Two euros\n- [ ] I cannot say yet\n\nAnswer: from May",
            "Two euros; from May",
        ),
    ] {
        for text in savings(&edited(old, new)) {
            let parsed = parse(&text);
            let answers: Vec<_> = parsed.blocks.iter().map(|it| it.answer.as_deref()).collect();
            assert_eq!((answers, &parsed.problems), (vec![Some(answer), None], &vec![]), "{text}");
        }
    }
}

#[test]
fn a_reply_that_puts_it_off_is_no_answer() {
    for (old, new) in
        [("[ ] I cannot", "[x] I cannot"), ("Answer:", "Answer: No idea, I’ll ask Ops")]
    {
        let parsed = parse(&edited(old, new));
        assert_eq!((&parsed.blocks[0].answer, parsed.blocks[0].is_touched), (&None, true));
        assert!(parsed.problems.is_empty() && parsed.notes[0].1.contains("stays open"));
    }
}

#[test]
fn damage_is_named_by_its_line_and_the_other_answer_is_still_read() {
    for (old, new, line_holds, cause) in [
        ("[ ] One euro\n- [ ] Two", "[x] One euro\n- [x] Two", "Two euros", "several options"),
        ("[ ] Two", "[?] Two", "Two euros", "not clear"),
        ("One euro", "One euro <- this one", "One euro", "none is ticked"),
        ("Spec: docs/tool loans_v2.md (severity: high)", "", "Question 1", "`Spec: …`"),
        ("## Question 1 (", "## Frage 1 (", "Why it matters", "lost its first line"),
        (
            "Answer:",
            "<<<<<<< HEAD\nAnswer: 1\n=======\nAnswer: 2\n>>>>>>> other",
            "<<<",
            "merge conflict",
        ),
        (
            "- [ ] One euro\n- [ ] Two euros\n- [ ] I",
            "One euro\nTwo euros\nI",
            "Question 1",
            "lost their boxes",
        ),
    ] {
        let text = edited(old, new).replace("[ ] A year", "[x] A year");
        let parsed = parse(&text);
        let [(line, said)] = &parsed.problems[..] else { panic!("{new}: {:?}", parsed.problems) };
        assert!(
            said.contains(cause) && text.lines().nth(line - 1).unwrap().contains(line_holds),
            "{said}"
        );
        let answers: Vec<_> = parsed.blocks.iter().filter_map(|it| it.answer.as_deref()).collect();
        assert_eq!(answers, ["A year"], "{new}");
    }
}

#[test]
fn a_lost_heading_never_gives_one_question_the_answer_to_another() {
    let parsed =
        parse(&edited("## Question 2", "## Qestion 2").replace("[ ] A year", "[x] A year"));
    assert!(parsed.blocks.iter().all(|block| block.answer.is_none()));
    assert_eq!(parsed.problems.len(), 1);
}

#[test]
fn copies_of_a_question_count_once_unless_they_disagree() {
    let (one, two) = (edited("[ ] One", "[x] One"), edited("[ ] Two", "[x] Two"));
    let answers = |text: String| parse(&text).blocks.into_iter().filter_map(|it| it.answer).count();
    assert_eq!(
        [answers(file() + &one), answers(one.repeat(2)), answers(one.clone() + &two)],
        [1, 1, 0]
    );
    assert!(parse(&(one + &two)).problems[0].1.contains("another answer at line 8"));
}

#[test]
fn text_outside_the_questions_is_pointed_out_and_a_later_format_is_refused() {
    assert_eq!(parse(&format!("Hi, the fee is two euros.\n\n{}", file())).notes[0].0, 1);
    let later = parse(&edited("format 1", "format 2")).require_usable("q.md");
    assert_eq!(later.unwrap_err().help, "upgrade specrev");
    assert!(parse("# A spec\n").require_usable("q.md").is_err());
}

#[test]
fn an_id_that_format_1_wrote_stays_the_same() {
    assert_eq!(parse(&file()).blocks[0].id, "e4f98a776263");
}

#[test]
fn a_file_that_is_cut_off_or_garbled_is_read_and_no_cut_makes_an_answer() {
    let text = file();
    for (at, c) in text.char_indices() {
        let cut = parse(&text[..at]);
        assert!(
            c != '\n' || cut.blocks.iter().all(|block| block.answer.is_none()),
            "{}",
            &text[..at]
        );
        let garbled = parse(&format!("{}İ\\“{}", &text[..at], &text[at + c.len_utf8()..]));
        assert!(garbled.problems.iter().all(|(line, _)| *line <= text.lines().count()));
    }
}
