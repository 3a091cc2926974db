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
fn line_endings_change_nothing() {
    let text = "def test_yes():\n    assert fee(1)\ndef test_no():\n    due = 1\n    assert due\n";
    for ending in ["\r\n", "\r"] {
        check_assertions("test_a.py", &text.replace('\n', ending), 2);
    }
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

#[test]
fn assertions_that_cannot_fail_in_python() {
    let text = r#"
def test_no_or(): assert fee(2) == 50 or True
def test_no_text(): assert fee(2) == 50 or "fifty"
def test_no_either(): assert due == 50 or due != 50
def test_no_length(): assert len(fees()) >= 0
def test_no_self():
    due = fee(2)
    assert due == due
    self.assertEqual(fee(2), fee(2))
def test_yes_is_deterministic(): assert fee(2) == fee(2)
def test_no_variable():
    due = 50
    wanted = due
    fee(due)
    assert wanted == 50
def test_no_collection():
    due = {"cents": 50}
    assert due["cents"] == 50
def test_yes_filled():
    due = []
    charge(due)
    assert due == [50]
def test_yes_assigned():
    due = 0
    def note(cents):
        nonlocal due
        due += cents
    charge(note)
    assert due == 50
def test_no_return():
    if True:
        return
    assert fee(2) == 50
def test_yes_return():
    if offline():
        return
    assert fee(2) == 50
def test_no_branch():
    if False:
        assert fee(2) == 50
    for days in []:
        assert fee(days) == 50
def test_no_call():
    def check(): assert fee(2) == 50
def test_yes_callback():
    def check(cents): assert cents == 50
    charge(check)
async def verify(): assert await fee(2) == 50
def test_no_await(): verify()
def test_yes_run(): asyncio.run(verify())
def test_no_handler():
    try:
        assert fee(2) == 50
    except AssertionError as error:
        print(error)
def test_no_suppress():
    with contextlib.suppress(AssertionError):
        assert fee(2) == 50
def test_yes_other_error():
    try:
        fee(-1)
        assert False
    except ValueError:
        pass
def test_yes_pytests_own_failure():
    try:
        fee(-1)
        pytest.fail("it was accepted")
    except Exception:
        pass
def test_yes_retry():
    for _ in range(3):
        try:
            assert fee(2) == 50
            return
        except AssertionError:
            pass
    raise TimeoutError()
def test_no_raises():
    with pytest.raises(AssertionError):
        assert fee(2) == 50
def test_yes_raises():
    with pytest.raises(AssertionError):
        fee(-1)
"#;
    check_assertions("test_a.py", text, 24);
}

#[test]
fn assertions_that_cannot_fail_in_javascript() {
    let text = r#"
        it("no matcher", () => { expect(fee(2)).toBeTruthy; expect(fee(2)).not; });
        it("no or", () => { expect(fee(2) === 50 || true).toBe(true); assert(fee(2) || 1); });
        it("no self", () => { const due = fee(2); expect(due).toEqual(due); });
        it("no variable", () => { const due = 50; expect(due).toBe(50); });
        it("yes reversed", () => { const due = 50; expect(due).toBe(fee(2)); });
        it("yes counted", () => { let n = 0; charge(() => n++); expect(n).toBe(1); });
        it("no catch", () => { try { expect(fee(2)).toBe(50); } catch (e) { console.log(e); } });
        it("yes catch", (done) => { try { expect(fee(2)).toBe(50); } catch (e) { done(e); } });
        it("yes must not arrive", () => { try { fee(-1); expect(true).toBe(false); } finally {} });
        it("no throw", () => { expect(() => expect(fee(2)).toBe(50)).toThrow(); });
        it("no throws", () => { assert.throws(() => { assert.equal(fee(2), 50); }); });
        it("yes throws", () => { assert.throws(() => fee(-1)); });
        it("no then", () => { fee(2).then((due) => expect(due).toBe(50)); });
        it("no timer", () => { setTimeout(() => expect(fee(2)).toBe(50), 9); });
        it("no each", () => { [2].forEach(async (n) => expect(await fee(n)).toBe(50)); });
        it("no rejects", () => { expect(fee(-1)).rejects.toThrow(); });
        it("no dropped", async () => { await fee(2).then((n) => expect(n).toBe(50)).catch(() => {}); });
        it("yes returned", () => { return fee(2).then((due) => expect(due).toBe(50)); });
        it("yes done", (done) => { fee(2).then((due) => { expect(due).toBe(50); done(); }); });
        it("yes cypress", () => { cy.get("b").then((it) => expect(it).to.be.visible); });
        it("no call", () => { const check = () => expect(fee(2)).toBe(50); });
        it("no return", () => { return; expect(fee(2)).toBe(50); });
        it("yes hoisted", () => { return fee(2).then(check); function check(n) { assert(n); } });"#;
    check_assertions("a.test.js", text, 23);
}

#[test]
fn assertions_that_cannot_fail_in_compiled_languages() {
    let rust = r#"
        #[test] fn no_or() { assert!(fee(2) == 50 || true); }
        #[test] fn no_self() { let due = fee(2); assert_eq!(due, due); assert!(due == due); }
        #[test] fn no_variable() { let due = 50; assert_eq!(due, 50, "{}", fee(2)); }
        #[test] fn yes_changed() { let mut due = 0; charge(&mut due); assert_eq!(due, 50); }
        #[test] fn no_return() { return; assert_eq!(fee(2), 50); }
        #[test] fn no_call() { let check = || assert_eq!(fee(2), 50); }
        #[test] fn no_unwind() { let _ = std::panic::catch_unwind(|| assert_eq!(fee(2), 50)); }
        #[test] #[should_panic] fn no_panic() { assert_eq!(fee(2), 50); }
        #[test] #[should_panic] fn yes_panic() { fee(99); }
        #[test] #[should_panic(expected = "too late")] fn yes_named() { assert_eq!(fee(99), 0); }"#;
    check_assertions("tests/a.rs", rust, 10);
    let go = r#"package a
        import "github.com/shoenig/test/must"
        func TestNoVariable(t *testing.T) { got := 50; if got != 50 { t.Fatal(got) } }
        func TestNoSelf(t *testing.T) { got := fee(2); if got != got { t.Fail() }; assert.Equal(t, got, got) }
        func TestNoReturn(t *testing.T) { return; t.Fatal(fee(2)) }
        func TestYesPointer(t *testing.T) { got := 0; charge(&got); if got != 50 { t.Fatal(got) } }
        func TestYesMust(t *testing.T) { must.Eq(t, 50, fee(2)) }"#;
    check_assertions("a_test.go", go, 5);
    let java = r#"class FeeTest {
        @Test void noOr() { assertTrue(fee(2) == 50 || true, "due"); }
        @Test void noVariable() { int due = 50; assertEquals(50, due); assertThat(due).isEqualTo(50); }
        @Test void noCatch() { try { assertEquals(50, fee(2)); } catch (AssertionError e) {} }
        @Test void yesCatch() { try { assertEquals(50, fee(2)); } catch (Exception e) {} }
        @Test void noThrows() { assertThrows(AssertionError.class, () -> assertEquals(50, fee(2))); }
        @Test void yesMessageFirst() { assertTrue("due", fee(2) == 50); }
        @Test void yesMessageFirstToo() { assertEquals("due", 50, fee(2)); }
        @Test void yesMessageAndText() { assertEquals("due", "50", shown(2)); }
    }"#;
    check_assertions("FeeTest.java", java, 8);
}

#[test]
fn tests_are_found_under_other_names() {
    let text = r#"
        import { test as base, expect } from "vitest";
        import { dbTest } from "./fixtures";
        const check = base.extend({});
        const onLinux = isLinux ? check : check.skip;
        check("yes extended", () => expect(fee(1)).toBe(25));
        onLinux("yes chosen", async () => expect(await import("./fees")).toBeDefined());
        (isLinux ? base : base.skip)("yes inline", () => expect(fee(1)).toBe(25));
        dbTest("yes imported", () => { withTest("step", () => expect(fee(1)).toBe(25)); });
        watch("not a test", () => expect(fee(1)).toBe(25));"#;
    check_assertions("a.test.js", text, 4);
}

#[test]
fn a_test_that_is_meant_to_fail_is_known() {
    let text = "test.failing('a', f); it.fails('b', f); test('c', () => { test.fail(); });
        test.fail('d', () => {}); describe('g', () => { test.fail(); test('e', f); });
        test('f', () => { test.fail(isSlow); }); test('g', f);";
    let suite = suite(&[("a.test.js", text)]);
    let marked: Vec<_> = (0..7).map(|test| suite.expects_failure(test)).collect();
    assert_eq!(marked, [true, true, true, true, true, false, false]);
}

#[test]
fn a_skip_with_a_condition_is_told_from_one_without() {
    for (path, code, message, is_conditional) in [
        (
            "test_a.py",
            "@pytest.mark.skipif(os.name != 'nt', reason='')\ndef test_a(): pass",
            "",
            true,
        ),
        ("test_a.py", "@pytest.mark.skipif(True, reason='')\ndef test_a(): pass", "", false),
        ("test_a.py", "@pytest.mark.skip\ndef test_a(): pass", "fails on Windows", false),
        ("test_a.py", "@only_there\ndef test_a(): pass", "needs Windows", true),
        ("test_a.py", "def test_a():\n  if not db():\n    pytest.skip()", "", true),
        ("test_a.py", "def test_a():\n  pytest.skip('Windows')", "Windows", false),
        ("a.test.js", "describe.skipIf(isMac)('g', () => { it('a', f); })", "", true),
        ("a.test.js", "it('a', { skip: !isMac }, f)", "", true),
        ("a.test.js", "it('a', { skip: true }, f)", "", false),
        ("a.test.js", "it.skip('a', f)", "", false),
        ("a_test.go", "func TestA(t *testing.T) {\nif isMac {\nt.Skip()\n}\n}", "", true),
        ("a_test.go", "func TestA(t *testing.T) {\nt.Skip()\n}", "", false),
        ("ATest.java", "class ATest { @Test @EnabledOnOs(MAC) void a() {} }", "", true),
    ] {
        assert_eq!(
            suite(&[(path, code)]).is_skip_conditional(0, message),
            is_conditional,
            "{code}"
        );
    }
    let family = std::env::consts::FAMILY;
    for (condition, is_left_out) in [
        ("target_os = \"haiku\"".to_owned(), true),
        (format!("not({family})"), true),
        (family.to_owned(), false),
        ("feature = \"slow\"".to_owned(), false),
    ] {
        let code = format!("#[cfg({condition})]\n#[test]\nfn a() {{}}");
        assert_eq!(
            suite(&[("tests/a.rs", &code)]).is_for_another_platform(0),
            is_left_out,
            "{code}"
        );
    }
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
fn gradles_cases_belong_to_the_methods_that_have_some() {
    let text = r#"class T { @Test void plain() {} @ParameterizedTest void costs(int n) {}
        @ParameterizedTest(name = "{0} is refused") void refuses(int n) {} }"#;
    let cases = [("T", "plain()"), ("T", "[1] 5"), ("T", "[2] 6"), ("T", "-1 is refused")];
    let expected = ["plain", "costs", "costs", "refuses"].map(|name| format!("T.java::T::{name}"));
    assert_eq!(matched(&[("T.java", text)], &junit(&cases)), expected);
}

#[test]
fn a_title_may_hold_a_dollar_or_stand_in_the_class() {
    let text = "describe('g', () => describe('h', () => { it('costs $5', f); }))";
    let cases = [("g h costs $5", "g h costs $5"), ("g h costs $5", "costs $5")];
    assert_eq!(matched(&[("a.test.js", text)], &junit(&cases)), ["a.test.js::g::h::costs $5"; 2]);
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
