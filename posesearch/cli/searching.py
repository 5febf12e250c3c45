"""Commands that look at poses and search for them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from posesearch.cli import common
from posesearch.cli.common import emit, open_library, remark
from posesearch.refs import Ref, format_time

if TYPE_CHECKING:
    from posesearch.pose.person import Hit

HIT_COLUMNS = ("ref", "path", "start", "end", "time", "score", "mirrored", "box")


def _top(context: click.Context, option: click.Parameter, value: str) -> int | None:
    if value.lower() != "all" and not (value.isdecimal() and int(value) > 0):
        raise click.BadParameter(f"{value!r} is neither a number from 1 up nor 'all'.")
    return None if value.lower() == "all" else int(value)


@click.command()
@click.argument("ref", type=common.REF)
@click.option(
    "--top",
    default="20",
    metavar="N|all",
    callback=_top,
    show_default=True,
    help="all is exact and complete.",
)
@click.option("--min-score", type=click.FloatRange(0, 1), help="Leave out hits that score less.")
@common.descriptor_option
@common.parts_option
@click.option(
    "--mirror/--no-mirror", default=None, help="Match mirror images too. [default: on, but off for one arm]"
)
@click.option("--per", type=click.Choice(["moment", "shot", "person"]), default="moment", show_default=True)
@click.option(
    "--top-k", type=click.IntRange(1), default=10, show_default=True, help="Best frames to average."
)
@click.option(
    "--interval", type=click.IntRange(1, 250), default=5, show_default=True, help="Query frames to try."
)
@click.option(
    "--film",
    "films",
    multiple=True,
    type=common.ANY_PATH,
    help="Search only this file or folder; repeatable.",
)
@click.option("--per-film", type=click.IntRange(1), help="At most this many hits from each file.")
@click.option("--other-shots", is_flag=True, help="Leave out the query's own shot.")
@click.option("--order", type=click.Choice(["score", "time"]), default="score", show_default=True)
@common.db_option
@common.format_option
def query(
    ref: Ref,
    top: int | None,
    films: tuple[Path, ...],
    order: str,
    db: Path | None,
    style: str,
    **options: Any,
) -> None:
    """List the moments in which somebody stands as in REF.

    REF is a picture, or a moment of any video: frame.png, frame.png#2, movie.mp4@1:23.5.
    Frames are counted at 25 a second, whatever a file's rate.
    """
    with open_library(db) as library:
        probing = top is not None and options["min_score"] is not None
        hits = library.query(ref, top=top and top + probing, films=films or None, **options)
    if top is not None and len(hits) > top:
        remark(
            f"More hits score {options['min_score']:g} or above than the {top} shown; use --top all for every one"
        )
    hits = hits[:top]
    if order == "time":
        hits.sort(key=lambda hit: (hit.path, hit.time))
    if not hits:
        remark("No moment matches")
    emit(
        style,
        [hit.record() for hit in hits],
        [_line(rank, hit) for rank, hit in enumerate(hits, 1)],
        HIT_COLUMNS,
    )


def _line(rank: int, hit: Hit) -> dict[str, Any]:
    return {
        "": rank,
        "score": f"{hit.score:.3f}",
        "from": format_time(round(hit.start, 1)) if hit.end else "",
        "to": format_time(round(hit.end, 1)) if hit.end else "",
        "note": ", ".join(["mirrored"] * hit.mirrored + ["offline"] * hit.offline),
        "ref": hit.ref,
    }


@click.command()
@click.argument("ref", type=common.REF)
@common.estimator_option
@common.db_option
@common.format_option
def pose(ref: Ref, estimator: str | None, db: Path | None, style: str) -> None:
    """Show the people in a frame, numbered from the left.

    For an indexed file these are the stored people.
    """
    from posesearch.collection import default_path
    from posesearch.moments import estimate, numbered
    from posesearch.pose.parts import in_view

    people = None
    if (db or default_path()).exists():
        with open_library(db) as library:
            if estimator in (None, library.estimator):
                people = library.people_in(ref)
    if people is None:
        people = estimate(ref.path, ref.middle, estimator or "neural")
    if ref.numbers:
        people = numbered(ref, people)
    if not people:
        remark(f"Nobody was found in {ref}")
    table = [
        {
            "number": p.number,
            "box": " ".join(f"{v:.0f}" for v in p.box),
            "in view": ", ".join(in_view(p.pose)),
            "ref": p.ref,
        }
        for p in people
    ]
    emit(style, [person.record() for person in people], table, ("number", "box", "stickman", "joints"))
