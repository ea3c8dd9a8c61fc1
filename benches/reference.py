#!/usr/bin/env python3
"""Alternates default runs with the three reference programs, and prints how well they agree.

The programs run on the processors that hipsight chose for its workers.
Each FOLDER keeps the passes of one host. Those that it already holds are not measured again.
"""

import argparse
import fnmatch
import json
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import bundles

PROGRAMS = ["pcie_probe", "hipGraphPyFRCouette", "hipMemcpyBatchAsync"]
LARGE_SIZES = [64 << 20, 256 << 20, 1 << 30, 2 << 30]
DIRECTIONS = ["d2d", "h2d_pinned", "d2h_pinned", "h2d_pageable", "d2h_pageable"]
PINNED = [f"pcie/h2d_{mode}[bytes={n}]" for mode in ["sync", "async"] for n in LARGE_SIZES]
PINNED_MEDIAN = "pinned median"
# A title, the ids that it covers, and the difference that is allowed.
GROUPS = [
    ("pinned, median from 64 MiB", [PINNED_MEDIAN], 0.03),
    ("pinned, each size and mode", [key.replace("[", "?") for key in PINNED], 0.03),
    ("graph launch p50", ["graph/launch_call?graph=*"], 0.10),
    ("RK4 step", ["graph/rk4_launch?method=graph?"], 0.10),
    *((f"batch call, {way}", [f"batch/copy*direction={way},*"], 0.10) for way in DIRECTIONS),
]

Figures = dict[str, float]


@dataclass
class Host:
    """Both sides' figures, pass by pass."""

    name: str
    theirs: list[Figures]
    ours: list[Figures]
    seconds: list[tuple[float, float]]

    def change(self, key: str) -> float:
        ours = statistics.median(one[key] for one in self.ours)
        return ours / statistics.median(one[key] for one in self.theirs) - 1

    def spread(self, key: str) -> float:
        values = [one[key] for one in self.theirs]
        return (max(values) - min(values)) / statistics.median(values)

    def misses(self, ids: list[str], allowed: float) -> list[str]:
        return [key for key in ids if abs(self.change(key)) > max(allowed, self.spread(key))]


def measure(hipsight: str, programs: Path, folder: Path) -> None:
    for program in PROGRAMS:
        if not (programs / program).is_file():
            sys.exit(f"{programs / program} is missing: build the reference programs first")
    if folder.exists():
        sys.exit(f"{folder} holds a pass that did not finish: remove it")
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


def imported(hipsight: str, folder: Path) -> Figures:
    with tempfile.TemporaryDirectory() as results:
        logs = [str(folder / f"{program}.txt") for program in PROGRAMS]
        bundles.timed([hipsight, "import", "--results", results, *logs])
        found = Path(results).rglob("*.json")
        return {key: value for bundle in found for key, value in bundles.figures(bundle).items()}


def with_median(figures: Figures) -> Figures:
    return {**figures, PINNED_MEDIAN: statistics.median(figures[key] for key in PINNED)}


def load(hipsight: str, programs: Path, folder: Path, count: int) -> Host:
    passes = [folder / f"pass-{number + 1}" for number in range(count)]
    for one in passes:
        if not (one / "seconds").exists():
            measure(hipsight, programs, one)
    return Host(
        folder.name,
        [with_median(imported(hipsight, one)) for one in passes],
        [with_median(bundles.figures(next(one.glob("results/*.json")))) for one in passes],
        [json.loads((one / "seconds").read_text()) for one in passes],
    )


def row(title: str, ids: list[str], allowed: float, hosts: list[Host]) -> str:
    cells = [title, f"{allowed:.0%}"]
    for host in hosts:
        change, spread = (statistics.median(map(of, ids)) for of in [host.change, host.spread])
        agree = len(ids) - len(host.misses(ids, allowed))
        cells.append(f"{change:+.1%} ({spread:.0%}), {agree} of {len(ids)}")
    pairs = [pair for host in hosts for pair in zip(host.ours, host.theirs)]
    overall = [statistics.median(a[key] / b[key] - 1 for a, b in pairs) for key in ids]
    cells.append(f"{max(overall, key=abs):+.1%}")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built reference programs")
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--hipsight", default="target/release/hipsight")
    parser.add_argument("--passes", type=int, default=3)
    args = parser.parse_args()
    hosts = [load(args.hipsight, args.programs, folder, args.passes) for folder in args.folders]
    groups = [
        (title, [key for it in patterns for key in fnmatch.filter(hosts[0].theirs[0], it)], allowed)
        for title, patterns, allowed in GROUPS
    ]

    print(f"| figures | allowed | {' | '.join(host.name for host in hosts)} | all passes, worst |")
    print("|---|" + "--:|" * (len(hosts) + 2))
    for group in groups:
        print(row(*group, hosts))
    for host in hosts:
        theirs, ours = (statistics.median(column) for column in zip(*host.seconds))
        print(f"\n{host.name}: ours {ours:.1f} s, theirs {theirs:.1f} s, ratio {ours / theirs:.2f}")
        print("  pass by pass:", *(f"{ours / theirs:.2f}" for theirs, ours in host.seconds))
        _, key = max((abs(host.change(key)), key) for _, ids, _ in groups for key in ids)
        print(f"  {key} differs most: {host.change(key):+.1%} ({host.spread(key):.1%})")
        for key in (key for _, ids, allowed in groups for key in host.misses(ids, allowed)):
            print(f"  {key} misses: {host.change(key):+.1%} ({host.spread(key):.1%})")


if __name__ == "__main__":
    main()
