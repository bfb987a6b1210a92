//! Times every command, hook and MCP tool in `sweep.txt` on three project sizes.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::BINARY_PATH;
use crate::agents::{McpServer, time_hook};
use crate::corpus::Corpus;
use crate::project;
use crate::timing::{compute_median_ms, time_command};

const SCRIPT: &str = include_str!("../sweep.txt");
const ROUND_COUNT: usize = 3;
const FILE_COUNTS: [usize; 3] = [100, 10_000, 100_000];

fn parse_steps(script: &str) -> impl Iterator<Item = (&str, &str)> {
    script.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '))
}

pub fn benchmark_all_operations() {
    let columns = FILE_COUNTS.map(|file_count| {
        let corpus = project::generate_project(file_count);
        let mut server = McpServer::start(&corpus, &["--toolsets", "all"]);
        assert_script_is_complete(&mut server);
        let rounds: Vec<_> = (0..ROUND_COUNT).map(|round| run_round(&corpus, &mut server, round)).collect();
        let get_median_ms = |row_index: usize| compute_median_ms(rounds.iter().map(|round| round[row_index]).collect());
        (0..rounds[0].len()).map(get_median_ms).collect::<Vec<_>>()
    });
    let [small, large, largest] = &columns;
    println!("| Operation | Small | Large | Large ÷ `git status` | 10 × large | Growth |\n|---|---|---|---|---|---|");
    let timed_steps = parse_steps(SCRIPT).filter(|(kind, _)| ["cli", "hook", "mcp"].contains(kind));
    for (row_index, operation) in std::iter::once("git status".into()).chain(timed_steps.map(format_label)).enumerate()
    {
        let ratio = large[row_index] / large[0];
        let growth = largest[row_index] / large[row_index];
        println!(
            "| `{operation}` | {:.0} ms | {:.0} ms | {ratio:.2} | {:.0} ms | {growth:.1} |",
            small[row_index], large[row_index], largest[row_index]
        );
    }
}

fn format_label((kind, step): (&str, &str)) -> String {
    match kind {
        "hook" => format!("hook {}", step.split('"').nth(3).unwrap()),
        "mcp" => step.split(' ').next().unwrap().into(),
        _ => step.replace("{n}", ""),
    }
}

/// Runs the script once. Returns the time of `git status`, followed by the time of each timed step.
fn run_round(corpus: &Corpus, server: &mut McpServer, round: usize) -> Vec<Duration> {
    corpus.run_command(&["git", "status"]);
    let mut times = vec![time_command(corpus, &["git", "status"])];
    for (kind, step) in parse_steps(&SCRIPT.replace("{n}", &round.to_string())) {
        match kind {
            "cli" => times.push(time_cli_step(corpus, step)),
            "hook" => times.push(time_hook(corpus, &serde_json::from_str(step).unwrap())),
            "mcp" => {
                let (name, arguments) = step.split_once(' ').unwrap();
                let arguments: Value = serde_json::from_str(arguments).unwrap();
                times.push(server.send_request("tools/call", &json!({ "name": name, "arguments": arguments })).0);
            }
            "sh" => {
                let binary_directory = Path::new(BINARY_PATH).parent().unwrap().to_str().unwrap();
                corpus.run_command(&["sh", "-c", &format!("PATH=$0:$PATH; {step} || exit 2"), binary_directory]);
            }
            _ => {}
        }
    }
    times
}

fn time_cli_step(corpus: &Corpus, command_line: &str) -> Duration {
    let arguments: Vec<&str> = std::iter::once(BINARY_PATH).chain(command_line.split(' ')).collect();
    let start_time = Instant::now();
    let output = corpus.build_command(&arguments).stdout(Stdio::null()).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    start_time.elapsed()
}

/// Asserts that `sweep.txt` times or explicitly skips every command and MCP tool.
fn assert_script_is_complete(server: &mut McpServer) {
    let tool_list = server.send_request("tools/list", &json!({})).1;
    let tools =
        tool_list["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into());
    for name in list_leaf_commands(&harness::cli::build_cli_definition()).into_iter().chain(tools) {
        let covers_name = |(kind, step): (&str, &str)| {
            kind == name
                || kind != "sh" && step.split(", ").any(|item| format!("{item} ").starts_with(&format!("{name} ")))
        };
        assert!(
            parse_steps(SCRIPT).any(covers_name),
            "benches/sweep.txt has no step for `{name}`. Add one, or list it on a `skip` line"
        );
    }
}

/// Returns the full name, such as `contract new`, of each visible command under `parent` that has no subcommand.
fn list_leaf_commands(parent: &clap::Command) -> Vec<String> {
    let mut names = Vec::new();
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        if command.has_subcommands() {
            names.extend(list_leaf_commands(command).iter().map(|name| format!("{command} {name}")));
        } else {
            names.push(command.to_string());
        }
    }
    names
}
