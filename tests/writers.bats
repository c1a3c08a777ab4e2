#!/usr/bin/env bats
# report-csv and msgpack2json.

load lib/helpers

basics() {
    synth modules.unknowns | xplane2msgpack | roofline >s.mp 2>/dev/null
}

@test "text is quoted, guarded against formulas, and valid UTF-8" {
    synth profiles.hostile_names | xplane2msgpack | roofline >s.mp
    gives 'report-csv --columns op --top 4 s.mp' <<END
op
"a,""b""
c"
'=1+1
'-x
bad��byte
END
    gives 'report-csv --raw --columns op s.mp | sed -n 4p' <<<'=1+1'
    gives 'msgpack2json --columns op --top 1 s.mp' <<<'{"type":"row","table":"roofline","op":"a,\"b\"\nc"}'
}

@test "a terminal gets no control character from a profile" {
    synth profiles.hostile_names | xplane2msgpack | roofline >s.mp
    for writer in report-csv msgpack2json; do
        run -0 on_terminal "$writer --columns op s.mp"
        [[ $output == *' [31mred'* && $output != *$'\e'* ]]
    done
}

@test "--crlf ends rows as RFC 4180 does" {
    basics
    printf 'op\r\na_opcode\r\n' | gives 'report-csv --crlf --columns op --top 1 s.mp'
}

@test "--sort puts the largest first and the unknown last, and keeps ties in order" {
    basics
    gives 'report-csv --sort bytes --columns bytes,op --top 5 s.mp' <<END
bytes,op
64,c_custom
64,d_fusion
64,e_fine
,a_opcode
,b_type
END
    gives 'report-csv --sort op --reverse --columns op --top 1 s.mp | tail -n 1' <<<f_absent
}

@test "--sort with --top finds the longest of many events" {
    xplane2msgpack "$SAMPLE" "$SAMPLE" "$SAMPLE" >s.mp
    report-csv --columns dur_us s.mp | tail -n +2 >all
    [ "$(wc -l <all)" -gt 2048 ]
    LC_ALL=C sort -gr all | sed -n 1,20p |
        gives 'report-csv --sort dur_us --top 20 --columns dur_us s.mp | tail -n +2'
}

@test "with no filter, the events are printed" {
    synth profiles.small node | xplane2msgpack >s.mp
    gives 'report-csv --top 2 s.mp' <<END
host,pid,process,device,track,name,start_us,dur_us,correlation_id,hlo_module,program_id,hlo_op,scope,tid
node,0,/device:GPU:0,GPU:0,Stream #7(Compute),add.1,0.000,10.000,,jit_f,1,add.1,,1
node,0,/device:GPU:0,GPU:0,Stream #7(Compute),add.1,20.000,10.000,,jit_f,1,add.1,,1
END
}

@test "--list gives the tables, and a wrong name gives the right ones" {
    basics
    gives 'report-csv --list --columns table,rows,program s.mp | grep -E "^(roofline|events)"' <<END
roofline,6,roofline
events,6,
END
    fails 2 'choose one of roofline, ' 'report-csv --table rooflines s.mp'
    fails 2 "no column 'time'; it has module, " 'report-csv --sort time s.mp'
    fails 2 "no column ''" 'msgpack2json --columns op, s.mp'
}

@test "-o replaces a file through a link, and keeps its mode" {
    basics
    echo old >real.csv
    chmod 640 real.csv
    ln -s real.csv link.csv
    gives 'report-csv -o link.csv s.mp' </dev/null
    gives 'report-csv s.mp' <real.csv
    [ -L link.csv ]
    [ "$(stat -c %a real.csv)" = 640 ]
}

@test "-o with a descriptor's name writes to that descriptor" {
    basics
    echo old >log
    report-csv --top 0 --columns op -o /dev/fd/4 s.mp 4>>log
    printf 'old\nop\n' | diff - log
}

@test "--dir writes every table, and none outside it" {
    basics
    report-csv --dir deep/tables s.mp
    gives 'report-csv --table roofs s.mp' <deep/tables/roofs.csv
    gives 'report-csv s.mp' <deep/tables/roofline.csv
    synth streams.escaping_table >s.mp
    fails 1 'unfit for a file' 'report-csv --dir deep s.mp'
}

@test "tables of concatenated streams are joined, with a warning" {
    basics
    gives 'cat s.mp s.mp | report-csv | wc -l' <<<13
    says 'comes in 2 parts'
    gives "(cat s.mp; xplane2msgpack '$SAMPLE') | report-csv | wc -l" <<<7
    says 'that no filter saw'
}

@test "JSON has one flat object with a type for each record" {
    xplane2msgpack "$SAMPLE" | roofline | hlo-resolve >s.mp
    records=$("$PYTHON" -c 'import msgpack; print(len(list(msgpack.Unpacker(open("s.mp", "rb")))))')
    msgpack2json s.mp | jq -se "length == $records and
        all(.[]; (.type | type) == \"string\" and all(.[]; type != \"object\"))"
}

@test "in JSON an event is joined with its op, track and device" {
    synth profiles.small node | xplane2msgpack >s.mp
    gives "msgpack2json s.mp | jq -c 'select(.start_us == 20) |
        [.type, .name, .dur_us, .hlo_op, .track, .device, .host]'" \
        <<<'["event","add.1",10,"add.1","Stream #7(Compute)","GPU:0","node"]'
}
