"""Replaces `python -m unittest`, and starts the server inside it."""

from __future__ import annotations

import unittest
from collections.abc import Callable
from functools import partial
from typing import Any

from .server import start_server


def list_tests(test: object) -> list[object]:
    """Flattens plain suites. A subclass may have its own setup, and stays intact."""
    if type(test) is unittest.TestSuite:
        return [case for child in test for case in list_tests(child)]
    return [test]


def execute_tests(
    program: unittest.TestProgram,
    tests: list[unittest.TestCase],
    indexes: list[int],
    report_pass: Callable[[int], None],
) -> bool:
    indexes_by_id = {id(tests[index]): index for index in indexes}

    class Result(unittest.TextTestResult):
        def stopTest(self, test: unittest.TestCase) -> None:
            super().stopTest(test)
            if self.wasSuccessful() and id(test) in indexes_by_id:
                report_pass(indexes_by_id[id(test)])

    result_class: Any = Result
    warning_action: Any = program.warnings
    runner = unittest.TextTestRunner(
        verbosity=program.verbosity,
        failfast=True,
        buffer=bool(program.buffer),
        warnings=warning_action,
        resultclass=result_class,
    )
    suite = unittest.TestSuite(tests[index] for index in indexes)
    return runner.run(suite).wasSuccessful()


def main() -> None:
    server = start_server()

    class Program(unittest.TestProgram):
        test: unittest.TestSuite

        def runTests(self) -> None:
            if server is None:
                super().runTests()
                return
            tests = list_tests(self.test)
            cases = [test for test in tests if isinstance(test, unittest.TestCase)]
            can_fork = bool(cases) and len(cases) == len(tests)
            executor = partial(execute_tests, self, cases) if can_fork else None
            server.serve_requests(len(cases), executor)

    Program(module=None)


if __name__ == "__main__":
    main()
