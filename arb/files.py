"""Writing files whole or not at all."""

import contextlib
import stat
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from uuid import uuid4

from arb.digests import file_digest
from arb.errors import InputError, as_path
from arb.opening import header_of, is_unborn


def format_of(path: Path, formats: Collection[str]) -> str:
    if (ending := path.suffix[1:].lower()) not in formats:
        endings = ", ".join(f".{known}" for known in formats)
        raise InputError(f"cannot tell the format of {path}; end its name in one of {endings}")
    return ending


def write(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a full disk cannot spoil an earlier file.

    A link is followed, and a file keeps its permissions. A store or a campaign is never replaced.
    """
    target = as_path(path).resolve()
    try:
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            _replace(target, content, mode=None)
        elif not target.is_file():  # a pipe or a device, which must stay one
            target.write_bytes(content)
        elif _is_a_database(target):
            raise InputError(f"{path} is a database, and was left untouched; name another output")
        else:
            _replace(target, content, stat.S_IMODE(target.stat().st_mode))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def refuse_to_replace(output: Path, inputs: Iterable[Path], digests: Collection[str] = ()) -> None:
    """Refuse an output that is one of these files, or has the content of one by its digest."""
    target = as_path(output)
    is_input = bool(digests) and _passes(
        lambda: target.is_file() and file_digest(target) in digests
    )
    if is_input or any(_passes(partial(target.samefile, path)) for path in inputs):
        raise InputError(f"{output} is an input, and was left untouched; name another output")


def _passes(test: Callable[[], bool]) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return test()
    return False


def _is_a_database(path: Path) -> bool:
    if not path.stat().st_size:
        return False
    if is_unborn(path) or header_of(path):
        return True
    with path.open("r+b"):  # which refuses a file that is read-only, or open in Excel
        return False


def _replace(target: Path, content: bytes, mode: int | None) -> None:
    draft = target.with_name(f".arb-{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                draft.chmod(mode)
            file.write(content)
        draft.replace(target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
