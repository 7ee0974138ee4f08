# snakemake --profile workflow/profiles/slurm
executor: slurm
jobs: 100
# Each retry asks for as much memory and time again.
retries: 2
latency-wait: 60
# Most clusters also want these:
# default-resources:
#   slurm_account: your-account
#   slurm_partition: your-partition
