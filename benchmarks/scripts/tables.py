"""What `arb.read_table` costs beside `pandas.read_csv`, on tables of Home Credit's shape.

Run it as ``python benchmarks/scripts/tables.py``. It takes about six minutes and 8 GB of memory,
and writes 2 GB to a temporary folder. The argument ``quick`` leaves out the tenfold table.
Each reading has a process of its own. Time is CPU time, and memory is the rise of the peak.
"""

import contextlib
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

ROWS = 307_511
REPEATS = 5  # of which the median counts, since single readings differ by a fifth
WORDS = ["Cash loans", "Revolving loans", "Stone, brick", "Higher education", "Married", None]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s and {self.megabytes:,.0f} MB"


def write() -> None:
    """122 columns: an id, 40 flags, 65 of decimals with gaps, and 16 of text."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)

    def table(decimals: int) -> pd.DataFrame:
        columns = {"ID": np.arange(ROWS) + 100_002, "TARGET": (rng.random(ROWS) < 0.08) * 1}
        columns |= {f"FLAG_{i}": rng.integers(2, size=ROWS) for i in range(39)}
        for i in range(65):
            values = rng.random(ROWS).round(decimals)
            columns[f"AVG_{i}"] = np.where(rng.random(ROWS) < 0.4, np.nan, values)
        return pd.DataFrame(columns | {f"TYPE_{i}": rng.choice(WORDS, ROWS) for i in range(16)})

    usual = table(decimals=4)
    usual.to_csv("clean.csv", index=False)
    usual.to_csv("european.csv", index=False, sep=";", decimal=",")
    table(decimals=9).to_csv("distinct.csv", index=False)
    levels = {f"KIND_{i}": [f"level {j}" for j in range(3 + 4 * i)] for i in range(16)}
    words = {name: rng.choice([*kinds, None], 200_000) for name, kinds in levels.items()}
    usual.iloc[:200_000, [0, 1, 41, 42]].assign(**words).to_csv("categories.csv", index=False)
    Path("footnote.csv").write_bytes(Path("clean.csv").read_bytes() + b"Source: made up\n")


def write_tenfold() -> None:
    header, _, rows = Path("clean.csv").read_bytes().partition(b"\n")
    with Path("tenfold.csv").open("wb") as file:
        file.writelines([header + b"\n", *[rows] * 10])


def read(reader: str, path: str, options: str) -> None:
    import pandas as pd

    import arb

    function = {"arb": arb.read_table, "pandas": pd.read_csv}[reader]
    before, started = peak_megabytes(), time.process_time()
    with contextlib.suppress(*([arb.InputError] if path == "huge.csv" else [])):
        assert function(path, **json.loads(options)).shape[1] in (20, 122)
    print(time.process_time() - started, peak_megabytes() - before)


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def apart(*arguments: str) -> str:
    command = [sys.executable, "-W", "ignore", SCRIPT, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(reader: str, path: str, **options: str) -> Cost:
    return Cost(*map(float, apart("read", reader, path, json.dumps(options)).split()))


def compare(title: str, path: str, **options: str) -> Cost:
    pairs = [(measure("arb", path), measure("pandas", path, **options)) for _ in range(REPEATS)]
    ours, theirs = (median_low(costs) for costs in zip(*pairs, strict=True))
    print(
        f"{title}, {Path(path).stat().st_size / 1e6:.0f} MB: {ours}; read_csv {theirs}; "
        f"ratios {ours.seconds / theirs.seconds:.1f} and {ours.megabytes / theirs.megabytes:.1f}"
    )
    return ours


def main(quick: bool) -> None:
    apart("write")
    clean = compare("clean", "clean.csv")
    compare("nearly every decimal distinct", "distinct.csv")
    compare("semicolons and decimal commas", "european.csv", sep=";", decimal=",")
    compare("a footnote, so that the lines differ in width", "footnote.csv")
    compare("200,000 rows, with 16 of 20 columns categories", "categories.csv")
    with Path("huge.csv").open("wb") as file:
        file.truncate(2 * 10**9 + 1)
    print(f"a file over the limit is refused in {measure('arb', 'huge.csv').seconds:.3f} s")
    if not quick:
        apart("write_tenfold")
        tenfold = measure("arb", "tenfold.csv")
        print(
            f"ten times the rows: {tenfold}; ratios {tenfold.seconds / clean.seconds:.1f} "
            f"and {tenfold.megabytes / clean.megabytes:.1f}"
        )


SCRIPT = str(Path(__file__).resolve())
STEPS = {"write": write, "write_tenfold": write_tenfold, "read": read}

if __name__ == "__main__":
    step, *rest = sys.argv[1:] or [""]
    if step in STEPS:
        STEPS[step](*rest)
    else:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            main(quick=step == "quick")
