"""The forms that the public functions' arguments may take."""

import os
from collections.abc import Iterable
from typing import Annotated, Any

from annotated_types import Interval

from arb.registry.parameters import Parameter
from arb.registry.specs import SpecLike
from arb.registry.suites import SETTINGS

Specs = SpecLike | Iterable[SpecLike]
PathLike = str | os.PathLike[str]
Plugins = PathLike | Iterable[PathLike]

_TARGET = Parameter("target", Annotated[float, Interval(gt=0, lt=1)])


def as_list(given: Any) -> list[Any]:
    """One thing or several, as a list."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str) and not callable(given)
    return list(given) if is_many else [given]


def as_checkpoint(budget: float | str | None) -> int | None:
    return None if budget is None else int(SETTINGS["budget"].convert(budget))


def as_target(target: float | str) -> float:
    return float(_TARGET.convert(target))
