#!/usr/bin/env bash
# Runs the quick study on a real one-node SLURM, forces one rule again, and compares the tables
# with a local run's. Needs root, and Debian's slurm-wlm, munge and iproute2.
set -euo pipefail

# SLURM's daemons listen on every interface, so they get a network with only loopback.
if [ "${1:-}" != isolated ]; then
    exec unshare --net bash "$0" isolated
fi
ip link set lo up
ip addr add 127.0.0.2/8 dev lo

work="$(mktemp -d)"
daemons=()
trap 'kill "${daemons[@]}" 2> /dev/null; wait; rm -rf "$work"' EXIT
chmod 755 "$work"
mkdir "$work"/{state,spool,bin}

export SLURM_CONF="$work/slurm.conf"
cat > "$SLURM_CONF" << CONF
ClusterName=equipoise
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=3600
MailProg=/bin/true
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
# The executor plugin drops SLURM_CONF before it calls srun.
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" > "$work/bin/srun"
chmod +x "$work/bin/srun"
export PATH="$work/bin:$PATH"

mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2> "$work/munge.log" &
daemons+=($!)
timeout 30 sh -c "until [ -S '$work/munge.socket' ]; do sleep 0.1; done"
slurmctld -D 2> "$work/slurmctld.log" &
daemons+=($!)
slurmd -D -N localhost 2> "$work/slurmd.log" &
daemons+=($!)
timeout 60 sh -c 'until sinfo --noheader 2> /dev/null | grep -q idle; do sleep 0.5; done'

quick() {
    (cd "$work/$1" && timeout -s KILL 900 snakemake "${@:2}" --configfile config/quick.yaml)
}
# Without slurmdbd there is no sacct to ask for a job's state.
on_cluster() {
    quick cluster --profile workflow/profiles/slurm --retries 0 --slurm-status-command squeue \
        --slurm-init-seconds-before-status-checks 2 "$@"
}
completed() {
    squeue --noheader --states COMPLETED --format %k | grep -c "$1"
}

equipoise init "$work/local"
equipoise init "$work/cluster"
quick local --cores 2
on_cluster
diff -r "$work"/{local,cluster}/results/quick/tables

chunks="$(completed fit_chunk)"
on_cluster --forcerun fit_chunk
test "$(completed fit_chunk)" -eq $((2 * chunks))
diff -r "$work"/{local,cluster}/results/quick/tables

on_cluster rff --jobs 2
cmp "$work"/{local/results/quick/tables,cluster/results/quick/scenarios/rff}/balance.csv
echo "SLURM ran $(completed rule_) jobs, and its tables are identical to the local run's."
