"""Fuzzes the reading of dates by `Clustering.trends`: python -m tests.fuzz.dates SECONDS

Sound dates must be read as written. Damaged ones must be read, or refused with an error that names them.
"""

import functools
import warnings
from collections import Counter
from datetime import date, datetime, timedelta

import numpy as np

import docclust
from tests.fuzz.driver import main

N_DOCUMENTS = 12
# Each format of a day, and whether the day comes before the month where that is in doubt.
DAYS = {"%Y-%m-%d": None, "%Y/%m/%d": None, "%Y%m%d": None, "%d %B %Y": None, "%b %d, %Y": None}
DAYS |= {"%a, %d %b %Y": None, "%d-%b-%Y": None, "%d/%m/%Y": True, "%d.%m.%Y": True, "%m/%d/%Y": False}
TIMES = ["", "", " %H:%M", " %H:%M:%S", " %I:%M %p", " %H:%M:%S.%f", " %H:%M:%S +0530", " %H:%M UTC"]
PIECES = [
    *"0139-/.:,TZ+ \n\x00٣²é",
    "00",
    "31",
    "9999",
    "9" * 25,
    "Feb",
    "PM",
    "EST",
    "W01",
    "nan",
    "inf",
    "1e9",
]
VALUES = [
    None,
    "",
    float("nan"),
    float("inf"),
    0,
    -1,
    2**70,
    20240131.0,
    True,
    b"2024",
    date.min,
    datetime.max,
]
VALUES += [
    np.datetime64("NaT", "s"),
    np.datetime64("2024-02"),
    np.datetime64(2**60, "s"),
    timedelta(1),
    (2024, 1),
]


@functools.cache
def result():
    return docclust.Clustering.from_labels(
        ["cat purr", "bond yield"] * (N_DOCUMENTS // 2), [0, 1] * (N_DOCUMENTS // 2)
    )


def damaged(text, rng):
    if rng.random() < 0.2:
        return rng.choice(VALUES)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(text) + 1)
        text = text[:start] + rng.choice(["", *PIECES]) + text[start + rng.randrange(4) :]
    return text


def case(rng):
    first = datetime(rng.randint(1950, 2060), 1, 1)
    moments = [first + timedelta(rng.uniform(0, 400)) for _ in range(N_DOCUMENTS)]
    day_format, time_format = rng.choice(list(DAYS)), rng.choice(TIMES)
    texts = [moment.strftime(day_format + time_format) for moment in moments]
    with warnings.catch_warnings(action="ignore"):
        if rng.random() < 0.3:
            table = result().trends(texts, "day", dayfirst=DAYS[day_format])
            days = np.repeat(np.array(table["period"], "M8[D]"), table["count"]).tolist()
            assert Counter(days) == Counter(moment.date() for moment in moments), texts
            return "sound"
        for doc in rng.sample(range(N_DOCUMENTS), rng.choice([1, 1, 2, N_DOCUMENTS])):
            texts[doc] = damaged(texts[doc], rng)
        period = rng.choice([None, None, "month", "quarter", "year"])
        try:
            table = result().trends(texts, period, dayfirst=rng.choice([None, True, False]))
        except (ValueError, TypeError) as error:
            if "dates" not in str(error):
                raise
            return "refused"
    assert sum(table["count"]) == N_DOCUMENTS, texts
    return "read"


if __name__ == "__main__":
    main(case, __doc__)
