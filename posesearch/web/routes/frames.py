"""What the page asks about frames: who is in them, and how they play."""

import base64
import tempfile
from pathlib import Path
from typing import Any

from posesearch import media
from posesearch.db.catalog import KEYPOINTS
from posesearch.errors import Error
from posesearch.estimators import DEFAULT
from posesearch.moments import estimate
from posesearch.pose.person import most_prominent
from posesearch.web.films import file_of, film_record, key_of, ref_of
from posesearch.web.params import people_of
from posesearch.web.previews import jpeg
from posesearch.web.records import person_record, table
from posesearch.web.state import AppState

LONGEST_CLIP = 20.0  # seconds


def people(site: AppState, film: str, time: float) -> dict[str, Any]:
    with site.lookups() as library:
        file = file_of(library, film)
        found = library.people(file.path, time)
    return {"film": film_record(file), "time": time, "people": [person_record(person) for person in found]}


def picture(site: AppState, content: bytes) -> dict[str, Any]:
    """The people in an uploaded picture, and the picture as they were seen in it. Nothing is kept."""
    with site.lookups() as library:
        estimator = DEFAULT if library.estimator == KEYPOINTS else library.estimator
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder).resolve() / "picture.png"  # whatever its format, it is then read as a picture
        path.write_bytes(content)
        try:
            frame = media.read_frame(path)
            found = estimate(path, None, estimator)
        except Error as error:
            raise Error(str(error).replace(str(path), "this file")) from None
    return {
        "width": frame.size[0],
        "height": frame.size[1],
        "prominent": most_prominent(found).number if found else None,
        "image": f"data:image/jpeg;base64,{base64.b64encode(jpeg(frame)).decode()}",
        "people": [person_record(person) for person in found],
    }


def still(site: AppState, film: str, time: float) -> Path:
    with site.lookups() as library:
        file = file_of(library, film)
    return site.previews.still(file, time)


def clip(site: AppState, film: str, start: float, end: float) -> Path:
    if not 0 <= start < end <= start + LONGEST_CLIP + 1:
        raise Error(f"the page plays up to {LONGEST_CLIP:g} seconds at a time; choose a shorter stretch")
    with site.lookups() as library:
        file = file_of(library, film)
    return site.previews.clip(file, start, end)


def playback(site: AppState, moment: str, start: float, end: float) -> dict[str, Any]:
    """A stretch about a moment as a clip, with its people's poses in each frame."""
    with site.lookups() as library:
        ref = ref_of(library, moment)
        file, time = file_of(library, moment.partition("@")[0]), ref.middle or 0.0
        start = max(start, min(time - LONGEST_CLIP / 2, end - LONGEST_CLIP), 0)
        end = min(end, start + LONGEST_CLIP, file.resume_at - 0.1 if file.resume_at else file.seconds)
        passages = [library.sequence(person, start, end) for person in people_of(library, ref)]
    start = media.read_frame(file.path, start, site.previews.decoders).time
    site.previews.clip(file, start, end)
    return {
        "clip": f"/clips/{key_of(file)}/{start:.3f}/{end:.3f}",
        "start": start,
        "end": end,
        "tracks": [{"times": each.times.tolist(), "points": table(each.poses.points)} for each in passages],
    }
