"""Running the programs from a check."""

import csv
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def run(*commands, data=None):
    """The output of a pipe, in which every program must succeed."""
    for command in commands:
        done = subprocess.run(command, input=data, capture_output=True, check=False)
        if done.returncode:
            sys.exit(f"{command}: status {done.returncode}: {done.stderr.decode()}")
        data = done.stdout
    return data


def parse_csv(text):
    csv.field_size_limit(sys.maxsize)
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def table(*commands, name=None, data=None):
    """The rows that report-csv prints at the end of the pipe."""
    text = run(*commands, ["report-csv", "--raw", *(["--table", name] if name else [])], data=data)
    return parse_csv(text.decode())


def read_csv(path):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows, f"{path} is empty"
    return rows


def profiles(corpus):
    found = sorted(corpus.rglob("*.xplane.pb"))
    assert found, f"{corpus} has no profiles"
    return found


def nsys_kernel_sums(export):
    """The command that prints them as CSV, with the nsys that NSYS names."""
    report = "--report", "cuda_gpu_kern_sum"
    return [os.environ["NSYS"], "stats", "-q", "--format", "csv", *report, export]


def programs(root):
    return sorted(path.stem for path in [*root.glob("cmd/*.c"), *root.glob("pipelines/profile-*")])


def filters(root):
    """Those that pass the stream on, and add tables of their own."""
    found = {path.stem for path in root.glob("cmd/*.c") if "filter_main" in path.read_text()}
    return sorted(found - {"event-filter", "all-analyses", "table-sql"})


def all_tables(stream):
    """The CSV of each table, by name."""
    with tempfile.TemporaryDirectory() as directory:
        run(["report-csv", "--raw", "--dir", directory], data=stream)
        return {path.stem: path.read_text() for path in Path(directory).iterdir()}
