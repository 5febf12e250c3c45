"""The geometry of a match cut: a transform for each clip that keeps the body in one place and size.

Each clip is first described from the body's point of view, with the neck as the origin and the torso as
the unit of length. One place and size on the canvas is then chosen for all of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from posesearch.media.reframing import Reframing, Size, fit_scale
from posesearch.pose.poses import SEEN, Floats, Ints, Poses
from posesearch.pose.skeleton import UPPER_BODY

MAX_ZOOM = 4.0  # times the size at which the whole picture fits the canvas

# Estimates tremble, and following them would shake the picture. These are a Gaussian's widths in seconds.
NECK_SMOOTHING, TORSO_SMOOTHING = 0.1, 0.6
MAX_DRIFT = 0.015  # torso lengths by which neck or pelvis may stray before a keyframe is added
POSE_MARGIN = 0.12  # torso lengths about the joints, which take in hair and hands

# What a clip's faults cost when the place is chosen. Black edges of any width cost 1.
BLACK_AREA_COST = 2.0  # for the share of the canvas that is black
CROPPED_POSE_COST = 4.0  # for the share of the head, torso and arms that is cut off
CROPPED_LEGS_COST = 0.3  # the same, for the whole body
TOO_SMALL_COST = 4.0  # for a body that `MAX_ZOOM` leaves smaller than the others
ZOOM_COST = 0.15  # for the logarithm of the zoom
MOVE_COST = 0.05  # for the distance, in canvases, from where the neck was
MAX_SAMPLE = 200  # clips by which the place is chosen
GRID, GRID_ROUNDS = 25, 3  # places tried along each axis, and how often that grid is narrowed


@dataclass(frozen=True)
class Subject:
    """Whom one clip is aligned on.

    Attributes:
        size: The source's width and height, in which pixels the poses are.
        people: Everybody who should stay in view, at the best frame. The first is aligned.
        times: (F,) of the clip's frames in which the first was seen.
        track: Their pose in each of those frames.
        flipped: Whether to show the mirror image.
        steady: Whether the body's own movement must stay visible, so that it is only pinned at the two cuts.
    """

    size: Size
    people: Poses
    times: Floats
    track: Poses
    flipped: bool = False
    steady: bool = False


@dataclass(frozen=True)
class _BodyView:
    """A clip in torso lengths from the neck. Boxes are (2, 2): the top left corner, then the bottom right."""

    times: Floats  # (K,) of the keyframes
    scales: Floats  # (K,) the zoom at which the torso is one canvas pixel long
    centres: Floats  # (K, 2) of the picture
    picture: Floats  # the box that the picture covers at every keyframe
    upper_body: Floats
    whole_body: Floats
    neck: Floats  # (2,) where it lies on the canvas without any transform, as shares of the canvas


def align(subjects: Sequence[Subject], canvas: Size) -> list[Reframing]:
    """Return a transform for each clip, so that all necks lie in one place and all torsos have one length.

    The place and length are those that leave the fewest clips with black edges, without cutting off the
    pose. No clip is enlarged beyond `MAX_ZOOM`: a body that would need more stays smaller than the others.
    """
    views = [_body_view(subject, canvas) for subject in subjects]
    torso, neck = _best_placement(views[:: -(-len(views) // MAX_SAMPLE)], np.array(canvas))
    reframings = []
    for subject, view in zip(subjects, views, strict=True):
        own_torso = min(torso, MAX_ZOOM / view.scales.max())
        offsets = neck - 0.5 + own_torso * view.centres / canvas
        reframings.append(Reframing(view.times, own_torso * view.scales, offsets, subject.flipped))
    return reframings


def has_black_edges(reframing: Reframing, size: Size, canvas: Size) -> bool:
    """Return whether a picture of some size, so transformed, ever leaves a pixel of the canvas uncovered."""
    extents = reframing.zooms[:, None] * fit_scale(size, canvas) * size
    return bool((extents / 2 - np.abs(reframing.offsets) * canvas < np.divide(canvas, 2) - 0.5).any())


def is_at_limit(reframing: Reframing) -> bool:
    """Return whether a clip is enlarged as far as is allowed."""
    return bool(reframing.zooms.max() >= MAX_ZOOM - 1e-9)


def _body_view(subject: Subject, canvas: Size) -> _BodyView:
    fit, half = fit_scale(subject.size, canvas), np.divide(subject.size, 2)
    track, people = subject.track, subject.people
    if subject.flipped:
        track, people = track.mirrored(subject.size[0]), people.mirrored(subject.size[0])
    necks = _smoothed(subject.times, track.at("neck"), NECK_SMOOTHING)
    torsos = np.exp(_smoothed(subject.times, np.log(track.torso_length)[:, None], TORSO_SMOOTHING))[:, 0]
    keys = _keyframes(subject.times, necks, torsos, subject.steady)
    if np.ptp(np.column_stack([necks, torsos]), axis=0).max() < 2 * MAX_DRIFT * torsos.min():
        keys, necks, torsos = keys[:1], necks.mean(0, keepdims=True), torsos.mean(keepdims=True)
    necks, torsos = necks[keys], torsos[keys, None]
    picture = np.array([(-necks / torsos).max(0), ((2 * half - necks) / torsos).min(0)])

    def box(parts: int) -> Floats:
        ends = people.sticks[:, :parts][people.visibility[:, :parts] >= SEEN].reshape(-1, 2)
        ends = (np.vstack([ends, people.at("neck")]) - people.at("neck")[0]) / people.torso_length[0]
        return np.array([ends.min(0) - POSE_MARGIN, ends.max(0) + POSE_MARGIN]).clip(*picture)

    return _BodyView(
        subject.times[keys],
        1 / (fit * torsos[:, 0]),
        (half - necks) / torsos,
        picture,
        box(UPPER_BODY),
        box(people.sticks.shape[1]),
        0.5 + fit * (necks.mean(0) - half) / canvas,
    )


def _smoothed(times: Floats, values: Floats, seconds: float) -> Floats:
    """Return (F, D) values without their tremble. A steady drift is kept, at the two ends too."""
    if len(times) < 3:
        return values.astype(float)
    from scipy.ndimage import gaussian_filter1d

    since = (times - times.mean())[:, None]
    drift = since * (since * values).sum(0) / (since**2).sum()
    frames = seconds / np.median(np.diff(times))
    return drift + gaussian_filter1d(values - drift, frames, axis=0, mode="reflect")


def _keyframes(times: Floats, necks: Floats, torsos: Floats, ends_only: bool) -> Ints:
    """Return the fewest frames between which a linear change keeps the body within `MAX_DRIFT`.

    This is the Douglas-Peucker algorithm: the frame that strays most splits its span in two.
    """
    scales = 1 / torsos
    shifts = necks * scales[:, None]
    keys = {0, len(times) - 1}
    spans = [] if ends_only else [(0, len(times) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first < 2:
            continue
        rows = np.arange(first, last + 1)
        shares = (times[rows] - times[first]) / (times[last] - times[first])
        scale = scales[first] + shares * (scales[last] - scales[first])
        shift = shifts[first] + shares[:, None] * (shifts[last] - shifts[first])
        neck_error = np.linalg.norm(necks[rows] * scale[:, None] - shift, axis=1)
        errors = np.maximum(neck_error, np.abs(torsos[rows] * scale - 1))
        if errors.max() > MAX_DRIFT:
            worst = int(rows[errors.argmax()])
            keys.add(worst)
            spans += [(first, worst), (worst, last)]
    return np.array(sorted(keys))


def _best_placement(views: Sequence[_BodyView], canvas: Ints) -> tuple[float, Floats]:
    """Return the cheapest torso length in canvas pixels, and the neck's place as shares of the canvas."""
    scales = np.array([view.scales.max() for view in views])
    pictures, uppers, wholes, necks = (
        np.array([getattr(view, name) for view in views])
        for name in ("picture", "upper_body", "whole_body", "neck")
    )

    def costs(torso: float, places: Floats) -> Floats:
        """(G, G) over G places across and G down. Each axis is worked out alone, in (G, N, 2) arrays."""
        own_torsos = np.minimum(torso, MAX_ZOOM / scales)
        extents = canvas / own_torsos[:, None]
        low = -places[:, None] * extents

        def overlap(boxes: Floats) -> Floats:
            return (np.minimum(low + extents, boxes[:, 1]) - np.maximum(low, boxes[:, 0])).clip(0)

        def cut_off(boxes: Floats) -> Floats:
            return 1 - overlap(boxes) / np.maximum(boxes[:, 1] - boxes[:, 0], 1e-6)

        black = 1 - overlap(pictures) / extents
        each_axis = (
            BLACK_AREA_COST * black
            + CROPPED_POSE_COST * cut_off(uppers)
            + CROPPED_LEGS_COST * cut_off(wholes)
            + MOVE_COST * np.abs(places[:, None] - necks)
        ).mean(1)
        covered = (black * canvas < 0.25).astype(float)
        with_edges = 1 - covered[..., 0] @ covered[..., 1].T / len(views)
        too_small = (own_torsos < torso) * (1 + np.log(torso / own_torsos))
        size = (TOO_SMALL_COST * too_small + ZOOM_COST * np.abs(np.log(own_torsos * scales))).mean()
        return each_axis[:, 0, None] + each_axis[:, 1] + with_edges + size

    # The search is over the torso's logarithm, x and y. Its grid shrinks about the best so far.
    lowest, highest = np.log(0.5 / scales.max()), np.log(MAX_ZOOM / scales.min())
    best, reach = np.array([(lowest + highest) / 2, 0.5, 0.5]), np.array([(highest - lowest) / 2, 0.48, 0.48])
    for _ in range(GRID_ROUNDS):
        sizes = best[0] + reach[0] * np.linspace(-1, 1, 4 * GRID + 1)
        places = best[1:] + reach[1:] * np.linspace(-1, 1, GRID)[:, None]
        table = np.array([costs(np.exp(size), places) for size in sizes])
        size, across, down = np.unravel_index(table.argmin(), table.shape)
        best, reach = np.array([sizes[size], places[across, 0], places[down, 1]]), reach / 6
    return float(np.exp(best[0])), best[1:]
