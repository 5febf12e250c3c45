"""Frames and short clips in forms that every browser shows, kept on disk beside the library."""

import secrets
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import cv2

from posesearch import media
from posesearch.library import File
from posesearch.media import Frame
from posesearch.media.decoder_pool import DecoderPool
from posesearch.media.frames import reduced
from posesearch.pose.thumbnails import encoded

FRAME_SIDE = 720  # pixels on the longer side: sharp on a card that is zoomed in twofold
MAX_BYTES = 1 << 30


def jpeg(frame: Frame) -> bytes:
    """Return a frame as a JPEG of at most `FRAME_SIDE` pixels on its longer side."""
    image = frame.image
    size = image.shape[1], image.shape[0]
    small = cv2.resize(image, reduced(size, min(FRAME_SIDE / max(size), 1)), interpolation=cv2.INTER_AREA)
    return encoded(small.astype(image.dtype, copy=False))


class PreviewCache:
    """JPEG frames and H.264 clips, made on first use, in a folder for each file's digest."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.decoders = folder, DecoderPool()

    def frame(self, file: File, time: float) -> Path:
        """Return the JPEG of the frame that shows at a time. Raises if it is new and the file is offline."""

        def write(source: Path, path: Path) -> None:
            path.write_bytes(jpeg(media.read_frame(source, time, self.decoders)))

        return self._cached(file, f"{time:.3f}.jpg", write)

    def clip(self, file: File, start: float, end: float) -> Path:
        """Return the MP4 of a range of a video, likewise."""
        from posesearch.media.cutting import Segment, join
        from posesearch.media.sources import read_source

        def write(source: Path, path: Path) -> None:
            join(path, [Segment(source, read_source(source), start, end)], preview=True)

        return self._cached(file, f"{start:.3f}-{end:.3f}.mp4", write)

    def _cached(self, file: File, name: str, write: Callable[[Path, Path], None]) -> Path:
        path = self._folder / file.digest / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f"{secrets.token_hex(8)}-{name}")
            try:
                with file.content.reading() as source:
                    write(source, draft)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        return path

    def prune(self, files: Iterable[File]) -> None:
        """Drop what shows any other file than these, and the oldest of the rest beyond `MAX_BYTES`."""
        keys = {file.digest for file in files}
        for folder in self._folder.glob("*"):
            if folder.name not in keys:
                shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            kept = sorted(
                ((path.stat(), path) for path in self._folder.glob("*/*")), key=lambda e: -e[0].st_mtime
            )
            size = 0
            for status, path in kept:
                size += status.st_size
                if size > MAX_BYTES:
                    path.unlink()
