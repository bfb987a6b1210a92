//! Determines which diagnostics of a run the change introduced.

use super::base_run::{BaseLinter, CachePolicy, LinterRun};
use super::line_map::{ChangeLineMaps, LineMap, LinePosition};
use super::matching::match_diagnostics;
use super::rules::LINTER_RULES;
use crate::config::conventions::CONVENTIONS;
use crate::config::{VerifyCommand, get_file_name};
use crate::i18n::tr;
use crate::repo::FileChange;
use crate::state::{CommandResult, DiagnosticKind, LintDiagnostic, LintLimitation, LintResult, Receipt};
use crate::verify::tree_runner::TreeRunner;
use crate::verify::{CommandJob, Result, hash_inputs};

const MAX_EXAMPLE_COUNT: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum DiagnosticOrigin {
    New,
    Preexisting,
    /// The base's code has the diagnostic only with the head's linter configuration.
    Configuration,
    /// The base has no complete result for the diagnostic's file.
    Unknown,
}

/// The origin of each diagnostic of the head.
struct Attribution {
    origins: Vec<DiagnosticOrigin>,
    /// The reason for the `Unknown` origins.
    unknown_cause: String,
    base_exit_code: Option<i32>,
    /// Whether the base run had no diagnostic at all, in which case it may have linted no file.
    is_base_clean: bool,
}

/// `run` is the usable run in the working tree, with its `diagnostics`.
pub(in crate::verify) fn compare_with_base(
    job: &CommandJob<'_>,
    command: &VerifyCommand,
    run: &CommandResult,
    tree_runner: &mut TreeRunner<'_>,
) -> Result<LintResult> {
    let head = match LinterRun::from_result(run) {
        Ok(head) => head,
        Err(cause) => {
            return Ok(LintResult { limitations: vec![LintLimitation::IncompleteRun { cause }], ..Default::default() });
        }
    };
    let mut result = LintResult { total_count: head.diagnostics.len(), ..LintResult::default() };
    if let Some(cause) = head.incomplete_cause.clone() {
        result.limitations.push(LintLimitation::IncompleteRun { cause });
    }
    if head.diagnostics.is_empty() {
        return Ok(result);
    }
    result.base = compute_base_key(job)?;
    if result.base.is_none() {
        return Ok(LintResult { new: head.diagnostics, ..result });
    }

    let mut line_maps = ChangeLineMaps::default();
    line_maps.load_files(job.change, job.sources, &head.diagnostics)?;
    let positions = line_maps.head.locate_diagnostics(&head.diagnostics).iter().map(|item| item.position).collect();
    let is_config_file = |file: &&FileChange| LINTER_RULES.config_files.is_match(get_file_name(file.get_path()));
    let mut comparison = BaseComparison {
        linter: BaseLinter { job, command, tree_runner, cache_policy: CachePolicy::Reuse, has_used_cache: false },
        head,
        positions,
        line_maps,
        config_files: job.change.files.iter().filter(is_config_file).collect(),
    };
    let attribution = comparison.attribute_diagnostics()?;
    comparison.add_diagnostics(&attribution, &mut result);
    comparison.check_exit_code(&attribution, &mut result);
    Ok(result)
}

/// Whether the `lint` of `receipt` is valid for the base of `job`. If not, the receipt is stale.
pub(in crate::verify) fn is_comparison_current(job: &CommandJob<'_>, receipt: &Receipt) -> bool {
    let Some(lint) = &receipt.lint else { return true };
    lint.total_count == 0 || compute_base_key(job).is_ok_and(|base_key| base_key == lint.base)
}

/// Hashes the base's version of the inputs. Returns `None` if there is no base.
fn compute_base_key(job: &CommandJob<'_>) -> Result<Option<String>> {
    if job.change.base.as_ref().is_none_or(|base| base.commit.is_none()) {
        return Ok(None);
    }
    let base = job.change.get_base_snapshot();
    Ok(Some(hash_inputs(&base.list_with_content_ids(job.build_entry_filter(base))?)))
}

struct BaseComparison<'r, 'a> {
    linter: BaseLinter<'r, 'a>,
    head: LinterRun,
    /// The position of each diagnostic of `head`.
    positions: Vec<LinePosition>,
    line_maps: ChangeLineMaps,
    /// The changed files that configure a linter.
    config_files: Vec<&'r FileChange>,
}

impl BaseComparison<'_, '_> {
    fn attribute_diagnostics(&mut self) -> Result<Attribution> {
        let mut attribution = self.compare_with_base_runs()?;
        // A cached result may come from another version of the linter, so it must not blame an unchanged line.
        let is_unchanged = |position| matches!(position, LinePosition::Unchanged(_));
        if self.linter.has_used_cache && self.has_new_diagnostic(&attribution, is_unchanged) {
            self.linter.cache_policy = CachePolicy::Refresh;
            attribution = self.compare_with_base_runs()?;
        }
        // Without a sibling package's build output, a type checker misses diagnostics. That output has the head's code,
        // so a diagnostic that the base has with it may still be new.
        if self.has_new_diagnostic(&attribution, is_unchanged)
            && let Some(base) = self.linter.lint_base_with_build_output()?
            && base.incomplete_cause.is_none()
        {
            let matches = self.match_base_diagnostics(&base)?;
            for (origin, is_matched) in attribution.origins.iter_mut().zip(matches) {
                if *origin == DiagnosticOrigin::New && is_matched {
                    *origin = DiagnosticOrigin::Unknown;
                }
            }
            attribution.unknown_cause = tr!("the linter reads ignored build output, which contains the change").into();
        }
        if attribution.is_base_clean
            && self.has_new_diagnostic(&attribution, |position| position != LinePosition::Unpaired)
        {
            let control_diagnostics = self.linter.run_control()?.map(|run| run.diagnostics).unwrap_or_default();
            let unchanged_files = LineMap::default();
            let matches = match_diagnostics(
                &unchanged_files.locate_diagnostics(&self.head.diagnostics),
                &unchanged_files.locate_diagnostics(&control_diagnostics),
            );
            for (origin, is_reproduced) in attribution.origins.iter_mut().zip(matches) {
                if *origin == DiagnosticOrigin::New && !is_reproduced {
                    *origin = DiagnosticOrigin::Unknown;
                }
            }
            attribution.unknown_cause =
                tr!("the linter does not report these diagnostics in a temporary copy of the files").into();
        }
        Ok(attribution)
    }

    fn has_new_diagnostic(&self, attribution: &Attribution, is_selected: impl Fn(LinePosition) -> bool) -> bool {
        let mut diagnostics = attribution.origins.iter().zip(&self.positions);
        diagnostics.any(|(origin, position)| *origin == DiagnosticOrigin::New && is_selected(*position))
    }

    fn compare_with_base_runs(&mut self) -> Result<Attribution> {
        let mut attribution = Attribution {
            origins: vec![DiagnosticOrigin::Unknown; self.positions.len()],
            unknown_cause: String::new(),
            base_exit_code: None,
            is_base_clean: false,
        };
        match self.linter.lint_base(&[])? {
            Ok(base) => {
                self.apply_base_run(&base, DiagnosticOrigin::Preexisting, &mut attribution)?;
                attribution.base_exit_code = Some(base.exit_code);
                if let Some(cause) = base.incomplete_cause {
                    attribution.unknown_cause = tr!("the linter may have stopped early: {cause}", cause);
                }
            }
            Err(cause) => attribution.unknown_cause = cause,
        }
        if !self.config_files.is_empty()
            && attribution.origins.iter().any(|origin| *origin != DiagnosticOrigin::Preexisting)
            && let Ok(base) = self.linter.lint_base(&self.config_files)?
            && base.incomplete_cause.is_none()
        {
            self.apply_base_run(&base, DiagnosticOrigin::Configuration, &mut attribution)?;
        }
        Ok(attribution)
    }

    /// Returns, for each diagnostic of the head, whether `base` also has it.
    fn match_base_diagnostics(&mut self, base: &LinterRun) -> Result<Vec<bool>> {
        let job = self.linter.job;
        self.line_maps.load_files(job.change, job.sources, &base.diagnostics)?;
        Ok(match_diagnostics(
            &self.line_maps.head.locate_diagnostics(&self.head.diagnostics),
            &self.line_maps.base.locate_diagnostics(&base.diagnostics),
        ))
    }

    /// Assigns `matched_origin` to the diagnostics that `base` also has. If `base` is complete, the others are new.
    fn apply_base_run(
        &mut self,
        base: &LinterRun,
        matched_origin: DiagnosticOrigin,
        attribution: &mut Attribution,
    ) -> Result<()> {
        let matches = self.match_base_diagnostics(base)?;
        for (origin, is_matched) in attribution.origins.iter_mut().zip(matches) {
            if *origin == DiagnosticOrigin::Preexisting {
                continue;
            }
            if is_matched {
                *origin = matched_origin;
            } else if base.incomplete_cause.is_none() {
                *origin = DiagnosticOrigin::New;
            }
        }
        attribution.is_base_clean = base.diagnostics.is_empty() && base.incomplete_cause.is_none();
        Ok(())
    }

    fn add_diagnostics(&self, attribution: &Attribution, result: &mut LintResult) {
        let mut unattributed = Vec::new();
        let mut caused_by_config = Vec::new();
        let mut may_depend_on_packages = false;
        for ((diagnostic, origin), position) in
            self.head.diagnostics.iter().zip(&attribution.origins).zip(&self.positions)
        {
            match (origin, position) {
                (DiagnosticOrigin::New, _) | (DiagnosticOrigin::Unknown, LinePosition::Unpaired) => {
                    result.new.push(diagnostic.clone());
                }
                (DiagnosticOrigin::Unknown, LinePosition::Edited(_)) => result.possibly_new.push(diagnostic.clone()),
                (DiagnosticOrigin::Unknown, LinePosition::Unchanged(_)) => unattributed.push(diagnostic),
                (DiagnosticOrigin::Configuration, _) => caused_by_config.push(diagnostic),
                (DiagnosticOrigin::Preexisting, _) => {
                    result.preexisting_count += 1;
                    may_depend_on_packages |= diagnostic
                        .code
                        .as_ref()
                        .is_none_or(|code| !LINTER_RULES.package_independent_code.is_match(code));
                }
            }
        }
        let take_examples =
            |diagnostics: Vec<&LintDiagnostic>| diagnostics.into_iter().take(MAX_EXAMPLE_COUNT).cloned().collect();
        if !unattributed.is_empty() {
            result.limitations.push(LintLimitation::Unattributed {
                cause: attribution.unknown_cause.clone(),
                count: unattributed.len(),
                examples: take_examples(unattributed),
            });
        }
        if !caused_by_config.is_empty() {
            result.limitations.push(LintLimitation::ConfigChanged {
                files: self.config_files.iter().map(|file| file.get_path().to_owned()).collect(),
                count: caused_by_config.len(),
                examples: take_examples(caused_by_config),
            });
        }
        let mut changed_paths = self.linter.job.list_changed_inputs().into_iter().map(FileChange::get_path);
        if may_depend_on_packages
            && let Some(lockfile) =
                changed_paths.find(|path| CONVENTIONS.installed_lockfiles.is_match(get_file_name(path)))
        {
            result.limitations.push(LintLimitation::PackagesChanged { lockfile: lockfile.to_owned() });
        }
    }

    /// Detects a failure that the diagnostics do not explain, such as a crash after partial output.
    fn check_exit_code(&self, attribution: &Attribution, result: &mut LintResult) {
        let Some(base_exit_code) = attribution.base_exit_code else { return };
        let exit_code = self.head.exit_code;
        let has_only_preexisting = result.preexisting_count == result.total_count;
        let mut diagnostics = self.head.diagnostics.iter().zip(&attribution.origins);
        let has_other_error = diagnostics.any(|(diagnostic, origin)| {
            diagnostic.kind == DiagnosticKind::Error && *origin != DiagnosticOrigin::Preexisting
        });
        if base_exit_code == 0 {
            result.has_unexplained_failure = exit_code != 0 && has_only_preexisting;
        } else if exit_code > base_exit_code && !has_other_error {
            result.limitations.push(LintLimitation::ExitCodeChanged { base_exit_code });
        }
    }
}
