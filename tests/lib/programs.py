"""Every program, with a small input, for the tests of faults. A new program needs a row."""

import functools
import gzip
import pipes
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import allocations
import communication
import copies
import kernels
import logs
import msgpack
import profiles
import snapshots
import traces
import vendors
import wire

ROOT = Path(__file__).resolve().parents[2]

# Every command runs in a directory that has these.
INPUT = "runs/1/host.xplane.pb"  # a name that profile-archive takes; no program goes by it
BASELINE = "baseline.mp"  # the stream of TRACE

# More than a store keeps in memory.
PADDING = 5 << 20


@dataclass(frozen=True)
class Input:
    """`form` says what a cut gives.

    stream, text: always a failure.
    profile: a failure, but between two planes it is a shorter profile.
    rows: after a whole row, a shorter file; before its last cell, a failure or a warning.
    """

    form: str
    make: Callable[[], bytes]

    @functools.cached_property
    def data(self):
        return self.make()

    def padded(self):
        """The same, so large that what must be read twice goes to TMPDIR."""
        if self.form == "profile":
            return gzip.compress(self.data + wire.field(99, bytes(PADDING)), 1)
        header = next(records(self.data))
        start = len(msgpack.packb(header))
        note = msgpack.packb({"type": "note", "level": "info", "padding": bytes(PADDING)})
        return self.data[:start] + note + self.data[start:]


def records(stream):
    unpacker = msgpack.Unpacker(strict_map_key=False)
    unpacker.feed(stream)
    return unpacker


def piped(source, *commands, form="stream"):
    return Input(form, lambda: pipes.run(*map(str.split, commands), data=source.data))


def joined(*streams):
    return Input("stream", lambda: b"".join(stream.data for stream in streams))


def _profile(make):
    return piped(Input("profile", make), "xplane2msgpack")


XPLANE = Input("profile", profiles.small)
LONG_XPLANE = Input("profile", profiles.long_stream)
CHROME = Input("text", traces.training)
HLO = Input("text", lambda: (ROOT / "tests/data/hlo/libraries.hlo").read_bytes().strip())
SMI = Input("rows", lambda: logs.nvidia(40))
STORMLOG = Input("rows", logs.stormlog)
NCU = Input("rows", lambda: kernels.ncu("wide"))

PROFILE = _profile(kernels.gemms)
RANKS = _profile(lambda: communication.four_ranks("100,200,300,400"))
ALLOCATIONS = _profile(allocations.xla)
TRACE = piped(CHROME, "trace2msgpack")
COPIES = piped(Input("text", copies.waited_for), "trace2msgpack")
LOG = piped(SMI, "telemetry2msgpack")
GAPS = piped(STORMLOG, "telemetry2msgpack")
TABLES = piped(joined(PROFILE, TRACE), "roofline", "gpu-summary", "calltree")
LINES = piped(PROFILE, "roofline", "msgpack2json", form="stream as text")


@dataclass(frozen=True)
class Row:
    kind: str  # reader, filter, writer or script
    command: str  # INPUT is added, unless it goes to standard input
    input: Input
    stdin: bool = False
    spools: bool = False  # it needs TMPDIR for a large input
    absorbs: bool = False  # a filter that passes on nothing but its tables
    cuts: int = 10  # more for one row of each decoder

    @property
    def program(self):
        return self.command.split()[0]

    @property
    def writes_files(self):
        return " out/" in self.command


def _writer(command, **more):
    return Row("writer", command, TABLES, spools=True, **more)


ROWS = [
    Row("reader", "xplane2msgpack", XPLANE, spools=True, cuts=300),
    Row("reader", "trace2msgpack", CHROME, cuts=150),
    Row("reader", "hlo2msgpack", HLO, cuts=60),
    Row("reader", "telemetry2msgpack", SMI, cuts=60),
    Row("reader", "telemetry2msgpack -", STORMLOG, stdin=True, cuts=60),
    Row("reader", "counters2msgpack", NCU, cuts=60),
    Row("reader", "nsys2msgpack", Input("text", vendors.loop)),
    Row("reader", "rocprof2msgpack", Input("text", vendors.results), cuts=30),
    Row("reader", "snapshot2msgpack", Input("text", snapshots.step), cuts=30),
    Row(
        "reader", "oom2msgpack", Input("text", lambda: gzip.compress(snapshots.xla_log(), mtime=0))
    ),
    Row("reader", "json2msgpack", LINES, cuts=60),
    Row("reader", "any2msgpack", XPLANE, spools=True),
    Row("reader", "any2msgpack -", TABLES, stdin=True),
    Row("filter", "roofline", PROFILE, cuts=150),
    Row("filter", "kernel-advise", joined(PROFILE, piped(NCU, "counters2msgpack"))),
    Row("filter", "critical-path", TRACE),
    Row("filter", "what-if --without launch --speed-up name~gemm:2", TRACE),
    Row("filter", "diagnose", joined(PROFILE, TRACE)),
    Row("filter", "gpu-summary", TRACE),
    Row("filter", "calltree --root aten|Step", TRACE),
    Row("filter", "collective-bw", RANKS),
    Row("filter", "transfer-bw", COPIES),
    Row("filter", "leakdetect", LOG),
    Row("filter", "alloc-stats", ALLOCATIONS),
    Row("filter", "gapclassify", GAPS),
    Row("filter", "collective-attr", GAPS),
    Row("filter", "memscore", GAPS),
    Row("filter", "hlo-resolve", PROFILE),
    Row("filter", "gpu-pid-detect --match GPU --keep gpu", TRACE, spools=True),
    Row("filter", "event-filter name~gemm|kernel", TRACE, spools=True),
    Row("filter", "table-sql select(select(count(*))from(args)),*from(slices)", TRACE),
    Row("filter", "table-sql --save out/new.db select*from(roofline)", TABLES),
    Row("filter", f"profile-diff {BASELINE}", TRACE, stdin=True, absorbs=True),
    Row("filter", "all-analyses", joined(PROFILE, TRACE, GAPS), absorbs=True),
    _writer("report-csv", cuts=150),
    _writer("report-csv -o out/roofline.csv"),
    _writer("report-csv --dir out/"),
    _writer("report-csv --dir out/new/deeper"),
    _writer("report-text"),
    _writer("report-text -o out/roofline.csv"),
    _writer("report-html"),
    _writer("report-html -o out/report.html"),
    _writer("report-folded"),
    _writer("report-folded -o out/new"),
    _writer("msgpack2json"),
    _writer("msgpack2json -o out/new"),
    _writer("msgpack2trace"),
    _writer("msgpack2trace -o out/new"),
    Row("script", "profile-report -o out/", XPLANE, spools=True, cuts=6),
    Row("script", "profile-archive --settle 0 runs out/site", XPLANE, cuts=2),
]
