#!/usr/bin/env bats
# Real profiles, against answers that were obtained independently.

load lib/helpers

setup() {
    needs_corpus
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$CORPUS"/xplane "$CORPUS"/cpu .
}

@test "every plane, event, stat and module reaches the stream" {
    check keeps_everything "$CORPUS"
}

@test "kernels and time of every instruction" {
    check corpus_answers op_times "$CORPUS"
}

@test "calls and FLOPs of every GEMM" {
    check corpus_answers gemms "$CORPUS"
}

@test "the rows hold all the work of each device" {
    check corpus_answers device_totals "$CORPUS"
}

@test "no profile gives an impossible number" {
    check corpus_answers plausible "$CORPUS"
}

@test "a convolution counts once for its two kernels" {
    gives 'xplane2msgpack xplane/mi300x_conv_* | roofline |
        report-csv --columns op,calls,kernels,flops,bytes,bound | grep cudnn' <<END
cudnn-conv.1,40,79,32715571200,579072000,memory
cudnn-conv.1.0,5,10,32715571200,579072000,memory
END
}

@test "a kernel that is launched twice a call does not double the calls" {
    gives 'xplane2msgpack xplane/mi355x_* | roofline |
        report-csv --columns op,calls,kernels | grep backward_ffi.12' <<<te_fused_attn_backward_ffi.12,5,25
}

@test "two programs with one id keep their own costs" {
    xplane2msgpack cpu/train_mlp >narrow.mp
    xplane2msgpack cpu/train_mlp_wide >wide.mp
    for stream in narrow.mp wide.mp; do
        roofline $stream | report-csv --columns op,calls,time_us,flops,bytes
    done | sort -u >apart
    gives 'cat narrow.mp wide.mp | roofline |
        report-csv --columns op,calls,time_us,flops,bytes | sort -u' <apart
}

@test "a step of train_mlp has XLA's FLOPs, plus its transcendentals" {
    # The dump has an exp of 1,280 elements, a log of 128, and tanh of 32,768 and of 65,536.
    gives "xplane2msgpack cpu/train_mlp | roofline | msgpack2json --table roofline |
        jq -s 'map(select(.module == \"jit_train_step\") | .flops * .calls) | add'" \
        <<<$((10 * (170882443 + 1280 + 128 + 32768 + 65536)))
}

@test "a loop is not counted on top of its body" {
    gives 'xplane2msgpack cpu/scan | roofline | report-csv --columns op,calls |
        grep -E "^(while|cond|ynn)" | LC_ALL=C sort' <<END
ynn_fusion,40
ynn_fusion.1,30
ynn_fusion.2,5
END
}

@test "a collective is known by its opcode, and runs on four CPU devices" {
    gives 'xplane2msgpack cpu/collectives | roofline | report-csv --columns bound,calls |
        grep communication | uniq -c | tr -d " "' <<<15communication,20
    gives 'xplane2msgpack cpu/collectives | gpu-pid-detect --keep cpu |
        report-csv --columns device' <<END
device
CPU:0 CPU:1 CPU:2 CPU:3
END
}

@test "the model of each device" {
    gives 'xplane2msgpack xplane | gpu-pid-detect | report-csv --columns device,model |
        grep PU:0' <<END
GPU:0,H100-SXM
GPU:0,MI300X
GPU:0,MI300X
GPU:0,MI300X
GPU:0,MI355X
TPU:0,TPU v6 Lite
GPU:0,V100
END
}

@test "a kernel that is named after a part of a fusion is not given that part's cost" {
    gives 'xplane2msgpack xplane/h100_* | roofline | report-csv --columns op,roof_pct,note |
        grep ^reduce.80.1' <<END
reduce.80.1,,"a helper kernel of input_reduce_fusion.24, which has the cost"
END
}

@test "each profile that has HLO resolves every instruction that it names" {
    gives 'xplane2msgpack xplane cpu | hlo-resolve | report-csv --columns matched_by | uniq' <<END
matched_by
program_id
END
}

@test "a kernel's event takes at most 32 bytes" {
    xplane2msgpack xplane/mi355x_* | gpu-pid-detect --keep gpu | "$PYTHON" -c '
import msgpack, sys
sizes = [len(msgpack.packb(r)) for r in msgpack.Unpacker(sys.stdin.buffer) if isinstance(r, list)]
sys.exit(len(sizes) != 150 or max(sizes) > 32)'
}
