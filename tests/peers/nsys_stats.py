"""Holds each export's kernels against nsys stats, which NSYS names. Usage: nsys_stats.py CORPUS"""

import collections
import json
import lzma
import sys
import tempfile
from pathlib import Path
from pipes import nsys_kernel_sums, parse_csv, run

compared = 0
for packed in sorted(Path(sys.argv[1]).glob("nsys/*.sqlite.xz")):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, packed.stem)
        path.write_bytes(lzma.decompress(packed.read_bytes()))
        ours = collections.defaultdict(lambda: [0, 0])
        for line in run(["nsys2msgpack", path], ["msgpack2json"]).splitlines():
            event = json.loads(line)
            if (
                event["type"] == "event"
                and event["cat"] == "kernel"
                and not event["name"].startswith("CUDA graph")
            ):
                ours[event["name"]][0] += 1
                ours[event["name"]][1] += round(1000 * event["dur_us"])
        text = run(nsys_kernel_sums(path)).decode()
    rows = parse_csv(text[text.find("Time (%)") :]) if "Time (%)" in text else []
    theirs = {row["Name"]: [int(row["Instances"]), int(row["Total Time (ns)"])] for row in rows}
    assert ours == theirs, (packed, ours, theirs)
    compared += len(theirs)
assert compared
print(f"ok nsys stats: {compared} kernels have the same count and time")
