//! Builds the `harness/unscanned` findings for content that the rules could not check.

use crate::analysis::FindingLocator;
use crate::analysis::base_matching::Occurrence;
use crate::config::catalog;
use crate::i18n::tr;
use crate::report::Finding;
use crate::syntax::SourceFile;

pub(super) fn build_unscanned_finding(path: &str, message: &str) -> Finding {
    catalog::create_finding(catalog::HARNESS_UNSCANNED, Some(path), message)
}

pub(super) fn build_depth_limit_occurrence(source: &SourceFile, rule_id: &str) -> Occurrence<Finding> {
    let message = tr!("The code in `{}` is too deeply nested to evaluate `{rule_id}`.", source.path, rule_id);
    FindingLocator::new(&source.text).build_occurrence(build_unscanned_finding(&source.path, &message), 0..0, 0..0)
}
