"""Runs the scripts of the GitHub actions and of the GitLab template, without either service.

Usage: check.py HIPSIGHT
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

HERE = Path(__file__).parent
METRIC = "--metric 'step:ms:lower=took ([0-9.]+)'"


def load(name: str) -> Any:
    return YAML(typ="safe").load(HERE / name)


def action_script(action: str) -> str:
    steps = load(f"github/{action}/action.yml")["runs"]["steps"]
    return "\n".join(step.get("run", "") for step in steps)


def job_script(job: str) -> str:
    jobs = load("gitlab/hipsight.yml")
    return "\n".join(jobs[".hipsight"]["before_script"] + jobs[job]["script"])


def run(script: str, folder: Path, variables: dict[str, str], expected: int) -> None:
    subprocess.run(["shellcheck", "--shell", "bash", "-"], input=script, text=True, check=True)
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != expected:
        sys.exit(f"{script}\nexited with {done.returncode}, not {expected}:\n{done.stderr}")


def commit(folder: Path, milliseconds: int) -> None:
    """A commit whose program prints that time, with some noise."""
    (folder / "source").write_text(f"echo took {milliseconds}.$(($$ % 10))\n")
    git = ["git", "-C", str(folder), "-c", "user.name=ci", "-c", "user.email=ci@invalid"]
    for words in (["init", "-q"], ["add", "source"], ["commit", "-qm", "A time", "--allow-empty"]):
        subprocess.run(git + words, check=True)


def check(hipsight: Path, folder: Path) -> None:
    if hipsight.name != "hipsight":
        sys.exit(f"{hipsight} must be called hipsight, or the jobs would build their own")
    common = {
        "PATH": f"{hipsight.parent}:{os.environ['PATH']}",
        "GITHUB_ACTION_PATH": str(HERE.resolve() / "github/gate"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
        "RUNNER_TEMP": str(folder),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "HIPSIGHT_LOCK_DIR": str(folder),
    }
    inputs = {
        "COMMAND": "sh ./bench",
        "BUILD": "cp source bench",
        "FLAGS": METRIC + " --filter '*step*'",
    }
    github = common | inputs | {"BASE": "HEAD~1"}
    gitlab = common | {f"HIPSIGHT_{name}": value for name, value in inputs.items()}
    gitlab["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = "HEAD~1"

    commit(folder, 100)
    for milliseconds, status in [(100, 0), (150, 1)]:
        commit(folder, milliseconds)
        run(action_script("gate"), folder, github, status)
        run(job_script(".hipsight-gate"), folder, gitlab, status)
    run(action_script("gate"), folder, github | {"BASE": "no-such-commit"}, 2)

    results = str(HERE.resolve().parent / "results/imported")
    run(action_script("site"), folder, common | {"RESULTS": results}, 0)
    run(job_script(".hipsight-site"), folder, common | {"HIPSIGHT_RESULTS": results}, 0)
    written = ["summary.md", "hipsight-report/report.html", "hipsight-report/junit.xml"]
    written += [
        "hipsight-report.html",
        "hipsight.xml",
        "hipsight-site/index.html",
        "public/index.html",
    ]
    for name in written:
        if not (folder / name).read_text():
            sys.exit(f"{name} is empty")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(sys.argv[1]).resolve(), Path(scratch))
