#!/usr/bin/env bats

load lib/helpers

# shows COLUMNS CASE [ARGUMENT]... <<EXPECTED: those columns of a synthetic profile, by op.
shows() {
    synth "${@:2}" >p.pb
    gives "xplane2msgpack p.pb | roofline ${OPTIONS:-} | report-csv --sort op --columns $1 |
        tail -n +2"
}

@test "the sample has the FLOPs that XLA counts, and the time that JAX reads" {
    IFS=, read -r steps flops events time_us < <(tail -n 1 "${SAMPLE%/*}/expected.csv")
    xplane2msgpack "$SAMPLE" | roofline | msgpack2json --table roofline | jq -se "
        ((map(.flops * .calls) | add) / $steps / $flops - 1 | fabs < 1e-6) and
        (map(.kernels) | add) == $events and ((map(.time_us) | add) - $time_us | fabs < 0.01)"
}

@test "every column of a row, worked out by hand" {
    # 12 MB at 3350 GB/s take 3.582 us, of the 10 us that each call took.
    synth profiles.small >p.pb
    gives 'xplane2msgpack p.pb | roofline | report-csv | cut -d, -f1-21' <<END
module,program_id,op,category,dtype,calls,kernels,time_us,time_pct,flops,bytes,intensity,tflops_per_s,gbytes_per_s,roof_pct,bound,recoverable_us,cost_source,scope,source,note
jit_f,1,add.1,elementwise,f32,2,2,20.000,80,1000000,12000000,0.08333333,0.1,1200,35.8209,memory,12.836,hlo,,,
,,MemcpyH2D,copy,,1,1,5.000,20,,,,,,,,,,,,
END
    is_silent
}

@test "the costs of arithmetic, reductions, products, copies and fusions" {
    shows op,category,flops,bytes modules.basics <<END
copy,copy,0,8000
dot,gemm,40000,12800
multiply,elementwise,1000,12000
reduce,reduction,990,4044
slice_fusion,elementwise,100,804
update_fusion,data_movement,0,804
END
}

@test "a library GEMM has no workspace in its bytes, and the ceiling of its type" {
    shows op,flops,bytes,ceiling,bound modules.gemms <<END
a_bf16,536870912,3670016,bf16,latency
b_f32,536870912,7340032,tf32,memory
c_exact,536870912,7340032,fp32_vector,compute
END
}

@test "a convolution and its gradients cost the same, without the padding" {
    # 2 x 2 x 5 x 3 x (3 x 8 - 2) FLOPs, and 4 x (48 + 45 + 80) bytes.
    shows op,flops,bytes modules.convolutions <<END
BackwardFilter,1320,692
BackwardInput,1320,692
Forward,1320,692
plain,1320,692
END
}

@test "what is unknown spoils one row, which says why" {
    shows op,flops,bytes,bound,note modules.unknowns <<END
a_opcode,,,,unknown opcode warp-drive
b_type,8,,,unknown element type type99
c_custom,,64,,no model of the FLOPs of mine
d_fusion,,64,,unknown opcode warp-drive
e_fine,8,64,latency,
f_absent,,,,its module has no instruction of that name
END
}

@test "calls are counted from the kernels, in order or not" {
    for order in in_order shuffled; do
        shows op,calls,kernels profiles.calls $order <<END
pair,3,6
stray,1,1
twice,3,12
END
    done
}

@test "a call on two streams counts once; calls on either add up" {
    shows op,calls,kernels profiles.two_streams <<END
moving,3,3
shared,2,4
END
}

@test "derived tracks and the host's launches are not work" {
    shows op,kernels,time_us profiles.mixed_planes <<END
a,1,10.000
k,1,2.000
END
}

@test "on a CPU, a loop is known by its name and its children even with no HLO" {
    OPTIONS='--by device' shows op,device,calls,time_us profiles.cpu_loop_without_hlo <<<dot.1,CPU:1,2,80.000
}

@test "a CPU's sort is one call, with the copy that it makes first" {
    shows op,calls,kernels modules.cpu_sort alone <<<sort.0,3,6
    shows op,calls,kernels modules.cpu_sort beside <<END
negate.1,3,3
sort.0,3,6
END
}

@test "hosts that run one program share its rows, unless split by device" {
    synth profiles.small a >a.pb
    synth profiles.small b >b.pb
    gives 'xplane2msgpack b.pb a.pb | roofline | report-csv --columns op,calls,flops' <<END
op,calls,flops
add.1,4,1000000
MemcpyH2D,2,
END
    gives 'xplane2msgpack b.pb a.pb | roofline --by device |
        report-csv --top 2 --columns host,device,calls' <<END
host,device,calls
a,GPU:0,2
b,GPU:0,2
END
}

@test "devices of different models do not share rows" {
    synth profiles.device Nvidia 8.0 108 39.4 >a.pb
    synth profiles.device Nvidia 8.0 108 79.2 0 2039e9 >b.pb
    gives 'xplane2msgpack a.pb b.pb | roofline | report-csv --columns model,roof_us' <<END
model,roof_us
A100-40GB,7.717
A100-80GB,5.885
END
}

@test "peaks come from the options first" {
    OPTIONS='--device t4' shows model,roof_pct,note profiles.device Nvidia 9.0 132 80 <<END
T4,375,above the roof: the data probably fit in cache
END
    OPTIONS='--device T4 --peak-tflops 0.2 --peak-gbytes 6000' \
        shows roof_pct,bound profiles.device Nvidia 9.0 132 80 <<<50,compute
    OPTIONS='--latency-us 4' shows bound profiles.device Nvidia 9.0 132 80 <<<latency
}

@test "table roofs gives each ceiling, its ridge and its source" {
    synth profiles.device Nvidia 7.0 80 16 1530000 >p.pb
    gives 'xplane2msgpack p.pb | roofline --peak-gbytes 1000 | report-csv --raw --table roofs' <<END
model,ceiling,tflops_per_s,gbytes_per_s,ridge_flops_per_byte,tflops_source,gbytes_source,note
V100,fp16,125,1000,125,devices.tsv,--peak-gbytes,
V100,fp32_vector,15.7,1000,15.7,devices.tsv,--peak-gbytes,worked out from the units and the clock
V100,fp64_vector,7.8,1000,7.8,devices.tsv,--peak-gbytes,
END
}

@test "an unknown model has a memory roof from its profile, no ceiling, and a warning" {
    # 12 MB at 2400 GB/s take 5 us. AMD's figure for HBM3 is half of the truth.
    shows model,roof_us,bound,ceiling profiles.device Nvidia 13.0 64 32 2000000 2400e9 <<<,5.000,memory,
    says 'give --device, --devices, or --peak-tflops'
    shows roof_us profiles.device AMD 9.4 80 192 2000000 1200e9 <<<5.000
    shows roof_us profiles.device AMD 9.0 80 64 2000000 2400e9 <<<5.000
}

@test "--devices adds a model, however the table was saved" {
    printf 'model\tversion\tunits\tbandwidth\tfp32_vector\nNew\t12.0\t64\t2400.5\t50\n' >tabbed
    printf '\357\273\277My devices\r\n\r\nFP32 Vector;Model;Units;Version;Bandwidth\r\n' >semicolons
    printf '50;"New";64;12,0;2.400,5\r\n' >>semicolons
    iconv -t UTF-16 tabbed >utf16
    for file in tabbed semicolons utf16; do
        OPTIONS="--devices $file" shows model,roof_us profiles.device Nvidia 12.0 64 32 <<<New,4.999
    done
}

@test "--devices overrides our figures, and a bad table is an error" {
    printf 'model,bandwidth,fp32_vector\nH100-SXM,2400,50\n' >mine.csv
    OPTIONS='--devices mine.csv' shows roof_pct profiles.device Nvidia 9.0 132 80 <<<50
    echo H200,fast,50 >>mine.csv
    fails 1 "mine.csv: bandwidth is 'fast' (line 3)" 'roofline --devices mine.csv | report-csv'
    printf 'model\tbandwidth\tbf16\nNew\t7.200\t2,5\n' >unsure.tsv
    fails 1 "bandwidth is '7.200'" 'roofline --devices unsure.tsv | report-csv'
    fails 1 'no line is a header' 'roofline --devices /dev/null | report-csv'
}

@test "our figures are those of the shared tables" {
    needs_corpus
    synth profiles.small | xplane2msgpack >s.mp
    columns="report-csv --table roofs --columns ceiling,tflops_per_s,gbytes_per_s"
    for table in "$CORPUS"/../devices{,_more}.tsv; do
        # The MI100's 1228.8 GB/s are cut short there.
        for model in $(grep -v '^#\|^MI100' "$table" | tail -n +2 | cut -f1); do
            roofline --device "$model" --devices "$table" s.mp | $columns >wanted
            gives "roofline --device $model s.mp | $columns | grep -v '^fp4\|^fp64_vector'" <wanted
        done
    done
    [ -s wanted ]
}

@test "an event of no duration gives no infinity" {
    shows tflops_per_s,roof_pct,time_pct,note profiles.instant <<<',,,"its events last no time, so it has no rate"'
}

@test "a profile with no device work gives a header, and says how to record some" {
    synth profiles.no_work >p.pb
    gives 'xplane2msgpack p.pb | roofline | report-csv --columns op,time_us' <<<op,time_us
    says 'no device work'
}

@test "the finding names the op with the most to win" {
    synth profiles.small >p.pb
    gives 'xplane2msgpack p.pb | roofline | report-csv --table findings --columns text,time_us |
        sed -n 2p' <<END
"add.1 has the most time to win: it takes 80.0% of device time, at 35.8% of its memory roof.",12.836
END
}

@test "with no roof, the finding names the slowest op" {
    synth runs.steps '[("a", 25), ("b", 75)]' | roofline | report-csv --table findings >rows
    grep -F 'b is the slowest op: it takes 75.0% of device time' rows
}

@test "an instruction that ends each call in one kernel twice runs as often as its neighbours" {
    synth modules.repeats >p.pb
    has_rows 'xplane2msgpack p.pb | roofline' op,calls,kernels <<<$'second,4,8\nfirst,4,4\nthird,4,4'
    has_rows "xplane2msgpack p.pb | event-filter 'name!=first' --to 140 | roofline" op,calls \
        <<<$'second,2\nthird,1'
}

@test "bytes in a TPU's on-chip memory are not held against its main memory's roof" {
    synth profiles.on_chip >p.pb
    has_rows 'xplane2msgpack p.pb | roofline' op,bytes,moved_bytes,gbytes_per_s,roof_pct <<'END'
far,8000000,,800,80
half,8000000,4000000,400,40
near,8000000,0,0,
END
}
