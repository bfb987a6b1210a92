//! Audit reports for a reviewer or a model, and attestations. Text from the repository is always quoted as data.

mod attestation;
mod error;
mod findings;
mod governance;
mod observability;
mod portable;
mod record_lines;
mod report;
mod sarif;

pub use attestation::{AttestationInput, record_attestation};
pub use error::{AuditError, Result};
pub use governance::build_governance_report;
pub use observability::build_observability_report;
pub use portable::{build_portable_spec, describe_policy};
pub use report::AuditReport;
