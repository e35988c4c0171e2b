"""Making recipes, each with an identity that changes whenever its results could."""

import functools
import inspect
import site
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from uuid import uuid4

import cloudpickle
import numpy as np
import pandas as pd

from arb.errors import InputError, summary
from arb.harness.recipes import HARNESS, Recipe, harness_digest
from arb.registry.components import Component
from arb.registry.sources import (
    digest,
    file_digest,
    is_importable,
    items_of,
    map_files,
    package_digest,
)
from arb.registry.specs import as_text

_INSTALLED = (*site.getsitepackages(), site.getusersitepackages())
_FIRST_SEEN: dict[str, str] = {}  # package digests


class Packer:
    """Makes the recipes of one plan, reading each package and file once."""

    def __init__(self) -> None:
        self.harness = harness_digest()
        self._package_digest = functools.cache(package_digest)
        self._file_digest = functools.cache(file_digest)

    def pack(self, component: Component) -> Recipe:
        modules = [sys.modules.get(name) for name in sorted(set(_modules(component)))]
        files = tuple(m.__arb_file__ for m in modules if m and hasattr(m, "__arb_file__"))
        tops = {
            m.__name__.partition(".")[0] for m in modules if m and not hasattr(m, "__arb_file__")
        }
        tops -= {HARNESS, "__main__", *sys.stdlib_module_names}
        found = {name: self._package_digest(name) for name in sorted(tops)}
        packages = {name: value for name, value in found.items() if value}

        data: dict[Path, str] = {}
        values = {
            key: _fingerprint(
                map_files(
                    value, lambda path: data.setdefault(path, self._file_digest(path)) + path.suffix
                )
            )
            for key, value in (component.values | component.arguments).items()
        }
        # A closure travels by value, so after an edit this process would send its old code.
        unedited = packages == {k: _FIRST_SEEN.setdefault(k, x) for k, x in packages.items()}
        reusable = (
            (is_importable(component.factory) or (component.plugin is not None and unedited))
            and None not in found.values()
            # An object that is a default is made by the code; one that was given could be anything.
            and all(values[key] is not None for key in component.arguments)
        )
        home = None if component.plugin else getattr(component.factory, "__module__", None)
        code = [packages, sorted(digest(file.source) for file in files)]
        identity = [component.seed_name, home, values, code, None if reusable else uuid4().hex]
        return Recipe(
            kind=component.kind,
            spec=component.spec,
            seed_name=component.seed_name,
            instance=component.instance,
            is_random=component.is_random,
            needs_budget=bool(component.trait("needs_budget")),
            pickled=_pickle(component),
            packages={HARNESS: self.harness} | packages,
            plugin_files=files,
            data_files=data,
            identity=digest(identity),
            reusable=reusable,
        )


def _modules(component: Component) -> Iterator[str]:
    """The modules that define a component, and the user's own modules that those import from."""
    factory = getattr(component.factory, "func", component.factory)
    defining = {getattr(part, "__module__", "") for part in getattr(factory, "__mro__", [factory])}
    for value in component.arguments.values():
        defining |= {x.__module__ for x in items_of(value) if is_importable(x)}
    if component.plugin:
        defining.add(component.plugin.module)
    yield from defining
    for name in defining - {"__main__", *sys.stdlib_module_names}:
        for value in list(getattr(sys.modules.get(name), "__dict__", {}).values()):
            if inspect.ismodule(value) or inspect.isclass(value) or inspect.isfunction(value):
                module = inspect.getmodule(value)
                file = getattr(module, "__file__", None)
                if module and file and not file.startswith(_INSTALLED):
                    yield module.__name__


def _fingerprint(value: Any) -> str | None:
    """Text that stands for a value, or None for an object that may hold code."""
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return digest([str(value.dtype), value.shape, digest(value.tobytes())])
    if isinstance(value, pd.DataFrame):
        return digest([str(value.dtypes.to_dict()), value.to_csv()])
    return as_text(value)


def _pickle(component: Component) -> bytes:
    supports = component.trait("supports", None)
    try:
        return bytes(cloudpickle.dumps((component.factory, component.arguments, supports)))
    except Exception as error:
        raise InputError(
            f"the {component.kind} {component.name} cannot be sent to a worker ({summary(error)}); "
            "create what cannot be pickled in its constructor"
        ) from None
