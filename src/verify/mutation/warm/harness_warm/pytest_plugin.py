"""Starts the server inside pytest, which loads this module through `-p`.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from functools import partial
from typing import Any

import pytest

from .server import Server, start_server
from .tracing import LineTracer

SERVER_KEY = pytest.StashKey[Server]()
SUMMARY_WIDTH = 400


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    # This wrapper runs before pytest redirects the output and imports any conftest.py.
    server = start_server()
    if server is not None:
        early_config.stash[SERVER_KEY] = server
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> None:
    server = session.config.stash.get(SERVER_KEY, None)
    if server is None:
        return
    # The default style parses the source of every frame, which outlasts most tests.
    session.config.option.tbstyle = "native"
    # With pytest-xdist, only the workers collect tests.
    can_fork = bool(session.items) and not session.testsfailed
    executor = partial(execute_tests, session, server.tracer) if can_fork else None
    server.serve_requests(len(session.items), executor)


class PhaseTracer:
    """Traces only fixtures and tests. Most calls are in the rest of pytest."""

    def __init__(self, tracer: LineTracer) -> None:
        self.tracer = tracer

    def trace_phase(self) -> Generator[None]:
        if self.tracer.is_active:
            yield
            return
        self.tracer.start_tracing()
        yield
        self.tracer.stop_tracing()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self) -> Generator[None]:
        yield from self.trace_phase()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None]:
        yield from self.trace_phase()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None]:
        yield from self.trace_phase()


def execute_tests(
    session: pytest.Session,
    tracer: LineTracer,
    indexes: list[int],
    report_pass: Callable[[int], None],
) -> bool:
    """Does not finish `session`, because later forks need its resources."""
    if tracer.is_active:
        tracer.stop_tracing()
        session.config.pluginmanager.register(PhaseTracer(tracer))
    items = [session.items[index] for index in indexes]
    for index, item, next_item in zip(indexes, items, [*items[1:], None]):
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
        if session.testsfailed:
            break
        report_pass(index)
    session._setupstate.teardown_exact(None)
    reporter: Any = session.config.pluginmanager.get_plugin("terminalreporter")
    reporter.line("")
    reporter.summary_errors()
    reporter.summary_failures()
    # At the default width, this summary omits the message of a test with a long id.
    reporter._tw.fullwidth = SUMMARY_WIDTH
    reporter.short_test_summary()
    reporter.summary_stats()
    reporter.flush()
    return not session.testsfailed
