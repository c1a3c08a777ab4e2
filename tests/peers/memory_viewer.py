"""Holds each program's peak against xprof's memory viewer. Usage: memory_viewer.py CORPUS"""

import json
import math
import shutil
import sys
import tempfile
from pathlib import Path
from pipes import profiles, table

from xprof.convert import raw_to_tool_data

compared = 0
for profile in profiles(Path(sys.argv[1])):
    rows = table(["xplane2msgpack", profile], ["alloc-stats"], name="program_memory")
    with tempfile.TemporaryDirectory() as directory:
        paths = [shutil.copy(profile, f"{directory}/host.xplane.pb")]
        raw_to_tool_data.xspace_to_tool_names(paths)
        for row in rows:
            options = {"module_name": f"{row['module']}({row['program_id']})", "memory_space": "0"}
            view, _ = raw_to_tool_data.xspace_to_tool_data(paths, "memory_viewer", options)
            peak = json.loads(view)["peakHeapMib"] * 2**20
            assert math.isclose(int(row["peak_bytes"]), peak, rel_tol=1e-3), (profile, row, peak)
            compared += 1
assert compared
print(f"ok xprof's memory viewer: {compared} programs")
