"""The estimators against their formulas, their identities and their invariances."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from equipoise import InputError, effect_path, estimate_effect
from equipoise.balancing.losses import LOSSES
from equipoise.designs.rff import Rff
from equipoise.effects.problem import EffectProblem
from equipoise.effects.representer import CV_PENALTIES
from equipoise.effects.schemes import SCHEMES, Balancing

every_scheme = pytest.mark.parametrize("scheme", SCHEMES)
every_loss = pytest.mark.parametrize("loss", LOSSES)


def fit(table, **settings):
    return estimate_effect(table, "y", "d", **{"standardize": False} | settings)


def estimates(table, **settings):
    return fit(table, **settings).estimates["estimate"]


def arrays(table):
    h = np.column_stack([np.ones(len(table)), table[["a", "b", "c"]]])
    return h, table["d"].to_numpy(), table["y"].to_numpy()


def plain_representer(h, d, scheme, penalty):
    """α(h, d) for squared loss, straight from the program's definition."""
    free = {"covariate": [0], "covariate_normalized": [0, 1], "regressor": [0, 4]}[scheme]
    share = d.mean()

    def rows(h, d):
        d = (d + np.zeros(len(h)))[:, None]
        return {
            "covariate": (2 * d - 1) * h,
            "covariate_normalized": np.hstack([d, 1 - d, (2 * d - 1) * h[:, 1:]]),
            "regressor": np.hstack([d * h, (1 - d) * h]),
        }[scheme]

    def base(d):
        return d / share + (1 - d) / (1 - share)

    target = {
        "covariate": np.zeros(4),
        "covariate_normalized": np.array([1, 1, 0, 0, 0]),
        "regressor": np.tile(h.mean(axis=0), 2),
    }[scheme]
    g, penalties = rows(h, d), np.full(len(target), float(penalty))
    penalties[free] = 0
    beta = np.linalg.solve(g.T @ g / len(h) + np.diag(penalties), target - base(d) @ g / len(h))
    return lambda h, d: (2 * d - 1) * (base(d) + rows(h, d) @ beta)


def plain_ridge(h, d, y):
    penalty = np.diag([0, 0.01, 0.01, 0.01]) * len(h)
    arms = [(h[d == arm], y[d == arm]) for arm in (0, 1)]
    return np.array([np.linalg.solve(x.T @ x + penalty, x.T @ v) for x, v in arms])


@every_scheme
@pytest.mark.parametrize("penalty", [0, 0.1])
@pytest.mark.parametrize("folds", [1, 3])
def test_estimates_match_a_plain_implementation(table, scheme, penalty, folds):
    h, d, y = arrays(table)
    labels = np.arange(len(y)) % folds
    alpha, moved, gamma = np.empty(len(y)), np.empty(len(y)), np.empty((2, len(y)))
    for fold in range(folds):
        test = labels == fold
        train = ~test if folds > 1 else test
        representer = plain_representer(h[train], d[train], scheme, penalty)
        alpha[test] = representer(h[test], d[test])
        moved[test] = representer(h[test], 1) - representer(h[test], 0)
        gamma[:, test] = plain_ridge(h[train], d[train], y[train]) @ h[test].T
    ra, residual = np.mean(gamma[1] - gamma[0]), y - np.where(d, gamma[1], gamma[0])
    expected = [ra, np.mean(alpha * y), ra + np.mean(alpha * residual)]
    expected.append(ra + alpha @ residual / (alpha @ alpha) * moved.mean())

    found = fit(table, scheme=scheme, penalty=penalty, folds=labels if folds > 1 else 1)
    np.testing.assert_allclose(found.estimates["estimate"], expected, atol=1e-9)
    np.testing.assert_allclose(found.weights, (2 * d - 1) * alpha, atol=1e-9)
    np.testing.assert_allclose(found.balance["covariate_after"], alpha @ h[:, 1:] / 400, atol=1e-9)
    treated_gap = (alpha * d - 1) @ h[:, 1:] / 400
    np.testing.assert_allclose(found.balance["treated_after"], treated_gap, atol=1e-9)


@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_exact_balance_is_interacted_least_squares_with_hc2_errors(table, estimand):
    h, d, y = arrays(table)
    x = h[:, 1:] - h[d >= (estimand == "att"), 1:].mean(axis=0)
    ols = sm.OLS(y, np.column_stack([d, h[:, 0], x, d[:, None] * x])).fit(cov_type="HC2")
    found = fit(table, estimand=estimand, target="sample").estimates.loc[["rw", "arw", "tmle"]]
    np.testing.assert_allclose(found["estimate"], ols.params[0], rtol=1e-9)
    np.testing.assert_allclose(found["se"], ols.bse[0], rtol=1e-9)


@every_scheme
@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_the_neyman_error_is_the_sum_of_its_parts(rng, scheme, estimand):
    design = Rff(effect_shift=1)
    sample = design.draw(600, rng)
    problem = EffectProblem(design.features(sample.covariates), sample.treatment, sample.outcome)
    (found,) = problem.path(Balancing(estimand, scheme), [0.01])
    for name, parts in found.error_parts(np.array([sample.mu0, sample.mu1])).items():
        error = found.estimates("sample")[name].estimate - sample.effect(estimand)
        assert sum(parts) == pytest.approx(error, abs=1e-12)


@every_scheme
@every_loss
@pytest.mark.parametrize("penalty", [0, 0.1])
def test_reordering_columns_changes_no_weight(table, scheme, loss, penalty):
    settings = {"scheme": scheme, "loss": loss, "penalty": penalty}
    reordered = fit(table[["c", "y", "a", "d", "b"]], **settings)
    np.testing.assert_allclose(reordered.weights, fit(table, **settings).weights, atol=1e-8)


@every_scheme
@every_loss
@pytest.mark.parametrize(
    "change", [{"e": lambda t: t["a"]}, {"e": 3.0}, {"e": 0.0}, {"b": lambda t: 1e6 * t["b"]}]
)
def test_redundant_or_rescaled_columns_change_no_exact_weight(table, scheme, loss, change):
    changed = fit(table.assign(**change), scheme=scheme, loss=loss)
    expected = fit(table, scheme=scheme, loss=loss).weights
    np.testing.assert_allclose(changed.weights, expected, atol=1e-7)


@every_scheme
@every_loss
@pytest.mark.parametrize("folds", [1, 4])
def test_swapping_the_arms_negates_the_ate(table, scheme, loss, folds):
    settings = {"scheme": scheme, "loss": loss, "penalty": 0.01, "folds": folds}
    swapped = estimates(table.assign(d=1 - table["d"]), **settings)
    np.testing.assert_allclose(swapped, -estimates(table, **settings), atol=1e-8)


@every_scheme
@every_loss
def test_shifting_the_outcome_changes_nothing(table, scheme, loss):
    settings = {"scheme": scheme, "loss": loss, "penalty": 0.01}
    shifted = fit(table.assign(y=table["y"] + 1000), **settings).estimates
    np.testing.assert_allclose(shifted, fit(table, **settings).estimates, atol=1e-7)


def test_for_the_att_every_scheme_is_the_same(table):
    weights = [fit(table, estimand="att", scheme=name, penalty=0.1).weights for name in SCHEMES]
    np.testing.assert_array_equal(weights[0], weights[1])
    np.testing.assert_array_equal(weights[0], weights[2])
    np.testing.assert_allclose(weights[0][table["d"] == 1], 1 / table["d"].mean())


@every_scheme
@pytest.mark.parametrize("loss", ["entropy", "calibrated", "power"])
@pytest.mark.parametrize("folds", [1, 5])
def test_disjoint_arms_get_a_status_and_no_number(table, scheme, loss, folds):
    disjoint = table.assign(d=(table["a"] > 0).astype(int))
    found = fit(disjoint, scheme=scheme, loss=loss, folds=folds, strict=False)
    assert found.status in ("infeasible", "vanished")
    assert np.isnan(found.weights).all()
    assert found.estimates.loc[["rw", "arw", "tmle"]].isna().all(axis=None)


@every_scheme
def test_cross_fitted_calibrated_weights_never_overflow_into_an_estimate(rff_table, scheme):
    found = fit(rff_table, scheme=scheme, loss="calibrated", folds=5, strict=False)
    arw = found.estimates.loc["arw", "estimate"]
    assert abs(arw) < 1e4 if found.status == "ok" else np.isnan(arw)


@every_loss
def test_a_path_is_its_single_fits(table, loss):
    penalties = [0.1, 0, "cv", 0.01]
    path = effect_path(table, "y", "d", penalties=penalties, loss=loss, standardize=False)
    for penalty, found in zip(penalties, path, strict=True):
        single = fit(table, loss=loss, penalty=penalty)
        np.testing.assert_allclose(found.estimates, single.estimates, atol=1e-8)


def test_cross_validation_picks_the_least_held_out_riesz_loss(rff_table):
    features, d = rff_table.iloc[:, :80].to_numpy(), rff_table["d"].to_numpy() == 1

    def loss(penalty):
        problem = EffectProblem(features, d, np.zeros(1200), folds=5)
        (found,) = problem.path(Balancing(), [penalty])
        return np.mean(found.weights**2) - 2 * found._representer.by_arm.sum(axis=0).mean()

    chosen = fit(rff_table, penalty="cv").penalty
    assert chosen == min(CV_PENALTIES, key=loss)
    assert CV_PENALTIES[0] < chosen < CV_PENALTIES[-1]


def test_any_regressor_can_be_the_outcome_model(table):
    linear = fit(table, outcome_model=LinearRegression(), folds=4)
    ridge = fit(table, outcome_penalty=0, folds=4)
    np.testing.assert_allclose(linear.estimates["estimate"], ridge.estimates["estimate"])
    assert np.isnan(linear.estimates.loc["ra", "se"])


def test_an_interpolating_outcome_model_does_not_shrink_the_interval(table):
    tree = fit(table, outcome_model=DecisionTreeRegressor(random_state=0), target="sample")
    assert tree.estimates.loc["arw", "se"] > 0.9 * fit(table, target="sample").estimates.se["arw"]


def test_the_polynomial_basis_balances_products(table):
    weights, d = fit(table, basis="polynomial").weights, table["d"]
    product = table["a"] * table["b"]
    assert np.mean(weights * d * product) == pytest.approx(product.mean(), abs=1e-9)


def test_the_fourier_basis_learns_a_curve(rng):
    x = rng.normal(size=3000)
    d = rng.random(3000) < 0.3 + 0.4 * (np.abs(x) < 0.7)
    curved = pd.DataFrame({"x": x, "d": d, "y": 3 * np.cos(2 * x) + d})
    assert abs(estimates(curved)["arw"] - 1) > 0.5
    assert abs(estimates(curved, basis="fourier", features=40, penalty=1e-9)["arw"] - 1) < 0.02


def test_textbook_covariate_balancing_with_squared_loss_is_refused(table):
    with pytest.raises(InputError, match="every weight to 0"):
        fit(table, scheme="covariate", base_weights="zero")
