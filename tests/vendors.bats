#!/usr/bin/env bats
# Nsight Systems and rocprofv3.

load lib/helpers

@test "the corpus's exports of Nsight Systems give its answers" {
    needs_corpus
    check format_answers nsys "$CORPUS"
}

@test "so does rocprofv3's output, in all three forms" {
    needs_corpus
    check format_answers rocprof "$CORPUS"
}

@test "of two ranks, the diagnosis says which waits for which, and NCCL's sizes are known" {
    needs_corpus
    xz -dc "$CORPUS/nsys/ddp-2gpu-nccl.sqlite.xz" | nsys2msgpack >in.mp
    diagnose in.mp | report-csv --table findings >out
    grep -F 'rank 0 waits for rank 1' out
    run ! grep -F 'for input' out
    event-filter 'name~^nccl[AB]' in.mp | msgpack2json >ranges
    for op in AllReduce Broadcast; do
        jq -n --arg name "nccl$op" '[inputs | select(.type == "event" and .name == $name)["In msg nelems"]] | add' ranges >sum
        grep -F "nccl_message_bytes,nccl$op,$(cat sum)" "$CORPUS/expected/formats.csv"
    done
    collective-bw in.mp | report-csv --columns op,size_bytes,group_size | grep -x AllReduce,4718592,2
}

@test "repeated ranges are steps, emit_nvtx gives ops, and numbered spans have one cure" {
    synth vendors.loop >report.sqlite
    nsys2msgpack report.sqlite >in.mp
    has_rows 'roofline in.mp' op,calls,flops <<<aten::mm,6,$((2 * 512 * 256 * 128))
    diagnose in.mp | report-text >out
    grep -F 'A step takes 1 ms on one H100' out
    grep '^1\. Save 600 us .* in save \*\.$' out
}

@test "XLA's ranges name instructions, which a dump costs" {
    synth vendors.xla >report.sqlite
    mkdir dump
    cat >dump/module_0003.jit_f.gpu_after_optimizations.txt <<END
HloModule jit_f
ENTRY main {
  a = f32[64,64] parameter(0)
  ROOT dot.1 = f32[64,64] dot(a, a), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}
END
    has_rows 'nsys2msgpack report.sqlite | hlo-resolve --dump dump | roofline' module,op,flops,time_us <<<jit_f,dot.1,$((2 * 64 ** 3)),40
}

@test "an export keeps its environment to itself, and gets no file beside it" {
    mkdir run
    synth vendors.loop >run/report.sqlite
    "$PYTHON" -c 'import sqlite3; sqlite3.connect("run/report.sqlite").execute("pragma journal_mode = wal")'
    cp run/report.sqlite before
    any2msgpack run >out.mp
    run ! grep -a secret out.mp
    [ "$(ls -A run)" = report.sqlite ]
    cmp before run/report.sqlite
}

@test "a database that is cut, foreign or endless gets one message, and a report its command" {
    for case in loop foreign endless no_work; do
        synth "vendors.$case" >"$case.sqlite"
    done
    head -c 3000 loop.sqlite >cut.sqlite
    echo 'NVIDIA Tegra Profiler Report 2026' >a.nsys-rep
    fails 1 cut.sqlite 'nsys2msgpack cut.sqlite | report-csv'
    fails 1 'neither an export' 'any2msgpack foreign.sqlite | report-csv'
    fails 1 endless.sqlite 'nsys2msgpack endless.sqlite | report-csv'
    fails 1 'nsys export --type sqlite' 'any2msgpack a.nsys-rep | report-csv'
    pipe 'nsys2msgpack no_work.sqlite >/dev/null'
    says 'it holds no GPU work'
}

@test "rocprofv3's tables are joined, for the newest run, to the nanosecond and with grids in blocks" {
    mkdir out.d
    synth vendors.kernel_trace >out.d/9_kernel_trace.csv
    synth vendors.api_trace >out.d/9_hip_api_trace.csv
    for table in kernel hip_api; do
        sed 's/,9000000000/,8000000000/g' out.d/9_${table}_trace.csv >out.d/8_${table}_trace.csv
    done
    for reader in rocprof2msgpack any2msgpack; do
        has_rows "$reader out.d | calltree" path,count,device_us <<END
hipLaunchKernel,8,16.008
hipLaunchKernel;add,8,16.008
END
    done
    rocprof2msgpack out.d | msgpack2json | grep -F '"grid":[4,1,1]'
    sed '$s/"add(float\*, int)"//' out.d/9_kernel_trace.csv >total.csv
    fails 1 'line 9 names no kernel' 'rocprof2msgpack total.csv | report-csv'
    synth vendors.results >results.json
    has_rows 'any2msgpack results.json | roofline' time_us <<<2.001
}

@test "the report and the archive know each new format by its contents" {
    mkdir -p runs/{nsys,rocprof,torch,jax}
    synth vendors.loop >runs/nsys/report.sqlite
    synth vendors.kernel_trace >runs/rocprof/9_kernel_trace.csv
    synth snapshots.step >runs/torch/snapshot.pickle
    synth snapshots.torch_log >runs/torch/slurm-1.out
    synth snapshots.packed_arrays >runs/jax/memory.prof
    profile-report -o report runs/torch
    grep -F fragmentation report/oom.csv
    profile-archive --settle 0 runs site
    [ "$(grep -c ',ok' site/index.csv)" -eq 4 ]
}
