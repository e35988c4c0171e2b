"""Five rounds of a campaign through LibreOffice, which must be installed as soffice.

    python benchmarks/scripts/campaign_spreadsheet.py

The table is spambase without its labels, with ids that spreadsheets like to rewrite and a column of
formulas. LibreOffice opens each batch, and saves it once it is filled in, each time in another way.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

import arb

CSV = "csv:Text - txt - csv (StarCalc)"
ROUNDS = [  # how a batch goes out, and how it is saved
    ("csv", f"{CSV}:44,34,76"),  # commas, UTF-8
    ("csv", f"{CSV}:59,34,1"),  # semicolons, Windows-1252
    ("xlsx", "xlsx"),
    ("csv", "ods"),
    ("xlsx", f"{CSV}:9,34,65535"),  # tabs, UTF-16
]
WORDS = [["no", "n", 0], ["Yes", "y", 1]]


def awkward_id(row):
    kinds = [f"00{row}", f"{row}", f"-{row}", f"{row}e5", f"1234567890123{row:05}", f"={row}+1"]
    # For each 00N there is an N half the table away, and a spreadsheet makes the two equal.
    return str((row + 2399) % 4602) if row % 6 == 1 else kinds[row % 6]


def run(command):
    print(f"$ arb campaign {command}", flush=True)
    return subprocess.run([sys.executable, "-m", "arb", "campaign", *command.split()]).returncode


def converted(path, how, folder):
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", how, "--outdir", folder, path]
    subprocess.run(command, check=True, capture_output=True)
    return Path(folder, Path(path).stem).with_suffix("." + how.partition(":")[0])


def fill_in(path, labels):
    """As a labeller would: most rows, in mixed words, sorted, one deleted, and a column added."""
    book = openpyxl.load_workbook(path)
    assert not any(cell.data_type == "f" for row in book.active for cell in row), "a live formula"
    header, *rows = [list(row) for row in book.active.values]
    given = {}
    for place, cells in enumerate(rows[:-5]):
        row = int(cells[-2].rpartition("row ")[2])
        cells[-1] = "skip" if place == 50 else WORDS[labels[row]][place % 3]
        given[awkward_id(row)] = "skip" if place == 50 else ["negative", "positive"][labels[row]]
    sheet = (book := openpyxl.Workbook()).active
    for cells in [header, *sorted(rows[:-1], key=lambda cells: cells[-3])]:
        sheet.append([*cells, "seen"])
    for row in sheet:
        for cell in row:
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    book.save(path)
    return given


def measure():
    table = arb.problem("pool:name=spambase")
    ids = [awkward_id(row) for row in range(len(table.labels))]
    notes = [f"=1+1 é row {row}" for row in range(len(ids))]
    table.rows.assign(key=ids, note=notes, spam="").to_csv("mail.csv", index=False)
    assert run("start mail.csv --label spam --id key --ignore note") == 0

    given = {}
    for week, (kind, how) in enumerate(ROUNDS, 1):
        assert run(f"next --count 100 --output week{week}.{kind}") == 0
        opened = converted(f"week{week}.{kind}", "xlsx", "opened")
        answers = fill_in(opened, table.labels)
        assert run(f"add {converted(opened, how, 'saved')}") == 0
        given |= answers
        log = arb.Campaign().export(log=True)
        assert dict(log[["id", "meaning"]].to_numpy()) == given, "a label went to the wrong row"

    assert run("status") == run("rank --output ranked.csv") == 0
    ranked = pd.read_csv("ranked.csv", dtype={"key": str})
    rows = ranked["note"].str.rpartition("row ")[2].astype(int).to_numpy()
    assert ranked["key"].str.removeprefix("'").tolist() == np.array(ids)[rows].tolist()
    is_left = ranked["spam"].isna()
    truth = arb.roc(table.labels[rows[is_left]], ranked["score"][is_left]).auc
    print(f"{len(given)} answers, each on its own row; the true AUC on the others is {truth:.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        measure()
