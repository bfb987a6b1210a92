"""Tests of the installed MCP server in the real agents."""

from model_streams import TextReply
from temp_repo import RULE_MESSAGE, TempRepo

from agent import Agent


def test_model_receives_findings_and_lessons(agent: Agent, repo: TempRepo) -> None:
    original_body = "    return sum(prices)"
    body_with_print = "    print(sum(prices))"
    lesson = {
        "title": "Rounding drifts",
        "problem": "Totals were a cent off.",
        "solution": "Count in whole cents.",
    }
    check_call = agent.build_mcp_call("harness_check", {})
    record_call = agent.build_mcp_call("harness_record_lesson", lesson)
    query_call = agent.build_mcp_call("harness_query_knowledge", {"query": "rounding"})

    model = agent.run_script(
        *agent.build_edit_calls("till.py", original_body, body_with_print),
        check_call,
        *agent.build_edit_calls("till.py", body_with_print, original_body),
        record_call,
        query_call,
        TextReply("Noted."),
    )

    assert '"verdict":"block"' in model.get_text_after(check_call)
    assert RULE_MESSAGE in model.get_text_after(check_call)
    (note_path,) = repo.path.glob("harness/knowledge/*.md")
    assert lesson["solution"] in note_path.read_text()
    assert note_path.stem in model.get_text_after(record_call)
    assert lesson["solution"] in model.get_text_after(query_call)


def test_headless_review_leaves_proposals_pending(agent: Agent, repo: TempRepo) -> None:
    repo.run_command(
        "harness",
        "spec",
        "propose",
        "decision",
        "--title=Prices are whole cents",
        "--body=No floats.",
        "--why=Floats drift.",
    )
    pending_proposals = repo.run_command("harness", "spec", "pending")
    assert "cents" in pending_proposals
    review_call = agent.build_mcp_call("harness_review", {})

    model = agent.run_script(review_call, TextReply("The proposal needs your review."))

    result = model.get_text_after(review_call)
    assert '"decided":[]' in result
    assert "Prices are whole cents" in result
    assert "`harness spec review`" in result
    assert repo.run_command("harness", "spec", "pending") == pending_proposals
    assert "No floats." not in repo.run_command("harness", "spec", "show")
