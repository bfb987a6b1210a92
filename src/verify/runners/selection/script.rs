//! Formats the selected runs as one shell script.

use super::SelectionRequest;
use super::definition::Strategy;
use super::invocation::Invocation;
use super::shell::Shell;
use super::strategies::RunArguments;

/// Lists the steps of one run: the setup of `invocation`, then the runner with its changed arguments.
pub(super) fn list_run_steps(
    request: &SelectionRequest<'_>,
    shell: Shell,
    invocation: &Invocation,
    run: &RunArguments,
) -> Option<Vec<String>> {
    let runner = invocation.runner;
    if shell == Shell::Cmd && !runner.add.setup.is_empty() {
        return None;
    }
    let has_targets = !request.targets.is_empty();
    let quote_words = |words: &[String]| words.iter().map(|word| shell.quote_word(word)).collect::<Option<Vec<_>>>();
    let operands = match &run.operands {
        Some(operands) => quote_words(operands)?,
        None => invocation.arguments.operands.iter().map(|word| word.source.clone()).collect(),
    };

    let mut options = Vec::new();
    let mut trailing_options = Vec::new();
    for option in &invocation.arguments.options {
        let is_removed = runner.options.remove.contains(&option.name)
            || has_targets && runner.options.remove_with_targets.contains(&option.name)
            || run.replaced_options.contains(&option.name.as_str());
        match (is_removed, option.is_trailing && runner.strategy != Strategy::Go) {
            (true, _) => {}
            (false, true) => trailing_options.push(option.source.clone()),
            (false, false) => options.push(option.source.clone()),
        }
    }
    options.extend(list_added_arguments(request, invocation));
    options.extend(quote_words(&run.selectors)?);

    let mut words: Vec<String> = invocation.launcher.iter().map(|word| word.source.clone()).collect();
    let (leading_words, trailing_words) = match runner.strategy {
        Strategy::Cargo => (options, [operands, trailing_options].concat()),
        // `discover` must be the first argument, and a Gradle task must precede its options.
        Strategy::Unittest | Strategy::Classes => ([operands, options].concat(), trailing_options),
        Strategy::Files | Strategy::Go => ([options, operands].concat(), trailing_options),
    };
    words.extend(leading_words);
    if !trailing_words.is_empty() {
        words.push("--".to_owned());
        words.extend(trailing_words);
    }
    let mut steps: Vec<String> = invocation.setup.iter().map(|step| step.get_source().to_owned()).collect();
    // Runners print paths relative to their directory. The output parser reads that directory from npm's header line.
    let directory = &invocation.directory;
    if shell == Shell::Posix && *directory != request.command.cwd && !directory.is_empty() {
        steps.push(format!("echo {}", shell.quote_word(&format!("> {directory}@0 test"))?));
    }
    steps.extend(runner.add.setup.iter().cloned());
    steps.push(words.join(" "));
    Some(steps)
}

fn list_added_arguments(request: &SelectionRequest<'_>, invocation: &Invocation) -> Vec<String> {
    let added = &invocation.runner.add;
    let has_targets = !request.targets.is_empty();
    let mut arguments = vec![&added.always];
    for rule in &added.overrides {
        if (has_targets || !rule.only_with_targets) && invocation.settings.options.has_option(&rule.configured) {
            arguments.push(&rule.add);
        }
    }
    arguments.push(if request.stop_at_first_failure { &added.stop } else { &added.no_stop });
    if has_targets {
        arguments.push(&added.with_targets);
    }
    arguments.into_iter().filter(|text| !text.is_empty()).cloned().collect()
}

/// Joins `runs`, each a list of steps. Their common setup runs once. The script fails if any run fails.
pub(super) fn join_runs(shell: Shell, runs: &[Vec<String>], stop_at_first_failure: bool) -> Option<String> {
    let first_run = runs.first()?;
    if runs.len() == 1 {
        return Some(first_run.join(" && "));
    }
    if shell == Shell::Cmd {
        return None;
    }
    let is_common = |index: &usize| runs.iter().all(|run| index + 1 < run.len() && run[*index] == first_run[*index]);
    let common_count = (0..first_run.len()).take_while(is_common).count();
    let subshells = runs.iter().map(|run| format!("( {} )", run[common_count..].join(" && ")));
    let mut steps = first_run[..common_count].to_vec();
    if stop_at_first_failure {
        steps.extend(subshells);
    } else {
        let body: String = subshells.map(|subshell| format!("{subshell} || exit_code=$?; ")).collect();
        steps.push(format!("{{ exit_code=0; {body}exit $exit_code; }}"));
    }
    Some(steps.join(" && "))
}
