"""The cut as an OpenTimelineIO timeline. Only this module needs that library."""

from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from posesearch.export.cut import Clip, Cut, plan_cut
from posesearch.export.job import ExportJob
from posesearch.export.outputs import SEAL
from posesearch.query.results import printable


def write_otio(path: Path, job: ExportJob) -> None:
    """Write each clip at its own film's rate, with its best frame marked and its sound on a second track."""
    cut = plan_cut(job)
    picture, sound = otio.schema.Track("Hits"), otio.schema.Track("Sound", kind=otio.schema.TrackKind.Audio)
    for clip in cut.clips:
        rate = clip.source.rate or cut.rate
        item = _item(clip, rate)
        sound.append(item.clone() if clip.source.has_sound else otio.schema.Gap(duration=item.duration()))
        best = _range(clip, clip.best_frame(rate), 1, rate)
        item.markers.append(otio.schema.Marker(f"{job.hits.title}: {clip.label}", best))
        item.metadata["posesearch"] = {
            "ref": printable(clip.hit.ref),
            "score": clip.hit.score,
            "mirrored": clip.hit.mirrored,
            "handles": list(clip.handles(rate)),
        }
        if job.options.align:
            item.effects.append(_transform(clip, cut, rate))
        picture.append(item)
    if job.options.align:
        job.remark(
            "OpenTimelineIO has no standard transform, so editing programs will not align the clips; "
            ".fcpxml and .xml do"
        )
    tracks = [picture, sound] if any(clip.source.has_sound for clip in cut.clips) else [picture]
    metadata = {"posesearch": {"export": SEAL, "settings": job.methods}}
    timeline = otio.schema.Timeline(job.hits.title, tracks, RationalTime(0, float(cut.rate)), metadata)
    path.write_text(timeline.to_json_string(), "utf-8")


def _range(clip: Clip, first: int, count: int, rate: Fraction) -> TimeRange:
    """Return some frames of a clip's file, counted from its recorded timecode as editing programs do."""
    return TimeRange(RationalTime(clip.source.origin + first, float(rate)), RationalTime(count, float(rate)))


def _item(clip: Clip, rate: Fraction) -> otio.schema.Clip:
    available = _range(clip, 0, clip.file_frames(rate), rate) if clip.source.rate else None
    reference = otio.schema.ExternalReference(clip.segment.path.as_uri(), available)
    frames = clip.frames(rate)
    return otio.schema.Clip(clip.name, reference, _range(clip, frames.start, len(frames), rate))


def _transform(clip: Clip, cut: Cut, rate: Fraction) -> otio.schema.Effect:
    """Return a clip's `Reframing` as an effect that scripts can read."""
    keyframes = [
        {"frame": clip.source.origin + frame, "zoom": zoom, "offset": offset}
        for frame, (zoom, *offset) in clip.keyframes(rate).items()
    ]
    facts = {"canvas": list(cut.canvas), "flipped": clip.flipped, "keyframes": keyframes}
    return otio.schema.Effect("Align", "Transform", {"posesearch": facts})
