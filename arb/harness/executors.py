"""Where jobs run: in local workers, or in this process for a debugger."""

import contextlib
import functools
import itertools
import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from arb.errors import InputError
from arb.harness.machine import memory_limit
from arb.harness.sandbox import Sandboxes
from arb.harness.worker import Failure
from arb.registry.plugins import prints_to_stderr
from arb.simulation.blame import blamed

K = TypeVar("K")
Call = functools.partial[Any]


@dataclass(frozen=True)
class Executor:
    submit: Callable[[Call, float], Future[Any]]  # takes a timeout; gives a result or a Failure
    window: int  # how many calls to keep submitted, so that memory does not follow the plan

    def batches(
        self, calls: Iterable[tuple[K, Call, float]]
    ) -> Iterator[list[tuple[K, Any | Failure]]]:
        """The results with their keys, as soon as they end; together, if several have."""
        waiting, pending = iter(calls), dict[Future[Any], K]()
        ended: queue.Queue[Future[Any]] = queue.Queue()
        while True:
            for key, call, timeout in itertools.islice(waiting, self.window - len(pending)):
                future = self.submit(call, timeout)
                pending[future] = key
                future.add_done_callback(ended.put)
            if not pending:
                return
            with contextlib.suppress(queue.Empty):  # waking up lets Ctrl-C through on Windows
                futures = [ended.get(timeout=0.5), *(ended.get() for _ in range(ended.qsize()))]
                if good := [f for f in futures if not f.exception()]:
                    yield [(pending.pop(future), future.result()) for future in good]
                for future in futures:
                    future.result()


@contextlib.contextmanager
def local_workers(jobs: int, memory: float | None) -> Iterator[Executor]:
    sandboxes, threads = Sandboxes(memory_limit(memory, jobs)), ThreadPoolExecutor(jobs)
    try:
        yield Executor(lambda *given: threads.submit(sandboxes.call, *given), window=16 * jobs)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        sandboxes.close()
        threads.shutdown()


@contextlib.contextmanager
def in_process() -> Iterator[Executor]:
    """No timeout and no isolation: an exception reaches the caller with its frames alive."""

    def submit(call: Call, timeout: float) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            with prints_to_stderr():
                future.set_result(call())
        except InputError as error:
            raise InputError(blamed(error)) from error
        return future

    yield Executor(submit, window=1)
