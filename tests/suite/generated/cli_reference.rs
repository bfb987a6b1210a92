//! Generates `docs/reference/cli.md` from the clap definition.

use std::fmt::Write;

use clap::{Arg, Command};

use super::assert_current;

const PAGE_HEADER: &str = "# Commands

<!-- Generated from src/cli by `HARNESS_UPDATE=1 cargo test generated`. -->

This page lists every command, argument and option. The `--help` option of each command prints the same text.
The options of `harness` itself, except `--version`, are also accepted after any command.
";

#[test]
fn cli_reference_matches_the_definition() {
    let mut definition = harness::cli::build_cli_definition();
    definition.build();
    let mut page = PAGE_HEADER.to_owned();
    write_command(&mut page, &definition, None);
    assert_current("docs/reference/cli.md", &page);
}

/// Appends the sections of `command` and of its subcommands.
fn write_command(page: &mut String, command: &Command, parent: Option<&Command>) {
    let full_name = get_full_name(command);
    let heading_marker = if full_name.split(' ').count() > 2 { "###" } else { "##" };
    let usage = command.clone().render_usage().to_string();
    writeln!(page, "\n{heading_marker} `{full_name}`\n\n{}", format_sentence(command.get_about().unwrap())).unwrap();
    writeln!(page, "\n```text\n{usage}\n```").unwrap();
    if let Some(after_help) = command.get_after_help() {
        writeln!(page, "\n{after_help}").unwrap();
    }

    let mut arguments: Vec<&Arg> = command.get_arguments().filter(|argument| is_listed(argument, parent)).collect();
    arguments.sort_by_key(|argument| !argument.is_positional());
    if !arguments.is_empty() {
        page.push_str("\n| Argument | Description |\n|---|---|\n");
    }
    for argument in arguments {
        writeln!(page, "| `{}` | {} |", format_argument_name(argument), describe_argument(argument)).unwrap();
    }

    let subcommands: Vec<&Command> = command
        .get_subcommands()
        .filter(|subcommand| !subcommand.is_hide_set() && subcommand.get_name() != "help")
        .collect();
    if !subcommands.is_empty() {
        page.push_str("\n| Command | Description |\n|---|---|\n");
    }
    for subcommand in &subcommands {
        let anchor = get_full_name(subcommand).replace(' ', "-");
        let description = format_sentence(subcommand.get_about().unwrap());
        writeln!(page, "| [`{subcommand}`](#{anchor}) | {description} |").unwrap();
    }
    for subcommand in subcommands {
        write_command(page, subcommand, Some(command));
    }
}

fn get_full_name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

/// `--help` and the global options are listed only for the command that defines them.
fn is_listed(argument: &Arg, parent: Option<&Command>) -> bool {
    let is_in_parent =
        parent.is_some_and(|parent| parent.get_arguments().any(|candidate| candidate.get_id() == argument.get_id()));
    let is_inherited = is_in_parent && (argument.is_global_set() || argument.get_id() == "help");
    !argument.is_hide_set() && !is_inherited
}

fn format_argument_name(argument: &Arg) -> String {
    match (argument.get_short(), argument.get_long()) {
        (Some(short_name), Some(_)) => format!("-{short_name}, {argument}"),
        _ => argument.to_string(),
    }
}

fn describe_argument(argument: &Arg) -> String {
    let help = argument.get_help().unwrap().to_string();
    let mut description = match help.strip_suffix(']').and_then(|help| help.rsplit_once(" [")) {
        // A suffix such as "[default: all]" becomes a sentence.
        Some((summary, suffix)) => {
            format!("{} {}", format_sentence(summary), format_sentence(suffix.replacen("default:", "Default:", 1)))
        }
        None => format_sentence(&help),
    };
    if argument.is_required_set() && !argument.is_positional() {
        description.push_str(" Required.");
    }
    if argument.get_action().takes_values() {
        let values: Vec<String> =
            argument.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        if !values.is_empty() {
            write!(description, " Values: {}.", values.join(", ")).unwrap();
        }
        if let Some(default_value) = argument.get_default_values().first() {
            write!(description, " Default: `{}`.", default_value.display()).unwrap();
        }
    }
    if let Some(variable) = argument.get_env() {
        write!(description, " Environment variable: `{}`.", variable.display()).unwrap();
    }
    description
}

/// Restores the final period that clap removes, and escapes `text` for a table cell.
fn format_sentence(text: impl ToString) -> String {
    format!("{}.", text.to_string().trim_end_matches('.').replace('|', "\\|"))
}
