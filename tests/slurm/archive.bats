#!/usr/bin/env bats
# profile-archive --slurm, on a cluster of one node that this starts on loopback, and stops.

load ../lib/helpers

# waits_for COMMAND...: for up to a minute.
waits_for() {
    for _ in $(seq 300); do
        "$@" && return
        sleep 0.2
    done
    tail -n 20 "$CLUSTER"/*.log
    return 1
}

free_port() {
    "$PYTHON" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# daemon COMMAND...
daemon() {
    "$@" >>"$CLUSTER/${1##*/}.log" 2>&1 3>&- </dev/null &
    echo $! >>"$CLUSTER/pids"
}

setup_file() {
    export CLUSTER=$BATS_FILE_TMPDIR/cluster PATH=$PATH:/usr/sbin
    export SLURM_CONF=$CLUSTER/slurm.conf
    mkdir -p "$CLUSTER"/{state,spool}
    (umask 077 && head -c 128 /dev/urandom >"$CLUSTER/munge.key")
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$CLUSTER/munge.socket
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/spool
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=node Default=YES
END
    daemon munged --foreground --force --key-file="$CLUSTER/munge.key" \
        --socket="$CLUSTER/munge.socket" --pid-file="$CLUSTER/munged.pid" --seed-file="$CLUSTER/seed"
    waits_for test -S "$CLUSTER/munge.socket"
    daemon slurmctld -D
    daemon slurmd -D -N node
    waits_for sh -c 'sinfo --noheader --format=%t | grep -qx idle'
}

teardown_file() {
    scancel --me || true
    for pid in $(tac "$CLUSTER/pids"); do
        kill "$pid" || continue
        wait "$pid" || true
    done
}

is_queue_empty() {
    [ -z "$(squeue --noheader)" ]
}

@test "a job array reports on each run, and a job that waits for it builds the index" {
    for run in 'a b' "\$(touch x)" -c bad; do
        mkdir -p "runs/job/$run"
        cp "$SAMPLE" "runs/job/$run/"
    done
    echo junk >runs/job/bad/transformer.xplane.pb.gz

    pipe 'profile-archive --settle 0 --slurm runs "out %j" -- --hold'
    [ "$status" -eq 0 ]
    is_silent
    gives 'squeue --noheader --array --format=%E | cut -d: -f1 | sort | uniq -c | xargs' <<<'4 (null) 1 afterany'

    # While those wait, another pass adds none.
    profile-archive --settle 0 --slurm runs 'out %j'
    [ "$(squeue --noheader --array | wc -l)" -eq 5 ]

    scontrol release "$(squeue --noheader --format=%F | sort -u | paste -sd,)"
    waits_for is_queue_empty
    gives "cut -d, -f1,3 'out %j/index.csv' | LC_ALL=C sort" <<'END'
job/$(touch x),ok
job/-c,ok
job/a b,ok
job/bad,failed
run,status
END
    grep -F 'profile-archive: job/bad: ' 'out %j/slurm.log'
    [ "$(find 'out %j' -name report.html | wc -l)" -eq 3 ]

    pipe 'profile-archive --settle 0 --slurm runs "out %j"'
    [ "$status" -eq 0 ]
    is_queue_empty
}
