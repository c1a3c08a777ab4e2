"""Holds the readers of other profilers against the corpus's answers.

Usage: format_answers.py DIRECTORY CORPUS
"""

import collections
import lzma
import math
import re
import sys
from pathlib import Path, PureWindowsPath
from pipes import all_tables, parse_csv, read_csv, run

import msgpack

KIND, CORPUS = sys.argv[1], Path(sys.argv[2])
NO_SOURCE = ("(no stack)", "(no user frame)")


def tables_of(stream, *filters):
    for name in filters:
        stream = run([name], data=stream)
    return {name: parse_csv(text) for name, text in all_tables(stream).items()}


def total(rows, column, **wanted):
    return sum(float(row[column] or 0) for row in rows if wanted.items() <= row.items())


def union(spans):
    length, reached = 0, -math.inf
    for start, end in sorted(spans):
        length += max(0, end - max(start, reached))
        reached = max(reached, end)
    return length


def events_of(stream):
    """Each as its op's record, its process's, and its own fields."""
    known, events = collections.defaultdict(dict), []
    unpacker = msgpack.Unpacker(max_buffer_size=0)
    unpacker.feed(stream)
    for record in unpacker:
        if isinstance(record, dict):
            known[record["type"], record.get("id")].update(record)
        else:
            process = known["process", known["track", record[0]]["process"]]
            events.append((known["op", record[1]], process, record))
    return events


def timeline(stream):
    got = collections.Counter()
    spans, by_name, launched, launches = collections.defaultdict(list), {}, [], set()
    for op, process, event in events_of(stream):
        category, name = op["attributes"]["cat"], op["name"]
        start, duration, link, *values = (*event[2:], None)
        gpu = str(process.get("pid"))
        if category in ("kernel", "gpu_memcpy", "gpu_memset"):
            spans["busy_union_ns", gpu].append((start, start + duration))
        if category == "cuda_runtime":
            got["api_calls", ""] += 1
            launches.add(link)
        elif category == "kernel" and name.startswith("CUDA graph"):
            got.update({("whole_graph_count", ""): 1, ("whole_graph_ns", ""): duration})
        elif category == "kernel":
            got.update({("kernel_count", "all"): 1, ("kernel_count", gpu): 1})
            got["kernel_ns", gpu] += duration
            spans["kernel_union_ns", gpu].append((start, start + duration))
            by_name.setdefault(name, []).append(duration)
            launched.append(link)
        elif category == "gpu_memset":
            got["memset_bytes", ""] += values[0]
        elif category == "gpu_memcpy":
            way = name.split()[1]
            got.update({("copy_count", way): 1, ("copy_ns", way): duration})
            got["copy_bytes", way] += values[0] or 0
    got["kernels_with_launch", ""] = sum(link in launches for link in launched if link)
    got.update({key: union(listed) for key, listed in spans.items()})
    for place, name in enumerate(sorted(by_name, key=lambda name: -sum(by_name[name])), 1):
        got["top_kernel_name", str(place)] = name
        got["top_kernel_count", str(place)] = len(by_name[name])
        got["top_kernel_ns", str(place)] = sum(by_name[name])
    return got


def site_of(row):
    place = PureWindowsPath(row["source"]).name
    return f"{place}:{row['function']}" if place else None


def snapshot(stream):
    tables, got = tables_of(stream, "alloc-stats"), collections.Counter()
    columns = {
        "segments": "segments",
        "reserved": "reserved_bytes",
        "allocated": "allocated_bytes",
        "free": "free_bytes",
        "largest_free_block": "largest_free_block_bytes",
        "trace_start_bytes": "earlier_bytes",
        "trace_peak_bytes": "peak_bytes",
    }
    for row in tables["allocators"]:
        device = row["allocator"].removeprefix("GPU:")
        got.update({(quantity, device): int(row[column]) for quantity, column in columns.items()})
        last = [usage for usage in tables["usage"] if usage["series"] == row["allocator"]][-1]
        got["live_requested", device] = int(last["used_bytes"])
        assert total(tables["at_peak"], "bytes", allocator=row["allocator"]) == int(
            row["peak_bytes"]
        )
    for row in tables["at_peak"]:
        site = site_of(row) or NO_SOURCE[row["op"] != "(before the profile)"]
        got["peak_site_bytes", f"{row['allocator'].removeprefix('GPU:')}|{site}"] += int(
            row["bytes"]
        )
    for row in tables.get("oom", []):
        got["oom_requested", row["device"]] = int(row["requested_bytes"])
        got["oom_device_free", row["device"]] = int(row["free_bytes"])
    peaks = [int(row["peak_bytes"]) for row in tables["allocators"]]
    assert total(tables["peak_tree"], "self_bytes") == sum(peaks)
    moments = collections.Counter()
    for row in tables["usage_by_site"]:
        moments[row["event"]] += int(row["bytes"])
    assert max(moments.values()) == max(peaks)
    return got


def pprof(stream):
    got = collections.Counter()
    for row in tables_of(stream, "alloc-stats")["at_peak"]:
        kind = "executable" if row["allocator"] == "executables" else "buffer"
        got.update({("bytes", kind): int(row["bytes"]), ("count", kind): int(row["blocks"])})
        if kind == "buffer":
            got["device_bytes", row["allocator"]] += int(row["bytes"])
            got["site_bytes", site_of(row)] += int(row["bytes"])
    return got


def oom(stream):
    rows = tables_of(stream, "alloc-stats").get("oom", [])
    columns = {
        **{
            name: f"{name}_bytes"
            for name in ("requested", "capacity", "free", "allocated", "reserved", "allowed")
        },
        **dict.fromkeys(("parameters", "arguments"), "parameter_bytes"),
        **dict.fromkeys(("temp", "program"), "temporary_bytes"),
        "device": "device",
        "cause": "cause",
        "outputs": "output_bytes",
        "private_pools": "private_pool_bytes",
        "free_percent": "free_pct",
        "top_buffer": "largest_buffer_bytes",
        "top_buffer_unpadded": "unpadded_bytes",
    }
    got = {("oom_count", ""): len(rows)}
    for place, row in enumerate(rows):
        assert row["action"], row
        got.update({(quantity, str(place)): row[column] for quantity, column in columns.items()})
    return got


def ranges(stream):
    """The kernels' time under each name, as calltree has it."""
    got = collections.Counter()
    work = run(["event-filter", "cat!=gpu_memcpy", "cat!=gpu_memset"], data=stream)
    for row in parse_csv(
        run(["calltree", "--depth", "100"], ["report-csv", "--raw"], data=work).decode()
    ):
        if row["host_us"] and row["name"] not in row["path"].split(";")[:-1]:
            got[row["name"]] += round(1000 * float(row["device_us"]))
    return got


# What says nothing of the run, or is a step on the way to another answer.
UNASKED = re.compile(
    r"version|trace_events|trace_peak_index|replay_error_bytes|total|exceeded|runtime_reserved|range_names_with_kernels|range_kernel_ns_sum_over_names|nccl_message_bytes"
)
READERS = {"nsys": timeline, "rocprof": timeline, "snapshot": snapshot, "pprof": pprof, "oom": oom}

answers = collections.defaultdict(list)
for answer in read_csv(CORPUS / "expected/formats.csv"):
    if answer["file"].startswith(f"{KIND}/") and not UNASKED.fullmatch(answer["quantity"]):
        answers[answer["file"]].append(answer)
assert answers
wrong = []
for file, listed in answers.items():
    path = CORPUS / file
    if path.suffix == ".xz":
        path = Path(path.stem)
        path.write_bytes(lzma.decompress((CORPUS / file).read_bytes()))
    stream = run(["any2msgpack", path])
    got = READERS[KIND](stream)
    under = ranges(stream) if any(row["quantity"] == "range_kernel_ns" for row in listed) else {}
    for row in listed:
        is_range = row["quantity"] == "range_kernel_ns"
        if is_range and ", op_id = " in row["key"]:
            # We add up the calls of an op, of which this is one.
            name = row["key"][1:].split(", ")[0]
            under[name] -= int(row["value"])
            assert under[name] >= 0, row
            continue
        ours = under[row["key"].split(":", 1)[-1]] if is_range else got[row["quantity"], row["key"]]
        if str(ours) != row["value"] and not (
            KIND == "oom"
            and row["quantity"] == "reserved"
            and abs(int(ours) - int(row["value"])) <= 1
        ):
            wrong.append(f"{file}: {row['quantity']} {row['key']}: {ours}, not {row['value']}")
assert not wrong, "\n".join(wrong)
