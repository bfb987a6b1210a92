"""Tests of `harness run` when a user changes the base, the branch or the pull request."""

import pytest
from daemon_client import DaemonClient
from mock_agents import AgentScript, MockAgents
from model_streams import TextReply
from runner_project import APPROVING_REVIEW, RunnerProject, build_implement_session
from temp_repo import wait_until

PUSH_AND_MERGE_ARGS = ("tax", "--push", "--merge")


@pytest.fixture
def project(agents: MockAgents) -> RunnerProject:
    project = RunnerProject(agents, 'provider = "codex"')
    project.add_contract("tax")
    project.create_remote()
    project.add_implementer("tax", build_implement_session("tax"))
    project.add_reviewer("tax", APPROVING_REVIEW)
    project.add_fixer("tax", [TextReply("I cannot.")])
    return project


def get_implementer(project: RunnerProject) -> AgentScript:
    return project.agents.scripts[0]


def get_reviewer(project: RunnerProject) -> AgentScript:
    return project.agents.scripts[1]


def run_shell(project: RunnerProject, script: str) -> str:
    return project.repo.run_command("bash", "-ec", script)


def test_passing_verdict_is_invalid_for_different_base(project: RunnerProject) -> None:
    run_shell(
        project, "echo 'print(1)' > user_file.py; git add .; git commit -m user-edit"
    )
    run_shell(project, "git push origin HEAD:other")
    assert project.run_contract("tax")["status"] == "ready"
    assert project.run_contract(*PUSH_AND_MERGE_ARGS)["verdict"] == "block"
    assert project.read_main_file("user_file.py") == ""
    assert "--base main" in run_shell(
        project, "harness run tax --push --base other 2>&1 || :"
    )


def test_branch_is_kept_when_contract_is_closed_manually(
    project: RunnerProject,
) -> None:
    project.run_contract("tax")
    run_shell(
        project,
        "sed -i '2a status: done' harness/contracts/tax.md; git commit -am done",
    )
    assert project.run_contract("tax")["status"] == "done"
    assert run_shell(project, "git show task/tax:tax.py") == "VALUE = 1\n"


@pytest.mark.parametrize(
    "edit_command",
    [
        "sed -i '2a status: dropped' harness/contracts/tax.md",
        "echo 'e2e.run = \"false\"' >> harness.toml",
    ],
)
def test_contract_or_config_change_during_run_is_enforced(
    project: RunnerProject, edit_command: str
) -> None:
    commit_edit_command = f"{edit_command}; git commit -am change"

    def commit_edit_before_first_reply(step_index: int) -> None:
        if step_index == 0:
            run_shell(project, commit_edit_command)

    get_implementer(project).before_reply = commit_edit_before_first_reply
    run_shell(project, "harness run tax --merge || :")
    assert not (project.repo.path / "tax.py").exists()
    assert "conflict" not in project.repo.read_file(
        ".harness-state/jobs/tax/events.log"
    )


def test_later_ci_failure_prevents_merge(project: RunnerProject) -> None:
    assert project.run_contract("tax", "--push")["status"] == "ready"
    project.update_gh_state(ci_conclusions=["FAILURE"])
    assert project.run_contract(*PUSH_AND_MERGE_ARGS)["status"] == "waiting"


def test_job_resumes_from_remote_branch_unless_pull_request_was_closed(
    project: RunnerProject,
) -> None:
    delete_local_state_command = (
        "rm -rf .harness-state; git worktree prune; git branch -D task/tax"
    )
    project.run_contract("tax", "--push")
    run_shell(project, delete_local_state_command)
    assert project.run_contract("tax", "--push")["status"] == "ready"
    assert get_implementer(project).completed_session_count == 1
    assert len(project.list_pull_requests()) == 1

    run_shell(project, delete_local_state_command)
    project.update_gh_state(
        pull_requests=[project.list_pull_requests()[0] | {"state": "CLOSED"}]
    )
    assert "closed or merged" in project.run_contract(*PUSH_AND_MERGE_ARGS)["reason"]
    run_shell(project, "git push origin --delete task/tax")
    summary = project.run_contract(*PUSH_AND_MERGE_ARGS)
    assert summary["status"] == "done", summary["reason"]
    assert get_implementer(project).completed_session_count == 2


def test_edit_during_command_is_saved_as_patch(agents: MockAgents) -> None:
    project = RunnerProject(
        agents, 'provider = "codex"\ne2e.run = "echo \'# User edit.\' >> tax.py"'
    )
    project.add_contract("tax")
    project.repo.commit_all()
    project.add_implementer("tax", build_implement_session("tax"))
    project.add_reviewer("tax", APPROVING_REVIEW)
    assert project.run_contract("tax", "--merge")["status"] == "done"
    run_shell(project, "git apply .harness-state/jobs/tax/leftovers/*.patch")
    assert project.repo.read_file("tax.py") == "VALUE = 1\n# User edit.\n"


def test_worktree_on_different_branch_is_not_merged(project: RunnerProject) -> None:
    project.run_contract("tax")
    run_shell(
        project,
        f"cd {project.get_worktree_path('tax')}; git switch -c try; echo '# Try.' >> tax.py",
    )
    assert "is not on the branch" in project.run_contract("tax", "--merge")["reason"]


def test_deleting_branch_restarts_implementation(project: RunnerProject) -> None:
    project.run_contract("tax")
    run_shell(
        project,
        f"git worktree remove -f {project.get_worktree_path('tax')}; git branch -D task/tax",
    )
    assert project.run_contract("tax", "--merge")["status"] == "done"
    assert get_implementer(project).completed_session_count == 2


def test_user_pushes_are_merged_and_checked(project: RunnerProject) -> None:
    project.run_contract("tax", "--phase", "implement")
    run_shell(project, "git push origin task/tax")
    assert project.run_contract("tax", "--push")["status"] == "ready"
    run_shell(project, "git switch --detach origin/task/tax; echo 'print(1)' >> tax.py")
    run_shell(
        project,
        "git commit -am user-edit; git push origin HEAD:task/tax; git switch main",
    )
    summary = project.run_contract(*PUSH_AND_MERGE_ARGS)
    assert summary["status"] == "waiting" and "no-print" in summary["reason"]


def test_manual_squash_merge_is_detected(project: RunnerProject) -> None:
    project.run_contract("tax", "--phase", "implement,gate")
    run_shell(project, "git merge --squash task/tax; git commit -m tax")
    assert project.run_contract("tax", "--merge")["status"] == "done"
    assert not get_reviewer(project).requests


def test_daemon_recovers_from_blocked_merge_and_transient_gh_errors(
    project: RunnerProject,
) -> None:
    gh_path = project.repo.bin_directory / "gh"
    marker_path = project.temp_directory / "first-view"
    # `gh pr merge` merges but exits with an error, and the first `gh pr view` fails.
    failure_script = (
        f'[ "$2" = merge ] && exit 1; [ "$2" != view ] || ! mkdir {marker_path}'
    )
    gh_path.write_text(gh_path.read_text() + failure_script)
    project.update_gh_state(merge_state="BLOCKED")
    daemon = DaemonClient(project.repo, "--push", "--merge")
    daemon.wait_for_statuses(tax="ready")
    daemon.send_request("/freeze")
    project.update_gh_state(merge_state="CLEAN")
    daemon.send_request("/unfreeze")
    daemon.wait_for_statuses(tax="done")
    assert project.read_gh_state()["calls"].count("pr merge") == 1


def test_daemon_stops_retrying_run_with_invalid_config(project: RunnerProject) -> None:
    daemon = DaemonClient(project.repo)
    daemon.wait_for_statuses(tax="ready")
    daemon.send_request("/pause")
    run_shell(project, "git merge task/tax; echo 'max_cost_usd = 1.0' >> harness.toml")
    project.repo.commit_all()
    daemon.send_request("/resume")
    daemon.wait_for_statuses(tax="failed")
    log_path = ".harness-state/daemon/daemon.log"
    assert not wait_until(
        lambda: project.repo.read_file(log_path).count("Starting") > 4,
        timeout_seconds=1,
    )
