"""`arb.Campaign`: labelling real rows, a batch at a time."""

import os
import warnings
from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Interval

from arb.api.arguments import PathLike, Plugins, as_list
from arb.campaign import answers, batches, outputs, progress, starting
from arb.campaign.entries import Batch
from arb.campaign.file import CampaignFile, opened
from arb.campaign.learner import Learner, find_policy
from arb.contracts.kinds import DEFAULT_POOL_POLICY
from arb.errors import as_path
from arb.reading.labels import Positive
from arb.reading.options import DateOrder, Mark, Options
from arb.reading.sources import Source, naming
from arb.reading.table import Names, as_texts
from arb.reading.values import spelled
from arb.registry.parameters import Parameter
from arb.registry.specs import SpecLike
from arb.registry.suites import SETTINGS

DEFAULT_FILE = "arb-campaign.sqlite"

_COUNT = Parameter("count", Annotated[int, Interval(ge=1, le=10**9)])
_HOLDOUT = Parameter("holdout", Annotated[float, Interval(ge=0, lt=1)])
_THRESHOLD = Parameter("threshold", float | None)


class Campaign:
    """A labelling campaign, which lives in one file. `Campaign.start` makes a new one.

    Each method is one step on that file, whole or not at all, so other programs may use it too.
    What was assumed, or may mislead, is given as a warning.

    policy: a pool policy to use instead of the campaign's own, such as one that has no name.
    plugins: plugin files to load instead of those that the campaign started with.
    """

    def __init__(
        self,
        path: PathLike = DEFAULT_FILE,
        *,
        policy: SpecLike | None = None,
        plugins: Plugins = (),
    ) -> None:
        self.path = as_path(path).absolute()
        self._policy, self._plugins = policy, _files(plugins)
        with opened(self.path, check=False):
            pass

    def __repr__(self) -> str:
        return f"arb.Campaign({os.fspath(self.path)!r})"

    @classmethod
    def start(
        cls,
        source: Source,
        label: str | int,
        *,
        campaign: PathLike = DEFAULT_FILE,
        id: str | int | None = None,
        positive: Positive = None,
        negative: Positive = None,
        threshold: float | None = None,
        policy: SpecLike | None = None,
        plugins: Plugins = (),
        holdout: float | str = 0.2,
        seed: int | str = 0,
        features: Names | None = None,
        ignore: Names = (),
        categories: Names = (),
        header: bool | None = None,
        missing: Names | float = (),
        decimal: Mark | None = None,
        dates: DateOrder | None = None,
        sheet: int | str | None = None,
        member: str | None = None,
        encoding: str | None = None,
    ) -> "Campaign":
        """Copy a file or a DataFrame into a new campaign file. An existing one is never replaced.

        label: the column of labels, which may be absent, empty or partly filled.
        id: a column that tells the rows apart. Without one, they are numbered from 1.
        negative: words that count as negative, where the table does not show them.
        policy: any pool policy; pool-rank unless told.
        holdout: the share of the unlabelled rows that is reserved to estimate the AUC.
        The other options are those of `arb.read_table`. An ignored column is still shown.
        """
        roles = starting.Roles(
            label=spelled(label).strip(),
            id=None if id is None else spelled(id),
            positive=positive,
            negative=negative,
            threshold=_THRESHOLD.convert(threshold),
            features=None if features is None else as_texts(features),
            ignore=as_texts(ignore),
            categories=as_texts(categories),
        )
        options = Options(
            header=header,
            missing=as_texts(missing),
            decimal=decimal,
            dates=dates,
            sheet=sheet,
            member=member,
            encoding=encoding,
        )
        notes = starting.start(
            as_path(campaign),
            source,
            roles,
            options,
            policy=find_policy(
                policy or DEFAULT_POOL_POLICY, _files(plugins), is_built_in=not policy
            ),
            plugins=_files(plugins),
            holdout=_HOLDOUT.convert(holdout),
            seed=SETTINGS["seed"].convert(seed),
        )
        _warn(notes)
        return cls(campaign, policy=policy, plugins=plugins)

    def next(self, count: int | str = 200, output: PathLike | None = None) -> pd.DataFrame:
        """The rows to label, pending ones first: their id, their columns and an empty label.

        They are pending until their labels are added. `output` is a .csv or .xlsx file to write.
        """
        count, notes = int(_COUNT.convert(count)), []
        with opened(self.path, write=True) as file:
            ledger, start = file.ledger, file.ledger.start
            waiting = ledger.pending()[:count]
            more = min(count - len(waiting), int(ledger.is_unseen.sum()))
            if target := self._output(output, file):
                header = [*start.columns, start.label]
                target.check(header, len(waiting) + more, may_hold_labels=False)
            rows = waiting
            if more:
                rows = np.append(waiting, batches.new_rows(ledger, self._learner(file), more))
                file.append(Batch(rows=rows.tolist()))
            blank = {start.label: np.full(len(rows), "", object)}
            excerpt = outputs.Excerpt(file.table, rows, blank)
            batch = excerpt.for_a_program()
            if target and len(rows):
                target.write(excerpt.for_a_file(), outputs.choices(ledger))
                notes += target.notes_on(file.table.ids.iloc[rows])
        _warn([*batches.notes_on(count, len(waiting), more), *notes])
        return batch

    def add(
        self,
        source: Source,
        *,
        negative: Positive = None,
        revert: bool = False,
        sheet: int | str | None = None,
        member: str | None = None,
        decimal: Mark | None = None,
        encoding: str | None = None,
    ) -> dict[str, Any]:
        """Take the labels of a file or a DataFrame, by id: all of them or, on any fault, none.

        It gives the numbers of rows newly `labelled` and `skipped`, `unchanged` and still
        `pending`, and the `corrections`, each with its `id`, `before` and `after`.

        negative: further words that count as negative, from here on.
        revert: let the source undo corrections, which an old copy of a batch must not.
        """
        options = Options(sheet=sheet, member=member, decimal=decimal, encoding=encoding)
        with opened(self.path, write=True) as file:
            with naming(source):
                changes = answers.changes_in(
                    source, file.ledger, file.table, options, negative=negative, revert=revert
                )
            if changes.entry:
                file.append(changes.entry)
        # The labels are safe by now, whatever the policy may do.
        notes = progress.store_estimates(self.path, self._learner)
        _warn([*changes.notes, *notes])
        return {
            "labelled": changes.labelled,
            "skipped": changes.skipped,
            "unchanged": changes.unchanged,
            "pending": file.ledger.counts()["pending"],
            "corrections": [correction._asdict() for correction in changes.corrections],
        }

    def status(self) -> dict[str, Any]:
        """How many rows are `labelled`, `pending`, `skipped` and `unseen`; `auc`, `low`, `high`.

        The AUC is the ranking's on the rows without a label, with its 95% interval. All three are
        None until the reserve shows enough of both classes.
        """
        found = self._progress(whole_history=False)
        _warn(found.notes)
        return found.status

    def history(self) -> pd.DataFrame:
        """The labels and the estimate of AUC as they stood after each batch."""
        return self._progress(whole_history=True).history

    def rank(self, output: PathLike | None = None) -> pd.DataFrame:
        """Every row with its label, `score` and `rank`, the likeliest positive first.

        The scores learn from every label. `output` is a .csv or .xlsx file to write.
        """
        with opened(self.path) as file:
            ledger, start = file.ledger, file.ledger.start
            names = outputs.score_names(ledger)
            if target := self._output(output, file):
                header = [*start.columns, start.label, *names]
                target.check(header, start.size, may_hold_labels=True)
            everything = np.arange(start.size)
            scores = self._learner(file).score(
                everything, everything[ledger.is_labelled], ledger.labels
            )
            rows = np.argsort(-scores, kind="stable")
            more = {
                start.label: outputs.spelled_labels(ledger)[rows],
                **dict(zip(names, [scores[rows], everything + 1], strict=True)),
            }
            excerpt = outputs.Excerpt(file.table, rows, more)
            ranked = excerpt.for_a_program()
            if target:
                target.write(excerpt.for_a_file())
        _warn(outputs.notes_on_ranking(ledger))
        return ranked

    def export(self, output: PathLike | None = None, *, log: bool = False) -> pd.DataFrame:
        """The id and the label, as text, of each row that is labelled or skipped.

        It needs no policy. With `log`, it gives every answer ever added, with its file and time.
        """
        with opened(self.path, check=False) as file:
            frame = outputs.log_frame(file.ledger) if log else outputs.labels_frame(file.ledger)
            if target := self._output(output, file):
                target.check(list(frame.columns), len(frame), may_hold_labels=True)
                target.write(frame)
        return frame

    def _progress(self, *, whole_history: bool) -> progress.Progress:
        return progress.progress(self.path, self._learner, whole_history)

    def _learner(self, file: CampaignFile) -> Learner:
        return Learner(file.table, self._policy, self._plugins)

    def _output(self, path: PathLike | None, file: CampaignFile) -> outputs.Output | None:
        return None if path is None else outputs.Output(as_path(path), file.ledger, self.path)


def _files(plugins: Plugins) -> list[str]:
    return [os.fspath(as_path(path).absolute()) for path in as_list(plugins)]


def _warn(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        warnings.warn(note, stacklevel=3)
