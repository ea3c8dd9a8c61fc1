#!/usr/bin/env python3
"""Alternates hipsight with nvbandwidth and PyTorch on GPU 0, and prints the ratios of medians."""

import argparse
import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import bundles

SIDE, LENGTH = 4096, 1 << 28
UP, DOWN = (f"pcie/{way}_async[bytes={512 << 20}]" for way in ["h2d", "d2h"])
ADD = f"scaling/vector_add_full[n={LENGTH}]"
TILED, MATRIX, NATIVE = (
    f"scaling/matmul_{kind}_full[n={SIDE}]" for kind in ["tiled", "matrix", "matrix_native"]
)
GATHER, BATCH = (
    f"batch/copy[bytes=4096,copies=4096,direction=d2d,method={method},pattern=base]"
    for method in ["gather", "batch"]
)


def pytorch() -> dict[str, float]:
    """On small whole numbers, as hipsight's inputs are: a chip's clock depends on its data."""
    import torch  # type: ignore[import-not-found, unused-ignore]

    def seconds(work: Callable[[], object]) -> float:
        times = []
        for _ in range(11):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            for _ in range(4):
                work()
            end.record()
            end.synchronize()
            times.append(float(start.elapsed_time(end)) / 4e3)
        return statistics.median(times[1:])

    def product(kind: object) -> float:
        a, b, c = (torch.randint(-8, 8, (SIDE, SIDE), device="cuda").to(kind) for _ in range(3))
        return 2 * SIDE**3 / seconds(lambda: torch.matmul(a, b.T, out=c)) / 1e12

    torch.backends.cuda.matmul.allow_tf32 = False
    x, y, z = (torch.rand(LENGTH, device="cuda") for _ in range(3))
    add = 12 * LENGTH / seconds(lambda: torch.add(x, y, out=z)) / 1e9
    half = product(torch.float16)
    return {ADD: add, TILED: product(torch.float32), MATRIX: half, NATIVE: half}


def nvbandwidth(program: str) -> dict[str, float]:
    tests = ["host_to_device_memcpy_ce", "device_to_host_memcpy_ce"]
    _, printed = bundles.timed([program, "--json", "--testcase", *tests])
    cases = json.loads(printed)["nvbandwidth"]["testcases"]
    return {key: float(case["bandwidth_matrix"][0][0]) for key, case in zip([UP, DOWN], cases)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hipsight", default="target/release/hipsight")
    parser.add_argument("--nvbandwidth", default="nvbandwidth")
    parser.add_argument("--passes", type=int, default=3)
    parser.add_argument("--as-pytorch", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.as_pytorch:
        print(json.dumps(pytorch()))
        return

    ours, theirs = [], []
    filters = [f"--filter={key}" for key in [UP, DOWN, ADD, TILED, MATRIX, NATIVE, GATHER, BATCH]]
    with tempfile.TemporaryDirectory() as results:
        for _ in range(args.passes):
            _, bundle = bundles.run(args.hipsight, Path(results), ["--rounds=1", *filters])
            ours.append(bundles.figures(bundle))
            # In a process of its own, which leaves the GPU before hipsight's next turn.
            _, printed = bundles.timed([sys.executable, __file__, "--as-pytorch"])
            theirs.append(json.loads(printed) | nvbandwidth(args.nvbandwidth))
        quick, _ = bundles.run(args.hipsight, Path(results), ["--quick"])

    print("| result | hipsight | peer | ratio |\n|---|--:|--:|--:|")
    for key in [UP, DOWN, ADD, TILED, MATRIX, NATIVE]:
        mine, peer = (statistics.median(one[key] for one in side) for side in [ours, theirs])
        print(f"| `{key}` | {mine:.4g} | {peer:.4g} | {mine / peer:.1%} |")
    gather, batch = (statistics.median(one[key] for one in ours) for key in [GATHER, BATCH])
    print(f"| gather, against the batch call | {gather:.4g} | {batch:.5g} | {batch / gather:.0f} |")
    print(f"\n--quick took {quick:.1f} s")


if __name__ == "__main__":
    main()
