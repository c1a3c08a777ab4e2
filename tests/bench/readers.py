"""The benches of Nsight Systems' exports and of PyTorch's snapshots."""

import lzma
import pickle
import sqlite3
import sys
from contextlib import closing
from pipes import nsys_kernel_sums

from measure import BIN, CORPUS, STORE_LIMIT_MIB, Run, demand, show, show_peer

KERNELS = 2_000_000
SNAPSHOT_BYTES = 500_000_000


def grow_export(path):
    """The kernels of a real export and their launches, again and again, later and with new ids."""
    path.write_bytes(lzma.decompress((CORPUS / "nsys/cupy-nvtx.sqlite.xz").read_bytes()))
    kernels, calls = "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME"
    with closing(sqlite3.connect(path)) as database:
        database.execute(
            f"delete from {calls} where correlationId not in (select correlationId from {kernels})"
        )
        count, end, link = database.execute(
            f"select count(*), max(end), max(correlationId) from {kernels}"
        ).fetchone()
        for table in kernels, calls:
            names = [row[1] for row in database.execute(f"pragma table_info({table})")]
            shifts = {"start": end, "end": end, "correlationId": link}
            columns = ", ".join(
                f'"{name}" + ?1 * {shifts[name]}' if name in shifts else name for name in names
            )
            database.execute(f"create temp table {table}_first as select * from {table}")
            for copy in range(1, -(-KERNELS // count)):
                database.execute(f"insert into {table} select {columns} from {table}_first", [copy])
        database.commit()


def bench_export(work):
    print("An export of Nsight Systems, with 2 million kernels and their launches")
    path = work / "report.sqlite"
    grow_export(path)
    ours = Run(
        [BIN / "nsys2msgpack", path],
        [BIN / "gpu-summary"],
        [BIN / "report-csv", "--table", "kernels"],
        repeats=3,
    )
    show("nsys2msgpack | gpu-summary | report-csv", ours)
    theirs = Run(
        nsys_kernel_sums(path),
        repeats=2,
    )
    show_peer("nsys stats --report cuda_gpu_kern_sum", theirs, ours, 2)
    demand("nsys2msgpack: memory", ours.mib <= STORE_LIMIT_MIB)
    demand(
        "nsys2msgpack: the count",
        sum(int(row["count"]) for row in ours.rows() if row["category"] != "copy")
        == sum(int(row["Instances"]) for row in theirs.rows()),
    )


def grow_snapshot(path):
    """A real trace that ends as it began, again and again. Its frames stay shared."""
    data = lzma.decompress((CORPUS / "snapshot/small-step.pickle.xz").read_bytes())
    snapshot = pickle.loads(data)
    trace = next(trace for trace in snapshot["device_traces"] if trace)
    first, span_us = list(trace), trace[-1]["time_us"] - trace[0]["time_us"] + 1
    each = len(
        pickle.dumps([first, [entry | {"frames": list(entry["frames"])} for entry in first]])
    ) - len(pickle.dumps(first))
    for copy in range(1, SNAPSHOT_BYTES // each + 1):
        trace += (
            entry | {"time_us": entry["time_us"] + copy * span_us, "frames": list(entry["frames"])}
            for entry in first
        )
    with open(path, "wb") as file:
        pickle.dump(snapshot, file, 4)


def bench_snapshot(work):
    path = work / "snapshot.pickle"
    grow_snapshot(path)
    print(f"A memory snapshot of {path.stat().st_size / 1e6:.0f} MB")
    ours = Run([BIN / "snapshot2msgpack", path], ["wc", "-c"], repeats=3)
    show("snapshot2msgpack", ours)
    show(
        "that into alloc-stats",
        Run([BIN / "snapshot2msgpack", path], [BIN / "alloc-stats"], [BIN / "report-csv"]),
    )
    # It leaves without freeing what it has loaded.
    theirs = Run(
        [
            sys.executable,
            "-c",
            "import os, pickle, sys; s = pickle.load(open(sys.argv[1], 'rb')); os._exit(0)",
            path,
        ]
    )
    show_peer("pickle.load", theirs, ours, 3)
    demand("snapshot2msgpack: memory", ours.mib < theirs.mib)
