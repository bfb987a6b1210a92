//! The report formats, and the requirements of their consumers.

use serde_json::Value;

use crate::dependencies;
use crate::test_repo::{NO_CONSOLE_RULE, TestRepo};

const FORMATS: [&str; 6] = ["human", "json", "sarif", "github", "markdown", "gitlab"];

fn render_report(repo: &TestRepo, format: &str) -> String {
    repo.run_script(&format!("harness check --format {format}")).stdout
}

fn render_json_report(repo: &TestRepo, format: &str) -> Value {
    serde_json::from_str(&render_report(repo, format)).unwrap()
}

#[test]
fn human_report_shows_a_source_snippet_for_each_finding() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/a.js", "function f() {\n\tconst 名 = console.log(1);\n}\n")
        .append_to_file("harness.toml", "level = 'flag'\n");
    repo.write_file("logo.png", [0; 64]);
    let base = repo.run_successfully("git rev-parse --short=7 main");
    let expected = format!(
        "BLOCK  1 finding to fix, and 1 to review; no command is configured, so none ran
Compared the working tree with main ({base}): 3 files changed.

block  no-console  src/a.js:2:12
  Use the logger.
    1 │ function f() {{
    2 │     const 名 = console.log(1);
      │                ^^^^^^^^^^^^
    3 │ }}
  help: Change the code; `harness explain no-console` shows the rule.

flag  harness/changed  harness.toml
  The configuration was loosened.
  - Rule `no-console` was lowered from block to flag.
  help: Ask a reviewer to check this edit. Until it is approved or merged, the base configuration also applies.

Change summary
  Source files: src/a.js (new)
  Source code changed, and no test was added or edited.

Not checked
  1 binary file
"
    );
    assert_eq!(render_report(&repo, "human"), expected);
}

#[test]
fn exit_code_is_independent_of_format_and_closed_pipe() {
    let repo = TestRepo::new(&[("harness.toml", &format!("{NO_CONSOLE_RULE}level = 'flag'"))]);
    repo.write_file("src/a.js", "console.log(1)\n".repeat(2000));
    for format in FORMATS {
        assert_eq!(repo.run_script(&format!("harness check --format {format}")).exit_code, 0);
        let closed_pipe_output = repo.run_script(&format!("harness check --strict --format {format} | true"));
        assert_eq!((closed_pipe_output.exit_code, closed_pipe_output.stderr.as_str()), (1, ""));
    }
}

#[test]
fn output_files_match_standard_output() {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/a.js", "console.log(1)\n");
    repo.run_script(
        &FORMATS
            .iter()
            .fold("harness check".to_owned(), |command, format| format!("{command} --output {format}=../out/{format}")),
    );
    for format in FORMATS {
        assert_eq!(repo.read_file(&format!("../out/{format}")), render_report(&repo, format));
    }
    repo.assert_error("harness check --output json=src", &["cannot write src"]);
    repo.assert_error("harness check --output out.json", &["sarif=out.sarif"]);
}

#[test]
fn sarif_satisfies_its_schema_and_github_requirements() {
    // The published schema's pattern for `language` has a stray bracket, which the validator rejects.
    let schema =
        dependencies::read_package_json("serde-sarif", "src/schema.json").to_string().replace("{2}]?$", "{2}$");
    let schema = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    let repo = TestRepo::create_sample_app();
    assert!(schema.is_valid(&render_json_report(&repo, "sarif")));
    repo.write_file("src/a: [é].js", "/* 😀 */ console.log(1);\n").run_successfully("rm harness.toml");
    let sarif = render_json_report(&repo, "sarif");
    schema.validate(&sarif).unwrap();
    let run = &sarif["runs"][0];
    let locations: Vec<_> =
        run["results"].as_array().unwrap().iter().map(|result| &result["locations"][0]["physicalLocation"]).collect();
    assert_eq!(locations[0]["artifactLocation"]["uri"], "src/a%3A%20%5B%C3%A9%5D.js");
    assert_eq!((&locations[0]["region"]["startColumn"], &run["columnKind"]), (&9.into(), &"unicodeCodePoints".into()));
    // harness.toml is deleted, so its finding is located in a file that exists.
    assert_eq!(locations[1]["artifactLocation"]["uri"], locations[0]["artifactLocation"]["uri"]);
    for result in run["results"].as_array().unwrap() {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert!(
            ["shortDescription", "fullDescription", "help"]
                .iter()
                .all(|key| !rule[key]["text"].as_str().unwrap().is_empty())
        );
    }
}

#[test]
fn truncation_keeps_the_most_severe_findings_and_is_reported() {
    let flag_rule = "[[rule]]\nid = 'nit'\nmessage = 'm'\nlevel = 'flag'\ngrep = 'nit'\n";
    let repo = TestRepo::new(&[("harness.toml", &format!("{NO_CONSOLE_RULE}{flag_rule}"))]);
    repo.write_file("src/a.js", "nit ".repeat(25_001)).write_file("src/z.js", "console.log(1)\n");
    repo.run_script("harness check --output sarif=../s --output github=../g --output markdown=../m > /dev/null");
    let sarif: Value = serde_json::from_str(&repo.read_file("../s")).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[0]["ruleId"]), (25_000, &"no-console".into()));
    assert!(sarif["runs"][0]["invocations"].to_string().contains("25000 of 25002"));
    assert!(
        repo.read_file("../g").contains("::error file=src/z.js")
            && repo.read_file("../g").contains("most severe 11 of 25002")
    );
    assert!(repo.read_file("../m").contains("24902 more findings") && repo.read_file("../m").len() < 1 << 20);
}

#[test]
fn repository_text_is_escaped_in_every_format() {
    let rule = NO_CONSOLE_RULE.replace("Use the logger.", r"::error::x\n# <b>[a](b)</b> 100% ##[group]");
    let repo = TestRepo::new(&[("harness.toml", &rule)]);
    repo.write_file("src/a,b\n::warning::`.js", "console.log('\x1b[2J\u{202e} ##[error] ```')\n");
    for format in FORMATS {
        let text = render_report(&repo, format);
        let workflow_command_count = text.lines().filter(|line| line.trim_start().starts_with("::")).count();
        assert_eq!(workflow_command_count, usize::from(format == "github"), "{text}");
        assert!(!text.contains("##[") && !text.contains('\x1b'), "{text}");
    }
    let annotation =
        "::error file=src/a%2Cb%0A%3A%3Awarning%3A%3A`.js,line=1,endLine=1,col=1,endColumn=13,title=no-console::";
    assert!(render_report(&repo, "github").contains(annotation) && render_report(&repo, "github").contains("100%25"));
    let markdown = render_report(&repo, "markdown");
    assert!(
        markdown.contains(r"\# \<b\>\[a\](b)") && markdown.contains(r"`` src/a,b\n::warning::`.js:1:1 ``"),
        "{markdown}"
    );
}

#[test]
fn gitlab_items_have_the_required_keys() {
    let repo = TestRepo::create_sample_app();
    assert_eq!(render_report(&repo, "gitlab"), "[]\n");
    repo.write_file("src/a.js", "\nconsole.log(1); console.log(1)\n");
    let items = render_json_report(&repo, "gitlab");
    assert_eq!(items[0]["location"], serde_json::json!({"path": "src/a.js", "lines": {"begin": 2}}));
    assert_eq!((&items[0]["check_name"], &items[0]["severity"]), (&"no-console".into(), &"blocker".into()));
    assert_ne!(items[0]["fingerprint"], items[1]["fingerprint"]);
}

#[test]
fn report_is_independent_of_thread_count() {
    let repo = TestRepo::create_sample_app();
    for number in 0..300 {
        repo.write_file(&format!("src/{number}.js"), format!("console.log({number});\n").repeat(3));
    }
    let check_with_threads =
        |thread_count| repo.run_script(&format!("RAYON_NUM_THREADS={thread_count} harness check")).stdout;
    assert!(check_with_threads(1).contains("900 findings") && check_with_threads(1) == check_with_threads(7));
}

/// Creates a verified change in which line 9 of tax.py never runs, and no test asserts the result of line 6.
pub fn create_repo_with_test_gaps() -> TestRepo {
    let config = "[verify.test]\nrun = 'python3 -B -m unittest && cp ../report out.lcov'\ncoverage = 'out.lcov'\nmutate = true\n";
    let test = "import unittest, tax\n\nclass Case(unittest.TestCase):\n    def test_rate(self):\n        self.assertEqual(tax.get_rate(), 20)\n";
    let source = "def get_rate():\n    return 20\n";
    let repo = TestRepo::new(&[
        ("harness.toml", config),
        (".gitignore", "out.lcov\n"),
        ("tax.py", source),
        ("test_tax.py", test),
    ]);
    repo.append_to_file("tax.py", "\n\ndef add_tax(net):\n    return net + 7\n\ndef refund(net):\n    return -net\n")
        .append_to_file("test_tax.py", "\n    def test_tax(self):\n        self.assertIsNotNone(tax.add_tax(1))\n")
        .write_file("../report", "SF:tax.py\nDA:1,1\nDA:2,1\nDA:5,1\nDA:6,1\nDA:8,1\nDA:9,0\nend_of_record\n")
        .run_successfully("harness verify");
    repo
}

#[test]
fn every_format_shows_mutant_diffs_and_marked_lines() {
    let repo = create_repo_with_test_gaps();
    for (format, expected_text) in [
        ("human", "\n    - return net + 7\n    + "),
        ("markdown", "```diff\n- return net + 7\n+ "),
        ("github", "%0A- return net + 7%0A+ "),
        ("sarif", "\\n- return net + 7\\n+ "),
        ("gitlab", " - return net + 7 + "),
    ] {
        let report = render_report(&repo, format);
        assert!(report.contains(expected_text), "{report}");
    }
    let findings = &render_json_report(&repo, "json")["findings"];
    assert_eq!(findings[0]["diffs"][0]["removed_lines"], serde_json::json!(["return net + 7"]));
    assert_eq!(findings[1]["marked_lines"], serde_json::json!([{ "line": 9, "end_line": 9 }]));
    let results = &render_json_report(&repo, "sarif")["runs"][0]["results"];
    for (index, expected_line) in [(0, 6), (1, 9)] {
        assert_eq!(results[index]["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], expected_line);
    }
}
