# Names to ask for: a part of the study, a stage, or one scenario.

TARGETS = {
    **{part: [computed(part), published(part)] for part in PARTS},
    "report": rules.all.input,
    "data": [path for scenario in PLAN.scenarios for path in scenario.data],
    "tuning": [path for scenario in PLAN.scenarios for path in scenario.tuning],
    "fits": PLAN.outputs("balance", "privacy"),
    "export": f"{PLAN.folder}/replications.parquet",
    **{
        scenario.name: [*scenario.outputs, f"{PLAN.folder}/scenarios/{scenario.name}"]
        for scenario in PLAN.scenarios
    },
}


for target, files in TARGETS.items():

    rule:
        name:
            target
        input:
            files,


rule prune:
    log:
        "results/logs/prune.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m equipoise.study.prune 2>&1 | tee {log:q}"
