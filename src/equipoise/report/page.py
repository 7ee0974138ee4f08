"""report.html: one page that holds its own figures and styles."""

import json
from base64 import b64encode
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from equipoise.report import catalogue, paper
from equipoise.report.provenance import provenance
from equipoise.report.stored import COLUMNS, read_table
from equipoise.report.typeset import Table
from equipoise.study.manifest import Plan

_FAILURE_KEYS = {
    "balance": ["scenario", "variant", "n", "loss", "scheme", "penalty", "estimator"],
    "privacy": ["scenario", "variant", "n", "learner", "weights", "mechanism", "epsilon"],
}


def render(plan: Plan) -> str:
    tables = {name: read_table(Path(plan.tables), name) for name in COLUMNS}
    balance, audit = tables["balance"], tables["audit"]
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template("page.html.j2").render(
        plan=plan,
        claims=tables["claims"].groupby("claim", sort=False),
        overviews={
            study: {name: catalogue.OVERVIEWS[name] for name in catalogue.overviews(plan, study)}
            for study in ("balance", "privacy", "audit")
        },
        image=lambda name: b64encode(Path(plan.figures, f"{name}.png").read_bytes()).decode(),
        paper_tables=[make(balance, plan.scenarios) for make in (paper.table1, paper.table2)],
        scenario_tables={
            **{each.name: [paper.rmse_table(balance, each)] for each in plan.of("balance")},
            **{
                each.name: list(paper.utility_tables(tables["privacy"], tables["epsilon90"], each))
                for each in plan.of("privacy")
            },
        },
        failures=[_failures(tables[f"{study}_failures"], study) for study in _FAILURE_KEYS],
        audits=audit_table(audit),
        flagged=int(audit["flagged"][audit["fault"] == "none"].sum()),
        missed=[
            fault
            for fault, caught in audit.groupby("fault")["flagged"].any().items()
            if fault != "none" and not caught
        ],
        provenance=provenance(plan),
        resolved={
            each.name: json.dumps(_resolved(each.cells, each.swept), indent=1, ensure_ascii=False)
            for each in plan.scenarios
        },
    )


def audit_table(audit: pd.DataFrame) -> Table:
    groups = audit.assign(share=audit["observed"] / audit["bound"]).groupby(["fault", "audit"])
    rows = [
        [fault, name, str(len(rows)), f"{rows['share'].max():.3g}", str(rows["flagged"].sum())]
        for (fault, name), rows in sorted(groups, key=lambda group: group[0][0] != "none")
    ]
    header = ["Planted fault", "Audit", "Checks", "Largest observed / bound", "Flagged"]
    return Table("Audits.", "A check is flagged when it passes its bound.", header, rows, 2)


def _failures(table: pd.DataFrame, study: str) -> Table:
    keys = [*_FAILURE_KEYS[study], "status", "message"]
    if study == "balance":
        # The estimators of one set of weights fail together, and share a line.
        shared = [column for column in table.columns if column != "estimator"]
        joined = table.groupby(shared, sort=False, dropna=False)["estimator"].agg(", ".join)
        table = joined.reset_index()
        table["penalty"] = list(map(paper.penalty_name, table["penalty"], table["selection"]))
    keys = [key for key in keys if (table[key] != "").any()]
    columns = [*keys, "failed", "attempted", "first_replication"]
    header = [column.replace("_", " ").capitalize() for column in columns]
    rows = table[columns].astype(str).to_numpy().tolist()
    return Table(f"The {study} study.", "" if rows else "No fit failed.", header, rows, len(keys))


def _resolved(cells: list[dict[str, object]], swept: list[dict[str, object]]) -> dict[str, object]:
    """A scenario's settings with every default filled in, and its sweeps as lists."""
    return cells[0] | {key: list(dict.fromkeys(each[key] for each in swept)) for key in swept[0]}
