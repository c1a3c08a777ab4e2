"""The count and time of each name, from JSON Lines of events."""

import sys

import pandas

events = pandas.read_json(sys.stdin, lines=True)
events.groupby("name")["dur_us"].agg(count="count", time_us="sum").to_csv(sys.stdout)
