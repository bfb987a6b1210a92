//! The commands that `harness init` writes for a workspace.

use crate::test_repo::{TestRepo, assert_contains_all};

const NODE_TEST: &str = "require('node:test')('loads', () => { require('../index.js'); });\n";
const RUST_TEST: &str = "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n";

/// Runs `harness init`, and merges the configuration into `main`.
fn init_workspace(files: &[(&str, &str)]) -> TestRepo {
    let repo = TestRepo::new(files);
    repo.run_successfully("harness init");
    repo.merge_into_main();
    repo
}

fn get_run_value(repo: &TestRepo, id: &str) -> String {
    let text = repo.read_file("harness.toml");
    let config: serde_json::Value = toml::from_str(&text).unwrap();
    config["verify"][id]["run"].as_str().unwrap_or_else(|| panic!("{id} is not in:\n{text}")).to_owned()
}

/// Asserts that a change to `path` requires exactly the commands `expected_ids`, which are sorted.
#[track_caller]
fn assert_required_commands(repo: &TestRepo, path: &str, expected_ids: &[&str]) {
    repo.run_successfully(&format!("mkdir -p \"$(dirname '{path}')\" && echo >> '{path}'"));
    let report = repo.run_check("");
    let checks = report.0["checks"].as_array().unwrap().iter().filter(|check| check["status"] != "skipped");
    let mut ids: Vec<&str> = checks.filter_map(|check| check["id"].as_str()?.strip_prefix("verify/")).collect();
    ids.sort_unstable();
    assert_eq!(ids, expected_ids, "{path}\n{}\n{:#}", repo.read_file("harness.toml"), report.0["checks"]);
    repo.run_successfully("git checkout -q . && git clean -qfd");
}

#[test]
fn pnpm_inputs_follow_dependencies_imports_and_shared_files() {
    let repo = init_workspace(&[
        ("package.json", r#"{"scripts": {"test": "pnpm -r test"}}"#),
        ("pnpm-workspace.yaml", "\u{feff}packages:\r\n  - 'packages/**'\r\n  - '!**/fixture/**'\r\n"),
        ("pnpm-lock.yaml", ""),
        ("README.md", ""),
        (".changeset/config.json", "{}"),
        ("build.preset.js", ""),
        ("tsconfig.json", r#"{"compilerOptions": {"paths": {"app": ["./packages/app/index.js"]}}}"#),
        (
            "packages/core/package.json",
            r#"{"name": "core", "main": "dist/index.js", "scripts": {"build": "x", "test": "jest"}}"#,
        ),
        ("packages/core/build.config.js", "export default { preset: '../../build.preset' };"),
        ("packages/core/tsconfig.json", r#"{"extends": "../../tsconfig.json"}"#),
        ("packages/core/test/core.js", "/** import { start } from 'app'; */"),
        ("packages/core/fixture/package.json", r#"{"name": "fixture", "scripts": {"test": "jest"}}"#),
        ("packages/core/fixture/test.js", ""),
        ("packages/ui/package.json", r#"{"name": "ui", "dependencies": {"core": "workspace:*"}}"#),
        (
            "packages/app/package.json",
            r#"{"name": "app", "devDependencies": {"ui": "*"}, "scripts": {"test": "jest"}}"#,
        ),
        ("packages/app/index.js", "require('hoisted');"),
        ("packages/app/test/app.js", ""),
        ("packages/hoisted/package.json", r#"{"name": "hoisted"}"#),
    ]);
    assert_eq!(get_run_value(&repo, "test-app"), "pnpm --filter 'app^...' run build && pnpm test");
    assert_eq!(get_run_value(&repo, "test-core"), "pnpm test");
    assert_required_commands(&repo, "packages/app/index.js", &["test-app"]);
    assert_required_commands(&repo, "packages/hoisted/index.js", &["test-app"]);
    assert_required_commands(&repo, "packages/core/fixture/test.js", &["test-app", "test-core"]);
    assert_required_commands(&repo, "packages/ui/package.json", &["test-app", "test-root"]);
    assert_required_commands(&repo, "packages/new/index.js", &["test-root"]);
    for shared_path in ["build.preset.js", "pnpm-lock.yaml"] {
        assert_required_commands(&repo, shared_path, &["test-app", "test-core", "test-root"]);
    }
    for metadata_path in ["README.md", ".changeset/fix.md"] {
        assert_required_commands(&repo, metadata_path, &[]);
    }
}

#[test]
fn node_command_builds_imported_output_in_dependency_order() {
    let create_manifest = |name: &str, dependency: &str| {
        format!(
            r#"{{"name": "{name}", "exports": {{".": "./lib/index.js"}}, "dependencies": {{"{dependency}": "*"}},
                "scripts": {{"build": "tsc", "test": "node --test"}}}}"#
        )
    };
    for (lockfile, expected) in [
        (
            "package-lock.json",
            "npm run build --workspace c && npm run build --workspace b && npm run build && npm test",
        ),
        ("yarn.lock", "yarn workspace c run build && yarn workspace b run build && yarn run build && yarn test"),
    ] {
        let repo = init_workspace(&[
            ("package.json", r#"{"workspaces": {"packages": ["./libs/*/"]}}"#),
            (lockfile, ""),
            ("libs/a/package.json", &create_manifest("a", "b")),
            ("libs/a/test/a.js", "require('../lib/index.js');"),
            ("libs/b/package.json", &create_manifest("b", "c")),
            ("libs/c/package.json", &create_manifest("c", "b")),
        ]);
        assert_eq!(get_run_value(&repo, "test-a"), expected);
    }
}

#[test]
fn workspace_without_package_scripts_keeps_root_command() {
    let repo = init_workspace(&[
        ("package.json", r#"{"workspaces": ["packages/*"], "scripts": {"test": "node --test"}}"#),
        ("packages/core/package.json", r#"{"name": "core"}"#),
        ("packages/core/test/core.js", NODE_TEST),
    ]);
    assert_required_commands(&repo, "packages/core/index.js", &["test"]);
}

#[test]
fn root_command_covers_dependencies_of_tests_that_only_it_runs() {
    let repo = init_workspace(&[
        ("package.json", r#"{"workspaces": ["packages/*"], "scripts": {"test": "node --test"}}"#),
        ("packages/core/package.json", r#"{"name": "core", "scripts": {"test": "node --test"}}"#),
        ("packages/core/test/core.js", NODE_TEST),
        ("packages/ui/package.json", r#"{"name": "ui", "dependencies": {"core": "*"}}"#),
        ("packages/ui/test/ui.js", NODE_TEST),
    ]);
    assert_required_commands(&repo, "packages/core/index.js", &["test-core", "test-root"]);
}

#[test]
fn cargo_members_include_path_dependencies_but_not_excluded_crates() {
    let create_manifest = |name: &str, rest: &str| format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{rest}");
    let root_manifest = "[workspace]\nmembers = [\"crates/*\"]\nexclude = [\"crates/old\"]\n\
                         [workspace.dependencies]\nbase = { path = \"support/base\" }\n";
    let repo = init_workspace(&[
        ("Cargo.toml", root_manifest),
        ("support/base/Cargo.toml", &create_manifest("base", "")),
        ("support/base/src/lib.rs", RUST_TEST),
        (
            "crates/api/Cargo.toml",
            &create_manifest("api", "[target.'cfg(unix)'.dev-dependencies]\nbase.workspace = true"),
        ),
        ("crates/api/src/lib.rs", RUST_TEST),
        ("crates/cli/Cargo.toml", &create_manifest("cli", "[dependencies]\napi = { path = \"../api\" }")),
        ("crates/cli/src/main.rs", "fn main() {}\n"),
        ("crates/old/Cargo.toml", &create_manifest("old", "")),
        ("crates/old/src/lib.rs", RUST_TEST),
    ]);
    assert_eq!(get_run_value(&repo, "test-api"), "cargo test -p api");
    assert_eq!(get_run_value(&repo, "test-cli"), "cargo test -p cli >/dev/null");
    assert_required_commands(&repo, "support/base/src/lib.rs", &["test-api", "test-base", "test-cli"]);
    assert_required_commands(&repo, "crates/cli/src/main.rs", &["test-cli"]);
    assert_required_commands(&repo, "crates/old/src/lib.rs", &["test-root"]);
}

#[test]
fn uv_root_tests_do_not_repeat_member_tests() {
    let root_manifest = "[project]\nname = \"shop\"\ndependencies = [\"Shop_Core>=1\"]\n[dependency-groups]\n\
                         dev = [\"pytest\"]\n[tool.uv.workspace]\nmembers = [\"libs/*\"]\nexclude = [\"libs/old\"]\n";
    let test_source = "def test_total():\n    assert 1 + 1 == 2\n";
    let repo = init_workspace(&[
        ("pyproject.toml", root_manifest),
        ("uv.lock", ""),
        ("tests/test_shop.py", test_source),
        ("libs/core/pyproject.toml", "[project]\nname = \"shop-core\"\n[dependency-groups]\ntest = [\"pytest\"]\n"),
        ("libs/core/tests/test_core.py", test_source),
        ("libs/mail/pyproject.toml", "[project]\nname = \"mail\"\n"),
        ("libs/mail/tests/test_mail.py", test_source),
        ("libs/old/pyproject.toml", "[project]\nname = \"old\"\n"),
        ("libs/old/tests/test_old.py", test_source),
    ]);
    assert_eq!(get_run_value(&repo, "test-core"), "uv run --frozen --group test python -m pytest");
    assert_eq!(
        get_run_value(&repo, "test-root"),
        "uv run --frozen --all-packages python -m pytest --ignore=libs/core --ignore=libs/mail"
    );
    assert_required_commands(&repo, "libs/core/core.py", &["test-core", "test-root"]);
    assert_required_commands(&repo, "libs/mail/mail.py", &["test-mail"]);
}

#[test]
fn uv_member_outside_testpaths_gets_no_command() {
    let repo = init_workspace(&[
        ("pyproject.toml", "[tool.uv.workspace]\nmembers = [\"mail\"]\n[tool.pytest]\ntestpaths = [\"tests\"]\n"),
        ("mail/pyproject.toml", "[project]\nname = \"mail\"\n"),
        ("mail/live/test_smtp.py", "def test_send():\n    assert send()\n"),
    ]);
    assert_required_commands(&repo, "mail/mail.py", &["test"]);
}

#[test]
fn go_module_dependencies_follow_imports() {
    let repo = init_workspace(&[
        ("go.work", "go 1.26\n\nuse (\n\t./api\n\t./store\n)\n"),
        ("api/go.mod", "module example.com/api\n"),
        ("api/api_test.go", "package api\n\nimport \"example.com/store\"\n"),
        ("store/go.mod", "module example.com/store\n"),
        ("store/store.go", "package store\n"),
        ("store/store_test.go", "package store\n"),
    ]);
    assert_required_commands(&repo, "api/api_test.go", &["go-vet-api", "test-api"]);
    assert_required_commands(&repo, "store/store.go", &["go-vet-api", "go-vet-store", "test-api", "test-store"]);
}

#[test]
fn package_linters_replace_recursive_root_script() {
    let repo = init_workspace(&[
        (
            "web/package.json",
            r#"{"workspaces": ["apps/*"], "scripts": {"lint": "turbo run lint"}, "devDependencies": {"eslint": "10"}}"#,
        ),
        ("web/eslint.config.js", ""),
        ("web/apps/shop/package.json", r#"{"name": "shop", "scripts": {"lint": "eslint src --fix"}}"#),
    ]);
    assert_eq!(get_run_value(&repo, "eslint-shop"), "npx --no-install eslint src --format json");
    assert_required_commands(&repo, "web/eslint.config.js", &["eslint-shop"]);
}

#[test]
fn invalid_manifest_is_reported() {
    let repo =
        TestRepo::new(&[("package.json", r#"{"workspaces": ["libs/*"]}"#), ("libs/a/package.json", "{\"name\": ")]);
    assert_contains_all(&repo.run_successfully("harness init"), &["Cannot parse libs/a/package.json", "line 1"]);
}

#[test]
fn linters_in_the_test_script_get_their_own_command() {
    let format_manifest = |test_script: &str| {
        format!(
            r#"{{"scripts": {{"test": "{test_script}", "lint": "eslint . && prettier -c ."}}, "devDependencies": {{"eslint": "10"}}}}"#
        )
    };
    let repo = init_workspace(&[("package.json", &format_manifest("pnpm lint && vitest run")), ("pnpm-lock.yaml", "")]);
    assert_eq!(get_run_value(&repo, "test"), "pnpm exec vitest run");
    assert!(get_run_value(&repo, "eslint").contains("eslint ."));
    let repo =
        init_workspace(&[("package.json", &format_manifest("pnpm lint && tsc && mocha dist")), ("pnpm-lock.yaml", "")]);
    assert_eq!(get_run_value(&repo, "test"), "pnpm test");
}
