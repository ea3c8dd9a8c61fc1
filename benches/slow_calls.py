#!/usr/bin/env python3
"""Slows each HIP call of the test double tenfold, and prints the verdict of a quick `api` run.

It exits with 1 if a slowdown is not found. It needs x86-64 and a C compiler, but no GPU.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

BENCHES = Path(__file__).resolve().parent
TESTS = BENCHES.parent / "tests" / "run"


def build(library: Path, sources: list[Path]) -> None:
    library.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-O1", "-shared", "-fPIC", "-pthread"]
    subprocess.run(["cc", *flags, *sources, "-o", library], check=True)


def compare(hipsight: str, folder: Path, function: str, selection: list[str]) -> str:
    """The JSON that compares the double with the double in which one function is slow."""
    with tempfile.TemporaryDirectory() as results:
        run = [hipsight, "run", "--quick", "--no-site", "--results", results, *selection]
        run += ["--rocm", str(folder), "--wrap", f"env LD_AUDIT={folder / 'slow_call.so'}"]
        run += ["--vary", "SLOW_PERCENT=0,900"]
        variables = {**os.environ, "SLOW_CALL": function}
        subprocess.run(run, env=variables, capture_output=True, check=True)
        runs = {path: json.loads(path.read_text()) for path in Path(results).glob("*.json")}
        ordered = sorted(runs, key=lambda path: runs[path]["experiment"]["index"])
        diff = [hipsight, "diff", "--format", "json", *map(str, ordered)]
        return subprocess.run(diff, capture_output=True, text=True, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", metavar="FUNCTION", help="all of them by default")
    parser.add_argument("--hipsight", default="target/release/hipsight")
    parser.add_argument("--whole-suite", action="store_true", help="not only each call's own case")
    args = parser.parse_args()
    calls = [line.split() for line in (TESTS / "api_calls.txt").read_text().splitlines()]
    calls = [call for call in calls if not args.functions or call[0] in args.functions]
    if not calls:
        sys.exit(f"{TESTS / 'api_calls.txt'} names none of these functions")

    found = 0
    print("| call | case | verdict | change |\n|---|---|---|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build(folder / "lib" / "libamdhip64.so.7", sorted((TESTS / "double").glob("*.c")))
        build(folder / "slow_call.so", [BENCHES / "slow_call.c"])
        for function, case in calls:
            selection = ["--suite", "api"] if args.whole_suite else ["--filter", case]
            rows = json.loads(compare(args.hipsight, folder, function, selection))["rows"]
            row = next(row for row in rows if row["id"] == case)
            found += row["verdict"] == "regressed"
            print(f"| {function} | {case} | {row['verdict']} | {row['change']:+.0%} |", flush=True)
    print(f"\n{found} of {len(calls)} found")
    sys.exit(found < len(calls))


if __name__ == "__main__":
    main()
