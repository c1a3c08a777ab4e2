#!/usr/bin/env bats
# critical-path, what-if and diagnose.

load lib/helpers

@test "the path of a loop by hand: input, its copy, two kernels, and the call that waits" {
    synth loops.by_hand >t.json
    has_rows 'trace2msgpack t.json | critical-path' step,start_us,time_us,name,cause critical_path <<END
1,0,1000,load,input
1,1000,10,aten::mm,launch
1,1010,5,(launch delay),launch
1,1015,600,aten::mm,compute
1,1615,1,(between kernels),compute
1,1616,380,aten::relu,compute
1,1996,4,cudaStreamSynchronize,launch
END
    has_rows 'trace2msgpack t.json | critical-path' cause,time_us,step_pct <<END
input,1000,50
compute,981,49.05
launch,19,0.95
END
}

@test "what-if: changes apply together, and another path may become the longest" {
    synth loops.by_hand | trace2msgpack >s.mp
    has_rows 'what-if s.mp' step_us,new_step_us,saving_us,cause <<<2000,2000,0,input
    has_rows 'what-if --without Input s.mp' new_step_us,saving_pct,cause <<<1000,50,compute
    has_rows 'what-if --speed-up name~gemm:2 s.mp' saving_us <<<300
    has_rows 'what-if --speed-up "op = aten::mm : 0.5x" s.mp' saving_us <<<-600
    has_rows 'what-if --speed-up op=load:4 --speed-up category=gemm:2 --speed-up "dur_us=600:3" s.mp' saving_us <<<1250
    # The second launch ends at 1030, so its kernel cannot follow the first at once.
    has_rows 'what-if --speed-up name~gemm:600 s.mp' saving_us <<<581
}

@test "what-if names a mistake, and warns of a condition that fits nothing" {
    synth loops.by_hand | trace2msgpack >s.mp
    fails 2 "there is no cause 'io'; choose one of compute," 'what-if --without io s.mp | report-csv; exit 2'
    for word in gemm name~gemm name~gemm:0 name~gemm:fast; do
        pipe "what-if --speed-up $word s.mp"
        [ "$status" -eq 2 ]
        says 'a condition, a colon and how many times as fast'
    done
    pipe 'what-if --speed-up nmae~gemm:2 s.mp'
    [ "$status" -eq 2 ]
    says "there is no field 'nmae'"
    has_rows 'what-if --speed-up name~conv:2 s.mp' saving_us <<<0
    says 'fits nothing'
}

@test "a report opens with the step, its budget and the entries; and memory follows" {
    synth loops.by_hand >t.json
    synth logs.plain '50 + i / 100' 1000 10 >memory.csv
    COLUMNS=200 profile-report t.json memory.csv -o report >out
    sed -n '3,6p' out | diff - <(printf '%s\n' 'A step takes 2 ms on one GPU (1 step).' \
        'input 50%   compute 49%   launch 1%' '' '1. Save 1 ms (50%): the GPU waits for input, in load (data.py:7).')
    grep -F num_workers out
    sed 1,8d out | grep '^\(warning\|critical\) .*leaks]$'
    gives 'cut -d, -f1 report/diagnosis.csv' <<<$'cause\ninput'
    [ "$(grep -c ',\(timeline\|roofline\|advice\|utilisation\|averages\),$' report/findings.csv)" -eq 0 ]
}

@test "FLOPs over a step give its share of the peak; and one past the peak is not given" {
    # 2 x 1000^3 FLOPs in 2 ms are 1 TFLOP/s.
    synth loops.by_hand shapes | trace2msgpack >s.mp
    has_rows 'diagnose --peak-tflops 4 --peak-gbytes 1000 s.mp' tflops_per_s,mfu_pct,hfu_pct overview <<<1,25,25
    has_rows 'diagnose --peak-tflops 0.5 --peak-gbytes 1000 s.mp' tflops_per_s,mfu_pct overview <<<1,
    # At half of 20 TFLOP/s, it would take 200 us of its 600.
    has_rows 'diagnose --peak-tflops 20 --peak-gbytes 1000 s.mp' cause,subject,saving_us <<<$'input,load,1000\ncompute,aten::mm,400'
}

@test "msgpack2trace marks the path, and the trace is read back as it was" {
    synth loops.by_hand | trace2msgpack | critical-path | msgpack2trace >marked.json
    gives "jq -c '[.traceEvents[] | select(.cat == \"critical_path\")] | [length, .[3].ts, .[3].dur, .[3].args.cause]' marked.json" \
        <<<'[7,1015,600,"compute"]'
    has_rows 'trace2msgpack marked.json | critical-path' time_us <<<$'1000\n981\n19'
}

@test "an input with no times has no path, and says so" {
    printf 'time_s,used_bytes\n1,10\n2,20\n' | telemetry2msgpack >s.mp
    for program in critical-path what-if diagnose; do
        gives "$program s.mp | report-csv | wc -l" <<<1
        says 'no critical path'
    done
}

@test "the archive's index opens with the latest run's diagnosis" {
    mkdir -p runs/job/1
    synth loops.by_hand >runs/job/1/rank0.pt.trace.json
    profile-archive --settle 0 runs site
    grep -F 'job/1: A step takes 2 ms' site/index.html
    grep -F 'Save 1 ms (50%): the GPU waits for input' site/index.html
}

@test "simulated: one fault is named first, with its rank, its span and its saving" {
    check diagnosis_properties one_fault
}

@test "simulated: two faults at once" {
    check diagnosis_properties two_faults
}

@test "simulated: decoys, and healthy loops" {
    check diagnosis_properties decoys
}

@test "simulated: faster and slower kernels" {
    check diagnosis_properties speed_ups
}

@test "simulated: damaged traces" {
    check diagnosis_properties damage
}

@test "the corpus's planted faults" {
    needs_corpus
    check diagnosis_answers planted_pytorch "$CORPUS"
    check diagnosis_answers planted_jax "$CORPUS"
}

@test "every real profile has a sound path, and those with one stream agree with a walk by others" {
    needs_corpus
    check diagnosis_answers real "$CORPUS"
    check diagnosis_answers walks "$CORPUS"
}

@test "real profiles open with what is known to be wrong" {
    needs_corpus
    check diagnosis_answers openings "$CORPUS"
}

@test "with no device, a span that loads a batch is input, though it holds ops" {
    jq -n '{traceEvents: [range(4) as $i | ($i * 1000) as $t |
        ["ProfilerStep#\($i)", "user_annotation", 0, 1000], ["load_batch", "user_annotation", 1, 600],
        ["aten::to", "cpu_op", 590, 5], ["aten::mm", "cpu_op", 602, 397] |
        {ph: "X", name: .[0], cat: .[1], ts: ($t + .[2]), dur: .[3], pid: 1, tid: 1}]}' >trace.json
    has_rows 'trace2msgpack trace.json | diagnose' cause,subject <<<input,load_batch
}
