from datetime import date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.stats

from docclust import cluster
from docclust.clustering.analysis import Columns, profiles_of
from docclust.clustering.categories import categorize
from docclust.clustering.contingency import find_rises, g_scores
from docclust.clustering.dates import read_timeline
from tests.data import D, planted_texts
from tests.views.reading import AWKWARD, Page, kinds_of_result, pyplot  # noqa: F401

TEXTS, THEMES = planted_texts(n_documents=600)
RESULT = cluster([*TEXTS, ""], 3)
START = np.datetime64("2023-01-01")
DAYS = START + np.random.default_rng(0).integers(730, size=601).astype("m8[D]")


def periods_of(column, period="day", dayfirst=None):
    periods = read_timeline(column, "dates", period, dayfirst).periods
    return [periods.values[code] and str(periods.values[code]) for code in periods.codes]


@pytest.mark.parametrize(
    "column", [list, iter, pd.Series, pd.Categorical, pl.Series, pa.array, lambda x: np.array(x, object)]
)
def test_crosstab_is_that_of_pandas(column):
    values = np.random.default_rng(0).choice(["a", "b", "c", None, " "], 601).tolist()
    table = pd.DataFrame(RESULT.crosstab(column(values))).fillna({"value": " "}).set_index(["label", "value"])
    counts = pd.crosstab(RESULT.labels, pd.Series(values).fillna(" "))
    shares = counts / counts.sum()
    lifts = shares.div(counts.sum(axis=1) / 601, axis=0)
    assert table["count"].sum() == 601
    for name, expected in {"count": counts, "share": shares, "lift": lifts}.items():
        np.testing.assert_allclose(table[name], expected.stack()[table.index])
    assert table["name"].tolist() == ["" if label < 0 else RESULT[label].name for label, _ in table.index]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.array([2.5, np.nan, 1, np.nan]), [2.5, None, 1, None]),
        ([1, "1", float("nan"), pd.NA], [1, "1", None]),
        (np.array([True, False, True, True]), [False, True, True]),
        (np.array(["2024-01-01", "NaT"] * 2, "M8[ns]"), [datetime(2024, 1, 1), None] * 2),
    ],
)
def test_values_keep_their_type_and_the_missing_are_one_group(values, expected):
    assert cluster(D, 2).crosstab(values)["value"] == expected


def test_a_gathered_result_takes_its_own_column_or_the_whole_one():
    gathered, values = RESULT.gather([2]), np.arange(601) % 500
    for table in gathered.crosstab(values), gathered.crosstab(values[gathered.indices]):
        assert (set(table["label"]), set(table["value"])) == ({2}, set(values[gathered.indices]))


def test_trends_are_those_of_pandas():
    days = DAYS.copy()
    days[:7] = np.datetime64("NaT", "D")
    table = pd.DataFrame(RESULT.trends(days))
    undated, dated = table[table.period.isna()], table.dropna()
    assert (undated["count"].sum(), set(undated.surprise)) == (7, {0})
    counts = pd.crosstab(RESULT.labels, days.astype("M8[M]"))
    assert dated.period.tolist() == [month.date() for month in counts.columns] * 4
    assert dated["count"].tolist() == counts.stack().tolist()
    np.testing.assert_allclose(dated.share, (counts / counts.sum()).stack())


@pytest.mark.parametrize("table", [(30, 100, 20, 400), (0, 50, 90, 300), (3, 10, 0, 5000), (9, 9, 1, 30)])
def test_a_score_is_the_signed_root_of_scipys_g_statistic(table):
    a, n, b, m = table
    g = scipy.stats.chi2_contingency([[a, n - a], [b, m - b]], lambda_="log-likelihood").statistic
    assert g_scores(*table) == pytest.approx(np.sign(a / n - b / m) * np.sqrt(g))


def test_surprise_compares_with_the_earlier_periods_only():
    months = np.where((THEMES == 1) & (np.arange(600) % 2 == 0), "2024-03-01", "2024-01-01")
    months[:150] = "2024-02-01"
    table = pd.DataFrame(RESULT.trends([*months, "2024-01-01"]))
    top = table.loc[table.surprise.idxmax()]
    assert (top.label, top.period) == (RESULT.labels[1], date(2024, 3, 1))
    assert top.surprise == pytest.approx(g_scores(75, 75, 125, 526))
    assert set(table.surprise[table.period == date(2024, 1, 1)]) == {0}


def long_tail(seed):
    """The labels of 100 clusters whose sizes fall a hundredfold, and dates that are denser later on."""
    rng = np.random.default_rng(seed)
    sizes = 1 / np.arange(1, 101)
    labels = rng.choice(100, 8000, p=sizes / sizes.sum()).astype(np.int32)
    return rng, labels, START + (730 * np.sqrt(rng.random(8000))).astype("m8[D]")


def rising(labels, days):
    profiles = profiles_of(labels, 100, Columns({}, read_timeline(days, "dates", None, None)))
    return {label: profile.rise.since for label, profile in enumerate(profiles) if profile.rise}


def test_with_shuffled_columns_nothing_is_found_in_19_of_20_runs():
    n_rising = n_lifted = 0
    for seed in range(100):
        rng, labels, days = long_tail(seed)
        n_rising += bool(rising(labels, days))
        by = {"shop": categorize(rng.geometric(0.3, 8000), "shop")}
        n_lifted += any(profile.lifts for profile in profiles_of(labels, 100, Columns(by)))
    assert max(n_rising, n_lifted) <= 5


@pytest.mark.parametrize(("last_counts", "is_rising"), [([0, 0, 0], False), ([9, 12, 8], True)])
def test_a_rise_must_last_through_periods_with_few_documents(last_counts, is_rising):
    counts, volumes = np.array([[10, 10, 100, 100, *last_counts]]), np.array([1000] * 4 + [100] * 3)
    assert bool(find_rises(counts, volumes)) == is_rising


def test_a_rise_is_found_with_its_start_and_a_burst_that_ended_is_not():
    rng, labels, days = long_tail(0)
    months = days.astype("M8[M]")
    labels[rng.choice(np.flatnonzero(months >= np.datetime64("2024-11")), 40, replace=False)] = 90
    labels[rng.choice(np.flatnonzero(months == np.datetime64("2024-06")), 200, replace=False)] = 30
    assert rising(labels, days) == {90: "Nov 2024"}


@pytest.mark.parametrize(
    "column",
    [
        ["2024-03-04", "2024-03-31T23:30:00-08:00"],
        ["2024-03-04 08:00:00.123456789Z", "20240331"],
        ["04/03/2024", "31/03/2024 11:59 PM"],
        ["3/4/24 0:00", "3/31/24"],
        ["04.03.2024", "31.03.2024"],
        ["2024/03/04", "31/03/2024"],
        ["04/Mar/24 17:20", "March 31st, 2024"],
        ["Mon, 4 Mar 2024 10:00:00 +0100", "Sun Mar 31 23:22:25 UTC 2024"],
        [20240304, 20240331.0],
        [date(2024, 3, 4), datetime(2024, 3, 31, 23, tzinfo=timezone(timedelta(hours=-8)))],
        pd.Series(pd.to_datetime(["2024-03-04 00:30", "2024-03-31 23:30"])).dt.tz_localize("Asia/Tokyo"),
        pd.to_datetime(["2024-03-04", "2024-03-31"]),
        pl.Series([date(2024, 3, 4), date(2024, 3, 31)]),
        pa.chunked_array([[datetime(2024, 3, 4)], [datetime(2024, 3, 31)]]),
    ],
)
def test_dates_are_read_as_written(column):
    assert periods_of(column) == ["2024-03-04", "2024-03-31"]


@pytest.mark.parametrize("missing", [None, "", " ", float("nan"), pd.NaT, np.datetime64("NaT", "D")])
def test_missing_dates(missing):
    for day in "2024-03-04", date(2024, 3, 4), pd.Timestamp("2024-03-04"):
        assert periods_of([missing, day]) == [None, "2024-03-04"]


def test_the_whole_column_decides_between_day_and_month():
    assert periods_of(["03/04/2024"], dayfirst=True) == ["2024-04-03"]
    assert periods_of(["03/04/2024"], dayfirst=False) == ["2024-03-04"]
    with pytest.warns(UserWarning, match="day first, except for 1 that"):
        days = periods_of(["03/04/2024", "04/20/2024", *["25/04/2024"] * 19])
    assert days[:3] == ["2024-04-03", "2024-04-20", "2024-04-25"]


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        (["03/04/2024", "05/06/2024"], {}, "whether '03/04/2024' has the day first; pass dayfirst="),
        (["13/04/2024", "04/13/2024"], {}, "two orders"),
        (["13/04/2024"], {"dayfirst": False}, "cannot have the month first"),
        (["2024-01-01", "soon"], {}, "'soon' in dates is not a date"),
        (["March 4"], {}, "not a date with a year"),
        (["31/02/2024"], {}, "not a date"),
        (["2024-01-01", "12:30"], {}, "not a date"),
        ([5, 3], {}, "not a date"),
        ([1709510400], {}, "not a date"),
        ([45355], {}, "not a date"),
        (["030424", "250424"], {"dayfirst": True}, "not a date"),
        ([201001, 201102], {}, "not a date"),
        ([None, ""], {}, "every value is missing"),
        (["2024-01-01"], {"period": "fortnight"}, "period must be one of"),
    ],
)
def test_dates_that_cannot_be_read_are_refused(column, options, message):
    with pytest.raises(ValueError, match=message):
        periods_of(column, **options)


@pytest.mark.parametrize(
    ("span", "step", "period"),
    [(1, 1, "day"), (20, 1, "day"), (90, 1, "week"), (700, 1, "month"), (2000, 1, "quarter"),
     (9000, 1, "year"), (200, 31, "month"), (1100, 365, "year")],
)  # fmt: skip
def test_the_period_follows_the_span_and_ignores_a_mistyped_year(span, step, period):
    days = np.append(
        np.tile(START + np.arange(0, span, step).astype("m8[D]"), 200), np.datetime64("1923-01-01")
    )
    assert read_timeline(days[: None if span > 1 else -1], "dates", None, None).period == period


def test_periods_are_those_of_the_calendar():
    starts = [periods_of(["1969-08-17"], period)[0] for period in ("week", "month", "quarter", "year")]
    assert starts == ["1969-08-11", "1969-08-01", "1969-07-01", "1969-01-01"]


def test_bad_columns_get_clear_errors():
    for method in RESULT.crosstab, RESULT.trends:
        with pytest.raises(ValueError, match="each of the 601 documents; got 2"):
            method(["2024-01-01"] * 2)
        with pytest.raises(TypeError, match="got a single str"):
            method("date")
        with pytest.raises(ValueError, match="must be one column"):
            method(np.zeros((601, 2)))
        with pytest.raises(TypeError, match="one plain value"):
            method([["a"]] * 601)
    with pytest.raises(ValueError, match="documents=False"):
        kinds_of_result["no documents"]().crosstab([1, 2, 3, 4])
    with pytest.raises(ValueError, match="kind must be one of"):
        RESULT.plot(kind="pie")
    with pytest.raises(ValueError, match="go together"):
        RESULT.plot(kind="trends")


def test_views_show_what_is_rising_and_where_with_values_as_text(pyplot):  # noqa: F811
    is_late = RESULT.labels == 1
    days = np.where(is_late, DAYS.max() - (DAYS - START) // 8, DAYS)
    result = RESULT.rename({1: "$\\oops{$"})
    page = Page(result.to_html(by={AWKWARD: np.array([None, AWKWARD, "x", ""])[RESULT.labels]}, dates=days))
    assert page.texts("rises")[0].startswith("$\\oops{$")
    assert len(page.texts("rising")) == 1
    assert [text[:10] for text in page.texts("value")] == [AWKWARD[:10], "(missing)", "x"]
    assert not page.tags & {"script", "img", "a"}
    figure = result.plot(kind="trends", dates=days)
    figure.draw_without_rendering()
    assert figure.get_suptitle().endswith("3 clusters, 1 rising")
    assert figure.axes[0].get_title("left") == "$\\oops{$"
    table = pd.DataFrame(result.trends(days))
    np.testing.assert_allclose(figure.axes[0].lines[0].get_ydata(), table.share[table.label == 1])


@pytest.mark.parametrize("kind", sorted(set(kinds_of_result) - {"no documents"}))
@pytest.mark.parametrize("n_days", [1, 2, 3])
def test_every_kind_of_result_can_be_analysed(kind, n_days, pyplot):  # noqa: F811
    result = kinds_of_result[kind]()
    values = np.arange(len(result.labels)) % n_days
    days = START + values.astype("m8[D]")
    assert result.crosstab(values)["count"].sum() == result.trends(days)["count"].sum() == len(values)
    cards = Page(result.to_html(by=values, dates=days)).texts("cluster")
    assert sum("Share of documents by day" in card for card in cards) == len(result)
    figure = result.plot(kind="trends", dates=days)
    figure.draw_without_rendering()
    assert len(figure.axes) == len(result)


@pytest.mark.parametrize(
    "text",
    ["2024-03-05 10:00:00 EST", "Tue, 5 Mar 2024 23:00:00 -0800 (PST)", "Tue Mar 5 10:00:00 CEST 2024"],
)
def test_a_named_time_zone_is_ignored(text):
    assert periods_of([text]) == ["2024-03-05"]


def test_a_time_with_absurd_minutes_is_refused_as_a_date():
    with pytest.raises(ValueError, match="dates"):
        RESULT.trends(["5 May 2024 1:" + "9" * 40] * len(RESULT.labels))
