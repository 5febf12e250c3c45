"""Time and memory of indexing, on drawn inputs of two sizes and on awkward ones."""

import subprocess
import tempfile
from pathlib import Path

from processes import POSESEARCH, seconds_and_memory

from posesearch.demo import Actor, Shot, moves, write_film, write_picture

DANCE = moves({0.5: "rest", 1: "hips", 4: "hips", 4.5: "t-pose", 7: "t-pose", 7.5: "rest"})
CROWD = [Actor(DANCE, (n % 8 + 0.5) / 8, (n // 8 + 0.3) / 3, 0.07, look=n) for n in range(24)]


def single_shot(out: Path, minutes: int) -> Path:
    """Return a film of one long shot: ten seconds of a dancer, looped without a cut."""
    loop, film = out / "loop.mp4", out / f"shot-{minutes}.mp4"
    if not film.exists():
        write_film(loop, [Shot([Actor(DANCE)], 10)], size=(320, 180))
        repeats = ["-stream_loop", str(6 * minutes - 1)]
        subprocess.run(["ffmpeg", "-v", "error", *repeats, "-i", loop, "-c", "copy", film], check=True)
    return film


def pictures(out: Path, count: int) -> Path:
    """Return a folder of small pictures, no two alike."""
    folder = out / f"pictures-{count}"
    if not folder.exists():
        folder.mkdir()
        for n in range(count):
            actor = Actor("hips", x=0.3 + n % 200 / 500, y=0.25 + n // 200 / 1000, look=n)
            write_picture(folder / f"{n}.jpg", actor, size=(320, 180), set=n % 6)
    return folder


def film(path: Path, actors: list[Actor], size: tuple[int, int]) -> Path:
    """Return a film of eight seconds, which is written unless it exists."""
    return path if path.exists() else write_film(path, [Shot(actors, 8)], size=size).path


def growth(data: Path, out: Path, most_pictures: int = 20_000) -> dict:
    """Index each input, and return the seconds and the peak megabytes that it took."""
    inputs = {
        "one shot, 12 minutes": lambda: single_shot(out, 12),
        "one shot, 2 hours": lambda: single_shot(out, 120),
        "4K, 8 seconds": lambda: film(out / "4k.mp4", [Actor(DANCE)], (3840, 2160)),
        "24 people at 1080p, 8 seconds": lambda: film(out / "crowd.mp4", CROWD, (1920, 1080)),
        f"{most_pictures // 10} pictures": lambda: pictures(out, most_pictures // 10),
        f"{most_pictures} pictures": lambda: pictures(out, most_pictures),
    }
    results = {}
    for name, make in inputs.items():
        with tempfile.TemporaryDirectory() as folder:
            command = [*POSESEARCH, "index", make(), "--db", f"{folder}/library.db", "--jobs", "2"]
            results[name] = dict(zip(("seconds", "MB"), seconds_and_memory(command), strict=True))
    return results
