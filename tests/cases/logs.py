"""Logs of memory."""

import csv
import io
import json
import math
import time

GIB = 2**30
START_S = 1_790_000_000  # 2026-09-21 14:13:20 UTC


def _text(lines):
    return "".join(f"{line}\n" for line in lines).encode()


def plain(formula, count="200", interval="1"):
    """The formula gives GB of 80 at reading i."""
    levels = (eval(formula, vars(math) | {"i": i}) for i in range(int(count)))
    rows = (f"{i * float(interval):g},{gb * 1e9:.0f},80000000000" for i, gb in enumerate(levels))
    return _text(["time_s,used_bytes,total_bytes", *rows])


def _mib(second, gpu):
    """The second GPU leaks 10 MiB a second."""
    return 20_000 + 100 * (second % 8) + 10 * second * gpu


def nvidia(count="96"):
    lines = ["timestamp, index, memory.used [MiB], memory.total [MiB], utilization.memory [%]"]
    for second in range(int(count)):
        date = time.strftime("%Y/%m/%d %H:%M:%S.250", time.gmtime(START_S + second))
        lines += (f"{date}, {gpu}, {_mib(second, gpu)} MiB, 81920 MiB, 40 %" for gpu in (0, 1))
    return _text(lines)


def amd():
    lines = ["timestamp,gpu,total_vram,used_vram,free_vram,total_gtt,used_gtt"]
    for second in range(96):
        for gpu in 0, 1:
            used = _mib(second, gpu)
            lines.append(f"{START_S + second},{gpu},81920,{used},{81920 - used},500000,20")
    return _text(["'CTRL' + 'C' to stop watching output:", *lines])


def rocm():
    lines = []
    for second in range(96):
        lines.append(time.strftime("%a %b %d %H:%M:%S UTC %Y", time.gmtime(START_S + second)))
        lines.append("device,VRAM Total Memory (B),VRAM Total Used Memory (B)")
        lines += (f"card{gpu},{80 * GIB},{_mib(second, gpu) << 20}" for gpu in (0, 1))
        lines.append("")
    return _text(lines)


def event(ms, allocated=8, reserved=10, used=11, rank=0, **fields):
    """One of stormlog's, with its figures in GiB."""
    return {
        **{
            "schema_version": 3,
            "session_id": "s1",
            "timestamp_ns": START_S * 10**9 + int(ms * 1e6),
        },
        **{"event_type": "sample", "collector": "stormlog.jax.memory_tracker", "pid": 40 + rank},
        **{
            "sampling_interval_ms": 100,
            "host": "node0",
            "job_id": "job",
            "rank": rank,
            "local_rank": rank,
        },
        **{"world_size": 1, "device_id": rank, "allocator_allocated_bytes": int(allocated * GIB)},
        **{"allocator_reserved_bytes": int(reserved * GIB), "allocator_active_bytes": None},
        **{"allocator_inactive_bytes": None, "allocator_change_bytes": 0},
        **{"device_used_bytes": int(used * GIB), "device_free_bytes": int((80 - used) * GIB)},
        **{"device_total_bytes": 80 * GIB, "context": None, "metadata": {}},
    } | fields


def export(events, form="jsonl"):
    if form == "jsonl":
        return _text(map(json.dumps, events))
    if form == "json":
        return json.dumps(events, indent=2).encode()
    text = io.StringIO()
    writer = csv.DictWriter(text, events[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"metadata": json.dumps(row["metadata"])} for row in events)
    return text.getvalue().encode()


def _phase(name, start_ms, end_ms, thread=1, before=8, after=8):
    scope = {"name": name, "scope_id": f"{name}{start_ms}", "thread_id": thread}
    return [
        event(ms, gib, event_type=f"phase_{edge}", metadata={"phase_scope": scope})
        for ms, gib, edge in ((start_ms, before, "enter"), (end_ms, after, "exit"))
    ]


def stormlog(form="jsonl", threads="1"):
    """Two seconds. The gap is 1 GiB, but 21 GiB at 1 s, in the phase reduce inside train."""
    events = [event(100 * i, used=31 if i == 10 else 11) for i in range(20)]
    events += _phase("train", 10, 1890) + _phase("reduce", 950, 1050)
    events += _phase("load", 900, 1100, thread=2) if threads == "2" else []
    return export(sorted(events, key=lambda row: row["timestamp_ns"]), form)


def formula(allocated, reserved, used, collector="stormlog.jax.memory_tracker"):
    """Twenty readings, a second apart. Each formula gives GiB at reading i."""
    figures = ([eval(text, {"i": i}) for text in (allocated, reserved, used)] for i in range(20))
    return export([event(1000 * i, *row, collector=collector) for i, row in enumerate(figures)])


def ranks(spiking, context=""):
    """Four ranks, of which the first few spike by 4 GiB at 1 s."""
    events = []
    for rank in range(4):
        for i in range(20):
            spikes = i == 10 and rank < int(spiking)
            fields = {"rank": rank, "world_size": 4, "context": context if spikes else None}
            events.append(event(100 * i, used=15 if spikes else 11, **fields))
    return export(events)


def collective_trace(late_ms="0"):
    """Rank 0's all-reduce runs from 990 to 1020 ms of those logs, inside an annotation."""
    base = {"ph": "X", "tid": 7, "ts": 990_000 + 1000 * int(late_ms), "dur": 30_000}
    arguments = {"Collective name": "allreduce", "device": 0, "stream": 7}
    events = [
        base
        | {"cat": "kernel", "name": "ncclDevKernel_Generic(Args)", "pid": 0, "args": arguments},
        base | {"cat": "user_annotation", "name": "sync_grads", "pid": 40},
    ]
    header = {"baseTimeNanoseconds": START_S * 10**9, "distributedInfo": {"rank": 0}}
    return json.dumps(header | {"traceEvents": events}).encode()


def calls():
    """The three calls of grow take 1, 2 and 3 s, and add as many GiB. tiny adds nothing."""
    events = [event(0, 1), event(10_000, 7), *_phase("tiny", 100, 200, before=1, after=1)]
    for start_s, seconds, before in (1, 1, 1), (3, 2, 2), (6, 3, 4):
        end_ms = 1000 * (start_s + seconds)
        events += _phase("grow", 1000 * start_s, end_ms, before=before, after=before + seconds)
    return export(events)
