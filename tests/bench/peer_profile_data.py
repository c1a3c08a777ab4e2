"""What a JAX user would write: device time per instruction, with jax.profiler.ProfileData."""

import sys
from collections import Counter

from jax.profiler import ProfileData

times = Counter()
for plane in ProfileData.from_file(sys.argv[1]).planes:
    if not plane.name.startswith("/device:GPU"):
        continue
    for line in plane.lines:
        if not line.name.startswith("Stream"):
            continue
        for event in line.events:
            stats = dict(event.stats)
            times[stats.get("program_id"), stats.get("hlo_op", event.name)] += event.duration_ns
for (program_id, op), time_ns in times.most_common():
    print(f"{program_id},{op},{time_ns / 1000:.3f}")
