"""The time and memory of a report of 200 policies, against one of 20.

python benchmarks/scripts/report.py
"""

import contextlib
import tempfile

from scaling import measure


def main() -> None:
    costs = []
    for policies in (20, 200):
        grid = ",".join(map(str, range(2, 2 + policies)))
        measure(
            f"bench --no-baselines --policy uniform:growth=1,cells={grid} --problem sine "
            "--problem ramp --runs 3 --budget 16 --format csv"
        )
        costs.append(cost := measure("report --output report.html"))
        print(f"{policies} policies: {cost.seconds:.1f} s, peak {cost.megabytes:.0f} MB")
    print(f"  ratio of times: {costs[1].seconds / costs[0].seconds:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
