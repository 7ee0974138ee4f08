"""The exact audit: the log ratio of θ's densities under two neighbours, in closed form."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr

from equipoise.arrays import Array
from equipoise.audits.pairs import Pair
from equipoise.privacy.calibration import RULE
from equipoise.privacy.erm import BASE_RIDGE, RuleLoss
from equipoise.privacy.learner import Learner, Request, Trial
from equipoise.privacy.noise import log_density
from equipoise.privacy.sums import Sums


def privacy_loss(
    learner: Learner, loss: RuleLoss, request: Request, pair: Pair, draws: int
) -> float:
    """The largest log ratio for gamma noise, and its 1 − δ quantile for Gaussian noise."""
    trials = [learner.trial(records, request) for records in pair]
    delta, worst = request.budget.delta, 0.0
    for own, other in (trials, trials[::-1]):
        coefs = learner.release([own] * draws)
        if not delta:
            # Pure privacy holds at every θ, so look from near 0 to far outside the likely ones.
            unit = coefs / np.linalg.norm(coefs, axis=1, keepdims=True)
            coefs = np.vstack([coefs, unit * np.geomspace(1e-3, 1e2, draws)[:, None]])
        if loss.on_ball:
            coefs = coefs[np.abs(coefs).sum(axis=1) < request.settings.radius * (1 - 1e-9)]
        if len(coefs):
            ratios = _log_density(loss, own, coefs) - _log_density(loss, other, coefs)
            worst = max(worst, float(np.quantile(ratios, 1 - delta)))
    return worst


def _log_density(loss: RuleLoss, trial: Trial, coefs: Array) -> Array:
    """log ν(b) + log det H, where b = −∇J(θ) is the noise that gives θ."""
    data, noise = trial.prepared, trial.calibration[RULE]
    phi, link = data.records.phi, loss.link(data, trial.settings)
    n, d = phi.shape
    ridge, scores = noise.ridge + n * BASE_RIDGE, coefs @ phi.T
    derivative = link.value(scores)
    tilt = -(data.weights * derivative) @ phi - ridge * coefs
    squares = (phi[:, :, None] * phi[:, None, :]).reshape(n, d * d)
    hessians = ((data.weights * link.slope(scores, derivative)) @ squares).reshape(-1, d, d)
    return log_density(noise, tilt) + np.linalg.slogdet(hessians + ridge * np.eye(d))[1]


def composed_loss(
    learner: Learner, regression: Callable[[Sums], Array], request: Request, pair: Pair, draws: int
) -> float:
    """ε for a sequence of noisy sums, from how far each sum really moves.

    The second neighbour is shown the first one's releases, as adaptive composition has it.
    """
    trials = [learner.trial(records, request) for records in pair]
    delta, worst = request.budget.delta, 0.0
    for _ in range(draws):
        first = _Transcript(trials[0], {})
        regression(first)
        second = _Transcript(trials[1], first.released)
        regression(second)
        shifts = [
            np.linalg.norm(total - second.exact[name]) / trials[0].calibration[name].scale
            for name, total in first.exact.items()
        ]
        worst = max(worst, float(np.linalg.norm(shifts, 2 if delta else 1)))
    return _gaussian_epsilon(worst, delta) if delta else worst


class _Transcript(Sums):
    def __init__(self, trial: Trial, released: dict[str, tuple[Array, float]]) -> None:
        super().__init__(trial)
        self.released = released
        self.exact: dict[str, Array] = {}

    def release(self, name: str, total: Array) -> tuple[Array, float]:
        if name in self.exact:
            raise RuntimeError(f"{name} is released twice, and paid for once")
        self.exact[name] = total
        if name not in self.released:
            self.released[name] = super().release(name, total)
        return self.released[name]


def _gaussian_epsilon(mu: float, delta: float) -> float:
    def excess(epsilon: float) -> float:
        paid = np.exp(epsilon + log_ndtr(-epsilon / mu - mu / 2))
        return ndtr(mu / 2 - epsilon / mu) - paid - delta

    return brentq(excess, 0, mu * (mu + 40)) if mu and excess(0) > 0 else 0.0
