#!/usr/bin/env bats
# Reading dumps, and joining them to profiles.

load lib/helpers

HLO=$BATS_TEST_DIRNAME/data/hlo

@test "every spelling of the syntax, however the file was saved" {
    cat >wanted <<'END'
op,flops,bytes,scope,source
a_bare,32,384,"say ""hi""",dir/café.py:34
b_dynamic,32,256,,
c_packed,32,144,,
d_narrow,32,160,,
e_mesh,32,256,,
f_start,0,160,,
g_quoted,256,320,,
h_inline,28,148,,
i_unbounded,,,,
END
    cp "$HLO/syntax.hlo" plain
    (printf '\357\273\277' && sed 's/$/\r/' plain) | gzip >windows
    iconv -f UTF-8 -t UTF-16 plain >utf16
    for file in plain windows utf16; do
        gives "hlo2msgpack $file | roofline |
            report-csv --sort op --columns op,flops,bytes,scope,source" <wanted
    done
}

@test "the sample costs the same as text and as protobuf" {
    check text_and_proto "$SAMPLE" "${SAMPLE%.xplane.pb.gz}.hlo.txt.gz"
}

@test "a protobuf is read with or without its wrapper, and named by its file" {
    synth modules.proto whole >'jit_f(12).hlo_proto.pb'
    synth modules.proto bare >module_0034.jit_f.cpu_after_optimizations.hlo.pb
    gives 'hlo2msgpack . | roofline | report-csv --columns program_id,flops' <<END
program_id,flops
12,100
34,100
END
}

negation() {
    echo "HloModule $1 ENTRY e { x = f32[$2] parameter(0) ROOT dot.1 = f32[$2] negate(x) }"
}

@test "a dump directory gives each module's optimised form, once" {
    mkdir dump
    negation jit_f 1 >dump/module_0001.jit_f.before_optimizations.txt
    negation jit_f 2 >dump/module_0001.jit_f.sm_9.0_gpu_after_optimizations.txt
    negation jit_f 3 >dump/module_0001.jit_f.0004.fusion.after_x.before_y.txt
    negation jit_f 4 >dump/module_0002.jit_f.cpu_after_optimizations.txt
    synth modules.proto whole >dump/module_0002.jit_f.cpu_after_optimizations.hlo.pb
    negation jit_g 5 >dump/module_0003.jit_g.before_optimizations.txt
    echo junk >dump/module_0001.jit_f.sm_9.0_gpu_after_optimizations-memory-usage-report.txt
    gives 'hlo2msgpack dump | roofline | report-csv --columns program_id,flops' <<END
program_id,flops
2,100
1,2
END
    says 'passed over 1 module with no optimised form'
    mkdir empty
    fails 1 '--xla_dump_to' 'hlo2msgpack empty | report-csv'
}

@test "a buffer assignment gives a record for each value" {
    cat >module_0007.jit_f.gpu_after_optimizations-buffer-assignment.txt <<END
BufferAssignment:
allocation 0: 0x55d0, size 96, parameter 0, shape |f32[24]| at ShapeIndex {}:
 value: <3 x.1 @0> (size=96,offset=0): f32[24]{0}
allocation 1: size 300, preallocated-temp:
 value: <8 while.2{1} (phi) @0> (size=32,offset=256): s32[8]{0}

Total bytes used: 396 (396B)
END
    gives "hlo2msgpack . | msgpack2json | jq -c 'select(.type == \"buffer\") |
        [.module, .program_id, .op, .index, .shape, .bytes, .offset, .allocation_bytes]'" <<END
["jit_f",7,"x.1",null,"f32[24]{0}",96,0,96]
["jit_f",7,"while.2","{1}","s32[8]{0}",32,256,300]
END
    head -c -50 module* >cut.txt
    fails 1 'cut.txt: line 5' 'hlo2msgpack cut.txt | report-csv'
}

@test "--dump joins by id, or by a name that leaves no doubt" {
    mkdir dump
    negation jit_f 10 >dump/module_0001.jit_f.cpu_after_optimizations.txt
    negation jit_g 20 >dump/module_0002.jit_g.cpu_after_optimizations.txt
    synth profiles.without_hlo jit_f:1 jit_f:5 jit_g:77 | xplane2msgpack >s.mp
    gives 'hlo-resolve --dump dump s.mp | report-csv --columns program_id,result,matched_by' <<END
program_id,result,matched_by
1,f32[10],program_id
5,,
77,f32[20],module_name
END
    printf 'flops\n10\n""\n20\n' >wanted
    gives 'roofline s.mp | hlo-resolve --dump dump | roofline | report-csv --columns flops' <wanted
    says 'dropped table roofline'
    gives '(cat s.mp; hlo2msgpack dump) | roofline | report-csv --columns flops' <wanted
    fails 1 'absent: cannot open' 'hlo-resolve --dump absent s.mp | report-csv'
}

@test "a profile's own HLO comes before a dump's" {
    echo 'HloModule jit_f ENTRY e { x = f32[] parameter(0) add.1 = f32[] add(x, x) }' >other.hlo
    synth profiles.small >p.pb
    gives 'xplane2msgpack p.pb | hlo-resolve --dump other.hlo | report-csv --columns result |
        tail -n 1' <<<'f32[1000000]'
}

@test "a syntax error gives the file, the line, the column and what was expected" {
    while IFS='|' read -r line message; do
        printf 'HloModule m\nENTRY e {\n  x = f32[8] parameter(0)\n%s\n}\n' "$line" >m.hlo
        fails 1 "m.hlo: $message" 'hlo2msgpack m.hlo | roofline | report-csv'
    done <<'END'
y f32[8] negate(x)|line 4, column 3: expected '=', not 'f32'
y = negate(x)|line 4, column 5: expected a shape
y = f32[8 negate(x)|line 4, column 11: expected ']'
y = f32[-8] negate(x)|line 4, column 9: expected a size
y = f32[8] negate(x x)|line 4, column 21: expected ',' or ')'
y = f32[8] negate(z)|line 4, column 19: z is an operand that no earlier instruction defines
x = f32[8] negate(x)|line 4, column 1: x is defined twice
y = f32[8] call(x), to_apply=f|line 4, column 30: f is a computation that is never defined
y = f32[8] call(x), to_apply=e|computation e calls itself
y = f32[8] negate(x), a={(}|line 4, column 27: expected ')'
y = f32[8] negate(x), a="b|line 4, column 25: expected the end of this string
y = f32[8] pad(x), window={size=1x2 stride=1}|line 4, column 44: expected a figure for each
y = f32[4294967296,4294967296] negate(x)|line 4, column 5: a shape's size overflows
y = f32[99999999999999999999] negate(x)|line 4, column 9: expected a whole number
END
}

@test "a dump cut before its entry is an error" {
    zcat "${SAMPLE%.xplane.pb.gz}.hlo.txt.gz" >whole.hlo
    sed '/^ENTRY/,$d' whole.hlo >cut.hlo
    fails 1 'expected an ENTRY computation' 'hlo2msgpack cut.hlo | report-csv'
}

@test "other formats are named" {
    echo 'module @jit_f attributes {} {}' >m.mlir
    fails 1 'it is MLIR' 'hlo2msgpack m.mlir | report-csv'
    fails 1 'read it with xplane2msgpack' "hlo2msgpack '$SAMPLE' | report-csv"
    fails 1 'it is empty' 'hlo2msgpack /dev/null | report-csv'
}
