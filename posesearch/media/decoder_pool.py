"""Keeping videos open between frames: reading a feature film's MP4 index takes as long as decoding one."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from posesearch.media.containers import Video, open_video

MOST_OPEN = 8  # each may hold some decoded frames
IDLE = 15.0  # seconds without use after which all are closed, so that their drives can be ejected


class _Kept(NamedTuple):
    content: tuple[Path, int, int]
    video: Video
    closer: ExitStack


class DecoderPool:
    """Each open video is lent to one thread at a time, which must seek before it reads."""

    def __init__(self) -> None:
        self._kept: list[_Kept] = []
        self._lock = threading.Lock()
        self._timer = threading.Timer(IDLE, self.close)

    @contextmanager
    def lend(self, path: Path) -> Iterator[Video]:
        status = path.stat()
        content = path, status.st_size, status.st_mtime_ns
        with self._lock:
            if kept := next((each for each in self._kept if each.content == content), None):
                self._kept.remove(kept)
        with kept.closer if kept else ExitStack() as closer:
            video = kept.video if kept else closer.enter_context(open_video(path))
            try:
                yield video
            except GeneratorExit:  # its reader has had the frames that it wanted, and all went well
                if video.format == "mov":  # others open quickly, and not all of them can seek
                    self._keep(_Kept(content, video, closer.pop_all()))
                raise

    def _keep(self, kept: _Kept) -> None:
        with self._lock:
            self._kept.append(kept)
            if len(self._kept) > MOST_OPEN:
                self._kept.pop(0).closer.close()
            self._timer.cancel()
            self._timer = threading.Timer(IDLE, self.close)
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        with self._lock:
            while self._kept:
                self._kept.pop().closer.close()
