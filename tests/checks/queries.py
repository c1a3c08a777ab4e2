"""Holds table-sql against Python. Usage: queries.py plans|functions|trace FILE"""

import gzip
import json
import math
import random
import sqlite3
import statistics
import sys
from collections import Counter
from pathlib import Path
from pipes import run, table

chance = random.Random(19)
PATH = Path(sys.argv[2])
STREAM = run(["any2msgpack", PATH])


def ask(query):
    """With each value as the stream has it."""
    lines = run(["table-sql", query], ["msgpack2json", "--table", "query"], data=STREAM)
    return [tuple(json.loads(line).values())[2:] for line in lines.splitlines()]


def literal(value):
    """Now and then of another type, which SQLite may convert."""
    if value is None or chance.random() < 0.03:
        return chance.choice(["null", "'text'", "x'00'", "0", "-1e99", "1e99"])
    if isinstance(value, str) or chance.random() < 0.1:
        return "'{}'".format(str(value).replace("'", "''"))
    return repr(value + chance.choice([0, 0, 0, 0.0, 0.5]))


def random_query(columns, rows):
    row = chance.choice(rows)
    tests = []
    for column in chance.sample(columns, chance.randint(0, 3)):
        value, other = (literal(each[columns.index(column)]) for each in (row, chance.choice(rows)))
        forms = [f"= {value}"] * 4 + [f"between {value} and {other}", f"in ({value}, {other})"]
        forms += [f"{sign} {value}" for sign in ("<", "<=", ">", ">=")]
        forms += [f"= {value.upper()} collate nocase"]
        tests.append(f"a.{column} {chance.choice(forms)}")
    where = chance.choice([" and "] * 4 + [" or "]).join(tests) or "1"
    keys = [f"a.{column}" for column in chance.sample(columns, chance.randint(1, 3))]
    order = ", ".join(key + chance.choice(["", "", " desc"]) for key in keys)
    keys = ", ".join(keys)
    join = chance.choice(
        [
            "slices b on b.id = a.parent_id",
            "slices b on b.parent_id = a.id",
            "slices b on b.link_id = a.id",
            "slices b on b.step = a.step and b.device = a.device and a.id % 50 = 0",
            "slices b on b.start_us between a.start_us and a.start_us + 9 and b.track = a.track",
            "args b on b.slice_id = a.id",
            "args b on b.slice_id = a.link_id and b.key = 'cat'",
        ]
    )
    return chance.choice(
        [
            f"select {keys} from slices a where {where} order by {order} limit 200",
            f"select distinct {keys} from slices a where {where} order by {order}",
            f"select {keys}, count(*), sum(id) from slices a where {where} "
            f"group by {keys} order by {order}",
            f"select count(*), sum(a.id), sum(b.rowid > 0) from slices a join {join} where {where}",
        ]
    )


def plans():
    """Whatever the plan, a query gives what it gives on plain tables."""
    run(["table-sql", "--save", "saved.db"], data=STREAM)
    database = sqlite3.connect("saved.db")
    cursor = database.execute("select * from slices")
    columns, rows = [column[0] for column in cursor.description], cursor.fetchall()
    answered = 0
    for _ in range(150):
        query = random_query(columns, rows)
        expected = database.execute(query).fetchall()
        assert ask(query) == expected, query
        answered += bool(expected and any(expected[0]))
    assert answered > 50, answered


def functions():
    for count in 2, 3, 10, 200:
        pairs = [(chance.randrange(500), chance.randrange(12)) for _ in range(count)]
        rows = ", ".join(f"({i}, {a / 8}, {b / 8})" for i, (a, b) in enumerate(pairs))
        given = f"with t(i, a, b) as (values {rows}, (-1, null, 1)) select"
        starts = [a / 8 for a, _ in pairs]
        covered = {tick for start, length in pairs for tick in range(start, start + length)}
        tenths = statistics.quantiles(starts, n=10, method="inclusive")
        expected = [statistics.median(starts), tenths[8], max(starts), len(covered) / 8]
        (got,) = ask(f"{given} median(a), percentile(a, 90), percentile(a, 100), busy(a, b) from t")
        assert all(map(math.isclose, got, expected)), (got, expected)
        moving = ask(f"{given} median(a) over (order by i rows 4 preceding) from t where i >= 0")
        assert moving == [(statistics.median(starts[max(0, i - 4) : i + 1]),) for i in range(count)]


def trace():
    """A trace of Kineto's, as its JSON has it."""
    document = json.loads(gzip.decompress(PATH.read_bytes()))
    events = [e for e in document["traceEvents"] if e["ph"] == "X"]
    work = [e for e in events if e["cat"] in ("kernel", "gpu_memcpy", "gpu_memset")]
    calls = {e["args"]["correlation"]: e for e in events if e["cat"].startswith("cuda_")}
    assert dict(ask("select name, count(*) from slices where is_device group by 1")) == Counter(
        e["name"] for e in work
    )
    launched = ask("""select a.value, l.name, k.dur_us from slices k
        join slices l on l.id = k.link_id join args a on a.slice_id = k.id
        where k.is_device and a.key = 'correlation_id'""")
    assert sorted(launched) == sorted(
        (link, calls[link]["name"], e["dur"])
        for e in work
        if (link := e["args"]["correlation"]) in calls
    )
    grids = ask(
        "select json_extract(value, '$[0]'), count(*) from args where key='grid' group by 1"
    )
    assert dict(grids) == Counter(e["args"]["grid"][0] for e in events if "grid" in e["args"])
    steps = table(["gpu-summary"], name="steps", data=STREAM)
    assert ask(
        "select step, count(*) from slices where is_device and step not null group by 1"
    ) == [(int(row["step"]), int(row["events"])) for row in steps]
    assert not ask("""select k.id from slices k join slices l on l.id = k.link_id
        where k.is_device and (k.step is not l.step or k.rank is not l.rank)""")


globals()[sys.argv[1]]()
