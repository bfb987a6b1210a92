//! Runs the examples, and checks the commands, configuration examples and links in the manual.

use std::fs;

use regex_automata::meta::Regex;

use crate::generated::assert_current;
use crate::test_repo::{BINARY_PATH, PROJECT_ROOT, TestRepo, assert_contains_all};

/// Returns the text of each fenced code block of `language` in `page`.
pub fn list_code_blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Returns the path and text of README.md and of each page under docs/.
pub fn read_manual_pages() -> Vec<(String, String)> {
    let paths = ignore::Walk::new(format!("{PROJECT_ROOT}/docs")).map(|entry| entry.unwrap().into_path());
    let paths = paths.chain([format!("{PROJECT_ROOT}/README.md").into()]);
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn generated_readme_image_matches_the_demo_output() {
    let pty_launcher = "TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' sh -c '\"$0\" 2>/dev/null'";
    let output = TestRepo::create_without_git(&[])
        .run_successfully(&format!("HARNESS={BINARY_PATH} {pty_launcher} {PROJECT_ROOT}/examples/demo.sh"));
    let output = output.replace("\r\n", "\n");
    let (block_output, pass_output) = output.split_once("\n\nWith the rule restored").unwrap();
    assert_contains_all(block_output, &["BLOCK", "no-eval", "harness/changed"]);
    assert_contains_all(pass_output, &["PASS"]);
    let transcript = &block_output[block_output.find("$ harness check").unwrap()..];
    assert_current(
        "docs/verdict.svg",
        &anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE).render_svg(transcript),
    );
}

#[test]
fn each_example_prints_the_output_in_its_readme() {
    for name in ["contract", "layers", "evals"] {
        let repo = TestRepo::create_without_git(&[]);
        repo.run_successfully(&format!("cp -R {PROJECT_ROOT}/examples/{name}/. ."));
        let session = format!("\n{}", list_code_blocks(&repo.read_file("README.md"), "console").collect::<String>());
        for step in session.split("\n$ ").skip(1) {
            let lines: Vec<&str> = step.lines().collect();
            let run = repo.run_script(lines[0]);
            assert_contains_all(&(run.stdout + &run.stderr), &lines[1..]);
            let expects_block = lines.get(1).is_some_and(|first| first.starts_with("BLOCK"));
            assert_eq!(run.exit_code, i32::from(expects_block), "{name}: {}", lines[0]);
        }
    }
}

/// Appending `--help` makes harness parse a command line without running it.
#[test]
fn each_command_in_the_manual_parses() {
    let command = Regex::new(r#"(?m)(?:^|\$ |`)harness (?:[\w ./=,:@^~*-]|"[^"\n]*"|'[^'\n]*'|\\\n)+"#).unwrap();
    let mut script = String::new();
    for (_, page) in read_manual_pages() {
        let prose = page.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2));
        for text in prose.chain(list_code_blocks(&page, "sh")) {
            for line in command.find_iter(text).map(|matched| text[matched.range()].trim_start_matches(['$', ' ', '`']))
            {
                let line = format!("{line} ").replace(" N ", " 1 ").replace(" KIND ", " note ");
                script += &format!("{line} --help >/dev/null 2>&1 || echo {:?}\n", line);
            }
        }
    }
    assert!(script.lines().count() > 150, "{script}");
    assert_eq!(TestRepo::create_without_git(&[]).write_file("../all", script).run_successfully("bash ../all"), "");
}

#[test]
fn each_harness_toml_in_the_manual_loads() {
    for (name, page) in read_manual_pages() {
        // `design_mcp` belongs to the user's settings file, not to harness.toml.
        for settings in list_code_blocks(&page, "toml").filter(|settings| !settings.contains("design_mcp")) {
            let files = [("harness.toml", settings), ("lint/rules/a.toml", ""), ("lint/utils/a.yml", "")];
            let run = TestRepo::create_without_git(&files).run_script("harness rules list");
            assert_eq!(run.exit_code, 0, "{name}: {}", run.stderr);
        }
    }
}

#[test]
fn each_link_in_the_manual_resolves() {
    let link = Regex::new(r"\]\([^):]+\)").unwrap();
    for (name, page) in read_manual_pages() {
        for target in link.find_iter(&page).map(|matched| &page[matched.start() + 2..matched.end() - 1]) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path =
                if file.is_empty() { name.clone().into() } else { std::path::Path::new(&name).with_file_name(file) };
            let is_anchor_heading = |line: &str| {
                let title = line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
                line.starts_with('#') && title.replace(|c: char| !c.is_alphanumeric() && c != '-', "") == anchor
            };
            let has_anchor = || fs::read_to_string(&path).unwrap().lines().any(is_anchor_heading);
            assert!(path.exists() && (anchor.is_empty() || has_anchor()), "{name}: {target}");
        }
    }
}
