#!/usr/bin/env bats
# Memory outside the allocator: gapclassify and collective-attr.

load lib/helpers

# classifies COLUMNS [OPTIONS] <<EXPECTED, and attributes likewise: from the file log.
classifies() {
    has_rows "telemetry2msgpack log | gapclassify ${2:-}" "$1"
}

attributes() {
    has_rows "telemetry2msgpack log | collective-attr ${2:-}" "$1"
}

@test "the corpus's gaps" {
    needs_corpus
    check memory_answers gaps "$CORPUS"
}

@test "the corpus's attributions, at each sensitivity" {
    needs_corpus
    check memory_answers collectives "$CORPUS"
}

@test "one spike in twenty has a z-score of 19 / sqrt(20), in the innermost phase" {
    synth logs.stormlog >log
    classifies classification,severity,confidence,max_zscore,max_gap_bytes,phase \
        <<<"transient_spike,critical,0.708,4.248529,$((21 << 30)),reduce"
    classifies severity '--zscore 3' <<<warning
    classifies severity '--gap-ratio 0.3' </dev/null
    synth logs.stormlog jsonl 2 >log
    classifies phase <<<'load | reduce (threads overlap)'
}

@test "a drift, and an idle pool, with advice for the framework" {
    synth logs.formula 4 10 '10 + i' >log
    classifies classification,severity,confidence,slope_bytes_per_s,avg_fragmentation_ratio <<END
persistent_drift,critical,1,$((1 << 30)),
fragmentation_like,critical,1,,0.6
END
    telemetry2msgpack log | gapclassify | report-csv | grep -F 'jax.clear_caches()'
    synth logs.formula 6 10 20 stormlog.cuda_tracker >log
    classifies classification,severity,confidence <<<fragmentation_like,warning,0.667
    telemetry2msgpack log | gapclassify | report-csv | grep -F 'torch.cuda.empty_cache()'
}

@test "each source that has no gaps is told what it lacks" {
    synth logs.nvidia >log
    synth allocations.xla >p.pb
    for filter in gapclassify collective-attr; do
        gives "telemetry2msgpack log | $filter | report-csv --columns rank" <<<rank
        says "lacks the allocator's"
        gives "xplane2msgpack p.pb | $filter | report-csv --columns rank" <<<rank
        says "lacks the device's"
    done
}

@test "confidence grows with a marker, and with the ranks that join" {
    synth logs.ranks 4 'NCCL All-Reduce' >log
    attributes rank,start_ns,end_ns,classification,confidence,collective <<END
$(printf '%s,1790000000880000000,1790000001120000000,collective_confident,1,NCCL All-Reduce\n' 0 1 2 3)
END
    # 0.34 + 0.34 / 3 + 0.32
    synth logs.ranks 2 barrier >log
    attributes rank,classification,confidence <<<$'0,collective_likely,0.773\n1,collective_likely,0.773'
    # 0.34 + 0.32 - 0.15
    synth logs.ranks 1 barrier >log
    attributes classification,confidence,synchronized_ranks <<<collective_suspect,0.51,1
    attributes rank '--sensitivity low' </dev/null
    attributes rank '--sensitivity low --min-confidence 0.5' <<<0
    attributes rank '--gap-bytes 6e9 --gap-ratio 0.1' </dev/null
}

@test "a trace's collectives are markers, and its annotations are phases" {
    synth logs.ranks 1 >log
    synth logs.collective_trace >trace.json
    attributes rank </dev/null
    gives '{ trace2msgpack trace.json; telemetry2msgpack log; } | collective-attr |
        report-csv --columns rank,start_ns,end_ns,confidence,collective,phase' <<END
rank,start_ns,end_ns,confidence,collective,phase
0,1790000000870000000,1790000001140000000,0.51,ncclDevKernel_Generic (allreduce),sync_grads
END
    synth logs.collective_trace 3600000 >trace.json
    gives '{ telemetry2msgpack log; trace2msgpack trace.json; } | collective-attr |
        report-csv --columns rank' <<<rank
    says 'check --timezone'
}
