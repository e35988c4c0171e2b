"""The two kinds of mistake that arb reports, and the words for them."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """What the user gave cannot be used. The message is one sentence: the cause and the mend.

    A plugin raises it while being built to refuse its parameters, before any run starts.
    """


class ContractError(Exception):
    """A plugin did something that its contract forbids."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """A sentence without its full stop: `name` is not known, and here is the nearest that is."""
    choices = {choice.casefold(): choice for choice in sorted(known)}
    if nearest := difflib.get_close_matches(name.casefold(), choices, n=1):
        return f"there is no {what} {name!r}; did you mean {choices[nearest[0]]!r}?"
    if not choices:
        return f"there is no {what} {name!r}, nor any other"
    listed = ", ".join(list(choices.values())[:20])
    return f"there is no {what} {name!r}; choose from {listed}{', ...' * (len(choices) > 20)}"


def summary(error: BaseException) -> str:
    """An exception on one line."""
    text = " ".join(str(error).split())
    if isinstance(error, InputError | ContractError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(
        f"{feature} needs the extra [{extra}]; in arb's folder, run: pip install '.[{extra}]'"
    )
