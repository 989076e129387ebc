"""Intervals and tests for proportions and means."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

Z_95 = 1.959964


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    share, weight = count / total, Z_95**2 / total
    middle = (share + weight / 2) / (1 + weight)
    reach = math.sqrt(share * (1 - share) * weight + weight**2 / 4) / (1 + weight)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def rate(outcomes: Iterable[bool]) -> dict[str, Any]:
    """With nothing to count, the rate is null and never 0."""
    listed = list(outcomes)
    count, total = sum(listed), len(listed)
    interval = [round(edge, 6) for edge in wilson_interval(count, total)] if total else None
    return {"count": count, "total": total, "rate": count / total if total else None, "ci95": interval}


def mcnemar_p(only_first: int, only_second: int) -> float:
    """Exact and two-sided: how likely so uneven a split of the disagreements is, between equal runs."""
    total = only_first + only_second
    whole = math.lgamma(total + 1) - total * math.log(2)
    terms = (
        whole - math.lgamma(k + 1) - math.lgamma(total - k + 1)
        for k in range(min(only_first, only_second) + 1)
    )
    return min(1.0, 2 * sum(map(math.exp, terms)))


def paired_difference_interval(only_first: int, only_second: int, total: int) -> tuple[float, float]:
    """Of second minus first, by Bonett and Price's adjusted Wald interval."""
    first, second = (only_first + 1) / (total + 2), (only_second + 1) / (total + 2)
    reach = Z_95 * math.sqrt((first + second - (second - first) ** 2) / (total + 2))
    return max(-1.0, second - first - reach), min(1.0, second - first + reach)


def mean_with_interval(values: Sequence[float]) -> dict[str, Any]:
    """As `rate`, for scores between the extremes. The interval is a seeded bootstrap."""
    import numpy as np

    if all(value in (0, 1) for value in values):
        return rate(map(bool, values))
    kinds, counts = np.unique(values, return_counts=True)
    means = (
        np.random.default_rng(0).multinomial(len(values), counts / len(values), 2000) @ kinds / len(values)
    )
    interval = np.percentile(means, [2.5, 97.5]).round(6).tolist()
    return {"total": len(values), "rate": sum(values) / len(values), "ci95": interval}
