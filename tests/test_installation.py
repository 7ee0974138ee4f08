"""Installed away from the checkout, the package runs the quick study."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.slow
QUICK = ["snakemake", "--cores", "2", "--configfile", "config/quick.yaml"]


@pytest.fixture
def clone(tmp_path):
    """The last commit."""
    subprocess.check_call(["git", "clone", "-q", Path(__file__).parent.parent, tmp_path / "clone"])
    return tmp_path / "clone"


def assert_quick_study_runs(environment, folder):
    path = f"{environment / 'bin'}{os.pathsep}{os.defpath}"
    subprocess.check_call(QUICK, cwd=folder, env=os.environ | {"PATH": path})
    assert pd.read_csv(folder / "results/quick/tables/balance.csv")["value"].notna().all()
    assert "Verdicts" in (folder / "results/quick/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_init_writes_a_study_that_runs(tmp_path, clone, source):
    subprocess.check_call([sys.executable, "-m", "venv", tmp_path / "venv"])
    pip, requirement = tmp_path / "venv/bin/pip", f"git+{clone.as_uri()}"
    if source == "wheel":
        subprocess.check_call([pip, "wheel", "-q", "--no-deps", "-w", tmp_path, clone])
        (requirement,) = tmp_path.glob("*.whl")
    subprocess.check_call([pip, "install", "-q", requirement])
    shutil.rmtree(clone)
    subprocess.check_call([tmp_path / "venv/bin/equipoise", "init", tmp_path / "study"])
    assert_quick_study_runs(tmp_path / "venv", tmp_path / "study")


def test_the_conda_environment_builds(tmp_path, clone):
    conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if not conda:
        pytest.skip("needs micromamba, mamba or conda")
    create = [conda, "env", "create", "-y", "-q", "-p", tmp_path / "env", "-f", "environment.yml"]
    subprocess.check_call(create, cwd=clone)
    assert_quick_study_runs(tmp_path / "env", clone)
