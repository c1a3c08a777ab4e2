"""Follows docs/tutorial.md with the real JAX."""

import os
import re
import sys
import tempfile
from pathlib import Path
from pipes import run, table

ROOT = Path(__file__).resolve().parents[2]
TUTORIAL = ROOT / "docs/tutorial.md"
OUTPUT_BYTES = 256 * 16 * 4


def leak():
    (row,) = table(["telemetry2msgpack", "memory.csv"], ["leakdetect"])
    return row["verdict"], float(row["ols_bytes_per_sample"])


os.environ["PYTHONPATH"] = str(ROOT / "tests/lib")
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
(script,) = re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(), re.S)
with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    Path("train.py").write_text(script)
    run([sys.executable, "-B", ROOT / "tests/checks/examples.py", ROOT, "9", TUTORIAL])
    assert leak() == ("leak", OUTPUT_BYTES), leak()

    ops = table(["xplane2msgpack", "logdir"], ["roofline"])
    largest = [op["scope"] for op in ops if op["flops"] == str(2 * 256 * 512 * 1024)]
    assert len(largest) == 3 and all("jvp(hidden)" in scope for scope in largest), largest
    changes = table(["xplane2msgpack", "wider"], ["profile-diff", "base.mp"])
    assert any("hidden" in op["scope"] and op["shapes_changed"] == "yes" for op in changes)

    Path("train.py").write_text(re.sub(r".*history.append.*\n", "", script))
    run([sys.executable, "train.py", "mended", "64"])
    assert leak() == ("no_leak", 0), leak()
print("The tutorial works as it says.")
