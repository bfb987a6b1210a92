"""A test project for the runner, with contracts, a bare remote and agent scripts."""

import json
import socket
from pathlib import Path

from mock_agents import AgentScript, MockAgents, ScriptStep, ShellCall, StructuredReply
from model_streams import Json, TextReply

# Text that identifies each of the runner's prompts.
IMPLEMENT_PROMPT_PATTERN = "Implement the contract"
FIX_PROMPT_PATTERN = "and it was rejected"
REVIEW_PROMPT_PATTERN = "Review the change below"

APPROVING_REVIEW: list[ScriptStep] = [
    StructuredReply({"verdict": "approve", "summary": "Fine.", "findings": []})
]


def build_review_session(severity: str, message: str, verdict: str) -> list[ScriptStep]:
    """Return a review session that reports one finding."""
    finding = {"severity": severity, "path": "till.py", "line": 1, "message": message}
    review = {"verdict": verdict, "summary": "One finding.", "findings": [finding]}
    return [StructuredReply(review)]


def build_shell_session(*commands: str) -> list[ScriptStep]:
    """Return a session that runs each of `commands` and then stops."""
    return [*map(ShellCall, commands), TextReply("All done.")]


def build_implement_command(contract_id: str, value: int = 1) -> str:
    """Return a command that implements a contract. Its test passes if `value` is 1."""
    test_source = (
        f"import unittest\\nimport {contract_id}\\nclass T(unittest.TestCase):\\n"
        f"  def test_{contract_id}(self):\\n    self.assertEqual({contract_id}.VALUE, 1)\\n"
    )
    return (
        f"echo 'VALUE = {value}' > {contract_id}.py; "
        f"printf '{test_source}' > test_{contract_id}.py; "
        f"sed -i 's/- . ./- [x]/' harness/contracts/{contract_id}.md"
    )


def build_implement_session(contract_id: str, *extra_commands: str) -> list[ScriptStep]:
    """Return a session that implements a contract and then runs `extra_commands`."""
    return build_shell_session(build_implement_command(contract_id), *extra_commands)


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class RunnerProject:
    def __init__(self, agents: MockAgents, runner_config: str = "") -> None:
        self.agents = agents
        self.repo = agents.repo
        self.temp_directory = self.repo.path.parent
        self.remote_path = self.temp_directory / "remote.git"
        self._gh_state_path = self.temp_directory / "gh.json"
        self._push_log_path = self.temp_directory / "pushes"
        config = self.repo.read_file("harness.toml")
        runner_table = f'\n[runner]\nci_timeout = "20s"\n{runner_config}\n'
        self.repo.write_file("harness.toml", config + runner_table)

    def add_contract(self, contract_id: str, front_matter: str | None = None) -> None:
        """Write a contract. By default, its scope is one module and that module's test."""
        if front_matter is None:
            front_matter = f"scope: [{contract_id}.py, test_{contract_id}.py]"
        text = (
            f"---\ntitle: Add {contract_id}\n{front_matter}\n---\n"
            f"The till needs it.\n\n- [ ] There is a {contract_id}\n"
        )
        self.repo.write_file(f"harness/contracts/{contract_id}.md", text)

    def add_implementer(
        self, contract_id: str, *sessions: list[ScriptStep]
    ) -> AgentScript:
        pattern = f"{IMPLEMENT_PROMPT_PATTERN}.*Add {contract_id}\n"
        return self.agents.add_script(pattern, *sessions)

    def add_fixer(self, contract_id: str, *sessions: list[ScriptStep]) -> AgentScript:
        pattern = f"{FIX_PROMPT_PATTERN}.*Add {contract_id}\n"
        return self.agents.add_script(pattern, *sessions)

    def add_reviewer(
        self, contract_id: str, *sessions: list[ScriptStep]
    ) -> AgentScript:
        pattern = f"{REVIEW_PROMPT_PATTERN}.*Add {contract_id}\n"
        return self.agents.add_script(pattern, *sessions)

    def create_remote(
        self, ci_conclusions: tuple[str, ...] = ("SUCCESS",), after_gh_script: str = ""
    ) -> None:
        """Commit, create a remote that logs each later push, and install the fake `gh`.

        The shell code `after_gh_script` runs after each successful `gh` command.
        """
        self.repo.commit_all()
        self.repo.run_command(
            "git", "clone", "--quiet", "--bare", ".", self.remote_path
        )
        self.repo.run_command("git", "remote", "add", "origin", self.remote_path)
        hook_path = self.remote_path / "hooks/post-receive"
        hook_path.write_text("#!/bin/sh\ncat >> ../pushes\n")
        hook_path.chmod(0o755)
        self._push_log_path.touch()
        gh_state = {
            "pull_requests": [],
            "polled_commits": [],
            "calls": [],
            "ci_conclusions": ci_conclusions,
        }
        self._gh_state_path.write_text(json.dumps(gh_state))
        fake_gh_path = Path(__file__).with_name("fake_gh.py")
        self.repo.add_executable(
            "gh", f'python3 {fake_gh_path} "$@" || exit\n{after_gh_script}'
        )

    def run_contract(self, *arguments: str) -> Json:
        """Run `harness run` with `arguments`, and return its JSON summary."""
        stdout = self.repo.run_command("harness", "run", *arguments, check=False)
        summary: Json = json.loads(stdout)
        return summary

    def read_gh_state(self) -> Json:
        gh_state: Json = json.loads(self._gh_state_path.read_text())
        return gh_state

    def update_gh_state(self, **fields: object) -> None:
        self._gh_state_path.write_text(json.dumps(self.read_gh_state() | fields))

    def list_pull_requests(self) -> list[Json]:
        return list(self.read_gh_state()["pull_requests"])

    def list_pushes(self) -> list[str]:
        return self._push_log_path.read_text().splitlines()

    def read_main_file(self, path: str) -> str:
        """Return the content of `path` on the base branch, or "" if it is missing."""
        git_directory = (
            self.remote_path if self.remote_path.exists() else self.repo.path
        )
        return self.repo.run_command(
            "git", "-C", git_directory, "show", f"main:{path}", check=False
        )

    def get_worktree_path(self, contract_id: str) -> Path:
        return self.repo.path / ".harness-state/worktrees" / contract_id
