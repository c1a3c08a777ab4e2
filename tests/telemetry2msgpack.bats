#!/usr/bin/env bats
# Reading logs of memory.

load lib/helpers

# reads OPTIONS <<EXPECTED: the file log has these readings.
reads() {
    has_rows "telemetry2msgpack $1 log | alloc-stats" series,time_us,used_bytes,total_bytes usage
}

# starts_at OPTIONS SECONDS: the first row of the file log is at that time since 1970.
starts_at() {
    gives "telemetry2msgpack $1 log | msgpack2json | jq -r '.origin_ns // empty'" <<<"${2}000000000"
}

@test "the three smi tools give the same readings" {
    for tool in nvidia amd rocm; do
        synth logs.$tool >log
        gives 'telemetry2msgpack log | leakdetect |
            report-csv --columns rank,series,samples,verdict,duration_s,peak_bytes,total_bytes' <<END
rank,series,samples,verdict,duration_s,peak_bytes,total_bytes
0,GPU:0,96,no_leak,95,$((20700 << 20)),$((80 << 30))
1,GPU:1,96,leak,95,$((21650 << 20)),$((80 << 30))
END
        is_silent
    done
}

@test "stormlog's three exports give the same readings" {
    for form in jsonl json csv; do
        synth logs.stormlog $form >log
        gives 'telemetry2msgpack log | leakdetect |
            report-csv --columns host,rank,series,samples,peak_bytes' <<END
host,rank,series,samples,peak_bytes
node0,0,GPU:0 allocator,20,$((8 << 30))
node0,0,GPU:0,20,$((31 << 30))
END
        is_silent
    done
}

@test "real logs of nvidia-smi" {
    needs_corpus
    has_rows "telemetry2msgpack '$CORPUS/smi/nvsmi_epoch_nounits.csv' | leakdetect" \
        samples,peak_bytes,total_bytes <<<"122,$((13854 << 20)),$((24564 << 20))"
    cp "$CORPUS/smi/nvsmi_noheader.csv" log
    fails 1 '--columns used=4,total=5' 'telemetry2msgpack log | report-csv'
    has_rows 'telemetry2msgpack --columns used=4 log | leakdetect' samples,peak_bytes \
        <<<"1923,$((20137 << 20))"
}

@test "every format, saved in other ways" {
    for case in nvidia amd rocm 'stormlog '{jsonl,json,csv} 'plain 10+i/50 200 0.25'; do
        # shellcheck disable=SC2086
        synth logs.$case >log
        check saved_files log log
    done
}

@test "units come from the cell, the header or the option" {
    printf 'elapsed_ms,mem_used_mb,Total (GiB)\n0,1.5,2\n250,2 KiB,2\n' >log
    reads '' <<END
memory,0,1500000,2147483648
memory,250000,2048,2147483648
END
    printf 'time,used\n0,3\n5,4\n' >log
    fails 1 'say it, as in --unit MiB' 'telemetry2msgpack log | report-csv'
    reads '--unit kB,ms' <<<$'memory,0,3000,\nmemory,5000,4000,'
    fails 2 "'furlong' is none of" 'telemetry2msgpack --unit furlong log >in.mp'
}

@test "it never chooses between two columns" {
    printf 'time_s,heap_mb,cache_mb\n0,1,2\n' >log
    fails 1 "both 'heap_mb' and 'cache_mb'" 'telemetry2msgpack log | report-csv'
    reads '--columns used=cache_mb' <<<'memory,0,2000000,'
    fails 1 "names 'stack'" 'telemetry2msgpack --columns used=stack log | report-csv'
}

@test "nvidia-smi with no header and no units" {
    printf '2026/09/21 14:13:20.000, 3, 5, 8\n' >log
    fails 1 '--columns' 'telemetry2msgpack log | report-csv'
    reads '--columns timestamp,index,memory.used,memory.total' <<<'GPU:3,0,5242880,8388608'
    reads '--columns time=1,device=2,used=3 --unit MiB' <<<'GPU:3,0,5242880,'
}

@test "GPUs that no column tells apart are told by their turns" {
    synth logs.nvidia | cut -d, -f1,3,4 >log
    has_rows 'telemetry2msgpack log | leakdetect' series,samples,verdict <<<$'GPU:0,96,no_leak\nGPU:1,96,leak'
    sed -i '4s/20100/oops/' log
    has_rows 'telemetry2msgpack log | leakdetect' series,samples,verdict <<<$'GPU:0,95,no_leak\nGPU:1,96,leak'
    # Two rows to a second may also be one device's.
    "$PYTHON" -c "print('time_s,used_mib', *(f'{i // 2},9000' for i in range(40)), sep='\n')" >log
    has_rows 'telemetry2msgpack log | leakdetect' samples <<<40
    says 'no column tells them apart'
}

# turns FORMULA: the rows of 100 turns, of which turn i has the figures that the formula lists.
turns() {
    "$PYTHON" -c "print('time_s,memory.used [MiB]', *(f'{30 * i + gpu / 500},{used}'
        for i in range(100) for gpu, used in enumerate($1) if used), sep='\n')" >log
}

@test "a turn may lack a row, and a log may begin within one" {
    turns '[9000 * (i not in (0, 90)), 5000 * (i != 7), 20000 + 15 * i]'
    has_rows 'telemetry2msgpack log | leakdetect' series,samples,verdict,peak_bytes <<END
GPU:0,98,no_leak,$((9000 << 20))
GPU:1,99,no_leak,$((5000 << 20))
GPU:2,100,leak,$((21485 << 20))
END
}

@test "rows of several GPUs that cannot be split prove nothing" {
    turns '[9000, (20000 + 15 * i) * (i % 2)]'
    has_rows 'telemetry2msgpack log | leakdetect' series,verdict <<<memory,inconclusive
    says 'no column tells them apart'
}

@test "amd-smi monitor, old and new" {
    cat >log <<END
GPU  POWER  GPU_TEMP  GFX_CLOCK  VRAM_USED  VRAM_TOTAL   PCIE_BW
  0   11 W     43 °C   1814 MHz     227 MB    25476 MB  N/A Mb/s
END
    reads '--interval 1' <<<"GPU:0,0,$((227 << 20)),$((25476 << 20))"
    cat >log <<END
GPU  XCP  POWER   GPU_T   GFX_CLK   GFX%   MEM%   ENC%      VRAM_USAGE
  0    0   32 W   58 °C  1115 MHz    6 %    1 %    N/A    2.5/ 16.0 GB
  1    0    N/A     N/A       N/A    N/A    N/A    N/A  100.0/192.0 GB
END
    reads '--interval 1' <<END
GPU:0,0,$((5 << 29)),$((16 << 30))
GPU:1,0,$((100 << 30)),$((192 << 30))
END
}

@test "a column for each GPU, by a bare number or as Weights & Biases names it" {
    printf 'time_s,mem_used_mib_0,mem_used_mib_1,loss_1\n0,1,2,7\n' >log
    reads '' <<<$'GPU:0,0,1048576,\nGPU:1,0,2097152,'
    printf '_timestamp,system.gpu.3.memoryAllocated,system.gpu.3.memoryAllocatedBytes\n0,50,9\n' >log
    reads '' <<<'GPU:3,0,9,'
}

@test "the corpus's logs, as people keep them" {
    needs_corpus
    check log_answers "$CORPUS"
}

@test "columns set off by spaces, a column for each GPU, and a JSON list" {
    printf 'time_s   used_mib\n  0  1\n  2  3\n' >log
    reads '' <<<$'memory,0,1048576,\nmemory,2000000,3145728,'
    printf 'time_s,GPU 0 [MiB],GPU 1 [MiB]\n0,1,2\n' >log
    reads '' <<<$'GPU:0,0,1048576,\nGPU:1,0,2097152,'
    echo '[{"time_s": 0, "used_bytes": 5}, {"time_s": 1, "used_bytes": 6}]' >log
    reads '' <<<$'memory,0,5,\nmemory,1000000,6,'
    gives 'any2msgpack log | leakdetect | report-csv --columns samples' <<<$'samples\n2'
}

@test "nvidia-smi's default table, and dmon" {
    cat >log <<END
Mon Sep 21 14:13:20 2026
+-----------------------------------------------------------------------------+
| NVIDIA-SMI 550.54       Driver Version: 550.54       CUDA Version: 12.4     |
|-------------------------------+----------------------+----------------------+
| GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |
| Fan  Temp  Perf  Pwr:Usage/Cap|         Memory-Usage | GPU-Util  Compute M. |
|===============================+======================+======================|
|   3  Tesla T4            Off  | 00000000:00:04.0 Off |                    0 |
| N/A   40C    P0    26W /  70W |      2MiB /     4MiB |      0%      Default |
+-------------------------------+----------------------+----------------------+
| Processes:                                                                  |
|=============================================================================|
|    3   N/A  N/A      1234      C   python                              1MiB |
+-----------------------------------------------------------------------------+
END
    reads '' <<<'GPU:3,0,2097152,4194304'
    starts_at '' 1790000000
    printf '#Time   gpu  fb  bar1\n#HH:MM:SS Idx  MB  MB\n 00:00:01  1  2  9\n 00:00:02  1  3  9\n' >log
    reads '' <<<$'GPU:1,1000000,2097152,\nGPU:1,2000000,3145728,'
}

@test "one moment, in many spellings" {
    for date in 20260921141320 20260921T141320 '20260921 14:13:20' '[2026-09-21 14:13:20]' \
        '21/Sep/2026:14:13:20 +0000' 'Sep 21 14:13:20 2026' 2026_09_21_14_13_20 '9/21/26 2:13:20 PM'; do
        printf 'time,used_bytes\n%s,1\n' "$date" >log
        starts_at '' 1790000000
    done
    printf 'time,used_bytes\nSep  9 23:59:59,1\nSep 10 00:00:01,2\n' >log
    has_rows 'telemetry2msgpack log | leakdetect' duration_s <<<2
}

@test "a mark that could be decimal or group thousands is settled by the user" {
    printf 'time_s;used_kb\n0;20,125\n' >log
    fails 1 "'20,125' is ambiguous" 'telemetry2msgpack log | report-csv'
    reads '--decimal comma' <<<'memory,0,20125,'
    reads '--decimal point' <<<'memory,0,20125000,'
    printf 'time_s,used_kb\n900,5\n"1,200","2,000"\n' >log
    reads '' <<<$'memory,900000000,5000,\nmemory,1200000000,2000000,'
}

@test "a clock that restarts, stands still or is rounded hides no leak" {
    for case in 'i % 60:its clock goes back' 'i * 7 % 5:does not rise' 'i // 60:share a few times'; do
        "$PYTHON" -c "print('time_s,used_mib', *(f'{${case%:*}},{9000 + 50 * i}' for i in range(180)), sep='\n')" >log
        has_rows 'telemetry2msgpack log | leakdetect' verdict <<<leak
        says "${case#*:}"
    done
}

@test "local times take a zone, and an offset of their own comes first" {
    printf 'time,used_bytes\n2026-09-21 16:13:20,1\n' >log
    starts_at '' 1790007200
    starts_at '--timezone Europe/Berlin' 1790000000
    starts_at '--timezone=-03:30' 1790019800
    TZ=Asia/Tokyo starts_at '--timezone local' 1789974800
    TZ=Asia/Tokyo starts_at '' 1790007200
    fails 2 "no zone 'Mars/Base'" 'telemetry2msgpack --timezone Mars/Base log >in.mp'
    printf 'time,used_bytes\n2026-09-21T16:13:20+02:00,1\n' >log
    starts_at '--timezone Asia/Tokyo' 1790000000
}

@test "a log runs on evenly when the clocks go back, and past midnight" {
    printf 'time,used_bytes\n' >log
    printf '2026-10-25 %s\n' 02:40,1 02:59,2 02:01,3 >>log
    reads '--timezone Europe/Berlin' <<<$'memory,0,1,\nmemory,1140000000,2,\nmemory,1260000000,3,'
    printf 'time,used_bytes\n23:59:59,1\n00:00:01,2\n' >log
    reads '' <<<$'memory,86399000000,1,\nmemory,86401000000,2,'
}

@test "the next day says whether the day or the month comes first" {
    printf 'time,used_bytes\n04/05/2026 23:59:59,1\n05/05/2026 00:00:00,2\n' >log
    gives 'telemetry2msgpack log | msgpack2json | jq -r ".origin_ns // empty" | tail -n 1' \
        <<<"$(date -ud '2026-05-04 23:59:59' +%s)000000000"
}

@test "a log with no times has no rates, unless it is given an interval" {
    printf 'memory.used [MiB]\n1 MiB\n2 MiB\n' >log
    reads '' <<<$'memory,,1048576,\nmemory,,2097152,'
    says 'give --interval'
    reads '--interval 2' <<<$'memory,0,1048576,\nmemory,2000000,2097152,'
}

@test "what is not available is unknown, and not 0" {
    printf 'time_s,used_bytes,total_bytes\n0,[N/A],9\n1,5,N/A\n2,,9\n3,null,9\n' >log
    reads '' <<<'memory,1000000,5,'
    run ! grep skipped err
    echo '{"time_s": 0, "used_bytes": null} {"time_s": 1, "used_bytes": 5}' >log
    reads '' <<<'memory,1000000,5,'
}

@test "a bad row is counted, and its line is named" {
    printf 'time_s,used_bytes\n0,100\n1,lots\n2,-5\n3,400\nnoon,5\n5,1,2\n6,4' >log
    reads '' <<<$'memory,0,100,\nmemory,3000000,400,'
    says "'lots' is not an amount of memory (line 3)"
    says 'the last line is cut short (line 8)'
    says '5 bad rows skipped'
    synth logs.stormlog | sed '3s/"device_used.*//' >log
    pipe 'telemetry2msgpack log | report-csv'
    says '1 bad row skipped'
    says 'line 3'
    [ "$(wc -l <out)" -eq 24 ]
}

@test "what a spreadsheet does to times and numbers" {
    printf 'time;used_kb;watts\n59:59,5;10.000;1,5\n00:00,5;10.010;2,5\n' >log
    reads '' <<<$'memory,3599500000,10000000,\nmemory,3600500000,10010000,'
    printf 'timestamp_ns,used_bytes\n' >log
    printf '1.79E+18,%s\n' 1 2 3 >>log
    reads '' <<<$'memory,,1,\nmemory,,2,\nmemory,,3,'
    says 'all its times are equal'
}

@test "the host's memory is not taken for the device's" {
    printf 'time_s,ram_used_mb,vram_mb\n0,1,2\n' >log
    fails 1 "both 'ram_used_mb' and 'vram_mb'" 'telemetry2msgpack log | report-csv'
    printf 'time_s,gpu_mem_mb,ram_total_mb\n0,1,2\n' >log
    reads '' <<<'memory,0,1000000,'
}

@test "what cannot be right brings a warning" {
    printf 'time,used_bytes,total_bytes\nSat Apr 25 12:00:00 CST 2026,9,2\n' >log
    reads '' <<<'memory,0,9,2'
    says 'more is used than the total'
    says 'give --timezone'
}

@test "the zeros of a collector that failed are unknown" {
    echo '{"timestamp_ns": 1, "device_used_bytes": 0,
        "metadata": {"collector_partial_fields": ["device_used_bytes"]}}' >log
    fails 1 'all their memory is unknown' 'telemetry2msgpack log | report-csv'
}

@test "a first row is not taken for a header, nor for JSON" {
    printf 'time_s,used_mib\n0,about 1 MiB\n1,2 MiB\n' >log
    reads '' <<<'memory,1000000,2097152,'
    says '(line 2)'
    printf 'metadata,time_s,used_bytes\n{},0,5\n' >log
    reads '' <<<'memory,0,5,'
}

@test "a file with no usable reading is an error" {
    printf 'time_s,used_bytes\n' >log
    fails 1 'it has no rows' 'telemetry2msgpack log | leakdetect | report-csv'
    printf '0,[N/A]\n' >>log
    fails 1 'all their memory is unknown' 'telemetry2msgpack log | report-csv'
    printf 'time_s,watts\n0,300\n' >log
    fails 1 'no line is a header with a column of memory' 'telemetry2msgpack log | report-csv'
    fails 1 xplane2msgpack "telemetry2msgpack $SAMPLE | report-csv"
}

@test "the files of one session are joined, and other files are not" {
    mkdir sink
    synth logs.stormlog | split -l 12 --additional-suffix=.jsonl - sink/part
    synth logs.stormlog csv >sink/again.csv
    echo '{"segments": 2}' >sink/manifest.json
    gives 'telemetry2msgpack sink | gapclassify | report-csv --columns sample_count,phase' \
        <<<$'sample_count,phase\n20,reduce'
    synth logs.plain 5 >a.csv
    gives 'telemetry2msgpack a.csv a.csv | leakdetect | report-csv --columns samples' \
        <<<$'samples\n200\n200'
}

@test "a log survives JSON, can be filtered, and draws counters" {
    synth logs.stormlog | telemetry2msgpack >log.mp
    gapclassify log.mp | report-csv >direct
    gives 'msgpack2json log.mp | json2msgpack | gapclassify | report-csv' <direct
    gives "event-filter 'used_bytes < 2e10' log.mp | gapclassify | report-csv | wc -l" <<<1
    gives "msgpack2trace log.mp | jq '[.traceEvents[] | select(.ph == \"C\")] | length'" <<<20
}

@test "the manual's logger writes what this reads" {
    sed -n '/^import threading/,/^threading.Thread/p' "$ROOT/docs/recording.md" >logger.py
    grep -q '^threading.Thread' logger.py
    cat >jax.py <<END
from types import SimpleNamespace as Device
stats = dict(bytes_in_use=5, pool_bytes=8, bytes_limit=20, peak_bytes_in_use=7)
def local_devices():
    return Device(id=4, platform="gpu", memory_stats=lambda: stats), \
        Device(id=0, platform="cpu", memory_stats=lambda: None)
END
    echo 'while len(open("memory.csv").readlines()) < 3: time.sleep(0.05)' >>logger.py
    touch memory.csv
    "$PYTHON" logger.py
    has_rows 'head -n 3 memory.csv | telemetry2msgpack | alloc-stats' \
        rank,series,used_bytes,reserved_bytes,total_bytes usage <<<'4,GPU:4 allocator,5,8,20'
}

@test "a search passes over what is not a regular file, and names it" {
    mkdir logs
    synth logs.plain 10 >logs/gpu.csv
    mkfifo logs/{.tables,host.xplane.pb,mem.csv}
    for reader in any2msgpack telemetry2msgpack; do
        timeout 60 "$reader" logs >stream
        report-csv --table notes stream |
            grep -F 'not read: .tables, host.xplane.pb, mem.csv (they are not regular files'
    done
}
