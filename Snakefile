# Equipoise: `snakemake --cores N` runs config/config.yaml, and `--configfile` lays another over it.
from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"


rule all:
    input:
        # The chunks are named here too, or committed tables would hide that they are missing.
        PLAN.outputs("balance", "privacy"),
        PLAN.audits,
        [published(part) for part in PARTS],
        f"{PLAN.folder}/report.html",
    default_target: True


include: "workflow/rules/fits.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/targets.smk"


onstart:
    clear_old_scenarios(PLAN)


onsuccess:
    warn_of_missing_data()
