"""Training runs as streams, written by profpipe-stream(5) alone."""

import msgpack
import synth

HEADER = {"type": "header", "format": "profpipe", "version": 1, "commands": ["runs"]}
NS_PER_US = 1000


class Run:
    """An op is "instruction", "instruction/kernel", or "/kernel" for one of no program."""

    def __init__(self, devices=1, marks=True):
        self.records = [HEADER, {"type": "source", "tick_ps": 1000}]
        self.devices, self.marks, self.ops, self.now, self.steps = devices, marks, {}, 0, 0
        for device in range(devices + 1):
            is_host = device == devices
            process = "/host:CPU" if is_host else f"/device:GPU:{device}"
            track = "python" if is_host else "Stream #1"
            self.records += [
                {"type": "process", "id": device, "pid": device, "name": process},
                {"type": "track", "id": device, "process": device, "tid": 1, "name": track},
            ]

    def op_id(self, name):
        if name not in self.ops:
            instruction, _, kernel = name.partition("/")
            hlo = {"hlo_op": instruction, "hlo_module": "jit_f", "program_id": 1}
            op = {"name": kernel or instruction, "attributes": hlo if instruction else {}}
            self.ops[name] = len(self.ops)
            self.records.append({"type": "op", "id": self.ops[name]} | op)
        return self.ops[name]

    def work(self, kernels):
        """Each (op, microseconds) in turn, on every device. An op of None is idle time."""
        for name, time_us in kernels:
            ticks = round(time_us * NS_PER_US)
            if name:
                op = self.op_id(name)
                self.records += [[device, op, self.now, ticks] for device in range(self.devices)]
            self.now += ticks

    def step(self, kernels):
        start = self.now
        self.work(kernels)
        if self.marks:
            op = self.op_id(f"/ProfilerStep#{self.steps}")
            self.records.append([self.devices, op, start, self.now - start])
        self.steps += 1

    def end(self, **fields):
        return b"".join(map(msgpack.Packer().pack, [*self.records, {"type": "end"} | fields]))


def steps(formula, count="10", devices="1", marks="marks"):
    """`formula` gives the (op, microseconds) of step i."""
    run = Run(int(devices), marks == "marks")
    for i in range(int(count)):
        run.step(eval(formula, {"i": i}))
    return run.end()


def between():
    """Of 1 ms before the steps, 20 us between them and 1 ms after, only the 20 us are theirs."""
    run = Run()
    launches = []

    def launch(name, time_us):
        launches.append([1, run.op_id("/launch"), run.now + 1, 0, len(launches)])
        run.work([(None, 1), (name, time_us), (None, 1)])
        run.records[-1].append(len(launches) - 1)

    launch("/before", 1000)
    for i in range(10):
        start = run.now
        launch("a", 100)
        run.records.append([1, run.op_id(f"/ProfilerStep#{i}"), start, run.now - start])
        launch(*(("/between", 20) if i < 9 else ("/after", 1000)))
    run.records += launches
    return run.end()


def with_host_op():
    """Each step has 100 us on a GPU, and an op of XLA's on the CPU."""
    run = Run()
    hlo = {"hlo_op": "add", "hlo_module": "jit_g", "device_ordinal": 0}
    run.records.append({"type": "op", "id": 99, "name": "add", "attributes": hlo})
    for _ in range(10):
        run.records.append([1, 99, run.now + 1, NS_PER_US])
        run.step([("a", 100)])
    return run.end()


def lossy():
    run = Run()
    for _ in range(10):
        run.step([("a", 100)])
    return run.end(events=20, lost=7, incomplete=True)


def program(*ops):
    """Ten runs of a module. Each op is "name opcode scope elements microseconds"."""
    ops = [op.split() for op in ops]
    module = synth.Module()
    for name, opcode, scope, elements, _ in ops:
        shape = f"f32[{elements.replace('x', ',')}]"
        module.parameter(f"{name}_input", shape)
        metadata = synth.wire.message({2: scope})
        module.add(name, shape, opcode, f"{name}_input", fields={7: metadata})
    events, now = [], 0
    for name, *_, time_us in ops * 10:
        events.append((name.replace(".", "_"), now, int(time_us) * synth.US, synth.hlo_stats(name)))
        now += int(time_us) * synth.US
    return synth.space(synth.gpu(events), synth.metadata(("jit_f", 1, module.proto())))


def old_summary(fault=""):
    """As the manual specifies it, with columns out of order and one that is unknown."""
    totals = {"peak_bytes": None, "later": 1, "steps": 10, "step_us": 100, "device_us": 100}
    totals |= {"exposed_comm_us": 0, "idle_us": 0}
    op = {"op": "a", "module": "jit_f", "stem": "a", "scope": None, "opcode": None, "shapes": None}
    op |= {"kernels": "a", "calls": 10, "median_us": 100, "samples": [100] * 10}
    op |= {"calls_per_step": 1, "calls_deviation": 0, "per_step_us": 100}
    figures = [
        {"metric": metric, "basis": "host_annotation", "samples": [100] * 10}
        for metric in ("step_us", "device_us", "later_us")
    ]
    tables = {"run_ops": [op], "run_figures": figures, "run_totals": [totals]}
    exec(fault, {"op": op, "tables": tables})
    records = [HEADER]
    for name, rows in tables.items():
        records.append({"type": "table", "table": name, "columns": list(rows[0])})
        records += [{"type": "row", "table": name, "cells": list(row.values())} for row in rows]
        records.append({"type": "table_end", "table": name, "rows": len(rows)})
    return b"".join(map(msgpack.packb, [*records, {"type": "end"}]))
