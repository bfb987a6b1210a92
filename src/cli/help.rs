//! Lists the commands in groups in `harness --help`. clap lists subcommands under one heading only.

use clap::Command;

use crate::i18n::tr;
use crate::util::text::outln;

/// The command that clap adds to the definition.
const HELP_COMMAND_NAME: &str = "help";

struct CommandGroup {
    heading: &'static str,
    command_names: &'static [&'static str],
}

fn list_command_groups() -> [CommandGroup; 6] {
    [
        CommandGroup {
            heading: tr!("Gate commands"),
            command_names: &["check", "verify", "explain", "rules", "approve", "attest", "backtest"],
        },
        CommandGroup {
            heading: tr!("Setup commands"),
            command_names: &["init", "install", "doctor", "import", "completions", "schema", HELP_COMMAND_NAME],
        },
        CommandGroup {
            heading: tr!("Planning commands"),
            command_names: &["contract", "status", "next", "intake", "trace", "handoff", "archive"],
        },
        CommandGroup {
            heading: tr!("Spec and record commands"),
            command_names: &["spec", "knowledge", "eval", "report", "view"],
        },
        CommandGroup { heading: tr!("Runner commands"), command_names: &["plan", "run", "daemon"] },
        CommandGroup { heading: tr!("Agent integration commands"), command_names: &["hook", "mcp", "bridge"] },
    ]
}

/// Replaces the help template of the top-level `definition` with one that lists its commands in groups.
pub(super) fn group_commands(definition: Command) -> Command {
    let heading_style = *definition.get_styles().get_header();
    let name_style = *definition.get_styles().get_literal();
    let groups = list_command_groups();
    let name_width = groups.iter().flat_map(|group| group.command_names).map(|name| name.len()).max().unwrap_or(0);

    let mut template = format!("{{about-with-newline}}\n{heading_style}{}{heading_style:#} {{usage}}\n", tr!("Usage:"));
    for group in groups {
        outln!(template, "\n{heading_style}{}:{heading_style:#}", group.heading);
        for name in group.command_names {
            outln!(template, "  {name_style}{name:name_width$}{name_style:#}  {}", describe_command(&definition, name));
        }
    }
    outln!(template, "\n{heading_style}{}:{heading_style:#}\n{{options}}{{after-help}}", tr!("Options"));
    definition.help_template(template)
}

fn describe_command(definition: &Command, name: &str) -> String {
    if name == HELP_COMMAND_NAME {
        return tr!("Print the help of a command").into();
    }
    definition.find_subcommand(name).and_then(Command::get_about).map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_visible_command_is_in_exactly_one_group() {
        let mut definition = crate::cli::build_cli_definition();
        definition.build();
        let mut expected_names: Vec<&str> =
            definition.get_subcommands().filter(|command| !command.is_hide_set()).map(Command::get_name).collect();
        let mut grouped_names = list_command_groups().map(|group| group.command_names).concat();
        expected_names.sort_unstable();
        grouped_names.sort_unstable();
        assert_eq!(grouped_names, expected_names);
    }
}
