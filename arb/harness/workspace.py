"""One benchmark's files and sandboxes on a Dask worker."""

import asyncio
import contextlib
import threading
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Any

import distributed

from arb.harness.calls import Call, Reply
from arb.harness.machine import memory_limit
from arb.harness.sandbox import Sandboxes

_POLL_SECONDS = 3

_workspaces: dict[tuple[str, str], "_Workspace"] = {}  # by the worker's address, and by name


class _Workspace:
    def __init__(self, worker: Any, files: dict[Path, bytes], memory: float | None) -> None:
        limit = memory_limit(memory, worker.state.nthreads, worker.memory_manager.memory_limit)
        self.sandboxes, self.closed, self.moved = Sandboxes(limit), threading.Event(), {}
        for number, (path, content) in enumerate(files.items()):
            copy = self.moved[path] = self.sandboxes.folder / str(number) / path.name
            copy.parent.mkdir()
            copy.write_bytes(content)


async def set_up(
    name: str, client: str, files: dict[Path, bytes], memory: float | None, dask_worker: Any
) -> None:
    workspace = await asyncio.to_thread(_Workspace, dask_worker, files, memory)
    _workspaces[dask_worker.address, name] = workspace
    await dask_worker.set_resources(**{name: dask_worker.state.nthreads})
    arguments = [name, client, workspace.closed, dask_worker]
    threading.Thread(target=_outlive_no_client, args=arguments, daemon=True).start()


async def tear_down(name: str, dask_worker: Any) -> None:
    if workspace := _workspaces.pop((dask_worker.address, name), None):
        workspace.closed.set()
        await asyncio.to_thread(workspace.sandboxes.close)
        await dask_worker.scheduler.set_resources(resources={name: 0}, worker=dask_worker.address)


def perform(name: str, call: Call, timeout: float) -> tuple[str, Reply | None]:
    """The worker's address and the reply, or None if the worker has been left out meanwhile."""
    address = distributed.get_worker().address
    if workspace := _workspaces.get((address, name)):
        assert isinstance(call.function, partial)
        job = call.function.args[0].with_files(workspace.moved)
        with contextlib.suppress(CancelledError):
            return address, workspace.sandboxes.call(job.as_call(call.function.func), timeout)
    return address, None


def _outlive_no_client(name: str, client: str, closed: threading.Event, worker: Any) -> None:
    """A client that is killed cannot tidy up, so ask the scheduler whether it is still there."""
    if closed.wait(_POLL_SECONDS):
        return
    options = {"security": worker.security, "set_as_default": False}
    with (
        contextlib.suppress(OSError),
        distributed.Client(worker.scheduler.address, **options) as own,
    ):
        while own.run_on_scheduler(lambda dask_scheduler: client in dask_scheduler.clients):
            if closed.wait(_POLL_SECONDS):
                return
    worker.loop.add_callback(tear_down, name, worker)
