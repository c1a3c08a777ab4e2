"""Training loops whose critical path is known."""

import json

import loop
from traces import GPU, HOST, _event, _names


def by_hand(style="plain"):
    """One step of 2 ms: a loader, a GEMM and a ReLU, and a wait for them."""
    shapes = {"Input Dims": [[1000, 1000]] * 2, "Input type": ["c10::BFloat16"] * 2}
    events = [
        _event("user_annotation", "ProfilerStep#1", HOST, 0, 2000),
        _event("python_function", "data.py(7): load", HOST, 0, 1000),
        _event("cuda_runtime", "cudaMemcpyAsync", HOST, 900, 5, correlation=1),
        _event("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", GPU, 910, 5, correlation=1, bytes=8),
        _event("cpu_op", "aten::mm", HOST, 1000, 15, **(shapes if style == "shapes" else {})),
        _event("cuda_runtime", "cudaLaunchKernel", HOST, 1005, 5, correlation=2),
        _event("kernel", "sm80_gemm", GPU, 1015, 600, correlation=2),
        _event("cpu_op", "aten::relu", HOST, 1020, 15),
        _event("cuda_runtime", "cudaLaunchKernel", HOST, 1025, 5, correlation=3),
        _event("kernel", "relu_kernel", GPU, 1616, 380, correlation=3),
        _event("cuda_runtime", "cudaStreamSynchronize", HOST, 1040, 960, correlation=4),
    ]
    return json.dumps({"traceEvents": events + _names()}).encode()


def late_rank(rank):
    """Rank 1 of two writes its metrics after each step."""
    ranks = loop.simulate(loop.Loop(ranks=2, faults={"host": 9000}, slow_rank=1))
    trace = {"distributedInfo": {"rank": int(rank)}, "traceEvents": ranks[int(rank)].events()}
    return json.dumps(trace).encode()
