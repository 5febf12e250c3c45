"""Calls about frames: who is in them, and how they look and play."""

import base64
from pathlib import Path

from posesearch import estimate, media
from posesearch.errors import Error
from posesearch.estimators import DEFAULT
from posesearch.query.poses.coverage import whole_limbs
from posesearch.web.film_ids import file_of, key_of, people_of, ref_of
from posesearch.web.previews import jpeg
from posesearch.web.records import Record, film_record, frame_record, points_record
from posesearch.web.state import AppState
from posesearch.web.uploads import uploaded_file

MAX_CLIP_SECONDS = 20.0


def people(app: AppState, film: str, time: float) -> Record:
    """Return the stored people of a frame, and whether indexing has come that far."""
    with app.lookups() as library:
        file = file_of(library, film)
        found = library.people(file.path, time)
    is_indexed = file.resume_at is None or time < file.resume_at - media.TIME_TOLERANCE
    return frame_record(found) | {"film": film_record(file), "time": time, "is_indexed": is_indexed}


def cuts_and_tracks(app: AppState, film: str, start: float, end: float) -> Record:
    """Return the times of the cuts in a range of a film, and when each track in it starts and ends."""
    with app.lookups() as library:
        shots = library.shots(file_of(library, film).path, start, end)
    tracks = [
        {"track": track, "start": span[0], "end": span[1]}
        for shot in shots
        for track, span in shot.tracks.items()
    ]
    return {"cuts": [shot.start for shot in shots[1:]], "tracks": tracks}


def picture(app: AppState, content: bytes) -> Record:
    """Return the people in an uploaded picture, and the picture as they were seen in it. Nothing is kept."""
    with app.lookups() as library:
        estimator = DEFAULT if library.has_imported_poses else library.estimator
    with uploaded_file(content, "picture.png") as path:  # whatever its format, it is read as a picture
        frame, found = media.read_frame(path), estimate(path, None, estimator)
    record = frame_record(found)
    for person, each in zip(found, record["people"], strict=True):
        each["is_searchable"] = bool(whole_limbs(person.pose, None).any())
    image = f"data:image/jpeg;base64,{base64.b64encode(jpeg(frame)).decode()}"
    return record | {"width": frame.size[0], "height": frame.size[1], "image": image}


def frame_file(app: AppState, film: str, time: float) -> Path:
    """Return the JPEG file of a film's frame."""
    with app.lookups() as library:
        file = file_of(library, film)
    return app.previews.frame(file, time)


def clip_file(app: AppState, film: str, start: float, end: float) -> Path:
    """Return the MP4 file of a range of a film."""
    if not 0 <= start < end <= start + MAX_CLIP_SECONDS + 1:
        raise Error(f"the page plays up to {MAX_CLIP_SECONDS:g} seconds at a time; choose a shorter stretch")
    with app.lookups() as library:
        file = file_of(library, film)
    return app.previews.clip(file, start, end)


def playback(app: AppState, moment: str, start: float, end: float) -> Record:
    """Make a clip of a range around a moment. Return its URL and bounds, and its people's poses."""
    with app.lookups() as library:
        file, time = file_of(library, moment), ref_of(library, moment).middle or 0.0
        start = max(start, min(time - MAX_CLIP_SECONDS / 2, end - MAX_CLIP_SECONDS), 0)
        end = min(end, start + MAX_CLIP_SECONDS, file.resume_at - 0.1 if file.resume_at else file.seconds)
        sequences = [library.sequence(person, start, end) for person in people_of(library, moment)]
    with file.content.reading() as path:
        start = media.read_frame(path, start, app.previews.decoders).time
    app.previews.clip(file, start, end)
    tracks = [
        {"times": each.times.tolist(), "points": points_record(each.poses.points)} for each in sequences
    ]
    return {
        "url": f"/clips/{key_of(file)}/{start:.3f}/{end:.3f}",
        "start": start,
        "end": end,
        "tracks": tracks,
    }


CALLS = (people, cuts_and_tracks, playback)
UPLOADS = (picture,)
