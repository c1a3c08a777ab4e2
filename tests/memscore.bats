#!/usr/bin/env bats
# stormlog's scores.

load lib/helpers

# shows TABLE COLUMNS [OPTIONS] <<EXPECTED: from the stream in.mp.
shows() {
    has_rows "memscore ${3:-} in.mp" "$2" "$1"
}

@test "every penalty at once leaves nothing" {
    # A peak of 20 GiB, 1 GiB a second, a mean of 10.5 in 42 GiB, and a high drift.
    synth logs.formula '1 + i' 42 50 | telemetry2msgpack >in.mp
    shows score category,score,has_data <<END
memory_efficiency,0,yes
fragmentation,2.5,yes
performance,5,no
overall,2.5,partly
END
    shows recommendations kind,figure,value,threshold <<END
priority_action,memory_efficiency,0,6
priority_action,fragmentation,2.5,6
recommendation,peak_mib,20480,8000
recommendation,growth_mib_per_s,1024,100
recommendation,mean_fragmentation,0.75,0.3
recommendation,peak_mib,20480,8000
recommendation,peak_mib,20480,8000
END
    shows findings text </dev/null
}

@test "the lesser penalties, and their options" {
    synth logs.formula 6 10 11 | telemetry2msgpack >in.mp
    shows score score <<<$'7.5\n6\n5\n6.166667'
    shows score score '--peak-mib 7000 --fragmentation 0.45' <<<$'10\n6\n5\n7'
}

@test "fragmentation and its trend" {
    synth logs.formula '8 if i < 10 else 6' 10 11 | telemetry2msgpack >in.mp
    shows fragmentation kind,samples,mean,min,max,trend <<<reserve,20,0.3,0.2,0.4,0.2
}

@test "functions, from phases or from annotations" {
    synth logs.calls | telemetry2msgpack >in.mp
    shows functions function,calls,time_per_call_us,memory_per_call_bytes,correlation,score <<END
grow,3,2000000,$((2 << 30)),1,0.35
tiny,1,100000,0,,1
END
    memscore in.mp | report-csv --columns category,score | grep -x performance,6.75
    memscore in.mp | report-csv --table recommendations | grep -F ,memory_per_call_mib,2048,2048,grow,
    synth allocations.kineto | trace2msgpack >in.mp
    shows functions function,time_per_call_us,memory_per_call_bytes <<<forward,99,1024
}

@test "with no data every category is 5, is marked, and advice is general" {
    synth profiles.small | xplane2msgpack >in.mp
    shows score score,has_data <<<$'5,no\n5,no\n5,no\n5,no'
    says 'no readings of memory'
    shows recommendations kind <<<$'general\ngeneral\ngeneral'
}
