//! Lists the test runners that a script starts, each with the steps that it depends on.

use super::arguments::Arguments;
use super::definition::RunnerDefinition;
use super::launcher::{RunnerCall, find_runner_call, split_assignments};
use super::package_scripts::{PackageScript, resolve_package_scripts};
use super::settings::RunnerSettings;
use super::shell::{Shell, Step, Word, is_directory_change, parse_steps};
use super::tree::{Tree, format_relative_path, list_ancestors, resolve_path};

/// Limits the package scripts that one command may call, which also ends a cycle of scripts.
const MAX_SCRIPT_DEPTH: usize = 6;

/// Shell text that runs before a test runner.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum SetupStep {
    /// Changes only the directory or the variables of the shell.
    Context(String),
    /// Runs a program, such as a build.
    Program(String),
}

impl SetupStep {
    pub fn get_source(&self) -> &str {
        match self {
            Self::Context(source) | Self::Program(source) => source,
        }
    }
}

/// One start of a test runner.
pub(super) struct Invocation {
    pub runner: &'static RunnerDefinition,
    pub setup: Vec<SetupStep>,
    /// The runner's working directory, relative to the root.
    pub directory: String,
    pub launcher: Vec<Word>,
    pub arguments: Arguments,
    pub settings: RunnerSettings,
}

impl Invocation {
    /// Whether the command or the runner's configuration already filters tests by name.
    pub fn has_name_filter(&self) -> bool {
        let names = &self.runner.options.name_filters;
        self.arguments.has_option(names) || self.settings.options.has_option(names) || self.settings.has_name_filter
    }
}

pub(super) struct ScriptResolver<'a> {
    tree: Tree<'a>,
    shell: Shell,
    /// Whether the script has a step that is not a known runner. Such a step may run or generate tests.
    pub has_unknown_step: bool,
    /// Whether a workspace command runs a known runner in some packages and an unknown program in others.
    pub has_unknown_package: bool,
}

impl<'a> ScriptResolver<'a> {
    pub fn new(tree: Tree<'a>, shell: Shell) -> Self {
        Self { tree, shell, has_unknown_step: false, has_unknown_package: false }
    }

    /// Lists the invocations in `script`, which starts in `directory`. `extra_arguments` extend its last step.
    pub fn list_invocations(
        &mut self,
        script: &str,
        directory: &str,
        extra_arguments: &[Word],
        depth: usize,
    ) -> Option<Vec<Invocation>> {
        if depth > MAX_SCRIPT_DEPTH || !self.shell.can_parse_script(script) {
            return None;
        }
        let mut steps = parse_steps(script)?;
        steps.last_mut()?.words.extend_from_slice(extra_arguments);
        let mut directory = directory.to_owned();
        let mut setup = Vec::new();
        let mut invocations = Vec::new();
        for step in &steps {
            if step.words.first().is_some_and(|word| is_directory_change(&word.value)) {
                let [_, path] = &step.words[..] else { return None };
                directory = resolve_path(&directory, path.get_literal().filter(|path| !path.starts_with('-'))?)?;
                setup.push(SetupStep::Context(step.source.clone()));
                continue;
            }
            let step_invocations = self.resolve_step(step, &directory, depth)?;
            if step_invocations.is_empty() {
                setup.push(self.convert_to_setup(step));
            }
            let outer_setup = setup.clone();
            for mut invocation in step_invocations {
                // A later step may need what a package script built before it started its runner.
                if invocation.setup.iter().any(|step| matches!(step, SetupStep::Program(_))) {
                    let sources: Vec<&str> = invocation.setup.iter().map(SetupStep::get_source).collect();
                    setup.push(SetupStep::Program(format!("( {} )", sources.join(" && "))));
                }
                invocation.setup.splice(..0, outer_setup.iter().cloned());
                invocations.push(invocation);
            }
        }
        Some(invocations)
    }

    fn convert_to_setup(&mut self, step: &Step) -> SetupStep {
        if matches!(step.source.split(' ').next(), Some("export" | "set" | "unset")) {
            return SetupStep::Context(step.source.clone());
        }
        self.has_unknown_step = true;
        SetupStep::Program(if step.ignores_failure {
            format!("{{ {} || true; }}", step.source)
        } else if step.source.contains("||") {
            // The steps are joined with `&&`, which has the same precedence as `||`.
            format!("{{ {}; }}", step.source)
        } else {
            step.source.clone()
        })
    }

    fn resolve_step(&mut self, step: &Step, directory: &str, depth: usize) -> Option<Vec<Invocation>> {
        if let Some(body) = &step.subshell_body {
            return Some(self.list_invocations(body, directory, &[], depth + 1).unwrap_or_default());
        }
        let (assignments, words) = split_assignments(&step.words);
        let Some(scripts) = resolve_package_scripts(self.tree, directory, words) else {
            return match find_runner_call(&step.words) {
                Some(call) => Some(vec![self.build_invocation(call, directory)?]),
                None => Some(Vec::new()),
            };
        };
        let mut invocations = Vec::new();
        let mut has_unknown_script = false;
        for script in &scripts {
            let nested = self.list_invocations(&script.text, &script.directory, &script.arguments, depth + 1);
            let nested = nested.unwrap_or_default();
            has_unknown_script |= nested.is_empty();
            for mut invocation in nested {
                invocation.setup.splice(..0, self.build_script_setup(script, directory, &assignments)?);
                invocations.push(invocation);
            }
        }
        self.has_unknown_step |= has_unknown_script || scripts.iter().any(|script| script.pre_command.is_some());
        self.has_unknown_package |= has_unknown_script && !invocations.is_empty();
        Some(invocations)
    }

    /// Builds the steps that a package manager in `directory` performs before it runs `script`.
    fn build_script_setup(
        &self,
        script: &PackageScript,
        directory: &str,
        assignments: &[&Word],
    ) -> Option<Vec<SetupStep>> {
        if self.shell == Shell::Cmd {
            return None;
        }
        let mut sources: Vec<String> = assignments.iter().map(|word| format!("export {}", word.source)).collect();
        if script.directory != directory {
            sources.push(format!("cd {}", self.shell.quote_word(&format_relative_path(&script.directory, directory))?));
        }
        let binary_directories: String = (0..list_ancestors(&script.directory).count())
            .map(|level| format!("$PWD/{}node_modules/.bin:", "../".repeat(level)))
            .collect();
        let event = self.shell.quote_word(&script.name)?;
        sources.push(format!("export PATH=\"{binary_directories}$PATH\" npm_lifecycle_event={event}"));
        let mut setup: Vec<SetupStep> = sources.into_iter().map(SetupStep::Context).collect();
        if let Some(command) = &script.pre_command {
            let words: Option<Vec<String>> = command.iter().map(|word| self.shell.quote_word(word)).collect();
            setup.push(SetupStep::Program(words?.join(" ")));
        }
        Some(setup)
    }

    fn build_invocation(&self, call: RunnerCall, directory: &str) -> Option<Invocation> {
        let RunnerCall { runner, launcher, arguments, default_operand } = call;
        let mut arguments = Arguments::parse(&arguments, &runner.options, &self.tree.root.join(directory))?;
        let rejected = &runner.options.reject;
        if arguments.has_option(rejected)
            || arguments.operands.iter().any(|word| word.has_expansion || rejected.contains(&word.value))
        {
            return None;
        }
        arguments.operands.retain(|word| !runner.options.remove.contains(&word.value));
        if arguments.operands.is_empty() && !arguments.options.iter().any(|option| option.is_trailing) {
            arguments.operands.extend(default_operand.map(Word::from_plain_text));
        }
        let settings = RunnerSettings::read(self.tree, runner, directory, &launcher, &arguments);
        Some(Invocation { runner, setup: Vec::new(), directory: directory.to_owned(), launcher, arguments, settings })
    }
}
