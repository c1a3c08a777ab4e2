"""Snapshots of memory, and the logs of jobs that ran out of it."""

import gzip
import pickle
import random

import wire

MIB = 1 << 20
TORCH = "/env/lib/python3.12/site-packages/torch/nn/modules/module.py"


def _stack(line, function="forward"):
    return [
        {"filename": "??", "line": 0, "name": "at::_ops::mm::call(at::Tensor const&)"},
        {"filename": TORCH, "line": 1700, "name": "_call_impl"},
        {"filename": "/home/a/torch/model.py", "line": line, "name": function},
        {"filename": "/home/a/torch/train.py", "line": 5, "name": "main"},
    ]


def _block(address, size, line=None):
    state = "inactive" if line is None else "active_allocated"
    frames = _stack(line) if line else []
    return {
        "address": address,
        "size": size,
        "requested_size": size,
        "state": state,
        "frames": frames,
    }


def _segment(blocks):
    size = sum(block["size"] for block in blocks)
    return {"device": 0, "address": blocks[0]["address"], "total_size": size, "blocks": blocks}


def _entry(action, address, size, time_us, line=None):
    frames = _stack(line) if line else []
    return {
        "action": action,
        "addr": address,
        "size": size,
        "time_us": 1_750_000_000_000_000 + time_us,
        "frames": frames,
    }


def _step():
    """8 MiB are there before; lines 10 and 20 add 4 and 2 at the peak; 2 of the 8 are freed."""
    blocks = [_block(0, 6 * MIB, 0), _block(6 * MIB, 6 * MIB), _block(12 * MIB, 2 * MIB, 20)]
    trace = [
        _entry("segment_alloc", 8 * MIB, 6 * MIB, 0),
        _entry("alloc", 8 * MIB, 4 * MIB, 10, 10),
        _entry("alloc", 12 * MIB, 2 * MIB, 20, 20),
        _entry("free_requested", 8 * MIB, 4 * MIB, 30),
        _entry("free_completed", 8 * MIB, 4 * MIB, 40),
        _entry("free_completed", 6 * MIB, 2 * MIB, 50),
    ]
    return {"segments": [_segment(blocks)], "device_traces": [trace]}


def step(protocol="4"):
    return pickle.dumps(_step(), int(protocol))


def early():
    """As PyTorch 2.0 wrote it: no times, and a history in place of a block's address."""
    snapshot = _step()
    for entry in snapshot["device_traces"][0]:
        del entry["time_us"]
    for block in snapshot["segments"][0]["blocks"]:
        parts = {"addr": "address", "real_size": "requested_size", "frames": "frames"}
        block["history"] = [{key: block.pop(old) for key, old in parts.items()}]
    return pickle.dumps(snapshot)


def refused():
    snapshot = _step()
    request = _entry("oom", 0, 7 * MIB, 60, 30) | {"device_free": 2 * MIB}
    snapshot["device_traces"][0].append(request)
    return pickle.dumps(snapshot)


def holding(*sizes):
    """Line 1 holds the first number of MiB, and so on."""
    blocks = [
        _block(line << 32, int(size) * MIB, line) for line, size in enumerate(sizes or [1], 1)
    ]
    return pickle.dumps([_segment([block]) for block in blocks if block["size"]])


def calling():
    return pickle.dumps({"segments": [], "more": random.Random})


def nested(depth="300"):
    return b"\x80\4" + b"]" * int(depth) + b"a" * (int(depth) - 1) + b"."


def repeating():
    """A few kilobytes that stand for a million blocks."""
    segment = _segment([_block(0, 1, 1)] * 1000)
    return pickle.dumps({"segments": [segment] * 1000})


def arrays(kept="1"):
    """pprof: line 7 holds 4 MiB in 2 arrays, and line 9 so many MiB."""
    strings = ["", "allocations", "count", "space", "bytes", "kind", "buffer", "device", "gpu:0"]
    strings += ["main", "/app/train.py", "put", "/env/site-packages/jax/_src/api.py"]
    labels = [wire.message({1: 5, 2: 6}), wire.message({1: 7, 2: 8})]
    samples = [([1, 2], [2, 4 * MIB]), ([1, 3], [int(kept), int(kept) * MIB])]
    lines = {1: (2, 100), 2: (1, 7), 3: (1, 9)}
    profile = {
        1: [wire.message({1: 1, 2: 2}), wire.message({1: 3, 2: 4})],
        2: [wire.message({1: stack, 2: values, 3: labels}) for stack, values in samples],
        4: [wire.message({1: i, 4: wire.message({1: f, 2: n})}) for i, (f, n) in lines.items()],
        5: [wire.message({1: 1, 2: 9, 4: 10}), wire.message({1: 2, 2: 11, 4: 12})],
        6: strings,
    }
    return wire.message(profile)


def packed_arrays(kept="1"):
    return gzip.compress(arrays(kept), mtime=0)


TORCH_MESSAGE = (
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 1 has a total "
    "capacity of 80.00 GiB of which 1.00 GiB is free. Including non-PyTorch memory, this process "
    "has 79.00 GiB memory in use. Of the allocated memory 70.00 GiB is allocated by PyTorch, and "
    "8.00 GiB is reserved by PyTorch but unallocated."
)


def torch_log():
    return f"API_KEY=secret\nstep 1\n[rank5]: {TORCH_MESSAGE}\n".encode()


def xla_log():
    """A harmless warning; and one failure, of which three messages tell."""
    error = "RESOURCE_EXHAUSTED: Out of memory while trying to allocate 4.00GiB."
    warning = "W bfc_allocator.cc:1] Allocator (GPU_2_bfc) ran out of memory trying to allocate"
    lines = [
        "XLA backend allocating 10737418240 bytes on device 2 for BFCAllocator.",
        "XLA backend will use up to 1024 bytes on device 2 for CollectiveBFCAllocator.",
        f"{warning} 9.00GiB with freed_by_count=0. The caller indicates that this is not a failure",
        f"{warning} 4.00GiB (rounded to 4294967296)requested by op",
        "W bfc_allocator.cc:2] " + "*" * 70 + "_" * 30,
        f"E Execution of replica 0 failed: {error}",
        f"jax.errors.JaxRuntimeError: {error}",
    ]
    return "\n".join(lines).encode()


def tpu_log():
    return (
        b"Ran out of memory in memory space vmem. Used 20.00M of 16.00M vmem. Exceeded vmem\n"
        b"Largest program allocations in vmem:\n 1. Size: 8.00M\n Shape: f32[8,9]{1,0}\n"
        b"Error allocating device buffer: Attempting to allocate 1.00G. That was not possible. "
        b"There are 2.00G free.\nRuntimeError: CUDA error: out of memory\n"
    )
