//! Compares the cases of a run with those of a baseline.

use std::collections::{BTreeMap, HashMap};

use super::{PASS_THRESHOLD, Trial, TrialResults, statistics};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::report::{EvalComparison, MetricChange, Significance, SplitComparison};
use crate::util::text::{format_count, format_list};

pub const OPTIMIZATION_SPLIT: &str = "optimization";
pub const HOLDOUT_SPLIT: &str = "holdout";
pub const REGRESSION_SPLIT: &str = "regression";
const DEFAULT_SPLIT: &str = "default";

/// A case, averaged over its trials.
#[derive(Default)]
struct CaseAggregate<'a> {
    name: &'a str,
    split: Option<&'a str>,
    grading: Option<&'a str>,
    score: RunningMean,
    success: RunningMean,
    cost_usd: RunningMean,
    tokens: RunningMean,
    seconds: RunningMean,
}

/// The baseline's and the candidate's aggregate of one case.
type CasePair<'a> = (&'a CaseAggregate<'a>, &'a CaseAggregate<'a>);

#[derive(Clone, Copy, Default)]
struct RunningMean {
    sum: f64,
    count: u32,
}

impl RunningMean {
    fn add_sample(&mut self, value: Option<f64>) {
        if let Some(value) = value {
            self.sum += value;
            self.count += 1;
        }
    }

    fn get_mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / f64::from(self.count))
    }
}

impl CaseAggregate<'_> {
    fn is_passing(&self) -> bool {
        self.success.get_mean() > Some(PASS_THRESHOLD)
    }

    fn get_mean_score(&self) -> f64 {
        self.score.get_mean().unwrap_or_default()
    }

    fn get_split_name(&self) -> String {
        self.split.map_or(DEFAULT_SPLIT.into(), |split| split.trim().to_lowercase())
    }

    fn is_regraded_from(&self, old: &Self) -> bool {
        old.grading.is_some() && self.grading.is_some() && old.grading != self.grading
    }

    /// Treats a difference in the last bits as zero, because floating-point sums depend on the order of the trials.
    fn compute_score_delta(&self, old: &Self) -> f64 {
        Some(self.get_mean_score() - old.get_mean_score())
            .filter(|delta| delta.abs() > 1e-12 * old.get_mean_score().abs())
            .unwrap_or_default()
    }
}

/// The cases in the order of their first trials, indexed by name.
struct CaseTable<'a> {
    cases: Vec<CaseAggregate<'a>>,
    index_by_name: HashMap<&'a str, usize>,
}

impl<'a> CaseTable<'a> {
    fn from_trials(trials: &'a [Trial]) -> Self {
        let mut cases: Vec<CaseAggregate<'a>> = Vec::new();
        let mut index_by_name = HashMap::with_capacity(trials.len());
        for trial in trials {
            let index = *index_by_name.entry(trial.case.as_str()).or_insert(cases.len());
            if index == cases.len() {
                cases.push(CaseAggregate {
                    name: &trial.case,
                    grading: trial.grading.as_deref(),
                    ..CaseAggregate::default()
                });
            }
            let case = &mut cases[index];
            case.split = case.split.or(trial.split.as_deref().filter(|split| !split.trim().is_empty()));
            case.score.add_sample(Some(trial.get_score()));
            case.success.add_sample(Some(trial.get_pass_value()));
            case.cost_usd.add_sample(trial.cost_usd);
            case.tokens.add_sample(trial.tokens);
            case.seconds.add_sample(trial.seconds);
        }
        Self { cases, index_by_name }
    }

    fn get(&self, name: &str) -> Option<&CaseAggregate<'a>> {
        self.index_by_name.get(name).map(|&index| &self.cases[index])
    }
}

fn list_case_names<'a>(cases: impl Iterator<Item = &'a CaseAggregate<'a>>) -> Vec<String> {
    let mut names: Vec<String> = cases.map(|case| case.name.to_owned()).collect();
    names.sort_unstable();
    names
}

/// Tests the pass rate alone at a stricter level, to detect a regression that the scores hide or that is spread over
/// small splits.
fn has_pass_rate_regression(pairs: &[CasePair<'_>], split_count: usize) -> bool {
    let differences: Vec<f64> =
        pairs.iter().map(|(old, new)| f64::from(new.is_passing()) - f64::from(old.is_passing())).collect();
    let confidence = 1.0 - statistics::PASS_RATE_SIGNIFICANCE_LEVEL / split_count as f64;
    statistics::classify_differences(&differences, confidence, 1.0) == Significance::Worse
}

/// Sums `get_metric` over the `pairs` in which both sides have it.
fn sum_metric(pairs: &[CasePair<'_>], get_metric: impl Fn(&CaseAggregate<'_>) -> Option<f64>) -> Option<MetricChange> {
    let changes =
        pairs.iter().filter_map(|(old, new)| Some(MetricChange { before: get_metric(old)?, after: get_metric(new)? }));
    changes.reduce(MetricChange::add_change)
}

/// `cases` has each baseline case of the split, with the candidate's case if it exists.
fn compare_split<'a>(
    name: String,
    cases: &[(&'a CaseAggregate<'a>, Option<&'a CaseAggregate<'a>>)],
    confidence: f64,
    split_count: usize,
) -> SplitComparison {
    let pairs: Vec<CasePair<'_>> = cases.iter().filter_map(|(old, new)| Some((*old, (*new)?))).collect();
    let differences: Vec<f64> = pairs.iter().map(|(old, new)| new.compute_score_delta(old)).collect();
    let scale = pairs.iter().map(|(old, _)| old.get_mean_score().abs()).fold(1.0, f64::max);
    let to_mean = |sum: MetricChange| MetricChange {
        before: sum.before / pairs.len() as f64,
        after: sum.after / pairs.len() as f64,
    };
    let list_matching = |is_selected: fn(&CaseAggregate<'a>, &CaseAggregate<'a>) -> bool| {
        list_case_names(pairs.iter().filter(|(old, new)| is_selected(old, new)).map(|(old, _)| *old))
    };
    SplitComparison {
        name,
        cases: pairs.len(),
        pass_rate: sum_metric(&pairs, |case| Some(case.is_passing().into())).map(to_mean),
        score: sum_metric(&pairs, |case| Some(case.get_mean_score())).map(to_mean),
        difference: statistics::compute_mean(&differences),
        interval: statistics::compute_confidence_interval(&differences, confidence),
        assessment: if has_pass_rate_regression(&pairs, split_count) {
            Significance::Worse
        } else {
            statistics::classify_differences(&differences, confidence, scale)
        },
        regraded: list_matching(|old, new| new.is_regraded_from(old)),
        lost: list_matching(|old, new| old.is_passing() && !new.is_passing()),
        gained: list_matching(|old, new| !old.is_passing() && new.is_passing()),
        missing: list_case_names(cases.iter().filter(|(_, new)| new.is_none()).map(|(old, _)| *old)),
        cost_usd: sum_metric(&pairs, |case| case.cost_usd.get_mean()),
        tokens: sum_metric(&pairs, |case| case.tokens.get_mean()),
        seconds: sum_metric(&pairs, |case| case.seconds.get_mean()),
    }
}

/// Compares `candidate` with `baseline` per split. The split of each case is taken from `baseline`.
pub fn compare_to_baseline(id: &str, baseline: &TrialResults, candidate: &TrialResults) -> EvalComparison {
    let (old, new) =
        rayon::join(|| CaseTable::from_trials(&baseline.trials), || CaseTable::from_trials(&candidate.trials));
    let mut splits: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for case in &old.cases {
        splits.entry(case.get_split_name()).or_default().push((case, new.get(case.name)));
    }
    let split_count = splits.len().max(1);
    let confidence = 1.0 - statistics::SIGNIFICANCE_LEVEL / split_count as f64;
    let all_pairs: Vec<_> = splits.values().flatten().filter_map(|(old, new)| Some((*old, (*new)?))).collect();
    let has_cost = |case: &CaseAggregate<'_>| case.cost_usd.get_mean().is_some();
    EvalComparison {
        id: id.to_owned(),
        confidence,
        is_worse_overall: split_count > 1 && has_pass_rate_regression(&all_pairs, 1),
        is_cost_missing: all_pairs.iter().any(|(old, _)| has_cost(old))
            && !all_pairs.iter().any(|(_, new)| has_cost(new)),
        splits: splits.into_iter().map(|(name, cases)| compare_split(name, &cases, confidence, split_count)).collect(),
        added: list_case_names(new.cases.iter().filter(|case| old.get(case.name).is_none())),
    }
}

/// Describes how the baseline `new` is less strict than `old`, with one line per kind of loosening.
pub fn describe_baseline_loosening(old: &TrialResults, new: &TrialResults) -> Vec<String> {
    let old = CaseTable::from_trials(&old.trials);
    let new = CaseTable::from_trials(&new.trials);
    let has_higher_cost = |old: &CaseAggregate<'_>, new: &CaseAggregate<'_>| {
        old.cost_usd
            .get_mean()
            .is_some_and(|old_cost| new.cost_usd.get_mean().is_none_or(|new_cost| new_cost > old_cost))
    };
    let classify = |old: &CaseAggregate<'_>| match new.get(old.name) {
        None => Some(CaseLoosening::Removed),
        Some(new) if old.is_passing() && !new.is_passing() => Some(CaseLoosening::AllowedToFail),
        Some(new) if new.get_split_name() != old.get_split_name() => Some(CaseLoosening::SplitChanged),
        Some(new) if old.grading.is_some() && new.grading != old.grading => Some(CaseLoosening::Regraded),
        Some(new) if new.compute_score_delta(old) < 0.0 => Some(CaseLoosening::ScoreLowered),
        Some(new) => has_higher_cost(old, new).then_some(CaseLoosening::CostRaised),
    };
    let mut names_by_kind: BTreeMap<CaseLoosening, Vec<String>> = BTreeMap::new();
    for (kind, case) in old.cases.iter().filter_map(|case| Some((classify(case)?, case))) {
        names_by_kind.entry(kind).or_default().push(Redacted::new(case.name).truncate(100).into_string());
    }
    let format_line = |(kind, names): (&CaseLoosening, &Vec<String>)| {
        format!("{}, {}: {}", kind.get_label(), format_count(names.len(), tr!("case")), format_list(names, 10))
    };
    names_by_kind.iter().map(format_line).collect()
}

/// How a new baseline loosens one case, in the order of reporting.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CaseLoosening {
    Removed,
    AllowedToFail,
    SplitChanged,
    Regraded,
    ScoreLowered,
    CostRaised,
}

impl CaseLoosening {
    fn get_label(self) -> &'static str {
        match self {
            Self::Removed => tr!("Removed"),
            Self::AllowedToFail => tr!("Now allowed to fail"),
            Self::SplitChanged => tr!("Moved to another split"),
            Self::Regraded => tr!("Grading criteria changed"),
            Self::ScoreLowered => tr!("Score lowered"),
            Self::CostRaised => tr!("Cost raised or removed"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_are_paired_by_name_and_grouped_by_baseline_split() {
        let baseline = TrialResults::from_text("{\"case\":\"a\",\"passed\":true,\"split\":\"Holdout\"}\n{\"case\":\"b\",\"passed\":true,\"split\":\"holdout\"}").unwrap();
        let candidate = TrialResults::from_text(
            "{\"case\":\"c\",\"passed\":true}\n{\"case\":\"a\",\"passed\":false,\"split\":\"other\"}",
        )
        .unwrap();
        let comparison = compare_to_baseline("eval", &baseline, &candidate);
        let [split] = &comparison.splits[..] else { panic!("expected one split") };
        assert_eq!(split.name, HOLDOUT_SPLIT);
        assert_eq!(split.lost, ["a"]);
        assert_eq!(split.missing, ["b"]);
        assert_eq!(comparison.added, ["c"]);
    }
}
