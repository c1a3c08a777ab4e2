"""Loads a log with stormlog, and does what one of our filters does. Prints the count of results.

Usage: peer_stormlog.py FILTER EVENTS.jsonl
"""

import sys
from types import SimpleNamespace

from stormlog.jax.analyzer import MemoryAnalyzer
from stormlog.telemetry import load_telemetry_events

events = load_telemetry_events(sys.argv[2])
usage = [event.allocator_allocated_bytes for event in events]
result = SimpleNamespace(memory_usage=usage, peak_memory_mb=max(usage) / 2**20)
analyzer = MemoryAnalyzer()
analyses = {
    "leakdetect": lambda: analyzer.detect_memory_leaks(result),
    "gapclassify": lambda: analyzer.analyze_memory_gaps(events),
    "collective-attr": lambda: analyzer.analyze_collective_attribution(events),
    "alloc-stats": lambda: [max(usage)],  # it has nothing like this, and so only loads
    "memscore": lambda: analyzer.score_optimization(result),
}
print(len(analyses[sys.argv[1]]()))
