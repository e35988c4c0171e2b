from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Interval, Len

import arb

Features = Annotated[tuple[str, ...], Len(1, 500)]
Components = Annotated[int, Interval(ge=1, le=4)] | None
Scale = Literal["quantiles", "range"]
Model = Literal["kernel", "tree"]
Bootstrap = Annotated[int, Interval(ge=0, le=1000)]


def table(
    *,
    path: Path | None = None,
    data: Annotated[Any, "a DataFrame"] = None,
    label: str,
    features: Features,
    positive: bool | int | float | str | None = None,
    threshold: float | None = None,
    components: Components = None,
    scale: Scale = "quantiles",
    model: Model = "kernel",
    bootstrap: Bootstrap = 0,
    sheet: int | str | None = None,
    member: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
) -> arb.Problem:
    """Your own labelled table, with eta fitted to it and cross-validated.

    path: CSV or TSV, perhaps in gzip or zip; a spreadsheet; or Parquet. Up to 2 GB unpacked.
    data: in the library, a DataFrame in place of path.
    label: the column of labels: 0/1, -1/1, true/false or yes/no.
    features: one to four numeric columns, or more with components.
    positive: the label that counts as positive, for any other values.
    threshold: for a real-valued label, the least value that counts as positive.
    components: use this many principal components of the features.
    scale: quantiles makes a uniform point a random row. range is the paper's plain rescaling.
    model: kernel is smooth, and flatters kernel policies. tree is rough.
    bootstrap: cycle the runs over this many fits to resampled rows.
    sheet, member: which sheet of a spreadsheet, or which file of a zip.
    decimal, encoding: needed only where the file leaves them in doubt.
    """
    import pandas as pd  # slow to import, as is all that reads tables

    from arb_problems._tables import cells, fitting, rows, sources

    if (path is None) == (data is None) or not isinstance(data, pd.DataFrame | None):
        raise arb.InputError("give path=FILE or, in the library, a DataFrame as data=")
    if positive is not None and threshold is not None:
        raise arb.InputError("give positive= for classes or threshold= for numbers, not both")
    if len(features) > 4 and not components:
        raise arb.InputError(f"{len(features)} features are over the limit of 4; add components=N")
    request = sources.Request(
        [*features, label], None if sheet is None else str(sheet), member, encoding
    )
    method = fitting.Method(components=components, scale=scale, model=model, bootstrap=bootstrap)
    try:
        found = (
            sources.read(path, request)
            if path
            else rows.from_frame(pd.DataFrame(data), request.columns)
        )
        return fitting.fit(
            cells.labelled(found, positive, threshold, decimal), features, threshold, method
        )
    except (arb.InputError, OSError) as error:
        raise arb.InputError(
            f"{path.name if path else 'the DataFrame'} cannot be used: {error}"
        ) from None


def home_credit(
    *,
    path: Path,
    features: Features = ("AMT_CREDIT",),
    components: Components = None,
    scale: Scale = "quantiles",
    model: Model = "kernel",
    bootstrap: Bootstrap = 0,
) -> arb.Problem:
    """The paper's credit data, Home Credit Default Risk, which you must download from Kaggle.

    path: application_train.csv, or the zip that holds it.
    features: the paper uses AMT_CREDIT and AMT_ANNUITY, one at a time.
    components, scale, model, bootstrap: as for table.
    """
    return table(
        path=path,
        member="application_train.csv",
        label="TARGET",
        features=features,
        components=components,
        scale=scale,
        model=model,
        bootstrap=bootstrap,
    )
