"""Numbers as text, and users' text made harmless in each format."""

import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from arb.support.errors import readable

Form = Callable[[float, int], str]  # writes a value with so many significant digits

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row it would open an optional argument, as * would
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "ß": r"\ss{}",
    "\N{EN DASH}": "{--}",
    "\N{EM DASH}": "{---}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
}
_LATEX |= {
    char: rf"\{name}{{}}"
    for char, name in zip("æÆœŒøØłŁ", ["ae", "AE", "oe", "OE", "o", "O", "l", "L"], strict=True)
}
_MATHS = {"±": "pm", "\N{MULTIPLICATION SIGN}": "times", "≤": "leq", "≥": "geq", "≈": "approx"}
_MATHS |= {"→": "to", "∞": "infty", "·": "cdot", "\N{GREEK SMALL LETTER FINAL SIGMA}": "varsigma"}
_MATHS |= {  # Unicode spells lambda without its b, and LaTeX has no omicron
    char: unicodedata.name(char).split()[-1].lower().replace("lamda", "lambda")
    for char in "αβγδεζηθικλμνξπρστυφχψω"
}
_MATHS |= {char: _MATHS[char.lower()].title() for char in "ΓΔΘΛΞΠΣΦΨΩ"}
# By combining character: grave, acute, circumflex, tilde, macron, breve, dot, diaeresis, ring,
# double acute, caron and cedilla.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def number(value: float, digits: int = 3) -> str:
    """`digits` significant digits, without an exponent where that is short."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    if value == 0:
        return "0"
    exponent = math.floor(math.log10(abs(float(f"{value:.{digits - 1}e}"))))
    if -5 <= exponent < 6:
        return f"{value:.{max(digits - 1 - exponent, 0)}f}"
    return scientific(value, max(digits, 3) if exponent > 0 else digits)


def decimals(value: float, digits: int) -> str:
    return f"{value:.{digits}f}"


def scientific(value: float, digits: int = 3) -> str:
    if value == 0 or not math.isfinite(value):
        return number(value)
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.{digits - 1}e}")


def interval(low: float, high: float, digits: int = 3, form: Form = number) -> str:
    if math.isnan(low) or (low in (0, -math.inf) and high == math.inf):
        return ""
    if high == math.inf:
        return f">= {form(low, digits)}"
    if low == -math.inf:
        return f"<= {form(high, digits)}"
    return f"{form(low, digits)} to {form(high, digits)}"


def bounded(value: float, bound: str, digits: int = 2, form: Form = number) -> str:
    """A value that may be only a bound; or, where there is no value, the reason."""
    signs = {"": "", "at least": ">= ", "at most": "<= "}
    return signs[bound] + form(value, digits) if bound in signs else cell(bound)


def cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e6 else number(value)
    return "" if value is None else str(value)


def printable(text: str) -> str:
    """Text whose control characters are spelt out, so that they cannot drive a terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], readable(text))


def pieces(text: str) -> list[str]:
    """Text cut wherever a line may break, which in a spec is after a comma, a colon or a slash."""
    return re.split(r"(?<=[,:/ ])(?=\S)", text)


def wrapped(text: str, width: int) -> list[str]:
    lines = [""]
    for piece in pieces(printable(text)):
        if lines[-1] and len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [
        line.rstrip()[i : i + width] for line in lines for i in range(0, len(line.rstrip()), width)
    ]


def for_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", printable(text)).replace("\n", " ")


def for_latex(text: str) -> str:
    """ASCII that pdflatex compiles without any package."""
    chars = unicodedata.normalize("NFKC", printable(text))
    return "{}".join("".join(map(_latex_for, part)) for part in re.split("(?<=-)(?=-)", chars))


def _latex_for(char: str) -> str:
    if char in _LATEX or char.isascii():
        return _LATEX.get(char, char)
    if char in _MATHS:
        return rf"\ensuremath{{\{_MATHS[char]}}}"
    parts = unicodedata.normalize("NFD", char)
    letter, mark = parts[0], parts[1:]
    if letter.isascii() and mark in _ACCENTS:
        return rf"\{_ACCENTS[mark]}{{{letter}}}"
    return f"{{[}}U+{ord(char):04X}{{]}}"
