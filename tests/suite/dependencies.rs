//! Locates the source directory of a Cargo dependency, to read the grammars and schemas that it contains.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::test_repo::PROJECT_ROOT;

pub fn find_package_directory(package: &str) -> PathBuf {
    static METADATA: LazyLock<Value> = LazyLock::new(|| {
        let args = ["metadata", "--offline", "--format-version=1", "--filter-platform=host-tuple"];
        let output = Command::new(env!("CARGO")).args(args).current_dir(PROJECT_ROOT).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    });
    let package_metadata =
        METADATA["packages"].as_array().unwrap().iter().find(|candidate| candidate["name"] == package).unwrap();
    Path::new(package_metadata["manifest_path"].as_str().unwrap()).parent().unwrap().into()
}

pub fn read_package_json(package: &str, file: &str) -> Value {
    serde_json::from_slice(&std::fs::read(find_package_directory(package).join(file)).unwrap()).unwrap()
}
