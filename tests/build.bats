#!/usr/bin/env bats
# The compiler's flags: hardening, and what happens when they change.

load lib/helpers
load lib/release

OBJECT=build/obj/libcommon/base/options.o

# compile [SETTING]...: builds one object, and leaves the commands that it took in the file log.
compile() {
    user_make -C "$ROOT" BUILD="$PWD/build" "$PWD/$OBJECT" "$@" >log
}

# plan [SETTING]...: the commands that would build roofline, in the file log.
plan() {
    user_make -n -C "$ROOT" BUILD="$PWD/build" "$PWD/build/bin/roofline" "$@" >log
}

@test "the programs are hardened" {
    is_hardened "$BUILD/bin"
}

@test "the default flags harden every object, and suit any processor" {
    plan
    grep -e ' -c ' log >compilations
    for flag in -fPIE -fstack-protector-strong -fstack-clash-protection; do
        run -1 grep -v -e "$flag" compilations
    done
    run -1 grep -E -e '-m(arch|cpu|tune)=' log "$ROOT/debian/rules"
}

@test "an optimised build calls the C library's checked functions" {
    compile CFLAGS=-O2
    readelf --wide --syms "$OBJECT" | grep 'printf_chk'
}

@test "_FORTIFY_SOURCE is not added without the optimiser, with a sanitizer, or a second time" {
    for setting in 'CFLAGS=-O2 -O0' 'CFLAGS=-O1 -fsanitize=address' CPPFLAGS=-D_FORTIFY_SOURCE=3; do
        plan "$setting"
        run -1 grep -e -D_FORTIFY_SOURCE=2 log
    done
}

@test "another compiler or other flags build again, and the same ones do not" {
    settings=(CFLAGS=-O0)
    compile "${settings[@]}"
    for setting in 'CFLAGS=-O0 -g' "CPPFLAGS=-DWORDS='a, #b'" 'CC=cc -pipe'; do
        settings+=("$setting")
        compile "${settings[@]}"
        grep -F -e "${setting#*=}" log
        compile "${settings[@]}"
        run -1 grep options.c log
    done
}
