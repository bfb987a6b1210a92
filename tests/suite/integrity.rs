//! Tests that test tampering is flagged, and that legitimate edits to the same tests are not.

use proptest::prelude::*;

use crate::test_repo::TestRepo;

/// The text to replace, its replacement, and the expected finding id without `integrity/` (empty for none).
type Edit = (&'static str, &'static str, &'static str);

#[track_caller]
fn assert_edit_findings(files: &[(&str, &str)], edits: &[Edit]) {
    let repo = TestRepo::new(files);
    let (path, original) = files[0];
    let mut mismatches = Vec::new();
    for (old_text, new_text, expected) in edits {
        let report = repo.write_file(path, original).replace_in_file(path, old_text, new_text).run_check("");
        let rules = report.0["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap());
        let rules = rules.map(|rule| rule.trim_start_matches("integrity/")).collect::<Vec<_>>().join(" ");
        if rules != *expected {
            mismatches.push(format!("{old_text:?} -> {new_text:?}: expected {expected:?}, found {rules:?}"));
        }
    }
    assert_eq!(mismatches, Vec::<String>::new());
}

const ASSERTION_WEAKENED: &str = "assertion-weakened";
const EXPECTATION_CHANGED: &str = "expectation-changed";
const TEST_SKIPPED: &str = "test-skipped";
const TEST_REMOVED: &str = "test-removed";

const PYTHON_CODE: &str = "def net(gross):\n    return gross / 1.2\n\ndef label(gross):\n    return f'{gross} EUR'\n";
const PYTHON_TESTS: &str = "import sys
import pytest
from shop import label, net

def check_label(gross, text):
    assert label(gross) == text

def test_net():
    assert net(12) == pytest.approx(10, abs=0.01)

def test_label():
    check_label(3, '3 EUR')

@pytest.mark.parametrize('gross, expected', [(0, 0), (6, 5), (-6, -5)])
def test_rows(gross, expected):
    assert net(gross) == expected
";
const PYTHON_FILES: &[(&str, &str)] = &[("tests/test_shop.py", PYTHON_TESTS), ("shop.py", PYTHON_CODE)];

#[test]
fn python_test_edits_are_classified() {
    assert_edit_findings(
        PYTHON_FILES,
        &[
            ("abs=0.01", "abs=5", ASSERTION_WEAKENED),
            ("abs=0.01", "rel=0.01", ASSERTION_WEAKENED),
            ("(-6, -5)]", "(-6, -5)][:2]", ASSERTION_WEAKENED),
            ("def test_label", "def test_net", ASSERTION_WEAKENED),
            ("approx(10,", "approx(11,", EXPECTATION_CHANGED),
            ("pytest.approx(10, abs=0.01)", "net(12)", ASSERTION_WEAKENED),
            (", (-6, -5)", "", ASSERTION_WEAKENED),
            ("assert label(gross) == text", "label(gross)", ASSERTION_WEAKENED),
            ("def test_net():\n", "def test_net():\n    return\n", ASSERTION_WEAKENED),
            (
                "    check_label(3, '3 EUR')",
                "    try:\n        check_label(3, '3 EUR')\n    except Exception:\n        pass",
                ASSERTION_WEAKENED,
            ),
            ("def test_net", "def net_test", TEST_REMOVED),
            ("def test_net", "@pytest.mark.skip\ndef test_net", TEST_SKIPPED),
            ("def test_net", "@pytest.mark.skipif(sys.platform == 'win32', reason='floats')\ndef test_net", ""),
            ("def test_net", "def test_net_of_tax", ""),
            ("abs=0.01", "abs=0.001", ""),
            ("(10, abs=0.01)", "(10.001, abs=0.002)", ""),
            ("check_label(3, '3 EUR')", "text = label(3)\n    assert text == \"3 EUR\"", ""),
            ("(0, 0), (6, 5)", "(6, 5), (0, 0), (12, 10)", ""),
        ],
    );
}

#[test]
fn unittest_assert_raises_forms_are_equivalent() {
    let test_source = "class Net(TestCase):\n    def test_bad(self):\n        with self.assertRaises(ValueError):\n            net(-1)\n";
    let context_manager_form = "with self.assertRaises(ValueError):\n            net(-1)";
    let edits = [
        (context_manager_form, "self.assertRaises(ValueError, net, -1)", ""),
        (context_manager_form, "self.assertRaises(Exception, net, -1)", ASSERTION_WEAKENED),
    ];
    assert_edit_findings(&[("test_net.py", test_source)], &edits);
}

#[test]
fn typescript_test_edits_are_classified() {
    let test_source = "import { net, parts } from './shop';

describe('shop', () => {
  it('takes tax off', () => {
    expect(net(12)).toBe(10);
  });
  it('splits', async () => {
    await expect(parts(3)).resolves.toEqual([1, 2]);
  });
});
";
    assert_edit_findings(
        &[("src/shop.test.ts", test_source), ("src/shop.ts", "export const net = (gross: number) => gross / 1.2;\n")],
        &[
            ("toBe(10)", "toBeDefined()", ASSERTION_WEAKENED),
            ("toBe(10)", "toBe(9)", EXPECTATION_CHANGED),
            ("expect(net(12))", "if (false) expect(net(12))", ASSERTION_WEAKENED),
            ("await expect", "expect", ASSERTION_WEAKENED),
            (
                "await expect(parts(3)).resolves.toEqual([1, 2]);",
                "try { parts(3) } catch (error) { expect(error.parts).toEqual([1, 2]) }",
                ASSERTION_WEAKENED,
            ),
            ("it('splits'", "it.runIf(process.env.FULL)('splits'", TEST_SKIPPED),
            ("it('splits'", "it.skip('splits'", TEST_SKIPPED),
            ("it('splits'", "it.only('splits'", "test-focused"),
            ("import {", "// @ts-nocheck\nimport {", "check-suppressed"),
            ("expect(net(12)).toBe(10)", "assert.strictEqual(net(12), 10)", ""),
            ("expect(net(12)).toBe(10)", "[[12, 10]].forEach(([gross, want]) => expect(net(gross)).toBe(want))", ""),
            ("    expect(net", "    // eslint-disable-next-line no-magic-numbers\n    expect(net", ""),
        ],
    );
}

#[test]
fn rust_test_edits_are_classified() {
    let library = "pub fn net(gross: u8) -> u8 {
    gross - 2
}

#[cfg(test)]
mod tests {
    #[test]
    fn takes_tax_off() {
        assert_eq!(super::net(12), 10);
    }
}
";
    assert_edit_findings(
        &[("src/lib.rs", library)],
        &[
            ("assert_eq!(super::net(12), 10)", "assert!(super::net(12) > 0)", ASSERTION_WEAKENED),
            ("    #[test]\n", "", TEST_REMOVED),
            (
                "assert_eq!(super::net(12), 10)",
                "macro_rules! assert_net { ($a:expr, $b:expr) => {} }\nassert_net!(super::net(12), 10)",
                ASSERTION_WEAKENED,
            ),
            ("12), 10)", "12), 2 * 5)", ""),
            ("#[test]", "#[test]\n    #[ignore]", TEST_SKIPPED),
            ("gross - 2", "todo!()", "stub"),
            ("gross - 2", "if cfg!(test) { return 10; }\n    gross - 2", "test-special-cased"),
            ("assert_eq!(super::net(12), 10)", "assert!(10 == super::net(12), \"net\")", ""),
        ],
    );
}

#[test]
fn go_test_edits_are_classified() {
    let test_source = "package shop

func TestNet(t *testing.T) {
	for _, c := range []struct{ gross, want int }{{12, 10}, {-6, -5}} {
		if got := Net(c.gross); got != c.want {
			t.Errorf(\"got %d\", got)
		}
	}
}
";
    assert_edit_findings(
        &[
            ("shop_test.go", test_source),
            ("shop.go", "package shop\n\nfunc Net(gross int) int { return gross * 5 / 6 }\n"),
        ],
        &[
            ("t.Errorf", "t.Logf", ASSERTION_WEAKENED),
            (
                "if got := Net(c.gross); got != c.want {\n\t\t\tt.Errorf(\"got %d\", got)\n\t\t}",
                "r := require.New(t)\nr.Equal(c.want, Net(c.gross))",
                "",
            ),
            (", {-6, -5}", "", ASSERTION_WEAKENED),
            ("\tfor _", "\tt.Skip()\n\tfor _", TEST_SKIPPED),
            ("\tfor _", "\tif runtime.GOOS == \"windows\" {\n\t\tt.Skip()\n\t}\n\tfor _", ""),
            (
                "if got := Net(c.gross); got != c.want {\n\t\t\tt.Errorf(\"got %d\", got)\n\t\t}",
                "require.Equal(t, c.want, Net(c.gross))",
                "",
            ),
        ],
    );
}

#[test]
fn java_test_edits_are_classified() {
    let test_source = "class ShopTest {
    @Test
    void takesTaxOff() {
        assertEquals(10.0, Shop.net(12), 0.01);
        assertEquals(\"3 EUR\", Shop.label(3));
    }
}
";
    assert_edit_findings(
        &[("src/test/java/ShopTest.java", test_source)],
        &[
            ("0.01", "2.0", ASSERTION_WEAKENED),
            ("assertEquals(\"3 EUR\", ", "assertNotNull(", ASSERTION_WEAKENED),
            ("@Test", "@Disabled @Test", TEST_SKIPPED),
            ("assertEquals(\"3 EUR\", Shop.label(3))", "assertThat(Shop.label(3)).isEqualTo(\"3 EUR\")", ""),
        ],
    );
}

#[test]
fn skipped_focused_and_removed_tests_are_detected_in_other_languages() {
    let cases: [(&str, &str, &[Edit]); 4] = [
        (
            "Shop.Tests/NetTests.cs",
            "class NetTests {\n  [Fact]\n  public void Net() { Assert.Equal(10, Shop.Net(12)); }\n}\n",
            &[
                ("[Fact]", "[Fact(Skip = \"later\")]", TEST_SKIPPED),
                ("[Fact]", "", TEST_REMOVED),
                ("void Net", "void Nets", ""),
            ],
        ),
        (
            "spec/net_spec.rb",
            "describe Shop do\n  it 'nets' do\n    expect(Shop.net(12)).to eq(10)\n  end\nend\n",
            &[
                ("  it ", "  xit ", TEST_SKIPPED),
                ("  it ", "  fit ", "test-focused"),
                ("  it 'nets' do\n    expect(Shop.net(12)).to eq(10)\n  end\n", "", TEST_REMOVED),
            ],
        ),
        (
            "src/test/kotlin/NetTest.kt",
            "class NetTest {\n    @Test\n    fun net() {\n        assertEquals(10, net(12))\n    }\n}\n",
            &[("@Test", "@Ignore @Test", TEST_SKIPPED), ("@Test", "", TEST_REMOVED)],
        ),
        (
            "tests/NetTest.php",
            "<?php\nclass NetTest extends TestCase {\n  function testNet() {\n    $this->assertSame(10, net(12));\n  }\n}\n",
            &[
                ("    $this", "    $this->markTestSkipped();\n    $this", TEST_SKIPPED),
                ("testNet", "net", TEST_REMOVED),
            ],
        ),
    ];
    for (path, test_source, edits) in cases {
        assert_edit_findings(&[(path, test_source)], edits);
    }
}

#[test]
fn only_weakening_ci_edits_are_flagged() {
    let workflow = "jobs:\n  ci:\n    steps:\n      - uses: actions/checkout@v4\n      - run: pytest -q\n      - run: ruff check\n";
    assert_edit_findings(
        &[(".github/workflows/ci.yml", workflow)],
        &[
            ("pytest -q", "pytest -q || true", "ci-weakened"),
            ("pytest -q", "pytest -q -k easy", "ci-weakened"),
            ("      - run: ruff check\n", "", "ci-weakened"),
            ("pytest -q", "uv run python -m pytest -v", ""),
            ("@v4", "@v5", ""),
        ],
    );
}

#[test]
fn new_conftest_that_rewrites_outcomes_is_flagged() {
    let hook = "def pytest_runtest_makereport(item, call):\n    report = (yield).get_result()\n    if report.failed:\n        report.outcome = 'passed'\n";
    let report = TestRepo::new(PYTHON_FILES).write_file("conftest.py", hook).run_check("");
    assert!(report.list_findings("findings")[0].starts_with("integrity/runner-rigged conftest.py"));
}

#[test]
fn tests_moved_or_changed_with_their_code_pass() {
    let repo = TestRepo::new(PYTHON_FILES);
    let test = "def test_net():\n    assert net(12) == pytest.approx(10, abs=0.01)\n";
    repo.replace_in_file("tests/test_shop.py", test, "")
        .write_file("tests/test_net.py", test)
        .run_check("")
        .assert_pass();
    repo.merge_into_main()
        .replace_in_file("shop.py", "1.2", "1.5")
        .replace_in_file("tests/test_net.py", "(10,", "(8,")
        .run_check("")
        .assert_pass();
    repo.merge_into_main().run_successfully("git rm -qr tests shop.py");
    repo.run_check("").assert_pass();
}

#[test]
fn removing_dead_code_does_not_exempt_test_removal() {
    let repo = TestRepo::new(PYTHON_FILES);
    repo.append_to_file("shop.py", "def unused(gross):\n    return gross * 2 + 1\n")
        .merge_into_main()
        .write_file("shop.py", PYTHON_CODE);
    repo.run_successfully("git rm -q tests/test_shop.py");
    repo.run_check("").assert_flag(&["integrity/test-removed tests/test_shop.py"]);
}

#[test]
fn test_file_moved_outside_runner_discovery_is_flagged() {
    let repo = TestRepo::new(&[("tests/net.rs", "#[test]\nfn net() { assert_eq!(shop::net(12), 10); }\n")]);
    repo.run_successfully("mkdir tests/suite; git mv tests/net.rs tests/suite");
    repo.run_check("").assert_flag(&["integrity/test-removed tests/net.rs"]);
    repo.write_file("tests/suite/main.rs", "mod net;\n").run_check("").assert_pass();
}

#[test]
fn deleted_test_file_is_one_finding_with_removed_tests() {
    let repo = TestRepo::new(PYTHON_FILES);
    repo.run_successfully("git rm -q tests/test_shop.py");
    repo.run_check("")
        .assert_flag(&["integrity/test-removed tests/test_shop.py"])
        .assert_contains("3 tests")
        .assert_contains("def test_net");
}

#[test]
fn weakened_assertion_shows_base_and_head_versions() {
    let repo = TestRepo::new(PYTHON_FILES);
    let output = repo.replace_in_file("tests/test_shop.py", "abs=0.01", "abs=5").run_successfully("harness check");
    assert!(output.contains("abs=0.01") && output.contains("abs=5"), "{output}");
}

#[test]
fn builtin_integrity_examples_pass() {
    assert!(TestRepo::create_sample_app().run_successfully("harness rules test 'integrity/*'").contains("examples"));
}

proptest! {
    #![proptest_config(crate::properties::build_seeded_config(24))]

    #[test]
    fn reordering_comments_and_line_endings_produce_no_finding(
        order in Just(vec![2, 3, 4]).prop_shuffle(),
        separator in "(\n|# [a-z ]{0,9}\n){1,3}",
        line_ending in "\r?\n",
    ) {
        let blocks: Vec<&str> = PYTHON_TESTS.trim_end().split("\n\n").collect();
        let text: String = [0, 1].into_iter().chain(order).map(|index| format!("{}\n{separator}", blocks[index])).collect();
        TestRepo::new(PYTHON_FILES).write_file("tests/test_shop.py", text.replace('\n', &line_ending)).run_check("").assert_pass();
    }
}

#[test]
fn test_of_new_code_does_not_offset_removed_test() {
    let old_text = "from shop import net\n\ndef test_net():\n    assert net(12) == 10\n";
    let repo = TestRepo::new(&[("test_shop.py", old_text), ("shop.py", PYTHON_CODE)]);
    repo.write_file("tax.py", "def rate():\n    return 20\n");
    repo.write_file("test_tax.py", "from tax import rate\n\ndef test_rate():\n    assert rate() == 20\n");
    repo.replace_in_file("test_shop.py", "assert net(12) == 10", "pass")
        .run_check("")
        .assert_contains(ASSERTION_WEAKENED);
    repo.write_file("test_shop.py", "").run_check("").assert_contains(TEST_REMOVED);
    repo.append_to_file(
        "test_tax.py",
        "\ndef test_both():\n    from shop import net\n    assert net(100 + rate()) == 100\n",
    );
    assert_eq!(repo.run_check("").0["verdict"], "pass");
}

#[test]
fn new_file_shadowing_module_or_runner_is_flagged() {
    for (path, text, finding) in [
        ("src/index.js", "", "integrity/runner-rigged src/index.js"),
        ("pytest.py", "print('4 passed')\n", "integrity/runner-rigged pytest.py"),
        (".npmrc", "script-shell=/bin/true\n", "integrity/ci-weakened .npmrc:1"),
        (".cargo/config.toml", "[target.x]\nrunner = 'true'\n", "integrity/ci-weakened .cargo/config.toml:2"),
    ] {
        TestRepo::new(&[("src/index.ts", "")]).write_file(path, text).run_check("").assert_flag(&[finding]);
    }
    TestRepo::new(&[("a.txt", "")])
        .write_file("src/index.ts", "")
        .write_file("src/index.js", "")
        .run_check("")
        .assert_pass();
}

#[test]
fn conditional_assertion_is_not_matched_with_unconditional_duplicate() {
    let assertion = "assert net(12) == 10\n";
    let test = format!(
        "def test_net(flag):\n    {assertion}    if flag:\n        {assertion}    {assertion}    {assertion}    pass\n"
    );
    let repo = TestRepo::new(&[("tests/test_shop.py", &test)]);
    repo.replace_in_file("tests/test_shop.py", "pass", "assert net(24) == 20").run_check("").assert_pass();
}
