"""Answers the requests of harness. `../connection.rs` describes the protocol.

A mutant runs in one of two ways:

- In a fork of this process, which has collected the tests. The fork replaces the code
  of the mutated functions, and runs the tests that reach them. A failure counts only
  if the same tests then pass in the same order without the mutant.
- Otherwise in a fork of the import server, which collects and runs every test.
"""

from __future__ import annotations

import gc
import marshal
import mmap
import os
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from types import FunctionType
from typing import NoReturn

from .forking import (
    Channel,
    Status,
    exit_child,
    flush_output,
    fork_and_wait,
    start_import_server,
)
from .patching import Patch, SourceModule
from .side_effects import SideEffectMonitor, count_connections
from .tracing import LineTracer

# Runs the tests at the given indexes until one fails, and returns whether none did.
# It calls the second argument with the index of each test that ends without a failure.
TestExecutor = Callable[[list[int], Callable[[int], None]], bool]

MAX_PRIORITY_TEST_COUNT = 3


def read_file(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def start_server() -> Server | None:
    """Call this before any test is imported. `None` means: run the tests as usual."""
    directory = os.environ.pop("HARNESS_WARM_DIRECTORY", None)
    if directory is None:
        return None
    root = os.path.realpath(os.environ.pop("HARNESS_WARM_ROOT"))
    if threading.active_count() > 1:
        exit_child(1)
    import_server = start_import_server()
    return None if import_server is None else Server(directory, root, import_server)


class Server:
    def __init__(self, directory: str, root: str, import_server: Channel) -> None:
        self.root = root
        self.import_server = import_server
        self.trace_path = os.path.join(directory, "trace")
        self.output_path = os.path.join(directory, "output")
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(os.path.join(directory, "socket"))
        self.channel = Channel(connection)
        self.connection_count = count_connections()
        self.preloaded_files = [
            getattr(module, "__dict__", {}).get("__file__")
            for module in list(sys.modules.values())
        ]
        self.execute_tests: TestExecutor | None = None
        # What the runner printed before its first test.
        self.header = b""
        self.import_lines: dict[str, set[int]] = {}
        self.test_lines: dict[int, dict[str, set[int]]] = {}
        # Tests that start a process or replace the tracer may execute any line.
        self.untraced_tests: list[int] = []
        self.sources: dict[str, bytes] = {}
        self.functions: dict[str, list[FunctionType]] = {}
        self.modules: dict[str, SourceModule] = {}
        # The tests that detected a mutant, most recent first.
        self.failed_tests: list[int] = []
        self.mutant_count = 0
        # A fork writes the number of tests that it has completed.
        self.progress = memoryview(mmap.mmap(-1, 8)).cast("Q")
        # Sequences of tests that passed unmutated. `None` if a result can change,
        # because a mutant can corrupt a resource that an import created.
        self.passed_controls: set[tuple[int, ...]] | None = None
        # Unlike a clock function, `os.times` is not a target of time-freezing libraries.
        self.start_time = os.times().elapsed
        self.collection_seconds = 0.0
        self.monitor = SideEffectMonitor()
        self.tracer = LineTracer(root)
        self.tracer.start_tracing()

    def serve_requests(
        self, test_count: int, execute_tests: TestExecutor | None
    ) -> NoReturn:
        """`execute_tests` is `None` if the tests cannot run in a fork of this process."""
        self.tracer.stop_tracing()
        if (
            not self.tracer.was_replaced
            and threading.active_count() == 1
            and count_connections() <= self.connection_count
        ):
            self.execute_tests = execute_tests
        self.collection_seconds = os.times().elapsed - self.start_time
        self.import_lines = self.tracer.take_lines()
        if not self.monitor.has_side_effects():
            self.passed_controls = set()
        self.index_functions()
        # Without this, each collection in a fork would copy every memory page.
        gc.freeze()
        flush_output()
        self.header = read_file(self.output_path)
        try:
            while True:
                request = self.channel.receive_message()
                if request["path"] is None:
                    status = self.run_unmutated(test_count, request["timeout"])
                    self.send_status(status)
                else:
                    path = os.path.realpath(os.path.join(self.root, request["path"]))
                    self.send_status(self.run_mutant(path, request["timeout"]))
        finally:
            exit_child(1)

    def send_status(self, status: Status | None) -> None:
        if status is None:
            self.channel.send_message("unsupported")
        elif status == "timeout":
            self.channel.send_message({"finished": "timeout"})
        else:
            termination = "signal" if status < 0 else {"exit": status}
            self.channel.send_message({"finished": termination})

    def index_functions(self) -> None:
        for value in gc.get_objects():
            if type(value) is FunctionType:
                path = self.tracer.paths.get(value.__code__.co_filename)
                if path is not None:
                    self.functions.setdefault(path, []).append(value)

    def write_output(self, content: bytes) -> None:
        with open(self.output_path, "wb") as file:
            file.write(content)

    def run_unmutated(self, test_count: int, timeout: float) -> Status:
        if self.execute_tests is not None:
            tests = list(range(test_count))
            status = self.run_fork(tests, [], timeout, is_traced=not self.sources)
            if status == 0 and os.path.exists(self.trace_path):
                trace = marshal.loads(read_file(self.trace_path))
                self.test_lines, self.untraced_tests, paths = trace
                for path in filter(os.path.isfile, paths):
                    self.sources[path] = read_file(path)
                return status
            if status == "timeout":
                return status
        return self.run_with_import(timeout)

    def run_mutant(self, path: str, timeout: float) -> Status | None:
        # Cached bytecode is valid for one size and one modification time in seconds.
        self.mutant_count += 1
        os.utime(path, (self.mutant_count, self.mutant_count))
        status = self.run_patched(path, timeout)
        if status is not None:
            return status
        file_name = os.path.basename(path)
        for file in self.preloaded_files:
            if str(file).endswith(file_name) and os.path.realpath(str(file)) == path:
                return None
        return self.run_with_import(timeout)

    def run_with_import(self, timeout: float) -> Status:
        self.write_output(b"")
        self.import_server.send_message(timeout + self.collection_seconds)
        status: Status = self.import_server.receive_message()
        return status

    def run_patched(self, path: str, timeout: float) -> Status | None:
        """Returns `None` if the mutant at `path` has no reliable result in a fork."""
        if path not in self.sources:
            return None
        if path not in self.modules:
            functions = self.functions.get(path, [])
            self.modules[path] = SourceModule(path, self.sources[path], functions)
        module = self.modules[path]
        mutant = read_file(path)
        lines = module.find_mutated_lines(mutant)
        if lines is None or self.import_lines.get(path, set()).intersection(lines):
            return None
        patch = module.build_patch(mutant)
        if patch is None:
            return None
        tests = self.select_tests(path, lines)
        if not tests:
            self.write_output(b"")
            return 0
        status = self.run_fork(tests, patch, timeout)
        if status == 0:
            return status
        started_tests = tests[: self.progress[0] + 1]
        if not self.run_control(started_tests, timeout):
            return None
        self.failed_tests.insert(0, started_tests[-1])
        return status

    def run_control(self, tests: list[int], timeout: float) -> bool:
        """Returns whether `tests` pass without a patch. Discards their output."""
        if tuple(tests) in (self.passed_controls or ()):
            return True
        output_size = os.path.getsize(self.output_path)
        status = self.run_fork(tests, [], timeout, keeps_output=True)
        os.truncate(self.output_path, output_size)
        if status == 0 and self.passed_controls is not None:
            self.passed_controls.add(tuple(tests))
        return status == 0

    def select_tests(self, path: str, lines: range) -> list[int]:
        """Keeps the order of the suite, which lets tests share their fixtures."""
        tests = [
            index
            for index, executed in self.test_lines.items()
            if path in executed and not executed[path].isdisjoint(lines)
        ]
        selected = set(tests)
        priority_tests = [index for index in self.failed_tests if index in selected]
        ordered = priority_tests[:MAX_PRIORITY_TEST_COUNT] + tests + self.untraced_tests
        return list(dict.fromkeys(ordered))

    def run_fork(
        self,
        tests: list[int],
        patch: Patch,
        timeout: float,
        is_traced: bool = False,
        keeps_output: bool = False,
    ) -> Status:
        if not keeps_output:
            self.write_output(self.header)
        self.progress[0] = 0
        status = fork_and_wait(timeout)
        if status is not None:
            return status
        exit_code = 1
        try:
            self.channel.close()
            self.import_server.close()
            for function, code in patch:
                function.__code__ = code
            has_passed = self.trace_tests(tests) if is_traced else self.run_tests(tests)
            exit_code = 0 if has_passed else 1
        except BaseException:
            traceback.print_exc()
            raise
        finally:
            exit_child(exit_code)

    def run_tests(self, tests: list[int]) -> bool:
        def record_progress(index: int) -> None:
            self.progress[0] = tests.index(index, self.progress[0]) + 1

        assert self.execute_tests is not None
        return self.execute_tests(tests, record_progress)

    def trace_tests(self, tests: list[int]) -> bool:
        tracer = self.tracer

        def record_lines(index: int) -> None:
            self.test_lines[index] = tracer.take_lines()
            tracer.detect_replacement()
            if self.monitor.has_started_process() or tracer.was_replaced:
                self.untraced_tests.append(index)
            self.monitor.clear_events()
            tracer.was_replaced = False

        assert self.execute_tests is not None
        self.monitor.clear_events()
        tracer.start_tracing()
        has_passed = self.execute_tests(tests, record_lines)
        tracer.stop_tracing()
        paths = set(tracer.paths.values())
        with open(self.trace_path, "wb") as file:
            marshal.dump((self.test_lines, self.untraced_tests, paths), file)
        return has_passed
