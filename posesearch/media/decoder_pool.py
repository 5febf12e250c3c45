"""Keeping videos open between frames: reading a feature film's MP4 index takes as long as decoding one."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from posesearch.media.containers import Video, open_video
from posesearch.media.disk import identity_of, unreadable

MAX_OPEN = 8  # each may hold some decoded frames
IDLE_SECONDS = 15.0  # without use, after which all are closed, so that their drives can be ejected


class _Idle(NamedTuple):
    video: Video
    closer: ExitStack


class DecoderPool:
    """Open videos, each lent to one thread at a time, which must seek before it reads."""

    def __init__(self) -> None:
        self._idle: list[_Idle] = []
        self._lock = threading.Lock()
        self._timer = threading.Timer(IDLE_SECONDS, self.close)

    @contextmanager
    def lend(self, path: Path, draft: bool) -> Iterator[Video]:
        """Lend a video of a file's present content, as `open_video` would open it."""
        try:
            identity = identity_of(path, path.stat())
        except OSError as error:
            raise unreadable(path, error) from error
        with self._lock:
            same = (each for each in self._idle if each.video.file.identity == identity)
            if idle := next((each for each in same if each.video.draft == draft), None):
                self._idle.remove(idle)
        with idle.closer if idle else ExitStack() as closer:
            video = idle.video if idle else closer.enter_context(open_video(path, draft))
            try:
                yield video
            except GeneratorExit:  # its reader has had the frames that it wanted, and all went well
                self._keep(video, closer)
                raise
            self._keep(video, closer)

    def _keep(self, video: Video, closer: ExitStack) -> None:
        if video.format != "mov":  # others open quickly, and not all of them can seek
            return
        with self._lock:
            self._idle.append(_Idle(video, closer.pop_all()))
            if len(self._idle) > MAX_OPEN:
                self._idle.pop(0).closer.close()
            self._timer.cancel()
            self._timer = threading.Timer(IDLE_SECONDS, self.close)
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        """Close the videos that are not lent. The pool can still be used."""
        with self._lock:
            while self._idle:
                self._idle.pop().closer.close()
