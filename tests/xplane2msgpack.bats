#!/usr/bin/env bats

load lib/helpers

EVENTS='msgpack2json | jq -c "select(.type == \"event\")"'

@test "a file, gzip, several members, a pipe and a redirection give the same table" {
    synth profiles.small node >p.pb
    gzip <p.pb >zipped
    (head -c 50 p.pb | gzip && tail -c +51 p.pb | gzip) >members
    xplane2msgpack p.pb | roofline | report-csv >wanted
    [ "$(wc -l <wanted)" -eq 3 ]
    for reader in 'xplane2msgpack zipped' 'xplane2msgpack members' 'xplane2msgpack <p.pb' \
        'cat p.pb | xplane2msgpack -' 'cat zipped | xplane2msgpack' 'xplane2msgpack p.pb | gzip'; do
        gives "$reader | roofline | report-csv" <wanted
        is_silent
    done
}

@test "every kind of stat is kept" {
    synth profiles.every_stat >p.pb
    gives "xplane2msgpack p.pb | $EVENTS | jq -c 'del(.host, .device, .pid, .track_id, .op_id)' |
        tr , '\n' | tr -d '{}' | LC_ALL=C sort" <<'END'
"attr_type":"not the record's"
"both":"event"
"bytes":"AP8="
"correlation_id":"18446744073709551615"
"dur_us":2e-06
"exact":9007199254740992
"large":"9007199254740993"
"missing":""
"name":"work"
"negative":-5
"on_metadata":7
"process":"/host:CPU"
"real":0.1
"referred":"by reference"
"start_us":1e-06
"text":"plain"
"tid":-3
"track":"main"
"type":"event"
"zipped":"was zipped"
END
}

@test "lines with epoch and relative bases share one origin" {
    synth profiles.time_bases >p.pb
    gives "xplane2msgpack p.pb | msgpack2json | jq '.origin_ns // .start_us // empty'" <<END
"1757516928109201518"
2.000001
7.0005
3.25
END
}

@test "with no start time, the first epoch base is the origin" {
    synth profiles.time_bases no >p.pb
    gives "xplane2msgpack p.pb | msgpack2json | grep -oE '(origin_ns|start_us)[^,}]*'" <<END
origin_ns":"1757516928109203518"
start_us":0.000001
start_us":5.0005
END
}

@test "a line's timestamp may follow its events" {
    synth profiles.timestamp_last >p.pb
    gives "xplane2msgpack p.pb | $EVENTS | jq .start_us" <<<4
}

@test "a gzipped module is inflated" {
    synth profiles.zipped_module >p.pb
    gives 'xplane2msgpack p.pb | roofline | report-csv --columns flops | tail -n 1' <<<1000000
}

@test "strings that never repeat are all kept, and not each as an op" {
    synth profiles.unique_strings | xplane2msgpack | msgpack2json >all
    [ "$(grep '"type":"event"' all | grep -o '"id":"r[0-9]*"' | sort -u | wc -l)" -eq 60000 ]
    [ "$(grep -c '"type":"op"' all)" -lt 21000 ]
}

@test "names that never repeat are all kept, and not each as an op" {
    synth profiles.unique_names | xplane2msgpack >s.mp
    seq -f 'request %.0f' 0 29999 >wanted
    gives 'report-csv --columns name s.mp | tail -n +2' <wanted
    gives "msgpack2json s.mp | tee all | jq -r 'select(.n == 29999).name'" <<<'request 29999'
    [ "$(grep -c '"type":"op"' all)" -lt 21000 ]
}

@test "a stat that an event has twice is kept twice" {
    synth profiles.repeated_stat >p.pb
    gives "xplane2msgpack p.pb | $EVENTS | jq -c '[.src, .src_2]'" <<<'["a","b"]'
}

@test "the profiler's warnings, errors and drops are printed, counted and stored" {
    synth profiles.lossy >p.pb
    gives "xplane2msgpack p.pb | tee s.mp | msgpack2json |
        jq -c 'select(.type == \"end\") | [.events, .skipped, .lost]'" <<<'[1,1,42]'
    says 'the buffer was small'
    says 'CUPTI said no'
    says 'dropped 42 events of /device:GPU:0'
    says 'negative duration'
    gives 'report-csv --table notes --columns level s.mp | grep -c warning' <<<4
    says 'part of the input was lost'
}

@test "warnings of one kind stop after ten, and are counted" {
    synth profiles.many_warnings >p.pb
    gives 'xplane2msgpack p.pb | report-csv --table notes | grep -c number' <<<25
    [ "$(wc -l <err)" -eq 11 ]
    says '15 more'
}

@test "an event with no name in the table is kept, with a warning" {
    synth profiles.undefined_name >p.pb
    gives "xplane2msgpack p.pb | $EVENTS | jq -r .name" <<<unnamed_77
    says 'no table defines'
}

make_runs() {
    for run in 2025_01_02_10_00_00 2025_01_10_09_00_00; do
        mkdir -p logs/plugins/profile/$run
        synth profiles.small >"logs/plugins/profile/$run/a-$run.xplane.pb"
    done
    synth profiles.small | gzip >"logs/plugins/profile/$run/b.xplane.pb.gz"
    gzip -k "logs/plugins/profile/$run/a-$run.xplane.pb"
    touch -d tomorrow logs/plugins/profile/2025_01_02_10_00_00/*
}

HOSTS='gpu-pid-detect --keep gpu | report-csv --columns host | tail -n +2'

@test "a log directory gives every host of its newest run, and says that there are others" {
    make_runs
    ln -s plugins logs/again
    for reader in 'xplane2msgpack logs/' 'cd logs/plugins/profile && xplane2msgpack .' \
        'cd logs/plugins && xplane2msgpack .'; do
        gives "$reader | $HOSTS" <<END
a-2025_01_10_09_00_00
b
END
        says '2025_01_10_09_00_00: reading the newest of 2 runs'
    done
}

@test "a later run with no profile is pointed out" {
    make_runs
    mkdir logs/plugins/profile/2025_02_01_00_00_00
    gives "xplane2msgpack logs | $HOSTS | tail -n 1" <<<b
    says 'later ones with no profile: 1'
}

@test "an older run can be named" {
    make_runs
    gives "xplane2msgpack logs/plugins/profile/2025_01_02* | $HOSTS" <<<a-2025_01_02_10_00_00
    is_silent
}

@test "a directory with no profile is an error" {
    mkdir logs
    fails 1 'logs: there is no *.xplane.pb' 'xplane2msgpack logs | roofline | report-csv'
}

@test "--salvage reads the whole planes, and says what is lost" {
    synth profiles.small | head -c -20 >cut.pb
    fails 1 '1 whole plane with --salvage' 'xplane2msgpack cut.pb | roofline | report-csv'
    gives 'xplane2msgpack --salvage cut.pb | roofline | report-csv --columns op,time_us,flops' <<END
op,time_us,flops
add.1,20.000,
MemcpyH2D,5.000,
END
    says 'lost plane /host:metadata'
    says 'part of the input was lost'
}

@test "--salvage reads gzip that is cut short" {
    synth profiles.small | gzip | head -c -12 >cut.gz
    fails 1 'cut short' 'xplane2msgpack cut.gz | roofline | report-csv'
    gives "xplane2msgpack --salvage cut.gz | $EVENTS | wc -l" <<<3
    says 'salvaged'
}

@test "--salvage fails if no plane is whole" {
    synth profiles.small | head -c 40 >cut.pb
    fails 1 'nothing can be salvaged' 'xplane2msgpack --salvage cut.pb | report-csv'
}

@test "events that end in the same bytes keep what is their own" {
    synth profiles.tails >p.pb
    gives "xplane2msgpack p.pb | msgpack2json |
        jq -c 'select(.type == \"event\") | [.correlation_id, .dur_us, (.. | .hlo_op?, .bytes? | values)]'" <<END
[1,1,"b"]
[2,1,"a"]
[3,1,"b"]
[4,1,"a"]
[5,1,"a",7]
[6,1,"a",7]
[null,2,"c"]
[null,2,"c"]
END
}
