"""Records which lines of the tree execute."""

from __future__ import annotations

import dis
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any

# After this many calls and lines in one test, all lines of a function count as
# executed. This bounds the overhead for loops.
MAX_EVENT_COUNT = 500


def resolve_tree_path(file_name: str, root: str) -> str | None:
    """Returns the real path of `file_name`, unless it is not project code."""
    if file_name.startswith("<") or "site-packages" in file_name:
        return None
    path = os.path.realpath(file_name)
    return path if path.startswith(root + os.sep) else None


class FunctionTracer:
    """Records the lines of one code object."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.lines: set[int] = set()
        self.event_count = 0

    def trace_line(self, frame: FrameType, event: str, _argument: object) -> Any:
        self.event_count += 1
        if event == "line":
            self.lines.add(frame.f_lineno)
        if self.event_count > MAX_EVENT_COUNT:
            frame.f_trace_lines = False
        return self.trace_line

    def list_lines(self) -> set[int]:
        if self.event_count <= MAX_EVENT_COUNT:
            return self.lines
        return {line for _, line in dis.findlinestarts(self.code) if line}


class LineTracer:
    def __init__(self, root: str) -> None:
        self.root = root
        self.paths: dict[str, str] = {}
        self.functions: dict[int, FunctionTracer] = {}
        self.is_active = False
        # Whether another tool, such as coverage.py, has replaced `trace_function`.
        self.was_replaced = False
        self.trace_function = self.build_trace_function()

    def build_trace_function(self) -> Any:
        # A closure avoids attribute lookups, which matters because every call runs it.
        paths = self.paths
        functions = self.functions
        root = self.root
        external_files: set[str] = set()

        def trace_call(frame: FrameType, _event: str, _argument: object) -> Any:
            code = frame.f_code
            if code.co_filename in external_files:
                return None
            if code.co_filename not in paths:
                path = resolve_tree_path(code.co_filename, root)
                if path is None:
                    external_files.add(code.co_filename)
                    return None
                paths[code.co_filename] = path
            tracer = functions.get(id(code))
            if tracer is None:
                tracer = functions[id(code)] = FunctionTracer(code)
            return tracer.trace_line if tracer.event_count <= MAX_EVENT_COUNT else None

        return trace_call

    def start_tracing(self) -> None:
        self.is_active = True
        threading.settrace(self.trace_function)
        sys.settrace(self.trace_function)

    def stop_tracing(self) -> None:
        self.detect_replacement()
        self.is_active = False
        if sys.gettrace() is self.trace_function:
            sys.settrace(None)
            threading.settrace(None)

    def detect_replacement(self) -> None:
        if self.is_active and sys.gettrace() is not self.trace_function:
            self.was_replaced = True

    def take_lines(self) -> dict[str, set[int]]:
        """Returns the lines of each path that executed since the previous call."""
        lines: dict[str, set[int]] = {}
        for tracer in list(self.functions.values()):
            path = self.paths[tracer.code.co_filename]
            lines.setdefault(path, set()).update(tracer.list_lines())
        self.functions.clear()
        return lines
