"""The pluggy hooks. Each returns a mapping by name; none is called during a run."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any, Protocol, TypeAlias

import pluggy

Factory: TypeAlias = Callable[..., Any]

hookspec = pluggy.HookspecMarker("arb")
hookimpl = pluggy.HookimplMarker("arb")


class Hooks(Protocol):
    @hookspec
    def arb_register_policies(self) -> Mapping[str, Factory]:
        """Factories called as ``factory(task, rng, **params)``."""

    @hookspec
    def arb_register_problems(self) -> Mapping[str, Factory]:
        """Factories called as ``factory(rng, **params)`` or ``factory(**params)``."""

    @hookspec
    def arb_register_metrics(self) -> Mapping[str, Factory]:
        """Factories called as ``factory(**params)``."""

    @hookspec
    def arb_register_suites(self) -> Mapping[str, str | PathLike[str]]:
        """Paths of TOML files."""
