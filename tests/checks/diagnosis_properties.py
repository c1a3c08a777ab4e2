"""The diagnosis of simulated loops, against the same loops run again. Usage: ... CHECK [SEEDS]"""

import random
import statistics
import sys
from dataclasses import replace
from pipes import run, table

import loop as loops
from paths import analysed, assert_sound

SEEDS = int(sys.argv[2]) if len(sys.argv) > 2 else 3


def read(loop, **more):
    return run(["any2msgpack", *loops.write(loop, ".", **more)])


def saving_us(stream, *options):
    (row,) = table(["what-if", *options], data=stream)
    return float(row["saving_us"])


def one_fault():
    errors = []
    for cause in loops.FAULTS:
        for seed in range(SEEDS):
            loop = loops.random_loop(100 * seed + loops.FAULTS.index(cause), cause)
            tables, step_us = analysed(read(loop)), loops.step_us(loop)
            true_us = step_us - loops.step_us(loop.without(cause))
            first = tables["diagnosis"][0]
            assert_sound(tables, loop)
            assert abs(float(tables["overview"][0]["step_us"]) / step_us - 1) < 0.03, (
                loop,
                tables["overview"],
                step_us,
            )
            assert first["cause"] == cause, (loop, tables["diagnosis"])
            if cause in ("host", "straggler") and loop.ranks > 1:
                assert first["rank"] == str(loop.slow_rank), (loop, first)
            span = {
                "host": "save_metrics",
                "input": loop.loader.split(": ")[-1],
                "sync": ".item() in forward",
            }
            assert first["subject"] == span.get(cause, first["subject"]), (loop, first)
            # A cure takes away the healthy loop's share of its cause too.
            healthy_us = 300 if cause == "input" else 0
            errors.append(abs(float(first["saving_us"]) - true_us - healthy_us) / step_us)
            assert errors[-1] < 0.03, (loop, first, true_us)
    assert statistics.median(errors) < 0.01, errors


def two_faults():
    """Each saves what it would alone, though the other may hide it; and so do both together."""
    causes = [cause for cause in loops.FAULTS if cause not in ("sync", "launch")]
    for seed in range(5 * SEEDS):
        pair = random.Random(seed).sample(causes, 2)
        loop = loops.random_loop(seed, *pair)
        stream, step_us = read(loop), loops.step_us(loop)
        assert_sound(analysed(stream), loop)
        for cured in [pair[0]], [pair[1]], pair:
            true_us = step_us - loops.step_us(loop.without(*cured)) + 300 * ("input" in cured)
            found_us = saving_us(stream, *(f"--without={cause}" for cause in cured))
            assert abs(found_us - true_us) < 0.03 * step_us, (loop, cured, found_us, true_us)


def decoys():
    """A long wait that is hidden saves nothing, and a healthy loop blames no host."""
    for seed in range(SEEDS):
        healthy = replace(
            loops.random_loop(seed), layers=12, gemm=800, ranks=2, host_offsets=(), steps=12
        )
        assert not analysed(read(healthy))["diagnosis"], healthy
        for cause, length in ("host", 15000), ("communication", 400):
            loop = replace(healthy, faults={cause: length}, reads_loss=cause != "host")
            stream = read(loop)
            assert saving_us(stream, f"--without={cause}") < 0.02 * loops.step_us(loop), loop
            assert not analysed(stream)["diagnosis"], loop


def speed_ups():
    """Also where the host would then set the pace, and where a full queue holds it up."""
    for seed in range(3 * SEEDS):
        rng = random.Random(seed)
        loop = replace(
            loops.random_loop(seed), queue=rng.choice([16, 10**6]), reads_loss=rng.random() < 0.5
        )
        # With no wait, nothing shows how far off a device's clock is.
        loop = loop if loop.reads_loss else replace(loop, device_offset=0)
        stream, step_us = read(loop), loops.step_us(loop)
        assert saving_us(stream) == 0, loop
        for factor in 0.5, 2, 8:
            true_us = step_us - loops.step_us(replace(loop, gemm_speed_up=factor))
            found_us = saving_us(stream, f"--speed-up=name~gemm:{factor}")
            assert abs(found_us - true_us) < 0.03 * step_us, (loop, factor, found_us, true_us)


def damage():
    """Events that are lost, moved or stretched, and ranks that are missing, leave a sound path."""
    for seed in range(12 * SEEDS):
        rng = random.Random(seed)
        loop = replace(loops.random_loop(seed, *rng.sample(loops.FAULTS, 2)), layers=4, steps=4)
        share, reach = rng.choice([0.01, 0.1, 0.5]), rng.choice([5, 300, 30000])

        def mangle(events, rng=rng, share=share, reach=reach):
            for event in events:
                if "ts" in event and rng.random() < share:
                    event["ts"] += rng.uniform(-reach, reach)
                    event["dur"] = rng.choice([event["dur"], 0, rng.uniform(0, reach)])
            return [event for event in events if rng.random() > share / 2]

        files = loops.write(loop, ".", mangle)
        stream = run(["any2msgpack", *rng.sample(files, rng.randint(1, len(files)))])
        tables = analysed(stream)
        assert_sound(tables, seed)
        assert saving_us(stream) == 0, seed
        every = "--without=" + ",".join([*loops.FAULTS, "compute"])
        assert 0 <= saving_us(stream, every) <= float(tables["overview"][0]["step_us"]), seed


globals()[sys.argv[1]]()
