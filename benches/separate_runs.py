#!/usr/bin/env python3
"""Scores the verdicts on separate runs of one host.

Usage: separate_runs.py BINARY IDENTICAL_FOLDER [SLOWED_BUNDLE...]

Every ordered pair of the identical runs is compared. Each slowed bundle, a run in which
slow_call.c slowed the graph launch, is then compared with each of them.
"""

import itertools
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any


def diff(binary: str, baseline: Path, candidate: Path) -> Any:
    command = [binary, "diff", str(baseline), str(candidate), "--format", "json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def share(rows: list[Any], verdict: str) -> float:
    return sum(row["verdict"] == verdict for row in rows) / len(rows)


def score(binary: str, runs: list[Path], slowed_runs: list[Path]) -> None:
    same = [diff(binary, a, b) for a, b in itertools.permutations(runs, 2)]
    inconclusive = statistics.mean(share(it["rows"], "inconclusive") for it in same)
    failed = sum(it["gate"] == "failed" for it in same)
    suspect = sum(any(row["suspect"] for row in it["rows"]) for it in same)
    print(f"{len(same)} identical pairs: {inconclusive:.1%} of rows are inconclusive,")
    print(f"  {failed} fail the gate and {suspect} have a suspect")

    slowed = [diff(binary, a, b) for a, b in itertools.product(runs, slowed_runs)]
    launches = [
        [row for row in it["rows"] if row["id"].startswith("graph/launch_call[")] for it in slowed
    ]
    found = sum(share(rows, "regressed") > 0 for rows in launches)
    print(f"{len(slowed)} slowed pairs: a graph launch fails the gate in {found}")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    runs = sorted(Path(sys.argv[2]).glob("*.json"))
    score(sys.argv[1], runs, [Path(path) for path in sys.argv[3:]])


if __name__ == "__main__":
    main()
