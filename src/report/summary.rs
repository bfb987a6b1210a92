//! The sentences that summarize a report in every output format.

use super::{CheckStatus, Finding, Level, Report, ReportKind, abbreviate_id};
use crate::i18n::tr;
use crate::repo::HeadSource;
use crate::util::text::{format_count, format_list};

const MAX_LISTED_CONTRACT_COUNT: usize = 10;

impl Report {
    /// Returns the sentence that follows the verdict.
    pub fn format_headline(&self) -> String {
        let block_count = self.findings.iter().filter(|finding| finding.level == Level::Block).count();
        let flag_count = self.findings.len() - block_count;
        let format_finding_count = |count| format_count(count, tr!("finding"));
        let mut headline = match (block_count, flag_count) {
            (0, 0) => self.describe_pass().to_owned(),
            (0, _) => tr!("{} to review", format_finding_count(flag_count)),
            (_, 0) => tr!("{} to fix", format_finding_count(block_count)),
            (_, _) => tr!("{} to fix, and {flag_count} to review", format_finding_count(block_count), flag_count),
        };
        if let Some(suffix) = self.describe_command_status(block_count > 0) {
            headline.push_str(&suffix);
        }
        if self.approved {
            headline.push_str(tr!(" (approved)"));
        }
        headline
    }

    fn describe_pass(&self) -> &'static str {
        if self.is_empty_change() {
            return if self.head_source == HeadSource::Index {
                tr!("nothing is staged, so the change is empty; see --base and --all")
            } else {
                tr!("the change is empty, so nothing was checked; see --base and --all")
            };
        }
        match self.kind {
            ReportKind::CommandsOnly => tr!("nothing failed"),
            ReportKind::BaselineComparison(_) => tr!("no regression from the baseline was found"),
            _ if self.base.is_none() => tr!("no findings"),
            _ => tr!("no new findings"),
        }
    }

    /// Returns the suffix of the headline that states whether commands ran, if one applies.
    fn describe_command_status(&self, is_blocked: bool) -> Option<String> {
        if self.is_empty_change() {
            return None;
        }
        let passed_count = self.list_command_checks().filter(|check| check.status == CheckStatus::Passed).count();
        match self.kind {
            ReportKind::BaselineComparison(_) => return None,
            ReportKind::InProgress => return Some(tr!("; work in progress").into()),
            ReportKind::Done if self.base.is_none() && passed_count == 0 => return None,
            ReportKind::Done | ReportKind::CommandsOnly => {}
        }
        if self.list_command_checks().next().is_none() {
            Some(tr!("; no command is configured, so none ran").into())
        } else if is_blocked {
            None
        } else if passed_count > 0 {
            Some(tr!("; {} passed", format_count(passed_count, tr!("command"))))
        } else {
            Some(tr!("; no command passed on this change").into())
        }
    }

    /// Names the head, the base and the selected contracts.
    pub fn describe_comparison(&self) -> String {
        if let ReportKind::BaselineComparison(baseline) = &self.kind {
            return tr!("Compared {} with {baseline}, case by case.", self.fallback_path, baseline);
        }
        let head = match &self.head_source {
            HeadSource::WorkingTree => tr!("the working tree").into(),
            HeadSource::Index => tr!("the index").into(),
            HeadSource::Commit(name) => format_commit(name, self.head.as_deref()),
        };
        let file_count = format_count(self.files.count_all_files(), tr!("file"));
        let files = match (&self.kind, &self.base) {
            (ReportKind::CommandsOnly, _) => String::new(),
            (_, None) => format!(": {file_count}"),
            (_, Some(_)) => tr!(": {} changed", file_count),
        };
        let Some(base) = &self.base else { return tr!("Checked all of {head}{files}.", head, files) };
        let origin = base.source.describe_origin().map(|origin| tr!(", from {origin}", origin)).unwrap_or_default();
        let base = format_commit(&base.name, base.commit.as_deref());
        let contract_ids: Vec<String> = self.contracts.iter().map(|contract| contract.id.clone()).collect();
        let contracts = if contract_ids.is_empty() {
            String::new()
        } else {
            tr!(" Selected contracts: {}.", format_list(&contract_ids, MAX_LISTED_CONTRACT_COUNT))
        };
        tr!("Compared {head} with {base}{origin}{files}.{contracts}", head, base, origin, files, contracts)
    }

    /// Returns the path of an existing file to annotate, and the full text of `finding`.
    pub fn build_annotation<'a>(&'a self, finding: &'a Finding) -> (&'a str, String) {
        match &finding.path {
            Some(path) if self.missing_paths.contains(path) => {
                (&self.fallback_path, format!("{path}: {}", finding.format_full_text()))
            }
            path => (path.as_deref().unwrap_or(&self.fallback_path), finding.format_full_text()),
        }
    }
}

/// Formats the revision `name` with its abbreviated `commit_id`, or only the id if `name` is a prefix of it.
fn format_commit(name: &str, commit_id: Option<&str>) -> String {
    match commit_id {
        Some(id) if id.starts_with(name) => abbreviate_id(id).to_owned(),
        Some(id) => format!("{name} ({})", abbreviate_id(id)),
        None => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::format_commit;

    #[test]
    fn commit_id_is_abbreviated_and_not_repeated() {
        assert_eq!(format_commit("main", Some("0123456789ab")), "main (0123456)");
        assert_eq!(format_commit("012345678", Some("0123456789ab")), "0123456");
        assert_eq!(format_commit("main", None), "main");
    }
}
