//! Describes how the head configuration is looser than the base configuration, and how contract terms differ.

use crate::config::{Config, Contract, PathPatterns, Rule, VerifyCommand, catalog, secrets, subtract_tasks};
use crate::i18n::tr;
use crate::repo::ROOT_FILE;
use crate::report::Level;

const MAX_LISTED_ID_COUNT: usize = 5;

pub(super) struct ConfigLoosening {
    /// The file that defines the loosened rule or setting.
    pub file: String,
    pub description: String,
}

pub(super) fn diff_configs(base: &Config, head: &Config) -> Vec<ConfigLoosening> {
    let mut loosenings = Vec::new();
    for description in diff_settings(base, head) {
        loosenings.push(ConfigLoosening { file: ROOT_FILE.to_owned(), description });
    }
    for base_rule in base.rules.iter().filter(|rule| base.get_effective_level(&rule.id, rule.level) != Level::Off) {
        let file = &head.find_rule(&base_rule.id).unwrap_or(base_rule).file;
        for description in diff_rule(base, base_rule, head) {
            loosenings.push(ConfigLoosening { file: file.clone(), description });
        }
    }
    for (id, file) in &base.utils.files {
        if base.utils.definitions.get(id) != head.utils.definitions.get(id) {
            let description = tr!("Utility rule `{id}` changed, so rules that use it may report fewer findings.", id);
            loosenings.push(ConfigLoosening { file: file.clone(), description });
        }
    }
    loosenings
}

/// Returns `None` if `items` is empty.
fn format_quoted_list(items: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let quoted_items: Vec<String> = items.into_iter().map(|item| format!("`{}`", item.as_ref())).collect();
    (!quoted_items.is_empty()).then(|| quoted_items.join(", "))
}

/// Lists the patterns through which `wider` may match a path that `narrower` does not.
fn describe_added_patterns(wider: &PathPatterns, narrower: &PathPatterns) -> Option<String> {
    let added_patterns = wider.list_patterns_not_in(narrower).filter(|pattern| !pattern.starts_with('!'));
    let removed_negations = narrower.list_patterns_not_in(wider).filter_map(|pattern| pattern.strip_prefix('!'));
    let mut patterns: Vec<&str> = added_patterns.chain(removed_negations).collect();
    // A later pattern overrides an earlier one, so reordering may disable a negated pattern.
    let is_reordered = wider != narrower
        && wider.list_patterns_not_in(narrower).chain(narrower.list_patterns_not_in(wider)).next().is_none();
    if is_reordered {
        patterns.extend(wider.sources.iter().filter_map(|pattern| pattern.strip_prefix('!')));
    }
    format_quoted_list(patterns)
}

fn diff_settings(base: &Config, head: &Config) -> Vec<String> {
    let mut descriptions = Vec::new();
    for pack in base.packs.iter().filter(|pack| !head.packs.contains(pack)) {
        descriptions.push(tr!("The `{}` pack was disabled.", pack.as_str()));
    }
    if let Some(paths) = describe_added_patterns(&head.exclude, &base.exclude) {
        descriptions.push(tr!("`exclude` now skips {paths}.", paths));
    }
    for entry in &head.allows {
        if base.allows.iter().any(|base_entry| base_entry.is_equivalent_to(entry)) {
            continue;
        }
        let paths = entry.paths.as_ref().and_then(|patterns| format_quoted_list(&patterns.sources));
        descriptions.push(tr!("`{}` is now allowed in {}.", entry.rule, paths.as_deref().unwrap_or(tr!("every file"))));
    }
    descriptions.extend(diff_policy(base, head));
    for base_command in &base.commands {
        descriptions.extend(diff_command(base_command, &head.commands));
    }
    if base.runner != head.runner {
        descriptions.push(tr!("`[runner]` changed, so unattended jobs may be checked less strictly.").into());
    }
    if base.levels != head.levels {
        descriptions.extend(diff_built_in_levels(base, head));
    }
    descriptions
}

/// Returns one description for the built-in findings that were lowered to Off, and one for those lowered to Flag.
fn diff_built_in_levels(base: &Config, head: &Config) -> Vec<String> {
    let catalog_levels = catalog::list_definitions().iter().map(|definition| (&definition.id, definition.level));
    let secret_levels = secrets::get_formats().iter().map(|format| (&format.id, format.level));
    // The ids of a linter's diagnostics are not known in advance, so the patterns that match them are compared.
    let patterns = base.levels.keys().chain(head.levels.keys().filter(|pattern| !base.levels.contains_key(*pattern)));
    let lint_patterns = patterns.filter(|pattern| base.list_matching_linters(pattern).next().is_some());
    let lint_levels = lint_patterns.flat_map(|pattern| [(pattern, Level::Block), (pattern, Level::Flag)]);
    let mut lowered_levels: Vec<(&String, Level)> = Vec::new();
    for (id, default_level) in catalog_levels.chain(secret_levels).chain(lint_levels) {
        let head_level = head.get_configured_level(id, default_level);
        if head_level < base.get_effective_level(id, default_level) && !lowered_levels.contains(&(id, head_level)) {
            lowered_levels.push((id, head_level));
        }
    }
    let mut descriptions = Vec::new();
    for level in [Level::Off, Level::Flag] {
        let lowered_ids: Vec<&String> =
            lowered_levels.iter().filter(|(_, head_level)| *head_level == level).map(|(id, _)| *id).collect();
        let Some(ids) = format_quoted_list(lowered_ids.iter().take(MAX_LISTED_ID_COUNT)) else { continue };
        let omitted_count = lowered_ids.len().saturating_sub(MAX_LISTED_ID_COUNT);
        let suffix = if omitted_count > 0 { tr!(" and {} more", omitted_count) } else { String::new() };
        descriptions.push(tr!("Lowered to {}: {ids}{suffix}.", level.as_str(), ids, suffix));
    }
    descriptions
}

fn diff_rule(base: &Config, base_rule: &Rule, head: &Config) -> Vec<String> {
    let id = &base_rule.id;
    let Some(head_rule) = head.find_rule(id) else { return vec![tr!("Rule `{id}` was removed.", id)] };
    let mut descriptions = Vec::new();
    let base_level = base.get_effective_level(id, base_rule.level);
    let head_level = head.get_effective_level(id, head_rule.level);
    if head_level < base_level {
        descriptions.push(tr!("Rule `{id}` was lowered from {} to {}.", id, base_level.as_str(), head_level.as_str()));
    }
    if base_rule.kind.serialize_definition() != head_rule.kind.serialize_definition() {
        descriptions.push(tr!("The definition of rule `{id}` changed, so it may report fewer findings.", id));
    }
    match (&base_rule.paths, &head_rule.paths) {
        (Some(base_paths), Some(head_paths)) => {
            if let Some(paths) = describe_added_patterns(base_paths, head_paths) {
                descriptions.push(tr!("Rule `{id}` no longer lists {paths}.", id, paths));
            }
        }
        (None, Some(head_paths)) => {
            descriptions.push(tr!("Rule `{id}` now covers only {}.", id, head_paths.sources.join(", ")));
        }
        (_, None) => {}
    }
    if let Some(paths) = describe_added_patterns(&head_rule.exclude, &base_rule.exclude) {
        descriptions.push(tr!("Rule `{id}` now skips {paths}.", id, paths));
    }
    descriptions
}

/// Describes the additional paths that the allowlist `key` permits. `None` permits every path.
fn diff_allowlist(key: &str, base: Option<&PathPatterns>, head: Option<&PathPatterns>) -> Option<String> {
    let base = base?;
    let Some(head) = head else { return Some(tr!("`{key}` was removed, so any path is allowed.", key)) };
    describe_added_patterns(head, base).map(|paths| tr!("`{key}` now allows {paths}.", key, paths))
}

fn diff_policy(base: &Config, head: &Config) -> Vec<String> {
    let mut descriptions = Vec::new();
    if let Some(paths) = describe_added_patterns(&base.policy.protected, &head.policy.protected) {
        descriptions.push(tr!("`protected` no longer lists {paths}.", paths));
    }
    if let Some(description) =
        diff_allowlist("write_roots", base.policy.write_roots.as_ref(), head.policy.write_roots.as_ref())
    {
        descriptions.push(description);
    }
    if base.policy.require_contract && !head.policy.require_contract {
        descriptions.push(tr!("A contract is no longer required.").into());
    }
    if base.layout.has_root_file && base.tests != head.tests {
        descriptions.push(tr!("`tests` changed, so fewer files may count as tests.").into());
    }
    if base.layout.has_root_file && head.layout.has_root_file && base.layout.dir != head.layout.dir {
        descriptions.push(tr!("`dir` changed, so the files in {}/ are no longer read.", base.layout.dir));
    }
    descriptions
}

/// Compares `base` with the head command that has the same key, or else the same id.
fn diff_command(base: &VerifyCommand, head_commands: &[VerifyCommand]) -> Vec<String> {
    let id = base.format_check_id();
    let base_key = base.compute_key();
    let key_match = head_commands.iter().find(|command| command.compute_key() == base_key);
    let Some(head) = key_match.or_else(|| head_commands.iter().find(|command| command.id == base.id)) else {
        return vec![tr!("`{id}` was removed.", id)];
    };
    let mut descriptions = Vec::new();
    if head.run != base.run {
        descriptions.push(tr!("`{id}` now runs `{}` instead of `{}`.", id, head.run, base.run));
    } else if head.diagnostics != base.diagnostics {
        descriptions.push(tr!("The `diagnostics` of `{id}` changed.", id));
    } else if key_match.is_none() {
        descriptions.push(tr!("The `cwd` or `results` of `{id}` changed.", id));
    }
    match (&base.baseline, &head.baseline) {
        (None, Some(path)) => descriptions.push(tr!("`{id}` may now fail the cases that fail in {path}.", id, path)),
        (Some(path), head_path) if head_path.as_ref() != Some(path) => {
            descriptions.push(tr!("`{id}` is no longer compared with {path}.", id, path));
        }
        _ => {}
    }
    if base.prove && !head.prove {
        descriptions.push(tr!("`{id}` no longer sets `prove`.", id));
    }
    if base.coverage.is_some() && head.coverage != base.coverage {
        descriptions.push(tr!("The `coverage` of `{id}` changed or was removed.", id));
    }
    if base.mutate && !head.mutate {
        descriptions.push(tr!("`{id}` no longer sets `mutate`.", id));
    } else if base.mutate && head.mutation_timeout < base.mutation_timeout {
        descriptions.push(tr!("The `mutation_timeout` of `{id}` decreased.", id));
    }
    if head.retries > base.retries {
        descriptions.push(tr!("The `retries` of `{id}` increased from {} to {}.", id, base.retries, head.retries));
    }
    match (&base.inputs, &head.inputs) {
        (Some(base_inputs), Some(head_inputs)) => {
            if let Some(paths) = describe_added_patterns(base_inputs, head_inputs) {
                descriptions.push(tr!("`{id}` no longer lists {paths} as an input.", id, paths));
            }
        }
        (None, Some(head_inputs)) => {
            descriptions.push(tr!("`{id}` is now required only for {}.", id, head_inputs.sources.join(", ")));
        }
        (_, None) => {}
    }
    descriptions
}

/// Describes each difference in terms. Checkboxes, prose and a status that advances towards `done` are not terms.
pub(super) fn diff_contract_terms(base: &Contract, head: &Contract) -> Vec<String> {
    let mut descriptions = Vec::new();
    if head.status < base.status {
        descriptions.push(tr!("The status changed from {} to {}.", base.status.as_str(), head.status.as_str()));
    }
    for ((key, base_values), (_, head_values)) in base.list_terms().into_iter().zip(head.list_terms()) {
        if base_values != head_values {
            descriptions.push(describe_changed_term(key, &base_values, &head_values));
        }
    }
    // Starting a contract sets its first branch, which is not a change of terms.
    if base.branch.is_some() && base.branch != head.branch {
        descriptions.push(describe_changed_term("branch", base.branch.as_slice(), head.branch.as_slice()));
    }
    for task in subtract_tasks(base.get_tasks(), head.get_tasks()) {
        descriptions.push(tr!("Task removed: {}", task.text));
    }
    for task in subtract_tasks(head.get_tasks(), base.get_tasks()) {
        descriptions.push(tr!("Task added: {}", task.text));
    }
    descriptions
}

fn describe_changed_term(key: &str, base_values: &[String], head_values: &[String]) -> String {
    let format_values = |values: &[String]| format_quoted_list(values).unwrap_or_else(|| tr!("nothing").into());
    tr!("`{key}` changed from {} to {}.", key, format_values(base_values), format_values(head_values))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{ConfigFile, PatternAnchor, RulePack};

    fn compile_patterns(patterns: &[&str]) -> PathPatterns {
        PathPatterns::new(patterns.iter().map(ToString::to_string).collect(), PatternAnchor::Anywhere).unwrap()
    }

    fn list_descriptions(base: &Config, head: &Config) -> Vec<String> {
        diff_configs(base, head).into_iter().map(|loosening| loosening.description).collect()
    }

    fn parse_contract(front_matter: &str, tasks: &str) -> Contract {
        let text = format!("---\ntitle: Export\n{front_matter}\n---\n\n{tasks}\n");
        Contract::from_file(ConfigFile { path: "harness/contracts/export.md".into(), text }).unwrap()
    }

    #[test]
    fn added_exclusion_is_a_loosening_and_its_removal_is_not() {
        let config = Config { exclude: compile_patterns(&["vendor/"]), ..Config::default() };
        assert_eq!(list_descriptions(&Config::default(), &config), ["`exclude` now skips `vendor/`."]);
        assert!(list_descriptions(&config, &Config::default()).is_empty());
    }

    #[test]
    fn removed_or_reordered_negation_widens_the_patterns() {
        let narrower = compile_patterns(&["*.js", "!app.js"]);
        for wider in [compile_patterns(&["*.js"]), compile_patterns(&["!app.js", "*.js"])] {
            assert_eq!(describe_added_patterns(&wider, &narrower).as_deref(), Some("`app.js`"));
        }
        assert_eq!(describe_added_patterns(&narrower, &compile_patterns(&["*.js"])), None);
    }

    #[test]
    fn disabled_pack_is_a_loosening() {
        let mut head = Config::default();
        head.packs.retain(|pack| *pack != RulePack::Secrets);
        assert_eq!(list_descriptions(&Config::default(), &head), ["The `secrets` pack was disabled."]);
    }

    #[test]
    fn only_lowered_levels_are_listed() {
        let mut head = Config::default();
        head.levels.insert(catalog::EVIDENCE_FAILED.to_string(), Level::Flag);
        head.levels.insert(catalog::HARNESS_CHANGED.to_string(), Level::Block);
        assert_eq!(list_descriptions(&Config::default(), &head), ["Lowered to flag: `evidence/failed`."]);
    }

    #[test]
    fn removing_an_allowlist_is_a_loosening_and_adding_one_is_not() {
        let roots = compile_patterns(&["src/"]);
        assert!(diff_allowlist("write_roots", Some(&roots), None).is_some());
        assert_eq!(diff_allowlist("write_roots", None, Some(&roots)), None);
    }

    #[test]
    fn starting_a_contract_and_completing_a_task_changes_no_term() {
        let base = parse_contract("", "- [ ] Add the serializer");
        let head = parse_contract("branch: export", "- [x] Add the serializer");
        assert!(diff_contract_terms(&base, &head).is_empty());
    }

    #[test]
    fn changed_branch_and_removed_task_are_described() {
        let base = parse_contract("branch: export", "- [ ] Add the serializer");
        let head = parse_contract("branch: other", "");
        assert_eq!(
            diff_contract_terms(&base, &head),
            ["`branch` changed from `export` to `other`.", "Task removed: Add the serializer"]
        );
    }
}
