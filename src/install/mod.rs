//! Sets up a repository and its coding agents for the gate (`init`, `install`, `doctor`). Content that the user wrote
//! is never overwritten.

mod clients;
mod coverage_tool;
mod doctor;
mod ecosystem;
mod error;
mod files;
mod gitignore;
mod init;
mod initial_config;
mod lint_command;
mod node_package;
mod pre_commit;
mod project;
mod project_files;
mod proposed_command;
mod python_package;
mod test_command;
mod tools;
mod workspace;

pub use clients::{
    AgentClient, InstallEditOptions, InstallOptions, InstallReport, InstallScope, install_bridge, install_clients,
};
pub use doctor::run_doctor_checks;
pub use error::InstallError;
pub use files::FileActionKind;
pub use init::{InitOptions, generate_config, init_repo};
