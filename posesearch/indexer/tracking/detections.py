"""What the analysis of a shot's frames hands on to the building of its tracks."""

from dataclasses import dataclass, field

from posesearch.pose.poses import Poses


@dataclass(frozen=True)
class Detection:
    """One person in one analysed frame.

    Attributes:
        pose: Their pose, in displayed pixels.
        estimated: Whether it was estimated in this very frame, or else carried over from another.
        holds: Whether a pose that was carried over is still right. If not, it only serves to link the track.
        tracklet: The number, from 1, that all detections share which were followed one from another.
        in_between: More poses, by frame number, of a fast movement that led to this one.
    """

    pose: Poses
    estimated: bool = True
    holds: bool = True
    tracklet: int = 0
    in_between: dict[int, Poses] = field(default_factory=dict)


@dataclass
class AnalysedFrame:
    """Everybody in one of the frames that are analysed. `number` counts all the frames of its shot."""

    number: int
    detections: list[Detection] = field(default_factory=list)

    @property
    def poses(self) -> Poses:
        """The detections' poses."""
        return Poses.join([detection.pose for detection in self.detections])
