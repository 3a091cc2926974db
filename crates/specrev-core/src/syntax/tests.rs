//! How files, as people and tools write them, become blocks.

use super::*;

fn parse(text: &str) -> Document {
    Document::parse(Source::new("a.md", text)).unwrap()
}

#[test]
fn plain_text_folds_how_it_was_typed_and_maps_back() {
    let text = "- [x] **Cafe\u{301}**\u{a0}“menu”：\r\n  is `a b` open\r\n";
    let document = parse(text);
    let block = &document.blocks[0];
    assert_eq!(document.text(block), "Café \"menu\": is `a b` open");
    assert_eq!(block.checkbox(), Some('x'));
    let at = document.text(block).find("\"menu").unwrap();
    assert_eq!(&text[document.span_in(block, at..at + 10)], "“menu”：\r\n  is");
}

#[test]
fn sections_nest_and_skip_frontmatter_fences_and_comments() {
    let text = "---\ntitle: x\n---\nTop\n===\n## A\n```\n# no\n```\n<!--\n# no\n-->\n### B\n## C\n";
    let document = parse(text);
    let titles: Vec<_> = document.headings().iter().map(|h| h.title.as_str()).collect();
    assert_eq!(titles, ["Top", "A", "B", "C"]);
    assert!(text[document.headings()[1].section.clone()].ends_with("### B\n"));
    assert_eq!(document.section_at(text.find("no").unwrap()).unwrap().title, "A");
}

#[test]
fn a_stray_tag_does_not_hide_the_lines_after_it() {
    assert_eq!(parse("</content>\n## Next\n").headings().len(), 1);
}

#[test]
fn a_long_sentence_is_never_cut_inside_a_character() {
    for padding in ["", "a", "ab"] {
        let document = parse(&format!("`{}`{padding} end", "予".repeat(200)));
        let end = document.all_text().len() - 1;
        assert!(document.all_text()[document.sentence_at(end..end)].ends_with("end"));
    }
}

#[test]
fn a_long_block_holds_what_a_short_one_does() {
    let [when, then] = [List::When, List::Then].map(crate::text::words::list);
    for length in [1, 200] {
        let filler = "it lends ".repeat(length);
        let document = parse(&format!("When 1.\n\n{filler}then 2 {filler}then.\n"));
        let block = &document.blocks[1].text;
        let at = block.start + filler.len();
        assert_eq!([when, then].map(|words| document.holds(block, words)), [false, true]);
        assert_eq!([at, at + 5].map(|end| document.holds_before(block, end, then)), [false, true]);
    }
}

#[test]
fn deep_nesting_is_refused() {
    let deep = |levels| Document::parse(Source::new("a.md", "> ".repeat(levels) + "x"));
    assert!(deep(100).is_ok());
    assert_eq!(deep(101).unwrap_err().line, 1);
}

/// Each block with text, as its kind's first letter and its text. A quotation has `>` before it.
fn outline(name: &str, text: &str) -> Vec<String> {
    let of = |text: &str| {
        let document = Document::parse(Source::new(name, text)).unwrap();
        let blocks = document.blocks.iter().filter(|block| !block.text.is_empty());
        let line = |block: &Block| {
            let kind = &format!("{:?}", block.kind)[..1];
            let quote = if block.is_quoted { ">" } else { "" };
            format!("{quote}{kind} {}", document.text(block).replace('\t', "|"))
        };
        blocks.map(line).collect::<Vec<_>>()
    };
    assert_eq!(of(text), of(&text.replace('\n', "\r\n")), "with CRLF");
    of(text)
}

#[test]
fn pasted_and_escaped_lists_are_lists() {
    let text =
        "• One\n•\tTwo\n・三\n●      Four\n\n1\\. Five\n2\\. Six\n\n\\- Seven\n\n1986\\. A year\n";
    let expected =
        ["I One", "I Two", "I 三", "I Four", "I Five", "I Six", "I Seven", "P 1986. A year"];
    assert_eq!(outline("a.md", text), expected);
}

#[test]
fn callouts_and_admonitions_are_the_authors_own_text() {
    let text = "> [!note]- Rules\n> One\n> - Two\n\n> [!quote] Said\n\n> Three\n";
    assert_eq!(
        outline("a.md", text),
        ["P Rules", "P One", "I Two", ">P [!quote] Said", ">P Three"]
    );
    let text = "!!! note \"Fees\"\n\n    One\n\n    - Two\n\n=== \"Tab\"\n    Three\n\n:::tip\n- Four\n:::\n\n\
        ```{note}\nFive\n```\n\n```{code-block}\nSix\n```\n";
    assert_eq!(
        outline("a.md", text),
        ["P Fees", "P One", "I Two", "P Tab Three", "I Four", "P Five"]
    );
}

#[test]
fn html_is_read_as_what_it_shows() {
    let text = "<h2 id=\"x\">Fees &amp; fines</h2>\n<details>\n<summary>More</summary>\n- One\n- Two\n</details>\n\n\
        <ol><li><p>Three</p><ul><li>Four</ul></li><li>Five</li></ol>\n<pre>code</pre>\n<style>p {}</style>\n";
    let expected = ["H Fees & fines", "P More", "I One", "I Two", "I Three", "I Four", "I Five"];
    assert_eq!(outline("a.md", text), expected);
}

#[test]
fn an_html_table_has_rows_whatever_its_cells_hold() {
    let text = "<table>\n<tr><th>A</th><th>B</th><th>C</th></tr>\n\
        <tr><td rowspan=\"2\"><strong>1</strong></td><td><p>x</p>\n<p>y</p></td><td>\n\n- z\n\n    </td></tr>\n\n\
        <tr><td colspan=2><table><tr><td>in</td></tr></table></td></tr>\n</table>\n\nAfter\n";
    assert_eq!(outline("a.md", text), ["R A|B|C", "R 1|x y|z", "R |in", "P After"]);
    assert_eq!(outline("a.md", "<table><tr><td>a\n\n## Next\nText"), ["R a", "H Next", "P Text"]);
}

#[test]
fn pandocs_tables_have_rows() {
    let rows = ["R ID|Text", "R FR-1|Lend a book.", "R 予約|Hold it.", "P After"];
    let simple =
        "  ID     Text\n  ------ ------------\n  FR-1   Lend a book.\n  予約   Hold it.\n\nAfter\n";
    let multiline = "  -------------\n  ID     Text\n  ------ ------\n  FR-1   Lend a\n         book.\n\n  \
        予約   Hold it.\n  -------------\n\nAfter\n";
    let grid = "+------+--------+\n| ID   | Text   |\n+======+========+\n| FR-1 | Lend a |\n|      | book.  |\n\
        +------+--------+\n| 予約 | Hold it. |\n+------+--------+\n\nAfter\n";
    for text in [simple, multiline, grid] {
        assert_eq!(outline("a.md", text), rows, "{text}");
    }
    assert_eq!(outline("a.md", &format!("```\n\n{grid}```\n")), [""; 0]);
    assert_eq!(
        outline("a.md", "Title\n-----\n\nText\n\n--- ---\n\nMore\n"),
        ["H Title", "P Text", "P More"]
    );
}

#[test]
fn mdx_has_its_own_comments_and_no_indented_code() {
    let text = "import A from './a';\n\nOne {/* x */} two `{/* y */}`\n\n{/*\n\n## Old\n*/}\n\n<Tab>\n\n    Three\n\n</Tab>\n";
    assert_eq!(outline("a.mdx", text), ["P One two `{/* y */}`", "P Three"]);
    assert_eq!(outline("a.md", "One {/* x */}"), ["P One {/* x */}"]);
}

#[test]
fn underscores_in_a_path_are_not_emphasis() {
    let text = "Make kiln/__init__.py, __tests__/a.ts and _b_.rs, __now__.";
    assert_eq!(outline("a.md", text), ["P Make kiln/__init__.py, __tests__/a.ts and _b_.rs, now."]);
}

#[test]
fn a_sample_with_fences_of_its_own_is_one_block() {
    let text = "```markdown\n# A\n\n```sh\nx\n```\n\nSample\n\n```\ny\n```\n```\n\nReal\n";
    assert_eq!(outline("a.md", text), ["P Real"]);
}
