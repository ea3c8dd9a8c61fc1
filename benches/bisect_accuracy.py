#!/usr/bin/env python3
"""Counts how often `hipsight bisect` names the right build.

`--noise` bisects twelve builds of the test double. From a random build on, a copy takes 10% longer.
Another random build does not load. Each process draws its own speed from a log-normal distribution,
since the double has no noise of its own.

`--failing` bisects eight builds of a command that fails in that share of its starts, at random.
From a random build on, its figure is 50% higher.

docs/bisect.md gives the results.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

DOUBLE_BUILDS = 12
COMMAND_BUILDS = 8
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
FLAKY_COMMAND = """
[ $(od -An -N2 -tu2 /dev/urandom) -lt {threshold} ] && exit 1
echo "took $((BUILD < {first_bad} ? 100 : 150))"
"""

# The index of the build that is named, and how many rounds it took in all.
Answer = tuple[int | None, int]


def compile_double(library: Path, cost: int, noise: float) -> Path:
    source = library.with_suffix(".c")
    source.write_text(NOISY_COST)
    flags = ["-O1", "-shared", "-fPIC", "-pthread", "-Wl,-Bsymbolic"]
    settings = [f"-DCOST={cost}", f"-DNOISE={noise}"]
    sources = [str(path) for path in [source, *DOUBLE.glob("*.c")]]
    subprocess.run(["cc", *flags, *settings, *sources, "-lm", "-o", str(library)], check=True)
    return library


def bisect(hipsight: Path, folder: str, arguments: list[str]) -> Answer:
    command = [str(hipsight), "bisect", "--no-site", "--format", "json", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    position = json.loads(done.stdout)["first_bad_position"]
    return (position - 1 if position else None), done.stderr.count("] Round ")


def bisect_doubles(
    hipsight: Path, good: Path, bad: Path, chance: random.Random, first_bad: int
) -> Answer:
    unloadable = chance.choice([at for at in range(1, DOUBLE_BUILDS - 1) if at != first_bad])
    with tempfile.TemporaryDirectory() as folder:
        for index in range(DOUBLE_BUILDS):
            installed = Path(folder, str(index), "lib/libamdhip64.so.7")
            installed.parent.mkdir(parents=True)
            if index == unloadable:
                installed.touch()
            else:
                shutil.copy(good if index < first_bad else bad, installed)
        builds = [str(index) for index in range(DOUBLE_BUILDS)]
        return bisect(hipsight, folder, [*builds, "--smoke", "--rounds", "7", "--filter", CASE])


def bisect_command(hipsight: Path, failing: float, first_bad: int) -> Answer:
    script = FLAKY_COMMAND.format(threshold=round(failing * 65536), first_bad=first_bad)
    builds = ["--vary", "BUILD=" + ",".join(map(str, range(COMMAND_BUILDS)))]
    figure = ["--metric", r"step:ms:lower=took (\d+)", "--filter", "program/step*"]
    with tempfile.TemporaryDirectory() as folder:
        return bisect(hipsight, folder, [*builds, *figure, "--", "sh", "-c", script])


def score(
    title: str, builds: int, tries: int, chance: random.Random, search: Callable[[int], Answer]
) -> None:
    """Prints a row for builds that get slower, and one for builds that are all alike."""
    for has_slowdown in [True, False]:
        right = wrong = none = 0
        rounds = []
        for _ in range(tries):
            first_bad = chance.randrange(1, builds) if has_slowdown else builds
            named, count = search(first_bad)
            right += named == first_bad
            wrong += named not in (None, first_bad)
            none += named is None
            rounds.append(count)
        kind = "slower" if has_slowdown else "alike"
        counts = f"{right:5}  {wrong:5}  {none:4}  {statistics.median(rounds):6.0f}"
        print(f"{title:12}  {kind:6}  {counts}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hipsight", type=Path)
    parser.add_argument("--tries", type=int, default=20)
    parser.add_argument("--noise", type=float, nargs="*", default=[0.03, 0.06, 0.1])
    parser.add_argument("--failing", type=float, nargs="*", default=[0.05])
    parser.add_argument("--seed", type=int, default=1, help="places the builds, not the noise")
    args = parser.parse_args()
    hipsight = args.hipsight.resolve()
    chance = random.Random(args.seed)

    print(f"{'':12}  builds  right  wrong  none  rounds (median)")
    with tempfile.TemporaryDirectory() as folder:
        for noise in args.noise:
            good = compile_double(Path(folder, "good.so"), 1000, noise)
            bad = compile_double(Path(folder, "bad.so"), 1100, noise)
            search = partial(bisect_doubles, hipsight, good, bad, chance)
            score(f"{noise:.0%} noise", DOUBLE_BUILDS, args.tries, chance, search)
    for failing in args.failing:
        search = partial(bisect_command, hipsight, failing)
        score(f"{failing:.0%} failing", COMMAND_BUILDS, args.tries, chance, search)


if __name__ == "__main__":
    main()
