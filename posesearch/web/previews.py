"""Frames and short clips in forms that every browser shows, kept on disk beside the library."""

import secrets
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from posesearch import media
from posesearch.library import File
from posesearch.media import Frame
from posesearch.media.decoder_pool import DecoderPool
from posesearch.pose.thumbnails import encoded

FRAME_SIDE = 720  # pixels on the longer side: sharp on a card that is zoomed in twofold
MAX_PASS = 12.0  # seconds; key frames are seldom further apart
MAX_BYTES = 1 << 30


def jpeg(frame: Frame) -> bytes:
    """Return a frame as a JPEG of at most `FRAME_SIDE` pixels on its longer side."""
    return encoded(frame.preview(FRAME_SIDE))


class PreviewCache:
    """JPEG frames and H.264 clips, made on first use, in a folder for each file's digest."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.decoders = folder, DecoderPool()
        self._expected: list[tuple[str, float]] = []
        self._claimed: set[Path] = set()  # the frames that some thread is making
        self._claims = threading.Condition()

    def expect(self, frames: Iterable[tuple[str, float]]) -> None:
        """Name the frames that will be asked for next, by digest and time: neighbours are made together."""
        self._expected = list(frames)

    def frame(self, file: File, time: float) -> Path:
        """Return the JPEG of the frame that shows at a time. Raises if it is new and the file is offline."""
        path = self._frame_path(file, time)
        if path.exists():
            return path
        with self._claiming(file, time, self._same_pass(file, time)) as times:
            if times:
                with file.content.reading() as source:
                    frames = media.frames_at(source, times, self.decoders, draft=True)
                    images = [jpeg(frame) for frame in frames]
                for at, image in zip(times, images, strict=True):
                    with _writing(self._frame_path(file, at)) as draft:
                        draft.write_bytes(image)
        return path

    def clip(self, file: File, start: float, end: float) -> Path:
        """Return the MP4 of a range of a video, likewise."""
        from posesearch.media.joining import Segment, join
        from posesearch.media.sources import read_source

        path = self._folder / file.digest / f"{start:.3f}-{end:.3f}.mp4"
        if not path.exists():
            with _writing(path) as draft, file.content.reading() as source:
                join(draft, [Segment(source, read_source(source), start, end)], preview=True)
        return path

    def _frame_path(self, file: File, time: float) -> Path:
        return self._folder / file.digest / f"{time:.3f}.jpg"

    def _same_pass(self, file: File, time: float) -> list[float]:
        """Return a time and the expected ones that need the same frames decoded before them."""
        near = (at for digest, at in self._expected if digest == file.digest and abs(at - time) < MAX_PASS)
        times = sorted({time, *near})
        groups = media.group_times(file.content.verified_path(), times, self.decoders)
        return next(group for group in groups if time in group)

    @contextmanager
    def _claiming(self, file: File, time: float, times: list[float]) -> Iterator[list[float]]:
        """Give the times whose frames nobody has made or is making; none if that of `time` is made."""
        with self._claims:
            self._claims.wait_for(lambda: self._frame_path(file, time) not in self._claimed)
            paths = {at: self._frame_path(file, at) for at in times}
            own = {at: path for at, path in paths.items() if path not in self._claimed and not path.exists()}
            own = own if time in own else {}
            self._claimed.update(own.values())
        try:
            yield list(own)
        finally:
            with self._claims:
                self._claimed.difference_update(own.values())
                self._claims.notify_all()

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


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    """Give a temporary name, which becomes `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{secrets.token_hex(8)}-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
