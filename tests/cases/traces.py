"""Chrome traces, as Kineto writes them."""

import json

HOST, GPU = 4000, 0


def _event(category, name, pid, start, duration, tid=7, **arguments):
    event = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid}
    return event | {"ts": start, "dur": duration, "args": arguments}


def _names(rank=None):
    host, gpu = ("CPU", "GPU 0") if rank is None else (f"RANK {rank} - CPU", f"RANK {rank} - GPU")
    return [
        {
            "ph": "M",
            "name": "process_labels",
            "pid": pid + 10 * (rank or 0),
            "args": {"labels": label},
        }
        | ({} if rank is None else {"name": "process_name", "args": {"name": label}})
        for pid, label in ((HOST, host), (GPU, gpu))
    ]


def _launch(number, at, name, start, duration, category="kernel", tid=7):
    return [
        _event("cuda_runtime", "cudaLaunchKernel", HOST, at, 2, correlation=number),
        _event(category, name, GPU, start, duration, tid, correlation=number),
    ]


def training(style="plain"):
    """Two steps. The second waits for input, and the device runs on after it ends.

    stream 7:  gemm 10-50, add 55-60, (idle), gemm 170-230, orphan 300-310
    stream 8:  nccl 40-80, copy 70-90
    """
    gemm = "void cutlass::gemm<half, (Op)1>(Params)"
    events = [
        _event("user_annotation", "ProfilerStep#4", HOST, 0, 100),
        _event("cpu_op", "aten::linear", HOST, 1, 20),
        *_launch(1, 2, gemm, 10, 40),
        *_launch(2, 12, "_ZN2at6native18elementwise_kernelILi4EEEvi", 55, 5),
        *_launch(3, 30, "ncclDevKernel_Generic", 40, 40, tid=8),
        *_launch(4, 35, "Memcpy DtoH", 70, 20, "gpu_memcpy", tid=9),
        _event("user_annotation", "ProfilerStep#5", HOST, 100, 100),
        _event("cpu_op", "enumerate(DataLoader)#_Iter.__next__", HOST, 101, 55),
        _event("cpu_op", "aten::linear", HOST, 159, 20),
        *_launch(5, 160, gemm, 170, 60),
        _event("kernel", "orphan_12", GPU, 300, 10),
        _event("cuda_sync", "Stream Sync", GPU, 0, 400),
        _event("gpu_user_annotation", "ProfilerStep#4", GPU, 10, 80),
        {"ph": "s", "cat": "ac2g", "name": "ac2g", "id": 1, "pid": HOST, "tid": 7, "ts": 2},
        *_names(),
    ]
    trace = {"traceEvents": events, "distributedInfo": {"rank": 3}}
    if style == "plain":
        return json.dumps(trace).encode()
    events.reverse()
    return (
        b"\xef\xbb\xbf"
        + json.dumps(trace, indent="\t", sort_keys=True).replace("\n", "\r\n").encode()
    )


def ranks():
    """Rank 2 comes late to a collective, in which the others wait."""
    events = []
    for rank, start in enumerate((10, 10, 90)):
        events += _names(rank)
        events.append(_event("kernel", "gemm", GPU + 10 * rank, 0, 10))
        events.append(_event("kernel", "ncclKernel", GPU + 10 * rank, start, 100 - start))
    return json.dumps(events).encode()


def behind():
    """The device runs a step behind. Its first kernel was launched before the profile began."""
    events = [_event("kernel", "gemm", GPU, 5, 145, correlation=1), *_names()]
    for step, start in enumerate((0, 100)):
        events.append(_event("user_annotation", f"ProfilerStep#{step}", HOST, start, 100))
        events.append(_event("cpu_op", "data", HOST, start + 1, 3 + step))
        events += _launch(2 + step, start + 10, "gemm", 152 + 122 * step, 120)
    return json.dumps(events).encode()


def merged():
    """Two ranks whose launches have the same correlation id, and wait 8 and 28 us."""
    events = []
    for rank, start in enumerate((0, 500)):
        own = [
            _event("cpu_op", f"op{rank}", HOST, start, 100),
            *_launch(7, start + 10, f"kernel{rank}", start + 20 + 20 * rank, 10),
        ]
        events += _names(rank) + [event | {"pid": event["pid"] + 10 * rank} for event in own]
    return json.dumps(events).encode()


def tied():
    """A parent and its child at the same times, after the child's name has been seen."""
    spans = (("inner", 0), ("outer", 100), ("inner", 100))
    events = [_event("cpu_op", name, HOST, start, 10) for name, start in spans]
    return json.dumps(events + _launch(1, 102, "gemm", 120, 5)).encode()


def nested(depth):
    """Each call lies within the one before."""
    count = int(depth)
    return json.dumps(
        [_event("cpu_op", "f", HOST, i, 2 * (count - i)) for i in range(count)]
    ).encode()


def kernels(*names):
    events = [_event("kernel", name, GPU, 100 * i, 90 - i) for i, name in enumerate(names)]
    return json.dumps(events).encode()


def module_runs():
    """A TPU's trace, where only a track tells of the modules."""
    events = [{"ph": "M", "name": "process_name", "pid": 3, "args": {"name": "/device:TPU:0"}}]
    for tid, name in ((2, "XLA Modules"), (3, "XLA Ops")):
        events.append(
            {"ph": "M", "name": "thread_name", "pid": 3, "tid": tid, "args": {"name": name}}
        )
    for module, start, duration in (("step", 10, 50), ("sample", 70, 5), ("step", 100, 50)):
        events.append(_event("", f"jit_{module}(1)", 3, start, duration, tid=2))
        events.append(_event("", "fusion", 3, start, duration, tid=3, hlo_category="loop fusion"))
    return json.dumps(events).encode()


def capped():
    event = b'{"ph":"X","pid":1,"tid":1,"ts":1,"dur":1,"name":"a"},'
    return b'{"traceEvents":[' + event * 1_000_000 + b"{}]}"
