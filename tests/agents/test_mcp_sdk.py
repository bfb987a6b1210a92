"""Tests of every MCP tool, resource and prompt, with the official SDK in both modes."""

import json

import pytest
from mcp.types import TextContent, TextResourceContents
from mcp_calls import ALL_CALLS, McpCall, build_decision_arguments
from mcp_session import PROTOCOL_VERSIONS, open_session
from temp_repo import TempRepo

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("mode", PROTOCOL_VERSIONS)]


async def test_every_tool_succeeds_and_read_only_tools_do_not_write(
    repo: TempRepo, mode: str
) -> None:
    async with open_session(repo, mode) as session:
        tool_list = await session.client.list_tools()
        assert tool_list.next_cursor is None
        assert {call.tool for call in ALL_CALLS} == {
            tool.name for tool in tool_list.tools
        }
        read_only_tools = {
            tool.name
            for tool in tool_list.tools
            if tool.annotations and tool.annotations.read_only_hint
        }
        assert "harness_check" in read_only_tools

        for call in ALL_CALLS:
            initial_snapshot = repo.take_snapshot()
            await session.call_tool(call)
            if call.tool in read_only_tools:
                assert repo.take_snapshot() == initial_snapshot, call.tool


async def test_every_resource_and_template_can_be_read(
    repo: TempRepo, mode: str
) -> None:
    async with open_session(repo, mode) as session:
        for call in ALL_CALLS:
            await session.call_tool(call)
        resources = (await session.client.list_resources()).resources
        templates = (await session.client.list_resource_templates()).resource_templates
        assert resources and templates
        expected_ids = {resource.uri: "" for resource in resources}
        for template in templates:
            record_id = str(session.saved_ids[template.name.removesuffix("/{id}")])
            expected_ids[template.uri_template.format(id=record_id)] = record_id
        initial_snapshot = repo.take_snapshot()

        for uri, record_id in expected_ids.items():
            (content,) = (await session.client.read_resource(uri)).contents
            assert isinstance(content, TextResourceContents)
            assert content.uri == uri
            assert content.text and record_id in content.text, uri
            if content.mime_type != "text/markdown":
                assert json.loads(content.text), uri
        assert repo.take_snapshot() == initial_snapshot


async def test_every_prompt_substitutes_its_arguments(
    repo: TempRepo, mode: str
) -> None:
    async with open_session(repo, mode) as session:
        prompts = (await session.client.list_prompts()).prompts
        assert prompts
        for prompt in prompts:
            parameters = prompt.arguments or []
            all_names = [parameter.name for parameter in parameters]
            required_names = [
                parameter.name for parameter in parameters if parameter.required
            ]
            for names in (all_names, required_names):
                arguments = {name: f"some-{name}" for name in names}
                result = await session.client.get_prompt(prompt.name, arguments)
                (message,) = result.messages
                assert isinstance(message.content, TextContent)
                text = message.content.text
                assert text and "{{" not in text, prompt.name
                assert all(value in text for value in arguments.values()), prompt.name


async def test_proposal_is_applied_only_after_user_approval(
    repo: TempRepo, mode: str
) -> None:
    text = "We decided on tax."
    async with open_session(repo, mode) as session:
        proposal = await session.call_tool(
            McpCall("harness_propose_change", build_decision_arguments("tax"))
        )
        for user_response in ("decline", "cancel"):
            result = await session.call_tool(
                McpCall("harness_review", user_response=user_response)
            )
            assert [entry["id"] for entry in result["pending"]] == [proposal["id"]]
            assert text not in repo.run_command("harness", "spec", "show")

        result = await session.call_tool(
            McpCall("harness_review", user_response="approve")
        )

        assert f"+  {text}" in session.elicitations[0]
        assert [entry["id"] for entry in result["decided"]] == [proposal["id"]]
        assert result["pending"] == []
        assert text in repo.run_command("harness", "spec", "show")
