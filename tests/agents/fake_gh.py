"""A fake `gh` CLI, backed by a bare repository.

test_fake_gh.py checks its options and fields against the real CLI's help.

Its state is in gh.json, next to that repository. The list `ci_conclusions` has the CI
conclusion for each successive head commit. The last one applies to all later commits.
"""

import argparse
import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Each command's options, and whether each option takes a value.
COMMAND_OPTIONS: dict[str, dict[str, bool]] = {
    "pr list": {"--head": True, "--base": True, "--state": True, "--json": True},
    "pr create": {
        "--head": True,
        "--base": True,
        "--title": True,
        "--body-file": True,
        "--draft": False,
    },
    "pr view": {"--json": True},
    "pr ready": {},
    "pr merge": {
        "--squash": False,
        "--merge": False,
        "--rebase": False,
        "--match-head-commit": True,
    },
    "run view": {"--log-failed": False},
    "api": {"--hostname": True, "--method": True, "--input": True},
}
PULL_REQUEST_FIELDS = (
    "number",
    "url",
    "state",
    "isDraft",
    "isCrossRepository",
    "headRefOid",
    "mergeStateStatus",
    "reviewDecision",
    "statusCheckRollup",
)
# The pull request field that each supported `gh api` route updates.
API_ROUTE_FIELDS = {
    ("PATCH", "pulls"): "body",
    ("POST", "issues", "labels"): "labels",
}
REPOSITORY_URL = "https://forge.invalid/shop/till"
FAILED_JOB_LOG = "test\tRun tests\tAssertionError: only in CI"


def get_remote_path() -> str:
    if path := os.environ.get("GH_REPO"):
        return path
    command = ["git", "remote", "get-url", "origin"]
    return subprocess.check_output(command, text=True).strip()


def run_git(*args: str) -> str:
    identity = ["-c", "user.name=Forge", "-c", "user.email=forge@example.com"]
    command = ["git", "-C", get_remote_path(), *identity, *args]
    return subprocess.check_output(command, text=True).strip()


def poll_checks(state: Json, head_commit: str) -> list[Json]:
    """Return a commit's checks: in progress on the first poll, and completed after it."""
    conclusions = state["ci_conclusions"]
    if not conclusions:
        return []
    polled_commits = state["polled_commits"]
    is_first_poll = head_commit not in polled_commits
    if is_first_poll:
        polled_commits.append(head_commit)
    conclusion_index = min(polled_commits.index(head_commit), len(conclusions) - 1)
    latest_run = {
        "__typename": "CheckRun",
        "name": "test",
        "workflowName": "ci",
        "startedAt": "2027-01-01T00:01:00Z",
        "status": "IN_PROGRESS" if is_first_poll else "COMPLETED",
        "conclusion": "" if is_first_poll else conclusions[conclusion_index],
        "detailsUrl": f"{REPOSITORY_URL}/actions/runs/7/job/8",
    }
    cancelled_run = latest_run | {
        "status": "COMPLETED",
        "conclusion": "CANCELLED",
        "startedAt": "2027-01-01T00:00:00Z",
    }
    commit_status = {
        "__typename": "StatusContext",
        "context": "other",
        "state": "SUCCESS",
        "targetUrl": "",
    }
    return [cancelled_run, latest_run, commit_status]


def select_fields(state: Json, pull_request: Json, field_list: str) -> Json:
    """Return the fields of `pull_request` in the comma-separated `field_list`."""
    field_names = field_list.split(",")
    assert set(field_names) <= set(PULL_REQUEST_FIELDS), field_list
    head_ref = f"refs/heads/{pull_request['head']}"
    # The branch of a closed pull request may have been deleted.
    head_commit = (
        run_git("for-each-ref", "--format=%(objectname)", head_ref) or "0" * 40
    )
    fields = pull_request | {
        "isCrossRepository": False,
        "headRefOid": head_commit,
        "mergeStateStatus": state.get("merge_state", "CLEAN"),
        "reviewDecision": "",
    }
    if "statusCheckRollup" in field_names:
        fields["statusCheckRollup"] = poll_checks(state, head_commit)
    return {name: fields[name] for name in field_names}


def get_pull_request(state: Json, number: str) -> Json:
    pull_request: Json = state["pull_requests"][int(number) - 1]
    return pull_request


def list_pull_requests(state: Json, args: argparse.Namespace) -> list[Json]:
    assert args.state == "all"
    return [
        select_fields(state, pull_request, args.json)
        for pull_request in state["pull_requests"]
        if pull_request["head"] == args.head and pull_request["base"] == args.base
    ]


def create_pull_request(state: Json, args: argparse.Namespace) -> str:
    """Create a pull request whose body is read from stdin, and return its URL."""
    run_git("rev-parse", "--verify", args.head)
    number = len(state["pull_requests"]) + 1
    url = f"{REPOSITORY_URL}/pull/{number}"
    pull_request = {
        "number": number,
        "url": url,
        "state": "OPEN",
        "labels": [],
        "head": args.head,
        "base": args.base,
        "title": args.title,
        "body": sys.stdin.read(),
        "isDraft": args.draft,
    }
    state["pull_requests"].append(pull_request)
    return url


def merge_pull_request(pull_request: Json, expected_head: str) -> None:
    base_branch = pull_request["base"]
    head_branch = pull_request["head"]
    if pull_request["state"] != "OPEN" or pull_request["isDraft"]:
        sys.exit("Pull request is not mergeable")
    if run_git("rev-parse", head_branch) != expected_head:
        sys.exit("Head branch was modified")
    tree = run_git("merge-tree", "--write-tree", base_branch, head_branch)
    commit = run_git(
        "commit-tree", "-p", base_branch, "-m", pull_request["title"], tree
    )
    run_git("update-ref", f"refs/heads/{base_branch}", commit)
    pull_request["state"] = "MERGED"


def handle_api_request(state: Json, method: str, endpoint: str) -> None:
    resource, number, *subpath = endpoint.removeprefix("repos/shop/till/").split("/")
    field_name = API_ROUTE_FIELDS[method, resource, *subpath]
    get_pull_request(state, number)[field_name] = json.load(sys.stdin)[field_name]


def execute_command(state: Json, command: str, args: argparse.Namespace) -> str:
    """Apply `command` to `state`, and return the text to print."""
    match command:
        case "pr list":
            return json.dumps(list_pull_requests(state, args))
        case "pr create":
            return create_pull_request(state, args)
        case "pr view":
            pull_request = get_pull_request(state, args.operand)
            return json.dumps(select_fields(state, pull_request, args.json))
        case "api":
            handle_api_request(state, args.method, args.operand)
        case "pr ready":
            get_pull_request(state, args.operand)["isDraft"] = False
        case "pr merge":
            pull_request = get_pull_request(state, args.operand)
            merge_pull_request(pull_request, args.match_head_commit)
        case "run view":
            return FAILED_JOB_LOG
    return ""


def main() -> None:
    if sys.argv[1] == "--version":
        return
    first_argument_index = 2 if sys.argv[1] == "api" else 3
    command = " ".join(sys.argv[1:first_argument_index])
    parser = argparse.ArgumentParser()
    parser.add_argument("operand", nargs="?")
    for option, takes_value in COMMAND_OPTIONS[command].items():
        parser.add_argument(option, action="store" if takes_value else "store_true")
    args = parser.parse_args(sys.argv[first_argument_index:])
    state_path = Path(get_remote_path()).with_name("gh.json")
    with state_path.with_suffix(".lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        state = json.loads(state_path.read_text())
        print(execute_command(state, command, args))
        state["calls"].append(command)
        temp_path = state_path.with_suffix(".new")
        temp_path.write_text(json.dumps(state))
        temp_path.replace(state_path)


if __name__ == "__main__":
    main()
