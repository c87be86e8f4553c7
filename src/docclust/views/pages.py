"""Fills the HTML templates. Every value is escaped, and no page loads a resource or runs a script."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import Any

from docclust._base.extras import import_extra
from docclust.views.cards import Summary, color_of
from docclust.views.overview import counted, format_share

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
    environment.globals.update(page_style=_page_style(), content_policy=content_policy())
    return environment


def _page_style() -> str:
    folder = files("docclust.views") / "templates"
    return "".join((folder / name).read_text("utf-8") for name in ("clusters.css", "page.css"))
