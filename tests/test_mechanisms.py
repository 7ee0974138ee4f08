"""Stage two: the minimisers, the calibration and the noise."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import integrate, stats

from equipoise.designs.rules import Rules
from equipoise.privacy.ball import minimise_on_ball
from equipoise.privacy.calibration import RULE, Noise, gaussian_mu, tail_multiplier
from equipoise.privacy.erm import HUBER, LOGISTIC, SQUARED, Objective, Weighted
from equipoise.privacy.learner import Request
from equipoise.privacy.learners import LEARNERS, PRIVATE_LEARNERS, default_settings
from equipoise.privacy.noise import SystemRandomness, draw
from equipoise.privacy.records import Domain, Public
from equipoise.privacy.settings import Budget, Settings, Weighting
from equipoise.privacy.stability import capped
from equipoise.privacy.two_stage import two_stage

PUBLIC = Public(n=1000, dimension=11, norm=2.2)
ENTROPY = Settings(Weighting("entropy", 0.01, 2.0, 0.5), radius=3.0, huber=0.5)


@pytest.fixture
def records(rng):
    sample = Rules("linear").draw(300, rng)
    domain = Domain.of([(-1, 1)] * 10, (-10, 10), 2.2)
    return domain.records(sample.covariates, 1.0 * sample.treatment, sample.outcome)


def calibrate(learner, budget, settings=ENTROPY):
    return LEARNERS[learner].learner.calibrate(PUBLIC, settings, budget)


@pytest.mark.parametrize(
    ("loss", "radius"), [(SQUARED, 0.3), (SQUARED, 2), (SQUARED, 50), (HUBER, 1), (LOGISTIC, 1)]
)
def test_the_perturbed_objective_is_minimised(records, rng, loss, radius):
    weights, tilt, theta = rng.uniform(0, 2, 300), rng.normal(0, 3, 11), cp.Variable(11)
    residual = 2 * records.arm * records.outcome - records.phi @ theta
    if loss is SQUARED:
        terms = cp.square(residual) / 2
    elif loss is HUBER:
        terms = 0.5 * cp.norm(cp.vstack([residual, np.full(300, 0.5)]), axis=0)
    else:
        terms = cp.logistic(-cp.multiply(records.arm, records.phi @ theta))
    objective = weights @ terms + 2.0 * cp.sum_squares(theta) / 2 + tilt @ theta
    ball = [cp.norm1(theta) <= radius] * loss.on_ball
    cp.Problem(cp.Minimize(objective), ball).solve(cp.SCS, eps=1e-11)
    settings = Settings(radius=radius, huber=0.5)
    (found,) = loss.solve([Objective(Weighted(records, weights), settings, 2.0, tilt)])
    np.testing.assert_allclose(found, theta.value, atol=1e-6, rtol=0)


@pytest.mark.parametrize("d", [1, 2, 11, 40])
def test_the_ball_solver_closes_the_duality_gap(rng, d):
    roots = rng.normal(size=(300, d, d)) * 10 ** rng.uniform(-4, 0, (300, 1, d))
    hessians = roots @ roots.transpose(0, 2, 1) + 1e-10 * np.eye(d)
    linear = rng.normal(size=(300, d)) * 10 ** rng.uniform(-3, 3, (300, 1))
    radii = 10 ** rng.uniform(-2, 2, 300)
    found = minimise_on_ball(hessians, linear, radii)
    gradient = np.einsum("kij,kj->ki", hessians, found) - linear
    gap = np.sum(gradient * found, axis=1) + radii * np.abs(gradient).max(axis=1)
    assert (np.abs(found).sum(axis=1) <= radii * (1 + 1e-9)).all()
    assert (gap <= 1e-8 * radii * np.abs(linear).max(axis=1)).all()


def test_the_calibration_is_its_formula():
    stability, zeta = 4 + np.sqrt(500), 2 + 3 / 2.2
    pure = calibrate("dp2erm", Budget(2.0))[RULE]
    assert pure.scale == pytest.approx(zeta * stability / 1.8)
    assert pure.ridge == pytest.approx((stability - 2) / 0.2)
    q = tail_multiplier(11, 1e-5)
    assert q == pytest.approx(4.62, abs=0.005)
    sigma = zeta * stability * (q + np.sqrt(q * q + 3.6)) / 3.6
    assert calibrate("dp2erm", Budget(2.0, 1e-5))[RULE].scale == pytest.approx(sigma)
    assert calibrate("dp2erm_huber", Budget(2.0))[RULE].sensitivity == pytest.approx(stability / 2)
    assert calibrate("composition", Budget(2.0))[RULE].stability == 2000


@pytest.mark.parametrize("epsilon", [0.01, 1, 20])
def test_gaussian_mu_spends_exactly_delta(epsilon):
    mu = gaussian_mu(epsilon, 1e-5)

    def excess(x):
        return stats.norm.pdf(x, mu) - np.exp(epsilon) * stats.norm.pdf(x)

    start = epsilon / mu + mu / 2
    assert integrate.quad(excess, start, start + 30, epsabs=1e-14)[0] == pytest.approx(1e-5, 1e-5)


@pytest.mark.parametrize("budget", [Budget(0.05), Budget(3), Budget(0.05, 1e-5), Budget(3, 1e-5)])
@pytest.mark.parametrize("learner", ["per_arm", "orthogonal"])
def test_the_noisy_sums_spend_the_whole_budget_and_no_more(learner, budget):
    defaults = default_settings(learner, "uniform", PUBLIC, budget)
    for change in [{}, *LEARNERS[learner].candidates("uniform")]:
        releases = calibrate(learner, budget, defaults.changed(**change)).values()
        costs = np.array([noise.sensitivity / noise.scale for noise in releases])
        if budget.delta:
            assert np.linalg.norm(costs) == pytest.approx(gaussian_mu(budget.epsilon, 1e-5))
        else:
            assert costs.sum() == pytest.approx(budget.epsilon)


def test_stagewise_spends_the_whole_budget_and_no_more():
    first, second = calibrate("stagewise", Budget(2.0)).values()
    spent = 2 / first.scale + 0.25 / first.ridge + second.sensitivity / second.scale
    assert spent + 2 / second.ridge == pytest.approx(2.0)


@pytest.mark.parametrize("source", [np.random.default_rng(1), SystemRandomness()])
def test_the_noise_has_the_stated_distribution(source):
    # A level that the unseeded source fails once in 10⁸ runs.
    level = 2e-9
    gamma = np.array([draw(Noise("gamma", 3.0, 1.0), 5, source) for _ in range(20_000)])
    lengths = np.linalg.norm(gamma, axis=1)
    assert stats.kstest(lengths, stats.gamma(5, scale=3).cdf).pvalue > level
    assert stats.kstest((gamma[:, 0] / lengths + 1) / 2, stats.beta(2, 2).cdf).pvalue > level
    assert stats.spearmanr(lengths, np.abs(gamma[:, 0]) / lengths).pvalue > level
    gaussian = draw(Noise("gaussian", 3.0, 1.0), 50_000, source)
    assert stats.kstest(gaussian, stats.norm(scale=3).cdf).pvalue > level


def test_the_released_coefficients_carry_that_noise(records, rng):
    learner, settings = LEARNERS["dp2erm_huber"].learner, ENTROPY
    trial = learner.trial(records, Request(settings, Budget(1.0), rng))
    coefs, noise = learner.release([trial] * 1000), trial.calibration[RULE]
    residuals = 2 * records.arm * records.outcome - coefs @ records.phi.T
    pull = trial.prepared.weights * residuals / np.sqrt(1 + (residuals / settings.huber) ** 2)
    lengths = np.linalg.norm(pull @ records.phi - noise.ridge * coefs, axis=1)
    assert stats.kstest(lengths, stats.gamma(11, scale=noise.scale).cdf).pvalue > 1e-3


@pytest.mark.parametrize("learner", ["dp2erm", "dp2erm_convexity", "composition"])
def test_a_huge_budget_gives_the_non_private_fit(records, rng, learner):
    request = [Request(ENTROPY, Budget(1e12), rng)]
    expected = LEARNERS["nonprivate"].learner.fit(records, request)
    np.testing.assert_allclose(LEARNERS[learner].learner.fit(records, request), expected, atol=1e-6)


def test_the_two_stage_core_takes_any_weights_with_a_bound(records, rng):
    learner = two_stage(lambda data, _: 1.0 + (data.arm > 0), lambda *_: capped(2.0), SQUARED)
    (coef,) = learner.fit(records, [Request(Settings(radius=1000), Budget(1e12), rng)])
    root = np.sqrt(1.0 + (records.arm > 0))
    response = 2 * records.arm * records.outcome
    expected = np.linalg.lstsq(root[:, None] * records.phi, root * response)[0]
    np.testing.assert_allclose(coef, expected, atol=1e-6)


def test_every_private_learner_is_tuned_as_hard():
    counts = {
        len(LEARNERS[name].candidates(weights))
        for name in PRIVATE_LEARNERS
        for weights in LEARNERS[name].weights
    }
    assert counts == {24}
