//! The causes of configuration errors. `ConfigFile::locate_problem` adds the file and the span.

use miette::Diagnostic;
use thiserror::Error;

use crate::i18n::tr;
use crate::repo::ROOT_FILE;

/// An invalid value of a string type. Serde reports the message with the location of the value.
#[derive(Debug, Error)]
pub enum ValueError {
    #[error("{}", tr!("unknown pack `{name}`, expected one of {}", name, expected))]
    UnknownPack { name: String, expected: String },
    #[error("{}", tr!("unknown status `{name}`, expected one of {}", name, expected))]
    UnknownStatus { name: String, expected: String },
    #[error("{}", tr!("unknown priority `{name}`, expected P0, P1, P2 or P3", name))]
    UnknownPriority { name: String },
    #[error("{}", tr!("`{text}` is not a duration such as 90s, 20m or 1h", text))]
    InvalidDuration { text: String },
    #[error("{}", tr!("invalid path `{path}`: {cause}", path, cause))]
    InvalidPath { path: String, cause: &'static str },
}

/// A configuration file that cannot be read or parsed.
#[derive(Debug, Error, Diagnostic)]
pub(super) enum FileProblem<'a> {
    #[error("{}", tr!("this character is not valid UTF-8"))]
    #[diagnostic(help("{}", tr!("Save the file as UTF-8.")))]
    InvalidEncoding,
    #[error("{}", tr!("the file exceeds the 4 MiB limit for configuration files"))]
    #[diagnostic(help("{}", tr!("Split it into smaller files.")))]
    TooLarge,
    #[error("{}", tr!("the file is not text"))]
    #[diagnostic(help("{}", tr!("Save the file as UTF-8.")))]
    Binary,
    #[error("{}", tr!("cannot read the file: {cause}", cause))]
    #[diagnostic(help("{}", tr!("Check the file's permissions.")))]
    Unreadable { cause: String },
    #[error("{}", tr!("the file is a symlink, and symlinks are not followed"))]
    #[diagnostic(help("{}", tr!("Replace the symlink with a regular file.")))]
    Symlink,
    #[error("{}", tr!("the file has format version {version}, but this harness supports only version 1", version))]
    #[diagnostic(help("{}", tr!("Upgrade harness, or set the version to 1.")))]
    UnsupportedVersion { version: String },
    #[error("{}", tr!("invalid path pattern `{pattern}`: {cause}", pattern, cause))]
    #[diagnostic(help("{}", tr!("Use .gitignore syntax, relative to the repository root: src/**/*.{ts,js}")))]
    InvalidPathPattern { pattern: &'a str, cause: &'a str },
    #[error("{}", tr!("a contract must start with YAML front matter"))]
    #[diagnostic(help("{}", tr!("Start the file with the three lines `---`, `title: …` and `---`.")))]
    MissingFrontMatter,
    #[error("{}", tr!("lists or block quotes are nested more than 128 levels deep"))]
    #[diagnostic(help("{}", tr!("Reduce the nesting depth.")))]
    NestedTooDeeply,
    #[error("{}", tr!("the attestation is corrupt: {cause}", cause))]
    #[diagnostic(help("{}", tr!("Delete it, and run `harness attest` again.")))]
    CorruptAttestation { cause: serde_json::Error },
    #[error("{}", tr!("the file is not valid JSON: {cause}", cause))]
    #[diagnostic(help("{}", tr!("Fix the file, or regenerate it with `harness spec tokens set FILE`.")))]
    InvalidDesignTokens { cause: serde_json::Error },
}

/// An invalid setting in harness.toml.
#[derive(Debug, Error, Diagnostic)]
pub(super) enum SettingProblem<'a> {
    #[error("{}", tr!("the file name must be in lower case"))]
    #[diagnostic(help("{}", tr!("Rename it to {ROOT_FILE}.", ROOT_FILE)))]
    FileNameCase,
    #[error("{}", tr!("invalid directory `{directory}`: {cause}", directory, cause))]
    #[diagnostic(help("{}", tr!("Specify a directory relative to the repository root, such as lint/rules.")))]
    InvalidDirectory { directory: &'a str, cause: &'static str },
    #[error("{}", tr!("`{path}` is a symlink or a submodule, so its rules would not be loaded", path))]
    #[diagnostic(help("{}", tr!("Replace it with a regular directory, or set `rule_dirs` or `dir` to the target directory.")))]
    LinkedDirectory { path: &'a str },
    #[error("{}", tr!("no finding has the id `{id}`", id))]
    UnknownFindingId {
        id: &'a str,
        #[help]
        suggestion: String,
    },
    #[error("{}", tr!("invalid command id `{id}`", id))]
    #[diagnostic(help("{}", tr!("Use letters, digits, - and _.")))]
    InvalidCommandId { id: &'a str },
    #[error("{}", tr!("`run` is empty"))]
    #[diagnostic(help("{}", tr!("Set `run` to the shell command that verifies the change.")))]
    EmptyRun,
    #[error("{}", tr!("`inputs` is empty, so no change would require this command"))]
    #[diagnostic(help("{}", tr!("Omit `inputs` to include every file.")))]
    EmptyInputs,
    #[error("{}", tr!("invalid path `{path}`: {cause}", path, cause))]
    #[diagnostic(help("{}", tr!("Specify a path relative to the repository root.")))]
    InvalidPath { path: &'a str, cause: &'static str },
    #[error("{}", tr!("invalid timeout `{text}`", text))]
    #[diagnostic(help("{}", tr!("Specify a duration such as 90s, 20m or 1h.")))]
    InvalidTimeout { text: &'a str },
    #[error("{}", tr!("`baseline` requires `results`"))]
    #[diagnostic(help("{}", tr!("Set `results` to the file that the command writes its results to.")))]
    BaselineWithoutResults,
    #[error("{}", tr!("`baseline` must be a file outside `results`"))]
    #[diagnostic(help("{}", tr!("Specify a file to commit, such as evals/baseline.jsonl.")))]
    BaselineInResults,
    #[error("{}", tr!("`{key}` cannot be combined with `{other_key}`", key, other_key))]
    #[diagnostic(help("{}", tr!("Remove `{key}` or `{other_key}`.", key, other_key)))]
    ConflictingKeys { key: &'static str, other_key: &'static str },
    #[error("{}", tr!("`retries` exceeds the limit of {max_count}", max_count))]
    #[diagnostic(help("{}", tr!("Use a small number, such as 1.")))]
    TooManyRetries { max_count: u32 },
    #[error("{}", tr!("`diagnostics` does not name a file"))]
    #[diagnostic(help("{}", tr!("Specify the file that the linter writes, or `-` for its output.")))]
    EmptyDiagnostics,
    #[error("{}", tr!("`coverage` does not name a file or a subdirectory"))]
    #[diagnostic(help("{}", tr!("Specify the report that the command writes, such as coverage.lcov.")))]
    EmptyCoverage,
}

/// An invalid rule definition.
#[derive(Debug, Error, Diagnostic)]
pub(super) enum RuleProblem<'a> {
    #[error("{}", tr!("the rule id `{id}` is already used in {other_file}", id, other_file))]
    #[diagnostic(help("{}", tr!("Choose a different rule id.")))]
    DuplicateId { id: &'a str, other_file: &'a str },
    #[error("{}", tr!("invalid rule id `{id}`: it must not be empty, or contain * , ( or )", id))]
    #[diagnostic(help("{}", tr!("Choose a different rule id.")))]
    InvalidId { id: &'a str },
    #[error("{}", tr!("ids that start with `{prefix}` are reserved for built-in findings", prefix))]
    #[diagnostic(help("{}", tr!("Choose a different rule id.")))]
    ReservedIdPrefix { prefix: &'a str },
    #[error("{}", tr!("unknown verification command `{id}`", id))]
    UnknownCommand {
        id: &'a str,
        #[help]
        suggestion: String,
    },
    #[error("{}", tr!("`paths` is empty, so the rule would check nothing"))]
    #[diagnostic(help("{}", tr!("Omit `paths` to include every file, or set `level = \"off\"`.")))]
    EmptyPaths,
    #[error("{}", tr!("a `{kind}` rule cannot have examples, because it reads more than one file", kind))]
    #[diagnostic(help("{}", tr!("Remove `bad` and `good`, and test the rule with `harness check --all`.")))]
    UnsupportedExamples { kind: &'static str },
    #[error("{}", tr!("`{key}` has no effect in rule `{id}`", key, id))]
    #[diagnostic(help("{}", tr!("`{key}` requires {requirement}.", key, requirement)))]
    IneffectiveKey { id: &'a str, key: &'static str, requirement: &'static str },
    #[error("{}", tr!("rule `{id}` must have exactly one matcher key", id))]
    #[diagnostic(help("{}", tr!("Set one of `grep`, `require`, `pattern`, `forbid_imports`, `must_reach` and `external`.")))]
    AmbiguousKind { id: &'a str },
    #[error("{}", tr!("`pattern` requires `language`"))]
    #[diagnostic(help("{}", tr!("Add the language, for example `language = \"python\"`.")))]
    MissingLanguage,
    #[error("{}", tr!("unknown language `{name}`", name))]
    UnknownLanguage {
        name: &'a str,
        #[help]
        suggestion: String,
    },
    #[error("{}", tr!("invalid pattern `{pattern}`: {cause}", pattern, cause))]
    #[diagnostic(help("{}", tr!("Write one complete expression or statement, with $NAME for one node and $$$NAME for several.")))]
    InvalidSyntaxPattern { pattern: &'a str, cause: String },
    #[error("{}", tr!("the regex is empty"))]
    #[diagnostic(help("{}", tr!("Specify the regex that the rule searches for.")))]
    EmptyRegex,
    #[error("{}", tr!("invalid regex `{regex}`: {cause}", regex, cause))]
    InvalidRegex {
        regex: String,
        cause: String,
        #[help]
        suggestion: String,
    },
    #[error("{}", tr!("rule `{id}`: {}", id, cause))]
    #[diagnostic(help("{}", get_ast_grep_help()))]
    InvalidAstGrepRule { id: &'a str, cause: String },
    #[error("{}", tr!("cannot load a utility rule in this file or another utility file: {cause}", cause))]
    #[diagnostic(help("{}", get_ast_grep_help()))]
    InvalidUtilityRule { cause: String },
}

fn get_ast_grep_help() -> &'static str {
    tr!("This is an ast-grep rule file: https://ast-grep.github.io/reference/yaml.html")
}
