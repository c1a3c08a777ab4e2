"""Holds the programs to what each release promised, or records a release's promises.

Usage: released.py record|interface|streams|archive ROOT RELEASE_DIRECTORY

A release may add options, tables and columns. When it corrects a result, mend that cell by hand.
"""

import gzip
import math
import re
import sys
from pathlib import Path
from pipes import all_tables, filters, parse_csv, programs, read_csv, run, table

from inputs import write_input, write_inputs

ROOT, RELEASE = map(Path, sys.argv[2:])
FIRST_ROWS = 12

# Sentences may be reworded.
PROSE_TABLES = {"notes", "findings"}
PROSE_COLUMNS = {"note", "advice", "evidence", "action", "reason", "change", "recommendation"}
PROSE_COLUMNS |= {"short_name"}
PROSE_OF_TABLES = {"score": {"basis"}}

# The steps in CHANGELOG.md by which a script keeps the rows that it had.
BY_KERNEL = ["--rows", "kernel"] if RELEASE.name == "0.1.0" else []
UPGRADES = dict.fromkeys(["roofline", "kernel-advise", "gpu-summary"], BY_KERNEL)
UPGRADES["profile-diff"] = [*BY_KERNEL, "base.mp"]


def analyse(stream):
    Path("base.mp").write_bytes(stream)
    commands = [[name, *UPGRADES.get(name, [])] for name in filters(ROOT)]
    return run(*commands, data=stream)


def interface_now():
    """A line for each option of each program, and for each column of each table."""
    for name in programs(ROOT):
        for short, long in re.findall(
            r"^  (?:(-\w),|   ) (--[\w-]+)", run([name, "--help"]).decode(), re.M
        ):
            yield from (f"{name} {option}" for option in (short, long) if option)
    stream = gzip.decompress((RELEASE / "xplane.mp.gz").read_bytes())
    for result in analyse(stream), run(["profile-diff", "--summary"], data=stream):
        for row in parse_csv(run(["report-csv", "--list"], data=result).decode()):
            header = run(
                ["report-csv", "--table", row["table"], "--top", "0"], data=result
            ).decode()
            yield from (f"table {row['table']} {column}" for column in header.strip().split(","))
    for row in table(["table-sql", "--schema"], data=stream):
        yield f"sql {row['table_name']} {row['column_name']}"


def tables_of(path):
    """A stream of events is analysed; one that holds tables is only opened."""
    stream = gzip.decompress(path.read_bytes())
    tables = all_tables(stream if path.name.startswith("tables") else analyse(stream))
    return {name: text for name, text in sorted(tables.items()) if name not in PROSE_TABLES}


def expectation_of(path):
    return path.with_name(path.name.replace(".mp.gz", ".txt"))


def add_run(date, step_us):
    Path(f"runs/job/{date}").mkdir(parents=True)
    write_input(("archives.steps", step_us), f"runs/job/{date}/host.xplane.pb")
    run(["profile-archive", "--settle", "0", "runs", "site"])


def record_site():
    add_run("2026-01-01", 1000)
    add_run("2026-01-02", 1500)
    plain = "--sort=name --mtime=2026-01-02 --owner=0 --group=0 --numeric-owner --exclude=.state"
    run(["tar", *plain.split(), "-czf", RELEASE / "site.tar.gz", "site"])


def record_streams():
    streams = {
        reader.split("2")[0]: run([reader, *names]) for reader, names in write_inputs().items()
    }
    streams["json"] = run(["msgpack2json"], ["json2msgpack"], data=streams["trace"])
    streams["any"] = run(["any2msgpack", "xplane0", "counters0"])
    streams["tables-analysed"] = run(["all-analyses"], data=streams["trace"])
    streams["tables-summary"] = run(["profile-diff", "--summary"], data=streams["xplane"])
    for name, stream in streams.items():
        path = RELEASE / f"{name}.mp.gz"
        path.write_bytes(gzip.compress(stream, mtime=0))
        with open(expectation_of(path), "w") as file:
            for title, text in tables_of(path).items():
                if len(lines := text.splitlines()) > 1:
                    print(
                        f"# {title} {len(parse_csv(text))}",
                        *lines[: 1 + FIRST_ROWS],
                        sep="\n",
                        file=file,
                    )


def record_interface():
    names = {}
    for line in interface_now():
        owner, name = line.rsplit(" ", 1)
        names.setdefault(owner, {})[name] = None
    lines = (f"{owner}: {' '.join(own)}\n" for owner, own in sorted(names.items()))
    (RELEASE / "interface.txt").write_text("".join(lines))


def record():
    RELEASE.mkdir(parents=True)
    record_streams()
    record_interface()
    record_site()


def interface():
    lines = (line.split(": ") for line in (RELEASE / "interface.txt").read_text().splitlines())
    promised = {f"{owner} {name}" for owner, names in lines for name in names.split()}
    assert promised
    lost = promised - set(interface_now())
    assert not lost, sorted(lost)


def is_same(old, new):
    """Compilers round differently."""
    try:
        return old == new or "." in old + new and math.isclose(float(old), float(new), rel_tol=1e-5)
    except ValueError:
        return False


def assert_kept(old, new, *where):
    for column in old.keys() - PROSE_COLUMNS - PROSE_OF_TABLES.get(where[-1], set()):
        assert is_same(old[column], new[column]), (*where, column, old, new)


def streams():
    paths = sorted(RELEASE.glob("*.mp.gz"))
    assert paths
    for path in paths:
        tables = tables_of(path)
        expected = re.findall(
            r"^# (\w+) (\d+)\n((?:(?!# ).*\n)+)", expectation_of(path).read_text(), re.M
        )
        assert expected, path
        for name, count, text in expected:
            if name == "tree" and "ProfilerStep#" in text and not path.name.startswith("tables"):
                continue  # its steps are now one node, as CHANGELOG.md says
            rows = parse_csv(tables[name])
            assert len(rows) == int(count), (path.name, name, len(rows))
            for old, new in zip(parse_csv(text), rows, strict=False):
                assert_kept(old, new, path.name, name)


def archive():
    run(["tar", "-xzf", RELEASE / "site.tar.gz"])
    stored = read_csv("site/index.csv")
    add_run("2026-01-03", 3000)
    *kept, added = read_csv("site/index.csv")
    for old, new in zip(stored, kept, strict=True):
        assert_kept(old, new, "index.csv")
    assert (added["baseline"], added["regression"]) == (stored[-1]["run"], "yes"), added


globals()[sys.argv[1]]()
