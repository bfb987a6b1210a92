"""A temporary git repository with its own home directory and a clean environment."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from model_streams import Json

TIMEOUT_SECONDS = 90
PROJECT_ROOT = Path(__file__).resolve().parents[2]

RULE_MESSAGE = "The till must not print."
HARNESS_TOML = f"""\
[verify.test]
run = "python3 -B -m unittest"
inputs = ["*.py"]

[[rule]]
id = "no-print"
message = "{RULE_MESSAGE}"
paths = ["*.py"]
grep = 'print\\('

[[rule]]
id = "receipt-layout"
message = "A receipt must fit the paper."
paths = ["receipt.txt"]
external = "Print one, and look at it."
"""
TILL_SOURCE = "def total(prices):\n    return sum(prices)\n"
TILL_TEST_SOURCE = """\
import unittest

from till import total


class TillTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([2, 3]), 5)
"""


def wait_until(condition: Callable[[], object], timeout_seconds: float = 40) -> bool:
    """Poll `condition`, and return whether it became true before the timeout."""
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


class TempRepo:
    """A sample project. Every file that a test may modify is under `root_directory`."""

    def __init__(self, root_directory: Path) -> None:
        self.path = root_directory / "repo"
        self.home_directory = root_directory / "home"
        self.bin_directory = root_directory / "bin"
        codex_home = self.home_directory / ".codex"
        temp_directory = root_directory / "tmp"
        for directory in (self.path, codex_home, self.bin_directory, temp_directory):
            directory.mkdir(parents=True)
        self.env = {
            "PATH": f"{self.bin_directory}:/usr/bin:/bin",
            "HOME": str(self.home_directory),
            "CODEX_HOME": str(codex_home),
            "TMPDIR": str(temp_directory),
            "SHELL": "/bin/bash",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        # Codex runs commands in a login shell, which resets PATH on some systems.
        profile_path = self.home_directory / ".profile"
        profile_path.write_text(f'export PATH="{self.env["PATH"]}"\n')
        self._link_executables()
        self._create_initial_commit()

    def _link_executables(self) -> None:
        symlink_targets = {
            "harness": os.environ.get("HARNESS_BIN")
            or PROJECT_ROOT / "target/debug/harness",
            "git": shutil.which("git") or "git",
            "python3": sys.executable,
        }
        for name, target in symlink_targets.items():
            (self.bin_directory / name).symlink_to(Path(target).resolve(strict=True))

    def _create_initial_commit(self) -> None:
        self.run_command("git", "init", "--initial-branch=main")
        self.run_command("git", "config", "user.name", "Tester")
        self.run_command("git", "config", "user.email", "tester@example.com")
        self.write_file("harness.toml", HARNESS_TOML)
        self.write_file("till.py", TILL_SOURCE)
        self.write_file("test_till.py", TILL_TEST_SOURCE)
        self.write_file("receipt.txt", "Total: {total}\n")
        self.commit_all()

    def run_command(
        self,
        *command: str | Path,
        stdin: str = "",
        env: dict[str, str] | None = None,
        check: bool = True,
    ) -> str:
        """Run `command` in the repository, and return its standard output."""
        result = subprocess.run(
            command,
            cwd=self.path,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        if check:
            assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
        return result.stdout

    def run_harness_json(self, *arguments: str) -> Json:
        """Run `harness` with `--format json` and parse its output, ignoring the exit code."""
        stdout = self.run_command(
            "harness", *arguments, "--format", "json", check=False
        )
        report: Json = json.loads(stdout)
        return report

    def commit_all(self) -> None:
        self.run_command("git", "add", "--all")
        self.run_command("git", "commit", "--message", "Set up")

    def read_file(self, relative_path: str) -> str:
        return (self.path / relative_path).read_text()

    def write_file(self, relative_path: str, text: str) -> None:
        file_path = self.path / relative_path
        file_path.parent.mkdir(parents=True, exist_ok=True)
        file_path.write_text(text)

    def add_executable(self, name: str, shell_script: str) -> None:
        executable_path = self.bin_directory / name
        executable_path.write_text(f"#!/bin/sh\n{shell_script}\n")
        executable_path.chmod(0o755)

    def list_processes(self) -> dict[int, str]:
        """Map the pid of each process that has this `HOME` to its command line."""
        home_entry = f"HOME={self.home_directory}\0".encode()
        command_lines = {}
        for process_directory in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if home_entry in (process_directory / "environ").read_bytes():
                    pid = int(process_directory.name)
                    command_lines[pid] = (process_directory / "cmdline").read_text()
        return command_lines

    def assert_processes_exit(self) -> None:
        """Assert that every process that has this `HOME` exits within five seconds."""
        have_exited = wait_until(lambda: not self.list_processes(), timeout_seconds=5)
        assert have_exited, self.list_processes()

    def take_snapshot(self) -> dict[Path, tuple[int, bytes | None]]:
        """Return the mode and content of every path, including ignored files and .git."""
        return {
            path.relative_to(self.path): (
                path.stat().st_mode,
                path.read_bytes() if path.is_file() else None,
            )
            for path in self.path.rglob("*")
        }
