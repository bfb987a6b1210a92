//! Reports the dependencies that a change adds to a manifest.

use std::ops::Range;

use crate::analysis::FindingLocator;
use crate::analysis::manifests::{mask_dependency_name, select_manifest_parser};
use crate::checks::CheckContext;
use crate::config::catalog;
use crate::i18n::tr;
use crate::repo::Result;
use crate::report::Finding;

pub(super) fn check_new_dependencies(context: &CheckContext<'_>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for file in &context.change.files {
        let path = file.get_path();
        let Some(parse_manifest) = select_manifest_parser(path) else { continue };
        let Some(manifest) = context.sources.get_source(file.new.as_ref())? else { continue };
        let Some(head_packages) = parse_manifest(&manifest.text) else {
            let message = tr!("This manifest could not be parsed, so it was not checked for new dependencies.");
            let help = tr!("Fix the syntax of the manifest.").into();
            findings.push(Finding { help, ..catalog::create_finding(catalog::HARNESS_UNSCANNED, Some(path), message) });
            continue;
        };
        let base_packages =
            context.sources.get_base_source(file)?.and_then(|source| parse_manifest(&source.text)).unwrap_or_default();
        let locator = FindingLocator::new(&manifest.text);
        let normalized_text = normalize_search_text(&manifest.text);
        for (name, versions) in head_packages.iter().filter(|(name, _)| !base_packages.contains_key(*name)) {
            let package = mask_dependency_name(name, versions);
            let message = tr!("`{package}` is a new dependency.", package);
            let mut finding = catalog::create_finding(catalog::SCOPE_NEW_DEPENDENCY, Some(path), message)
                .with_identity(&[name.as_bytes()]);
            if let Some(span) = find_package_span(&normalized_text, name) {
                locator.set_location(&mut finding, &span);
            }
            findings.push(finding);
        }
    }
    Ok(findings)
}

/// Normalizes case and separators, and preserves byte offsets.
fn normalize_search_text(text: &str) -> String {
    text.to_ascii_lowercase().replace('_', "-")
}

/// Finds the first occurrence of `package` that is not part of a longer name.
fn find_package_span(normalized_text: &str, package: &str) -> Option<Range<usize>> {
    let is_name_character = |character: char| character.is_alphanumeric() || "-/".contains(character);
    let name = normalize_search_text(package);
    normalized_text.match_indices(&name).map(|(offset, _)| offset..offset + name.len()).find(|span| {
        !normalized_text[..span.start].ends_with(is_name_character)
            && !normalized_text[span.end..].starts_with(is_name_character)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn package_span_skips_longer_names() {
        let text = normalize_search_text("serde_json = 1\nSerde = 1");
        assert_eq!(find_package_span(&text, "serde"), Some(15..20));
        assert_eq!(find_package_span(&text, "json"), None);
    }
}
