"""Connects the official MCP SDK to `harness mcp`, with scripted elicitation responses."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.types import ElicitRequestParams, ElicitResult
from mcp_calls import McpCall, SavedId
from model_streams import Json
from temp_repo import TIMEOUT_SECONDS, TempRepo

from mcp import Client, StdioServerParameters

# The protocol version that each SDK mode must negotiate.
# The mode "legacy" uses `initialize`, and "auto" uses `server/discover`.
PROTOCOL_VERSIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}

# Configures a mock design system server that responds to every request with one design token.
USER_CONFIG = """
[design_mcp]
command = "jq"
args = ["-c", "--unbuffered", 'select(.id) | {id, result: {structuredContent: {colors: {accent: "#ff6600"}}}}']
"""


class McpSession:
    def __init__(self, repo: TempRepo, mode: str) -> None:
        config_path = repo.home_directory / ".config/harness/config.toml"
        config_path.parent.mkdir(parents=True, exist_ok=True)
        config_path.write_text(USER_CONFIG)
        server = StdioServerParameters(
            command="harness",
            args=["mcp", "--toolsets", "all"],
            env=repo.env,
            cwd=repo.path,
        )
        self.client = Client(
            server,
            mode=mode,
            elicitation_callback=self._handle_elicitation,
            read_timeout_seconds=TIMEOUT_SECONDS,
        )
        self.saved_ids: dict[str, str | int] = {}
        self.elicitations: list[str] = []
        """The elicitation messages received during the latest call."""
        self._user_response: str | None = None

    async def _handle_elicitation(
        self, context: object, params: ElicitRequestParams
    ) -> ElicitResult:
        self.elicitations.append(params.message)
        match self._user_response:
            case "approve" | "reject":
                return ElicitResult(
                    action="accept", content={"decision": self._user_response}
                )
            case "decline":
                return ElicitResult(action="decline")
            case _:
                return ElicitResult(action="cancel")

    async def call_tool(self, call: McpCall) -> Json:
        """Send `call`, assert that it succeeds as specified, and return its result."""
        self._user_response = call.user_response
        self.elicitations = []
        arguments = {
            key: self.saved_ids[value.name] if isinstance(value, SavedId) else value
            for key, value in call.arguments.items()
        }
        result = await self.client.call_tool(call.tool, arguments)
        assert not result.is_error, (call, result.content)
        content: Json = result.structured_content
        compact_json = json.dumps(content, separators=(",", ":"))
        assert call.expected_text in compact_json, (call, content)
        assert bool(self.elicitations) == bool(call.user_response), (
            call,
            self.elicitations,
        )
        if call.save_id_as:
            self.saved_ids[call.save_id_as] = content.get("request_id") or content["id"]
        return content


@asynccontextmanager
async def open_session(repo: TempRepo, mode: str) -> AsyncIterator[McpSession]:
    session = McpSession(repo, mode)
    async with session.client:
        assert session.client.protocol_version == PROTOCOL_VERSIONS[mode]
        yield session
