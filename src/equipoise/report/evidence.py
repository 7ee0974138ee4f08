"""Paired comparisons, and the rule that turns them into a verdict on a claim."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.report.montecarlo import Statistic, Summary, average, mean, paired
from equipoise.report.results import Results

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced under our settings"
INCONCLUSIVE = "inconclusive"
MAX_FAILED_SHARE = 0.05
_Z = 1.96


class NotRunError(LookupError):
    """The scenario lacks a fit that a claim is about."""


class Measured(NamedTuple):
    name: str
    values: Array
    statistic: Statistic = mean


class Comparison(NamedTuple):
    """`gap` is below 0 where the claim holds."""

    text: str
    gap: Summary
    failed_share: float


class Evidence(NamedTuple):
    """All of `tests` must hold. `context` is shown, and decides nothing."""

    tests: Sequence[Comparison]
    context: Sequence[Comparison] = ()

    @property
    def verdict(self) -> str:
        if any(test.failed_share > MAX_FAILED_SHARE for test in self.tests):
            return INCONCLUSIVE
        if all(test.gap.value + _Z * test.gap.mcse < 0 for test in self.tests):
            return REPRODUCED
        against = any(test.gap.value - _Z * test.gap.mcse > 0 for test in self.tests)
        return NOT_REPRODUCED if against else INCONCLUSIVE

    @property
    def text(self) -> str:
        tests, context = ("; ".join(each.text for each in part) for part in self)
        return f"{tests}." + (f" Not part of the verdict: {context}." if context else "")


class Claim(NamedTuple):
    """`evidence` takes a scenario's results and a cell, or None for a claim across its cells."""

    text: str
    evidence: Callable[[Results, Any], Evidence]
    departures: str
    scenarios: Sequence[str] | None = None  # None is every scenario that has the fits.
    per_cell: bool = True


def less(first: Measured, second: Measured, factor: float = 1.0) -> Comparison:
    """Is the first below `factor` times the second?"""
    one, other = paired(first.values, second.values, first.statistic)
    gap, failed = mean(one - factor * other), float(np.isnan(one).mean())
    scaled = "" if factor == 1 else f"{factor:g} × "
    text = (
        f"{first.name} {number(average(one))} against {scaled}{second.name} "
        f"{number(average(other))} (difference {number(gap.value)} ± {number(gap.mcse, 2)}"
        + (f", {failed:.0%} failed)" if failed else ")")
    )
    return Comparison(text, gap, failed)


def number(value: Any, digits: int = 3) -> str:
    return "0" if abs(value) < 1e-9 else f"{float(f'{value:.{digits}g}'):g}"


def fits_of(results: Results, column: str, **keys: Any) -> Array:
    found = results.where(**{key: value for key, value in keys.items() if value is not None})
    if not len(found):
        raise NotRunError
    return results[column][found]


def judge(claims: Sequence[Claim], studied: Sequence[Results]) -> Iterator[dict[str, Any]]:
    for claim in claims:
        for results in studied:
            scenario = results.scenario
            if claim.scenarios is not None and scenario.name not in claim.scenarios:
                continue
            for cell in range(len(scenario.cells)) if claim.per_cell else [None]:
                try:
                    evidence = claim.evidence(results, cell)
                except NotRunError:
                    continue
                yield {
                    "claim": claim.text,
                    "scenario": scenario.name,
                    "variant": "" if cell is None else scenario.labels[cell],
                    "n": np.nan if cell is None else scenario.cells[cell]["n"],
                    "evidence": evidence.text,
                    "verdict": evidence.verdict,
                    "departures": claim.departures.format(**scenario.cells[cell or 0]),
                    "study": scenario.study,
                }
