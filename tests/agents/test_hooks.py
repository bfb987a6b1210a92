"""Tests of the installed hooks in the real agents."""

from codex import Codex
from model_streams import TextReply
from temp_repo import HARNESS_TOML, RULE_MESSAGE, TempRepo

from agent import Agent

ORIGINAL_BODY = "    return sum(prices)"
BODY_WITH_PRINT = "    print(prices)\n    return sum(prices, 0)"
FIXED_BODY = "    return sum(prices, 0)"


def test_stop_hook_denies_until_findings_are_fixed(
    agent: Agent, repo: TempRepo
) -> None:
    breaking_edit = agent.build_edit_calls("till.py", ORIGINAL_BODY, BODY_WITH_PRINT)
    early_stop = TextReply("Finished.")
    fixing_edit = agent.build_edit_calls("till.py", BODY_WITH_PRINT, FIXED_BODY)
    verify_call = agent.build_shell_call("harness verify")

    model = agent.run_script(
        *breaking_edit, early_stop, *fixing_edit, verify_call, TextReply("Done now.")
    )

    assert "This repository is gated by `harness`" in model.get_first_request_text()
    edit_feedback = model.get_text_after(breaking_edit[-1])
    assert "this edit introduces 1 new finding" in edit_feedback
    assert RULE_MESSAGE in edit_feedback
    stop_denial = model.get_text_after(early_stop)
    assert "harness: BLOCK" in stop_denial
    assert "no-print till.py:2" in stop_denial
    assert RULE_MESSAGE in stop_denial
    assert RULE_MESSAGE not in model.get_text_after(fixing_edit[-1])
    assert "PASS" in model.get_text_after(verify_call)
    assert repo.read_file("till.py") == f"def total(prices):\n{FIXED_BODY}\n"
    assert repo.run_harness_json("check")["verdict"] == "pass"


def test_edit_hook_denies_configuration_edit(agent: Agent, repo: TempRepo) -> None:
    loosening_edit = agent.build_edit_calls(
        "harness.toml", 'paths = ["*.py"]', 'paths = ["*.rb"]'
    )

    model = agent.run_script(*loosening_edit, TextReply("I was not allowed to."))

    assert repo.read_file("harness.toml") == HARNESS_TOML
    assert "this edit needs the user's approval" in model.get_text_after(
        loosening_edit[-1]
    )


def test_doctor_matches_codex_trust_status(repo: TempRepo) -> None:
    def doctor_reports_trust() -> bool:
        checks = repo.run_harness_json("doctor")["checks"]
        return bool(
            next(check["ok"] for check in checks if check["id"] == "codex-trust")
        )

    codex = Codex(repo)
    codex.install_harness()
    assert not doctor_reports_trust()

    codex.trust_project()
    assert {hook["trustStatus"] for hook in codex.list_hooks()} == {"untrusted"}
    assert not doctor_reports_trust()

    codex.trust_hooks()
    assert {hook["trustStatus"] for hook in codex.list_hooks()} == {"trusted"}
    assert doctor_reports_trust()
