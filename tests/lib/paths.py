"""What holds of every critical path."""

from itertools import pairwise
from pipes import all_tables, parse_csv, run


def analysed(stream):
    tables = all_tables(run(["diagnose"], ["critical-path"], data=stream))
    return {name: parse_csv(text) for name, text in tables.items()}


def assert_sound(tables, context):
    """The path covers the window with no hole and no overlap, and the budget is its sum."""
    (overview,) = tables["overview"]
    step_us, steps = float(overview["step_us"]), int(overview["steps"])
    path = [(float(row["start_us"]), float(row["time_us"])) for row in tables["critical_path"]]
    assert all(length >= 0 for _, length in path), context
    assert all(
        abs(start + length - after) < 0.01 for (start, length), (after, _) in pairwise(path)
    ), context
    for row in tables["budget"]:
        own = [
            float(part["time_us"])
            for part in tables["critical_path"]
            if part["cause"] == row["cause"]
        ]
        assert abs(sum(own) / steps - float(row["time_us"])) < 0.001 * (len(own) + 1), context
    for name in "budget", "critical_ops":
        assert abs(sum(float(row["time_us"]) for row in tables[name]) - step_us) < 0.001 * (
            len(tables[name]) + 1
        ), context
    assert all(0 < float(row["saving_us"] or step_us) <= step_us for row in tables["diagnosis"]), (
        context
    )
