"""Hits as MP4 films: one supercut, or a clip for each."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from posesearch.export.cut import Clip, Cut, plan_cut, remark_on_rates
from posesearch.export.job import ExportJob
from posesearch.export.outputs import SEAL, check_replaceable
from posesearch.media.joining import Segment, join
from posesearch.query.results import file_stem
from posesearch.refs import format_time

log = logging.getLogger(__name__)

PREVIEW_SECONDS = 60.0
ANNOUNCED_SECONDS = 20.0  # of video, which take long enough to encode for a user to wonder


def write_supercut(path: Path, job: ExportJob) -> None:
    """Write the hits as one film."""
    cut = plan_cut(job)
    remark_on_rates(job, cut, cut.rate, "A supercut")
    segments = [clip.segment for clip in cut.clips]
    if job.options.preview:
        segments = _opening(segments, job)
    else:
        _announce(cut)
    join(path, segments, _tags(job), job.options.preview, cut.canvas)


def _opening(segments: list[Segment], job: ExportJob) -> list[Segment]:
    """Return as much of a cut as a preview shows."""
    kept, left = [], PREVIEW_SECONDS
    for segment in segments:
        kept.append(replace(segment, end=min(segment.end, segment.start + left)))
        left -= segment.end - segment.start
        if left <= 0:
            job.remark(f"The preview shows only the first {PREVIEW_SECONDS:g} s")
            break
    return kept


def write_clips(folder: Path, job: ExportJob) -> None:
    """Write a film for each hit. Aligned clips all get one size; the others keep their own."""
    cut = plan_cut(job)
    clips = {_file_name(clip, len(job.hits)): clip for clip in cut.clips}
    for name in clips:  # before the long work
        check_replaceable(job.folder / name)
    _announce(cut)
    for name, clip in clips.items():
        join(folder / name, [clip.segment], _tags(job), canvas=cut.canvas if job.options.align else None)


def _file_name(clip: Clip, count: int) -> str:
    """Return a name of rank, film and start, such as `03_movie_1m23.5s.mp4`."""
    name = f"{clip.rank:0{max(2, len(str(count)))}}_{file_stem(clip.segment.path)}"
    start = re.sub(r"(\d+):(\d+:)", r"\1h\2", format_time(clip.segment.start)).replace(":", "m")
    return f"{name}_{start}s.mp4" if clip.source.rate else f"{name}.mp4"


def _tags(job: ExportJob) -> dict[str, str]:
    return {"comment": SEAL, "description": job.methods_line}


def _announce(cut: Cut) -> None:
    seconds = sum(clip.segment.end - clip.segment.start for clip in cut.clips)
    if seconds > ANNOUNCED_SECONDS:
        log.info("Encoding %s of video", format_time(round(seconds)))
