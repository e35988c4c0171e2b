"""A colour-blind-safe look for each policy, the same in every figure and in the report."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

# From the palettes of Okabe and Ito, and of Paul Tol. The usual baselines have reserved colours,
# so that those are the same in everyone's papers.
_RESERVED = {
    "smooth-rank": "#0072B2",
    "active-rank": "#E69F00",
    "uniform": "#56B4E9",
    "passive-histogram": "#009E73",
    "passive-kernel": "#D55E00",
    "random": "#888888",
    "adaptive-rank": "#CC79A7",
    "certified-rank": "#332288",
    "passive-multiscale": "#999933",
    "continuous-smooth-rank": "#882255",
}
# Pools never share a figure with the cube, so each borrows the look of its counterpart there.
_COUNTERPARTS = {
    "pool-rank": "smooth-rank",
    "pool-random": "passive-kernel",
    "pool-uncertainty": "passive-histogram",
    "pool-top": "adaptive-rank",
}
_FREE = ("#000000", "#117733", "#CC6677", "#AA4499", "#44AA99", "#663333")
_MARKERS = "osD^vXP<>h"  # for print without colour
_DASHES = ("dashed", "dotted", "dashdot")


class Look(NamedTuple):
    colour: str
    marker: str
    dash: str


def looks(policies: Iterable[str]) -> dict[str, Look]:
    """Any other policy's colour follows from its name, unless that colour is already taken."""
    chosen = {
        name: Look(colour, marker, "solid")
        for (name, colour), marker in zip(_RESERVED.items(), _MARKERS, strict=True)
    }
    chosen |= {name: chosen[counterpart] for name, counterpart in _COUNTERPARTS.items()}
    free: list[int] = []
    for number, name in enumerate(sorted(set(policies) - set(chosen))):
        free = free or list(range(len(_FREE)))
        wish = zlib.crc32(name.encode(errors="replace"))
        free.remove(slot := min(free, key=lambda slot: (slot - wish) % len(_FREE)))
        chosen[name] = Look(
            _FREE[slot], _MARKERS[slot], _DASHES[number // len(_FREE) % len(_DASHES)]
        )
    return chosen
