"""Choose the weights of the motion features on labelled clips, and measure them on people who were left out.

    python benchmarks/fit_motion.py FOLDER CLIPS... [--estimator NAME]...

Each CLIPS folder has a `clips.csv` with the columns file, label and group (who performs). Their libraries
are kept in FOLDER. The tables that are printed last go into posesearch/query/motion/weights.py.

Every clip is aligned with every other, with all features counting the same. Along those paths a score is
linear in the weights, which are fitted so that each clip ranks other people's clips of its label first.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize

from posesearch import Error, Library, SearchOptions
from posesearch.query.motion.dtw import partial_paths
from posesearch.query.motion.features import FEATURE_OF_TERM, FEATURES, TERM_OF_DIMENSION, MotionFeatures
from posesearch.query.motion.movement import Movement
from posesearch.query.motion.resampling import Samples, resample
from posesearch.query.motion.template import Template
from posesearch.query.motion.weights import BODY_WEIGHTS, LAYOUT_WEIGHTS
from posesearch.query.pairs.geometry import layout_features
from posesearch.query.pairs.pairing import NOBODY

FOLDS = 4  # each leaves out a quarter of the groups of every set
SHRINKAGE = 0.01  # how strongly the logarithms of the weights are pulled towards their mean
# This tells a waving hand from one that is held still, which clips that all move cannot teach.
FIXED = {("swing", "lower_arm"): 1.3}
EQUAL = dict.fromkeys(BODY_WEIGHTS, 1.0), dict.fromkeys(LAYOUT_WEIGHTS, 0.06)
Weights = tuple[dict, dict]


@dataclass
class Clips:
    """One labelled set, as one estimator sees it. The arrays have a row for each clip."""

    name: str
    labels: np.ndarray
    groups: np.ndarray
    files: np.ndarray
    movements: list[Movement | None]
    samples: Samples

    @property
    def folds(self) -> np.ndarray:
        return np.unique(self.groups, return_inverse=True)[1] % FOLDS


def read_clips(data: Path, estimator: str, folder: Path) -> Clips:
    with (data / "clips.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    name, paths = f"{data.name}-{Path(estimator).name}", [(data / row["file"]).resolve() for row in rows]
    with Library(folder / f"{name}.db", estimator=estimator) as library:
        library.index(paths)
        catalog, movements = library.catalog, []
        for path in paths:
            try:
                movements.append(library.movement(path))
            except Error:  # nobody was found, which counts as a query that finds nothing
                movements.append(None)
        files = np.array([catalog.stored(path).id for path in paths])
        samples = resample(catalog.tracks.load(catalog.tracks.sizes()[:, 0]))
    labels, groups = (np.array([row[column] for row in rows]) for column in ("label", "group"))
    return Clips(name, labels, groups, files, movements, samples)


def template_of(movement: Movement, weights: Weights) -> Template:
    return Template(movement.samples, movement.rows, SearchOptions(), None, *weights)


def mean_ap(clips: Clips, weights_by_fold: list[Weights]) -> float:
    """Each clip is searched for with its fold's weights, and is to find its label among other groups."""
    precisions = np.zeros(len(clips.files))
    for number, (movement, fold) in enumerate(zip(clips.movements, clips.folds, strict=True)):
        if movement:
            matches = template_of(movement, weights_by_fold[fold]).matches(clips.samples, everybody=True)
            scores = np.array(
                [matches["score"][matches["file"] == file].max(initial=0) for file in clips.files]
            )
            ranking = np.argsort(-scores, kind="stable")
            right = (
                clips.labels[ranking[clips.groups[ranking] != clips.groups[number]]] == clips.labels[number]
            )
            precisions[number] = (np.cumsum(right) / np.arange(1, len(right) + 1))[right].mean()
    return 100 * np.mean([precisions[clips.labels == label].mean() for label in np.unique(clips.labels)])


def best_paths(
    paths: np.ndarray, files: np.ndarray, runs: np.ndarray, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Trace (T, assignments, N) partial paths back, for each wanted file's assignment and samples."""
    ends = np.array([np.where(files == file, paths[-1].min(0), 2**62).argmin() for file in wanted])
    ways, columns = paths[-1][:, ends].argmin(0), [ends]
    for table in paths[-2::-1]:
        before = np.maximum(columns[-1] - np.array([[1], [0], [2]]), 0)
        costs = np.where(runs[before] == runs[ends], table[ways, before], 2**62)
        columns.append(before[costs.argmin(0), np.arange(len(ends))])
    return ways, np.array(columns[::-1]).T


def contributions(clips: Clips) -> np.ndarray:
    """(query, clip, weight) how much each feature adds to a score, where all count the same."""
    samples, vectors = clips.samples, MotionFeatures(clips.samples).vectors().T
    by_feature = np.eye(len(FEATURES))[FEATURE_OF_TERM[TERM_OF_DIMENSION]]
    table = np.zeros((len(clips.files), len(clips.files), len(FEATURES) + len(LAYOUT_WEIGHTS)))
    for movement, row in zip(clips.movements, table, strict=True):
        if not movement:
            continue
        template = template_of(movement, EQUAL)
        pairs, times = template.pairs_in(samples, everybody=True), np.arange(template.length)
        files, runs = samples.field("file")[pairs.one], np.cumsum(pairs.starts_run)
        paths = partial_paths(template.mismatches(samples, pairs), template.weights, pairs.starts_run)
        ways, columns = best_paths(np.array(list(paths)), files, runs, clips.files)
        mirrored, swapped = np.array(template.assignments, int)[ways].T[..., None]
        for rows, role in ((pairs.one[columns], swapped), (pairs.other[columns], 1 - swapped))[
            : template.people
        ]:
            products = template.probes[times, mirrored, role] * vectors[rows][:, :, None]
            better = np.take_along_axis(products, products.sum(3, keepdims=True).argmax(2, keepdims=True), 2)[
                :, :, 0
            ]
            row[:, : len(FEATURES)] += (
                np.einsum("ctd,ct->cd", better, template.weights * (rows != NOBODY)) @ by_feature
            )
        if template.people == 2:
            groups = layout_features(samples.poses, pairs.one[columns.ravel()], pairs.other[columns.ravel()])
            probes = template.layout_probes[times, ways[:, None]]
            products = probes * np.concatenate(list(groups.values())).T.reshape(probes.shape)
            by_group = np.eye(len(groups)).repeat([len(each) for each in groups.values()], 0)
            row[:, len(FEATURES) :] = np.einsum("ctd,t->cd", products, template.weights) @ by_group
        row[~np.isin(clips.files, files)] = 0
    return table


def ranking_loss(scores: np.ndarray, right: np.ndarray, wrong: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean cross-entropy of each right clip against all wrong ones, and its gradient by the scores."""
    scores = scores - np.where(right | wrong, scores, -np.inf).max(1, keepdims=True)
    odds = np.exp(np.minimum(scores, 0))
    totals = odds + (odds * wrong).sum(1, keepdims=True) + 1e-30
    shares = right / np.maximum(right.sum(1, keepdims=True), 1) / len(scores)
    gradient = shares * (odds / totals - 1) + odds * wrong * (shares / totals).sum(1, keepdims=True)
    return (shares * (np.log(totals) - scores)).sum(), gradient


def fit(sets: list[Clips], tables: list[np.ndarray], without_fold: int | None = None) -> Weights:
    """The weights that rank best. The clips of one fold may be left out, as queries and as results."""
    tasks = []
    for clips, table in zip(sets, tables, strict=True):
        kept = np.flatnonzero(clips.folds != without_fold)
        same_label, same_group = (each[kept, None] == each[kept] for each in (clips.labels, clips.groups))
        tasks.append((table[kept][:, kept], same_label & ~same_group, ~same_label & ~same_group))

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        factors, spread = np.exp(logs), logs - logs.mean()
        loss, gradient = SHRINKAGE * spread @ spread, 2 * SHRINKAGE * spread
        for table, right, wrong in tasks:
            own, by_score = ranking_loss(table @ factors, right, wrong)
            loss += own / len(tasks)
            gradient += factors * np.tensordot(by_score, table, 2) / len(tasks)
        return loss, gradient

    factors = np.exp(minimize(objective, np.full(tables[0].shape[2], 3.0), jac=True, method="L-BFGS-B").x)
    body, layout = factors[: len(FEATURES)], factors[len(FEATURES) :]
    # A pair's own clip scores 1, which tells how the new weights divide a score between bodies and layout.
    own = np.concatenate([table.diagonal().T for table in tables])
    own = own[own[:, len(FEATURES) :].any(1)] @ factors
    layout = layout * np.array(list(EQUAL[1].values())) / (own.mean() if len(own) else body.mean())
    return (
        dict(zip(FEATURES, (body / body.mean()).round(1).clip(0.1).tolist(), strict=True)) | FIXED,
        dict(zip(LAYOUT_WEIGHTS, layout.round(2).clip(0.01).tolist(), strict=True)),
    )


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.argument("clips", nargs=-1, required=True, type=Path)
@click.option("--estimator", "estimators", multiple=True, default=["neural"], show_default=True)
def main(folder: Path, clips: list[Path], estimators: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sets = [read_clips(data, estimator, folder) for estimator in estimators for data in clips]
    tables = [contributions(each) for each in sets]
    fitted, by_fold = fit(sets, tables), [fit(sets, tables, fold) for fold in range(FOLDS)]
    click.echo(f"{'mean AP':24} people left out  fitted to all")
    for each in sets:
        click.echo(f"{each.name:24} {mean_ap(each, by_fold):15.1f} {mean_ap(each, [fitted] * FOLDS):14.1f}")
    click.echo(f"BODY_WEIGHTS = {fitted[0]}\nLAYOUT_WEIGHTS = {fitted[1]}")


if __name__ == "__main__":
    main()
