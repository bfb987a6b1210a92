"""Print t intervals computed by SciPy, as JSON."""

import json
import random

import scipy
from scipy import stats


def generate_interval(
    rng: random.Random, sample_size: int, confidence: float
) -> dict[str, object]:
    """Sample paired differences, and return the two-sided t interval of their mean."""
    mean = rng.uniform(-0.4, 0.4)
    standard_deviation = rng.choice([0.01, 0.1, 0.3, 0.6])
    differences = [
        round(max(-1.0, min(1.0, rng.gauss(mean, standard_deviation))), 6)
        for _ in range(sample_size)
    ]
    low, high = stats.ttest_rel(differences, [0.0] * sample_size).confidence_interval(
        confidence
    )
    return {
        "differences": differences,
        "confidence": confidence,
        "low": float(low),
        "high": float(high),
    }


def main() -> None:
    """Print 40 examples, one per line."""
    rng = random.Random(1)
    sample_sizes = [2, 2, 2, 3, 3, 3, 4, 5, 60] + [
        rng.randint(6, 59) for _ in range(31)
    ]
    confidence_levels = [0.9, 0.95, 0.9833]
    intervals = [
        generate_interval(rng, sample_size, confidence_levels[index % 3])
        for index, sample_size in enumerate(sample_sizes)
    ]
    print(f'{{"scipy": "{scipy.__version__}", "intervals": [')
    print(",\n".join(map(json.dumps, intervals)) + "\n]}")


if __name__ == "__main__":
    main()
