"""Shared pytest fixtures."""

import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pytest
from claude_code import ClaudeCode
from codex import Codex
from mock_agents import MockAgents
from temp_repo import TempRepo

from agent import Agent


@pytest.fixture
def repo(tmp_path: Path) -> Iterator[TempRepo]:
    """A temporary repository. Processes started in it are killed after the test."""
    repo = TempRepo(tmp_path.resolve())
    yield repo
    for pid in repo.list_processes():
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@pytest.fixture
def agents(repo: TempRepo) -> Iterator[MockAgents]:
    """Both real agent CLIs on PATH, connected to one mock model."""
    with MockAgents(repo) as agents:
        yield agents


@pytest.fixture(params=[ClaudeCode, Codex])
def agent(request: pytest.FixtureRequest, repo: TempRepo) -> Agent:
    """Runs the test once per real agent, after `harness install`."""
    agent: Agent = request.param(repo)
    agent.set_up()
    return agent


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"
