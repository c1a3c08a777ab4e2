"""Streams as another program might write them, by profpipe-stream(5) alone."""

import msgpack

HEADER = {"type": "header", "format": "profpipe", "version": 1, "commands": ["other"]}
GPU = [
    {"type": "process", "id": 0, "pid": 1, "name": "/device:GPU:0"},
    {"type": "track", "id": 0, "process": 0, "tid": 1, "name": "Stream #1"},
    {"type": "op", "id": 0, "name": "kernel"},
]
END = {"type": "end"}


def pack(*records):
    return b"".join(r if isinstance(r, bytes) else msgpack.packb(r) for r in records)


def late_facts():
    """The names and the tick come after the events, and the ids have gaps."""
    return pack(
        HEADER,
        {"type": "process", "id": 5, "pid": "p"},
        {"type": "track", "id": 9, "process": 5, "tid": "t"},
        {"type": "op", "id": 300, "name": "kernel"},
        [9, 300, -2000, 1500],
        {"type": "process", "id": 5, "name": "GPU 2"},
        {"type": "track", "id": 9, "name": "stream 7"},
        {"type": "source", "tick_ps": 1000, "host": "late"},
        END,
    )


def gate():
    return pack(
        HEADER | {"table": "verdicts"},
        *GPU,
        {"type": "table", "table": "verdicts", "columns": ["verdict"]},
        {"type": "row", "table": "verdicts", "cells": ["bad"]},
        {"type": "table_end", "table": "verdicts", "rows": 1, "gate_tripped": True},
        END | {"gate_tripped": True},
    )


def escaping_table():
    return pack(
        HEADER,
        {"type": "table", "table": "../outside", "columns": ["a"]},
        {"type": "table_end", "table": "../outside", "rows": 0},
        END,
    )


def broken(how):
    table = {"type": "table", "table": "t", "columns": ["a"]}
    faults = {
        "version": [END, HEADER | {"version": 2}],
        "track": [[1, 0, 0, 1]],
        "op": [[0, 1, 0, 1]],
        "process": [{"type": "track", "id": 1, "process": 8}],
        "duration": [[0, 0, 0, -1]],
        "time": [[0, 0, 2**63 - 1, 1]],
        "length": [b"\xdd\xff\xff\xff\xff"],
        "string": [b"\xdb\xff\xff\xff\xff"],
        "scalar": [7],
        "row": [table, {"type": "row", "table": "t", "cells": [1, 2]}],
        "rows": [table, {"type": "table_end", "table": "t", "rows": 3}],
        "unclosed": [table],
        "restart": [HEADER],
    }
    return pack(HEADER, *GPU, *faults[how], END)
