"""Runs the examples of some pages. Usage: examples.py ROOT LEAST PAGE...

A page is a man page, Markdown, or a program's name, for its --help. The directory holds the inputs.
There must be at least so many examples, and each must succeed and answer with something.
"""

import re
import subprocess
import sys
from pathlib import Path
from pipes import programs, run
from textwrap import dedent

ROOT = Path(sys.argv[1])
OURS = re.compile(rf"(^|[|{{;] +)({'|'.join(programs(ROOT))}|python train_\w+\.py) ", re.M)
TRIPPED = 3


def blocks(page):
    if "/" not in page:
        return re.findall(r"^Example:\n(.*)", run([page, "--help"]).decode(), re.M)
    text = Path(page).read_text()
    if page.endswith(".md"):
        return re.findall(r"(?<=\n\n)(?:    .*\n)+", re.sub(r"```.*?```", "", text, flags=re.S))
    found = re.findall(r"^\.Dl ([^\n]*)|^\.Bd -literal[^\n]*\n(.*?)^\.Ed", text, re.M | re.S)
    return ["".join(pair).replace("\\e", "\\") for pair in found]


def commands(block):
    """Each pipe by itself, with no schedule of cron's and no absolute path."""
    block = re.sub(r"^17 \* \* \* \* ", "", dedent(block))
    block = re.sub(r" /(data|srv)/", r" \1/", block)
    block = re.sub(r"'[^']*'", lambda quoted: quoted[0].replace("\n", " "), block)
    pieces = [block] if "<<END" in block else re.split(r"(?<![|\\])\n", block)
    return [piece for piece in pieces if OURS.search(piece)]


def files():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}


def try_example(command):
    before = files()
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], capture_output=True, check=False
    )
    if done.returncode not in ((0, TRIPPED) if "--fail-on" in command else (0,)):
        return f"status {done.returncode}: {done.stderr.decode()}"
    has_rows = done.stdout.count(b"\n") > 1 and b"No rows" not in done.stdout
    return None if has_rows or files() != before else f"no answer: {done.stderr.decode()}"


examples = [
    command for page in sys.argv[3:] for block in blocks(page) for command in commands(block)
]
faults = [f"{command}\n    {fault}" for command in examples if (fault := try_example(command))]
assert len(examples) >= int(sys.argv[2]), examples
sys.exit("\n".join(faults) or None)
