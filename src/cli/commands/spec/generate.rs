//! The `harness spec` subcommands that generate spec entries, screen layouts and design tokens.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::cli::commands::view::serve_view;
use crate::cli::output::{RecordFormatArgs, print_stderr_line, read_input};
use crate::i18n::{tr, trln};
use crate::spec::generate::{self, DesignSystemImport, GenerationKind, GenerationOutcome, LlmClient, UserSettings};
use crate::spec::{self, Proposal};
use crate::util::text::{collapse_whitespace, escape_lines, format_count, format_list, outln};
use crate::view::{Focus, ViewOptions};
use crate::workspace::Workspace;

const MAX_LISTED_TOKEN_COUNT: usize = 8;

#[derive(clap::Subcommand)]
pub enum GenerateSubcommand {
    /// Use a model to draft the spec of a new project
    Init(PromptArgs),
    /// Draft the structure of existing code, and propose import rules that the code satisfies
    Reverse {
        /// Use a model to draft the whole spec. This sends it the file names, the README and the manifests
        #[arg(long)]
        model: bool,
        /// Additional context for the model
        #[arg(long, value_name = "TEXT", requires = "model")]
        hint: Option<String>,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Use a model to convert a request to proposals
    Chat(PromptArgs),
    /// Use a model to convert a request to proposals for the structure only
    Structure(PromptArgs),
    /// Edit a screen's layout in a browser. Saving creates a proposal
    Sketch {
        /// A node or a design entry, such as structure/orders
        #[arg(value_name = "REF")]
        reference: String,
        /// The port to listen on [default: any free port]
        #[arg(long)]
        port: Option<u16>,
    },
    /// Set the design tokens that style the mockups
    #[command(subcommand)]
    Tokens(TokensSubcommand),
}

#[derive(clap::Args)]
pub struct PromptArgs {
    /// The text to send to the model; - reads standard input
    #[arg(value_name = "WORDS")]
    prompt: String,
    #[command(flatten)]
    format: RecordFormatArgs,
}

#[derive(clap::Subcommand)]
pub enum TokensSubcommand {
    /// Import design tokens from a file. The file's `rules` become proposals
    Set {
        /// A JSON file of tokens, in the W3C format or as plain groups
        file: PathBuf,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Import design tokens from the design system's MCP server in your user settings
    Sync {
        /// Do not propose the design system's rules
        #[arg(long)]
        no_rules: bool,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{}", tr!("{} is not JSON", path.display()))]
#[diagnostic(help("{}", tr!("Export the tokens as JSON.")))]
struct InvalidTokensFileError {
    path: PathBuf,
    source: serde_json::Error,
}

pub(super) fn run_generate_command(workspace: &Workspace, subcommand: &GenerateSubcommand) -> miette::Result<()> {
    match subcommand {
        GenerateSubcommand::Init(args) => run_prompt(workspace, GenerationKind::Init, tr!("The description"), args),
        GenerateSubcommand::Chat(args) => run_prompt(workspace, GenerationKind::Chat, tr!("The request"), args),
        GenerateSubcommand::Structure(args) => {
            run_prompt(workspace, GenerationKind::Structure, tr!("The request"), args)
        }
        GenerateSubcommand::Reverse { model, hint, format } => {
            let outcome = if *model {
                generate_with_model(workspace, GenerationKind::Reverse, tr!("A hint"), hint.as_deref())?
            } else {
                generate::generate_spec_from_code(workspace)?
            };
            print_generation_outcome(&outcome, format)
        }
        GenerateSubcommand::Sketch { reference, port } => {
            let sketch = Some(spec::resolve_screen_reference(workspace, reference)?);
            let options = ViewOptions { focus: Focus::Screens, sketch, can_propose: true, base: None };
            serve_view(workspace.get_repo(), options, *port)
        }
        GenerateSubcommand::Tokens(TokensSubcommand::Set { file, format }) => {
            let tokens: Value = serde_json::from_str(&read_input(file)?)
                .map_err(|source| InvalidTokensFileError { path: file.clone(), source })?;
            let file_name = file.file_name().unwrap_or_default().to_string_lossy();
            print_design_import(&generate::set_tokens(workspace, &tokens, &tokens["rules"], &file_name)?, format)
        }
        GenerateSubcommand::Tokens(TokensSubcommand::Sync { no_rules, format }) => {
            print_design_import(&generate::sync_design_system(workspace, !no_rules)?, format)
        }
    }
}

fn run_prompt(workspace: &Workspace, kind: GenerationKind, heading: &str, args: &PromptArgs) -> miette::Result<()> {
    let prompt = if args.prompt == "-" { read_input(Path::new("-"))? } else { args.prompt.clone() };
    print_generation_outcome(&generate_with_model(workspace, kind, heading, Some(&prompt))?, &args.format)
}

/// Sends a request of this `kind` to the model, with `user_text` in a section titled `heading`.
fn generate_with_model(
    workspace: &Workspace,
    kind: GenerationKind,
    heading: &str,
    user_text: Option<&str>,
) -> miette::Result<GenerationOutcome> {
    let request = generate::build_generation_request(workspace, kind, &[(heading, user_text)])?;
    let client = LlmClient::from_settings(&UserSettings::load_settings()?.model)?;
    print_stderr_line(&tr!("Sending the request to {}…", client.describe_endpoint()));
    Ok(generate::run_generation(workspace.get_repo(), &client, request)?)
}

fn print_generation_outcome(outcome: &GenerationOutcome, format: &RecordFormatArgs) -> miette::Result<()> {
    Ok(format.print_records(outcome, |_| escape_lines(&render_generation_outcome(outcome)))?)
}

fn render_generation_outcome(outcome: &GenerationOutcome) -> String {
    let mut text: String = outcome.files.iter().map(|file| tr!("Wrote {file}.\n", file)).collect();
    for line in outcome.reply.as_deref().unwrap_or_default().lines() {
        outln!(text, "│ {line}");
    }
    for warning in &outcome.warnings {
        trln!(text, "Note: {}", collapse_whitespace(warning));
    }
    if !outcome.questions.is_empty() {
        text.push_str(tr!("\nOpen questions:\n"));
    }
    for (reference, question) in &outcome.questions {
        outln!(text, "  {reference}: {question}");
    }
    write_pending_proposals(&mut text, &outcome.proposals);
    if !outcome.files.is_empty() {
        trln!(text, "\nThese files are a draft. Review them in an editor or with `harness view`, then commit them.");
    } else if outcome.proposals.is_empty() {
        text.push_str(tr!("Nothing was proposed.\n"));
    }
    text
}

fn write_pending_proposals(text: &mut String, proposals: &[Proposal]) {
    if !proposals.is_empty() {
        trln!(text, "\nProposals to review with `harness spec review`:");
    }
    for proposal in proposals {
        outln!(text, "  {}: {}", proposal.render_title(), collapse_whitespace(&proposal.why));
    }
}

fn print_design_import(import: &DesignSystemImport, format: &RecordFormatArgs) -> miette::Result<()> {
    let mut text = tr!("Wrote {}.\n", import.path);
    if !import.defaulted.is_empty() {
        trln!(
            text,
            "The file uses defaults for {}: {}.",
            format_count(import.defaulted.len(), tr!("value")),
            format_list(&import.defaulted, MAX_LISTED_TOKEN_COUNT)
        );
    }
    write_pending_proposals(&mut text, &import.proposals);
    Ok(format.print_records(import, |_| escape_lines(&text))?)
}
