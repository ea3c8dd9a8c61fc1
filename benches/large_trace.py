#!/usr/bin/env python3
"""Times `hipsight show` on a PyTorch trace of a given size, beside Python's `gzip` alone.

The trace is a real one of six steps, repeated. docs/explaining.md gives the results.
"""

import argparse
import gzip
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

SAMPLE = Path(__file__).parent.parent / "tests/data/profiles/torch-base.json.gz"


def write_trace(path: Path, size: int) -> int:
    """Returns how many events it has."""
    with gzip.open(SAMPLE, "rt") as sample:
        events = [event for event in json.load(sample)["traceEvents"] if "ts" in event]
    first = min(event["ts"] for event in events)
    # Each repetition gets a later leading part of its times, so nothing is formatted again.
    for event in events:
        event["ts"] = f"@{event['ts'] - first:010.3f}@"
    text = json.dumps(events)[1:-1].replace('@"', "")
    repeats = size // len(text) + 1
    with gzip.open(path, "wt", compresslevel=1) as trace:
        trace.write('{"traceEvents": [')
        for repeat in range(repeats):
            trace.write(("," if repeat else "") + text.replace('"@', str(repeat + 1)))
        trace.write("]}")
    return repeats * len(events)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hipsight", type=Path)
    parser.add_argument("--gigabytes", type=float, default=1.0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json.gz")
        events = write_trace(path, int(args.gigabytes * 1e9))

        start = time.process_time()
        with gzip.open(path) as trace:
            while trace.read(1 << 20):
                pass
        unpacking = time.process_time() - start

        start = time.perf_counter()
        command = [str(args.hipsight.resolve()), "show", str(path)]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - start
    if status != 0:
        raise SystemExit("hipsight could not read the trace")
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{events:,} events: {elapsed:.1f} s, {seconds:.1f} s of it on a processor")
    print(f"{seconds / unpacking:.1f} times as long as unpacking, {usage.ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    main()
