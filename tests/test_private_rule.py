import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from scipy.special import expit

from equipoise import InputError, PrivateRule, rule_path
from equipoise.designs.rules import Rules
from equipoise.privacy.learners import LEARNERS, PRIVATE_LEARNERS

BOX = {"covariate_bounds": [(-1, 1)] * 10, "outcome_bounds": (-10, 10)}
every_learner = pytest.mark.parametrize("learner", PRIVATE_LEARNERS)
both_guarantees = pytest.mark.parametrize("delta", [0, 1e-5])


@pytest.fixture
def data(rng):
    return Rules("linear").draw(500, rng)[:3]


@every_learner
def test_a_large_budget_finds_the_best_rule(rng, learner):
    train, test = (Rules("linear").draw(10_000, rng) for _ in range(2))
    rule = PrivateRule(1e5, learner=learner, random_state=0, **BOX).fit(*train[:3])
    assert np.mean(rule.predict(test.covariates) == (test.mu1 > test.mu0)) > 0.95


@both_guarantees
def test_the_defaults_do_well_on_a_skewed_table_in_its_own_units(rng, delta):
    latent = rng.normal(size=(20_000, 3)) + rng.normal(size=(20_000, 1))
    x = np.column_stack([np.exp(10 + 0.4 * latent[:, 0]), 45 + 9 * latent[:, 1], latent[:, 2] > 1])
    effect = 0.4 * (x[:, 1] - 45) - (x[:, 0] - 25_000) / 4000 + 3 * x[:, 2]
    treated = rng.random(20_000) < expit(-1.5 + 0.4 * latent[:, 1])
    outcome = 120 + 0.3 * x[:, 1] + treated * effect + rng.normal(0, 5, 20_000)
    bounds = [(0, 200_000), (0, 110), (0, 1)]
    rules = [PrivateRule(1.0, delta, bounds, (50, 250), random_state=seed) for seed in range(5)]
    decisions = [rule.fit(x, treated, outcome).predict(x) for rule in rules]
    assert np.mean(np.array(decisions) == (effect > 0)) > 0.9


def spoiled(x, treated, outcome):
    n = len(x)
    yield x, np.zeros(n), outcome
    yield x, x[:, 0] > 0, outcome
    yield np.zeros_like(x), treated, np.zeros(n)
    yield np.full_like(x, np.nan), treated, outcome
    yield x, np.full(n, np.nan), np.full(n, np.nan)
    yield x * 1e308, treated * 7, np.where(treated, np.inf, -np.inf)
    yield x[:, [0] * 10], treated, outcome
    yield x[:1], treated[:1], outcome[:1]


@every_learner
@both_guarantees
@pytest.mark.parametrize("epsilon", [0.01, 1e6])
def test_no_values_cause_an_error_or_a_warning(data, learner, delta, epsilon):
    choices = LEARNERS[learner].weights if learner == "dp2erm" else ["auto"]
    for records in spoiled(*(column[:150] for column in data)):
        for weights in choices:
            with warnings.catch_warnings(action="error"):
                rule = PrivateRule(epsilon, delta, learner=learner, weights=weights, **BOX)
                assert np.isfinite(rule.fit(*records).coef_).all()


@every_learner
def test_neighbours_leave_the_same_object_apart_from_the_coefficients(data, learner):
    x, treated, outcome = (column.astype(float) for column in data)
    first = PrivateRule(learner=learner, **BOX).fit(x, treated, outcome)
    x[0], treated[0], outcome[0] = 1e9, np.nan, -1e9
    second = PrivateRule(learner=learner, **BOX).fit(x, treated, outcome)
    del first.coef_, second.coef_
    assert pickle.dumps(first) == pickle.dumps(second)


@every_learner
def test_a_record_without_an_outcome_counts_for_nothing(data, learner):
    x, treated, outcome = (column.astype(float) for column in data)
    outcome[0] = np.nan
    first = PrivateRule(learner=learner, random_state=0, **BOX).fit(x, treated, outcome).coef_
    x[0], treated[0] = -x[0], 1 - treated[0]
    second = PrivateRule(learner=learner, random_state=0, **BOX).fit(x, treated, outcome).coef_
    np.testing.assert_allclose(first, second, atol=1e-9)


def test_only_unseeded_noise_is_for_release(data):
    fresh = [PrivateRule(**BOX).fit(*data) for _ in range(2)]
    seeded = [PrivateRule(random_state=1, **BOX).fit(*data) for _ in range(2)]
    assert not np.allclose(fresh[0].coef_, fresh[1].coef_)
    np.testing.assert_array_equal(seeded[0].coef_, seeded[1].coef_)
    assert fresh[0].certificate_["for_release"]
    assert not seeded[0].certificate_["for_release"]
    assert "Not for release" in seeded[0].certificate_["statement"]


@every_learner
def test_a_path_is_its_single_fits_and_is_not_for_release(data, learner):
    options = {"learner": learner, "random_state": 3, **BOX}
    path = rule_path(*data, epsilons=[0.1, 1, 100], **options)
    for epsilon, rule in zip([0.1, 1, 100], path, strict=True):
        single = PrivateRule(epsilon, **options).fit(*data)
        np.testing.assert_allclose(rule.coef_, single.coef_, atol=1e-8)
    assert not rule_path(*data, epsilons=[1], **BOX)[0].certificate_["for_release"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariate_bounds": None}, "never read from the records"),
        ({"outcome_bounds": (1, 1)}, "outcome_bounds"),
        ({"epsilon": 0}, "epsilon"),
        ({"epsilon": np.inf}, "epsilon"),
        ({"delta": 1}, "delta"),
        ({"learner": "nonprivate"}, "adds noise"),
        ({"learner": "tenth_of_noise"}, "unknown learner"),
        ({"settings": {"fault": "no_ridge"}}, "unknown setting"),
        ({"covariate_bounds": [(-1, 1)]}, "has 1 columns"),
    ],
)
def test_bad_settings_are_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        PrivateRule(**BOX | options).fit(*data)


def test_the_planted_faults_are_not_even_imported():
    code = "import sys, equipoise.api.release; print(any('audits' in m for m in sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
