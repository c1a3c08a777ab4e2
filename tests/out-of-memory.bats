#!/usr/bin/env bats
# Snapshots of memory, the logs of jobs that ran out of it, and what XLA's programs need.

load lib/helpers

@test "the corpus's snapshots, pprof profiles and logs give its answers" {
    needs_corpus
    for kind in snapshot pprof oom; do
        check format_answers "$kind" "$CORPUS"
    done
}

@test "a snapshot's peak has what was there before, and the user's lines" {
    for make in 'step 2' 'step 5' early; do
        # shellcheck disable=SC2086
        synth snapshots.$make | snapshot2msgpack | alloc-stats >out.mp
        has_rows 'cat out.mp' peak_bytes,earlier_bytes,reserved_bytes,largest_free_block_bytes,allocations,earlier_frees <<<14680064,8388608,14680064,6291456,2,1
        has_rows 'cat out.mp' source,op,bytes at_peak <<END
,(before the profile),6291456
/home/a/torch/model.py:10,mm,4194304
,(before the profile),2097152
/home/a/torch/model.py:20,mm,2097152
END
    done
    has_rows 'cat out.mp' peak_us,allocations_per_s <<<,
    report-folded --table peak_tree out.mp | grep -Fx 'GPU:0 of rank 0;main (train.py:5);forward (model.py:10);mm 4194304'
    [ "$(report-html out.mp | grep -c '<polygon class="layer')" -eq 3 ]
}

@test "wherever a trace begins, the peak is that of the whole history" {
    check memory_properties any_start
}

@test "a pickle that calls, nests or repeats too much, or is cut or foreign, is refused" {
    for case in calling nested repeating step; do
        synth "snapshots.$case" >"$case.pickle"
    done
    head -c 400 step.pickle >cut.pickle
    printf '\200\4]\224.' >list.pickle
    printf '\200\4]r\377\377\377\177.' >memo.pickle
    fails 1 'would import or call' 'snapshot2msgpack calling.pickle | alloc-stats | report-csv'
    fails 1 'nesting passes the limit of 200' 'snapshot2msgpack nested.pickle | report-csv'
    fails 1 'repeats its parts' 'snapshot2msgpack repeating.pickle | report-csv'
    fails 1 'cut short' 'any2msgpack cut.pickle | report-csv'
    fails 1 'no memory snapshot' 'any2msgpack list.pickle | report-csv'
    fails 1 'is damaged' 'any2msgpack memo.pickle | report-csv'
}

@test "of several snapshots, the line that grows is named, in the order of their numbers" {
    for step in 2 10; do
        synth snapshots.packed_arrays "$step" >"step$step.prof"
    done
    has_rows 'snapshot2msgpack step*.prof | leakdetect' series,verdict,source <<<gpu:0,leak,/app/train.py:9
    has_rows 'any2msgpack . | leakdetect' source,growth_bytes growth <<</app/train.py:9,8388608
    pipe 'snapshot2msgpack . | leakdetect --fail-on leak | report-text'
    [ "$status" -eq 3 ]
    grep -F 'train.py:9 (main) grows' out
}

@test "memory that only moves, comes back or is another rank's is no leak" {
    synth snapshots.holding 8 0 >a1.pickle
    synth snapshots.holding 0 8 >a2.pickle
    has_rows 'snapshot2msgpack a?.pickle | leakdetect' verdict <<<no_leak
    synth snapshots.holding 9 8 >a3.pickle
    has_rows 'snapshot2msgpack a?.pickle | leakdetect' verdict <<<inconclusive
    cp a1.pickle rank0.pickle
    cp a3.pickle rank1.pickle
    has_rows 'snapshot2msgpack rank?.pickle | leakdetect' rank,verdict <<<$'0,too_short\n1,too_short'
}

@test "a log gives its failures and nothing else, and a snapshot the same row" {
    columns=rank,device,requested_bytes,capacity_bytes,free_bytes,cause
    synth snapshots.torch_log | oom2msgpack >out.mp
    run ! grep -a -e secret -e 'step 1' out.mp
    has_rows 'alloc-stats out.mp' $columns <<<5,1,2147483648,85899345920,1073741824,fragmentation
    for filter in alloc-stats all-analyses; do
        $filter out.mp | report-text | grep -F expandable_segments
    done
    synth snapshots.xla_log >xla.log
    has_rows 'oom2msgpack xla.log | alloc-stats' $columns <<<,2,4294967296,10737418240,,too_large
    synth snapshots.tpu_log >tpu.log
    has_rows 'oom2msgpack tpu.log | alloc-stats' $columns <<END
,,20971520,16777216,,too_large
,,1073741824,,2147483648,fragmentation
,,,,,
END
    synth snapshots.refused >refused.pickle
    has_rows 'snapshot2msgpack refused.pickle | alloc-stats' $columns,source oom <<<0,0,7340032,,2097152,fragmentation,/home/a/torch/model.py:30
}

@test "a message may be wrapped, coloured and mixed with others; one that is shortened tells no cause" {
    check memory_properties any_wrapping
    synth snapshots.torch_log | cut -c 1-140 >short.log
    has_rows 'oom2msgpack short.log | alloc-stats' requested_bytes,allocated_bytes,cause <<<2147483648,,
}

@test "a failure is found at the end of a long log, and after readings of memory" {
    mkdir run
    { yes 'step 1' | head -n 90000 && synth snapshots.torch_log; } >run/slurm-1.out
    { seq -f 'time_s=%g used_bytes=5' 30 && synth snapshots.xla_log; } >run/job.log
    has_rows 'any2msgpack run | alloc-stats' cause,file oom <<<$'too_large,run/job.log\nfragmentation,run/slurm-1.out'
}

@test "a program's peak is xprof's, and its buffers add up to it" {
    needs_corpus
    while read -r profile module mib; do
        xplane2msgpack "$CORPUS/xplane/$profile.xplane.pb" | alloc-stats >out.mp
        report-csv --table program_memory --columns module,peak_bytes out.mp >peaks
        report-csv --table program_buffers --columns module,bytes out.mp >buffers
        for file in peaks buffers; do
            [ "$(awk -F, -v m="$module" '$1 == m { s += $2 } END { printf "%.1f", s / 2^20 }' $file)" = "$mib" ]
        done
    done <<END
h100_maxtext_rebuilt jit_train_step 5548.4
mi355x_fused_attention jit_loss_fn 496.5
END
    # Its three inputs of 48, 24 and 24 MiB have gradients of their shapes.
    report-csv --table program_memory --columns module,undonated_bytes out.mp | grep -x jit_loss_fn,$((96 << 20))
}

@test "a dump's live ranges give the peak, with aliases counted once" {
    check memory_properties live_ranges
}

@test "a TPU's peak has what is reserved for the program" {
    needs_corpus
    xplane2msgpack "$CORPUS/xplane/tpu_v6e_offload.xplane.pb" | alloc-stats |
        report-csv --columns peak_bytes | awk 'NR == 2 { printf "%.1f", $1 / 1e9 }' | grep -x 21.5
}
