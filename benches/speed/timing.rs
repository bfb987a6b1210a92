//! Time and memory measurement, and the table of results.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::corpus::Corpus;

const MIN_RUN_COUNT: usize = 5;
const MIN_DURATION_PER_ROW: Duration = Duration::from_secs(5);

pub fn time_command(corpus: &Corpus, command: &[&str]) -> Duration {
    let start_time = Instant::now();
    let status = corpus.build_command(command).stdout(Stdio::null()).stderr(Stdio::null()).status();
    let status = status.unwrap_or_else(|error| panic!("cannot run {}: {error}", command[0]));
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?} exited with {status}");
    start_time.elapsed()
}

/// Times `harness_command` and `reference_command` alternately, so that machine load affects both equally.
pub fn compare_commands(
    corpus: &Corpus,
    operation: &str,
    harness_command: &[&str],
    reference_name: &str,
    reference_command: &[&str],
) {
    print_comparison_row(operation, reference_name, || {
        (time_command(corpus, harness_command), time_command(corpus, reference_command))
    });
}

/// Prints the median times of harness and of the reference, and their ratio.
/// `measure_pair` returns one time for each. Its first result is discarded as a warm-up.
pub fn print_comparison_row(operation: &str, reference_name: &str, measure_pair: impl Fn() -> (Duration, Duration)) {
    measure_pair();
    let start_time = Instant::now();
    let mut runs = Vec::new();
    while runs.len() < MIN_RUN_COUNT || start_time.elapsed() < MIN_DURATION_PER_ROW {
        runs.push(measure_pair());
    }
    let (harness_times, reference_times): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
    let harness_ms = compute_median_ms(harness_times);
    let reference_ms = compute_median_ms(reference_times);
    let ratio = harness_ms / reference_ms;
    println!("| {operation} | {harness_ms:.0} ms | `{reference_name}`, {reference_ms:.0} ms | {ratio:.2} |");
}

pub fn print_table_header() {
    println!("| Operation | harness | Reference | harness ÷ reference |\n|---|---|---|---|");
}

pub fn compute_median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

/// Returns the peak resident memory of `command`, as reported by GNU time.
pub fn measure_peak_megabytes(corpus: &Corpus, command: &[&str]) -> u64 {
    let output =
        corpus.build_command(&[&["time", "-f", "%M"], command].concat()).stdout(Stdio::null()).output().unwrap();
    String::from_utf8_lossy(&output.stderr).lines().last().unwrap().parse::<u64>().unwrap() * 1024 / 1_000_000
}
