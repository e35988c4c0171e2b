"""An output replaces only an earlier one of its own sort that has nothing new."""

from pathlib import Path

import pandas as pd

from arb import files
from arb.campaign.frames import LOG_COLUMNS
from arb.campaign.ledger import Ledger
from arb.campaign.returned import read_back
from arb.campaign.spelling import logged
from arb.errors import InputError
from arb.reading.names import folded
from arb.reading.values import as_text


def check_replaceable(
    path: Path, campaign: Path, ledger: Ledger, header: list[str], *, may_hold_labels: bool
) -> None:
    """If the old file `may_hold_labels`, each must be one that the campaign has."""

    def refusal(cause: str) -> InputError:
        return InputError(f"{path} {cause}, so it was left untouched; name another --output")

    start = ledger.start
    files.refuse_to_replace(path, [campaign, Path(start.source)], [start.source_digest])
    if not (path.is_file() and path.stat().st_size):
        return
    label = "label" if header == LOG_COLUMNS else start.label
    try:
        cells = read_back(path, {}, label, header)
        cells.take_back(header[0], bool)  # any row with an id may hold a label
        ids, labels = (_words(cells.column(name)) for name in (header[0], label))
    except InputError:
        raise refusal("exists, and is not one of this campaign's") from None
    held = {(id, word) for id, word in zip(ids, labels, strict=True) if word}
    if held and not may_hold_labels:
        raise refusal("holds labels")
    if held and not held <= logged(ledger):
        raise refusal("holds labels that the campaign lacks")
    if list(map(folded, cells.header)) != list(map(folded, header)):
        raise refusal("exists, and has other columns")


def _words(column: pd.Series) -> list[str]:
    return as_text(column).fillna("").str.removeprefix("'").tolist()
