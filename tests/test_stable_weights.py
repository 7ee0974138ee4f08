"""Stage one: the weights solve their programs, and no neighbours break the bound on S."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

from equipoise import InputError, stable_weights
from equipoise.audits.pairs import CASES, DRIFT_BOUNDS, awkward_pair, drift_pair
from equipoise.privacy.settings import MOMENTS, WEIGHTS, Weighting
from equipoise.privacy.stability import best_bound, convexity_bound
from equipoise.privacy.weights import fit_weights

weightings = st.builds(
    Weighting,
    method=st.sampled_from(WEIGHTS),
    penalty=st.sampled_from([1e-4, 1e-3, 0.03, 1, 30]),
    cap=st.sampled_from([1, 1.25, 2, 10]),
    mix=st.sampled_from([0, 0.2, 0.5, 1]),
    moments=st.sampled_from(MOMENTS),
    exact_limit=st.sampled_from([0, 3000]),
    frequencies=st.just(8),
)


@pytest.fixture
def records(rng):
    phi = np.column_stack([np.ones(80), rng.uniform(-1, 1, (80, 3))]) / 2
    return phi, np.where(rng.random(80) < 0.5 + 0.8 * phi[:, 1], 1, -1)


def features_of_kernel(points, bandwidth):
    values, vectors = np.linalg.eigh(np.exp(-(cdist(points, points) ** 2) / (2 * bandwidth**2)))
    return vectors * np.sqrt(values.clip(0))


@pytest.mark.parametrize("mix", [0.2, 0.5, 1])
@pytest.mark.parametrize("penalty", [1e-3, 0.1])
@pytest.mark.parametrize("method", ["entropy", "quadratic", "mmd"])
def test_balancing_weights_solve_the_primal(records, method, penalty, mix):
    phi, arm = records
    rows, w = features_of_kernel(phi, 0.5) if method == "mmd" else phi, cp.Variable(80)
    loss = cp.sum(cp.kl_div(w, 1)) if method == "entropy" else cp.sum_squares(w - 1) / 2
    between, within = cp.sum_squares(cp.multiply(w, arm) @ rows), cp.sum_squares((w - 1) @ rows)
    objective = loss + (mix * between + (1 - mix) * within) / (2 * 80 * penalty)
    cp.Problem(cp.Minimize(objective), [w >= 0, w <= 1.5]).solve(cp.SCS, eps=1e-11)
    found = stable_weights(phi, arm, method, penalty, 1.5, mix, bandwidth=0.5)
    np.testing.assert_allclose(found.values, w.value, atol=1e-6, rtol=0)


def test_ipw_inverts_a_ridge_logistic_propensity(records):
    phi, arm = records
    model = LogisticRegression(C=1 / (80 * 0.01), fit_intercept=False, solver="newton-cholesky")
    own = model.set_params(tol=1e-12).fit(phi, arm).predict_proba(phi)[range(80), (arm + 1) // 2]
    found = stable_weights(phi, arm, "ipw", 0.01, cap=1.2).values
    np.testing.assert_allclose(found, np.minimum(0.5 / own, 1.2), atol=1e-8)


def test_random_features_approach_the_exact_kernel(records):
    exact = stable_weights(*records, "mmd", 0.03).values
    approximate = stable_weights(*records, "mmd", 0.03, exact_limit=0, frequencies=400).values
    assert np.abs(approximate - exact).max() < 0.1 * np.abs(exact - 1).max()


def test_the_bounds_are_their_formulas():
    entropy = Weighting("entropy", 0.01, 2, 0.5)
    assert best_bound(entropy).total == pytest.approx(4 + np.sqrt(2.5 * 2 / 0.01))
    assert convexity_bound(entropy).total == pytest.approx(4 + 2 * np.sqrt(2.5) * 2 / 0.01)
    assert best_bound(Weighting("entropy", 0.01, 2, 1)).total == pytest.approx(4 + 2 / 0.1)
    assert best_bound(Weighting("ipw", 0.01, 2)).total == pytest.approx(4 + 2 * np.sqrt(150))
    assert best_bound(Weighting("ipw", 100, 2)).total == pytest.approx(4 + 3 / 100)
    assert best_bound(Weighting("uniform")) == (2, 1)


def assert_within_bound(weighting, pair):
    first, second = (fit_weights(records, weighting) for records in pair)
    bound, change = best_bound(weighting), (first - second)[:-1]
    assert 0 <= min(first.min(), second.min()) <= max(first.max(), second.max()) <= weighting.cap
    assert np.abs(change).sum() + first[-1] + second[-1] <= bound.total + 1e-9
    assert change.clip(0).sum() + first[-1] <= bound.rise + 1e-9


@settings(max_examples=300)
@given(weightings, st.tuples(*(st.floats(*limits) for limits in DRIFT_BOUNDS)))
def test_no_drifting_neighbours_break_the_bound(weighting, parameters):
    assert_within_bound(weighting, drift_pair(np.array(parameters), weighting.penalty))


@settings(max_examples=200)
@given(weightings, st.sampled_from(CASES), st.integers(0, 1000))
def test_no_awkward_neighbours_break_the_bound(weighting, case, seed):
    assert_within_bound(weighting, awkward_pair(case, np.random.default_rng(seed)))


@settings(max_examples=400)
@given(
    st.sampled_from(["entropy", "quadratic", "mmd"]),
    st.sampled_from([1, 1.01, 2, 50]),
    st.sampled_from([0, 0.3, 0.5, 1]),
    st.sampled_from(CASES),
    st.sampled_from([1, 2, 7, 60, 400]),
    st.integers(0, 1000),
)
def test_the_solver_is_exact_at_the_least_penalty(method, cap, mix, case, n, seed):
    records = awkward_pair(case, np.random.default_rng(seed))[0]
    phi, arm = records.phi[-n:], records.arm[-n:]
    w = stable_weights(phi, arm, method, 1e-4, cap, mix, bandwidth=1).values
    kernel = np.exp(-(cdist(phi, phi) ** 2) / 2) if method == "mmd" else phi @ phi.T
    scores = -(mix * arm * (kernel @ (w * arm)) + (1 - mix) * kernel @ (w - 1)) / (n * 1e-4)
    optimal = np.exp(scores.clip(max=50)) if method == "entropy" else 1 + scores
    np.testing.assert_allclose(w, optimal.clip(0, cap), atol=1e-7)


def test_entropy_weights_between_arms_average_at_most_one(records):
    # The sharp bound at κ = 1 rests on this.
    phi, arm = records
    for rows in (phi, phi[:, 1:], np.abs(phi)):
        assert stable_weights(rows, arm, "entropy", 1e-4, cap=10, mix=1).values.mean() <= 1


def test_settings_that_void_the_bound_are_refused(records):
    phi, arm = records
    with pytest.raises(InputError, match="penalty"):
        stable_weights(phi, arm, penalty=1e-5)
    with pytest.raises(InputError, match="norm at most 1"):
        stable_weights(3 * phi, arm)
    with pytest.raises(InputError, match="exact_limit"):
        stable_weights(phi, arm, "mmd", exact_limit=10**6)
