"""Streams of bare tables, for the writers that people read."""

import msgpack
from synth import gpu, in_turn, space

HOSTILE = "</script><img src=x>"


def stream(*records, default=None, **counts):
    """One segment. A record may be a list of records."""
    flat = [r for item in records for r in (item if isinstance(item, list) else [item])]
    header = {"type": "header", "format": "profpipe", "version": 1, "table": default}
    return b"".join(msgpack.packb(r) for r in [header, *flat, {"type": "end", **counts}])


def table(name, columns, rows, **hints):
    return [
        {"type": "table", "table": name, "columns": columns.split(), **hints},
        *({"type": "row", "table": name, "cells": row} for row in rows),
        {"type": "table_end", "table": name, "rows": len(rows)},
    ]


def one(columns, rows, **hints):
    return stream(table("t", columns, rows, **hints), default="t")


def finding(severity, text, **fields):
    return {"type": "finding", "severity": severity, "text": text, **fields}


def note(level, text, **fields):
    return {"type": "note", "program": "p", "level": level, "text": text, **fields}


def units():
    rows = [
        ["a", 1250.0, 999, 50.0, 2**63 + 1, 0.5],
        ["b", 0.0625, 999_600, 6.25, -3, 1234.56],
        ["c", 9e9, None, 0.01, None, 0.0],
    ]
    return one("op time_us peak_bytes time_pct run_id bus_gbytes_per_s", rows, title="Units")


def wide():
    """Too wide for 40 columns."""
    rows = [
        ["same", 11, None, "alpha", 1e3, 5, 10**12],
        ["same", 12, None, "beta", 2e3, 6, 2 * 10**12],
    ]
    return one("host program_id nothing op time_us calls a_rather_long_count_of_things", rows)


def briefed():
    rows = [["a", 10**19, 10**19 + 2], ["b", 10**19 + 1, 10**19 + 3]]
    return one("op first second", rows, brief="op,second")


def names():
    rows = [
        ["漢字", 1],
        ["e\u0301e\u0301", 2],
        ["head_" + "x" * 3000 + "_tail", 3],
        ["dir/" * 20 + "train.py:7", 4],
        ["漢" * 40, 5],
        ["a\x1b[31m\u202eb", 6],
    ]
    return one("name n", rows)


def prose():
    rows = [["a", "one two three four five six seven eight nine ten eleven"], ["b", "short"]]
    return one("op advice", rows)


def tree(*paths):
    paths = paths or ["a", "a;b", "a;b;c", "a;d", "a;d;e", "f"]
    rows = [[path, 10 * (i + 1)] for i, path in enumerate(paths)]
    return one("path self_us", rows, chart="flame", path="path", size="self_us")


def remarks():
    return stream(
        table("t", "n", [[n] for n in range(25)]),
        table("other", "m", [[7]]),
        table("void", "k", []),
        finding("info", "small", time_us=9e6),
        finding("warning", "bytes only", bytes=2000),
        finding("warning", "less time", time_us=1000.0, table="t"),
        finding("warning", "more time", time_us=2000.0, table="other"),
        finding("critical", "the worst of them, at such length that it must be wrapped"),
        finding("info", "the whole", summary=True),
        note("info", "about t", table="t"),
        note("info", "about void", table="void"),
        note("warning", "about the input"),
        default="t",
    )


def lossy():
    return stream(table("t", "n", [[1]]), default="t", lost=3, incomplete=True) + stream(
        lost=4, skipped=1
    )


def gated():
    records = table("t", "n", [[1]])
    records[-1]["gate_tripped"] = True
    return stream(records, default="t", gate_tripped=True)


def interleaved():
    a, b = table("a", "n", [[1], [2]]), table("b", "n", [[3], [4]])
    return stream([record for pair in zip(a, b, strict=True) for record in pair], default="b")


def trend():
    """Two jobs over four days, with a regression, and links of which only two are relative."""
    rows = [
        ["2026-12-21T00:00:00Z", "a", 100.0, None, "a/run%201/report.html"],
        ["2026-12-25T00:00:00Z", "a", 400.0, "slower by 100%", "../a:b?x=1&y=2"],
        ["2026-12-22T02:00:00+02:00", "a", 200.0, "", "javascript:alert(1)"],
        ["2026-12-21", "b", 300.0, None, "//example.com/x"],
        ["2026-12-23T00:00:00Z", "b", 300.0, None, " javascript:alert(1)"],
        ["no date", "b", 300.0, None, "\\\\example.com"],
    ]
    hints = {"x": "date", "y": "step_us", "group": "job", "mark": "regression", "link": "report"}
    return one("date job step_us regression report", rows, title="Steps", chart="line", **hints)


def twelve_lines():
    rows = [[x, job, 1.0 + x] for job in "abcdefghijkl" for x in range(2)]
    return one("x job y", rows, chart="line", x="x", y="y", group="job")


def roofline():
    rows = [["big", 10.0, 1.0, 300.0], ["small", 0.5, 0.02, 75.0], ["copy", 0.0, 0.0, 125.0]]
    roofs = [["bf16", 10.0, 5.0], ["fp16", 10.0, 5.0]]
    hints = {"x": "i", "y": "r", "size": "time_us", "overlay": "roofs"}
    return stream(
        table("t", "op i r time_us", rows, chart="roofline", **hints),
        table("roofs", "type ridge r", roofs, chart="roofs", x="ridge", y="r", group="type"),
    )


def breakdown():
    rows = [["GPU:0", "h", 0, 100.0, 75.0, 25.0], ["GPU:0", "h", 1, 50.0, 10.0, 40.0]]
    hints = {"x": "device,host,rank", "y": "total_us", "parts": "busy_us,idle_us"}
    return one("device host rank total_us busy_us idle_us", rows, chart="breakdown", **hints)


def spike(count):
    """A level line with one point that is ten times as high."""
    count = int(count)
    rows = [[i, 1000 if i == count // 2 else 100] for i in range(count)]
    return one("step used_bytes", rows, chart="line", x="step", y="used_bytes")


def every_chart(text, rows, copies=1):
    """Tables of each kind of chart, with the text wherever text can stand."""
    hints = {"x": "x", "y": "y", "size": "y", "group": text, "path": text, "mark": text}
    return [
        record
        for copy in range(copies)
        for kind in ("line", "scatter", "roofline", "flame", "bar", "unheard-of")
        for record in table(
            f"{kind}{copy}{text}",
            f"{text.replace(' ', '_')} x y",
            rows,
            chart=kind,
            title=text,
            units=[None, text, text],
            overlay=f"line0{text}",
            **{key: value.replace(" ", "_") for key, value in hints.items()},
        )
    ]


def hostile():
    text = HOSTILE + '"&'
    return stream(
        {"type": "source", "file": text.replace("/", "")},
        every_chart(text, [[text, 1, 2], [text + "2", 3, 4]]),
        finding("warning", text, table=text, chart=f"line0{text}", x=2),
        note("warning", text, table=f"line0{text}"),
    )


def hostile_kernel():
    return space(gpu(in_turn([HOSTILE, "plain"])))


def extremes():
    """Numbers and cells that no axis can take."""
    values = [0, 1e308, -1e308, 5e-324, float("nan"), float("inf"), 2**64 - 1, 1e99, -1e99, 1e-99]
    odd = [None, True, [1], {"a": 1}, b"x", "", ";;"]
    rows = [[name, x, y] for name in ("a", "") for x in values for y in values]
    return stream(every_chart("g", rows + [[cell] * 3 for cell in odd]))


def huge(shape):
    quotes = '"' * 3000
    if shape == "tables":
        rows = [[f"{i}{quotes[:200]}", i + 1, i + 1] for i in range(40)]
        return stream(every_chart("g", rows, copies=80))
    if shape == "cells":
        names = " ".join(f"{i}{quotes}" for i in range(150))
        return stream(*(table(f"t{i}", names, [[quotes] * 150]) for i in range(60)))
    if shape == "points":
        rows = [[f"{i % 50};{i}", i + 1, i % 977 + 1] for i in range(30_000)]
        return stream(every_chart("g", rows))
    remarks = [[finding("info", quotes), note("info", quotes, table="t")] for _ in range(1500)]
    return stream(table("t", "n", [[1]]), *remarks)
