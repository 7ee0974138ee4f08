"""Learners that weight the records and then perturb a weighted objective."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from equipoise.arrays import Array
from equipoise.errors import InputError
from equipoise.privacy.calibration import RULE, Calibration, Noise, perturbation
from equipoise.privacy.erm import LOGISTIC, SQUARED, Objective, RuleLoss, Weighted
from equipoise.privacy.learner import Learner, Trial
from equipoise.privacy.noise import draw
from equipoise.privacy.records import Public, Records
from equipoise.privacy.settings import Budget, Settings, Weighting
from equipoise.privacy.stability import Stability, capped
from equipoise.privacy.weights import fit_weights, inverse_propensity

_PROPENSITY = "propensity"


def two_stage(
    weigh: Callable[[Records, Weighting], Array],
    stability: Callable[[Public, Weighting], Stability],
    loss: RuleLoss,
) -> Learner:
    """DP-2ERM for any non-negative weights that come with a bound on S, and any bounded loss."""

    def calibrate(public: Public, settings: Settings, budget: Budget) -> Calibration:
        bound = stability(public, settings.weighting)
        return {RULE: _calibrate(loss, bound, public, settings, budget.part(1.0))}

    return Learner(partial(_prepare, weigh), calibrate, partial(_release, loss, RULE))


def stagewise(loss: RuleLoss) -> Learner:
    """A private propensity model, then its capped inverse weights, with the budgets added up."""

    def calibrate(public: Public, settings: Settings, budget: Budget) -> Calibration:
        share = settings.propensity_share
        if not share:
            raise InputError("stagewise needs a propensity_share above 0")
        own_record_only = capped(settings.weighting.cap)
        return {
            _PROPENSITY: _calibrate(LOGISTIC, capped(1.0), public, settings, budget.part(share)),
            RULE: _calibrate(loss, own_record_only, public, settings, budget.part(1 - share)),
        }

    def release(trials: Sequence[Trial]) -> Array:
        rules = []
        for trial in trials:
            records = trial.prepared.records
            margins = records.arm * (records.phi @ _release(LOGISTIC, _PROPENSITY, [trial])[0])
            weights = inverse_propensity(margins, trial.settings.weighting.cap)
            rules.append(trial._replace(prepared=Weighted(records, weights)))
        return _release(loss, RULE, rules)

    return Learner(
        lambda records, _: _prepare(fit_weights, records, Settings()), calibrate, release
    )


def rescaled_weights(records: Records, weighting: Weighting) -> Array:
    """The weights scaled to sum to n, as composition has them."""
    weights = fit_weights(records, weighting)
    return weights / max(weights.mean(), 1e-300)


def _prepare(
    weigh: Callable[[Records, Weighting], Array], records: Records, settings: Settings
) -> Weighted:
    weighting = settings.weighting
    return records.shared((weigh, weighting), lambda: Weighted(records, weigh(records, weighting)))


def _calibrate(
    loss: RuleLoss, bound: Stability, public: Public, settings: Settings, part: tuple[float, float]
) -> Noise:
    zeta, eta = loss.gradient_bound(public, settings), loss.curvature_bound
    return perturbation(part, public.dimension, bound, zeta, eta, settings.jacobian_share)


def _release(loss: RuleLoss, stage: str, trials: Sequence[Trial]) -> Array:
    objectives = []
    for data, settings, calibration, rng in trials:
        noise, dimension = calibration.get(stage), data.records.phi.shape[1]
        tilt = draw(noise, dimension, rng) if noise else np.zeros(dimension)
        objectives.append(Objective(data, settings, noise.ridge if noise else 0.0, tilt))
    return loss.solve(objectives)


NONPRIVATE = Learner(
    partial(_prepare, fit_weights), lambda *_: {}, partial(_release, SQUARED, RULE)
)
