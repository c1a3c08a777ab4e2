#!/usr/bin/env bats
# What holds for every stream and every filter.

load lib/helpers

@test "any order of the filters gives the same tables" {
    check composition order "$ROOT" 8
}

@test "concatenated streams give what one reader gives" {
    check composition concatenation "$ROOT" 2
}

@test "no two programs share a table's name" {
    check composition names "$ROOT" 1
}

@test "streams may be operands, gzipped or not" {
    synth profiles.small a >a.pb
    synth modules.basics >b.pb
    xplane2msgpack a.pb >a.mp
    xplane2msgpack b.pb | gzip >b.mp.gz
    xplane2msgpack a.pb b.pb a.pb | roofline | report-csv >wanted
    [ "$(wc -l <wanted)" -gt 6 ]
    gives 'roofline a.mp b.mp.gz - <a.mp | report-csv' <wanted
}

@test "the last filter's table is the one printed" {
    xplane2msgpack "$SAMPLE" | roofline | hlo-resolve | tee s.mp | report-csv --table hlo >wanted
    gives 'report-csv s.mp' <wanted
}

@test "running a filter twice replaces its tables and notes" {
    synth profiles.small | xplane2msgpack >s.mp
    roofline --device T4 s.mp | report-csv --dir once
    roofline s.mp | roofline --device T4 | report-csv --dir twice
    diff once twice
}

@test "the header holds the chain of commands" {
    synth profiles.small >p.pb
    gives 'xplane2msgpack p.pb | roofline --by device | msgpack2json |
        jq -c ".commands // empty"' <<<'["xplane2msgpack","roofline --by=device"]'
}

@test "facts may come late" {
    synth streams.late_facts >s.mp
    gives 'roofline --by device s.mp | report-csv --columns host,device,op,time_us' <<END
host,device,op,time_us
late,GPU:2,kernel,1.500
END
    gives 'gpu-pid-detect --keep gpu s.mp |
        report-csv --table events --columns pid,device,track,start_us' <<END
pid,device,track,start_us
p,GPU:2,stream 7,-2.000
END
}

@test "a tripped gate lets the report be written, and goes with its table" {
    synth streams.gate >s.mp
    run -3 sh -c 'gpu-pid-detect s.mp | report-csv --table verdicts'
    [ "${lines[1]}" = bad ]
    run -0 sh -c 'gpu-pid-detect --keep gpu s.mp | report-csv'
}

@test "a filter passes on what it has before it waits for more" {
    synth profiles.small | xplane2msgpack | head -c -10 >most.mp
    mkfifo in passed
    roofline <in >passed 2>/dev/null 3>&- &
    exec 8>in 9<passed
    cat most.mp >&8
    [ "$(timeout 20 head -c 300 <&9 | wc -c)" -eq 300 ]
    exec 8>&- 9<&-
    wait $! || true
}
