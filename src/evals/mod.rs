//! Eval baselines, and the records that measure changes to an agent's configuration.

mod baseline;
mod contract_runs;
mod error;
mod kinds;
mod promotion;
mod records;
mod run_diff;

pub use baseline::accept_eval_results;
pub(crate) use contract_runs::{list_uncovered_contracts, record_eval_runs};
pub use error::{EvalsError, Result};
pub use kinds::{
    CaseSplit, EvalCase, EvalProfile, EvalProposal, EvalRecordKind, EvalRun, ProfileMode, PromotionDecision,
    PromotionVerdict, RiskLevel, RunSplit, RunVerdict,
};
pub use promotion::{add_promotion, list_eval_proposals, list_promotion_decisions};
pub use records::{DirectlyStoredRecord, EvalRecord, add_eval_record, list_eval_records};
pub use run_diff::{EvalRunDiff, compare_eval_runs};
