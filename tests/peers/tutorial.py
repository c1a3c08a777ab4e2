"""Follows docs/tutorial.md, and the first recipes of docs/recording.md, with JAX and PyTorch."""

import os
import re
import sys
import tempfile
from pathlib import Path
from pipes import run, table

ROOT = Path(__file__).resolve().parents[2]
TUTORIAL = ROOT / "docs/tutorial.md"
OUTPUT_BYTES = 128 * 1024 * 4

# Of the slow step. Two runs on a shared machine differ by several percent with no change.
TOLERANCE = 0.1
ATTEMPTS = 3

SETTINGS = [
    "import itertools, jax\nstate, batches = jax.numpy.ones(999), itertools.repeat(2.0)\n"
    "train_step = jax.jit(lambda x, y: x * y)\ntrain_step(state, 2.0)\n",
    "import torch\nbatches, train_step = [torch.ones(99, 99)] * 13, lambda x: x @ x\n",
]


def scripts(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.S)


def leak():
    (row,) = table(["telemetry2msgpack", "memory.csv"], ["leakdetect"])
    return row["verdict"], float(row["ols_bytes_per_sample"])


def is_predicted(slow, fixed):
    assert table(["any2msgpack", slow], ["diagnose"])[0]["cause"] == "input"
    (before,) = table(["any2msgpack", slow], ["what-if", "--without", "input"])
    (after,) = table(["any2msgpack", fixed], ["what-if"])
    step_us, predicted_us = float(before["step_us"]), float(before["saving_us"])
    measured_us = step_us - float(after["step_us"])
    print(f"{slow}: of {step_us:.0f} us, predicted {predicted_us:.0f}, measured {measured_us:.0f}")
    return abs(predicted_us - measured_us) <= TOLERANCE * step_us


def follow():
    run([sys.executable, "-B", ROOT / "tests/checks/examples.py", ROOT, "13", TUTORIAL])
    assert leak() == ("no_leak", 0), leak()
    return [is_predicted("slow", "fixed"), is_predicted("slow_torch", "fixed_torch")]


os.environ["PYTHONPATH"] = str(ROOT / "tests/lib")
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    for name, script in zip(["train_jax.py", "train_torch.py"], scripts(TUTORIAL), strict=True):
        Path(name).write_text(script)

    run([sys.executable, "train_jax.py", "first"])
    assert leak() == ("leak", OUTPUT_BYTES), leak()
    report = run(
        ["profile-report", "first", "memory.csv", "--devices", "devices.tsv", "-o", "report"]
    ).decode()
    assert "load_batch" in report and " leaks " in report, report
    assert not re.search("Note:|peaks", report + Path("report/notes.csv").read_text()), report

    met = [False, False]
    for _ in range(ATTEMPTS):
        met = met if all(met) else [a or b for a, b in zip(met, follow(), strict=True)]
    assert all(met), met

    recipes = scripts(ROOT / "docs/recording.md")
    for setting, recipe, output in zip(SETTINGS, recipes, ["logdir", "traces"], strict=False):
        run([sys.executable, "-c", setting + recipe])
        (overview,) = table(["any2msgpack", output], ["diagnose"], name="overview")
        assert int(overview["steps"]) + int(overview["warm_up_steps"]) == 10, overview
print("The tutorial works as it says.")
