"""Holds PyTorch's rows against the corpus's answers. Usage: aten_answers.py CHECK CORPUS"""

import gzip
import json
import math
import sys
from collections import Counter, defaultdict
from pathlib import Path
from pipes import all_tables, parse_csv, read_csv, run, table

CORPUS = Path(sys.argv[2])
CATEGORIES = {
    "gemm": "gemm",
    "conv_forward": "convolution",
    "conv_backward": "convolution",
    "attention_forward": "attention_forward",
    "attention_backward": "attention_backward",
}


def stream_of(name):
    (path,) = CORPUS.glob(f"*/{name}")
    return run(["trace2msgpack", path])


def by_trace(name):
    traces = defaultdict(list)
    for row in read_csv(CORPUS / "pytorch" / name):
        traces[row["trace"]].append(row)
    return traces.items()


def total(rows, column):
    return sum(float(row[column] or 0) for row in rows)


def is_near(a, b):
    return math.isclose(a, b, abs_tol=0.01)


def has_cost(row, answer):
    trust = answer["trust"]
    if trust == "estimate":
        return row["cost_source"] == "estimate" and row["bytes"] and not row["flops"]
    if trust == "time_only":
        return True
    if trust == "bytes_only":
        return math.isclose(int(row["bytes"] or 0), int(answer["bytes"]), rel_tol=0.02)
    return (
        row["bytes"] == answer["bytes"]
        and (trust == "convention" or row["flops"] == answer["flops"])
        and row["category"] == CATEGORIES.get(answer["family"], row["category"])
    )


def take_row(rows, answer, columns):
    """The row with the answer's op, shapes, amounts and cost, which it may take only once."""
    alike = [r for r in rows if (r["op"], r["shapes"]) == (answer["op"], answer["input_dims"])]
    for row in alike:
        amounts = [(float(row[ours]), float(answer[theirs])) for ours, theirs in columns.items()]
        if all(is_near(*pair) for pair in amounts) and (
            "trust" not in answer or has_cost(row, answer)
        ):
            rows.remove(row)
            return
    sys.exit(f"no row fits {answer}; there are {alike}")


AMOUNTS = {"calls": "calls", "kernels": "kernels", "time_us": "self_us"}


def ops():
    for trace, answers in by_trace("expected_aten.csv"):
        if not total(answers, "kernels"):
            continue
        rows = table(["roofline"], data=stream_of(trace))
        unowned = [answer for answer in answers if answer["family"] == "unowned"]
        for answer in answers:
            if answer not in unowned and int(answer["kernels"]):
                take_row(rows, answer, AMOUNTS)
        assert not any(row["shapes"] or row["flops"] for row in rows), rows
        assert total(rows, "kernels") == total(unowned, "kernels"), trace
        assert is_near(total(rows, "time_us"), total(unowned, "self_us")), trace


def ops_without_a_gpu():
    """Each recorded op is given a kernel, in a call of its own."""
    name = "meta_recorded_no_gpu.json.gz"
    events = json.loads(gzip.decompress((CORPUS / "pytorch" / name).read_bytes()))["traceEvents"]
    calls = []
    for number, op in enumerate(events, 1):
        place = {"ph": "X", "pid": 1, "tid": 1, "ts": 100 * number, "dur": 50}
        call = {**place, "ts": 100 * number + 10, "dur": 5, "args": {"correlation": number}}
        calls.append({**op, **place})
        calls.append({**call, "cat": "cuda_runtime", "name": "cudaLaunchKernel"})
        calls.append({**call, "cat": "kernel", "name": "kernel", "pid": 0, "tid": 7})
    rows = table(["trace2msgpack"], ["roofline"], data=json.dumps(calls).encode())
    for answer in dict(by_trace("expected_aten.csv"))[name]:
        take_row(rows, answer, {"calls": "calls"})
    assert not rows, rows


def graphs():
    for trace, answers in by_trace("expected_graph.csv"):
        capture = CORPUS / "pytorch" / answers[0]["capture"]
        alone = table(["roofline"], data=stream_of(trace))
        given = table(["roofline", "--capture", capture], data=stream_of(trace))
        beside = table(
            ["all-analyses"], name="roofline", data=stream_of(capture.name) + stream_of(trace)
        )
        assert given == beside
        assert is_near(total(given, "time_us"), total(alone, "time_us"))
        for answer in answers:
            take_row(given, answer, AMOUNTS)


def steps():
    for trace, (answer,) in by_trace("expected_inference.csv"):
        tables = all_tables(run(["gpu-summary"], data=stream_of(trace)))
        (step,), (phase,) = parse_csv(tables["steps"]), parse_csv(tables["phases"])
        assert step["phase"] == phase["phase"] == answer["phase"], step
        for column in "requests", "tokens":
            both = int(answer[f"prefill_{column}"]) + int(answer[f"decode_{column}"])
            assert int(step[column]) == both, step
        assert step["events"] == answer["device_events"], step
        assert is_near(float(phase["device_us"]), float(answer["device_us"])), phase
        rate = 1e6 * int(step["tokens"]) / float(step["time_us"])
        assert math.isclose(float(phase["tokens_per_s"]), rate, rel_tol=1e-6), phase


def groups():
    """Every grouping holds all the time, and no short name is that of two kernels."""
    names = ["mi300x_resnet.kineto.json.gz", "rtx_shapes.json.gz", "gb10_vllm_graphs.json.gz"]
    for name in [*names, "tpu_vllm.trace.json.gz", "h100_maxtext_rebuilt.xplane.pb"]:
        (path,) = CORPUS.glob(f"*/{name}")
        texts = all_tables(run(["any2msgpack", path], ["all-analyses"]))
        tables = {key: parse_csv(text) for key, text in texts.items()}
        time_us = total(tables["roofline"], "time_us")
        for key in "families", "passes", "sources":
            if tables[key] or key != "sources":
                assert math.isclose(total(tables[key], "time_us"), time_us, rel_tol=1e-5), (
                    name,
                    key,
                )
                assert total(tables[key], "calls") == total(tables["roofline"], "calls"), (
                    name,
                    key,
                )
        if name in names:
            shared = Counter(row["short_name"] for row in tables["kernels"])
            assert max(shared.values()) == 1 and max(map(len, shared)) <= 80, shared
        if name.startswith("tpu_vllm"):
            first = tables["families"][0]
            assert (first["ops"], round(float(first["time_pct"]))) == ("64", 33), first
        if name.startswith("mi300x_resnet"):
            ops = [
                r for r in tables["roofline"] if r["shapes"] and r["category"] != "communication"
            ]
            convolutions = [row for row in ops if row["category"] == "convolution"]
            assert round(100 * total(convolutions, "time_us") / total(ops, "time_us")) == 49


globals()[sys.argv[1]]()
