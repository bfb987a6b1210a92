//! Pairs the statements of the head with those of the base. A statement that has no pair is new or edited.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use similar::{Algorithm, DiffOp};

use super::statements::{Statement, StatementRole, hash_tokens, list_ancestors};

/// A shorter sequence of statements, such as `return None`, can equal removed code by coincidence.
const MIN_MOVED_TOKEN_COUNT: usize = 10;
/// The number of equal removed statements or lines that are compared with an added one. It bounds the time for
/// repetitive code, which then counts as changed.
const MAX_CANDIDATE_COUNT: usize = 50;

/// The statements of one version of a file.
pub(super) struct FileVersion<'a> {
    pub statements: Vec<Statement<'a>>,
    hashes: Vec<u64>,
    is_paired: Vec<bool>,
}

impl<'a> FileVersion<'a> {
    fn new(statements: Vec<Statement<'a>>) -> Self {
        let hashes = statements.iter().map(Statement::hash_text).collect();
        Self { is_paired: vec![false; statements.len()], statements, hashes }
    }

    fn list_unpaired(&self) -> impl Iterator<Item = usize> {
        (0..self.statements.len()).filter(|&index| !self.is_paired[index])
    }

    /// Lists the functions and branches that enclose the statement at `index`, innermost first.
    fn list_scopes(&self, index: usize) -> impl Iterator<Item = usize> {
        list_ancestors(&self.statements, index).filter(|&scope| self.statements[scope].role != StatementRole::Other)
    }

    /// Lists the hashes of the branches between the statement at `index` and its named function.
    fn list_conditions(&self, index: usize) -> impl Iterator<Item = u64> {
        self.list_scopes(index)
            .take_while(|&scope| self.statements[scope].function_name.is_none())
            .filter(|&scope| self.statements[scope].role == StatementRole::Branch)
            .map(|scope| self.hashes[scope])
    }
}

pub(super) struct FileDiff<'a> {
    pub old: FileVersion<'a>,
    pub new: FileVersion<'a>,
    /// For each new statement, the index of the old statement at the same position with the same code.
    old_indexes: Vec<Option<usize>>,
    /// The old and new index of the statements at the same position that differ only in identifiers.
    pub same_shape_pairs: Vec<(usize, usize)>,
    /// The new statements whose code is unchanged, but runs under different conditions or in another function.
    rescoped_indexes: BTreeSet<usize>,
}

impl<'a> FileDiff<'a> {
    pub fn new(old_statements: Vec<Statement<'a>>, new_statements: Vec<Statement<'a>>) -> Self {
        let mut diff = Self {
            old_indexes: vec![None; new_statements.len()],
            old: FileVersion::new(old_statements),
            new: FileVersion::new(new_statements),
            same_shape_pairs: Vec::new(),
            rescoped_indexes: BTreeSet::new(),
        };
        for operation in similar::capture_diff_slices(Algorithm::Patience, &diff.old.hashes, &diff.new.hashes) {
            match operation {
                DiffOp::Equal { .. } => {
                    for (old_index, new_index) in operation.old_range().zip(operation.new_range()) {
                        diff.add_pair(old_index, new_index);
                    }
                }
                DiffOp::Replace { .. } => diff.find_same_shape_pairs(operation.old_range(), operation.new_range()),
                DiffOp::Delete { .. } | DiffOp::Insert { .. } => {}
            }
        }
        diff
    }

    pub fn add_pair(&mut self, old_index: usize, new_index: usize) {
        self.old_indexes[new_index] = Some(old_index);
        self.old.is_paired[old_index] = true;
        self.new.is_paired[new_index] = true;
    }

    fn find_same_shape_pairs(&mut self, old_range: Range<usize>, new_range: Range<usize>) {
        let old_shapes: Vec<u64> = self.old.statements[old_range.clone()].iter().map(Statement::hash_shape).collect();
        let new_shapes: Vec<u64> = self.new.statements[new_range.clone()].iter().map(Statement::hash_shape).collect();
        for operation in similar::capture_diff_slices(Algorithm::Myers, &old_shapes, &new_shapes) {
            if matches!(operation, DiffOp::Equal { .. }) {
                let pairs = operation.old_range().zip(operation.new_range());
                self.same_shape_pairs.extend(pairs.map(|(old, new)| (old_range.start + old, new_range.start + new)));
            }
        }
    }

    /// Removes each pair whose statements are in different functions, or under different conditions.
    pub fn unpair_rescoped_statements(&mut self) {
        let pairs = self.old_indexes.iter().enumerate().filter_map(|(new_index, old)| Some(((*old)?, new_index)));
        let rescoped_pairs: Vec<(usize, usize)> = pairs.filter(|&(old, new)| !self.has_same_scopes(old, new)).collect();
        for (old_index, new_index) in rescoped_pairs {
            self.old.is_paired[old_index] = false;
            self.new.is_paired[new_index] = false;
            self.rescoped_indexes.insert(new_index);
        }
    }

    fn has_same_scopes(&self, old_index: usize, new_index: usize) -> bool {
        self.old.list_scopes(old_index).count() == self.new.list_scopes(new_index).count()
            && self.old.list_scopes(old_index).zip(self.new.list_scopes(new_index)).all(|(old_scope, new_scope)| {
                let old = &self.old.statements[old_scope];
                let new = &self.new.statements[new_scope];
                let is_header_edited = !self.old.is_paired[old_scope] && !self.new.is_paired[new_scope];
                match new.role {
                    _ if self.old_indexes[new_scope] == Some(old_scope) => true,
                    _ if old.role != new.role => false,
                    StatementRole::Function => old.function_name == new.function_name,
                    _ => is_header_edited || self.old.hashes[old_scope] == self.new.hashes[new_scope],
                }
            })
    }

    /// Lists each new or edited statement with its changed lines. For an edited statement, these are the lines that
    /// the most similar removed statement does not have.
    pub fn list_changed_statements(&self) -> Vec<(&Statement<'a>, Vec<usize>)> {
        let mut old_indexes_by_line: HashMap<u64, BTreeSet<usize>> = HashMap::new();
        for old_index in self.old.list_unpaired() {
            for (_, hash) in hash_lines(&self.old.statements[old_index]) {
                old_indexes_by_line.entry(hash).or_default().insert(old_index);
            }
        }
        let list_changed_lines = |new_index: usize| {
            let statement = &self.new.statements[new_index];
            if self.rescoped_indexes.contains(&new_index) {
                return (statement, statement.list_lines());
            }
            (statement, self.list_edited_lines(statement, &old_indexes_by_line))
        };
        self.new.list_unpaired().map(list_changed_lines).collect()
    }

    fn list_edited_lines(&self, statement: &Statement<'_>, old_indexes: &HashMap<u64, BTreeSet<usize>>) -> Vec<usize> {
        let mut lines = statement.list_lines();
        let line_hashes = hash_lines(statement);
        let mut shared_line_counts: HashMap<usize, usize> = HashMap::new();
        for indexes in line_hashes.iter().filter_map(|(_, hash)| old_indexes.get(hash)) {
            for &old_index in indexes.iter().take(MAX_CANDIDATE_COUNT) {
                *shared_line_counts.entry(old_index).or_default() += 1;
            }
        }
        let most_similar = shared_line_counts.into_iter().max_by_key(|&(old_index, count)| (count, old_index));
        let Some((old_index, _)) = most_similar else { return lines };
        let old_hashes: Vec<u64> = hash_lines(&self.old.statements[old_index]).iter().map(|line| line.1).collect();
        let new_hashes: Vec<u64> = line_hashes.iter().map(|line| line.1).collect();
        let edited_lines: Vec<usize> = similar::capture_diff_slices(Algorithm::Myers, &old_hashes, &new_hashes)
            .iter()
            .filter(|operation| !matches!(operation, DiffOp::Equal { .. }))
            .flat_map(|operation| &line_hashes[operation.new_range()])
            .map(|(line, _)| *line)
            .filter(|line| lines.binary_search(line).is_ok())
            .collect();
        // If lines were only removed, the first line represents the edit.
        lines.truncate(1);
        if edited_lines.is_empty() { lines } else { edited_lines }
    }
}

/// Returns the number and the hash of each line of `statement`, without a comma at its end.
fn hash_lines(statement: &Statement<'_>) -> Vec<(usize, u64)> {
    let lines = statement.tokens.chunk_by(|left, right| left.line == right.line);
    lines
        .map(|tokens| {
            let has_comma = tokens.last().is_some_and(|token| token.text == ",");
            (tokens[0].line, hash_tokens(&tokens[..tokens.len() - usize::from(has_comma)]))
        })
        .collect()
}

/// Pairs each sequence of added statements with an equal sequence that was removed from any file.
pub(super) fn pair_moved_statements(diffs: &mut [FileDiff<'_>]) {
    let mut removed_statements: HashMap<u64, Vec<(usize, usize)>> = HashMap::new();
    for (file_index, diff) in diffs.iter().enumerate() {
        for old_index in diff.old.list_unpaired() {
            removed_statements.entry(diff.old.hashes[old_index]).or_default().push((file_index, old_index));
        }
    }
    for new_file_index in 0..diffs.len() {
        for new_index in 0..diffs[new_file_index].new.statements.len() {
            let new = &diffs[new_file_index].new;
            let longest_move = removed_statements
                .get(&new.hashes[new_index])
                .into_iter()
                .flatten()
                .filter(|&&(file_index, old_index)| !diffs[file_index].old.is_paired[old_index])
                .take(MAX_CANDIDATE_COUNT)
                .map(|&(file_index, old_index)| {
                    (count_moved_statements(&diffs[file_index].old, old_index, new, new_index), file_index, old_index)
                })
                .max();
            if let Some((count, old_file_index, old_index)) = longest_move {
                diffs[old_file_index].old.is_paired[old_index..old_index + count].fill(true);
                diffs[new_file_index].new.is_paired[new_index..new_index + count].fill(true);
            }
        }
    }
}

/// Returns the length of the equal sequences at `old_start` and `new_start`, or 0 if they are too short to be a move.
fn count_moved_statements(old: &FileVersion<'_>, old_start: usize, new: &FileVersion<'_>, new_start: usize) -> usize {
    let is_moved = |&(old_index, new_index): &(usize, usize)| {
        !old.is_paired[old_index]
            && !new.is_paired[new_index]
            && old.hashes[old_index] == new.hashes[new_index]
            && new.list_conditions(new_index).all(|hash| old.list_conditions(old_index).any(|old| old == hash))
    };
    let count = (old_start..old.hashes.len()).zip(new_start..new.hashes.len()).take_while(is_moved).count();
    let token_count: usize = new.statements[new_start..][..count].iter().map(|moved| moved.tokens.len()).sum();
    let function_name = &new.statements[new_start].function_name;
    let is_same_function = function_name.is_some() && *function_name == old.statements[old_start].function_name;
    if is_same_function || token_count >= MIN_MOVED_TOKEN_COUNT { count } else { 0 }
}
