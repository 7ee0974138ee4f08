"""The jobs that read a plan: `python -m equipoise.report.jobs PLAN JOB [ARGUMENT]`."""

import sys
from collections.abc import Callable
from pathlib import Path

from equipoise.errors import InputError
from equipoise.files import write_text
from equipoise.report import summaries
from equipoise.report.stored import read_table
from equipoise.study.fingerprint import require_unchanged
from equipoise.study.manifest import Plan


def summarise(plan: Plan, part: str) -> None:
    if part == "audit":
        summaries.write_audit(plan)
    else:
        summaries.STUDIES[part](Path(plan.tables), plan.of(part))


def plot(plan: Plan, part: str) -> None:
    from equipoise.report.figures import draw_study

    draw_study(plan, part)


def scenario(plan: Plan, name: str) -> None:
    """One scenario's tables and figure, in a folder of their own."""
    from equipoise.report.figures import draw_scenario

    chosen, folder = plan.scenario(name), Path(plan.folder, "scenarios", name)
    if chosen.not_run:
        raise InputError(chosen.not_run)
    summaries.STUDIES[chosen.study](folder, [chosen])
    draw_scenario(folder / name, read_table(folder, chosen.study), chosen)


def report(plan: Plan, output: str) -> None:
    from equipoise.report.page import render

    write_text(output, render(plan))


def export(plan: Plan, output: str) -> None:
    summaries.export(Path(output), plan.scenarios)


_JOBS: dict[str, Callable[..., None]] = {
    "summarise": summarise,
    "claims": summaries.write_claims,
    "plot": plot,
    "scenario": scenario,
    "report": report,
    "export": export,
}


def main(path: str, job: str, *arguments: str) -> None:
    plan = Plan.read(path)
    try:
        require_unchanged(plan.report_fingerprint, ["report"])
        _JOBS[job](plan, *arguments)
    except InputError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
