"""Looking up the committed tables' figures for the templates."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from equipoise.report import paper
from equipoise.report.page import audit_table
from equipoise.report.stored import COLUMNS, read_table
from equipoise.report.typeset import Table, markdown_grid, with_error
from tools.blocks import ROOT

TABLES = ROOT / "results/tables"


class Findings:
    def __init__(self) -> None:
        self._tables = {name: read_table(TABLES, name) for name in COLUMNS}

    def rows(self, table: str, **keys: Any) -> pd.DataFrame:
        rows = self._tables[table]
        for key, value in keys.items():
            rows = rows[rows[key] == value]
        return rows

    def one(self, table: str, **keys: Any) -> Any:
        (row,) = self.rows(table, **keys).itertuples()
        return row

    def value(self, table: str, **keys: Any) -> str:
        row = self.one(table, **keys)
        return with_error(row.value, row.mcse) + (f" †{row.failed}" if row.failed else "")

    def rmse(self, scenario: str, scheme: str, penalty: float, estimator: str = "rw") -> str:
        keys = {"scenario": scenario, "scheme": scheme, "penalty": penalty, "estimator": estimator}
        return f"{self.one('balance', measure='rmse', **keys).value:#.2g}"

    def wins(self, scenario: str, rival: str, penalty: float, estimator: str = "rw") -> int:
        """In how many design draws regressor balancing has the smaller RMSE."""
        keys = {"scenario": scenario, "minus": rival, "penalty": penalty, "estimator": estimator}
        rows = self.rows("balance_differences", scheme="regressor", measure="rmse", **keys)
        return int((rows["value"] < 0).sum())

    def epsilon90(self, method: str, mechanism: str, scenario: str = "linear", **keys: Any) -> Any:
        keys |= {"scenario": scenario, "mechanism": mechanism} | _method(method)
        rows = self.rows("epsilon90", **keys)
        return next(
            rows[rows["n"] == self.rows("epsilon90", scenario=scenario)["n"].max()].itertuples(),
            None,
        )

    def budget(self, *where: str, **keys: Any) -> str:
        row = self.epsilon90(*where, **keys)
        return paper.epsilon90_text(row) if row else ""

    def ratio(self, method: str, over: str, mechanism: str) -> Any:
        keys = {"scenario": "linear", "n": 10_000, "mechanism": mechanism, "over": over}
        return self.one("epsilon90_ratios", **keys | _method(method))

    def verdicts(self, study: str) -> str:
        lines = []
        for claim, rows in self.rows("claims", study=study).groupby("claim", sort=False):
            sized = rows["n"].notna() & (study == "privacy")
            names = rows["scenario"].mask(
                sized, rows["scenario"] + rows["n"].map(" at n = {:,.0f}".format)
            )
            groups = names.groupby(rows["verdict"], sort=False).agg(", ".join)
            text = "; ".join(f"{verdict} on {where}" for verdict, where in groups.items())
            lines.append([claim, text])
        return _grid(["Claim", "Verdict"], lines, 2)

    def audits(self) -> str:
        return markdown_grid(audit_table(self._tables["audit"]))

    def typeset(self, name: str) -> str:
        return (TABLES / f"{name}.md").read_text(encoding="utf-8")


def _method(method: str) -> dict[str, str]:
    return dict(zip(("learner", "weights"), method.split("/"), strict=False))


def _grid(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int) -> str:
    return markdown_grid(Table("", "", header, rows, labels))
