"""A campaign on 100,000 made-up abstracts, and on wide tables, as ratios within one run.

    OMP_NUM_THREADS=1 python benchmarks/scripts/text_speed.py [abstracts] [numbers] [wide]

The times are CPU seconds, each of a command in a process of its own.
"""

import contextlib
import os
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd

VECTORISE = """
import pandas, sklearn.feature_extraction.text as text
text.TfidfVectorizer({}).fit_transform(pandas.read_csv("rows.csv")["abstract"])
"""


def measured(name, *arguments):
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert not status, name
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{name}: {seconds:.1f} s, {usage.ru_maxrss / 1e6:.1f} GB", flush=True)
    return seconds


def campaign(name, rows, labels):
    """The times of its start, and of a `next` after 1,000 labels."""
    rows.assign(y=pd.Series(labels[:1000])).to_csv("rows.csv", index=False)
    command = ["-m", "arb", "campaign"]
    file = ["--campaign", f"{name}.sqlite"]
    start = measured(f"start, {name}", *command, "start", "rows.csv", "--label", "y", *file)
    return start, measured(f"next, {name}", *command, "next", "--output", f"{name}.csv", *file)


def abstracts():
    """180 words each, from 200,000 by Zipf's law."""
    rng = np.random.default_rng(0)
    words = np.array([f"w{number:x}" for number in range(200_000)], object)
    chances = 1 / (np.arange(len(words)) + 2.7)
    drawn = rng.choice(len(words), (100_000, 180), p=chances / chances.sum())
    rows = pd.DataFrame({"abstract": [" ".join(words[row]) for row in drawn]})
    start, _ = campaign("abstracts", rows, (drawn[:, :60] // 4 == 100).any(axis=1) * 1)
    for settings in ("ngram_range=(1, 2), sublinear_tf=True", ""):
        seconds = measured(f"TfidfVectorizer({settings})", "-c", VECTORISE.format(settings))
        print(f"start takes {start / seconds:.1f} times that")


def table(rows, columns):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(rows, columns)).round(3)
    labels = (rng.logistic(size=rows) < 1.5 * numbers[:, 0] + numbers[:, 1] - 0.5) * 1
    return pd.DataFrame(numbers).add_prefix("x"), labels


def numbers():
    campaign("numbers", *table(300_000, 120))


def wide():
    narrow, broad = (campaign(f"{width} columns", *table(5000, width)) for width in (200, 2000))
    print(f"ten times the columns take {sum(broad) / sum(narrow):.1f} times as long")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or ["abstracts", "numbers", "wide"]:
            globals()[name]()
