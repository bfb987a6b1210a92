"""The driver for the real Claude Code CLI."""

from model_streams import Json, ToolCall

from agent import Agent, find_pinned_binary

BINARY_GLOB = "@anthropic-ai/claude-code-*/claude"

OFFLINE_ENV = {
    "ANTHROPIC_API_KEY": "not-a-key",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
}


class ClaudeCode(Agent):
    def set_up(self) -> None:
        self.repo.run_command("harness", "install", "--clients", "claude-code")
        self.repo.commit_all()

    def run_session(self, model_url: str, prompt: str) -> str:
        return self.repo.run_command(
            find_pinned_binary(BINARY_GLOB),
            "--print",
            "--verbose",
            "--output-format=stream-json",
            "--permission-mode=acceptEdits",
            "--allowedTools=Bash,mcp__harness",
            stdin=prompt,
            env=OFFLINE_ENV | {"ANTHROPIC_BASE_URL": model_url},
        )

    def build_edit_calls(
        self, path: str, old_text: str, new_text: str
    ) -> list[ToolCall]:
        path_argument = {"file_path": str(self.repo.path / path)}
        # Claude Code rejects an edit to a file that it has not read.
        return [
            ToolCall("Read", path_argument),
            ToolCall(
                "Edit", path_argument | {"old_string": old_text, "new_string": new_text}
            ),
        ]

    def build_shell_call(self, command: str) -> ToolCall:
        return ToolCall("Bash", {"command": command})

    def build_mcp_call(self, tool: str, arguments: Json) -> ToolCall:
        return ToolCall(f"mcp__harness__{tool}", arguments)
