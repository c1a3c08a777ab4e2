#!/usr/bin/env bats
# gpu-summary and calltree, on a trace small enough to follow by hand: see tests/cases/traces.py.

load lib/helpers

# shows 'FILTER' TABLE COLUMNS <<EXPECTED
shows() {
    synth traces.training | trace2msgpack >s.mp
    gives "$1 s.mp | report-csv --table $2 --columns $3 | tail -n +2"
}

@test "table timeline" {
    shows gpu-summary timeline rank,device,events,total_us,busy_us,idle_us,busy_pct <<<3,GPU:0,6,300.000,150.000,150.000,50
    shows gpu-summary timeline compute_us,comm_us,exposed_comm_us,memcpy_us,exposed_memcpy_us \
        <<<115.000,40.000,25.000,20.000,10.000
}

@test "table kernels, with names that can be read" {
    shows gpu-summary kernels short_name,category,count,median_us,p99_us,stddev_us <<END
cutlass::gemm,gemm,2,50.000,59.800,14.142
ncclDevKernel_Generic,communication,1,40.000,40.000,
Memcpy DtoH,copy,1,20.000,20.000,
orphan_12,uncategorized,1,10.000,10.000,
at::native::elementwise_kernel,elementwise,1,5.000,5.000,
END
    shows gpu-summary short_kernels short_name,count_pct <<<at::native::elementwise_kernel,16.66667
}

@test "what no rule places is listed, until --categories places it" {
    shows gpu-summary uncategorized name,count <<<orphan,1
    printf 'pattern,category\nORPH,communication\ncutlass,mine\n' >rules.csv
    shows 'gpu-summary --categories rules.csv' categories category,total_us <<END
mine,100.000
communication,50.000
copy,20.000
elementwise,5.000
END
    shows 'gpu-summary --categories rules.csv' timeline comm_us <<<50.000
}

@test "idle time by cause, and what the host did meanwhile" {
    shows gpu-summary idle cause,gaps,idle_us <<END
host,1,72.000
kernel,1,8.000
other,1,70.000
END
    shows 'gpu-summary --gaps 1' idle_gaps start_us,idle_us,host_activity \
        <<<'90.000,72.000,enumerate(DataLoader)#_Iter.__next__'
}

@test "a short gap before a queued kernel is the kernel's" {
    # 5 us before the add, and 8 from the end of the last launch call to its kernel.
    synth traces.training | trace2msgpack | event-filter 'tid=7' >s.mp
    gives 'gpu-summary s.mp | report-csv --table idle --columns cause,idle_us | grep kernel' <<<kernel,13.000
}

@test "table launches" {
    # The delays are 6, 41, 8, 33 and 8.
    shows gpu-summary launches call,count,call_us,mean_delay_us,max_delay_us <<<cudaLaunchKernel,5,10.000,19.200,41.000
}

@test "work belongs to the step that launched it" {
    shows gpu-summary steps step,events,time_us,busy_us,input_us,marks,basis <<END
4,4,100.000,80.000,,,host_annotation
5,2,210.000,70.000,55.000,input_wait cut,host_annotation
END
}

@test "a step neither counts nor waits for the work of earlier steps" {
    synth traces.behind >t.json
    gives 'trace2msgpack t.json | gpu-summary | report-csv --table steps --columns step,events,time_us,idle_us,input_us,marks | tail -n +2' <<END
0,1,122.000,2.000,3.000,
1,1,122.000,2.000,4.000,
END
}

@test "a TPU's track of modules gives its steps" {
    synth traces.module_runs >t.json
    gives 'trace2msgpack t.json | gpu-summary | report-csv --table steps --columns start_us,time_us,busy_us,basis | tail -n +2' <<END
10.000,90.000,55.000,module
100.000,50.000,50.000,module
END
}

@test "a kernel is linked to a launch of its own rank" {
    synth traces.merged | trace2msgpack >s.mp
    gives 'calltree s.mp | report-folded | sort' <<END
op0;cudaLaunchKernel;kernel0 10000
op1;cudaLaunchKernel;kernel1 10000
END
    gives 'gpu-summary s.mp | report-csv --table launches --columns rank,max_delay_us | tail -n +2' <<END
0,8.000
1,28.000
END
}

@test "of two calls at the same times, the first in the file is the parent" {
    synth traces.tied >t.json
    gives 'trace2msgpack t.json | calltree | report-folded' <<<'outer;inner;cudaLaunchKernel;gemm 5000'
}

@test "a misleading word in a kernel's name does not decide its category" {
    cat >wanted <<END
fbgemm_gpu::permute_2D_data_kernel,data_movement
fbgemm_gpu::split_embedding_forward,gather_scatter
ampere_sgemm_128x64_nn,gemm
gemv2T_kernel,gemm
gemma_rms_norm_kernel,reduction
triton_poi_fused_all_gather_into_tensor_mul_4,elementwise
triton_per_fused_all_reduce_sum_1,reduction
triton_tem_fused_mm_0,gemm
fmha_cutlassB_f16_aligned,attention_backward
fmha_cutlassF_f16_aligned,attention_forward
flashinfer::norm::RMSNormKernel,reduction
vllm::cross_device_reduce_1stage,communication
psum.7,communication
END
    mapfile -t names < <(cut -d, -f1 wanted)
    synth traces.kernels "${names[@]}" >t.json
    gives 'trace2msgpack t.json | gpu-summary | report-csv --table kernels --columns kernel,category | tail -n +2' <wanted
}

@test "a device that the others wait for is a finding" {
    synth traces.ranks >t.json
    gives 'trace2msgpack t.json | gpu-summary | msgpack2json --table findings | jq -r .text | grep ^GPU' <<END
GPU:2 (rank 2, on t) is idle for 80% of its time; table idle gives the causes.
GPU:2 (rank 2, on t) lags: the others spend 9.0 times as long in collectives, waiting for it.
END
}

@test "ranks follow the order of hosts and devices, where the input gives none" {
    for host in node10 node9; do synth profiles.small $host >$host.pb; done
    gives 'xplane2msgpack node10.pb node9.pb | gpu-summary | report-csv --columns host,rank' <<END
host,rank
node9,0
node10,1
END
}

@test "with no device work, the tables are empty and a note says so" {
    synth profiles.no_work | xplane2msgpack >s.mp
    gives 'gpu-summary s.mp | report-csv --table averages --columns devices' <<<devices
    says 'no device work'
}

@test "calltree nests the host's calls, and hangs kernels on their launches" {
    shows 'calltree --depth 2' tree path,count,host_us,device_us,self_device_us <<END
ProfilerStep,2,200.000,165.000,0.000
ProfilerStep;aten::linear,2,40.000,105.000,105.000
ProfilerStep;cudaLaunchKernel,2,4.000,60.000,60.000
ProfilerStep;enumerate(DataLoader)#_Iter.__next__,1,55.000,0.000,0.000
(no caller),1,,10.000,0.000
(no caller);orphan_12,1,,10.000,10.000
END
}

@test "--root merges what lies below the names that fit, and report-folded prints it" {
    synth traces.training | trace2msgpack >s.mp
    gives 'calltree --root linear s.mp | gpu-summary | report-folded' <<END
aten::linear;cudaLaunchKernel;cutlass::gemm 100000
aten::linear;cudaLaunchKernel;at::native::elementwise_kernel 5000
END
    fails 1 'put calltree before' 'gpu-summary s.mp 2>/dev/null | report-folded'
}

@test "--by scope follows the instructions' names" {
    synth modules.sources | xplane2msgpack >s.mp
    gives 'calltree --by scope s.mp | report-folded' <<END
(no scope);framed 10000
jit(f);neg;direct 10000
END
}

@test "--by scope follows a name scope track" {
    synth profiles.mixed_planes | xplane2msgpack >s.mp
    gives 'calltree --by scope s.mp | report-folded' <<END
a;a 10000
(no scope);k 2000
END
}

@test "one op is the instruction that each file's own module makes it" {
    synth runs.program 'f.1 tanh x 8 50' >a.pb
    synth runs.program 'f.1 all-reduce x 8 50' >b.pb
    has_rows 'xplane2msgpack a.pb b.pb | gpu-summary' compute_pct,comm_pct <<<$'100,0\n0,100'
}

@test "a call that begins a nanosecond before its caller is still within it" {
    jq -n '{traceEvents: [["inner", 9.999, 5], ["outer", 10, 20]] |
        map({ph: "X", cat: "cpu_op", pid: 1, tid: 1, name: .[0], ts: .[1], dur: .[2]})}' >t.json
    has_rows 'trace2msgpack t.json | calltree' path <<<$'outer\nouter;inner'
}

@test "a profile that starts within a run of a module does not shift its steps" {
    synth modules.repeats 3 >p.pb
    has_rows 'xplane2msgpack p.pb | gpu-summary' start_us,events steps <<<$'80,4\n160,4\n240,4'
}

@test "on a CPU, runs from before the profile are in no step, and new shapes end none" {
    synth profiles.backlog >p.pb
    has_rows 'xplane2msgpack p.pb | gpu-summary' step,events steps <<<$'0,1\n1,1\n2,1\n3,1'
    synth profiles.recompiled >p.pb
    has_rows 'xplane2msgpack p.pb | gpu-summary' start_us steps < <(seq 100 100 600)
}
