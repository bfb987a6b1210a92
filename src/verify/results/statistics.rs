//! A paired t-test of whether the mean score difference of the cases differs from zero.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::report::Significance;

/// The false positive rate, which is divided among the splits.
pub(super) const SIGNIFICANCE_LEVEL: f64 = 0.05;
/// The level of the additional pass rate test. Only decreases are findings, so the score test uses half of
/// `SIGNIFICANCE_LEVEL`, and this level fits in the other half.
pub(super) const PASS_RATE_SIGNIFICANCE_LEVEL: f64 = 0.01;
/// A split has too few cases if it could not detect a decrease of this fraction of the scale.
const MIN_DETECTABLE_EFFECT: f64 = 0.1;

/// Above this value the quantile is constant, and its computation loses precision.
const MAX_DEGREES_OF_FREEDOM: f64 = 1e5;

pub fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// Returns the two-sided Student's t interval for the mean of `differences`, or `None` for fewer than two values.
pub fn compute_confidence_interval(differences: &[f64], confidence: f64) -> Option<(f64, f64)> {
    let count = differences.len() as f64;
    let mean = compute_mean(differences);
    let quantile =
        StudentsT::new(0.0, 1.0, (count - 1.0).min(MAX_DEGREES_OF_FREEDOM)).ok()?.inverse_cdf(0.5 + confidence / 2.0);
    let variance = differences.iter().map(|difference| (difference - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let margin = quantile * (variance / count).sqrt();
    Some((mean - margin, mean + margin))
}

/// Classifies the paired `differences` at the level `confidence`. `scale` is the magnitude of a full score.
pub(super) fn classify_differences(differences: &[f64], confidence: f64, scale: f64) -> Significance {
    let Some((low, high)) = compute_confidence_interval(differences, confidence) else { return Significance::TooFew };
    // The interval is too narrow if few cases changed, so also require enough changed cases to pass a sign test.
    let min_changed_count = -(1.0 - confidence).log2();
    let count_changed = |sign: f64| differences.iter().filter(|difference| *difference * sign > 0.0).count() as f64;
    if high < 0.0 {
        if count_changed(-1.0) >= min_changed_count { Significance::Worse } else { Significance::TooFew }
    } else if low > 0.0 {
        if count_changed(1.0) >= min_changed_count { Significance::Better } else { Significance::TooFew }
    } else if MIN_DETECTABLE_EFFECT * (differences.len() as f64) < min_changed_count.ceil()
        || high - low > 2.0 * MIN_DETECTABLE_EFFECT * scale
    {
        Significance::TooFew
    } else {
        Significance::WithinNoise
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn consistent_difference_requires_enough_cases() {
        assert_eq!(classify_differences(&[-1.0; 4], 0.95, 1.0), Significance::TooFew);
        assert_eq!(classify_differences(&[-1.0; 5], 0.95, 1.0), Significance::Worse);
        assert_eq!(classify_differences(&[1.0; 5], 0.95, 1.0), Significance::Better);
    }

    #[test]
    fn zero_difference_requires_enough_cases_to_detect_an_effect() {
        assert_eq!(classify_differences(&[0.0; 49], 0.95, 1.0), Significance::TooFew);
        assert_eq!(classify_differences(&[0.0; 50], 0.95, 1.0), Significance::WithinNoise);
    }
}
