#!/usr/bin/env bats
# report-html, by the text of its page. tests/browser has what needs a browser.

load lib/helpers

# page CASE [OPTION]...
page() {
    synth "reports.$1" >s.mp
    report-html "${@:2}" -o page.html s.mp
}

# has TEXT...
has() {
    for text; do
        grep -qF -- "$text" page.html || {
            echo "expected in the page: $text"
            return 1
        }
    done
}

# finds PATTERN <<EXPECTED: what matches it in the page, without the style sheet and the script.
finds() {
    gives "sed '/^<style>/,/^<.style>/d; /^<script>/,\$d' page.html | { grep -oP '$1' || true; }"
}

@test "the page opens with the findings in order, each linked to its table" {
    page remarks
    finds '<li class.*?<p>\K[a-z ]*[a-z]' <<END
the whole
the worst of them
more time
less time
bytes only
small
about the input
about t
about void
END
    has '<p>more time <a class="from" href="#t1">other</a></p><span>2.00 ms</span>' \
        'id="t1" open><summary><b>other</b>'
    page lossy
    has 'the profiler lost 7 events'
}

@test "a table with no hints appears, with readable cells that keep their values" {
    page units
    has '<th title="time_us">time<' '<td data-v="1250">1.25 ms' '<td>9223372036854775809' \
        '<td data-v="50" style="--p:50%">50.0%'
    finds '<h2.*?>\K\w+' <<<Tables
    page wide
    has 'Empty: nothing'
}

@test "options pick a table, its columns and its rows, and name the page" {
    page remarks --table t --sort n --top 2 --title 'A & B'
    finds '<summary><b>\K\w+|<td>\K\d+' <<<$'t\n24\n23'
    has '<title>A &amp; B</title>' 'The first 2 of 25 rows' 'less time'
    run ! has 'more time'
    page remarks --list
    has '<td class="t">other<td>1'
    fails 2 'no table nope' 'report-html --table nope s.mp'
}

@test "with no filter, the page has the events" {
    synth profiles.small >p.pb
    xplane2msgpack p.pb | report-html >page.html
    has '<h1>p.pb</h1>' '<b>events</b>' 'add.1'
}

@test "lines over dates are in order of time, one for each group, with their marks" {
    # Four days span 76 to 1060, and 0 to 400 us span 254 to 30.
    page trend
    finds 'points="\K[^"]*' <<<$'76.0,198.0 322.0,142.0 1060.0,30.0 \n76.0,86.0 568.0,86.0 '
    finds '<circle class="mark[^>]*' <<<'<circle class="mark c0" cx="1060.0" cy="30.0" r="6"'
    has 'regression: slower by 100%' '>12-23 00:00<'
}

@test "lines past the tenth colour are dashed, and so are their keys" {
    page twelve_lines
    finds '<polyline class="\Kc[01][^"]*' <<<$'c0\nc1\nc0 dashed\nc1 dashed'
    has '<i class="c1 dashed"></i>l<'
}

@test "only relative URLs become links" {
    page trend
    finds '<a href="\K[^"]*' <<<$'a/run%201/report.html\n../a:b?x=1&amp;y=2'
}

@test "the example in the manual works, and its hints survive JSON" {
    sed -n '/^json2msgpack/,/^END/p' "$ROOT/man/report-html.1" |
        sed 's/| report-html/| msgpack2json | json2msgpack &/' | sh
    mv index.html page.html
    has '<h1>Nightly</h1>' '<a href="run%202/report.html">' 'class="mark c0"'
}

@test "a roofline has its roofs, and points whose areas are their times" {
    # 0.1 to 100 span 76 to 890, and 0.01 to 10 span 414 to 30. A quarter of the time is half the radius.
    page roofline
    finds '<circle class="disc c0" \K[^>]*' <<END
cx="618.7" cy="158.0" r="18.0"
cx="265.7" cy="375.5" r="9.0"
END
    has '<path d="M76.0 324.5L618.7 68.5H890"/>' '<tspan>5</tspan> bf16, fp16' '<title>op: big' \
        'zero or unknown: 1 row, with 25.0% of the time'
}

@test "a breakdown has a bar for each device, named by what tells them apart" {
    page breakdown
    finds '<span title="\K[^"]*|<rect class="c." \K.*?(?= height)' <<END
GPU:0 · rank 0
x="0.00%" width="75.00%"
x="75.00%" width="25.00%"
GPU:0 · rank 1
x="0.00%" width="10.00%"
x="10.00%" width="40.00%"
END
}

@test "a frame is as wide as its own weight and its children's" {
    synth reports.tree a 'a;b' 'a;c' d | report-html >page.html
    finds '^<svg x=\K.*' <<END
"10.0000%" y="20" width="20.0000%" height="20"><title>b
"30.0000%" y="20" width="30.0000%" height="20"><title>c
"0.0000%" y="0" width="60.0000%" height="20"><title>a
"60.0000%" y="0" width="40.0000%" height="20"><title>d
END
}

@test "a leak is marked on the chart of memory, where it begins" {
    # Level for 200 s of 400, and then rising: the middle of the frame is at 568.
    awk 'BEGIN { print "time_s,used_mib"; for (t = 0; t <= 400; t++) print t "," 1000 + (t > 200) * 10 * (t - 200) }' >log.csv
    telemetry2msgpack log.csv | leakdetect | alloc-stats | msgpack2json | json2msgpack |
        report-html >page.html
    x=$(grep -oP 'class="pin warning"><path d="M\K\d+' page.html)
    ((x > 520 && x < 620))
}

@test "collectives are drawn by bandwidth against size" {
    needs_corpus
    xplane2msgpack "$CORPUS/xplane/h100_maxtext_rebuilt.xplane.pb" | collective-bw | report-html >page.html
    has '<h3>Collectives by size</h3>' '>mean bus GB/s</text>' '>1 MB</text>' '</i>all-gather</li>'
}

@test "a line of many points keeps its one spike" {
    synth reports.spike 200000 | report-html >page.html
    finds ' \K[\d.]+,30.0(?= )' <<<568.0,30.0
    [ "$(wc -c <page.html)" -lt 60000 ]
}

@test "text from the stream never becomes markup" {
    page hostile
    [ "$(grep -c '<figure>' page.html)" -eq 5 ]
    has '&lt;/script&gt;&lt;img src=x&gt;&quot;&amp;'
    finds '<img|<.script' </dev/null
}

@test "no number is too odd for a chart" {
    page extremes
    [ "$(grep -c '<figure>' page.html)" -eq 5 ]
    finds '[" ,M]-?(nan|inf)\b' </dev/null
}

@test "the page stays under 5 MB, and says what it leaves out" {
    for shape in 'tables:no room for [0-9]* more tables' 'cells:The first 100 of 150 columns' \
        'points:The top 1000 of 30000 points' 'remarks:of 1500 findings'; do
        synth reports.huge "${shape%%:*}" | report-html --top 1000000 >page.html
        [ "$(wc -c <page.html)" -lt 5000000 ]
        grep -q "${shape#*:}" page.html
        [ "$(tail -n 1 page.html)" = '</html>' ]
    done
}

@test "the page is the same from run to run, in any locale and time zone" {
    { xplane2msgpack "$SAMPLE" | roofline | gpu-summary | calltree && synth reports.trend; } >s.mp
    LC_ALL=C TZ=UTC report-html s.mp >first
    LC_ALL=C.UTF-8 TZ=Europe/Berlin report-html <s.mp | cmp first
}

@test "a tripped gate writes the page, and a cut stream writes none" {
    run -3 page gated
    has 'A check that --fail-on asked for failed.'
    fails 1 'cut short' 'head -c -5 s.mp | report-html -o cut.html'
    [ ! -e cut.html ]
}

@test "a chart that would omit most of the time stays with its table" {
    synth loops.by_hand shapes >most.json
    sed 's/"dur": 600/"dur": 60/' most.json >little.json
    for name in most little; do
        trace2msgpack $name.json | roofline | report-html >$name.html
        grep -q '<circle' $name.html
    done
    grep -q '<h3>Device time by op' most.html
    run ! grep -q '<h3>Device time by op' little.html
}
