"""The code and data files behind a plugin, and digests that change when they do."""

import importlib.util
import linecache
import os
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arb.digests import digest, file_digest

_NOT_SOURCE = (".pyc", ".nbc", ".nbi", ".log", ".sqlite", ".sqlite-journal", "~")


@dataclass(frozen=True)
class PluginFile:
    """A ``--plugin`` file as it was when read. Workers run this text, not what is on disk."""

    path: str
    source: bytes

    def module(self) -> types.ModuleType:
        name = f"arb_plugin_file_{digest(self.source)}"
        if name not in sys.modules:
            module = sys.modules[name] = types.ModuleType(name)
            module.__dict__.update(__file__=self.path, __arb_file__=self)
            try:
                text = importlib.util.decode_source(self.source)
                linecache.cache[self.path] = (len(text), None, text.splitlines(True), self.path)
                exec(compile(text, self.path, "exec", dont_inherit=True), module.__dict__)
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


def package_digest(name: str) -> str | None:
    """A digest of every file of a package or module, or None if it is not on disk."""
    try:
        found = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    if found and found.submodule_search_locations:
        return digest([_tree(Path(root)) for root in found.submodule_search_locations])
    if found and found.origin and Path(found.origin).is_file():
        return file_digest(Path(found.origin))
    return None


def module_digest(module: types.ModuleType) -> str:
    """A digest of every file of a package or module that has been imported from disk."""
    if (found := package_digest(module.__name__)) is None:
        raise FileNotFoundError(f"the code of {module.__name__} is not on disk")
    return found


def is_importable(factory: Any) -> bool:
    """Whether a file wholly defines a class or function, as it does not a closure."""
    module = sys.modules.get(getattr(factory, "__module__", "__main__"))
    if module is None or module.__name__ == "__main__":
        return False
    return getattr(module, getattr(factory, "__qualname__", ""), None) is factory


def items_of(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def files_in(value: Any) -> list[Path]:
    return [item for item in items_of(value) if isinstance(item, Path)]


def map_files(value: Any, change: Callable[[Path], Any]) -> Any:
    if isinstance(value, list | tuple) and files_in(value):
        return type(value)(map_files(item, change) for item in value)
    return change(value) if isinstance(value, Path) else value


def _tree(root: Path) -> dict[str, str]:
    digests = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name != "__pycache__"]
        for name in names:
            path = Path(folder, name)
            if name[0] != "." and not name.endswith(_NOT_SOURCE) and path.is_file():
                digests[path.relative_to(root).as_posix()] = file_digest(path)
    return digests
