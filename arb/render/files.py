"""Writing files whole or not at all."""

import contextlib
import os
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from arb.errors import InputError, missing_extra
from arb.render.formats import WRITERS


def kind_of(path: Path, kinds: Collection[str]) -> str:
    if (kind := path.suffix[1:].lower()) not in kinds:
        endings = ", ".join(f".{known}" for known in kinds)
        raise InputError(f"cannot tell the format of {path}; end its name in one of {endings}")
    return kind


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    kind = kind_of(path, ["csv", "json", "parquet"])
    write(path, _as_parquet(frame) if kind == "parquet" else WRITERS[kind](frame).encode())


def write(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a full disk cannot spoil an earlier file."""
    path = path.expanduser()
    draft = path.with_name(f".arb-{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _as_parquet(frame: pd.DataFrame) -> bytes:
    if not find_spec("pyarrow"):
        raise missing_extra("Parquet", "data")
    # A column has one type, but two policies may give one parameter's name different ones.
    mixed = [
        c for c in frame if frame[c].dtype == object and frame[c].dropna().map(type).nunique() > 1
    ]
    return frame.astype(dict.fromkeys(mixed, "string")).to_parquet(index=False)
