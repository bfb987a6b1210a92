//! Chinese messages: the catalogues match the source, and the language affects only message text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use regex_automata::meta::Regex;
use serde_json::Value;

use crate::test_repo::{PROJECT_ROOT, TestRepo};

type Catalogue = BTreeMap<String, String>;

fn list_project_files(directory: &str, extension: &str) -> Vec<PathBuf> {
    let paths = ignore::Walk::new(Path::new(PROJECT_ROOT).join(directory)).map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|actual| actual == extension)).collect()
}

fn find_captures(pattern: &str, text: &str) -> Vec<String> {
    let regex = Regex::new(pattern).unwrap();
    regex.captures_iter(text).map(|captures| text[captures.get_group(1).unwrap().range()].to_owned()).collect()
}

/// Returns the placeholders of `template`: named ones by name, positional ones by index.
fn extract_placeholders(template: &str) -> BTreeSet<String> {
    let mut positional_count = 0;
    let mut names = BTreeSet::new();
    for name in find_captures(r"\{(\w*)\}", template) {
        if name.is_empty() {
            names.insert(positional_count.to_string());
            positional_count += 1;
        } else {
            names.insert(name);
        }
    }
    names
}

/// Adds the template of each `tr!` and `trln!` call to `messages`, and asserts that its arguments match its placeholders.
fn collect_templates(tokens: TokenStream, messages: &mut BTreeSet<String>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        collect_templates(group.stream(), messages);
        let leading_argument_count = match &tokens[..index] {
            [.., TokenTree::Ident(name), TokenTree::Punct(_)] if name == "tr" => 0,
            [.., TokenTree::Ident(name), TokenTree::Punct(_)] if name == "trln" => 1,
            _ => continue,
        };
        let argument_tokens: Vec<String> = group.stream().into_iter().map(|token| token.to_string()).collect();
        let mut parts =
            argument_tokens.split(|token| token == ",").filter(|part| !part.is_empty()).skip(leading_argument_count);
        let Some(Ok(literal)) = parts.next().map(|part| syn::parse_str::<syn::LitStr>(&part.concat())) else {
            continue;
        };
        let template = literal.value();
        let values: Vec<String> = parts.map(<[String]>::concat).collect();
        let expected_names = extract_placeholders(&template);
        let has_argument = |name: &String| name.parse::<usize>().is_ok() || values.contains(name);
        assert!(
            expected_names.len() == values.len() && expected_names.iter().all(has_argument),
            "{template:?} does not match its arguments {values:?}"
        );
        messages.insert(template);
    }
}

fn collect_help_texts(command: &clap::Command, messages: &mut BTreeSet<String>) {
    let command_texts = [command.get_about(), command.get_after_help()].into_iter();
    messages.extend(
        command_texts.chain(command.get_arguments().map(clap::Arg::get_help)).flatten().map(ToString::to_string),
    );
    for subcommand in command.get_subcommands() {
        collect_help_texts(subcommand, messages);
    }
}

fn collect_rule_texts(value: &toml::Value, keys: &[&str], messages: &mut BTreeSet<String>) {
    for item in value.as_array().into_iter().flatten() {
        collect_rule_texts(item, keys, messages);
    }
    for (key, value) in value.as_table().into_iter().flatten() {
        if let Some(text) = value.as_str()
            && keys.contains(&key.as_str())
        {
            messages.insert(text.to_owned());
        }
        collect_rule_texts(value, keys, messages);
    }
}

fn assert_catalogue_matches(file: &str, english: &BTreeSet<String>) {
    let text = fs::read_to_string(Path::new(PROJECT_ROOT).join(file)).unwrap();
    let catalogue: Catalogue = serde_json::from_str(&text).unwrap();
    let missing: Vec<&String> = english.iter().filter(|key| !catalogue.contains_key(*key)).collect();
    let unused: Vec<&String> = catalogue.keys().filter(|key| !english.contains(*key)).collect();
    let report = serde_json::json!({ "file": file, "missing": missing, "unused": unused });
    assert!(missing.is_empty() && unused.is_empty(), "{report}");
    for (english, chinese) in &catalogue {
        assert_eq!(extract_placeholders(english), extract_placeholders(chinese), "{english:?}");
        let extract_code_spans = |text| {
            BTreeSet::from_iter(find_captures("`([^`{}]+)`", text).into_iter().filter(|code| !code.contains(" and ")))
        };
        assert!(
            english.contains('{') || extract_code_spans(english) == extract_code_spans(chinese),
            "the commands and keys of {english:?} differ"
        );
    }
}

#[test]
fn both_languages_have_the_same_messages() {
    let mut english = BTreeSet::new();
    for file in list_project_files("src", "rs") {
        collect_templates(fs::read_to_string(file).unwrap().parse().unwrap(), &mut english);
    }
    collect_help_texts(&harness::cli::build_cli_definition(), &mut english);
    for file in list_project_files("rules", "toml") {
        let keys: &[&str] = match file.file_stem().unwrap().to_str().unwrap() {
            "findings" => &["summary", "description", "help"],
            "secrets" => &["name", "revoke"],
            "templates" => &[],
            _ => &["message"],
        };
        collect_rule_texts(&toml::from_str(&fs::read_to_string(file).unwrap()).unwrap(), keys, &mut english);
    }
    assert_catalogue_matches("src/i18n/zh-CN.json", &english);
}

#[test]
fn view_page_catalogue_matches_its_source() {
    let extract_literals = |file| find_captures(r#"\btr\(\s*("(?:\\.|[^"\\])*")"#, &fs::read_to_string(file).unwrap());
    let english = list_project_files("src/view/page", "js").into_iter().flat_map(extract_literals);
    assert_catalogue_matches(
        "src/view/page/zh-CN.json",
        &english.map(|text| serde_json::from_str(&text).unwrap()).collect(),
    );
}

fn is_chinese(text: &str) -> bool {
    text.chars().any(|c| ('\u{4e00}'..='\u{9fff}').contains(&c))
}

#[test]
fn language_precedence_is_flag_variable_configuration_locale() {
    let repo = TestRepo::new(&[("harness.toml", ""), ("src/a.txt", "")]);
    let prints_chinese = |command_line: &str| is_chinese(&repo.run_successfully(command_line));
    assert!(!prints_chinese("harness check"));
    assert!(prints_chinese("LANG=zh_CN.UTF-8 HARNESS_LANG= harness check"));
    assert!(!prints_chinese("LANG=zh_CN.UTF-8 LC_ALL=en_US.UTF-8 harness check"));
    assert!(!prints_chinese("LANG=zh_TW.UTF-8 harness check"));
    repo.write_file("harness.toml", "\u{feff}# Ours\r\nlang = \"ZH-cn\"\r\n").merge_into_main();
    assert!(prints_chinese("cd src && LANG=en_US.UTF-8 harness check"));
    assert!(prints_chinese("cd / && harness -C \"$OLDPWD\" check --help"));
    assert!(!prints_chinese("HARNESS_LANG=en harness check"));
    assert!(prints_chinese("HARNESS_LANG=en harness check --lang zh-CN"));
    repo.write_file("harness.toml", "lang = \"fr\"\n");
    assert!(repo.run_script("harness check").stderr.contains("Use one of: en, zh-CN"));
}

#[test]
fn errors_and_help_are_translated_to_chinese() {
    let repo = TestRepo::new(&[("harness.toml", "")]);
    for command_line in
        ["check --bass main", "check --format xml", "explain", "contract show nothing", "check --base nowhere"]
    {
        let output = repo.run_script(&format!("harness --lang zh-CN {command_line}"));
        assert!(output.exit_code == 2 && is_chinese(&output.stderr), "{command_line}: {}", output.stderr);
    }
    let help = repo.run_successfully("harness contract new --help --lang=zh");
    assert!(help.contains("用法：") && help.contains("--scope") && !help.contains("Print help"), "{help}");
}

/// Asserts that two JSON values differ only in message text, which is any string that contains a space.
#[track_caller]
fn assert_equal_except_messages(english: &Value, chinese: &Value) {
    match (english, chinese) {
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            for (left, right) in left.iter().zip(right) {
                assert_equal_except_messages(left, right);
            }
        }
        (Value::Object(left), Value::Object(right)) if left.keys().eq(right.keys()) => {
            for (left, right) in left.values().zip(right.values()) {
                assert_equal_except_messages(left, right);
            }
        }
        (Value::String(prose), Value::String(_)) if prose.contains(' ') => {}
        _ => assert_eq!(english, chinese),
    }
}

#[test]
fn ids_keys_and_fingerprints_are_language_independent() {
    let contract = "---\ntitle: 导出发票\nstatus: active\nbranch: work\nscope: [src/]\noutputs: [a.md, b.md]\n---\n- [ ] 一\n- [ ] 二\n";
    let repo = TestRepo::new(&[
        ("harness.toml", "[policy]\nprotected = [\"db/\"]\n[verify.test]\nrun = \"true\"\n"),
        ("harness/contracts/导出.md", contract),
        ("tests/test_a.py", "def test_a():\n    assert f() is None\n    assert g() == 2\n"),
        ("Makefile", "test:\n\tpytest -q\n"),
    ]);
    repo.replace_in_file("tests/test_a.py", "assert f() is None", "f()").replace_in_file(
        "Makefile",
        "-q",
        "-q || true",
    );
    repo.replace_in_file("harness/contracts/导出.md", "- [ ] 二\n", "")
        .write_file("db/a.sql", crate::test_repo::generate_fake_secret("ghp_<alnum:36>"));
    for command_line in ["check", "next", "status", "contract list", "rules list", "report governance"] {
        let [english, chinese] = ["en", "zh-CN"]
            .map(|tag| repo.run_script(&format!("harness {command_line} --format json --lang {tag}")).stdout);
        assert_equal_except_messages(
            &serde_json::from_str(&english).unwrap(),
            &serde_json::from_str(&chinese).unwrap(),
        );
    }
    let report =
        serde_json::from_str::<Value>(&repo.run_script("harness check --format json --lang zh-CN").stdout).unwrap();
    let findings = report["findings"].as_array().unwrap();
    assert!(findings.len() > 9, "{report}");
    assert!(
        findings.iter().all(|finding| ["message", "help"].iter().all(|key| is_chinese(finding[key].as_str().unwrap())))
    );
}

#[test]
fn report_keys_are_language_independent() {
    fn collect_keys(value: &serde_json::Value) -> Vec<String> {
        let fields = value.as_object().into_iter().flatten();
        fields.flat_map(|(key, value)| std::iter::once(key.clone()).chain(collect_keys(value))).collect()
    }
    let repo = TestRepo::create_sample_app();
    repo.append_to_file("src/app.js", "console.log(1);\n").run_successfully("harness contract new Tax --start");
    for report in ["report observability", "report spec", "status", "handoff"] {
        let [english, chinese] = ["en", "zh-CN"].map(|tag| repo.run_json(&format!("harness --lang {tag} {report}")));
        assert_eq!(collect_keys(&english), collect_keys(&chinese), "{report}");
    }
}
