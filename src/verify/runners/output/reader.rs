//! Runs one runner's rules over a stream of lines, and divides the stream into that runner's runs.

use super::rules::{INITIAL_STATE, LineMatch, OutputFormat, OutputRule, RuleAction, RunMarker};
use super::run::TestRun;

/// Runs nest if a test prints another run's output. A run that crashes also stays open.
const MAX_NESTING_DEPTH: usize = 16;

pub(super) struct RunnerReader {
    pub format: &'static OutputFormat,
    run: TestRun,
    enclosing_runs: Vec<TestRun>,
    finished_runs: Vec<TestRun>,
}

impl RunnerReader {
    pub(super) fn new(format: &'static OutputFormat) -> Self {
        Self { format, run: TestRun::default(), enclosing_runs: Vec::new(), finished_runs: Vec::new() }
    }

    /// Applies the first rule that matches `line`. `candidates` has the initial rules that passed the prefilter.
    pub(super) fn parse_line(&mut self, line: &str, line_index: usize, candidates: &[(usize, usize)]) {
        let rules = &self.format.rules;
        let match_rule = |rule: &'static OutputRule| Some((rule, rule.pattern.match_line(line)?));
        let rule_match = match self.run.state {
            None => candidates.iter().find_map(|&(_, index)| match_rule(&rules[index])),
            Some(state) => {
                let passes_prefilter = |index: usize, rule: &OutputRule| {
                    !rule.applies_in(INITIAL_STATE) || candidates.iter().any(|candidate| candidate.1 == index)
                };
                let applicable_rules = rules.iter().enumerate().filter(|(_, rule)| rule.applies_in(state));
                applicable_rules
                    .filter(|(index, rule)| passes_prefilter(*index, rule))
                    .find_map(|(_, rule)| match_rule(rule))
            }
        };
        if let Some((rule, groups)) = rule_match {
            self.apply_rule(rule, &groups, line_index);
        }
    }

    fn apply_rule(&mut self, rule: &'static OutputRule, groups: &LineMatch<'_>, line_index: usize) {
        if rule.run_marker == Some(RunMarker::BareFooter) && self.run.has_header {
            return;
        }
        if let Some(marker) = rule.run_marker {
            self.select_run(marker, line_index);
        }
        self.run.apply_rule(self.format, rule, groups);
        if let Some(state) = &rule.next_state {
            self.run.state = Some(state.as_str()).filter(|state| *state != INITIAL_STATE);
        }
        let is_end = rule.run_marker.is_some_and(RunMarker::is_end);
        if rule.action == RuleAction::Totals || (is_end && self.run.totals_index.is_none()) {
            self.run.totals_index = Some(line_index);
        }
        if is_end {
            self.finish_run();
        }
    }

    /// Makes `self.run` the run that a line with `marker` belongs to.
    fn select_run(&mut self, marker: RunMarker, line_index: usize) {
        if self.run.totals_index.is_some() && !marker.is_end() {
            self.finish_run();
        }
        match marker {
            RunMarker::Header => {
                let mut run = TestRun::default();
                run.context = self.run.context.clone();
                run.start_index = Some(line_index);
                run.has_header = true;
                let enclosing_run = std::mem::replace(&mut self.run, run);
                if enclosing_run.start_index.is_some() {
                    self.enclosing_runs.push(enclosing_run);
                }
                if self.enclosing_runs.len() > MAX_NESTING_DEPTH {
                    self.finished_runs.push(self.enclosing_runs.remove(0));
                }
            }
            RunMarker::Progress => {
                self.run.start_index.get_or_insert(line_index);
            }
            // A second footer for one header means that a test printed the first.
            RunMarker::Footer if self.run.start_index.is_none() => {
                if let Some(mut run) = self.finished_runs.pop_if(|run| run.has_header) {
                    run.totals = Default::default();
                    run.records.append(&mut self.run.records);
                    self.run = run;
                }
            }
            RunMarker::Listing | RunMarker::End | RunMarker::Footer | RunMarker::BareFooter => {}
        }
    }

    fn finish_run(&mut self) {
        let next_run = self.enclosing_runs.pop().unwrap_or_default();
        let mut run = std::mem::replace(&mut self.run, next_run);
        run.attach_details();
        if self.format.keeps_details {
            self.run.detached_details = std::mem::take(&mut run.detached_details);
        }
        self.finished_runs.push(run);
    }

    /// Returns the runs in which the runner printed totals or another line that identifies it.
    pub(super) fn into_runs(mut self) -> Vec<TestRun> {
        for _ in 0..=self.enclosing_runs.len() {
            self.finish_run();
        }
        self.finished_runs.retain(|run| run.start_index.is_some() || run.totals_index.is_some());
        self.finished_runs
    }
}
