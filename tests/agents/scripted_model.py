"""A mock model API on 127.0.0.1 that returns scripted replies and records requests."""

import json
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from typing import Self

from model_streams import EVENT_BUILDERS, HttpError, Json, Reply


class ScriptedModel:
    """Responds to request N with reply N, over the Messages API or the Responses API.

    The server runs inside a `with` block. Use one instance per running agent.
    """

    def __init__(self, replies: Sequence[Reply | HttpError]) -> None:
        self.replies = replies
        self.requests: list[Json] = []
        self._lock = Lock()

    def __enter__(self) -> Self:
        self._server = ThreadingHTTPServer(
            ("127.0.0.1", 0), _create_handler_class(self)
        )
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        # Ignore the connection errors that occur when a test kills an agent.
        self._server.handle_error = lambda request, client_address: None  # type: ignore[method-assign]
        Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def handle_request(self, request: Json) -> Reply | HttpError | None:
        """Record `request` and return its reply, or None if no reply is left."""
        with self._lock:
            index = len(self.requests)
            self.requests.append(request)
        return self.replies[index] if index < len(self.replies) else None

    def get_first_request_text(self) -> str:
        return extract_text(self.requests[0])

    def get_text_after(self, reply: Reply) -> str:
        """Return the text that the agent sent in response to `reply`, found by identity."""
        reply_index = next(
            index for index, candidate in enumerate(self.replies) if candidate is reply
        )
        new_messages: list[Json] = []
        for message in reversed(get_messages(self.requests[reply_index + 1])):
            if (
                message.get("role") == "assistant"
                or message.get("type") == "function_call"
            ):
                break
            new_messages.insert(0, message)
        return extract_text(new_messages)


def get_messages(request: Json) -> list[Json]:
    """Return the conversation in a Messages API or Responses API request."""
    messages: list[Json] = request.get("messages") or request["input"]
    return messages


def iter_strings(value: object) -> Iterator[str]:
    """Yield every string value in the JSON `value`, recursively."""
    match value:
        case str():
            yield value
        case dict():
            yield from iter_strings(list(value.values()))
        case list():
            for item in value:
                yield from iter_strings(item)


def extract_text(value: object) -> str:
    return "\n".join(iter_strings(value))


def _create_handler_class(model: ScriptedModel) -> type[BaseHTTPRequestHandler]:
    class RequestHandler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            build_events = EVENT_BUILDERS.get(self.path.partition("?")[0])
            if build_events is None:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            reply = model.handle_request(json.loads(body))
            if reply is None:
                self.send_error(HTTPStatus.BAD_REQUEST, "No scripted reply is left")
                return
            if isinstance(reply, HttpError):
                self.send_error(reply.status)
                return
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event_type, fields in build_events(reply):
                data = json.dumps({"type": event_type, **fields})
                self.wfile.write(f"event: {event_type}\ndata: {data}\n\n".encode())

        def log_message(self, *_: object, **__: object) -> None:
            pass

    return RequestHandler
