#!/usr/bin/env bats
# make dist, and an installation from its tarball: built by clang, and staged as a packager would.

load ../lib/helpers
load ../lib/release

setup_file() {
    export WORK=$BATS_FILE_TMPDIR
    export STAGE="$WORK/the stage" PLACE="/opt/it's here"
    cd "$WORK" || return
    unpack_tarball "$WORK"
    user_make -s -C source -j"$(nproc)" CC=clang CFLAGS=-O0 LDFLAGS=-Wl,--build-id=0xfeedc0de
    listing source >built
    (umask 077 && user_make -s -C source install DESTDIR="$STAGE" PREFIX="$PLACE")
    listing source >installed
    user_make -n -C source install CFLAGS=-O1 >plan
    rm -rf source
}

@test "the main pipe and the scripts work with the source gone" {
    works "$STAGE$PLACE"
}

@test "everything is installed, whatever the umask, and only below DESTDIR and PREFIX" {
    is_complete "$STAGE$PLACE"
    [ "$(find "$STAGE" -mindepth 2 -maxdepth 2)" = "$STAGE$PLACE" ]
}

@test "clang's programs are hardened" {
    is_hardened "$STAGE$PLACE/bin"
}

@test "a bare make install takes the build that CC and LDFLAGS made, and writes nothing in it" {
    diff "$WORK/built" "$WORK/installed"
    readelf --string-dump=.comment "$STAGE$PLACE/bin/roofline" | grep clang
    readelf --notes "$STAGE$PLACE/bin/roofline" | grep feedc0de
}

@test "make install with other CFLAGS builds again, with the same compiler" {
    grep '^clang .* -O1 .* cmd/roofline.c$' "$WORK/plan"
}

@test "the tarball has one directory, and nothing that is built" {
    tar -tzf "$WORK"/profpipe-*.tar.gz >names
    [ "$(cut -d / -f 1 names | uniq).tar.gz" = "$(basename "$WORK"/profpipe-*.tar.gz)" ]
    run -1 grep -E '^[^/]*/(build|\.git)/|__pycache__' names
}

@test "the tarball is the same when made again from itself, under another umask and time zone" {
    mkdir source
    (umask 077 && tar -xzf "$WORK"/profpipe-*.tar.gz --no-same-permissions --strip-components=1 -C source)
    touch source/README.md
    for _ in 1 2; do
        TZ=UTC-9 user_make -s -C source dist
        cmp "$WORK"/profpipe-*.tar.gz source/build/profpipe-*.tar.gz
    done
}
