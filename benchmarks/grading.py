"""Time `autograder grade` beside `nbgrader autograde`, as whole commands on the same submissions.

    python benchmarks/grading.py                      # three classes of 100, then 1,000 light
    python benchmarks/grading.py --class light --size 20 --no-scaling

Each run gets a fresh copy of a course folder in which nothing has been graded. Ours is confined and
writes feedback; nbgrader does neither. The exit status is 1 if any cell's score differs.
"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from grading_classes import UNIT, write_master, write_submissions
from nbgrader import __version__ as nbgrader_version
from nbgrader.api import Gradebook

import autograder
import course
from autograder.execution.limits import usable_cores

OURS = [sys.executable, "-m", "autograder", "grade", UNIT]
NBGRADER = [sys.executable, "-m", "nbgrader"]
ENVIRONMENT = os.environ | {
    "PYTHONDONTWRITEBYTECODE": "",
    "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
}
MIN_RATIO, MAX_GROWTH, MAX_GIGABYTES = 50, 11, 1.5


def build(root: Path, kind: str, size: int) -> Path:
    write_master(root, kind)
    run([*NBGRADER, "generate_assignment", UNIT], root)
    write_submissions(root, size)
    return root


def fresh_copy(root: Path) -> Path:
    return shutil.copytree(root, Path(tempfile.mkdtemp(dir=root.parent)) / "course")


def run(command: list[str], root: Path) -> float:
    """The seconds that a command takes, from its start to its exit."""
    start = time.perf_counter()
    done = subprocess.run(command, cwd=root, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def time_ours(root: Path, repeats: int) -> tuple[float, Path]:
    """The median time, and one of the graded folders."""
    copies = [fresh_copy(root) for _ in range(repeats)]
    return statistics.median(run(OURS, copy) for copy in copies), copies[0]


def peak_gigabytes(root: Path) -> float:
    """The most memory that the process tree holds, in a run of its own, since sampling slows it.

    Forked workers share pages. Where the system says so (PSS), a shared page counts once.
    """
    grader = psutil.Popen(OURS, cwd=fresh_copy(root), env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    peak = 0
    while grader.poll() is None:
        total = 0
        for process in [grader, *grader.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                with suppress(psutil.AccessDenied):
                    memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
        peak = max(peak, total)
        time.sleep(0.05)
    return peak / 1e9


def scores(root: Path) -> dict[tuple[str, str], float | None]:
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}") as book:
        return {
            (submission.student_id, grade.name): grade.auto_score
            for submission in book.assignment_submissions(UNIT)
            for notebook in submission.notebooks
            for grade in notebook.grades
        }


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def compare(root: Path, kind: str, seconds: float, graded: Path) -> bool:
    """Run nbgrader on the same class, and say whether every cell has the same score."""
    stock = fresh_copy(root)
    peer = run([*NBGRADER, "autograde", UNIT], stock)
    ours, theirs = scores(graded), scores(stock)
    same = sum(ours.get(cell, "absent") == score for cell, score in theirs.items())
    ratio = peer / seconds
    target = f" (target {MIN_RATIO}x: {verdict(ratio >= MIN_RATIO)})"
    print(f"  nbgrader autograde {peer:7.1f} s   {ratio:.1f}x{target}")
    points = sum(score or 0 for score in theirs.values())
    print(f"  {same} of {len(theirs)} cells score the same; {points:g} points in all")
    return ours == theirs


def scaling(root: Path, kind: str, size: int, seconds: float) -> None:
    large = build(root, kind, 10 * size)
    growth = time_ours(large, 1)[0] / seconds
    print(
        f"  {10 * size} submissions {growth * seconds:6.1f} s   {growth:.1f} times as long"
        f" (target {MAX_GROWTH}: {verdict(growth <= MAX_GROWTH)})"
    )
    peak = peak_gigabytes(large)
    print(f"  peak memory {peak:.2f} GB (target {MAX_GIGABYTES}: {verdict(peak < MAX_GIGABYTES)})")


def main() -> int:
    kinds = ["light", "heavy", "unit"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--class", dest="kinds", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--size", type=int, default=100, help="submissions in a class")
    parser.add_argument("--repeats", type=int, default=3, help="runs of ours, for their median")
    parser.add_argument("--no-peer", action="store_true", help="do not run nbgrader autograde")
    parser.add_argument("--no-scaling", action="store_true", help="skip the first class at 10x")
    options = parser.parse_args()

    for package in (autograder, course):
        compileall.compile_dir(package.__path__[0], quiet=2)
    compileall.compile_dir(sysconfig.get_path("purelib"), quiet=2, workers=0)
    print(f"{usable_cores()} cores, Python {sys.version.split()[0]}, nbgrader {nbgrader_version}")
    agree = True
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as scratch:
            root = build(Path(scratch, "class"), kind, options.size)
            seconds, graded = time_ours(root, options.repeats)
            print(f"\n{kind}, {options.size} submissions\n  autograder grade   {seconds:7.1f} s")
            if not options.no_peer:
                agree &= compare(root, kind, seconds, graded)
            if kind == options.kinds[0] and not options.no_scaling:
                scaling(Path(scratch, "large"), kind, options.size, seconds)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
