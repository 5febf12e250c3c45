"""A running server with a small library, for the tests of the page."""

import shutil
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import httpx

from posesearch.web.server import Server


@dataclass
class Served:
    url: str
    db: Path

    def post(self, name, /, **fields):
        return httpx.post(f"{self.url}api/{name}", json=fields, timeout=120, trust_env=False)

    def call(self, name, /, **fields):
        response = self.post(name, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def get(self, path, **options):
        return httpx.get(self.url + path, timeout=120, trust_env=False, **options)


@contextmanager
def serving(db, copy_of=None, port=0):
    if copy_of:
        shutil.copy(copy_of, db)
    server = Server(db, port)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield Served(server.url, db)
    finally:
        server.stop()
        thread.join()


def as_avi(source, target):
    """The same frames as MPEG-4 in AVI, which no browser plays."""
    with av.open(source) as video, av.open(target, "w") as avi:
        original = video.streams.video[0]
        stream = avi.add_stream("mpeg4", original.average_rate, {"b": "3M"})
        encoder, decoder = stream.codec_context, original.codec_context
        encoder.width, encoder.height = decoder.width, decoder.height
        for number, frame in enumerate(video.decode(original)):
            frame.pts, frame.time_base = number, 1 / Fraction(original.average_rate)
            avi.mux(stream.encode(frame))
        avi.mux(stream.encode(None))
    return target
