"""How well `limbs` ranks people from footage that it was neither trained nor tuned on.

python benchmarks/matching.py DATA [--estimator NAME]...

FLIC's six films, Buffy's five episodes and LSP's sports pictures are left out in turn. Each time the
descriptor is fitted again to the other data sets, the `SETTINGS` that do best on the other films are chosen,
and then both queries and results come from the part that was left out. docs/evaluation.md has the figures.
"""

from itertools import product
from unittest.mock import patch

import numpy as np
from annotated import Annotated, read_annotated
from fit_limbs import arguments, fit, limb_turns

from posesearch.evaluation.benchmark import evenly_spaced
from posesearch.pose.descriptors import limbs
from posesearch.pose.descriptors.limbs import Limbs
from posesearch.pose.named import load_pose
from posesearch.pose.poses import Poses
from posesearch.query.poses.coverage import whole_limbs
from posesearch.query.poses.probes import pose_probe
from posesearch.query.spec import POSE_THRESHOLD

SETTINGS = {"ANGLE_NOISE": (0.03, 0.05, 0.08), "NEAR_NAMED": ((0.55, 0.75), (0.65, 0.85), (0.75, 0.9))}
FILMS, LABELS = ("flic", "buffy"), ("hips", "rest", "folded")
QUERIES, QUERIES_A_LABEL = 300, 40
SAME_LIMB = np.radians(25)
FEWEST_MATCHES, MOST_MATCHES = 3, 0.02  # a number, and a share of everybody: the commonest poses are too easy


class Trial:
    """One data set's people, searched by one descriptor."""

    def __init__(self, people: Annotated, source: str) -> None:
        self._people = people = people[people.source == source]
        self._vectors = Limbs().describe(people.estimates)
        self._searchable = people.found & whole_limbs(people.estimates, None).any(1)
        arms, legs, _ = limb_turns(people.truth, people.truth)
        if source == "lsp":  # few whole bodies agree in all eight limbs, so there the mean counts
            gaps = np.sqrt(((arms**2).mean(3) + (legs**2).mean(4).min(3)) / 2)
        else:
            gaps = abs(arms).max(3)
        self._alike = (gaps.min(0) < SAME_LIMB) & (people.film[:, None] != people.film)

    def _scores(self, descriptor: Limbs, query: Poses) -> np.ndarray:
        probe = pose_probe(query, descriptor, None, True)
        return np.where(self._people.found, probe.unit(probe(self._vectors)[0]), -1)

    def _precision(self, scores: np.ndarray, right: np.ndarray, judged: np.ndarray) -> float:
        """Return the average precision. Somebody who was not found is never retrieved."""
        listed = judged & self._people.found
        hits = right[listed][np.argsort(-scores[listed], kind="stable")]
        return (np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].sum() / (right & judged).sum()

    def _by_example(self, descriptor: Limbs, row: int, right: np.ndarray, judged: np.ndarray) -> float:
        if not self._searchable[row]:
            return 0.0
        elsewhere = judged & (self._people.film != self._people.film[row])
        return self._precision(self._scores(descriptor, self._people.estimates[[row]]), right, elsewhere)

    def any_pose(self, descriptor: Limbs) -> float:
        """Return the mAP of queries of any pose, judged by the annotated joints."""
        alike, everybody = self._alike, np.ones(len(self._alike), bool)
        rows = np.flatnonzero((alike.sum(1) >= FEWEST_MATCHES) & (alike.mean(1) <= MOST_MATCHES))
        chosen = rows[evenly_spaced(len(rows), QUERIES)]
        return 100 * np.mean([self._by_example(descriptor, row, alike[row], everybody) for row in chosen])

    def labelled(self, descriptor: Limbs) -> float:
        """Return the mAP of photographed queries of the three labelled poses."""
        means = []
        for label in LABELS:
            right, judged = self._people.label == label, self._people.label != f"{label}?"
            rows = np.flatnonzero(right)[evenly_spaced(right.sum(), QUERIES_A_LABEL)]
            means.append(np.mean([self._by_example(descriptor, row, right, judged) for row in rows]))
        return 100 * np.mean(means)

    def named(self, descriptor: Limbs, label: str) -> str:
        """Return a named pose's AP, and its precision and recall at the threshold for counting."""
        right, judged = self._people.label == label, self._people.label != f"{label}?"
        scores = self._scores(descriptor, load_pose(label).pose)
        counted = judged & (scores >= POSE_THRESHOLD)
        figures = self._precision(scores, right, judged), right[counted].mean(), counted[right].mean()
        return "AP {:.1%}, precision {:.0%}, recall {:.0%}".format(*figures)


def tuned(descriptor: Limbs, trials: list[Trial]) -> dict[str, object]:
    """Return the combination of `SETTINGS` with the best sum of both kinds of mAP."""

    def merit(settings: dict[str, object]) -> float:
        with patch.multiple(limbs, **settings):
            return sum(trial.any_pose(descriptor) + trial.labelled(descriptor) for trial in trials)

    return max(
        (dict(zip(SETTINGS, values, strict=True)) for values in product(*SETTINGS.values())), key=merit
    )


def main() -> None:
    args = arguments(__doc__).parse_args()
    everybody = {name: read_annotated(args.data, name, args.cache) for name in args.estimator or ["neural"]}
    trials = {
        name: {source: Trial(people, source) for source in (*FILMS, "lsp")}
        for name, people in everybody.items()
    }
    for left_out in (*FILMS, "lsp"):
        descriptor = Limbs(fit([people[people.source != left_out] for people in everybody.values()]))
        settings = tuned(
            descriptor, [own[film] for own in trials.values() for film in FILMS if film != left_out]
        )
        print(f"Without {left_out}: {settings}")
        with patch.multiple(limbs, **settings):
            for name, own in trials.items():
                print(f"  {name}: any pose {own[left_out].any_pose(descriptor):.1f}")
                if left_out in FILMS:
                    print(f"    labelled poses {own[left_out].labelled(descriptor):.1f}")
                    for label in LABELS:
                        print(f"    --pose {label}: {own[left_out].named(descriptor, label)}", flush=True)


if __name__ == "__main__":
    main()
