#!/usr/bin/env bats
# Real profiles and traces, through the programs that follow time.

load lib/helpers

setup() {
    needs_corpus
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$CORPUS"/xplane "$CORPUS"/trace .
}

@test "events, total and busy time of every device" {
    check timelines busy "$CORPUS"
}

@test "compute, communication and copying, where they overlap" {
    check timelines overlap "$CORPUS"
}

@test "a trace and an xplane of one run give the same op times" {
    check timelines same_op_times "$CORPUS"
}

@test "a trace with a dump gives the GEMMs of the xplane" {
    check timelines maxtext_gemms "$CORPUS"
}

@test "no tree loses device time" {
    check timelines trees "$CORPUS"
}

@test "a round trip through jq changes no table" {
    check timelines json_round_trip "$CORPUS"
}

@test "a round trip through a trace keeps the timeline" {
    check timelines trace_round_trip "$CORPUS"
}

@test "the mean busy time, the convolution's kernels and the copies" {
    xplane2msgpack xplane/mi300x_conv_jax06* | gpu-summary >s.mp
    msgpack2json --table averages s.mp | jq -e '.busy_us - 2237.760 | fabs < 0.001'
    gives 'report-csv --table categories --columns category,count s.mp | grep ^co' <<END
convolution,10
copy,53
END
}

@test "a fill within an attention call is attention" {
    gives 'xplane2msgpack xplane/mi355x_* | gpu-summary |
        report-csv --table kernels --columns short_name,category,count | grep fillBuffer' \
        <<<__amd_rocclr_fillBufferAligned,attention_backward,20
}

@test "with no annotation, the steps are the runs of the module" {
    # Its 4,900 events on each GPU are 5 steps, of which the first waits for the others to start.
    gives 'xplane2msgpack xplane/h100_* | gpu-summary |
        report-csv --table steps --top 5 --columns step,events,marks,basis | tail -n +2' <<END
0,980,warm_up,module
1,980,,module
2,980,,module
3,980,,module
4,980,,module
END
    gives 'xplane2msgpack xplane/h100_* | event-filter --steps 3- | gpu-summary |
        report-csv --columns events | uniq | tail -n +2' <<<1960
}

@test "Kineto's device properties give the model" {
    gives 'trace2msgpack trace/{h100_bert,mi300x,v100,a100_ddp}* | roofline |
        report-csv --table roofs --columns model | LC_ALL=C sort -u' <<END
A100-40GB
H100-SXM
MI300X
V100
model
END
}

@test "a TPU's trace has its costs and shapes" {
    trace2msgpack trace/tpu* | hlo-resolve | roofline >s.mp
    gives 'report-csv --columns op,flops,bytes,cost_source s.mp | grep -m1 ^add_bitcast_fusion.63,' \
        <<<add_bitcast_fusion.63,37610848256,54548480,profile
    gives 'report-csv --table hlo --columns op,result s.mp | grep -m1 ^slice.1996,' <<<'slice.1996,s32[1]{0}'
}
