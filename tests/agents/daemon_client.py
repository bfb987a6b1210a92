"""Starts `harness daemon`, and controls it through its CLI and its HTTP API."""

import json
from typing import NamedTuple

from model_streams import Json
from temp_repo import TempRepo, wait_until


class HttpResponse(NamedTuple):
    status: int
    body: Json


class DaemonClient:
    def __init__(self, repo: TempRepo, *options: str) -> None:
        self.repo = repo
        self.options = ("--port", "0", "--interval", "200ms", *options)
        self.start_daemon()

    def start_daemon(self) -> None:
        daemon_info = self.repo.run_harness_json("daemon", "start", *self.options)
        self.url = daemon_info["url"]
        self.pid = daemon_info["pid"]

    def send_request(
        self, path: str, *curl_options: str, token: str | None = None
    ) -> HttpResponse:
        token = token or self.repo.read_file(".harness-state/daemon/token")
        method = "GET" if path == "/state" else "POST"
        command = ["curl", "-s", "-w", "%{http_code}", "-X", method, self.url + path]
        command += ["-H", f"Authorization: Bearer {token}", *curl_options]
        stdout = self.repo.run_command(*command)
        return HttpResponse(status=int(stdout[-3:]), body=json.loads(stdout[:-3]))

    def get_job_statuses(self) -> dict[str, str]:
        jobs = self.repo.run_harness_json("daemon", "status")["jobs"]
        return {job["contract"]: job["status"] for job in jobs}

    def wait_for_statuses(self, **expected_statuses: str) -> None:
        is_matching = wait_until(lambda: self.get_job_statuses() == expected_statuses)
        assert is_matching, self.repo.run_command("harness", "daemon", "status")
