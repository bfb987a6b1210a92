//! Maps the changed lines of a file to statements, and looks those up in its coverage record.

use std::collections::{BTreeMap, BTreeSet};

use super::exclusions::AddedExclusions;
use super::record::FileRecord;
use super::rules::RULES;
use crate::analysis::changed_code::{
    ChangedSource, Statement, StatementRole, find_named_function, is_conditional_code, list_ancestors, list_statements,
};
use crate::redact::Redacted;
use crate::state::{FileCoverage, FileReportStatus, LineRange, UncoveredCode};
use crate::util::text::LineIndex;

const MAX_FUNCTION_NAME_LENGTH: usize = 80;

/// If several statements share a line, the line has the greatest of their statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum LineStatus {
    Unlisted,
    Executed,
    /// An exclusion that the change adds keeps the line from being measured.
    Excluded,
    NotExecuted,
}

/// The status of each changed line, and the name of its function.
type LineStatuses<'a> = BTreeMap<usize, (LineStatus, Option<&'a str>)>;

pub(super) struct FileMeasurement<'a> {
    pub changed: &'a ChangedSource,
    pub status: FileReportStatus,
    /// Empty unless `status` is `Listed`.
    pub record: &'a FileRecord,
    pub exclusions: AddedExclusions,
}

impl FileMeasurement<'_> {
    /// Returns `None` if no changed line has an executable statement.
    pub(super) fn measure_changed_lines(&self) -> Option<FileCoverage> {
        let statements = list_statements(&self.changed.source);
        let statuses = match &statements {
            Some(statements) => self.classify_statements(statements),
            None => self.classify_lines(),
        };
        (!statuses.is_empty()).then(|| self.build_file_coverage(&statuses))
    }

    /// The fallback for a file without a usable syntax tree.
    fn classify_lines(&self) -> LineStatuses<'static> {
        let classify_line = |&line: &usize| (line, (self.classify_line(line, self.record.lines.get_item(line)), None));
        self.changed.lines.iter().map(classify_line).collect()
    }

    fn classify_statements<'s>(&self, statements: &'s [Statement<'_>]) -> LineStatuses<'s> {
        let source = &self.changed.source;
        let lookup = StatementLookup { statements, record: self.record, line_index: LineIndex::new(&source.text) };
        let has_top_level_code = !RULES.declarative_extensions.is_match(&source.path);
        let mut statuses = LineStatuses::new();
        for (index, statement) in statements.iter().enumerate() {
            let mut lines = statement.list_lines();
            lines.retain(|line| self.changed.lines.contains(line));
            let is_in_function =
                || list_ancestors(statements, index).any(|index| statements[index].role == StatementRole::Function);
            if lines.is_empty()
                || !statement.is_executable()
                || !(has_top_level_code || is_in_function())
                || is_conditional_code(&statement.node)
            {
                continue;
            }
            let function = find_named_function(statements, index).and_then(|i| statements[i].function_name.as_deref());
            let is_statement_executed = lookup.find_statement(index);
            for line in lines {
                let is_executed = lookup.find_continuation_line(statement, line).or(is_statement_executed);
                // Most tools list the statements of a `case`, and not its label.
                let is_label = statement.role == StatementRole::Branch && self.status == FileReportStatus::Listed;
                if is_executed.is_some() || !is_label {
                    let entry = (self.classify_line(line, is_executed), function);
                    statuses.entry(line).and_modify(|existing| *existing = entry.max(*existing)).or_insert(entry);
                }
            }
        }
        statuses
    }

    fn classify_line(&self, line: usize, is_executed: Option<bool>) -> LineStatus {
        match (self.status, is_executed) {
            (FileReportStatus::Omitted, _) | (_, Some(false)) => LineStatus::NotExecuted,
            (_, Some(true)) if self.exclusions.ignored_lines.contains(&line) => LineStatus::Excluded,
            (_, Some(true)) => LineStatus::Executed,
            (FileReportStatus::Listed, None) if self.exclusions.hides_statements => LineStatus::Excluded,
            (_, None) => LineStatus::Unlisted,
        }
    }

    fn build_file_coverage(&self, statuses: &LineStatuses<'_>) -> FileCoverage {
        let mut lines_by_group: BTreeMap<(LineStatus, Option<&str>), BTreeSet<usize>> = BTreeMap::new();
        for (&line, &(status, function)) in statuses {
            let function = function.filter(|_| status >= LineStatus::Excluded);
            lines_by_group.entry((status, function)).or_default().insert(line);
        }
        let mut take_ranges =
            |status| LineRange::group_lines(&lines_by_group.remove(&(status, None)).unwrap_or_default());
        let executed = take_ranges(LineStatus::Executed);
        let unlisted = take_ranges(LineStatus::Unlisted);
        let mut uncovered: Vec<UncoveredCode> = lines_by_group
            .iter()
            .map(|((status, function), lines)| UncoveredCode {
                function: function.map(|name| Redacted::new(name).truncate(MAX_FUNCTION_NAME_LENGTH).into_string()),
                is_excluded: *status == LineStatus::Excluded,
                lines: LineRange::group_lines(lines),
            })
            .collect();
        uncovered.sort_by_key(|code| code.lines.first().map(|range| range.0));
        FileCoverage { path: self.changed.source.path.clone(), status: self.status, executed, uncovered, unlisted }
    }
}

/// Each method returns whether the code ran, or `None` if the record does not tell.
struct StatementLookup<'a, 's> {
    statements: &'a [Statement<'s>],
    record: &'a FileRecord,
    line_index: LineIndex<'a>,
}

impl StatementLookup<'_, '_> {
    /// A statement that is not listed did not run if the nearest listed statement around it did not.
    fn find_statement(&self, index: usize) -> Option<bool> {
        self.find_listed_statement(index).or_else(|| {
            let mut ancestors = list_ancestors(self.statements, index).filter(|&i| self.statements[i].is_executable());
            ancestors.find_map(|index| self.find_listed_statement(index)).filter(|is_executed| !is_executed)
        })
    }

    fn find_listed_statement(&self, index: usize) -> Option<bool> {
        let statement = &self.statements[index];
        let (row, byte_offset) = statement.node.start_pos().byte_point();
        let line = row + 1;
        // The line of a one-line function runs when the function is defined.
        let is_in_uncalled_function = find_named_function(self.statements, index).is_some_and(|function| {
            self.statements[function].node.start_pos().line() == row
                && self.record.functions.get_item(line) == Some(false)
        });
        if is_in_uncalled_function {
            return Some(false);
        }
        self.record
            .statements
            .get_item(self.line_index.get_position(statement.node.range().start))
            .or_else(|| self.record.find_block((line, byte_offset + 1)))
            .or_else(|| statement.list_lines().into_iter().filter_map(|line| self.record.lines.get_item(line)).max())
    }

    /// Some tools list a later `line` of a statement separately, such as one arm of a conditional expression.
    fn find_continuation_line(&self, statement: &Statement<'_>, line: usize) -> Option<bool> {
        let is_executed = self.record.lines.get_item(line).filter(|_| line != statement.node.start_pos().line() + 1)?;
        let offset = self.line_index.get_line_span(line).start;
        let is_lazy = || {
            let mut nodes = statement.node.dfs();
            nodes.any(|node| node.range().contains(&offset) && RULES.lazy_kinds.iter().any(|kind| *kind == node.kind()))
        };
        (!is_executed && !is_lazy()).then_some(false)
    }
}
