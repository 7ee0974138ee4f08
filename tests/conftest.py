import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import settings
from scipy.special import expit
from threadpoolctl import threadpool_limits

from equipoise.cli import main
from equipoise.designs.rff import Rff
from equipoise.study.datasets import DATASETS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _offline(tmp_path_factory):
    """No test reaches the data's real host or the user's cache."""
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setenv("EQUIPOISE_MIRROR", "offline://nowhere")
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    """A confounded table with an effect that varies."""
    x = rng.normal(size=(400, 3))
    d = (rng.random(400) < expit(0.5 * x[:, 0] - 0.3 * x[:, 1])).astype(int)
    y = x @ [1, 0.5, -1] + d * (1 + x[:, 0]) + rng.normal(size=400)
    return pd.DataFrame(x, columns=["a", "b", "c"]).assign(d=d, y=y)


@pytest.fixture
def rff_table(rng):
    design = Rff()
    sample = design.draw(1200, rng)
    features = pd.DataFrame(design.features(sample.covariates))
    return features.assign(d=sample.treatment.astype(int), y=sample.outcome)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run `equipoise` in an empty folder. Anything but a clean exit is raised."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def benchmark_data():
    folder = Path(os.environ.get("EQUIPOISE_DATA", "absent")).resolve()
    if not all((folder / dataset.file).exists() for dataset in DATASETS.values()):
        pytest.skip("EQUIPOISE_DATA does not hold Twins and IHDP")
    return folder


def pytest_collection_modifyitems(items):
    """The files that run Snakemake take longest, so each worker starts on one."""
    items.sort(key=lambda item: item.path.stem not in ("test_reruns", "test_workflow"))
