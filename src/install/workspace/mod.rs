//! Detects the packages of a pnpm, npm, Yarn, Bun, uv, Cargo or Go workspace, and proposes commands for each.

mod commands;
mod inputs;
mod linters;
mod members;
mod node_build;
mod references;

use std::collections::BTreeSet;

use super::ecosystem::Ecosystem;
use super::project_files::{ProjectFiles, is_within};
use crate::repo::{FileEntry, Result, Snapshot};

/// The index of the package that owns all files outside the members.
const ROOT_INDEX: usize = 0;

#[derive(Default)]
struct Package {
    directory: String,
    /// `None` for a root that is not itself a package, and for a manifest without a name.
    name: Option<String>,
    /// The indexes of the packages that the manifest lists.
    declared_dependencies: BTreeSet<usize>,
    /// The indexes of the packages that the manifest lists or a file imports.
    dependencies: BTreeSet<usize>,
    /// The files and directories of other packages that this package's files refer to.
    referenced_paths: BTreeSet<String>,
    has_tests: bool,
}

pub(super) struct PackageGraph<'a> {
    snapshot: &'a Snapshot,
    ecosystem: Ecosystem,
    /// The root, followed by the members in path order.
    packages: Vec<Package>,
}

impl<'a> PackageGraph<'a> {
    /// Returns `None` if `root` is not the root of a workspace with at least one member.
    pub(super) fn detect_workspace(root: ProjectFiles<'a>, ecosystem: Ecosystem) -> Result<Option<Self>> {
        let member_directories = members::list_member_directories(root, ecosystem)?;
        if member_directories.is_empty() {
            return Ok(None);
        }
        let directories = [root.directory.to_owned()].into_iter().chain(member_directories);
        let packages = directories.map(|directory| Package { directory, ..Package::default() }).collect();
        let mut graph = Self { snapshot: root.snapshot, ecosystem, packages };
        graph.read_manifests()?;
        graph.scan_files()?;
        Ok(Some(graph))
    }

    pub(super) fn count_members(&self) -> usize {
        self.packages.len() - 1
    }

    fn list_member_indexes(&self) -> std::ops::Range<usize> {
        ROOT_INDEX + 1..self.packages.len()
    }

    fn get_files(&self, index: usize) -> ProjectFiles<'_> {
        ProjectFiles { snapshot: self.snapshot, directory: &self.packages[index].directory }
    }

    /// Returns the index of the innermost package that contains `path`.
    fn find_owner(&self, path: &str) -> Option<usize> {
        self.packages.iter().rposition(|package| is_within(path, &package.directory))
    }

    /// Lists the files of the package at `index`, without those of nested packages.
    fn list_own_entries(&self, index: usize) -> Vec<&FileEntry> {
        let entries = self.get_files(index).list_entries("");
        entries.iter().filter(|entry| self.find_owner(&entry.path) == Some(index)).collect()
    }

    /// Lists the package at `index` and its transitive dependencies. Each follows its own dependencies, except in a cycle.
    fn list_closure(&self, index: usize) -> Vec<usize> {
        self.sort_topologically(index, |package| &package.dependencies)
    }

    fn sort_topologically(&self, index: usize, get_edges: fn(&Package) -> &BTreeSet<usize>) -> Vec<usize> {
        let mut sorted_indexes = Vec::new();
        let mut visited_indexes = BTreeSet::from([index]);
        let mut stack = vec![index];
        while let Some(&current_index) = stack.last() {
            match get_edges(&self.packages[current_index]).iter().find(|next| !visited_indexes.contains(next)) {
                Some(&next_index) => {
                    visited_indexes.insert(next_index);
                    stack.push(next_index);
                }
                None => sorted_indexes.extend(stack.pop()),
            }
        }
        sorted_indexes
    }
}
