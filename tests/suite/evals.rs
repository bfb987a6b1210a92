//! Tests eval comparison, in `harness eval compare` and in `harness check`.

use crate::test_repo::{GateReport, PROJECT_ROOT, TestRepo, assert_contains_all, generate_fake_secret};

/// Builds JSON Lines results for `case_count` cases of `split`. The first `failure_count` cases fail.
fn build_results(split: &str, case_count: usize, failure_count: usize, extra_fields: &str) -> String {
    let format_case = |index| {
        format!(
            "{{\"case\": \"{split}-{index}\", \"split\": \"{split}\", \"passed\": {}{extra_fields}}}\n",
            index >= failure_count
        )
    };
    (0..case_count).map(format_case).collect()
}

#[track_caller]
fn compare_results(baseline: &str, candidate: &str) -> GateReport {
    TestRepo::create_without_git(&[("a", baseline), ("b", candidate)]).run_gate_command("harness eval compare a b")
}

#[test]
fn each_split_is_tested_separately_for_significance() {
    let baseline = build_results("holdout", 40, 10, "");
    compare_results(&baseline, &build_results("holdout", 41, 2, ""))
        .assert_pass()
        .assert_contains(r#""added":["holdout-40"]"#)
        .assert_contains("better");
    compare_results(&baseline, &build_results("holdout", 40, 14, ""))
        .assert_flag(&["eval/regression b"])
        .assert_contains("too-few");
    compare_results(&baseline, &build_results("holdout", 40, 15, ""))
        .assert_block(&["eval/worse b", "eval/regression b"]);
    compare_results(&baseline, &build_results("holdout", 39, 0, ""))
        .assert_block(&["eval/case-missing b"])
        .assert_contains("holdout-39");
    compare_results(&build_results("Regression", 3, 0, ""), &build_results("Regression", 3, 1, ""))
        .assert_block(&["eval/regression b"]);
    let optimization_results = build_results("optimization", 100, 60, "");
    let holdout_results = build_results("holdout", 40, 25, "");
    compare_results(
        &(baseline + &optimization_results),
        &(holdout_results + &build_results("optimization", 100, 0, "")),
    )
    .assert_block(&["eval/worse b", "eval/regression b"]);
    compare_results(&optimization_results, &build_results("optimization", 100, 59, ""))
        .assert_flag(&["eval/no-holdout b"]);
    compare_results(&build_results("x", 200, 9, ""), &build_results("x", 200, 9, ""))
        .assert_pass()
        .assert_contains("within-noise");
}

#[test]
fn baseline_determines_split_and_trials_are_averaged() {
    let baseline = r#"{"case": 7, "split": "regression", "passed": true}"#;
    let build_trials = |trial_fields: &[&str]| {
        trial_fields
            .iter()
            .map(|fields| format!("{{\"case\": \"7\", \"split\": \"x\", {fields}}}\n"))
            .collect::<String>()
    };
    compare_results(baseline, &build_trials(&["\"passed\": true", "\"passed\": true", "\"passed\": false"]))
        .assert_pass();
    compare_results(baseline, &build_trials(&["\"score\": 0.4", "\"score\": 0.4", "\"score\": 1"])).assert_pass();
    compare_results(baseline, &build_trials(&["\"passed\": true", "\"passed\": false"]))
        .assert_block(&["eval/regression b"]);
    compare_results(baseline, &build_trials(&["\"passed\": true, \"score\": 1, \"error\": \"timeout\""]))
        .assert_block(&["eval/regression b"]);
}

#[test]
fn pass_rate_drop_blocks_despite_equal_scores_or_small_splits() {
    let build_small_splits = |failure_count| {
        (0..8).map(|split| build_results(&format!("s{split}"), 5, failure_count, "")).collect::<String>()
    };
    compare_results(&build_small_splits(0), &build_small_splits(5))
        .assert_contains("over all splits combined")
        .assert_contains(r#""verdict":"block""#);
    let build_scored_results =
        |failure_count| build_results("holdout", 40, failure_count, ", \"score\": 0.9, \"error\": 0");
    compare_results(&build_scored_results(0), &build_scored_results(20))
        .assert_block(&["eval/worse b", "eval/regression b"]);
}

#[test]
fn case_with_changed_assertions_is_flagged() {
    let promptfoo_results = include_str!("../data/evals/promptfoo.json");
    compare_results(promptfoo_results, &promptfoo_results.replace("\"value\": \"Tokyo\"", "\"value\": \"o\""))
        .assert_flag(&["eval/regraded b"])
        .assert_contains("Japan");
}

#[test]
fn cost_increase_above_20_percent_is_flagged() {
    let build_results_with_cost = |cost| build_results("x", 30, 0, &format!(", \"cost_usd\": {cost}"));
    compare_results(&build_results_with_cost(0.01), &build_results_with_cost(0.012)).assert_pass();
    compare_results(&build_results_with_cost(0.01), &build_results("x", 30, 0, "")).assert_flag(&["eval/cost b"]);
    compare_results(&build_results_with_cost(0.01), &build_results_with_cost(0.0121)).assert_flag(&["eval/cost b"]);
    compare_results(&build_results_with_cost(0.01), &build_results_with_cost(0.01).repeat(3)).assert_pass();
}

#[test]
fn incomplete_results_are_rejected_with_cause() {
    let valid_results = build_results("x", 3, 0, "");
    let repo = TestRepo::create_without_git(&[("a", &valid_results)]);
    for (text, cause) in [
        ("\n", "is empty"),
        (&valid_results[..valid_results.len() - 9], "line 3 is truncated"),
        (r#"{"case": "x", "score": NaN}"#, "NaN"),
        (r#"{"case": "x", "score": null}"#, "neither `passed` nor `score`"),
        (r#"{"case": "x", "passed": "no"}"#, "expected a boolean"),
        (r#"{"name": "x", "passed": true}"#, "missing key `case`"),
        (r#"{"case": "x", "passed": true, "version": 2}"#, "format version 2"),
        ("<testsuite><testcase name='a'><skipped/></testcase></testsuite>", "no executed case"),
        ("<testsuite><testcase name='a'/>", "truncated"),
        ("PK\x03\x04", "truncated or corrupt"),
    ] {
        repo.write_file("b", text).assert_error("harness eval compare a b", &["b cannot be used", cause]);
    }
    repo.write_file("b", format!("\u{feff}\r\n{}", valid_results.replace('\n', "\r\n\r\n")))
        .run_gate_command("harness eval compare a b")
        .assert_pass();
}

#[test]
fn promptfoo_and_inspect_results_are_parsed() {
    let repo = TestRepo::create_without_git(&[]);
    let build_compare_command =
        |files: &str| format!("cd {PROJECT_ROOT}/tests/data/evals; harness eval compare {files}");
    let promptfoo_report = repo.run_gate_command(&build_compare_command("promptfoo.json promptfoo-worse.json"));
    promptfoo_report
        .assert_flag(&["eval/regression promptfoo-worse.json"])
        .assert_contains(r#""lost":["capital of Japan"]"#);
    assert_eq!(promptfoo_report.0["evals"][0]["splits"][1]["tokens"]["after"], 30.0);
    let matrix_report = repo.run_gate_command(&build_compare_command("promptfoo.json promptfoo-matrix.json"));
    assert_eq!(
        matrix_report.assert_contains("capital of Japan [lookup] [prompt 2]").0["evals"][0]["added"]
            .as_array()
            .unwrap()
            .len(),
        8
    );

    repo.run_gate_command(&build_compare_command("inspect.json inspect.eval")).assert_pass();
    repo.run_gate_command(&build_compare_command("inspect.json inspect-worse.eval"))
        .assert_contains(r#""lost":["capitals/japan"]"#);
    repo.run_gate_command(&build_compare_command("inspect.eval inspect-epochs.eval"))
        .assert_contains(r#""lost":["capitals/peru"]"#);
    for (file, cause) in [
        ("promptfoo-cancelled.json", "stopped before all cases finished"),
        ("promptfoo-interrupted.json", "stopped before all cases finished"),
        ("inspect-cancelled.eval", "cancelled"),
        ("inspect-nan.json", "`capitals/japan` is missing or is not a number"),
    ] {
        repo.assert_error(&build_compare_command(&format!("{file} {file}")), &[file, cause]);
    }
}

#[test]
fn inspect_log_with_nan_metric_is_parsed() {
    let log = r#"{"status": "success", "eval": {"task": "t"}, "results": {"total_samples": 1, "stderr": NaN},
        "samples": [{"id": "a \" NaN\\", "epoch": 1, "scores": {"s": {"value": "C"}}}]}"#
        .replace("{\"status", "{\n\"status");
    compare_results(&log, &log.replace("\"C\"", "\"I\"")).assert_contains(r#"t/a \" NaN\\"#);
}

#[test]
fn intervals_are_rendered_and_split_names_are_escaped() {
    let secret = generate_fake_secret("ghp_<alnum:36>");
    let build_results_with_unsafe_name = |failure_count| {
        build_results("holdout", 40, failure_count, "")
            + &build_results(&format!("a|`b|`<i>{secret}"), 2, failure_count, "")
    };
    let repo = TestRepo::create_without_git(&[
        ("a", &build_results_with_unsafe_name(0)),
        ("b", &build_results_with_unsafe_name(12)),
    ]);
    let human_output = repo.run_script("harness eval compare a b").stdout;
    assert_contains_all(
        &human_output,
        &["·├──●──┤··│", "-0.300 (-0.471 to -0.129), worse", "100.0% → 70.0%", "too few cases"],
    );
    let markdown_output = repo.run_script("harness eval compare a b --format markdown").stdout;
    assert_contains_all(
        &markdown_output,
        &["| holdout | 40 | 100.0% → 70.0% | -0.300 (-0.471 to -0.129) | worse |", r"| a\|'b\|'\<i\>"],
    );
    let json_output = repo.run_script("harness eval compare a b --format json").stdout;
    assert!(
        [human_output, markdown_output, json_output]
            .iter()
            .all(|text| !text.to_lowercase().contains(&secret[8..30].to_lowercase()))
    );
}

const EVAL_CONFIG: &str = "[verify.support]\nrun = 'cp prompts/answers out.jsonl; exit 100'\ninputs = ['prompts/', 'evals/']\n\
    results = 'out.jsonl'\nbaseline = 'evals/support.jsonl'\n";

#[test]
fn first_baseline_is_accepted_and_then_enforced() {
    let repo = TestRepo::new(&[("harness.toml", EVAL_CONFIG), (".gitignore", "out.jsonl\n"), ("prompts/answers", "")]);
    repo.write_file("prompts/answers", build_results("x", 3, 1, ""))
        .assert_error("harness eval accept support", &["harness verify support"]);
    assert_eq!(
        repo.run_gate_command("harness verify")
            .assert_flag(&["evidence/unverified harness.toml"])
            .get_check_status("verify/support"),
        Some("unverified")
    );
    repo.run_successfully("harness eval accept support");
    repo.run_check("").assert_flag(&["harness/changed evals/support.jsonl"]);
    repo.replace_in_file("evals/support.jsonl", r#""x-1","split":"x""#, r#""x-1","split":"regression""#)
        .merge_into_main();

    repo.write_file("prompts/answers", build_results("x", 3, 2, ""))
        .assert_error("harness eval accept support", &["no results for the current content"]);
    let blocked_report = repo.run_gate_command("harness verify");
    assert_eq!(
        blocked_report.assert_block(&["eval/regression evals/support.jsonl"]).get_check_status("verify/support"),
        Some("failed")
    );
    assert_contains_all(
        &repo.run_successfully("harness eval accept support; cat evals/support.jsonl"),
        &["Now allowed to fail, 1 case: x-1", "regression"],
    );
    let expected_findings = ["eval/regression evals/support.jsonl", "harness/changed evals/support.jsonl"];
    repo.run_check("")
        .assert_block(&expected_findings)
        .assert_contains("The configuration was loosened")
        .assert_contains("verify/support (base)");
    repo.run_check("--approved").assert_pass();
    repo.run_successfully("rm evals/support.jsonl");
    repo.run_check("").assert_contains("eval/regression").assert_contains("Removed, 3 cases");
    repo.run_successfully(
        "git checkout evals; sed -i s/support.jsonl/other.jsonl/ harness.toml; cp out.jsonl evals/other.jsonl",
    );
    repo.run_check("--run")
        .assert_contains("eval/regression")
        .assert_contains("no longer compared with evals/support.jsonl");
}

#[test]
fn eval_fails_without_results_and_plain_command_fails_on_failed_case() {
    let baseline = build_results("x", 2, 1, "");
    let repo = TestRepo::new(&[
        ("harness.toml", EVAL_CONFIG),
        (".gitignore", "out.jsonl\n"),
        ("evals/support.jsonl", &baseline),
    ]);
    repo.write_file("prompts/answers", "")
        .run_check("--run")
        .assert_block(&["evidence/failed harness.toml:2"])
        .assert_contains("the file is empty");
    repo.write_file("prompts/answers", &baseline).run_check("--run").assert_pass();
    repo.replace_in_file("harness.toml", "exit 100", "kill -9 $$")
        .merge_into_main()
        .write_file("prompts/new", "")
        .run_check("--run")
        .assert_contains("evidence/failed");
    repo.replace_in_file("harness.toml", "kill -9 $$", "true")
        .replace_in_file("harness.toml", "baseline =", "#")
        .merge_into_main();
    repo.write_file("prompts/new", "x")
        .run_check("--run")
        .assert_contains("evidence/failed")
        .assert_contains("Fails: x-0");
}

#[test]
fn invalid_baseline_is_rejected() {
    let repo = TestRepo::new(&[("harness.toml", EVAL_CONFIG), ("evals/support.jsonl", "{\n")]);
    repo.write_file("prompts/answers", build_results("x", 1, 0, ""))
        .assert_error("harness check --run", &["evals/support.jsonl", "truncated"]);
    repo.replace_in_file("harness.toml", "out.jsonl'", "out.jsonl'\nprove = true")
        .assert_error("harness check", &["`prove` cannot be combined with `baseline`"]);
    repo.replace_in_file("harness.toml", "results =", "#").assert_error("harness check", &["requires `results`"]);
}
