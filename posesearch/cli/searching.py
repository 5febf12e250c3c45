"""The command that searches."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
from click.core import ParameterSource

from posesearch.cli import common
from posesearch.cli.common import emit, open_library, remark
from posesearch.cli.counting import print_counts
from posesearch.cli.output_options import export_options
from posesearch.query.spec import (
    NOT_FOR_COUNTS,
    NOT_FOR_MOTION,
    Facing,
    Order,
    Per,
    PoseQuery,
    SearchOptions,
    Size,
)
from posesearch.refs import Ref, format_time

if TYPE_CHECKING:
    from posesearch.pose.person import Person
    from posesearch.query.results import Hit


def _top(context: click.Context, option: click.Parameter, value: str) -> int | None:
    if value.lower() != "all" and not (value.isdecimal() and int(value) > 0):
        raise click.BadParameter(f"{value!r} is neither a number from 1 up nor 'all'.")
    return None if value.lower() == "all" else int(value)


def _only_one(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(set(values)) > 1:
        raise click.BadParameter("a search takes one; run one search for each.")
    return values[0] if values else None


@click.command()
@click.argument("ref", type=common.REF, required=False)
@click.option(
    "--pose",
    "named",
    multiple=True,
    callback=_only_one,
    metavar="NAME|FILE",
    help="A named pose, such as hips, or a .json file from `pose`.",
)
@click.option(
    "--classifier", multiple=True, callback=_only_one, metavar="NAME", help="A classifier made by `train`."
)
@click.option("--motion", is_flag=True, help="Find the movement in REF's range, at half to double its speed.")
@click.option("--together", is_flag=True, help="Find two people at once; end REF in #1+2 to choose them.")
@click.option(
    "--top",
    default=str(SearchOptions.top),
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
@click.option("--per", type=click.Choice(get_args(Per)), default=SearchOptions.per, show_default=True)
@click.option(
    "--top-k",
    type=click.IntRange(1),
    default=SearchOptions.top_k,
    show_default=True,
    help="Best frames to average.",
)
@click.option(
    "--interval",
    type=click.IntRange(1, 250),
    default=SearchOptions.interval,
    show_default=True,
    help="Query frames to try.",
)
@click.option(
    "--film",
    "films",
    multiple=True,
    type=common.ANY_PATH,
    help="Search only this file or folder; repeatable.",
)
@common.where_option
@click.option("--per-film", type=click.IntRange(1), help="At most this many hits from each file.")
@click.option(
    "--facing", type=click.Choice(get_args(Facing), case_sensitive=False), help="Only people seen from there."
)
@click.option(
    "--size",
    type=click.Choice(get_args(Size), case_sensitive=False),
    help="Only shots of this size: close shows no hips, medium no knees.",
)
@click.option("--min-seconds", type=click.FloatRange(0), metavar="S", help="Only hits that last so long.")
@click.option("--framing", is_flag=True, help="Also match the person's place and size in the frame.")
@click.option("--other-shots", is_flag=True, help="Leave out the query's own shot.")
@click.option("--order", type=click.Choice(get_args(Order)), default=SearchOptions.order, show_default=True)
@click.option(
    "--count",
    is_flag=True,
    help="Instead of the hits, count them in each film; -o draws .png, .pdf or .svg, or writes .csv.",
)
@click.option(
    "--by", metavar="COLUMN[:WIDTH]", help="Count groups of films, as in show or year:10; see `tag`."
)
@click.option("--unit", metavar="COLUMN", help="Files that share this fact are one film, as its reels are.")
@export_options
@common.db_option
@common.format_option
def query(
    ref: Ref | None,
    classifier: str | None,
    named: str | None,
    motion: bool,
    together: bool,
    count: bool,
    by: str | None,
    unit: str | None,
    output: str | None,
    export: dict[str, Any],
    db: Path | None,
    style: str,
    **options: Any,
) -> None:
    """List the moments in which somebody stands as in REF.

    REF is a picture, or a moment of any video: frame.png, frame.png#2, movie.mp4@1:23.5.
    With --motion it is a range, dance.mp4@12-14.5#1, or a whole clip.
    Frames are counted at 25 a second, whatever a file's rate.
    """
    from posesearch.export import SUFFIXES, ExportOptions, check_output, save_hits
    from posesearch.export.counts import COUNT_SUFFIXES, save_counts

    if sum(asked is not None for asked in (ref, classifier, named)) != 1:
        raise click.UsageError("Give one of a REF, --pose NAME and --classifier NAME.")
    if count:
        _refuse("--count", *NOT_FOR_COUNTS, "align", "hold", "no_stickmen")
    elif by is not None or unit is not None:
        raise click.UsageError("--by and --unit group the films of a count; add --count.")
    if motion:
        _refuse("--motion", "named", "classifier", "count", *NOT_FOR_MOTION)
    elif together or (ref is not None and len(ref.numbers) == 2):
        _refuse("--together", "named", "classifier", "count")
    options["films"] = options["films"] or None
    with open_library(db) as library:
        if output:
            check_output(
                output, library.stored, COUNT_SUFFIXES if count else SUFFIXES, ExportOptions(**export)
            )
        if named is not None:
            subject: Any = PoseQuery(_named(named), named)
        else:
            subject = ref or library.classifier(str(classifier))
        subject = library.make_query(subject, motion, together or None)
        if count:
            counts = library.counts(subject, by, unit=unit, **options)
            print_counts(counts, style)
            if output:
                remark(f"Wrote {save_counts(output, counts, library.stored)}")
            return
        hits = library.query(subject, **options)
        if hits.more:
            remark(f"More than these {len(hits)} hits reach --min-score; --top all lists every one")
        print_hits(hits, style)
        if output:
            remark(f"Wrote {save_hits(output, hits, indexed=library.stored, **export)}")


def _refuse(mode: str, *names: str) -> None:
    """Options that were given, and that a kind of search would otherwise ignore."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"{option.opts[0]} does not go with {mode}; leave one of them out.")


def _named(name: str) -> Person:
    from posesearch.pose.named import load_pose

    return load_pose(name)


def print_hits(hits: list[Hit], style: str) -> None:
    """Print hits as a table, JSON or CSV."""
    from posesearch.export.outputs import HIT_COLUMNS
    from posesearch.query.results import hit_records, notes_of

    if not hits:
        remark("No moment matches")
    records = hit_records(hits)
    lines = (
        {
            "": rank,
            "score": f"{hit['score']:.3f}",
            "from": format_time(round(hit["start"], 1)) if hit["end"] else "",
            "to": format_time(round(hit["end"], 1)) if hit["end"] else "",
            "note": ", ".join(notes_of(hit["mirrored"], hit.get("offline_reason"))),
            "ref": hit["ref"],
        }
        for rank, hit in enumerate(records, 1)
    )
    emit(style, records, list(lines) if style == "table" else None, HIT_COLUMNS)
