//! Regression tests for data loss, leaks and wrong verdicts under default settings.

mod encoding;
mod exemptions;
mod leaks;
mod locale;
mod outputs;
mod processes;
mod protocols;
mod receipts;
mod runner;
mod temp_tree;
mod working_tree;
