//! Checks that generated files are up to date. `HARNESS_UPDATE=1 cargo test generated` regenerates them.

mod cli_reference;
mod keywords;

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use harness::config::{catalog, secrets};
use serde_json::json;

use crate::examples::{list_code_blocks, read_manual_pages};
use crate::test_repo::{PROJECT_ROOT, TestRepo};

pub fn assert_current(path: &str, expected: &str) {
    let file = Path::new(PROJECT_ROOT).join(path);
    if env::var_os("HARNESS_UPDATE").is_some() {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, expected).unwrap();
    }
    let stored = fs::read_to_string(&file).unwrap();
    assert!(stored == expected, "{path} is out of date: run `HARNESS_UPDATE=1 cargo test generated`");
}

#[test]
fn keyword_table_matches_the_grammars() {
    assert_current("rules/keywords.txt", &keywords::generate_keyword_table());
}

#[test]
fn plugin_files_match_the_skills() {
    let name = "harness";
    let description = "Skills for repositories that are gated by harness";
    let author = json!({ "name": "harness" });
    let plugin = json!({ "name": name, "version": env!("CARGO_PKG_VERSION"), "description": description, "author": author, "license": "MIT", "skills": "./skills/" });
    let for_claude = json!({ "name": name, "description": description, "owner": author, "plugins": [{ "name": name, "source": "./.plugin", "description": description }] });
    let for_codex =
        json!({ "name": name, "plugins": [{ "name": name, "source": { "source": "local", "path": "./.plugin" } }] });
    let manifests = [
        (".plugin/.claude-plugin/plugin.json", &plugin),
        (".plugin/.codex-plugin/plugin.json", &plugin),
        (".claude-plugin/marketplace.json", &for_claude),
        (".agents/plugins/marketplace.json", &for_codex),
    ];
    for (path, manifest) in manifests {
        assert_current(path, &format!("{manifest:#}\n"));
    }
    for (path, text) in harness::prompts::render_skills(None) {
        assert_current(&format!(".plugin/skills/{path}"), &text);
    }
}

#[test]
fn findings_page_matches_the_catalog() {
    let mut page = String::from(
        "# Findings\n\n<!-- Generated from rules/ by `HARNESS_UPDATE=1 cargo test generated`. -->\n\n\
         This page lists the built-in findings with their default levels. `harness explain ID` prints the same text.\n",
    );
    for definition in catalog::list_definitions() {
        let approval = if definition.approvable { "" } else { " Approval does not clear it." };
        let id = &definition.id;
        let level = definition.level.as_str();
        write!(
            page,
            "\n## `{id}`\n\n**{level}.** {} {}{approval}\n\n{}\n",
            definition.summary, definition.description, definition.help
        )
        .unwrap();
    }
    page.push_str(
        "\n## `secrets/*`\n\nPlaceholders and the example credentials from providers' documentation are not reported. Secrets are masked in \
         every output, even if the `secrets` pack is disabled.\nA secret that appears only in an earlier commit of the change, or in a commit message, \
         is a FLAG. Approval does not clear a secret, but a waiver does.\n\n| Id | Level | Finds |\n|---|---|---|\n",
    );
    for format in secrets::get_formats() {
        writeln!(page, "| `{}` | {} | {} |", format.id, format.level.as_str(), format.name).unwrap();
    }
    assert_current("docs/reference/findings.md", &page);
}

fn build_schema_validator(subject: &str) -> jsonschema::Validator {
    let text = TestRepo::create_without_git(&[]).run_successfully(&format!("harness schema {subject}")) + "\n";
    assert_current(&format!("docs/schemas/{subject}.json"), &text);
    jsonschema::validator_for(&serde_json::from_str(&text).unwrap()).unwrap()
}

#[test]
fn config_schema_accepts_the_manual_examples_and_rejects_typos() {
    let schema = build_schema_validator("config");
    let parse_toml = |text: &str| json!(toml::from_str::<toml::Table>(text).unwrap());
    let mut example_count = 0;
    for (_, page) in read_manual_pages() {
        for block in list_code_blocks(&page, "toml").filter(|block| !block.contains("design_mcp")) {
            assert!(schema.is_valid(&parse_toml(block)), "{block}");
            example_count += 1;
        }
    }
    assert!(example_count > 8);
    for typo in ["pack = []", "packs = ['style']", "[verify.test]\ncwd = 'a'", "[levels]\na = 'warn'", "runner.ci = 1"]
    {
        assert!(!schema.is_valid(&parse_toml(typo)), "{typo}");
    }
}

#[test]
fn report_schema_accepts_real_reports() {
    let schema = build_schema_validator("report");
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/new.js", "console.log(1);\n").write_file("a.jsonl", "{\"case\": \"a\", \"passed\": true}\n");
    for line in ["check", "check --all", "eval compare a.jsonl a.jsonl"] {
        let mut report: serde_json::Value =
            serde_json::from_str(&repo.run_script(&format!("harness {line} --format json")).stdout).unwrap();
        schema.validate(&report).unwrap();
        report["verdict"] = "fine".into();
        assert!(!schema.is_valid(&report));
    }
}

#[test]
fn completions_list_every_command() {
    let repo = TestRepo::create_without_git(&[]);
    let list_completions = |line: &str| {
        let words = format!("COMP_WORDS=({line} ''); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))");
        repo.run_successfully(&format!("source <(harness completions bash); {words}; _harness harness '' \"${{COMP_WORDS[-2]}}\"; printf '%s\\n' \"${{COMPREPLY[@]}}\""))
    };
    let top_level_completions = list_completions("harness");
    let definition = harness::cli::build_cli_definition();
    assert!(
        definition
            .get_subcommands()
            .all(|command| top_level_completions.lines().any(|word| word == command.get_name())),
        "{top_level_completions}"
    );
    assert!(list_completions("harness check --format").contains("sarif"));
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(repo.run_successfully(&format!("harness completions {shell}")).contains("max-cost-usd"));
    }
}
