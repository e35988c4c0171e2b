"""What was found when a store's runs were computed again."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from arb.contracts.records import Manifest

Pair = tuple[str, str]  # the names of a policy and a problem


class Change(NamedTuple):
    """Something that a run depends on, and that is not as it was."""

    kind: Literal["code", "data", "library"]
    what: str


@dataclass
class Comparison:
    manifest: Manifest
    stored: int  # runs that did not fail
    versions: dict[str, list[str]]  # by library, as the store was made
    obstacles: dict[str, str]  # by what cannot be built here, the reason
    checked: int = 0
    differences: dict[Pair, dict[int, str]] = field(default_factory=dict)  # by run
    changes: dict[Pair, set[Change]] = field(default_factory=dict)
