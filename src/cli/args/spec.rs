//! The options that are converted to requests of the `spec` module.

use crate::spec::ProposalRequest;

#[derive(clap::Args)]
pub struct ProposalRequestArgs {
    /// PART, PART/KEY, rule/ID or policy/KEY. PART is constitution, decision, structure, design, design-rule, requirement or step
    target: String,
    /// The reason for the proposal, shown to the reviewer
    #[arg(long = "why", value_name = "TEXT")]
    rationale: String,
    /// The entry's title, or the text of a design rule
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The entry's body in Markdown. It replaces the current body
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// Mark the entry as an assumption, with this open question
    #[arg(long, value_name = "TEXT", conflicts_with = "settled")]
    question: Option<String>,
    /// Mark the entry's assumption as resolved
    #[arg(long)]
    settled: bool,
    /// Delete the entry
    #[arg(long, conflicts_with_all = ["title", "body", "question", "settled", "path", "verify", "toml"])]
    delete: bool,
    /// The node's path in the repository
    #[arg(long, help_heading = "Nodes and steps")]
    path: Option<String>,
    /// The key of the parent node
    #[arg(long, value_name = "KEY", help_heading = "Nodes and steps")]
    parent: Option<String>,
    /// The kind of a new node, such as module or screen
    #[arg(long, value_name = "WORD", help_heading = "Nodes and steps")]
    kind: Option<String>,
    /// The phase that contains a new step
    #[arg(long, value_name = "N", help_heading = "Nodes and steps")]
    phase: Option<u32>,
    /// The rationale of a requirement. Unlike --why, it is written to the spec
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// The command that verifies a step
    #[arg(long, value_name = "COMMAND", help_heading = "Nodes and steps")]
    verify: Option<String>,
    /// For a design rule: a regex that no line may match
    #[arg(long, value_name = "REGEX", conflicts_with = "require", help_heading = "Rules and policy")]
    forbid: Option<String>,
    /// For a design rule: a regex that every file must match
    #[arg(long, value_name = "REGEX", help_heading = "Rules and policy")]
    require: Option<String>,
    /// A path pattern that the rule applies to; repeatable
    #[arg(long, value_name = "PATTERN", help_heading = "Rules and policy")]
    paths: Vec<String>,
    /// For rule/ID: input-validation or object-authorization
    #[arg(long, value_name = "NAME", conflicts_with = "toml", help_heading = "Rules and policy")]
    template: Option<String>,
    /// The rule's keys for rule/ID, or the value for policy/KEY
    #[arg(long, value_name = "TOML", help_heading = "Rules and policy")]
    toml: Option<String>,
}

impl From<ProposalRequestArgs> for ProposalRequest {
    fn from(args: ProposalRequestArgs) -> Self {
        Self {
            target: args.target,
            why: args.rationale,
            title: args.title,
            body: args.body,
            question: args.question,
            settled: args.settled,
            delete: args.delete,
            path: args.path,
            parent: args.parent,
            kind: args.kind,
            layout: Default::default(),
            phase: args.phase,
            reason: args.reason,
            verify: args.verify,
            forbid: args.forbid,
            require: args.require,
            paths: args.paths,
            template: args.template,
            toml: args.toml,
        }
    }
}
