"""The benchmark suite for active bipartite ranking.

The public names are listed in ``__init__.pyi``. They load on first use, so that ``arb --help``
does not wait for numpy.
"""

from importlib import import_module

import lazy_loader

_load, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("arb-bench")
    return import_module("arb.testing") if name == "testing" else _load(name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
