"""Tables as a paper would print them, made from the tidy ones."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from equipoise.report.catalogue import PAPER_DESIGNS
from equipoise.report.epsilon90 import REACHED
from equipoise.report.stored import rows_of
from equipoise.report.typeset import Table, with_error
from equipoise.study.manifest import Planned

MECHANISM_TITLES = {"gamma": "pure ε", "gaussian": "(ε, δ)", "none": "not private"}
_ERRORS = "Monte Carlo standard errors are in brackets."
_FAILED = " † is conditional on success, and gives the number of failed fits."
_BALANCE_COLUMNS = {
    "RW RMSE": ("rw", "rmse"),
    "ARW RMSE": ("arw", "rmse"),
    "Covariate imbalance": ("weights", "covariate_imbalance"),
    "Regressor imbalance": ("weights", "regressor_imbalance"),
}
_SHOWN_BUDGETS = 4


def table1(balance: pd.DataFrame, scenarios: Sequence[Planned]) -> Table:
    title = "Table 1. Covariate and regressor balancing at λ = 0.01."
    return _paper_table(title, balance[balance["penalty"] == 0.01], scenarios)


def table2(balance: pd.DataFrame, scenarios: Sequence[Planned]) -> Table:
    return _paper_table("Table 2. Covariate and regressor balancing across λ.", balance, scenarios)


def rmse_table(balance: pd.DataFrame, scenario: Planned) -> Table:
    """Every estimator's RMSE in one scenario, with both imbalances."""
    rows = rows_of(balance, scenario)
    own = rows[(rows["measure"] == "rmse") & (rows["selection"] != "none")]["estimator"].unique()
    columns = {f"{name.upper()} RMSE": (name, "rmse") for name in own}
    if (rows["selection"] == "none").any():
        columns["Plug-in RMSE"] = ("", "rmse")
    columns |= dict(list(_BALANCE_COLUMNS.items())[2:])
    lines = [[scenario.title(cell), *line] for cell, line in _balance_lines(rows, columns)]
    return _table(scenario, "", ["Setting", "Scheme", "λ", *columns], lines, 3)


def utility_tables(
    privacy: pd.DataFrame, budgets: pd.DataFrame, scenario: Planned
) -> Iterator[Table]:
    """Accuracy at a few budgets: one table per cell, or one in all if there is a single ε."""
    rows, needed = rows_of(privacy, scenario), rows_of(budgets, scenario)
    epsilons = _spread(scenario.cells[0]["epsilon"])
    header = ["Setting", "Guarantee", "Rule", *(f"ε = {epsilon:g}" for epsilon in epsilons)]
    if len(epsilons) == 1 or rows.empty:
        lines = [
            [scenario.title(cell), *line]
            for cell, fits in rows[rows["measure"] == "accuracy"].groupby("cell")
            for _, line in _utility_lines(fits, epsilons)
        ]
        yield _table(scenario, "Accuracy.", header, lines, 3)
        return
    # On real outcomes most pairs are ties, so the value says more than the accuracy.
    measures = ["accuracy"] + ["value"] * (scenario.cells[0]["design"] == "twins")
    for (cell, measure), fits in rows[rows["measure"].isin(measures)].groupby(["cell", "measure"]):
        found = {
            (row.mechanism, row.learner, row.weights): epsilon90_text(row)
            for row in needed[needed["cell"] == cell].itertuples()
        }
        what, last = f"{measure.capitalize()} {scenario.title(cell)}".strip() + ".", []
        if measure == "accuracy":
            last = ["ε90 [95% interval]"]
        lines = [
            line + [found.get(key, "")] * len(last) for key, line in _utility_lines(fits, epsilons)
        ]
        what = what.replace(" ", " with ", 1)
        for target in needed[needed["cell"] == cell]["target"].dropna().head(len(last)):
            what += f" ε90 is for an accuracy of {target:.3f}."
        yield _table(scenario, what, header[1:] + last, lines, 2)


def epsilon90_text(row: Any) -> str:
    text = f"≤ {row.epsilon90:g}" if np.isfinite(row.epsilon90) else row.status
    if row.status == REACHED:
        text = f"{row.epsilon90:g} [{row.low:g}, {row.high:g}]".replace("inf", "∞")
    return text + (f" †{row.failed}" if row.failed else "")


def method_name(learner: str, weights: str) -> str:
    has_choice = learner.startswith(("dp2erm", "composition", "nonprivate")) and weights != "none"
    return f"{learner}/{weights}" if has_choice else learner


def penalty_name(penalty: float, selection: str) -> str:
    return f"{penalty:g}" if selection == "fixed" else selection.replace("none", "")


def _paper_table(title: str, balance: pd.DataFrame, scenarios: Sequence[Planned]) -> Table:
    lines = [
        [f"{scenario.name} {scenario.title(cell)}".strip(), *line]
        for scenario in scenarios
        if scenario.name in PAPER_DESIGNS
        for cell, line in _balance_lines(rows_of(balance, scenario), _BALANCE_COLUMNS)
    ]
    note = _note(lines) if lines else "Not run."
    return Table(title, note, ["Design", "Scheme", "λ", *_BALANCE_COLUMNS], lines, 3)


def _balance_lines(
    rows: pd.DataFrame, columns: dict[str, tuple[str, str]]
) -> Iterator[tuple[int, list[str]]]:
    lines: dict[tuple[int, str, str], dict[tuple[str, str], str]] = {}
    for row in rows.itertuples():
        line = lines.setdefault(
            (row.cell, row.scheme, penalty_name(row.penalty, row.selection)), {}
        )
        plug_in = "" if row.measure == "rmse" else "weights"
        line[plug_in if row.selection == "none" else row.estimator, row.measure] = _entry(row)
    for (cell, *names), line in lines.items():
        yield cell, [*names, *(line.get(column, "") for column in columns.values())]


def _utility_lines(rows: pd.DataFrame, epsilons: list[float]) -> Iterator[tuple[Any, list[str]]]:
    lines: dict[tuple[str, str, str], dict[float, str]] = {}
    for row in rows.sort_values("mechanism", kind="stable").itertuples():
        lines.setdefault((row.mechanism, row.learner, row.weights), {})[row.epsilon] = _entry(row)
    for key, line in lines.items():
        entries = [line.get(epsilon) or line.get(np.inf, "") for epsilon in epsilons]
        yield key, [MECHANISM_TITLES[key[0]], method_name(*key[1:]), *entries]


def _spread(epsilons: list[float]) -> list[float]:
    """A few of the budgets: the round ones from 0.1 to 100 if they are there."""
    usual = [0.1, 1.0, 10.0, 100.0]
    if set(usual) <= set(epsilons):
        return usual
    places = np.linspace(0, len(epsilons) - 1, _SHOWN_BUDGETS).round().astype(int)
    return [epsilons[place] for place in np.unique(places)]


def _entry(row: Any) -> str:
    return with_error(row.value, row.mcse) + (f" †{row.failed}" if row.failed else "")


def _note(lines: list[list[str]]) -> str:
    return _ERRORS + _FAILED * any("†" in entry for line in lines for entry in line)


def _table(
    scenario: Planned, what: str, header: list[str], lines: list[list[str]], labels: int
) -> Table:
    if header[0] == "Setting" and len(scenario.cells) == 1:
        header, lines, labels = header[1:], [line[1:] for line in lines], labels - 1
    method = f"{what} {scenario.replications} replications. {_note(lines)}"
    note = f"{scenario.description} {scenario.not_run or method}"
    return Table(f"{scenario.name}.", " ".join(note.split()), header, lines, labels)
