"""The benches of memory logs."""

import json
import random
from importlib.metadata import version

from measure import BIN, Run, demand, peer, show, show_growth, show_peer

FILTERS = "leakdetect", "gapclassify", "collective-attr", "alloc-stats", "memscore"
GIB = 2**30
START_NS = 1_790_000_000 * 10**9


def pipe(path, *analysis, repeats):
    commands = [BIN / "telemetry2msgpack", path], [BIN / analysis[0], *analysis[1:]]
    return Run(*commands, [BIN / "report-csv"], repeats=repeats)


def readings(count, ranks, spike_every):
    """(time, rank, allocated, used, whether it spikes) of ranks that leak, and spike together."""
    rng = random.Random(1)
    steps = count // ranks
    for step in range(steps):
        spikes = step % spike_every == spike_every - 1
        level = 9 * GIB + step % 20 * GIB // 4 + 4 * GIB * step // steps
        for rank in range(ranks):
            used = 21 * GIB + rng.getrandbits(23) + spikes * 5 * GIB
            yield START_NS + step * 10**8 + rank, rank, level, used, spikes


def write_events(path, count):
    with open(path, "w") as file:
        for time, rank, allocated, used, spikes in readings(count, 4, 500):
            event = {
                **{
                    "schema_version": 2,
                    "timestamp_ns": time,
                    "event_type": "sample",
                    "collector": "bench",
                },
                **{
                    "sampling_interval_ms": 100,
                    "pid": 1000 + rank,
                    "host": "node0",
                    "job_id": "job",
                },
                **{"rank": rank, "local_rank": rank, "world_size": 4, "device_id": rank},
                **{"allocator_allocated_bytes": allocated, "allocator_reserved_bytes": 20 * GIB},
                **{"allocator_active_bytes": None, "allocator_inactive_bytes": None},
                **{"allocator_change_bytes": 0, "device_used_bytes": used},
                **{"device_free_bytes": 80 * GIB - used, "device_total_bytes": 80 * GIB},
                **{"context": "all_reduce" if spikes else None, "metadata": {}},
            }
            print(json.dumps(event), file=file)


def bench_log_speed(work):
    path = work / "events.jsonl"
    write_events(path, 100_000)
    print(f"100,000 events of JSON Lines, {path.stat().st_size / 1e6:.0f} MB")
    for name in FILTERS:
        ours = pipe(path, name, repeats=5)
        show(f"telemetry2msgpack | {name}", ours)
        theirs = peer("peer_stormlog.py", name, path)
        show_peer(f"stormlog {version('stormlog')}, as {name}", theirs, ours, 20)
        if name == "collective-attr":
            demand("as many intervals as stormlog", len(ours.rows()) == int(theirs.output))


def write_table(path, count, ranks, spike_every):
    with open(path, "w") as file:
        print("time_ns,rank,allocated_bytes,reserved_bytes,used_bytes,total_bytes", file=file)
        for time, rank, allocated, used, _ in readings(count, ranks, spike_every):
            file.write(f"{time},{rank},{allocated},{20 * GIB},{used},{80 * GIB}\n")


def bench_log_growth(work):
    counts = 1_000_000, 10_000_000
    for title, ranks, spike_every in ("1,000 ranks", 1000, 100), ("1 rank, a spike in 10", 1, 10):
        print(f"From 1 to 10 million readings: {title}")
        for count in counts:
            write_table(work / f"{count}.csv", count, ranks, spike_every)
        for analysis in *((name,) for name in FILTERS), ("leakdetect", "--follow"):
            runs = [pipe(work / f"{count}.csv", *analysis, repeats=2) for count in counts]
            each = runs[1].mib * 2**20 / counts[1]
            show_growth(f"{' '.join(analysis)}, {each:.1f} bytes a reading", runs)
            demand(f"{analysis}, {title}: 64 bytes a reading", each <= 64)
