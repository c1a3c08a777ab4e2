"""Writes each fuzz target's seeds and dictionary. Usage: seeds.py FUZZER DIRECTORY

The seeds are our samples and synthetic cases, and the streams that the programs make of them.
"""

import gzip
import importlib
import inspect
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgpack
import wire

TESTS = Path(__file__).resolve().parents[1]
ROOT = TESTS.parent
LARGEST = 16384  # as -max_len in mk/fuzz.mk

# Every case that needs no argument is a seed, unless it is slow to make. These need arguments.
SLOW = {
    "bomb",
    "long_name",
    "unique_strings",
    "unique_names",
    "repeated_stat",
    "capped",
    "repeating",
    "endless",
}
ARGUMENTS = {
    "allocations.steps": [("4", "100")],
    "communication.four_ranks": [("100,300,500,900", "[[0, 1], [2, 3]]", "[0, 2, 1, 3]")],
    "communication.kineto": [("0", "[(50, 'allreduce', 800), (9, '_allgather_base', 8)]")],
    "kernels.eager": [("add", "mul")],
    "kernels.ncu": [(form, "joined") for form in ("wide", "long", "titled", "columns", "blocks")],
    "kernels.rocprof": [("1",), ("3",)],
    "logs.nvidia": [("12",)],
    "logs.plain": [("10 + i % 7 + i / 9", "80")],
    "logs.stormlog": [("jsonl",), ("json",), ("csv",)],
    "modules.broken": [("operand",), ("cycle",), ("overflow",)],
    "recordings.copied_argument": [("yes",)],
    "recordings.cpu_steps": [("50",)],
    "recordings.graphs": [("1",)],
    "recordings.scope_ranges": [("9",)],
    "reports.tree": [("a", "a;b", "a;c", "d")],
    "runs.steps": [("[('a', 60), ('b', 40)]", "4")],
}

TEXTS = {
    "buffers": [
        "BufferAssignment:\n"
        "allocation 0: 0x55d0, size 96, parameter 0, shape |f32[24]| at ShapeIndex {}:\n"
        " value: <3 x.1 @0> (size=96,offset=0): f32[24]{0}\n"
        "allocation 1: size 300, preallocated-temp:\n"
        " value: <8 while.2{1} (phi) @0> (size=32,offset=256): s32[8]{0}\n"
        "\nTotal bytes used: 396 (396B)\n"
        "HloLiveRange (max 3):\n  BufferLiveRange:\n    while.2{1}:1-2\n"
    ],
    "condition": [
        "dur_us >= 40\nname~gemm|nccl\ndevice=GPU:0",
        "real<1e3\nnegative!=-7\nlarge>9007199254740993\nflag==true\ndigits<=12\ngrid!~^[0-9]+",
        "--from=1.5\n--to=170.001\n--steps=3-5\ncat=kernel",
        "--table=roofline\ntime_us>1\nop=~g.*",
    ],
    "record": [
        "record\ta-1\t0f\tjob/a\\0040b_20260301\tjob\t2026-03-01T00:00:00Z\tok\t9,1.5,,,,7\t\n"
        "more\t0\tjob/plugins/profile/1\t0e\tleak\tit leaks\nprofile\tp.pb\t30\t-5\n",
        "verdict\ta-1\tsubject\tyes\tstep time rose\n",
    ],
    "csv": [
        "#Time gpu fb\n#HH:MM:SS Idx MB\n 00:00:01 1 2\n 00:00:02 1 3\n",
        "Mon Sep 21 14:13:20 2026\n+---+\n| NVIDIA-SMI 550 |\n|===|\n|   3  T4 | 0 | 0 |\n"
        "| N/A 40C | 2MiB / 4MiB | 0% |\n",
        "time,gpu0_mib,gpu1_mib\n[Sep  9 23:59:59],1,2\n20260921T141320,3,4\n",
        '[{"time_s": 0, "used_bytes": 5}]',
        "name,module,flops,bytes\nk*,jit_*,2.5E+6,\ndot.1,,7,9\n",
        '\ufeffMine\r\n\r\nFP32 Vector;Model;Version;Bandwidth\r\n50;"H100-SXM";9,0;2.400,5\r\n',
        "time,used_bytes\n2026-09-21T16:13:20+02:00,1\n2026-09-21T16:13:21.5Z,2\n",
        "time,used (MiB)\nSat Apr 25 12:00:00 CST 2026,9\n04/05/2026 11:59:59 PM,2 KiB\n",
        "time;used_kb;watts\n59:59,5;10.000;1,5\n00:00,5;10.010;2,5\n",
        '{"time_s": 0, "used_bytes": null} {"time_s": 1, "used_bytes": 5}\n',
    ],
}

# The string literals of these sources are the words that a target's parser looks for.
VOCABULARY = {
    "buffers": ["import/dump.c", "hlo/assignment.c"],
    "condition": ["analysis/select", "device/condition.c", "device/event_fields.c"],
    "csv": ["import/telemetry", "import/counters", "device/catalog.c", "cost/overrides.c"],
    "hlo-proto": ["hlo"],
    "hlo-text": ["hlo"],
    "job-log": ["import/memory/failure.c", "import/memory/oom.c"],
    "snapshot": ["import/memory/pprof.c", "dialect/frames.c"],
    "vendor": ["import/vendor", "import/ranges.c"],
    "record": ["archive/entry.c", "archive/naming.c"],
    "stream": ["stream", "model", "device", "render/report.c", "render/html/figure.c"],
    "trace": [
        "import/trace",
        "aten",
        "dialect",
        "model",
        "device",
        "analysis/transfers",
    ],
    "xplane": ["import/xplane", "model", "device", "stream/profile.c"],
}
EDGES = [2**31 - 1, 2**32, 2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1]


def cases():
    sys.path.insert(0, str(TESTS / "cases"))
    for path in sorted((TESTS / "cases").glob("*.py")):
        module = importlib.import_module(path.stem)
        for name, function in inspect.getmembers(module, inspect.isfunction):
            if name.startswith("_") or name in SLOW or function.__module__ != path.stem:
                continue
            parameters = inspect.signature(function).parameters.values()
            usual = [] if any(p.default is p.empty for p in parameters) else [()]
            for arguments in ARGUMENTS.get(f"{path.stem}.{name}", usual):
                yield function(*arguments)


def modules_in(profile):
    """The bytes of the stats of the planes' event metadata."""
    messages = [profile]
    for number in (1, 4, 2, 5, 6):
        messages = [inner for outer in messages for inner in wire.every(wire.parse(outer), number)]
    return [module for module in messages if module.startswith(b"\n")]


def with_assignment(module):
    """A value found by its instruction's name, and one by its id, in one allocation."""
    places = [{2: "x"}, {3: [0], 4: 1 << 32 | 1}]
    values = [wire.message({1: i, 3: wire.message(place)}) for i, place in enumerate(places)]
    assigned = [wire.message({1: i, 2: 64 * i, 3: 64}) for i in range(len(places))]
    allocation = wire.message({1: 0, 2: 128, 7: 1, 9: assigned})
    return module + wire.field(3, wire.message({1: values, 3: allocation}))


def kind_of(data):
    """Its target, and the program that reads it."""
    if data[1:6] == b"\xa4type":
        return "stream", None
    if data.startswith((b"\x80", b"\n\4\x08\1\x10", b"\x1f\x8b")):
        return "snapshot", "snapshot2msgpack"
    if re.search(b"^SQLite|rocprofiler-sdk-tool|^Kind,|^Domain,", data):
        return "vendor", "rocprof2msgpack"
    if b"out of memory" in data:
        return "job-log", "oom2msgpack"
    if data.startswith(b"\n"):
        return "xplane", "xplane2msgpack"
    if b'"ph"' in data:
        return "trace", "trace2msgpack"
    return "csv", "counters2msgpack" if re.search(b"Kernel.?Name", data) else "telemetry2msgpack"


def run(data, *words):
    return subprocess.run([FUZZER, *words], input=data, capture_output=True, check=False).stdout


def sample_text_modules():
    """The sample is too large whole, so some of its computations are made modules."""
    text = gzip.decompress((TESTS / "data/sample/transformer.hlo.txt.gz").read_bytes())
    found = re.findall(rb"^%[^\n]*\{\n.*?^\}\n", text, re.DOTALL | re.MULTILINE)
    return [b"HloModule m\nENTRY " + computation for computation in found[::12]]


def shortened(plane):
    """With the first events of each line, and only their metadata."""
    fields, used = [], set()
    for number, value in wire.parse(plane):
        if number == 3:
            line = wire.parse(value)
            events = wire.every(line, 4)[:5]
            used |= {wire.first(wire.parse(event), 1) for event in events}
            value = wire.message([pair for pair in line if pair[0] != 4] + [(4, events)])
        if number != 4 or wire.first(wire.parse(value), 1) in used:
            fields.append((number, value))
    return wire.message(fields)


def sample_proto_modules(profile):
    """Those of the sample, and some of their computations as modules."""
    for proto in modules_in(profile):
        yield proto
        for computation in wire.every(wire.parse(wire.first(wire.parse(proto), 1)), 3)[::12]:
            own = wire.parse(computation)
            module = {1: "m", 2: wire.first(own, 1), 3: computation, 6: wire.first(own, 5)}
            yield wire.field(1, wire.message(module))


def make_seeds():
    seeds = {target: [text.encode() for text in TEXTS.get(target, [])] for target in VOCABULARY}
    readable = []
    for data in cases():
        if not isinstance(data, bytes):
            continue
        target, reader = kind_of(data)
        if target == "csv":
            data = data[: LARGEST // 4]
        if len(data) > LARGEST:
            continue
        seeds[target].append(data)
        readable += [(data, reader)] if reader else []
        seeds["hlo-proto"] += modules_in(data) if target == "xplane" else []
    seeds["hlo-text"] += [path.read_bytes() for path in sorted(TESTS.glob("data/hlo/*.hlo"))]
    seeds["hlo-text"] += sample_text_modules()
    seeds["buffers"] += [with_assignment(module) for module in seeds["hlo-proto"][:4]]
    sample = gzip.decompress((TESTS / "data/sample/transformer.xplane.pb.gz").read_bytes())
    seeds["hlo-proto"] += sample_proto_modules(sample)
    seeds["xplane"].append(wire.field(1, [shortened(p) for p in wire.every(wire.parse(sample), 1)]))
    seeds["csv"] += [(ROOT / "schemas/devices.tsv").read_bytes(), TEXTS["csv"][2].encode("utf-16")]
    seeds["xplane"].append(gzip.compress(seeds["xplane"][0], mtime=0))
    readable += [(data, "hlo2msgpack") for data in seeds["buffers"][:2] + seeds["hlo-text"][:4]]
    with ThreadPoolExecutor(2) as pool:
        streams = list(pool.map(lambda job: run(*job), readable))
        streams += pool.map(lambda data: run(data, "profile-diff", "--summary"), streams[::16])
        seeds["stream"] += streams
        seeds["stream"] += pool.map(lambda data: run(data, "msgpack2json"), seeds["stream"][::8])
    return seeds


def make_dictionary(target):
    words = set()
    for place in VOCABULARY[target]:
        path = ROOT / "libcommon" / place
        for source in path.rglob("*.c") if path.is_dir() else [path]:
            literals = re.findall(r'"((?:[^"\\\n]|\\.)*)"', source.read_text())
            words |= {w for w in literals if 0 < len(w) < 40 and not re.search(r"[%\\]|\.h$", w)}
    entries = [word.encode() for word in sorted(words)]
    entries += [b"1e308", b"1e-320", b"nan"] + [str(number).encode() for number in EDGES]
    if target == "stream":
        extremes = [1e308, float("inf"), float("nan")]
        entries += [msgpack.packb(value) for value in sorted(words) + EDGES + extremes]
    if target in ("xplane", "hlo-proto", "buffers"):
        entries += [wire.varint(number) for number in EDGES]
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in e) + '"\n' for e in entries)


FUZZER, DIRECTORY = sys.argv[1], Path(sys.argv[2])
for target, inputs in make_seeds().items():
    (DIRECTORY / target).mkdir(parents=True)
    (DIRECTORY / f"{target}.dict").write_text(make_dictionary(target))
    for number, data in enumerate(dict.fromkeys(inputs)):
        if len(data) <= LARGEST:
            (DIRECTORY / target / f"{number:03}").write_bytes(data)
