"""The inside of a worker process. It must not import numpy until the threads are limited."""

import contextlib
import ctypes
import importlib
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from arb.errors import InputError
from arb.harness.machine import machine
from arb.simulation.blame import blamed

T = TypeVar("T")

_THREAD_POOLS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM", "NUMEXPR_NUM")
_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Failure:
    status: Literal["error", "timeout"]
    message: str
    traceback: str | None = None
    refusal: bool = False  # the plugin raised InputError
    out_of_memory: bool = False
    machine: str = field(default_factory=machine)


def start(memory_bytes: int | None) -> None:
    _die_with_parent()
    os.environ.update({f"{pool}_THREADS": "1" for pool in _THREAD_POOLS})
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # Imported now, so that no run's timeout pays for it.
    for module in ("arb.harness.jobs", "scipy.stats"):
        importlib.import_module(module)
    if sys.platform == "linux" and memory_bytes:
        import resource

        with contextlib.suppress(ValueError):  # the system's own limit is lower already
            hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, hard))


def guarded(call: Callable[[], T]) -> T | Failure:
    """The result of `call`, or what went wrong as plain text, which can always be sent back."""
    try:
        return call()
    except BaseException as error:
        traceback.clear_frames(error.__traceback__)  # frees what a greedy plugin holds
        message = blamed(error)[:1000]
        if isinstance(error, MemoryError):
            message += " (it passed the memory limit; see --memory)"
        return Failure(
            "error",
            _encodable(message),
            _encodable("".join(traceback.format_exception(error))[-20_000:]),
            refusal=isinstance(error, InputError),
            out_of_memory=isinstance(error, MemoryError),
        )


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _die_with_parent() -> None:
    if sys.platform != "win32":
        os.setsid()  # so that whatever a plugin starts can be ended with its worker
    if sys.platform == "linux":
        # The thread below cannot run while C code holds the interpreter's lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
