"""The addresses of the local page, and who may read them."""

import math
import secrets
import threading
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, abort, after_this_request, redirect, request
from werkzeug.exceptions import HTTPException

from docclust.cli.browse.explorer import PAGE, Explorer
from docclust.cli.browse.place import (
    MAX_CLUSTERS,
    MAX_QUERY_LENGTH,
    AddressError,
    Place,
    Step,
    read_ids,
    read_number,
)
from docclust.views.pages import content_policy, render

_DEFAULT_N_CLUSTERS = 6
# A document's page shows this many characters at most.
_MAX_TEXT_LENGTH = 200_000
_HEADERS = {
    "Content-Security-Policy": f"{content_policy()}; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    # The documents are private, and the same address may show another collection tomorrow.
    "Cache-Control": "no-store",
}


def create_app(explorer: Explorer, title: str, token: str) -> Flask:
    """Only a request with `token`, in its address or in the cookie that this earns, is answered."""
    app = Flask(__name__, static_folder=None)
    # A site that points its own name at this computer would otherwise count as the page's own origin.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    pages = _Pages(explorer, title)
    routes: dict[str, Callable[..., Any]] = {
        "/": pages.clusters,
        "/scatter": pages.scatter,
        "/documents": pages.documents,
        "/download": pages.download,
        "/document/<int:position>": pages.document,
    }
    for rule, page in routes.items():
        app.add_url_rule(rule, rule, pages.as_view(page))
    app.before_request(lambda: _authorize(token))
    app.after_request(_add_headers)
    # A refused request may come from another site, so these pages say nothing of the collection.
    app.register_error_handler(HTTPException, lambda error: _problem(error.description, error.code))
    app.register_error_handler(AddressError, lambda error: _problem(str(error), 400))
    return app


class _Pages:
    def __init__(self, explorer: Explorer, title: str) -> None:
        self._explorer, self._title, self._lock = explorer, title, threading.Lock()

    def as_view(self, page: Callable[..., Any]) -> Callable[..., Any]:
        """Pass the page its parsed address. Requests take turns, since one scatter uses every core."""

        def view(**parts: Any) -> Any:
            place = Place.parse(request.args.getlist("step"), request.args.get("q", ""))
            if not self._explorer.has_documents and (place != Place() or request.path != "/"):
                raise AddressError("This result was saved without its documents.")
            with self._lock:
                return page(place, **parts)

        return view

    def clusters(self, place: Place) -> str:
        theme = None
        if "theme" in request.args:
            theme = self._explorer.theme(place, read_number("The theme", request.args["theme"], 0))
        return self._render(
            "browse.html",
            place,
            theme=theme,
            summary=self._explorer.theme_summary(theme) if theme else self._explorer.summary(place),
            n_clusters=place.steps[-1].n_clusters if place.steps else _DEFAULT_N_CLUSTERS,
            most_clusters=MAX_CLUSTERS,
        )

    def scatter(self, place: Place) -> Any:
        step = Step.of(_gathered(), request.args.get("k", ""), place.query)
        return redirect(Place((*place.steps, step)).link(), 303)

    def documents(self, place: Place) -> str:
        ids = read_ids(_gathered())
        page = read_number("The page", request.args.get("page", "1"), 1)
        total, entries = self._explorer.listing(place, ids, page)
        return self._render(
            "documents.html",
            place,
            ids=ids,
            theme=self._explorer.theme_of(place, ids),
            cards=self._explorer.cards(place, ids),
            entries=entries,
            total=total,
            page=page,
            n_pages=math.ceil(total / PAGE),
        )

    def download(self, place: Place) -> Response:
        content = self._explorer.csv(place, read_ids(_gathered()))
        headers = {"Content-Disposition": 'attachment; filename="documents.csv"'}
        return Response(content, mimetype="text/csv", headers=headers)

    def document(self, place: Place, position: int) -> str:
        entry, fields = self._explorer.document(place, position), self._explorer.fields(position)
        return self._render("document.html", place, entry=entry, fields=fields, longest=_MAX_TEXT_LENGTH)

    def _render(self, template: str, place: Place, **data: Any) -> str:
        return render(
            template,
            title=self._title,
            place=place,
            trail=self._explorer.trail(place),
            has_documents=self._explorer.has_documents,
            longest_query=MAX_QUERY_LENGTH,
            **data,
        )


def _gathered() -> list[str]:
    """The ticked clusters. With none ticked, a theme's page stands for all of its own."""
    return request.args.getlist("cluster") or request.args.getlist("all")


def _authorize(token: str) -> None:
    # Browsers share cookies between the ports of a host, so each server needs a name of its own.
    cookie = f"docclust-{request.environ['SERVER_PORT']}"
    in_address = _is_token(request.args.get("token", ""), token)
    # The page that opens the browser is a file, which counts as another site.
    if not (in_address and request.headers.get("Sec-Fetch-Mode") == "navigate"):
        _refuse_other_sites()
    if in_address:

        @after_this_request
        def remember(response: Any) -> Any:
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
            return response

    elif not _is_token(request.cookies.get(cookie, ""), token):
        abort(403, "This page needs its token. Open the whole address that docclust printed.")


def _is_token(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


def _refuse_other_sites() -> None:
    """Browsers say where a request comes from. "none" is the address bar or a bookmark."""
    own_site = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    if not own_site or request.origin not in (None, f"http://{request.host}"):
        abort(403, "Other sites may not open this page. Paste its address into the address bar.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _problem(message: str, status: int) -> tuple[str, int]:
    return render("problem.html", title="docclust", message=message), status
