"""A module costs the same as text and as protobuf. Usage: text_and_proto.py PROFILE TEXT"""

import io
import sys
from pipes import run, table

import msgpack

COLUMNS = ("op", "category", "dtype", "calls", "flops", "bytes", "scope", "source", "note")


def listing(module):
    stream = run(["hlo2msgpack"], data=module)
    rows = table(["roofline"], data=stream)
    (totals,) = table(["roofline"], name="modules", data=stream)
    amounts = [totals[key] for key in ("module", "flops", "unknown_ops")]
    return amounts, sorted([row[column] for column in COLUMNS] for row in rows)


with open(sys.argv[2], "rb") as file:
    totals, rows = listing(file.read())
records = msgpack.Unpacker(io.BytesIO(run(["xplane2msgpack", sys.argv[1]])))
(proto,) = (
    record["data"]
    for record in records
    if isinstance(record, dict) and record["type"] == "module" and record["name"] == totals[0]
)
wanted_totals, wanted_rows = listing(proto)
assert rows and totals == wanted_totals, (totals, wanted_totals)
for row, wanted in zip(rows, wanted_rows, strict=True):
    assert row == wanted, (row, wanted)
