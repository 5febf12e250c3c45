"""A first search that needs no footage."""

import os
import shlex
from pathlib import Path

import click

from posesearch.cli import common
from posesearch.cli.common import open_library, remark
from posesearch.cli.indexing import progress_bar
from posesearch.errors import Error
from posesearch.refs import Ref, resolve_path

MARKER_FILE = ".posesearch-demo"  # a folder that holds this file is the demonstration's own


def _claim(folder: Path) -> None:
    if not (folder / MARKER_FILE).exists() and folder.is_dir() and any(folder.iterdir()):
        raise Error(f"{folder} holds other files; give --folder a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER_FILE).touch()


def _draw_shows(folder: Path) -> None:
    from posesearch.demo.shows import EPISODES, write_episode, write_facts
    from posesearch.export.outputs import drafting

    with drafting(folder) as drafts:
        for name, write in (dict.fromkeys(EPISODES, write_episode) | {"films.csv": write_facts}).items():
            if not (folder / name).exists():
                write(drafts / name)
    remark(f"Drew {len(EPISODES)} episodes into {folder}, with their facts in films.csv")


@click.command(short_help="Try it all on a short drawn film.")
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="posesearch-demo",
    show_default=True,
    help="Where the film, its library, the contact sheet and the match cut go.",
)
@click.option("--shows", is_flag=True, help="Only draw the eight episodes and the table for docs/study.md.")
@common.format_option
def demo(folder: Path, shows: bool, style: str) -> None:
    """Draw a short film, index it, search it for a pose, and make a match cut of the hits.

    Your own library is not touched.
    """
    from posesearch.cli.searching import print_hits
    from posesearch.demo.script import HELD, write_demo_film, write_demo_query
    from posesearch.export import save_hits
    from posesearch.export.outputs import drafting

    folder = folder.expanduser()
    film, picture, db, sheet = (folder / name for name in ("film.mp4", "query.png", "demo.db", "hits.png"))
    match_cut = folder / "match-cut.mp4"
    _claim(folder)
    if shows:
        _draw_shows(folder)
        return
    remark(f"Drawing {film}, and {picture} of somebody with their hands on their hips")
    with drafting(folder) as drafts:
        for path, write in ((film, write_demo_film), (picture, write_demo_query)):
            if not path.exists():
                write(drafts / path.name)
    with open_library(db, create=True) as library:
        remark(f"Indexing the film into {db}")
        with progress_bar() as show:
            library.index([film], progress=show)
        person = library.person(Ref(resolve_path(picture), numbers=(1,)))
        hits = library.query(person, top=len(HELD["hips"]) + 1)
    print_hits(hits, style)
    save_hits(sheet, hits)
    save_hits(match_cut, hits[:-1].ordered("nearest"), align=True)
    quote = shlex.quote if os.name == "posix" else '"{}"'.format
    own = f"--db {quote(str(db))}"
    remark(
        f"\nThe film shows that pose {len(HELD['hips'])} times; the last hit is only the next best.\n"
        f"Open {sheet} to see them, and play {match_cut}, in which the body stays in one place.\n\n"
        "Try next:\n"
        f"  posesearch query --pose arms-up {own}\n"
        f"  posesearch query {quote(f'{film}@0:08.5#2')} {own} -o {quote(str(folder / 'supercut.mp4'))}\n"
        f"  posesearch serve {own}\n"
        "  posesearch index YOUR-FILM.mp4"
    )
