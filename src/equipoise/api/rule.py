"""Private treatment rules on a user's arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from equipoise.arrays import Array, Indices
from equipoise.balancing.bases import require_size
from equipoise.errors import InputError
from equipoise.privacy.calibration import RULE
from equipoise.privacy.learner import Request
from equipoise.privacy.learners import LEARNERS, default_settings, resolve
from equipoise.privacy.noise import SystemRandomness
from equipoise.privacy.records import Domain
from equipoise.privacy.settings import Budget, Settings

FORMAT_VERSION = 1
MAX_COVARIATES = 500


class PrivateRule:
    """A linear treatment rule, fitted with (ε, δ)-differential privacy.

    Everything given here is public, and must not be read from the records. So is the number of
    rows. The guarantee is per row, so each person must have one.

    Args:
        epsilon: The privacy budget ε.
        delta: δ. The default of 0 is pure ε-privacy. A δ well below 1/n buys a better rule.
        covariate_bounds: (low, high) for each column. Values outside are clipped.
        outcome_bounds: (low, high) for the outcome, of which more is better.
        learner: `auto` is `orthogonal`, or `dp2erm_huber` if `weights` are named.
        weights: For the two-stage learners: `uniform`, `ipw`, `entropy`, `quadratic` or `mmd`.
        random_state: A seed for tests and studies. A seeded rule is not private.
        fill: The value of each covariate where it is missing, by default its range's middle.
        norm: The row norm M of the two-stage learners, by default √(1 + columns/3).
        settings: Replacements for the learner's defaults, such as `{"penalty": 0.01}`.

    Attributes:
        coef_: The intercept, then one coefficient per covariate mapped into [−1, 1].
        certificate_: The guarantee and the public values behind it.

    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(0, 10, size=(20_000, 2))
    >>> treatment = rng.integers(2, size=20_000)
    >>> outcome = treatment * (X[:, 0] - 5) + rng.normal(size=20_000)
    >>> rule = PrivateRule(1.0, covariate_bounds=[(0, 10), (0, 10)], outcome_bounds=(-10, 10))
    >>> rule.fit(X, treatment, outcome).predict([[1, 5], [9, 5]])
    array([0, 1])
    >>> rule.certificate_["for_release"]
    True
    """

    coef_: Array
    certificate_: dict[str, Any]

    def __init__(
        self,
        epsilon: float = 1.0,
        delta: float = 0.0,
        covariate_bounds: Sequence[tuple[float, float]] | None = None,
        outcome_bounds: tuple[float, float] | None = None,
        learner: str = "auto",
        weights: str = "auto",
        random_state: int | None = None,
        *,
        fill: ArrayLike | None = None,
        norm: float | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.budget = Budget(epsilon, delta)
        self.domain = Domain.of(covariate_bounds, outcome_bounds, norm, fill)
        if len(self.domain.fill) > MAX_COVARIATES:
            raise InputError(f"{len(self.domain.fill)} covariates; the limit is {MAX_COVARIATES}")
        self.learner, self.weights = resolve(learner, weights)
        if self.learner == "nonprivate":
            raise InputError("the nonprivate learner is for the study; a PrivateRule adds noise")
        self.random_state, self.settings = random_state, dict(settings or {})

    def fit(self, X: ArrayLike, treatment: ArrayLike, outcome: ArrayLike) -> Self:
        """Spend the budget on these records. Treatment is 1 for the treated and 0 for controls.

        The arrays must be numeric and of matching shapes. Past that check no value causes an
        error or a warning. A record whose treatment or outcome is missing counts for nothing.
        """
        _fit_together([self], X, treatment, outcome)
        return self

    def predict(self, X: ArrayLike) -> Indices:
        """1 where the rule recommends treatment, and 0 elsewhere."""
        if not hasattr(self, "coef_"):
            raise InputError("fit the rule before predicting with it")
        return self.domain.decide(_covariates(X, self.domain), self.coef_)

    def certificate(self, rows: int) -> dict[str, Any]:
        """The certificate of a fit to this many rows. It needs no records and spends nothing."""
        return self._certificate(self._settings(rows), rows)

    def _certificate(self, settings: Settings, rows: int) -> dict[str, Any]:
        public = self.domain.public(rows)
        calibration = LEARNERS[self.learner].learner.calibrate(public, settings, self.budget)
        seeded = self.random_state is not None
        return {
            "format_version": FORMAT_VERSION,
            "for_release": not seeded,
            "statement": "Not for release: the noise came from a seed."
            if seeded
            else "The coefficients are (epsilon, delta)-differentially private.",
            "epsilon": float(self.budget.epsilon),
            "delta": float(self.budget.delta),
            "neighbours": "Tables of the same public size that differ in one whole row.",
            "unit": "The guarantee is per row. It protects a person only if each has one row.",
            "learner": self.learner,
            "weights": self.weights,
            "mechanism": self.budget.mechanism,
            "stability": calibration[RULE].stability,
            "noise_scale": calibration[RULE].scale,
            "releases": {
                name: {"sensitivity": noise.sensitivity, "scale": noise.scale, "ridge": noise.ridge}
                for name, noise in calibration.items()
            },
            "settings": settings.flat() | {"norm": self.domain.norm},
        }

    def _settings(self, rows: int) -> Settings:
        public = self.domain.public(rows)
        defaults = default_settings(self.learner, self.weights, public, self.budget)
        settings = defaults.changed(**self.settings) if self.settings else defaults
        d = public.dimension
        require_size(rows, d * (d + 1) // 2 if settings.weighting.moments == "products" else d)
        return settings

    def _request(self, rows: int) -> Request:
        seed = self.random_state
        rng = SystemRandomness() if seed is None else np.random.default_rng(seed)
        return Request(self._settings(rows), self.budget, rng)


def rule_path(
    X: ArrayLike,
    treatment: ArrayLike,
    outcome: ArrayLike,
    *,
    epsilons: Sequence[float],
    **rule: Any,
) -> list[PrivateRule]:
    """One fitted `PrivateRule` per ε, sharing weights and Gram matrices wherever settings agree.

    This is for study, never for release: the budgets of the rules add up, and choosing among
    them looks at the records again. Their certificates say so.

    >>> rng = np.random.default_rng(0)
    >>> X, treatment = rng.uniform(-1, 1, size=(5000, 1)), rng.integers(2, size=5000)
    >>> path = rule_path(X, treatment, treatment * X[:, 0], epsilons=[0.1, 10],
    ...                  covariate_bounds=[(-1, 1)], outcome_bounds=(-1, 1), random_state=0)
    >>> path[1].predict([[-0.5], [0.5]])
    array([0, 1])
    """
    rules = [PrivateRule(epsilon, **rule) for epsilon in epsilons]
    if rules:
        _fit_together(rules, X, treatment, outcome)
    for fitted in rules:
        fitted.certificate_ |= {
            "for_release": False,
            "statement": "Not for release: one of a path of fits to the same records.",
        }
    return rules


def _fit_together(rules: list[PrivateRule], X: Any, treatment: Any, outcome: Any) -> None:
    domain = rules[0].domain
    covariates = _covariates(X, domain)
    rows = len(covariates)
    vectors = _numeric("treatment", treatment), _numeric("outcome", outcome)
    if not rows or any(vector.shape != (rows,) for vector in vectors):
        raise InputError("X needs at least one row, and treatment and outcome one value for each")
    requests = [rule._request(rows) for rule in rules]
    certificates = [
        rule._certificate(request.settings, rows)
        for rule, request in zip(rules, requests, strict=True)
    ]
    # A floating-point warning would be an output that depends on the records.
    with np.errstate(all="ignore"):
        records = domain.records(covariates, *vectors)
        path = LEARNERS[rules[0].learner].learner.fit(records, requests)
    records.forget()
    for rule, coef, certificate in zip(rules, path, certificates, strict=True):
        rule.coef_, rule.certificate_ = coef * domain.half_range, certificate


def _covariates(X: Any, domain: Domain) -> Array:
    covariates = _numeric("X", X)
    if covariates.shape[1:] != domain.fill.shape:
        raise InputError(
            f"X has shape {covariates.shape}, but covariate_bounds has {len(domain.fill)} columns"
        )
    return covariates


def _numeric(name: str, values: Any) -> Array:
    try:
        if hasattr(values, "iloc"):
            return values.to_numpy(dtype=float)
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numeric, with NaN for missing values") from None
