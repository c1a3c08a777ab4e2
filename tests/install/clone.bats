#!/usr/bin/env bats
# An installation from a clone of the last commit, built by gcc, and its removal.

load ../lib/helpers
load ../lib/release

setup_file() {
    export WORK=$BATS_FILE_TMPDIR
    export PLACE="$WORK/my  tools"
    [ -e "$ROOT/.git" ] || return 0
    cd "$WORK" || return
    git clone --quiet "file://$ROOT" source

    # shellcheck disable=SC2088 # the ~ is for make, as dash and zsh would pass it
    HOME=$WORK user_make -s -C source -j"$(nproc)" install CC=gcc CFLAGS=-O0 PREFIX='~/my  tools'
    git -C source status --porcelain >litter
    rm -rf source
}

setup() {
    [ -e "$ROOT/.git" ] || skip "this is no git repository"
    cd "$BATS_TEST_TMPDIR" || return
}

@test "the main pipe and the scripts work with the clone gone" {
    works "$PLACE"
}

@test "everything is installed from a clone, and git sees no new files" {
    is_complete "$PLACE"
    diff /dev/null "$WORK/litter"
}

@test "gcc's programs are hardened" {
    is_hardened "$PLACE/bin"
}

@test "make uninstall removes all that was installed and no more, and builds nothing" {
    git clone --quiet "file://$ROOT" source
    mkdir 'a stage'
    cp -a "$PLACE" 'a stage/my tools'
    touch 'a stage/my tools'/{bin/other,share/man/man1/other.1,share/profpipe/mine.tsv}
    for _ in 1 2; do
        user_make -s -C source uninstall DESTDIR="$PWD/a stage" PREFIX='/my tools'
    done
    [ ! -e source/build ]
    gives "find 'a stage/my tools' \( ! -type d -o -name profpipe \) -printf '%P\n' | sort" <<END
bin/other
share/man/man1/other.1
share/profpipe
share/profpipe/mine.tsv
END
}

@test "make dist leaves out what git does not track" {
    git clone --quiet "file://$ROOT" source
    touch source/notes.txt
    user_make -s -C source dist
    tar -tzf source/build/profpipe-*.tar.gz | cut -d / -f 2- | diff - <(git -C source ls-files)
}
