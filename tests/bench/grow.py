"""Makes large profiles and traces by repeating the events of real ones."""

import gzip
import json
import re

import wire

KERNEL_COUNT = 2_000_000

PLANES, LINES, EVENTS, STATS = 1, 3, 4, 4
NAME, STAT_NAMES, TIMESTAMP_NS, OFFSET_PS, DURATION_PS = 2, 5, 3, 2, 3


def _stat_id(plane, name):
    for entry in map(wire.parse, wire.every(plane, STAT_NAMES)):
        if wire.first(wire.parse(wire.first(entry, 2)), NAME) == name:
            return wire.first(entry, 1)
    return None


def _template(event, correlation_stat):
    """An event's bytes around its offset and its correlation id, the two things that change."""
    stats = wire.every(event, STATS)
    constant = [stat for stat in stats if wire.first(wire.parse(stat), 1) != correlation_stat]
    return (
        wire.field(1, wire.first(event, 1)),
        wire.first(event, OFFSET_PS),
        wire.field(DURATION_PS, wire.first(event, DURATION_PS)),
        wire.field(STATS, constant),
    )


def _repeat(events, count, correlation_stat):
    """`count` events, and how long they span in picoseconds."""
    templates = [_template(event, correlation_stat) for event in events]
    ends = [wire.first(event, OFFSET_PS) + wire.first(event, DURATION_PS) for event in events]
    period = max(ends) - min(template[1] for template in templates) + 1_000_000
    out = bytearray()
    for number in range(count):
        round_number, index = divmod(number, len(templates))
        name, offset, duration, stats = templates[index]
        correlation = wire.field(STATS, wire.message({1: correlation_stat, 3: number + 1}))
        start = wire.field(OFFSET_PS, offset + round_number * period)
        out += wire.field(EVENTS, name + start + duration + correlation + stats)
    return bytes(out), (count // len(templates) + 1) * period


class Grower:
    """Grows the busiest stream of a profile to `count` events, and drops its device's others."""

    def __init__(self, profile, count):
        self.space = wire.parse(profile)
        candidates = [
            (len(wire.every(wire.parse(line), EVENTS)), place, line)
            for place, (number, plane) in enumerate(self.space)
            if number == PLANES and wire.first(wire.parse(plane), NAME).startswith(b"/device:GPU")
            for line in wire.every(wire.parse(plane), LINES)
        ]
        _, self.place, line = max(candidates)
        self.plane = wire.parse(self.space[self.place][1])
        self.line = wire.parse(line)
        events = [wire.parse(event) for event in wire.every(self.line, EVENTS)]
        self.events, self.span_ps = _repeat(events, count, _stat_id(self.plane, b"correlation_id"))

    def write(self, path, times=1):
        """With `times` such streams one after another in time, all in the one plane."""
        pieces = [wire.message([pair for pair in self.plane if pair[0] < LINES])]
        for number in range(times):
            start_ns = wire.first(self.line, TIMESTAMP_NS) + number * (self.span_ps // 1000 + 1)
            line_id = wire.first(self.line, 1) + number
            head = wire.message({1: line_id, 2: wire.first(self.line, NAME), 3: start_ns})
            pieces += [wire.head(LINES, len(head) + len(self.events)), head, self.events]
        pieces.append(wire.message([pair for pair in self.plane if pair[0] > LINES]))
        with open(path, "wb") as file:
            file.write(wire.message(self.space[: self.place]))
            file.write(wire.head(PLANES, sum(map(len, pieces))))
            file.writelines(pieces)
            file.write(wire.message(self.space[self.place + 1 :]))


def repeat_trace(original, path, times):
    """Each repeat is later, and has ids of its own. Returns the number of complete events."""
    trace = json.loads(gzip.decompress(original.read_bytes()))
    events = trace.pop("traceEvents")
    timed = [event for event in events if event["ph"] != "M"]
    period_us = int(max(e["ts"] + e.get("dur", 0) for e in timed) - min(e["ts"] for e in timed)) + 1
    marks = r'(?<="ts": )(\d+)|(?<="correlation": )(\d+)|(?<=ProfilerStep#)(\d+)'
    pieces = re.split(marks, ",\n".join(map(json.dumps, timed)))
    with open(path, "w") as file:
        file.write(json.dumps(trace)[:-1] + ', "traceEvents": [\n')
        for number in range(times):
            shifts = (None, number * period_us, number * 10**6, number * 10)
            file.writelines(
                str(int(piece) + shifts[i % 4]) if i % 4 else piece
                for i, piece in enumerate(pieces)
                if piece is not None
            )
            file.write(",\n")
        file.write(",\n".join(json.dumps(event) for event in events if event["ph"] == "M") + "]}")
    return times * sum(event["ph"] == "X" for event in timed)


def kernel_grower(corpus):
    """The input of the main pipe."""
    return Grower((corpus / "xplane/mi355x_fused_attention.xplane.pb").read_bytes(), KERNEL_COUNT)
