"""Holds kernel-advise against Kineto and against roofline. Usage: advice_answers.py CORPUS"""

import gzip
import json
import math
import sys
from collections import Counter
from pathlib import Path
from pipes import profiles, run, table

CORPUS = Path(sys.argv[1])


def agrees_with_kineto():
    path = CORPUS / "trace/a100_ddp_nccl.kineto.json.gz"
    rows = table(["trace2msgpack", path], ["kernel-advise"], name="occupancy")
    keys = "kernel", "grid", "block", "registers", "shared_bytes"
    ours = {tuple(row[key] for key in keys): row for row in rows}
    compared = Counter()
    for event in json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]:
        if event.get("cat") != "kernel":
            continue
        facts = event["args"]
        shapes = ("x".join(map(str, facts[key])) for key in ("grid", "block"))
        figures = (str(facts[key]) for key in ("registers per thread", "shared memory"))
        row = ours[event["name"], *shapes, *figures]
        theirs, pct = facts["est. achieved occupancy %"], float(row["occupancy_pct"])
        if facts["shared memory"] > 48 * 1024:
            assert theirs == 0 and pct > 0, row
            compared["large"] += 1
        elif float(row["waves"]) >= 1:
            assert abs(pct - theirs) <= 0.5, (theirs, row)
            compared["full"] += 1
    assert compared["large"] > 100 and compared["full"] > 1000, compared


def is_bounded(stream):
    stream = run(["roofline"], ["kernel-advise"], data=stream)
    ops = {(r["module"], r["program_id"], r["op"]): r for r in table(name="roofline", data=stream)}
    advice = table(data=stream)
    (summary,) = table(name="kernel_summary", data=stream)
    savings = [float(row["saving_us"]) for row in advice]
    assert savings == sorted(savings, reverse=True)
    for row in advice:
        op = ops[row["module"], row["program_id"], row["op"]] if row["op"] else row
        assert float(row["saving_us"]) <= float(op["time_us"]), row
        assert float(row["saving_pct"]) >= 1, row
        assert op.get("category") != "gemm" or float(op["roof_pct"] or 0) < 60, row
    if advice:
        assert savings[0] - 0.01 <= float(summary["at_stake_us"]) <= sum(savings) + 0.01
        assert math.isclose(
            float(summary["score"]) + float(summary["at_stake_pct"]), 100, rel_tol=1e-6
        )
    return len(advice)


agrees_with_kineto()
count = sum(is_bounded(run(["xplane2msgpack", path])) for path in profiles(CORPUS))
for path in CORPUS.glob("trace/*"):
    count += "140mb" not in path.name and is_bounded(run(["trace2msgpack", path]))
assert count > 20
