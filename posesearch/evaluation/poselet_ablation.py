"""What each component of the poselet estimator adds, for the upper body and for all ten parts."""

from collections import defaultdict
from collections.abc import Iterable

from posesearch.errors import Error
from posesearch.estimators.pictorial import PictorialEstimator, Posterior
from posesearch.estimators.pictorial.parser import FeatureMaps
from posesearch.estimators.poselet import PoseletEstimator, Settings
from posesearch.estimators.poselet.legs import body_window
from posesearch.estimators.poselet.parser import ConditionedParser, conditioned_marginals
from posesearch.evaluation.experiments import ExperimentOptions, Results
from posesearch.evaluation.pcp import FULL, HEAD
from posesearch.evaluation.pictorial_ablation import ablation_results, annotated_pictures, detected_people
from posesearch.media import Image
from posesearch.pose.poses import Floats

STEPS = {
    "none of the four": Settings(pairwise=False, unary=False, rotation=False, specialists=False),
    "+ predicted pairwise terms": Settings(unary=False, rotation=False, specialists=False),
    "+ predicted unary terms": Settings(rotation=False, specialists=False),
    "+ rotation-dependent detectors": Settings(specialists=False),
    "+ head and torso detectors (as shipped)": Settings(),
    "as shipped, without pairwise": Settings(pairwise=False),
    "as shipped, without unary": Settings(unary=False),
    "as shipped, without rotation": Settings(rotation=False),
}
NONE_AND_ALL = {"none of the four": STEPS["none of the four"], "as shipped": Settings()}


def upper_body(options: ExperimentOptions) -> Results:
    """Measure the upper-body model's PCP with each of `STEPS`."""
    return _ablation(
        PoseletEstimator().parsers["upper"], detected_people(options, PictorialEstimator()), STEPS
    )


def full_body(options: ExperimentOptions) -> Results:
    """Measure the full-body model on the half of the people that `fit --hold-out` leaves out.

    Each person's rough position and scale are given.

    Raises:
        Error: The weights have no full-body model, or nobody has annotated legs.
    """
    parsers = PoseletEstimator().parsers
    if "full" not in parsers:
        raise Error("these poselet weights know no legs; fit them on keypoints that include knees and ankles")
    marked = annotated_pictures(options, [part for part in FULL if part != HEAD])
    people = [(image, sticks, body_window(sticks)) for image, truth in marked for sticks in truth]
    return _ablation(parsers["full"], people[(len(people) + 1) // 2 :] or people, NONE_AND_ALL)


def _ablation(
    parser: ConditionedParser, people: Iterable[tuple[Image, Floats, Floats]], steps: dict[str, Settings]
) -> Results:
    truth, found = [], defaultdict(list)
    for image, sticks, window in people:
        truth.append(sticks)
        feature_maps = FeatureMaps(parser.body.area.crop(image, window), parser.body)
        appearances = [
            parser.appearance(feature_maps, Settings(rotation=rotation)) for rotation in (False, True)
        ]
        for name, settings in steps.items():
            marginals = conditioned_marginals(
                appearances[settings.rotation], parser.condition(feature_maps, settings)
            )
            found[name].append(Posterior(parser.body, window, marginals).pose().sticks[0])
    return ablation_results(truth, found)
