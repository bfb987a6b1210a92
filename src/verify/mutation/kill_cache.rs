//! Reuses the kills of the previous receipt while the mutated function, the killing test and the test setup are unchanged.

use std::collections::HashMap;

use super::MutationContext;
use super::mutant::FileMutant;
use crate::analysis::test_extraction::extract_test_outline;
use crate::config::conventions::CONVENTIONS;
use crate::config::get_file_name;
use crate::state::{CachedKill, TestResult};
use crate::util::text::{LineIndex, compute_digest};
use crate::verify::proof::{list_tests, to_declared_test};
use crate::verify::runners::TestTarget;
use crate::verify::{Result, get_content_id};

pub(super) struct KillCache<'a> {
    context: &'a MutationContext<'a>,
    /// A digest of the manifests, the runner settings, and the fixtures and helpers of the tests.
    setup_digest: String,
    /// The tests of each file that was read, with their digests.
    tests_by_path: HashMap<String, Vec<(TestTarget, String)>>,
}

impl<'a> KillCache<'a> {
    pub(super) fn new(context: &'a MutationContext<'a>) -> Result<Self> {
        let job = context.job;
        let is_setup = |path: &str| {
            let name = get_file_name(path);
            let is_test_file =
                name.to_ascii_lowercase().contains("test") && !name.ends_with(".snap") || name.contains(".spec.");
            CONVENTIONS.is_build_config(name) || job.is_test(path) && !is_test_file
        };
        let inputs = job.list_inputs(&job.change.head)?;
        let setup_files = inputs.iter().filter(|entry| is_setup(&entry.path));
        let setup_digest = compute_digest(setup_files.flat_map(|entry| [entry.path.as_str(), get_content_id(entry)]));
        Ok(Self { context, setup_digest, tests_by_path: HashMap::new() })
    }

    fn compute_mutant_key(&self, FileMutant { source, mutant, .. }: &FileMutant) -> String {
        let function_span =
            if mutant.function.is_empty() { 0..source.text.len() } else { mutant.function_span.clone() };
        let position = format!("{}+{}", mutant.span.start.saturating_sub(function_span.start), mutant.span.len());
        compute_digest([
            &self.setup_digest,
            &source.path,
            &mutant.function,
            &source.text[function_span],
            &position,
            &mutant.replacement,
        ])
    }

    /// Each digest covers one test and the code of its file outside all tests.
    fn list_test_digests(&mut self, path: &str) -> Result<&[(TestTarget, String)]> {
        if !self.tests_by_path.contains_key(path) {
            let job = self.context.job;
            let source = job.sources.get_source(job.change.head.get(path))?;
            let mut digests = Vec::new();
            if let Some(file) = source.and_then(|source| extract_test_outline(&source)) {
                let shared_digest = compute_digest([crate::verify::proof::remove_tests(&file)]);
                let lines = LineIndex::new(&file.source.text);
                for test in list_tests(&file) {
                    let digest = compute_digest([shared_digest.as_str(), &file.source.text[test.span.clone()]]);
                    digests.push((TestTarget::Declared(to_declared_test(&file, &lines, test)), digest));
                }
            }
            self.tests_by_path.insert(path.to_owned(), digests);
        }
        Ok(&self.tests_by_path[path])
    }

    /// Returns the earlier kills that are still valid, each with the index of its mutant in `mutants`.
    pub(super) fn find_valid_kills(&mut self, mutants: &[FileMutant]) -> Result<Vec<(usize, CachedKill)>> {
        let earlier_kills = self.context.earlier_kills;

        let mut valid_kills = Vec::new();
        for (index, mutant) in mutants.iter().enumerate().filter(|_| !earlier_kills.is_empty()) {
            let key = self.compute_mutant_key(mutant);
            let Some(kill) = earlier_kills.iter().find(|kill| kill.mutant_key == key) else { continue };
            if self.list_test_digests(&kill.test_path)?.iter().any(|(_, digest)| *digest == kill.test_digest) {
                valid_kills.push((index, kill.clone()));
            }
        }
        Ok(valid_kills)
    }

    /// Returns `None` if the declaration of `test` cannot be found.
    pub(super) fn build_kill(&mut self, mutant: &FileMutant, test: &TestResult) -> Result<Option<CachedKill>> {
        let Some(test_path) = test.file.clone() else { return Ok(None) };
        let mutant_key = self.compute_mutant_key(mutant);
        let declaration = self.list_test_digests(&test_path)?.iter().find(|(target, _)| target.matches_result(test));
        Ok(declaration.map(|(_, digest)| CachedKill { mutant_key, test_path, test_digest: digest.clone() }))
    }
}
