"""The runs of an archive."""

from synth import US, gpu, hlo_stats, space


def steps(time_us):
    """Twenty steps of one op, with 10 us between them."""
    time_ps = int(time_us) * US
    events = [("k", i * (time_ps + 10 * US), time_ps, hlo_stats("op")) for i in range(20)]
    return space(gpu(events))
