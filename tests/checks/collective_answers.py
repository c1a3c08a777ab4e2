"""Holds collective-bw against the corpus's answers. Usage: collective_answers.py CHECK CORPUS"""

import sys
from decimal import Decimal
from pathlib import Path
from pipes import read_csv, run, table

CORPUS = Path(sys.argv[2])


def maxtext():
    expected = read_csv(CORPUS / "expected/collectives.csv")
    rows = table(["xplane2msgpack", CORPUS / expected[0]["file"]], ["collective-bw"])
    rows = {row["op"]: row for row in rows}
    for wanted in expected:
        row = rows.pop(wanted["op"])
        for key in list(wanted)[2:]:
            is_near = "per_s" in key and abs(float(row[key]) - float(wanted[key])) < 1e-4
            assert is_near or row[key] == wanted[key], (key, wanted, row)
    kinds = sorted(row["collective"] for row in rows.values() if row["bus_gbytes_per_s"])
    assert kinds == ["all-to-all"] * 2 + ["reduce-scatter"] * 5, kinds


def rings():
    """JAX models pmax and pmin as one element, so they are held to psum's answers."""
    expected = {
        row["name"]: row for row in read_csv(CORPUS / "cost/expected.csv") if row["ring_hops"]
    }
    assert len(expected) == 19
    for name in expected:
        wanted = expected[name.replace("pmax", "psum").replace("pmin", "psum")]
        mesh = ["--mesh", "4x2"] if "2d" in name else []
        (row,) = table(["hlo2msgpack", CORPUS / f"cost/{name}.hlo"], ["collective-bw", *mesh])
        assert all(row[key] == wanted[key] for key in ("ring_bytes", "ring_hops")), (wanted, row)


def exposure():
    """The rows add up to TraceLens's exposed communication."""
    for wanted in read_csv(CORPUS / "expected/overlap.csv"):
        rows = table(["trace2msgpack", CORPUS / wanted["file"]], ["collective-bw"])
        exposed = sum(Decimal(row["exposed_us"]) for row in rows)
        assert abs(exposed - Decimal(wanted["exposed_comm_us"])) < Decimal("0.1"), wanted


def buffers_alone():
    """A buffer assignment gives the sizes that the HLO does."""
    directory = CORPUS / "cpu/collectives"
    stream = run(["trace2msgpack", directory / "host.trace.json.gz"])
    stream += run(["hlo2msgpack", *directory.glob("*assignment.txt")])
    tables = (
        table(["collective-bw"], data=stream),
        table(["xplane2msgpack", directory], ["collective-bw"]),
    )
    keys = "op", "collective", "dtype", "group_size", "size_bytes", "calls"
    ours, wanted = (sorted([row[key] for key in keys] for row in rows) for rows in tables)
    assert ours == wanted and len(ours) == 15, ours


globals()[sys.argv[1]]()
