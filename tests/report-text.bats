#!/usr/bin/env bats
# report-text.

load lib/helpers

# shows CASE WIDTH [OPTION]... <<EXPECTED
shows() {
    synth "reports.$1" >s.mp
    gives "COLUMNS=$2 report-text ${*:3} s.mp"
}

@test "numbers get units that suit them, ids stay exact, and shares get bars" {
    # Half of a bar of 8 is 4 blocks, and 6.25% is half a block.
    shows units 100 <<END
t: Units
op     time     peak  time %                        run id  bus GB/s
a   1.25 ms    999 B   50.0% ████      9223372036854775809     0.500
b   62.5 ns  1.00 MB    6.2% ▌                          -3      1235
c    2.50 h            <0.1%                                       0
END
}

@test "findings are ordered by severity and stake, and wrapped" {
    shows remarks 40 --table findings <<END
summary   the whole
critical  the worst of them, at such
          length that it must be wrapped
warning   more time [2.00 ms, other]
warning   less time [1.00 ms, t]
warning   bytes only [2.00 kB]
info      small [9.00 s]
END
    shows remarks 40 --table findings --top 1 <<END
summary   the whole
5 more findings (see --top).
END
    shows units 40 --table findings <<<'No findings.'
}

@test "by default come the findings, the first rows, and the notes on them" {
    synth reports.remarks | report-text >all
    gives 'sed -n "1p; 7,10p; 29,99p" all' <<END
summary   the whole

t
 n
 0
19
20 of 25 rows (see --top).

warning   about the input [p]
info      about t [t]
1 more note (see --table notes).
END
}

@test "--table prints that table whole, with its notes and no findings" {
    shows remarks 40 --table void <<END
void
k
No rows.

warning   about the input [p]
info      about void [void]
END
    gives 'report-text --table t s.mp | grep -c "^[ 0-9][0-9]$"' <<<25
}

@test "--all prints every table, and names the empty ones" {
    synth reports.remarks >s.mp
    gives 'report-text --all --top 1 s.mp | sed -n "8,17p"' <<END
t
n
0
1 of 25 rows (see --top).

other
m
7

Tables with no rows: void
END
    fails 2 'takes no option that picks one' 'report-text --all --table t s.mp'
}

@test "lost events are added up over the files, and are a finding" {
    shows lossy 200 --table findings <<END
warning   Part of the input is missing, so totals may be too low; the profiler lost 7 events; 1 event could not be used. [notes]
END
}

@test "constant, empty and id columns give way first, and each is named" {
    # 5 + 7 + 5 + 29 and three gaps of 2 make 52.
    shows wide 52 <<END
t
op        time  calls  a rather long count of things
alpha  1.00 ms      5                  1000000000000
beta   2.00 ms      6                  2000000000000
In each of these rows: host=same
No room for (see --columns): program_id
Empty: nothing
END
}

@test "columns that a hint or an option names are the last to go" {
    shows briefed 40 <<END
t
op                second
a   10000000000000000002
b   10000000000000000003
No room for (see --columns): first
END
    gives 'COLUMNS=40 report-text --sort first s.mp | sed -n 3p' <<<'b   10000000000000000001'
}

@test "wide, combining and control characters keep the columns in line, in any locale" {
    # The name gets 37 columns: 24 of its head, an ellipsis, and 12 of its tail.
    for locale in C C.UTF-8; do
        LC_ALL=$locale shows names 40 <<END
t
name                                   n
漢字                                   1
$(printf 'e\xcc\x81e\xcc\x81')                                     2
head_xxxxxxxxxxxxxxxxxxx…xxxxxxx_tail  3
…r/dir/dir/dir/dir/dir/dir/train.py:7  4
漢漢漢漢漢漢漢漢漢漢漢漢…漢漢漢漢漢漢  5
a [31m   b                             6
END
    done
}

@test "sentences in cells are wrapped, and a single wide row is a list" {
    shows prose 40 <<END
t
op  advice
a   one two three four five six seven
    eight nine ten eleven
b   short
END
    shows briefed 40 --top 1 <<END
t
op      a
first   10000000000000000000
second  10000000000000000002
1 of 2 rows (see --top).
END
}

@test "a tree is drawn as one, unless it is sorted or a parent is missing" {
    shows tree 40 <<END
t
path      self
a      10.0 µs
├ b    20.0 µs
│ └ c  30.0 µs
└ d    40.0 µs
  └ e  50.0 µs
f      60.0 µs
END
    gives 'report-text --sort self_us s.mp | sed -n 4p' <<<'a;d;e  50.0 µs'
    synth reports.tree a 'b;c' >s.mp
    gives 'report-text s.mp | sed -n 4p' <<<'b;c   20.0 µs'
}

@test "no line passes the width, for any table of a real profile" {
    xplane2msgpack "$SAMPLE" | roofline | gpu-summary | calltree | kernel-advise >s.mp
    synth reports.extremes >>s.mp
    for width in 40 61 80; do
        COLUMNS=$width report-text --all --top 300 s.mp >out
        [ "$(LC_ALL=C.UTF-8 wc -L <out)" -eq $width ]
    done
}

@test "a terminal gives its width, and gets colour unless NO_COLOR is set" {
    synth reports.remarks >s.mp
    run -0 on_terminal 'stty cols 40; COLUMNS= NO_COLOR= TERM=xterm report-text s.mp'
    [[ $output == *$'\e[1;31mcritical\e[m  the worst of them, at such\r'* ]]
    run -0 on_terminal 'NO_COLOR=1 TERM=xterm report-text s.mp'
    [[ $output == *critical* && $output != *$'\e'* ]]
}

@test "a live table's rows come before the stream ends" {
    mkfifo log
    telemetry2msgpack <log | leakdetect --follow | report-text --columns series,verdict >out &
    exec 8>log
    echo time_s,gpu,used_mib >&8
    for second in $(seq 100); do echo "$second,0,$((1000 + 10 * second))"; done >&8
    timeout 30 sh -c 'until grep -qx "verdict  leak" out; do sleep 0.1; done' 8>&-
    exec 8>&-
    wait $!
}

@test "tables that are open at once keep their own rows" {
    shows interleaved 40 <<END
b
n
3
4
END
}

@test "a tripped gate is a finding and the status 3, and a cut stream prints nothing" {
    synth reports.gated >s.mp
    run -3 report-text s.mp
    [ "${lines[0]}" = 'critical  A check that --fail-on asked for failed. [t]' ]
    fails 1 'cut short' 'head -c -5 s.mp | report-text'
}

@test "the summaries say where the time went" {
    # Of 300 us, compute is 40 + 5 + 60 + 10; nccl alone is 50-55 and 60-80; the copy alone, 80-90.
    synth traces.training | trace2msgpack | gpu-summary >s.mp
    gives 'COLUMNS=200 report-text --table findings s.mp | grep ^summary' <<END
summary   The device's work spans 300 us: compute 38.3%, exposed communication 8.3%, exposed copies 3.3%, idle 50.0%. [averages]
END
    synth profiles.small | xplane2msgpack | roofline >s.mp
    gives 'report-text --table findings s.mp | grep ^summary' <<END
summary   Ops take 25 us of device time: elementwise 80.0%, copy 20.0%. [utilisation]
END
}

@test "80 columns keep the column that each table is read for" {
    needs_corpus
    any2msgpack "$CORPUS"/{xplane/mi300x_gemm.xplane.pb,trace/a100_ddp_nccl.kineto.json.gz} |
        all-analyses >s.mp
    for wanted in advice:action advice:saving 'occupancy:occupancy %' gemms:time 'gemms:roof %' \
        'utilisation:roof %' bottlenecks:evidence buffers:bytes; do
        COLUMNS=80 report-text --table "${wanted%:*}" --top 20 s.mp | sed -n 2p | grep -F "${wanted#*:}"
    done
}

@test "a scope is cut to its telling end, without a primitive's parameters" {
    json2msgpack >s.mp <<'END'
{"type":"header","format":"profpipe","version":1,"table":"t"}
{"type":"table","table":"t","columns":["scope"]}
{"type":"row","table":"t","scope":"jit(train_step)/jit(main)/decoder/mlp/wi/dot[a=[1] b=c/d e f g]"}
{"type":"row","table":"t","scope":"jit(f)/add[a=1]"}
{"type":"table_end","table":"t"}
{"type":"end"}
END
    gives 'COLUMNS=40 report-text s.mp' <<'END'
t
scope
…rain_step)/jit(main)/decoder/mlp/wi/dot
jit(f)/add[a=1]
END
}
