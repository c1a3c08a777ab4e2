"""A file that is saved in another way gives the same tables. Usage: saved_files.py FILE KIND"""

import csv
import gzip
import io
import random
import re
import sys
from pathlib import Path
from pipes import run, table

PIPE, TABLES = {
    "log": ("telemetry2msgpack leakdetect gapclassify alloc-stats", "leaks gaps pressure"),
    "counters": ("counters2msgpack kernel-advise", "access occupancy advice"),
}[sys.argv[2]]
CLEAN = Path(sys.argv[1]).read_text().split("to process 7\n")[-1]
LINES = CLEAN.splitlines()
IS_JSON = CLEAN[0] in "[{"
DATE = r"(\d{4})/(\d\d)/(\d\d) (\d\d):(\S+)(?=,)"


def respell(delimiter, point=".", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    for row in csv.reader(LINES, skipinitialspace=True):
        writer.writerow(re.sub(r"(?<=\d)\.(?=\d)", point, cell) for cell in row)
    return text.getvalue()


def shuffled(kept):
    rows = LINES[kept:]
    random.Random(1).shuffle(rows)
    return "\n".join([*LINES[:kept], *rows, ""])


def variants():
    yield "CRLF", CLEAN.replace("\n", "\r\n")
    yield "no last line end", CLEAN.rstrip()
    yield "empty rows", CLEAN.replace("\n", "\n\n")
    yield "a title", "Run 7 of the big model\n\n" + CLEAN
    yield "gzip", gzip.compress(CLEAN.encode())
    for encoding in "utf-8", "utf-16-le", "utf-16-be":
        yield f"{encoding} with a BOM", ("\ufeff" + CLEAN).encode(encoding)
    if CLEAN.count("VRAM") < 2 and CLEAN[0] != "[" and CLEAN.count('"ID"') < 2:
        headers = 1 + ("CTRL" in CLEAN or LINES[1].startswith('""'))
        yield "rows out of order", shuffled(0 if IS_JSON else headers)
    if IS_JSON:
        yield (
            "upper-case keys",
            re.sub(r'"(\w+_bytes|timestamp_ns)"', lambda m: m[0].upper(), CLEAN),
        )
        return
    yield "CR", CLEAN.replace("\n", "\r")
    yield "semicolons and decimal commas", respell(";", ",")
    yield "tabs", respell("\t")
    yield "all quoted", respell(",", quoting=csv.QUOTE_ALL)
    yield "rows of delimiters", CLEAN.replace("\n", "\n,,,\n")
    if "Kernel" in LINES[0]:
        rows = list(csv.reader(LINES))
        text = io.StringIO()
        csv.writer(text).writerows((row + [""] * 9)[: len(rows[0])][::-1] for row in rows)
        yield "columns reversed", text.getvalue()
        yield "a header in words", CLEAN.replace("_", " ", LINES[0].count("_"))
    if "phase" not in CLEAN:
        yield "upper case", CLEAN.upper()
        yield "lower case", CLEAN.lower()
    if re.search(DATE, CLEAN):
        for spelling in (
            r"\1-\2-\3T\4:\5Z",
            r"\3.\2.\1 \4:\5",
            r"\2/\3/\1 2:\5 PM",
            r"\3 Sep \1 \4:\5",
        ):
            yield f"dates as {spelling}", re.sub(DATE, spelling, CLEAN)


def tables(data):
    data = data.encode() if isinstance(data, str) else data
    stream = run(*([name] for name in PIPE.split()), data=data)
    assert not [row for row in table(name="notes", data=stream) if row["level"] == "warning"]
    rows = [table(name=name, data=stream) for name in TABLES.split()]
    return str(rows).lower() if sys.argv[2] == "counters" else rows


wanted = tables(CLEAN)
assert not str(wanted).startswith("[[]")
for name, data in variants():
    print(name)
    assert tables(data) == wanted
