"""Shared fixtures for the browser tests."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
import shop
from page_session import PageSession
from playwright.sync_api import Browser, sync_playwright
from temp_repo import TempRepo

OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    chromium_path = shutil.which("chromium")
    assert chromium_path, "`chromium` was not found on PATH. Install it."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium_path, args=OFFLINE_FLAGS
        )


@pytest.fixture
def repo(tmp_path: Path) -> TempRepo:
    return TempRepo(tmp_path.resolve())


@pytest.fixture
def project(repo: TempRepo) -> TempRepo:
    shop.create_project(repo)
    return repo


@pytest.fixture
def page_session(browser: Browser, repo: TempRepo) -> Iterator[PageSession]:
    """Open a browser tab. Fail the test if the page logs an error or warning."""
    with browser.new_context() as context:
        session = PageSession(context.new_page(), repo)
        yield session
        session.stop_server()
    assert session.errors == []
