"""The whole study through Snakemake, against its time budgets."""

import os
import resource
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from benchmarks.record import record, seconds
from equipoise.study.jobs import run_job
from equipoise.study.manifest import Plan
from equipoise.study.template import write_study


def snakemake(words: str, fresh: bool = True) -> tuple[float, float]:
    """Seconds on the clock, and seconds of CPU."""
    if fresh:
        shutil.rmtree("results", ignore_errors=True)
    print(f"snakemake {words}", file=sys.stderr)
    start, used = perf_counter(), _children_cpu()
    command = [sys.executable, "-m", "snakemake", *words.split()]
    subprocess.run(command, check=True, capture_output=True)
    return perf_counter() - start, _children_cpu() - used


def numerical_seconds() -> float:
    plan = Plan.read("results/plan.json")
    start = process_time()
    for scenario in plan.scenarios:
        for output in [*scenario.data, *scenario.tuning]:
            run_job(Path(output), 1, None)
        for at, chunk in enumerate(scenario.chunks):
            run_job(Path(chunk), 1, Path(scenario.data[at]) if scenario.data else None)
    for output in plan.audits:
        run_job(Path(output), 1, None)
    return process_time() - start


def aggregation(replications: int) -> float:
    Path("many.yaml").write_text(
        f"scenarios: {{rff: {{n: 300, replications: {replications}, chunk_size: 500,"
        " penalty: [0, 0.01, 0.1], keep_data: false}}"
    )
    snakemake("fits --cores 2 --configfile many.yaml")
    return snakemake("summarise_balance --cores 1 --configfile many.yaml", fresh=False)[0]


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    if "EQUIPOISE_DATA" in os.environ:
        os.environ["EQUIPOISE_DATA"] = str(Path(os.environ["EQUIPOISE_DATA"]).resolve())
    with TemporaryDirectory() as folder, chdir(folder):
        write_study(Path())
        headline = snakemake("rff twins --cores 2")[0]
        quick = snakemake("--cores 2 --configfile config/quick.yaml")[0]
        many = aggregation(10_000)
        one_core, cpu = snakemake("--cores 1")
        two_cores = snakemake("--cores 2")[0]
        idle = snakemake("--cores 2", fresh=False)[0]
        rows = [
            ["the default study, 2 cores", seconds(two_cores), "360 s"],
            ["rff and twins, 2 cores", seconds(headline), "60 s"],
            ["the quick config, 2 cores", seconds(quick), "20 s"],
            ["a run with nothing to do", seconds(idle), "4 s"],
            ["summarising 10,000 replications of 9 fits", seconds(many), "seconds"],
            ["2 cores against 1", f"{one_core / two_cores:.2f} times", "1.7 times"],
            ["numerical work's share of CPU time", f"{numerical_seconds() / cpu:.0%}", "70%"],
        ]
    record("study", ["Run", "Measured", "Target"], rows, 1)
