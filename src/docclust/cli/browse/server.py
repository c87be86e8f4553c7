"""Runs the local page."""

import secrets
import socket
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

from docclust._base.extras import import_extra
from docclust._base.parameters import check_int
from docclust.cli.browse.explorer import Explorer
from docclust.cli.console import say
from docclust.clustering import Clustering
from docclust.clustering.analysis import NO_COLUMNS, Columns

if TYPE_CHECKING:
    from werkzeug.serving import BaseWSGIServer

    from docclust.cli.inputs import Input

_LOOPBACK = "127.0.0.1"


def serve(
    result: Clustering,
    *,
    title: str,
    port: int = 0,
    open_browser: bool = True,
    table: "Input | None" = None,
    columns: Columns = NO_COLUMNS,
) -> None:
    """Show a result on a local page, until Ctrl-C. Needs the `cli` extra.

    The page opens only on this computer, and only with the secret token in the printed address.

    Parameters
    ----------
    result : Clustering
    title : str
        What the page calls the collection.
    port : int
        0 takes a free one. The address is printed on standard error.
    open_browser : bool
        Whether to open the address in the default browser.
    table, columns
        For the command line: the rows that were clustered, and what --by and --time made of them.
    """
    explorer = Explorer(result, table, columns)
    token = secrets.token_hex(24)
    with listen(explorer, title, port, token) as server, tempfile.TemporaryDirectory() as private:
        address = f"http://{_LOOPBACK}:{server.port}/?token={token}"
        say(f"Browse at {address} (Ctrl-C to stop)")
        if open_browser:
            # Other accounts can read a program's arguments, so the browser gets the token through a file.
            redirect = Path(private, "docclust.html")
            redirect.write_text(f'<meta http-equiv="refresh" content="0; url={address}">', "ascii")
            # A text browser does not return until it has the page.
            threading.Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True).start()
        server.serve_forever()


def listen(explorer: Explorer, title: str, port: int, token: str) -> "BaseWSGIServer":
    """Return a server that holds its port, but does not answer yet."""
    import_extra("flask", "cli")
    from werkzeug.serving import WSGIRequestHandler, make_server

    from docclust.cli.browse.app import create_app

    class QuietHandler(WSGIRequestHandler):
        def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
            """A line for each click would bury the address."""

    app = create_app(explorer, title, token)
    # Left to bind a port that is taken, Werkzeug would end the process instead of raising an error.
    with socket.create_server((_LOOPBACK, check_int("port", port, 0, 65535))) as bound:
        port = bound.getsockname()[1]
        return make_server(
            _LOOPBACK, port, app, threaded=True, request_handler=QuietHandler, fd=bound.fileno()
        )
