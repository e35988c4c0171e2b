"""How long a table of Home Credit's shape takes to be ready, and one with ten times the rows.

Run it as ``python benchmarks/scripts/tables.py`` on an idle machine.
It writes 2 GB to a temporary folder.
"""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scaling import measure

ROWS = 307_511


def write(path: Path, rows: int) -> None:
    """122 columns. The two that are used are drawn for every row; the rest repeat a pattern."""
    rng, text = np.random.default_rng(0), io.StringIO()
    filler = {f"FLAG_{i}": rng.integers(2, size=1000) for i in range(70)}
    filler |= {f"AVG_{i}": rng.random(1000).round(4) for i in range(40)}
    filler |= {f"TYPE_{i}": rng.choice(["Cash loans", "Stone, brick", ""], 1000) for i in range(10)}
    pd.DataFrame(filler).to_csv(text, index=False)
    header, *rest = text.getvalue().splitlines()
    credit = rng.lognormal(13, 0.7, rows).round(1)
    target = rng.random(rows) < 0.08 + 0.02 * np.sin(3 * np.log(credit))
    with path.open("w") as file:
        print(f"TARGET,AMT_CREDIT,{header}", file=file)
        file.writelines(f"{target[i]:d},{credit[i]},{rest[i % 1000]}\n" for i in range(rows))


def main() -> None:
    costs = []
    for rows in (ROWS, 10 * ROWS):
        write(path := Path("application_train.csv"), rows)
        costs.append(cost := measure(f"describe home-credit:path={path}"))
        size = path.stat().st_size / 1e6
        print(f"{rows:,} rows, {size:.0f} MB: {cost.seconds:.1f} s, peak {cost.megabytes:.0f} MB")
    print(f"  ratio of times: {costs[1].seconds / costs[0].seconds:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
