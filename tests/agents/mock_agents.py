"""A mock model for any number of real agents, which selects a script by the prompt."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import claude_code
import codex
from model_streams import HttpError, Json, Reply, TextReply, ToolCall
from scripted_model import ScriptedModel, extract_text, get_messages, iter_strings
from temp_repo import TempRepo

from agent import find_pinned_binary


@dataclass(frozen=True)
class ShellCall:
    """A call of the shell tool of whichever agent sent the request."""

    command: str


@dataclass(frozen=True)
class StructuredReply:
    """JSON for an output schema: a tool call for Claude Code, and text for Codex."""

    value: Json


ScriptStep = Reply | HttpError | ShellCall | StructuredReply


@dataclass
class AgentScript:
    """Consecutive sessions for requests whose latest prompt matches `prompt_pattern`.

    An interrupted session restarts, and the last session repeats indefinitely.
    """

    prompt_pattern: str
    sessions: list[list[ScriptStep]]
    before_reply: Callable[[int], object] = lambda step_index: None
    """Called before each reply. Returning False marks the session as interrupted."""
    completed_session_count: int = 0
    requests: list[Json] = field(default_factory=list)

    def get_request_text(self, request_index: int = -1) -> str:
        return extract_text(self.requests[request_index])

    def get_reply(self, step_index: int, request: Json) -> Reply | HttpError:
        """Record `request`, and return step `step_index` of the current session."""
        self.requests.append(request)
        session_index = min(self.completed_session_count, len(self.sessions) - 1)
        session = self.sessions[session_index]
        last_step_index = len(session) - 1
        step = session[min(step_index, last_step_index)]
        is_interrupted = self.before_reply(step_index) is False
        if step_index == last_step_index and not is_interrupted:
            self.completed_session_count += 1
        return _convert_step(step, is_claude_code="messages" in request)


def _convert_step(step: ScriptStep, is_claude_code: bool) -> Reply | HttpError:
    match step:
        case ShellCall(command) if is_claude_code:
            return ToolCall("Bash", {"command": command})
        case ShellCall(command):
            return ToolCall("exec_command", {"cmd": command})
        case StructuredReply(value) if is_claude_code:
            return ToolCall("StructuredOutput", value)
        case StructuredReply(value):
            return TextReply(json.dumps(value))
        case _:
            return step


def _is_tool_result(message: Json) -> bool:
    return bool({"tool_result", "function_call_output"} & set(iter_strings(message)))


class MockAgents(ScriptedModel):
    """Adds both real agent CLIs to the PATH of `repo`, and serves their model requests."""

    def __init__(self, repo: TempRepo) -> None:
        super().__init__([])
        self.repo = repo
        self.scripts: list[AgentScript] = []

    def __enter__(self) -> Self:
        super().__enter__()
        env = self.repo.env
        env |= claude_code.OFFLINE_ENV | {"SCRIPTED_KEY": "not-a-key"}
        # The proxy setting sends any request for a vendor's servers to loopback.
        env |= {"ANTHROPIC_BASE_URL": self.url, "HTTPS_PROXY": self.url}
        env["NO_PROXY"] = "127.0.0.1"
        config = codex.CONFIG_TEMPLATE.format(url=self.url)
        # The bridge and the runner must deny writes to /tmp without this setting.
        config = config.replace("exclude_slash_tmp = true", "")
        Path(env["CODEX_HOME"], "config.toml").write_text(config)
        bin_directory = self.repo.bin_directory
        (bin_directory / "claude").symlink_to(
            find_pinned_binary(claude_code.BINARY_GLOB)
        )
        (bin_directory / "codex").symlink_to(find_pinned_binary(codex.BINARY_GLOB))
        return self

    def add_script(
        self, prompt_pattern: str, *sessions: list[ScriptStep]
    ) -> AgentScript:
        script = AgentScript(prompt_pattern, list(sessions))
        self.scripts.append(script)
        return script

    def handle_request(self, request: Json) -> Reply | HttpError | None:
        self.requests.append(request)
        # The step index is the number of tool results since the matching prompt.
        step_index = 0
        for message in reversed(get_messages(request)):
            if _is_tool_result(message):
                step_index += 1
            elif message.get("role") == "user":
                prompt = extract_text(message)
                for script in self.scripts:
                    if re.search(script.prompt_pattern, prompt, re.DOTALL):
                        return script.get_reply(step_index, request)
        return None
