"""Making recipes, each with an identity that changes whenever its results could."""

import functools
import sys
from pathlib import Path
from typing import Any
from uuid import uuid4

import cloudpickle
import numpy as np
import pandas as pd

from arb.digests import digest, file_digest
from arb.errors import InputError, summary
from arb.harness.recipes import HARNESS, Recipe, harness_digest
from arb.registry.components import Component
from arb.registry.imports import own_imports, own_imports_of_package
from arb.registry.sources import (
    PluginFile,
    is_importable,
    items_of,
    map_files,
    package_digest,
)
from arb.registry.specs import as_text

_FIRST_SEEN: dict[str, str] = {}  # package digests


class Packer:
    """Makes the recipes of one plan, reading each package and file once."""

    def __init__(self) -> None:
        self.harness = harness_digest()
        self._package_digest = functools.cache(package_digest)
        self._imports = functools.cache(own_imports_of_package)
        self._file_digest = functools.cache(file_digest)

    def pack(self, component: Component) -> Recipe:
        files, names = self._code_of(component)
        found = {name: self._package_digest(name) for name in sorted(names)}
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
        identity = [
            component.traits.seed_name,
            home,
            values,
            code,
            None if reusable else uuid4().hex,
        ]
        return Recipe(
            traits=component.traits,
            pickled=_pickle(component),
            packages={HARNESS: self.harness} | packages,
            plugin_files=files,
            data_files=data,
            identity=digest(identity),
            reusable=reusable,
        )

    def _code_of(self, component: Component) -> tuple[tuple[PluginFile, ...], set[str]]:
        """What defines a component, and the user's own packages that it imports, at any depth."""
        files, names = [], set()
        for name in sorted(_defining_modules(component) & sys.modules.keys()):
            if file := getattr(sys.modules[name], "__arb_file__", None):
                files.append(file)
                names |= own_imports(file.source)
            else:
                names.add(name.partition(".")[0])
        reached: set[str] = set()
        while names := names - reached - {HARNESS, "__main__", *sys.stdlib_module_names}:
            reached |= names
            names = set().union(*map(self._imports, names))
        return tuple(files), reached


def _defining_modules(component: Component) -> set[str]:
    factory = getattr(component.factory, "func", component.factory)
    parts = list(getattr(factory, "__mro__", [factory]))
    for value in component.arguments.values():
        parts += filter(is_importable, items_of(value))
    plugin = [component.plugin.module] if component.plugin else []
    return {*(getattr(part, "__module__", "") for part in parts), *plugin}


def _fingerprint(value: Any) -> str | None:
    """Text that stands for a value, or None for an object that may hold code."""
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return digest([str(value.dtype), value.shape, digest(value.tobytes())])
    if isinstance(value, pd.DataFrame):
        return digest([str(value.dtypes.to_dict()), _rows_digest(value)])
    return as_text(value)


def _rows_digest(frame: pd.DataFrame) -> str:
    try:
        return digest(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
    except TypeError:  # cells that hold lists
        return digest(frame.to_csv())


def _pickle(component: Component) -> bytes:
    supports = component.declared("supports", None)
    try:
        return bytes(cloudpickle.dumps((component.factory, component.arguments, supports)))
    except Exception as error:
        raise InputError(
            f"the {component.traits.kind} {component.name} cannot be sent to a worker "
            f"({summary(error)}); create what cannot be pickled in its constructor"
        ) from None
