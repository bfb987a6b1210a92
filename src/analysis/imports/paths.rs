//! Path and package lookups that the import extractors share.

use std::cmp::Reverse;

pub(super) use crate::config::list_ancestor_directories;
use crate::config::strip_directory_prefix;

/// The name and the directory of each package.
pub(super) type PackageDirectories = Vec<(String, String)>;

/// The number of leading path components that `left` and `right` share. It selects the nearest of equally named files.
pub(super) fn count_common_components(left: &str, right: &str) -> usize {
    left.split('/').zip(right.split('/')).take_while(|(left_part, right_part)| left_part == right_part).count()
}

/// The directory of the package that contains the import path `name`, and the remainder of `name`.
pub(super) fn find_containing_package<'p, 'n>(
    packages: &'p PackageDirectories,
    name: &'n str,
    importer: &str,
) -> Option<(&'p str, &'n str)> {
    let candidates = packages.iter().filter_map(|(package, directory)| {
        let rest = name.strip_prefix(package.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some((directory.as_str(), rest.trim_start_matches('/')))
    });
    // Of two packages with the same name, the deeper one is likely to be a test fixture.
    let rank_candidate = |(directory, rest): &(&str, &str)| {
        (
            Reverse(rest.len()),
            strip_directory_prefix(importer, directory).is_some(),
            Reverse(directory.matches('/').count()),
            count_common_components(directory, importer),
        )
    };
    candidates.max_by_key(rank_candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ancestor_directories_end_with_root() {
        assert_eq!(list_ancestor_directories("a/b/c.py").collect::<Vec<_>>(), ["a/b", "a", ""]);
    }

    #[test]
    fn longest_package_name_matches_at_path_separator() {
        let packages = vec![("shop".into(), "core".into()), ("shop/api".into(), "api".into())];
        assert_eq!(find_containing_package(&packages, "shop/api/v1", "main.go"), Some(("api", "v1")));
        assert_eq!(find_containing_package(&packages, "shopping", "main.go"), None);
    }
}
