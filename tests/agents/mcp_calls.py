"""A valid call for every tool of the MCP server, in dependency order.

For a new tool, add an `McpCall`. `save_id_as` saves the id in the result under a name,
and a later call passes that id as `SavedId(name)`. The resource template
`harness://NAME/{id}` is read with the id that was saved as NAME.
"""

from dataclasses import dataclass, field

from model_streams import Json


@dataclass(frozen=True)
class SavedId:
    name: str


@dataclass(frozen=True)
class McpCall:
    tool: str
    arguments: Json = field(default_factory=dict)
    save_id_as: str | None = None
    expected_text: str = ""
    """Text that the result must contain."""
    user_response: str | None = None
    """The response to an elicitation. If it is None, the call must not send one."""


def build_decision_arguments(topic: str) -> Json:
    """Return arguments that propose a decision, whose key is derived from its title."""
    return {
        "target": "entry",
        "op": "create",
        "entry_type": "decision",
        "title": f"About {topic}",
        "body": f"We decided on {topic}.",
        "rationale": "The question recurs.",
    }


def _build_eval_run_arguments(score: float) -> Json:
    return {
        "eval_case_id": SavedId("eval-case"),
        "harness_profile_id": SavedId("harness-profile"),
        "verdict": "pass",
        "score": score,
    }


CONTRACT_CALLS = [
    McpCall("harness_bootstrap"),
    McpCall("harness_migrate"),
    McpCall("harness_check", expected_text='"verdict":"pass"'),
    McpCall(
        "harness_create_contract",
        {
            "title": "Add up",
            "goal": "Sum a basket.",
            "completion_conditions": ["Totals are right"],
        },
        save_id_as="contract",
    ),
    McpCall("harness_update_state", {"open_question": "Is tax included?"}),
    McpCall(
        "harness_record_trace",
        {"kind": "attempt", "summary": "Tried a loop", "raw": "It ran."},
    ),
    McpCall(
        "harness_record_verification",
        {"command_or_check": "Manual inspection", "status": "pass", "raw_output": "5"},
    ),
    McpCall("harness_status", expected_text="Add up"),
    McpCall("harness_next_step"),
    McpCall("harness_list", expected_text="Tried a loop"),
    McpCall("harness_compact_context", expected_text="Is tax included?"),
    McpCall("harness_audit_governance"),
    McpCall("harness_export_governance_report"),
    McpCall("harness_export_observability_report", expected_text="Add up"),
    McpCall("harness_export_nl_harness"),
    McpCall("harness_eval_gate", {"checked_conditions": ["Totals are right"]}),
]

KNOWLEDGE_CALLS = [
    McpCall(
        "harness_record_knowledge",
        {"title": "Currency", "content": "Euros only."},
        save_id_as="knowledge/item",
    ),
    McpCall("harness_record_research", {"title": "Tax", "summary": "Rates vary."}),
    McpCall(
        "harness_record_lesson",
        {"title": "Rounding", "problem": "Drift.", "solution": "Use cents."},
    ),
    McpCall(
        "harness_query_knowledge", {"query": "rounding"}, expected_text="Use cents."
    ),
    McpCall("harness_list_knowledge", expected_text="Currency"),
    McpCall("harness_rebuild_knowledge_index"),
]

EVAL_CALLS = [
    McpCall(
        "harness_record_harness_profile", {"name": "Lean"}, save_id_as="harness-profile"
    ),
    McpCall(
        "harness_record_eval_case", {"title": "Big basket"}, save_id_as="eval-case"
    ),
    McpCall(
        "harness_record_eval_run", _build_eval_run_arguments(0.5), save_id_as="baseline"
    ),
    McpCall(
        "harness_record_eval_run",
        _build_eval_run_arguments(0.75),
        save_id_as="eval-run",
    ),
    McpCall(
        "harness_compare_eval_runs",
        {
            "baseline_run_id": SavedId("baseline"),
            "candidate_run_id": SavedId("eval-run"),
        },
        expected_text="0.25",
    ),
    McpCall(
        "harness_record_harness_proposal",
        {"title": "Shorter brief", "proposed_change": "Halve it."},
        save_id_as="harness-proposal",
    ),
    McpCall(
        "harness_record_promotion_decision",
        {
            "proposal_id": SavedId("harness-proposal"),
            "decision": "hold",
            "rationale": "Too few runs.",
        },
        save_id_as="promotion-decision",
    ),
    McpCall("harness_list_harness_profiles", expected_text="Lean"),
    McpCall("harness_list_eval_cases", expected_text="Big basket"),
    McpCall("harness_list_eval_runs", expected_text="0.75"),
    McpCall("harness_list_harness_proposals", expected_text="Shorter brief"),
    McpCall("harness_list_promotion_decisions", expected_text="Too few runs."),
]

GENERATED_SPEC = {"structure": [{"key": "till", "title": "Till", "kind": "screen"}]}

GENERATION_CALLS = [
    McpCall("harness_hello", {"editor": "A test"}, expected_text='"mode":"native"'),
    McpCall(
        "harness_configure", {"render": {"output": "webview"}}, expected_text="webview"
    ),
    McpCall("harness_reverse", expected_text="till.py"),
    McpCall("harness_init", {"description": "A till."}, save_id_as="request"),
    McpCall(
        "harness_submit_generation",
        {"request_id": SavedId("request"), "result": GENERATED_SPEC},
        expected_text='"status":"assembled"',
    ),
    McpCall("harness_chat", {"message": "Add tips."}, expected_text="structure/till"),
    McpCall(
        "harness_propose_structure",
        {"instruction": "Split it."},
        expected_text="Split it.",
    ),
    McpCall(
        "harness_set_design_tokens",
        {"tokens": {"colors": {"accent": "#0f766e"}}},
        expected_text="#0f766e",
    ),
    McpCall(
        "harness_sync_design_system", {"import_rules": False}, expected_text="#ff6600"
    ),
    McpCall("harness_render", expected_text="attached"),
    McpCall(
        "harness_sketch", {"ref": "structure/till"}, expected_text="http://127.0.0.1:"
    ),
]

SPEC_CALLS = [
    McpCall(
        "harness_checkpoint",
        {"action": "create", "label": "Early"},
        save_id_as="checkpoint",
    ),
    McpCall(
        "harness_propose_change", build_decision_arguments("tax"), save_id_as="tax"
    ),
    McpCall(
        "harness_propose_change", build_decision_arguments("tips"), save_id_as="tips"
    ),
    McpCall("harness_list_pending", expected_text='"badge":2'),
    McpCall(
        "harness_approve",
        {"change_id": SavedId("tax")},
        user_response="approve",
        expected_text='"status":"approved"',
    ),
    McpCall(
        "harness_reject",
        {"change_id": SavedId("tips")},
        user_response="reject",
        expected_text='"status":"rejected"',
    ),
    McpCall("harness_get_spec", expected_text="We decided on tax."),
    McpCall(
        "harness_versions",
        {"ref": "decision/about-tax"},
        expected_text="We decided on tax.",
    ),
    McpCall("harness_history", expected_text="About tips"),
    McpCall(
        "harness_checkpoint",
        {"action": "restore", "checkpoint_id": SavedId("checkpoint")},
        user_response="approve",
        expected_text='"restored":true',
    ),
    McpCall("harness_add_design_rule", {"rule": "Amounts are aligned right."}),
    McpCall("harness_write_governance_policy", {"forbidden_paths": ["ledger/"]}),
    McpCall("harness_import_security_rules"),
    McpCall("summarize_session_to_harness", {"decisions": ["Keep one till."]}),
    McpCall(
        "harness_review",
        {"subject": "proposals"},
        user_response="approve",
        expected_text='"refused":[]',
    ),
    McpCall(
        "harness_submit_security_check",
        {"rule_key": "receipt-layout", "state": "passed", "source": "A test print"},
        expected_text="attested",
    ),
    McpCall("harness_security_report"),
    McpCall("harness_verify"),
]

ALL_CALLS = (
    CONTRACT_CALLS + KNOWLEDGE_CALLS + EVAL_CALLS + GENERATION_CALLS + SPEC_CALLS
)
