"""profile-report and profile-archive, and what one core gets through."""

import os
import shutil

from grow import kernel_grower
from measure import BIN, CORPUS, Run, demand, main_pipe, show

RUNS = 1000
JOBS = 10
ONE_CORE = "taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))


def bench_report(work):
    path = work / "events.xplane.pb"
    kernel_grower(CORPUS).write(path)
    print("profile-report against the main pipe")
    base = main_pipe(path, repeats=5)
    ours = Run([BIN / "profile-report", path, "-o", work / "report"], repeats=5)
    ratio = ours.seconds / base.seconds
    show("the main pipe", base)
    show("profile-report", ours, f"{ratio:.2f} of that; 4 at most")
    demand("profile-report: four times the main pipe", ratio <= 4)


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
