//! Contract operations: lifecycle, runs, task claims, roadmap, intake, traces, status and the next step.

mod advisories;
mod archive;
mod closing;
mod creation;
mod error;
mod file_edit;
mod handoff;
mod intake;
mod lifecycle;
mod next_step;
mod record;
mod roadmap;
mod runs;
mod status;
mod status_context;
mod task_claims;
mod task_state;
mod tasks;
mod traces;

pub use archive::archive_contracts;
pub use closing::{close_contract, mark_contract_done, render_closing_record};
pub use creation::{NewContract, create_contract};
pub use error::{ContractsError, Result};
pub use handoff::{HandoffReport, build_handoff_report};
pub use intake::{accept_idea, list_ideas, record_idea};
pub use lifecycle::{block_or_drop_contract, start_contract};
pub use next_step::{NextStep, recommend_next_step};
pub use record::{ContractRecord, get_contract_record, list_contracts};
pub use roadmap::{ContractBoard, MilestoneProgress, load_board, load_roadmap_overview};
pub use runs::{CheckpointUpdate, ContractRunRecord, get_run_record, update_run_checkpoint};
pub use status::{StatusOverview, build_status_overview};
pub(crate) use status_context::{StatusContext, with_status_context};
pub use task_claims::{can_scopes_overlap, claim_task, release_task, submit_task};
pub use tasks::{complete_tasks_by_text, mark_tasks_complete};
pub use traces::{TraceInput, add_trace, add_traces, list_traces};
