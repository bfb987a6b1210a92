//! Finds the coverage exclusions that a change adds, so that they cannot hide its code.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::rules::{ExclusionSetting, RULES};
use crate::analysis::SourceCache;
use crate::analysis::changed_code::ChangedSource;
use crate::config::{TextPattern, get_file_name, get_parent_directory, strip_directory_prefix};
use crate::repo::{Change, Result};
use crate::syntax::find_all;

/// A file in `directory` whose `setting` excludes more than in the base.
pub(super) struct AddedSetting<'a> {
    directory: &'a str,
    setting: &'static ExclusionSetting,
}

#[derive(Default)]
pub(super) struct AddedExclusions {
    /// Whether the report may lack statements of the file because of the change.
    pub hides_statements: bool,
    /// The lines that the report may list as executed although they are not.
    pub ignored_lines: BTreeSet<usize>,
}

pub(super) fn find_added_settings<'a>(change: &'a Change, sources: &SourceCache) -> Result<Vec<AddedSetting<'a>>> {
    let mut added_settings = Vec::new();
    for file in &change.files {
        let name = get_file_name(file.get_path());
        for setting in RULES.exclusion_settings.iter().filter(|setting| setting.files.is_match(name)) {
            let Some(new) = sources.get_source(file.new.as_ref())? else { continue };
            let old = sources.get_base_source(file)?;
            if adds_setting_value(setting, old.as_ref().map_or("", |old| &old.text), &new.text) {
                added_settings.push(AddedSetting { directory: get_parent_directory(file.get_path()), setting });
            }
        }
    }
    Ok(added_settings)
}

fn adds_setting_value(setting: &ExclusionSetting, old_text: &str, new_text: &str) -> bool {
    let pattern = TextPattern::new_built_in(setting.regex.clone(), Vec::new(), true);
    let [old_lines, new_lines] = [old_text, new_text].map(|text| {
        let lines = find_all(&pattern, text).into_iter().flat_map(|span| text[span].lines());
        lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).collect::<HashSet<_>>()
    });
    !new_lines.is_subset(&old_lines)
}

pub(super) fn find_added_exclusions(changed: &ChangedSource, settings: &[AddedSetting<'_>]) -> AddedExclusions {
    let path = &changed.source.path;
    let hides_statements = settings.iter().any(|added| {
        added.setting.extensions.is_match(path)
            && (added.directory.is_empty() || strip_directory_prefix(path, added.directory).is_some())
    });
    let mut exclusions = AddedExclusions { hides_statements, ignored_lines: BTreeSet::new() };

    let old_lines: Vec<&str> = changed.base_source.iter().flat_map(|old| old.text.lines()).map(str::trim).collect();
    let mut old_pragma_counts: HashMap<_, usize> = HashMap::new();
    for (_, key) in list_pragmas(&old_lines) {
        *old_pragma_counts.entry(key).or_default() += 1;
    }
    let new_lines: Vec<&str> = changed.source.text.lines().map(str::trim).collect();
    for (index, key) in list_pragmas(&new_lines) {
        match old_pragma_counts.get_mut(&key) {
            Some(count) if *count > 0 => *count -= 1,
            _ => {
                exclusions.hides_statements = true;
                exclusions.ignored_lines.extend(index + 1..=find_last_ignored_line(&new_lines, index));
            }
        }
    }
    exclusions
}

/// Lists the index of each line with a pragma. Its key is that line, and the next one if the pragma stands alone.
fn list_pragmas<'t>(lines: &[&'t str]) -> Vec<(usize, [&'t str; 2])> {
    let indexes = (0..lines.len()).filter(|&index| RULES.exclusion_pragma.regex.is_match(lines[index]));
    indexes
        .map(|index| {
            let next_line = lines.get(index + 1).filter(|_| is_standalone_pragma(lines[index]));
            (index, [lines[index], next_line.copied().unwrap_or_default()])
        })
        .collect()
}

fn is_standalone_pragma(line: &str) -> bool {
    line.starts_with(['/', '#', '@', '[', '*'])
}

/// Returns the last 1-based line that c8 reports as executed because of the pragma at `index`, or 0 if there is none.
fn find_last_ignored_line(lines: &[&str], index: usize) -> usize {
    let pragmas = &RULES.executed_pragmas;
    let line = lines[index];
    if pragmas.start.is_match(line) {
        return (index..lines.len())
            .find(|&stop| pragmas.stop.is_match(lines[stop]))
            .map_or(lines.len(), |stop| stop + 1);
    }
    let Some(pattern) = pragmas.next.get_pattern() else { return 0 };
    let Some(captures) = pattern.get_regex().captures_iter(line).next() else { return 0 };
    let line_count = match captures.get_group(1) {
        Some(span) => line[span.range()].parse().unwrap_or(usize::MAX),
        None => usize::from(is_standalone_pragma(line)),
    };
    (index + 1).saturating_add(line_count).min(lines.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pragma_examples_match() {
        for example in &RULES.exclusion_pragma.examples {
            assert!(RULES.exclusion_pragma.regex.is_match(example), "{example}");
        }
    }

    #[test]
    fn only_a_new_value_of_a_setting_is_an_added_exclusion() {
        let setting = &RULES.exclusion_settings[0];
        let old_text = "[tool.coverage.report]\nexclude_also = [\n  \"@overload\",\n]\n\n[tool.ruff]\nfix = true\n";
        assert!(adds_setting_value(setting, "", old_text));
        assert!(adds_setting_value(setting, old_text, &old_text.replace("\n]", "\n  \"raise\",\n]")));
        assert!(!adds_setting_value(setting, old_text, &old_text.replace("true", "false")));
        assert!(!adds_setting_value(setting, old_text, ""));
    }

    #[test]
    fn c8_pragmas_apply_to_a_line_range() {
        let lines =
            ["/* c8 ignore next 2 */", "/* v8 ignore start */", "f(); /* c8 ignore next */", "/* v8 ignore stop */"];
        assert_eq!([0, 1, 2, 3].map(|index| find_last_ignored_line(&lines, index)), [3, 4, 3, 0]);
    }
}
