"""Hits as a timeline for an editing program, through OpenTimelineIO."""

import logging
import re
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange, from_timecode

from posesearch.export.clips import stretches
from posesearch.export.outputs import SEAL
from posesearch.media.cutting import PICTURE_RATE, Stretch, usual_rate
from posesearch.query.results import Hits, printable

log = logging.getLogger(__name__)

DROP_FRAME_RATES = (Fraction(30000, 1001), Fraction(60000, 1001))
EDL_RATES = (*map(Fraction, (24, 25, 30, 50, 60)), Fraction(24000, 1001), *DROP_FRAME_RATES)


def _origin(stretch: Stretch, rate: Fraction) -> int:
    """The number of a file's first frame: editing programs count from the timecode recorded in it."""
    if stretch.source.timecode and stretch.source.rate:
        with suppress(ValueError):
            return round(
                from_timecode(stretch.source.timecode, float(stretch.source.rate)).to_seconds() * rate
            )
    return 0


def _clip(stretch: Stretch, rate: Fraction) -> otio.schema.Clip:
    """In whole frames at a rate."""

    def frames(first: int, count: int) -> TimeRange:
        return TimeRange(RationalTime(first, float(rate)), RationalTime(count, float(rate)))

    source, origin = stretch.source, _origin(stretch, rate)
    first = round((stretch.start - source.first) * rate)
    length = max(round(source.seconds * rate), first + stretch.frames(rate))
    available = frames(origin, length) if source.seconds else None
    reference = otio.schema.ExternalReference(stretch.path.as_uri(), available)
    return otio.schema.Clip(
        printable(stretch.path.name), reference, frames(origin + first, stretch.frames(rate))
    )


def write_otio(path: Path, hits: Hits) -> None:
    """Each clip is at its own film's rate, with its best frame marked and its sound on a second track."""
    found = stretches(hits)
    usual = usual_rate(list(found.values()))
    picture, sound = otio.schema.Track("Hits"), otio.schema.Track("Sound", kind=otio.schema.TrackKind.Audio)
    for rank, stretch in found.items():
        hit, rate = hits[rank - 1], stretch.source.rate or usual
        clip = _clip(stretch, rate)
        sound.append(clip.clone() if stretch.source.has_sound else otio.schema.Gap(duration=clip.duration()))
        best = clip.source_range.start_time + RationalTime(round((hit.time - hit.start) * rate), float(rate))
        label = f"{hits.title}: hit {rank}, score {hit.score:.3f}"
        clip.markers.append(otio.schema.Marker(label, TimeRange(best, RationalTime(1, float(rate)))))
        clip.metadata["posesearch"] = {
            "ref": printable(hit.ref),
            "score": hit.score,
            "mirrored": hit.mirrored,
        }
        picture.append(clip)
    has_sound = any(stretch.source.has_sound for stretch in found.values())
    metadata = {"posesearch": {"export": SEAL, "settings": hits.shown_settings()}}
    timeline = otio.schema.Timeline(
        hits.title, [picture, sound][: 1 + has_sound], RationalTime(0, float(usual)), metadata
    )
    path.write_text(timeline.to_json_string(), "utf-8")


def edl_rate(rate: Fraction) -> Fraction:
    """Timecode exists at few rates: the nearest whose frames line up with this one's, else 25."""
    ratios = {other: max(other / rate, rate / other) for other in EDL_RATES}
    return min(
        (other for other in ratios if ratios[other].denominator == 1),
        key=ratios.__getitem__,
        default=PICTURE_RATE,
    )


def write_edl(path: Path, hits: Hits) -> None:
    """CMX 3600. The adapter writes neither the frame code mode nor sound channels, so we add them."""
    found = stretches(hits)
    rate = edl_rate(usual_rate(list(found.values())))
    if any(stretch.source.rate not in (None, rate) for stretch in found.values()):
        log.warning(
            "An EDL has one rate, here %.5g, which not all these films have; .otio keeps each one's own", rate
        )
    track = otio.schema.Track()
    for rank, stretch in found.items():
        hit, clip = hits[rank - 1], _clip(stretch, rate)
        comments = [f"COMMENT: hit {rank}, score {hit.score:.3f}", *[f"COMMENT: {SEAL}"] * (not track)]
        clip.metadata["cmx_3600"] = {"reel": "AX", "comments": comments}
        track.append(clip)
    events = otio.adapters.write_to_string(otio.schema.Timeline(tracks=[track]), "cmx_3600", rate=float(rate))
    channels = ("AA/V" if stretch.source.has_sound else "V   " for stretch in found.values())
    events = re.sub(r"(?m)^(\d+ +AX +)V   ", lambda event: event[1] + next(channels), events)
    mode = "DROP FRAME" if rate in DROP_FRAME_RATES else "NON-DROP FRAME"
    path.write_text(f"TITLE: {hits.title[:70]}\nFCM: {mode}\n\n{events}", "utf-8", newline="\r\n")
