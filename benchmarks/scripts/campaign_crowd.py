"""Does a campaign keep every label that it confirms, among threads, processes and kills?

    python benchmarks/scripts/campaign_crowd.py [LABELS]

Three processes share the labels. In each, two threads add them, one asks for the status and one
exports. Now and then one is killed, every other time just as SQLite's journal appears, and another
takes over what it had not had confirmed. It needs `fork`, so that no kill is wasted on imports.
"""

import multiprocessing
import os
import sys
import tempfile
import threading
import time
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import arb

PROCESSES, PER_ADD = 3, 50
BETWEEN_READS, BETWEEN_KILLS = 0.3, 2.0  # seconds

rng = np.random.default_rng(0)


def work(folder, place, parts):
    campaign = arb.Campaign(folder / "campaign")

    def fail(thread):
        traceback.print_exception(thread.exc_value)
        os._exit(1)

    def repeat(step):
        while True:
            step()
            time.sleep(BETWEEN_READS)

    def add(number):
        campaign.add(parts[number])
        (folder / f"{number}.confirmed").touch()

    threading.excepthook = fail
    for step in (campaign.status, lambda: campaign.export(folder / f"labels{place}.csv")):
        threading.Thread(target=repeat, args=[step], daemon=True).start()
    left = sorted(set(range(place, len(parts), PROCESSES)) - confirmed(folder))
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(add, left))


def confirmed(folder):
    return {int(path.stem) for path in folder.glob("*.confirmed")}


def check(folder, parts):
    """How many labels the campaign has. Each confirmed part is there, and no part is half there."""
    promised = confirmed(folder)
    held = {*map(tuple, arb.Campaign(folder / "campaign").export().astype(int).to_numpy())}
    for number, part in enumerate(parts):
        kept = len(held & {*map(tuple, part.to_numpy())})
        assert kept == len(part) or not (kept or number in promised), f"part {number} has {kept}"
    return len(held)


def measure(folder, count):
    rows = pd.DataFrame({"x": rng.random(count)})
    batch = arb.Campaign.start(rows, "y", campaign=folder / "campaign", holdout=0).next(count)
    answers = batch[["id"]].assign(y=rng.integers(2, size=count))
    parts = [answers[first : first + PER_ADD] for first in range(0, count, PER_ADD)]

    def started(place):
        fork = multiprocessing.get_context("fork")
        (process := fork.Process(target=work, args=(folder, place, parts), daemon=True)).start()
        return process

    workers, journal = [started(place) for place in range(PROCESSES)], folder / "campaign-journal"
    kills = in_a_write = 0
    while alive := [place for place, worker in enumerate(workers) if worker.is_alive()]:
        time.sleep(rng.uniform(0, 2 * BETWEEN_KILLS))
        place = rng.choice(alive)
        while kills % 2 and workers[place].is_alive() and not journal.exists():
            time.sleep(0.0005)
        was_written = journal.exists()
        workers[place].kill()
        workers[place].join()
        if workers[place].exitcode < 0:
            kills, in_a_write = kills + 1, in_a_write + was_written
            check(folder, parts)
            workers[place] = started(place)

    assert not any(worker.exitcode for worker in workers), "a command failed"
    assert len(confirmed(folder)) == len(parts) and check(folder, parts) == count
    print(f"{count:,} labels in {len(parts)} adds, all confirmed and all kept")
    print(f"{kills} kills, {in_a_write} of them while some process was writing")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 10_000)
