#!/usr/bin/env python3
"""Alternates default runs with the three reference programs, and prints how well they agree.

The programs run on the processors that hipsight chose for its workers.
Passes that FOLDER already holds are not measured again.
"""

import argparse
import fnmatch
import json
import statistics
import tempfile
from pathlib import Path

import bundles

PROGRAMS = ["pcie_probe", "hipGraphPyFRCouette", "hipMemcpyBatchAsync"]
LARGE_SIZES = [64 << 20, 256 << 20, 1 << 30, 2 << 30]
DIRECTIONS = ["d2d", "h2d_pinned", "d2h_pinned", "h2d_pageable", "d2h_pageable"]
# A title, the ids that it covers, and the difference that is allowed.
GROUPS = [
    *(
        (f"pinned {mode}, from 64 MiB", [f"pcie/h2d_{mode}?bytes={n}?" for n in LARGE_SIZES], 0.03)
        for mode in ["sync", "async"]
    ),
    ("graph launch p50", ["graph/launch_call?graph=*"], 0.10),
    ("RK4 step", ["graph/rk4_launch?method=graph?"], 0.10),
    *((f"batch call, {way}", [f"batch/copy*direction={way},*"], 0.10) for way in DIRECTIONS),
]

Passes = list[dict[str, float]]


def measure(hipsight: str, programs: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    ours, bundle = bundles.run(hipsight, folder / "results", [])
    # Left free, a program is twice as slow in some cases whenever it meets the GPU's interrupt.
    processors = json.loads(bundle.read_text())["environment"].get("reading.processors")
    placed = ["taskset", "--cpu-list", processors] if processors else []
    theirs = 0.0
    for program in PROGRAMS:
        seconds, printed = bundles.timed([*placed, str(programs / program)])
        (folder / f"{program}.txt").write_text(printed)
        theirs += seconds
    (folder / "seconds").write_text(json.dumps([theirs, ours]))


def imported(hipsight: str, folder: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as results:
        logs = [str(folder / f"{program}.txt") for program in PROGRAMS]
        bundles.timed([hipsight, "import", "--results", results, *logs])
        found = Path(results).rglob("*.json")
        return {key: value for bundle in found for key, value in bundles.figures(bundle).items()}


def row(title: str, ids: list[str], allowed: float, theirs: Passes, ours: Passes) -> str:
    changes, spreads, misses = [], [], []
    for key in ids:
        values = [one[key] for one in theirs]
        change = statistics.median(one[key] for one in ours) / statistics.median(values) - 1
        spread = (max(values) - min(values)) / statistics.median(values)
        changes.append(change)
        spreads.append(spread)
        if abs(change) > max(allowed, spread):
            misses.append(f"`{key}` {change:+.1%}")
    cells = [
        title,
        f"{allowed:.0%}",
        f"{statistics.median(changes):+.1%}",
        f"{min(changes):+.1%} to {max(changes):+.1%}",
        f"{statistics.median(spreads):.1%}",
        f"{len(ids) - len(misses)} of {len(ids)}",
        "; ".join(misses),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built reference programs")
    parser.add_argument("folder", type=Path, help="where the passes are kept")
    parser.add_argument("--hipsight", default="target/release/hipsight")
    parser.add_argument("--passes", type=int, default=3)
    args = parser.parse_args()

    folders = [args.folder / f"pass-{number + 1}" for number in range(args.passes)]
    for folder in folders:
        if not folder.exists():
            measure(args.hipsight, args.programs, folder)
    theirs = [imported(args.hipsight, folder) for folder in folders]
    ours = [bundles.figures(next(folder.glob("results/*.json"))) for folder in folders]

    print("| figures | allowed | median difference | range | their spread | agree | misses |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for title, patterns, allowed in GROUPS:
        ids = [key for pattern in patterns for key in fnmatch.filter(theirs[0], pattern)]
        print(row(title, ids, allowed, theirs, ours))
    times = [json.loads((folder / "seconds").read_text()) for folder in folders]
    reference, default = (statistics.median(column) for column in zip(*times))
    print(f"\nDefault run {default:.1f} s, reference {reference:.1f} s: {default / reference:.2f}")


if __name__ == "__main__":
    main()
