"""The command that opens the page."""

from pathlib import Path

import click

from posesearch.cli import common

PORT = 7673  # "pose" on a telephone's keys; always the same, so that bookmarks last


@click.command(short_help="Search, watch and export in your browser.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=PORT, show_default=True, help="0 takes any free one."
)
@click.option("--browser/--no-browser", default=True, help="Open the page in your browser. [default: on]")
@common.db_option
def serve(port: int, browser: bool, db: Path | None) -> None:
    """Open a page for searching, watching and exporting, and for adding films.

    It can be reached only from this machine. Stop it with Ctrl+C.
    """
    from posesearch.web.server import Server

    server = Server(db, port)
    click.echo(server.url)
    common.remark("The page is at that address until you press Ctrl+C")
    if browser:
        _open(server.url)
    server.run()


def _open(url: str) -> None:
    """Open a URL in the browser, from a thread, since some browsers do not return until they are closed."""
    import threading
    import webbrowser

    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
