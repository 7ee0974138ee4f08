"""The learners that regress on noisy sufficient statistics: per_arm and orthogonal."""

from collections.abc import Callable, Sequence

import numpy as np

from equipoise.arrays import Array
from equipoise.privacy.calibration import RULE, Calibration
from equipoise.privacy.learner import Learner, Trial
from equipoise.privacy.records import Public
from equipoise.privacy.settings import Budget, Settings
from equipoise.privacy.sums import Sums, calibrate_sums, clipping_gain, prepare_features

_BASELINE, _PROPENSITY, _OVERLAP = "baseline", "propensity", "gram_overlap"
# The treatment times a row's scale is clipped here. The scales have a mean square of about 1.
_TREATMENT_BOUND = 1.3
_LARGEST_LEAN = 0.9  # The bound on |E[a | x]|: propensities from 0.05 to 0.95.


def per_arm(sums: Sums) -> Array:
    """The difference between the two arms' regressions of the outcome."""
    control, treated = sums.whiten(by_arm=True)
    residual, spread = _outcome_residual(sums, np.linalg.inv(control + treated))
    arm, clip = sums.records.arm, sums.settings.clip
    terms = np.array([residual * (arm < 0), residual * (arm > 0)])
    contrast = np.hstack([-np.linalg.inv(control), np.linalg.inv(treated)])
    return sums.regress(RULE, terms, clip * spread, contrast / clipping_gain(clip))


def orthogonal(sums: Sums) -> Array:
    """A regression on the score (a − â)(y − ŷ) / (1 + |â|).

    The divisor keeps the first factor within [−1, 1] without clipping it, so its mean stays 0
    given x and an error in ŷ enters only through its product with an error in â.
    """
    inverse = np.linalg.inv(sums.whiten(by_arm=False)[0])
    residual, spread = _outcome_residual(sums, inverse)
    rows, scale, _ = sums.features
    arm, clip = sums.records.arm, sums.settings.clip
    surprise = arm
    if sums.spends_on(_PROPENSITY):
        coef = sums.regress(_PROPENSITY, scale * arm, _TREATMENT_BOUND, inverse)
        lean = (rows @ coef / np.maximum(scale, 1e-100)).clip(-_LARGEST_LEAN, _LARGEST_LEAN)
        surprise = (arm - lean) / (1 + np.abs(lean))
        if sums.spends_on(_OVERLAP):
            inverse = np.linalg.inv(sums.weighted_gram(_OVERLAP, 1 - np.abs(lean)))
    bound = clip * spread
    terms = surprise * residual.clip(-bound, bound)
    return sums.regress(RULE, terms, bound, 2 * inverse / clipping_gain(clip))


def _outcome_residual(sums: Sums, inverse: Array) -> tuple[Array, float]:
    """The centred outcome, less a linear fit of E[y | x] if that has a share of the budget."""
    residual, spread = sums.centred_outcome()
    if sums.spends_on(_BASELINE):
        clip = max(sums.settings.clip, 1.0)
        coef = sums.regress(_BASELINE, residual, clip * spread, inverse / clipping_gain(clip))
        residual = residual - sums.features.rows @ coef
    return residual, spread


def _calibrate_per_arm(_: Public, settings: Settings, budget: Budget) -> Calibration:
    return calibrate_sums(settings, budget, baseline=settings.baseline_share)


def _calibrate_orthogonal(_: Public, settings: Settings, budget: Budget) -> Calibration:
    share = settings.propensity_share
    overlap = [_OVERLAP] if share else []
    return calibrate_sums(
        settings, budget, overlap, baseline=settings.baseline_share, propensity=share
    )


def _releasing(regression: Callable[[Sums], Array]) -> Callable[[Sequence[Trial]], Array]:
    def release_one(trial: Trial) -> Array:
        sums = Sums(trial)
        coef = regression(sums)
        return sums.features.transform @ coef

    return lambda trials: np.array([release_one(trial) for trial in trials])


PER_ARM = Learner(prepare_features, _calibrate_per_arm, _releasing(per_arm))
ORTHOGONAL = Learner(prepare_features, _calibrate_orthogonal, _releasing(orthogonal))
