"""What Nsight Systems and rocprofv3 write. Times are nanoseconds."""

import json
import sqlite3
from contextlib import closing

PID, THREAD = 77 << 24, 77 << 24 | 78
KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"


class _Export:
    def __init__(self):
        self.strings = {}
        self.tables = {
            "TARGET_INFO_SYSTEM_ENV": [{"name": "Environment", "value": "API_KEY=secret"}],
            "TARGET_INFO_GPU": [{"id": 0, "name": "NVIDIA H100 80GB HBM3", "cuDevice": 0}],
        }
        self.string("API_KEY=secret")

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def add(self, table, **row):
        self.tables.setdefault(table, []).append(row)

    def range(self, text, start, end):
        self.add("NVTX_EVENTS", start=start, end=end, eventType=59, globalTid=THREAD, text=text)

    def launch(self, name, at, start, end):
        link = len(self.tables.get(KERNELS, [])) + 1
        call = self.string("cudaLaunchKernel_v7000")
        self.add(
            "CUPTI_ACTIVITY_KIND_RUNTIME",
            start=at,
            end=at + 5000,
            globalTid=THREAD,
            correlationId=link,
            nameId=call,
        )
        self.add(
            KERNELS,
            start=start,
            end=end,
            deviceId=0,
            streamId=7,
            correlationId=link,
            globalPid=PID,
            demangledName=self.string(name),
        )

    def data(self, *statements):
        self.tables["StringIds"] = [{"id": i, "value": text} for text, i in self.strings.items()]
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("pragma page_size = 512")
            for table, rows in self.tables.items():
                columns = ", ".join(
                    f'"{name}"' + " integer primary key" * (name == "id") for name in rows[0]
                )
                database.execute(f"create table {table} ({columns})")
                marks = ", ".join("?" * len(rows[0]))
                database.executemany(
                    f"insert into {table} values ({marks})", [list(row.values()) for row in rows]
                )
            for statement in statements:
                database.execute(statement)
            database.commit()
            return database.serialize()


def _loop():
    """Six steps of 1 ms: 600 us of saving on the host, and then a product of 300 us."""
    export = _Export()
    for step in range(6):
        at = (step + 1) * 1_000_000
        export.range(f"iteration {step}", at, at + 1_000_000)
        export.range(f"save {step}", at, at + 600_000)
        export.range(
            f"aten::mm, seq = {step}, op_id = {step}, sizes = [[512, 256], [256, 128]]",
            at + 600_000,
            at + 620_000,
        )
        export.launch("sm90_xmma_gemm_bf16bf16_bf16f32", at + 610_000, at + 620_000, at + 920_000)
        export.add(
            "CUPTI_ACTIVITY_KIND_RUNTIME",
            start=at + 620_000,
            end=at + 925_000,
            globalTid=THREAD,
            correlationId=100 + step,
            nameId=export.string("cudaDeviceSynchronize_v3020"),
        )
    return export


def loop():
    return _loop().data()


def xla():
    export = _Export()
    export.range("XlaModule:#hlo_module=jit_f,program_id=3#", 1000, 90_000)
    export.range("Thunk:#name=jit(f)/a,b,hlo_op=dot.1#", 2000, 20_000)
    export.launch("gemm", 3000, 10_000, 50_000)
    return export.data()


def no_work():
    export = _Export()
    export.range("setup", 0, 1000)
    return export.data()


def endless():
    """The kernels are a view that never ends."""
    view = "with recursive n(i) as (select 1 union all select i + 1 from n) select k.* from n, k"
    return _loop().data(
        f"alter table {KERNELS} rename to k", f"create view {KERNELS} as {view} where i < 0"
    )


def foreign():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table people (name)")
        return database.serialize()


BOOT = 9_000_000_000_000_001  # which a double cannot hold


def kernel_trace():
    header = "Kind,Agent_Id,Queue_Id,Thread_Id,Kernel_Name,Correlation_Id,"
    header += "Start_Timestamp,End_Timestamp,Workgroup_Size_X,"
    header += "Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z"
    rows = [
        f'KERNEL_DISPATCH,"Agent 2",1,9,"add(float*, int)",{i},{BOOT + 9000 * i},'
        f"{BOOT + 9000 * i + 2001},256,1,1,1024,1,1"
        for i in range(1, 9)
    ]
    return "\n".join([header, *rows, ""]).encode()


def api_trace():
    header = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp"
    rows = [
        f"HIP_RUNTIME_API,hipLaunchKernel,9,9,{i},{BOOT + 9000 * i - 3000},{BOOT + 9000 * i - 2000}"
        for i in range(1, 9)
    ]
    return "\n".join([header, *rows, ""]).encode()


def results():
    size = {"x": 256, "y": 1, "z": 1}
    info = {
        "agent_id": {"handle": 5},
        "queue_id": {"handle": 1},
        "kernel_id": 4,
        "workgroup_size": size,
        "grid_size": size,
    }
    dispatch = {
        "thread_id": 9,
        "correlation_id": {"internal": 1},
        "start_timestamp": BOOT,
        "end_timestamp": BOOT + 2001,
        "dispatch_info": info,
    }
    process = {
        "metadata": {"pid": 9},
        "agents": [
            {"id": {"handle": 5}, "type": 2, "gpu_index": 0, "product_name": "AMD Instinct MI300X"}
        ],
        "kernel_symbols": [{"kernel_id": 4, "formatted_kernel_name": "add(float*, int)"}],
        "buffer_records": {"kernel_dispatch": [dispatch]},
    }
    return json.dumps({"rocprofiler-sdk-tool": [process]}).encode()
