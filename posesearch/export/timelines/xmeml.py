"""The cut as Final Cut Pro 7 XML (xmeml 4), which is what Premiere Pro imports.

OpenTimelineIO's adapter does not serve: it writes neither frame sizes nor transforms of its own. Where
programs read the format differently, this follows Premiere: a clip's in and out count the sequence's
frames, and its scale and centre are relative to its own size.
"""

from fractions import Fraction
from pathlib import Path
from xml.etree.ElementTree import Element

from posesearch.export.cut import Clip, plan_cut, remark_on_rates
from posesearch.export.job import ExportJob
from posesearch.export.outputs import SEAL
from posesearch.export.xml_elements import add, write_xml
from posesearch.media.reframing import Size, fit_scale
from posesearch.media.timecode import Timecode, base_of, timecode_rate
from posesearch.query.results import printable

MAX_CHANNELS = 2  # of sound, each on a track of its own


def write_xmeml(path: Path, job: ExportJob) -> None:
    """Write one sequence, whose clips have linked sound, their transforms and a marker on the best frame."""
    cut = plan_cut(job)
    rate = timecode_rate(cut.rate)
    remark_on_rates(job, cut, rate, "A timeline")
    root = Element("xmeml", version="4")
    sequence = add(root, "sequence", id="sequence")
    add(sequence, "name", job.hits.title)
    add(sequence, "duration", sum(len(clip.frames(rate)) for clip in cut.clips))
    _add_rate(sequence, rate)
    _add_timecode(sequence, Timecode(0, base_of(rate)), rate)
    add(add(sequence, "logginginfo"), "description", f"{job.methods_line}; {SEAL}")
    media = add(sequence, "media")
    video = add(media, "video")
    _add_picture_format(add(video, "format"), cut.canvas, rate)
    tracks = [add(video, "track")]  # the picture's, then one for each channel of sound
    if channels := min(max(clip.source.channels for clip in cut.clips), MAX_CHANNELS):
        audio = add(media, "audio")
        tracks += [add(audio, "track") for _ in range(channels)]
    file_ids: dict[Path, str] = {}
    start = 0
    for clip in cut.clips:
        ids = [f"clip-{clip.rank}-{number}" for number in range(1 + min(clip.source.channels, channels))]
        for number, id in enumerate(ids):
            item = _add_item(tracks[number], id, clip, start, rate)
            _add_file(item, clip, rate, file_ids)
            if number:
                _add_values(add(item, "sourcetrack"), mediatype="audio", trackindex=number)
            else:
                _add_motion(item, clip, rate, cut.canvas)
                marker = {"name": clip.label, "comment": printable(clip.hit.ref), "in": clip.best_frame(rate)}
                _add_values(add(item, "marker"), **marker, out=-1)
            for linked in ids if len(ids) > 1 else ():
                add(add(item, "link"), "linkclipref", linked)
        start += len(clip.frames(rate))
    write_xml(path, root, doctype=True)


def _add_values(parent: Element, **values: object) -> Element:
    """Append an element for each value, and return the parent."""
    for tag, value in values.items():
        add(parent, tag, value)
    return parent


def _add_rate(parent: Element, rate: Fraction) -> None:
    _add_values(add(parent, "rate"), timebase=base_of(rate), ntsc=str(rate.denominator == 1001).upper())


def _add_timecode(parent: Element, timecode: Timecode, rate: Fraction) -> None:
    element = add(parent, "timecode")
    _add_rate(element, rate)
    _add_values(
        element, string=timecode, frame=timecode.frame, displayformat="DF" if timecode.drop else "NDF"
    )


def _add_picture_format(parent: Element, size: Size, rate: Fraction) -> None:
    element = add(parent, "samplecharacteristics")
    _add_rate(element, rate)
    _add_values(element, width=size[0], height=size[1], pixelaspectratio="square")


def _add_item(track: Element, id: str, clip: Clip, start: int, rate: Fraction) -> Element:
    frames = clip.frames(rate)
    item = _add_values(add(track, "clipitem", id=id), name=clip.name, duration=clip.file_frames(rate))
    _add_rate(item, rate)
    return _add_values(item, start=start, end=start + len(frames), **{"in": frames.start, "out": frames.stop})


def _add_file(item: Element, clip: Clip, rate: Fraction, ids: dict[Path, str]) -> None:
    """Add a clip's file: in full where it first appears, and afterwards by its id alone."""
    path, source = clip.segment.path, clip.source
    is_known = path in ids
    file = add(item, "file", id=ids.setdefault(path, f"file-{len(ids) + 1}"))
    if is_known:
        return
    own_rate = source.rate or rate
    _add_values(file, name=clip.name, pathurl=path.as_uri().replace("file:///", "file://localhost/", 1))
    _add_rate(file, own_rate)
    if source.rate:
        add(file, "duration", clip.file_frames(own_rate))
        _add_timecode(file, source.timecode or Timecode(0, base_of(own_rate)), own_rate)
    media = add(file, "media")
    _add_picture_format(add(media, "video"), source.size, own_rate)
    if source.has_sound:
        add(add(media, "audio"), "channelcount", source.channels)


def _add_motion(item: Element, clip: Clip, rate: Fraction, canvas: Size) -> None:
    """Add a clip's `Reframing`, or else the scale that fits it to the canvas: Premiere does not fit it."""
    size, keyframes = clip.source.size, clip.keyframes(rate) or {0: (1.0, 0.0, 0.0)}
    if clip.flipped:
        _add_effect(item, "Flop", "Flop", "Perspective", "filter")
    effect = _add_effect(item, "Basic Motion", "basic", "motion", "motion")
    scale = _add_values(
        add(effect, "parameter"), parameterid="scale", name="Scale", valuemin=0, valuemax=10000
    )
    centre = _add_values(add(effect, "parameter"), parameterid="center", name="Center")

    def add_state(scale: Element, centre: Element, zoom: float, across: float, down: float) -> None:
        add(scale, "value", f"{100 * zoom * fit_scale(size, canvas):.3f}")
        horiz, vert = across * canvas[0] / size[0], down * canvas[1] / size[1]
        _add_values(add(centre, "value"), horiz=f"{horiz:.6f}", vert=f"{vert:.6f}")

    add_state(scale, centre, *next(iter(keyframes.values())))
    for frame, state in keyframes.items() if len(keyframes) > 1 else ():
        scale_key, centre_key = (_add_values(add(each, "keyframe"), when=frame) for each in (scale, centre))
        add_state(scale_key, centre_key, *state)


def _add_effect(item: Element, name: str, id: str, category: str, kind: str) -> Element:
    effect = add(add(item, "filter"), "effect")
    return _add_values(
        effect, name=name, effectid=id, effectcategory=category, effecttype=kind, mediatype="video"
    )
