#!/usr/bin/env python3
"""Counts how often `hipsight bisect` names the right one of twelve builds of the test double.

From a random build on, a copy takes 10% longer. Another random build does not load. Each process
draws its own speed from a log-normal distribution, since the double has no noise of its own.
docs/bisect.md gives the results.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

BUILDS = 12
CASE = "pcie/h2d_async[bytes=4096]"
DOUBLE = Path(__file__).parent.parent / "tests/run/double"
NOISY_COST = r"""
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

static double uniform(void) {
  unsigned bits = 0;
  return getrandom(&bits, sizeof bits, 0) < 0 ? 0.5 : (bits + 0.5) / 4294967296.0;
}

__attribute__((constructor)) static void draw_cost(void) {
  double normal = sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());
  char text[32];
  snprintf(text, sizeof text, "%.0f", COST * exp(NOISE * normal));
  setenv("DOUBLE_COPY_NS", text, 1);
}
"""


def compile_double(library: Path, cost: int, noise: float) -> Path:
    source = library.with_suffix(".c")
    source.write_text(NOISY_COST)
    flags = ["-O1", "-shared", "-fPIC", "-pthread", "-Wl,-Bsymbolic"]
    settings = [f"-DCOST={cost}", f"-DNOISE={noise}"]
    sources = [str(path) for path in [source, *DOUBLE.glob("*.c")]]
    subprocess.run(["cc", *flags, *settings, *sources, "-lm", "-o", str(library)], check=True)
    return library


def bisect(hipsight: Path, libraries: list[Path | None]) -> tuple[int | None, int]:
    """The index of the build that is named, and how many rounds it took in all."""
    with tempfile.TemporaryDirectory() as folder:
        for index, library in enumerate(libraries):
            installed = Path(folder, str(index), "lib/libamdhip64.so.7")
            installed.parent.mkdir(parents=True)
            if library:
                shutil.copy(library, installed)
            else:
                installed.touch()
        builds = [str(index) for index in range(len(libraries))]
        flags = ["--smoke", "--rounds", "7", "--filter", CASE, "--no-site", "--format", "json"]
        command = [str(hipsight), "bisect", *builds, *flags]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    named = json.loads(done.stdout)["first_bad"]
    return (int(named) if named else None), done.stderr.lower().count("round ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hipsight", type=Path)
    parser.add_argument("--tries", type=int, default=20)
    parser.add_argument("--noise", type=float, nargs="+", default=[0.03, 0.06, 0.1])
    parser.add_argument("--seed", type=int, default=1, help="places the builds, not the noise")
    args = parser.parse_args()
    hipsight = args.hipsight.resolve()
    chance = random.Random(args.seed)

    print("noise  builds      right  wrong  none  processes (median)")
    with tempfile.TemporaryDirectory() as folder:
        for noise in args.noise:
            good = compile_double(Path(folder, "good.so"), 1000, noise)
            bad = compile_double(Path(folder, "bad.so"), 1100, noise)
            for has_slowdown in [True, False]:
                right = wrong = none = 0
                processes = []
                for _ in range(args.tries):
                    first_bad = chance.randrange(1, BUILDS) if has_slowdown else BUILDS
                    libraries: list[Path | None] = []
                    libraries += [good] * first_bad + [bad] * (BUILDS - first_bad)
                    inner = [index for index in range(1, BUILDS - 1) if index != first_bad]
                    libraries[chance.choice(inner)] = None
                    named, count = bisect(hipsight, libraries)
                    right += named == first_bad
                    wrong += named not in (None, first_bad)
                    none += named is None
                    processes.append(count)
                kind = "10% slower" if has_slowdown else "all alike"
                counts = f"{right:5}  {wrong:5}  {none:4}  {statistics.median(processes):9.0f}"
                print(f"{noise:5.0%}  {kind:10}  {counts}", flush=True)


if __name__ == "__main__":
    main()
