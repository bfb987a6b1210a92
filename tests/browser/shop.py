"""A sample project that provides data for the views of the page."""

import json

from temp_repo import TILL_SOURCE, TILL_TEST_SOURCE, TempRepo

CONFIG = """\
[verify.support]
run = "mkdir -p out && cp prompts/answers.jsonl out/results.jsonl"
inputs = ["prompts/"]
results = "out/results.jsonl"
baseline = "evals/support.jsonl"

[[rule]]
id = "no-eval"
message = "User input must not be executed as code."
help = "Parse it with `float()` or `ast.literal_eval()`."
language = "python"
pattern = "eval($X)"
"""
STRUCTURE = """\
# Structure

- **Shop** `src/` — all of the code
  - **Checkout** `src/checkout/` — from a cart to a paid order
    - **Prices** `src/checkout/prices.py` — totals, tax and discounts
    - **Refunds** `src/checkout/refunds.py` — money back to the card that paid
  - **Storage** `src/db/` — contains all SQL queries [assumption]
    > ❓ Is one database enough?
  - **Back office** `src/web/` — what the staff see
    - _screen_ **Orders**
      ```layout
      page
        header "Orders"
          dropdown "This week"
          button "Export"
        row
          sidebar 3/12
            text "Orders"
            text "Customers"
            badge "3 new"
          main
            row
              stat "Revenue"
              stat "Orders"
              stat "Refunds"
            tabs "Open, Paid, Refunded"
            row
              chart "Sales by day" 5/12
              table "Latest orders" 7/12
      ```
    - _screen_ **Settings**
"""
SPEC = """\
# Spec

## REQ-001 — Totals

A cart's total is in cents, and includes tax.

## REQ-002 — Discounts

A code takes a percentage off the total.

> ❓ Can two codes be combined?
"""
CONTRACT = """\
---
title: Add discounts
status: planned
requirements: [REQ-002]
---
A cart takes a percentage off its total.

- [x] Add `discount()`
- [ ] Reject discounts above 100%
"""
PRICES_SOURCE = "def total(prices: list[int]) -> int:\n    return sum(prices)\n"
DISCOUNT_SOURCE = "\n\ndef discount(formula: str) -> float:\n    return eval(formula)\n"
STRENGTH_CONFIG = """\
[verify.test]
run = "python3 -B -m unittest && cp report.txt coverage.lcov"
coverage = "coverage.lcov"
mutate = true
"""
WEAKLY_TESTED_SOURCE = """

def apply_discount(amount, percent):
    if percent > 100:
        return 0
    return amount - amount * percent // 100


def refund(amount):
    fee = amount // 50
    return amount - fee
"""
WEAK_TEST_SOURCE = """
    def test_discount(self):
        from till import apply_discount

        self.assertIsNotNone(apply_discount(200, 10))
"""
LINE_HITS = {1: 1, 2: 1, 5: 1, 6: 1, 7: 0, 8: 1, 11: 1, 12: 0, 13: 0}
TOKENS = {
    "colors": {
        "bg": "#fbf7f0",
        "surface": "#ffffff",
        "text": "#26302b",
        "muted": "#66706a",
        "border": "#e6dfd2",
        "accent": "#0f766e",
        "accent_text": "#ffffff",
    }
}


def write_files(repo: TempRepo, files: dict[str, str]) -> None:
    for path, content in files.items():
        (repo.path / path).parent.mkdir(parents=True, exist_ok=True)
        repo.write_file(path, content)


def build_eval_results(failing_indexes: range) -> str:
    """Return JSONL results for 40 cases that alternate between two splits."""
    splits = ["holdout", "optimization"]
    cases = (
        {
            "case": f"refund-{index}",
            "split": splits[index % 2],
            "passed": index not in failing_indexes,
        }
        for index in range(40)
    )
    return "".join(json.dumps(case) + "\n" for case in cases)


def propose_requirement(repo: TempRepo, title: str, body: str, rationale: str) -> None:
    options = ["--title", title, "--body", body, "--why", rationale]
    repo.run_command("harness", "spec", "propose", "requirement", *options)


def set_tokens(repo: TempRepo) -> None:
    tokens_path = repo.home_directory / "tokens.json"
    tokens_path.write_text(json.dumps(TOKENS))
    repo.run_command("harness", "spec", "tokens", "set", tokens_path)


def create_project(repo: TempRepo) -> None:
    """Commit the project, then make an uncommitted change with a BLOCK verdict."""
    repo.run_command("git", "rm", "till.py", "test_till.py", "receipt.txt")
    files = {
        ".gitignore": "/out\n",
        "harness.toml": CONFIG,
        "harness/STRUCTURE.md": STRUCTURE,
        "harness/SPEC.md": SPEC,
        "harness/contracts/add-discounts.md": CONTRACT,
        "evals/support.jsonl": build_eval_results(range(1, 16, 2)),
        "prompts/answers.jsonl": build_eval_results(range(1, 16, 2)),
        "scripts/seed.py": "ROWS = 10\n",
        "src/checkout/prices.py": PRICES_SOURCE,
        "src/db/orders.py": "TABLE = 'orders'\n",
        "src/web/app.py": "PORT = 8000\n",
    }
    write_files(repo, files)
    repo.run_command("harness", "eval", "profile", "add", "Current")
    repo.run_command("harness", "eval", "case", "add", "Refund", "--split", "holdout")
    run_arguments = ["refund", "--profile", "current", "--verdict", "pass"]
    repo.run_command("harness", "eval", "run", "add", *run_arguments)
    propose_requirement(
        repo, "Receipts", "Each order is mailed.", "Support asked for it."
    )
    repo.commit_all()
    repo.write_file("src/checkout/prices.py", PRICES_SOURCE + DISCOUNT_SOURCE)
    repo.write_file("prompts/answers.jsonl", build_eval_results(range(0, 16, 2)))
    repo.run_command("harness", "verify", "support", check=False)


def create_weakly_tested_change(repo: TempRepo) -> None:
    """Make a verified change to till.py with uncovered lines and surviving mutants."""
    records = "".join(f"DA:{line},{hits}\n" for line, hits in LINE_HITS.items())
    files = {
        ".gitignore": "/coverage.lcov\n",
        "harness.toml": STRENGTH_CONFIG,
        "report.txt": f"SF:till.py\n{records}end_of_record\n",
    }
    write_files(repo, files)
    repo.commit_all()
    repo.write_file("till.py", TILL_SOURCE + WEAKLY_TESTED_SOURCE)
    repo.write_file("test_till.py", TILL_TEST_SOURCE + WEAK_TEST_SOURCE)
    repo.run_command("harness", "verify")
