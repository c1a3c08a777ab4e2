"""Holds leakdetect against seeded logs of known shape. Usage: leak_shapes.py COUNT [harsh]

The shapes are those of the corpus, at other sizes, periods, lengths and rates. Harsh logs also have
long, fractional or uneven periods, and more noise. At least 98% of the verdicts must be right.
"""

import collections
import math
import random
import sys
from pipes import table

GB = 1e9
IS_HARSH = "harsh" in sys.argv

# Each gives the floor, as a share of the growth, at a share t of the log; p is a random share.
SHAPES = {
    "flat": lambda t, p: 0,
    "sawtooth": lambda t, p: 0,
    "warmup": lambda t, p: 1 - math.exp(-t / (0.01 + 0.1 * p)),
    "one_step_up": lambda t, p: t > 0.15 + 0.7 * p,
    "shrinking": lambda t, p: 1 - t,
    "fast_leak": lambda t, p: 4 * t,
    "slow_leak": lambda t, p: t / 2,
    "sawtooth_leak": lambda t, p: t,
    "staircase_leak": lambda t, p: int(t * (5 + int(20 * p))) / (5 + int(20 * p)),
    "late_leak": lambda t, p: max(0, t - 0.4 - 0.35 * p) / (0.6 - 0.35 * p),
}
TOOTHLESS = {"flat", "fast_leak", "slow_leak"}


def make_log(rng, shape):
    count = int(200 * 50 ** rng.random())
    base, growth, tooth = rng.uniform(4, 30) * GB, rng.uniform(2, 9) * GB, rng.uniform(1, 8) * GB
    period, noise, unevenness = rng.randint(6, 40), rng.uniform(0, 0.03) * GB, 0
    if IS_HARSH:
        period = 4 * (count / 20) ** rng.random()
        noise, unevenness = rng.uniform(0, 0.08) * GB, rng.choice([0, 0, 0.3])
    interval, share, phase, length = 10 ** rng.uniform(-2, 2), rng.random(), rng.random(), period
    for i in range(count):
        level = base + growth * SHAPES[shape](i / count, share) + rng.gauss(0, noise)
        yield i * interval, level + (0 if shape in TOOTHLESS else tooth * phase)
        phase += 1 / length
        if phase > 1 - 1e-9:
            phase, length = max(phase - 1, 0), period * (1 + unevenness * rng.uniform(-1, 1))


def main():
    lines, count = ["device,time_s,used_bytes"], int(sys.argv[1])
    for shape in SHAPES:
        for seed in range(count):
            log = make_log(random.Random(f"{shape} {seed}"), shape)
            lines += (f"{shape} {seed},{time:.3f},{used:.0f}" for time, used in log)
    rows = table(["telemetry2msgpack"], ["leakdetect"], data="\n".join([*lines, ""]).encode())
    assert len(rows) == count * len(SHAPES)
    wrong = collections.defaultdict(list)
    for row in rows:
        shape, seed = row["series"].split()
        if row["verdict"] != ("leak" if "leak" in shape else "no_leak"):
            wrong[shape, row["verdict"]].append(f"{seed}:{row['samples']}:{row['period_s']}")
    misses = sum(map(len, wrong.values()))
    print(f"{len(rows) - misses} of {len(rows)} right", dict(wrong))
    assert misses <= 0.02 * len(rows)


main()
