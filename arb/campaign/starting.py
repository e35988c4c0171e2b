"""From a user's table to a new campaign."""

import difflib
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from arb.campaign import file
from arb.campaign.answers import left_out, name_of, with_id_column
from arb.campaign.entries import NEGATIVE, POSITIVE, Answers, Start
from arb.campaign.ids import check_ids
from arb.campaign.learner import blaming, task_for
from arb.campaign.ledger import UNANSWERED
from arb.campaign.table import free_name, parts_of
from arb.campaign.vocabulary import Reading, read_first_labels
from arb.digests import file_digest
from arb.errors import InputError, as_path
from arb.maths.arrays import Array
from arb.reading.cells import Cells
from arb.reading.columns import Typist
from arb.reading.labels import Positive
from arb.reading.names import Wanted, holds, pick, plain
from arb.reading.options import Options
from arb.reading.sources import Source, naming, read_cells
from arb.reading.values import as_typed
from arb.registry.components import Component
from arb.simulation.building import build_policy
from arb.simulation.encoding import encode
from arb.simulation.leaks import leak_warnings
from arb.simulation.seeds import stream

_FEWEST_FOR_LEAKS = 30  # labels of each class; with fewer, an honest column may seem to leak
_ALIKE = 0.75  # by difflib's ratio, which is that of "spma" to "spam"


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What the user says of the table's columns."""

    label: str
    id: str | None
    positive: Positive
    negative: Positive
    threshold: float | None
    features: tuple[str, ...] | None
    ignore: tuple[str, ...]
    categories: tuple[str, ...]

    def names(self) -> tuple[str, ...]:
        """The columns that the table must have. It need not have the label."""
        ids = () if self.id is None else (self.id,)
        return tuple(dict.fromkeys([*ids, *(self.features or ()), *self.ignore, *self.categories]))


@dataclass(frozen=True)
class Material:
    """A table as a campaign needs it."""

    label: str
    cells: dict[str, pd.Series]  # the id first, and without the label
    values: dict[str, pd.Series]  # of the features
    reading: Reading
    notes: list[str]


def start(
    path: Path,
    source: Source,
    roles: Roles,
    options: Options,
    *,
    policy: Component,
    plugins: list[str],
    holdout: float,
    seed: int,
) -> list[str]:
    """Create the campaign, and return notes on what was assumed."""
    file.check_absent(path)
    with naming(source):
        material = _read(source, roles, options)
        rows = pd.DataFrame(material.values, copy=False)
        encoding = encode(rows)
    labels, vocabulary = material.reading.labels, material.reading.vocabulary
    unlabelled = np.flatnonzero(labels == UNANSWERED)
    if not len(unlabelled):
        material.notes.append(
            "every row has a label already, so there is none to ask for; "
            "start a campaign on a table that also holds the rows to be labelled"
        )
    reserve = stream("campaign reserve", seed).permutation(unlabelled)
    reserve = reserve[: round(holdout * len(unlabelled))]
    task = task_for(policy, encoding, np.arange(len(rows)), len(rows) - len(reserve))
    with blaming(policy):  # it may refuse its parameters, and a campaign cannot be started twice
        build_policy(policy, task, stream("campaign policy", seed))
    del task

    origin = None if isinstance(source, pd.DataFrame) else as_path(source).absolute()
    id_name = next(iter(material.cells))

    def first_entries(checksums: dict[str, int]) -> tuple[Start, Answers]:
        first = Start(
            source=os.fspath(origin or ""),
            source_digest=file_digest(origin) if origin and origin.is_file() else "",
            size=len(rows),
            id=id_name,
            label=material.label,
            columns=list(material.cells),
            features=list(material.values),
            checksums=checksums,
            positives=sorted(vocabulary.positives),
            negatives=sorted(vocabulary.negatives),
            threshold=vocabulary.threshold,
            missing=list(options.missing),
            policy=policy.traits.spec,
            is_built_in=bool(policy.plugin and policy.plugin.is_built_in),
            plugins=plugins,
            folder=os.fspath(Path.cwd()),
            holdout=holdout,
            seed=seed,
            reserve=reserve.tolist(),
        )
        answered = np.flatnonzero(labels != UNANSWERED)
        return first, Answers(
            source=name_of(source),
            digest="",
            rows=answered.tolist(),
            ids=as_typed(material.cells[id_name].iloc[answered]).tolist(),
            labels=labels[answered].tolist(),
            written=material.reading.written[answered].tolist(),
            negatives=[],
        )

    file.create(path, parts_of(material.cells, material.values), first_entries)
    return [*material.notes, *encoding.notes, *_leaks(rows.iloc[:, encoding.used], labels)]


def _read(source: Source, roles: Roles, options: Options) -> Material:
    cells = read_cells(with_id_column(source, roles.id), options, Wanted(roles.names()))
    if not len(cells.frame):
        raise InputError("it has no rows")
    typist, frame = Typist(cells, options), cells.frame
    has_label = holds(cells.header, [roles.label])
    labels = (
        cells.column(roles.label) if has_label else pd.Series("", frame.index, name=roles.label)
    )
    if not has_label:
        _check_spelling(roles, cells.header)
        typist.notes.append(
            f"it has no column {roles.label!r}, so every row starts without a label"
        )
    ids = _ids(cells, roles, typist.notes)
    if ids.name == labels.name:
        raise InputError(f"{ids.name!r} cannot be both the id and the label")

    places = pick(cells.header, roles.label if has_label else None, roles.features, roles.ignore)
    categories = {cells.column(name).name for name in roles.categories}
    values = {
        name: typist.categories(frame[name]) if name in categories else typist.typed(frame[name])
        for name in frame.columns[places]
        if name != ids.name
    }
    others = {name: frame[name] for name in frame.columns if name not in (ids.name, labels.name)}
    reading = read_first_labels(labels, typist, roles.positive, roles.negative, roles.threshold)
    notes = [*left_out(cells), *cells.notes, *typist.notes]
    if cells.guessed_encoding:
        notes.append(
            f"it was read as {cells.guessed_encoding}; if letters look wrong, give --encoding"
        )
    return Material(str(labels.name), {str(ids.name): ids, **others}, values, reading, notes)


def _check_spelling(roles: Roles, header: list[str]) -> None:
    """After a typo in its name, the column of labels would be learnt from as a feature."""
    others = {plain(name): name for name in header if not holds(roles.names(), [name])}
    if alike := difflib.get_close_matches(plain(roles.label), others, n=1, cutoff=_ALIKE):
        raise InputError(
            f"it has no column {roles.label!r}; did you mean {others[alike[0]]!r}? "
            f"If not, add an empty column {roles.label!r}, or choose a name less like it"
        )


def _ids(cells: Cells, roles: Roles, notes: list[str]) -> pd.Series:
    if roles.id is not None:
        check_ids(as_typed(ids := cells.column(roles.id)).fillna(""))
        return ids
    name = free_name("id", [*cells.header, roles.label])
    if name != "id":
        notes.append(
            f"the rows are numbered in a new column {name!r}; to know them by the column 'id', "
            "start with --id id"
        )
    return pd.Series(np.arange(1, len(cells.frame) + 1), cells.frame.index, name=name)


def _leaks(rows: pd.DataFrame, labels: Array) -> list[str]:
    if min((labels == NEGATIVE).sum(), (labels == POSITIVE).sum()) < _FEWEST_FOR_LEAKS:
        return []
    is_labelled = np.isin(labels, (NEGATIVE, POSITIVE))
    return leak_warnings(rows[is_labelled], labels[is_labelled])
