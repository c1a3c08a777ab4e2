"""Lowers seeded random shapes with JAX, and holds our costs against XLA's cost analysis."""

import random
from pipes import run, table

import jax
import jax.numpy as jnp
from jax import lax
from jaxlib import _jax

ROUNDS = 12
dice = random.Random(7)


def sizes(rank, most=24):
    return tuple(dice.randint(2, most) for _ in range(rank))


def array(shape, dtype=None):
    return jax.ShapeDtypeStruct(shape, dtype or jnp.float32)


def elementwise():
    x = array(sizes(dice.randint(1, 4)), dice.choice([jnp.float32, jnp.bfloat16, jnp.float16]))
    return lambda a, b: jnp.where(a > b, jnp.exp(a) * b, jnp.tanh(b)), x, x


def dot():
    b, m, n, k, j = sizes(5)
    return lambda x, y: jnp.einsum("kbmj,njbk->bmn", x, y), array((k, b, m, j)), array((n, j, b, k))


def convolution():
    rank, groups = dice.randint(1, 3), dice.randint(1, 3)
    options = {
        "window_strides": [dice.randint(1, 3) for _ in range(rank)],
        "padding": [(dice.randint(-1, 3), dice.randint(0, 3)) for _ in range(rank)],
        "lhs_dilation": [dice.randint(1, 2) for _ in range(rank)],
        "rhs_dilation": [dice.randint(1, 2) for _ in range(rank)],
        "feature_group_count": groups,
    }
    image = array((2, 3 * groups, *(size + 8 for size in sizes(rank, 8))))
    kernel = array((2 * groups, 3, *sizes(rank, 4)))
    return lambda x, w: lax.conv_general_dilated(x, w, **options), image, kernel


def convolution_gradients():
    function, *arrays = convolution()
    return jax.grad(lambda x, w: (function(x, w) ** 2).sum(), argnums=(0, 1)), *arrays


def reductions():
    axis = dice.randrange(3)
    return lambda x: (x.sum(axis), x.argmax(axis)), array(sizes(3))


def pooling_gradient():
    def pool(x):
        return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2), (1, 2, 2), "VALID").sum()

    return jax.grad(pool), array(sizes(3))


def indexing():
    rows, width, count = sizes(3)
    indices = array((count,), jnp.int32)
    return lambda t, i: t.at[i].add(t[i] * 2), array((rows, width)), indices


def movement():
    return lambda x: jnp.pad(jnp.concatenate([x.T, x.T[::-1]]), 2)[1:], array(sizes(2))


def sort_and_fft():
    return lambda x: jnp.fft.fft2(jnp.sort(x)), array(sizes(2, 40))


def triangular_solve():
    n, m = sizes(2)
    solve = lax.linalg.triangular_solve
    return lambda a, b: solve(a, b, left_side=True), array((n, n)), array((n, m))


def attention():
    x = array(sizes(3))
    return jax.grad(lambda q, k: (jax.nn.softmax(q @ k.mT) @ k).var(), argnums=(0, 1)), x, x


def ours(module):
    (row,) = table(["roofline"], name="modules", data=run(["hlo2msgpack"], data=module))
    assert row["unknown_ops"] == "0", module
    return int(row["flops"]), int(row["bytes"])


def figures(cost):
    return cost.get("flops", 0) + cost.get("transcendentals", 0), cost["bytes accessed"]


def compare(case, module, cost):
    found, wanted = ours(module), figures(cost)
    for one, other in zip(found, wanted, strict=True):
        assert abs(one - other) <= 1e-6 * other, (case.__name__, found, wanted, module)


def lower(function, *arrays):
    """As for a TPU, whose lowering keeps opcodes that a CPU's turns into library calls."""
    lowered = jax.jit(function).trace(*arrays).lower(lowering_platforms=("tpu",))
    computation = lowered.compiler_ir("hlo")
    cost = _jax.hlo_module_cost_analysis(jax.devices()[0].client, computation.as_hlo_module())
    return (computation.as_hlo_text().encode(), computation.as_serialized_hlo_module_proto()), cost


def check(case):
    for _ in range(ROUNDS):
        function, *arrays = case()
        modules, cost = lower(function, *arrays)
        for module in modules:
            compare(case, module, cost)
        if case is not triangular_solve:
            compiled = jax.jit(function).lower(*arrays).compile()
            compare(case, compiled.as_text().encode(), compiled.cost_analysis())
    print(f"ok {case.__name__}")


def check_scan():
    """XLA counts a loop's body once."""
    for trips in sizes(3, 90):
        modules, cost = lower(
            lambda x, n=trips: lax.scan(lambda c, _: (c @ c, None), x, None, n)[0], array((8, 8))
        )
        assert [ours(module)[0] for module in modules] == [trips * figures(cost)[0]] * 2, trips
    print("ok scan: its trips times what XLA counts")


def check_ragged_dot():
    """Each of m rows meets one group's k x n matrix."""
    m, k, n, groups = sizes(4)
    arrays = array((m, k)), array((groups, k, n)), array((groups,), jnp.int32)
    modules, _ = lower(lax.ragged_dot, *arrays)
    assert [ours(module)[0] for module in modules] == [2 * m * k * n] * 2
    print("ok ragged dot")


for each in (
    elementwise,
    dot,
    convolution,
    convolution_gradients,
    reductions,
    pooling_gradient,
    indexing,
    movement,
    sort_and_fft,
    triangular_solve,
    attention,
):
    check(each)
check_scan()
check_ragged_dot()
