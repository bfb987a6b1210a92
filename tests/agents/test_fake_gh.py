"""The fake `gh` accepts only options and fields that the real `gh` accepts."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from fake_gh import COMMAND_OPTIONS, PULL_REQUEST_FIELDS


def run_real_gh(home_directory: Path, *args: str) -> str:
    """Return the output of the real `gh`. Use only arguments that need no network."""
    gh_path = shutil.which("gh")
    assert gh_path, "gh is not on PATH. Install the GitHub CLI."
    env = {
        "HOME": str(home_directory),
        "GH_NO_UPDATE_NOTIFIER": "1",
        "GH_TOKEN": "not-a-token",
    }
    result = subprocess.run(
        [gh_path, *args],
        env=env,
        cwd=home_directory,
        capture_output=True,
        text=True,
        check=False,
    )
    return result.stdout + result.stderr


@pytest.mark.parametrize("command", COMMAND_OPTIONS)
def test_options_exist_in_real_gh(tmp_path: Path, command: str) -> None:
    help_text = run_real_gh(tmp_path, *command.split(), "--help")
    assert f"gh {command}" in help_text.split("USAGE")[1]
    option_matches = re.findall(
        r"^ +(?:-\w, )?(--[\w-]+)( \S+)?  ", help_text, re.MULTILINE
    )
    real_options = {option: bool(value) for option, value in option_matches}
    assert COMMAND_OPTIONS[command].items() <= real_options.items()


@pytest.mark.parametrize("command", ["view", "list"])
def test_json_fields_exist_in_real_gh(tmp_path: Path, command: str) -> None:
    assert set(PULL_REQUEST_FIELDS) <= set(
        run_real_gh(tmp_path, "pr", command, "--json").split()
    )


def test_real_gh_documents_gh_repo_variable(tmp_path: Path) -> None:
    assert "GH_REPO" in run_real_gh(tmp_path, "help", "environment")
