//! Changes a test command so that its runner loads the server.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use crate::verify::execute::CommandRun;
use crate::verify::runners::is_single_invocation;

macro_rules! embed_files {
    ($($path:literal),*) => { &[$(($path, include_str!($path))),*] };
}

const PYTHON_FILES: &[(&str, &str)] = embed_files![
    "harness_warm/__init__.py",
    "harness_warm/forking.py",
    "harness_warm/patching.py",
    "harness_warm/pytest_plugin.py",
    "harness_warm/server.py",
    "harness_warm/side_effects.py",
    "harness_warm/tracing.py",
    "harness_warm/unittest_main.py"
];
const VITEST_FILES: &[(&str, &str)] = embed_files!["vitest/recorder.mjs", "vitest/reporter.mjs", "vitest/trace.mjs"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ServerKind {
    /// Forks for each run, and enforces the timeout itself.
    Python,
    /// Must be terminated at a timeout, and can then restart without another unmutated run.
    Vitest,
}

pub(super) struct ServerCommand {
    pub kind: ServerKind,
    pub script: String,
}

impl ServerCommand {
    /// Returns `None` if `runner` has no server, or if `script` has a step that must run again for each mutant.
    pub fn from_script(runner: &str, script: &str) -> Option<Self> {
        let (kind, server_script) = match runner {
            "pytest" => (ServerKind::Python, format!("{script} -p harness_warm.pytest_plugin")),
            "unittest" => {
                let (launcher, arguments) = script.split_once(" -m unittest")?;
                (ServerKind::Python, format!("{launcher} -m harness_warm.unittest_main{arguments}"))
            }
            "vitest" => {
                (ServerKind::Vitest, format!(r#"{script} --reporter="$HARNESS_WARM_DIRECTORY/vitest/reporter.mjs""#))
            }
            _ => return None,
        };
        // An assignment in the script replaces the `PYTHONPATH` of the environment.
        let server_script = server_script.replace("PYTHONPATH=", r#"PYTHONPATH="$HARNESS_WARM_DIRECTORY":"#);
        is_single_invocation(script).then_some(Self { kind, script: server_script })
    }

    pub fn write_server_files(&self, directory: &Path) -> io::Result<()> {
        let files = match self.kind {
            ServerKind::Python => PYTHON_FILES,
            ServerKind::Vitest => VITEST_FILES,
        };
        for (relative_path, content) in files {
            let path = directory.join(relative_path);
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            fs::write(path, content)?;
        }
        Ok(())
    }

    pub fn build_environment(&self, run: &CommandRun<'_>, directory: &Path) -> Vec<(&'static str, OsString)> {
        let mut env = run.env.clone();
        env.push(("HARNESS_WARM_DIRECTORY", directory.into()));
        env.push(("HARNESS_WARM_ROOT", run.root.into()));
        match self.kind {
            ServerKind::Python => {
                let mut python_path = OsString::from(directory);
                let configured = run.env.iter().rfind(|(name, _)| *name == "PYTHONPATH");
                if let Some((_, paths)) = configured.filter(|(_, paths)| !paths.is_empty()) {
                    python_path.push(":");
                    python_path.push(paths);
                }
                env.push(("PYTHONPATH", python_path));
            }
            // Each test file gets a new worker. Node.js validates this cache by content.
            ServerKind::Vitest => env.push(("NODE_COMPILE_CACHE", directory.join("compile-cache").into())),
        }
        env
    }
}
