"""What diagnose predicts for real loops on the CPU, against the clock once the fault is gone.

The loops are JAX's and PyTorch's own, recorded by their profilers. A shared machine is noisy, so a
case passes if one of a few attempts does.
"""

import sys
import tempfile
import time
from pathlib import Path
from pipes import table

import jax
import jax.numpy as jnp
import numpy as np
import torch

STEPS, WIDTH, FAULT_S = 10, 384, 0.03
ATTEMPTS = 4

# Of the step. A new program's first run is slower too, which is no compiling.
TOLERANCES = {"input": 0.03, "host": 0.03, "compile": 0.1}


def fetch_examples(fault, rows=WIDTH):
    time.sleep(FAULT_S if fault == "input" else 0)
    return jax.device_put(np.ones((rows, WIDTH), np.float32))


def write_log(fault, loss):
    time.sleep(FAULT_S if fault == "host" else 0)
    return loss


def jax_loop(fault, directory):
    """Returns the seconds of a step."""

    def loss_of(weights, batch):
        return jnp.tanh(jnp.tanh(batch @ weights) @ weights).mean()

    @jax.jit
    def train(weights, batch):
        loss, gradient = jax.value_and_grad(loss_of)(weights, batch)
        return weights - 0.01 * gradient, loss

    weights, loss = train(jnp.ones((WIDTH, WIDTH)) / WIDTH, fetch_examples(None))
    float(loss)
    with jax.profiler.trace(directory):
        start = time.perf_counter()
        for step in range(STEPS):
            with jax.profiler.StepTraceAnnotation("train", step_num=step):
                batch = fetch_examples(fault, WIDTH + (step + 1) * (fault == "compile"))
                weights, loss = train(weights, batch)
                write_log(fault, float(loss))
        return (time.perf_counter() - start) / STEPS


class Examples(torch.utils.data.Dataset):
    def __init__(self, fault):
        self.fault, self.batch = fault, torch.ones(WIDTH, WIDTH)

    def __len__(self):
        return STEPS + 1

    def __getitem__(self, _):
        time.sleep(FAULT_S if self.fault == "input" else 0)
        return self.batch


def torch_loop(fault, directory):
    model = torch.nn.Sequential(*(torch.nn.Linear(WIDTH, WIDTH) for _ in range(2)))
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    schedule = torch.profiler.schedule(wait=0, warmup=1, active=STEPS)
    ends = []
    with torch.profiler.profile(schedule=schedule, with_stack=True) as profiler:
        for batch in torch.utils.data.DataLoader(Examples(fault), batch_size=None):
            loss = model(batch).mean()
            loss.backward()
            optimiser.step()
            write_log(fault, loss.item())
            ends.append(time.perf_counter())
            if len(ends) <= STEPS:
                profiler.step()
    profiler.export_chrome_trace(str(Path(directory) / "trace.json"))
    return (ends[-1] - ends[0]) / STEPS


def error_of(loop, fault, subject):
    """As a share of the step."""
    with tempfile.TemporaryDirectory() as faulty, tempfile.TemporaryDirectory() as healthy:
        step_s = loop(fault, faulty)
        saving_s = step_s - loop(None, healthy)
        first = table(["any2msgpack", faulty], ["diagnose"])[0]
    assert first["cause"] == fault and subject in first["subject"], first
    predicted_s = float(first["saving_us"]) / 1e6
    print(
        f"{loop.__name__}, {fault}: predicted {predicted_s:.4f} s, "
        f"measured {saving_s:.4f} s of {step_s:.4f} s"
    )
    return abs(predicted_s - saving_s) / step_s


torch.set_num_threads(1)
CASES = [
    (jax_loop, "input", "fetch_examples"),
    (jax_loop, "host", "write_log"),
    (jax_loop, "compile", "train"),
    (torch_loop, "input", "DataLoader"),
    (torch_loop, "host", "write_log"),
]
for case in CASES:
    if not any(error_of(*case) <= TOLERANCES[case[1]] for _ in range(ATTEMPTS)):
        sys.exit(
            f"{case}: the prediction is off by more than {TOLERANCES[case[1]]:.0%} of the step"
        )
