# Starts profile-archive's workers, with GNU parallel or Slurm.
# Usage: sh dispatch.sh ACTION COUNT PROGRAM OUT STATE JOBS SSHLOGIN [OPTION]...
# STATE is OUT/.state, encoded so that it is safe in any shell. Descriptor 3 may be the pass's lock.
# shellcheck shell=sh
set -u

action=$1 count=$2 program=$3 out=$4 state=$5 jobs=$6 sshlogin=$7
shift 7

MOST_TASKS_AT_ONCE=16
LONGEST_SLURM_ARRAY=100

# Cron's PATH may have little in it.
PATH=${PATH:-/usr/bin}:/usr/bin:/bin
export PATH

# Left to itself, nproc obeys the limits that are set for training.
cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)

fail() {
    echo "profile-archive: $1" >&2
    exit 1
}

# Each line is the numbers of the first task of a batch and of the last.
print_batches() {
    size=$((count / (8 * cores) + 1))
    size=$((size < MOST_TASKS_AT_ONCE ? size : MOST_TASKS_AT_ONCE))
    for first in $(seq 1 "$size" "$count"); do
        echo "$first-$((first + size - 1))"
    done
}

spread() {
    if parallel --version 2>/dev/null | grep -q '^GNU parallel'; then
        # Its own count of the cores complains where there is no /sys.
        [ -n "$jobs$sshlogin$*" ] || jobs=$cores
        # Killed as it starts, parallel leaves children that sleep for hours. So this shell holds
        # the lock in its place.
        print_batches | HOME=${HOME:-$out/.state} SHELL=/bin/sh parallel --will-cite --quote \
            ${jobs:+--jobs "$jobs"} ${sshlogin:+--sshlogin "$sshlogin"} "$@" \
            "$program" --work "$state" "$action" 3>&-
    elif [ -n "$sshlogin$*" ]; then
        fail "those options need GNU parallel; install it"
    else
        "$program" --work "$state" "$action" "1-$count"
    fi
    # What the workers left undone is found by its results.
    exit 0
}

submit() {
    count=$((count < LONGEST_SLURM_ARRAY ? count : LONGEST_SLURM_ARRAY))
    job=$out/.state/job
    # Slurm would expand any % in the log's path, so the job opens that itself.
    printf '#!/bin/sh\nexec "$@" >>slurm.log 2>&1\n' >"$job" || exit 1
    set -- --parsable --job-name=profile-archive --chdir="$out" --output=/dev/null "$@"
    array=$(sbatch "$@" --array="1-$count" "$job" "$program" --share "$state" "$count") ||
        fail "cannot submit the job array"
    printf '%s' "${array%%;*}" >"$out/.state/slurm"
    last=$(sbatch "$@" --dependency="afterany:${array%%;*}" "$job" "$program" --finish "$state") ||
        fail "cannot submit the job that builds the index"
    printf ',%s' "${last%%;*}" >>"$out/.state/slurm"
}

case $action in
queued) squeue --noheader --jobs="$(cat -- "$out/.state/slurm")" 2>/dev/null | grep -q . ;;
submit) submit "$@" ;;
*) spread "$@" ;;
esac
