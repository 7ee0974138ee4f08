import os
import sys
from pathlib import Path

from equipoise.errors import InputError
from equipoise.report import catalogue
from equipoise.study.manifest import STORE, Needs, Plan, Task
from equipoise.study.prune import clear_old_scenarios

PARTS = ("balance", "privacy", "audit")
ENVIRONMENT = "../envs/shell.yaml"


def load_plan():
    """Plan once, in the main process. A compute node reads the result, and needs no network."""
    if not workflow.is_main_process:
        return Plan.read(os.environ["EQUIPOISE_PLAN"])
    from equipoise.study.plan import make_plan

    given = workflow.config_settings
    try:
        plan = make_plan(Path(workflow.basedir), given.configfiles, given.config)
    except InputError as error:
        sys.exit(f"Error: {error}")
    os.environ["EQUIPOISE_PLAN"] = plan.path
    return plan


def warn_of_missing_data():
    for reason in PLAN.not_run:
        logger.warning(reason)


def need(resource):
    """What the plan gives the jobs of a hashed folder, and as much again on each retry."""
    return lambda wildcards, attempt: attempt * getattr(Needs.read(wildcards.task), resource)


def task_threads(wildcards):
    return Needs.read(wildcards.task).threads


def growing(amount):
    return lambda wildcards, attempt: attempt * amount


def datasets_of(wildcards):
    return [ancient(path) for path in Task.read(wildcards.task).datasets]


def stored_data(wildcards):
    kept = Needs.read(wildcards.task).keep_data
    return [ancient(f"{wildcards.task}/data-{wildcards.span}.npz")] if kept else []


def tuned_settings(wildcards):
    tuned = Task.read(wildcards.task).study == "privacy"
    return [ancient(f"{wildcards.task}/tuning.json")] if tuned else []


def computed(part):
    return PLAN.audits if part == "audit" else PLAN.outputs(part)


def published(part):
    return [*catalogue.tables(PLAN, part), *plotted(part)]


def plotted(part):
    """With a mark, since a study without scenarios has no figures but may have old ones to clear."""
    return [*catalogue.figures(PLAN, part), f"{PLAN.folder}/logs/plot_{part}.done"]


PLAN = load_plan()
warn_of_missing_data()


envvars:
    "EQUIPOISE_PLAN",


wildcard_constraints:
    task=rf"{STORE}/[^/]+/[0-9a-f]+",
    span=r"\d+-\d+",
    scenario=r"[\w-]+",
