"""Holds the memory programs against stormlog, on seeded logs and on an export that it wrote."""

import math
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from pipes import run, table
from types import SimpleNamespace

from stormlog.cpu_profiler import CPUMemoryTracker
from stormlog.jax.analyzer import MemoryAnalyzer
from stormlog.telemetry import load_telemetry_events

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cases"))
import logs

SEEDS = 150
MIB = 2**20
compared = Counter()


def make_events(rng):
    """Ranks that may drift, fragment, and spike together, with or without markers."""
    world_size, count = rng.choice([1, 2, 4, 5]), rng.randint(12, 120)
    step_ms, drift = rng.choice([40, 100, 250]), rng.choice([0, 0, 10 * rng.random()])
    leak, pool = rng.choice([0, 0.1, 12]) * rng.random(), rng.uniform(20, 40)
    level, noise = rng.uniform(0.05, 0.6) * pool, rng.choice([0, 0.02, 0.3])
    spikes = {rng.randrange(count): rng.random() for _ in range(rng.randrange(5))}
    for rank in range(world_size):
        for i in range(count):
            spike = rng.uniform(0.05, 9) if rng.random() < 1.5 * spikes.get(i, 0) else 0
            used = pool + 0.5 + drift * i / count + rng.gauss(0, noise) + spike
            allocated = level + leak * i / count * 0.6 + rng.random() * noise
            context = "ncclAllGather" if i in spikes and rng.random() < 0.7 else "step"
            ms = i * step_ms + rank * rng.uniform(0, 8)
            event = logs.event(ms, allocated, pool, used, rank, world_size=world_size)
            # stormlog takes the idle part of the pool from this field alone.
            idle = event["allocator_reserved_bytes"] - event["allocator_allocated_bytes"]
            yield event | {"context": context, "allocator_inactive_bytes": idle}


def is_near(ours, theirs, tolerance=1e-9):
    return math.isclose(float(ours), theirs, rel_tol=1e-6, abs_tol=tolerance)


def compare_drift(row, usage):
    drifts = MemoryAnalyzer().detect_memory_leaks(SimpleNamespace(memory_usage=usage))
    assert row["ols_severity"] == (drifts[0]["severity"] if drifts else "none"), row
    assert not drifts or is_near(row["ols_bytes_per_sample"], drifts[0]["slope"]), row
    compared["drifts"] += len(drifts)


def compare_gaps(rows, events):
    for row, gap in zip(rows, MemoryAnalyzer().analyze_memory_gaps(events), strict=True):
        assert (row["classification"], row["severity"]) == (gap.classification, gap.severity), row
        assert is_near(row["confidence"], gap.confidence), (row, gap)
        compared[gap.classification] += 1


def compare_scores(rows, events):
    usage = [event.allocator_allocated_bytes for event in events]
    seconds = (events[-1].timestamp_ns - events[0].timestamp_ns) / 1e9
    snapshots = [
        SimpleNamespace(
            device_memory_bytes=event.allocator_allocated_bytes,
            device_memory_mb=event.allocator_allocated_bytes / MIB,
            device_memory_reserved_mb=event.allocator_reserved_bytes / MIB,
        )
        for event in events
    ]
    growth = (usage[-1] - usage[0]) / MIB / seconds
    result = SimpleNamespace(
        peak_memory_mb=max(usage) / MIB, memory_growth_rate=growth, snapshots=snapshots
    )
    scores = MemoryAnalyzer().score_optimization(result)
    scores = scores["categories"] | {"overall": scores["overall_score"]}
    assert len(rows) == len(scores)
    for row in rows:
        assert is_near(row["score"], scores[row["category"]]), (row, scores)
        compared["scores"] += 1


def compare_attributions(stream, events, level):
    rows = table(["collective-attr", "--sensitivity", level], data=stream)
    found = MemoryAnalyzer(collective_sensitivity=level).analyze_collective_attribution(events)
    for row, theirs in zip(rows, found, strict=True):
        ours = [int(row[key]) for key in ("rank", "start_ns", "end_ns", "peak_gap_bytes")]
        span = theirs.interval_start_ns, theirs.interval_end_ns
        assert ours == [theirs.rank, *span, theirs.evidence.peak_gap_bytes], (row, theirs)
        assert row["classification"] == theirs.classification, (row, theirs)
        assert row["reasons"].split() == sorted(theirs.reason_codes), (row, theirs)
        assert is_near(row["confidence"], theirs.confidence), (row, theirs)
        compared[theirs.classification] += 1


def compare_log(path):
    events = load_telemetry_events(path)
    stream = run(["telemetry2msgpack", path], ["leakdetect"], ["gapclassify"], ["memscore"])
    tables = [table(name=name, data=stream) for name in ("leaks", "gaps", "score")]
    for rank in {event.rank for event in events}:
        own = [event for event in events if event.rank == rank]
        leaks, gaps, scores = ([r for r in rows if r["rank"] == str(rank)] for rows in tables)
        compare_drift(leaks[0], [event.allocator_allocated_bytes for event in own])
        compare_gaps(gaps, own)
        compare_scores(scores, own)
    for level in "low", "medium", "high":
        compare_attributions(stream, events, level)


def compare_export(directory):
    """stormlog watches this process keep 4 MiB in each of 40 phases."""
    tracker, kept = CPUMemoryTracker(sampling_interval=0.01), []
    tracker.start_tracking()
    for _ in range(40):
        with tracker.phase("step"):
            kept.append(b"x" * 4 * MIB)
            time.sleep(0.03)
    tracker.stop_tracking()
    for form in "json", "csv":
        tracker.export_events(str(directory / f"export.{form}"), format=form)
    events = load_telemetry_events(directory / "export.json")
    samples = [event for event in events if event.event_type == "sample"] or events
    for form in "json", "csv":
        stream = run(["telemetry2msgpack", directory / f"export.{form}"])
        (row,) = table(["leakdetect"], data=stream)
        assert (row["verdict"], int(row["samples"])) == ("leak", len(samples)), row
        assert int(row["peak_bytes"]) == max(event.allocator_allocated_bytes for event in samples)
        (row,) = table(["memscore"], name="functions", data=stream)
        assert (row["function"], row["calls"]) == ("step", "40"), row
        assert abs(float(row["memory_per_call_bytes"]) / MIB - 4) < 0.5, row
    print(f"ok stormlog's own export: {len(events)} events")


with tempfile.TemporaryDirectory() as name:
    compare_export(Path(name))
    for seed in range(SEEDS):
        path = Path(name) / f"{seed}.jsonl"
        path.write_bytes(logs.export(list(make_events(random.Random(seed)))))
        compare_log(path)
assert len(compared) == 8 and all(compared.values()), compared
print(f"ok {SEEDS} seeded logs: {dict(compared)}")
