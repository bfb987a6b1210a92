import math


def compute_total(prices, percent):
    """Applies a discount."""
    if percent > 50:
        raise ValueError(
            "percent must be at most 50"
        )
    total = sum(
        prices
    )
    return math.floor(total - total * percent / 100)


def compute_refund(total):
    # No test calls this function.
    return -total


def compute_fee(total):
    if total < 0:  # pragma: no cover
        return 0
    return 2
