"""The cut as a CMX 3600 edit decision list.

OpenTimelineIO's adapter does not serve: it knows one timecode for a whole list, and makes it drop-frame
wherever the rate allows.
"""

from fractions import Fraction
from pathlib import Path

from posesearch.export.cut import Clip, plan_cut, remark_on_rates
from posesearch.export.job import ExportJob
from posesearch.export.outputs import SEAL
from posesearch.media.timecode import DROP_FRAME_RATES, TIMECODE_RATES, Timecode, base_of, timecode_rate

MAX_EVENTS = 999  # an event's number has three digits
MAX_TITLE = 70


def write_edl(path: Path, job: ExportJob) -> None:
    """Write a list or, for more than `MAX_EVENTS` clips, several whose record times follow one another."""
    cut = plan_cut(job, can_align=False)
    rate = timecode_rate(cut.rate)
    remark_on_rates(job, cut, rate, "An EDL")
    if job.options.align:
        job.remark("An EDL has no transforms, so its clips are not aligned; .fcpxml and .xml carry them")
    recorded = [clip.source.timecode.drop for clip in cut.clips if clip.source.timecode]
    record = Timecode(0, base_of(rate), rate in DROP_FRAME_RATES and (not recorded or any(recorded)))
    parts = [cut.clips[first : first + MAX_EVENTS] for first in range(0, len(cut.clips), MAX_EVENTS)]
    places = [path, *(path.with_stem(f"{path.stem}_{number}") for number in range(2, len(parts) + 1))]
    for place, clips in zip(places, parts, strict=True):
        lines, drop = [f"TITLE: {job.hits.title[:MAX_TITLE]}", _mode(record.drop), ""], record.drop
        for number, clip in enumerate(clips, 1):
            source, length = _source_in(clip, rate, record.drop), clip.segment.frames(rate)
            if source.drop != drop:  # the mode holds for the sources of all events after it
                lines.append(_mode(drop := source.drop))
            channels = "AA/V" if clip.source.has_sound else "V"
            times = f"{source} {source + length} {record} {record + length}"
            lines += [f"{number:03}  AX       {channels:5} C        {times}", *_comments(clip, rate)]
            if number == 1:
                lines.append(f"* COMMENT: {SEAL}")
                lines += [f"* COMMENT: {name} {value}" for name, value in job.methods.items()]
            record += length
        place.write_text("\n".join(lines) + "\n", "utf-8", newline="\r\n")
    if (job.folder / (earlier := path.with_stem(f"{path.stem}_{len(parts) + 1}").name)).exists():
        job.remark(f"{earlier} is from before, and no part of this list")
    if len(parts) > 1:
        job.remark(
            f"An EDL holds {MAX_EVENTS} events, so it goes on in {', '.join(p.name for p in places[1:])}"
        )


def _mode(drop: bool) -> str:
    return "FCM: DROP FRAME" if drop else "FCM: NON-DROP FRAME"


def _source_in(clip: Clip, rate: Fraction, drop: bool) -> Timecode:
    """Return the label that a clip's first frame has in its own file, as a list of some rate can write it.

    Hours, minutes and seconds are always the file's own. So is the frame, unless the file counts further
    than the list, or at a rate that has no timecode: it is then scaled to the list's count. A file
    with no timecode counts from zero, in drop-frame if `drop` says that the list does.
    """
    own_rate, base, may_drop = clip.source.rate or rate, base_of(rate), rate in DROP_FRAME_RATES
    start = clip.source.timecode or Timecode(0, base_of(own_rate), drop and own_rate in DROP_FRAME_RATES)
    seconds, frames = (start + clip.frames(own_rate).start).fields
    if start.base > base or own_rate not in TIMECODE_RATES:
        frames = frames * base // start.base
    return Timecode.of(seconds, frames, base, start.drop and may_drop)


def _comments(clip: Clip, rate: Fraction) -> list[str]:
    head, tail = clip.handles(rate)
    lines = [
        f"* FROM CLIP NAME:  {clip.name}",
        f"* FROM CLIP: {clip.segment.path.as_uri()}",
        f"* COMMENT: {clip.label}, handles {head} and {tail} frames",
    ]
    if clip.source.timecode and clip.source.rate and clip.source.rate != rate:
        exact = clip.source.timecode + clip.frames(clip.source.rate).start
        lines.append(f"* COMMENT: source in {exact} at {float(clip.source.rate):.5g} fps")
    return lines
