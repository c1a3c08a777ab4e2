# What the suites about building and installing load, after helpers.

# user_make ARGUMENT...: make as a user starts it, with nothing from the make that runs the tests.
user_make() {
    env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u PREFIX -u DESTDIR -u SOURCE_DATE_EPOCH \
        -u CC -u CPPFLAGS -u CFLAGS -u LDFLAGS -u LDLIBS make --no-print-directory "$@"
}

# unpack_tarball DIRECTORY: makes the tarball of the tree at hand there, and unpacks it as source/.
unpack_tarball() {
    user_make -s -C "$ROOT" dist BUILD="$1"
    mkdir "$1/source"
    tar -xzf "$1"/profpipe-*.tar.gz --strip-components=1 -C "$1/source"
}

# listing DIRECTORY: changes if anything in it is made, removed or written.
listing() {
    find "$1" ! -type d -printf '%P %T@\n' | sort
}

program_names() {
    basename -s .c "$ROOT"/cmd/*.c
}

command_names() {
    program_names
    basename -a "$ROOT"/pipelines/profile-*
}

# is_hardened DIRECTORY: each program there is PIE, with full RELRO and a guarded stack.
is_hardened() {
    local name mark
    for name in $(program_names); do
        readelf --wide --segments --dynamic --dyn-syms "$1/$name" >elf
        for mark in 'FLAGS_1.* PIE' GNU_RELRO BIND_NOW 'GNU_STACK.* RW ' __stack_chk_fail; do
            grep -q "$mark" elf || {
                echo "$name lacks $mark"
                return 1
            }
        done
    done
}

# is_complete PREFIX: every kind of file is there, and anyone may read it.
is_complete() {
    local name
    for name in $(command_names); do
        [ -x "$1/bin/$name" ]
        MANPATH=$1/share/man man --where 1 "$name"
        bash -ec '. "$1/share/bash-completion/completions/$2"; complete -p "$2"' - "$1" "$name"
    done
    MANPATH=$1/share/man man --where 5 profpipe-stream
    MANPATH=$1/share/man man --where 7 profpipe
    diff -r "$ROOT/schemas" "$1/share/profpipe/schemas"
    diff -r "$ROOT/docs" "$1/share/doc/profpipe/docs"
    [ -f "$1/share/doc/profpipe/README.md" ]
    [ -f "$1/share/doc/profpipe/examples/crontab.example" ]
    [ -x "$1/share/doc/profpipe/examples/ci-gate.sh" ]
    find "$1" ! -type l \( ! -perm -o=r -o -perm /go=w \) | diff /dev/null -
}

# works PREFIX: the main pipe and both scripts, with no other build of them on the PATH.
works() {
    local PATH=$1/bin:/usr/bin:/bin
    [ "$(command -v roofline)" = "$1/bin/roofline" ]
    mkdir -p runs/first
    cp "$SAMPLE" runs/first

    bash -o pipefail -c 'xplane2msgpack runs/first | roofline | report-csv' >ops.csv
    grep -q dot_general ops.csv

    profile-report runs/first -o report
    grep -q '<svg' report/report.html
    cmp ops.csv report/roofline.csv

    # As cron may call it: through a link, with nothing of ours on the PATH.
    ln -s "$1/bin/profile-archive" link
    PATH=/usr/bin:/bin ./link --settle 0 runs site
    grep -q first site/index.html
}
