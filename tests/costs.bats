#!/usr/bin/env bats
# The cost model, and roofline's tables beside its main one. All figures are worked out by hand.

load lib/helpers

HLO=$BATS_TEST_DIRNAME/data/hlo

# lists FILE TABLE COLUMNS <<EXPECTED
lists() {
    gives "hlo2msgpack '$1' | roofline --device H100-SXM ${OPTIONS:-} |
        report-csv --table $2 --columns $3 | tail -n +2 | LC_ALL=C sort"
}

@test "with no events, the instructions that would run are listed with their calls" {
    # 21 calls of 8000 bytes, at 3350 GB/s.
    lists "$HLO/control.hlo" roofline op,calls,kernels,time_us,flops,bytes,bound,roof_us,note \
        <<<'fused,21,,,2000,8000,latency,0.050,in the largest branch of a conditional'
    is_silent
}

@test "a module's totals, fused and not" {
    # Each trip also builds a tuple of 16 bytes.
    lists "$HLO/control.hlo" modules module,flops,bytes,unfused_bytes,unknown_ops,time_us \
        <<<"control,42000,$((21 * 8016)),$((21 * 16016)),0,"
}

@test "a listing is ordered by roof time" {
    hlo2msgpack "${SAMPLE%.xplane.pb.gz}.hlo.txt.gz" | roofline --device T4 |
        report-csv --columns roof_us | tail -n +2 >predicted
    [ "$(wc -l <predicted)" -gt 100 ]
    LC_ALL=C sort -c -s -gr predicted
}

@test "library calls, and a kernel's own estimate" {
    lists "$HLO/libraries.hlo" roofline op,dtype,flops,bytes,cost_source <<END
attend,bf16,$((4 * 2 * 8 * 64 * 128 * 32)),$((2 * (2 * 32768 + 2 * 16384))),hlo
attend_back,bf16,$((4 * 2 * 8 * 64 * 128 * 32 * 5 / 2 / 2)),196608,hlo
filter_back,f16,$((2 * 6 * 2 * 13 * 13)),$((2 * (324 + 150 + 108))),hlo
fp8,f8e4m3fn,$((2 * 256 * 128 * 512)),$((256 * 512 + 128 * 512 + 8 + 2 * 256 * 128)),hlo
gelu,bf16,$((2 * 256 * 256 * 128)),$((2 * (2 * 32768 + 256 + 65536))),hlo
pallas,bf16,1024,4096,kernel_estimate
sum,bf16,32768,196608,hlo
triton,bf16,,131072,hlo
END
}

@test "a total is the sum of what is known, and counts what is not" {
    lists "$HLO/libraries.hlo" modules flops,unknown_ops \
        <<<"$((16777216 + 20971520 + 4056 + 33554432 + 16777216 + 1024 + 32768)),1"
}

@test "table gemms, where scales are no bias" {
    lists "$HLO/libraries.hlo" gemms op,m,n,k,lhs_layout,rhs_layout,bias,epilogue,ceiling <<END
fp8,256,128,512,row_major,column_major,no,,fp8
gelu,256,256,128,row_major,column_major,yes,bias_gelu,bf16
END
}

@test "tables convs and attention" {
    lists "$HLO/libraries.hlo" convs direction,kernel,stride,padding,groups \
        <<<'backward_filter,"f16[6,2,3,3]{3,2,1,0}",2x2,1_1x1_1,2'
    lists "$HLO/libraries.hlo" attention direction,batch,heads,kv_heads,q_length,kv_length,causal <<END
backward,2,8,2,64,128,yes
forward,2,8,2,64,128,no
END
}

@test "tiles and waves, from a kernel's name or a Triton config" {
    cat >library.hlo <<'END'
HloModule jit_f
ENTRY e {
  a = bf16[3000,64]{1,0} parameter(0)
  b = bf16[64,2000]{1,0} parameter(1)
  dot.1 = bf16[3000,2000]{1,0} custom-call(a, b), custom_call_target="__cublas$gemm",
    backend_config={"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["0"]}
}
END
    columns=tile,tiles,waves,tile_efficiency_pct,wave_efficiency_pct
    synth profiles.without_hlo jit_f:1 | xplane2msgpack | hlo-resolve --dump library.hlo >s.mp
    # 12 tiles of 256 along m and 16 of 128 along n, on 132 units.
    gives "roofline s.mp | report-csv --table gemms --columns $columns | tail -n 1" \
        <<<128x256x64,192,2,95.36743,72.72727
    cat >triton.hlo <<'END'
f { a = f16[100,64] parameter(0) b = f16[64,64] parameter(1)
    d = f16[100,64] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0} }
ENTRY e { a = f16[100,64] parameter(0) b = f16[64,64] parameter(1)
  g = f16[100,64] fusion(a, b), kind=kCustom, calls=f, backend_config={"fusion_backend_config":
    {"triton_gemm_config":{"block_m":"64","block_n":"32","block_k":"16","split_k":"1"}}} }
END
    OPTIONS='--units 5' lists triton.hlo gemms $columns <<<64x32x16,4,1,78.125,80
}

@test "every element type has its width" {
    types='pred:8 s2:8 s4:8 u4:8 s8:8 u16:16 s32:32 u64:64 f4e2m1fn:8 f6e2m3fn:8 f8e3m4:8 f8e4m3:8
        f8e4m3b11fnuz:8 f8e4m3fnuz:8 f8e5m2:8 f8e5m2fnuz:8 f8e8m0fnu:8 bf16:16 f64:64 c64:64 c128:128'
    for type in $types; do
        echo "${type%:*} = ${type%:*}[8] iota()" >>lines
        echo "${type/:/,}" >>widths
    done
    echo "ENTRY e { $(cat lines) }" >m.hlo
    LC_ALL=C sort widths | lists m.hlo roofline dtype,bytes
}

@test "an unknown opcode or type gives one warning, and an empty cost" {
    echo 'ENTRY e { x = f32[8] parameter(0) a = f32[8] warp(x) b = f32[8] warp(a)
        c = f3e1m1[8] convert(x) d = f32[8] negate(x) }' >m.hlo
    lists m.hlo roofline op,flops,bytes <<END
a,,
b,,
c,8,
d,8,64
END
    [ "$(grep -c 'unknown opcode warp' err)" -eq 1 ]
    [ "$(grep -c 'unknown element type f3e1m1' err)" -eq 1 ]
}

@test "a count that overflows is unknown, not wrong" {
    echo 'ENTRY e { x = s8[4000000000,2000000000] parameter(0)
        d = s8[] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1} }' >m.hlo
    lists m.hlo roofline op,flops <<<d,
}

@test "a branch of unknown cost is not taken for the largest" {
    echo 'a { x = f32[8] parameter(0) odd = f32[8] custom-call(x), custom_call_target="t" }
        b { x = f32[8] parameter(0) known = f32[8] negate(x) }
        ENTRY e { p = pred[] parameter(0) x = f32[8] parameter(1)
            c = f32[8] conditional(p, x, x), true_computation=a, false_computation=b }' >m.hlo
    lists m.hlo roofline op <<<known
}

@test "an update within a fusion is in place only from a parameter to the result" {
    head='x = f32[100] parameter(0) u = f32[1] parameter(1) i = s32[] constant(0)'
    cat >m.hlo <<END
a { $head d = f32[100] dynamic-update-slice(x, u, i) }
b { $head d = f32[100] dynamic-update-slice(x, u, i) s = f32[100] sine(d) }
c { $head s = f32[100] sine(x) d = f32[100] dynamic-update-slice(s, u, i) }
ENTRY e { $head alone = f32[100] fusion(x, u), calls=a
    before = f32[100] fusion(x, u), calls=b after = f32[100] fusion(x, u), calls=c }
END
    lists m.hlo roofline op,bytes <<END
after,804
alone,8
before,804
END
}

@test "--costs does not price the instructions that take a result apart" {
    echo 'ENTRY e { k.1 = (f32[8]) custom-call(), custom_call_target="t"
        k.2 = f32[8] get-tuple-element(k.1), index=0 }' >m.hlo
    printf 'name,flops\nk.*,100\n' >costs.csv
    OPTIONS='--costs costs.csv' lists m.hlo modules flops <<<100
}

@test "a deeply shared call graph is costed exactly" {
    echo 'c0 { p = f32[] parameter(0) n = f32[] negate(p) }' >m.hlo
    for i in $(seq 50); do
        call="f32[] call(p), to_apply=c$((i - 1))"
        echo "c$i { p = f32[] parameter(0) a = $call b = $call }"
    done >>m.hlo
    lists m.hlo modules flops <<<$((1 << 50))
}

@test "--costs gives what only a kernel's author knows" {
    # shellcheck disable=SC2016 # the dollar is part of a name
    printf '%s\n' name,flops,bytes '__gpu$xla.gpu.*,2.5E+6,' pallas,7,9 absent,1,1 >costs.csv
    OPTIONS='--costs costs.csv' lists "$HLO/libraries.hlo" modules unknown_ops <<<0
    says 'no op, target or kernel is called absent (line 4)'
    gives "hlo2msgpack '$HLO/libraries.hlo' | roofline --costs costs.csv |
        report-csv --columns op,flops,bytes,cost_source | grep user" <<END
triton,2500000,131072,user
pallas,7,9,user
END
    echo 'kernel;flops' >costs.csv
    echo 'sm90_*;1.000.000' >>costs.csv
    fails 1 'flops is' 'sed s/1.000.000/many/ costs.csv >bad.csv; roofline --costs bad.csv | report-csv'
    synth profiles.without_hlo jit_f:1 >p.pb
    gives 'xplane2msgpack p.pb | roofline --costs costs.csv | report-csv --columns tflops_per_s |
        tail -n 1' <<<0.1
}

@test "a TPU with no HLO has its profile's costs, and shapes from its events' names" {
    synth profiles.tpu | xplane2msgpack >s.mp
    # The product counts as 500 MFLOP at 100 TFLOP/s, which is half of its 10 us.
    gives 'roofline s.mp | report-csv --columns op,category,flops,roof_pct,bound,cost_source' <<END
op,category,flops,roof_pct,bound,cost_source
fusion.2,convolution,1000000000,50,compute,profile
mine,custom_kernel,,,,hlo
END
    says 'give it with --costs'
    gives 'hlo-resolve s.mp | report-csv --top 1 --columns opcode,operands,matched_by | tail -n 1' \
        <<<'fusion,"s8[8,4]{1,0}, s8[4,8]",event_name'
}

@test "table utilisation" {
    # 24 MB take at least 7.164 us, of the 20 of the add and the 25 of the whole.
    synth profiles.small >p.pb
    gives 'xplane2msgpack p.pb | roofline | report-csv --table utilisation' <<END
category,ops,time_us,time_pct,flops,bytes,tflops_per_s,gbytes_per_s,roof_us,roof_pct,costed_pct,roofed_pct,calls,recoverable_us
elementwise,1,20.000,80,2000000,24000000,0.1,1200,7.164,35.8209,100,100,2,12.836
copy,1,5.000,20,,,,,,,0,0,1,
total,2,25.000,100,2000000,24000000,0.08,960,7.164,28.65672,80,80,3,12.836
END
}

@test "a fusion that indexes a large array moves only that part, though XLA counts it whole" {
    cat >m.hlo <<'END'
HloModule m
add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
take { t = f32[1000,10] parameter(0) i = s32[5,1] parameter(1) ROOT g = f32[5,10] gather(t, i) }
give {
  t = f32[1000,10] parameter(0) i = s32[5,1] parameter(1) u = f32[5,10] parameter(2)
  ROOT s = f32[1000,10] scatter(t, i, u), to_apply=add
}
ENTRY main {
  table = f32[1000,10] parameter(0) rows = s32[5,1] parameter(1)
  taken = f32[5,10] fusion(table, rows), kind=kLoop, calls=take
  ROOT given = f32[1000,10] fusion(table, rows, taken), kind=kInput, calls=give
}
END
    OPTIONS='--peak-gbytes 0.01' lists m.hlo roofline op,bytes,moved_bytes,roof_us <<END
given,$((2 * 40000 + 20 + 200)),$((3 * 200 + 20)),62.000
taken,$((40000 + 20 + 200)),$((2 * 200 + 20)),42.000
END
}

@test "a sliding window cuts the pairs that attention scores" {
    sed -n '1,/^  attend_back/p' "$HLO/libraries.hlo" | sed 's/"128"\]/"64"]/
        s/"CAUSAL"/&,"sliding_window_length":16/; $s/$/ }/' >m.hlo
    # Half the square, less the triangle that is over 16 keys back.
    lists m.hlo attention direction,flops <<END
backward,$((2 * 8 * (64 * 64 - 48 * 48) * 4 * 32 * 5 / 2 / 2))
forward,$((2 * 8 * 64 * 64 * 4 * 32))
END
}
