"""Fills the HTML templates. Every value is escaped, and no page loads a resource or runs a script."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import Any

from docclust._base.extras import import_extra
from docclust.views.cards import RISING_COLOR, Summary, Trend, color_of
from docclust.views.findings import by_value, format_lift, format_rise, rising, trend_caption
from docclust.views.overview import counted, describe_unassigned, format_share, totals_of

# UTF-8 cannot hold a lone surrogate, and a page may be printed to a terminal, which obeys control characters.
_UNSAFE_CHARACTERS = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def render(template: str, **data: Any) -> str:
    """Return the template's HTML, with U+FFFD in place of each control character and lone surrogate."""
    html = _environment().get_template(template).render(data)
    return _UNSAFE_CHARACTERS.sub("\ufffd", html)


def report_page(summary: Summary, title: str) -> str:
    """Return a whole page, in the light or dark colour scheme that the reader prefers."""
    return render("report.html", summary=summary, title=title)


def notebook_view(summary: Summary) -> str:
    """Return an HTML fragment. It inherits the notebook's colours, and its styles apply only to itself."""
    return render("notebook.html", summary=summary)


@cache
def content_policy() -> str:
    """A Content-Security-Policy that allows the pages' own style sheet, their blank icon, and their forms."""
    sha256 = hashlib.sha256(_page_style().encode())
    digest = base64.b64encode(sha256.digest()).decode()
    return (
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; form-action 'self'; base-uri 'none'"
    )


@cache
def _environment() -> Any:
    jinja2 = import_extra("jinja2", "html")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("docclust.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(color=color_of, counted=counted, share=format_share, number="{:,}".format)
    environment.filters.update(totals=totals_of, unassigned=describe_unassigned)
    environment.filters.update(lift=format_lift, rise=format_rise, polyline=_polyline)
    environment.filters.update(by_value=by_value, rising=rising, trend_caption=trend_caption)
    environment.globals.update(
        page_style=_page_style(), content_policy=content_policy(), rising_color=RISING_COLOR
    )
    return environment


def _polyline(trend: Trend) -> str:
    """Return the points of a trend in a box 100 wide and 20 high. A single period is a level line."""
    shares, highest = trend.shares, max(trend.shares) or 1
    days = [(start - trend.starts[0]).days for start in trend.starts]
    if len(days) == 1:
        days, shares = [0, 1], shares * 2
    points = zip(days, shares, strict=True)
    return " ".join(f"{100 * day / days[-1]:.3g},{20 - 19 * share / highest:.1f}" for day, share in points)


def _page_style() -> str:
    folder = files("docclust.views") / "templates"
    return "".join((folder / name).read_text("utf-8") for name in ("clusters.css", "page.css"))
