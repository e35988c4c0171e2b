"""The time and memory of each campaign command on a large generated table.

    python benchmarks/scripts/campaign_speed.py [ROWS [COLUMNS]]

A sixth of the columns are categories, and a twentieth of the numbers are gaps. Two batches of 500
are labelled first. Each time is a whole command's, and is also given against pandas.read_csv.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

COUNT = 500


def write_table(path, rows, columns):
    """The labels, which are not written."""
    rng, table = np.random.default_rng(0), {}
    odds = np.full(rows, -2.5)
    for place in range(columns):
        values = rng.normal(size=rows)
        odds += values / (place + 1)
        if place % 6 == 5:
            table[f"c{place}"] = np.array(list("abcde"))[np.digitize(values, [-1, 0, 0.5, 1])]
        else:
            table[f"x{place}"] = pa.array(values.round(4), mask=rng.random(rows) < 0.05)
    pyarrow.csv.write_csv(pa.table(table), path)
    return (odds + rng.logistic(size=rows) > 0).astype(int)


def cost(folder, *arguments):
    """Seconds of CPU, and gigabytes at the peak."""
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    process = subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | threads,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def measure(folder, rows=300_000, columns=120):
    labels = write_table(folder / "rows.csv", rows, columns)
    baseline, _ = cost(folder, "-c", "import pandas; pandas.read_csv('rows.csv')")
    print(f"{rows:,} rows of {columns} columns; pandas.read_csv takes {baseline:.1f} s")

    def timed(command):
        seconds, peak = cost(folder, "-m", "arb", "campaign", *command.split())
        print(
            f"{command:40}{seconds:6.1f} s {seconds / baseline:5.1f} x {peak:5.1f} GB", flush=True
        )

    timed("start rows.csv --label y")
    for name in ("week1.csv", "week2.csv"):
        timed(f"next --count {COUNT} --output {name}")
        batch = pd.read_csv(folder / name)
        batch.assign(y=labels[batch["id"] - 1]).to_csv(folder / name, index=False)
        timed(f"add {name}")
    timed("status")
    timed("next --count 200 --output week3.csv")
    timed("rank --output ranked.csv")
    sizes = [(folder / name).stat().st_size / 1e6 for name in ("rows.csv", "arb-campaign.sqlite")]
    print("the CSV has {:.0f} MB, and the campaign {:.0f} MB".format(*sizes))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), *map(int, sys.argv[1:]))
