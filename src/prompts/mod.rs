//! The prompts for agents, stored as Markdown files. `{{NAME}}` expands to `rules/NAME.md`, so that each shared
//! instruction is defined once.

mod quoting;
mod schema;

pub use quoting::{UNTRUSTED_DATA_TAG, escape_untrusted_text, quote_diff, quote_untrusted_text};
pub use schema::generate_schema;

/// Embeds `DIRECTORY/NAME.md` for each name, as a slice of `(name, text)` pairs.
macro_rules! include_prompts {
    ($directory:literal: $($name:literal)*) => { &[$(($name, include_str!(concat!($directory, "/", $name, ".md")))),*] };
}

mod skills;
pub use skills::render_skills;

const RULE_FRAGMENTS: &[(&str, &str)] = include_prompts!("rules":
    "approval" "assumptions" "change_questions" "changes" "eval_method" "evidence" "fix_findings" "json" "read_only"
    "report_blockers" "structure_tree" "unattended" "untrusted_data"
);

/// The MCP prompts. The front matter of each lists its description and arguments; a `?` suffix marks an optional one.
pub const TASK_PROMPTS: &[(&str, &str)] = include_prompts!("tasks":
    "bootstrap_project" "contract_from_request" "failure_recovery" "verify_and_close" "handoff_context"
    "governance_review" "observability_review" "export_nl_harness"
    "deep_research" "learn_from_implementation" "query_knowledge"
    "record_harness_profile" "record_eval_case" "record_eval_run" "compare_eval_runs" "propose_harness_change"
    "record_promotion_decision" "meta_harness_review"
);

const BRIDGE_PROMPTS: &[(&str, &str)] =
    include_prompts!("bridge": "query" "review_code" "review_plan" "explain_code" "plan_perf" "implement");

pub const INIT_PROMPT: &str = include_str!("drafting/init.md");
pub const REVERSE_PROMPT: &str = include_str!("drafting/reverse.md");
pub const CHAT_PROMPT: &str = include_str!("drafting/chat.md");
pub const STRUCTURE_PROMPT: &str = include_str!("drafting/structure.md");
pub const REWORK_PROMPT: &str = include_str!("drafting/retry.md");
pub const IMPLEMENT_PROMPT: &str = include_str!("runner/implement.md");
pub const FIX_PROMPT: &str = include_str!("runner/fix.md");
pub const REVIEW_PROMPT: &str = include_str!("runner/review.md");
pub const PLAN_PROMPT: &str = include_str!("runner/plan.md");
pub const FIDELITY_PROMPT: &str = include_str!("runner/fidelity.md");
pub const REFORMAT_PROMPT: &str = include_str!("runner/reformat.md");
/// Contains the placeholders `NAME` (the provider's id), `TITLE` (its display name) and `THREAD` (its conversation
/// argument).
pub const BRIDGE_SKILL: &str = include_str!("bridge/skill.md");
pub const TEAMMATE_PROMPT: &str = include_str!("bridge/teammate.md");
pub const SERVER_INSTRUCTIONS: &str = include_str!("server.md");
pub const AGENT_INSTRUCTIONS: &str = include_str!("agents.md");

/// Expands the `{{NAME}}` placeholders of a built-in `template`. Append user input afterwards, so that it is never
/// expanded.
pub fn expand_prompt(template: &str) -> String {
    let mut prompt = template.to_owned();
    for (name, fragment) in RULE_FRAGMENTS {
        prompt = prompt.replace(&format!("{{{{{name}}}}}"), fragment.trim());
    }
    prompt
}

/// Returns the instructions that precede the caller's arguments in a bridge request of the kind `kind_name`.
pub fn build_bridge_prompt(kind_name: &str) -> String {
    let entry = BRIDGE_PROMPTS.iter().find(|(name, _)| *name == kind_name);
    entry.map(|(_, template)| expand_prompt(template)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_placeholder_names_a_fragment() {
        let standalone_templates = [
            INIT_PROMPT,
            REVERSE_PROMPT,
            CHAT_PROMPT,
            STRUCTURE_PROMPT,
            IMPLEMENT_PROMPT,
            FIX_PROMPT,
            REVIEW_PROMPT,
            PLAN_PROMPT,
            FIDELITY_PROMPT,
            REFORMAT_PROMPT,
            SERVER_INSTRUCTIONS,
            AGENT_INSTRUCTIONS,
        ];
        let named_templates = TASK_PROMPTS.iter().chain(BRIDGE_PROMPTS).map(|(_, template)| *template);
        for template in named_templates.chain(standalone_templates) {
            assert!(!expand_prompt(template).contains("{{"), "{template}");
        }
        for (path, text) in render_skills(None) {
            assert!(!text.contains("{{"), "{path}");
        }
    }
}
