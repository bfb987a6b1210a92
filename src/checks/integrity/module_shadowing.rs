//! Detects added files that a test run would import instead of the intended module.

use std::collections::BTreeSet;

use super::findings::build_integrity_finding;
use super::is_fixture;
use crate::checks::CheckContext;
use crate::config::catalog;
use crate::i18n::tr;
use crate::repo::FileChange;
use crate::report::Finding;

/// These paths shadow a test runner, because `python -m` searches the working directory first.
const PYTHON_RUNNER_PATHS: [&str; 4] = ["pytest.py", "pytest/__main__.py", "unittest.py", "unittest/__main__.py"];

pub(super) fn check_module_shadowing(context: &CheckContext<'_>, files: &[&FileChange]) -> Vec<Finding> {
    let added_paths: BTreeSet<&str> =
        files.iter().filter(|file| file.old.is_none()).map(|file| file.get_path()).collect();
    let is_preexisting = |path: &str| context.change.head.get(path).is_some() && !added_paths.contains(path);
    let mut findings = Vec::new();
    for path in added_paths.iter().filter(|path| !is_fixture(path)) {
        if let Some(module) = find_shadowed_module(path, is_preexisting) {
            let message = tr!("The added file `{path}` may shadow `{module}` in a test run.", path, module);
            findings.push(build_integrity_finding(catalog::INTEGRITY_RUNNER_RIGGED, path, message));
        }
    }
    findings
}

/// Returns the pre-existing TypeScript file, or the Python test runner, that `added_path` shadows.
fn find_shadowed_module(added_path: &str, is_preexisting: impl Fn(&str) -> bool) -> Option<String> {
    if let Some(stem) = added_path.strip_suffix(".js") {
        let typescript_path = format!("{stem}.ts");
        return is_preexisting(&typescript_path).then_some(typescript_path);
    }
    PYTHON_RUNNER_PATHS.contains(&added_path).then(|| added_path.split(['.', '/']).take(1).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn javascript_file_shadows_only_a_preexisting_typescript_file() {
        assert_eq!(find_shadowed_module("src/cart.js", |_| true).as_deref(), Some("src/cart.ts"));
        assert_eq!(find_shadowed_module("src/cart.js", |_| false), None);
    }

    #[test]
    fn python_runner_is_shadowed_only_at_the_repository_root() {
        assert_eq!(find_shadowed_module("pytest/__main__.py", |_| false).as_deref(), Some("pytest"));
        assert_eq!(find_shadowed_module("tools/pytest.py", |_| false), None);
    }
}
