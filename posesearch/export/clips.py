"""Hits as films: one supercut, or a clip for each."""

import logging
import re
from functools import cache
from pathlib import Path

from posesearch.errors import Error
from posesearch.export.outputs import SEAL, Indexed, check_replaceable, drafting
from posesearch.media.cutting import Stretch, join
from posesearch.media.sources import Source, read_source
from posesearch.query.results import Hits, file_stem
from posesearch.refs import format_time

log = logging.getLogger(__name__)

PICTURE_SECONDS = 2.0
NOTICEABLE = 20.0  # seconds of video that take long enough to encode for a user to wonder


def stretches(hits: Hits) -> dict[int, Stretch]:
    """By rank. Hits whose files cannot be read at present are left out, with a warning for each file."""
    sources: dict[int, tuple[Path, Source]] = {}
    problems: dict[str, None] = {}
    read = cache(read_source)
    for rank, hit in enumerate(hits, 1):
        try:
            sources[rank] = (path := hit.person.footage()), read(path)
        except Error as error:
            problems[str(error)] = None
    if not sources:
        raise Error(next(iter(problems), "there are no hits to cut; widen the search"))
    for problem in problems:
        log.warning("Hits were left out: %s", problem)
    return {
        rank: Stretch(*sources[rank], hit.start, hit.end or PICTURE_SECONDS)
        for rank, hit in enumerate(hits, 1)
        if rank in sources
    }


def _announced(found: dict[int, Stretch]) -> dict[int, Stretch]:
    seconds = sum(stretch.end - stretch.start for stretch in found.values())
    if seconds > NOTICEABLE:
        log.info("Encoding %s of video", format_time(round(seconds)))
    return found


def write_supercut(path: Path, hits: Hits) -> None:
    join(path, list(_announced(stretches(hits)).values()), SEAL)


def save_clips(folder: Path, hits: Hits, indexed: Indexed) -> None:
    """Named by rank, film and start, as in `03_movie_1m23.5s.mp4`."""
    digits = max(2, len(str(len(hits))))
    clips = {}
    for rank, stretch in _announced(stretches(hits)).items():
        time = re.sub(r"(\d+):(\d+:)", r"\1h\2", format_time(stretch.start)).replace(":", "m")
        name = f"{rank:0{digits}}_{file_stem(stretch.path)}{f'_{time}s' * bool(stretch.source.rate)}.mp4"
        check_replaceable(folder / name, indexed)
        clips[name] = stretch
    with drafting(folder, indexed) as drafts:
        for name, stretch in clips.items():
            join(drafts / name, [stretch], SEAL)
