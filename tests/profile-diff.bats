#!/usr/bin/env bats
# Comparing runs, and the gate.

load lib/helpers

# runs BASE NEW [ARGUMENT]...: each formula gives the (op, microseconds) of step i.
runs() {
    synth runs.steps "$1" "${@:3}" >base
    synth runs.steps "$2" "${@:3}" >new
}

# shows COLUMNS [TABLE [OPTIONS]] <<EXPECTED
shows() {
    has_rows "profile-diff ${3:-} base <new" "$1" "${2:-}"
}

# gate STATUS [ARGUMENTS]: leaves the findings in the file out.
gate() {
    pipe "profile-diff ${2:---fail-on 5% base} <new |
        report-csv --table findings --columns text --raw"
    cat out err
    [ "$status" -eq "$1" ]
}

first_finding_is() {
    [ "$(sed -n '2{s/^"//; s/"$//; p}' out)" = "$1" ]
}

# programs 'OP, OP...' 'OP, OP...': each op is "name opcode scope elements microseconds".
programs() {
    local ops
    IFS=, read -ra ops <<<"${1//$'\n'/}"
    synth runs.program "${ops[@]}" | xplane2msgpack >base
    IFS=, read -ra ops <<<"$2"
    synth runs.program "${ops[@]}" | xplane2msgpack >new
}

@test "a wider layer trips the gate, and is named" {
    needs_corpus
    xplane2msgpack "$CORPUS/cpu/train_mlp/host.xplane.pb" >base
    xplane2msgpack "$CORPUS/cpu/train_mlp_wide/host.xplane.pb" >new
    gate 3
    sed -n 2p out | grep 'the gate of 5% tripped: step time rose .*layer2'
    profile-diff base <new | report-csv --top 3 --columns verdict,shapes_changed,scope >rows
    [ "$(grep -c '^slower,yes,.*layer2' rows)" -eq 3 ]
    gate 0 '--fail-on 5 new'
}

@test "ops match across versions of JAX, on one device and on eight" {
    needs_corpus
    xplane2msgpack "$CORPUS/xplane/mi300x_conv_jax06.xplane.pb" >base
    xplane2msgpack "$CORPUS/xplane/mi300x_conv_jax08.xplane.pb" >new
    profile-diff base <new |
        report-csv --columns op,base_op,base_calls,new_calls,verdict,shapes_changed >rows
    grep -x cudnn-conv.1,cudnn-conv.1.0,5,40,same,no rows
    [ "$(grep -c ,same,no rows)" -eq 4 ]
    # Its ops are as fast, but its steps are over six times as long.
    gate 3
}

@test "the corpus's stalls trip the gate" {
    needs_corpus
    for pair in stall_base:stall_every_4th nosteps_base:nosteps_3x; do
        trace2msgpack "$CORPUS/faults/gate/${pair%:*}.json" >base
        trace2msgpack "$CORPUS/faults/gate/${pair#*:}.json" >new
        gate 3
    done
}

@test "--by flops names the op that grew, and ignores a noisy machine" {
    needs_corpus
    xplane2msgpack "$CORPUS/planted/jax/regress_base2.xplane.pb.gz" >base
    xplane2msgpack "$CORPUS/planted/jax/regress_base.xplane.pb.gz" >new
    gate 0 '--by flops --fail-on 0 base'
    xplane2msgpack "$CORPUS/planted/jax/regress_new.xplane.pb.gz" >new
    gate 3 '--by flops --fail-on 5% base'
    sed -n 2p out | grep -F probe/dot_general
    # 2 x 1024 x 1024 x 1280, and a fifth more.
    gives 'profile-diff --by flops base <new | report-csv --top 1 --columns base_flops,new_flops' \
        <<<$'base_flops,new_flops\n2684354560,3221225472'
}

@test "equal steps are equal under asynchronous dispatch" {
    needs_corpus
    xplane2msgpack "$CORPUS/planted/jax/healthy_async.xplane.pb.gz" >base
    gives "gpu-summary base | report-csv --table steps --columns events | sed 1d | uniq -c | awk '{ print \$1 }'" <<<12
    # Both take about 31 ms a step.
    xplane2msgpack "$CORPUS/planted/jax/healthy.xplane.pb.gz" >new
    gate 0 '--fail-on 15% base'
}

@test "sums count as well as medians" {
    runs '[("a", 100)]' '[("a", 100), (None, 300 * (i % 4 == 3))]' 12
    gate 3
    first_finding_is 'the gate of 5% tripped: step time rose 75.0%, from 100 us to 175 us'
    synth runs.steps '[("/a", 10)] * 9 + [("/a", 500)]' 10 1 none >base
    synth runs.steps '[("/a", 10)] * 9 + [("/a", 1500)]' 10 1 none >new
    gate 3
}

@test "two stalls in a few steps count, and so do five in a hundred" {
    runs '[("a", 100)]' '[("a", 100), (None, 150 * (i % 4 == 3))]' 8
    gate 3
    first_finding_is 'the gate of 5% tripped: step time rose 37.5%, from 100 us to 138 us'
    runs '[("a", 100)]' '[("a", 100), (None, 300 * (i % 20 == 19))]' 100
    gate 3
}

@test "growth far past the limit needs only a step or two" {
    runs '[("a", 100)]' '[("a", 180)]' 1
    gate 3
    runs '[("a", 100)]' '[("a", 100), (None, 170 * i)]' 2
    gate 3
}

@test "with no steps the profile is one step, whose length alone trips nothing" {
    # Ten rounds have nine gaps between them.
    runs '[("/a", 100), (None, 10)]' '[("/a", 100), (None, 200)]' 10 1 none
    has_rows 'profile-diff --summary <base' steps,step_us,device_us,idle_us <<<,1090,1000,90
    gate 3
    first_finding_is 'the gate of 5% tripped: step time rose 156.9%, from 1.09 ms to 2.8 ms'
    runs '[("/a", 100)]' '[("/a", 190)]' 1 1 none
    gate 3
    for formula in '[("/a", 100), (None, 900)]' '[("/a", 100), (None, 9000 * (i == 0))]'; do
        synth runs.steps "$formula" 2 1 none >base
        synth runs.steps "$formula" 40 1 none >new
        gate 0
        mv base short
        mv new base
        mv short new
        gate 0
    done
}

@test "one slow night among five baselines hides nothing" {
    for time in 99 100 101 102 400; do synth runs.steps "[('a', $time)]" >"$time"; done
    synth runs.steps '[("a", 130)]' >new
    gate 3 '--fail-on 5 99 100 101 102 400'
    cp 102 new
    gate 0 '--fail-on 5 99 100 101 102 400'
}

@test "a trace without HLO matches its profile" {
    needs_corpus
    xplane2msgpack "$CORPUS/xplane/h100_maxtext_rebuilt.xplane.pb" >base
    trace2msgpack "$CORPUS/trace/h100_maxtext_rebuilt.trace.json.gz" >new
    gives 'profile-diff base <new | report-csv --columns verdict,change_pct | sed 1d | sort -u' \
        <<<same,0
}

@test "on real profiles, calls and steps are other filters', and summaries give the same tables" {
    needs_corpus
    check diff_answers corpus "$CORPUS"
}

@test "p-values are those of counting every order" {
    check diff_answers ranks
}

@test "seeded runs: under 1% of unchanged ones trip the gate, and 99% of slower ones" {
    check gate_rates 250
}

@test "the five verdicts, largest effect first" {
    runs '[("a", 100), ("b", 50), ("c", 40), ("d", 10)]' \
        '[("a", 120), ("b", 25), ("c", 41), ("e", 30)]'
    shows op,base_op,base_us,new_us,base_calls,new_calls,change_pct,effect_us,effect_pct,verdict <<END
e,,,30,0,10,,30,15,added
b,b,50,25,10,10,-50,-25,-12.5,faster
a,a,100,120,10,10,20,20,10,slower
d,d,10,,10,0,,-10,-5,removed
c,c,40,41,10,10,2.5,1,0.5,same
END
    shows metric,base,new,change_pct,verdict totals <<END
step_us,200,216,8,slower
device_us,200,216,8,slower
exposed_comm_us,0,0,0,same
idle_us,0,0,0,same
peak_bytes,,,,
ops_us,200,215,7.5,slower
END
    gate 3
    diff -u - out <<END
text
"the gate of 5% tripped: step time rose 8.0%, from 200 us to 216 us, led by e in jit_f"
"device time rose 8.0%, from 200 us to 216 us"
"e in jit_f is new, which adds 30 us to a step"
"a in jit_f has gone from 100 us to 120 us a call, which adds 20 us to a step"
END
    gate 0 '--fail-on 8 --findings 1 base'
    [ "$(grep -c 'which adds' out)" -eq 1 ]
}

@test "a change must be large enough" {
    runs '[("a", 100)]' '[("a", 102)]'
    shows verdict <<<same
    shows verdict diff '--min-change 1%' <<<slower
    gate 3 '--fail-on 1.5% base'
}

@test "a change must stand out from the calls' scatter" {
    runs '[("a", 100 + 10 * i)]' '[("a", 115 + 10 * i)]'
    shows verdict,note <<<'same,within the scatter of the calls'
    shows verdict diff '--alpha 0.5' <<<slower
    gate 0
    says 'step time rose 10.3%, from 145 us to 160 us, but that trips no gate'
}

@test "a slow first step changes nothing, and one outlier is told but trips nothing" {
    runs '[("a", 100)]' '[("a", 100 + 9000 * (i == 0))]'
    gate 0
    is_silent
    runs '[("a", 100), ("b", 10)]' '[("a", 100 + 9000 * (i == 0)), ("b", 10 + 500 * (i == 5))]'
    shows effect_us,verdict <<<$'0,same\n0,same'
    gate 0
    # 500 us more in nine steady steps.
    says 'step time rose 50.5%, from 110 us to 166 us, but that trips no gate'
}

@test "a narrow terminal shows the outcome, and each op's verdict and effect" {
    runs '[("a" * 200, 100), ("b" * 200, 100)]' '[("a" * 200, 104), ("b" * 200, 100)]'
    pipe 'profile-diff --fail-on 5% base <new | COLUMNS=80 report-text'
    tr -s ' \n' ' ' <out | grep -F 'did not trip: step time 204 us (+2.0%), device time 204 us (+2.0%)'
    grep -E '^a+…a+ .* 4.00 µs +slower' out
}

@test "too few calls to tell" {
    runs '[("a", 100)]' '[("a", 140)]' 1
    shows change_pct,p_value,verdict,note <<<'40,,,too few calls to tell'
    gate 0
    says 'too few calls to tell whether 1 of 1 ops changed'
    says 'step time rose 40.0%, from 100 us to 140 us, but that trips no gate'

    # Four a side can give 2 / 70, which one op of two cannot afford.
    runs '[("a", 100), ("b", 100)]' '[("a", 104), ("b", 100)]' 4
    shows verdict,note <<<$',too few calls to tell\nsame,'
}

@test "two steps, of which one is a warm-up, trip nothing against a long run" {
    synth runs.steps '[("a", 100 + i / 10)]' 20 >base
    synth runs.steps '[("a", 104 if i else 130)]' 2 >new
    gate 0
    says 'too few calls to tell'
}

@test "three steps can show a plain change, and no other" {
    runs '[("a", 100 + i)]' '[("a", 150 + i)]' 3
    gate 3
    runs '[("a", 100 + 30 * i)]' '[("a", 150 + 30 * i)]' 3
    gate 0
}

@test "a slow first step does not hide a change in a few steps" {
    # After warm-up the base has 100 to 103, which 3% of its 101.5 moves to a mean of 104.545; the
    # new run has 111.5. Each has squares of 5. So t = 6.955 / sqrt(10 / 12) = 7.619, with 6 degrees
    # of freedom: 0.000266 on two sides, which is then doubled.
    runs '[("a", 99 + i if i else 500)]' '[("a", 109 + i if i else 500)]' 5
    gate 3
    pipe 'profile-diff base <new | report-csv --table totals --columns metric,p_value'
    grep '^step_us,0.00053' out
    gate 0 '--fail-on 5% new'

    # With no marks, five runs of a module give four step times.
    runs '[("a", 100), (None, 10 + i if i else 9000)]' '[("a", 100), (None, 500 + i if i else 9000)]' 5 1 none
    gate 3
    runs '[("a", 100 + i)]' '[("a", 150 + i)]' 2
    gate 3
}

@test "the spread of several baselines sets the noise" {
    for time in 90 100 101 102 110; do synth runs.steps "[('a', $time)]" >"$time"; done
    synth runs.steps '[("a", 120)]' >new
    gate 3 '--fail-on 5 100 101 102'
    gate 0 '--fail-on 5 90 100 110'
    says 'the baselines differ as much'
    # 3 x 10 x sqrt(4 / 3)
    has_rows 'profile-diff 90 100 110 <new' base_us,base_calls,noise_pct,verdict,note \
        <<<'100,30,34.64102,same,within the spread of the baselines'
    gate 3 '--fail-on 5 --sigmas 1 90 100 110'
}

@test "length, devices and a cut step make no difference" {
    synth runs.steps '[("a", 60), ("b", 40), (None, 10)]' 10 1 none >base
    synth runs.steps '[("a", 60), ("b", 40), (None, 10)][: 1 if i == 30 else 3]' 31 4 none >new
    shows op,new_calls,new_calls_per_step,effect_us,verdict <<<$'a,124,1,0,same\nb,120,1,0,same'
    has_rows 'profile-diff --summary <new' steps,step_us,device_us,idle_us <<<30,110,100,10
}

@test "work between steps counts, and work before or after them does not" {
    synth runs.between >base
    has_rows 'profile-diff --summary <base' op,calls,calls_per_step,per_step_us run_ops <<END
between,9,1,20
a,10,1,100
after,1,0,0
before,1,0,0
END
}

@test "a CPU is not averaged with a GPU" {
    synth runs.with_host_op >base
    has_rows 'gpu-summary base' device <<<$'GPU:0\nCPU:0'
    has_rows 'profile-diff --summary <base' device_us <<<100
}

@test "an op with more calls in a step is slower" {
    runs '[("a", 90), ("b", 10)]' '[("a", 90), ("b", 10), ("b", 10)]'
    shows op,change_pct,base_calls_per_step,new_calls_per_step,effect_us,verdict,note <<END
b,0,1,2,10,slower,its calls per step have changed
a,0,1,1,0,same,
END
    gate 3
    runs '[("a", 90), ("b", 10)]' '[("a", 90), ("b", 5), ("b", 5)]'
    shows verdict <<<$'same\nsame'
}

@test "an op that runs once weighs no more in a shorter run" {
    synth runs.steps '[("a", 100)] + [("save", 500)] * (i == 5)' 100 >base
    synth runs.steps '[("a", 100)] + [("save", 500)] * (i == 5)' 10 >new
    shows effect_us,verdict <<<$'0,same\n0,'
    gate 0
}

@test "with no steps, lengths are judged by the calls" {
    synth runs.steps '[("/a", 50), ("/b", 30), ("/c", 20)]' 10 1 none >base
    synth runs.steps '[("/a", 60), ("/b", 30), ("/c", 20)]' 40 2 none >new
    shows op,effect_us,verdict <<<$'a,100,slower\nb,0,same\nc,0,same'
    says 'base: its length is judged by its calls'
    gate 3
    first_finding_is 'the gate of 5% tripped: the time of the ops rose 10.0%, from 1 ms to 1.1 ms, led by a'
    synth runs.steps '[("/a", 50), ("/b", 30), ("/c", 20), ("/c", 20)]' 40 1 none >new
    gate 3
    gate 0 '--fail-on 5 --calls-change 150 base'
}

@test "a call is all of its kernels" {
    runs '[("a/pack", 10), ("a/gemm", 90), ("b", 1)]' \
        '[("a/tune", 5)] * 20 * (i == 4) + [("a/gemm2", 100), ("b", 1)]'
    shows op,base_us,new_us,base_calls,new_calls,kernel_changed,verdict <<END
a,100,100,10,10,yes,same
b,1,1,10,10,no,same
END
}

@test "idle time and exposed communication" {
    runs '[("a", 80), ("/ncclAllReduce", 10), (None, 10)]' \
        '[("a", 78), ("/ncclAllReduce", 12), (None, 30)]'
    gives 'profile-diff base <new | report-csv --table totals --columns metric,base,new,verdict |
        sed -n 2,5p' <<END
step_us,100,120,slower
device_us,90,90,same
exposed_comm_us,10,12,slower
idle_us,10,30,slower
END
    gate 3
    first_finding_is 'the gate of 5% tripped: step time rose 20.0%, from 100 us to 120 us'
}

@test "ops are matched by scope, opcode and shapes, and then in order" {
    programs 'f.1 tanh jit(f)/jit(main)/x 8 50, f.2 tanh jit(f)/jit(main)/x 16 40,
        f.3 tanh y 8 30, f.4 tanh y 8 20, f.5 sine z 8 10' \
        'f.1 tanh jit(f)/x 16 40, f.2 tanh jit(f)/x 8 50, f.9 tanh y 32 33, f.3 tanh y 32 26'
    shows op,base_op,verdict,shapes_changed,kernel_changed <<END
f.5,f.5,removed,,
f.3,f.4,slower,yes,no
f.9,f.3,slower,yes,no
f.2,f.1,same,no,no
f.1,f.2,same,no,no
END
    programs 'f.1 tanh x 8 50' 'f.1 tanh y 8 50'
    shows scope,verdict <<<$'y,added\nx,removed'
}

@test "a wider weight is not matched with a bias that ran before it" {
    programs 'f.1 tanh x 8x8 50, f.2 tanh x 8 2' 'f.1 tanh x 32 2, f.2 tanh x 8x32 200'
    shows op,base_op,effect_us <<<$'f.2,f.1,150\nf.1,f.2,0'
}

@test "a generated kernel's number is ignored, and a library's is not" {
    runs '[("/triton_poi_add_3", 50), ("/sgemm_128", 40)]' \
        '[("/triton_poi_add_7", 50), ("/sgemm_64", 30)]'
    shows op,verdict <<<$'sgemm_128,removed\nsgemm_64,added\ntriton_poi_add_7,same'
}

@test "peak memory trips the gate" {
    synth logs.plain '10 + i % 11' | telemetry2msgpack >base
    synth logs.plain '12 + i % 11' | telemetry2msgpack >new
    gives 'profile-diff --summary <base | report-csv' <<END
steps,step_us,device_us,exposed_comm_us,idle_us,peak_bytes
,,,,,20000000000
END
    gate 3
    first_finding_is 'the gate of 5% tripped: peak memory rose 10.0%, from 20 GB to 22 GB'
    gate 0 '--fail-on 10 base'
    says 'no ops are compared'

    synth runs.steps '[("a", 100)]' | tee -a base >new
    gate 0
    says 'the gate leaves out peak memory, which only one side has'
}

@test "the stream goes on, and a second comparison replaces the first and its gate" {
    runs '[("a", 100)]' '[("a", 200)]'
    gzip base
    gate 3 '--fail-on 5 base.gz'
    has_rows 'profile-diff --fail-on 5 base.gz <new | profile-diff new | roofline' time_us <<<2000
    has_rows 'profile-diff --fail-on 5 base.gz <new | profile-diff new' verdict <<<same
}

@test "a summary is small, drops other tables, and is its own summary" {
    synth runs.steps '[("a", 100 + i % 101)]' 20200 >base
    profile-diff --fail-on 0 <(synth runs.steps '[("a", 1)]') <base | roofline |
        profile-diff --summary >summary
    [ "$(wc -c <summary)" -lt 8000 ]
    gives "msgpack2json summary | grep -o '\"type\":\"[a-z_]*' | cut -d'\"' -f4 | sort -u" <<END
end
header
row
table
table_end
END
    gives 'report-csv --list --columns table summary | grep -v "events\|notes\|findings"' <<END
table
run_totals
run_figures
run_ops
END
    # The median is 150, and that of 1,024 of them has a standard error of 1.6.
    report-csv --table run_ops --columns calls,median_us summary | grep -E '^20200,1(4[6-9]|5[0-4])[.]'
    report-csv --table run_ops summary >ops
    gives 'profile-diff --summary <summary | report-csv --table run_ops' <ops
}

@test "a summary that is written to the manual is read" {
    synth runs.old_summary >base
    synth runs.steps '[("a", 110)]' >new
    shows base_us,new_us,verdict,kernel_changed <<<100,110,slower,no
    gate 3
}

@test "a damaged summary is refused" {
    synth runs.steps '[("a", 100)]' >new
    while IFS='|' read -r fault message; do
        synth runs.old_summary "$fault" >base
        fails 1 "base: the summary$message" 'profile-diff base <new | report-csv'
    done <<END
op["median_us"] = -1| has a bad median_us in table run_ops
op["samples"] = [1] * 101| has a bad samples
op["samples"] = ["x"]| has a bad samples
op["op"] = 7| has a bad op
del op["calls"]| lacks column calls
del tables["run_ops"]| lacks table run_ops
tables["run_totals"] *= 2|'s table run_totals must have one row
END
    synth runs.old_summary >base
    fails 1 'several summaries' 'cat base base | profile-diff new | report-csv'
    fails 1 'both a summary and events' 'cat base new | profile-diff new | report-csv'
}

@test "a cut, failed, empty or idle side never passes the gate" {
    synth runs.steps '[("a", 100)]' >good
    synth runs.steps '[(None, 100)]' >idle
    head -c -5 good >short
    xplane2msgpack absent >failed || true
    : >empty
    fails 1 'short: the stream is cut short' 'profile-diff good short <good | report-csv'
    fails 1 'failed: it is no baseline: xplane2msgpack failed' 'profile-diff failed <good | report-csv'
    fails 1 'empty: ' 'profile-diff empty <good | report-csv'
    fails 1 'cut short' 'profile-diff --summary <short | report-csv'
    fails 1 'idle: the gate cannot be judged' 'profile-diff --fail-on 5 idle <good | report-csv'
    fails 1 'standard input: the gate cannot' 'profile-diff --fail-on 5 good <idle | report-csv'
    has_rows 'profile-diff idle <good' op </dev/null
    says 'idle: no ops are compared'
    has_rows 'profile-diff --summary <idle' steps,device_us <<<,
}

@test "a baseline's losses are told, through its summary too" {
    synth runs.lossy | profile-diff --summary >base
    synth runs.steps '[("a", 100)]' >new
    gate 0
    says 'base: part of this baseline was lost'
}

@test "wrong usage" {
    synth runs.steps '[("a", 100)]' >base
    for arguments in '' '--summary base' '--summary --fail-on 5' '--fail-on -1 base' \
        '--fail-on 5%% base' '--alpha 1 base'; do
        run -2 sh -c "profile-diff $arguments <base >out"
    done
}

@test "a TPU's peak has its program's memory, as in alloc-stats" {
    needs_corpus
    xplane2msgpack "$CORPUS/xplane/tpu_v6e_offload.xplane.pb" >s.mp
    alloc-stats s.mp | report-csv --table allocators --columns peak_bytes --sort peak_bytes --top 1 |
        gives 'profile-diff --summary <s.mp | report-csv --columns peak_bytes'
}
