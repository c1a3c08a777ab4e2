#!/usr/bin/env bats
# event-filter, and the ways out of the stream and back: json2msgpack and msgpack2trace.

load lib/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    synth traces.training | trace2msgpack >s.mp
}

# keeps 'ARGUMENTS' STARTS: the events that are kept begin at these times.
keeps() {
    gives "event-filter $1 <s.mp | msgpack2json --table events | jq .start_us | xargs" <<<"$2"
}

@test "conditions on any field, all of which must hold" {
    keeps "'dur_us>50' cat=kernel" 170
    keeps "'dur_us >= 40' 'name~gemm|nccl' device=GPU:0" '10 40 170'
    keeps "correlation_id=4 'device!=GPU:0'" 35
    keeps "'cat!~kernel|runtime|annotation|cpu_op' 'dur_us<=20'" 70
    keeps "device= 'name~Step'" '0 100'
}

@test "conditions and files may be mixed" {
    gives 'event-filter s.mp name=orphan_12 s.mp | report-csv --columns dur_us | tail -n +2 | xargs' <<<'10.000 10.000'
}

@test "a window keeps what overlaps it" {
    keeps '--from 60 --to 170.001 cat=kernel' '40 170'
}

@test "--steps keeps the work that those steps launched, and their host events" {
    keeps '--steps -4 cat=kernel' '10 55 40'
    keeps '--steps 5 cat=cpu_op' '101 159'
    synth profiles.no_work | xplane2msgpack >none.mp
    fails 1 'has no steps' 'event-filter --steps 1- none.mp | report-csv'
}

@test "--table keeps rows, and other tables stay" {
    gpu-summary s.mp | event-filter --table kernels 'total_us>=40' >kept.mp
    gives 'report-csv --columns short_name kept.mp | xargs' <<<'short_name cutlass::gemm ncclDevKernel_Generic'
    gives 'report-csv --table timeline --columns events kept.mp | xargs' <<<'events 6'
}

@test "filtering events drops the tables that it makes stale" {
    gives 'gpu-summary s.mp | event-filter name=orphan_12 | report-csv --columns name | xargs' <<<'name orphan_12'
    says 'dropped table timeline'
}

@test "a misspelt field is an error that lists the fields" {
    fails 2 "no field 'duration'; choose one of host, " "event-filter 'duration>1' s.mp >/dev/null"
    says ', dur_us, '
    says ', cat'
    fails 1 'choose one of kernel, ' "gpu-summary s.mp | event-filter --table kernels 'time>1' | report-csv"
    fails 2 'not a number' "event-filter 'dur_us>1ms' s.mp >/dev/null"
    fails 2 '--steps takes' 'event-filter --steps 5-3 s.mp >/dev/null'
}

@test "jq can choose the events" {
    gives "msgpack2json s.mp | jq -c 'select(.type != \"event\" or .dur_us > 50)' | json2msgpack |
        roofline 2>/dev/null | report-csv --columns calls,time_us | tail -n +2" <<<1,60.000
}

@test "a round trip keeps tables, and integers that a double cannot hold" {
    synth modules.same_name | xplane2msgpack | hlo-resolve >s.mp
    report-csv s.mp >wanted
    gives 'msgpack2json s.mp | jq -c . | json2msgpack | report-csv' <wanted
    gives 'msgpack2json s.mp | jq -c . | json2msgpack | hlo-resolve | report-csv' <wanted
    echo '[{"ph":"X","ts":1,"dur":1},{"ph":"X","ts":9007199254.740993,"dur":1}]' | trace2msgpack >far.mp
    gives 'msgpack2json far.mp | jq -c . | json2msgpack | msgpack2json | grep -o "start_us[^,]*" | tail -n 1' \
        <<<'start_us":9007199254.740993'
}

@test "if jq drops the header or the end, the error shows how to keep them" {
    for choice in '.type == "event"' '.type != "end"' '.type != "op"' false; do
        fails 1 "select(.type != \"event\" or " "msgpack2json s.mp | jq -c 'select($choice)' | json2msgpack | report-csv"
    done
}

@test "msgpack2trace writes JSON that reads back as the same timeline" {
    msgpack2trace -o again.json s.mp
    jq -e '[.traceEvents[] | select(.ph == "X")] | length == 18' again.json
    gpu-summary s.mp | report-csv | cut -d, -f2- >wanted
    gives 'trace2msgpack again.json | gpu-summary | report-csv | cut -d, -f2-' <wanted
    fails 2 'choose among them with event-filter' 'msgpack2trace --top 1 s.mp'
}
