"""Holds our time for each kernel against xprof's kernel stats. Usage: kernel_times.py CORPUS"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from pipes import profiles, run

PEER = Path(__file__).resolve().parents[1] / "bench/peer_xprof.py"


def theirs(path):
    """xprof leaves a cache beside the profile, so it gets a copy."""
    with tempfile.TemporaryDirectory() as directory:
        copy = shutil.copy(path, directory)
        done = subprocess.run([sys.executable, PEER, copy], capture_output=True, check=True)
    stats = json.loads(done.stdout)
    names = [column["id"] for column in stats["cols"]]
    times, counts = Counter(), Counter()
    for row in stats["rows"]:
        row = dict(zip(names, (cell["v"] for cell in row["c"]), strict=True))
        times[row["kernel_name"]] += row["total_duration_us"]
        counts[row["kernel_name"]] += row["occurrences"]
    return times, counts


def ours(path):
    """xprof counts only the events that have kernel details."""
    times, counts = Counter(), Counter()
    lines = run(["xplane2msgpack", path], ["gpu-pid-detect", "--keep", "gpu"], ["msgpack2json"])
    for record in map(json.loads, lines.splitlines()):
        if record["type"] == "event" and "kernel_details" in record:
            times[record["name"]] += record["dur_us"]
            counts[record["name"]] += 1
    return times, counts


compared = 0
for path in profiles(Path(sys.argv[1]) / "xplane"):
    (times, counts), (wanted_times, wanted_counts) = ours(path), theirs(path)
    assert counts == wanted_counts, (path, counts - wanted_counts, wanted_counts - counts)
    for name, count in counts.items():
        # xprof keeps whole nanoseconds.
        assert abs(times[name] - wanted_times[name]) <= 0.001 * count, (path, name)
    compared += len(counts)
    print(f"ok {path.name}: {len(counts)} kernels")
assert compared
