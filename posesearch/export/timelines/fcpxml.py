"""The cut as FCPXML 1.9, for Final Cut Pro and DaVinci Resolve.

OpenTimelineIO's adapter does not serve: it writes no transforms, and takes 29.97 fps for 29.
"""

from fractions import Fraction
from pathlib import Path
from xml.etree.ElementTree import Element

from posesearch.export.cut import Clip, plan_cut, remark_on_rates
from posesearch.export.job import ExportJob
from posesearch.export.outputs import SEAL
from posesearch.export.xml_elements import add, write_xml
from posesearch.media.reframing import Size
from posesearch.media.timecode import timecode_rate
from posesearch.query.results import printable


def write_fcpxml(path: Path, job: ExportJob) -> None:
    """Write one project, whose clips have their sound, their transforms and a marker on the best frame."""
    cut = plan_cut(job)
    rate = timecode_rate(cut.rate)
    remark_on_rates(job, cut, rate, "A timeline")
    root = Element("fcpxml", version="1.9")
    resources = _Resources(add(root, "resources"))
    project = add(add(root, "event", name="posesearch"), "project", name=job.hits.title)
    sequence = add(
        project, "sequence", format=resources.format(cut.canvas, rate), tcStart="0s", tcFormat="NDF"
    )
    add(sequence, "note", f"{job.methods_line}; {SEAL}")
    spine, offset = add(sequence, "spine"), 0
    for clip in cut.clips:
        own_rate, length = clip.source.rate or rate, len(clip.frames(rate))
        item = add(
            spine,
            "asset-clip" if clip.source.rate else "video",
            ref=resources.asset(clip),
            name=clip.name,
            offset=_time(offset, rate),
            start=_source_time(clip, clip.frames(own_rate).start, own_rate),
            duration=_time(length, rate),
        )
        if clip.source.timecode:
            item.set("tcFormat", "DF" if clip.source.timecode.drop else "NDF")
        add(item, "note", printable(clip.hit.ref))
        if own_rate != rate:  # or Final Cut would change the speed of a film whose rate is near the project's
            add(item, "conform-rate", scaleEnabled=0)
        if job.options.align:
            _add_transform(item, clip, own_rate, cut.canvas)
        best = _source_time(clip, clip.best_frame(own_rate), own_rate)
        add(item, "marker", start=best, duration=_time(1, own_rate), value=clip.label)
        offset += length
    sequence.set("duration", _time(offset, rate))
    write_xml(path, root, doctype=True)


class _Resources:
    """The document's formats and files, each of which is declared once and then named by its id."""

    def __init__(self, element: Element) -> None:
        self._element = element
        self._declared: dict[object, Element] = {}
        self._lengths: dict[Path, int] = {}

    def _declare(self, key: object, tag: str, **attributes: object) -> Element:
        if key not in self._declared:
            self._declared[key] = add(self._element, tag, id=f"r{len(self._declared) + 1}", **attributes)
        return self._declared[key]

    def format(self, size: Size, rate: Fraction | None) -> str:
        """Return the id of a size and rate; a picture has no rate."""
        timing = {"frameDuration": _time(1, rate)} if rate else {"name": "FFVideoFormatRateUndefined"}
        return self._declare((size, rate), "format", width=size[0], height=size[1], **timing).attrib["id"]

    def asset(self, clip: Clip) -> str:
        """Return the id of a clip's whole file."""
        path, source = clip.segment.path, clip.source
        format = self.format(source.size, source.rate)
        asset = self._declare(
            path, "asset", name=clip.name, format=format, start="0s", duration="0s", hasVideo=1
        )
        if not len(asset):
            add(asset, "media-rep", kind="original-media", src=path.as_uri())
        if source.has_sound:
            asset.attrib.update(hasAudio="1", audioSources="1", audioChannels=str(source.channels))
        if source.rate:
            self._lengths[path] = max(self._lengths.get(path, 0), clip.file_frames(source.rate))
            asset.set("start", _source_time(clip, 0, source.rate))
            asset.set("duration", _time(self._lengths[path], source.rate))
        return asset.attrib["id"]


def _time(frames: int, rate: Fraction) -> str:
    """Return a number of frames as an exact fraction of seconds."""
    return f"{frames * rate.denominator}/{rate.numerator}s" if frames else "0s"


def _source_time(clip: Clip, frame: int, rate: Fraction) -> str:
    return _time(clip.source.origin + frame, rate)


def _add_transform(item: Element, clip: Clip, rate: Fraction, canvas: Size) -> None:
    """Add a clip's `Reframing`. Positions are in hundredths of the canvas's height, with y pointing up."""
    parameters: dict[str, dict[int, str]] = {"position": {}, "scale": {}}
    for frame, (zoom, across, down) in clip.keyframes(rate).items():
        parameters["position"][frame] = f"{100 * across * canvas[0] / canvas[1]:.4f} {-100 * down:.4f}"
        parameters["scale"][frame] = f"{-zoom if clip.flipped else zoom:.5f} {zoom:.5f}"
    transform = add(item, "adjust-transform")
    for name, values in parameters.items():
        transform.set(name, next(iter(values.values())))
        if len(values) > 1:
            animation = add(add(transform, "param", name=name), "keyframeAnimation")
            for frame, value in values.items():
                add(animation, "keyframe", time=_source_time(clip, frame, rate), value=value, curve="linear")
