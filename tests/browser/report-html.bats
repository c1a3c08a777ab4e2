#!/usr/bin/env bats
# report-html's page in Chromium. Every check also fails on a message in the console.

load ../lib/helpers

sample() {
    xplane2msgpack "$SAMPLE" | roofline --devices "$ROOT/tests/data/sample/devices.tsv" |
        gpu-summary | calltree --by scope | report-html -o page.html
}

@test "a real profile's page draws its charts, and fetches nothing" {
    sample
    check page alone page.html
}

@test "it can be read without scripts" {
    sample
    check page scriptless page.html
}

@test "it can be read in light and in dark" {
    synth reports.remarks | report-html -o page.html
    check page schemes page.html
}

@test "a heading sorts its table by value" {
    synth reports.units | report-html -o page.html
    check page sorting page.html
}

@test "a search keeps the rows that match, and a finding's link brings its table back" {
    synth reports.remarks | report-html -o page.html
    check page searching page.html
}

@test "a click zooms the flame graph" {
    synth reports.tree a 'a;b' 'a;c' d | report-html -o page.html
    check page zooming page.html
}

@test "a kernel whose name is markup stays text" {
    synth reports.hostile_kernel | xplane2msgpack | roofline | gpu-summary | calltree |
        report-html -o page.html
    check page hostile page.html
}

@test "the names of roofs that share a height stay within the chart" {
    xplane2msgpack "$SAMPLE" | roofline --device MI300X | report-html -o page.html
    check page labels page.html
}

@test "the page opens with the diagnosis, and its timeline zooms" {
    synth loops.late_rank 0 >rank0.json
    synth loops.late_rank 1 >rank1.json
    profile-report -q rank?.json -o report
    check page diagnosis report/report.html
}

@test "the roofline has labels, and the families of ops are in view" {
    sample
    check page leading page.html
}
