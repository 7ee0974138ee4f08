# Everything here lands in a folder whose name is a hash of its settings and its source.
# Inputs are ancient because that hash, not a file's age, says when a result is outdated.


rule fetch_dataset:
    output:
        f"{STORE}/datasets/{{file}}",
    log:
        "results/logs/fetch_dataset/{file}.log",
    localrule: True
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m equipoise.study.jobs {output:q} {threads} 2>&1 | tee {log:q}"


rule generate_data:
    input:
        datasets=datasets_of,
    output:
        "{task}/data-{span}.npz",
    log:
        "{task}/logs/data-{span}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: task_threads
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m equipoise.study.jobs {output:q} {threads} 2>&1 | tee {log:q}"


rule tune_learners:
    input:
        datasets=datasets_of,
    output:
        "{task}/tuning.json",
    log:
        "{task}/logs/tuning.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: task_threads
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m equipoise.study.jobs {output:q} {threads} 2>&1 | tee {log:q}"


rule fit_chunk:
    input:
        datasets=datasets_of,
        data=stored_data,
        settings=tuned_settings,
    output:
        "{task}/fits-{span}.parquet",
    log:
        "{task}/logs/fits-{span}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: task_threads
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m equipoise.study.jobs {output:q} {threads} {input.data:q} 2>&1 | tee {log:q}"


rule run_audit:
    output:
        "{task}/audit-{kind}.json",
    log:
        "{task}/logs/audit-{kind}.log",
    conda:
        ENVIRONMENT
    threads: task_threads
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m equipoise.study.jobs {output:q} {threads} 2>&1 | tee {log:q}"
