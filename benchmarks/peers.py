"""Our public interface against each peer: same inputs, one thread, and answers compared."""

import warnings
from collections.abc import Callable, Iterator
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

import empirical_calibration
import genriesz
import numpy as np
import osqp
import pandas as pd
from diffprivlib.models import LinearRegression
from genriesz.utils import kfold_splits
from scipy import sparse
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import equipoise
from benchmarks.record import record, seconds
from equipoise.designs.rff import Rff
from equipoise.designs.rules import Rules

ROUNDS = 15
PENALTIES = (0.01, 0.1)


class Race(NamedTuple):
    """`gap` measures how far apart the two answers are, and must stay within `allowed`."""

    work: str
    peer: str
    target: int
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    allowed: float
    gap: Callable[[Any, Any], float] = lambda ours, theirs: np.abs(np.subtract(ours, theirs)).max()


def riesz(loss: str, folds: int, target: int) -> Race:
    design = Rff()
    sample = design.draw(1200, np.random.default_rng(1))
    features = design.features(sample.covariates)
    table = pd.DataFrame(features).assign(d=1 * sample.treatment, y=sample.outcome)
    regressors, labels = np.column_stack([sample.treatment, features]), np.empty(1200, dtype=int)
    for number, fold in enumerate(kfold_splits(1200, folds=5, random_state=0)):
        labels[fold.test] = number
    names, squared = ("ra", "rw", "arw"), loss == "squared"

    def ours() -> Any:
        path = equipoise.effect_path(
            table,
            "y",
            "d",
            penalties=PENALTIES,
            loss=loss,
            folds=labels if folds > 1 else 1,
            base_weights="zero",
            standardize=False,
        )
        return [fit.estimates.to_numpy()[:3, 0] for fit in path]

    def theirs(penalty: float) -> Any:
        linear = genriesz.CallableBasis(lambda z: np.insert(np.atleast_2d(z), 0, 1.0, axis=1))
        fit = genriesz.grr_ate(
            X=regressors,
            Y=sample.outcome,
            basis=genriesz.TreatmentInteractionBasis(base_basis=linear),
            generator=genriesz.SquaredGenerator()
            if squared
            else genriesz.UKLGenerator(1.0, branch_fn=lambda x: int(x[0] == 1)),
            # Its squared loss is α², twice ours.
            riesz_lam=penalty / 2 if squared else penalty,
            outcome_lam=0.01,
            cross_fit=folds > 1,
            estimators=names,
        )
        return [fit.estimates[name].estimate for name in names]

    work = f"rff replication, {loss} loss" + (f", {folds} folds" if folds > 1 else "")
    return Race(work, "genriesz", target, ours, lambda: list(map(theirs, PENALTIES)), 1e-3)


def entropy_balancing() -> Race:
    rng = np.random.default_rng(1)
    controls, treated = rng.normal(size=(100_000, 30)), rng.normal(0.1, 1, (1000, 30))
    table = pd.DataFrame(np.vstack([controls, treated]))
    table = table.assign(d=table.index >= len(controls), y=rng.normal(size=len(table)))

    def ours() -> Any:
        fit = equipoise.estimate_effect(
            table, "y", "d", estimand="att", loss="entropy", standardize=False
        )
        return fit.weights[: len(controls)] * (len(controls) / len(table))

    def theirs() -> Any:
        objective = empirical_calibration.Objective.ENTROPY
        weights, _ = empirical_calibration.calibrate(controls, treated, objective=objective)
        return weights * len(controls)

    return Race("entropy balancing, 100,000 × 30", "empirical_calibration", 5, ours, theirs, 1e-5)


def kernel_weights(n: int) -> Race:
    x, treated = Rules("linear").draw(n, np.random.default_rng(1))[:2]
    penalty, cap, bandwidth = 0.01, 2.0, 10**0.5

    def theirs() -> Any:
        kernel = np.exp(cdist(x, x, "sqeuclidean") / (-2 * bandwidth**2)) / (n * penalty)
        # At κ = 1/2 the kernel drops out between the arms, and OSQP is given that sparsity.
        quadratic = np.triu(kernel * (treated[:, None] == treated)) + np.eye(n)
        problem = osqp.OSQP()
        problem.setup(
            sparse.csc_matrix(quadratic),
            -1 - kernel.sum(axis=1) / 2,
            sparse.identity(n, format="csc"),
            np.zeros(n),
            np.full(n, cap),
            eps_abs=1e-8,
            eps_rel=1e-8,
            verbose=False,
        )
        return problem.solve().x

    def ours() -> Any:
        return equipoise.stable_weights(x, treated, "mmd", penalty, cap, bandwidth=bandwidth).values

    return Race(f"exact mmd weights, n = {n:,}", "OSQP", 5, ours, theirs, 1e-5)


def private_rules(learner: str) -> Race:
    rng = np.random.default_rng(1)
    train, test = (Rules("linear").draw(10_000, rng) for _ in range(2))
    (x, treated, y), epsilons = train[:3], np.logspace(-2, 4, 13)

    def ours() -> Any:
        box = {"covariate_bounds": [(-1, 1)] * 10, "outcome_bounds": (-10, 10)}
        return equipoise.rule_path(x, treated, y, epsilons=epsilons, learner=learner, **box)

    def theirs() -> Any:
        arms = [(x[arm], y[arm]) for arm in (~treated, treated)]
        box = {"bounds_X": (-1, 1), "bounds_y": (-10, 10)}
        return [[LinearRegression(epsilon=e, **box).fit(*arm) for arm in arms] for e in epsilons]

    def disagreement(rules: Any, models: Any) -> float:
        control, drug = (model.predict(test.covariates) for model in models[-1])
        return float(np.mean(rules[-1].predict(test.covariates) != (drug > control)))

    work = f"{learner} rule at 13 values of ε, n = 10,000"
    return Race(work, "diffprivlib", 8, ours, theirs, 0.05, disagreement)


def races() -> Iterator[Race]:
    yield from (riesz("squared", 1, 10), riesz("calibrated", 1, 15), riesz("squared", 5, 10))
    yield entropy_balancing()
    yield from map(kernel_weights, (400, 2000))
    yield from map(private_rules, ("dp2erm", "per_arm", "orthogonal"))


def run(race: Race) -> list[str]:
    gap = race.gap(race.ours(), race.theirs())
    if not gap <= race.allowed:
        raise SystemExit(f"{race.work}: the answers differ by {gap:.3g}")
    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for taken, work in zip(times, (race.theirs, race.ours), strict=True):
            work()  # Each side is timed warm, as it would be in a loop over replications.
            start = perf_counter()
            work()
            taken.append(perf_counter() - start)
    theirs, ours = map(median, times)
    speed = [seconds(theirs), seconds(ours), f"{theirs / ours:.1f}", str(race.target)]
    return [race.work, race.peer, *speed, f"{gap:.1g}"]


if __name__ == "__main__":
    warnings.simplefilter("ignore", (DeprecationWarning, PendingDeprecationWarning))
    with threadpool_limits(1):
        rows = [run(race) for race in tqdm(list(races()), unit="race")]
    header = ["Work", "Peer", "Peer's time", "Ours", "Times faster", "Target", "Gap in answers"]
    record("peers", header, rows, 2)
