"""Copies in Kineto's traces. Times are microseconds."""

import json

MB = 10**6
UP = "Memcpy HtoD (Pinned -> Device)"
DOWN = "Memcpy DtoH (Device -> Pinned)"


def _event(category, name, pid, tid, start, duration, arguments):
    return dict(
        ph="X", cat=category, name=name, pid=pid, tid=tid, ts=start, dur=duration, args=arguments
    )


def _copy(name, start, duration, gpu=0, stream=7, **arguments):
    return _event("gpu_memcpy", name, gpu, stream, start, duration, arguments)


def _call(name, start, duration, correlation, thread=40, **arguments):
    arguments["correlation"] = correlation
    return _event("cuda_runtime", name, 40, thread, start, duration, arguments)


def _trace(events):
    labels = [
        dict(ph="M", name="process_labels", pid=gpu, args={"labels": f"GPU {gpu}"})
        for gpu in sorted({event["pid"] for event in events if event["cat"] == "gpu_memcpy"})
    ]
    return json.dumps({"traceEvents": labels + events}).encode()


def rocm():
    """Only the calls have sizes, as strings and under either name."""
    return _trace(
        [
            _call("hipMemcpyAsync", 0, 5, 1, size="256"),
            _copy(UP, 10, 2, correlation=1),
            _call("hipMemcpyAsync", 20, 5, 2, bytes="1000"),
            _copy(UP, 30, 2, correlation=2),
        ]
    )


def overlapping():
    """Up, 30 MB within 0-1500, and a copy of unknown size until 2000. Down, two side by side."""
    return _trace(
        [
            _copy(UP, 0, 1000, bytes=10 * MB),
            _copy(UP, 500, 1000, stream=8, bytes=10 * MB),
            _copy(UP, 600, 300, stream=9, bytes=10 * MB),
            _copy(UP, 1400, 600),
            _copy(DOWN, 3000, 1000, bytes=10 * MB),
            _copy(DOWN, 3000, 1000, stream=8, bytes=10 * MB),
        ]
    )
