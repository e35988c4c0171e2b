"""What the harness adds to a command, as ratios within one run.

    python benchmarks/scripts/overhead.py [plugin] [archive]

Times are CPU seconds of the command and all its workers, each from an empty store.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

TINY = "bench --no-baselines --problem ramp --budget 10 --jobs 1 --runs 1000"
STANDARD = "bench --suite standard --policy smooth-rank"
COMPARISONS = {
    "plugin": (
        f"{TINY} --plugin plugin.py --policy mine:cells=2",
        f"{TINY} --policy uniform:cells=2",
    ),
    "archive": (STANDARD, f"{STANDARD} --no-baselines"),
}
PLUGIN = """
import arb, arb_policies

class Mine(arb_policies.Uniform):
    pass

@arb.hookimpl
def arb_register_policies():
    return {"mine": Mine}
"""


def cpu_seconds(arguments: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plugin.py").write_text(PLUGIN)
        command = [sys.executable, "-m", "arb", *arguments.split()]
        before = os.times()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or COMPARISONS:
        ours, theirs = map(cpu_seconds, COMPARISONS[name])
        print(f"{name}: {ours:.1f} s against {theirs:.1f} s, a ratio of {ours / theirs:.2f}")
