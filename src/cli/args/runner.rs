//! The options that are converted to requests of the `runner` module.

use crate::cli::choice_parser::build_choice_parser;
use crate::config::runner::{AgentProvider, ConfigDuration};
use crate::runner::daemon::DaemonSettings;
use crate::runner::{AgentOptions, RunnerOptions};

#[derive(clap::Args)]
pub struct AgentOptionsArgs {
    /// The agent that does the work [default: claude]
    #[arg(long, value_parser = build_choice_parser::<AgentProvider>(), ignore_case = true)]
    provider: Option<AgentProvider>,
    /// The agent's model [default: the provider's default]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
}

impl From<AgentOptionsArgs> for AgentOptions {
    fn from(args: AgentOptionsArgs) -> Self {
        Self { provider: args.provider, model: args.model }
    }
}

#[derive(clap::Args)]
pub struct DaemonSettingsArgs {
    /// The maximum number of contracts to run concurrently
    #[arg(long, default_value_t = 2, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    /// The port to listen on at 127.0.0.1; 0 selects a free port
    #[arg(long, default_value_t = 4500)]
    port: u16,
    /// The interval between polls for new contracts and merges
    #[arg(long, default_value = "30s", value_name = "TIME")]
    interval: ConfigDuration,
    #[command(flatten)]
    options: RunnerOptionsArgs,
}

impl From<DaemonSettingsArgs> for DaemonSettings {
    fn from(args: DaemonSettingsArgs) -> Self {
        Self { jobs: args.jobs, port: args.port, interval: args.interval, options: args.options.into() }
    }
}

#[derive(clap::Args)]
pub struct RunnerOptionsArgs {
    /// The branch to start from and to merge into [default: the default branch]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Push to origin, and open a pull request [git config: harness.push]
    #[arg(long)]
    push: bool,
    /// Merge work that passes the gate [git config: harness.merge]
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    worker: AgentOptionsArgs,
    /// The agent that reviews the work [default: the value of --provider]
    #[arg(long, value_parser = build_choice_parser::<AgentProvider>(), ignore_case = true, value_name = "PROVIDER")]
    reviewer: Option<AgentProvider>,
    /// Stop a contract's run after this number of tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Stop a contract's run at this cost in US dollars
    #[arg(long, value_name = "USD")]
    max_cost_usd: Option<f64>,
}

impl From<RunnerOptionsArgs> for RunnerOptions {
    fn from(args: RunnerOptionsArgs) -> Self {
        Self {
            base: args.base,
            push: args.push,
            merge: args.merge,
            worker: args.worker.into(),
            reviewer: args.reviewer,
            max_tokens: args.max_tokens,
            max_cost_usd: args.max_cost_usd,
        }
    }
}
