#!/usr/bin/env bats
# What users wrote and stored with each release still works.

load lib/helpers

RELEASES=("$ROOT"/tests/data/released/*)

@test "every option, table and column is still there" {
    for release in "${RELEASES[@]}"; do
        check released interface "$ROOT" "$release"
    done
}

@test "each reader's stored stream gives the tables that it gave" {
    for release in "${RELEASES[@]}"; do
        check released streams "$ROOT" "$release"
    done
}

@test "an archive's output keeps its history, and is the baseline of a new run" {
    for release in "${RELEASES[@]}"; do
        rm -rf runs site
        check released archive "$ROOT" "$release"
    done
}

@test "the checks notice a lost name and a changed figure" {
    cp -r "${RELEASES[-1]}" release
    echo 'roofline: --gone' >>release/interface.txt
    run -1 check released interface "$ROOT" "$PWD/release"
    [[ $output == *"['roofline --gone']"* ]]
    sed -i 's/,leak,/,no_leak,/' release/telemetry.txt
    rm release/[!t]*.mp.gz
    run -1 check released streams "$ROOT" "$PWD/release"
    [[ $output == *"'leaks', 'verdict'"* ]]
}
