"""Holds the manual against the programs. Usage: manual.py CHECK ROOT [FILE]"""

import re
import sys
from pathlib import Path
from pipes import filters, programs, run, table

ROOT = Path(sys.argv[2])
PROGRAMS = programs(ROOT)
MOST_WORDS = 24_600


def page(name, section=1):
    return (ROOT / f"man/{name}.{section}").read_text()


def options():
    assert PROGRAMS
    for name in PROGRAMS:
        help_text = run([name, "--help"]).decode()
        in_help = set(re.findall(r"^  (?:-\w,|   ) --([\w-]+)", help_text, re.MULTILINE))
        items = re.findall(r"^\.It Fl .*", page(name), re.MULTILINE)
        in_page = set(re.findall(r"Fl -([\w-]+)", " ".join(items)))
        assert in_help == in_page, (name, in_help ^ in_page)
        assert f"Xr {name} 1" in page("profpipe", 7), name


def columns():
    """Every table and column that a filter makes is in its page."""
    base = Path("base.mp")
    base.write_bytes(run(["xplane2msgpack", sys.argv[3]]))
    for name in filters(ROOT):
        stream = run([name, *([base] if name == "profile-diff" else [])], data=base.read_bytes())
        listing = run(["report-csv", "--list", "--columns", "table,program"], data=stream).decode()
        tables = re.findall(rf"^(\w+),{name}$", listing, re.MULTILINE)
        assert tables, name
        for table_name in tables:
            header = run(["report-csv", "--table", table_name, "--top", "0"], data=stream).decode()
            for word in [table_name, *header.strip().split(",")]:
                assert re.search(rf"\b(Li|Ql|Ss Table) .*\b{word}\b", page(name)), (name, word)


def outputs():
    """Each page opens with an example, and shows what that prints."""
    for path in ROOT.glob("man/*"):
        blocks = re.findall(r"^\.Bd -literal.*?\n(.*?)^\.Ed", path.read_text(), re.M | re.S)
        command, output = blocks[1:3] if "* * * *" in blocks[0] else blocks[:2]
        assert 2 <= len(output.splitlines()) <= 8, path
        assert not re.search(r"\| *report-", output), path
        if "report-csv" in command and (names := re.search(r"--columns (\S+)", command)):
            assert output.splitlines()[0] == names[1], path


def length():
    """The manual grows only where something else goes."""
    assert sum(len(path.read_text().split()) for path in ROOT.glob("man/*")) <= MOST_WORDS


def version():
    for name in PROGRAMS:
        assert re.fullmatch(rf"{name} \(profpipe\) [\d.]+\n", run([name, "--version"]).decode())


def reader():
    """The Python reader in profpipe-stream(5) agrees with roofline."""
    (code,) = re.findall(r"^(import .*?)^\.Ed", page("profpipe-stream", 5), re.M | re.S)
    convert = ["xplane2msgpack", sys.argv[3], sys.argv[3]]
    printed = run(convert, [sys.executable, "-c", code]).decode()
    rows = table(convert, ["roofline"])
    assert printed.splitlines() == [f"{row['time_us']} {row['op']}" for row in rows], printed


globals()[sys.argv[1]]()
