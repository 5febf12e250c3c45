"""The options with which a search is written to a file."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from posesearch.cli import common


def export_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `-o` and the options that go with it.

    The command receives `output`, and the rest as `export`: a dictionary of keywords for `save_hits`.
    """

    @click.option(
        "-o",
        "--output",
        type=common.output_name,
        metavar="FILE",
        help="Also write .png, .html, .csv, .json, .mp4, .fcpxml, .xml, .otio, .edl, .eaf, "
        "or a folder/ of clips.",
    )
    @click.option("--align", is_flag=True, help="Make -o a match cut: keep the body in one place and size.")
    @click.option(
        "--hold", type=float, metavar="S", help="Give each clip of -o S seconds about its best frame."
    )
    @click.option("--no-stickmen", is_flag=True, help="Leave the frames of a sheet or gallery clean.")
    @wraps(command)
    def with_export(align: bool, hold: float | None, no_stickmen: bool, **arguments: Any) -> None:
        if not arguments["output"] and (align or hold is not None or no_stickmen):
            raise click.UsageError(
                "--align, --hold and --no-stickmen shape an export; name one with -o FILE."
            )
        command(export={"align": align, "hold": hold, "stickmen": not no_stickmen}, **arguments)

    return with_export
