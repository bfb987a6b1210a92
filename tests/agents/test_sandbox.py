"""Tests of the gate in Claude Code's Linux sandbox, which mounts /dev/null over many paths."""

import json
import sys

import pytest
from claude_code import ClaudeCode
from model_streams import TextReply
from temp_repo import TempRepo

SANDBOX_SETTINGS = {
    "sandbox": {
        "enabled": True,
        "allowUnsandboxedCommands": False,
        "failIfUnavailable": True,
    }
}


@pytest.mark.skipif(sys.platform != "linux", reason="Only bubblewrap mounts devices.")
def test_gate_passes_in_the_sandbox_and_in_the_stop_hook(repo: TempRepo) -> None:
    (repo.path / "harness.toml").unlink()
    repo.write_file(".gitignore", "__pycache__/\n")
    repo.write_file("pyproject.toml", '[project]\nname = "till"\nversion = "1.0"\n')
    repo.run_command("harness", "init")
    assert "\n[verify.test]" in repo.read_file("harness.toml")
    repo.write_file("../home/.claude/settings.json", json.dumps(SANDBOX_SETTINGS))
    agent = ClaudeCode(repo)
    agent.set_up()
    edit_calls = agent.build_edit_calls(
        "till.py", "    return sum(prices)", "    return sum(prices, 0)"
    )
    early_stop = TextReply("Edited.")
    list_devices_call = agent.build_shell_call("find . -type c -printf 'device %p\\n'")
    verify_call = agent.build_shell_call("harness verify")
    check_call = agent.build_shell_call("harness check --strict; echo exit=$?")

    # If the stop hook denies the last reply, Claude Code sends an extra request and `run_script` fails.
    model = agent.run_script(
        *edit_calls,
        early_stop,
        list_devices_call,
        verify_call,
        check_call,
        TextReply("Done."),
    )

    assert "evidence/missing" in model.get_text_after(early_stop)
    assert "device ./" in model.get_text_after(list_devices_call)
    assert "PASS" in model.get_text_after(verify_call)
    assert "PASS" in model.get_text_after(check_call)
    assert "exit=0" in model.get_text_after(check_call)
    assert repo.run_harness_json("check")["verdict"] == "pass"
