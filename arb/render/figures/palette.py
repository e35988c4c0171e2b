"""A colour-blind-safe look for each policy, the same in every figure and in the report."""

import colorsys
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from matplotlib.colors import to_hex, to_rgb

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
    "pool-target": "certified-rank",
}
# A suite's variant of a policy has dotted triangles, in that policy's colour.
_VARIANTS = {
    "smooth-rank-tuned": "smooth-rank",
    "active-rank-tuned": "active-rank",
    "certified-uniform": "certified-rank",
    "gp-uniform": "gp",
}
_FREE = ("#000000", "#117733", "#CC6677", "#AA4499", "#44AA99", "#663333")
_MARKERS = "osD^vXP<>h"  # for print without colour
_LEAST_LIGHTNESS = 0.6
_DASHES = ("dashed", "dotted", "dashdot")


class Look(NamedTuple):
    colour: str
    marker: str
    dash: str

    @property
    def on_dark(self) -> str:
        """The colour, lightened where it would be lost on a dark page."""
        hue, lightness, saturation = colorsys.rgb_to_hls(*to_rgb(self.colour))
        return to_hex(colorsys.hls_to_rgb(hue, max(lightness, _LEAST_LIGHTNESS), saturation))


def looks(policies: Iterable[str]) -> dict[str, Look]:
    """Any other policy's colour follows from its name, unless that colour is already taken.

    Those share a colour only when there are more policies than colours, and then differ by dash.
    """
    policies = set(policies)
    chosen = {
        name: Look(colour, marker, "solid")
        for (name, colour), marker in zip(_RESERVED.items(), _MARKERS, strict=True)
    }
    chosen |= {name: chosen[counterpart] for name, counterpart in _COUNTERPARTS.items()}
    chosen["gp"] = Look(_FREE[-1], "h", "solid")
    for variant, name in _VARIANTS.items():
        chosen[variant] = chosen[name]._replace(dash="dotted", marker="v")
    chosen["graded-rank"] = Look(_FREE[0], "*", "solid")  # apart from adaptive-rank, its rival
    in_use = {chosen[name].colour for name in policies & set(chosen)}
    # A reserved colour is lent out only when the free ones are used up, and its owner is absent.
    spare = [colour for colour in _RESERVED.values() if colour not in in_use]
    colours, left = [*(colour for colour in _FREE if colour not in in_use), *spare], list[str]()
    for number, name in enumerate(sorted(policies - set(chosen))):
        left = left or list(colours)
        wish = zlib.crc32(name.encode(errors="replace"))
        choices = [colour for colour in left if colour in _FREE] or left
        left.remove(colour := min(choices, key=lambda c: (colours.index(c) - wish) % len(_FREE)))
        marker = _MARKERS[colours.index(colour) % len(_MARKERS)]
        chosen[name] = Look(colour, marker, _DASHES[number // len(colours) % len(_DASHES)])
    return chosen
