//! The tools of `harness mcp`, grouped by subject.

mod common;
mod evals;
mod governance;
mod knowledge;
mod review;
mod spec;
mod spec_generate;
mod work;

use super::tool::McpTool;

pub(super) fn list_all_tools() -> Vec<McpTool> {
    [
        work::list_tools(),
        spec::list_tools(),
        review::list_tools(),
        knowledge::list_tools(),
        governance::list_tools(),
        evals::list_tools(),
        spec_generate::list_tools(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
