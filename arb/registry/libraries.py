"""Telling installed libraries, which count by their versions, from the user's own code."""

import functools
import re
import sys
import sysconfig
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from arb.registry.sources import places_of

_FIRST_PART = re.compile(r"^([\w-][^/,]*)", re.MULTILINE)  # of each path in a RECORD file


@dataclass(frozen=True)
class Libraries:
    owners: dict[Path, list[metadata.Distribution]]  # by top-level place; Python's have none

    def providers(self, package: str) -> list[str] | None:
        """The libraries behind a top-level name, or None if any of it is the user's own."""
        places = places_of(package)
        if not places or any(place not in self.owners for place in places):
            return None
        return [_name(owner) for place in places for owner in self.owners[place]]


def libraries() -> Libraries:
    """Those on the import path, however it reaches them."""
    folders = (Path(folder).absolute() for folder in sys.path)
    listings = (
        _listing(folder, folder.stat().st_mtime_ns) for folder in folders if folder.is_dir()
    )
    return Libraries({place: found for listing in listings for place, found in listing.items()})


@functools.cache
def _listing(folder: Path, modified: int) -> dict[Path, list[metadata.Distribution]]:
    owners: dict[Path, list[metadata.Distribution]] = {}
    if folder.is_relative_to(sysconfig.get_path("stdlib")) and "-packages" not in str(folder):
        return {place: [] for place in folder.iterdir() if not place.name.endswith("-packages")}
    for distribution in metadata.distributions(path=[str(folder)]):
        # One that came from a folder or a repository can change while its version does not.
        if not re.search('"(dir|vcs)_info"', distribution.read_text("direct_url.json") or ""):
            for part in set(_FIRST_PART.findall(distribution.read_text("RECORD") or "")):
                owners.setdefault(folder / part, []).append(distribution)
    return owners


@functools.cache
def _name(distribution: metadata.Distribution) -> str:
    return distribution.name
