"""profile-report and profile-archive, and what one core gets through."""

import os
import shutil

from grow import kernel_grower
from measure import BIN, CORPUS, STORE_LIMIT_MIB, Run, demand, show

RUNS = 1000
JOBS = 10
ONE_CORE = "taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))


def bench_report(work):
    def report(what, path, peer, most, repeats=5):
        base = Run(["sh", "-c", f"{peer} >/dev/null", path], repeats=repeats)
        ours = Run([BIN / "profile-report", path, "-o", work / "report"], repeats=repeats)
        ratio = ours.seconds / base.seconds
        show(peer.replace('"$0"', "FILE"), base)
        show(what, ours, f"{ratio:.2f} of that" + (f"; {most} at most" if most else ""))
        demand(f"profile-report, {what}: time", not most or ratio <= most)
        demand(f"profile-report, {what}: memory", ours.mib <= STORE_LIMIT_MIB)

    path, grower = work / "events.xplane.pb", kernel_grower(CORPUS)
    print("profile-report")
    grower.write(path)
    report("2 million events", path, 'cat "$0" | cat', 15)
    grower.write(path, 10)
    report("20 million events", path, 'cat "$0" | cat', None, repeats=1)
    trace = CORPUS / "trace/amd_4rank_full_140mb.kineto.json.gz"
    report("the trace of 140 MB", trace, 'zcat "$0"', 2)


def bench_hour(work):
    pipe = '"$0/xplane2msgpack" "$1" | "$0/roofline" | "$0/report-csv"'
    kernel_grower(CORPUS).write(work / "events.xplane.pb")
    print("On one core")
    for title, path in (
        ("2 million events", work / "events.xplane.pb"),
        ("MaxText", CORPUS / "xplane/h100_maxtext_rebuilt.xplane.pb"),
    ):
        for name, command in (
            ("the main pipe", ["sh", "-c", pipe, BIN, path]),
            ("profile-report", [BIN / "profile-report", path, "-o", work / "report"]),
        ):
            run = Run([*ONE_CORE, *command], repeats=5)
            show(f"{name}, {title}", run, f"{3600 / run.seconds:,.0f} an hour")


def bench_archive(work):
    for number in range(RUNS):
        run = work / f"runs/job{number % JOBS}/{number}"
        run.mkdir(parents=True)
        shutil.copy2(CORPUS / "xplane/mi300x_gemm.xplane.pb", run)
    cores = len(os.sched_getaffinity(0))
    command = BIN / "profile-archive", "--settle", "0", work / "runs"
    print(f"An archive of {RUNS:,} small runs")
    alone = Run([*ONE_CORE, *command, work / "alone", "--jobs", "1"])
    show("on one core", alone, f"{RUNS * 3600 / alone.seconds:,.0f} an hour")
    first = Run([*command, work / "site"])
    show(f"on {cores} cores", first, f"{alone.seconds / first.seconds:.2f} times as fast")
    demand("the archive scales with the cores", alone.seconds / first.seconds >= 0.75 * cores)
    demand("every run", (work / "site/index.csv").read_text().count(",ok,") == RUNS)
    second = Run([*command, work / "site"], repeats=3)
    share = 100 * second.seconds / first.seconds
    show("a second pass", second, f"{share:.2f}% of the first; under 2%")
    demand("the second pass", share < 2)
