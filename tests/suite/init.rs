//! `harness init`.

use crate::test_repo::{TestRepo, assert_contains_all};

#[test]
fn sample_rule_loads_for_each_ecosystem() {
    for manifest in
        ["Cargo.toml", "package.json", "pyproject.toml", "go.mod", "pom.xml", "build.gradle.kts", "Makefile", "README"]
    {
        let repo = TestRepo::new(&[(manifest, "")]);
        repo.run_successfully("harness init");
        repo.run_check("--all").assert_pass();
        let config = repo.read_file("harness.toml");
        let (config_prefix, sample_rule) = config.split_once("# [[rule]]").unwrap();
        repo.write_file("harness.toml", format!("{config_prefix}[[rule]]{}", sample_rule.replace("\n# ", "\n")));
        assert!(repo.run_successfully("harness rules list").starts_with("block  no-"));
    }
}

#[test]
fn init_detects_ast_grep_rules_vendored_code_and_directory_conflict() {
    let rule = "id: no-eval\nlanguage: js\nseverity: error\nrule: {pattern: 'eval($A)'}\n";
    let files = [
        ("sgconfig.yml", "ruleDirs: [./lint]\n"),
        ("lint/a.yml", rule),
        ("vendor/a.js", "eval(a)"),
        ("harness/a.js", "eval(a)"),
    ];
    let repo = TestRepo::new(&files);
    assert!(repo.run_successfully("harness init").contains("ast-grep rules in lint/"));
    assert!(repo.read_file("harness.toml").contains("dir = \".harness\""));
    repo.run_check("--all").assert_block(&["no-eval harness/a.js:1"]);
}

#[test]
fn init_does_not_overwrite_existing_files() {
    let files = [
        ("harness.toml", "# mine\n"),
        (".github/workflows/harness.yml", "mine\n"),
        (".pre-commit-config.yaml", "repos: []\n"),
    ];
    let repo = TestRepo::new(&files);
    assert!(repo.run_successfully("harness init --workflow --pre-commit").contains("Add this under `repos:`"));
    assert_eq!(repo.run_successfully("git status --porcelain"), "");
}

#[test]
fn pre_commit_entry_is_appended_once() {
    let existing_config = "# Ours.\r\nrepos:\r\n-   repo: meta\r\n    hooks:\r\n    -   id: identity";
    let repo = TestRepo::new(&[(".pre-commit-config.yaml", existing_config)]);
    repo.run_successfully("harness init --pre-commit; harness init --pre-commit");
    let text = repo.read_file(".pre-commit-config.yaml");
    let config: serde_json::Value = serde_saphyr::from_str(&text).unwrap();
    assert!(text.starts_with(existing_config) && text.ends_with("\r\n"));
    assert_eq!(
        (config["repos"].as_array().unwrap().len(), &config["repos"][1]["hooks"][0]["id"]),
        (2, &"harness".into())
    );
}

#[test]
fn workflow_contains_default_branch_and_action() {
    let repo = TestRepo::new(&[]);
    repo.run_successfully("git branch -qD main; git branch -m 'trunk'");
    repo.assert_error("harness init --workflow --action 'a/b@c: d'", &["is not a valid GitHub Action reference"]);
    repo.run_successfully("harness init --workflow --action team/harness@abc");
    let workflow: serde_json::Value = serde_saphyr::from_str(&repo.read_file(".github/workflows/harness.yml")).unwrap();
    assert_eq!(workflow["on"]["push"]["branches"][0], "trunk");
    assert!(workflow["jobs"].to_string().contains("team/harness@abc"));
}

#[test]
fn init_detects_test_command_for_each_ecosystem() {
    let package_json = "{\"scripts\": {\"test\": \"vitest run\"}}";
    for (files, expected_text) in [
        (
            &[("Cargo.toml", "[workspace]\n"), ("Makefile", "test:\n")][..],
            "run = \"cargo test --workspace\"\nprove = true",
        ),
        (&[("package.json", package_json), ("pnpm-lock.yaml", "")], "run = \"pnpm test\""),
        (&[("package.json", "{\"scripts\": {\"test\": \"echo no test specified\"}}")], "No test command was detected"),
        (
            &[("pyproject.toml", ""), ("uv.lock", ""), ("tests/test_a.py", "")],
            "run = \"uv run --frozen python -m pytest\"",
        ),
        (&[("setup.py", ""), ("tests/test_a.py", "import unittest")], "python3 -m unittest discover -s tests"),
        (&[("pom.xml", ""), ("mvnw", "")], "run = \"./mvnw -B test\""),
        (&[("Makefile", "check: all\n")], "run = \"make check\""),
        (
            &[("api/go.mod", ""), ("web/package.json", package_json)],
            "[verify.api-go]\nrun = \"go test ./...\"\ncwd = \"api\"\ninputs = [\"/api/\"]",
        ),
    ] {
        let repo = TestRepo::new(files);
        repo.run_successfully("harness init; harness check --all");
        assert!(repo.read_file("harness.toml").contains(expected_text), "{}", repo.read_file("harness.toml"));
    }
}

#[track_caller]
fn assert_generated_config_contains(files: &[(&str, &str)], expected_texts: &[&str]) {
    let repo = TestRepo::new(files);
    repo.run_successfully("harness init; harness check --all");
    assert_contains_all(&repo.read_file("harness.toml"), expected_texts);
}

#[test]
fn test_command_never_watches_or_rewrites_files() {
    for (scripts, expected_text) in [
        (r#""test": "jest --watch", "test:ci": "jest""#, "\nrun = \"npm run test:ci\""),
        (r#""test": "vitest watch -u src""#, "\nrun = \"npx --no-install vitest src\""),
        (r#""test": "react-scripts test""#, "\nrun = \"CI=true npm test\""),
        (r#""pretest": "npm run style", "style": "prettier --write .", "test": "jest""#, "\n# run = \"npm test\""),
    ] {
        assert_generated_config_contains(
            &[("package.json", &format!("{{\"scripts\": {{{scripts}}}}}"))],
            &[expected_text],
        );
    }
}

#[test]
fn node_linters_are_enabled_only_if_declared() {
    let manifest = r#"{"scripts": {"lint": "biome lint --write --unsafe && eslint src", "types": "tsc -b"},
                       "devDependencies": {"@biomejs/biome": "2", "typescript": "7"}}"#;
    assert_generated_config_contains(
        &[("package.json", manifest), ("pnpm-lock.yaml", "")],
        &[
            "\nrun = \"pnpm exec biome lint --reporter=github --max-diagnostics=none\"",
            "\nrun = \"pnpm exec tsc -b --pretty false\"",
            "\n# run = \"pnpm exec eslint src --format json\"",
            "\ndiagnostics = \"-\"",
        ],
    );
}

#[test]
fn tsconfig_with_project_references_selects_build_mode() {
    let files = [
        ("package.json", r#"{"devDependencies": {"typescript": "7"}}"#),
        ("tsconfig.json", r#"{"files": [], "references": [{"path": "app"}]}"#),
    ];
    assert_generated_config_contains(&files, &["\nrun = \"npx --no-install tsc --build --pretty false\""]);
}

#[test]
fn python_commands_select_dependency_group_and_sources() {
    let manifest = "[project.optional-dependencies]\ntest = [\"pytest\"]\n[dependency-groups]\n\
                    dev = [{include-group = \"lint\"}]\nlint = [\"ruff>=0.17\"]\ntyping = [\"mypy\"]\n[tool.mypy]\nstrict = true\n";
    for (mypy_setting, mypy_arguments) in [("", "shop --no-pretty"), ("files = [\"shop\"]\n", "--no-pretty")] {
        assert_generated_config_contains(
            &[("pyproject.toml", &format!("{manifest}{mypy_setting}")), ("uv.lock", ""), ("shop/__init__.py", "")],
            &[
                "\nrun = \"uv run --frozen --extra test python -m pytest\"",
                "\nrun = \"uv run --frozen ruff check --no-fix --output-format concise\"",
                &format!("\nrun = \"uv run --frozen --group typing mypy {mypy_arguments}"),
            ],
        );
    }
}

#[test]
fn toolchain_linters_need_no_declaration() {
    assert_generated_config_contains(
        &[("go.mod", ""), (".golangci.yml", ""), ("Cargo.toml", ""), (".github/workflows/ci.yml", "run: cargo clippy")],
        &["\nrun = \"go vet ./...\"", "\nrun = \"cargo clippy ", "\n# run = \"golangci-lint run "],
    );
}

/// Runs `harness init`, and returns the table `[verify.test]`.
fn init_test_command(repo: &TestRepo) -> serde_json::Value {
    repo.run_successfully("harness init");
    toml::from_str::<serde_json::Value>(&repo.read_file("harness.toml")).unwrap()["verify"]["test"].take()
}

fn format_node_manifest(script: &str, dependency: &str) -> String {
    serde_json::json!({ "scripts": { "test": script }, "devDependencies": { dependency: "1" } }).to_string()
}

#[test]
fn init_sets_coverage_for_an_existing_tool_and_ignores_its_report() {
    let cases: [(&[(&str, &str)], &str); 11] = [
        (
            &[("requirements.txt", "pytest\npytest-cov\n")],
            "python3 -m pytest --cov --cov-report=lcov:coverage.lcov --cov-fail-under=0",
        ),
        (
            &[("requirements.txt", "pytest-cov\n"), ("pytest.ini", "[pytest]\naddopts = -q\n  --cov=src\n")],
            "python3 -m pytest --cov-report=lcov:coverage.lcov",
        ),
        (
            &[("uv.lock", ""), ("pyproject.toml", "[dependency-groups]\ndev = ['pytest']\ncov = ['coverage[toml]']\n")],
            "uv run --frozen --group cov python -m coverage run -m pytest && uv run",
        ),
        (
            &[("requirements.txt", "pytest\ncoverage\n"), (".coveragerc", "[run]\nparallel = True\n")],
            "coverage combine",
        ),
        (
            &[("package.json", &format_node_manifest("tsc && vitest run", "@vitest/coverage-v8"))],
            "npm test -- --coverage.enabled",
        ),
        (&[("package.json", &format_node_manifest("jest", "jest")), ("pnpm-lock.yaml", "")], "pnpm test --coverage "),
        (
            &[("package.json", &format_node_manifest("c8 --all mocha", "c8"))],
            "npx --no-install c8 --reporter=lcovonly --reports-dir=coverage/harness --all mocha",
        ),
        (&[("package.json", &format_node_manifest("mocha", "nyc"))], "--temp-dir=coverage/harness/tmp mocha"),
        (
            &[("go.mod", "module a\n"), (".github/workflows/ci.yml", "run: go test -coverprofile=c.txt\n")],
            "go test -coverpkg=./... -coverprofile=coverage.out ./...",
        ),
        (&[("pom.xml", "<artifactId>jacoco-maven-plugin</artifactId>")], "jacoco:prepare-agent test jacoco:report"),
        (&[("build.gradle", "jacocoTestReport { reports { xml.required = true } }")], "gradle test jacocoTestReport"),
    ];
    for (files, expected_text) in cases {
        let repo = TestRepo::new(files);
        let command = init_test_command(&repo);
        assert_contains_all(command["run"].as_str().unwrap(), &[expected_text]);
        repo.run_successfully(&format!("git check-ignore {}", command["coverage"]));
        assert_contains_all(&repo.read_file("harness.toml"), &["mutate = true\n"]);
    }
}

#[test]
fn init_omits_coverage_if_the_tool_is_missing_or_cannot_measure_the_tests() {
    let cases: [&[(&str, &str)]; 7] = [
        &[("requirements.txt", "pytest\n")],
        &[("requirements.txt", "pytest\ncoverage\n"), ("pytest.ini", "[pytest]\naddopts = -n auto\n")],
        &[("pyproject.toml", "[project.optional-dependencies]\ntest = ['pytest']\ncov = ['pytest-cov']\n")],
        &[("package.json", &format_node_manifest("vitest run", "vitest"))],
        &[("package.json", &format_node_manifest("jest && eslint .", "jest"))],
        &[("go.mod", "module a\n")],
        &[("pom.xml", "<modules></modules><artifactId>jacoco-maven-plugin</artifactId>")],
    ];
    for files in cases {
        let command = init_test_command(&TestRepo::new(files));
        assert!(command["run"].is_string() && command["coverage"].is_null(), "{command}");
    }
}

#[test]
fn init_appends_only_unignored_coverage_output_to_gitignore() {
    let repo = TestRepo::new(&[("api/requirements.txt", "pytest-cov\n"), (".gitignore", "a\r\n.coverage")]);
    assert_eq!(init_test_command(&repo)["coverage"], "api/coverage.lcov");
    let expected = "a\r\n.coverage\r\n# Coverage output of `harness verify`\r\n/api/coverage.lcov\r\n";
    assert_eq!(repo.read_file(".gitignore"), expected);
}
