"""The cut: which frames of which files an edit shows, and how. Films and timelines share this one plan."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

import numpy as np

from posesearch.errors import Error
from posesearch.export import alignment
from posesearch.export.job import ExportJob
from posesearch.media import TIME_TOLERANCE
from posesearch.media.joining import Segment, canvas_size, usual_rate
from posesearch.media.reframing import Size
from posesearch.media.sources import Source, read_source
from posesearch.pose.poses import Poses, same_body
from posesearch.query.results import Hit, printable

PICTURE_SECONDS = 2.0  # for which a picture is shown, unless a hold is given
MAX_NAMED = 8  # hits whose ranks a remark lists


@dataclass(frozen=True)
class Clip:
    """One hit's part of a cut. Its frames are numbered from its file's first, at whatever rate is asked."""

    rank: int
    hit: Hit
    segment: Segment

    @property
    def source(self) -> Source:
        """The facts of its file."""
        return self.segment.source

    @property
    def name(self) -> str:
        """Its file's name, as any format can hold it."""
        return printable(self.segment.path.name)

    @property
    def label(self) -> str:
        """Its rank and score, for a marker or a comment."""
        return f"hit {self.rank}, score {self.hit.score:.3f}"

    def frame_at(self, time: float, rate: Fraction) -> int:
        """Return the number of the frame nearest to a time of the source."""
        return round((time - self.source.first) * rate)

    def frames(self, rate: Fraction) -> range:
        """Return the frames that it shows. Rounding to another rate than its own never crosses a cut."""
        first, count = self.frame_at(self.segment.start, rate), self.segment.frames(rate)
        if not self.source.rate or self.source.rate == rate:
            return range(first, first + count)
        shot = self.shot_frames(rate)
        first = max(first, shot.start)
        return range(first, max(min(first + count, shot.stop), first + 1))

    def shot_frames(self, rate: Fraction) -> range:
        """Return the frames that start within its shot."""
        start, end = (time - self.source.first - 2 * TIME_TOLERANCE for time in _shot_span(self.hit))
        return range(max(math.ceil(start * rate), 0), math.ceil(end * rate))

    def file_frames(self, rate: Fraction) -> int:
        """Return the length of its whole file. A header may state too little, or nothing."""
        return max(round(self.source.seconds * rate), self.frames(rate).stop, self.shot_frames(rate).stop)

    def best_frame(self, rate: Fraction) -> int:
        """Return the frame in which the pose matches best."""
        frames = self.frames(rate)
        return min(max(self.frame_at(self.hit.time, rate), frames.start), frames.stop - 1)

    def handles(self, rate: Fraction) -> tuple[int, int]:
        """Return by how many frames its head and its tail can be extended before the shot ends."""
        frames, shot = self.frames(rate), self.shot_frames(rate)
        return max(frames.start - shot.start, 0), max(shot.stop - frames.stop, 0)

    def keyframes(self, rate: Fraction) -> dict[int, tuple[float, float, float]]:
        """Return its `Reframing` by frame, as zoom, offset across and offset down; empty without one."""
        if (reframing := self.segment.reframing) is None:
            return {}
        values = np.column_stack([reframing.zooms, reframing.offsets]).tolist()
        return {
            self.frame_at(time, rate): (zoom, across, down)
            for time, (zoom, across, down) in zip(reframing.times.tolist(), values, strict=True)
        }

    @property
    def flipped(self) -> bool:
        """Whether it is shown as its mirror image."""
        return bool(self.segment.reframing and self.segment.reframing.flipped)


@dataclass(frozen=True)
class Cut:
    """Clips in order, with the size and rate that suit most of them."""

    clips: list[Clip]
    canvas: Size
    rate: Fraction


def plan_cut(job: ExportJob, can_align: bool = True) -> Cut:
    """Return the cut of a job's hits, held and aligned as it asks. Its remarks say what could not be done.

    Args:
        job: The export.
        can_align: False for a format that has no transforms.

    Raises:
        Error: No hit's footage can be read.
    """
    clips = _clips(job)
    segments = [clip.segment for clip in clips]
    canvas, rate = canvas_size(segments), usual_rate(segments)
    if hold := job.options.hold:
        short = [clip for clip in clips if clip.segment.end - clip.segment.start < hold - 0.5 / rate]
        remark_on(job, short, f"Held for less than {hold:g} s, since the shot is shorter")
    if job.options.align and can_align:
        clips = _aligned(job, clips, canvas)
    return Cut(clips, canvas, rate)


def remark_on(job: ExportJob, clips: Sequence[Clip], fact: str) -> None:
    """Tell the user a fact about some clips, if there are any, and name them by their hits' ranks."""
    if clips:
        ranks = ", ".join(str(clip.rank) for clip in clips[:MAX_NAMED])
        more = f" and {len(clips) - MAX_NAMED} more" if len(clips) > MAX_NAMED else ""
        job.remark(f"{fact}: hit{'s' * (len(clips) > 1)} {ranks}{more}")


def remark_on_rates(job: ExportJob, cut: Cut, rate: Fraction, what: str) -> None:
    """Tell the user which clips are rounded to the frames of an export, `what`, that has one rate."""
    others = [clip for clip in cut.clips if clip.source.rate not in (None, rate)]
    remark_on(job, others, f"{what} has one rate, here {float(rate):.5g} fps. Rounded to it from another")


def _clips(job: ExportJob) -> list[Clip]:
    clips, problems, source_of = [], [], cache(read_source)
    for rank, hit in enumerate(job.hits, 1):
        try:
            source = source_of(path := job.footage(hit.person))
        except Error as error:
            problems.append(str(error))
        else:
            clips.append(Clip(rank, hit, Segment(path, source, *_span(hit, source, job.options.hold))))
    if not clips:
        raise Error(problems[0] if problems else "there are no hits to cut; widen the search")
    job.remark_left_out(problems)
    return clips


def _shot_span(hit: Hit) -> tuple[float, float]:
    """Return when a hit's shot starts and ends. Without a library, only the hit is known to hold no cut."""
    start, end = hit.person.shot_span or (hit.start, hit.end)
    return min(start, hit.start), max(end, hit.end)


def _span(hit: Hit, source: Source, hold: float | None) -> tuple[float, float]:
    """Return a clip's start and end. A hold is centred on the best frame, and pushed into the shot."""
    if not source.rate:
        return 0.0, hold or PICTURE_SECONDS
    if hold is None:
        return hit.start, hit.end
    rate, (shot_start, shot_end) = float(source.rate), _shot_span(hit)
    centred = hit.time - max(round(hold * rate), 1) // 2 / rate
    latest = shot_end - math.ceil(hold * rate - 1e-6) / rate
    start = max(min(centred, latest), shot_start)
    return start, min(start + max(hold, 1 / rate), shot_end)


def _aligned(job: ExportJob, clips: list[Clip], canvas: Size) -> list[Clip]:
    reframings = alignment.align([_subject(clip) for clip in clips], canvas)
    pairs = list(zip(clips, reframings, strict=True))
    small = [clip for clip, reframing in pairs if alignment.is_at_limit(reframing)]
    remark_on(job, small, f"Enlarged {alignment.MAX_ZOOM:g} times, the limit, so the body may be smaller")
    edged = [
        clip for clip, reframing in pairs if alignment.has_black_edges(reframing, clip.source.size, canvas)
    ]
    remark_on(job, edged, "Black edges, since the picture does not reach far enough about the body")
    return [replace(clip, segment=replace(clip.segment, reframing=reframing)) for clip, reframing in pairs]


def _subject(clip: Clip) -> alignment.Subject:
    """Return a clip's person through its frames or, where their track cannot be read, at the best frame."""
    hit, start, end = clip.hit, clip.segment.start, clip.segment.end
    times, track = np.array([hit.time]), hit.person.pose
    if hit.person.read_track and clip.source.rate:
        with suppress(Error):
            stored_times, stored = hit.person.read_track(start, end)
            shown = (stored_times > start - 2 * TIME_TOLERANCE) & (stored_times < end - 2 * TIME_TOLERANCE)
            best = np.abs(stored_times - hit.time) <= TIME_TOLERANCE
            if shown.any() and same_body(track, stored[best]).any():  # the library may have been replaced
                times, track = stored_times[shown], stored[shown]
    people = Poses.join([person.pose for person in hit.people])
    return alignment.Subject(clip.source.size, people, times, track, hit.mirrored, hit.moving)
