"""Finding plugins. Each is loaded alone, so a broken one harms only itself."""

import contextlib
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pluggy

from arb.contracts.hooks import Hooks
from arb.errors import ContractError, InputError, UnavailableError, summary, unknown
from arb.registry.sources import PluginFile

Kind: TypeAlias = Literal["policy", "problem", "metric", "suite"]
PLURALS: dict[Kind, str] = {
    "policy": "policies",
    "problem": "problems",
    "metric": "metrics",
    "suite": "suites",
}
_HOOKS = {f"arb_register_{plural}": kind for kind, plural in PLURALS.items()}


@dataclass(frozen=True)
class Plugin:
    name: str
    distribution: str = ""
    version: str = ""
    module: str = ""
    provides: Mapping[Kind, Mapping[str, Any]] = field(default_factory=dict)
    error: str | None = None

    def __str__(self) -> str:
        return f"{self.name} (from {self.distribution})" if self.distribution else self.name


class Catalogue:
    """Everything that the installed plugins, and some plugin files, provide."""

    def __init__(self, files: Iterable[str | os.PathLike[str]] = ()) -> None:
        given = {file.source: file for file in (_read(Path(path)) for path in files)}
        self.plugins = [_installed(entry) for entry in metadata.entry_points(group="arb")]
        self.plugins.sort(key=str)
        self.plugins += [_load(Plugin(file.path), file.module) for file in given.values()]

    def demand_files(self) -> "Catalogue":
        """Refuse to go on without a plugin file that the user named."""
        for plugin in self.plugins:
            if plugin.error and not plugin.distribution:
                hint = "; code in several files must be a package" * ("No module" in plugin.error)
                raise InputError(f"the plugin {plugin} cannot be loaded: {plugin.error}{hint}")
        return self

    def names(self, kind: Kind) -> list[str]:
        return sorted({name for plugin in self.plugins for name in plugin.provides.get(kind, {})})

    def claimants(self, kind: Kind, name: str) -> list[Plugin]:
        return [plugin for plugin in self.plugins if name in plugin.provides.get(kind, {})]

    def find(self, kind: Kind, name: str) -> tuple[Any, Plugin]:
        claimants = self.claimants(kind, name)
        if len(claimants) > 1:
            raise InputError(self._clash(kind, name))
        if not claimants:
            # A plugin that did not load may be the one that has the name.
            is_certain = not any(plugin.error for plugin in self.plugins)
            error = UnavailableError if is_certain else InputError
            raise error(self.absence(kind, name, self.names(kind)))
        return claimants[0].provides[kind][name], claimants[0]

    def absence(self, what: str, name: str, known: list[str]) -> str:
        """Why `name` may not have been found."""
        missing = f"there is no {what} {name!r}"
        if kinds := [kind for kind in PLURALS if name in self.names(kind)]:
            return f"{missing}, but there is such a {kinds[0]}; use --{kinds[0]}"
        if name.endswith(".py"):
            return f"{missing}; load a file with --plugin, and give the name that it registers"
        if broken := [f"{p} did not load: {p.error}" for p in self.plugins if p.error]:
            return f"{missing}, perhaps since the plugin {'; '.join(broken)}"
        return unknown(what, name, known)

    def warnings(self) -> list[str]:
        return [f"the plugin {p} did not load: {p.error}" for p in self.plugins if p.error] + [
            self._clash(kind, name)
            for kind in PLURALS
            for name in self.names(kind)
            if len(self.claimants(kind, name)) > 1
        ]

    def _clash(self, kind: Kind, name: str) -> str:
        rivals = " and ".join(map(str, self.claimants(kind, name)))
        return f"the {kind} {name!r} is claimed by {rivals}; rename or remove one to use it"


@contextlib.contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Keep what plugins print, from Python or from C, out of the results on stdout."""
    with contextlib.ExitStack() as stack:
        if sys.__stdout__:
            sys.__stdout__.flush()
            saved = os.dup(1)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, 1)
            stack.callback(sys.__stdout__.flush)
            os.dup2(2, 1)
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield


def _read(path: Path) -> PluginFile:
    try:
        return PluginFile(str(path), path.expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the plugin file {path}: {error.strerror}") from None


def _installed(entry: metadata.EntryPoint) -> Plugin:
    distribution, version = (entry.dist.name, entry.dist.version) if entry.dist else ("?", "?")
    return _load(Plugin(entry.name, distribution, version), entry.load)


def _load(plugin: Plugin, import_it: Callable[[], Any]) -> Plugin:
    try:
        with prints_to_stderr():
            loaded = import_it()
            provides = _call_hooks(loaded)
    except (Exception, SystemExit) as error:
        return replace(plugin, error=summary(error) + _place(error))
    module = getattr(loaded, "__module__", None) or loaded.__name__
    return replace(plugin, module=module, provides=provides)


def _call_hooks(loaded: Any) -> dict[Kind, Mapping[str, Any]]:
    manager = pluggy.PluginManager("arb")
    manager.add_hookspecs(Hooks)
    manager.register(loaded, "plugin")
    for name in dir(loaded):
        options = manager.parse_hookimpl_opts(loaded, name)
        if options is None and name.startswith("arb_register"):
            raise ContractError(f"{name} lacks the decorator @arb.hookimpl")
        if options is not None and not options.get("optionalhook"):
            hook = options.get("specname") or name
            if hook not in _HOOKS:
                raise ContractError(unknown("hook", hook, _HOOKS))

    provides: dict[Kind, Mapping[str, Any]] = {}
    for hook, kind in _HOOKS.items():
        for offer in getattr(manager.hook, hook)():
            _check_offer(hook, kind, offer)
            provides[kind] = {**provides.get(kind, {}), **offer}
    if not provides:
        raise ContractError(
            "it provides nothing; return a dict from a hook such as arb_register_policies"
        )
    return provides


def _check_offer(hook: str, kind: Kind, offer: object) -> None:
    if not isinstance(offer, Mapping):
        raise ContractError(f"{hook} must return a dict by name, not a {type(offer).__name__}")
    for name, value in offer.items():
        if not isinstance(name, str) or not name or ":" in name or name != name.strip():
            raise ContractError(f"{hook} gives the name {name!r}; use plain text without a colon")
        if not (isinstance(value, str | os.PathLike) if kind == "suite" else callable(value)):
            wanted = "the path of a TOML file" if kind == "suite" else "a class or a function"
            raise ContractError(f"{hook} must give {wanted} for {name!r}")


def _place(error: BaseException) -> str:
    """Where the plugin's own code raised, if it did."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    inside = frame.filename.startswith(("<", str(Path(__file__).parent), *pluggy.__path__))
    return "" if inside else f" ({Path(frame.filename).name}, line {frame.lineno})"
