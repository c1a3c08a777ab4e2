"""Holds gpu-summary and its kin against the corpus. Usage: timelines.py CHECK CORPUS"""

import re
import sys
from functools import cache
from pathlib import Path
from pipes import profiles, read_csv, run, table

CORPUS = Path(sys.argv[2])
INPUTS = [*profiles(CORPUS), *sorted(CORPUS.glob("trace/*.json.gz"))]
SMALL = [path for path in INPUTS if path.stat().st_size < 700_000]


@cache
def stream(path):
    return run(["xplane2msgpack" if path.suffix == ".pb" else "trace2msgpack", path])


@cache
def timeline(path):
    return table(["gpu-summary"], data=stream(path))


def expect_near(row, wanted, tolerance_us):
    for key in wanted:
        if key.endswith("_us"):
            assert abs(float(row[key]) - float(wanted[key])) <= tolerance_us, (key, wanted, row)


def busy():
    expected = read_csv(CORPUS / "expected/timeline.csv")
    for wanted in expected:
        rows = timeline(CORPUS / wanted["file"])
        assert len(rows) == sum(other["file"] == wanted["file"] for other in expected), wanted
        (row,) = (row for row in rows if row["device"] == wanted["device"])
        assert row["events"] == wanted["events"], (wanted, row)
        expect_near(row, wanted, 0.01)


def overlap():
    for wanted in read_csv(CORPUS / "expected/overlap.csv"):
        (row,) = timeline(CORPUS / wanted["file"])
        expect_near(row, wanted, 0.2)


def trees():
    """Both kinds of tree hold all the time of table kernels."""
    for path in INPUTS:
        kernels = table(["gpu-summary"], name="kernels", data=stream(path))
        total_us = sum(float(row["total_us"]) for row in kernels)
        for by in ("call", "scope"):
            folded = run(["calltree", "--by", by], ["report-folded"], data=stream(path))
            weights = [int(line.rsplit(b" ", 1)[1]) for line in folded.splitlines()]
            assert abs(sum(weights) / 1000 - total_us) <= 0.001 * (len(weights) + 1), (path, by)


def tables_of(data):
    data = run(["roofline"], ["gpu-summary"], ["calltree"], data=data)
    return [table(name=name, data=data) for name in ("roofline", "timeline", "steps", "tree")]


def json_round_trip():
    for path in SMALL:
        again = run(["msgpack2json"], ["jq", "-c", "."], ["json2msgpack"], data=stream(path))
        assert tables_of(again) == tables_of(stream(path)), path


def trace_round_trip():
    for path in SMALL:
        again = table(["msgpack2trace"], ["trace2msgpack"], ["gpu-summary"], data=stream(path))
        keys = ("host", "rank", "device", "events", "total_us", "busy_us", "memcpy_us")
        assert [[row[key] for key in keys] for row in again] == [
            [row[key] for key in keys] for row in timeline(path)
        ], path


def same_op_times():
    """XLA's JSON has no program ids, and rounds to the nanosecond."""
    for directory in sorted(CORPUS.glob("cpu/*")):
        found, wanted = (
            {
                (row["module"], row["op"]): (row["kernels"], float(row["time_us"]))
                for row in table(["roofline"], data=stream(directory / name))
            }
            for name in ("host.trace.json.gz", "host.xplane.pb")
        )
        assert found.keys() == wanted.keys(), found.keys() ^ wanted.keys()
        for op, (kernels, time_us) in wanted.items():
            assert found[op][0] == kernels and abs(found[op][1] - time_us) < 0.002, op


def maxtext_gemms():
    (dump,) = CORPUS.glob("hlo/module_0016*")
    trace = stream(CORPUS / "trace/h100_maxtext_rebuilt.trace.json.gz")
    rows = table(["hlo-resolve", "--dump", dump], ["roofline"], name="gemms", data=trace)
    expected = read_csv(CORPUS / "expected/gemms.csv")
    found, wanted = (
        sorted((row["op"], row["calls"], row["flops"]) for row in some)
        for some in (rows, (row for row in expected if re.search("maxtext", row["file"])))
    )
    assert wanted and found == wanted


globals()[sys.argv[1]]()
