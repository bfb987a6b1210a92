"""Model replies, and their encoding as server-sent events in each vendor's API."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

Json = dict[str, Any]
ServerSentEvents = list[tuple[str, Json]]


@dataclass(frozen=True)
class TextReply:
    """A text reply, after which the agent tries to end its turn."""

    text: str


@dataclass(frozen=True)
class ToolCall:
    """One tool call. Only the Responses API has namespaces."""

    tool: str
    arguments: Json
    namespace: str | None = None


@dataclass(frozen=True)
class HttpError:
    """An HTTP error response instead of a reply."""

    status: int


Reply = TextReply | ToolCall


def _generate_id(prefix: str) -> str:
    return f"{prefix}_{uuid4().hex}"


def _build_messages_api_events(reply: Reply) -> ServerSentEvents:
    block: Json
    if isinstance(reply, TextReply):
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": reply.text}
        stop_reason = "end_turn"
    else:
        block = {
            "type": "tool_use",
            "id": _generate_id("toolu"),
            "name": reply.tool,
            "input": {},
        }
        delta = {
            "type": "input_json_delta",
            "partial_json": json.dumps(reply.arguments),
        }
        stop_reason = "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": _generate_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": usage,
    }
    return [
        ("message_start", {"message": message}),
        ("content_block_start", {"index": 0, "content_block": block}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": stop_reason}, "usage": usage}),
        ("message_stop", {}),
    ]


def _build_responses_api_events(reply: Reply) -> ServerSentEvents:
    item: Json
    if isinstance(reply, TextReply):
        content_part = {"type": "output_text", "text": reply.text}
        item = {"type": "message", "role": "assistant", "content": [content_part]}
    else:
        item = {
            "type": "function_call",
            "call_id": _generate_id("call"),
            "name": reply.tool,
            "namespace": reply.namespace,
            "arguments": json.dumps(reply.arguments),
        }
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    envelope = {"response": {"id": _generate_id("resp"), "usage": usage}}
    return [
        ("response.created", envelope),
        ("response.output_item.done", {"output_index": 0, "item": item}),
        ("response.completed", envelope),
    ]


EVENT_BUILDERS: dict[str, Callable[[Reply], ServerSentEvents]] = {
    "/v1/messages": _build_messages_api_events,
    "/v1/responses": _build_responses_api_events,
}
