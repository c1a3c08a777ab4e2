"""Profiles whose point is their HLO."""

import json

import wire
from synth import Module, Plane, Ref, gpu, hlo_stats, in_turn, metadata, run_once, space

TARGET, CONFIG, METADATA, DOT, WINDOW, CONVOLUTION, PRECISION = 28, 43, 7, 30, 15, 16, 51


def basics():
    m = Module().parameter("a", "f32[]").parameter("b", "f32[]")
    m.add("plus", "f32[]", "add", "a", "b").end("sum")
    m.parameter("all", "f32[10,100]").parameter("i", "s32[]")
    m.add("row", "f32[1,100]", "dynamic-slice", "all", "i", "i")
    m.add("e", "f32[1,100]", "exponential", "row").end("sliced")
    m.parameter("into", "f32[10,100]").parameter("new", "f32[1,100]").parameter("j", "s32[]")
    m.add("put", "f32[10,100]", "dynamic-update-slice", "into", "new", "j", "j").end("updated")
    m.parameter("x", "f32[10,100]").parameter("y", "f32[100,20]").parameter("n", "s32[]")
    m.add("zero", "f32[]", "constant")
    m.add("multiply", "f32[10,100]", "multiply", "x", "x")
    m.add("reduce", "f32[10]", "reduce", "x", "zero", calls=["sum"])
    m.add("dot", "f32[10,20]", "dot", "x", "y", fields={DOT: wire.message({1: 1, 2: 0})})
    m.add("copy", "f32[10,100]", "copy", "x")
    m.add("slice_fusion", "f32[1,100]", "fusion", "x", "n", calls=["sliced"])
    m.add("update_fusion", "f32[10,100]", "fusion", "x", "slice_fusion", "n", calls=["updated"])
    return run_once(m, "multiply", "reduce", "dot", "copy", "slice_fusion", "update_fusion")


def unknowns():
    m = Module().parameter("p", "f32[8]").add("inner", "f32[8]", "warp-drive", "p").end("fused")
    m.parameter("x", "f32[8]").parameter("odd", "future[8]")
    m.add("a_opcode", "f32[8]", "warp-drive", "x")
    m.add("b_type", "future[8]", "negate", "odd")
    m.add("c_custom", "f32[8]", "custom-call", "x", fields={TARGET: "mine"})
    m.add("d_fusion", "f32[8]", "fusion", "x", calls=["fused"])
    m.add("e_fine", "f32[8]", "negate", "x")
    return run_once(m, "a_opcode", "b_type", "c_custom", "d_fusion", "e_fine", "f_absent")


def _gemm_config(precision="DEFAULT"):
    dimensions = {
        "lhs_contracting_dimensions": ["1"],
        "rhs_contracting_dimensions": ["2"],
        "lhs_batch_dimensions": ["0"],
        "rhs_batch_dimensions": ["0"],
    }
    precisions = {"operand_precision": [precision, precision]}
    config = {"dot_dimension_numbers": dimensions, "precision_config": precisions}
    return json.dumps({"gemm_backend_config": config})


def gemms():
    """2 x (512 x 1024) times 2 x (1024 x 256), the first transposed."""
    m = Module()
    for name, dtype, config in (
        ("a_bf16", "bf16", {CONFIG: _gemm_config()}),
        ("b_f32", "f32", {99: wire.message({2: 0})}),
        ("c_exact", "f32", {CONFIG: _gemm_config("HIGHEST")}),
    ):
        m.parameter(name + "_x", f"{dtype}[2,1024,512]")
        m.parameter(name + "_y", f"{dtype}[2,256,1024]")
        result = [f"{dtype}[2,512,256]", "s8[4194304]"]
        fields = {TARGET: "__cublas$gemm"} | config
        m.add(name, result, "custom-call", name + "_x", name + "_y", fields=fields)
    return run_once(m, "a_bf16", "b_f32", "c_exact", fields={22: _gemm_config()})


def convolutions():
    """One dimension: batch 2, 3 features to 5, 8 places, 3 taps, padded by 1 on each side."""
    arrays = {"input": "f32[2,8,3]", "filter": "f32[3,3,5]", "output": "f32[2,8,5]"}
    fields = {
        WINDOW: wire.field(1, wire.message({1: 3, 2: 1, 3: 1, 4: 1, 5: 1, 6: 1})),
        CONVOLUTION: wire.message({3: 1, 4: 2, 6: 0, 7: 0, 8: 2, 9: 0, 10: 2, 11: 1, 12: 1}),
    }
    m = Module()
    for name, array in arrays.items():
        m.parameter(name, array)
    m.add("plain", arrays["output"], "convolution", "input", "filter", fields=fields)
    kinds = {
        "Forward": ("output", "input", "filter"),
        "BackwardInput": ("input", "output", "filter"),
        "BackwardFilter": ("filter", "input", "output"),
    }
    for name, (result, *operands) in kinds.items():
        own = fields | {TARGET: "__cudnn$conv" + name}
        m.add(name, [arrays[result], "u8[999]"], "custom-call", *operands, fields=own)
    return run_once(m, "plain", *kinds)


def _negate(elements):
    array = f"f32[{elements}]"
    return Module().parameter("x", array).add("negate.1", array, "negate", "x").proto()


def same_name():
    """Two programs with one name and the same instruction names; and a kernel with no id."""
    ids = [7, 2**63 + 5]
    kernels = [("k", hlo_stats("negate.1", program_id)) for program_id in ids]
    kernels += [("k", {"hlo_op": "negate.1", "hlo_module": name}) for name in ("jit_f", "jit_g")]
    modules = [("jit_f", ids[0], _negate(10)), ("jit_f", ids[1], _negate(20))]
    return space(metadata(*modules, ("jit_g", 9, _negate(30))), gpu(in_turn(kernels)))


def sources():
    m = Module().parameter("x", "f32[8]")
    own = wire.message({2: "jit(f)/neg", 3: "model.py", 4: 12})
    m.add("direct", "f32[8]", "negate", "x", fields={METADATA: own})
    m.add("framed", "f32[8]", "negate", "x", fields={METADATA: wire.message({15: 2})})
    frames = {
        1: ["outer.py", "inner.py"],
        3: [wire.message({1: 1, 3: 5}), wire.message({1: 2, 3: 34})],
        4: [wire.message({1: 1}), wire.message({1: 2, 2: 1})],
    }
    return run_once(m, "direct", "framed", fields={17: wire.message(frames)})


def command_buffer():
    m = Module().parameter("p", "f32[8]").add("n", "f32[8]", "negate", "p").end("fused")
    m.parameter("x", "f32[8]").add("loop_negate_fusion.5", "f32[8]", "fusion", "x", calls=["fused"])
    stats = hlo_stats("command_buffer_1") | {"name": Ref("jit(f)")}
    kernels = [("loop_negate_fusion_5", stats), ("sm90_xmma_gemm", stats)] * 2
    return space(gpu(in_turn(kernels)), metadata(("jit_f", 1, m.proto())))


def cpu_sort(company):
    m = Module().parameter("x", "f32[8]").add("sort.0", "f32[8]", "sort", "x")
    ops = ["sort.0", "sort.0"]
    if company == "beside":
        m.add("negate.1", "f32[8]", "negate", "x")
        ops.insert(1, "negate.1")
    events = in_turn([(op, hlo_stats(op) | {"device_ordinal": 0}) for op in ops * 3])
    return space(Plane("/host:CPU").line("worker", events), metadata(("jit_f", 1, m.proto())))


def proto(form):
    """An HloProto, or the module within it, that negates 100 numbers."""
    return _negate(100) if form == "whole" else wire.first(wire.parse(_negate(100)), 1)


def broken(how):
    m = Module().parameter("x", "f32[8]")
    if how == "operand":
        m.add("op", "f32[8]", "negate", "absent")
    elif how == "cycle":
        m.add("op", "f32[8]", "call", "x", calls=[1])
    elif how == "overflow":
        m.add("op", f"f32[{2**40},{2**40}]", "broadcast", "x")
    return run_once(m, "op")


def repeats(skipped="0"):
    """Four runs of three instructions, of which the second launches one kernel twice."""
    module = Module().parameter("x", "f32[1000]")
    for name, operand in ("first", "x"), ("second", "first"), ("third", "second"):
        module.add(name, "f32[1000]", "negate", operand)
    events = in_turn(["first", "second", "second", "third"] * 4)[int(skipped) :]
    return space(gpu(events), metadata(("jit_f", 1, module.proto())))
