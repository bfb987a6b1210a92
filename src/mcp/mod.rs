//! The MCP servers. The main server runs no project command, and no result that a caller reports satisfies the gate.

mod bridge;
mod elicitation;
mod error;
mod framing;
mod prompts;
mod resources;
mod response;
mod runtime;
mod server;
mod tool;
mod tools;
mod transport;

pub use bridge::serve_bridge;
pub use server::serve_mcp;

/// A group of tools and resources that `--toolsets` enables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Toolset {
    /// The 12 tools that are always enabled
    Default,
    /// Contracts, reported verifications, policy and audit reports
    Work,
    /// Notes and research
    Knowledge,
    /// Eval cases, runs, profiles and promotion decisions
    Evals,
    /// The spec, its proposals and its security rules
    Spec,
    /// Spec generation, design tokens and the HTML view
    Assembly,
    All,
}
