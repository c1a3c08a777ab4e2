"""xprof's kernel stats, as JSON."""

import os
import sys

from xprof.convert import raw_to_tool_data

data, _ = raw_to_tool_data.xspace_to_tool_data(
    [os.path.abspath(sys.argv[1])], "kernel_stats", {"use_saved_result": False}
)
if not data:
    sys.exit("xprof gave no kernel stats")
sys.stdout.buffer.write(data if isinstance(data, bytes) else data.encode())
