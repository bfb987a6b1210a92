//! The build systems that `init` detects.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
pub(super) enum Ecosystem {
    Cargo,
    Node,
    Python,
    Go,
    Maven,
    Gradle,
    Make,
}

impl Ecosystem {
    pub(super) fn get_display_name(self) -> &'static str {
        match self {
            Self::Cargo => "Cargo",
            Self::Node => "Node.js",
            Self::Python => "Python",
            Self::Go => "Go",
            Self::Maven => "Maven",
            Self::Gradle => "Gradle",
            Self::Make => "make",
        }
    }

    /// Lists the extensions of the source files in which a workspace's imports are searched.
    pub(super) fn list_source_extensions(self) -> &'static [&'static str] {
        match self {
            Self::Cargo => &["rs"],
            Self::Node => &["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"],
            Self::Python => &["py"],
            Self::Go => &["go"],
            Self::Maven | Self::Gradle | Self::Make => &[],
        }
    }

    /// Lists the file names that identify a project of this ecosystem. One of them is sufficient.
    pub(super) fn list_manifest_names(self) -> &'static [&'static str] {
        match self {
            Self::Cargo => &["Cargo.toml"],
            Self::Node => &["package.json", "pnpm-workspace.yaml"],
            Self::Python => &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"],
            Self::Go => &["go.mod", "go.work"],
            Self::Maven => &["pom.xml"],
            Self::Gradle => &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
            Self::Make => &["Makefile", "makefile", "GNUmakefile"],
        }
    }
}
