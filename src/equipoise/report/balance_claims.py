"""The first paper's empirical statements, each as paired comparisons."""

from functools import partial
from itertools import pairwise, product

import numpy as np

from equipoise.report.balance import MEASURES
from equipoise.report.evidence import (
    Claim,
    Comparison,
    Evidence,
    Measured,
    NotRunError,
    fits_of,
    less,
)
from equipoise.report.montecarlo import average, paired, rms
from equipoise.report.results import Results
from equipoise.study.manifest import WEIGHTS_ROW

_PENALTIES = (0, 0.01, 0.1)
_NORMALIZED = "covariate_normalized"


def _measured(results: Results, cell: int, what: str, scheme: str, penalty: float) -> Measured:
    """`what` is an estimator, for its RMSE, or a measure of the weights."""
    estimator, measure = (what, "rmse") if what in ("rw", "arw") else (WEIGHTS_ROW, what)
    column, statistic = MEASURES[measure]
    keys = {"cell": cell, "scheme": scheme, "penalty": penalty, "estimator": estimator}
    title = f"{what.upper()} RMSE" if measure == "rmse" else what.replace("_", " ")
    name = f"{title} of {scheme} at λ = {penalty:g}:"
    return Measured(name, fits_of(results, column, **keys)[0], statistic)


def _against_normalized(results: Results, cell: int, what: str, penalty: float) -> list[Comparison]:
    of = partial(_measured, results, cell, what)
    try:
        return [less(of("regressor", penalty), of(_NORMALIZED, penalty))]
    except NotRunError:
        return []


def _lowers(what: str, results: Results, cell: int) -> Evidence:
    of = partial(_measured, results, cell, what)
    tests = [less(of("regressor", 0.01), of("covariate", 0.01))]
    return Evidence(tests, _against_normalized(results, cell, what, 0.01))


def _arw_changes_little(results: Results, cell: int) -> Evidence:
    pair = [_measured(results, cell, "arw", scheme, 0.01) for scheme in ("regressor", "covariate")]
    return Evidence([less(pair[0], pair[1], 1.25), less(pair[1], pair[0], 1.25)])


def _arw_changes_less(results: Results, cell: int) -> Evidence:
    def change(estimator: str) -> Measured:
        of = partial(_measured, results, cell, estimator, penalty=0.01)
        gap = np.subtract(*paired(of("regressor").values, of("covariate").values, rms))
        name = f"size of the change in {estimator.upper()} RMSE:"
        return Measured(name, gap * np.sign(average(gap)))

    return Evidence([less(change("arw"), change("rw"))])


def _nearly_exact(results: Results, cell: int) -> Evidence:
    of = partial(_measured, results, cell, "regressor_imbalance")
    return Evidence([less(of("regressor", 0), of("covariate", 0), 0.01)])


def _smallest_rmse(results: Results, cell: int) -> Evidence:
    tests, context = [], []
    for estimator in ("rw", "arw"):
        of = partial(_measured, results, cell, estimator)
        rivals = set(product(("covariate", "regressor"), _PENALTIES)) - {("regressor", 0)}
        tests += [less(of("regressor", 0), of(*rival)) for rival in sorted(rivals)]
        context += _against_normalized(results, cell, estimator, 0)
    return Evidence(tests, context)


def _along_path(what: str, penalties: tuple[float, ...], results: Results, cell: int) -> Evidence:
    path = [_measured(results, cell, what, "regressor", penalty) for penalty in penalties]
    return Evidence([less(*pair) for pair in pairwise(path)])


def _balanced_but_inaccurate(results: Results, cell: int) -> Evidence:
    balance, rw = (partial(_measured, results, cell, w) for w in ("covariate_imbalance", "rw"))
    tests = [
        less(balance("covariate", 0), balance("covariate", 0.1), 0.01),
        less(rw("regressor", 0), rw("covariate", 0), 0.5),
    ]
    return Evidence(tests, [less(rw("covariate", 0.01), rw("covariate", 0))])


def _enough_for_att(results: Results, cell: int) -> Evidence:
    keys = {"cell": cell, "estimand": "att", "scheme": "covariate", "penalty": 0, "estimator": "rw"}
    error, noise = (fits_of(results, column, **keys)[0] for column in ("error", "noise_part"))
    rest = Measured("RMS of RW's error apart from noise, at λ = 0:", error - noise, rms)
    return Evidence([less(rest, Measured("RMS of its noise part:", noise, rms), 0.1)])


_OURS = (
    "Ours: an unpenalised constant, base weights {base_weights}, the features' bandwidth and the "
    "coefficients' spread (design seed {design_seed}), an effect centred on {effect_shift:g}, and "
    "an outcome ridge of {outcome_penalty:g}."
)
_on_both_designs = partial(Claim, departures=_OURS, scenarios=("rff", "rff_shifted"))

CLAIMS = [
    _on_both_designs("At λ = 0.01 regressor balancing lowers RW RMSE", partial(_lowers, "rw")),
    _on_both_designs(
        "At λ = 0.01 regressor balancing lowers regressor imbalance",
        partial(_lowers, "regressor_imbalance"),
    ),
    _on_both_designs(
        "At λ = 0.01 ARW RMSE changes little",
        _arw_changes_little,
        departures=f"{_OURS} We read little as within a factor of 1.25.",
    ),
    _on_both_designs("At λ = 0.01 ARW RMSE changes less than RW RMSE", _arw_changes_less),
    _on_both_designs(
        "At λ = 0 regressor balancing nearly eliminates regressor imbalance",
        _nearly_exact,
        departures=f"{_OURS} We read nearly as under 1% of what covariate balancing leaves.",
    ),
    _on_both_designs(
        "At λ = 0 regressor balancing has the smallest RW and ARW RMSE", _smallest_rmse
    ),
    _on_both_designs(
        "Regressor balancing's imbalance grows with λ",
        partial(_along_path, "regressor_imbalance", _PENALTIES),
    ),
    _on_both_designs(
        "A larger λ steadies regressor balancing's weights",
        partial(_along_path, "max_weight", _PENALTIES[::-1]),
        departures=f"{_OURS} We read steadier as a smaller largest weight.",
    ),
    _on_both_designs(
        "At small λ covariate balancing has small covariate imbalance but large RW RMSE",
        _balanced_but_inaccurate,
        departures=f"{_OURS} We read small as under 1% of the imbalance at λ = 0.1, and large as "
        "over twice regressor balancing's RMSE.",
    ),
    Claim(
        "For the ATT covariate balancing is enough",
        _enough_for_att,
        f"{_OURS} We read enough as leaving under a tenth as much error as the noise does.",
        scenarios=("rff_att",),
    ),
]
