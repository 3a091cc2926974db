use std::path::Path;

use super::Suite;
use crate::results::Results;

fn suite(files: &[(&str, &str)]) -> Suite {
    let texts = files.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect();
    Suite::new(texts, &["house_check".to_owned()])
}

/// Tests named `yes…` must assert, tests named `no…` must not, and there are `count` of them.
#[track_caller]
fn check_assertions(path: &str, text: &str, count: usize) {
    let suite = suite(&[(path, text)]);
    for test in &suite.tests {
        let name = test.name.rsplit("::").next().unwrap().to_lowercase();
        assert_eq!(test.asserts, name.contains("yes"), "{}", test.name);
    }
    assert_eq!(suite.tests.len(), count, "{:#?}", suite.tests);
}

#[test]
fn assertions_in_rust() {
    let text = r#"
        fn fee(days: u32) -> u32 { assert!(days < 9); days }
        #[cfg(test)] mod tests {
            macro_rules! same { ($a:expr) => { assert_eq!($a, fee(1)) } }
            fn assert_nothing() {}
            fn outer() { inner() }
            fn inner() { assert!(fee(1) > 0) }
            #[test] fn no_comment() { /* assert!(x) */ let _ = "assert!(x)"; }
            #[test] fn no_constant() { assert!(true); assert_eq!(1 + 1, 2); }
            #[test] fn no_code_under_test() { fee(1); }
            #[test] fn no_unwrap() { run().unwrap(); todo!() }
            #[test] fn no_empty_helper() { assert_nothing(); }
            #[test] fn yes_helpers() { outer(); }
            #[test] fn yes_macro() { same!(1); }
            #[test] fn yes_configured() { lib::house_check::<u8>(1); }
            #[tokio::test(flavor = "x")] async fn yes_error() { run().await.unwrap_err(); }
            #[test] fn yes_snapshot() { insta::assert_snapshot!(fee(1)); }
            proptest! {
                #![proptest_config(Config::default())]
                #[test] fn yes_property(n in 0..9u32) { prop_assert!(fee(n) < 9); }
                #[test] fn no_property(n in 0..9u32) { fee(n); }
            }
        }"#;
    check_assertions("src/lib.rs", text, 12);
}

#[test]
fn assertions_in_python() {
    let text = r#"
@pytest.fixture
def test_data(): pass
def test_no_constant(): assert True, "fine"
def test_no_tuple(): assert (fee(1), "why")
def test_no_text():
    "assert fee(1)"
    def test_local(): pass
def test_yes_through_another(): test_yes_mock()
async def test_yes_mock(): mock.assert_called_with(1)
class Fees(unittest.TestCase):
    def check(self): self.assertIn(1, fees())
    def test_yes_helper(self): self.check()
    def test_no_equal(self): self.assertEqual(1, 1)
"#;
    check_assertions("test_a.py", text, 7);
}

#[test]
fn assertions_in_javascript() {
    let text = r#"
        function body() { expect(fee(1)).to.be.true; }
        it("no constant", () => { expect(true).toBe(true); assert.ok(true); });
        it("no count", () => { expect.assertions(0); /x/.test("x"); "x".match(/x/); });
        it.todo("no body");
        it("yes by name", body);
        test("yes ava", t => t.is(fee(1), 25));
        test.concurrent.each`a`("yes $a", async () => { await request(app).get("/").expect(200); });
        test.describe("page", () => {
            test("yes jsx", () => { test.skip(slow); expect.soft(<A />).toBeVisible(); });
        });"#;
    check_assertions("a.test.jsx", text, 7);
}

#[test]
fn assertions_in_go() {
    let text = r#"package a
        func TestMain(m *testing.M) {}
        func Testify() {}
        func TestNoErrors(t *testing.T) { _ = fmt.Errorf("%s", err.Error()); assert.True(t, true) }
        func TestYesTestify(t *testing.T) { require.NoError(t, run()) }
        func (s *Fees) TestYesSuite() { s.Require().Equal(1, fee()) }
        func (s *Fees) TestNoSuite() { s.T().Log(fee()) }
        func ExampleYes() { fee()
            // Output: 1
        }"#;
    check_assertions("a_test.go", text, 5);
}

#[test]
fn assertions_in_java() {
    let text = r#"class FeeTest {
        @Test void noUnfinished() { assertThat(fee(1)); assertTrue(true); }
        @Test void yesFluent() { assertThat(fee(1)).isEqualTo(25); }
        @org.junit.Test(expected = Error.class) public void yesThrows() { fee(-1); }
        @ParameterizedTest void yesMock(int n) { verify(till).open(); }
        void helper() {}
    }"#;
    check_assertions("FeeTest.java", text, 4);
}

/// For each test, the text of the comments that speak for it.
fn comments(path: &str, text: &str) -> Vec<String> {
    let suite = suite(&[(path, text)]);
    let of = |test| suite.comments(test).map(|c| &text[c.span.clone()]).collect::<Vec<_>>();
    (0..suite.tests.len()).map(|test| of(test).join(" ")).collect()
}

#[test]
fn a_comment_belongs_to_the_test_it_touches() {
    let text = "// file\n\n// group\ndescribe('g', () => {\n  it('a', () => {}); // after a\n  \
                // on b\n  it('b', () => {\n    // in b\n  });\n  // loose\n\n  it('c', f);\n});";
    let expected = ["// after a // group // file", "// on b // in b // group // file"];
    assert_eq!(comments("a.test.js", text)[..2], expected);
    assert_eq!(comments("a.test.js", text)[2], "// group // file");
}

#[test]
fn a_test_that_is_commented_out_takes_its_comment_with_it() {
    let rust = "// covers: A-1\n// #[test]\n// fn old() {}\n#[test]\nfn new() {}";
    assert_eq!(comments("tests/a.rs", rust), [""]);
    let python = "# covers: A-1\n# def test_old(): pass\n\ndef test_new(): pass";
    assert_eq!(comments("test_a.py", python), [""]);
}

#[test]
fn a_comment_between_python_methods_belongs_to_the_second() {
    let text = "class T:\n    # a\n    def test_a(self):\n        pass\n\n    # b\n    def test_b(self):\n        pass\n";
    assert_eq!(comments("test_a.py", text), ["# a", "# b"]);
}

/// For each result, the tests that it is tied to.
fn matched(files: &[(&str, &str)], output: &str) -> Vec<String> {
    let (suite, mut results) = (suite(files), Results::default());
    results.read_output(output);
    let ids = |tests: &Vec<usize>| {
        tests
            .iter()
            .map(|&t| format!("{}::{}", suite.path(t), suite.tests[t].name))
            .collect::<Vec<_>>()
            .join(" or ")
    };
    suite.matches(Path::new("/project"), &results.cases).tests.iter().map(ids).collect()
}

fn junit(cases: &[(&str, &str)]) -> String {
    let case = |(class, name): &(_, _)| format!("<testcase classname='{class}' name='{name}'/>");
    format!("<testsuite name='all'>{}</testsuite>", cases.iter().map(case).collect::<String>())
}

#[test]
fn rust_tests_are_told_apart_by_package_target_and_module() {
    let test = "#[test] fn t() {}";
    let files = [
        ("a/Cargo.toml", "[package]\nname = 'a-b'\n[[test]]\nname = 'all'\npath = 'it/root.rs'"),
        ("a/src/lib.rs", "#[cfg(test)]\n#[path = \"checks.rs\"]\nmod tests;"),
        ("a/src/checks.rs", test),
        ("a/src/x/mod.rs", test),
        ("a/it/root.rs", test),
        ("c/Cargo.toml", "[package]\nname = 'c'"),
        ("c/src/x.rs", test),
        ("c/tests/cli/main.rs", ""),
        ("c/tests/cli/x.rs", test),
    ];
    let cases = [
        ("a-b", "tests::t"),
        ("a-b", "x::t"),
        ("a-b::all", "t"),
        ("c", "x::t"),
        ("c::cli", "x::t"),
    ];
    let expected =
        ["a/src/checks.rs", "a/src/x/mod.rs", "a/it/root.rs", "c/src/x.rs", "c/tests/cli/x.rs"];
    assert_eq!(matched(&files, &junit(&cases)), expected.map(|file| format!("{file}::t")));
    assert_eq!(matched(&files, &junit(&[("c", "x::t::other"), ("d", "x::t")])), ["", ""]);
}

#[test]
fn inherited_and_shadowed_python_tests() {
    let text = "class Base:\n  def test_a(self): pass\nclass TestOne(Base): pass\n\
                def test_b(): pass\ndef test_b(): pass";
    let found = matched(&[("api/t.py", text)], &junit(&[("t.TestOne", "test_a"), ("t", "test_b")]));
    assert_eq!(found, ["api/t.py::Base::test_a", "api/t.py::test_b or api/t.py::test_b"]);
}

#[test]
fn java_tests_under_surefires_and_gradles_names() {
    let text = r#"package a.b; class FeeTest { @Test @DisplayName("Costs (a lot)") void costs() {}
        @Nested class Late { @ParameterizedTest void costs(int n) {} } }"#;
    let cases = [
        ("a.b.FeeTest", "costs"),
        ("a.b.FeeTest", "Costs (a lot)"),
        ("a.b.FeeTest$Late", "costs(int)[2]"),
        ("a.c.FeeTest", "costs"),
    ];
    let outer = "FeeTest.java::FeeTest::costs";
    let expected = [outer, outer, "FeeTest.java::FeeTest::Late::costs", ""];
    assert_eq!(matched(&[("FeeTest.java", text)], &junit(&cases)), expected);
}

#[test]
fn a_literal_title_beats_a_pattern() {
    let text = "describe('g', () => { it('costs nothing', f); it.each(t)('costs %s', f); })";
    let cases = [("g costs nothing", "g costs nothing"), ("g", "costs 5"), ("h", "costs 5")];
    let expected = ["a.test.js::g::costs nothing", "a.test.js::g::costs %s", ""];
    assert_eq!(matched(&[("a.test.js", text)], &junit(&cases)), expected);
}

#[test]
fn a_suite_that_is_no_describe_only_labels_the_report() {
    let files = [
        ("a.test.js", "it('adds', f); describe('fees', () => { it('round', f); })"),
        ("b.test.js", "it('round', f); it('lends', f)"),
    ];
    let found = |suites: &[&str], class: &str, name: &str| {
        let case = format!("<testcase classname='{class}' name='{name}'/>");
        let within = |inner, suite: &&str| format!("<testsuite name='{suite}'>{inner}</testsuite>");
        matched(&files, &suites.iter().rev().fold(case, within)).concat()
    };
    for class in ["", "all", "adds", "a.test.js"] {
        assert_eq!(found(&["all"], class, "adds"), "a.test.js::adds", "{class}");
    }
    assert_eq!(found(&["ci", "unit", "fees"], "", "round"), "a.test.js::fees::round");
    assert_eq!(found(&["all"], "a.test.js", "fees > round"), "a.test.js::fees::round");
    assert_eq!(found(&["all", "b.test.js"], "", "round"), "b.test.js::round");

    assert_eq!(found(&["all", "a.test.js"], "", "lends"), "", "it is in another file");
    assert_eq!(found(&["fees"], "", "lends"), "", "a real describe is never passed over");
    assert_eq!(found(&["all"], "loans", "lends"), "", "the class names a group");
    assert_eq!(found(&["shared"], "test", "lends"), "", "node's suites are all real");
}

#[test]
fn broken_and_deep_source_is_survived() {
    let deep = format!("it('a', () => {}x{});", "[(".repeat(20_000), ")]".repeat(20_000));
    assert_eq!(suite(&[("a.test.js", &deep)]).tests.len(), 1);
    let text = "// é\n#[test] fn a() { it('é', `${ # é\ndef test(: @Test func Test(";
    for extension in ["rs", "py", "ts", "go", "java"] {
        for (end, _) in text.char_indices() {
            suite(&[(&format!("tests/a.{extension}"), &text[..end])]);
        }
    }
}
