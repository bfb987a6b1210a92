"""A browser tab for testing the page that `harness` serves or exports."""

import re
import subprocess
import threading

from playwright.sync_api import ConsoleMessage, Locator, Page
from temp_repo import TIMEOUT_SECONDS, TempRepo

VIEW_TITLES = [
    "Verdict",
    "Structure",
    "Spec",
    "Roadmap",
    "Screens",
    "Proposals",
    "History",
    "Evals",
]
SERVER_URL_PATTERN = re.compile(r"http://127\.0\.0\.1:\d+/\?token=[\w-]+")
MAX_TAB_PRESS_COUNT = 60


class PageSession:
    def __init__(self, page: Page, repo: TempRepo) -> None:
        self.page = page
        self.repo = repo
        self.errors: list[str] = []
        self.request_urls: list[str] = []
        self.server: subprocess.Popen[str] | None = None
        page.on("console", self.record_console_error)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.request_urls.append(request.url))

    def record_console_error(self, message: ConsoleMessage) -> None:
        if message.type in ("error", "warning"):
            self.errors.append(message.text)

    def open_served_page(self, *arguments: str) -> str:
        """Start `harness` with `arguments`, then open and return the URL it prints."""
        self.server = subprocess.Popen(
            ["harness", *arguments],
            cwd=self.repo.path,
            env=self.repo.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        watchdog = threading.Timer(TIMEOUT_SECONDS, self.server.kill)
        watchdog.start()
        matches = map(SERVER_URL_PATTERN.search, self.server.stdout or [])
        url = next((match.group() for match in matches if match), None)
        watchdog.cancel()
        assert url, f"`harness {' '.join(arguments)}` printed no server URL."
        self.page.goto(url)
        return url

    def open_exported_page(self, *arguments: str) -> None:
        output_path = self.repo.home_directory / "page.html"
        self.repo.run_command("harness", "view", "--output", output_path, *arguments)
        self.page.goto(output_path.as_uri())

    def stop_server(self) -> None:
        if self.server:
            self.server.terminate()
            self.server.communicate(timeout=TIMEOUT_SECONDS)
            self.server = None

    def get_view_link(self, view_title: str) -> Locator:
        return self.page.get_by_role("navigation").get_by_role("link", name=view_title)

    def open_view(self, view_title: str) -> Locator:
        self.get_view_link(view_title).click()
        self.page.locator("nav [aria-current=page]", has_text=view_title).wait_for()
        return self.page.get_by_role("main")

    def press_keys(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def focus_with_keyboard(self, target: Locator, key: str = "Tab") -> None:
        """Press `key` until `target` has the focus."""
        for _ in range(MAX_TAB_PRESS_COUNT):
            if target.evaluate("element => element === document.activeElement"):
                return
            self.press_keys(key)
        raise AssertionError(
            f"{MAX_TAB_PRESS_COUNT} presses of {key} did not focus {target}"
        )
