"""Builders of small XSpace profiles and HLO modules, for what no real file at hand shows."""

import re
from dataclasses import dataclass

import wire

US = 1_000_000  # picoseconds

H100 = {
    "device_vendor": "Nvidia",
    "compute_cap_major": 9,
    "compute_cap_minor": 0,
    "core_count": 132,
    "memory_size": 85_018_279_936,
}

TYPES = {"pred": 1, "s8": 2, "s32": 4, "u8": 6, "f32": 11, "bf16": 16, "future": 99}


@dataclass
class Ref:
    """A string that a stat gives by reference."""

    text: str


class Plane:
    def __init__(self, name, stats=None, plane_id=0):
        self.name, self.id = name, plane_id
        self.lines, self.event_ids, self.stat_ids = [], {}, {}
        self.metadata_stats = {}
        self.stats = self._stats(stats or {})

    def _stat_id(self, name):
        return self.stat_ids.setdefault(name, len(self.stat_ids) + 1)

    def _stats(self, stats):
        packed = []
        for name, value in stats.items():
            if isinstance(value, Ref):
                number, value = 7, self._stat_id(value.text)
            else:
                number = {float: 2, int: 4, str: 5, bytes: 6}[type(value)]
                number -= number == 4 and value >= 1 << 63
            packed.append(wire.message({1: self._stat_id(name), number: value}))
        return packed

    def describe(self, event_name, stats):
        """Puts stats on an event's metadata."""
        self.event_ids.setdefault(event_name, len(self.event_ids) + 1)
        self.metadata_stats[event_name] = self._stats(stats)
        return self

    def line(self, name, events, timestamp_ns=0, line_id=None):
        """Each event is (name, offset_ps, duration_ps) or (name, offset_ps, duration_ps, stats)."""
        packed = []
        for event_name, offset_ps, duration_ps, *stats in events:
            event_id = self.event_ids.setdefault(event_name, len(self.event_ids) + 1)
            fields = {1: event_id, 2: offset_ps, 3: duration_ps, 4: self._stats(dict(*stats))}
            packed.append(wire.message(fields))
        line_id = len(self.lines) + 1 if line_id is None else line_id
        self.lines.append(wire.message({1: line_id, 2: name, 3: timestamp_ns or None, 4: packed}))
        return self

    def __bytes__(self):
        def entries(ids, stats):
            return [
                wire.message({1: key, 2: wire.message({1: key, 2: name, 5: stats.get(name)})})
                for name, key in ids.items()
            ]

        return wire.message(
            {
                1: self.id or None,
                2: self.name,
                3: self.lines,
                4: entries(self.event_ids, self.metadata_stats),
                5: entries(self.stat_ids, {}),
                6: self.stats,
            }
        )


def space(*planes, warnings=None, errors=None, host=None):
    return wire.message({1: [bytes(plane) for plane in planes], 2: errors, 3: warnings, 4: host})


def gpu(events, ordinal=0, stats=H100):
    return Plane(f"/device:GPU:{ordinal}", stats).line("Stream #7(Compute)", events)


def metadata(*modules):
    """Each module is (name, program_id, bytes)."""
    plane = Plane("/host:metadata")
    for name, program_id, proto in modules:
        plane.describe(f"{name}({program_id})", {"Hlo Proto": proto})
    return plane


def hlo_stats(op, program_id=1, module="jit_f"):
    return {"hlo_op": Ref(op), "hlo_module": Ref(module), "program_id": program_id}


def in_turn(kernels, duration_ps=10 * US):
    """Events one after another. Each kernel is an op's name, or (kernel's name, stats)."""
    pairs = [(k, hlo_stats(k)) if isinstance(k, str) else k for k in kernels]
    return [
        (name, i * 2 * duration_ps, duration_ps, stats) for i, (name, stats) in enumerate(pairs)
    ]


def shape(text):
    """ "f32[2,3]", or a list of such for a tuple."""
    if isinstance(text, bytes):
        return text
    if isinstance(text, list):
        return wire.message({2: 13, 4: [shape(part) for part in text]})
    name, sizes = re.fullmatch(r"(\w+)\[(.*)\]", text).groups()
    return wire.message({2: TYPES[name], 3: [int(size) for size in sizes.split(",") if size]})


class Module:
    """Ids are as since JAX 0.8: the computation's in the upper 32 bits."""

    def __init__(self):
        self.computations, self.instructions, self.ids = [], [], {}
        self.parameters = 0

    def add(self, name, result, opcode, *operands, calls=(), fields=None):
        self.ids[name] = (len(self.computations) + 1) << 32 | len(self.instructions)
        own = {1: name, 2: opcode, 3: shape(result), 35: self.ids[name]}
        own[36] = [self.ids.get(operand, 12345) for operand in operands]
        own[38] = [self.ids.get(callee, callee) for callee in calls]
        self.instructions.append(wire.message(own | (fields or {})))
        return self

    def parameter(self, name, result):
        self.parameters += 1
        return self.add(name, result, "parameter", fields={9: self.parameters - 1})

    @staticmethod
    def group(count):
        """A replica group of the first so many devices."""
        return wire.message({1: list(range(count))})

    def end(self, name):
        """Closes a computation, whose root is its last instruction."""
        number = self.ids[name] = len(self.computations) + 1
        root = number << 32 | len(self.instructions) - 1
        self.computations.append(wire.message({1: name, 2: self.instructions, 5: number, 6: root}))
        self.instructions, self.parameters = [], 0
        return self

    def proto(self, fields=None):
        self.end("main")
        module = {1: "jit_f", 2: "main", 3: self.computations, 6: len(self.computations)}
        return wire.field(1, wire.message(module | (fields or {})))


def run_once(module, *ops, fields=None):
    """A profile in which each op takes 10 us on an H100."""
    return space(gpu(in_turn(ops)), metadata(("jit_f", 1, module.proto(fields))))
