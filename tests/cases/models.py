"""PyTorch's traces of a small model, with its ops' shapes: in training, serving and capture."""

import json
from contextlib import contextmanager

BF16 = "c10::BFloat16"
DEVICES = {
    "nvidia": {
        "name": "NVIDIA H100 80GB HBM3",
        "computeMajor": 9,
        "computeMinor": 0,
        "numSms": 132,
    },
    "amd": {"name": "AMD Instinct MI300X", "computeMajor": 9, "computeMinor": 4, "numSms": 304},
}


class Recorder:
    """A host's clock, which each span and launch moves on, and one stream that keeps up with it."""

    def __init__(self, has_shapes=True):
        self.events, self.now, self.thread, self.link = [], 1000, 1, 100
        self.has_shapes = has_shapes

    def add(self, category, name, start, duration, pid=9, **arguments):
        place = {"pid": pid, "tid": self.thread if pid else 7, "ts": start, "dur": duration}
        self.events.append({"ph": "X", "cat": category, "name": name, **place, "args": arguments})

    @contextmanager
    def span(self, name, category="python_function", **arguments):
        start = self.now
        self.now += 1
        yield start
        self.now += 1
        self.add(category, name, start, self.now - start, **arguments)
        self.now += 1

    def note(self, name):
        return self.span(name, "user_annotation")

    def op(self, name, *slots, dtype=BF16, **arguments):
        """A slot is a tensor's sizes, a list of those, another value as text, or None."""

        def kind(slot):
            if isinstance(slot, list):
                return "TensorList" if slot and isinstance(slot[0], list) else dtype
            return "Scalar" if slot else ""

        if self.has_shapes:
            arguments["Input Dims"] = [slot if isinstance(slot, list) else [] for slot in slots]
            arguments["Input type"] = [kind(slot) for slot in slots]
            arguments["Concrete Inputs"] = [slot if isinstance(slot, str) else "" for slot in slots]
        return self.span(name, "cpu_op", **arguments)

    def call(self, name, **arguments):
        self.link += 1
        self.add("cuda_runtime", name, self.now, 1, correlation=self.link, **arguments)
        self.now += 2

    def run(self, name, duration, category="kernel", **arguments):
        self.add(category, name, self.now, duration, 0, correlation=self.link, **arguments)
        self.now += duration

    def launch(self, name, duration, category="kernel"):
        self.call("cudaLaunchKernel" if category == "kernel" else "cudaMemcpyAsync")
        self.run(name, duration, category)

    def flow(self, phase, number, time):
        place = {"pid": 9, "tid": self.thread, "ts": time, "bp": "e"}
        self.events.append({"ph": phase, "cat": "fwdbwd", "name": "fwdbwd", "id": number, **place})

    def trace(self, vendor="nvidia", rank="0"):
        header = {
            "deviceProperties": [{"id": 0, **DEVICES[vendor]}],
            "distributedInfo": {"rank": int(rank)},
        }
        return json.dumps(header | {"traceEvents": self.events}, separators=(",", ":")).encode()


RECORDED = {"Sequence number": 1}
IMAGES, FILTERS = [8, 16, 32, 32], [32, 16, 3, 3]


def _convolve(host, vendor):
    window = "[1, 1]", "[2, 2]", "[1, 1]", "1"
    with host.op("aten::conv2d", IMAGES, FILTERS, **RECORDED):
        name, bias = ("aten::cudnn", ()) if vendor == "nvidia" else ("aten::miopen", (None,))
        with host.op(f"{name}_convolution", IMAGES, FILTERS, *bias, *window):
            host.launch("Memset (Device)", 1, "gpu_memset")
            host.launch(f"{vendor}_transpose", 4)
            host.launch(f"{vendor}_tiles", 10)
            host.launch(f"{vendor}_transpose", 5)


def _multiply(host, vendor, time_us):
    with (
        host.op("aten::linear", [1024, 512], [2048, 512], **RECORDED) as start,
        host.op("aten::mm", [1024, 512], [512, 2048]),
    ):
        host.launch(f"void cutlass::Kernel2<cutlass_{vendor}_gemm_128x256_64x3>(Params)", time_us)
    return start


def training(vendor="nvidia", steps="1", mm_us="20", shapes="yes"):
    """A step has 7 us of input, 20 of convolution, two layers of mm_us, their gradients at 30 each,
    the second again in recomputation, 6 of a kernel with no op, and 9 of the optimiser."""
    host = Recorder(shapes == "yes")
    host.add("kernel", "void earlier<int>(int)", 900, 11, 0, correlation=50)
    for step in range(int(steps)):
        with host.note(f"ProfilerStep#{step}"), host.span("train.py(30): step"):
            with host.op("aten::copy_", IMAGES, IMAGES, "False"):
                host.launch("Memcpy HtoD (Pinned -> Device)", 7, "gpu_memcpy")
            with host.span("nn.Module: Net_0"), host.span("net.py(12): forward"):
                _convolve(host, vendor)
                for layer in 0, 1:
                    with (
                        host.span(f"nn.Module: Linear_{layer}"),
                        host.span("torch/nn/modules/linear.py(124): forward"),
                    ):
                        host.flow("s", 2 * step + layer, _multiply(host, vendor, int(mm_us)))
                host.launch("my_kernel", 6)
            host.thread = 2
            for layer in 1, 0:
                with (
                    host.op("autograd::engine::evaluate_function: MmBackward0", **RECORDED),
                    host.op("MmBackward0", **RECORDED) as start,
                ):
                    host.flow("f", 2 * step + layer, start)
                    if layer:
                        _multiply(host, vendor, int(mm_us))
                    with host.op("aten::mm", [1024, 2048], [2048, 512]):
                        host.launch(f"void cutlass::Kernel2<cutlass_{vendor}_gemm_nt>(Params)", 30)
            host.thread = 1
            weights = [[2048, 512], FILTERS]
            with (
                host.note("Optimizer.step#SGD.step"),
                host.op("aten::_foreach_add_", weights, weights, "1"),
            ):
                host.launch(
                    "void multi_tensor_apply_kernel<BinaryOpListAlphaFunctor<float, 2>>()", 9
                )
    return host.trace(vendor)


def misfits():
    host = Recorder()
    for name, *slots in (
        ("aten::mm", [4, 5], [6, 7]),
        ("aten::mm", [4, 5], [6, 7]),
        ("aten::add", [2**40, 2**40], [1], "1"),
        ("mine::mm", [4, 5], [5, 7]),
        ("triton_poi_fused_addmm_0", [1000], [10], [1000], "1000"),
        ("triton_poi_fused_embedding_1", [100], [10**6, 100], [100, 100], "10000"),
    ):
        with host.op(name, *slots):
            host.launch("kernel", 10)
    return host.trace()


def wrapped():
    """The outer op clears a buffer, and the inner one attends."""
    host = Recorder()
    heads_first, length_first = [[2, 4, 64, 8]] * 3, [[2, 64, 4, 8]] * 3
    with host.op("aten::_scaled_dot_product_flash_attention", *heads_first, "0.", "True"):
        host.launch("Memset (Device)", 1, "gpu_memset")
        with host.op("aten::_flash_attention_forward", *length_first, *[None] * 5, "True"):
            host.launch("flash_fwd", 10)
    return host.trace()


PIECE = ("norm", 2), ("gemm", 10), ("Memcpy DtoD", 1), ("memcpy32_post", 1)


def capture(sizes="4,8", names="yes", branches="no", rank="0", order="0,1,2"):
    """For each size, two graphs with the same kernels. The second's product is twice as wide,
    and rank 1's are three times as wide as rank 0's."""
    host = Recorder()
    host.launch("warm_up", 50)
    for size in map(int, sizes.split(",")):
        with host.note(f"capture_{size}_PIECEWISE"):
            for width in (192, 384) if rank == "1" else (64, 128):
                host.call("cudaStreamBeginCapture")
                if branches == "yes":
                    host.call("cudaStreamWaitEvent")
                ops = (
                    ("aten::gelu", [size, 64]),
                    ("aten::mm", [size, 64], [64, width]),
                    ("aten::copy_", [size], [size]),
                )
                for op, (kernel, _) in ((ops[int(i)], PIECE[int(i)]) for i in order.split(",")):
                    with host.op(*op):
                        if kernel.startswith("Memcpy"):
                            host.call("cudaMemcpyAsync")
                        else:
                            host.call(
                                "cudaLaunchKernel", **({"kernel": kernel} if names == "yes" else {})
                            )
                host.call("cudaStreamEndCapture")
    return host.trace(rank=rank)


def serving(server="vllm", order="0,1,2", lost="no", rank="0"):
    """An eager prefill of 2 requests and 1000 tokens; decodes of 3, 3 and 7, in two graphs each."""
    host = Recorder()
    spellings = {
        "vllm": lambda r, t, d: f"execute_context_{r}({t})_generation_{d}({d})",
        "lists": lambda r, t, d: f"execute_context_{r}({t}_77)_generation_{d}({d}_88)",
        "sglang": lambda r, t, d: f"step[DECODE bs={d}]" if d else f"step[EXTEND bs={r} toks={t}]",
    }
    with host.note(spellings[server](2, 1000, 0)), host.op("aten::mm", [1000, 4096], [4096, 4096]):
        host.launch("gemm", 89)
    host.launch("sample", 1)
    for step, requests in enumerate((3, 3, 7)):
        with host.note(spellings[server](0, 0, requests)):
            for piece in range(2):
                with host.op("vllm::run_graph"):
                    host.call("cudaGraphLaunch")
                    if lost == "lost" and step == piece == 0:
                        continue
                    for name, time_us in (PIECE[int(place)] for place in order.split(",")):
                        host.run(name, time_us, "gpu_memcpy" if "Memcpy" in name else "kernel")
    return host.trace(rank=rank)


def merged():
    """Two ranks with the same correlation id, as SGLang merges them."""
    events = []
    for rank, name in enumerate(("aten::relu", "aten::silu")):
        host = Recorder()
        with host.op(name, [4]):
            host.launch("kernel", 10)
        events += [e | {"pid": f"[TP0{rank}] {e['pid'] or rank}"} for e in host.events]
    return json.dumps(events).encode()


def paged():
    """Two requests decode a token each: from 300 keys, from 500, and from an untold number."""
    host = Recorder()
    step = "execute_8_context_0(sq0sk0sqsq0sqsk0)_generation_2(sq2sk{0}sqsq2sqsk{0})"
    for name in step.format(300), step.format(500), "execute_context_0(0)_generation_2(2)":
        query, key = [8, 16, 64], [8, 4, 64]
        with (
            host.note(name),
            host.op("vllm::unified_attention_with_output", query, key, key, query),
        ):
            host.launch("attend", 10)
    return host.trace()


def second_order():
    """A product of 20 us, its gradient of 30 with create_graph=True, and that one's of 40."""
    host = Recorder()
    for number, time_us in (0, 20), (1, 30), (2, 40):
        if not number:
            host.flow("s", 1, _multiply(host, "nvidia", time_us))
            continue
        with (
            host.op("autograd::engine::evaluate_function: MmBackward0", **RECORDED),
            host.op("MmBackward0", **RECORDED) as start,
        ):
            host.flow("f", number, start)
            if number == 1:
                host.flow("s", 2, _multiply(host, "nvidia", time_us))
            else:
                with host.op("aten::mm", [1024, 2048], [2048, 512]):
                    host.launch("gemm", time_us)
    return host.trace()
