"""Cuts a file at every STEP bytes. Usage: every_cut.py FILE STEP PIPE [WHOLE_SIZE]...

Each cut must give status 1, one message and no output, except at the sizes that are whole.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

data = Path(sys.argv[1]).read_bytes()
whole = {len(data), *map(int, sys.argv[4:])}


def try_cut(size):
    done = subprocess.run(
        sys.argv[3], shell=True, input=data[:size], capture_output=True, check=False
    )
    messages = [line for line in done.stderr.splitlines() if b"nothing written" not in line]
    if size in whole:
        assert done.returncode == 0, (size, done)
    else:
        assert (done.returncode, done.stdout, len(messages)) == (1, b"", 1), (size, done)


with ThreadPoolExecutor(4) as pool:
    list(pool.map(try_cut, [*range(0, len(data), int(sys.argv[2])), *whole]))
