"""How fast indexing is, whole process against whole process, and what the default index keeps.

    python benchmarks/indexing.py DATA [PART...] [--estimator NAME] [--rounds N] [--no-peers]

sd, hd   TV clips joined into one film, beside the stock and the tuned script
long     the sd film repeated for 20 minutes
clips    every short clip of TV, each as a file of its own
photos   40 photographs of 12 megapixels
kept     the people and joints of an exhaustive index, and of single frames, that the default index has
peaks    how near the default index comes to an exhaustive one's highest kicks and arms

Inputs are made once, in benchmarks/out, with the ffmpeg program.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from agreement import agreement, matches, peak_angles
from PIL import Image, ImageOps
from processes import POSESEARCH, seconds

from posesearch import Library, estimate, media
from posesearch.pose.poses import SEEN, Poses
from posesearch.pose.skeleton import PART

FILMS = {"sd": ("tv_sd", "640:360", 25, "medium"), "hd": ("tv_hd", "1920:1080", 30, "fast")}
PEER = Path(__file__).with_name("peer.py")
LONG_SECONDS = 20 * 60
PHOTOS, PHOTO_SIZE = 40, (4000, 3000)
SINGLE_FRAME_STEP = 25  # frames between those that `estimate` is given
FOREARMS = [PART["left_lower_arm"], PART["right_lower_arm"]]
PEAK_TOLERANCE = 10  # degrees


@dataclass(frozen=True)
class Setup:
    """The folder of evaluation data, the one for inputs that are made, and the command line's options."""

    data: Path
    out: Path
    estimator: str = "neural"
    rounds: int = 3
    peers: bool = True


def joined_film(data: Path, out: Path, name: str) -> Path:
    """Return a folder's clips as one H.264 film."""
    folder, size, rate, preset = FILMS[name]
    clips, film = sorted((data / folder).iterdir()), out / f"{name}.mp4"
    fit = f"scale={size}:force_original_aspect_ratio=decrease:force_divisible_by=2,pad={size}:-1:-1,setsar=1"
    graph = "".join(f"[{n}:v]{fit},fps={rate}[v{n}];" for n in range(len(clips)))
    graph += "".join(f"[v{n}]" for n in range(len(clips))) + f"concat=n={len(clips)}"
    if not film.exists():
        inputs = [word for clip in clips for word in ("-i", clip)]
        encoder = ["-an", "-c:v", "libx264", "-preset", preset, "-pix_fmt", "yuv420p"]
        subprocess.run(
            ["ffmpeg", "-v", "error", *inputs, "-filter_complex", graph, *encoder, film], check=True
        )
    return film


def peer_python(out: Path) -> Path:
    """Return the interpreter of an environment that can run peer.py."""
    python = out / "peer" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", out / "peer"], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "mediapipe==0.10.21", "scenedetect==0.6.7"], check=True
        )
    return python


def timed(setup: Setup, inputs: list[Path], peers: tuple[list, ...] = ()) -> tuple[list[list[float]], int]:
    """Return each round's seconds for indexing and for the peers' commands, and the library's bytes."""
    with tempfile.TemporaryDirectory() as folder:
        index = [*POSESEARCH, "index", *inputs, "--estimator", setup.estimator, "--db"]
        rounds = [  # in turn, because a machine's speed drifts
            [seconds(command) for command in ([*index, f"{folder}/{n}.db"], *peers)]
            for n in range(setup.rounds)
        ]
        stored = [Path(folder, "0.db"), *Path(folder).glob("0.db*/**/*.*")]
        return rounds, sum(path.stat().st_size for path in stored)


def film_speed(name: str, setup: Setup) -> dict:
    """Time one of `FILMS`."""
    film = joined_film(setup.data, setup.out, name)
    modes = {"tuned peer": "tuned", "peer": "plain"} if setup.peers else {}
    peers = tuple([peer_python(setup.out), PEER, film, mode] for mode in modes.values())
    rounds, stored = timed(setup, [film], peers)
    medians = dict(zip(["ours", *modes], map(median, zip(*rounds, strict=True)), strict=True))
    start = time.perf_counter()
    frames = sum(1 for _ in media.read_frames(film))
    return {
        "frames": frames,
        "rounds": rounds,
        "seconds": medians,
        "decoding on one core": round(time.perf_counter() - start, 2),
        "MB an hour": round(stored / 1e6 * 3600 / media.probe_media(film).seconds, 1),
        "ratios": {peer: round(medians[peer] / medians["ours"], 2) for peer in modes},
    }


def videos_speed(setup: Setup, videos: list[Path]) -> dict:
    """Time some videos, and give that as a multiple of the speed at which they play."""
    taken = median(ours for (ours,) in timed(setup, videos)[0])
    length = sum(media.probe_media(video).seconds for video in videos)
    return {
        "files": len(videos),
        "length": round(length),
        "seconds": taken,
        "times real time": round(length / taken, 1),
    }


def long_film(setup: Setup) -> dict:
    """Time a film of at least `LONG_SECONDS`."""
    short, film = joined_film(setup.data, setup.out, "sd"), setup.out / "long.mp4"
    if not film.exists():
        repeats = str(math.ceil(LONG_SECONDS / media.probe_media(short).seconds) - 1)
        command = ["ffmpeg", "-v", "error", "-stream_loop", repeats, "-i", short, "-c", "copy", film]
        subprocess.run(command, check=True)
    return videos_speed(setup, [film])


def short_clips(setup: Setup) -> dict:
    """Time many clips of a few seconds each."""
    return videos_speed(
        setup, sorted(setup.data.glob("tv_sd/*.avi")) + sorted(setup.data.glob("tv_hard/*.avi"))
    )


def photographs(setup: Setup) -> dict:
    """Time COCO's pictures, enlarged and given a sensor's grain so that they are as slow to decode."""
    folder = setup.out / "photos"
    if not folder.exists():
        folder.mkdir()
        grain = np.random.default_rng(0).integers(-4, 5, (*PHOTO_SIZE[::-1], 1), np.int16)
        for source in sorted((setup.data / "coco").rglob("*.jpg"))[:PHOTOS]:
            large = np.asarray(ImageOps.fit(Image.open(source).convert("RGB"), PHOTO_SIZE))
            Image.fromarray((large + grain).clip(0, 255).astype(np.uint8)).save(
                folder / source.name, quality=92
            )
    taken = median(ours for (ours,) in timed(setup, [folder])[0])
    return {"files": PHOTOS, "seconds": taken, "pictures a second": round(PHOTOS / taken, 1)}


def both_indexes(setup: Setup, videos: list[Path]) -> list[tuple[dict, dict]]:
    """Return each video's arrays in an exhaustive index and in the default one."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Library(Path(folder, "library.db"), estimator=setup.estimator) as library,
    ):
        tables = []
        for exhaustive in (False, True):
            library.index(videos, exhaustive=exhaustive)
            tables.append([library.arrays(films=[video]) for video in videos])
        return list(zip(tables[1], tables[0], strict=True))


def kept(setup: Setup) -> dict:
    """Compare the default index of `FILMS` with an exhaustive one, and with `estimate` on single frames."""
    results = {}
    for name in FILMS:
        film = joined_film(setup.data, setup.out, name)
        ((exhaustive, default),) = both_indexes(setup, [film])
        times = [frame.time for frame in media.read_frames(film, draft=True)][::SINGLE_FRAME_STEP]
        people = [
            (at, each.pose) for at in times for each in estimate(film, at=at, estimator=setup.estimator)
        ]
        poses = Poses.join([pose for _, pose in people])
        rows = matches({"time": [at for at, _ in people], "points": poses.points}, default)
        shows_an_arm = (poses.visibility[:, FOREARMS] >= SEEN).any(1)
        single = round(100 * float((rows >= 0)[shows_an_arm].mean()), 1)
        results[name] = agreement(exhaustive, default) | {"people with an arm in single frames": single}
    return results


def peaks(setup: Setup) -> dict:
    """Count the two-person clips in which every track's largest angle is near the exhaustive index's."""
    clips = sorted((setup.data / "interactions").glob("*.avi"))
    errors = {
        clip.name: [abs(float(true - ours)) for true, ours in peak_angles(*tables)]
        for clip, tables in zip(clips, both_indexes(setup, clips), strict=True)
    }
    missed = {name: round(max(each)) for name, each in errors.items() if max(each) > PEAK_TOLERANCE}
    near = [error <= PEAK_TOLERANCE for each in errors.values() for error in each]
    return {
        "clips": {"all": len(clips), "within tolerance": len(clips) - len(missed), "missed by": missed},
        "tracks": {"all": len(near), "within tolerance": sum(near)},
    }


PARTS: dict[str, Callable[[Setup], dict]] = {
    **{name: partial(film_speed, name) for name in FILMS},
    "long": long_film,
    "clips": short_clips,
    "photos": photographs,
    "kept": kept,
    "peaks": peaks,
}


def speed(data: Path, out: Path) -> dict:
    """Time both of `FILMS` with the default estimator."""
    return {name: film_speed(name, Setup(data, out)) for name in FILMS}


def main() -> None:
    """Print a line of JSON for each part that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the evaluation data, as docs/evaluation.md describes it")
    parser.add_argument("parts", nargs="*", metavar="part", help="by default all")
    parser.add_argument("--estimator", default=Setup.estimator)
    parser.add_argument("--rounds", type=int, default=Setup.rounds)
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="time posesearch alone")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part named {unknown.pop()}; choose from {', '.join(PARTS)}")
    setup = Setup(
        options.data, Path(__file__).with_name("out"), options.estimator, options.rounds, options.peers
    )
    setup.out.mkdir(exist_ok=True)
    for part in options.parts or PARTS:
        print(json.dumps({part: PARTS[part](setup)}), flush=True)


if __name__ == "__main__":
    main()
