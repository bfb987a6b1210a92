//! `harness view`.

use std::path::{Path, PathBuf};

use crate::cli::CliExitCode;
use crate::cli::choice_parser::build_choice_parser;
use crate::cli::output::{print_stderr_line, write_stdout};
use crate::cli::output_file::OutputFile;
use crate::i18n::tr;
use crate::repo::Repo;
use crate::util::choice::Choice;
use crate::view::{self, Focus, ViewOptions, ViewServer};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct ViewArgs {
    /// Write the page to a file instead of serving it
    #[arg(long, short = 'o', value_name = "FILE", conflicts_with = "port")]
    output: Option<PathBuf>,
    /// The port to listen on [default: any free port]
    #[arg(long)]
    port: Option<u16>,
    /// The tab to show first
    #[arg(long, value_parser = build_choice_parser::<Focus>(), default_value = Focus::default().get_choice_name(), ignore_case = true)]
    focus: Focus,
    /// Compare with the merge base of REV
    #[arg(long, value_name = "REV")]
    base: Option<String>,
}

pub(super) fn run_view_command(directory: Option<&Path>, args: &ViewArgs) -> miette::Result<CliExitCode> {
    let output_file = args.output.as_deref().map(OutputFile::prepare).transpose()?;
    let repo = Repo::discover_repository(directory)?;
    let options =
        ViewOptions { focus: args.focus, sketch: None, can_propose: args.output.is_none(), base: args.base.clone() };
    if let Some((path, output_file)) = args.output.as_ref().zip(output_file) {
        output_file.write(&view::render_page(&repo, &options)?)?;
        print_stderr_line(&tr!("Wrote {}.", path.display()));
    } else {
        serve_view(&repo, options, args.port)?;
    }
    Ok(CliExitCode::Success)
}

pub(super) fn serve_view(repo: &Repo, options: ViewOptions, port: Option<u16>) -> miette::Result<()> {
    // Report an invalid configuration before the server starts.
    Workspace::from_repo(repo)?;
    let server = ViewServer::bind_port(repo, options, port.unwrap_or(0))?;
    write_stdout(&format!("{}\n", server.get_url()))?;
    print_stderr_line(tr!(
        "Open this URL in a browser. Reload the page to see changes, and press Ctrl-C to stop the server."
    ));
    server.serve_requests();
    Ok(())
}
