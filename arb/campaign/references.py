"""A campaign that began with references: it keeps their records, and gives them back as RIS."""

import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from arb import files
from arb.campaign.file import opened
from arb.campaign.ledger import Ledger
from arb.campaign.overwriting import refuse_inputs
from arb.campaign.table import StoredTable
from arb.errors import InputError, as_path
from arb.maths.arrays import Array
from arb.reading.names import Wanted
from arb.reading.ris import Record, label_of, with_label, without_label
from arb.reading.sources import read_cells
from arb.reading.vocabulary import NEGATIVE, POSITIVE
from arb.registry.arguments import PathLike

_PART = "records"
_BETWEEN = "\r"  # which no record holds
_MEANINGS = {POSITIVE: True, NEGATIVE: False}


def parts_of_records(records: list[Record]) -> Iterator[tuple[str, bytes]]:
    if records:
        yield _PART, zlib.compress(_BETWEEN.join(one.text for one in records).encode(), level=1)


def is_ris(output: PathLike | None) -> bool:
    return output is not None and Path(output).suffix.lower() == ".ris"


def write_ris(campaign: Path, output: PathLike, rows: Array | None = None) -> None:
    """Every record with its label, in the order of `rows` or else of the source."""
    path = as_path(output)
    with opened(campaign, check=False) as file:
        ledger, texts = file.ledger, _texts(file.table)
    _check_replaceable(path, campaign, ledger, texts)
    rows = np.arange(len(texts)) if rows is None else rows
    labelled = (with_label(texts[row], _MEANINGS.get(ledger.labels[row])) for row in rows)
    files.write(path, "\n".join(labelled).encode())


def _texts(table: StoredTable) -> list[str]:
    if _PART not in table.start.checksums:
        raise InputError(
            "only a campaign that began with RIS or MEDLINE can write .ris; write a .csv or .xlsx"
        )
    return zlib.decompress(table.part(_PART)).decode().split(_BETWEEN)


def _check_replaceable(path: Path, campaign: Path, ledger: Ledger, texts: list[str]) -> None:
    """An old file must have these very records, and no label that the campaign never had."""

    def refusal(cause: str) -> InputError:
        return InputError(f"{path} {cause}, so it was left untouched; name another --output")

    refuse_inputs(path, campaign, ledger)
    if not (path.is_file() and path.stat().st_size):
        return
    try:
        old = read_cells(path, {}, Wanted()).records
    except InputError:
        old = []
    held = [(without_label(record.text), label_of(record)) for record in old]
    bare = list(map(without_label, texts))
    if Counter(text for text, _ in held) != Counter(bare):
        raise refusal("exists, and its records are not this campaign's")
    answers = {
        (row, _MEANINGS.get(label))
        for entry in ledger.answers
        for row, label in zip(entry.rows, entry.labels, strict=True)
    }
    known = Counter((bare[row], label) for row, label in answers)  # a record may come twice
    if Counter(pair for pair in held if pair[1] is not None) - known:
        raise refusal("holds labels that the campaign lacks")
