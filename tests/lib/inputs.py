"""Small inputs for each reader, which between them give rows to nearly every table."""

import importlib
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "cases"))

RANK = "[call(t, 900 - 800 * r) for t in T[:6]]"
INPUTS = {
    "xplane2msgpack": [
        "modules.gemms",
        "modules.convolutions",
        "kernels.chain",
        "kernels.launches",
        "profiles.tpu",
        "allocations.xla",
        "communication.xla_copies",
        ("communication.four_ranks", "100,300,500,900"),
    ],
    "trace2msgpack": [
        "traces.training",
        "allocations.kineto",
        "communication.kineto_copies",
        "logs.collective_trace",
        ("communication.job_rank", "0", RANK),
        ("communication.job_rank", "1", RANK),
    ],
    "telemetry2msgpack": [
        "logs.stormlog",
        "logs.calls",
        ("logs.ranks", "4", "nccl"),
        ("logs.plain", "50 + i / 10", "60"),
    ],
    "counters2msgpack": [("kernels.ncu", "wide"), ("kernels.rocprof", "3")],
    "nsys2msgpack": ["vendors.loop"],
    "rocprof2msgpack": ["vendors.results"],
    "snapshot2msgpack": ["snapshots.step"],
    "oom2msgpack": ["snapshots.torch_log"],
    "hlo2msgpack": sorted(TESTS.glob("data/hlo/*.hlo")),
}


def write_input(source, name):
    if isinstance(source, Path):
        Path(name).write_bytes(source.read_bytes())
        return name
    case, *arguments = [source] if isinstance(source, str) else source
    file, function = case.split(".")
    Path(name).write_bytes(getattr(importlib.import_module(file), function)(*arguments))
    return name


def write_inputs():
    """Writes them in the working directory, and gives each reader's names."""
    return {
        reader: [
            write_input(source, f"{reader.split('2')[0]}{i}") for i, source in enumerate(sources)
        ]
        for reader, sources in INPUTS.items()
    }
