#!/usr/bin/env bats
# The limits of profpipe(7): refused just past each, and taken at it where that is cheap.

load lib/helpers

@test "the size of a name, a stat or a line" {
    check limits strings
}

@test "the stats in one place" {
    check limits stats
}

@test "the size, values and depth of a record" {
    check limits records
}

@test "brackets, tuples and calls in HLO" {
    check limits nesting
}

@test "the processes, tracks and ops of a file" {
    check limits definitions
}

@test "the devices of a collective" {
    check limits devices
}

@test "what gzip inflates to" {
    check limits gzip
}

@test "the devices of a mesh" {
    hlo2msgpack "$ROOT/tests/data/hlo/collectives.hlo" >s.mp
    fails 2 'and 1048576 devices' 'collective-bw --mesh 1024x1025 s.mp >/dev/null'
}

@test "the depth of a tree" {
    synth traces.nested 600 >t.json
    gives 'trace2msgpack t.json | calltree --by call --depth 501 |
        report-csv --columns depth --sort depth --top 1' <<<$'depth\n500'
}
