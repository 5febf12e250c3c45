"""Hits as MP4 films: one supercut, or a clip for each."""

import logging
import re
from pathlib import Path

from posesearch.export.cut import Clip, Cut, plan_cut, remark_on_rates
from posesearch.export.job import ExportJob
from posesearch.export.outputs import SEAL, check_replaceable
from posesearch.media.cutting import join
from posesearch.query.results import file_stem
from posesearch.refs import format_time

log = logging.getLogger(__name__)

ANNOUNCED_SECONDS = 20.0  # of video, which take long enough to encode for a user to wonder


def write_supercut(path: Path, job: ExportJob, preview: bool = False) -> None:
    """Write the hits as one film. A `preview` is the same cut, small and quickly made."""
    cut = plan_cut(job)
    remark_on_rates(job, cut, cut.rate, "A supercut")
    _announce(cut)
    join(path, [clip.segment for clip in cut.clips], _tags(job), preview)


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
