"""Measures speed against peers, and memory against the limit. See docs/performance.md.

Usage: run.py BIN_DIRECTORY CORPUS_DIRECTORY [PART OF A BENCH'S NAME]   (with the peers' Python)
"""

import gzip
import re
import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))

from diagnosis import bench_diagnosis  # noqa: E402
from grow import KERNEL_COUNT, kernel_grower, repeat_trace  # noqa: E402
from logs import bench_log_growth, bench_log_speed  # noqa: E402
from measure import (  # noqa: E402
    BIN,
    CORPUS,
    STORE_LIMIT_MIB,
    Run,
    demand,
    main_pipe,
    misses,
    peer,
    show,
    show_growth,
    show_peer,
)
from queries import bench_sql  # noqa: E402
from ranks import alone, bench_ranks  # noqa: E402
from readers import bench_export, bench_snapshot  # noqa: E402
from scale import bench_scale  # noqa: E402
from scripts import bench_archive, bench_hour, bench_report  # noqa: E402

HOSTS = 256
LIMIT_MIB = 64


def show_ours(what, run, kernels, remark=""):
    show(what, run, remark)
    demand(f"{what}: memory", run.mib <= LIMIT_MIB)
    demand(f"{what}: every kernel", sum(int(row["kernels"]) for row in run.rows()) == kernels)


def show_scaled(what, run, kernels, base, times):
    ratio = run.seconds / base.seconds / times
    show_ours(what, run, kernels, f"{ratio:.2f} of linear time")
    demand(f"{what}: linear time", ratio < 1.5)


def bench_events(work):
    grower = kernel_grower(CORPUS)
    path = work / "events.xplane.pb"
    grower.write(path)
    print(f"{KERNEL_COUNT:,} kernel events, {path.stat().st_size / 1e6:.0f} MB")
    ours = main_pipe(path, repeats=5)
    show_ours("xplane2msgpack | roofline | report-csv", ours, KERNEL_COUNT)
    cat = Run(["cat", path], ["sh", "-c", "exec cat >/dev/null"], repeats=5)
    ratio = ours.seconds / cat.seconds
    show("cat FILE | cat", cat, f"ours takes {ratio:.2f} times as long; 3 at most")
    demand("three times the time of cat", ratio <= 3)
    script = peer("peer_profile_data.py", path)
    show_peer(f"ProfileData script (JAX {version('jax')})", script, ours, 20)
    theirs = sum(float(line.rsplit(b",", 1)[1]) for line in script.output.splitlines())
    total = sum(float(row["time_us"]) for row in ours.rows())
    demand("the same total time as the script", abs(total / theirs - 1) < 1e-6)
    show_peer(f"xprof {version('xprof')} kernel stats", peer("peer_xprof.py", path), ours, 10)
    size = int(Run([BIN / "xplane2msgpack", path], ["wc", "-c"]).output) / KERNEL_COUNT
    print(f"  the stream takes {size:.1f} bytes an event; the budget is 32")
    demand("bytes an event", size <= 32)
    for times in (10, 20):
        grower.write(path, times)
        what = f"{times} times the events, {path.stat().st_size / 2**30:.2f} GiB"
        show_scaled(what, main_pipe(path, repeats=2), times * KERNEL_COUNT, ours, times)


def bench_advice(work):
    stream = work / "stream.mp"
    grower = kernel_grower(CORPUS)
    maxtext = CORPUS / "xplane/h100_maxtext_rebuilt.xplane.pb"
    sizes = []
    print("kernel-advise against roofline")
    for times in (1, 10):
        grower.write(work / f"{times}.xplane.pb", times)
    for title, paths in (
        (f"{KERNEL_COUNT:,} events", [work / "1.xplane.pb"]),
        (f"{10 * KERNEL_COUNT:,} events", [work / "10.xplane.pb"]),
        ("MaxText as 32 hosts", [maxtext] * 32),
    ):
        Run(["sh", "-c", 'exec "$@" >"$0"', stream, BIN / "xplane2msgpack", *paths])
        base, ours = alone("roofline", stream), alone("kernel-advise", stream)
        show(f"roofline, {title}", base)
        show(f"kernel-advise, {title}", ours, f"{ours.seconds / base.seconds:.2f} of that")
        demand(f"kernel-advise, {title}: twice roofline's time", ours.seconds <= 2 * base.seconds)
        sizes.append(ours.mib)
    demand("kernel-advise: flat memory", sizes[1] < sizes[0] + 1)


def bench_hosts(work):
    original = CORPUS / "xplane/h100_maxtext_rebuilt.xplane.pb"
    kernels = sum(int(row["kernels"]) for row in main_pipe(original, repeats=1).rows())
    runs = {}
    print("The MaxText profile as many hosts")
    for count in (HOSTS // 8, HOSTS):
        for number in range(count):
            shutil.copyfile(original, work / f"host{number}.xplane.pb")
        runs[count] = main_pipe(work, repeats=2)
    show_ours(f"{HOSTS // 8} hosts", runs[HOSTS // 8], HOSTS // 8 * kernels)
    show_scaled(f"{HOSTS} hosts", runs[HOSTS], HOSTS * kernels, runs[HOSTS // 8], 8)


def bench_text(work):
    (original,) = CORPUS.glob("hlo/module_0016*")
    text = gzip.decompress(original.read_bytes()).decode()
    path = work / "module.hlo"
    path.write_text(text)
    print(f"The MaxText dump, {len(text) / 1e6:.1f} MB")
    ours = Run([BIN / "hlo2msgpack", path], ["wc", "-c"], repeats=5)
    show("hlo2msgpack", ours)
    theirs = peer("peer_hlo_parser.py", path)
    theirs.seconds = float(theirs.output)
    show_peer(f"XLA's parser (jaxlib {version('jaxlib')})", theirs, ours, 1)
    body = text[text.index("\n%") :].replace("ENTRY ", "")
    path.write_text(text + "".join(re.sub(r"%(?=\w)", f"%{copy}", body) for copy in "abcdefghi"))
    larger = Run([BIN / "hlo2msgpack", path], ["wc", "-c"], repeats=5)
    show_growth("10 times the text", [ours, larger])


def shared_calls(width, depth=50):
    """Each computation calls two of the layer below, so the paths double with each layer."""
    lines = [f"c0_{i} {{ p = f32[] parameter(0) n = f32[] negate(p) }}" for i in range(width)]
    for layer in range(1, depth):
        for i in range(width):
            a, b = (f"f32[] call(p), to_apply=c{layer - 1}_{(i + j) % width}" for j in (0, 1))
            lines.append(f"c{layer}_{i} {{ p = f32[] parameter(0) a = {a} b = {b} }}")
    return "\n".join(lines)


def bench_calls(work):
    runs = []
    print("A call graph with 2^49 paths")
    for width in (200, 2000):
        path = work / "calls.hlo"
        path.write_text(shared_calls(width))
        writer = [BIN / "report-csv", "--table", "modules"]
        runs.append(Run([BIN / "hlo2msgpack", path], [BIN / "roofline"], writer, repeats=3))
        demand("the call graph's FLOPs", runs[-1].rows()[0]["flops"] == str(2**49))
    show("10,000 computations", runs[0])
    show_growth("100,000 computations", runs)


def summary_pipe(path, analysis="gpu-summary", repeats=1):
    commands = [BIN / "trace2msgpack", path], [BIN / analysis], [BIN / "report-csv"]
    return Run(*commands, repeats=repeats)


def bench_trace_speed(work):
    path = CORPUS / "trace/amd_4rank_full_140mb.kineto.json.gz"
    print("A gzipped trace of 140 MB")
    zcat = Run(["sh", "-c", 'zcat "$0" >/dev/null', path], repeats=5)
    ours = summary_pipe(path, repeats=5)
    show("zcat", zcat)
    ratio = ours.seconds / zcat.seconds
    show("trace2msgpack | gpu-summary | report-csv", ours, f"{ratio:.2f} of zcat; 1 at most")
    demand("the time of zcat", ratio <= 1)
    path = work / "rank0.json"
    repeat_trace(CORPUS / "trace/a100_ddp_nccl.kineto.json.gz", path, 12)
    print(f"A trace of {path.stat().st_size / 1e6:.0f} MB")
    ours = summary_pipe(path, repeats=5)
    show("trace2msgpack | gpu-summary | report-csv", ours)
    name = f"HolisticTraceAnalysis {version('holistictraceanalysis')}"
    show_peer(name, peer("peer_hta.py", work), ours, 40)


def bench_trace_memory(work):
    path = work / "rank0.json"
    print("Memory as a trace grows")
    for times in (10, 100):
        count = repeat_trace(CORPUS / "trace/a100_ddp_nccl.kineto.json.gz", path, times)
        reader = Run([BIN / "trace2msgpack", path], ["wc", "-c"])
        show(f"trace2msgpack, {path.stat().st_size / 1e6:.0f} MB", reader)
        demand("the trace reader's memory", reader.mib <= LIMIT_MIB)
        for analysis in ("gpu-summary", "calltree"):
            run = summary_pipe(path, analysis)
            show(f"{analysis}, {count:,} events", run)
            demand(f"{analysis}: memory", run.mib <= STORE_LIMIT_MIB)


def bench_trace_ops(work):
    path = CORPUS / "trace/amd_4rank_full_140mb.kineto.json.gz"
    print("PyTorch's ops and their costs, in the gzipped trace of 140 MB")
    zcat = Run(["sh", "-c", 'zcat "$0" >/dev/null', path], repeats=5)
    ours = summary_pipe(path, "roofline", repeats=5)
    show("zcat", zcat)
    ratio = ours.seconds / zcat.seconds
    show("trace2msgpack | roofline | report-csv", ours, f"{ratio:.2f} of zcat; 1.2 at most")
    demand("roofline by op: the time of zcat", ratio <= 1.2)
    larger = work / "larger.json"
    count = repeat_trace(path, larger, 10)
    ours = summary_pipe(larger, "roofline")
    show(f"ten times its events, {count:,} in {larger.stat().st_size / 1e6:.0f} MB", ours)
    demand("roofline by op: memory", ours.mib <= STORE_LIMIT_MIB)
    larger.unlink()


BENCHES = bench_events, bench_hosts, bench_text, bench_calls, bench_trace_speed, bench_trace_memory
BENCHES += bench_trace_ops, bench_diagnosis, bench_export, bench_snapshot, bench_sql
BENCHES += bench_log_speed, bench_log_growth, bench_ranks, bench_advice
BENCHES += bench_report, bench_hour, bench_archive, bench_scale
for bench in (bench for bench in BENCHES if "".join(sys.argv[3:]) in bench.__name__):
    with tempfile.TemporaryDirectory() as directory:
        bench(Path(directory))
if misses:
    sys.exit("Missed: " + "; ".join(misses))
print("Every target is met.")
