"""Running the programs from a check."""

import csv
import io
import subprocess
import sys


def run(*commands, data=None):
    """The output of a pipe, in which every program must succeed."""
    for command in commands:
        done = subprocess.run(command, input=data, capture_output=True, check=False)
        if done.returncode:
            sys.exit(f"{command}: status {done.returncode}: {done.stderr.decode()}")
        data = done.stdout
    return data


def table(*commands, name=None, data=None):
    """The rows that report-csv prints at the end of the pipe."""
    csv.field_size_limit(sys.maxsize)
    text = run(*commands, ["report-csv", "--raw", *(["--table", name] if name else [])], data=data)
    return list(csv.DictReader(io.StringIO(text.decode(), newline=""), strict=True))


def read_csv(path):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows, f"{path} is empty"
    return rows


def profiles(corpus):
    found = sorted(corpus.rglob("*.xplane.pb"))
    assert found, f"{corpus} has no profiles"
    return found
