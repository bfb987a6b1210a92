//! The comparison of an eval run with its baseline.

use serde::Serialize;

use crate::i18n::tr;

/// With fewer cases, a confidence interval is too wide to be informative, and is not displayed.
const MIN_INTERVAL_CASE_COUNT: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
#[schemars(rename = "Comparison")]
pub struct EvalComparison {
    /// The id of the command, or the path of the result file.
    pub id: String,
    /// The confidence level of each split's interval, chosen so that the joint level is 95%.
    pub confidence: f64,
    pub splits: Vec<SplitComparison>,
    /// Whether the pass rate over all splits combined decreased significantly.
    #[serde(rename = "fell_as_a_whole")]
    pub is_worse_overall: bool,
    /// Whether the baseline has costs and the run has none.
    #[serde(rename = "lost_its_cost")]
    pub is_cost_missing: bool,
    /// The cases that are not in the baseline. They are not compared.
    pub added: Vec<String>,
}

/// The statistics of one split, computed over the cases that are in both runs.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
#[schemars(rename = "Split")]
pub struct SplitComparison {
    pub name: String,
    pub cases: usize,
    pub pass_rate: Option<MetricChange>,
    pub score: Option<MetricChange>,
    /// The mean of the score of each case minus its baseline score.
    pub difference: f64,
    pub interval: Option<(f64, f64)>,
    #[serde(rename = "reading")]
    pub assessment: Significance,
    /// The cases that changed from pass to fail.
    pub lost: Vec<String>,
    pub gained: Vec<String>,
    pub missing: Vec<String>,
    /// The cases whose grading criteria differ from the baseline.
    pub regraded: Vec<String>,
    /// The total cost of one trial of each case that has a cost in both runs.
    pub cost_usd: Option<MetricChange>,
    pub tokens: Option<MetricChange>,
    pub seconds: Option<MetricChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, schemars::JsonSchema)]
#[schemars(rename = "Shift")]
pub struct MetricChange {
    pub before: f64,
    pub after: f64,
}

impl MetricChange {
    #[must_use]
    pub fn add_change(self, other: Self) -> Self {
        Self { before: self.before + other.before, after: self.after + other.after }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Reading")]
pub enum Significance {
    Worse,
    Better,
    WithinNoise,
    TooFew,
}

impl Significance {
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Worse => tr!("worse"),
            Self::Better => tr!("better"),
            Self::WithinNoise => tr!("within noise"),
            Self::TooFew => tr!("too few cases"),
        }
    }
}

impl SplitComparison {
    /// Formats the difference and its confidence interval, such as "-0.125 (-0.232 to -0.018)".
    pub fn format_estimate(&self) -> String {
        let mut estimate = format!("{:+.3}", self.difference);
        if let Some((low, high)) = self.interval
            && self.cases >= MIN_INTERVAL_CASE_COUNT
        {
            estimate.push_str(&tr!(" ({} to {})", format!("{:+.3}", low), format!("{:+.3}", high)));
        }
        estimate
    }
}

impl EvalComparison {
    pub fn find_split(&self, name: &str) -> Option<&SplitComparison> {
        self.splits.iter().find(|split| split.name == name)
    }
}
