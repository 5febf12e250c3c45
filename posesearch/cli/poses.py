"""Commands that show the poses themselves, and write them out."""

from pathlib import Path

import click

from posesearch.cli import common
from posesearch.cli.common import emit, open_library, remark
from posesearch.refs import Ref


@click.command(short_help="Show the people in a frame or a range.")
@click.argument("ref", type=common.REF)
@click.option(
    "-o", "--output", type=common.output_name, metavar="FILE", help="Also draw them, as .png or .jpg."
)
@click.option(
    "--draw",
    type=click.Choice(["stickmen", "marginals", "poselets"], case_sensitive=False),
    default="stickmen",
    show_default=True,
    help="What -o shows: also the soft segmentation, or the strongest poselets and their priors.",
)
@common.estimator_option
@common.db_option
@common.format_option
def pose(ref: Ref, output: str | None, draw: str, estimator: str | None, db: Path | None, style: str) -> None:
    """Show the people in a frame, numbered from the left, or in every frame of a range.

    For an indexed file these are the stored people. Of a range, -o draws the middle frame.
    """
    from posesearch.db.catalog import default_path
    from posesearch.estimators import DEFAULT
    from posesearch.export import PICTURES, check_output, save_people
    from posesearch.pose.parts import in_view
    from posesearch.query.resolve.ranges import estimate_during, frame_at

    if draw != "stickmen" and not output:
        raise click.UsageError("--draw chooses what the picture shows; name one with -o FILE.")
    people = None
    if (db or default_path()).exists():
        with open_library(db) as library:
            if output:
                check_output(output, library.stored, PICTURES)
            if estimator in (None, library.estimator):
                people = library.people_during(ref)
    if people is None:
        people = estimate_during(ref, estimator or DEFAULT)
    if not people:
        remark(f"Nobody was found in {ref}")
    places = [{} if ref.end is None else {"time": p.time, "track": p.track, "ref": p.ref} for p in people]
    table = [
        {
            "number": p.number,
            "box": " ".join(f"{v:.0f}" for v in p.box),
            "in view": ", ".join(in_view(p.pose)),
            "ref": p.ref,
        }
        for p in people
    ]
    records = [person.record() | place for person, place in zip(people, places, strict=True)]
    emit(style, records, table, ("number", "box", "stickman", "joints"))
    if output:
        drawn = people if ref.end is None else frame_at(people, ref.middle)
        remark(f"Wrote {save_people(output, drawn, ref, draw=draw)}")


@click.command()
@click.argument("paths", nargs=-1, type=common.ANY_PATH)
@click.option(
    "-o",
    "--output",
    type=common.output_name,
    metavar="FILE",
    required=True,
    help="A .csv table, a .json list of OpenPose frames, or a new folder/ for OpenPose's file a frame.",
)
@common.where_option
@common.db_option
@common.format_option
def export(paths: tuple[Path, ...], output: str, where: tuple[str, ...], db: Path | None, style: str) -> None:
    """Write a row for each person in each frame.

    PATHS are indexed files and folders; by default, the whole library.
    """
    with open_library(db) as library:
        written = library.export(output, paths or None, where)
    remark(f"Wrote {written}")
    emit(style, {"path": str(written)}, [])
