"""Scores a router that sends a message to billing if it contains a keyword."""

import json
from pathlib import Path

EXPECTED_IS_BILLING = {
    "I want a refund": True,
    "Where is my invoice?": True,
    "The app crashes": False,
}

keywords = Path("keywords.txt").read_text().split()
for message, expected in EXPECTED_IS_BILLING.items():
    is_billing = any(keyword in message for keyword in keywords)
    passed = is_billing == expected
    print(json.dumps({"case": message, "split": "regression", "passed": passed}))
