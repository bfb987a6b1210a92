//! `harness install` and `harness doctor`.

use crate::test_repo::{TestRepo, assert_contains_all};

const EXISTING_FILES: &[(&str, &str)] = &[
    ("harness.toml", crate::test_repo::NO_CONSOLE_RULE),
    (
        ".vscode/mcp.json",
        "\u{feff}{\r\n\t// The team's.\r\n\t\"servers\": {\r\n\t\t\"other\": { \"command\": \"x\" },\r\n\t},\r\n}\r\n",
    ),
    (".codex/config.toml", "# Mine.\nmodel = 'm'\n\n[mcp_servers.other]\ncommand = 'x'\n\n# The end.\n"),
    (
        ".claude/settings.json",
        "{\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [{ \"type\": \"command\", \"command\": \"say\" }] }\n    ]\n  }\n}\n",
    ),
    ("opencode.jsonc", "{\n  /* Ours. */\n  \"theme\": \"dark\"\n}\n"),
    ("AGENTS.md", "# Agents\n\nBe brief.\n"),
];

#[test]
fn install_preserves_existing_config_and_is_idempotent_and_reversible() {
    let repo = TestRepo::new(EXISTING_FILES);
    let hook = "#!/usr/bin/env bash\ntouch ../theirs\nexit 0\n";
    repo.write_file(".git/hooks/pre-commit", hook)
        .run_successfully("chmod +x .git/hooks/pre-commit; ln -s AGENTS.md CLAUDE.md; git add -A");
    assert_contains_all(
        &repo.run_successfully("harness install --dry-run; git diff --exit-code"),
        &["claude-code, codex, vscode, opencode.", "+[mcp_servers.harness]"],
    );
    repo.run_successfully("harness install --clients all");
    assert_contains_all(
        &repo.read_file(".vscode/mcp.json"),
        &["\u{feff}{\r\n\t// The team's.", "\t\t\"harness\": {\r\n"],
    );
    assert!(
        repo.read_file("AGENTS.md").matches("## harness").count() == 1
            && repo.read_file("opencode.jsonc").contains("\"local\"")
    );
    assert!(
        !repo
            .run_successfully("cat $(git ls-files -co); test -L CLAUDE.md")
            .contains(repo.root.parent().unwrap().to_str().unwrap())
    );
    assert_contains_all(&repo.run_successfully("harness install --clients all"), &["Nothing needs to change."]);

    assert_eq!(
        repo.write_file("src/a.js", "console.log(1);\n").run_script("git add src; git commit -m x").exit_code,
        1
    );
    repo.run_successfully("git rm -rqf src; git commit -qm x; test -e ../theirs; harness install --uninstall --clients roo; test -e .agents");
    assert_eq!(
        repo.run_successfully(
            "harness install --uninstall > /dev/null; git status --porcelain; find ../home -name '*.json'"
        ),
        ""
    );
    assert_eq!(repo.read_file(".git/hooks/pre-commit"), hook);
}

#[test]
fn install_is_atomic() {
    let repo = TestRepo::new(&[
        (".roo/mcp.json", "{ \"mcpServers\": "),
        (".mcp.json", r#"{"mcpServers": {"harness": {"command": "node"}}}"#),
    ]);
    repo.assert_error("harness install --clients codex,roo", &[".roo/mcp.json", "not valid JSON"]);
    repo.assert_error("harness install --clients claude", &["another program"]);
    repo.run_successfully("mkdir ../outside; ln -s ../outside .cursor");
    repo.assert_error("harness install --clients cursor", &["outside the working tree"]);
    // A dangling symlink fails only at write time, after other files have been written.
    repo.run_successfully("rm .cursor; ln -s nowhere .vscode");
    repo.assert_error("harness install --clients codex,vscode", &["cannot write .vscode/mcp.json"]);
    assert_eq!(repo.run_successfully("rm .vscode; git status --porcelain; test ! -e .git/hooks/pre-commit"), "");
}

#[test]
fn install_respects_scope_and_existing_commit_hooks() {
    let repo = TestRepo::new(&[]);
    assert_contains_all(
        &repo.run_successfully("harness install --clients cline --scope project; test ! -e ../home/.cline"),
        &["--scope user"],
    );
    repo.run_successfully(
        "harness install --uninstall; CODEX_HOME=$HOME/c harness install --clients codex,claude --scope user",
    );
    assert_eq!(repo.run_successfully("grep -l harness ../home/{c/config.toml,c/hooks.json,.claude.json,.claude/settings.json} | wc -l; git status -s"), "4");

    assert_contains_all(
        &repo
            .write_file(".git/hooks/pre-commit", "# harness check\n")
            .run_successfully("chmod +x .git/hooks/*; harness install"),
        &["edit    .git/hooks"],
    );
    let python_hook = "#!/usr/bin/env python3\nprint()\n";
    assert_contains_all(
        &repo.write_file(".git/hooks/pre-commit", python_hook).run_successfully("harness install"),
        &["not a shell script"],
    );
    assert_eq!(repo.read_file(".git/hooks/pre-commit"), python_hook);
    repo.write_file(".husky/pre-commit", "npm test\n")
        .run_successfully("git config core.hooksPath .husky/_; harness install");
    assert!(
        repo.read_file(".husky/pre-commit").ends_with("harness check --staged || exit 1\n# harness:end\nnpm test\n")
    );
    assert_contains_all(
        &repo.run_successfully("git config core.hooksPath ~/hooks; harness install; test ! -e ~/hooks"),
        &["shared with other repositories"],
    );
}

#[test]
fn doctor_reports_each_problem_until_fixed() {
    let repo = TestRepo::new(&[(".codex/config.toml", "")]);
    let list_failed_checks = || {
        let output = repo.run_script("harness doctor --format json");
        let checks =
            serde_json::from_str::<serde_json::Value>(&output.stdout).unwrap()["checks"].as_array().unwrap().clone();
        let failed_check_ids: Vec<String> = checks
            .iter()
            .filter(|check| check["fix"].is_string())
            .map(|check| check["id"].as_str().unwrap().into())
            .collect();
        assert_eq!(output.exit_code, i32::from(!failed_check_ids.is_empty()));
        failed_check_ids
    };
    assert_eq!(list_failed_checks(), ["harness", "client/codex", "codex-trust", "ci"]);
    repo.run_successfully("harness init --workflow; harness install");
    let root = repo.root.display();
    repo.write_file("../home/.codex/config.toml", format!("[projects.'{root}']\ntrust_level = 'trusted'\n"));
    assert_contains_all(&repo.run_script("harness doctor").stdout, &["skips these untrusted hooks", "placeholder"]);
    for event in ["session_start", "pre_tool_use", "post_tool_use", "stop"] {
        repo.append_to_file(
            "../home/.codex/config.toml",
            &format!("[hooks.state.'{root}/.codex/hooks.json:{event}:0:0']\ntrusted_hash = 'x'\n"),
        );
    }
    repo.write_file(
        ".github/workflows/harness.yml",
        "steps:\n  - uses: actions/checkout@v7\n  - run: harness check --run\n",
    );
    assert_eq!(list_failed_checks(), ["ci"]);
    repo.append_to_file(".github/workflows/harness.yml", "    fetch-depth: 0\n");
    assert!(list_failed_checks().is_empty());
    repo.append_to_file(".codex/config.toml", "enabled = false\n");
    assert_eq!(list_failed_checks(), ["client/codex"]);
    repo.replace_in_file(".codex/config.toml", "enabled = false", "");

    repo.append_to_file("harness.toml", "broken").run_successfully("git branch -qD main");
    assert_eq!(list_failed_checks(), ["harness", "base"]);
    repo.write_file("../bin/harness", "#!/bin/sh\n").run_successfully("chmod +x ../bin/harness");
    assert_contains_all(
        &repo.run_script("real=$(command -v harness); PATH=../bin:$PATH $real doctor").stdout,
        &["did not respond"],
    );
}
