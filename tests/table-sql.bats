#!/usr/bin/env bats
# SQL on a stream's tables and slices.

load lib/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >t.json <<'END'
[{"ph":"X","cat":"user_annotation","name":"ProfilerStep#7","pid":9,"tid":9,"ts":0,"dur":100},
 {"ph":"X","cat":"cpu_op","name":"aten::mm","pid":9,"tid":9,"ts":10,"dur":20,
  "args":{"Input Dims":[[2,3],[3,4]]}},
 {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":15,"dur":5,
  "args":{"correlation":4}},
 {"ph":"X","cat":"kernel","name":"sgemm'); --","pid":0,"tid":7,"ts":120,"dur":30.5,
  "args":{"correlation":4,"device":0,"stream":7}}]
END
    trace2msgpack t.json >t.mp
}

# stream_of NAME COLUMNS TYPES CELLS...: one table, each part in JSON.
stream_of() {
    "$PYTHON" - "$@" <<'END'
import json, msgpack, sys
name, columns, types, *rows = map(json.loads, sys.argv[1:])
records = [{"type": "header", "format": "profpipe", "version": 1},
           {"type": "table", "table": name, "columns": columns, "types": types},
           *({"type": "row", "table": name, "cells": row} for row in rows),
           {"type": "table_end", "table": name, "rows": len(rows)}, {"type": "end"}]
sys.stdout.buffer.write(b"".join(map(msgpack.packb, records)))
END
}

@test "a slice has its parent, its launch and the step that launched it" {
    has_rows "table-sql 'select * from slices' t.mp" \
        id,parent_id,link_id,rank,device,name,category,step,start_us,dur_us,is_device,op <<'END'
1,,,0,,ProfilerStep#7,user_annotation,7,0,100,0,
2,1,,0,,aten::mm,cpu_op,7,10,20,0,
3,2,3,0,,cudaLaunchKernel,cuda_runtime,7,15,5,0,
4,,3,0,GPU:0,sgemm'); --,gemm,7,120,30.500,1,aten::mm
END
    has_rows "table-sql 'select * from args where slice_id in (2, 3) order by 1, 2' t.mp" \
        slice_id,key,value <<'END'
2,Input Dims,"[[2,3],[3,4]]"
2,cat,cpu_op
3,cat,cuda_runtime
3,correlation_id,4
END
}

@test "a result has types, takes its units from its names, and can be asked again" {
    roofline t.mp | table-sql 'select op, time_us, calls * 24 as size_bytes, null as x from roofline' >q.mp
    gives "msgpack2json q.mp | jq -c 'select(.table == \"query\" and .types) | [.types, .units]'" <<'END'
[["text","real","integer","any"],[null,"us","bytes",null]]
END
    gives "table-sql 'select 2 * time_us as time_us, x is null as x, 1 as X from query' q.mp |
        table-sql --as both 'select q.*, count(*) as n from query q, slices' | report-csv" <<'END'
time_us,x,X_2,n
61.000,1,1,4
END
}

@test "files share one clock, and a stream with no slices says so" {
    for rank in 0 1; do
        echo "{\"baseTimeNanoseconds\": 170000000000${rank}000000,
            \"distributedInfo\": {\"rank\": $rank}, \"traceEvents\": $(cat t.json)}" >$rank.json
    done
    has_rows "trace2msgpack 1.json 0.json | table-sql 'select * from slices
        where is_device and start_us between 100 and 1120 order by start_us'" start_us,origin_us <<'END'
120,0
1120,1000
END
    gives "all-analyses t.mp | table-sql 'select count(*) n from slices' | report-csv" <<<$'n\n0'
    says 'the stream has no slices'
}

@test "a kernel has the source of its own call" {
    synth models.training | trace2msgpack | roofline >r.mp
    report-csv r.mp --table sources --columns source,time_us --sort source |
        gives "table-sql 'select source, sum(dur_us) as time_us from slices where is_device
            group by 1 order by 1 nulls last' r.mp | report-csv"
}

@test "a table that is only joined by USING is filled too" {
    gives "roofline t.mp | table-sql 'select count(*) n from slices join ROOFLINE using (op)' |
        report-csv" <<<$'n\n1'
}

@test "report-text prints all of an answer, and no other table's findings" {
    xplane2msgpack "$SAMPLE" | roofline --devices "${SAMPLE%/*}/devices.tsv" |
        table-sql 'select op from roofline limit 30' | report-text >out
    [ "$(wc -l <out)" -eq 32 ]
    gives "gpu-summary t.mp | table-sql 'select count(*) > 0 as n from findings' | report-csv" <<<$'n\n1'
}

@test "--file, --set and --schema" {
    printf '\xef\xbb\xbf-- any line end\rselect :n + 1 as a, typeof(@x) as b, :name as c;\r\n' >q.sql
    gives "table-sql --file q.sql --set n=2 --set x=1.5 --set \"name=007' --\" t.mp | report-csv" <<'END'
a,b,c
3,real,007' --
END
    roofline t.mp | table-sql --schema | report-csv >out
    grep -Fx roofline,time_us,real,us out
    grep -Fx args,value,any, out
}

@test "names from a stream stay names, and an id of 64 bits stays whole" {
    stream_of '"a\"); drop table slices; --"' '["x\" text); --", "id", "ID"]' \
        '["text", "integer", "any"]' '["=1", 18446744073709551615, [1, true]]' >odd.mp
    stream_of '"Slices"' '["n"]' '["integer"]' '[5]' >>odd.mp
    stream_of '"sqlite_master"' '["n"]' '["integer"]' '[6]' >>odd.mp
    echo 'select * from "a""); drop table slices; --", slices_2, _sqlite_master' >q.sql
    gives 'table-sql --file q.sql odd.mp | report-csv' <<'END'
"x"" text); --",id,ID_2,n,n_2
'=1,18446744073709551615,"[1,true]",5,6
END
}

@test "one query spans stored streams, though their columns differ" {
    stream_of '"t"' '["a"]' '["integer"]' '[1]' >'old run.mp'
    stream_of '"t"' '["b", "a"]' '["text", "real"]' '["x", 2.5]' >new.mp
    gives "table-sql 'select * from t' 'old run.mp' new.mp | report-csv" <<'END'
a,b,stream_file
1,,old run.mp
2.5,x,new.mp
END
    gives "table-sql 'select stream_file from t' new.mp | report-csv" <<<$'stream_file\nnew.mp'
}

@test "a mistake has SQLite's message, the nearest name and status 2, and fails the pipe" {
    roofline t.mp >r.mp
    while IFS='|' read -r query message; do
        echo "$query" >q.sql
        fails 1 "$message" 'table-sql --file q.sql r.mp | report-csv'
        pipe 'table-sql --file q.sql r.mp'
        [ "$status" -eq 2 ]
    done <<'END'
select time from roofline|no such column: time; the nearest is time_us, of table roofline
select s.duration from slices s|the nearest is dur_us, of table slices
select "nmae" from slices|the nearest is name, of table slices, and text goes in single quotes
select * from rofline|no such table: rofline; the nearest is roofline
select * from events|the nearest is slices
selec 1|near "selec": syntax error
-- nothing|the query is empty
select 1; select 2|give one statement
select :top|give it with --set top=VALUE
select 1 where 'a' regexp '('|regexp takes an extended regular expression
select 1 where '1' regexp '\d'|write [0-9] for a digit
select table from notes|needs double quotes
select median(name) from slices|median() takes numbers, not 'ProfilerStep#7'
select percentile(dur_us, 101) from slices|from 0 to 100
select busy(1, -1)|0 or more
END
    fails 1 'give a query' 'table-sql r.mp | report-csv'
    fails 1 'give --as another name' "table-sql --as notes 'select 1' r.mp | report-csv"
}

@test "a query only reads" {
    for query in "attach 'new.db' as a" "vacuum into 'new.db'" 'pragma temp_store = 1' \
        'create table a as select 1' 'delete from notes returning 1' 'begin transaction' \
        "select load_extension('x')" "select readfile('t.json')" "select writefile('new.db', 1)" \
        "select fts3_tokenizer('simple')" 'select * from pragma_database_list' \
        "select 1; attach 'new.db' as a"; do
        run -2 table-sql "$query" t.mp
    done
    [ ! -e new.db ]
}

@test "--save makes an ordinary database, and replaces nothing" {
    roofline t.mp >r.mp
    on_terminal "table-sql --save file:t.db 'select 5 as n' r.mp" >out
    [ ! -s out ]
    "$PYTHON" - <<'END'
import sqlite3
row = sqlite3.connect("./file:t.db").execute("""select n, time_us, value, roof_pct
    from query, roofline join slices using (op) join args on slice_id = id and key = 'stream'""")
assert row.fetchall() == [(5, 30.5, 7, None)]
END
    cp file:t.db before
    ln -s absent link
    fails 1 'never replaced' 'table-sql --save file:t.db r.mp | report-csv'
    fails 1 'never replaced' 'table-sql --save link r.mp | report-csv'
    fails 1 'no such column' "table-sql --save absent 'select x from roofline' r.mp | report-csv"
    cmp before file:t.db
    [ ! -e absent ]
}

@test "regexp, and functions of nothing" {
    gives "table-sql \"select count(*) as n, median(null) as m, busy(null, 1) as b from slices
        where name regexp '^(aten|cuda)'\" t.mp | report-csv" <<<$'n,m,b\n2,,'
}

@test "median, percentile and busy agree with Python" {
    check queries functions t.json
}

@test "random queries give what they give on plain tables" {
    synth traces.training >a.json
    synth profiles.small >b.pb
    any2msgpack a.json b.pb t.json >all.mp
    check queries plans all.mp
}

@test "a real trace's slices and args are those of its JSON" {
    needs_corpus
    check queries trace "$CORPUS/trace/a100_ddp_nccl.kineto.json.gz"
}
