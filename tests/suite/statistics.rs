//! The paired test: against scipy, and on simulated systems.

use harness::report::Significance;
use harness::verify::results::statistics::compute_confidence_interval;
use harness::verify::results::{Trial, TrialResults, compare_to_baseline};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use crate::properties::build_seeded_config;

#[test]
fn confidence_intervals_match_scipy() {
    let recorded: Value = serde_json::from_str(include_str!("../data/evals/scipy.json")).unwrap();
    let examples = recorded["intervals"].as_array().unwrap();
    assert_eq!(examples.len(), 40);
    for example in examples {
        let differences: Vec<f64> = serde_json::from_value(example["differences"].clone()).unwrap();
        let (low, high) = compute_confidence_interval(&differences, example["confidence"].as_f64().unwrap()).unwrap();
        for (actual, key) in [(low, "low"), (high, "high")] {
            assert!((actual - example[key].as_f64().unwrap()).abs() < 1e-8, "{actual}: {example}");
        }
    }
    // With a million cases, Student's quantile is the normal one to four decimal places.
    let large_sample: Vec<f64> = (0..1_000_000).map(|n| f64::from(n % 2 * 2 - 1)).collect();
    assert!((compute_confidence_interval(&large_sample, 0.95).unwrap().1 * 1000.0 - 1.95996).abs() < 1e-4);
}

/// Returns the fraction of simulated comparisons that report `eval/worse`.
/// Each case has its own pass probability, which the candidate multiplies by `candidate_factor`.
fn simulate_detection_rate(
    case_count: usize,
    split_count: usize,
    pass_probability: fn(f64) -> f64,
    candidate_factor: f64,
    is_graded: bool,
) -> f64 {
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
    let simulation_count = if case_count > 500 { 200 } else { 1000 };
    let mut sample_uniform = || f64::from(rng.next_u32()) / f64::from(u32::MAX);
    let detects_regression = |_: &_| {
        let pass_probabilities: Vec<f64> = (0..case_count).map(|_| pass_probability(sample_uniform())).collect();
        let [baseline, candidate] = [1.0, candidate_factor].map(|factor| {
            let build_trial = |(index, pass_probability): (usize, &f64)| Trial {
                case: index.to_string(),
                split: Some((index % split_count).to_string()),
                score: Some(if is_graded {
                    pass_probability * factor * sample_uniform().powi(3)
                } else {
                    f64::from(sample_uniform() < pass_probability * factor)
                }),
                ..Trial::default()
            };
            TrialResults {
                trials: pass_probabilities.iter().enumerate().map(build_trial).collect(),
                ..TrialResults::default()
            }
        });
        compare_to_baseline("", &baseline, &candidate)
            .splits
            .iter()
            .any(|split| split.assessment == Significance::Worse)
    };
    (0..simulation_count).filter(detects_regression).count() as f64 / f64::from(simulation_count)
}

/// Two distributions with a mean pass rate of 70%. In `NOISY`, every case passes with probability 0.7.
/// In `STEADY`, 70% of the cases almost always pass and the others almost always fail.
const NOISY: fn(f64) -> f64 = |_| 0.7;
const STEADY: fn(f64) -> f64 = |sample| if sample < 0.7 { 0.985 } else { 0.035 };

#[test]
#[expect(clippy::print_stdout, reason = "docs/internals/benchmarks.md quotes these figures")]
fn false_positive_rate_is_low_and_regressions_are_detected() {
    let mut max_false_positive_rate: f64 = 0.0;
    for (case_count, split_count) in [(2, 1), (5, 1), (12, 1), (12, 3), (50, 1), (50, 3), (200, 1), (200, 8)] {
        for (pass_probability, is_graded) in [(NOISY, false), (STEADY, false), (NOISY, true)] {
            max_false_positive_rate = max_false_positive_rate.max(simulate_detection_rate(
                case_count,
                split_count,
                pass_probability,
                1.0,
                is_graded,
            ));
        }
    }
    let compute_power = |pass_probability| {
        [50, 200, 1000].map(|case_count| simulate_detection_rate(case_count, 1, pass_probability, 6.0 / 7.0, false))
    };
    let noisy_power = compute_power(NOISY);
    let steady_power = compute_power(STEADY);
    println!(
        "False positive rate: {max_false_positive_rate} at most. Power at 50, 200 and 1,000 cases: noisy {noisy_power:?}, steady {steady_power:?}."
    );
    assert!(max_false_positive_rate <= 0.05 && noisy_power[1] > 0.5 && noisy_power[2] > 0.98 && steady_power[1] > 0.9);
}

proptest! {
    #![proptest_config(build_seeded_config(200))]

    #[test]
    fn results_round_trip_and_comparison_is_order_independent(
        trials in prop::collection::vec(("[a-c\"\\\\é\n]{1,2}x", prop::option::of(0..=8u8), any::<bool>()), 1..20),
    ) {
        let build_trial = |(case, score, passed): &(String, Option<u8>, bool)| Trial {
            case: case.clone(),
            score: score.map(|eighths| f64::from(eighths) / 8.0),
            passed: Some(*passed),
            ..Trial::default()
        };
        let original = TrialResults { trials: trials.iter().map(build_trial).collect(), ..TrialResults::default() };
        let mut parsed = TrialResults::from_text(&original.to_json_lines()).unwrap();
        prop_assert_eq!(parsed.to_json_lines(), original.to_json_lines());
        parsed.trials.reverse();
        let split = compare_to_baseline("", &original, &parsed).splits.remove(0);
        prop_assert!(split.difference == 0.0 && split.lost.is_empty() && split.gained.is_empty() && split.missing.is_empty());
    }
}
