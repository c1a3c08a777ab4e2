#!/usr/bin/env bats
# The manual says what the programs do.

load lib/helpers

@test "--help and the man page list the same options" {
    check manual options "$ROOT"
}

@test "every table and column is in its program's man page" {
    check manual columns "$ROOT" "$SAMPLE"
}

@test "each page shows what its first example prints, and the pages stay short" {
    check manual outputs "$ROOT"
    check manual length "$ROOT"
}

@test "the README shows the real diagnosis of its trace" {
    needs_corpus
    COLUMNS=96 profile-report "$CORPUS/pytorch/h100_timesformer.json.gz" -o report >out
    sed -n '/^\x60\x60\x60text/,/^\x60\x60\x60$/{/^\x60/!p}' "$ROOT/README.md" | diff - out
}

@test "the Python reader in profpipe-stream(5) works" {
    synth profiles.small >p.pb
    check manual reader "$ROOT" p.pb
}

@test "every program gives its version" {
    check manual version "$ROOT"
}

@test "a missing package is named, and plain make installs nothing" {
    run -2 make -C "$ROOT" BUILD="$PWD/build" PKG_CONFIG=false
    [[ $output == *'missing:'*libyajl-dev* && $output != *Installing* ]]
}
