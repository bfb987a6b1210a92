//! Extracts the names and version requirements of external dependencies from package manifests.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::config::get_file_name;
use crate::redact::Redacted;

/// The version requirements of each dependency, by name. A manifest can declare a dependency in several sections.
pub type Dependencies = BTreeMap<String, BTreeSet<String>>;

/// The name of a dependency and its version requirement, which is empty if there is none.
type Declaration = (String, String);

/// Returns the dependencies in a manifest, or `None` if it has a syntax error.
type ManifestParser = fn(&str) -> Option<Dependencies>;

/// Returns `None` if `path` is not a supported manifest.
pub fn select_manifest_parser(path: &str) -> Option<ManifestParser> {
    match get_file_name(path) {
        "Cargo.toml" => Some(parse_cargo_dependencies),
        "package.json" => Some(parse_npm_dependencies),
        "pyproject.toml" | "Pipfile" => Some(parse_python_dependencies),
        "go.mod" => Some(parse_go_dependencies),
        file_name if file_name.ends_with(".txt") && path.contains("requirements") => Some(parse_requirements_file),
        _ => None,
    }
}

/// Returns every value, at any depth, whose key satisfies `is_section_key`.
fn find_sections<'a>(document: &'a Value, is_section_key: &dyn Fn(&str) -> bool) -> Vec<&'a Value> {
    let mut sections = Vec::new();
    for (key, value) in list_entries(document) {
        if is_section_key(key) {
            sections.push(value);
        } else {
            sections.extend(find_sections(value, is_section_key));
        }
    }
    sections
}

/// Returns no entries if `value` is not an object.
fn list_entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Masks `name`. The name of a URL requirement ends before the first `@`, so a password in it is recognizable only in
/// the complete URL, which is in `versions`.
pub fn mask_dependency_name(name: &str, versions: &BTreeSet<String>) -> String {
    let complete_text = versions.iter().map(String::as_str).find(|version| version.starts_with(name)).unwrap_or(name);
    let masked_text = Redacted::new(complete_text);
    masked_text[..masked_text.floor_char_boundary(name.len())].to_owned()
}

fn collect_dependencies(declarations: impl IntoIterator<Item = Declaration>) -> Dependencies {
    let mut dependencies = Dependencies::new();
    for (name, version) in declarations {
        let versions = dependencies.entry(name).or_default();
        if !version.is_empty() {
            versions.insert(version);
        }
    }
    dependencies
}

/// Formats the version and the source in a Cargo, Poetry or Pipenv `declaration`.
fn format_declared_version(declaration: &Value) -> String {
    const VERSION_KEYS: [&str; 7] = ["version", "git", "url", "branch", "tag", "rev", "ref"];
    let parts: Vec<String> = match declaration {
        Value::String(version) => return version.clone(),
        Value::Array(alternatives) => alternatives.iter().map(format_declared_version).collect(),
        _ => VERSION_KEYS.iter().filter_map(|key| declaration[key].as_str()).map(str::to_owned).collect(),
    };
    parts.join(" ")
}

fn parse_cargo_dependencies(text: &str) -> Option<Dependencies> {
    let manifest: Value = toml::from_str(text).ok()?;
    let declarations = find_sections(&manifest, &|key| key.ends_with("dependencies"))
        .into_iter()
        .flat_map(list_entries)
        .filter(|(_, declaration)| declaration.get("path").is_none() && declaration["workspace"] != true)
        .map(|(name, declaration)| {
            (declaration["package"].as_str().unwrap_or(name).to_owned(), format_declared_version(declaration))
        });
    Some(collect_dependencies(declarations))
}

fn parse_npm_dependencies(text: &str) -> Option<Dependencies> {
    let manifest: Value = serde_json::from_str(text).ok()?;
    let declarations = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"]
        .into_iter()
        .flat_map(|key| list_entries(&manifest[key]))
        .filter_map(|(name, version)| resolve_npm_package(name, version.as_str().unwrap_or_default()))
        .map(|(name, version)| (name.to_owned(), version.to_owned()));
    Some(collect_dependencies(declarations))
}

/// Returns the name and version of the target of an `npm:` alias, `None` for a local package, and otherwise the
/// arguments.
fn resolve_npm_package<'a>(name: &'a str, version: &'a str) -> Option<(&'a str, &'a str)> {
    match version.split_once(':') {
        Some(("workspace" | "file" | "link", _)) => None,
        Some(("npm", target)) => match target.rsplit_once('@') {
            Some((target_name, target_version)) if !target_name.is_empty() => Some((target_name, target_version)),
            _ => Some((target, "")),
        },
        _ => Some((name, version)),
    }
}

fn parse_requirements_file(text: &str) -> Option<Dependencies> {
    Some(collect_dependencies(text.lines().filter_map(parse_requirement)))
}

/// Returns the normalized package name at the start of `requirement`, and the text after it without comments and
/// options. For a URL, returns the URL without the revision, and the complete URL.
fn parse_requirement(requirement: &str) -> Option<Declaration> {
    let requirement = requirement.trim().trim_start_matches("-e ").trim_start();
    if !requirement.starts_with(char::is_alphanumeric) {
        return None;
    }
    let first_word = requirement.split_whitespace().next()?;
    if first_word.contains("://") {
        return Some((first_word.split('@').next()?.to_owned(), first_word.to_owned()));
    }
    let name = first_word.split(|character: char| !character.is_alphanumeric() && !"-_.".contains(character)).next()?;
    let is_version_word = |word: &&str| !word.starts_with(['#', '\\']) && !word.starts_with("--");
    let version_words: Vec<&str> = requirement[name.len()..].split_whitespace().take_while(is_version_word).collect();
    Some((name.to_lowercase().replace(['_', '.'], "-"), version_words.join(" ")))
}

fn parse_python_dependencies(text: &str) -> Option<Dependencies> {
    let manifest: Value = toml::from_str(text).ok()?;
    let is_section_key = |key: &str| key.ends_with("dependencies") || matches!(key, "dependency-groups" | "requires");
    let pipenv_sections = [&manifest["packages"], &manifest["dev-packages"]];
    let mut declarations = Vec::new();
    for section in find_sections(&manifest, &is_section_key).into_iter().chain(pipenv_sections) {
        if let Some(items) = section.as_array() {
            declarations.extend(items.iter().filter_map(Value::as_str).filter_map(parse_requirement));
        }
        for (key, value) in list_entries(section) {
            // A list of strings is a named group. Any other value is a Poetry or Pipenv version for the package `key`.
            match value.as_array() {
                Some(items) if items.iter().all(|item| item.is_string() || item.get("include-group").is_some()) => {
                    declarations.extend(items.iter().filter_map(Value::as_str).filter_map(parse_requirement));
                }
                _ => {
                    declarations.extend(parse_requirement(key).map(|(name, _)| (name, format_declared_version(value))))
                }
            }
        }
    }
    Some(collect_dependencies(declarations.into_iter().filter(|(name, _)| name != "python")))
}

fn parse_go_dependencies(text: &str) -> Option<Dependencies> {
    let mut declarations = Vec::new();
    let mut is_in_require_block = false;
    for line in text.lines().filter(|line| !line.contains("// indirect")) {
        let words: Vec<&str> = line.split("//").next()?.split_whitespace().collect();
        match words[..] {
            ["require", "("] => is_in_require_block = true,
            [")"] => is_in_require_block = false,
            ["require", module, version] => declarations.push((module.to_owned(), version.to_owned())),
            [module, version] if is_in_require_block => declarations.push((module.to_owned(), version.to_owned())),
            _ => {}
        }
    }
    Some(collect_dependencies(declarations))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_dependencies(path: &str, text: &str) -> Vec<String> {
        select_manifest_parser(path).unwrap()(text).unwrap().into_keys().collect()
    }

    #[test]
    fn parsers_extract_version_requirements() {
        let cases = [
            ("Cargo.toml", "[dependencies]\na = { version = '1.2', features = ['b'] }", "1.2"),
            ("Cargo.toml", "[dependencies]\na = { git = 'https://a.test/a', tag = 'v1' }", "https://a.test/a v1"),
            ("package.json", r#"{"dependencies": {"b": "npm:a@^2"}}"#, "^2"),
            ("requirements.txt", "a==1.0 \\\n  --hash=sha256:00", "==1.0"),
            ("requirements.txt", "A[b] >= 1  # Comment.", "[b] >= 1"),
            ("pyproject.toml", "[tool.poetry.dependencies]\na = { version = '^3' }", "^3"),
            ("go.mod", "require a v1.2.0 // Comment.", "v1.2.0"),
        ];
        for (path, text, expected_version) in cases {
            let dependencies = select_manifest_parser(path).unwrap()(text).unwrap();
            assert_eq!(dependencies["a"], BTreeSet::from([expected_version.to_owned()]), "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            cases: 128,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn masking_keeps_the_length_of_a_requirement_name(text in "(a://)?[aÉ1_:@=# -]{0,20}") {
            for (name, versions) in parse_requirements_file(&text).unwrap() {
                proptest::prop_assert_eq!(mask_dependency_name(&name, &versions).len(), name.len());
            }
        }
    }

    #[test]
    fn cargo_parser_resolves_renames_and_skips_local_packages() {
        let text = "[dependencies]\njson = { package = 'serde_json' }\ncore = { path = 'core' }\nlog.workspace = true";
        assert_eq!(list_dependencies("Cargo.toml", text), ["serde_json"]);
    }

    #[test]
    fn npm_parser_resolves_aliases_and_skips_local_packages() {
        let text = r#"{"dependencies": {"a": "npm:@scope/b@1", "c": "workspace:*"}, "devDependencies": {"d": "1"}}"#;
        assert_eq!(list_dependencies("package.json", text), ["@scope/b", "d"]);
    }

    #[test]
    fn python_parsers_normalize_names() {
        let text = "# Pinned\nTyping_Extensions>=4\n-r base.txt\n-e git+https://example.com/a.git@v1";
        assert_eq!(list_dependencies("requirements.txt", text), ["git+https://example.com/a.git", "typing-extensions"]);
        let text = "[dependency-groups]\ndev = ['pytest>=8']\n[tool.poetry.dependencies]\npython = '3'\nFlask = '3'";
        assert_eq!(list_dependencies("pyproject.toml", text), ["flask", "pytest"]);
    }

    #[test]
    fn go_parser_skips_indirect_modules() {
        let text = "go 1.22\nrequire a.org/a v1\nrequire (\n b.org/b v1\n c.org/c v1 // indirect\n)";
        assert_eq!(list_dependencies("go.mod", text), ["a.org/a", "b.org/b"]);
    }

    #[test]
    fn syntax_error_is_distinct_from_no_dependencies() {
        assert_eq!(parse_npm_dependencies("{"), None);
        assert_eq!(parse_npm_dependencies("{}"), Some(Dependencies::new()));
    }
}
