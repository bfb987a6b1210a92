"""Runs work in forked processes, with a timeout."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import sys
from typing import Any, Literal, NoReturn, Union

# An exit code, which is negative for a signal. Python 3.9 has no `|` for types.
Status = Union[int, Literal["timeout"]]  # noqa: UP007


class Channel:
    """Exchanges one JSON value per line."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.reader = connection.makefile("rb")

    def send_message(self, message: object) -> None:
        self.connection.sendall(json.dumps(message).encode() + b"\n")

    def receive_message(self) -> Any:
        """Ends this process if the peer has closed the connection."""
        line = self.reader.readline()
        if not line:
            os._exit(0)
        return json.loads(line)

    def close(self) -> None:
        self.reader.close()
        self.connection.close()


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        if stream is not None:
            with contextlib.suppress(OSError, ValueError):
                stream.flush()


def exit_child(exit_code: int) -> NoReturn:
    """Skips exit handlers, which would release resources of the parent."""
    flush_output()
    os._exit(exit_code)


def kill_process_group(group_id: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group_id, signal.SIGKILL)


def fork_and_wait(timeout: float) -> Status | None:
    """Returns `None` in the child, and the child's status in the parent."""
    flush_output()
    child_id = os.fork()
    if child_id == 0:
        # Only on Linux does harness find a process that has left its group.
        if sys.platform == "linux":
            os.setpgid(0, 0)
        return None
    has_timed_out = False

    def handle_alarm(*_arguments: object) -> None:
        nonlocal has_timed_out
        has_timed_out = True
        os.kill(child_id, signal.SIGKILL)

    previous_handler = signal.signal(signal.SIGALRM, handle_alarm)
    signal.setitimer(signal.ITIMER_REAL, max(timeout, 0.001))
    _, wait_status = os.waitpid(child_id, 0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous_handler)
    kill_process_group(child_id)
    return "timeout" if has_timed_out else os.waitstatus_to_exitcode(wait_status)


def start_import_server() -> Channel | None:
    """Forks a copy of this process, before it has imported the tests.

    For each timeout that the returned channel receives, the copy forks a child and
    replies with its status. In that child, this function returns `None`, and the
    caller continues as an ordinary test run.
    """
    client_socket, server_socket = socket.socketpair()
    flush_output()
    if os.fork() != 0:
        server_socket.close()
        return Channel(client_socket)
    client_socket.close()
    channel = Channel(server_socket)
    while (status := fork_and_wait(channel.receive_message())) is not None:
        channel.send_message(status)
    channel.close()
    return None
