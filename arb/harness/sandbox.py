"""Calling functions in worker processes, so that a hang or a crash costs that call alone."""

import contextlib
import os
import signal
import sys
import threading
import types
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, wait
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import TypeVar

import pebble

from arb.harness import worker
from arb.harness.worker import Failure

T = TypeVar("T")

_CLEAN_EXIT = 256  # stands for exit status 0, which pebble would take for no failure
_STARTING = threading.Lock()


class Sandboxes:
    """One worker process for each thread that is calling.

    Each has a pool to itself, so a worker that dies holding a pipe's lock stalls no other.
    """

    def __init__(self, memory_bytes: int | None) -> None:
        self.memory_bytes = memory_bytes
        self._idle: list[pebble.ProcessPool] = []
        self._lock = threading.Lock()
        self._closed = False

    def call(self, function: Callable[[], T], timeout: float) -> T | Failure:
        with self._lock:
            used = self._idle.pop() if self._idle else None
        pool = used or pebble.ProcessPool(
            1, initializer=worker.start, initargs=[self.memory_bytes], context=_Context()
        )
        spoilt = True
        try:
            result = self._wait(pool, function, timeout)
            spoilt = isinstance(result, Failure) and result.out_of_memory
        except (BrokenExecutor, RuntimeError) as error:
            result = Failure("error", f"its worker process could not be used: {error}")
        finally:
            self._release(pool, spoilt)
        # An earlier run may be to blame, by leaking memory or harming the worker.
        return self.call(function, timeout) if spoilt and used else result

    def close(self) -> None:
        with self._lock:
            self._closed, idle, self._idle = True, self._idle, []
        for pool in idle:
            pool.stop()
        for pool in idle:
            pool.join()

    def _wait(
        self, pool: pebble.ProcessPool, function: Callable[[], T], timeout: float
    ) -> T | Failure:
        if self._closed:
            raise CancelledError
        future = pool.schedule(worker.guarded, [function], timeout=timeout)
        while not wait([future], 0.1).done:
            if self._closed:
                raise CancelledError
            if not pool.active:
                raise BrokenExecutor("it ended while starting")
        try:
            result: T | Failure = future.result()
        except TimeoutError:
            return Failure("timeout", f"it was ended after {timeout:g} seconds; see --timeout")
        except pebble.ProcessExpired as error:
            return Failure("error", f"its worker process died {_cause(error.exitcode)}")
        return result

    def _release(self, pool: pebble.ProcessPool, spoilt: bool) -> None:
        with self._lock:
            if not spoilt and not self._closed:
                self._idle.append(pool)
                return
        pool.stop()
        pool.join()


def _cause(exitcode: int) -> str:
    if exitcode >= 0:
        return f"with exit status {exitcode % _CLEAN_EXIT}"
    return f"of signal {-exitcode} ({signal.strsignal(-exitcode)})"


class _Process(SpawnProcess):
    def start(self) -> None:
        # Spawning would run the user's script again, or fail to find a notebook.
        with _STARTING:
            main, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = main

    def terminate(self) -> None:
        if sys.platform != "win32" and self.pid:
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        self.kill()

    @property
    def exitcode(self) -> int | None:
        return _CLEAN_EXIT if super().exitcode == 0 else super().exitcode


class _Context(SpawnContext):
    Process = _Process
