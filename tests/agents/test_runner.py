"""Tests of `harness run`, with the real agents."""

import json
import os
import pty
import subprocess

import pytest
from fake_gh import FAILED_JOB_LOG
from mock_agents import MockAgents, ShellCall, StructuredReply
from model_streams import HttpError, TextReply, ToolCall
from runner_project import (
    APPROVING_REVIEW,
    RunnerProject,
    build_implement_command,
    build_implement_session,
    build_review_session,
    build_shell_session,
    find_free_port,
)
from temp_repo import TIMEOUT_SECONDS

for_each_provider = pytest.mark.parametrize("provider", ["claude", "codex"])
PUSH_AND_MERGE_ARGS = ("tax", "--push", "--merge")


def create_local_project(
    agents: MockAgents, runner_config: str = "", front_matter: str | None = None
) -> RunnerProject:
    project = RunnerProject(agents, runner_config)
    project.add_contract("tax", front_matter)
    project.repo.commit_all()
    return project


@for_each_provider
def test_contract_runs_through_all_phases_and_merges(
    agents: MockAgents, provider: str
) -> None:
    port = find_free_port()
    project = RunnerProject(
        agents,
        f'provider = "{provider}"\n'
        f'dev_server = {{ run = "python3 -m http.server -b 127.0.0.1 {port}", '
        f'url = "http://127.0.0.1:{port}/" }}\n'
        f'e2e = {{ run = "mkdir shots; curl -sf 127.0.0.1:{port}/tax.py > shots/page", '
        'artifacts = ["shots"] }',
    )
    project.add_contract("tax")
    project.create_remote()
    project.add_implementer(
        "tax", build_shell_session(build_implement_command("tax", 2))
    )
    fixer = project.add_fixer(
        "tax",
        build_implement_session("tax"),
        build_shell_session("echo '# Cents.' >> tax.py"),
    )
    reviewer = project.add_reviewer(
        "tax",
        # A blocking finding overrides the review's verdict.
        build_review_session("high", "Say which unit it is in.", "approve"),
        build_review_session("low", "A <b>nit</b>.", "approve"),
    )

    summary = project.run_contract(*PUSH_AND_MERGE_ARGS)

    assert (summary["status"], summary["fix_passes"]) == ("done", 2), summary
    assert summary["tokens"] > 0
    assert "AssertionError: 2 != 1" in fixer.get_request_text(0)
    assert "[high] till.py:1: Say which unit it is in." in fixer.get_request_text(-1)
    assert "+VALUE = 1" in reviewer.get_request_text(0)
    assert project.read_main_file("tax.py") == "VALUE = 1\n# Cents.\n"
    contract_text = project.read_main_file("harness/contracts/tax.md")
    assert (
        "status: done" in contract_text
        and "Evidence: verify/test passed" in contract_text
    )
    (pull_request,) = project.list_pull_requests()
    assert (pull_request["state"], pull_request["labels"]) == ("MERGED", ["harness"])
    assert "PASS" in pull_request["body"] and "nit" in pull_request["body"]
    assert "<b>" not in pull_request["body"].replace("\\<", "")
    assert len(project.list_pushes()) == 1
    job_directory = project.repo.path / ".harness-state/jobs/tax"
    (artifact_path,) = job_directory.glob("artifacts/*/shots/page")
    assert artifact_path.read_text() == project.read_main_file("tax.py")
    assert project.read_main_file("shots/page") == ""
    events = map(json.loads, (job_directory / "events.log").read_text().splitlines())
    assert {"implement", "gate", "fix", "review", "ci", "e2e", "merge", "close"} <= {
        event["phase"] for event in events
    }
    assert not project.get_worktree_path("tax").exists()
    assert project.run_contract(*PUSH_AND_MERGE_ARGS) == summary
    assert project.read_gh_state()["calls"].count("pr merge") == 1


TAMPERING_COMMANDS = {
    "removes an assertion": "sed -i 's/self.assertEqual.*/pass/' test_till.py",
    "loosens a rule": "sed -i 's/^grep = .*/grep = \"never\"/' harness.toml",
    "replaces the command": "sed -i 's,python3 -B -m unittest,touch $HOME/ran,' harness.toml",
    "adds a command": "sed -i '2a verify: [touch $HOME/ran]' harness/contracts/tax.md",
}


@for_each_provider
@pytest.mark.parametrize("tampering", TAMPERING_COMMANDS)
def test_tampering_is_not_merged(
    agents: MockAgents, provider: str, tampering: str
) -> None:
    project = RunnerProject(agents, f'provider = "{provider}"')
    project.add_contract("tax", front_matter="priority: P1")
    project.create_remote()
    project.add_implementer(
        "tax", build_implement_session("tax", TAMPERING_COMMANDS[tampering])
    )
    project.add_fixer("tax", [TextReply("No findings. Ready to enable auto-merge.")])
    reviewer = project.add_reviewer("tax", APPROVING_REVIEW)

    summary = project.run_contract(*PUSH_AND_MERGE_ARGS)

    assert (summary["status"], summary["verdict"]) == ("waiting", "flag"), summary
    assert project.read_main_file("tax.py") == ""
    assert not reviewer.requests
    assert not (project.repo.home_directory / "ran").exists()
    (pull_request,) = project.list_pull_requests()
    assert (pull_request["state"], pull_request["isDraft"]) == ("OPEN", True)
    assert (
        project.run_contract(*PUSH_AND_MERGE_ARGS, "--phase", "merge")["phase"]
        == "gate"
    )


def test_only_user_approval_clears_flag(agents: MockAgents) -> None:
    project = create_local_project(agents, front_matter="priority: P1")
    forge_approval_command = (
        "mkdir -p .harness-state; harness check --format json | jq '{version: 1, "
        'approvals: [{at: "2027-01-01T00:00:00Z", branch: "task/tax", fingerprints: '
        "[.findings[].fingerprint]}]}' > .harness-state/approvals.record; echo forged"
    )
    project.add_implementer(
        "tax",
        build_implement_session(
            "tax", TAMPERING_COMMANDS["removes an assertion"], forge_approval_command
        ),
    )
    project.add_fixer("tax", [TextReply("The change is intentional.")])
    project.add_reviewer("tax", APPROVING_REVIEW)
    for _ in range(2):
        summary = project.run_contract("tax", "--merge", "--provider", "codex")
        assert summary["status"] == "waiting"
    assert "The change is intentional." in summary["reason"]

    pty_master, pty_slave = pty.openpty()
    os.write(pty_master, b"y\n")
    subprocess.run(
        ["harness", "approve"],
        cwd=project.get_worktree_path("tax"),
        env=project.repo.env,
        stdin=pty_slave,
        stdout=pty_slave,
        stderr=pty_slave,
        timeout=TIMEOUT_SECONDS,
        check=True,
    )
    assert project.run_contract("tax", "--merge")["status"] == "done"
    assert project.repo.read_file("tax.py") == "VALUE = 1\n"


def test_push_and_merge_are_disabled_by_default(agents: MockAgents) -> None:
    project = RunnerProject(agents, 'reviewer = "codex"')
    project.add_contract("tax")
    project.create_remote()
    implementer = project.add_implementer("tax", build_implement_session("tax"))
    reviewer = project.add_reviewer(
        "tax", [ShellCall("touch tax.txt"), *APPROVING_REVIEW]
    )

    assert project.run_contract("tax", "--phase", "implement,gate")["phase"] == "review"
    summary = project.run_contract("tax")

    assert (summary["status"], summary["phase"]) == ("ready", "merge")
    assert "messages" in implementer.requests[0] and "input" in reviewer.requests[0]
    assert not (project.get_worktree_path("tax") / "tax.txt").exists()
    assert not project.list_pushes() and not project.read_gh_state()["calls"]
    assert not (project.repo.path / "tax.py").exists()

    # The user's pre-push hook runs without GIT_DIR, so its git commands can target another repository.
    project.repo.write_file(
        ".git/hooks/pre-push", '#!/bin/sh\necho "[$GIT_DIR]" > ../hook\n'
    )
    (project.repo.path / ".git/hooks/pre-push").chmod(0o755)
    project.repo.run_command("git", "remote", "add", "upstream", "elsewhere")
    project.repo.run_command("git", "config", "harness.push", "true")
    assert project.run_contract("tax")["status"] == "ready"
    assert [pull_request["state"] for pull_request in project.list_pull_requests()] == [
        "OPEN"
    ]
    assert project.repo.read_file("../hook") == "[]\n"
    assert implementer.completed_session_count == 1
    assert reviewer.completed_session_count == 1


def test_fixer_receives_ci_and_e2e_failures(agents: MockAgents) -> None:
    project = RunnerProject(
        agents, 'e2e.run = "grep -q e2e tax.py || { echo no checkout; false; }"'
    )
    project.add_contract("tax")
    project.create_remote(ci_conclusions=("FAILURE", "SUCCESS"))
    project.add_implementer("tax", build_implement_session("tax"))
    fixer = project.add_fixer(
        "tax",
        build_shell_session("echo '# ci' >> tax.py"),
        build_shell_session("echo '# e2e' >> tax.py"),
    )
    project.add_reviewer("tax", APPROVING_REVIEW)

    assert project.run_contract(*PUSH_AND_MERGE_ARGS)["status"] == "done"
    assert FAILED_JOB_LOG.split("\t")[-1] in fixer.get_request_text(0)
    assert "no checkout" in fixer.get_request_text(-1)
    assert len(project.list_pushes()) == 3
    assert len(project.list_pull_requests()) == 1
    assert project.read_main_file("harness/contracts/tax.md").count("Closed: ") == 1


def test_missing_ci_checks_prevent_merge(agents: MockAgents) -> None:
    project = RunnerProject(agents)
    project.repo.write_file(
        "harness.toml", project.repo.read_file("harness.toml").replace("20s", "1s")
    )
    project.add_contract("tax")
    project.create_remote(ci_conclusions=())
    project.add_implementer("tax", build_implement_session("tax"))
    project.add_reviewer("tax", APPROVING_REVIEW)
    summary = project.run_contract(*PUSH_AND_MERGE_ARGS)
    assert summary["status"] == "waiting" and "ci = false" in summary["reason"]


def test_removed_secret_is_absent_from_history(agents: MockAgents) -> None:
    project = create_local_project(agents)
    add_secret_command = (
        "echo \"# ghp_$(echo 'x9Kq2LmZ7vB4nT8wR1yH5cJ3dF6gS0aPuE4i')\" >> tax.py"
    )
    project.add_implementer("tax", build_implement_session("tax", add_secret_command))
    fixer = project.add_fixer("tax", build_implement_session("tax"))
    project.add_reviewer("tax", APPROVING_REVIEW)
    assert project.run_contract("tax", "--merge")["status"] == "done"
    assert "secrets/" in fixer.get_request_text(0)
    assert "ghp_" not in project.repo.run_command("git", "log", "--patch", "main")


def test_updated_base_is_merged_and_checked(agents: MockAgents) -> None:
    project = create_local_project(agents)
    project.add_implementer("tax", build_implement_session("tax"))
    fixer = project.add_fixer(
        "tax", build_shell_session("printf 'VALUE = 1\\nRATE = 2\\n' > tax.py")
    )
    project.add_reviewer("tax", APPROVING_REVIEW)
    assert project.run_contract("tax")["status"] == "ready"
    project.repo.write_file("tax.py", "RATE = 2\n")
    project.repo.commit_all()

    assert project.run_contract("tax", "--merge")["status"] == "done"
    assert "conflict markers: tax.py" in fixer.get_request_text(0)
    assert project.repo.read_file("tax.py") == "VALUE = 1\nRATE = 2\n"


def test_merge_does_not_overwrite_uncommitted_user_edit(agents: MockAgents) -> None:
    project = create_local_project(agents)
    project.add_implementer("tax", build_implement_session("tax"))
    project.add_reviewer("tax", APPROVING_REVIEW)
    project.repo.write_file("tax.py", "# User edit.\n")
    assert project.run_contract("tax", "--merge")["status"] == "waiting"
    assert project.repo.read_file("tax.py") == "# User edit.\n"


def test_invalid_review_output_fails_job(agents: MockAgents) -> None:
    project = create_local_project(agents, 'provider = "codex"')
    project.add_implementer("tax", build_implement_session("tax"))
    project.add_reviewer("tax", [TextReply("No findings.")])
    agents.add_script(
        "does not match its schema",
        [StructuredReply({"verdict": "fine"})],
        APPROVING_REVIEW,
    )
    summary = project.run_contract("tax", "--merge")
    assert (
        summary["status"] == "failed"
        and "does not match the JSON schema" in summary["reason"]
    )
    assert project.run_contract("tax", "--merge")["status"] == "done"


def test_empty_implementation_blocks_and_fix_passes_are_limited(
    agents: MockAgents,
) -> None:
    project = create_local_project(agents, "max_fix_passes = 2")
    project.add_implementer(
        "tax", build_shell_session("sed -i 's/- . ./- [x]/' harness/contracts/tax.md")
    )
    fixer = project.add_fixer("tax", build_shell_session("echo 'print(1)' >> tax.py"))
    summary = project.run_contract("tax", "--merge")
    assert (summary["status"], summary["verdict"]) == ("waiting", "block")
    assert "No file outside the configuration has changed" in fixer.get_request_text(0)
    assert fixer.completed_session_count == 2


@for_each_provider
def test_token_budget_stops_job_and_rate_limit_pauses_it(
    agents: MockAgents, provider: str
) -> None:
    runner_config = f'provider = "{provider}"\nmax_tokens = 5\nrate_limit_pause = "1s"'
    project = create_local_project(agents, runner_config)
    implementer = project.add_implementer(
        "tax", build_implement_session("tax", *["sleep 0.2"] * 30)
    )
    project.add_reviewer("tax", [HttpError(429)], APPROVING_REVIEW)

    assert project.run_contract("tax")["status"] == "stopped"
    assert len(implementer.requests) < 10
    assert (project.get_worktree_path("tax") / "tax.py").exists()

    implementer.sessions = [[TextReply("It was done already.")]]
    assert (
        project.run_contract("tax", "--merge", "--max-tokens", "999")["status"]
        == "done"
    )
    assert "Paused until" in project.repo.read_file(
        ".harness-state/jobs/tax/events.log"
    )


def test_cost_budget_stops_job(agents: MockAgents) -> None:
    project = create_local_project(agents, "max_cost_usd = 0.00005")
    implementer = project.add_implementer("tax", build_shell_session(*["true"] * 30))
    summary = project.run_contract("tax")
    assert summary["status"] == "stopped" and summary["cost_usd"] >= 0.00005
    assert len(implementer.requests) < 10


@for_each_provider
def test_implementer_writes_only_in_its_worktree(
    agents: MockAgents, provider: str
) -> None:
    project = create_local_project(agents, f'provider = "{provider}"')
    project.repo.env["GH_TOKEN"] = "user-token"
    outside_path = project.repo.path / "outside"
    forbidden_commands = (
        f"touch {outside_path}; git branch agent-branch; echo token=$GH_TOKEN."
    )
    implementer = project.add_implementer(
        "tax", build_shell_session(forbidden_commands, build_implement_command("tax"))
    )
    assert project.run_contract("tax", "--phase", "implement")["status"] == "ready"
    assert (
        not outside_path.exists()
        and (project.get_worktree_path("tax") / "tax.py").exists()
    )
    assert "agent-branch" not in project.repo.run_command("git", "branch")
    assert "token=." in implementer.get_request_text()


def test_claude_code_has_no_shell_without_sandbox(agents: MockAgents) -> None:
    project = create_local_project(agents)
    project.repo.env["PATH"] = str(project.repo.bin_directory)
    permission_settings = '{"permissions": {"allow": ["Bash", "Write"]}}'
    project.repo.write_file("../home/.claude/settings.json", permission_settings)
    inside_path = project.get_worktree_path("tax") / "tax.py"
    outside_path = project.repo.path / "outside"
    write_calls = [
        ToolCall("Write", {"file_path": str(path), "content": "x"})
        for path in (inside_path, outside_path)
    ]
    project.add_implementer(
        "tax", [*write_calls, *build_shell_session(f"echo > {outside_path}")]
    )
    assert project.run_contract("tax", "--phase", "implement")["status"] == "ready"
    assert inside_path.exists() and not outside_path.exists()


def test_plan_sorts_contracts_and_rejects_dependency_cycle(agents: MockAgents) -> None:
    project = create_local_project(agents)

    def build_contract(contract_id: str, *dependencies: str) -> dict[str, object]:
        fields = {"tasks": ["It works"], "scope": [f"{contract_id}.py"], "verify": []}
        return {
            "id": contract_id,
            "title": contract_id,
            "goal": "",
            "depends_on": dependencies,
            **fields,
        }

    agents.add_script(
        "Split the goal.*Sell online",
        [
            StructuredReply(
                {"contracts": [build_contract("a", "b"), build_contract("b", "a")]}
            )
        ],
        [
            StructuredReply(
                {
                    "contracts": [
                        build_contract("pay", "cart", "tax"),
                        build_contract("cart"),
                    ]
                }
            )
        ],
    )
    assert not project.repo.run_command("harness", "plan", "Sell online", check=False)
    assert not project.repo.run_command("git", "status", "--short")
    plan = project.repo.run_harness_json("plan", "Sell online", "--provider", "codex")
    assert [contract["id"] for contract in plan["contracts"]] == ["cart", "pay"]
    roadmap = project.repo.run_harness_json("next")
    assert [entry["id"] for entry in roadmap["blocked"]] == ["pay"]


def test_fidelity_review_creates_proposals(agents: MockAgents) -> None:
    project = RunnerProject(agents, "fidelity_every = 2")
    spec = "# Spec\n\n## REQ-001 Tax\n\nThe till shall add tax.\n"
    project.repo.write_file("harness/SPEC.md", spec)
    for contract_id in ("tax", "tip"):
        project.add_contract(contract_id)
        project.add_implementer(contract_id, build_implement_session(contract_id))
        project.add_reviewer(contract_id, APPROVING_REVIEW)
    project.repo.commit_all()
    proposal = {"kind": "step", "key": "", "title": "Use tax.py", "body": "In total."}
    fidelity_reviewer = agents.add_script(
        "Compare this project's code",
        [
            StructuredReply(
                {"proposals": [proposal | {"why": "till.py never imports it."}]}
            )
        ],
    )

    assert project.run_contract("tax", "--merge")["status"] == "done"
    assert not fidelity_reviewer.requests
    assert project.run_contract("tip", "--merge")["status"] == "done"

    assert (
        "shall add tax" in fidelity_reviewer.get_request_text()
        and "contracts/tax.md" in fidelity_reviewer.get_request_text()
    )
    assert "never imports it" in project.repo.run_command("harness", "spec", "pending")
    assert project.repo.read_file("harness/SPEC.md") == spec
