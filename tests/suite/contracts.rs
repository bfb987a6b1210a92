//! Contracts, scope and policy.

use crate::test_repo::TestRepo;

const CONTRACT_PATH: &str = "harness/contracts/export.md";
const CONTRACT_CHANGED_FINDING: &str = "harness/changed harness/contracts/export.md";
const EXPORT_CONTRACT: &str = "---
title: Export rows
status: active  # for now
branch: work
scope: [shop/]
forbid: [tax.py]
outputs: [shop/export.py]
verify: [test -e shop/export.py]
---
Rows as CSV.

- [ ] Rows are joined
- [ ] It has a test
";

pub fn create_repo_with_contract() -> TestRepo {
    TestRepo::new(&[
        ("harness.toml", "packs = []\n"),
        (CONTRACT_PATH, EXPORT_CONTRACT),
        ("shop/tax.py", "RATE = 2\n"),
        ("README.md", ""),
    ])
}

fn create_repo_with_completed_tasks() -> TestRepo {
    let repo = create_repo_with_contract();
    repo.write_file("shop/export.py", "ROW = 1\n").write_file(CONTRACT_PATH, EXPORT_CONTRACT.replace("[ ]", "[x]"));
    repo
}

#[test]
fn open_tasks_and_missing_outputs_block_full_check() {
    let repo = create_repo_with_contract();
    repo.write_file("shop/export.py", " \n")
        .run_check("--partial")
        .assert_pass()
        .assert_contains("\"contracts\":[\"export\"]");
    let open_task_findings = [12, 13].map(|line| format!("contract/task-open {CONTRACT_PATH}:{line}"));
    repo.run_check("--run").assert_block(&[
        &format!("contract/output-missing {CONTRACT_PATH}:7"),
        &open_task_findings[0],
        &open_task_findings[1],
    ]);
    create_repo_with_completed_tasks().run_check("--run").assert_pass();
    create_repo_with_completed_tasks().run_check("").assert_block(&[&format!("evidence/missing {CONTRACT_PATH}:8")]);
}

#[test]
fn scope_and_forbid_check_both_paths_of_rename() {
    let repo = create_repo_with_completed_tasks();
    repo.run_successfully("git mv shop/tax.py shop/rate.py; git mv README.md shop/README.md; mkdir -p lib/shop harness/knowledge; touch lib/shop/a harness/knowledge/a.md");
    repo.run_check("--staged").assert_block(&["scope/outside README.md", "scope/outside shop/tax.py"]);
    repo.run_check("--partial").assert_block(&[
        "scope/outside README.md",
        "scope/outside lib/shop/a",
        "scope/outside shop/tax.py",
    ]);
}

#[test]
fn base_contract_terms_are_enforced_after_any_edit() {
    for edit_command in [
        "sed -i.bak 's/^scope: .*/scope: [\"**\"]/' $C; rm $C.bak",
        "sed -i.bak -e '/^scope/d' -e '/^branch/d' -e 's/active/dropped/' $C; rm $C.bak",
        "rm $C",
        "mv $C harness/contracts/other.md",
        "rm harness.toml",
        "printf -- '---\\ntitle: Wide\\nstatus: active\\n---\\n' > harness/contracts/wide.md",
    ] {
        let repo = create_repo_with_completed_tasks();
        repo.write_file("README.md", "more").run_successfully(&format!("C={CONTRACT_PATH}; {edit_command}"));
        assert_eq!(
            repo.run_check("--partial").list_findings("findings")[0],
            "scope/outside README.md",
            "{edit_command}"
        );
        repo.run_check("--partial --approved").assert_pass();
    }
}

#[test]
fn removing_task_or_replacing_command_requires_approval() {
    let repo = create_repo_with_completed_tasks();
    repo.replace_in_file(CONTRACT_PATH, "- [x] It has a test\n", "")
        .run_check("--run")
        .assert_block(&[&format!("contract/task-open {CONTRACT_PATH}"), CONTRACT_CHANGED_FINDING])
        .assert_contains("Task removed");
    let repo = create_repo_with_completed_tasks();
    repo.replace_in_file(CONTRACT_PATH, "test -e shop/export.py", "false")
        .merge_into_main()
        .replace_in_file(CONTRACT_PATH, "[false]", "['true']")
        .write_file("shop/b.py", "");
    repo.run_check("--run").assert_block(&[&format!("evidence/failed {CONTRACT_PATH}"), CONTRACT_CHANGED_FINDING]);
    repo.run_check("--run --approved").assert_pass();
}

#[test]
fn task_completion_notes_and_status_are_not_term_changes() {
    let repo = create_repo_with_completed_tasks();
    repo.replace_in_file(CONTRACT_PATH, "active", "Done")
        .append_to_file(CONTRACT_PATH, "\nA note.\n")
        .write_file(CONTRACT_PATH, format!("\u{feff}\n{}", repo.read_file(CONTRACT_PATH).replace('\n', "\r\n")));
    repo.run_check("--run").assert_pass();
    repo.merge_into_main()
        .write_file("README.md", "Later work is free of it.")
        .run_check("")
        .assert_pass()
        .assert_contains("\"contracts\":[]");
}

#[test]
fn contract_only_change_is_checked_for_completion_only_when_done() {
    let repo = create_repo_with_contract();
    repo.write_file(
        "harness/contracts/next.md",
        "---\ntitle: Next\nstatus: active\ndepends_on: export\n---\n- [x] One\n",
    )
    .run_check("")
    .assert_pass();
    repo.replace_in_file("harness/contracts/next.md", "active", "done");
    repo.run_check("").assert_block(&[
        "contract/dependency-open harness/contracts/next.md:4",
        "contract/unverifiable harness/contracts/next.md:2",
    ]);
    repo.assert_error("harness check --contract exprot", &["Did you mean `export`?"]);
}

#[test]
fn detached_pull_request_selects_contract_by_head_ref() {
    let repo = create_repo_with_contract();
    repo.write_file("README.md", "more").run_successfully("git switch -q --detach");
    repo.run_check("--partial").assert_pass();
    repo.run_gate_command("GITHUB_HEAD_REF=work harness check --partial").assert_block(&["scope/outside README.md"]);
}

#[test]
fn every_checkbox_list_item_is_a_task() {
    let body =
        "* [X] a\n  1) [-] b\n> - [] c\n\n- [link](x)\n- [note] d\n\n```\n- [ ] e\n```\n<!--\n- [ ] f\n-->\n- [ x] g\n";
    let repo = TestRepo::new(&[
        ("harness.toml", "packs = []\n"),
        (CONTRACT_PATH, &format!("---\ntitle: T\nverify: 'true'\n---\n{body}")),
    ]);
    let open_task_findings = [6, 7, 18].map(|line| format!("contract/task-open {CONTRACT_PATH}:{line}"));
    repo.run_check("--run --contract export").assert_block(&open_task_findings.each_ref().map(String::as_str));
}

#[test]
fn budgets_count_change_size_and_traces() {
    let repo = create_repo_with_contract();
    repo.replace_in_file(CONTRACT_PATH, "verify:", "budget: { files: 2, lines: 3, steps: 1, tool_calls: 10 }\nverify:")
        .merge_into_main();
    repo.write_file("shop/a.py", "1\n2\n3\n").run_successfully("harness trace add attempt one --tool-calls 10");
    repo.run_check("--partial").assert_pass();
    repo.write_file("shop/b.py", "4\n").run_successfully("harness trace add attempt two --tool-calls 1");
    let report = repo.run_check("--partial");
    assert_eq!(
        report
            .assert_contains("4 lines")
            .assert_contains("2 steps")
            .assert_contains("11 tool calls")
            .list_findings("findings")
            .len(),
        3
    );
}

#[test]
fn policy_is_enforced_without_contract() {
    let policy = "[policy]\nprotected = ['migrations/']\nwrite_roots = ['db/']\nrequire_contract = true\n";
    let repo = TestRepo::new(&[("harness.toml", policy), ("db/migrations/1.sql", "a\n")]);
    repo.write_file("db/migrations/1.sql", "b\n").write_file("notes.txt", "").write_file("harness.toml", "");
    let expected_findings = [
        "contract/missing",
        "scope/protected db/migrations/1.sql",
        "scope/outside notes.txt",
        "harness/changed harness.toml",
    ];
    repo.run_check("")
        .assert_block(&expected_findings)
        .assert_contains("no longer lists `migrations/`")
        .assert_contains("no longer required");
    repo.run_check("--approved").assert_pass();
}

#[test]
fn new_dependencies_are_detected_in_each_manifest() {
    let manifests = [
        (
            "Cargo.toml",
            "[dependencies]\nold = '1'\n",
            "own = { path = 'own' }\n[target.'cfg(unix)'.dev-dependencies]\nnew = '1'\n",
            5,
        ),
        (
            "go.mod",
            "module a\nrequire (\n\tb.io/old v1.0.0\n)\n",
            "require b.io/far v1.0.0 // indirect\nrequire b.io/new v1.0.0\n",
            6,
        ),
        (
            "pyproject.toml",
            "[project]\ndependencies = ['Old_One>=1']\n",
            "[dependency-groups]\ndev = ['old-one', 'new[x]>=2']\n",
            4,
        ),
        ("requirements.txt", "old==1\n", "# no\n-r other.txt\nnew>=2\n", 4),
    ];
    for (path, old_text, added_text, line) in manifests {
        let repo = TestRepo::new(&[("harness.toml", "[levels]\n'scope/new-dependency' = 'flag'\n"), (path, old_text)]);
        repo.append_to_file(path, added_text)
            .run_check("")
            .assert_flag(&[&format!("scope/new-dependency {path}:{line}")]);
    }
    let repo = TestRepo::new(&[("package.json", "{\"dependencies\": {\"a\": \"1\"}}")]);
    repo.write_file("package.json", "{\"dependencies\": {\"a\": \"npm:b@1\", \"c\": \"workspace:*\"}}")
        .run_check("")
        .assert_pass();
    repo.write_file("harness.toml", "[levels]\n'scope/new-dependency' = 'block'\n")
        .run_check("--approved")
        .assert_contains("`b` is a new dependency");
}

#[test]
fn invalid_contract_is_rejected_with_path_and_cause() {
    for (old_text, new_text, expected_error) in [
        ("scope", "scpoe", "Did you mean `scope`?"),
        ("active", "actve", "Did you mean `active`?"),
        ("---\n", "", "front matter"),
        ("[shop/]", "[*.py]", "quotes"),
    ] {
        create_repo_with_contract()
            .replace_in_file(CONTRACT_PATH, old_text, new_text)
            .assert_error("harness check", &[CONTRACT_PATH, expected_error]);
    }
}

#[test]
fn contract_lifecycle_runs_from_new_to_done() {
    let repo = TestRepo::new(&[("harness.toml", "packs = []\n")]);
    repo.run_successfully("harness contract new 'Export: \"CSV\" #1' --goal '- [ ] no task' --task 'Write it' --scope '*.py' --output a.py --verify 'grep -q 1, a.py'");
    repo.run_successfully("harness contract new ../../第二 --depends-on export-csv-1");
    repo.assert_error("harness contract start 第二", &["which is planned"]);
    repo.run_successfully("harness contract start export-csv-1");
    let path = "harness/contracts/export-csv-1.md";
    let active_contract = repo.read_file(path);
    assert_eq!(repo.run_script("harness contract done export-csv-1").exit_code, 1);
    assert_eq!(repo.read_file(path), active_contract);
    repo.write_file("a.py", "1,")
        .replace_in_file(path, "- [ ] Write", "- [x] Write")
        .run_successfully("harness verify; harness contract done export-csv-1");
    repo.run_check("").assert_pass();
    assert!(
        repo.run_successfully("harness contract list")
            .contains("done     export-csv-1    1/1 tasks  Export: \"CSV\" #1")
    );
}

#[test]
fn block_and_drop_preserve_unrelated_contract_lines() {
    let repo = create_repo_with_contract();
    let crlf_contract = format!("\u{feff}{}", EXPORT_CONTRACT.replace('\n', "\r\n"));
    repo.write_file(CONTRACT_PATH, &crlf_contract)
        .run_successfully("harness contract block export --reason $'No key.\\n- [x] x'");
    assert_eq!(
        repo.read_file(CONTRACT_PATH),
        crlf_contract.replace("active", "blocked") + "\r\nBlocked: No key. - [x] x\r\n"
    );
    repo.run_successfully("harness contract drop export --reason 'Not needed.'");
    repo.run_check("").assert_flag(&[CONTRACT_CHANGED_FINDING]).assert_contains("from active to dropped");
}

#[test]
fn dropped_contract_cannot_be_completed() {
    let repo = TestRepo::new(&[("harness.toml", "")]);
    repo.run_successfully("harness contract new Tax; harness contract drop tax --reason Later");
    repo.assert_error("harness contract done tax", &["was dropped"]);
}
