"""Holds the costs of PyTorch's ops against PyTorch itself, on seeded random shapes.

Each op runs on meta tensors under the real profiler, and its event is given a kernel. FLOPs are
torch.utils.flop_counter's. Bytes are those of the tensors that went in, and of those that came out.
"""

import itertools
import json
import math
import random
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from pipes import table

import torch
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import flop_registry

ROUNDS = 12
aten = torch.ops.aten
F8, F16, BF16, F32, LONG = torch.float8_e4m3fn, torch.half, torch.bfloat16, torch.float, torch.long
FLOATS = {F16: "c10::Half", BF16: "c10::BFloat16", F32: "float", torch.double: "double"}
TYPES = [*FLOATS, torch.bool, torch.uint8, torch.int8, torch.int32, LONG]
MASKS = [list(mask) for mask in itertools.product([False, True], repeat=3) if any(mask)]
rng = random.Random(16)
pick = rng.choice


@dataclass
class Case:
    name: str
    args: tuple
    options: dict
    unread: tuple  # the slots that it does not need
    results: int | None  # how many of its outputs are more than saved statistics
    more: int  # the bytes that it touches in tensors that it needs only part of
    flops: int | None


def case(name, *args, unread=(), results=None, more=0, flops=None, **options):
    return Case(name, args, options, unread, results, more, flops)


def new(*shape, dtype=F32):
    return torch.empty(shape, dtype=dtype, device="meta")


def sizes(count, least=2, most=9):
    return [rng.randint(least, most) for _ in range(count)]


def flip():
    return pick([False, True])


def operand(shape, dtype):
    """One that broadcasts to the shape, or is already expanded to it."""
    small = new(
        *[pick([1, size, size]) for size in shape[rng.randrange(len(shape)) :]], dtype=dtype
    )
    return pick([small, small, small.expand(shape)])


def size_of(tensor):
    return tensor.numel() * tensor.element_size()


def distinct_size_of(tensor):
    return math.prod(itertools.compress(tensor.shape, tensor.stride())) * tensor.element_size()


def counted(name, *args, out=None):
    return flop_registry[getattr(aten, name)](*args, out_val=out)


def products():
    (batch, m, n, k), dtype = [16 * size for size in sizes(4)], pick([F16, BF16])
    for name, biased, lead in ("mm", "addmm", []), ("bmm", "baddbmm", [batch]):
        a, b = new(*lead, m, k, dtype=dtype), new(*lead, n, k, dtype=dtype).mT
        bias, flops = operand([*lead, m, n], dtype), counted(name, a, b)
        yield case(name, a, b, flops=flops)
        yield case(name, a, b, out=new(*lead, m, n, dtype=dtype), flops=flops)
        yield case(name, a, b, F32, flops=flops)
        yield case(biased, bias, a, b, flops=flops)
        yield case(biased, bias, a, b, out=new(*lead, m, n, dtype=dtype), flops=flops)
        yield case(biased, bias, a, b, beta=0, unread=[0], flops=flops)
        # On meta tensors, baddbmm fails if it is given a type.
        if not lead:
            yield case(biased, bias, a, b, F32, flops=flops)
            yield case(biased, bias, a, b, F32, beta=0, unread=[0], flops=flops)
    a, b = new(m, k, dtype=F8), new(n, k, dtype=F8).t()
    scales = pick([(new(), new()), (new(m, 1), new(1, n))])
    bias, flops = pick([None, new(n, dtype=BF16)]), counted("mm", a, b)
    yield case("_scaled_mm", a, b, *scales, bias, None, pick([None, BF16]), flops=flops)
    yield case("_int_mm", a.to(torch.int8), b.to(torch.int8), flops=flops)
    yield case("addmv", new(m), new(m, k), new(k), flops=flops // n)
    yield case("dot", new(k), new(k), flops=flops // n // m)


def convolutions():
    for rank, transposed in itertools.product([1, 2, 3], [False, True]):
        groups, (batch, ins, outs), dtype = pick([1, 2, 3]), sizes(3, 1, 4), pick([BF16, F32])
        stride, padding, dilation = sizes(rank, 1, 3), sizes(rank, 0, 2), sizes(rank, 1, 2)
        extra = [rng.randrange(step) * transposed for step in stride]
        image = new(batch, groups * ins, *sizes(rank, 8, 20), dtype=dtype)
        channels = (groups * ins, outs) if transposed else (groups * outs, ins)
        weight = new(*channels, *sizes(rank, 1, 4), dtype=dtype)
        window = stride, padding, dilation, transposed, extra, groups
        forward = image, weight, pick([None, new(groups * outs, dtype=dtype)]), *window
        out = aten.convolution(*forward)
        yield case("convolution", *forward, flops=counted("convolution", *forward, out=out))
        for mask in MASKS:
            backward = out, image, weight, [groups * outs], *window
            of_input, of_weight = (
                counted("convolution_backward", *backward, one, out=(image, weight, None))
                for one in ([mask[0], False, False], [False, mask[1], False])
            )
            # Its weight gradient ignores groups.
            flops = of_input + of_weight // groups
            unread = [1] * (not mask[1]) + [2] * (not mask[0])
            yield case("convolution_backward", *backward, mask, unread=unread, flops=flops)


def attention():
    (batch, kv_heads), group, causal = sizes(2, 1, 4), pick([1, 1, 2, 4]), flip()
    q_length, kv_length, size = (32 * size for size in sizes(3, 1, 6))
    kv_length = q_length if causal else kv_length
    q = new(batch, kv_heads * group, q_length, size, dtype=BF16)
    k = new(batch, kv_heads, kv_length, size, dtype=BF16)
    lse, seed, lengths = new(*q.shape[:3]), new(dtype=LONG), (q_length, kv_length)
    bias = new(batch, 1, *lengths, dtype=BF16).expand(*q.shape[:3], -1)
    bias = pick([None, bias])
    learns = bias is not None and flip()
    sdpa, inputs, saved = "_scaled_dot_product_", (q, k, k), (q, lse)

    # It does not halve causal attention, and it misreads the layout of the inner ops.
    flops = counted(sdpa + "flash_attention", *inputs) // (1 + causal)
    ahead = {"results": 1, "flops": flops}
    flops = counted(sdpa + "flash_attention_backward", q, *inputs) // (1 + causal)
    back = {"results": 3 + learns, "flops": flops}
    middle, inner = (None, None, *lengths, 0.0, causal), [x.transpose(1, 2) for x in inputs]
    for kind, rest in {
        "flash": (0.0, causal),
        "efficient": (bias, True, 0.0, causal),
        "cudnn": (bias, True, 0.0, causal),
    }.items():
        yield case(f"{sdpa}{kind}_attention", *inputs, *rest, **ahead)
    for kind, rest in {
        "flash": (*saved, *middle, seed, seed),
        "efficient": (bias, *saved, seed, seed, 0.0, [True, True, True, learns], causal),
        "cudnn": (*saved, seed, seed, bias, *middle),
    }.items():
        # The efficient one returns the gradients of keys with as many heads as the queries have.
        if kind != "efficient" or group == 1:
            yield case(f"{sdpa}{kind}_attention_backward", q, *inputs, *rest, **back)
    narrow = [x.to(F8) for x in inputs]
    yield case(sdpa + "flash_attention.quantized", *narrow, *[new()] * 3, 0.0, causal, **ahead)
    yield case("_flash_attention_forward", *inner, *middle, False, **ahead)
    out, kind = inner[0], int(causal)
    yield case("_flash_attention_backward", out, *inner, out, lse, *middle, seed, seed, **back)
    yield case("_efficient_attention_forward", *inner, bias, *middle[:5], kind, **ahead)
    rest = bias, out, *middle[:4], lse, 0.0, seed, seed, kind, learns
    yield case("_efficient_attention_backward", out, *inner, *rest, **back)

    packed, bounds = [x.flatten(0, 1) for x in inner], new(batch + 1, dtype=torch.int32)
    rest = bounds, bounds, *lengths, 0.0
    yield case("_flash_attention_forward", *packed, *rest, causal, False, unread=[3, 4], **ahead)
    packed = [x[None] for x in packed]
    yield case("_efficient_attention_forward", *packed, None, *rest, kind, unread=[4, 5], **ahead)


def elementwise():
    shape, real = sizes(rng.randint(1, 4)), pick([*FLOATS])
    whole, mask = new(*shape, dtype=real), operand(shape, torch.bool)
    x, y, z = (operand(shape, real) for _ in range(3))
    a, b, count = operand(shape, pick(TYPES)), operand(shape, pick(TYPES)), operand(shape, LONG)
    for name in "add", "mul", "div", "maximum", "eq", "logical_and", "atan2":
        yield case(name, a, b)
    for name in "add.Tensor", "mul.Tensor", "div.Tensor", "lt.Scalar":
        yield case(name, a, pick([2, 0.5]))
    for name in "exp", "sigmoid", "rsqrt", "logical_not":
        yield case(name, a)
    for name in "gelu", "silu", "relu", "neg":
        yield case(name, x)
    for name in "add_", "mul_", "div_":
        yield case(name, whole, a)
    yield case("mul", a, new(dtype=pick([F16, F32, LONG])))
    yield case("add", x, y, out=new(*torch.broadcast_shapes(x.shape, y.shape), dtype=F32))
    yield case("div", count, count, rounding_mode="floor")
    yield case("__lshift__", count, new(*shape, dtype=LONG))
    yield case("pow", count, pick([2, 0.5]))
    yield case("where", mask, a, b)
    yield case("clamp", x, pick([None, y]), z)
    yield case("addcmul", x, y, z, value=0.5)
    yield case("lerp_", whole, y, pick([0.5, z]))
    yield case("masked_fill", whole, mask, pick([1.0, new()]))
    yield case("native_dropout", whole, 0.1, True)
    yield case("threshold_backward", whole, whole, 0)
    yield case("elu_backward", whole, 1, 1, 1, False, whole)
    yield case("copy_", whole, a, unread=[0])
    yield case("fill_", whole, 1, unread=[0])
    yield case("bernoulli_", whole, pick([0.5, x]), unread=[0])


def reductions():
    shape, real = sizes(rng.randint(2, 4)), pick([*FLOATS])
    x, a = new(*shape, dtype=real), operand(shape, pick(TYPES)).expand(shape)
    dims = [dim - pick([0, len(shape)]) for dim in rng.sample(range(len(shape)), pick([1, 2]))]
    yield case("sum", a, pick([dims, None]), flip(), dtype=pick([None, F32]))
    yield case("mean", x, dims, flip(), dtype=pick([None, F32]))
    yield case("var.correction", x, dims, keepdim=flip())
    yield case("linalg_vector_norm", x, 2, pick([dims, None]))
    yield case("amax", a, dims)
    yield case("argmax", x, pick([dims[0], None]))
    for name in "max", "all", "prod":
        yield case(name, x, *pick([[], dims[:1]]))
    yield case("cumsum", a, dims[0], dtype=pick([None, F32]))
    yield case("_softmax", x.half(), dims[0], flip())
    yield case("_log_softmax_backward_data", x.float(), x.float(), dims[0], pick([F16, F32]))


def norms():
    (batch, groups, each, side), mask = sizes(4), pick(MASKS)
    x, channel = new(batch, groups * each, side, dtype=BF16), new(groups * each, dtype=BF16)
    weight, row, group = new(side, dtype=BF16), new(*x.shape[:2], 1), new(batch, groups)
    stat, extent = channel.float(), (*x.shape, groups)
    yield case("native_layer_norm", x, [side], weight, pick([None, weight]), 1e-5, results=1)
    yield case("native_layer_norm_backward", x, x, [side], row, row, weight, weight, mask)
    yield case("_fused_rms_norm", x, [side], weight, 1e-5, results=1)
    yield case("_fused_rms_norm_backward", x, x, [side], row, weight, mask[:2])
    yield case("native_group_norm", x, channel, channel, *extent, 1e-5, results=1)
    yield case(
        "native_group_norm_backward", x.float(), x.float(), group, group, stat, *extent, mask
    )
    yield case("native_batch_norm", x, *[stat] * 4, flip(), 0.1, 1e-5, results=1)
    yield case("native_batch_norm_backward", x, x, *[stat] * 5, True, 1e-5, mask)


def pooling():
    for rank in 2, 3:
        x, size = new(*sizes(2), *sizes(rank, 9, 20), dtype=BF16), sizes(rank, 1, 8)
        window = sizes(rank, 2, 4), pick([[], sizes(rank, 1, 3)]), sizes(rank, 0, 1)
        name, rest = f"max_pool{rank}d_with_indices", (*window, sizes(rank, 1, 2), flip())
        out, indices = getattr(aten, name)(x, *rest)
        yield case(name, x, *rest)
        yield case(name + "_backward", out, x, *rest, indices, unread=[1])
        name, rest = f"avg_pool{rank}d", (*window, flip(), True, None)
        yield case(name, x, *rest)
        yield case(name + "_backward", getattr(aten, name)(x, *rest), x, *rest, unread=[1])
        yield case(f"_adaptive_avg_pool{rank}d", x, size)
    x, size = new(*sizes(4)), sizes(2, 9, 20)
    large = new(*x.shape[:2], *size)
    yield case("adaptive_max_pool2d", large, x.shape[2:])
    yield case("upsample_nearest2d", large, x.shape[2:], unread=[0], more=size_of(x))
    for name, rest in ("nearest", []), ("bilinear", [False]), ("bicubic", [False]):
        yield case(f"upsample_{name}2d", x, size, *rest)
        yield case(f"upsample_{name}2d_backward", large, size, x.shape, *rest)


def lookups():
    (count, width, bags), dtype = sizes(3), pick([BF16, F32])
    rows, indices = new(100, width, dtype=dtype), new(count, dtype=LONG)
    picked, places = new(count, width, dtype=dtype), new(count, width, dtype=LONG)
    part = {"unread": [0], "more": size_of(picked)}
    yield case("embedding", rows, indices, **part)
    yield case("index_select", rows.t(), 1, indices, **part)
    yield case("gather", rows, 0, places, **part)
    rest = new(bags, dtype=LONG), False, 0, False, pick([None, new(count, dtype=dtype)]), flip()
    yield case("_embedding_bag", rows, indices, *rest, results=1, **part)
    yield case("scatter_", rows, 0, places, picked, results=0, **part)
    yield case("index_copy_", rows, 0, indices, picked, results=0, **part)
    yield case(
        "embedding_dense_backward", picked, indices, 100, -1, False, results=0, more=size_of(picked)
    )
    part["more"] *= 2
    yield case("index_add_", rows, 0, indices, picked, results=0, **part)
    loss = picked, indices, pick([None, new(width, dtype=dtype)]), pick([0, 1, 2]), -100
    out, total = aten.nll_loss_forward(*loss)
    labelled = size_of(picked[:, 0])
    yield case("nll_loss_forward", *loss, unread=[0], results=1, more=labelled)
    yield case("nll_loss_backward", out, *loss, total, unread=[1], results=0, more=labelled)


def lists():
    dtype, count = pick([*FLOATS]), rng.randint(1, 30)
    x = [new(*sizes(rng.randint(1, 3)), dtype=dtype) for _ in range(count)]
    steps, width, largest = [new() for _ in x], rng.randint(2, 9), pick([[], x])
    yield case("cat", [operand([size, width], dtype).expand(size, width) for size in sizes(3)])
    yield case("_foreach_sqrt", x)
    yield case("_foreach_add", x, x, alpha=0.5)
    yield case("_foreach_norm", x, results=0)
    # The ops in place return nothing.
    once = sum(map(size_of, x))
    yield case("_foreach_zero_", x, unread=[0], more=once)
    yield case("_foreach_mul_", x, pick([0.5, new(), [0.5] * count, x]), more=once)
    yield case("_foreach_lerp_", x, x, 0.1, more=once)
    yield case("_foreach_addcdiv_", x, x, x, [0.5] * count, more=once)
    adam = {"lr": 0.1, "beta1": 0.9, "beta2": 0.9, "weight_decay": 0.0, "eps": 1e-8}
    adam |= {"amsgrad": bool(largest), "maximize": False, "more": once * (3 + bool(largest))}
    for name in "_fused_adam_", "_fused_adamw_":
        yield case(name, x, x, x, x, largest, steps, **adam)


FAMILIES = (
    products,
    convolutions,
    attention,
    elementwise,
    reductions,
    norms,
    pooling,
    lookups,
    lists,
)


def tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def call(one):
    """The bytes of a case, by what PyTorch returns for it."""
    name, _, overload = one.name.partition(".")
    op = getattr(aten, name)
    outputs = (getattr(op, overload) if overload else op)(*one.args, **one.options)
    # On meta tensors, some return gradients that the mask did not ask for.
    if name.endswith(("convolution_backward", "norm_backward")):
        outputs = list(itertools.compress(outputs, one.args[-1]))
    inputs = tensors([arg for slot, arg in enumerate(one.args) if slot not in one.unread])
    read = sum(distinct_size_of(x) for x in inputs if x.dim())
    return read + sum(map(size_of, tensors(outputs)[: one.results])) + one.more


def kernel_name(one):
    """Only this shows the type of a list's elements."""
    first = tensors(one.args)[0]
    if one.name == "cat":
        return f"CatArrayBatchedCopy<OpaqueType<{first.element_size()}u>, unsigned int, 2, 64, 64>"
    functor = f"BinaryOpListAlphaFunctor<{FLOATS.get(first.dtype)}, 2, 2, 0>"
    return f"multi_tensor_apply_kernel<TensorListMetadata<2>, {functor} >"


def record(cases):
    """The bytes of each case, and the event of its outermost op."""
    with torch.profiler.profile(record_shapes=True) as profile:
        answers = [call(one) for one in cases]
    with tempfile.TemporaryDirectory() as directory:
        profile.export_chrome_trace(f"{directory}/trace.json")
        events = json.loads(Path(directory, "trace.json").read_text())["traceEvents"]
    ops, end = [], 0
    for op in sorted((e for e in events if e.get("cat") == "cpu_op"), key=lambda e: e["ts"]):
        if op["ts"] >= end:
            ops.append(op)
            end = op["ts"] + op["dur"]
    return answers, ops


def cost_of(one, op):
    place = {"ph": "X", "pid": 1, "tid": 1, "ts": 100, "dur": 50}
    launch = {**place, "ts": 110, "dur": 5, "args": {"correlation": 1}}
    events = [
        {**op, **place},
        {**launch, "cat": "cuda_runtime", "name": "cudaLaunchKernel"},
        {**launch, "cat": "kernel", "name": kernel_name(one), "pid": 0, "tid": 7},
    ]
    (row,) = table(["trace2msgpack"], ["roofline"], data=json.dumps(events).encode())
    return row


def main():
    cases = [one for _ in range(ROUNDS) for family in FAMILIES for one in family()]
    faults = 0
    for one, size, op in zip(cases, *record(cases), strict=True):
        assert op["name"] == "aten::" + one.name.partition(".")[0], (op, one.name)
        row = cost_of(one, op)
        if row["bytes"] != str(size) or (one.flops is not None and row["flops"] != str(one.flops)):
            faults += 1
            ours = [row[key] for key in ("op", "shapes", "arguments", "flops", "bytes", "note")]
            print(*ours, f"but PyTorch has {one.flops} FLOPs and {size} bytes", file=sys.stderr)
    print(f"flop_counter: {len(cases) - faults} of {len(cases)} calls agree")
    sys.exit(faults > 0)


main()
