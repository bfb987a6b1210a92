"""The interface through which tests drive a real coding agent CLI."""

from abc import ABC, abstractmethod
from pathlib import Path

from model_streams import Json, Reply, ToolCall
from scripted_model import ScriptedModel
from temp_repo import TempRepo


def find_pinned_binary(glob_pattern: str) -> Path:
    """Return a native binary from the pinned npm packages. PATH is never searched."""
    paths = sorted((Path(__file__).parent / "node_modules").glob(glob_pattern))
    assert paths, (
        f"No file matches {glob_pattern}. Run `npm ci --ignore-scripts` in tests/agents."
    )
    return paths[0]


class Agent(ABC):
    def __init__(self, repo: TempRepo) -> None:
        self.repo = repo

    def run_script(self, *replies: Reply) -> ScriptedModel:
        """Run one headless session, and assert that it sends one request per reply."""
        with ScriptedModel(replies) as model:
            output = self.run_session(model.url, "Work on the till.")
        assert len(model.requests) == len(replies), output
        return model

    @abstractmethod
    def set_up(self) -> None:
        """Run `harness install`, commit, and grant the permissions that a user would."""

    @abstractmethod
    def run_session(self, model_url: str, prompt: str) -> str:
        """Run a session against the model at `model_url`, and return its event log."""

    @abstractmethod
    def build_edit_calls(
        self, path: str, old_text: str, new_text: str
    ) -> list[ToolCall]:
        """Return the tool calls that replace complete lines. The last call edits."""

    @abstractmethod
    def build_shell_call(self, command: str) -> ToolCall:
        """Return the tool call that runs `command`."""

    @abstractmethod
    def build_mcp_call(self, tool: str, arguments: Json) -> ToolCall:
        """Return the tool call that invokes `tool` on the harness MCP server."""
