"""Profiles with allocation events."""

import json

from synth import US, Plane, gpu, in_turn, space


def _xla(changes, name="GPU_0_bfc", held=0, fragmentation=0.25):
    """Each change is (us, bytes, address, op). The allocator has 10,000 bytes."""
    events = []
    for us, size, address, op in changes:
        held += size
        stats = {
            **{"allocator_name": name, "bytes_allocated": held, "bytes_available": 10_000 - held},
            **{"bytes_reserved": 0, "peak_bytes_in_use": 9999, "fragmentation": fragmentation},
            **{
                "requested_bytes": abs(size) * 3 // 4,
                "allocation_bytes": abs(size),
                "addr": address,
            },
            **{"tf_op": op, "shape": "f32[8]" if op == "dot" else "(null)"},
        }
        events.append(("MemoryAllocation" if size > 0 else "MemoryDeallocation", us * US, 0, stats))
    return events


def xla():
    """In use on the GPU: 3000 before, then 4000, 8000, 9000, 5000, 4500 and 3500."""
    changes = [(10, 1000, 1, "add"), (20, 4000, 2, "dot"), (30, 1000, 3, "add")]
    changes += [(40, -4000, 2, "dot"), (50, -500, 9, "(null)"), (60, -1000, 1, "add")]
    events = _xla(changes, held=3000) + _xla([(15, 64, 1, "(null)")], "xla_gpu_host_bfc")
    spans = [("train", 5 * US, 65 * US), ("forward", 18 * US, 14 * US)]
    host = Plane("/host:CPU").line("python3", spans + events)
    return space(host, gpu(in_turn(["a"])))


def steps(count, kept):
    """Each step takes 400 and 1000 bytes, and gives back all but so many."""
    spans, changes = [], []
    for step in range(int(count)):
        at = 100 * step
        spans.append(("train", at * US, 90 * US, {"step_num": step}))
        changes += [(at + 10, 400, 1, "a"), (at + 20, 1000, 2, "b")]
        changes += [(at + 30, -1000, 2, "b"), (at + 40, int(kept) - 400, 1, "a")]
    return space(Plane("/host:CPU").line("python3", spans + _xla(changes, held=1000)))


def kineto(age="new"):
    """aten::mm takes 512 bytes and gives them back; aten::add keeps 1024; a request fails."""

    def span(category, name, start, duration):
        return {
            "ph": "X",
            "cat": category,
            "name": name,
            "pid": 40,
            "tid": 1,
            "ts": start,
            "dur": duration,
        }

    def change(start, size, address, held, name="[memory]"):
        arguments = {"Device Type": 1, "Device Id": 0, "Bytes": size}
        if age == "new":
            arguments |= {"Addr": address, "Total Allocated": held, "Total Reserved": 4096}
        event = {
            "ph": "i",
            "cat": "cpu_instant_event",
            "name": name,
            "pid": 40,
            "tid": 1,
            "ts": start,
        }
        return event | {"args": arguments}

    events = [
        span("user_annotation", "forward", 1, 99),
        span("cpu_op", "aten::mm", 5, 20),
        change(10, 512, 100, 1536),
        span("cpu_op", "aten::add", 30, 20),
        change(40, 1024, 700, 2560),
        change(60, -512, 100, 2048),
    ]
    events += [change(70, 5_000_000, 0, 2048, "[OutOfMemory]")] if age == "new" else []
    return json.dumps({"traceEvents": events}).encode()
