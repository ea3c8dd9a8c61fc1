"""What the GPU benchmarks share: running hipsight, and reading its bundles."""

import json
import statistics
import subprocess
import time
from pathlib import Path


def timed(command: list[str]) -> tuple[float, str]:
    """The seconds that a command takes, and what it prints."""
    start = time.monotonic()
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return time.monotonic() - start, done.stdout


def run(hipsight: str, results: Path, flags: list[str]) -> tuple[float, Path]:
    """The seconds that `hipsight run` takes, and the bundle that it stores."""
    before = set(results.glob("*.json"))
    seconds, _ = timed([hipsight, "run", "--no-site", "--results", str(results), *flags])
    (stored,) = set(results.glob("*.json")) - before
    return seconds, stored


def figures(bundle: Path) -> dict[str, float]:
    """Each result's median of round medians, by id."""
    found = {}
    for result in json.loads(bundle.read_text())["results"]:
        if result["status"] == "ok" and result.get("rounds"):
            params = ",".join(f"{k}={v}" for k, v in sorted(result.get("params", {}).items()))
            medians = [statistics.median(samples) for samples in result["rounds"]]
            found[f"{result['suite']}/{result['name']}[{params}]"] = statistics.median(medians)
    return found
