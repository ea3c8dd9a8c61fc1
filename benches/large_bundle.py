#!/usr/bin/env python3
"""Shows how the cost of `diff`, `report` and `site` grows with the results in a bundle.

Each command runs on a pair of synthetic bundles, and on a pair with ten times the results. The two
sizes take turns, and each figure is the least CPU time of --repeat runs. A ratio of 10 is linear.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROUNDS, SAMPLES = 7, 3
FACTOR = 10

# How the result with a given index is named. Each shape leads to other charts and tables.
SHAPES: dict[str, Callable[[int], Json]] = {
    "names": lambda n: {"suite": "s", "name": f"case{n}"},
    "suites": lambda n: {"suite": f"s{n // 10}", "name": f"case{n % 10}"},
    "sweeps": lambda n: {
        "suite": "s",
        "name": "copy",
        "params": {"bytes": 1 << n % 20, "k": f"k{n // 20}"},
    },
    "one sweep": lambda n: {"suite": "s", "name": "copy", "params": {"threads": n + 1}},
    "links": lambda n: {
        "suite": "s",
        "name": "link",
        "params": {"from": f"n{n}", "to": f"n{n + 1}"},
    },
}

COMMANDS = {
    "diff": ["diff", "results/a.json", "results/b.json"],
    "report": ["report", "results/a.json", "results/b.json", "-o", "report.html"],
    "site": ["site"],
}


def write_pair(folder: Path, shape: Callable[[int], Json], count: int) -> None:
    """Two runs with 1% noise. One result in ten is 20% slower in the second."""
    rng = random.Random(1)
    (folder / "results").mkdir(parents=True)
    for day, (name, slowdown) in enumerate([("a", 1.0), ("b", 1.2)], start=1):
        results = []
        for n in range(count):
            level = (10 + n % 90) * (slowdown if n % 10 == 0 else 1)
            middles = [level * rng.gauss(1, 0.01) for _ in range(ROUNDS)]
            rounds = [[round(m * rng.gauss(1, 0.01), 3) for _ in range(SAMPLES)] for m in middles]
            figures = {"unit": "us", "better": "lower", "status": "ok", "rounds": rounds}
            results.append(shape(n) | figures)
        head = {"schema": 1, "id": name, "started": f"2026-01-0{day}T02:00:00Z", "host": "node"}
        bundle = head | {"source": {"kind": "measured"}, "results": results}
        (folder / "results" / f"{name}.json").write_text(json.dumps(bundle))


def cpu_seconds(command: list[str], folder: Path) -> float:
    shutil.rmtree(folder / "site", ignore_errors=True)
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed in {folder}")
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hipsight", type=Path)
    parser.add_argument("--results", type=int, default=4000, help="in the smaller bundles")
    parser.add_argument("--repeat", type=int, default=3)
    args = parser.parse_args()
    counts = [args.results, FACTOR * args.results]

    print(f"| shape | command | {counts[0]:,} results | {counts[1]:,} results | ratio |")
    print("|---|---|--:|--:|--:|")
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(scratch, str(count)) for count in counts]
            for folder, count in zip(folders, counts, strict=True):
                write_pair(folder, shape, count)
            for title, words in COMMANDS.items():
                command = [str(args.hipsight.resolve()), *words]
                turns = [[cpu_seconds(command, it) for it in folders] for _ in range(args.repeat)]
                small, large = map(min, zip(*turns, strict=True))
                print(f"| {name} | {title} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |")


if __name__ == "__main__":
    main()
