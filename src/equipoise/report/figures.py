"""Drawing each part's figures from its tables, and clearing those that the plan has dropped."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from equipoise.report import audit_figure, balance_figures, catalogue, privacy_figures
from equipoise.report.panels import SIGNATURE, draw_notice
from equipoise.report.stored import read_table
from equipoise.study.manifest import Plan, Planned

# Each overview's table, and the function that draws it.
_OVERVIEWS: dict[str, tuple[str, Callable[[Path, pd.DataFrame, Sequence[Planned]], None]]] = {
    "figure1": ("balance", balance_figures.figure1),
    "error_parts": ("balance", balance_figures.error_parts),
    "coverage": ("balance", balance_figures.coverage),
    "accuracy": ("privacy", privacy_figures.accuracy),
    "epsilon90": ("epsilon90", privacy_figures.epsilon90),
    "audit": ("audit", lambda stem, table, _: audit_figure.draw(stem, table)),
}
_SCENARIO = {"balance": balance_figures.scenario_figure, "privacy": privacy_figures.scenario_figure}


def draw_study(plan: Plan, study: str) -> None:
    folder, scenarios = Path(plan.figures), plan.of(study)
    tables = {name: read_table(Path(plan.tables), name) for name in catalogue.TABLES[study]}
    _clear_dropped(plan, study)
    for name in catalogue.overviews(plan, study):
        (table, draw), wanted = _OVERVIEWS[name], catalogue.OVERVIEWS[name].scenarios
        chosen = [each for each in scenarios if wanted is None or each.name in wanted]
        draw(folder / name, tables[table], chosen)
    for scenario in scenarios:
        draw_scenario(folder / "scenarios" / scenario.name, tables[study], scenario)


def draw_scenario(stem: Path, table: pd.DataFrame, scenario: Planned) -> None:
    if scenario.not_run:
        draw_notice(stem, f"{scenario.name}: not run", scenario.not_run)
    else:
        _SCENARIO[scenario.study](stem, table, scenario)


def _clear_dropped(plan: Plan, study: str) -> None:
    folder, names = Path(plan.figures), {scenario.name for scenario in plan.scenarios}
    own = {name for name, figure in catalogue.OVERVIEWS.items() if figure.study == study}
    dropped = [folder / f"{name}.png" for name in own - {*catalogue.overviews(plan, study)}]
    dropped += [path for path in folder.glob("scenarios/[!.]*.png") if path.stem not in names]
    for path in dropped:
        # A picture that a user put here lacks the signature. Another job may get to it first.
        with suppress(FileNotFoundError):
            if SIGNATURE.encode() in path.read_bytes()[:200]:
                for kind in catalogue.FIGURE_FORMATS:
                    path.with_suffix(f".{kind}").unlink(missing_ok=True)
