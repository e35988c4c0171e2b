"""How long a user waits for a leaderboard, as a ratio to another checkout, such as a release.

    git worktree add ../release 4bb4df9
    python benchmarks/scripts/waiting.py ../release [adaptive] [standard] [first] [archive]

Times are CPU seconds of the command and all its workers, each from an empty store. All four take
about a quarter of an hour. The release needs the library pebble.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

from overhead import TINY, cpu_seconds

HERE = Path(__file__).resolve().parents[2]
ADAPTIVE = "bench --suite standard --no-baselines --policy adaptive-rank --runs 4 --jobs 1"
SMOOTH = "bench --suite standard --policy smooth-rank"


def from_scratch(checkout: Path, arguments: str) -> float:
    for store in Path().glob("*.sqlite"):
        store.unlink()
    return cpu_seconds(checkout, arguments)


def main() -> None:
    there = Path(sys.argv[1]).resolve()
    comparisons = {
        "adaptive": [(HERE, ADAPTIVE), (there, ADAPTIVE)],
        "standard": [
            (HERE, "bench --suite standard@1 --fresh --runs 3 --jobs 1"),
            (there, "bench --suite standard --runs 3 --jobs 1"),
        ],
        "first": [(HERE, "bench --policy smooth-rank"), (there, "bench --policy smooth-rank")],
        "archive": [(HERE, SMOOTH), (HERE, f"{SMOOTH} --no-baselines")],
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for checkout in (HERE, there):  # compiles the bytecode
            cpu_seconds(checkout, f"{TINY} --policy adaptive-rank --runs 1")
        for name in sys.argv[2:] or comparisons:
            ours, theirs = (from_scratch(*side) for side in comparisons[name])
            print(f"{name}: {ours:.1f} s against {theirs:.1f} s, a ratio of {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
