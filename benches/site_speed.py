#!/usr/bin/env python3
"""Times `hipsight site` on synthetic histories, beside `asv publish` on one of the same size.

Each figure is the median of --repeat builds. The two tools take turns, so that both meet the same
load. docs/performance.md gives the results.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Json = dict[str, Any]

METRICS = 200
ROUNDS = 7
SAMPLES = 5
MACHINES = 3
NIGHTLY_RUNS = 1100
LISTED_RUNS = 1200
FIRST_NIGHT = datetime(2026, 1, 1, 2, tzinfo=UTC)


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    @staticmethod
    def median(costs: list["Cost"]) -> "Cost":
        return Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.cpu_seconds for cost in costs),
            max(cost.megabytes for cost in costs),
        )

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU, {self.megabytes:.0f} MB)"


def measure(command: list[str], folder: Path, exits: tuple[int, ...] = (0,)) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in exits:
        sys.exit(f"{' '.join(command)} failed")
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def head(index: int, machines: int) -> Json:
    started = FIRST_NIGHT + timedelta(days=index // machines)
    return {"id": f"run-{index}", "started": started.isoformat(), "host": f"node{index % machines}"}


def synthetic(runs: int, metrics: int = METRICS) -> Callable[[int], Json]:
    """As asv's history: runs have 2% noise, and one metric in ten has a step of 10%."""
    rng = random.Random(1)
    levels = [10 ** rng.uniform(0, 4) for _ in range(metrics)]
    steps = {case: rng.randrange(runs // 10, runs - runs // 10) for case in range(0, metrics, 10)}

    def result(index: int, case: int) -> Json:
        stepped = case in steps and index >= steps[case]
        value = levels[case] * rng.gauss(1, 0.02) * (1.1 if stepped else 1)
        rounds = [
            [float(f"{middle * rng.gauss(1, 0.01):.5g}") for _ in range(SAMPLES)]
            for middle in (value * rng.gauss(1, 0.01) for _ in range(ROUNDS))
        ]
        name = {"suite": f"suite{case // 20}", "name": f"time_case{case}"}
        return name | {"unit": "us", "better": "lower", "status": "ok", "rounds": rounds}

    def bundle(index: int) -> Json:
        results = [result(index, case) for case in range(metrics)]
        return {"schema": 1, "source": {"kind": "measured"}, "results": results} | head(index, 1)

    return bundle


def copies_of(real: Json) -> Callable[[int], Json]:
    """The rounds of a real bundle, drawn again with replacement for each night."""
    rng = random.Random(1)

    def redrawn(result: Json) -> Json:
        rounds = result.get("rounds")
        return result | {"rounds": rng.choices(rounds, k=len(rounds))} if rounds else result

    return lambda index: (
        real | head(index, MACHINES) | {"results": [redrawn(r) for r in real["results"]]}
    )


def megabytes(files: list[Path]) -> float:
    return sum(file.stat().st_size for file in files if file.is_file()) / 1e6


class History:
    """A folder of bundles, and the costs of building its site."""

    def __init__(self, folder: Path, runs: int, bundle: Callable[[int], Json]) -> None:
        self.folder = folder
        self.runs = runs
        self.check: list[Cost] = []
        self.full: list[Cost] = []
        self.one_more: list[Cost] = []
        (folder / "results").mkdir(parents=True)
        for index in range(runs):
            text = json.dumps(bundle(index), separators=(",", ":"))
            (folder / f"results/{index}.json").write_text(text)
        self.next_run = json.dumps(bundle(runs))

    def build(self, command: list[str]) -> None:
        added = self.folder / "results/added.json"
        added.unlink(missing_ok=True)
        for built in ["site", "results/.hipsight"]:
            shutil.rmtree(self.folder / built, ignore_errors=True)
        self.full.append(measure(command, self.folder))
        added.write_text(self.next_run)
        # Each command gets the cache as the full build left it, so each must read the new run.
        cache = self.folder / "results/.hipsight/records/cache"
        cached = cache.read_bytes() if cache.exists() else None
        self.check.append(measure([command[0], "check"], self.folder, exits=(0, 1)))
        if cached:
            cache.write_bytes(cached)
        self.one_more.append(measure(command, self.folder))

    def report(self, title: str) -> None:
        results = list((self.folder / "results").glob("*.json"))
        site = list((self.folder / "site").rglob("*"))
        own = [file for file in site if file.stat().st_nlink == 1]
        cache = megabytes(list((self.folder / "results/.hipsight").rglob("*")))
        problems = json.loads((self.folder / "site/problems.json").read_text())["problems"]
        largest = max(megabytes([file]) for file in site if file.suffix == ".html")
        steps = json.loads((self.folder / "site/changes.json").read_text())
        print(f"{title}: {self.runs} runs, {megabytes(results):.1f} MB of bundles")
        print(f"  full build     {Cost.median(self.full)}")
        print(f"  one more run   {Cost.median(self.one_more)}")
        print(f"  check instead  {Cost.median(self.check)}")
        print(f"  site           {megabytes(own):.1f} MB of its own, and a cache of {cache:.1f} MB")
        print(f"                 {megabytes(site):.1f} MB with the bundles that it links to")
        print(f"  largest page   {largest:.2f} MB")
        print(f"  found          {len(steps)} steps, {len(problems)} open problems", flush=True)
        for costs in [self.full, self.one_more, self.check]:
            costs.clear()


def against_asv(command: list[str], scratch: Path, script: Path | None, repeat: int) -> None:
    for runs in [100, 300, 1000]:
        history = History(scratch / str(runs), runs, synthetic(runs))
        peer = scratch / "asv" if script and runs == 1000 else None
        theirs = []
        if peer:
            sizes = [str(runs), str(METRICS), str(peer), "--repeat", "0"]
            subprocess.run([sys.executable, str(script), *sizes], check=True)
        for _ in range(repeat):
            history.build(command)
            if peer:
                theirs.append(measure([sys.executable, "-m", "asv", "publish", "--no-pull"], peer))
        ours = [Cost.median(history.full), Cost.median(history.one_more)]
        history.report(f"{METRICS} metrics")
        if peer:
            asv = Cost.median(theirs)
            full, one_more = (asv.seconds / cost.seconds for cost in ours)
            in_cpu = asv.cpu_seconds / ours[0].cpu_seconds
            print(f"  asv publish    {asv}")
            print(f"                 {full:.1f} times a full build ({in_cpu:.1f} in CPU time)")
            print(f"                 {one_more:.1f} times one more run")
        shutil.rmtree(history.folder)


def a_year(command: list[str], scratch: Path, bundle: Path, repeat: int) -> None:
    history = History(scratch / "year", NIGHTLY_RUNS, copies_of(json.loads(bundle.read_text())))
    for flags in [[], ["--keep-pages", "90"]]:
        for _ in range(repeat):
            history.build(command + flags)
        history.report(" ".join([f"{MACHINES} machines for a year", *flags]))


def commands(binary: str, scratch: Path, bundle: Path, repeat: int) -> None:
    """What a user types all day, against a `check` of the same folder. All find a full cache."""
    folder = History(scratch, LISTED_RUNS, copies_of(json.loads(bundle.read_text()))).folder
    stored = set((folder / "results").glob("*.json"))
    lines = ["check", "list", "show", "diff latest", "run --no-site --rounds 1 -- true"]
    costs: dict[str, list[Cost]] = {line: [] for line in lines}
    # A file that has just been written is read again, since it may change within its clock's tick.
    time.sleep(3)
    measure([binary, "list"], folder)
    for _ in range(repeat):
        for line in lines:
            costs[line].append(measure([binary, *line.split()], folder, exits=(0, 1)))
        for added in set((folder / "results").glob("*.json")) - stored:
            added.unlink()
    print(f"{LISTED_RUNS} runs, {megabytes(list(stored)):.0f} MB of bundles")
    for line in lines:
        cost = Cost.median(costs[line])
        print(f"  {line:33} {cost}, {cost.seconds / Cost.median(costs['check']).seconds:.2f} checks")


def growth(command: list[str], scratch: Path, repeat: int) -> None:
    """Eight runs, over two versions and two hosts, in which a tenth of the results step."""
    seconds = []
    for metrics in [4_000, 40_000]:
        bundle = synthetic(8, metrics)

        def varied(index: int, bundle: Callable[[int], Json] = bundle) -> Json:
            runtime = {"platform": "rocm", "version": f"7.{index // 4}"}
            return bundle(index) | {"device": {"name": "GPU"}, "runtime": runtime} | head(index, 2)

        history = History(scratch / str(metrics), 8, varied)
        for _ in range(repeat):
            history.build(command)
        seconds.append(Cost.median(history.full).cpu_seconds)
        history.report(f"{metrics} metrics")
    print(f"Ten times the results take {seconds[1] / seconds[0]:.1f} times the CPU time.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of hipsight")
    parser.add_argument(
        "--asv", type=Path, metavar="SCRIPT", help="writes asv's history; needs asv"
    )
    parser.add_argument("--year", type=Path, metavar="BUNDLE", help="time a year of this instead")
    parser.add_argument("--commands", type=Path, metavar="BUNDLE", help="time other commands")
    parser.add_argument("--growth", action="store_true", help="time large bundles instead")
    parser.add_argument("--repeat", type=int, default=3)
    args = parser.parse_args()
    command = [str(args.binary.resolve()), "site"]
    with tempfile.TemporaryDirectory() as scratch:
        if args.year:
            a_year(command, Path(scratch), args.year, args.repeat)
        elif args.commands:
            commands(command[0], Path(scratch), args.commands, args.repeat)
        elif args.growth:
            growth(command, Path(scratch), args.repeat)
        else:
            against_asv(command, Path(scratch), args.asv, args.repeat)
    print(f"{os.cpu_count()} cores; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
