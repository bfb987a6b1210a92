//! ast-grep's rule files, parsed with ast-grep's loader.

use std::error::Error;

use ast_grep_config::{DeserializeEnv, GlobalRules, RuleConfig, SerializableRuleConfig, Severity};
use ast_grep_language::SupportLang;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::problem::RuleProblem;
use super::{ConfigFile, LoadError, PathPatterns, Rule, RuleKind, get_file_name, yaml_recursion};
use crate::i18n::tr;
use crate::report::Level;

/// Utility rules that other files reference with `matches`.
#[derive(Default)]
pub struct SharedUtils {
    pub(super) compiled: GlobalRules,
    /// The serialized rules by id, for comparing two configurations.
    pub definitions: serde_json::Map<String, Value>,
    /// The id and the file path of each utility rule.
    pub files: Vec<(String, String)>,
}

pub(super) fn format_root_cause(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.last().unwrap_or(error).to_string()
}

fn parse_documents<T: DeserializeOwned>(file: &ConfigFile) -> Result<Vec<T>, LoadError> {
    ast_grep_config::from_multiple(&file.text).map_err(|error| {
        let line_number = error.location().map(|location| location.line() as usize);
        file.build_yaml_error(&error.without_snippet().to_string(), line_number)
    })
}

pub(super) fn load_utils(files: &[ConfigFile]) -> Result<SharedUtils, LoadError> {
    let Some(first_file) = files.first() else { return Ok(SharedUtils::default()) };
    let mut utils = Vec::new();
    let mut util_files = Vec::new();
    for file in files {
        for util in parse_documents::<ast_grep_config::SerializableGlobalRule<SupportLang>>(file)? {
            util_files.push((util.id.clone(), file.path.clone()));
            utils.push(util);
        }
    }
    let definitions = utils.iter().map(|util| (util.id.clone(), serde_json::json!(util))).collect();
    let compiled = DeserializeEnv::parse_global_utils(utils).map_err(|error| {
        first_file.locate_problem(None, RuleProblem::InvalidUtilityRule { cause: format_root_cause(&error) })
    })?;
    Ok(SharedUtils { compiled, definitions, files: util_files })
}

pub(super) fn load_file(file: &ConfigFile, utils: &SharedUtils) -> Result<Vec<Rule>, LoadError> {
    let documents: Vec<SerializableRuleConfig<SupportLang>> = parse_documents(file)?;
    let file_stem = get_file_name(&file.path).rsplit_once('.').map_or("", |(stem, _)| stem);
    let document_count = documents.len();
    let mut rules = Vec::with_capacity(document_count);
    let mut offset = 0;
    for (index, mut document) in documents.into_iter().enumerate() {
        if document.id.is_empty() {
            document.id = if document_count > 1 { format!("{file_stem}-{index}") } else { file_stem.to_owned() };
        }
        let id = document.id.clone();
        let id_span = file.find_span(offset, &id);
        if let Some(id_span) = &id_span {
            offset = id_span.start;
        }
        let rule = compile_rule(document, file, offset, utils).map_err(|error| {
            file.locate_problem(id_span, RuleProblem::InvalidAstGrepRule { id: &id, cause: format_root_cause(&*error) })
        })?;
        rules.push(rule);
    }
    Ok(rules)
}

/// Compiles the rule `document`, which starts at `offset` in `file`.
fn compile_rule(
    document: SerializableRuleConfig<SupportLang>,
    file: &ConfigFile,
    offset: usize,
    utils: &SharedUtils,
) -> Result<Rule, Box<dyn Error>> {
    if file.text.contains("matches") {
        yaml_recursion::check_recursion(&serde_json::json!(document), &utils.definitions)?;
    }
    let id = document.id.clone();
    Ok(Rule {
        message: match document.message.trim() {
            "" => tr!("Code matches `{id}`.", id),
            message => message.to_owned(),
        },
        help: document.note.as_deref().map(str::trim).filter(|note| !note.is_empty()).map(str::to_owned),
        url: document.url.clone(),
        level: match document.severity {
            Severity::Error => Level::Block,
            Severity::Off => Level::Off,
            _ => Level::Flag,
        },
        paths: document.files.as_ref().map(|files| compile_globs(&serde_json::json!(files))).transpose()?,
        exclude: compile_globs(&serde_json::json!(document.ignores))?,
        kind: RuleKind::Syntax(vec![RuleConfig::try_from(document, &utils.compiled)?]),
        bad_examples: Vec::new(),
        good_examples: Vec::new(),
        file: file.path.clone(),
        offset,
        id,
    })
}

/// Takes the serialized form of `files` or `ignores`, because ast-grep does not export its glob type.
fn compile_globs(list: &Value) -> Result<PathPatterns, globset::Error> {
    let parse_glob =
        |item: &Value| Some((item.as_str().or(item["glob"].as_str())?.to_owned(), item["caseInsensitive"] == true));
    PathPatterns::from_ast_grep_globs(list.as_array().into_iter().flatten().filter_map(parse_glob).collect())
}
