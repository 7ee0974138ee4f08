"""Running the audits with the study's seed."""

from typing import Any

from equipoise.audits.checks import Check, checks, run
from equipoise.study.seeds import stream


def chosen_checks(kind: str, thorough: bool) -> list[Check]:
    """Every check of one audit, or else the first for each learner, mechanism and fault."""
    found = [check for check in checks() if check.audit == kind]
    if thorough:
        return found
    return list({(c.learner, c.fault, c.mechanism): c for c in reversed(found)}.values())[::-1]


def run_checks(seed: int, settings: dict[str, Any], batch: list[Check]) -> list[dict[str, Any]]:
    # The fault is no part of the stream's name, so a fault and its control share their pair.
    return [
        run(check, settings["runs"], settings["tries"], stream(seed, *check._replace(fault="")))
        for check in batch
    ]
