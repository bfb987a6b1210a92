//! Reads harness.toml and the rule directories of one snapshot.

use std::collections::{BTreeMap, HashMap};
use std::mem::take;
use std::path::Path;

use rayon::prelude::*;
use serde::Deserialize;

use super::command::{RawPolicy, RawVerifyCommand};
use super::problem::{RuleProblem, SettingProblem};
use super::spanned::{Spanned, SpannedStrings, compile_path_patterns};
use super::toml_rules::{self, RawRule};
use super::yaml_rules::{self, SharedUtils};
use super::{
    AllowEntry, Config, ConfigFile, ConfigLayout, FileRole, LoadError, MAX_CONFIG_FILE_BYTES, PatternAnchor, Rule,
    RuleKind, RulePack, catalog, detect_language, has_extension, normalize_relative_path,
};
use crate::i18n::{Locale, tr};
use crate::repo::{FileEntry, FileKind, ROOT_FILE, Repo, Snapshot};
use crate::report::Level;
use crate::util::text;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct RawConfig {
    #[serde(rename = "version")]
    _version: Option<i64>,
    /// The language of messages.
    #[serde(rename = "lang")]
    _lang: Option<Locale>,
    /// The directory that contains the spec, rules and contracts.
    dir: Option<Spanned<String>>,
    /// The enabled built-in packs. The default is every pack except for `security`.
    packs: Option<Vec<RulePack>>,
    /// The verbosity that the skills request from an agent.
    #[serde(default)]
    commentary: super::Commentary,
    /// Files that no rule or pack reads.
    #[serde(default)]
    exclude: SpannedStrings,
    /// The test file patterns. The default is each ecosystem's conventions.
    tests: Option<SpannedStrings>,
    #[serde(default)]
    policy: RawPolicy,
    /// The commands that must pass on the content being checked, by id.
    #[serde(default)]
    verify: BTreeMap<Spanned<String>, RawVerifyCommand>,
    /// Additional directories of rule files.
    #[serde(default)]
    rule_dirs: SpannedStrings,
    /// Directories of ast-grep's shared utility rules.
    #[serde(default)]
    util_dirs: SpannedStrings,
    /// Levels by id, or by a prefix such as `secrets/*`.
    #[serde(default)]
    levels: BTreeMap<Spanned<String>, Level>,
    /// Waivers for entire files and directories.
    #[serde(default)]
    allow: Vec<RawAllowEntry>,
    #[serde(default)]
    rule: Vec<RawRule>,
    #[serde(default)]
    runner: super::runner::RunnerSettings,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "StoredAllow")]
struct RawAllowEntry {
    rule: Spanned<String>,
    paths: Option<SpannedStrings>,
    #[serde(default)]
    reason: String,
}

impl RawAllowEntry {
    fn compile_entry(self, file: &ConfigFile) -> Result<AllowEntry, LoadError> {
        Ok(AllowEntry {
            paths: self.paths.map(|paths| compile_path_patterns(file, &paths, PatternAnchor::Root)).transpose()?,
            reason: self.reason.trim().to_owned(),
            offset: self.rule.span().start,
            rule: self.rule.into_inner(),
        })
    }
}

pub fn generate_config_schema() -> schemars::Schema {
    let mut schema = schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<RawConfig>();
    schema.insert("title".into(), ROOT_FILE.into());
    schema
}

/// Reads `lang` from the harness.toml at or above `directory`. The locale is needed before any error is printed, so
/// this function ignores errors in the file, and [`Config::from_snapshot`] reports them.
pub fn read_configured_locale(directory: Option<&Path>) -> Option<Locale> {
    #[derive(Deserialize)]
    struct LocaleSetting {
        lang: Option<Locale>,
    }
    let start_directory = std::path::absolute(directory.unwrap_or(Path::new("."))).ok()?;
    let find_ancestor_with = |name| start_directory.ancestors().find(|ancestor| ancestor.join(name).exists());
    let path = find_ancestor_with(".git").or_else(|| find_ancestor_with(ROOT_FILE))?.join(ROOT_FILE);
    let metadata = path.symlink_metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_CONFIG_FILE_BYTES as u64 {
        return None;
    }
    let text = text::decode_text(&std::fs::read(path).ok()?);
    let mut top_level_lines = text.lines().take_while(|line| !line.starts_with('['));
    let lang_line = top_level_lines.find(|line| line.trim_start().starts_with("lang"))?;
    toml::from_str::<LocaleSetting>(lang_line).ok()?.lang
}

impl Config {
    /// Loads the configuration of `snapshot`. Returns the defaults if it has no harness.toml.
    pub fn from_snapshot(snapshot: &Snapshot) -> Result<Self, LoadError> {
        let Some(entry) = snapshot.get(ROOT_FILE) else {
            check_root_file_case(snapshot)?;
            return Ok(Self::default());
        };
        let root_file = ConfigFile::from_entry(snapshot, entry)?;
        let settings: RawConfig = root_file.parse_toml()?;
        let mut layout = build_layout(snapshot, &root_file, &settings)?;

        let rule_entries = list_rule_entries(snapshot, &layout, &root_file)?;
        let read_files = |roles: &[FileRole]| -> Result<Vec<ConfigFile>, LoadError> {
            rule_entries
                .values()
                .filter(|entry| layout.get_role(&entry.path).is_some_and(|role| roles.contains(&role)))
                .map(|entry| ConfigFile::from_entry(snapshot, entry))
                .collect()
        };
        let utils = yaml_rules::load_utils(&read_files(&[FileRole::YamlUtils])?)?;
        let rule_files = read_files(&[FileRole::TomlRules, FileRole::YamlRules])?;
        let rules = compile_rules(settings.rule, &root_file, &rule_files, &layout, &utils)?;

        let mut commands = settings
            .verify
            .into_iter()
            .map(|(id, raw_command)| raw_command.compile_command(&id, &root_file))
            .collect::<Result<Vec<_>, _>>()?;
        commands.sort_by_key(|command| command.offset);
        layout.baselines = commands.iter().filter_map(|command| command.baseline.clone()).collect();
        let mut config = Self {
            layout,
            commands,
            tests: settings
                .tests
                .map(|tests| compile_path_patterns(&root_file, &tests, PatternAnchor::Anywhere))
                .transpose()?,
            policy: settings.policy.compile_policy(&root_file)?,
            commentary: settings.commentary,
            packs: settings.packs.unwrap_or_else(|| RulePack::DEFAULT.into()),
            exclude: compile_path_patterns(&root_file, &settings.exclude, PatternAnchor::Root)?,
            levels: settings.levels.iter().map(|(id, level)| (id.get_ref().clone(), *level)).collect(),
            allows: settings
                .allow
                .into_iter()
                .map(|entry| entry.compile_entry(&root_file))
                .collect::<Result<_, _>>()?,
            rules,
            utils,
            runner: settings.runner,
        };
        check_rule_ids(&config.rules, &root_file, &rule_files)?;
        config.add_external_rule_inputs(&root_file, &rule_files)?;
        for pattern in settings.levels.keys() {
            config.check_level_pattern(pattern, &root_file)?;
        }
        Ok(config)
    }

    /// Adds the paths of each `external` rule to the inputs of the command that verifies it.
    fn add_external_rule_inputs(&mut self, root_file: &ConfigFile, rule_files: &[ConfigFile]) -> Result<(), LoadError> {
        for rule in &self.rules {
            let RuleKind::External { verify: Some(id), .. } = &rule.kind else { continue };
            let Some(command) = self.commands.iter_mut().find(|command| command.id == *id) else {
                let command_ids = self.commands.iter().map(|command| command.id.as_str());
                let fallback_help = tr!("Add a [verify.ID] table for it to harness.toml.");
                let suggestion = text::suggest_correction(id, command_ids, fallback_help);
                let file = find_defining_file(rule, root_file, rule_files);
                let span = file.find_span(rule.offset, "verify");
                return Err(file.locate_problem(span, RuleProblem::UnknownCommand { id, suggestion }));
            };
            match &rule.paths {
                Some(paths) => command.external_rule_paths.push(paths.clone()),
                None => command.inputs = None,
            }
        }
        Ok(())
    }

    /// Rejects a key of `[levels]` that matches no finding id.
    fn check_level_pattern(&self, pattern: &Spanned<String>, root_file: &ConfigFile) -> Result<(), LoadError> {
        let id = pattern.get_ref();
        if self.has_matching_id(id) {
            return Ok(());
        }
        let fallback_help = tr!("`harness rules list` shows every id.");
        let suggestion = text::suggest_correction(id, self.list_finding_ids(), fallback_help);
        Err(root_file.locate_problem(pattern.span(), SettingProblem::UnknownFindingId { id, suggestion }))
    }
}

impl ConfigLayout {
    /// Reads the layout from harness.toml, without listing the repository or loading any rule.
    pub fn from_disk(repo: &Repo) -> Result<Self, LoadError> {
        let snapshot = repo.load_disk_snapshot(&[ROOT_FILE]);
        let Some(entry) = snapshot.get(ROOT_FILE) else { return Ok(Self::default()) };
        let root_file = ConfigFile::from_entry(&snapshot, entry)?;
        let mut settings: RawConfig = root_file.parse_toml()?;
        // The snapshot contains only harness.toml, so `build_layout` would reject these directories as empty.
        let rule_dirs = normalize_valid_paths(take(&mut settings.rule_dirs));
        let util_dirs = normalize_valid_paths(take(&mut settings.util_dirs));
        let layout = build_layout(&snapshot, &root_file, &settings)?;
        let baselines = normalize_valid_paths(settings.verify.into_values().filter_map(|command| command.baseline));
        Ok(Self { rule_dirs, util_dirs, baselines, ..layout })
    }
}

fn normalize_valid_paths(paths: impl IntoIterator<Item = Spanned<String>>) -> Vec<String> {
    paths.into_iter().filter_map(|path| normalize_relative_path(path.get_ref()).ok()).collect()
}

/// Rejects a file such as `Harness.toml`. `snapshot` must not contain harness.toml.
fn check_root_file_case(snapshot: &Snapshot) -> Result<(), LoadError> {
    match snapshot.get_entries().iter().find(|entry| entry.path.eq_ignore_ascii_case(ROOT_FILE)) {
        Some(entry) => Err(ConfigFile::without_text(&entry.path).locate_problem(None, SettingProblem::FileNameCase)),
        None => Ok(()),
    }
}

/// Lists the files in the rule and utility directories, by path.
fn list_rule_entries<'a>(
    snapshot: &'a Snapshot,
    layout: &ConfigLayout,
    root_file: &ConfigFile,
) -> Result<BTreeMap<&'a str, &'a FileEntry>, LoadError> {
    let mut entries = BTreeMap::new();
    for directory in layout.list_rule_directories() {
        entries.extend(snapshot.list_entries_under(&directory).iter().map(|entry| (entry.path.as_str(), entry)));
    }
    if let Some(symlink) = entries.values().find(|entry| may_link_to_directory(entry)) {
        return Err(root_file.locate_problem(None, SettingProblem::LinkedDirectory { path: &symlink.path }));
    }
    Ok(entries)
}

/// Compiles the `inline_rules` of harness.toml and the rules of `rule_files` in parallel.
fn compile_rules(
    inline_rules: Vec<RawRule>,
    root_file: &ConfigFile,
    rule_files: &[ConfigFile],
    layout: &ConfigLayout,
    utils: &SharedUtils,
) -> Result<Vec<Rule>, LoadError> {
    let load_rule_file = |file: &ConfigFile| match layout.get_role(&file.path) {
        Some(FileRole::TomlRules) => toml_rules::load_file(file),
        _ => yaml_rules::load_file(file, utils),
    };
    let (inline_results, file_results): (Vec<_>, Vec<_>) = rayon::join(
        || inline_rules.into_par_iter().map(|raw_rule| raw_rule.compile_rule(root_file)).collect(),
        || rule_files.par_iter().map(load_rule_file).collect(),
    );
    // The results are inspected in order, so that the same error is reported at any thread count.
    let mut rules = inline_results.into_iter().collect::<Result<Vec<_>, _>>()?;
    for file_result in file_results {
        rules.extend(file_result?);
    }
    Ok(rules)
}

/// A directory name may contain a dot, as in `rules.d`, so only a known file extension shows that a symlink is a file.
fn may_link_to_directory(entry: &FileEntry) -> bool {
    match entry.kind {
        FileKind::File | FileKind::Executable => false,
        FileKind::Symlink => detect_language(&entry.path).is_none() && !has_extension(&entry.path, &["toml", "txt"]),
        FileKind::Submodule => true,
    }
}

fn build_layout(snapshot: &Snapshot, root_file: &ConfigFile, settings: &RawConfig) -> Result<ConfigLayout, LoadError> {
    let dir = match &settings.dir {
        Some(directory) => parse_directory(root_file, directory)?,
        None => ConfigLayout::default().dir,
    };
    let rules_directory = format!("{dir}/rules");
    let contracts_directory = format!("{dir}/contracts");
    let ancestors = dir.match_indices('/').map(|(offset, _)| &dir[..offset]);
    let directories = ancestors.chain([dir.as_str(), &rules_directory, &contracts_directory]);
    if let Some(symlink) = directories.filter_map(|path| snapshot.get(path)).find(|entry| !entry.is_file()) {
        return Err(root_file.locate_problem(None, SettingProblem::LinkedDirectory { path: &symlink.path }));
    }
    Ok(ConfigLayout {
        has_root_file: true,
        dir,
        baselines: Vec::new(),
        rule_dirs: parse_rule_directories(snapshot, root_file, &settings.rule_dirs)?,
        util_dirs: parse_rule_directories(snapshot, root_file, &settings.util_dirs)?,
    })
}

fn parse_directory(root_file: &ConfigFile, directory: &Spanned<String>) -> Result<String, LoadError> {
    let cause = match normalize_relative_path(directory.get_ref()) {
        Ok(path) if path.is_empty() => tr!("it must not be the repository root"),
        Ok(path) => return Ok(path),
        Err(cause) => cause,
    };
    Err(build_directory_error(root_file, directory, cause))
}

/// Rejects an empty directory, because a typo in its name would silently disable all of its rules.
fn parse_rule_directories(
    snapshot: &Snapshot,
    root_file: &ConfigFile,
    directories: &SpannedStrings,
) -> Result<Vec<String>, LoadError> {
    let mut paths = Vec::new();
    for directory in directories {
        let path = parse_directory(root_file, directory)?;
        if snapshot.list_entries_under(&path).is_empty() {
            let cause = tr!("it contains no file of this repository (symlinks and submodules are not followed)");
            return Err(build_directory_error(root_file, directory, cause));
        }
        paths.push(path);
    }
    Ok(paths)
}

fn build_directory_error(root_file: &ConfigFile, directory: &Spanned<String>, cause: &'static str) -> LoadError {
    root_file
        .locate_problem(directory.span(), SettingProblem::InvalidDirectory { directory: directory.get_ref(), cause })
}

fn find_defining_file<'a>(rule: &Rule, root_file: &'a ConfigFile, rule_files: &'a [ConfigFile]) -> &'a ConfigFile {
    rule_files.iter().find(|file| file.path == rule.file).unwrap_or(root_file)
}

fn check_rule_ids(rules: &[Rule], root_file: &ConfigFile, rule_files: &[ConfigFile]) -> Result<(), LoadError> {
    let mut file_by_id: HashMap<&str, &str> = HashMap::new();
    for rule in rules {
        let id = rule.id.as_str();
        let problem = if let Some(other_file) = file_by_id.insert(id, &rule.file) {
            RuleProblem::DuplicateId { id, other_file }
        } else if id.trim().is_empty()
            || id.contains(|character: char| character.is_control() || "*,()".contains(character))
        {
            RuleProblem::InvalidId { id }
        } else if let Some(prefix) = find_reserved_prefix(id) {
            RuleProblem::ReservedIdPrefix { prefix }
        } else {
            continue;
        };
        let file = find_defining_file(rule, root_file, rule_files);
        return Err(file.locate_problem(file.find_span(rule.offset, id), problem));
    }
    Ok(())
}

/// Returns the start of `id` through its first slash, if a built-in finding has that prefix.
fn find_reserved_prefix(id: &str) -> Option<&str> {
    let prefix = &id[..=id.find('/')?];
    catalog::list_ids().any(|built_in_id| built_in_id.starts_with(prefix)).then_some(prefix)
}
