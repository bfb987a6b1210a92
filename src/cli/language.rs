//! Selects the language, and translates clap's help and usage errors.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::StyledStr;
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, Command};

use crate::config::read_configured_locale;
use crate::i18n::{self, Locale, tr, translate_message};
use crate::util::text::outln;

/// Sets the language from `requested_locale` (`--lang` or `HARNESS_LANG`), else harness.toml, else the system locale.
pub(super) fn select_language(requested_locale: Option<Locale>, directory: Option<&Path>) {
    let read_system_locale = || sys_locale::get_locale()?.parse().ok();
    let locale = requested_locale.or_else(|| read_configured_locale(directory)).or_else(read_system_locale);
    i18n::set_locale(locale.unwrap_or_default());
}

/// Like [`select_language`], for `arguments` that clap could not parse.
pub(super) fn select_language_from_arguments(arguments: &[OsString]) {
    let tag = find_option_value(arguments, "--lang").or_else(|| std::env::var_os("HARNESS_LANG"));
    let directory = find_option_value(arguments, "-C").map(PathBuf::from);
    select_language(tag.and_then(|tag| tag.to_str()?.parse().ok()), directory.as_deref());
}

/// Returns the value of `OPTION=VALUE`, else of `OPTION VALUE`.
fn find_option_value(arguments: &[OsString], option: &str) -> Option<OsString> {
    let joined_value = arguments.iter().find_map(|argument| argument.to_str()?.strip_prefix(option)?.strip_prefix('='));
    match joined_value {
        Some(value) => Some(value.into()),
        None => arguments.iter().skip_while(|argument| *argument != option).nth(1).cloned(),
    }
}

fn translate_help_text(text: Option<&StyledStr>) -> Option<String> {
    text.map(|text| translate_message(&text.to_string()).to_owned())
}

/// Translates the help of `command` and of its subcommands.
pub(super) fn localize_command(mut command: Command) -> Command {
    let heading_style = *command.get_styles().get_header();
    let template = format!(
        "{{about-with-newline}}\n{heading_style}{}{heading_style:#} {{usage}}\n\n{{all-args}}{{after-help}}",
        tr!("Usage:")
    );
    if let Some(about) = translate_help_text(command.get_about()) {
        command = command.about(about).long_about(None);
    }
    if let Some(after_help) = translate_help_text(command.get_after_help()) {
        command = command.after_help(after_help);
    }
    command = command.mut_args(localize_argument);
    if command.get_version().is_some() {
        let version_flag = Arg::new("version").short('V').long("version").action(ArgAction::Version);
        command = command
            .disable_version_flag(true)
            .arg(version_flag.help(tr!("Print version")).help_heading(tr!("Options")));
    }
    let help_flag = Arg::new("help").short('h').long("help").action(ArgAction::Help);
    command
        .mut_subcommands(localize_command)
        .disable_help_flag(true)
        .arg(help_flag.help(tr!("Print help")).help_heading(tr!("Options")))
        .subcommand_help_heading(tr!("Commands"))
        .help_template(template)
}

fn localize_argument(mut argument: Arg) -> Arg {
    let mut help = translate_help_text(argument.get_help()).unwrap_or_default();
    if argument.get_action().takes_values() {
        let value_names: Vec<String> =
            argument.get_possible_values().iter().map(|value| value.get_name().into()).collect();
        if !value_names.is_empty() {
            help.push_str(&tr!(" [one of: {}]", value_names.join(", ")));
        }
        if let Some(default_value) = argument.get_default_values().first() {
            help.push_str(&tr!(" [default: {}]", default_value.display()));
        }
        argument = argument.hide_possible_values(true).hide_default_value(true);
    }
    let heading = if argument.is_positional() { tr!("Arguments") } else { tr!("Options") };
    argument.help(help).long_help(None).help_heading(heading)
}

/// Formats `error` in the selected language. clap's own messages are in English only.
pub(super) fn format_usage_error(error: &clap::Error) -> String {
    let get_context = |kind| error.get(kind).map(ToString::to_string).filter(|text| !text.is_empty());
    let argument = get_context(ContextKind::InvalidArg)
        .or_else(|| get_context(ContextKind::InvalidSubcommand))
        .unwrap_or_default();
    let value = get_context(ContextKind::InvalidValue).unwrap_or_default();
    let problem = match error.kind() {
        ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand => tr!("unexpected argument `{argument}`", argument),
        ErrorKind::MissingRequiredArgument => tr!("{argument} is required", argument),
        ErrorKind::ArgumentConflict => {
            tr!("{argument} cannot be used with {}", argument, get_context(ContextKind::PriorArg).unwrap_or_default())
        }
        _ => tr!("`{value}` is not a valid value for {argument}", value, argument),
    };
    let cause = std::error::Error::source(error).map(|cause| format!(" ({cause})")).unwrap_or_default();
    let mut message = tr!("error: {problem}{cause}\n", problem, cause);
    if let Some(valid_values) = get_context(ContextKind::ValidValue) {
        outln!(message, "{}", tr!("Use one of: {}.", valid_values));
    }
    let suggestion_kinds = [ContextKind::SuggestedArg, ContextKind::SuggestedSubcommand, ContextKind::SuggestedValue];
    if let Some(name) = suggestion_kinds.into_iter().find_map(get_context) {
        outln!(message, "{}", tr!("Did you mean `{name}`?", name));
    }
    message + tr!("Run the command with --help to list its options.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn option_value_is_found_in_joined_and_separate_form() {
        let arguments = ["harness", "-C", "app", "check", "--lang=zh", "--base"].map(OsString::from);
        assert_eq!(find_option_value(&arguments, "-C"), Some("app".into()));
        assert_eq!(find_option_value(&arguments, "--lang"), Some("zh".into()));
        assert_eq!(find_option_value(&arguments, "--base"), None);
    }
}
