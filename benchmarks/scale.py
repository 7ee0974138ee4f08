"""Time and peak memory of each feature, at one size and at ten times that size."""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy.special import expit
from tqdm import tqdm

import equipoise
from benchmarks.record import record, seconds

Work = Callable[[], Any]


def simulate(n: int, columns: int, intercept: float = 0.0) -> pd.DataFrame:
    rng = np.random.default_rng(2)
    x = rng.normal(size=(columns, n))
    d = rng.random(n) < expit(intercept + 0.4 * x[0] - 0.3 * x[1])
    table = pd.DataFrame(x.T, columns=[f"x{at}" for at in range(columns)], copy=False)
    return table.assign(d=1 * d, y=x[0] + d * x[1] + rng.normal(size=n))


def effect(n: int, columns: int = 80, intercept: float = 0.0, **settings: Any) -> Work:
    table, estimate = simulate(n, columns, intercept), equipoise.estimate_effect
    return lambda: estimate(table, "y", "d", **settings).estimates


def rule(n: int, columns: int = 20, **settings: Any) -> Work:
    table = simulate(n, columns)
    private = equipoise.PrivateRule(1.0, 1e-8, [(-4, 4)] * columns, (-8, 8), **settings)
    return lambda: private.fit(table.iloc[:, :columns], table["d"], table["y"])


def command(name: str, n: int) -> Work:
    table = simulate(n, 20).round(4).assign(site=np.array(["a", "b", "c"])[np.arange(n) % 3])
    pyarrow.csv.write_csv(pa.Table.from_pandas(table), "data.csv")
    Path("spec.yaml").write_text(
        "epsilon: 1\none_row_per_person: true\nledger: ledger.json\n"
        "treatment: {column: d, treated: 1}\n"
        "outcome: {column: y, range: [-8, 8], larger_is_better: true}\n"
        "covariates:\n  site: {levels: [a, b, c]}\n"
        + "".join(f"  x{at}: {{range: [-4, 4]}}\n" for at in range(20))
    )
    lines = {
        "ledger": "ledger create ledger.json --epsilon 9",
        "estimate": "estimate data.csv --outcome y --treatment d",
        "release": "release data.csv --spec spec.yaml -o rule.json",
        "apply": "apply rule.json data.csv -o new.csv",
    }

    def run(line: str) -> None:
        if line.startswith("release"):
            Path("rule.json").unlink(missing_ok=True)
        subprocess.run(
            [sys.executable, "-m", "equipoise", *line.split()], check=True, capture_output=True
        )

    for earlier in {"release": ["ledger"], "apply": ["ledger", "release"]}.get(name, []):
        run(lines[earlier])
    return partial(run, lines[name])


MILLION = 1_000_000
CASES: dict[str, tuple[Callable[[int], Work], int]] = {
    "estimate_effect, 80 features": (effect, MILLION),
    **{
        f"… {loss} loss": (partial(effect, loss=loss), MILLION)
        for loss in ("entropy", "calibrated", "power")
    },
    "… covariate_normalized": (partial(effect, scheme="covariate_normalized"), MILLION),
    "… 2% treated, λ = 1e-8": (
        partial(effect, intercept=-4, loss="entropy", penalty=1e-8),
        MILLION,
    ),
    "… 5 folds": (partial(effect, folds=5), MILLION),
    "… cross-validated λ": (partial(effect, penalty="cv"), MILLION),
    "… Fourier basis": (partial(effect, columns=5, basis="fourier"), MILLION),
    "… 500 covariates": (partial(effect, columns=500), 100_000),
    "PrivateRule, 20 covariates": (rule, MILLION),
    "… 80 covariates": (partial(rule, columns=80), MILLION),
    **{
        f"… {learner}": (partial(rule, learner=learner), MILLION)
        for learner in ("per_arm", "stagewise", "composition", "dp2erm_huber")
    },
    **{
        f"… dp2erm/{weights}": (partial(rule, learner="dp2erm", weights=weights), MILLION)
        for weights in ("ipw", "entropy", "quadratic", "mmd")
    },
    **{
        f"equipoise {name}, CSV of 23 columns": (partial(command, name), MILLION)
        for name in ("estimate", "release", "apply")
    },
}


def measure(name: str, n: int) -> tuple[float, float]:
    """The best of three times, and peak gigabytes with the input. It needs a fresh process."""
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        elapsed = min(repeat(CASES[name][0](n), repeat=3, number=1))
    who = resource.RUSAGE_CHILDREN if name.startswith("equipoise") else resource.RUSAGE_SELF
    return elapsed, resource.getrusage(who).ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    rows = []
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name, (_, n) in tqdm(CASES.items(), unit="case"):
            small, large = pool.map(measure, [name] * 2, [n // 10, n])
            growth = [f"{more / less:.1f}" for less, more in zip(small, large, strict=True)]
            rows.append([name, f"{n:,}", seconds(large[0]), f"{large[1]:.2f} GB", *growth])
    header = ["Work", "Rows", "Time", "Peak memory", "Time over a tenth's", "Memory over a tenth's"]
    record("scale", header, rows, 1)
