#!/usr/bin/env bats
# Every example runs as it is printed, on inputs with the names that it uses.
# shellcheck disable=SC2016 # the mocks expand their own arguments

load lib/helpers

# mock NAME COMMAND: stands in for another project's program.
mock() {
    printf '#!/bin/sh\n%s\n' "$2" >"mocks/$1"
    chmod +x "mocks/$1"
}

setup_file() {
    mkdir "$BATS_FILE_TMPDIR/inputs" && cd "$BATS_FILE_TMPDIR/inputs" || return
    mkdir -p logdir dump nights mocks rocprof data/profiles/job
    cp "$SAMPLE" logdir/cpu.xplane.pb.gz
    synth kernels.chain >logdir/kernels.xplane.pb
    synth allocations.xla >logdir/memory.xplane.pb
    synth communication.four_ranks 150,300,500,900 >logdir/ranks.xplane.pb
    cat logdir/ranks.xplane.pb <(zcat "$SAMPLE") | tee new.pb big.xplane.pb >p.xplane.pb
    for copy in old new data/profiles/job/1; do
        cp -r logdir "$copy"
    done
    touch -d yesterday data/profiles/job/1/*
    profile-archive data/profiles srv/www/profiles
    xplane2msgpack logdir | tee s.mp nights/1.mp nights/2.mp >base.mp
    zcat "$ROOT/tests/data/sample/transformer.hlo.txt.gz" >dump/module_0.cpu_after_optimizations.txt
    cp "$ROOT/tests/data/hlo/collectives.hlo" dump/module_1.cpu_after_optimizations.txt
    for rank in 0 1; do
        synth communication.job_rank "$rank" '[call(t, 900 - 800 * r) for t in T[:9]]' |
            gzip >"rank$rank.json.gz"
    done
    synth traces.training | gzip >trace.json.gz
    synth logs.plain '50 + i / 10' >memory.csv
    synth logs.ranks 4 nccl >events.jsonl
    synth kernels.ncu wide >ncu.csv
    synth vendors.loop >report.sqlite
    synth vendors.kernel_trace >rocprof/9_kernel_trace.csv
    synth snapshots.step >snapshot.pickle
    synth snapshots.packed_arrays 1 >step1.prof
    synth snapshots.packed_arrays 9 >step9.prof
    synth snapshots.torch_log >job.log
    synth logs.nvidia >mocks/smi.csv
    mock nvidia-smi 'cat mocks/smi.csv'
    mock python 'cp -rT old "$2" && echo "$*" >>trained'
}

setup() {
    cp -a "$BATS_FILE_TMPDIR/inputs/." "$BATS_TEST_TMPDIR" && cd "$BATS_TEST_TMPDIR" || return
    cp -a data/profiles/job/1 data/profiles/job/2
    PATH=$PWD/mocks:$PATH
}

@test "the twenty one-liners of profpipe(7), and the pipe that opens it" {
    check examples "$ROOT" 21 "$ROOT/man/profpipe.7"
}

@test "the other man pages" {
    check examples "$ROOT" 40 "$ROOT"/man/*.1 "$ROOT"/man/profpipe-*.7
}

@test "the README, and the tutorial with its recordings mocked" {
    cp "${SAMPLE%/*}/devices.tsv" .
    check examples "$ROOT" 15 "$ROOT/README.md" "$ROOT/docs/tutorial.md"
}

@test "every --help" {
    names=("$BUILD"/bin/*)
    check examples "$ROOT" "${#names[@]}" "${names[@]##*/}"
}

@test "the gate for CI passes a run like its baseline, and fails a slower one" {
    synth archives.steps 1000 >same.pb
    synth archives.steps 1100 >slower.pb
    any2msgpack same.pb | profile-diff --summary >baseline.mp
    "$ROOT/pipelines/ci-gate.sh" same.pb baseline.mp
    run -3 "$ROOT/pipelines/ci-gate.sh" slower.pb baseline.mp
    grep -F 'step time rose 9.9%' diff.html
    [[ ${lines[0]} == 'critical  the gate of 5% tripped'* ]]
    run -1 "$ROOT/pipelines/ci-gate.sh" absent.pb baseline.mp
}

@test "the crontab" {
    rm -r srv
    sh -c "$(sed -n 's|^17 \* \* \* \* ||; T; s| /| |g; p' "$ROOT/pipelines/crontab.example")"
    grep -F job/1, srv/www/profiles/index.csv
}
