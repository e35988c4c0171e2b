"""Finding what a policy keeps in its classes or their modules, where it outlives a run."""

import contextlib
import pickle
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def watching_shared_state(policy: object) -> Iterator[list[str]]:
    """A list that, after the block, names the class attributes and globals which it changed."""
    changed: list[str] = []
    before = _shared_state(policy)
    yield changed
    changed += [name for name, value in _shared_state(policy).items() if before.get(name) != value]


def runs_differ(changed: list[str]) -> str:
    if not changed:
        return "two runs from one seed differ"
    return f"two runs from one seed differ, and the first left state in {', '.join(changed)}"


def _shared_state(policy: object) -> dict[str, bytes]:
    state = {}
    for cls in type(policy).__mro__[:-1]:
        module = getattr(sys.modules.get(cls.__module__), "__dict__", {})
        for prefix, names in ((f"{cls.__name__}.", vars(cls)), ("the global ", module)):
            for name, value in list(names.items()):
                if not name.startswith("__") and not callable(value):
                    with contextlib.suppress(Exception):  # what cannot be pickled goes unwatched
                        state[prefix + name] = pickle.dumps(value)
    return state
