"""Tests of `harness bridge`, with real agents as both caller and callee."""

import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Barrier, BrokenBarrierError, Event

import anyio
import pytest
from mcp.types import CallToolResult, TextContent
from mock_agents import MockAgents, ScriptStep, ShellCall
from model_streams import HttpError, Json, TextReply, ToolCall
from temp_repo import TIMEOUT_SECONDS

from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.anyio
for_each_backend = pytest.mark.parametrize("backend", ["claude", "app-server", "exec"])


class BridgeClient:
    def __init__(self, client: Client, provider: str) -> None:
        self.client = client
        self.provider = provider
        self.progress_messages: list[str | None] = []

    async def _record_progress(
        self, progress: float, total: float | None, message: str | None
    ) -> None:
        self.progress_messages.append(message)

    async def call_tool(self, tool: str, **arguments: object) -> CallToolResult:
        tool_name = f"{self.provider}_{tool}"
        return await self.client.call_tool(
            tool_name, arguments, progress_callback=self._record_progress
        )

    async def expect_success(self, tool: str, **arguments: object) -> Json:
        """Call `tool`, and return its structured result with its text under "text"."""
        result = await self.call_tool(tool, **arguments)
        assert not result.is_error, result.content
        content: Json = result.structured_content
        return content | {"text": get_result_text(result)}

    async def expect_error(self, tool: str, **arguments: object) -> str:
        """Call `tool`, and return its error message."""
        result = await self.call_tool(tool, **arguments)
        assert result.is_error, result.content
        return get_result_text(result)

    async def start_thread(self, prompt: str) -> Json:
        """Start a conversation, and return the arguments that continue it."""
        if self.provider == "claude":
            id_field = "threadKey"
            reply = await self.expect_success("query", prompt=prompt, threadKey="test")
        else:
            id_field = "threadId"
            reply = await self.expect_success("query", prompt=prompt)
        assert reply["text"].splitlines()[-1] == f"{id_field}: {reply[id_field]}"
        return {id_field: reply[id_field]}


def get_result_text(result: CallToolResult) -> str:
    (block,) = result.content
    assert isinstance(block, TextContent)
    return block.text


@asynccontextmanager
async def start_bridge(
    agents: MockAgents, backend: str, **settings: str
) -> AsyncIterator[BridgeClient]:
    """Run the bridge server, with `settings` as HARNESS_BRIDGE_* environment variables."""
    provider = "claude" if backend == "claude" else "codex"
    if provider == "codex":
        settings["CODEX_BACKEND"] = backend
    bridge_env = {f"HARNESS_BRIDGE_{name}": value for name, value in settings.items()}
    server = StdioServerParameters(
        command="harness",
        args=["bridge", "serve", provider],
        env=agents.repo.env | bridge_env,
        cwd=agents.repo.path,
    )
    async with Client(server, read_timeout_seconds=TIMEOUT_SECONDS) as client:
        yield BridgeClient(client, provider)
    agents.repo.assert_processes_exit()


def test_claude_code_calls_codex(agents: MockAgents) -> None:
    agents.repo.run_command("harness", "bridge", "setup")
    callee = agents.add_script(
        "request comes from another.*the colour", [TextReply("Codex says teal.")]
    )
    query_call = ToolCall("mcp__codex__codex_query", {"prompt": "the colour"})
    caller = agents.add_script("Consult", [query_call, TextReply("Thanks.")])
    agents.repo.run_command(
        "claude", "-p", "--allowedTools=mcp__codex", stdin="Consult"
    )
    assert "input" in callee.requests[0]
    assert (
        "Codex says teal." in caller.get_request_text()
        and "threadId" in caller.get_request_text()
    )
    assert "codex-teammate" in caller.get_request_text(
        0
    ) and "second opinion" in caller.get_request_text(0)


@pytest.mark.parametrize(
    ("depth", "expected_text"),
    [("0", "Claude says teal."), ("2", "maximum depth of 2")],
)
def test_codex_calls_claude_code(
    agents: MockAgents, depth: str, expected_text: str
) -> None:
    repo = agents.repo
    repo.run_command("harness", "bridge", "setup", "claude")
    # Codex passes only listed variables to an MCP server. These disable Claude Code's telemetry.
    telemetry_variables = (
        '["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", '
    )
    config = repo.read_file(".codex/config.toml")
    config = config.replace("vars = [", f"vars = {telemetry_variables}")
    repo.write_file(".codex/config.toml", config + "required = true\n")
    agents.add_script(
        "request comes from another.*the colour", [TextReply("Claude says teal.")]
    )
    query_call = ToolCall(
        "claude_query", {"prompt": "the colour"}, namespace="mcp__claude"
    )
    caller = agents.add_script("Consult", [query_call, TextReply("Thanks.")])
    env = {"HARNESS_BRIDGE_DEPTH": depth}
    repo.run_command("codex", "exec", "--trust", "-", stdin="Consult", env=env)
    assert expected_text in caller.get_request_text()
    assert "/claude/SKILL.md" in caller.get_request_text(0)


@for_each_backend
async def test_thread_persists_across_restart(agents: MockAgents, backend: str) -> None:
    agents.add_script("Remember", [TextReply("I will: kumquat.")])
    recall_script = agents.add_script("Recall", [TextReply("Yes.")])
    async with start_bridge(agents, backend) as bridge:
        thread_arguments = await bridge.start_thread("Remember a fruit")
    async with start_bridge(agents, backend) as bridge:
        for _ in range(2):
            assert (
                await bridge.expect_success(
                    "query", prompt="Recall", **thread_arguments
                )
            )["answer"]
            assert "kumquat" in recall_script.get_request_text()
        await bridge.expect_success("query", prompt="Recall")
        assert "kumquat" not in recall_script.get_request_text()
        if backend != "claude":
            for invalid_thread_id in ("--last", "00000000-0000-0000-0000-000000000000"):
                await bridge.expect_error(
                    "query", prompt="Recall", threadId=invalid_thread_id
                )


@for_each_backend
async def test_only_implement_writes_and_only_in_working_directory(
    agents: MockAgents, backend: str
) -> None:
    repo_path = agents.repo.path
    agents.repo.write_file("package/notes.py", "print('older, and not committed')\n")
    outside_paths = [repo_path / "outside", agents.repo.home_directory / "outside"]
    edit_command = (
        f"touch {outside_paths[0]} {outside_paths[1]}; echo 'print(2)' > new.py"
    )
    agents.add_script("Hello", [TextReply("Hello.")])
    agents.add_script(
        "implement this task", [ShellCall(edit_command), TextReply("Done, and tested.")]
    )
    write_call = ToolCall(
        "Write", {"file_path": str(repo_path / "package/x"), "content": "x"}
    )
    write_attempts: list[ScriptStep] = [ShellCall("touch x")]
    if backend == "claude":
        write_attempts.append(write_call)
    read_only_script = agents.add_script(
        "request comes from another", [*write_attempts, TextReply("Written.")]
    )
    async with start_bridge(agents, backend) as bridge:
        thread_arguments = await bridge.start_thread("Hello") | {
            "workingDirectory": "package"
        }
        reply = await bridge.expect_success(
            "implement", task="Add it", **thread_arguments
        )
        assert (repo_path / "package/new.py").exists()
        assert not any(path.exists() for path in outside_paths)
        assert reply["verdict"] == "block" and "evidence/missing" in reply["gate"]
        assert "package/new.py" in reply["gate"] and "notes.py" not in reply["gate"]
        assert any("new.py" in (text or "") for text in bridge.progress_messages)

        initial_snapshot = agents.repo.take_snapshot()
        for tool, argument in (
            ("query", "prompt"),
            ("review_code", "target"),
            ("review_plan", "plan"),
            ("explain_code", "target"),
            ("plan_perf", "target"),
        ):
            await bridge.expect_success(
                tool, **{argument: "till.py"}, **thread_arguments
            )
        assert agents.repo.take_snapshot() == initial_snapshot
        assert read_only_script.completed_session_count == 5


async def test_review_prompt_contains_diff(agents: MockAgents) -> None:
    agents.repo.write_file("till.py", "CHANGED = True\n")
    agents.repo.write_file("brand_new.py", "")
    reviewer = agents.add_script("Review the target", [TextReply("Fine.")])
    async with start_bridge(agents, "claude") as bridge:
        await bridge.expect_success("review_code", target="HEAD", model="other-model")
        assert "+CHANGED = True" in reviewer.get_request_text()
        assert "brand_new.py" in reviewer.get_request_text().split("Read them")[1]
        assert "unknown git revision range" in await bridge.expect_error(
            "review_code", target="mian...HEAD"
        )
        assert reviewer.requests[0]["model"] == "other-model"
        await bridge.expect_success("review_code", target="--output=written")
    assert not Path(agents.repo.path, "written").exists()


@for_each_backend
async def test_calls_run_concurrently_unless_they_share_a_thread(
    agents: MockAgents, backend: str
) -> None:
    barrier = Barrier(3, timeout=TIMEOUT_SECONDS)
    concurrent_script = agents.add_script("Concurrent", [TextReply("Yes.")])
    concurrent_script.before_reply = lambda step_index: barrier.wait()
    agents.add_script("Hello", [TextReply("Hello.")])
    sequential_script = agents.add_script(
        "Sequential", [TextReply("First answer.")], [TextReply("Second answer.")]
    )
    async with start_bridge(agents, backend) as bridge:

        async def send_query(prompt: str, thread_arguments: Json) -> None:
            await bridge.expect_success("query", prompt=prompt, **thread_arguments)

        thread_arguments = await bridge.start_thread("Hello")
        async with anyio.create_task_group() as task_group:
            for _ in range(3):
                task_group.start_soon(send_query, "Concurrent", {})
            for _ in range(2):
                task_group.start_soon(send_query, "Sequential", thread_arguments)
    assert not barrier.broken
    assert "First answer." in sequential_script.get_request_text(1)


async def test_codex_concurrency_limit_is_enforced(agents: MockAgents) -> None:
    barrier = Barrier(2, timeout=1)

    def expect_barrier_timeout(step_index: int) -> None:
        with pytest.raises(BrokenBarrierError):
            barrier.wait()

    concurrent_script = agents.add_script("Concurrent", [TextReply("Yes.")])
    concurrent_script.before_reply = expect_barrier_timeout
    async with (
        start_bridge(agents, "app-server", CODEX_MAX_CONCURRENT="1") as bridge,
        anyio.create_task_group() as task_group,
    ):

        async def send_query() -> None:
            await bridge.expect_success("query", prompt="Concurrent")

        task_group.start_soon(send_query)
        task_group.start_soon(send_query)
    assert barrier.broken


@for_each_backend
async def test_only_transient_errors_of_read_only_calls_are_retried(
    agents: MockAgents, backend: str
) -> None:
    busy_script = agents.add_script("Busy", [HttpError(503)], [TextReply("Now.")])
    unauthorized_script = agents.add_script("Unauthorized", [HttpError(401)])
    edit_script = agents.add_script(
        "Edit", [ShellCall("echo once >> log"), HttpError(503)]
    )
    async with start_bridge(agents, backend) as bridge:
        assert (await bridge.expect_success("query", prompt="Busy"))["answer"] == "Now."
        assert "sign in" in await bridge.expect_error("query", prompt="Unauthorized")
        error_message = await bridge.expect_error("implement", task="Edit")
        assert "transient error" in error_message and "1 file changed" in error_message
    assert busy_script.completed_session_count == 2
    assert unauthorized_script.completed_session_count == 1
    assert edit_script.completed_session_count == 1
    assert agents.repo.read_file("log") == "once\n"


@for_each_backend
async def test_cancellation_interrupts_turn(agents: MockAgents, backend: str) -> None:
    request_received = Event()
    reply_allowed = Event()

    def block_reply(step_index: int) -> None:
        request_received.set()
        reply_allowed.wait(TIMEOUT_SECONDS)

    agents.add_script("Hello", [TextReply("Hello.")])
    slow_script = agents.add_script(
        "Slow", [ShellCall("touch late"), TextReply("Late.")]
    )
    slow_script.before_reply = block_reply
    async with start_bridge(agents, backend) as bridge:
        thread_arguments = await bridge.start_thread("Hello")

        async def call_implement() -> None:
            await bridge.call_tool("implement", task="Slow", **thread_arguments)

        async with anyio.create_task_group() as task_group:
            task_group.start_soon(call_implement)
            await anyio.to_thread.run_sync(request_received.wait, TIMEOUT_SECONDS)
            task_group.cancel_scope.cancel()
        # The next call uses the same thread, so it is queued behind the cancelled call.
        # Its prompt may also contain the earlier ones, so the newest script must match first.
        agents.add_script("Again", [TextReply("Here.")])
        agents.scripts.reverse()
        assert (
            await bridge.expect_success("query", prompt="Again", **thread_arguments)
        )["answer"]
        reply_allowed.set()
        await anyio.sleep(0.5)
    assert not (agents.repo.path / "late").exists()


@for_each_backend
async def test_call_fails_after_timeout(agents: MockAgents, backend: str) -> None:
    reply_allowed = Event()
    slow_script = agents.add_script("Slow", [TextReply("Late.")])
    slow_script.before_reply = lambda step_index: reply_allowed.wait(TIMEOUT_SECONDS)
    async with start_bridge(agents, backend, TIMEOUT_MS="1500") as bridge:
        assert "timed out" in await bridge.expect_error("query", prompt="Slow")
    reply_allowed.set()


async def test_app_server_is_reused_and_restarted_after_crash(
    agents: MockAgents,
) -> None:
    def list_app_server_pids() -> list[int]:
        processes = agents.repo.list_processes().items()
        return [
            pid for pid, command_line in processes if "app-server\0" in command_line
        ]

    def kill_server_once(step_index: int) -> None:
        if len(crash_script.requests) == 1:
            os.kill(list_app_server_pids()[0], signal.SIGKILL)

    agents.add_script("Hello", [TextReply("Hello, kumquat.")])
    crash_script = agents.add_script("Crash", [TextReply("Back.")])
    crash_script.before_reply = kill_server_once
    async with start_bridge(agents, "app-server") as bridge:
        thread_arguments = await bridge.start_thread("Hello")
        initial_pids = list_app_server_pids()
        await bridge.start_thread("Hello")
        assert list_app_server_pids() == initial_pids and len(initial_pids) == 1
        assert (
            await bridge.expect_success("query", prompt="Crash", **thread_arguments)
        )["answer"]
        assert (
            list_app_server_pids() != initial_pids
            and "kumquat" in crash_script.get_request_text()
        )
