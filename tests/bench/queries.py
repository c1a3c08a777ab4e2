"""The bench of table-sql."""

import sys
from importlib.metadata import version

from grow import KERNEL_COUNT, kernel_grower
from measure import BIN, CORPUS, HERE, STORE_LIMIT_MIB, Run, demand, main_pipe, show, show_peer

QUERY = "select name, count(*) as count, sum(dur_us) as time_us from slices group by name"


def grouped(path, repeats):
    commands = [BIN / "xplane2msgpack", path], [BIN / "table-sql", QUERY], [BIN / "report-csv"]
    return Run(*commands, repeats=repeats)


def totals(run):
    return sorted((int(row["count"]), round(float(row["time_us"]))) for row in run.rows())


def bench_sql(work):
    print(f"{KERNEL_COUNT:,} slices, grouped by name")
    grower = kernel_grower(CORPUS)
    path = work / "events.xplane.pb"
    grower.write(path)
    base, ours = main_pipe(path, repeats=5), grouped(path, repeats=5)
    ratio = ours.seconds / base.seconds
    show("the main pipe", base)
    show("xplane2msgpack | table-sql | report-csv", ours, f"{ratio:.1f} times that; 15 at most")
    demand("table-sql: 15 times the main pipe", ratio <= 15)
    theirs = Run(
        [BIN / "xplane2msgpack", path],
        [BIN / "msgpack2json", "--table", "events", "--columns", "name,dur_us"],
        [sys.executable, HERE / "peer_pandas.py"],
    )
    show_peer(f"msgpack2json into pandas {version('pandas')}", theirs, ours, 5)
    demand("table-sql: the same sums as pandas", totals(ours) == totals(theirs))
    grower.write(path, 10)
    larger = grouped(path, repeats=1)
    show("ten times the slices", larger, f"{larger.seconds / ours.seconds / 10:.2f} of linear time")
    demand("table-sql: memory", max(ours.mib, larger.mib) <= STORE_LIMIT_MIB)
