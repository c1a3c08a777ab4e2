"""A data-parallel training loop, simulated event by event, and written as Kineto would write it.

It shares nothing with the programs but the format. What a cure would save is found by running the
same loop again without the fault.
"""

import json
import random
from collections import deque
from dataclasses import dataclass, field, replace
from pathlib import Path

MAIN, AUTOGRAD, COMPUTE, NETWORK = 500, 577, 7, 20
FAULTS = [
    "input",
    "host",
    "compile",
    "allocator",
    "sync",
    "launch",
    "transfer",
    "communication",
    "straggler",
]
LOADERS = "enumerate(DataLoader)#_Iter.__next__", "fetch", "data.py(88): read_examples"


@dataclass(frozen=True)
class Loop:
    """Times are in microseconds."""

    seed: int = 0
    ranks: int = 1
    steps: int = 6
    layers: int = 8
    gemm: float = 600
    op: float = 15  # on the host
    faults: dict = field(default_factory=dict)  # by cause: a time, or for a straggler a factor
    slow_rank: int = 0  # which has a straggler's fault, or the host's
    loader: str = LOADERS[0]
    loader_copies: bool = False
    reads_loss: bool = True
    queue: int = 10**6  # launches that may be pending
    gemm_speed_up: float = 1

    # How it is recorded.
    has_sync_records: bool = False
    host_offsets: tuple = ()  # of each rank's clock
    device_offset: float = 0  # against its host's

    def without(self, *causes):
        return replace(self, faults={k: v for k, v in self.faults.items() if k not in causes})


@dataclass
class Work:
    name: str
    category: str
    stream: int
    link: int
    queued_at: float
    length: float
    after: list
    meeting: tuple = None
    details: dict = field(default_factory=dict)
    start: float = None
    end: float = None


class Rank:
    """Its methods are generators, which yield while they wait for work that has no time yet."""

    def __init__(self, loop, number):
        self.loop, self.number = loop, number
        self.now, self.thread, self.links = 0.0, MAIN, 0
        self.spans, self.work, self.records = [], [], []
        self.pending = {COMPUTE: deque(), NETWORK: deque()}
        self.last = {COMPUTE: None, NETWORK: None}
        self.free_at = {COMPUTE: 0, NETWORK: 0}
        self.awaits = {COMPUTE: [], NETWORK: []}

    def fault(self, cause, default=0):
        is_elsewhere = cause in ("host", "straggler") and self.number != self.loop.slow_rank
        return default if is_elsewhere else self.loop.faults.get(cause, default)

    def span(self, category, name, start, **details):
        self.spans.append((category, name, self.thread, start, self.now, details))

    def spend(self, category, name, length):
        self.now += length
        self.span(category, name, self.now - length)

    def call(self, name, start):
        self.links += 1
        self.span("cuda_runtime", name, start, correlation=self.links)
        return self.links

    def reach(self, *works):
        while any(work and work.end is None for work in works):
            yield
        self.now = max([self.now, *(work.end + 3 for work in works if work)])

    def launch(self, name, length, stream=COMPUTE, category="kernel", meeting=None, **details):
        start = self.now
        if len(self.work) >= self.loop.queue:
            yield from self.reach(self.work[-self.loop.queue])
        self.now += 4
        link = self.call("cudaLaunchKernel" if category == "kernel" else "cudaMemcpyAsync", start)
        after, self.awaits[stream] = self.awaits[stream], []
        work = Work(name, category, stream, link, self.now, length, after, meeting, details)
        self.work.append(work)
        self.pending[stream].append(work)
        self.last[stream] = work

    def synchronise(self, name, *streams, cost=1):
        start = self.now
        yield from self.reach(*(self.last[stream] for stream in streams))
        self.now += cost
        self.call(name, start)

    def join(self, stream, other):
        self.now += 2
        record = self.call("cudaEventRecord", self.now - 2)
        self.now += 2
        self.records.append((stream, other, record, self.call("cudaStreamWaitEvent", self.now - 2)))
        self.awaits[stream].append(self.last[other])

    def op(self, name, kernel, length):
        start, cost = self.now, self.loop.op + self.fault("launch")
        self.now += 0.6 * cost
        length *= self.random.uniform(0.98, 1.02) * self.fault("straggler", 1)
        yield from self.launch(
            kernel, length / (self.loop.gemm_speed_up if "gemm" in kernel else 1)
        )
        self.now += 0.2 * cost
        self.span("cpu_op", name, start)
        self.now += 0.2 * cost

    def item(self):
        start = self.now
        self.now += 2
        yield from self.launch("Memcpy DtoH (Device -> Pinned)", 2, category="gpu_memcpy", bytes=4)
        yield from self.synchronise("cudaStreamSynchronize", COMPUTE)
        self.span("cpu_op", "aten::item", start)

    def upload(self):
        start, slowness = self.now, self.fault("transfer")
        name = f"Memcpy HtoD ({'Pageable' if slowness else 'Pinned'} -> Device)"
        self.now += 2
        yield from self.launch(name, 5 + slowness, category="gpu_memcpy", bytes=1 << 22)
        if slowness:
            yield from self.synchronise("cudaStreamSynchronize", COMPUTE)
        self.span("cpu_op", "aten::to", start)

    def load(self):
        start = self.now
        self.now += 300 + self.fault("input")
        if self.loop.loader_copies:
            yield from self.upload()
        self.span(
            "python_function" if ".py" in self.loop.loader else "user_annotation",
            self.loop.loader,
            start,
        )
        if not self.loop.loader_copies:
            yield from self.upload()

    def forward(self):
        start = self.now
        for _ in range(self.loop.layers):
            if cost := self.fault("allocator"):
                self.now += cost
                self.call("cudaMalloc", self.now - cost)
            yield from self.op("aten::addmm", "sm80_gemm_tn", self.loop.gemm)
            yield from self.op("aten::gelu", "gelu_kernel", self.loop.gemm / 8)
            if self.fault("sync"):
                yield from self.item()
            if cost:
                yield from self.synchronise("cudaFree", COMPUTE, NETWORK, cost=cost / 4)
        self.span("user_annotation", "forward", start)

    def backward(self, step):
        self.thread = AUTOGRAD
        for layer in range(self.loop.layers):
            start = self.now
            for _ in range(2):
                yield from self.op("aten::mm", "sm80_gemm_nt", self.loop.gemm)
            if self.loop.ranks > 1 and (layer % 2 or layer + 1 == self.loop.layers):
                self.join(NETWORK, COMPUTE)
                length = 20 + self.fault("communication")
                yield from self.launch(
                    "ncclDevKernel_AllReduce_Sum_f32", length, NETWORK, meeting=(step, layer)
                )
            if self.loop.ranks > 1 and layer + 1 == self.loop.layers:
                self.join(COMPUTE, NETWORK)
            self.span("cpu_op", "autograd::engine::evaluate_function: AddmmBackward0", start)
            self.now += 3
        self.thread = MAIN

    def run(self):
        self.random = random.Random(self.loop.seed * 1000 + self.number)
        for step in range(self.loop.steps):
            start = self.now
            yield from self.load()
            if step % 2 and self.fault("compile"):
                self.spend(
                    "user_annotation",
                    "_compile.compile_inner (dynamo_timed)",
                    2 * self.fault("compile"),
                )
            yield from self.forward()
            yield from self.backward(step)
            for _ in range(self.loop.layers):
                yield from self.op("aten::add_", "add_kernel", self.loop.gemm / 8)
            if self.loop.reads_loss:
                yield from self.item()
            if self.fault("host"):
                self.spend("user_annotation", "save_metrics", self.fault("host"))
            self.span("user_annotation", f"ProfilerStep#{step}", start)

    def start_work(self, meetings):
        """Gives times to all the work that can have them. Returns whether there was any."""
        has_moved = False
        for stream, queue in self.pending.items():
            while queue and all(other.end is not None for other in queue[0].after):
                work = queue[0]
                work.start = max(
                    self.free_at[stream] + 1,
                    work.queued_at + 3,
                    *(other.end + 1 for other in work.after),
                )
                arrivals = meetings.setdefault(work.meeting, {}) if work.meeting else {}
                has_moved |= self.number not in arrivals
                arrivals[self.number] = work.start
                if work.meeting and len(arrivals) < self.loop.ranks:
                    break
                work.end = self.free_at[stream] = max(arrivals.values()) + work.length
                queue.popleft()
                has_moved = True
        return has_moved

    def events(self):
        loop = self.loop
        offset = 1e6 + (loop.host_offsets[self.number] if loop.host_offsets else 0)

        def event(category, name, pid, tid, start, end, details):
            times = {"ts": round(offset + start, 3), "dur": round(end - start, 3)}
            return {
                "ph": "X",
                "cat": category,
                "name": name,
                "pid": pid,
                "tid": tid,
                "args": details,
            } | times

        events = [event(kind, name, MAIN, *rest) for kind, name, *rest in self.spans]
        for work in self.work:
            times = work.start + loop.device_offset, work.end + loop.device_offset
            details = work.details | {"correlation": work.link}
            events.append(event(work.category, work.name, 0, work.stream, *times, details))
        starts = {span[5].get("correlation"): span[3] for span in self.spans}
        for stream, other, record, link in self.records if loop.has_sync_records else ():
            details = {
                "wait_on_stream": other,
                "wait_on_cuda_event_record_corr_id": record,
                "correlation": link,
            }
            events.append(
                event(
                    "cuda_sync",
                    "Stream Wait Event",
                    0,
                    stream,
                    starts[link],
                    starts[link] + 1,
                    details,
                )
            )
        labels = (MAIN, "CPU"), (0, "GPU 0")
        return events + [
            {"ph": "M", "name": "process_labels", "pid": pid, "args": {"labels": label}}
            for pid, label in labels
        ]


def simulate(loop):
    ranks = [Rank(loop, number) for number in range(loop.ranks)]
    running, meetings = [rank.run() for rank in ranks], {}
    while running:
        running = [host for host in running if next(host, "done") != "done"]
        while any([rank.start_work(meetings) for rank in ranks]):  # noqa: C419 (all must move)
            pass
    return ranks


def step_us(loop):
    return max(max(rank.now, *rank.free_at.values()) for rank in simulate(loop)) / loop.steps


def write(loop, directory, mangle=lambda events: events):
    """Returns the files."""
    paths = []
    for rank in simulate(loop):
        job = {"rank": rank.number, "world_size": loop.ranks}
        paths.append(Path(directory) / f"rank{rank.number}.json")
        paths[-1].write_text(
            json.dumps({"distributedInfo": job, "traceEvents": mangle(rank.events())})
        )
    return paths


def random_loop(seed, *causes):
    """Each fault is worth a good part of the step."""
    rng = random.Random(seed)
    needs_peers = {"communication", "straggler"} & set(causes)
    ranks = rng.choice([2, 3, 4] if needs_peers else [1, 1, 2, 4])
    layers, gemm = rng.randrange(4, 13), rng.uniform(200, 900)
    step = 3.25 * layers * gemm
    sizes = {
        "allocator": rng.uniform(0.5, 1.5) * gemm,
        "sync": 1,
        "launch": rng.uniform(0.9, 2) * gemm,
        "communication": rng.uniform(5, 10) * gemm,
        "straggler": rng.uniform(1.2, 1.8),
    }
    return Loop(
        seed,
        ranks,
        rng.choice([4, 6, 8]),
        layers,
        gemm,
        op=rng.uniform(0.25, 0.4) * gemm if "sync" in causes else rng.uniform(8, 25),
        faults={cause: sizes.get(cause, rng.uniform(0.25, 0.9) * step) for cause in causes},
        slow_rank=rng.randrange(ranks),
        loader=rng.choice(LOADERS),
        loader_copies=rng.random() < 0.5,
        has_sync_records=rng.random() < 0.5,
        host_offsets=tuple(rng.choice([0, rng.uniform(-9e5, 9e5)]) for _ in range(ranks)),
        device_offset=rng.choice([0, 0, rng.uniform(-300, 300), rng.uniform(-30, 30)]),
    )
