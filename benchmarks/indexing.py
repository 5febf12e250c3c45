"""Indexing two films, whole process against whole process, and what the default index keeps."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from agreement import agreement
from processes import POSESEARCH, seconds

from posesearch import Library, media

FILMS = {"sd": ("tv_sd", "640:360", 25, "medium"), "hd": ("tv_hd", "1920:1080", 30, "fast")}
PEER = Path(__file__).with_name("peer.py")


def joined_film(data: Path, out: Path, name: str) -> Path:
    """A folder's clips as one H.264 film, made once with the ffmpeg program."""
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
    python = out / "peer" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", out / "peer"], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "mediapipe==0.10.21", "scenedetect==0.6.7"], check=True
        )
    return python


def speed(data: Path, out: Path) -> dict:
    results = {}
    for name in FILMS:
        film = joined_film(data, out, name)
        with tempfile.TemporaryDirectory() as folder:
            peers = [[peer_python(out), PEER, film, mode] for mode in ("tuned", "plain")]
            rounds = [  # in turn, because a machine's speed drifts
                list(map(seconds, [[*POSESEARCH, "index", film, "--db", f"{folder}/{n}.db"], *peers]))
                for n in range(3)
            ]
            stored = sum(path.stat().st_size for path in Path(folder).glob("0.db*/**/*.*"))
            stored += Path(folder, "0.db").stat().st_size
        ours, tuned, plain = map(median, zip(*rounds, strict=True))
        start = time.perf_counter()
        frames = sum(1 for _ in media.read_frames(film))
        results[name] = {
            "frames": frames,
            "rounds": rounds,
            "seconds": {"ours": ours, "peer": plain, "tuned peer": tuned},
            "decoding on one core": round(time.perf_counter() - start, 2),
            "MB an hour": round(stored / 1e6 * 3600 / media.probe_media(film).seconds, 1),
            "ratios": {"peer": round(plain / ours, 2), "tuned peer": round(tuned / ours, 2)},
        }
    return results


def kept(data: Path, out: Path) -> dict:
    results = {}
    for name in FILMS:
        with tempfile.TemporaryDirectory() as folder, Library(Path(folder, "library.db")) as library:
            library.index([joined_film(data, out, name)])
            default = library.arrays()
            library.index([joined_film(data, out, name)], exhaustive=True)
            results[name] = agreement(library.arrays(), default)
    return results
