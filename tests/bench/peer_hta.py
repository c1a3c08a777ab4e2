"""HolisticTraceAnalysis's temporal breakdown of the traces in a directory."""

import sys

from hta.trace_analysis import TraceAnalysis

if __name__ == "__main__":
    print(TraceAnalysis(trace_dir=sys.argv[1]).get_temporal_breakdown(visualize=False).to_csv())
