# plan.json is an input throughout, so a change to the list of scenarios or to a plot is noticed.

LOGS = f"{PLAN.folder}/logs"


for part in PARTS:

    rule:
        name:
            f"summarise_{part}"
        input:
            plan=PLAN.path,
            results=computed(part),
        output:
            catalogue.tables(PLAN, part),
        log:
            f"{LOGS}/summarise_{part}.log",
        priority: 3
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=growing(PLAN.summary_mem_mb),
            runtime=growing(PLAN.summary_runtime),
        params:
            part=part,
            python=sys.executable,
        shell:
            "{params.python:q} -m equipoise.report.jobs {input.plan:q} summarise {params.part} 2>&1 | tee {log:q}"

    rule:
        name:
            f"plot_{part}"
        input:
            plan=PLAN.path,
            tables=catalogue.tables(PLAN, part),
        output:
            figures=plotted(part)[:-1],
            mark=touch(plotted(part)[-1]),
        log:
            f"{LOGS}/plot_{part}.log",
        priority: 3
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=growing(1500),
            runtime=growing(PLAN.summary_runtime),
        params:
            part=part,
            python=sys.executable,
        shell:
            "{params.python:q} -m equipoise.report.jobs {input.plan:q} plot {params.part} 2>&1 | tee {log:q}"


rule judge_claims:
    input:
        plan=PLAN.path,
        results=PLAN.outputs("balance", "privacy"),
    output:
        catalogue.tables(PLAN, "claims"),
    log:
        f"{LOGS}/judge_claims.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(PLAN.summary_mem_mb),
        runtime=growing(PLAN.summary_runtime),
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m equipoise.report.jobs {input.plan:q} claims 2>&1 | tee {log:q}"


rule write_report:
    input:
        plan=PLAN.path,
        parts=[published(part) for part in PARTS],
        claims=catalogue.tables(PLAN, "claims"),
    output:
        f"{PLAN.folder}/report.html",
    log:
        f"{LOGS}/write_report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(PLAN.summary_runtime),
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m equipoise.report.jobs {input.plan:q} report {output:q} 2>&1 | tee {log:q}"


rule summarise_scenario:
    input:
        plan=PLAN.path,
        results=lambda wildcards: PLAN.scenario(wildcards.scenario).outputs,
    output:
        directory(f"{PLAN.folder}/scenarios/{{scenario}}"),
    log:
        f"{LOGS}/summarise_scenario/{{scenario}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(PLAN.summary_mem_mb),
        runtime=growing(PLAN.summary_runtime),
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m equipoise.report.jobs {input.plan:q} scenario {wildcards.scenario} 2>&1 | tee {log:q}"


rule export_rows:
    input:
        plan=PLAN.path,
        results=PLAN.outputs("balance", "privacy"),
    output:
        f"{PLAN.folder}/replications.{{format,parquet|csv}}",
    log:
        f"{LOGS}/export_rows-{{format}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(2 * PLAN.summary_mem_mb),
        runtime=growing(PLAN.summary_runtime),
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m equipoise.report.jobs {input.plan:q} export {output:q} 2>&1 | tee {log:q}"
