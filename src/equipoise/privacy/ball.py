"""Many small quadratic programs on ℓ1 balls, solved exactly and together."""

import numpy as np

from equipoise.arrays import Array

_STEPS_PER_COLUMN = 50


def minimise_on_ball(hessians: Array, linear: Array, radii: Array) -> Array:
    """For each problem, the θ with ‖θ‖₁ ≤ radius that minimises θᵀAθ/2 − q·θ.

    A primal active-set method. Each step finds the minimum on one face (a support with its
    signs), walks toward it as far as the signs allow, and then changes the face. The objective
    falls from one face's minimum to the next, so no face comes twice.
    """
    solution = np.linalg.solve(hessians, linear[..., None])[..., 0]
    unsolved = np.flatnonzero(np.abs(solution).sum(axis=1) > radii)
    signs = np.sign(solution[unsolved])
    solution[unsolved] = 0.0
    for _ in range(_STEPS_PER_COLUMN * linear.shape[1]):
        if not len(unsolved):
            break
        hessian, q, point = hessians[unsolved], linear[unsolved], solution[unsolved]
        goal, multiplier = _face_minimum(hessian, q, signs, radii[unsolved])
        crossing = signs * goal < 0
        reach = np.where(crossing, point / np.where(crossing, point - goal, 1.0), 1.0)
        length = reach.min(axis=1, keepdims=True)
        leaving = crossing & (reach <= length)
        point = np.where(leaving, 0.0, point + length * (goal - point))
        solution[unsolved] = point

        pull = q - (hessian @ point[..., None])[..., 0]
        slack = 1e-12 * np.abs(q).max(axis=1, keepdims=True)
        arrived = ~crossing.any(axis=1, keepdims=True)
        entering = arrived & (signs == 0) & (np.abs(pull) > multiplier + slack)
        signs = np.where(entering, np.sign(pull), np.where(leaving, 0.0, signs))
        moving = (leaving | entering).any(axis=1)
        unsolved, signs = unsolved[moving], signs[moving]
    return solution


def _face_minimum(hessian: Array, linear: Array, signs: Array, radii: Array) -> tuple[Array, Array]:
    """Minimise over the support subject to signs·θ ≤ radius. Also return that multiplier."""
    support = signs != 0
    system = np.where(support[:, :, None] & support[:, None, :], hessian, np.eye(signs.shape[1]))
    solved = np.linalg.solve(system, np.stack([linear * support, signs], axis=2))
    free, push = solved[..., 0], solved[..., 1]
    multiplier = np.zeros((len(radii), 1))
    # Twice, since the first pass loses digits when the free minimum lies far outside the ball.
    for _ in range(2):
        excess = (signs * free).sum(axis=1) - radii
        step = (excess / np.maximum((signs * push).sum(axis=1), 1e-300))[:, None]
        step = np.maximum(step, -multiplier)
        free, multiplier = free - step * push, multiplier + step
    return free, multiplier
