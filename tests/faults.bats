#!/usr/bin/env bats
# Bad input and failing output: one message, status 1 at the end of the pipe, and no result.

load lib/helpers

refuses() {
    fails 1 "$2" "xplane2msgpack $1 | roofline | report-csv -o result.csv"
    says "xplane2msgpack: $1: "
    says 'report-csv: nothing written, since xplane2msgpack failed'
    [ ! -e result.csv ]
}

@test "a missing file" {
    refuses absent.pb 'No such file'
}

@test "an empty file" {
    : >p.pb
    refuses p.pb 'the file is empty'
}

@test "a file that was taken for text" {
    zcat "$SAMPLE" >p.pb
    "$PYTHON" -c 'print(open("p.pb", errors="replace", newline="").read(), end="")' >replaced.pb
    refuses replaced.pb 'handled as text'
    sed 's/$/\r/' p.pb >crlf.pb
    refuses crlf.pb 'handled as text'
}

@test "a file of another format names what reads it" {
    echo '{"traceEvents": []}' | gzip >trace.json.gz
    refuses trace.json.gz 'with trace2msgpack'
    echo 'HloModule jit_f' >module.txt
    refuses module.txt 'it is HLO text'
    xplane2msgpack "$SAMPLE" >s.mp
    refuses s.mp 'it is a profpipe stream'
    fails 1 'read it with xplane2msgpack' "roofline '$SAMPLE' | report-csv"
    fails 1 'not a profpipe stream: it is text' 'echo a,b | report-csv'
}

@test "a damaged event gives its byte" {
    synth profiles.broken_event >p.pb
    refuses p.pb 'an event is malformed (byte '
}

@test "damaged gzip" {
    (head -c -8 "$SAMPLE" && printf 12345678) >p.gz
    refuses p.gz 'the gzip data is damaged'
}

@test "a bad file among good ones spoils the whole" {
    fails 1 absent.pb "xplane2msgpack '$SAMPLE' absent.pb '$SAMPLE' | roofline | msgpack2json"
}

@test "a string past the limit" {
    synth profiles.long_name >p.pb
    refuses p.pb 'limit of 64 MiB'
}

@test "gzip that inflates past the limit" {
    synth profiles.bomb >p.gz
    refuses p.gz 'inflates past the limit'
}

@test "a profile cut at any byte, other than between planes" {
    synth profiles.small >p.pb
    first=$("$PYTHON" -c "import sys; sys.path[0] = '$ROOT/tests/lib'; import wire
print(len(wire.message(wire.parse(open('p.pb', 'rb').read())[:1])))")
    check every_cut p.pb 1 'xplane2msgpack | report-csv' "$first"
}

@test "a stream cut at any byte" {
    synth profiles.instant | xplane2msgpack >s.mp
    check every_cut s.mp 1 'roofline | report-csv'
}

@test "a stream with a table, cut anywhere or between two files" {
    synth profiles.small >p.pb
    xplane2msgpack p.pb p.pb | roofline >s.mp
    check every_cut s.mp 13 report-csv
    check every_cut s.mp 29 msgpack2json
    second=$(grep -abo header s.mp | sed -n '2s/:.*//p')
    fails 1 'cut short' "head -c $((second - 7)) s.mp | report-csv"
}

@test "a stream that breaks its rules" {
    while read -r how message; do
        synth streams.broken "$how" >s.mp
        fails 1 "$message" 'roofline s.mp | report-csv'
        fails 1 "$message" 'msgpack2json s.mp'
    done <<END
version has version 2
track track 1, which is not defined
op op 1, which is not defined
process belongs to no process
id no id below the limit
duration an event is malformed
time an event is malformed
length passes the limit
string passes the limit
nesting nested past the limit
scalar neither an array nor a map
row does not fit the columns
rows should have 3
unclosed no closing record
restart cut short, and another begins
END
}

@test "a module that is damaged, or passes a limit" {
    while read -r how message; do
        synth modules.broken "$how" >p.pb
        fails 1 "$message" 'xplane2msgpack p.pb | roofline | report-csv'
        says 'p.pb: the HLO of jit_f'
    done <<END
operand operand 0 is missing
cycle calls itself
overflow overflows
shape a shape is nested past the limit
calls calls are nested past the limit
END
}

@test "a full disk, for every program" {
    synth profiles.small | tee p.pb | xplane2msgpack >s.mp
    for command in 'xplane2msgpack p.pb' 'roofline s.mp' 'gpu-pid-detect s.mp' 'report-csv s.mp' \
        'msgpack2json s.mp' 'roofline --help'; do
        fails 1 'No space left on device' "$command >/dev/full"
    done
    fails 1 '/dev/full: cannot write' 'report-csv -o /dev/full s.mp'
}

@test "a file that cannot be written whole leaves the old one, and nothing else" {
    xplane2msgpack "$SAMPLE" | roofline --device T4 >s.mp
    mkdir results
    echo old >results/roofline.csv
    for writer in 'report-csv -o results/roofline.csv' 'msgpack2json -o results/roofline.csv' \
        'report-csv --dir results'; do
        fails 1 'File too large' "ulimit -f 4; $writer s.mp"
        [ "$(ls -A results)" = roofline.csv ]
        [ "$(cat results/roofline.csv)" = old ]
    done
}

@test "an unwritable output or TMPDIR" {
    synth profiles.small | xplane2msgpack >s.mp
    fails 1 'absent/r.csv: cannot write' 'report-csv -o absent/r.csv s.mp'
    for _ in 1 2 3 4 5 6 7 8; do cat "$SAMPLE"; done >large.gz
    fails 1 'set TMPDIR' 'TMPDIR=absent xplane2msgpack large.gz | report-csv'
}

@test "a closed pipe ends quietly" {
    gives "xplane2msgpack '$SAMPLE' '$SAMPLE' | msgpack2json | head -n 1 | jq -r .type" <<<header
    is_silent
    gives "xplane2msgpack '$SAMPLE' '$SAMPLE' '$SAMPLE' | head -c 1 | wc -c" <<<1
    is_silent
}

@test "wrong usage is status 2, and travels down the pipe as a failure" {
    fails 2 'unknown option --nope' 'report-csv --nope'
    fails 2 '--top takes a whole number' 'report-csv --top -1'
    fails 2 '--table needs an argument' 'report-csv --table'
    fails 2 '--by takes model|device' 'roofline --by host >/dev/null'
    fails 2 'a number above 0' 'roofline --peak-tflops 0 >/dev/null'
    fails 2 "no model 'H1000'; choose one of V100, " 'roofline --device H1000 >/dev/null'
    fails 2 'regular expression' 'gpu-pid-detect --match "(" >/dev/null'
    fails 2 '--keep takes' 'gpu-pid-detect --keep gpus >/dev/null'
    fails 1 'unknown option -x' "xplane2msgpack '$SAMPLE' | roofline -x | report-csv"
}

@test "a terminal gets no stream, and is not waited for" {
    run -2 on_terminal "xplane2msgpack '$SAMPLE'"
    [[ $output == *'pipe it to report-csv'* ]]
    run -2 on_terminal report-csv
    [[ $output == *'standard input is a terminal'* ]]
}
