"""Clearing results that no run's plan refers to: `python -m equipoise.study.prune`."""

import shutil
from pathlib import Path

from equipoise.study.manifest import STORE, Plan


def prune() -> list[Path]:
    """Remove, and return, the hashed folders and scratch files that are of no further use."""
    plans = [
        Plan.read(path)
        for path in [*STORE.parent.glob("plan.json"), *STORE.parent.glob("*/plan.json")]
    ]
    current = {Path(each.folder) for plan in plans for each in plan.scenarios}
    current |= {Path(plan.audit_folder) for plan in plans}
    outdated = sorted({task.parent for task in STORE.glob("*/*/task.json")} - current)
    for folder in outdated:
        shutil.rmtree(folder)
    scratch = [path for path in STORE.rglob(".*") if path.is_file()]
    for path in scratch:
        path.unlink()
    return outdated + scratch


def clear_old_scenarios(plan: Plan) -> None:
    """Remove what scenario targets wrote under an earlier plan, since no later run redoes it."""
    planned = Path(plan.path).stat().st_mtime
    for mark in Path(plan.folder).glob("scenarios/*/.snakemake_timestamp"):
        if mark.stat().st_mtime < planned:
            shutil.rmtree(mark.parent)


if __name__ == "__main__":
    removed = prune()
    print(*(f"Removed {path}" for path in removed), f"{len(removed)} outdated items.", sep="\n")
