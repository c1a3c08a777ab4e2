#!/usr/bin/env bats
# any2msgpack, all-analyses, and the script that joins them.
# shellcheck disable=SC2016,SC2210 # names that must not be expanded, or that tell nothing

load lib/helpers

formats() {
    any2msgpack "$@" | msgpack2json | jq -r 'select(.type == "source") | .format'
}
export -f formats

@test "each kind of file is known by its contents, and read as its own reader does" {
    cp "$SAMPLE" 1
    synth traces.training >2
    cp "$ROOT/tests/data/hlo/control.hlo" 3
    printf 'time_s,used_bytes\n1,10\n2,20\n' | iconv -t UTF-16 >4
    synth kernels.ncu long >5
    set -- xplane trace hlo telemetry counters
    for file in 1 2 3 4 5; do
        "${1}2msgpack" "$file" | msgpack2json | sed "1d; s/${1}2msgpack/any2msgpack/" >wanted
        gives "any2msgpack $file | msgpack2json | sed 1d" <wanted
        shift
    done
}

@test "a stream among the inputs is passed on, and one that is cut fails" {
    xplane2msgpack "$SAMPLE" | gzip >s.mp.gz
    xplane2msgpack "$SAMPLE" "$SAMPLE" "$SAMPLE" | roofline | report-csv >wanted
    gives "any2msgpack s.mp.gz '$SAMPLE' s.mp.gz | roofline | report-csv" <wanted
    zcat s.mp.gz | head -c 5000 >cut.mp
    pipe 'profile-report cut.mp -o report'
    [ "$status" -eq 1 ]
    [ ! -e report ]
}

@test "a directory gives its profile once, its log, and nothing else" {
    mkdir -p run/deeper
    cp "$SAMPLE" run/host.xplane.pb.gz
    synth traces.training >run/host.trace.json
    echo '{"learning_rate": 0.1}' >run/config.json
    printf 'step,loss\n1,2\n' >run/metrics.csv
    printf 'time_s,used_bytes\n1,10\n2,20\n' >run/deeper/memory.csv
    gives 'formats run' <<<$'xplane\nmemory_log'
    gives 'formats --shallow run' <<<xplane
    profile-report -q run -o run/report
    gives 'formats run' <<<$'xplane\nmemory_log'
    rm run/host.xplane.pb.gz
    mv run/host.trace.json run/rank0.json
    gives 'any2msgpack --shallow run | roofline 2>/dev/null | report-csv --columns calls | wc -l' <<<5
    rm run/rank0.json
    fails 1 'it holds no profile' 'any2msgpack --shallow run | report-csv'
}

@test "all-analyses gives the tables that the filters give, of those that apply" {
    { synth traces.training | trace2msgpack && synth kernels.chain | xplane2msgpack; } >in.mp
    printf 'time_s,used_bytes\n1,10\n2,20\n' | telemetry2msgpack >>in.mp
    all-analyses in.mp | report-csv --dir together
    diagnose in.mp | critical-path | roofline | kernel-advise | gpu-summary | calltree --by auto | collective-bw |
        transfer-bw | leakdetect | alloc-stats | memscore | report-csv --dir apart
    diff -r -x notes.csv -x findings.csv -x critical_path.csv together apart
    [ ! -e together/critical_path.csv ]
    gives 'diagnose in.mp | leakdetect | alloc-stats | memscore | report-csv --table findings' <together/findings.csv
    grep -F 'nothing to show: gapclassify, collective-attr' together/notes.csv
    gives 'all-analyses in.mp | report-csv --table events | wc -l' <<<1
}

@test "all-analyses has one row for a kernel in the timeline's tables, on one model of device or two" {
    needs_corpus
    trace2msgpack "$CORPUS/pytorch/h100_vit.json.gz" >one.mp
    zcat "$CORPUS/pytorch/h100_vit.json.gz" | sed 's/H100[^"]*"/A100-SXM4-80GB"/' | trace2msgpack | cat one.mp - >two.mp
    gives 'roofline two.mp | report-csv --columns model | sed 1d | sort -u | wc -l' <<<2
    for stream in one.mp two.mp; do
        all-analyses "$stream" | report-csv --dir "together-$stream"
        gpu-summary "$stream" | calltree --by auto | transfer-bw | report-csv --dir "apart-$stream"
        for table in timeline kernels tree transfers; do
            cmp "together-$stream/$table.csv" "apart-$stream/$table.csv"
        done
    done
}

@test "profile-report writes the page and the tables, and prints the findings" {
    synth kernels.chain >'-a $(b).xplane.pb'
    env -i ASAN_OPTIONS="${ASAN_OPTIONS:-}" "$BUILD/bin/profile-report" -o '-my report' --title 'Run <7>' -- '-a $(b).xplane.pb' >out 2>err
    is_silent
    grep '^A step takes ' out
    grep -F 'Run &lt;7&gt;' './-my report/report.html'
    gives "cut -d, -f1,3 './-my report/advice.csv' | sed -n 2p" <<<t,layout
    [ -s './-my report/timeline.csv' ]
    [ ! -e './-my report/leaks.csv' ]
}

@test "a newcomer is told which option is missing, and report-text --all shows the tables" {
    profile-report "$SAMPLE" -o report >out
    [ "$(grep -c 'peaks .* not .*known' out)" -eq 1 ]
    grep '^Note: .* --device, or --peak-tflops' out
    [ "$(grep -c 'nothing to show' out)" -eq 0 ]
    any2msgpack "$SAMPLE" | all-analyses | report-text --all >out
    grep '^roofline: ' out
    grep '^timeline: ' out
}

@test "a dump's headline is its time at the roofs" {
    # 2 x 1000^3 FLOPs at 1 TFLOP/s.
    cat >dot.hlo <<END
HloModule m
ENTRY e {
  a = f32[1000,1000] parameter(0)
  ROOT d = f32[1000,1000] dot(a, a), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}
END
    COLUMNS=200 profile-report dot.hlo --peak-tflops 1 --peak-gbytes 1000 -o report >out
    grep -F 'would take 2 ms of device time: gemm 100.0%' out
}

@test "a second report leaves none of the first one's tables, and all of the user's" {
    profile-report -q "$SAMPLE" -o report
    touch report/mine.csv
    printf 'time_s,used_bytes\n1,10\n2,20\n' >memory.csv
    gives 'profile-report -q memory.csv -o report' </dev/null
    [ -e report/leaks.csv ]
    [ -e report/mine.csv ]
    [ ! -e report/roofline.csv ]
}

@test "a report beside its input neither replaces it, nor hides it, nor is read as one" {
    mkdir run
    printf 'time_s,used_bytes,total_bytes\n1,10,100\n2,20,100\n' | tee kept >run/usage.csv
    fails 1 'would replace this input' 'profile-report run/usage.csv -o run'
    fails 1 'run//usage.csv: the report would replace this file' 'profile-report run -o run/'
    cmp kept run/usage.csv
    profile-report -q run -o run/quiet
    gives 'formats run' <<<memory_log
    mv run/usage.csv run/log.csv
    profile-report -q run "$SAMPLE" -o run
    profile-report -q run -o run
    gives 'formats run' <<<memory_log
}

@test "a file that no report wrote is never replaced, and then nothing is written" {
    for name in notes.csv report.html logs/usage.csv .tables .sums; do
        rm -rf u
        mkdir -p u/logs
        cp "$SAMPLE" u/p.xplane.pb
        printf 'time_s,used_bytes,total_bytes\n1,10,100\n2,20,100\n' >"u/$name"
        cp -r u kept
        fails 1 "u/$name: the report would replace this file" "profile-report u -o $(dirname "u/$name")"
        diff -r kept u
        rm -r kept
    done
}

@test "a report's file that the user has changed is theirs" {
    profile-report -q "$SAMPLE" -o report
    echo 'my remark' >>report/roofline.csv
    fails 1 'report/roofline.csv: the report would replace' "profile-report -q '$SAMPLE' -o report"
    printf 'time_s,used_bytes\n1,10\n2,20\n' | profile-report -q - -o report
    grep -x 'my remark' report/roofline.csv
    [ ! -e report/timeline.csv ]
}

@test "a report of 0.1.0 is replaced, and a killed run's draft goes" {
    profile-report -q "$SAMPLE" -o report
    rm report/.sums
    mkdir report/.profpipe-a1B2c3
    profile-report -q "$SAMPLE" -o report
    [ ! -e report/.profpipe-a1B2c3 ]
}

@test "in a report of 0.1.0, a file that the user wrote is theirs" {
    for name in notes.csv report.html; do
        rm -rf report
        profile-report -q "$SAMPLE" -o report
        rm report/.sums
        echo 'my,text' >"report/$name"
        fails 1 "report/$name: the report would replace" "profile-report -q '$SAMPLE' -o report"
    done
    rm report/report.html
    echo mine >report/roofline.csv
    touch -d tomorrow report/roofline.csv
    printf 'time_s,used_bytes\n1,10\n2,20\n' | profile-report -q - -o report
    grep -x mine report/roofline.csv
    [ ! -e report/timeline.csv ]
}

@test "the page does not show where its inputs are" {
    mkdir -p 'a&b/in/'{one,two}
    printf 'time_s,used_bytes\n1,10\n2,20\n' | tee 'a&b/in/one/m.csv' >'a&b/in/two/m.csv'
    echo words >'a&b/in/other.bin'
    printf 'name,flops,bytes\nk,1,1\n' >costs.csv
    profile-report -q --costs "$PWD/costs.csv" "$PWD/a&b/in" -o report
    run -1 grep -F "$PWD" report/report.html
    grep -qF '>two/m.csv' report/report.html
}

@test "a report that is killed leaves no temporary file" {
    mkdir tmp
    mkfifo input
    TMPDIR=$PWD/tmp profile-report input -o report 2>/dev/null 3>&- &
    exec 7>input
    kill -KILL $!
    exec 7>&-
    gives 'ls -A tmp' </dev/null
}

@test "no control character of a path is printed" {
    profile-report "$SAMPLE" -o $'a\e[2J\xc2\x9b\nb' >out
    grep -x 'The whole report is a .2J  b/report.html' out
}

@test "the roofs' options reach the analyses" {
    profile-report -q "$SAMPLE" --peak-tflops=2 --peak-gbytes 50 -o report
    grep -F -- --peak-gbytes report/roofs.csv
    fails 2 "there is no model 'Z80'" "profile-report '$SAMPLE' --device Z80 -o other"
}

@test "bad input and wrong usage write nothing" {
    head -c 1000 /dev/zero >zeros
    fails 1 'zeros: not anything that profpipe reads' 'profile-report zeros -o report'
    fails 1 'No such file' "profile-report '$SAMPLE' absent -o report"
    fails 2 'with -o' "profile-report '$SAMPLE'"
    fails 2 '-o needs a value' "profile-report '$SAMPLE' -o"
    fails 2 'there is no option --what' "profile-report --what '$SAMPLE' -o report"
    [ ! -e report ]
}

@test "every real input gets a report" {
    needs_corpus
    for input in "$CORPUS"/{xplane/*,cpu/*,trace/[hmv]*,counters/*,hlo,memory/gap_mixed.jsonl}; do
        profile-report "$input" -o report >out
        [ -s report/report.html ]
        grep -F report/report.html out
    done
}
