"""Reads a column of dates, and sorts them into calendar periods."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from docclust._base.extras import import_extra
from docclust._base.parameters import warn
from docclust._base.types import Array
from docclust.clustering.categories import Categories, as_list, categorize, factorize, is_blank

Period: TypeAlias = Literal["day", "week", "month", "quarter", "year"]

# The mean length of each period, in days.
PERIOD_DAYS: dict[Period, float] = {"day": 1, "week": 7, "month": 30.44, "quarter": 91.31, "year": 365.25}
# The period that is chosen is the shortest that cuts the span into no more parts than this.
_MAX_PERIODS = 36
# This many dates show whether a column repeats itself.
_HEAD = 5000
_EPOCH = date(1970, 1, 1).toordinal()
# The order of day and month is decided if at most this share of the dates that show an order have the other.
_MAX_DISSENT = 0.1
_TIME_OF_DAY = re.compile(
    r"[T ]?(?<!\d)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
    r"(?: ?[AaPp]\.?[Mm]\b\.?)?"
    r"(?: ?(?:Z|UTC|(?!OCT)[A-Z]{1,3}T)(?![A-Za-z]))?(?: ?[+-]\d\d:?(?:\d\d)?)?(?: \([A-Z]{2,5}\))?"
)
# A date that starts with two small numbers, either of which may be the day.
_DAY_AND_MONTH = re.compile(r"\D*(\d\d?)(?:[/.-] ?| )(\d\d?)(?:[/.-] ?| )\d")


class Timeline(NamedTuple):
    """Each document's period. The values of `periods` are the first days of those that hold a document."""

    periods: Categories
    period: Period

    def take(self, docs: Array) -> "Timeline":
        return Timeline(self.periods.take(docs), self.period)


def read_timeline(column: Any, name: str, period: Period | None, dayfirst: bool | None) -> Timeline:
    """Return the periods of a checked column of dates."""
    if period not in (None, *PERIOD_DAYS):
        raise ValueError(f"period must be one of {', '.join(map(repr, PERIOD_DAYS))}; got {period!r}.")
    if dayfirst not in (None, True, False):
        raise TypeError(f"dayfirst must be True, False or None; got {dayfirst!r}.")
    days = _read_days(column, name, dayfirst)
    is_dated = ~np.isnat(days)
    if not is_dated.any():
        raise ValueError(f"There is no date in {name}: every value is missing.")

    # The calendar is worked out once for each day of the span, whatever the number of documents.
    first, last = np.nanmin(days), np.nanmax(days)
    if first < np.datetime64(date.min) or last > np.datetime64(date.max):
        raise ValueError(f"The values of {name} run from {first} to {last}, beyond the years 1 to 9999.")
    calendar = np.arange(first, last + np.timedelta64(1, "D"))
    offsets = np.where(is_dated, (days - first).view(np.int64), len(calendar))
    volumes = np.bincount(offsets)[: len(calendar)]
    used = np.flatnonzero(volumes)
    period = period or _choose_period(used, volumes[used])
    starts, codes = np.unique(_period_starts(calendar[used], period), return_inverse=True)
    code_of_day = np.full(len(calendar) + 1, len(starts))
    code_of_day[used] = codes
    return Timeline(Categories(code_of_day[offsets], [*starts.tolist(), None]), period)


def period_name(start: date, period: Period) -> str:
    """Return a period as people write it, such as "Mar 2024" or "Q1 2024"."""
    if period == "year":
        return str(start.year)
    if period == "quarter":
        return f"Q{(start.month + 2) // 3} {start.year}"
    return f"{start:%b %Y}" if period == "month" else f"{start.day} {start:%b %Y}"


def _choose_period(days: Array, volumes: Array) -> Period:
    """`days` are the distinct day numbers, ascending, and `volumes` their numbers of documents."""
    # A few mistyped years must not set the span.
    low, high = np.quantile(days, [0.01, 0.99], weights=volumes, method="inverted_cdf")
    # Dates that are a month apart say nothing about weeks.
    spacing = np.diff(days).min() if len(days) > 1 else 1
    for period, length in PERIOD_DAYS.items():
        if high - low < _MAX_PERIODS * length and spacing < 2 * length:
            return period
    return "year"


def _period_starts(days: Array, period: Period) -> Array:
    if period == "day":
        return days
    if period == "week":
        return np.busday_offset(days, 0, roll="backward", weekmask="Mon")
    unit = {"month": "M8[M]", "quarter": "M8[3M]", "year": "M8[Y]"}[period]
    return days.astype(unit).astype("M8[D]")


def _read_days(column: Any, name: str, dayfirst: bool | None) -> Array:
    """Return each date as written, whatever its time zone, as datetime64[D]. A missing one is NaT."""
    if getattr(getattr(column, "dtype", None), "tz", None):  # pandas
        column = getattr(column, "dt", column).tz_localize(None)
    if isinstance(dtype := getattr(column, "dtype", None), np.dtype) and dtype.kind == "M":
        return np.asarray(column).astype("M8[D]")

    # Timestamps seldom repeat, so those that need no parser are read without looking for repeats.
    if _has_few_repeats(column):
        items = as_list(column)
        with suppress(TypeError, ValueError):
            times = items if set(map(type, items)) <= {date, datetime} else map(datetime.fromisoformat, items)
            return (np.fromiter(map(date.toordinal, times), np.int64, len(items)) - _EPOCH).view("M8[D]")
    codes, distinct = factorize(column, name)
    texts = categorize(list(map(date_text, distinct)), name)
    texts = texts.take(codes)
    counts = dict(zip(texts.values[:-1], texts.sizes().tolist(), strict=False))
    return np.array([*_parse_days(counts, name, dayfirst), None], "M8[D]")[texts.codes]


def _has_few_repeats(column: Any) -> bool:
    head = as_list(column[:_HEAD])
    return len(set(map(str, head))) > 0.8 * len(head)


def date_text(value: Any) -> str:
    """Return a value as text without its time of day, so that far fewer distinct texts are left to parse."""
    if is_blank(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # A time alone is kept, so that it is refused and not taken as missing.
    return _TIME_OF_DAY.sub(" ", str(value)).strip(" ,") or str(value)


def _parse_days(texts: dict[str, int], name: str, dayfirst: bool | None) -> list[date]:
    """`texts` has the number of documents for each distinct text."""
    with suppress(ValueError):
        return [datetime.fromisoformat(text).date() for text in texts]
    parser = import_extra("dateutil.parser", "dates")
    dayfirst = _is_day_first(texts, name, dayfirst)
    days = []
    for text in texts:
        # After a year, the month always comes first.
        order = {"dayfirst": dayfirst and _DAY_AND_MONTH.match(text) is not None, "ignoretz": True}
        try:
            # The parser takes what a text lacks from the default. Two defaults show whether it lacks a year.
            one, other = (parser.parse(text, default=datetime(year, 1, 1), **order) for year in (2000, 2004))
            # Six digits may be a day in any of three orders, or a year and a month.
            is_date = one.year == other.year and one.year >= 1000 and not (text.isdigit() and len(text) == 6)
        except (ValueError, ArithmeticError):
            is_date = False
        if not is_date:
            raise ValueError(
                f"{text[:60]!r} in {name} is not a date with a year, such as 2024-03-31 or 31 March 2024. "
                "Correct it, or leave it empty."
            )
        days.append(one.date())
    return days


def _is_day_first(texts: dict[str, int], name: str, given: bool | None) -> bool:
    """Decide from the dates in which only one of the first two numbers can be a month.

    The parser reads such a date in its one possible order, whatever is decided.
    """
    pairs = {text: (int(found[1]), int(found[2])) for text in texts if (found := _DAY_AND_MONTH.match(text))}
    day_first = [text for text, (a, b) in pairs.items() if a > 12 >= b]
    month_first = [text for text, (a, b) in pairs.items() if b > 12 >= a]
    ambiguous = [text for text, (a, b) in pairs.items() if a != b and max(a, b) <= 12]
    n_day_first, n_month_first = (sum(texts[text] for text in some) for some in (day_first, month_first))
    n_shown = n_day_first + n_month_first
    if given is None and ambiguous and not n_shown:
        raise DateOrderError(f"No date in {name} shows whether {ambiguous[0]!r} has the day first")
    if given is None and min(n_day_first, n_month_first) > _MAX_DISSENT * n_shown:
        raise DateOrderError(
            f"The values of {name} have two orders, as in {day_first[0]} and {month_first[0]}"
        )

    dayfirst = n_day_first > n_month_first if given is None else given
    dissent, n_dissent = (month_first, n_month_first) if dayfirst else (day_first, n_day_first)
    first, other = ("day", "month") if dayfirst else ("month", "day")
    if dissent and n_dissent == n_shown:
        raise ValueError(f"The values of {name} cannot have the {first} first: one is {dissent[0]!r}.")
    if dissent and ambiguous:
        warn(
            f"The values of {name} are read with the {first} first, except for {n_dissent:,} that can only "
            f"have the {other} first, such as {dissent[0]}. So some like {ambiguous[0]} may be misread.",
        )
    return dayfirst


class DateOrderError(ValueError):
    """The order of day and month cannot be told. The argument is the cause, without the way out."""

    def __str__(self) -> str:
        return f"{self.args[0]}; pass dayfirst=True or dayfirst=False."
