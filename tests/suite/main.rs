//! Runs the real binary on real git repositories.

#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "a helper that cannot set its test up should fail it")]

mod action;
mod approval;
mod assembly;
mod backtest;
mod bad_input;
mod base;
mod change;
mod contracts;
mod dependencies;
mod dossiers;
mod eval_records;
mod evals;
mod evidence;
mod examples;
mod external;
mod generated;
mod hard_input;
mod harnesses;
mod hooks;
mod import;
mod imports;
mod init;
mod install;
mod integrity;
mod knowledge;
mod languages;
mod mcp;
mod model_api;
mod novelty;
mod proof;
mod properties;
mod proposals;
mod reach;
mod reports;
mod roadmap;
mod rules;
mod runner;
mod runs;
mod safety;
mod sandbox;
mod secrets;
mod security;
mod snapshots;
mod spec;
mod state;
mod statistics;
mod tasks;
mod view;
mod waivers;
mod work;
