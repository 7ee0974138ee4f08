"""The balancing program against cvxpy on the primal."""

import cvxpy as cp
import numpy as np
import pytest

from equipoise.balancing.gram import Gram
from equipoise.balancing.losses import Loss
from equipoise.balancing.program import Program

BASE = 2.0
PRIMAL = {
    "squared": lambda w: cp.sum_squares(w - BASE) / 2,
    "entropy": lambda w: cp.sum(cp.kl_div(w, BASE)),
    "calibrated": lambda w: cp.sum(cp.kl_div(w - 1, BASE - 1)),
    "power": lambda w: cp.sum(2 * (BASE * (w / BASE) ** 1.5 / 1.5 - w)),
}


@pytest.fixture
def program(rng):
    rows = np.column_stack([np.ones(60), rng.normal(size=(60, 4))])
    return Program(Gram(rows, 120), np.array([1, 0.2, -0.1, 0.1, 0]), BASE, free=1, mass=1.0)


@pytest.mark.parametrize("cap", [None, 3.6])
@pytest.mark.parametrize("penalty", [0, 0.01, 1])
@pytest.mark.parametrize("loss", PRIMAL)
def test_weights_solve_the_primal(program, loss, penalty, cap):
    w = cp.Variable(60)
    gap = w @ program.gram.rows / 120 - program.target
    objective, constraints = PRIMAL[loss](w), [gap[0] == 0] if penalty else [gap == 0]
    if penalty:
        objective += 120 * cp.sum_squares(gap[1:]) / (2 * penalty)
    if cap:
        constraints += [w >= 0, w <= cap]
    cp.Problem(cp.Minimize(objective), constraints).solve(cp.SCS, eps=1e-11)

    solved = program.solve(Loss(loss, cap=cap), penalty)
    assert solved.status == "ok"
    assert not cap or penalty or solved.weights.max() == cap
    np.testing.assert_allclose(solved.weights, w.value, atol=1e-6, rtol=0)


@pytest.mark.parametrize("loss", PRIMAL)
def test_imbalance_is_minus_penalty_times_dual(program, loss):
    solved = program.solve(Loss(loss), 0.05)
    gap = solved.weights @ program.gram.rows / 120 - program.target
    np.testing.assert_allclose(gap, -program.penalties(0.05) * solved.dual.coef, atol=1e-9)
    assert np.abs(gap).max() > 1e-3


@pytest.mark.parametrize("loss", ["entropy", "calibrated", "power"])
def test_a_target_outside_the_rows_is_infeasible(program, loss):
    far = Program(program.gram, np.array([1, 9, 0, 0, 0.0]), BASE, free=1, mass=1.0)
    assert far.solve(Loss(loss), 0).status == "infeasible"
    assert far.solve(Loss(loss), 1).status == "ok"


def test_nearly_collinear_columns_are_still_balanced_exactly(rng):
    x = rng.normal(size=(200, 2))
    rows = np.column_stack([np.ones(200), x[:, 0], x[:, 0] + 1e-7 * x[:, 1]])
    target = rng.uniform(0.5, 1.5, 200) @ rows / 200
    weights = Program(Gram(rows, 200), target, 1.0).solve(Loss(), 0).weights
    direct = 1 + np.linalg.lstsq(rows.T / 200, target - rows.mean(axis=0))[0]
    np.testing.assert_allclose(weights, direct, atol=1e-6)
