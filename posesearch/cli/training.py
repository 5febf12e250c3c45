"""The command that trains classifiers."""

from pathlib import Path
from typing import Any

import click

from posesearch.cli import common
from posesearch.cli.common import counted, emit, open_library, remark
from posesearch.refs import Ref


@click.command()
@click.argument("name")
@click.argument("refs", nargs=-1, type=common.REF)
@click.option("--not", "negatives", multiple=True, type=common.REF, help="A counterexample; repeatable.")
@click.option(
    "--examples",
    type=common.FILE,
    help="A CSV table with a column ref, or file, start, end and person; and label.",
)
@common.descriptor_option
@common.parts_option
@click.option(
    "--mirror/--no-mirror", default=None, help="Whether mirror images match in its searches. [default: on]"
)
@click.option(
    "--detector",
    type=click.Choice(["root", "parts", "sliding"], case_sensitive=False),
    help="Learn the pixels instead: a root filter, one with six parts, or that searching whole frames.",
)
@click.option(
    "-o",
    "--output",
    type=common.output_name,
    metavar="FILE",
    help="Draw a detector's filters, as .png or .jpg.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For sampling negatives.")
@common.db_option
@common.format_option
def train(
    name: str,
    refs: tuple[Ref, ...],
    negatives: tuple[Ref, ...],
    examples: Path | None,
    output: str | None,
    db: Path | None,
    style: str,
    **options: Any,
) -> None:
    """Learn a pose from a few examples, for `query --classifier NAME`.

    A range, as in movie.mp4@1:23-1:26#2, follows that person's track. Other poses in the library
    serve as counterexamples. Training a name again replaces its examples, and keeps its marks.
    """
    from posesearch.export import PICTURES, check_output, save_filters

    if not refs and not examples:
        raise click.UsageError("Name some moments that show the pose, or a table of them with --examples.")
    if output and not options["detector"]:
        raise click.UsageError("-o draws the filters of a detector; add --detector parts, or leave -o out.")
    with open_library(db) as library:
        if output:
            check_output(output, library.stored, PICTURES)
        classifier = library.train(name, refs, negatives, sample=True, table=examples, **options)
        hits = sum(len(timeline.spans) for timeline in library.timelines(classifier))
        if output and classifier.model:
            remark(f"Wrote {save_filters(output, classifier.model, library.stored)}")
    record = classifier.record()
    if (held := record.pop("held_out")) is None:
        remark("With one example, none can be held out to test on; add more")
    else:
        tried = counted(int(held["examples"]), "example")
        remark(
            f"Held out in turn, {held['recognised']} of {tried} were recognised, "
            f"and they ranked above {held['ranked_above']:.1%} of other poses"
        )
    remark(f"With its verdicts, `query --classifier {name} --count` finds {counted(hits, 'hit')}")
    emit(style, classifier.record() | {"hits": hits}, [record | {"hits": hits}])
