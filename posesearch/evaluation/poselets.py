"""What each component of the poselet estimator adds, for the upper body and for all ten parts."""

from collections import defaultdict
from collections.abc import Iterable

from posesearch.errors import Error
from posesearch.estimators.pictorial import PictorialEstimator, Posterior
from posesearch.estimators.pictorial.parser import Evidence
from posesearch.estimators.poselet import PoseletEstimator, Settings
from posesearch.estimators.poselet.legs import body_window
from posesearch.estimators.poselet.parser import ConditionedParser, conditioned_marginals
from posesearch.evaluation.experiments import Findings, Setup
from posesearch.evaluation.parsing import annotated_pictures, compared, detected_people
from posesearch.evaluation.pcp import FULL, HEAD
from posesearch.media import Image
from posesearch.pose.poses import Floats

STEPS = {
    "none of the four": Settings(False, False, False, False),
    "+ predicted pairwise terms": Settings(True, False, False, False),
    "+ predicted unary terms": Settings(True, True, False, False),
    "+ rotation-dependent detectors": Settings(True, True, True, False),
    "+ head and torso detectors (as shipped)": Settings(),
    "as shipped, without pairwise": Settings(pairwise=False),
    "as shipped, without unary": Settings(unary=False),
    "as shipped, without rotation": Settings(rotation=False),
}
NONE_AND_ALL = {"none of the four": STEPS["none of the four"], "as shipped": Settings()}


def upper_body(setup: Setup) -> Findings:
    return _ablation(PoseletEstimator().parsers["upper"], detected_people(setup, PictorialEstimator()), STEPS)


def full_body(setup: Setup) -> Findings:
    """On the half of the people that `fit --hold-out` leaves out, given their rough place and scale."""
    parsers = PoseletEstimator().parsers
    if "full" not in parsers:
        raise Error("these poselet weights know no legs; fit them on keypoints that include knees and ankles")
    marked = annotated_pictures(setup, [part for part in FULL if part != HEAD])
    people = [(image, sticks, body_window(sticks)) for image, truth in marked for sticks in truth]
    return _ablation(parsers["full"], people[(len(people) + 1) // 2 :] or people, NONE_AND_ALL)


def _ablation(
    parser: ConditionedParser, people: Iterable[tuple[Image, Floats, Floats]], steps: dict[str, Settings]
) -> Findings:
    truth, found = [], defaultdict(list)
    for image, sticks, window in people:
        truth.append(sticks)
        evidence = Evidence(parser.body.stage.canvas(image, window), parser.body)
        appearances = [parser.appearance(evidence, Settings(rotation=rotation)) for rotation in (False, True)]
        for name, settings in steps.items():
            marginals = conditioned_marginals(
                appearances[settings.rotation], parser.condition(evidence, settings)
            )
            found[name].append(Posterior(parser.body, window, marginals).pose().sticks[0])
    return compared(truth, found)
