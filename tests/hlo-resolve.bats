#!/usr/bin/env bats

load lib/helpers

@test "kernels are joined by program id; by name only where that leaves no doubt" {
    synth modules.same_name >p.pb
    gives 'xplane2msgpack p.pb | hlo-resolve | report-csv | cut -d, -f1-10' <<END
module,program_id,op,opcode,target,result,operands,scope,source,matched_by
jit_f,,negate.1,,,,,,,
jit_f,7,negate.1,negate,,f32[10],f32[10],,,program_id
jit_f,9223372036854775813,negate.1,negate,,f32[20],f32[20],,,program_id
jit_g,,negate.1,negate,,f32[30],f32[30],,,module_name
END
    says '25% of device time is not resolved'
}

@test "a custom call has its target, its tuple and its operands" {
    synth modules.gemms >p.pb
    gives 'xplane2msgpack p.pb | hlo-resolve |
        report-csv --top 1 --columns target,result,operands | tail -n 1' <<'END'
__cublas$gemm,"(bf16[2,512,256], s8[4194304])","bf16[2,1024,512], bf16[2,256,1024]"
END
    says '0% of device time is not resolved'
}

@test "a source line is in the metadata, or behind a stack frame" {
    synth modules.sources >p.pb
    gives 'xplane2msgpack p.pb | hlo-resolve | report-csv --columns op,scope,source' <<END
op,scope,source
direct,jit(f)/neg,model.py:12
framed,,inner.py:34
END
}

@test "a kernel in a command buffer is matched by its name, and marked so" {
    synth modules.command_buffer >p.pb
    gives 'xplane2msgpack p.pb | hlo-resolve | report-csv --columns op,kernels,matched_by' <<END
op,kernels,matched_by
loop_negate_fusion.5,2,kernel_name
sm90_xmma_gemm,2,
END
    says '50% in command buffers'
    says '--xla_gpu_enable_command_buffer='
}
