#!/usr/bin/env python3
"""Scores the verdicts on separate runs that are made of one host's recorded blocks.

Usage: replay_blocks.py BINARY BLOCKS.csv

A line of the recording is one block of one call in one process, with a fixed loop's time
before and after it. Its columns are process, policy, metric, loop_floor_ns, loop_before_ns,
loop_after_ns and block_median_ns. The policy `quiet` waited for a free core, as hipsight does.
A process becomes a round, and sixteen in a row a run.
"""

import csv
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import separate_runs

ROUNDS = 16
# The recorded loop is timed in nanoseconds, so turbo moves it more than hipsight's own.
TOLERANCE = 1.1
# Each block's time, and whether it had the core to itself.
Blocks = list[tuple[float, bool]]


def read(path: Path) -> dict[str, list[Blocks]]:
    """Each call's rounds."""
    with path.open(newline="") as file:
        lines = list(csv.DictReader(file))
    best = min(float(line["loop_floor_ns"]) for line in lines)
    calls: dict[str, dict[str, Blocks]] = defaultdict(lambda: defaultdict(list))
    for line in lines:
        if line["policy"] == "quiet":
            loop = max(float(line["loop_before_ns"]), float(line["loop_after_ns"]))
            block = float(line["block_median_ns"]) / 1e3, loop <= TOLERANCE * best
            calls[line["metric"]][line["process"]].append(block)
    return {call: list(processes.values()) for call, processes in calls.items()}


def result(call: str, rounds: list[Blocks], factor: float) -> dict[str, Any]:
    free = [[time for time, is_free in blocks if is_free] for blocks in rounds]
    kept = [own or [time for time, _ in blocks] for own, blocks in zip(free, rounds)]
    disturbed = {"kind": "disturbed", "detail": "no block had the core to itself"}
    is_launch = call == "graph_launch"
    return {
        "suite": "graph" if is_launch else "api",
        "name": "launch_call" if is_launch else call,
        "params": {"graph": "recorded"} if is_launch else {},
        "unit": "us",
        "better": "lower",
        "status": "ok",
        "rounds": [[time * (factor if is_launch else 1) for time in own] for own in kept],
        # No clock was recorded, and equal ones take nothing out.
        "clocks": [1] * len(rounds),
        "flags": [{"round": at, **disturbed} for at, own in enumerate(free) if not own],
    }


def write(folder: Path, calls: dict[str, list[Blocks]], start: int, factor: float) -> Path:
    results = [result(call, own[start : start + ROUNDS], factor) for call, own in calls.items()]
    path = folder / f"from-{start}-times-{factor}.json"
    source = {"kind": "measured", "tool": "replay_blocks.py"}
    bundle = {"schema": 1, "id": path.stem, "source": source, "results": results}
    path.write_text(json.dumps(bundle))
    return path


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    calls = read(Path(sys.argv[2]))
    starts = range(0, min(map(len, calls.values())) - ROUNDS + 1, ROUNDS)
    with tempfile.TemporaryDirectory() as folder:
        runs = [write(Path(folder), calls, start, 1) for start in starts]
        slowed = [write(Path(folder), calls, start, 1.1) for start in starts]
        pairs = [(a, b) for a in runs for own, b in zip(runs, slowed) if own != a]
        separate_runs.score(sys.argv[1], runs, pairs)


if __name__ == "__main__":
    main()
