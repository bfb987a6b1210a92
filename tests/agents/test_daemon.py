"""Tests of `harness daemon`, with the real agents."""

import json
import os
import signal
import subprocess
from collections.abc import Callable
from threading import Barrier, Event

import pytest
from daemon_client import DaemonClient
from mock_agents import MockAgents
from model_streams import TextReply
from runner_project import (
    APPROVING_REVIEW,
    RunnerProject,
    build_implement_command,
    build_implement_session,
    build_shell_session,
    find_free_port,
)
from temp_repo import TIMEOUT_SECONDS, wait_until

PHASES = [
    "implement",
    "gate",
    "fix",
    "review",
    "prepare-pr",
    "ci",
    "e2e",
    "merge-check",
    "merge",
    "close",
]


@pytest.mark.parametrize("provider", ["claude", "codex"])
def test_dependent_contracts_complete_despite_kill_in_each_phase(
    agents: MockAgents, provider: str
) -> None:
    port = find_free_port()
    project = RunnerProject(
        agents,
        f'provider = "{provider}"\ne2e.run = "stall e2e"\n'
        f'dev_server = {{ run = "setsid python3 -m http.server -b 127.0.0.1 {port}", '
        f'url = "http://127.0.0.1:{port}/" }}',
    )
    repo = project.repo
    kill_phase_path = project.temp_directory / "kill-phase"
    stall_marker_path = project.temp_directory / "stalled"
    job_path = repo.path / ".harness-state/jobs/tax/job.record"
    # `stall PHASE...` creates the marker file and hangs if one of its arguments is both the
    # current phase of the first contract and the phase in which the daemon is to be killed.
    repo.add_executable(
        "stall",
        f'for phase; do grep -qsx "$phase" {kill_phase_path} && grep -qs "\\"phase\\":\\"$phase\\"" {job_path}'
        f" && touch {stall_marker_path} && exec sleep 600; done; exit 0",
    )
    repo.write_file(
        "harness.toml",
        repo.read_file("harness.toml").replace('"python3 -B', '"stall gate; python3'),
    )
    project.add_contract("tax")
    project.add_contract("tip", "depends_on: [tax]")
    project.add_contract("fee", "depends_on: [tip]")
    after_gh_script = (
        'case "$2" in create) stall prepare-pr;; view) stall ci merge-check;; '
        "merge) stall merge;; esac"
    )
    project.create_remote(after_gh_script=after_gh_script)
    upload_pack_command = "stall close </dev/null; git-upload-pack"
    repo.run_command("git", "config", "remote.origin.uploadpack", upload_pack_command)

    def create_stall_callback(
        phase: str, stall_step_index: int
    ) -> Callable[[int], bool]:
        def stall_before_reply(step_index: int) -> bool:
            if step_index != stall_step_index or kill_phase_path.read_text() != phase:
                return True
            stall_marker_path.touch()
            wait_until(lambda: kill_phase_path.read_text() != phase)
            return False

        return stall_before_reply

    # Each implementation attempt appends one line to the log, so the test detects a lost attempt.
    failing_implementation = (
        f"{build_implement_command('tax', 2)}; setsid -f sleep 600 >/dev/null 2>&1"
    )
    log_attempt = "echo '# Attempt.' >> test_tax.py.log"
    implementer = project.add_implementer(
        "tax", build_shell_session(log_attempt, failing_implementation)
    )
    implementer.before_reply = create_stall_callback("implement", 2)
    fixer = project.add_fixer("tax", build_shell_session("echo 'VALUE = 1' > tax.py"))
    fixer.before_reply = create_stall_callback("fix", 1)
    reviewer = project.add_reviewer("tax", APPROVING_REVIEW)
    reviewer.before_reply = create_stall_callback("review", 0)
    contract_text = repo.read_file("harness/contracts/tax.md")
    repo.write_file("harness/contracts/tax.md", contract_text.replace("py]", "py*]"))
    repo.commit_all()
    repo.run_command("git", "push", "--quiet", "origin", "main")
    for contract_id in ("tip", "fee"):
        project.add_implementer(contract_id, build_implement_session(contract_id))
        project.add_reviewer(contract_id, APPROVING_REVIEW)

    kill_phase_path.write_text("implement")
    daemon = DaemonClient(project.repo, "--push", "--merge")
    for phase, next_phase in zip(PHASES, [*PHASES[1:], ""], strict=True):
        assert wait_until(stall_marker_path.exists), (
            phase,
            daemon.send_request("/state"),
        )
        assert json.loads(job_path.read_text())["phase"] == phase
        os.kill(daemon.pid, signal.SIGKILL)
        repo.assert_processes_exit()
        kill_phase_path.write_text(next_phase)
        stall_marker_path.unlink()
        daemon.start_daemon()

    daemon.wait_for_statuses(tax="done", tip="done", fee="done")
    head_branches = [
        pull_request["head"] for pull_request in project.list_pull_requests()
    ]
    assert head_branches == ["task/tax", "task/tip", "task/fee"]
    assert project.read_gh_state()["calls"].count("pr merge") == 3
    assert len([push for push in project.list_pushes() if "task/" in push]) == 3
    assert project.read_main_file("test_tax.py.log") == "# Attempt.\n" * 2
    tree_listing = repo.run_command(
        "git", "-C", project.remote_path, "ls-tree", "-r", "main"
    )
    assert "\t." not in tree_listing and "__pycache__" not in tree_listing
    assert not repo.run_harness_json("daemon", "stop")["running"]
    repo.assert_processes_exit()


def test_contracts_with_disjoint_scopes_run_concurrently(agents: MockAgents) -> None:
    project = RunnerProject(agents, 'provider = "codex"')
    barrier = Barrier(2, timeout=TIMEOUT_SECONDS)
    tip_file_versions: list[str] = []

    def record_tip_file(step_index: int) -> None:
        tip_file_versions.append(project.read_main_file("tip.py"))

    for contract_id in ("tax", "tip"):
        project.add_contract(contract_id)
        project.add_reviewer(contract_id, APPROVING_REVIEW)
        implementer = project.add_implementer(
            contract_id, build_implement_session(contract_id)
        )
        implementer.before_reply = lambda step_index: barrier.wait()
    # A contract without a scope overlaps every other, so it must start after they merge.
    project.add_contract("unscoped", "priority: P3")
    project.add_reviewer("unscoped", APPROVING_REVIEW)
    implementer = project.add_implementer(
        "unscoped", build_implement_session("unscoped")
    )
    implementer.before_reply = record_tip_file
    project.repo.commit_all()

    daemon = DaemonClient(project.repo, "--merge", "--jobs", "3")

    daemon.wait_for_statuses(tax="done", tip="done", unscoped="done")
    assert all(tip_file_versions) and not barrier.broken
    assert not project.repo.run_command("git", "status", "--short")


def test_daemon_detects_manual_merge(agents: MockAgents) -> None:
    project = RunnerProject(agents, 'provider = "codex"')
    project.add_contract("tax", "priority: P1")
    project.add_contract("tip", "depends_on: [tax]")
    project.repo.commit_all()
    remove_assertion_command = "sed -i 's/self.assertEqual.*/pass/' test_till.py"
    project.add_implementer(
        "tax", build_implement_session("tax", remove_assertion_command)
    )
    project.add_fixer("tax", [TextReply("The change is intentional.")])
    project.add_implementer("tip", build_implement_session("tip"))
    project.add_reviewer("tip", APPROVING_REVIEW)
    daemon = DaemonClient(project.repo)

    daemon.wait_for_statuses(tax="waiting")
    project.repo.run_command("git", "merge", "task/tax")
    # The manual merge left the contract open, so the daemon adds a commit that closes it.
    daemon.wait_for_statuses(tax="ready")
    project.repo.run_command("git", "merge", "task/tax")
    daemon.wait_for_statuses(tax="done", tip="ready")


def test_http_api_authenticates_and_controls_jobs(agents: MockAgents) -> None:
    project = RunnerProject(agents, 'provider = "codex"')
    request_received = Event()
    reply_allowed = Event()
    repo = project.repo
    repo.commit_all()
    implementer = project.add_implementer("tax", [TextReply("Done.")])

    def block_reply(step_index: int) -> None:
        request_received.set()
        reply_allowed.wait(TIMEOUT_SECONDS)

    implementer.before_reply = block_reply
    fixer = project.add_fixer(
        "tax", [TextReply("I cannot.")], build_implement_session("tax")
    )
    project.add_reviewer("tax", APPROVING_REVIEW)
    daemon = DaemonClient(project.repo, "--merge")

    token_path = repo.path / ".harness-state/daemon/token"
    assert token_path.stat().st_mode & 0o777 == 0o600
    assert daemon.send_request("/pause", token="wrong").status == 403
    assert daemon.send_request("/pause", "-H", f"Origin: {daemon.url}").status == 403
    assert daemon.send_request("/pause", "-H", "Host: elsewhere.invalid").status == 403
    assert not daemon.send_request("/state").body["paused"]
    second_start = subprocess.run(
        ["harness", "daemon", "start", "--port", "0"],
        cwd=repo.path,
        env=repo.env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert second_start.returncode == 2 and "already" in second_start.stderr

    assert daemon.send_request("/pause").body["paused"]
    project.add_contract("tax")
    repo.commit_all()
    assert not request_received.wait(1)
    daemon.send_request("/resume")
    assert request_received.wait(TIMEOUT_SECONDS)

    assert daemon.send_request("/freeze").body["jobs"][0]["status"] == "queued"
    assert daemon.send_request("/stop").status == 200
    repo.assert_processes_exit()
    request_received.clear()
    reply_allowed.set()
    daemon.start_daemon()
    assert daemon.send_request("/state").body["frozen"] and not request_received.wait(1)
    daemon.send_request("/unfreeze")

    daemon.wait_for_statuses(tax="waiting")
    assert fixer.completed_session_count == 1
    assert daemon.send_request("/unblock/tip").status == 409
    assert daemon.send_request("/unblock/tax").status == 200
    daemon.wait_for_statuses(tax="done")
