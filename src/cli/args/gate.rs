//! The options that select the change that the `gate` module checks.

use crate::gate::CheckOptions;

#[derive(clap::Args)]
pub struct ChangeSelectionArgs {
    /// Compare with the merge base of REV [default: the base of the CI event, else the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The contract that the change must satisfy [default: selected by the branch and the change]
    #[arg(long, value_name = "ID")]
    contract: Option<String>,
}

impl ChangeSelectionArgs {
    pub fn to_check_options(&self) -> CheckOptions {
        CheckOptions { base: self.base.clone(), contract: self.contract.clone(), ..CheckOptions::default() }
    }
}
