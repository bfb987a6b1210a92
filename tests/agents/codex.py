"""The driver for the real Codex CLI."""

import json
import subprocess
from pathlib import Path
from threading import Timer

from model_streams import Json, ToolCall
from temp_repo import TIMEOUT_SECONDS, TempRepo

from agent import Agent, find_pinned_binary

BINARY_GLOB = "@openai/codex-*/vendor/*/bin/codex"

# For an unknown model name, Codex declares its tools as plain function tools.
CONFIG_TEMPLATE = """\
model = "scripted"
model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false

[sandbox_workspace_write]
exclude_slash_tmp = true

[analytics]
enabled = false

[features]
plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


def _send_request(server: subprocess.Popen[str], method: str, params: Json) -> Json:
    """Send a request to the app server and return its result, skipping notifications."""
    assert server.stdin and server.stdout
    request = {"id": method, "method": method, "params": params}
    print(json.dumps(request), file=server.stdin, flush=True)
    for line in server.stdout:
        message = json.loads(line)
        if message.get("id") == request["id"]:
            result: Json = message["result"]
            return result
    raise AssertionError(f"The app server exited before it responded to {method}.")


class Codex(Agent):
    def __init__(self, repo: TempRepo) -> None:
        super().__init__(repo)
        self._trust_config = ""
        self._model_url = ""

    def set_up(self) -> None:
        self.install_harness()
        self.trust_project()
        self.trust_hooks()

    def install_harness(self) -> None:
        self.repo.run_command("harness", "install", "--clients", "codex")
        # Headless Codex denies harness_review unless the server's table has this key.
        approval_setting = 'default_tools_approval_mode = "approve"\n'
        config = self.repo.read_file(".codex/config.toml")
        self.repo.write_file(".codex/config.toml", config + approval_setting)
        self.repo.commit_all()

    def trust_project(self) -> None:
        self._add_trust_entry("projects", str(self.repo.path), "trust_level", "trusted")

    def trust_hooks(self) -> None:
        for hook in self.list_hooks():
            self._add_trust_entry(
                "hooks.state", hook["key"], "trusted_hash", hook["currentHash"]
            )

    def _add_trust_entry(self, table: str, name: str, key: str, value: str) -> None:
        self._trust_config += f'\n[{table}.{json.dumps(name)}]\n{key} = "{value}"\n'
        self._write_config()

    def _write_config(self) -> None:
        path = Path(self.repo.env["CODEX_HOME"], "config.toml")
        path.write_text(
            CONFIG_TEMPLATE.format(url=self._model_url) + self._trust_config
        )

    def list_hooks(self) -> list[Json]:
        """Return the project's hooks, as reported by Codex's app server."""
        with subprocess.Popen(
            [find_pinned_binary(BINARY_GLOB), "app-server"],
            cwd=self.repo.path,
            env=self.repo.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            kill_timer = Timer(TIMEOUT_SECONDS, server.kill)
            kill_timer.start()
            try:
                client_info = {"name": "tests", "version": "0"}
                _send_request(server, "initialize", {"clientInfo": client_info})
                result = _send_request(
                    server, "hooks/list", {"cwds": [str(self.repo.path)]}
                )
                server.communicate()
            finally:
                kill_timer.cancel()
        return list(result["data"][0]["hooks"])

    def run_session(self, model_url: str, prompt: str) -> str:
        self._model_url = model_url
        self._write_config()
        return self.repo.run_command(
            find_pinned_binary(BINARY_GLOB),
            "exec",
            "--json",
            "--sandbox=workspace-write",
            "-",
            stdin=prompt,
            env={"SCRIPTED_KEY": "not-a-key"},
        )

    def build_edit_calls(
        self, path: str, old_text: str, new_text: str
    ) -> list[ToolCall]:
        command_lines = [
            "apply_patch <<'PATCH'",
            "*** Begin Patch",
            f"*** Update File: {path}",
            "@@",
            *(f"-{line}" for line in old_text.splitlines()),
            *(f"+{line}" for line in new_text.splitlines()),
            "*** End Patch",
            "PATCH",
        ]
        return [self.build_shell_call("\n".join(command_lines))]

    def build_shell_call(self, command: str) -> ToolCall:
        return ToolCall("exec_command", {"cmd": command})

    def build_mcp_call(self, tool: str, arguments: Json) -> ToolCall:
        return ToolCall(tool, arguments, namespace="mcp__harness")
