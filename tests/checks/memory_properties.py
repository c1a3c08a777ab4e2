"""Seeded properties of snapshots, logs and programs' peaks. Usage: memory_properties.py CHECK"""

import collections
import pickle
import random
import sys
import textwrap
from pathlib import Path
from pipes import all_tables, parse_csv, run, table

import snapshots


def simulate(chance):
    """A whole history of an allocator: after each entry, its blocks as {address: (size, line)}."""
    live, history = {}, []
    for time in range(chance.randrange(5, 2500)):
        address = chance.randrange(30) << 20
        if address in live:
            entry = ("free_completed", address, live.pop(address)[0], time)
        else:
            live[address] = (chance.randrange(1, 1 << 20), chance.randrange(1, 15))
            entry = ("alloc", address, live[address][0], time // 3, live[address][1])
        history.append((snapshots._entry(*entry), dict(live)))
    return history


def any_start():
    """Wherever the trace begins, the peak and its lines are those of the whole history."""
    for seed in range(12):
        chance = random.Random(seed)
        history = simulate(chance)
        start = chance.randrange(1, len(history))
        blocks = [snapshots._block(address, *block) for address, block in history[-1][1].items()]
        snapshot = {
            "segments": [snapshots._segment([block]) for block in blocks],
            "device_traces": [[entry for entry, _ in history[start:]]],
        }
        peak = max(
            (live for _, live in history[start - 1 :]),
            key=lambda live: sum(size for size, _ in live.values()),
        )
        data = pickle.dumps(snapshot, chance.randrange(2, 6))
        tables = all_tables(run(["snapshot2msgpack"], ["alloc-stats"], data=data))
        rows = parse_csv(tables["at_peak"])
        assert {int(row["address"]): int(row["bytes"]) for row in rows} == {
            address: size for address, (size, _) in peak.items()
        }, seed
        for row in rows:
            line = peak[int(row["address"])][1]
            assert row["source"].endswith(f"model.py:{line}") or not row["start_us"], (seed, row)


def any_wrapping():
    """However ranks' messages are wrapped, coloured and mixed, each gives the same row."""
    for seed in range(25):
        chance = random.Random(seed)
        width, pending, lines = chance.randrange(40, 200), {}, []
        for rank in range(3):
            text = snapshots.TORCH_MESSAGE
            cut = (
                textwrap.wrap(text, width)
                if seed % 2
                else [text[i : i + width] for i in range(0, len(text), width)]
            )
            pending[rank] = ["step 1 loss 2.5"] * chance.randrange(300) + cut
        while pending:
            rank = chance.choice(list(pending))
            lines.append(f"\033[36m[rank{rank}]:\033[0m {pending[rank].pop(0)}")
            pending = {rank: rest for rank, rest in pending.items() if rest}
        data = chance.choice(["\n", "\r\n", "\r"]).join(lines).encode()
        rows = table(["oom2msgpack"], ["alloc-stats"], data=data)
        got = sorted((r["rank"], r["device"], int(r["reserved_bytes"]), r["cause"]) for r in rows)
        assert got == [(str(rank), "1", 78 << 30, "fragmentation") for rank in range(3)], (
            seed,
            got,
        )


def live_ranges():
    """A dump's peak is the most bytes that are covered at any moment, on top of the parameter."""
    for seed in range(15):
        chance = random.Random(seed)
        sizes = [chance.randrange(1, 999) for _ in range(6)]
        values = [(chance.randrange(6), *sorted(chance.choices(range(20), k=2))) for _ in range(12)]
        text = "BufferAssignment:\n"
        text += "allocation 0: size 7, parameter 0, shape |s8[7]| at ShapeIndex {}:\n"
        text += " value: <0 x @0> (size=7,offset=0): s8[7]{0}\n"
        text += "allocation 1: size 99, color 1, preallocated-temp:\n"
        text += " value: <1 y @1> (size=99,offset=0): s8[99]{0}\n"
        text += "allocation 2: size 6000, preallocated-temp:\n"
        lives, covered = (
            "HloLiveRange (max 20):\n  BufferLiveRange:\n",
            collections.defaultdict(set),
        )
        for i, (slot, first, last) in enumerate(values):
            text += f" value: <{i + 2} v.{i} @0> "
            text += f"(size={sizes[slot]},offset={1000 * slot}): s8[1]{{0}}\n"
            lives += f"    v.{i}{{}}:{first}-{last}\n"
            for moment in range(first, last + 1):
                covered[moment].add(slot)
        peak = 7 + max(sum(sizes[slot] for slot in slots) for slots in covered.values())
        directory = Path(str(seed))
        directory.mkdir()
        stem = f"{directory}/module_0001.f.gpu_after_optimizations"
        Path(f"{stem}-buffer-assignment.txt").write_text(
            text + "\nTotal bytes used: 1\n" + lives * (seed % 2)
        )
        if not seed % 2:
            Path(f"{stem}-live-range.txt").write_text(lives)
        tables = all_tables(run(["hlo2msgpack", directory], ["alloc-stats"]))
        (row,) = parse_csv(tables["program_memory"])
        assert (int(row["peak_bytes"]), row["basis"]) == (peak, "live_ranges"), (seed, row)
        assert sum(int(row["bytes"]) for row in parse_csv(tables["program_buffers"])) == peak, seed


globals()[sys.argv[1]]()
