"""The cost of the harness itself, as a ratio to that of another checkout, such as a release.

    git worktree add ../release 4bb4df9
    python benchmarks/scripts/overhead.py ../release [tiny] [plugin] [reused]

Times are CPU seconds of the command and all its workers. All three take about ten minutes.
The release needs the library pebble.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TINY = "bench --no-baselines --problem ramp --budget 10 --jobs 1"
PLUGIN = """
import arb, arb_policies

class Mine(arb_policies.Uniform):
    pass

@arb.hookimpl
def arb_register_policies():
    return {"mine": Mine}
"""


def cpu_seconds(checkout: Path, arguments: str) -> float:
    path = os.pathsep.join(str(checkout / folder) for folder in ("", "plugins", "problems"))
    # Each checkout has a store of its own, and bytecode that is kept as an installed package's is.
    own = Path("here" if checkout == Path(__file__).resolve().parents[2] else "there").absolute()
    environment = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    environment["PYTHONPYCACHEPREFIX"] = str(Path("bytecode").absolute())
    command = [sys.executable, "-P", "-m", "arb", *arguments.split(), "--store", f"{own}.sqlite"]
    before = os.times()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def compare(what: str, checkouts: list[Path], arguments: str, repeats: int = 1) -> None:
    rounds = [[cpu_seconds(one, arguments) for one in checkouts] for _ in range(repeats)]
    here, there = map(statistics.median, zip(*rounds, strict=True))
    print(f"{what}: {here:.1f} s against {there:.1f} s, a ratio of {here / there:.2f}", flush=True)


def main() -> None:
    checkouts = [Path(__file__).resolve().parents[2], Path(sys.argv[1]).resolve()]
    parts = sys.argv[2:] or ["tiny", "plugin", "reused"]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("plugin.py").write_text(PLUGIN)
        for checkout in checkouts:  # compiles the bytecode
            cpu_seconds(checkout, f"{TINY} --policy random --runs 1")
        if "tiny" in parts:
            compare("10,000 tiny runs", checkouts, f"{TINY} --policy uniform:cells=2 --runs 10000")
        if "plugin" in parts:
            arguments = f"{TINY} --plugin plugin.py --policy mine:cells=2 --runs 1000"
            compare("1,000 tiny runs of a plugin", checkouts, arguments)
        if "reused" in parts:
            for store in Path().glob("*.sqlite"):
                store.unlink()
            compare("quick", checkouts, "bench --suite quick --jobs 1")
            compare("quick, fully reused", checkouts, "bench --suite quick", repeats=5)


if __name__ == "__main__":
    main()
