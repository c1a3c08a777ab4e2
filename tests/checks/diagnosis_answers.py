"""The diagnosis of the corpus, against its right answers. Usage: ... CHECK CORPUS"""

import re
import sys
from pathlib import Path
from pipes import read_csv, run, table

from paths import analysed, assert_sound

CORPUS = Path(sys.argv[2])
HOST_CAUSES = {"input", "compile", "allocator", "sync", "launch", "host"}


def read(pattern):
    (path,) = CORPUS.glob(pattern)
    return run(["any2msgpack", path])


def planted_pytorch():
    for truth in read_csv(CORPUS / "planted/expected_pytorch.csv"):
        stream, step_us = read(f"planted/pytorch/{truth['case']}"), float(truth["step_us"])
        tables = analysed(stream)
        (replay,) = table(["what-if", "--without", truth["cause"]], data=stream)
        assert abs(float(tables["overview"][0]["step_us"]) - step_us) < 0.1, truth
        assert abs(float(replay["saving_us"]) - float(truth["saving_us"])) < 0.01 * step_us, truth
        if truth["decoy"] == "yes":
            assert not tables["diagnosis"], truth
            continue
        (entry,) = tables["diagnosis"]
        assert (entry["cause"], entry["rank"]) == (truth["cause"], truth["rank"]), entry
        assert abs(float(entry["saving_us"]) - float(truth["saving_us"])) < 0.01 * step_us, entry


def planted_jax():
    found = {
        path.name.split(".")[0]: analysed(run(["any2msgpack", path]))
        for path in CORPUS.glob("planted/jax/*")
    }
    for name, cause, subject, words in (
        ("recompile", "compile", "train_step", r"once a step.* s32\[8,\d+\] to s32"),
        ("input", "input", "next_batch", r"train.py:\d+"),
        ("sync", "host", "write_log", r"do not block on float\(array\)"),
        ("sharded_gather", "communication", "all-gather of activations", "/mlp/"),
    ):
        first = found[name]["diagnosis"][0]
        assert first["cause"] == cause and subject in first["subject"], first
        assert re.search(words, first["evidence"] + first["action"]), first
    assert abs(float(found["input"]["diagnosis"][0]["saving_us"]) - 150_000) < 0.03 * 197_000
    for name in "healthy", "healthy_async", "nosync", "donated", "sharded_healthy":
        for row in found[name]["budget"]:
            assert row["cause"] not in HOST_CAUSES or float(row["step_pct"]) < 5, (name, row)
            assert row["cause"] != "straggler", name
    for name, tables in found.items():
        sizes = [row["bytes"] for row in tables["findings"] if "donate" in row["text"]]
        assert sizes == ["33030144"] * (name == "undonated"), (name, sizes)


def real():
    paths = [
        path
        for part in ("xplane/*", "trace/*", "pytorch/*.gz", "cpu/*/")
        for path in CORPUS.glob(part)
    ]
    for path in (path for path in paths if "140mb" not in path.name):
        stream = run(["any2msgpack", path])
        tables = analysed(stream)
        assert_sound(tables, path)
        (replay,) = table(["what-if"], data=stream)
        assert replay["new_step_us"] == tables["overview"][0]["step_us"], path
        assert float(tables["overview"][0]["hfu_pct"] or 0) < 100, path


def openings():
    tables = analysed(read("xplane/h100_maxtext*"))
    first, overview = tables["diagnosis"][0], tables["overview"][0]
    assert (overview["steps"], overview["warm_up_steps"], overview["devices"]) == ("4", "1", "4")
    assert "token_embedder" in first["subject"] and first["source"].endswith("embeddings.py:84")
    assert analysed(read("xplane/tpu_v6e_offload*"))["diagnosis"][0]["cause"] == "transfer"
    entries = analysed(read("pytorch/h100_timesformer*"))["diagnosis"]
    assert [entry["cause"] for entry in entries] == ["input", "compute"], entries
    # About 80% of the device's 156 ms.
    assert 0.75 < float(entries[1]["time_us"]) / 155_839 < 0.85, entries[1]
    assert "scaled_dot_product_attention" in entries[1]["action"]
    assert "f32" in analysed(read("pytorch/rtx_shapes*"))["diagnosis"][0]["subject"]


def walks():
    """Where the walk's window is ours."""
    compared = 0
    for truth in read_csv(CORPUS / "pytorch/expected_critical.csv"):
        if not truth["walk_host_us"] or truth["annotation"].startswith("##"):
            continue
        tables, wall_us = analysed(read(f"*/{truth['trace']}")), float(truth["wall_us"])
        found = dict.fromkeys(["host", "device", "earlier"], 0)
        for row in tables["critical_path"]:
            is_device = row["track"].startswith("GPU") and row["name"] != "(launch delay)"
            found["earlier" if row["cause"] == "unseen" else "device" if is_device else "host"] += (
                float(row["time_us"])
            )
        wanted = {"host": ("host", "launch"), "device": ("device", "gap"), "earlier": ("earlier",)}
        for part, columns in wanted.items():
            true_us = sum(float(truth[f"walk_{column}_us"]) for column in columns)
            assert abs(found[part] - true_us) < 0.01 * wall_us, (truth["trace"], part, found)
        compared += 1
    assert compared >= 6


globals()[sys.argv[1]]()
