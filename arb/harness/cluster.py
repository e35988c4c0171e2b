"""Running jobs on a Dask cluster, each in a sandbox on its worker."""

import contextlib
import functools
import multiprocessing
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any
from uuid import uuid4

from arb.errors import InputError, missing_extra, summary
from arb.harness.executors import Call, Executor
from arb.harness.jobs import Job, perform
from arb.harness.machine import memory_limit
from arb.harness.recipes import Recipe
from arb.harness.sandbox import Sandboxes
from arb.harness.worker import Failure

try:
    import distributed
except ImportError:
    raise missing_extra("a scheduler", "cluster") from None

_CONNECT_SECONDS = 5


@contextlib.contextmanager
def connected(scheduler: Any) -> Iterator[distributed.Client]:
    """A client for an address or a cluster. One that the caller gave is left open."""
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {scheduler} ({summary(error)}); check the address"
        ) from None
    with client:
        yield client


def check_workers(client: distributed.Client, recipes: list[Recipe]) -> int:
    """The number of threads in the cluster, once its workers are known to have our code."""
    expected = {name: value for recipe in recipes for name, value in recipe.packages.items()}
    python = sys.version_info[:2]

    def differences(dask_worker: Any) -> tuple[str, int, list[str]]:
        # A local function travels by value, so that a worker without arb can answer too.
        try:
            from arb.harness.recipes import code_digest

            differing = [name for name, value in expected.items() if code_digest(name) != value]
        except ImportError:
            differing = ["arb"]
        differing += ["Python"] * (sys.version_info[:2] != python)
        return str(dask_worker.name), dask_worker.state.nthreads, differing

    threads = 0
    for address, answer in client.run(differences, on_error="return").items():
        name, count, differing = (
            answer if isinstance(answer, tuple | list) else (address, 0, ["Python"])
        )
        if differing:
            names = ", ".join(differing).replace("arb,", "arb (or numpy or scipy),")
            raise InputError(
                f"the Dask worker {name} lacks this machine's version of {names}; "
                "install the same code and libraries there"
            )
        threads += count
    return threads


@contextlib.contextmanager
def cluster_workers(
    client: distributed.Client, threads: int, files: set[Path], memory: float | None
) -> Iterator[Executor]:
    outpost = _Outpost({path: path.read_bytes() for path in files}, memory)
    client.register_plugin(outpost, name=outpost.name)
    running: set[distributed.Future[Any]] = set()

    def submit(call: Call, timeout: float) -> Future[Any]:
        future: Future[Any] = Future()
        (job,) = call.args
        try:
            remote = client.submit(_perform, outpost.name, job, timeout, key=f"arb-{uuid4().hex}")
        except Exception as error:
            raise _lost(error) from None
        running.add(remote)
        remote.add_done_callback(functools.partial(collect, future))
        return future

    def collect(future: Future[Any], remote: Any) -> None:
        running.discard(remote)
        try:
            future.set_result(remote.result())
        except distributed.KilledWorker:
            future.set_result(Failure("error", "every Dask worker that took this run was lost"))
        except BaseException as error:
            future.set_exception(_lost(error))

    try:
        # The window leaves work for the workers that a batch queue has yet to start.
        yield Executor(submit, window=256 + 4 * threads)
    finally:
        if client.status == "running":
            with contextlib.suppress(OSError):
                client.cancel(list(running))
                client.unregister_worker_plugin(outpost.name)


class _Outpost(distributed.WorkerPlugin):
    """One benchmark's data files and sandboxes on a Dask worker, also one that joins later."""

    def __init__(self, files: dict[Path, bytes], memory: float | None) -> None:
        self.name, self.files, self.memory = f"arb-{uuid4().hex}", files, memory

    def setup(self, worker: Any) -> None:
        multiprocessing.current_process().daemon = False  # or it may have no children
        self.folder = tempfile.TemporaryDirectory(prefix="arb-", dir=worker.local_directory)
        self.moved = {}
        for number, (path, content) in enumerate(self.files.items()):
            copy = self.moved[path] = Path(self.folder.name, str(number), path.name)
            copy.parent.mkdir()
            copy.write_bytes(content)
        self.sandboxes = Sandboxes(memory_limit(self.memory, worker.state.nthreads))

    def teardown(self, worker: Any) -> None:
        self.sandboxes.close()
        self.folder.cleanup()


def _perform(name: str, job: Job, timeout: float) -> Any:
    worker = distributed.get_worker()
    outpost: Any = worker.plugins[name]
    return outpost.sandboxes.call(
        functools.partial(perform, job.with_files(outpost.moved)), timeout
    )


def _lost(error: BaseException) -> InputError:
    return InputError(
        f"the Dask cluster failed ({summary(error)[:200]}); finished runs are stored, "
        "and the same command takes up the rest"
    )
