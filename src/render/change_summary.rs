//! The change summary, as lines for a terminal and as lists for Markdown.

use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use super::TextStyler;
use super::markdown_text::{format_inline_code, write_nested_list};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::report::{ChangeKind, ChangeSummary, ChangedDependency, ChangedFile, ChangedTest};
use crate::util::text::{escape_hidden_chars, format_count, outln};

/// A terminal line has no further item if that would make its items longer than this.
const MAX_TERMINAL_ITEMS_WIDTH: usize = 100;

/// The limits and markup of one output format.
struct SummaryStyle {
    max_item_count: usize,
    /// Formats a path, a name or a version from the repository.
    format_text: fn(&str) -> String,
    /// Whether a test or a dependency is followed by the path of its file.
    shows_locations: bool,
}

const TERMINAL_STYLE: SummaryStyle = SummaryStyle {
    max_item_count: 3,
    format_text: |text| escape_hidden_chars(&Redacted::new(text).truncate(MAX_TERMINAL_ITEMS_WIDTH)).into_owned(),
    shows_locations: false,
};

const MARKDOWN_STYLE: SummaryStyle = SummaryStyle {
    max_item_count: 20,
    format_text: |text| format_inline_code(&Redacted::new(text).truncate(200)),
    shows_locations: true,
};

/// One list of the summary.
struct SummaryList {
    label: &'static str,
    /// The formatted items, up to `SummaryStyle::max_item_count`.
    items: Vec<String>,
    total_count: usize,
}

impl SummaryList {
    fn count_omitted_items(&self) -> usize {
        self.total_count - self.items.len()
    }
}

fn describe_missing_tests() -> &'static str {
    tr!("Source code changed, and no test was added or edited.")
}

pub(super) fn write_human_summary(output: &mut String, summary: &ChangeSummary, styler: TextStyler) {
    for (index, mut list) in build_lists(summary, &TERMINAL_STYLE).into_iter().enumerate() {
        if index == 0 {
            outln!(output, "\n{}", styler.apply_bold(tr!("Change summary")));
        }
        while list.items.len() > 1 && list.items.join(", ").width() > MAX_TERMINAL_ITEMS_WIDTH {
            list.items.pop();
        }
        let shown = list.items.join(", ");
        let items = match list.count_omitted_items() {
            0 => shown,
            omitted_count => tr!("{shown} and {} more", shown, omitted_count),
        };
        outln!(output, "  {}: {}", list.label, styler.apply_dim(&items));
    }
    if summary.source_changed_without_tests {
        outln!(output, "  {}", describe_missing_tests());
    }
}

pub(super) fn write_markdown_summary(output: &mut String, summary: &ChangeSummary) {
    let lists = build_lists(summary, &MARKDOWN_STYLE);
    if !lists.is_empty() {
        outln!(output, "\n### {}\n", tr!("Change summary"));
    }
    if summary.source_changed_without_tests {
        outln!(output, "**{}**\n", describe_missing_tests());
    }
    for list in lists {
        if let [item] = list.items.as_slice() {
            outln!(output, "- {}: {item}", list.label);
        } else {
            outln!(output, "- {} ({}):", list.label, list.total_count);
            write_nested_list(output, &list.items, list.count_omitted_items());
        }
    }
}

/// Returns the lists that are not empty.
fn build_lists(summary: &ChangeSummary, style: &SummaryStyle) -> Vec<SummaryList> {
    let list_files = |label, files: &[ChangedFile]| style.build_list(label, files, |file| style.format_file(file));
    let list_tests = |label, change| {
        let tests: Vec<&ChangedTest> = summary.tests.iter().filter(|test| test.change == change).collect();
        style.build_list(label, &tests, |test| style.format_test(test))
    };
    let list_dependencies = |label, change| {
        let groups = group_dependencies(&summary.dependencies, change);
        style.build_list(label, &groups, |(dependency, manifest_count)| {
            style.format_dependency(dependency, *manifest_count)
        })
    };
    let lockfile_label = if summary.is_lockfile_only() {
        tr!("Lockfiles only (no direct dependency changed)")
    } else {
        tr!("Lockfiles")
    };
    let lists = [
        list_files(tr!("Source files"), &summary.source_files),
        list_tests(tr!("Tests added"), ChangeKind::Added),
        list_tests(tr!("Tests edited"), ChangeKind::Edited),
        list_tests(tr!("Tests moved or renamed"), ChangeKind::Moved),
        list_tests(tr!("Tests removed"), ChangeKind::Removed),
        list_files(tr!("Other changes to test files"), &summary.other_test_files),
        list_files(tr!("Snapshots updated"), &summary.snapshots),
        list_dependencies(tr!("Dependencies added"), ChangeKind::Added),
        list_dependencies(tr!("Dependencies changed"), ChangeKind::Edited),
        list_dependencies(tr!("Dependencies removed"), ChangeKind::Removed),
        list_files(tr!("Manifests whose dependencies were not compared"), &summary.uncompared_manifests),
        list_files(lockfile_label, &summary.lockfiles),
    ];
    lists.into_iter().filter(|list| list.total_count > 0).collect()
}

/// Returns each distinct dependency change of the kind `change`, with the number of manifests that contain it.
fn group_dependencies(dependencies: &[ChangedDependency], change: ChangeKind) -> Vec<(&ChangedDependency, usize)> {
    let mut groups = BTreeMap::new();
    for dependency in dependencies.iter().filter(|dependency| dependency.change == change) {
        let key = (&dependency.name, &dependency.base_version, &dependency.version);
        let (_, manifest_count) = groups.entry(key).or_insert((dependency, 0));
        *manifest_count += 1;
    }
    groups.into_values().collect()
}

impl SummaryStyle {
    fn build_list<T>(&self, label: &'static str, items: &[T], format_item: impl Fn(&T) -> String) -> SummaryList {
        SummaryList {
            label,
            items: items.iter().take(self.max_item_count).map(format_item).collect(),
            total_count: items.len(),
        }
    }

    /// Formats `head_text`, preceded by `base_text` if there is one.
    fn format_transition(&self, base_text: Option<&str>, head_text: &str) -> String {
        let head_text = (self.format_text)(head_text);
        match base_text {
            Some(base_text) => format!("{} → {head_text}", (self.format_text)(base_text)),
            None => head_text,
        }
    }

    fn append_location(&self, item: String, location: &str) -> String {
        if self.shows_locations { item + &tr!(" in {}", location) } else { item }
    }

    fn format_file(&self, file: &ChangedFile) -> String {
        let path = self.format_transition(file.base_path.as_deref(), &file.path);
        match file.change {
            ChangeKind::Added => tr!("{path} (new)", path),
            ChangeKind::Removed => tr!("{path} (deleted)", path),
            ChangeKind::Edited | ChangeKind::Moved => path,
        }
    }

    fn format_test(&self, test: &ChangedTest) -> String {
        let name = self.format_transition(test.base_name.as_deref(), &test.name);
        self.append_location(name, &self.format_transition(test.base_path.as_deref(), &test.path))
    }

    fn format_dependency(&self, dependency: &ChangedDependency, manifest_count: usize) -> String {
        let base_version = dependency.base_version.as_deref();
        let head_version = dependency.version.as_deref();
        let mut item = (self.format_text)(&dependency.name);
        if dependency.change == ChangeKind::Edited {
            let versions = self.format_transition(Some(base_version.unwrap_or("*")), head_version.unwrap_or("*"));
            item = format!("{item} {versions}");
        } else if let Some(version) = head_version.or(base_version) {
            item = format!("{item} {}", (self.format_text)(version));
        }
        let location = match manifest_count {
            1 => (self.format_text)(&dependency.path),
            _ => format_count(manifest_count, tr!("manifest")),
        };
        self.append_location(item, &location)
    }
}
