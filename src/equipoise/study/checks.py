"""Trying a cell at planning time, so that a mistake stops the run before any job starts."""

import numpy as np

from equipoise.balancing.bases import require_size
from equipoise.designs import twins
from equipoise.designs.base import Design, Sample
from equipoise.errors import InputError
from equipoise.privacy.learners import LEARNERS, default_settings
from equipoise.study import designs, plugins
from equipoise.study.privacy import domain_of
from equipoise.study.schema import BalanceCell, Cell, PrivacyCell

_TRIAL_RECORDS = 2000
_PLUGIN_TRIES = 10


def check_cell(cell: Cell) -> None:
    if isinstance(cell, BalanceCell) and cell.outcome_model:
        plugins.outcome_model(cell.outcome_model)
    dataset = designs.entry(cell.design).dataset
    if dataset == "ihdp":
        return
    if dataset:
        # Only the columns' names and ranges are checked, so the data need not be there.
        design: Design = twins.Twins(np.zeros((0, len(twins.NAMES) + 2)), simulated=False)
    else:
        design = designs.build(cell)
    columns = len(design.names)
    if cell.design == "formula":
        design.draw(_TRIAL_RECORDS, np.random.default_rng(0))
    elif not columns:
        columns = _plugin_sample(design, min(cell.n or 0, _TRIAL_RECORDS)).covariates.shape[1]
    if isinstance(cell, BalanceCell):
        require_size(cell.n or 0, cell.expansion(0).width(columns))
    if isinstance(cell, PrivacyCell):
        public = domain_of(cell, design, columns).public(cell.n or 0)
        for learner, weights in cell.pairs:
            entry, budget = LEARNERS[learner], cell.budgets[0]
            defaults = default_settings(learner, weights, public, budget)
            for change in [*entry.candidates(weights) * bool(cell.tune and cell.settings), {}]:
                entry.learner.calibrate(public, defaults.changed(**change | cell.settings), budget)


def _plugin_sample(design: Design, n: int) -> Sample:
    """The tables count a plug-in's odd failure, but one that always fails is a mistake."""
    for seed in range(_PLUGIN_TRIES):
        try:
            return design.draw(n, np.random.default_rng(seed))
        except InputError:
            raise
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
    raise InputError(f"design: it failed {_PLUGIN_TRIES} times out of {_PLUGIN_TRIES}: {problem}")
