"""Seeded properties of the rows of PyTorch's traces. Usage: torch_properties.py PROPERTY ROOT"""

import fnmatch
import json
import random
import re
import sys
from collections import defaultdict
from pathlib import Path
from pipes import table

ROOT = Path(sys.argv[2])
sys.path.insert(0, str(ROOT / "tests/cases"))
Recorder = __import__("models").Recorder


def rows_of(host, rng):
    rng.shuffle(host.events)
    return table(["trace2msgpack"], ["roofline"], data=host.trace())


def grow(host, rng, truth, path, owner):
    """Some launches, ops and modules, which may hold more."""
    for _ in range(rng.randrange(1, 4 if len(path) < 5 else 2)):
        choice = rng.random() if len(path) < 5 else 0
        if choice < 0.4:
            name, time_us = f"kernel{rng.randrange(3)}", rng.randrange(1, 50)
            host.launch(name, time_us)
            key, call, scope = owner or ((name, ""), object(), path)
            truth[key].append((call, time_us, "/".join(filter(None, scope))))
        elif choice < 0.7:
            name, sizes = f"mine::op{rng.randrange(3)}", [rng.randrange(1, 3)]
            with host.op(name, sizes):
                own = (name, json.dumps([sizes])), object(), path
                grow(host, rng, truth, [*path, ""], own)
        else:
            name = f"{rng.choice(['Block', 'Head'])}_{rng.randrange(3)}"
            with host.span(f"nn.Module: {name}"):
                grow(host, rng, truth, [*path, name], owner)


def ownership():
    """A row has the kernels whose innermost op it is, and a scope that fits its longest call's."""
    for seed in range(12):
        rng, host, truth = random.Random(seed), Recorder(), defaultdict(list)
        with host.span("nn.Module: Net_0"):
            for _ in range(6):
                grow(host, rng, truth, ["Net_0"], None)
        rows = {(row["op"], row["shapes"]): row for row in rows_of(host, rng)}
        assert rows.keys() == truth.keys(), seed
        for key, kernels in truth.items():
            calls, times, scopes = zip(*kernels, strict=True)
            row = rows[key]
            amounts = int(row["calls"]), int(row["kernels"]), float(row["time_us"])
            assert amounts == (len(set(calls)), len(kernels), sum(times)), (seed, row)
            pattern = row["scope"].replace("/*/", "*").removesuffix("/*") + "*" * row[
                "scope"
            ].endswith("/*")
            assert all(fnmatch.fnmatch(scope, pattern) for scope in scopes), (seed, row, scopes)


def any_slot(rng, sizes):
    def tensor():
        return [rng.choice(sizes) for _ in range(rng.choice([0, 1, 2, 2, 3, 4, 4, 5, 20]))]

    values = ["1", "0", "-1", "True", "[1, 1]", "[0]", "[True, False, True]", "x", str(2**63 - 1)]
    return rng.choice(
        [tensor(), tensor(), tensor(), [tensor(), tensor()], rng.choice(values), None]
    )


def any_shapes():
    """Whatever an op of the rules is given, its row is there, with a cost or a reason."""
    text = (ROOT / "libcommon/aten/rules.c").read_text()
    names = {
        name
        for row in re.findall(r'^    \{((?:\s*"[^"]*")+)', text, re.M)
        for name in re.findall(r'[^\s"]+', row)
    }
    assert {"mm", "convolution_backward", "triton_poi_*"} <= names
    rng, host = random.Random(1), Recorder()
    for name in sorted(names) * 12:
        sizes = rng.choice([[4], [1, 4], [0, 1, 2], [3, 2**31], [2**62, -1, 2, "x"]])
        slots = [any_slot(rng, sizes) for _ in range(rng.randrange(28))]
        if slots and rng.random() < 0.5:
            slots[:4] = [slots[0]] * 4
        whole = name if "::" in name or name.startswith("triton") else f"aten::{name}"
        with host.op(whole, *slots, dtype=rng.choice(["float", "long int", "bool", "c10::New"])):
            host.launch(
                rng.choice(["CatArrayBatchedCopy<OpaqueType<2u>>", "Functor<float>", "k"]), 1
            )
    rows = rows_of(host, rng)
    assert sum(float(row["time_us"]) for row in rows) == 12 * len(names)
    assert all(row["bytes"] and row["flops"] or row["note"] for row in rows)
    assert sum(bool(row["bytes"]) for row in rows) > len(rows) / 20


globals()[sys.argv[1]]()
