"""The plugin installs from this repository's marketplaces, with its four skills."""

import shutil

import claude_code
import codex
import pytest
from scripted_model import ScriptedModel
from temp_repo import PROJECT_ROOT, TempRepo

from agent import find_pinned_binary


@pytest.mark.parametrize(
    ("binary_glob", "subcommand"),
    [(claude_code.BINARY_GLOB, "install"), (codex.BINARY_GLOB, "add")],
)
def test_plugin_installs_with_all_skills(
    repo: TempRepo, binary_glob: str, subcommand: str
) -> None:
    marketplace_directory = repo.home_directory / "market"
    for directory in (".plugin", ".claude-plugin", ".agents/plugins"):
        shutil.copytree(PROJECT_ROOT / directory, marketplace_directory / directory)
    plugin_command = (find_pinned_binary(binary_glob), "plugin")
    with ScriptedModel([]) as model:
        # The proxy setting sends any request for a vendor's servers to loopback.
        loopback_env = {"ANTHROPIC_BASE_URL": model.url, "HTTPS_PROXY": model.url}
        env = claude_code.OFFLINE_ENV | loopback_env
        repo.run_command(
            *plugin_command, "marketplace", "add", marketplace_directory, env=env
        )
        repo.run_command(*plugin_command, subcommand, "harness@harness", env=env)
    skill_paths = repo.home_directory.glob(".*/plugins/cache/**/skills/*/SKILL.md")
    assert {path.parent.name for path in skill_paths} == {
        f"harness-{name}" for name in ("init", "orient", "intake", "execute")
    }
