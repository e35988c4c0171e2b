"""How the harness scales: with workers, with the size of a plan, and with stored results.

Run it as ``python benchmarks/scripts/scaling.py`` on an idle machine.
It takes about fifteen minutes; the argument ``running`` or ``reading`` chooses one half.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the driver's peak, without its workers


def measure(arguments: str) -> Cost:
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "arb", *arguments.split()]
    driver = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while driver.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, driver.memory_info().rss)
        time.sleep(0.02)
    if driver.returncode:
        raise SystemExit(f"arb {arguments} failed")
    return Cost(time.perf_counter() - started, peak / 1e6)


def running() -> None:
    first, again = (measure("bench --suite quick") for _ in range(2))
    print(f"quick: {first.seconds:.1f} s; fully reused: {again.seconds:.1f} s")

    one, two = (
        measure(f"bench --suite standard --runs 3 --fresh --jobs {jobs}") for jobs in (1, 2)
    )
    print(f"standard, 3 runs: {one.seconds:.0f} s with one worker, {two.seconds:.0f} s with two")
    print(f"  speed-up: {one.seconds / two.seconds:.2f}")

    tiny = "bench --policy uniform:cells=2 --no-baselines --problem ramp --budget 10 --fresh"
    small, large = (measure(f"{tiny} --runs {runs}") for runs in (10_000, 100_000))
    print(f"tiny runs: {small.seconds:.0f} s for 10,000, {large.seconds:.0f} s for 100,000")
    print(f"  ratio: {large.seconds / small.seconds:.1f}; driver's peak: {large.megabytes:.0f} MB")


def reading() -> None:
    policies, problems = (
        "uniform:growth=1,cells=2,3,4,5,6,7,8,9,10,11",
        "sine:periods=1,2,3,4,5,6,7,8,9,10",
    )
    measure(
        f"bench --no-baselines --policy {policies} --problem {problems} --budget 1e6 --runs 100"
    )
    against = "--reference uniform:cells=2,growth=1"
    board = measure(f"leaderboard {against}")
    report = measure(f"report {against} --output report.html")
    size = Path("report.html").stat().st_size / 1e6
    print(f"10,000 runs: leaderboard {board.seconds:.1f} s")
    print(f"  report: {report.seconds:.1f} s, {size:.1f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for part in (running, reading):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
