"""Detection rate and the percentage of correct parts (Eichner et al. 2012, section 8.5)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from posesearch.errors import Error
from posesearch.pose.boxes import iou, squares
from posesearch.pose.formats.annotations import is_coco, read_annotations, read_sticks
from posesearch.pose.poses import SEEN, Flags, Floats, Poses
from posesearch.pose.skeleton import PART, PARTS, STICK_ENDS, UPPER_BODY, points
from posesearch.pose.sticks import angles, head_and_shoulders, lengths

BUFFY_TEST = ("buffy_s5e2_sticks.txt", "buffy_s5e5_sticks.txt", "buffy_s5e6_sticks.txt")
DETECTION_IOU = 0.5  # of two heads and shoulders, as in PASCAL VOC
THRESHOLDS = np.arange(2, 11) / 20
HEAD, UPPER, FULL = PART["head"], list(range(UPPER_BODY)), list(range(len(PARTS)))
GROUPS = {
    group: [number for number, part in enumerate(PARTS) if group.removesuffix("s") in part]
    for group in ("torso", "head", "upper_arms", "lower_arms", "thighs", "shins")
}


def picture_sticks(poses: Poses) -> Floats:
    """Return the poses' (N, 10, 2, 2) sticks, with the limbs on the picture's left first."""
    return np.take_along_axis(poses.sticks, poses.picture_order[..., None, None], 1).astype(float)


def true_sticks(data: Iterable[Path]) -> dict[Path, Floats]:
    """Read each picture's (N, 10, 2, 2) annotated sticks in picture order, NaN where not annotated.

    A Buffy Stickmen folder stands for its test episodes. People whose torso is not annotated are left out.

    Raises:
        Error: A file cannot be read, or a folder holds no annotations.
    """
    truth: dict[Path, Floats] = {}
    for file in (file for path in data for file in _files(path)):
        if is_coco(file):
            truth |= {
                picture: _annotated_sticks(people) for picture, people in read_annotations(file).items()
            }
        else:
            legs = [(0, 0), (0, len(PARTS) - UPPER_BODY), (0, 0), (0, 0)]
            truth |= {p: np.pad(s, legs, constant_values=np.nan) for p, s in read_sticks(file).items()}
    truth = {picture: sticks[lengths(sticks[:, 0]) > 0] for picture, sticks in truth.items()}
    return {picture: sticks for picture, sticks in truth.items() if len(sticks)}


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    test = [file for name in BUFFY_TEST for file in (path / name, path / "data" / name) if file.is_file()]
    if test or (path / "keypoints.json").is_file():
        return test or [path / "keypoints.json"]
    raise Error(f"{path} is not a Buffy Stickmen folder; name a .csv, .json or *_sticks.txt file")


def _annotated_sticks(people: Poses) -> Floats:
    """Return COCO people's sticks in picture order, NaN where not annotated.

    COCO has no head stick: it counts as annotated where the nose and ears, which place it, are.
    """
    seen = people.points[..., 3] > SEEN
    marked = seen[:, STICK_ENDS].min(2)
    marked[:, HEAD] &= seen[:, points("left_ear", "right_ear")].all(1)
    marked = np.take_along_axis(marked, people.picture_order, 1)
    return np.where(marked[..., None, None], picture_sticks(people), np.nan)


def endpoint_errors(estimate: Floats, truth: Floats) -> Floats:
    """Return the errors of (..., 2, 2) sticks in pixels.

    An error is the larger of the mean endpoint offsets along and across the true stick.
    """
    to_start, to_end = np.moveaxis(np.linalg.norm(estimate[..., :1, :] - truth, axis=-1), -1, 0)
    estimate = np.where((to_end < to_start)[..., None, None], estimate[..., ::-1, :], estimate)
    # As complex numbers turned by the true stick's angle: the real part is along it, the other across.
    offsets = (estimate - truth) @ [1, 1j] * np.exp(-1j * angles(truth))[..., None]
    return np.maximum(np.abs(offsets.real).mean(-1), np.abs(offsets.imag).mean(-1))


def same_person(truth: Floats, found: Floats) -> Flags:
    """Return (N, M) flags for the annotated and the estimated people who overlap enough to match.

    The authors' window is compared or, for somebody headless or lying down, squares around the necks.
    """
    across, down = np.abs(truth[:, 0, 1] - truth[:, 0, 0]).T
    upright = (across < down) & np.isfinite(truth[:, HEAD]).all((1, 2))
    ours, theirs = (squares(sticks[:, 0, 0], lengths(sticks[:, 0]) * 1.2) for sticks in (found, truth))
    windows = iou(head_and_shoulders(truth)[:, None], head_and_shoulders(found))
    return np.where(upright[:, None], windows, iou(theirs[:, None], ours)) > DETECTION_IOU


def percent(flags: Flags) -> float:
    """Return the percentage of flags that are set, to one decimal; 0 if there are none."""
    return round(100 * float(flags.mean()), 1) if flags.size else 0.0


@dataclass(frozen=True)
class Comparison:
    """Annotated people, each beside the estimate that was matched to them.

    Attributes:
        truth: (N, 10, 2, 2) annotated sticks.
        estimate: (N, 10, 2, 2) estimated sticks; NaN for a person who was missed.
        people_per_picture: The mean number of estimates in a picture.
    """

    truth: Floats
    estimate: Floats
    people_per_picture: float

    @classmethod
    def of(cls, truth: Mapping[Path, Floats], found: Mapping[Path, Poses]) -> Self:
        """Give each annotated person the first estimate that overlaps them, as the authors do."""
        matched = []
        for picture, true in truth.items():
            sticks = picture_sticks(found[picture])
            # A last candidate of NaNs matches everybody, and so stands for a miss.
            candidates = np.concatenate([sticks, true[:1] * np.nan])
            same = np.column_stack([same_person(true, sticks), np.ones(len(true), bool)])
            matched.append(candidates[same.argmax(1)])
        people = sum(len(found[picture]) for picture in truth) / len(truth)
        return cls(np.concatenate(list(truth.values())), np.concatenate(matched), people)

    @property
    def detected(self) -> Flags:
        """(N,) flags for the people who have an estimate."""
        return np.isfinite(self.estimate[:, 0, 0, 0])

    @property
    def annotated(self) -> Flags:
        """(N, 10) flags for the parts that are annotated."""
        return np.isfinite(self.truth[..., 0, 0])

    @cached_property
    def errors(self) -> Floats:
        """(N, 10) endpoint error of each part, in pixels."""
        return endpoint_errors(self.estimate, self.truth)

    def correct(self, threshold: float) -> Flags:
        """Return (N, 10) flags by PCP: the error is below a share of that very stick's length."""
        return self.errors < threshold * lengths(self.truth)

    def correct_by_mean(self, sizes: Floats | float = 1.0) -> Flags:
        """Return (N, 10) flags by PCPm: the error is below half of the part's mean length.

        Lengths are in pixels, or in the people's (N, 1) `sizes`.
        """
        means = np.nansum(lengths(self.truth) / sizes, 0) / np.maximum(self.annotated.sum(0), 1)
        return self.errors / sizes < means / 2

    def share(self, correct: Flags, parts: list[int] = UPPER, among: Flags | None = None) -> float:
        """Return the percentage of annotated `parts` that are correct, by default among the detected."""
        people = self.detected if among is None else among
        return percent(correct[people][:, parts][self.annotated[people][:, parts]])

    def figures(self) -> dict[str, float]:
        """Return the detection rate and PCP of the upper body, and of any annotated legs, in percent."""
        half, by_mean = self.correct(0.5), self.correct_by_mean()
        figures = {
            "detected": percent(self.detected),
            "pcp50": self.share(half),
            "pcp20": self.share(self.correct(0.2)),
            "pcpm": self.share(by_mean),
            "total50": self.share(half, among=np.ones_like(self.detected)),
        }
        if self.annotated[:, UPPER_BODY:].any():
            figures |= {"full_body50": self.share(half, FULL), "full_body_pcpm": self.share(by_mean, FULL)}
        for group, parts in GROUPS.items():
            if self.annotated[:, parts].any():
                figures[f"{group}50"] = self.share(half, parts)
        return figures | {"people_per_picture": round(self.people_per_picture, 2)}

    def curve(self) -> dict[str, float]:
        """Return upper-body PCP at each threshold (figure 11)."""
        return {f"{threshold:.2f}": self.share(self.correct(threshold)) for threshold in THRESHOLDS}
