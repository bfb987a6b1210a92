"""Benchmarks the bridge against direct calls of each agent CLI. See docs/benchmarks.md."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from mock_agents import MockAgents
from model_streams import Json, TextReply
from temp_repo import TempRepo

SAMPLE_COUNT = 15
FAST_PROMPT = "Reply immediately"
SLOW_PROMPT = "Reply after a delay"
DIRECT_COMMANDS = {
    "claude": "claude -p --output-format stream-json --verbose --tools Read,Grep,Glob",
    "codex": "codex exec --json --sandbox read-only -",
}


class BridgeProcess:
    """A `harness bridge serve` process, with a minimal JSON-RPC client."""

    def __init__(self, repo: TempRepo, provider: str, backend: str) -> None:
        bridge_env = {
            "HARNESS_BRIDGE_CODEX_BACKEND": backend,
            "HARNESS_BRIDGE_CODEX_MAX_CONCURRENT": "8",
        }
        self.tool_name = f"{provider}_query"
        self.process = subprocess.Popen(
            ["harness", "bridge", "serve", provider],
            cwd=repo.path,
            env=repo.env | bridge_env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        initialize_params = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "bench", "version": "1"},
        }
        self.send_requests("initialize", initialize_params, request_count=1)
        self.send_message({"method": "notifications/initialized"})

    def send_message(self, message: Json) -> None:
        line = json.dumps(message | {"jsonrpc": "2.0"})
        print(line, file=self.process.stdin, flush=True)

    def send_requests(self, method: str, params: Json, request_count: int) -> None:
        """Send `request_count` concurrent requests, and wait for all responses."""
        assert self.process.stdout
        for request_id in range(request_count):
            self.send_message({"id": request_id, "method": method, "params": params})
        for _ in range(request_count):
            response = json.loads(self.process.stdout.readline())
            assert not response["result"].get("isError"), response

    def send_queries(self, prompt: str, request_count: int = 1) -> None:
        params = {"name": self.tool_name, "arguments": {"prompt": prompt}}
        self.send_requests("tools/call", params, request_count)


def measure_seconds(operation: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    operation()
    return time.perf_counter() - start_time


def benchmark_backend(repo: TempRepo, provider: str, backend: str) -> None:
    """Print one row of the results table."""
    bridge = BridgeProcess(repo, provider, backend)

    def call_bridge() -> None:
        bridge.send_queries(FAST_PROMPT)

    def call_directly() -> None:
        repo.run_command(*DIRECT_COMMANDS[provider].split(), stdin=FAST_PROMPT)

    # The first call of each kind is a warm-up, and is not measured.
    call_bridge()
    call_directly()
    bridge_samples = []
    direct_samples = []
    for _ in range(SAMPLE_COUNT):
        bridge_samples.append(measure_seconds(call_bridge))
        direct_samples.append(measure_seconds(call_directly))
    bridge_seconds = median(bridge_samples)
    direct_seconds = median(direct_samples)
    single_seconds = measure_seconds(lambda: bridge.send_queries(SLOW_PROMPT))
    concurrent_seconds = measure_seconds(
        lambda: bridge.send_queries(SLOW_PROMPT, request_count=8)
    )
    cells = [
        f"{provider} {backend}",
        f"{bridge_seconds * 1000:.0f} ms",
        f"{direct_seconds * 1000:.0f} ms",
        f"{bridge_seconds / direct_seconds:.2f}",
        f"{concurrent_seconds / single_seconds:.2f}",
    ]
    print(f"| {' | '.join(cells)} |")
    bridge.process.communicate()


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as temp_directory,
        MockAgents(TempRepo(Path(temp_directory))) as agents,
    ):
        agents.add_script(FAST_PROMPT, [TextReply("Yes.")])
        slow_script = agents.add_script(SLOW_PROMPT, [TextReply("Yes.")])
        slow_script.before_reply = lambda step_index: time.sleep(5)
        print("| Backend | Bridge | Direct | Ratio | 8 concurrent calls ÷ 1 call |")
        benchmark_backend(agents.repo, "claude", "")
        benchmark_backend(agents.repo, "codex", "app-server")
        benchmark_backend(agents.repo, "codex", "exec")


if __name__ == "__main__":
    main()
