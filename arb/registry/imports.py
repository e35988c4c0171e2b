"""Which of the user's own packages some code imports, as against installed libraries."""

import ast
import importlib.util
import site
import sys
import warnings
from pathlib import Path

_INSTALLED = (*site.getsitepackages(), site.getusersitepackages())


def own_imports(source: bytes) -> set[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return set()
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module.partition(".")[0])
    return {name for name in names - sys.stdlib_module_names if _own_places(name)}


def own_imports_of_package(name: str) -> set[str]:
    files = (
        file
        for place in _own_places(name)
        for file in (place.rglob("*.py") if place.is_dir() else [place])
    )
    return set().union(*(own_imports(file.read_bytes()) for file in files if file.is_file()))


def _own_places(name: str) -> list[Path]:
    try:
        found = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    places = (found.submodule_search_locations or [found.origin or ""]) if found else []
    return [Path(place) for place in places if place and not place.startswith(_INSTALLED)]
