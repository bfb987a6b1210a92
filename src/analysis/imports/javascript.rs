//! JavaScript and TypeScript imports, which `oxc_resolver` resolves against a snapshot instead of the file system.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery};

use super::lexing::{get_slice_span, parse_string_literal, skip_trivia};
use super::paths::find_containing_package;
use super::{Import, ImportResolver, store_error};
use crate::config::{get_file_name, get_parent_directory, join_path};
use crate::repo::{RepoError, Snapshot};
use crate::syntax::SourceFile;
use crate::util::text::find_word_offsets;

/// The maximum distance from a `from` keyword back to the start of its statement.
const MAX_STATEMENT_BYTES: usize = 20_000;

pub(super) fn is_tsconfig(name: &str) -> bool {
    (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json")
}

pub(super) fn extract_imports(resolver: &ImportResolver<'_>, source: &SourceFile) -> Vec<Import> {
    let mut imports = Vec::new();
    for keyword in ["from", "import", "require"] {
        let offsets = find_word_offsets(&source.text, keyword);
        imports.extend(offsets.filter_map(|offset| parse_import(resolver, source, keyword, offset)));
    }
    imports
}

/// Parses the import whose `keyword` is at `keyword_offset`. Returns `None` if no module specifier follows.
fn parse_import(
    resolver: &ImportResolver<'_>,
    source: &SourceFile,
    keyword: &str,
    keyword_offset: usize,
) -> Option<Import> {
    let text = source.text.as_str();
    let rest = skip_trivia(&text[keyword_offset + keyword.len()..]);
    let argument = rest.strip_prefix('(').map(skip_trivia);
    let specifier = parse_string_literal(match keyword {
        "from" => rest,
        "require" => argument?,
        _ => argument.unwrap_or(rest),
    })?;
    let start = if keyword == "from" { find_statement_start(text, keyword_offset) } else { keyword_offset };
    let span = get_slice_span(text, specifier);
    let targets = resolve_specifier(resolver, &source.path, specifier).into_iter().collect();
    Some(Import { keyword_offset, statement: start..span.end + 1, span, targets })
}

/// The offset of the nearest `import` or `export` before `from_offset`, or `from_offset` if there is none.
fn find_statement_start(text: &str, from_offset: usize) -> usize {
    let search_start = text.floor_char_boundary(from_offset.saturating_sub(MAX_STATEMENT_BYTES));
    let offsets = ["import", "export"].into_iter().filter_map(|keyword| text[search_start..from_offset].rfind(keyword));
    offsets.max().map_or(from_offset, |offset| search_start + offset)
}

fn resolve_specifier(resolver: &ImportResolver<'_>, importer: &str, specifier: &str) -> Option<String> {
    let node_resolver = resolver.node_resolver.get_or_init(|| NodeModuleResolver::new(resolver));
    if let Some(target) = node_resolver.resolve_specifier(importer, specifier) {
        return Some(target);
    }
    let is_bare_specifier = !specifier.starts_with(['.', '/', '#']) && !specifier.contains(':');
    if !is_bare_specifier {
        return None;
    }
    let packages = resolver.list_packages("package.json", parse_package_name);
    let (directory, subpath) = find_containing_package(&packages, specifier, importer)?;
    let manifest_path = join_path(directory, "package.json");
    // The entry points of a workspace package are often build output, which git does not track.
    let candidates = [specifier.to_owned(), format!("./{subpath}"), format!("./src/{subpath}")];
    candidates
        .iter()
        .find_map(|candidate| node_resolver.resolve_specifier(&manifest_path, candidate))
        .or(Some(manifest_path))
}

fn parse_package_name(manifest: &str) -> Option<String> {
    Some(serde_json::from_str::<serde_json::Value>(manifest).ok()?["name"].as_str()?.to_owned())
}
pub(super) struct NodeModuleResolver {
    default_resolver: ResolverGeneric<SnapshotFileSystem>,
    tsconfig_resolver: ResolverGeneric<SnapshotFileSystem>,
}

impl NodeModuleResolver {
    fn new(resolver: &ImportResolver<'_>) -> Self {
        let split_words = |words: &str| words.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let extension_aliases =
            [(".js", ".js .ts .tsx .d.ts"), (".jsx", ".jsx .tsx"), (".mjs", ".mjs .mts"), (".cjs", ".cjs .cts")];
        let options = ResolveOptions {
            extensions: split_words(".ts .tsx .js .jsx .mjs .cjs .mts .cts .d.ts .json .vue .svelte"),
            extension_alias: extension_aliases
                .map(|(extension, source_extensions)| (extension.to_owned(), split_words(source_extensions)))
                .into(),
            condition_names: [read_custom_conditions(resolver), split_words("source import require node types")]
                .concat(),
            main_fields: split_words("source module main"),
            modules: Vec::new(),
            builtin_modules: true,
            symlinks: false,
            node_path: false,
            ..ResolveOptions::default()
        };
        let create_file_system =
            || SnapshotFileSystem(Some((resolver.files.clone(), Arc::clone(&resolver.read_error))));
        let tsconfig = Some(TsconfigDiscovery::Auto);
        Self {
            tsconfig_resolver: ResolverGeneric::new_with_file_system(
                create_file_system(),
                ResolveOptions { tsconfig, ..options.clone() },
            ),
            default_resolver: ResolverGeneric::new_with_file_system(create_file_system(), options),
        }
    }

    fn resolve_specifier(&self, importer: &str, specifier: &str) -> Option<String> {
        let resolve_without_tsconfig =
            || self.default_resolver.resolve(Path::new("/").join(get_parent_directory(importer)), specifier).ok();
        let resolve_with_tsconfig =
            || self.tsconfig_resolver.resolve_file(Path::new("/").join(importer), specifier).ok();
        let resolution = if specifier.starts_with('.') {
            resolve_without_tsconfig().or_else(resolve_with_tsconfig)
        } else {
            resolve_with_tsconfig().or_else(resolve_without_tsconfig)
        };
        Some(to_relative_path(resolution?.path())).filter(|path| !path.contains("node_modules/"))
    }
}

/// The `customConditions` of the root tsconfig files, with which a workspace maps `exports` to its source files.
fn read_custom_conditions(resolver: &ImportResolver<'_>) -> Vec<String> {
    let read_conditions = |name: &str| -> Option<Vec<String>> {
        let source = resolver.read_source(name)?;
        let list = source.text.split_once("\"customConditions\"")?.1.split(']').next()?;
        Some(list.split('"').skip(1).step_by(2).map(str::to_owned).collect())
    };
    ["tsconfig.json", "tsconfig.base.json"].into_iter().filter_map(read_conditions).flatten().collect()
}

fn to_relative_path(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/").trim_matches('/').to_owned()
}

type SharedRepoError = Arc<Mutex<Option<RepoError>>>;

/// Presents a snapshot as a file system whose root is `/`.
struct SnapshotFileSystem(Option<(Snapshot, SharedRepoError)>);

impl SnapshotFileSystem {
    /// Converts `path` to the path of a file in the snapshot. A missing tsconfig.json falls back to jsconfig.json.
    fn find_snapshot_path(&self, path: &Path) -> Option<String> {
        let (files, _) = self.0.as_ref()?;
        let path = to_relative_path(path);
        if files.get(&path).is_some() {
            return Some(path);
        }
        let jsconfig_path = format!("{}jsconfig.json", path.strip_suffix("tsconfig.json")?);
        files.get(&jsconfig_path).is_some().then_some(jsconfig_path)
    }
}

/// Whether `path` is a base tsconfig in node_modules, which git does not track. Such a file sets no `paths`, so it is
/// read as `{}`.
fn is_installed_tsconfig(path: &str) -> bool {
    path.contains("node_modules/") && path.ends_with(".json") && get_file_name(path) != "package.json"
}

impl FileSystem for SnapshotFileSystem {
    fn new() -> Self {
        Self(None)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let snapshot_file = self.find_snapshot_path(path).zip(self.0.as_ref());
        let text = snapshot_file.and_then(|(path, (files, read_error))| {
            files.read_text(&path).unwrap_or_else(|error| store_error(read_error, error))
        });
        text.or_else(|| is_installed_tsconfig(&to_relative_path(path)).then(|| "{}".into()))
            .ok_or(io::ErrorKind::NotFound.into())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let name = to_relative_path(path);
        let is_file = self.find_snapshot_path(path).is_some() || is_installed_tsconfig(&name);
        let is_directory = || {
            name.is_empty()
                || name.contains("node_modules") && !name.ends_with(".json")
                || self.0.as_ref().is_some_and(|(files, _)| !files.list_entries_under(&name).is_empty())
        };
        (is_file || is_directory())
            .then(|| FileMetadata::new(is_file, !is_file, false))
            .ok_or(io::ErrorKind::NotFound.into())
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Ok(path.to_owned())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}
