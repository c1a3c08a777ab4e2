#!/usr/bin/env bats

load lib/helpers

mixed() {
    synth profiles.mixed_planes | xplane2msgpack >s.mp
}

@test "devices are told by name and content, not by id" {
    mixed
    gives 'gpu-pid-detect s.mp | report-csv | cut -d, -f1-7' <<END
host,pid,name,kind,device,model,events
node,1,/host:CPU,host,,,2
node,1001,/device:GPU:3,gpu,GPU:3,,6
node,2,accelerator,gpu,GPU:4,,1
node,0,/device:CUSTOM:Trace,other,,,1
END
}

@test "streams are told from derived tracks" {
    mixed
    gives 'gpu-pid-detect --keep gpu s.mp | report-csv --table tracks --columns name,role' <<END
name,role
Stream #1,stream
Steps,derived
XLA Ops,derived
XLA Modules,derived
TensorFlow Ops,derived
Framework Name Scope,derived
queue,stream
END
}

@test "--keep drops the other processes, and keeps the HLO" {
    mixed
    gives 'gpu-pid-detect --keep host,other s.mp | report-csv --table events --columns process' <<END
process
/host:CPU
/host:CPU
/device:CUSTOM:Trace
END
    synth profiles.small | xplane2msgpack >s.mp
    roofline s.mp | report-csv >wanted
    gives 'gpu-pid-detect --keep gpu s.mp | roofline | report-csv' <wanted
}

@test "--match decides which are GPUs, for the filters that follow too" {
    mixed
    gives 'gpu-pid-detect --match "CUSTOM|^nothing" s.mp | roofline |
        report-csv --columns op,time_us' <<END
op,time_us
c,3.000
END
    gives 'gpu-pid-detect --match nothing --keep gpu s.mp | report-csv --columns name' <<<name
    says "no process's name fits --match"
}

@test "an override drops the tables that it makes stale, with a note" {
    mixed
    gives 'roofline s.mp | gpu-pid-detect --keep gpu | report-csv --list --columns table |
        head -n 3' <<END
table
processes
tracks
END
    says 'dropped table roofline'
}

@test "a model is identified by vendor, version, units, memory and clock" {
    while read -r model description; do
        # shellcheck disable=SC2086 # one argument for each word
        synth profiles.device $description >p.pb
        gives 'xplane2msgpack p.pb | gpu-pid-detect --keep gpu | msgpack2json --table processes |
            jq -r .model' <<<"$model"
    done <<END
H100-SXM Nvidia 9.0 132 79.2
H200 Nvidia 9.0 132 139.8
H100-PCIe Nvidia 9.0 114 79.2
V100 Nvidia 7.0 80 31.7
T4 Nvidia 7.5 40 14.6
MI210 AMD 9.0 104 64
MI325X AMD 9.4 304 256
MI350X AMD 9.5 256 288 2200000
MI355X AMD 9.5 256 288 2400000
null AMD 9.5 256 288
null Nvidia 9.0 132 93.1
null Nvidia 9.0 104 64
END
}
