"""The second paper's empirical statements, each as paired comparisons."""

from contextlib import suppress
from functools import partial

import numpy as np

from equipoise.report.evidence import (
    Claim,
    Comparison,
    Evidence,
    Measured,
    NotRunError,
    fits_of,
    less,
    number,
)
from equipoise.report.montecarlo import Summary, average, mean
from equipoise.report.results import Results

_ROOT_N = -0.5


def _accuracy(results: Results, cell: int, learner: str, weights: str) -> Measured:
    """Averaged over the budgets and mechanisms, which is the area under the accuracy curves."""
    curves = fits_of(results, "accuracy", cell=cell, learner=learner, weights=weights)
    if len(results.scenario.cells[cell]["epsilon"]) < 2:
        raise NotRunError
    return Measured(f"mean accuracy over all budgets of {learner}/{weights}:", curves.mean(axis=0))


def _beats_composition(results: Results, cell: int) -> Evidence:
    of = partial(_accuracy, results, cell)
    tests, context = [less(of("composition", "entropy"), of("dp2erm", "entropy"))], []
    with suppress(NotRunError):
        context.append(less(of("stagewise", "ipw"), of("dp2erm", "entropy")))
    return Evidence(tests, context)


def _entropy_is_best(results: Results, cell: int) -> Evidence:
    of = partial(_accuracy, results, cell, "dp2erm")
    tests, context = [less(of("ipw"), of("entropy"))], list[Comparison]()
    for weights, kind in (("mmd", tests), ("quadratic", context), ("uniform", context)):
        with suppress(NotRunError):
            kind.append(less(of(weights), of("entropy")))
    return Evidence(tests, context)


def _less_noise(results: Results, _: None) -> Evidence:
    def scale(weights: str) -> Measured:
        scales = fits_of(results, "noise_scale", learner="dp2erm", weights=weights)
        name = f"geometric mean noise scale with {weights} weights:"
        return Measured(name, np.exp(np.log(scales).mean(axis=0)))

    return Evidence([less(scale("entropy"), scale("ipw"))])


def _excess_risk_falls(results: Results, _: None) -> Evidence:
    if any(swept.keys() != {"n"} for swept in results.scenario.swept):
        raise NotRunError
    sizes = np.log([cell["n"] for cell in results.scenario.cells])
    first, tests = results.scenario.cells[0], []
    if len(sizes) < 3 or len(first["epsilon"]) > 1:
        raise NotRunError
    contrast = (sizes - sizes.mean()) / (len(sizes) * sizes.var())
    for mechanism in first["mechanism"]:
        keys = {"learner": "dp2erm", "weights": "entropy", "mechanism": mechanism}
        risks = fits_of(results, "excess_risk", **keys)
        means = np.maximum(average(risks), 1e-300)[:, None]
        terms = contrast @ (np.log(means) + risks / means - 1)
        slope = mean(terms)
        text = (
            f"slope of log excess risk on log n with {mechanism} noise: {number(slope.value)} ± "
            f"{number(slope.mcse, 2)} against {_ROOT_N}"
        )
        gap = Summary(slope.value - _ROOT_N, slope.mcse)
        tests.append(Comparison(text, gap, float(np.isnan(terms).mean())))
    return Evidence(tests)


_OURS = "Ours: the design, the bounds on S, and settings never tuned on the private records."

CLAIMS = [
    Claim(
        "DP-2ERM beats composition",
        _beats_composition,
        f"{_OURS} Composition is our reading of the paper's baseline: S = 2n, stage one free.",
    ),
    Claim(
        "Entropy weights do best",
        _entropy_is_best,
        f"{_OURS} The verdict is among the paper's weightings: IPW, MMD where run, and entropy.",
    ),
    Claim(
        "Entropy weights need less noise than IPW",
        _less_noise,
        f"{_OURS} Each weighting has its own tuned settings, unless the scenario fixes them.",
        per_cell=False,
    ),
    Claim(
        "The excess risk falls as 1/√n or faster",
        _excess_risk_falls,
        f"{_OURS} They are tuned afresh at each n, for accuracy and not for risk.",
        per_cell=False,
    ),
]
