"""Detects state outside of this process, which all of its forks would share."""

from __future__ import annotations

import os
import stat
import sys
from typing import Any

PROCESS_EVENTS = {"subprocess.Popen", "os.fork", "os.posix_spawn", "os.system"}
RESOURCE_EVENTS = {"os.mkdir", "socket.connect", "sqlite3.connect"}
OBSERVED_EVENTS = {"open", *PROCESS_EVENTS, *RESOURCE_EVENTS}


def count_connections() -> int:
    """Counts the open sockets and pipes."""
    count = 0
    for name in os.listdir("/dev/fd"):
        try:
            mode = os.fstat(int(name)).st_mode
        except OSError:
            continue
        count += stat.S_ISSOCK(mode) or stat.S_ISFIFO(mode)
    return count


class SideEffectMonitor:
    """Observes this process from its creation. An audit hook cannot be removed."""

    def __init__(self) -> None:
        self.events: set[str] = set()
        self.written_paths: set[Any] = set()

        def handle_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
            if event not in OBSERVED_EVENTS:
                return
            if event != "open":
                self.events.add(event)
            elif not isinstance(arguments[0], int) and arguments[2] & os.O_ACCMODE:
                self.written_paths.add(arguments[0])

        sys.addaudithook(handle_audit_event)

    def has_side_effects(self) -> bool:
        return bool(self.events) or any(map(os.path.isfile, self.written_paths))

    def has_started_process(self) -> bool:
        return not self.events.isdisjoint(PROCESS_EVENTS)

    def clear_events(self) -> None:
        self.events.clear()
        self.written_paths.clear()
