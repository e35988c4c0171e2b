"""How the harness scales: with workers, with the size of a plan, and when all is reused.

Run it as ``python benchmarks/scaling.py`` on an idle machine. It takes about ten minutes.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the driver's peak, without its workers


def measure(arguments: str) -> Cost:
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "arb", "bench", *arguments.split()]
    driver = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while driver.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, driver.memory_info().rss)
        time.sleep(0.02)
    if driver.returncode:
        raise SystemExit(f"arb bench {arguments} failed")
    return Cost(time.perf_counter() - started, peak / 1e6)


def main() -> None:
    first, again = (measure("--suite quick") for _ in range(2))
    print(f"quick: {first.seconds:.1f} s; fully reused: {again.seconds:.1f} s")

    one, two = (measure(f"--suite standard --runs 3 --fresh --jobs {jobs}") for jobs in (1, 2))
    print(f"standard, 3 runs: {one.seconds:.0f} s with one worker, {two.seconds:.0f} s with two")
    print(f"  speed-up: {one.seconds / two.seconds:.2f}")

    tiny = "--policy uniform:cells=2 --no-baselines --problem ramp --budget 10 --fresh"
    small, large = (measure(f"{tiny} --runs {runs}") for runs in (10_000, 100_000))
    print(f"tiny runs: {small.seconds:.0f} s for 10,000, {large.seconds:.0f} s for 100,000")
    print(f"  ratio: {large.seconds / small.seconds:.1f}; driver's peak: {large.megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
