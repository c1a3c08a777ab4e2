#!/usr/bin/env bats
# PyTorch's ops, graphs and serving steps, on the traces of tests/cases/models.py.

load lib/helpers

# record NAME FUNCTION [ARGUMENT]...: the trace as NAME.json, and its stream as NAME.mp.
record() {
    synth "models.$2" "${@:3}" >"$1.json"
    trace2msgpack "$1.json" >"$1.mp"
}

@test "a row is an op with its shapes, and owns the kernels launched in it" {
    record t training
    # 2 x 1024 x 512 x 2048; 2 x (8 x 32 x 16 x 16) x (16 x 3 x 3); 2048 x 512 + 32 x 16 x 3 x 3
    has_rows 'roofline t.mp' op,category,calls,kernels,time_us,flops,bytes,arguments <<END
aten::mm,gemm,2,2,60,2147483648,7340032,
aten::mm,gemm,3,3,60,2147483648,7340032,
aten::cudnn_convolution,convolution,1,4,20,18874368,402432,stride=2x2 padding=1x1
earlier,uncategorized,1,1,11,,,
aten::_foreach_add_,elementwise,1,1,9,1053184,12638208,
aten::copy_,copy,1,1,7,0,,H2D
my_kernel,uncategorized,1,1,6,,,
END
    says '6.36% of device time (11 us) was launched before the profile began'
    has_rows 'roofline t.mp' shapes,m,n,k,tile gemms <<END
"[[1024,2048],[2048,512]]",1024,512,2048,
"[[1024,512],[512,2048]]",1024,2048,512,128x256x64
END
    has_rows 'roofline t.mp' direction,output,stride,padding convs <<<'forward,"bf16[8,32,16,16]",2x2,1_1x1_1'
}

@test "scopes, sources and passes, with the backward pass in the place of its forward op" {
    record t training
    has_rows 'roofline t.mp' op,scope,source <<END
aten::mm,Net_0/Linear_*,net.py:12
aten::mm,Net_0/Linear_*,net.py:12
aten::cudnn_convolution,Net_0,net.py:12
earlier,,
aten::_foreach_add_,Optimizer.step#SGD.step,train.py:30
aten::copy_,,train.py:30
my_kernel,Net_0,net.py:12
END
    has_rows 'roofline t.mp' pass,time_us,calls passes <<END
forward,66,4
backward,60,2
recomputation,20,1
other,18,2
optimiser,9,1
END
    has_rows 'roofline t.mp' source,time_us,ops sources <<<$'net.py:12,146,4\ntrain.py:30,16,2\n,11,1'
    gives 'roofline t.mp | report-csv --table families --columns op,scope,ops,time_us --top 1' \
        <<<$'op,scope,ops,time_us\naten::mm,Net_*/Linear_*,2,120.000'
    roofline t.mp | report-csv --table findings | grep -F 'aten::mm (2 ops) in Net_*/Linear_* has the most'
}

@test "with no shapes the rows are still ops, and --rows kernel gives the kernels" {
    record t training nvidia 1 20 no
    gives 'roofline t.mp | report-csv --columns op,calls,flops --top 1' <<<$'op,calls,flops\naten::mm,5,'
    says record_shapes=True
    gives 'roofline --rows kernel t.mp | report-csv --columns op,calls | grep -e 128x -e transpose' <<END
void cutlass::Kernel2<cutlass_nvidia_gemm_128x256_64x3>(Params),3
nvidia_transpose,2
END
}

@test "categories follow the ops, and short names tell kernels apart" {
    record t training
    gpu-summary t.mp | report-csv --table categories --columns category,total_us | grep -x convolution,19.000
    gives 'gpu-summary t.mp | report-csv --table kernels --columns short_name | grep cutlass' <<END
cutlass_nvidia_gemm_128x256_64x3
cutlass_nvidia_gemm_nt
END
}

@test "--costs takes an op, its shapes, or one launch of a kernel" {
    record t training
    printf '%s\n' name,shapes,flops,bytes 'aten::mm,"[[1024, 2048], [2048, 512]]",5,6' \
        nvidia_transpose,,0,100 nvidia_tiles,,9,1 'void earlier*,,7,8' >costs.csv
    gives 'roofline --costs costs.csv t.mp | report-csv --columns op,flops,bytes,cost_source | grep user' <<END
aten::mm,5,6,user
aten::cudnn_convolution,9,201,user
earlier,7,8,user
END
    sed -i /tiles/d costs.csv
    roofline --costs costs.csv t.mp | report-csv --columns flops,note | grep '^18874368,.*only a lesser kernel'
}

@test "what no rule fits has no cost, and Inductor's kernels have an estimate" {
    record t misfits
    has_rows 'roofline t.mp' op,flops,bytes,cost_source <<END
aten::mm,,,
aten::add,,,
mine::mm,,,
triton_poi_fused_addmm_0,,4020,estimate
triton_poi_fused_embedding_1,,40200,estimate
END
    says 'the shapes of 2 rows (3 calls) do not fit their op'
}

@test "matrix work counts once, and attention from a cache only what its step reads" {
    record w wrapped
    # 4 x 2 x 4 x 64 x 64 x 8 / 2
    has_rows 'roofline w.mp' op,flops <<<$'aten::_flash_attention_forward,524288\naten::_scaled_dot_product_flash_attention,'
    record p paged
    # The mean step has 400 keys: 4 x 16 x 64 x (400 - 2 / 2); 2 bytes x 64 x (2 x 2 x 16 + 2 x 400 x 4)
    gives 'roofline p.mp | report-csv --columns flops,bytes,cost_source --sort flops | tail -n +2' <<<$'1634304,417792,estimate\n,,'
}

@test "a server's steps, in each spelling, and their phases" {
    for server in vllm lists sglang; do
        record s serving $server
        has_rows 'gpu-summary s.mp' step,phase,requests,tokens,events,marks steps <<END
0,prefill,2,1000,2,
1,decode,3,3,6,
2,decode,3,3,6,
3,decode,7,7,6,
END
    done
    # The prefill and its sampler take 100 us, in which 2 x 1000 x 4096 x 4096 FLOPs would take 33.55 at 1000 TFLOP/s.
    has_rows 'gpu-summary --peak-tflops 1000 s.mp' phase,steps,tokens,device_us,compute_roof_pct phases <<END
prefill,1,1000,90,33.554432
decode,3,13,78,
END
    has_rows 'event-filter --steps 3 s.mp | gpu-summary' tokens,events steps <<<7,6
    has_rows 'calltree --depth 1 s.mp' path,count tree <<<$'step[prefill],1\nstep[decode],3\ncudaLaunchKernel,1'
}

@test "a graph's kernels get the ops of its capture: the smallest that fits, piece by piece" {
    record s serving
    roofline s.mp 2>err | report-csv --columns op,calls,time_us | grep -x gemm,6,60.000
    says 'is in replays of graphs'
    for names in yes no; do
        record c capture 8,4,64 $names
        for pipe in 'roofline --capture c.json s.mp' 'cat s.mp c.mp | roofline'; do
            gives "$pipe | report-csv --table gemms --columns m,n,calls,time_us | tail -n +3 | sort" <<END
4,128,2,20.000
4,64,2,20.000
8,128,1,10.000
8,64,1,10.000
END
            sh -c "$pipe" | report-csv --table utilisation --columns category,time_us | grep -x total,168.000
        done
    done
    profile-report -q s.json c.json -o report
    [ "$(grep -c aten::mm report/gemms.csv)" = 5 ]
    has_rows 'cat c.mp s.mp | event-filter --steps 3 | roofline' m gemms <<<$'8\n8'
}

@test "a lost replay shifts no piece, a rank has its own capture, and a copy may run as a kernel" {
    record c capture 4,8 no
    record s serving vllm 0,1,3 lost
    gives 'roofline --capture c.json s.mp | report-csv --table gemms --columns m,n,calls | grep ^4 | sort' \
        <<<$'4,128,2\n4,64,1'
    record wide capture 4,8 no no 1
    record s serving vllm 0,1,2 no 1
    gives 'cat c.mp wide.mp s.mp | roofline | report-csv --table gemms --columns n | tail -n +3 | sort -u' \
        <<<$'192\n384'
    record s serving vllm 1,0,2
    fails 1 'a replay has gemm, and the capture of 3 has a kernel of aten::gelu' \
        'roofline --capture c.json s.mp | report-csv'
}

@test "each rank of SGLang's merged trace has its own launches" {
    record m merged
    has_rows 'roofline --by device m.mp' op,device <<<$'aten::relu,GPU:0\naten::silu,GPU:1'
}

@test "branches of a graph are matched by name" {
    record s serving vllm 1,0,2
    record c capture 8 yes yes
    has_rows 'roofline --capture c.json s.mp' m,time_us gemms <<<$'1000,89\n8,30\n8,30'
    record c capture 8 no yes
    fails 1 'neither names nor ids' 'roofline --capture c.json s.mp | report-csv'
}

@test "a capture that does not match is refused, with the first difference" {
    record c capture
    record s serving vllm 1,0,2
    fails 1 'at kernel 1 of its 3, a replay has gemm, and the capture of 3 has norm' \
        'roofline --capture c.json s.mp | report-csv'
    record s serving vllm 0,1
    fails 1 'at kernel 3 of its 2, a replay has nothing more' 'roofline --capture c.json s.mp | report-csv'
    cat c.mp s.mp | roofline 2>err >/dev/null
    says 'warning: 44.4% of device time (72 us) is in graphs that the capture does not match'
    record s serving
    record c capture 64
    fails 1 'a step has 3 tokens, and the capture is for 64' 'roofline --capture c.json s.mp | report-csv'
    fails 1 'it holds no capture' 'roofline --capture s.json s.mp | report-csv'
    record t training
    fails 1 'replays no graph' 'roofline --capture c.json t.mp | report-csv'
}

@test "profile-diff matches ops and shapes across vendors, and kernels where one side has no more" {
    record old training nvidia 6
    record new training amd 6 40
    profile-diff --summary <old.mp >base.mp
    gives 'profile-diff base.mp <new.mp | report-csv --columns op,base_op,base_us,new_us,verdict | grep -e slower -e conv' <<END
aten::mm,aten::mm,20.000,40.000,slower
aten::miopen_convolution,aten::cudnn_convolution,20.000,20.000,same
END
    record new training nvidia 6 40
    profile-diff --summary --rows kernel <old.mp >base.mp
    for pipe in 'cat new.mp' 'profile-diff --summary <new.mp'; do
        gives "$pipe | profile-diff base.mp | report-csv --columns op,verdict | grep -v same" <<END
op,verdict
void cutlass::Kernel2<cutlass_nvidia_gemm_128x256_64x3>(Params),slower
void earlier<int>(int),
END
        says 'compared by kernel'
    done
    record s serving vllm 1,1,1,1,1,1,1,1
    record c capture 4,8 no no 0 1,1,1,1,1,1,1,1
    cat c.mp s.mp | profile-diff s.mp 2>err | report-csv --columns verdict | grep -cx 'added\|removed' | grep -x 0
    says 'compared by kernel'
}

@test "properties: who owns a kernel, and ops with any shapes" {
    check torch_properties ownership "$ROOT"
    check torch_properties any_shapes "$ROOT"
}

@test "the corpus's ops, graphs, steps and groupings" {
    needs_corpus
    for part in ops ops_without_a_gpu graphs steps groups; do
        check aten_answers $part "$CORPUS"
    done
}

@test "a backward pass that is itself differentiated is no recomputation" {
    synth models.second_order >t.json
    has_rows 'trace2msgpack t.json | roofline' pass,time_us passes <<<$'backward,70\nforward,20'
}
