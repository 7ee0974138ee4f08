"""What Snakemake computes again after each kind of edit, and what it leaves."""

import os
import shutil
import signal
import time

import psutil
import pytest
from studies import CONFIG, Study

YAML = "config/config.yaml"
OWN = """
  own:
    study: balance
    design: formula
    n: 100
    covariate_table: people.csv
    covariate_columns: [age]
    propensity: 0.5
    baseline: age
    effect: 1
    population: false
    replications: 2
    methods: {naive: "mine:naive"}
    helpers: [notes.txt]
"""
PLUGIN = """
import pathlib, time

def naive(data, rng, settings):
    while pathlib.Path("hold").exists():
        pathlib.Path("held").touch()
        time.sleep(0.05)
    return data.outcome[data.treatment == 1].mean() - data.outcome[data.treatment == 0].mean()
"""
BALANCE_TABLE = "results/tables/balance.csv"


@pytest.fixture
def study(tmp_path):
    made = Study(tmp_path, CONFIG + OWN)
    made.write("people.csv", "name,age\na,20\nb,35\nc,50\nd,70\n")
    made.write("mine.py", PLUGIN)
    made.write("notes.txt", "one")
    return made


@pytest.fixture(params=[False, pytest.param(True, marks=pytest.mark.slow)])
def computed(request, study):
    """Run with Snakemake's own records deleted each time or, in the slow tests, kept."""

    def run(*targets):
        if not request.param:
            shutil.rmtree(study.folder / ".snakemake", ignore_errors=True)
        return study.computed(*targets)

    return run


def test_config_edits_compute_only_what_is_new(study, computed):
    assert computed("fits", BALANCE_TABLE) == {"effects/fits-0-4", "rules/fits-0-4", "own/fits-0-2"}
    original = study.read(BALANCE_TABLE)

    study.edit(YAML, "replications: 4", "replications: 6")
    study.edit(YAML, "  rules:", "  added: {extends: effects, n: 150, replications: 2}\n  rules:")
    assert computed("fits", BALANCE_TABLE) == {"effects/fits-4-6", "added/fits-0-2"}
    attempted = study.table("balance").groupby("scenario")["attempted"].max()
    assert attempted.to_dict() == {"effects": 6, "added": 2, "own": 2}

    study.edit(YAML, "n: 150", "n: 160")
    study.edit(YAML, "    n: 200\n    penalty: [0.01, 0.1]", "    penalty: [0.1, 1e-2]\n    n: 200")
    assert computed("fits", BALANCE_TABLE) == {"added/fits-0-2"}
    assert set(study.table("balance").query("scenario == 'added'")["n"]) == {160}

    study.write(YAML, CONFIG + OWN)
    assert computed("fits", BALANCE_TABLE) == set()
    assert study.read(BALANCE_TABLE) == original

    study.run("prune")
    kept = [path.parts[-3] for path in study.folder.glob("results/store/*/*/fits-0-*")]
    assert sorted(kept) == ["effects", "own", "rules"]


def test_source_edits_rerun_what_uses_them(study, computed):
    figure = study.folder / "figures/scenarios/own.png"
    computed("fits", "balance")
    drawn = figure.read_bytes()
    study.edit("package/equipoise/style.py", '"font.size": 9', '"font.size": 8')
    assert computed("fits", "balance") == set()
    assert figure.read_bytes() != drawn

    study.edit("package/equipoise/effects/intervals.py", "LEVEL = 0.95", "LEVEL = 0.9")
    assert computed("fits") == {"effects/fits-0-4", "own/fits-0-2"}
    study.edit("package/equipoise/privacy/ball.py", "COLUMN = 50", "COLUMN = 60")
    study.edit("mine.py", "mean() -", "max() -")
    assert computed("fits") == {"rules/fits-0-4", "own/fits-0-2"}
    for name, old, new in [("people.csv", "70", "71"), ("notes.txt", "one", "two")]:
        study.edit(name, old, new)
        assert computed("fits") == {"own/fits-0-2"}


def test_a_queued_job_stops_if_its_source_has_changed(study):
    study.run("--dry-run")
    (folder,) = study.folder.glob("results/store/effects/*")
    study.edit("package/equipoise/balancing/newton.py", "_MAX_STEPS = 500", "_MAX_STEPS = 5")
    output = study.python("equipoise.study.jobs", f"{folder}/fits-0-4.parquet", succeeds=False)
    assert "source changed" in output
    assert not list(folder.glob("*.parquet"))


def test_a_killed_run_resumes_to_the_same_tables_whatever_the_chunks(study):
    study.write("hold", "")
    process = study.start("snakemake", "--cores", "2", BALANCE_TABLE)
    deadline = time.monotonic() + 120
    while not (study.folder / "held").exists():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)
    for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
        if psutil.pid_exists(each.pid):
            os.kill(each.pid, signal.SIGKILL)
    process.communicate()
    (study.folder / "hold").unlink()

    study.run("--unlock")
    study.run(BALANCE_TABLE, "results/tables/privacy.csv")
    resumed = [study.read(f"results/tables/{name}.csv") for name in ("balance", "privacy")]

    shutil.rmtree(study.folder / "results")
    for anchor in ("study: balance", "study: privacy"):
        study.edit(
            YAML, anchor, f"{anchor}\n    chunk_size: 3\n    threads: 2\n    keep_data: true"
        )
    assert "rules/fits-3-4" in study.computed(BALANCE_TABLE, "results/tables/privacy.csv")
    assert [study.read(f"results/tables/{name}.csv") for name in ("balance", "privacy")] == resumed
