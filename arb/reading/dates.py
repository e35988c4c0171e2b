"""Dates as people write them. The order of day and month is never guessed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from arb.advice import advice
from arb.errors import InputError
from arb.maths.arrays import Array
from arb.reading.options import DateOrder
from arb.reading.values import Values

_UNIT = "datetime64[us]"
_TIME = r"(?:,? \d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?)?"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:[T ]\d\d?:.*)?"
# With points, a short year needs two digits for day and month, or 1.2.10 would be a date.
_NUMERIC = r"(?:\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d)" + _TIME
_MONTH = r"[A-Za-z]{3,9}\.?"
_NAMED = rf"(?:\d\d?\.?[- /]?{_MONTH}[- /,]*|{_MONTH} \d\d?,? )\d\d(?:\d\d)?{_TIME}"

_ORDERS: dict[DateOrder, str] = {"day-first": "%d %m", "month-first": "%m %d"}
_NAMED_ORDERS = ["%d %b", "%d %B", "%b %d", "%B %d", "%d%b"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %f"]


@dataclass(frozen=True)
class Dates:
    """A column's values, read in each order. What is no date is NaT."""

    values: Values
    readings: dict[DateOrder, Array]

    @classmethod
    def of(cls, values: Values, gaps: Array) -> "Dates":
        text = values.text[~gaps]
        year_first, named, numeric = (
            text[text.str.fullmatch(pattern)] for pattern in (_YEAR_FIRST, _NAMED, _NUMERIC)
        )
        certain = np.full(len(gaps), np.datetime64("NaT"), _UNIT)
        certain[year_first.index] = _parsed(year_first, "ISO8601")
        certain[named.index] = _in_any_format(named, _NAMED_ORDERS)
        readings = {order: certain.copy() for order in _ORDERS}
        for order, day_and_month in _ORDERS.items():
            readings[order][numeric.index] = _in_any_format(numeric, [day_and_month])
        return cls(values, readings)

    @property
    def found(self) -> Array:
        """Which values are dates, in one order or the other."""
        return np.asarray(~np.isnat(list(self.readings.values())).all(axis=0))

    def settle(self, given: DateOrder | None) -> Array:
        """The dates in the one order that fits them all. Where both do, `given` decides."""
        values, (day_first, month_first) = self.values, self.readings.values()
        misfits = {order: self.found & np.isnat(x) for order, x in self.readings.items()}
        fitting = values.fitting(misfits, given, "a date", "dates", "orders of day and month")
        differ = self.found & (day_first != month_first)
        if not given and len(fitting) > 1 and differ.any():
            place = values.first(differ)
            one, other = (f"{pd.Timestamp(x[place]):%d %B}" for x in (day_first, month_first))
            raise InputError(
                f"{values.name!r} has {values.at(place)}, which is {one.lstrip('0')}"
                + advice(" with {}", dates="day-first")
                + f" and {other.lstrip('0')}"
                + advice(" with {}; give one of them", dates="month-first")
            )
        return self.readings[given or fitting[0]]


def _parsed(text: pd.Series, form: str) -> Array:
    """A time with a zone becomes the time in UTC."""
    times = pd.to_datetime(text.to_numpy(object), format=form, errors="coerce", utc=True)
    return times.tz_localize(None).to_numpy(_UNIT)


def _in_any_format(text: pd.Series, orders: list[str]) -> Array:
    dates = np.full(len(text), np.datetime64("NaT"), _UNIT)
    text = text.str.replace(r"[-/., ]+", " ", regex=True)
    years = ("%Y", "%y")
    for form in (f"{order} {year}{time}" for time in _TIMES for order in orders for year in years):
        if not (left := np.isnat(dates)).any():
            break
        dates[left] = _parsed(text[left], form.replace("%d%b ", "%d%b"))
    return dates
