# Snakemake picks this up by itself.
scheduler: greedy
rerun-incomplete: true
# Settings and source are hashed into each result's path, so no other trigger is needed.
rerun-triggers: mtime
