//! Source and contract analyses that several checks share.

pub mod base_matching;
pub mod call_graph;
pub mod change_summary;
pub mod changed_code;
pub mod contract_graph;
pub mod contract_selection;
pub mod imports;
mod locator;
pub mod manifests;
pub mod prompt_injection;
mod source_cache;
pub mod test_extraction;
pub mod test_matching;
pub mod waivers;

pub use locator::FindingLocator;
pub use source_cache::{LoadedSource, SourceCache, UnscannedReason};
