"""The geometry of a match cut: a transform for each clip that keeps the body in one place and size.

Each clip is first described from the body's point of view, with the neck as the origin and the torso as
the unit of length. One place and size on the canvas is then chosen for all of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posesearch.media.reframing import Reframing, Size, fit_scale
from posesearch.pose.poses import SEEN, Floats, Ints, Poses
from posesearch.pose.skeleton import PART, PARTS, UPPER_BODY

MAX_ZOOM = 4.0  # times the size at which the whole picture fits the canvas

# Estimates tremble, and following them would shake the picture. These are a Gaussian's widths in seconds.
NECK_SMOOTHING, TORSO_SMOOTHING = 0.06, 0.15
MAX_TREMBLE = 0.012  # torso lengths up to which a change is smoothed away
MAX_DRIFT = 0.015  # torso lengths by which neck or pelvis may stray before a keyframe is added
# To be rid of a thin black edge, one clip may be moved by this share of the width, and grow by this factor.
MAX_NUDGE, MAX_GROWTH = 0.005, 1.015

# What a clip's faults cost when the place is chosen. Black edges of any width cost 1.
BLACK_AREA_COST = 2.0  # for the share of the canvas that is black
CROP_COSTS = {  # for the share that is cut off from a box: around these parts, with this margin in torsos
    ((PART["head"],), 0.05): 4.0,
    (tuple(range(UPPER_BODY)), 0.0): 2.0,
    (tuple(range(UPPER_BODY)), 0.3): 0.5,  # which takes in hair and hands
    (tuple(range(len(PARTS))), 0.2): 0.3,
}
TOO_SMALL_COST = 4.0  # for a body that `MAX_ZOOM` leaves smaller than the others
ZOOM_COST = 0.15  # for the logarithm of the zoom
MOVE_COST = 0.05  # for the distance, in canvases, from where the neck was
MAX_SAMPLE = 200  # clips by which the place is chosen
GRID, GRID_ROUNDS = 25, 3  # places tried along each axis, and how often that grid is narrowed


@dataclass(frozen=True)
class Subject:
    """The person or people on whom one clip of a match cut is aligned.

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
    bodies: Floats  # a box for each of `CROP_COSTS`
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
        exact = _reframing(subject, view, own_torso, neck, canvas)
        grown = _reframing(
            subject, view, min(own_torso * MAX_GROWTH, MAX_ZOOM / view.scales.max()), neck, canvas
        )
        nudged = (_nudged(each, subject.size, canvas) for each in (exact, grown))
        reframings.append(
            next((each for each in nudged if not has_black_edges(each, subject.size, canvas)), exact)
        )
    return reframings


def _reframing(subject: Subject, view: _BodyView, torso: float, neck: Floats, canvas: Size) -> Reframing:
    offsets = neck - 0.5 + torso * view.centres / canvas
    return Reframing(view.times, torso * view.scales, offsets, subject.flipped)


def _overhang(reframing: Reframing, size: Size, canvas: Size) -> Floats:
    """Return (K, 2) how far the picture may lie from the centre and still cover the canvas, as offsets."""
    return (reframing.zooms[:, None] * fit_scale(size, canvas) * size / canvas - 1) / 2


def _nudged(reframing: Reframing, size: Size, canvas: Size) -> Reframing:
    """Return a transform moved towards covering the canvas, by at most `MAX_NUDGE`."""
    overhang, most = _overhang(reframing, size, canvas).clip(0), MAX_NUDGE * canvas[0] / np.array(canvas)
    moves = reframing.offsets.clip(-overhang, overhang) - reframing.offsets
    return replace(reframing, offsets=reframing.offsets + moves.clip(-most, most))


def has_black_edges(reframing: Reframing, size: Size, canvas: Size) -> bool:
    """Return whether a picture of some size, so transformed, ever leaves a pixel of the canvas uncovered."""
    return bool(((np.abs(reframing.offsets) - _overhang(reframing, size, canvas)) * canvas > 0.5).any())


def is_at_limit(reframing: Reframing) -> bool:
    """Return whether a clip is enlarged as far as is allowed."""
    return bool(reframing.zooms.max() >= MAX_ZOOM - 1e-9)


def _body_view(subject: Subject, canvas: Size) -> _BodyView:
    fit, half = fit_scale(subject.size, canvas), np.divide(subject.size, 2)
    track, people = subject.track, subject.people
    if subject.flipped:
        track, people = track.mirrored(subject.size[0]), people.mirrored(subject.size[0])
    lengths = track.torso_length[:, None]
    necks = _smoothed(subject.times, track.at("neck"), NECK_SMOOTHING, MAX_TREMBLE * lengths)
    torsos = _smoothed(subject.times, lengths, TORSO_SMOOTHING, MAX_TREMBLE * lengths)[:, 0]
    keys = _keyframes(subject.times, necks, torsos, subject.steady)
    if np.ptp(np.column_stack([necks, torsos]), axis=0).max() < 2 * MAX_DRIFT * torsos.min():
        keys, necks, torsos = keys[:1], necks.mean(0, keepdims=True), torsos.mean(keepdims=True)
    necks, torsos = necks[keys], torsos[keys, None]
    picture = np.array([(-necks / torsos).max(0), ((2 * half - necks) / torsos).min(0)])

    def box(parts: tuple[int, ...], margin: float) -> Floats:
        ends = people.sticks[:, parts][people.visibility[:, parts] >= SEEN].reshape(-1, 2)
        ends = (np.vstack([ends, people.at("neck")]) - people.at("neck")[0]) / people.torso_length[0]
        return np.array([ends.min(0) - margin, ends.max(0) + margin]).clip(*picture)

    return _BodyView(
        subject.times[keys],
        1 / (fit * torsos[:, 0]),
        (half - necks) / torsos,
        picture,
        np.array([box(*kind) for kind in CROP_COSTS]),
        0.5 + fit * (necks.mean(0) - half) / canvas,
    )


def _smoothed(times: Floats, values: Floats, seconds: float, most: Floats) -> Floats:
    """Return (F, D) values without their tremble, each changed by at most `most`.

    The first and last, which meet other clips, are kept.
    """
    if len(times) < 3:
        return values.astype(float)
    width = seconds / np.median(np.diff(times))
    reach = int(3 * width) + 1
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    padded = np.pad(values, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    smooth = sliding_window_view(padded, len(weights), axis=0) @ (weights / weights.sum())
    return smooth.clip(values - most, values + most)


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
    pictures, bodies, necks = (
        np.array([getattr(view, name) for view in views]) for name in ("picture", "bodies", "neck")
    )

    def costs(torso: float, places: Floats) -> Floats:
        """Return (G, G) costs over G places across and G down, working out each axis alone."""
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
            + sum(cost * cut_off(bodies[:, row]) for row, cost in enumerate(CROP_COSTS.values()))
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
