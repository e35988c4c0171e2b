"""Suites: TOML files of problems, baselines, metrics and settings."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arb.contracts.kinds import CUBE, Kind
from arb.contracts.records import Settings
from arb.errors import InputError
from arb.registry.parameters import Parameter, convert_all, parameters_of
from arb.registry.plugins import Catalogue

SETTINGS = parameters_of(Settings)

_LISTS = ("problems", "baselines", "metrics")
_CONFIDENCE_DEFAULTS: dict[str, Any] = {"budget": 10**12, "epsilon": 0.1}
_MAX_BYTES = 10**6


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    folder: Path
    description: str
    problems: list[str]
    baselines: list[str]
    metrics: list[str]
    chosen: dict[str, Any]  # the settings that the file gives

    def settings(self, overrides: Mapping[str, Any], kind: Kind = CUBE) -> Settings:
        overrides = convert_all(SETTINGS, overrides)
        chosen: dict[str, Any] = {"regime": "budget"} | self.chosen
        regime = overrides.get("regime", chosen["regime"])
        if regime != chosen["regime"]:
            # A budget and an epsilon that suit one regime are useless in the other.
            chosen = {key: chosen[key] for key in chosen.keys() - _CONFIDENCE_DEFAULTS.keys()}
        defaults = _CONFIDENCE_DEFAULTS if regime == "confidence" else {"budget": kind.budget}
        return Settings(**(defaults | chosen | overrides))


def load_suite(given: str | os.PathLike[str], catalogue: Catalogue) -> Suite:
    """A registered suite by its name, or a file."""
    name, path = os.fspath(given), Path(given).expanduser()
    is_file = path.suffix.lower() == ".toml" or len(path.parts) > 1 or path.is_file()
    if name in catalogue.names("suite") or not is_file:
        path = Path(catalogue.find("suite", name)[0])
    try:
        return _parse(name, path)
    except OSError as error:
        raise InputError(f"cannot read the suite {path}: {error.strerror}") from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"the suite {path} is not valid TOML in UTF-8: {error}") from None
    except InputError as error:
        raise InputError(f"in the suite {name}, {error}") from None


def _parse(name: str, path: Path) -> Suite:
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise InputError("the file is over the limit of 1 MB")
    utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    table = tomllib.loads(data.decode("utf-16" if utf16 else "utf-8-sig"))
    for key in _LISTS:
        if isinstance(table.get(key), str):
            table[key] = [table[key]]

    keys = SETTINGS | {key: Parameter(key, list[str], []) for key in _LISTS}
    table = convert_all(keys | {"description": Parameter("description", str, "")}, table, "key")
    return Suite(
        name=name,
        folder=path.parent,
        description=table.pop("description", ""),
        problems=table.pop("problems", []),
        baselines=table.pop("baselines", []),
        metrics=table.pop("metrics", []),
        chosen=table,
    )
