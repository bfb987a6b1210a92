//! Runs rules on their own `bad` and `good` examples.

use super::scanner::RuleScanner;
use crate::config::secrets::get_formats;
use crate::config::{Config, RuleKind, catalog, security};
use crate::report::{ExampleExpectation, ExampleResult};
use crate::syntax::SourceFile;
use crate::util::text::compute_digest;

/// Runs the examples of each configured or built-in rule for whose id `is_selected` returns true.
pub fn run_rule_examples(config: &Config, is_selected: impl Fn(&str) -> bool) -> Vec<ExampleResult> {
    let mut results = Vec::new();
    let mut run_examples = |id: &str,
                            bad_examples: &[String],
                            good_examples: &[String],
                            is_reported: &dyn Fn(&str) -> bool| {
        for (expected, examples) in [(ExampleExpectation::Bad, bad_examples), (ExampleExpectation::Good, good_examples)]
        {
            results
                .extend(examples.iter().map(|example| ExampleResult::new(id, expected, example, is_reported(example))));
        }
    };
    for rule in config.rules.iter().filter(|rule| is_selected(&rule.id)) {
        let scanner = RuleScanner::with_rules(config, vec![rule], []);
        let languages = match &rule.kind {
            RuleKind::Syntax(configs) => configs.iter().map(|config| Some(config.language)).collect(),
            _ => vec![None],
        };
        let is_reported_in = |example: &str, language| {
            !scanner.scan_selected_rules(&SourceFile::from_snippet(example, language), |_| true).is_empty()
        };
        run_examples(&rule.id, &rule.bad_examples, &rule.good_examples, &|example| {
            languages.iter().any(|&language| is_reported_in(example, language))
        });
    }
    for format in get_formats().iter().filter(|format| is_selected(&format.id)) {
        let scanner = RuleScanner::with_rules(config, Vec::new(), [format]);
        let is_reported =
            |example: &str| !scanner.scan_secrets(&SourceFile::from_snippet(&expand_example(example), None)).is_empty();
        run_examples(&format.id, &format.bad, &format.good, &is_reported);
    }
    let is_security_selected = catalog::list_ids().any(|id| catalog::SECURITY_GROUP.contains_id(id) && is_selected(id));
    let security_rules = if is_security_selected { security::get_rules() } else { &[] };
    for rule in security_rules.iter().filter(|rule| is_selected(&rule.id)) {
        let scanner = RuleScanner::with_rules(config, vec![rule], []);
        for (language, expected, example) in security::list_examples(&rule.id) {
            let occurrences =
                scanner.scan_selected_rules(&SourceFile::from_snippet(&example, Some(language)), |_| true);
            results.push(ExampleResult::new(&rule.id, expected, &example, !occurrences.is_empty()));
        }
    }
    results
}

/// Replaces each `<KIND:N>` with N deterministic pseudorandom characters, so that no source file contains a token.
pub fn expand_example(example: &str) -> String {
    let mut parts = example.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let placeholder = part.split_once('>').and_then(|(placeholder, remainder)| {
            let (kind, length) = placeholder.split_once(':')?;
            Some((get_alphabet(kind)?, length.parse::<usize>().ok()?, remainder))
        });
        let Some((alphabet, length, remainder)) = placeholder else {
            text.extend(["<", part]);
            continue;
        };
        for _ in 0..length {
            let hash_value = usize::from_str_radix(&compute_digest([&text])[..6], 16).unwrap_or_default();
            text.push(char::from(alphabet.as_bytes()[hash_value % alphabet.len()]));
        }
        text.push_str(remainder);
    }
    text
}

fn get_alphabet(kind: &str) -> Option<&'static str> {
    const BASE64_ALPHABET: &str = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ+/";
    Some(match kind {
        "alnum" | "url64" => &BASE64_ALPHABET[..62],
        "base64" => BASE64_ALPHABET,
        "lower" => &BASE64_ALPHABET[..36],
        "upper" => &BASE64_ALPHABET[26..62],
        "digit" => &BASE64_ALPHABET[26..36],
        "alpha" => "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
        "base32" => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
        "bech32" => "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L",
        "hex" => "0123456789abcdef",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholder_expands_to_deterministic_characters_of_its_alphabet() {
        let text = expand_example("key_<hex:12>;");
        let token = text.strip_prefix("key_").unwrap().strip_suffix(';').unwrap();
        assert_eq!(token.len(), 12);
        assert!(token.chars().all(|character| character.is_ascii_hexdigit()));
        assert_eq!(text, expand_example("key_<hex:12>;"));
    }

    #[test]
    fn invalid_placeholders_are_unchanged() {
        let text = "a < b <unknown:4> <hex:many>";
        assert_eq!(expand_example(text), text);
    }
}
