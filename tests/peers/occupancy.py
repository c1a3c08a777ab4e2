"""Holds occupancy against NVIDIA's own calculator, cuda_occupancy.h, on seeded launches."""

import csv
import io
import random
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from pipes import run, table

INCLUDE = Path(sysconfig.get_path("purelib")) / "nvidia/cuda_runtime/include"

# Threads and KiB of shared memory on an SM, from the CUDA programming guide.
LIMITS = {
    "7.0": (2048, 96),
    "7.2": (2048, 96),
    "7.5": (1024, 64),
    "8.0": (2048, 164),
    "8.6": (1536, 100),
    "8.7": (1536, 164),
    "8.9": (1536, 100),
    "9.0": (2048, 228),
    "10.0": (2048, 228),
    "10.3": (2048, 228),
    "12.0": (1536, 100),
}

HARNESS = r"""
#include <cuda_occupancy.h>
#include <stdio.h>

int main(void)
{
    int major, minor, threads, kib, block, registers, shared;

    while (scanf("%d.%d %d %d %d %d %d", &major, &minor, &threads, &kib, &block, &registers,
                 &shared) == 7) {
        size_t reserved = major >= 8 ? 1024 : 0, all = (size_t)kib * 1024;
        cudaOccDeviceProp device = {major, minor, 1024, threads, 65536, 65536, 32, 49152, all, 1,
                                    all - reserved, reserved};
        cudaOccFuncAttributes kernel = {.maxThreadsPerBlock = 1024, .numRegs = registers,
                                        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                        .maxDynamicSharedSizeBytes = all - reserved};
        cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
        cudaOccResult result;

        if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, block,
                                                    shared))
            return 1;
        printf("%d\n", result.activeBlocksPerMultiprocessor);
    }
    return 0;
}
"""


def theirs(launches):
    lines = (" ".join(map(str, (cc, *LIMITS[cc], *rest))) for cc, *rest in launches)
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory) / "occupancy"
        command = ["cc", "-I", INCLUDE, "-o", program, "-x", "c", "-"]
        subprocess.run(command, input=HARNESS.encode(), check=True)
        return run([program], data="\n".join(lines).encode()).decode().split()


def ours(launches):
    text = io.StringIO()
    writer = csv.writer(text)
    heads = "launch__registers_per_thread", "launch__shared_mem_per_block_dynamic"
    writer.writerow(["Kernel Name", "CC", "Block Size", *heads])
    writer.writerows([f"k{i}", *launch] for i, launch in enumerate(launches))
    data = text.getvalue().encode()
    rows = table(["counters2msgpack"], ["kernel-advise"], name="occupancy", data=data)
    blocks = {row["kernel"]: row for row in rows}
    return [blocks[f"k{i}"] for i in range(len(launches))]


chance = random.Random(1)
launches = [
    (
        cc,
        chance.choice([chance.randint(1, 1024), 32 << chance.randrange(6)]),
        chance.choice([chance.randint(1, 255), chance.randint(16, 64)]),
        chance.choice([0, 4 * chance.randrange(2000), 4 * chance.randrange(60_000)]),
    )
    for cc in LIMITS
    for _ in range(2000)
]
running = 0
for launch, wanted, row in zip(launches, theirs(launches), ours(launches), strict=True):
    if wanted == "0":
        assert "" in (row["registers"], row["shared_bytes"]), (launch, row)
    else:
        assert row["blocks_per_unit"] == wanted, (launch, wanted, row)
        running += 1
print(f"occupancy: {running:,} launches agree; the {len(launches) - running:,} others cannot run")
