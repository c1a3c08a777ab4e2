"""HolisticTraceAnalysis's critical path through the three steps of the trace in a directory."""

import sys

from hta.trace_analysis import TraceAnalysis

if __name__ == "__main__":
    analysis = TraceAnalysis(trace_dir=sys.argv[1], include_last_profiler_step=True)
    graph, is_found = analysis.critical_path_analysis(
        rank=0, annotation="ProfilerStep", instance_id=(0, 2)
    )
    assert is_found
    print(graph.get_critical_path_breakdown().to_csv())
