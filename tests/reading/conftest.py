import warnings
from pathlib import Path

import pytest

import arb


@pytest.fixture(scope="session")
def read():
    """Save text or bytes, and read them back. The notes stay in `attrs`."""

    def run(content, **options):
        Path("file").write_bytes(content if isinstance(content, bytes) else content.encode())
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return arb.read_table("file", **options)

    return run


@pytest.fixture(scope="session")
def column(read):
    """Read one column of cells, which stands between two others in a file with semicolons."""

    def run(cells, **options):
        cells = cells.split("|") if isinstance(cells, str) else cells
        rows = "".join(f"{i};{cell};k\n" for i, cell in enumerate(cells))
        frame = read(f"i;x;k\n{rows}", **options)
        frame["x"].attrs = frame.attrs
        return frame["x"]

    return run


@pytest.fixture(scope="session")
def cells_of():
    """A column as a list, with None for a gap."""
    return lambda column: column.astype(object).where(column.notna(), None).tolist()
