"""XSpace profiles, each with one of the traps that real ones hold."""

import gzip

import wire
from synth import US, Module, Plane, Ref, gpu, hlo_stats, in_turn, metadata, space

START_NS = 1_757_516_928_109_201_518


def _add():
    return Module().parameter("x", "f32[1000000]").add("add.1", "f32[1000000]", "add", "x", "x")


def small(host=None):
    """Two calls of an add, 10 us each, and a copy of 5 us outside the program."""
    events = [*in_turn(["add.1", "add.1"]), ("MemcpyH2D", 50 * US, 5 * US)]
    return space(gpu(events), metadata(("jit_f", 1, _add().proto())), host=host)


def every_stat():
    stats = {
        "correlation_id": 2**64 - 1,
        "real": 0.1,
        "negative": -5,
        "large": 2**53 + 1,
        "exact": 2**53,
        "text": "plain",
        "referred": Ref("by reference"),
        "bytes": b"\x00\xff",
        "zipped": gzip.compress(b"was zipped"),
        "missing": Ref("(null)"),
        "type": "not the record's",
        "both": "event",
    }
    plane = Plane("/host:CPU").describe("work", {"on_metadata": 7, "both": "metadata"})
    return space(plane.line("main", [("work", 1, 2, stats)], line_id=-3))


def time_bases(with_start="yes"):
    host = Plane("/host:CPU").line("epoch", [("first", 1, 1)], timestamp_ns=START_NS + 2000)
    host.line("later", [("second", 500, 1)], timestamp_ns=START_NS + 7000)
    if with_start == "no":
        return space(host)
    host.line("relative", [("third", 250_000, 1)], timestamp_ns=3000)
    return space(host, Plane("Task Environment", {"profile_start_time": START_NS}))


def timestamp_last():
    plane = Plane("/host:CPU").line("main", [("work", 0, 1)])
    plane.lines[0] += wire.field(3, 4000)
    return space(plane)


def tails():
    """Events that end alike, in stats that are their op's or their own, or with a late duration."""
    stats = [{"correlation_id": i, "hlo_op": Ref("ab"[i % 2])} for i in range(1, 5)]
    stats += [{"correlation_id": 5 + i, "hlo_op": Ref("a"), "bytes": 7} for i in range(2)]
    plane = Plane("/device:GPU:0").line("Stream #1", [("k", 0, US, one) for one in stats])
    late = wire.message({1: 1, 2: 0, 4: plane._stats({"hlo_op": Ref("c")})}) + wire.field(3, 2 * US)
    plane.lines.append(wire.message({1: 2, 2: "Stream #2", 4: [late, late]}))
    return space(plane)


def long_stream(flaw=""):
    """
    14 MiB of kernels, so that threads take part. Event N starts at N us, and has N as its id.
    Number 30,000 has a negative duration, and from 50,000 on they have another name.
    The only constant stat is full of what look like whole events, to lead a thread astray.
    """
    plane = gpu([("decoy", 0, 0), ("early", 0, 0), ("late", 0, 0)])
    decoy = wire.field(4, wire.message({1: 1, 2: 0, 3: 0}))
    own = plane._stat_id("correlation_id"), plane._stat_id("change")
    tails = [wire.field(4, plane._stats({"name": name})) for name in (b"x" * 200, decoy * 25)]
    unknown = wire.field(9, 0) if flaw == "unknown" else b""
    events = [plane.lines[0]]
    for n in range(1, 60_001):
        stats = [wire.message({1: own[0], 3: n}), wire.message({1: own[1], 4: 100 - n})]
        head = {1: 2 + (n >= 50_000), 2: n * US, 3: -1 if n == 30_000 else n, 4: stats}
        end = b"\xff" if flaw == "damage" and n == 28_000 else unknown
        events.append(wire.field(4, wire.message(head) + tails[35_000 < n < 48_000] + end))
    plane.lines[0] = b"".join(events)
    return space(plane, gpu(in_turn(["a"]), ordinal=1))


def lossy():
    plane = gpu(in_turn(["a"]) + [("backwards", 0, -1)], stats={"dropped_traces": 42})
    return space(plane, warnings=["the buffer was small"], errors=["CUPTI said no"])


def many_warnings():
    return space(gpu(in_turn(["a"])), warnings=[f"number {i}" for i in range(25)])


def hostile_names():
    names = ['a,"b"\nc', "=1+1", "-x", b"bad\xff\x00byte", "\x1b[31mred"]
    return space(gpu([(name, i * 10 * US, (9 - i) * US) for i, name in enumerate(names)]))


def undefined_name():
    plane = gpu([])
    plane.lines[0] += wire.field(4, wire.message({1: 77, 3: US}))
    return space(plane)


def broken_event():
    plane = gpu(in_turn(["a"]))
    plane.lines[0] += wire.field(4, b"\x08\x01\x22\x7f")
    return space(plane)


def unique_strings():
    events = [("request", i, 1, {"id": Ref(f"r{i}")}) for i in range(60_000)]
    return space(Plane("/host:CPU").line("main", events))


def unique_names():
    events = [(f"request {i}", i, 1, {"n": i}) for i in range(30_000)]
    return space(Plane("/host:CPU").line("main", events))


def repeated_stat():
    plane = Plane("/host:CPU").line("main", [])
    plane.event_ids["work"], plane.stat_ids["src"] = 1, 1
    stats = [wire.message({1: 1, 5: text}) for text in "ab"]
    plane.lines[0] += wire.field(4, wire.message({1: 1, 4: stats}))
    return space(plane)


def tpu():
    """With no HLO: a product in int8, a kernel that the compiler cannot cost, and their loop."""
    peaks = {"peak_teraflops_per_second": 100.0, "peak_hbm_bw_gigabytes_per_second": 1000.0}
    plane = Plane("/device:TPU:0", peaks | {"device_type_string": "TPU v0"})
    tiled = "{1,0:T(8,128)(4,1)S(1)}"
    ops = {
        "%while.1 = (s32[]) while((s32[]) %t), condition=%c, body=%b": ("while", 0, 0, 0),
        f"%fusion.2 = s32[8,8]{tiled} fusion(s8[8,4]{tiled} %a, s8[4,8] %b), calls=%f": (
            "convolution fusion",
            500_000_000,
            1_000_000_000,
            2_000_000,
        ),
        '%mine = f32[8] custom-call(f32[8] %x), custom_call_target="tpu_custom_call"': (
            "custom-call",
            0,
            0,
            0,
        ),
    }
    for name, figures in ops.items():
        keys = ("hlo_category", "flops", "model_flops", "bytes_accessed")
        plane.describe(name, dict(zip(keys, figures, strict=True)) | {"program_id": 2**63 + 1})
    loop, fusion, mine = ops
    events = [(loop, 0, 40 * US), (fusion, US, 10 * US), (mine, 20 * US, 5 * US)]
    return space(plane.line("XLA Ops", events).line("Async XLA Ops", events))


def without_hlo(*programs):
    """Each of "module:id" runs `dot.1` once, by a kernel whose name gives its tile."""
    kernel = "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x256x64_warpgroupsize2x1x1"
    pairs = [program.split(":") for program in programs]
    return space(gpu(in_turn([(kernel, hlo_stats("dot.1", int(i), name)) for name, i in pairs])))


def zipped_module():
    return space(gpu(in_turn(["add.1"])), metadata(("jit_f", 1, gzip.compress(_add().proto()))))


def mixed_planes():
    """Ids that would mislead, and lines that would multiply the time."""
    device = Plane("/device:GPU:3", plane_id=1001).line("Stream #1", in_turn(["a"]))
    for name in ("Steps", "XLA Ops", "XLA Modules", "TensorFlow Ops", "Framework Name Scope"):
        device.line(name, in_turn(["a"]))
    launch = ("cuLaunchKernel", 0, US, hlo_stats("a") | {"correlation_id": 1})
    host = Plane("/host:CPU", plane_id=1).line("python", [launch, *in_turn(["a"])])
    kernel = ("k", 0, 2 * US, {"kernel_details": "regs:32"})
    unnamed = Plane("accelerator", plane_id=2).line("queue", [kernel])
    custom = Plane("/device:CUSTOM:Trace").line("Stream #1", [("c", 0, 3 * US)])
    return space(host, device, unnamed, custom, host="node")


def device(vendor, version, units, gib, khz="0", bandwidth="0", name=None):
    major, minor = map(int, version.split("."))
    stats = {
        "device_vendor": vendor,
        "compute_cap_major": major,
        "compute_cap_minor": minor,
        "core_count": int(units),
        "memory_size": int(float(gib) * 2**30),
        "clock_rate": int(khz),
        "memory_bandwidth": int(float(bandwidth)),
    } | ({"gpu_device_name": name} if name else {})
    return space(gpu(in_turn(["add.1"]), stats=stats), metadata(("jit_f", 1, _add().proto())))


def named_device(name, *figures):
    return device(*figures, name=name)


def no_work():
    return space(Plane("/host:CPU").line("python", [("sleep", 0, US)]), gpu([]))


def _kernels(op, names):
    return [(name, hlo_stats(op)) for name in names.split()]


def calls(order="in_order"):
    """Three calls each, with the first two of `twice` back to back."""
    twice, pair = _kernels("twice", "fill prepare fill main"), _kernels("pair", "one two")
    lost = [pair[0], ("stray", {}), pair[1]]
    events = in_turn(twice + twice + pair + twice + lost + pair)
    return space(gpu(events if order == "in_order" else events[1::2] + events[::2]))


def two_streams():
    """`shared` runs on both streams in each of 2 calls; `moving` runs on either, 3 times."""
    plane = gpu(in_turn(_kernels("shared", "clear clear") + _kernels("moving", "k")))
    events = in_turn(_kernels("shared", "main main") + _kernels("moving", "k k"))
    return space(plane.line("Stream #8", events))


def cpu_loop_without_hlo():
    def op(name, start, duration):
        return (name, start * US, duration * US, hlo_stats(name) | {"device_ordinal": 1})

    events = [op("while.3", 0, 100), op("dot.1", 5, 40), op("dot.1", 50, 40)]
    return space(Plane("/host:CPU").line("worker", [*events, ("end: dot.1", 90 * US, US)]))


def instant():
    return space(gpu([("add.1", 0, 0, hlo_stats("add.1"))]), metadata(("jit_f", 1, _add().proto())))


def on_chip():
    """Three ops of 10 us on a TPU: in its main memory, with one side on the chip, and with both."""
    peaks = {"peak_teraflops_per_second": 100.0, "peak_hbm_bw_gigabytes_per_second": 1000.0}
    plane = Plane("/device:TPU:0", peaks | {"device_type_string": "TPU v0"})
    far, near = "f32[1000000]{0:T(1024)}", "f32[1000000]{0:T(1024)S(1)}"
    places = {"far": (far, far), "half": (near, far), "near": (near, near)}
    names = [f"%{op} = {out} negate({given} %x)" for op, (out, given) in places.items()]
    for name in names:
        plane.describe(
            name, {"hlo_category": "loop fusion", "flops": 0, "bytes_accessed": 8 * 10**6}
        )
    return space(plane.line("XLA Ops", in_turn((name, {}) for name in names)))


def _cpu_runs(programs):
    """One op of 90 us for each run of jit_f, every 100 us from 100 us."""
    stats = (
        {**hlo_stats("dot", p), "device_ordinal": 0, "run_id": i} for i, p in enumerate(programs)
    )
    return [("dot", (i + 1) * 100 * US, 90 * US, each) for i, each in enumerate(stats)]


def backlog():
    """Four steps call jit_f at once, and find two earlier runs still to do."""
    steps = [("train", i * 10 * US, 9 * US, {"step_num": i}) for i in range(4)]
    calls = [("PjitFunction(f)", (i * 10 + 1) * US, 5 * US) for i in range(4)]
    plane = Plane("/host:CPU").line("python", steps + calls)
    return space(plane.line("tf_XLAEigen/1", _cpu_runs([1] * 6)))


def recompiled():
    """With no annotations, jit_f is compiled for three shapes, and each runs twice."""
    plane = Plane("/host:CPU").line("python", [("backend_compile", 292 * US, 5 * US)])
    return space(plane.line("tf_XLAEigen/1", _cpu_runs([1, 1, 2, 2, 3, 3])))
