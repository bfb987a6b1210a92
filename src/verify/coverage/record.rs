//! What a coverage report states about one file, in any format.

use std::collections::BTreeMap;

/// A 1-based line and a 1-based column.
pub(super) type Position = (usize, usize);

/// Whether each item ran. An item that is added several times ran if it did in any of them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ExecutionMap<K>(pub BTreeMap<K, bool>);

impl<K> Default for ExecutionMap<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord + Copy> ExecutionMap<K> {
    pub(super) fn add_item(&mut self, key: K, is_executed: bool) {
        *self.0.entry(key).or_default() |= is_executed;
    }

    /// Returns whether the item `key` ran, or `None` if it is not listed.
    pub(super) fn get_item(&self, key: K) -> Option<bool> {
        self.0.get(&key).copied()
    }

    fn merge_items(&mut self, other: &Self) {
        for (&key, &is_executed) in &other.0 {
            self.add_item(key, is_executed);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct FileRecord {
    pub lines: ExecutionMap<usize>,
    /// LCOV's functions, by first line.
    pub functions: ExecutionMap<usize>,
    /// Istanbul's statements, by start. Columns count characters.
    pub statements: ExecutionMap<Position>,
    /// Go's blocks, by start and end. They do not overlap, and columns count bytes.
    pub blocks: ExecutionMap<(Position, Position)>,
}

impl FileRecord {
    pub(super) fn merge_record(&mut self, other: &Self) {
        self.lines.merge_items(&other.lines);
        self.functions.merge_items(&other.functions);
        self.statements.merge_items(&other.statements);
        self.blocks.merge_items(&other.blocks);
    }

    /// Returns whether the block that contains `position` ran, or `None` if there is no such block.
    pub(super) fn find_block(&self, position: Position) -> Option<bool> {
        let ((_, end), is_executed) = self.blocks.0.range(..=(position, (usize::MAX, usize::MAX))).next_back()?;
        (position < *end).then_some(*is_executed)
    }

    pub(super) fn get_last_line(&self) -> usize {
        let last_block_line = self.blocks.0.last_key_value().map(|(((line, _), _), _)| *line);
        self.lines.0.last_key_value().map(|(line, _)| *line).max(last_block_line).unwrap_or_default()
    }
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct ReportedFile {
    /// The path as the report has it.
    pub path: String,
    /// The module of an aggregated JaCoCo report.
    pub module: Option<String>,
    pub record: FileRecord,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct CoverageReport {
    /// Cobertura's directories, to which the paths are relative.
    pub source_directories: Vec<String>,
    pub files: Vec<ReportedFile>,
}
