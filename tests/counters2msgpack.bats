#!/usr/bin/env bats
# Exports of hardware counters, and what they add to a profile.

load lib/helpers

tables() {
    counters2msgpack "$1" | kernel-advise >all.mp
    for table in advice occupancy access bottlenecks; do
        report-csv --table "$table" all.mp
    done
}

@test "every form of Nsight Compute's gives the same" {
    synth kernels.ncu wide >wide.csv
    tables wide.csv >wanted
    [ "$(wc -l <wanted)" -gt 30 ]
    for form in long titled columns blocks; do
        synth kernels.ncu "$form" >other.csv
        tables other.csv | diff wanted -
    done
}

@test "units are scaled; unknown metrics and rules pass through" {
    synth kernels.ncu long | counters2msgpack | msgpack2json >records
    gives "jq -sr 'map(select(.type == \"event\"))[0] | .name, .dur_us,
            .[\"gpu__time_duration.sum [ns]\"], .[\"future__metric.sum [widget]\"],
            (to_entries[] | select(.key | endswith(\"Coalescing\")).value)' records" <<END
strided
1000
1000000
1234.5
Loads are strided, and so on.
END
}

@test "files as people save them" {
    for form in wide long blocks; do
        synth kernels.ncu "$form" >export.csv
        check saved_files export.csv counters
    done
    synth kernels.rocprof 3 >export.csv
    check saved_files export.csv counters
}

@test "rocprof, of both versions: grids in threads, kilobytes of 1,024, instances summed" {
    for version in 1 3; do
        synth kernels.rocprof "$version" | counters2msgpack >in.mp
        # 168 registers of 512 leave 3 wavefronts on each of 4 SIMDs, of 8.
        has_rows 'kernel-advise --device MI300X in.mp' \
            grid,block,registers,count,time_us,occupancy_pct,limiter occupancy \
            <<<608x1x1,256x1x1,168,2,400,37.5,registers
        has_rows 'kernel-advise in.mp' l2_hit_pct,bank_conflicts,bank_conflict_pct access <<<25,20,20
        has_rows 'roofline --device MI300X in.mp' calls,flops,bytes,cost_source,ceiling \
            <<<2,513280,1536000,counters,bf16
    done
}

@test "Kineto's ranges are counters too, and their durations are not times" {
    synth kernels.cupti | trace2msgpack >in.mp
    has_rows 'roofline in.mp' op,calls,time_us,flops,cost_source <<END
add,2,,35,counters
xmma_gemm,1,,,
END
    has_rows 'kernel-advise in.mp' kernel,fp32_flops access <<<$'add,35\nxmma_gemm,35'
    says 'the input gives no times'
}

@test "counters join a profile by name and launch shape, in either order" {
    synth kernels.counted_profile | xplane2msgpack >profile.mp
    synth kernels.ncu wide joined | counters2msgpack >counters.mp
    for streams in 'profile.mp counters.mp' 'counters.mp profile.mp'; do
        # The GEMM's 14 FLOPs on the vector units are not its work.
        has_rows "roofline $streams" op,time_us,flops,bytes,cost_source <<END
resized,100,,,
d,100,2000,2000000,hlo+counters
e,100,2100,24000000,counters
END
        says 'the counters of 1 kernel, such as resized, fit none'
    done
    has_rows 'kernel-advise profile.mp counters.mp' op,time_us,traffic_ratio,thrashing access <<END
e,100,3,yes
d,100,1666.667,yes
,1000,,
END
}

@test "counters give a profile on ROCm its registers" {
    synth kernels.rocm | xplane2msgpack >profile.mp
    synth kernels.rocprof 3 | counters2msgpack >counters.mp
    has_rows 'kernel-advise profile.mp counters.mp' kernel,registers,time_us,occupancy_pct occupancy <<END
full.kd,,100,12.5
light.kd,168,100,37.5
END
}

@test "counters are no work on a timeline" {
    synth kernels.counted_profile | xplane2msgpack >profile.mp
    synth kernels.rocprof 3 | counters2msgpack >counters.mp
    gpu-summary profile.mp | report-csv >wanted
    gives 'gpu-summary profile.mp counters.mp | report-csv' <wanted
}

@test "a directory of rocprofv3's" {
    mkdir -p run/pmc_1
    synth kernels.rocprof 3 >run/pmc_1/7_counter_collection.csv
    cat >run/pmc_1/7_agent_info.csv <<END
Agent_Type,Cu_Count,Gfx_Target_Version,Product_Name
CPU,96,0,EPYC
GPU,304,90402,AMD Instinct MI300X
END
    has_rows 'counters2msgpack run | kernel-advise' count,occupancy_pct,model occupancy <<<2,37.5,MI300X
}

@test "passes that count different things count each launch once" {
    local head=Kernel_Name,Grid_Size,Workgroup_Size,Start_Timestamp,End_Timestamp
    printf '%s\n' $head,SQ_INSTS_VALU_ADD_F32 k,64,64,1000,3000,1 >add.csv
    printf '%s\n' $head,SQ_INSTS_VALU_MUL_F32 k,64,64,1000,5000,2 >mul.csv
    printf '%s\n' $head,SQ_WAVES k,64,64,0,9000,1 >untimed.csv
    has_rows 'counters2msgpack add.csv mul.csv untimed.csv | roofline' calls,time_us,flops <<<1,3,192
}

@test "a file's decimal commas show that its points group thousands" {
    cat >german.csv <<END
"Kernel Name","Metric Name","Metric Unit","Metric Value"
"k","Duration","ns","406.240"
"k","Achieved Occupancy","%","15,53"
END
    has_rows 'counters2msgpack german.csv | kernel-advise' time_us,achieved_occupancy_pct access <<<406.240,15.53
}

@test "template arguments in another spelling join; another architecture and a part of the FLOPs do not" {
    synth kernels.templates | xplane2msgpack >profile.mp
    cat >ncu.csv <<END
Kernel Name,CC,dram__bytes.sum
"void at::kernel<(int)4, at::<unnamed>::Fill<long>, (bool)1, 1>(int)",9.0,100
"void at::kernel<(int)4, at::<unnamed>::Fill<float>, (bool)1, 1>(int)",7.5,200
END
    has_rows 'counters2msgpack ncu.csv | roofline profile.mp -' bytes <<<$'""\n100'
    synth kernels.counted_profile | xplane2msgpack >profile.mp
    printf '%s\n' 'Kernel Name,sm__sass_thread_inst_executed_op_dfma_pred_on.sum' loop,0 >part.csv
    gives 'counters2msgpack part.csv | roofline profile.mp - | report-csv --columns op,flops | grep ^e' <<<e,1000000
}

@test "a row that is cut is named, and the rest is read" {
    synth kernels.rocprof 1 | head -c -60 >cut.csv
    has_rows 'counters2msgpack cut.csv | kernel-advise' count access <<<1
    says 'where 18 are expected (line 3)'
}

@test "what is no export names the command that makes one" {
    printf 'time_s,used_bytes\n1,2\n' >log.csv
    fails 1 'ncu --csv --page raw' 'counters2msgpack log.csv | kernel-advise | report-csv'
    says rocprofv3
    printf 'NVR\0\1\2' >report.ncu-rep
    fails 1 'ncu --import' 'counters2msgpack report.ncu-rep | report-csv'
    fails 1 'read it with xplane2msgpack' "counters2msgpack '$SAMPLE' | report-csv"
    synth kernels.rocprof 3 | head -n 1 >header.csv
    fails 1 'a header but no kernel' 'counters2msgpack header.csv | report-csv'
}

@test "the real exports have every launch" {
    needs_corpus
    cd "$CORPUS/counters"
    # The banner's file has three rows; rocprof's have one for each index, or each dispatch id.
    for pair in ncu_gui:1 ncu_long:1 ncu_wide:3 \
        "rocprof_v1:$(sed 1d rocprof_v1* | wc -l)" \
        "rocprofv3:$(sed 1d rocprofv3* | cut -d, -f2 | sort -u | wc -l)"; do
        counters2msgpack "${pair%:*}"* 2>"$BATS_TEST_TMPDIR/err" | msgpack2json >"$BATS_TEST_TMPDIR/out"
        [ "$(grep -c '^{"type":"event"' "$BATS_TEST_TMPDIR/out")" -eq "${pair#*:}" ]
        [ ! -s "$BATS_TEST_TMPDIR/err" ]
    done
}
