"""The bench of the diagnosis: against HolisticTraceAnalysis, and as the ranks grow."""

import json
import shutil
from importlib.metadata import version

import loop as loops
from measure import BIN, CORPUS, STORE_LIMIT_MIB, Run, demand, peer, show, show_peer

LATE_RANK = 77


def write_ranks(directory, count):
    """Of about 10,000 events each. All but the straggler are copies of one rank."""
    loop = loops.Loop(ranks=2, steps=24, layers=25, faults={"straggler": 1.3}, slow_rank=1)
    ranks = [json.dumps(rank.events()) for rank in loops.simulate(loop)]
    directory.mkdir()
    for number in range(count):
        job, events = json.dumps({"rank": number, "world_size": count}), ranks[number == LATE_RANK]
        (directory / f"rank{number}.json").write_text(
            f'{{"distributedInfo": {job}, "traceEvents": {events}}}'
        )
    return ranks[0].count('"X"')


def diagnose(path, repeats):
    return Run(
        [BIN / "any2msgpack", path], [BIN / "diagnose"], [BIN / "report-csv"], repeats=repeats
    )


def bench_diagnosis(work):
    print("The diagnosis of the A100 DDP trace")
    shutil.copy(CORPUS / "trace/a100_ddp_nccl.kineto.json.gz", work / "rank0.json.gz")
    ours = diagnose(work / "rank0.json.gz", 5)
    show("any2msgpack | diagnose | report-csv", ours)
    name = f"HolisticTraceAnalysis {version('holistictraceanalysis')}, critical path"
    show_peer(name, peer("peer_hta_path.py", work), ours, 50)
    runs = []
    for count in 128, 1024:
        events = write_ranks(work / "ranks", count)
        runs.append(diagnose(work / "ranks", 2))
        shutil.rmtree(work / "ranks")
        ratio = runs[-1].seconds / runs[0].seconds
        show(
            f"{count:,} ranks of {events:,} events",
            runs[-1],
            f"{ratio:.1f} times 128 ranks; 12 at most",
        )
        demand(f"diagnose, {count} ranks: time", ratio <= 12)
        demand(f"diagnose, {count} ranks: memory", runs[-1].mib <= STORE_LIMIT_MIB)
        demand(
            f"diagnose, {count} ranks: the straggler", runs[-1].rows()[0]["rank"] == str(LATE_RANK)
        )
