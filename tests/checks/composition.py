"""Seeded properties of pipes. Usage: composition.py CHECK ROOT SEEDS"""

import random
import sys
from collections import Counter
from pathlib import Path
from pipes import all_tables, filters, parse_csv, run

from inputs import write_inputs

FILES = write_inputs()
FILTERS = [
    [name, "base.mp"] if name == "profile-diff" else [name] for name in filters(Path(sys.argv[2]))
]
Path("base.mp").write_bytes(run(["xplane2msgpack", *FILES["xplane2msgpack"]]))


def some_stream(rng):
    """Some files of some readers, in any order."""
    pairs = [(reader, name) for reader, names in FILES.items() for name in names]
    return b"".join(run(pair) for pair in rng.sample(pairs, rng.randint(1, len(pairs))))


def tables_after(commands, stream):
    """Notes and findings come in the order of their filters."""
    tables = all_tables(run(*commands, data=stream))
    for name in "notes", "findings":
        tables[name] = sorted(tables.get(name, "").splitlines())
    return tables


def assert_same(one, other, context):
    assert len(one) > 2 * len(FILTERS), sorted(one)
    differing = [name for name in one.keys() | other.keys() if one.get(name) != other.get(name)]
    assert not differing, (context, differing, one.get(differing[0]), other.get(differing[0]))


def order(rng):
    """Any order gives the same tables, even if some filters run twice."""
    stream = some_stream(rng)
    shuffled = FILTERS + rng.sample(FILTERS, 2)
    rng.shuffle(shuffled)
    assert_same(tables_after(FILTERS, stream), tables_after(shuffled, stream), shuffled)


def concatenation(rng):
    for reader, names in FILES.items():
        chosen = rng.sample(names, rng.randint(min(2, len(names)), len(names)))
        joined = b"".join(run([reader, name]) for name in chosen)
        whole = run([reader, *chosen])
        assert_same(tables_after(FILTERS, whole), tables_after(FILTERS, joined), chosen)


def names(rng):
    """Each filter runs alone, since in a chain one would replace the other's table."""
    stream = some_stream(rng)
    owners = Counter()
    for command in [*FILTERS, ["profile-diff", "--summary"]]:
        listed = parse_csv(run(command, ["report-csv", "--list"], data=stream).decode())
        own = {row["table"] for row in listed if row["program"] == command[0]}
        assert own, command
        owners.update(own)
    owners.update(["events", "notes", "findings"])
    assert max(owners.values()) == 1, owners.most_common(3)


for seed in range(int(sys.argv[3])):
    print("seed", seed)
    globals()[sys.argv[1]](random.Random(seed))
