"""The command that retrains a classical estimator."""

from pathlib import Path
from pkgutil import resolve_name

import click

from posesearch.cli.common import remark


@click.command()
@click.argument("estimator", type=click.Choice(["pictorial", "poselet"], case_sensitive=False))
@click.argument("data", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="weights",
    show_default=True,
    help="The folder in which to write ESTIMATOR.npz.",
)
@click.option(
    "--hold-out",
    is_flag=True,
    help="Leave the second half of the people with legs for `eval --experiment full-body`.",
)
def fit(estimator: str, data: tuple[Path, ...], folder: Path, hold_out: bool) -> None:
    """Retrain a classical estimator from annotated pictures.

    DATA are Buffy Stickmen *_sticks.txt files or COCO keypoint .json files. To use the result, set
    POSESEARCH_WEIGHTS to the folder.
    """
    from posesearch.estimators.dpm.weights_io import save
    from posesearch.estimators.pictorial.fitting.conventions import read_training_examples
    from posesearch.estimators.pictorial.fitting.examples import without_held_out

    examples = without_held_out(read_training_examples(data)) if hold_out else read_training_examples(data)
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{estimator}.part"
    try:
        with draft.open("wb") as stream:  # opened first: a folder that cannot be written should cost no wait
            save(resolve_name(f"posesearch.estimators.{estimator}.fitting:fit")(examples), stream)
        written = draft.replace(draft.with_suffix(".npz"))
    finally:
        draft.unlink(missing_ok=True)
    remark(f"Wrote {written}; to use it, set POSESEARCH_WEIGHTS to {folder.resolve()}")
