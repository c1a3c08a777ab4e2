"""Holds roofline against the corpus's answers. Usage: corpus_answers.py CHECK CORPUS"""

import sys
from collections import Counter
from decimal import Decimal
from functools import cache
from pathlib import Path
from pipes import profiles, read_csv, table

CORPUS = Path(sys.argv[2])


@cache
def roofline(file, *options):
    return table(["xplane2msgpack", CORPUS / file], ["roofline", *options])


def find(wanted):
    keys = ("module", "program_id", "op")
    (row,) = (row for row in roofline(wanted["file"]) if all(row[k] == wanted[k] for k in keys))
    return row


def op_times():
    expected = read_csv(CORPUS / "expected/op_times.csv")
    for wanted in expected:
        row = find(wanted)
        assert (row["kernels"], row["time_us"]) == (wanted["kernels"], wanted["time_us"]), wanted
    for file, count in Counter(wanted["file"] for wanted in expected).items():
        assert sum(1 for row in roofline(file) if row["module"]) == count, file


def gemms():
    for wanted in read_csv(CORPUS / "expected/gemms.csv"):
        row = find(wanted)
        assert [row[k] for k in ("calls", "dtype")] == [wanted["calls"], wanted["dtype"]], wanted
        assert row["category"] == "gemm", row
        # A fusion also does whatever was fused into it.
        extra = int(row["flops"]) / int(wanted["flops"]) - 1
        assert 0 <= extra <= (0.01 if "fusion" in row["op"] else 0), (wanted, row)


def gemm_table():
    expected = read_csv(CORPUS / "expected/gemms.csv")
    for file in sorted({wanted["file"] for wanted in expected}):
        rows = table(["xplane2msgpack", CORPUS / file], ["roofline"], name="gemms")
        found = [{key: (row | {"file": file})[key] for key in expected[0]} for row in rows]
        for wanted in expected:
            assert wanted["file"] != file or wanted in found, wanted


def costs():
    for wanted in read_csv(CORPUS / "cost/expected.csv"):
        if wanted["must_match"] != "yes":
            continue
        path = CORPUS / "cost" / (wanted["name"] + ".hlo")
        (row,) = table(["hlo2msgpack", path], ["roofline"], name="modules")
        assert row["unknown_ops"] == "0", wanted
        for key in ("flops", "bytes"):
            assert abs(int(row[key]) - int(wanted[key])) <= 1e-6 * int(wanted[key]), (wanted, row)


def costed_share():
    """Of the time in programs, for each profile that has HLO."""
    checked = 0
    for path in profiles(CORPUS):
        rows = [row for row in roofline(path) if row["module"] or row["category"] != "copy"]
        if any(row["module_hash"] for row in rows):
            costed = sum(float(row["time_us"]) for row in rows if row["flops"] and row["bytes"])
            assert costed >= 0.95 * sum(float(row["time_us"]) for row in rows), path
            checked += 1
    assert checked == len(profiles(CORPUS)) - 1


def device_totals():
    """The rows hold every event of work, and at least the time for which the device was busy."""
    for wanted in read_csv(CORPUS / "expected/timeline.csv"):
        if not wanted["file"].startswith("xplane/"):
            continue
        rows = roofline(wanted["file"], "--by", "device")
        rows = [row for row in rows if row["device"] == wanted["device"]]
        assert sum(int(row["kernels"]) for row in rows) == int(wanted["events"]), wanted
        time_us = sum(Decimal(row["time_us"]) for row in rows)
        assert time_us > Decimal(wanted["busy_us"]) - Decimal("0.02"), wanted


def plausible():
    """No number is impossible without a note, and the shares add up."""
    for path in profiles(CORPUS):
        rows = roofline(path)
        times = [float(row["time_us"]) for row in rows]
        assert times == sorted(times, reverse=True), path
        assert abs(sum(float(row["time_pct"]) for row in rows) - 100) < 1e-3, path
        for row in rows:
            assert 0 < int(row["calls"]) <= int(row["kernels"]), row
            assert float(row["roof_pct"] or 0) <= 100 or "above the roof" in row["note"], row
            assert row["flops"] or not (row["roof_pct"] or row["tflops_per_s"]), row


globals()[sys.argv[1]]()
