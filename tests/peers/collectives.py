"""Holds the ring model against JAX's, and groups in text against the same in XLA's protobuf."""

import math
import os
import random
from pathlib import Path

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=24"

from pipes import table

import jax
import numpy as np
from jax import lax
from jax._src.lib import xla_client
from jax.experimental import roofline

SHARD = 24, 24


def listing(module, *options):
    return table(["hlo2msgpack"], ["collective-bw", *options], data=module)


def compare_spellings():
    text = (Path(__file__).resolve().parents[1] / "data/hlo/collectives.hlo").read_text()
    proto = xla_client.hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
    keys = "op", "collective", "group_size", "size_bytes", "ring_bytes", "ring_hops"
    # Without a device assignment, a protobuf does not say how many "all" are.
    ours, theirs = (
        [
            [row[key] for key in keys]
            for row in listing(module, "--mesh=4x2")
            if row["op"][0] not in "bc"
        ]
        for module in (text.encode(), proto)
    )
    assert ours == theirs and len(ours) == 13, (ours, theirs)
    print("ok every spelling of groups")


def choose_collective(rng, axes, size):
    pairs = list(enumerate(rng.sample(range(size), size)))
    return rng.choice(
        [
            lambda x: lax.psum(x, axes),
            lambda x: lax.all_gather(x, axes, tiled=True),
            lambda x: lax.psum_scatter(x, axes, tiled=True),
            lambda x: lax.all_to_all(x, axes, 0, 0, tiled=True),
            lambda x: lax.ppermute(x, axes, pairs),
        ]
    )


def compare_ring(rng):
    sizes = rng.choice([(24,), (6, 4), (3, 8), (2, 12), (2, 3, 4), (4, 2, 3)])
    names = "xyz"[: len(sizes)]
    mesh = jax.sharding.Mesh(np.array(jax.devices()).reshape(sizes), tuple(names))
    axes = tuple(sorted(rng.sample(names, rng.randint(1, len(names)))))
    collective = choose_collective(rng, axes, math.prod(mesh.shape[axis] for axis in axes))
    spec = jax.P(tuple(names))
    x = jax.ShapeDtypeStruct((24 * SHARD[0], SHARD[1]), np.float32)
    _, theirs = roofline.roofline(collective, mesh, spec, spec)(x)
    function = jax.jit(jax.shard_map(collective, mesh=mesh, in_specs=spec, out_specs=spec))
    text = function.lower(x).compile().as_text()
    rows = listing(text.encode(), "--mesh", "x".join(map(str, sizes)))
    ours = [int(rows[0][key]) for key in ("ring_bytes", "ring_hops")]
    assert ours == [theirs.ici_bytes[axes[0]], theirs.ici_latency[axes[0]]], (
        sizes,
        axes,
        rows,
        theirs,
    )


compare_spellings()
for seed in range(120):
    compare_ring(random.Random(seed))
print("ok 120 collectives on random meshes")
