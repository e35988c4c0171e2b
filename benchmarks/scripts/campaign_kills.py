"""Does a campaign survive kill -9? It is compared with one that is left in peace.

    python benchmarks/scripts/campaign_kills.py [KILLS]

Each `next` and `add` is killed at a random moment, checked, and run again. Most of a command's time
goes on imports and fits, so every other round is killed just after SQLite's journal appears.
"""

import multiprocessing
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import arb
from arb.cli import main

COUNT = 100
WITHIN_A_WRITE = 0.004  # seconds

table = arb.problem("pool:name=wilt")
rng = np.random.default_rng(0)


def command(folder, words):
    """The command line in a fork of this process, so that no kill is wasted on its imports."""

    def run():
        sys.argv = ["arb", "campaign", *words, "--campaign", str(folder / "campaign")]
        sys.stdout = sys.stderr = (folder / "output").open("a")
        main()

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    return process


def finished(folder, words):
    began = time.perf_counter()
    (process := command(folder, words)).join()
    assert process.exitcode == 0, (folder / "output").read_text()
    return time.perf_counter() - began


def killed(folder, words, seconds, in_a_write):
    """Whether the kill came before the command's end, and whether it left a journal."""
    process, journal = command(folder, words), folder / "campaign-journal"
    while in_a_write and process.is_alive() and not journal.exists():
        time.sleep(WITHIN_A_WRITE / 20)
    time.sleep(rng.uniform(0, WITHIN_A_WRITE if in_a_write else seconds))
    process.kill()
    process.join()
    return process.exitcode < 0, journal.exists()


def labels(folder):
    return dict(arb.Campaign(folder / "campaign").export().to_numpy())


def measure(calm, rough, wanted):
    for folder in (calm, rough):
        arb.Campaign.start(table.rows, "label", campaign=folder / "campaign")
    kills, week = [], 0
    while len(kills) < wanted:
        week += 1
        name = f"week{week}.csv"
        for step in (["next", "--count", str(COUNT), "--output"], ["add"]):
            before = labels(rough)
            seconds = finished(calm, [*step, str(calm / name)])
            hit, journal = killed(rough, [*step, str(rough / name)], seconds, week % 2 == 0)
            assert labels(rough) in (before, labels(calm)), "a label was lost, or half a file added"
            if hit:
                kills.append({"command": step[0], "left a journal": journal})
            finished(rough, [*step, str(rough / name)])
            assert labels(rough) == labels(calm)
            assert (rough / name).read_bytes() == (calm / name).read_bytes(), "the batches differ"
            for folder in (calm, rough):
                batch = pd.read_csv(folder / name)
                batch.assign(label=table.labels[batch["id"] - 1]).to_csv(folder / name, index=False)

    one, other = (arb.Campaign(folder / "campaign") for folder in (calm, rough))
    assert one.history().equals(other.history()) and one.rank().equals(other.rank())
    print(pd.DataFrame(kills).value_counts().sort_index().to_string())
    print(f"{len(kills)} kills in {week} rounds: the same labels, batches, estimates and ranking")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    with tempfile.TemporaryDirectory() as calm, tempfile.TemporaryDirectory() as rough:
        measure(Path(calm), Path(rough), int(sys.argv[1]) if sys.argv[1:] else 20)
