"""Writing each part's tables."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from equipoise.files import atomic, write_csv, write_text
from equipoise.report import balance, balance_claims, epsilon90, paper, privacy, privacy_claims
from equipoise.report.evidence import judge
from equipoise.report.results import Results, read_rows
from equipoise.report.stored import read_table, write_table
from equipoise.report.typeset import Table, latex, markdown
from equipoise.study.manifest import Plan, Planned


def write_balance(folder: Path, scenarios: Sequence[Planned]) -> None:
    studied = _results(scenarios)
    write_table(folder, "balance", map(balance.summary, studied))
    write_table(folder, "balance_differences", map(balance.differences, studied))
    write_table(folder, "balance_failures", map(Results.failures, studied))
    table = read_table(folder, "balance")
    _typeset(folder / "table1", [paper.table1(table, scenarios)])
    _typeset(folder / "table2", [paper.table2(table, scenarios)])
    _typeset(folder / "rmse", [paper.rmse_table(table, scenario) for scenario in scenarios])


def write_privacy(folder: Path, scenarios: Sequence[Planned]) -> None:
    studied = _results(scenarios)
    budgets = [epsilon90.tables(results) for results in studied]
    write_table(folder, "privacy", map(privacy.summary, studied))
    write_table(folder, "privacy_failures", map(Results.failures, studied))
    write_table(folder, "epsilon90", (each for each, _ in budgets))
    write_table(folder, "epsilon90_ratios", (ratios for _, ratios in budgets))
    write_table(folder, "tuning", (privacy.tuning(results.scenario) for results in studied))
    tables = read_table(folder, "privacy"), read_table(folder, "epsilon90")
    utility = [table for each in scenarios for table in paper.utility_tables(*tables, each)]
    _typeset(folder / "utility", utility)


STUDIES = {"balance": write_balance, "privacy": write_privacy}


def write_audit(plan: Plan) -> None:
    parts = (pd.DataFrame(json.loads(Path(path).read_bytes())) for path in plan.audits)
    write_table(Path(plan.tables), "audit", parts)


def write_claims(plan: Plan) -> None:
    named = {name for claim in balance_claims.CLAIMS for name in claim.scenarios or ()}
    about_balance = _results([each for each in plan.of("balance") if each.name in named])
    rows = [
        *judge(balance_claims.CLAIMS, about_balance),
        *judge(privacy_claims.CLAIMS, _results(plan.of("privacy"))),
    ]
    write_table(Path(plan.tables), "claims", [pd.DataFrame(rows)])


def export(path: Path, scenarios: Sequence[Planned]) -> None:
    """Every replication's rows, unrounded, as one Parquet or CSV file."""
    parts = [
        each.labelled(read_rows(each).sort_values(["cell", "replication"], kind="stable"))
        for each in scenarios
        if not each.not_run
    ]
    rows = pd.concat(parts, ignore_index=True).drop(columns="cell") if parts else pd.DataFrame()
    if path.suffix == ".csv":
        write_csv(path, rows)
    else:
        with atomic(path) as scratch:
            rows.to_parquet(scratch)


def _results(scenarios: Sequence[Planned]) -> list[Results]:
    return [Results(scenario) for scenario in scenarios if not scenario.not_run]


def _typeset(stem: Path, tables: list[Table]) -> None:
    write_text(f"{stem}.md", markdown(tables))
    write_text(f"{stem}.tex", latex(tables))
