#!/usr/bin/env bash
# One task of a collection array. `python -m collectors submit` fills in the arguments; by hand it is
#
#   sbatch --array=0-127 --mem=1G slurm/collect.sbatch 0 127 1001 ./run python -m collectors.hmmwv +dataset=hmmwv_flat
#                                                      FIRST LAST STRIDE COMMAND...
#
# Task i runs shard FIRST + i, and every STRIDE-th shard after it up to LAST. If the command ends with parts=N, these
# numbers count parts, N to a shard.
#
#SBATCH --cpus-per-task=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@30

set -u
first=$1 last=$2 stride=$3
shift 3
parts=1
[[ ${!#} == parts=* ]] && parts=${!#} && parts=${parts#parts=}

# Site set-up, such as `module load`, goes here.

stop() {
    trap '' USR1 TERM
    kill -TERM $(jobs -p) 2>/dev/null
    wait
    # scancel sends TERM too, but a cancelled job is neither running nor pre-empted.
    job=$(scontrol --oneliner show job "$task")
    if [[ $job == *JobState=RUNNING* || $job == *PreemptTime=[0-9]* ]]; then
        echo "Requeueing $task"
        scontrol requeue "$task"
    fi
    exit 143
}
task=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
trap stop USR1 TERM

status=0
for ((piece = first + SLURM_ARRAY_TASK_ID; piece <= last; piece += stride)); do
    shard=$((piece / parts)) part=
    ((parts > 1)) && part=$((piece % parts))
    echo "Shard $shard${part:+, part $part,} on $HOSTNAME, attempt $((${SLURM_RESTART_COUNT:-0} + 1)), $(date)"
    # In the background, because bash runs a trap only between commands.
    "$@" "shard=$shard" ${part:+"part=$part"} &
    wait $! || status=$?
done
exit $status
