"""Films to cut, which show their frame numbers and beep on cue, and hits in them."""

from fractions import Fraction

import av
import numpy as np

from posesearch.demo import Actor, write_picture
from posesearch.pose.person import Person
from posesearch.query.results import Hit

FILM, NTSC, PAL = Fraction(24000, 1001), Fraction(30000, 1001), Fraction(25)
BITS = 8


def numbered_film(path, rate, frames=60, size=(128, 72), beep=None, codecs=("libx264", "aac"), timecode=None):
    """Frame n shows n in binary stripes. The sound is silent but for a tone from frame `beep` for 0.1 s."""
    with av.open(str(path), "w") as container:
        video = container.add_stream(codecs[0], rate, width=size[0], height=size[1], pix_fmt="yuv420p")
        if timecode:
            video.metadata["timecode"] = timecode
        sound = None if beep is None else container.add_stream(codecs[1], 44100, layout="mono")
        for number in range(frames):
            stripes = 255 * (number >> np.arange(size[0]) * BITS // size[0] & 1).astype(np.uint8)
            frame = av.VideoFrame.from_ndarray(np.tile(stripes, (size[1], 1)), "gray")
            frame.pts, frame.time_base = number, 1 / rate
            container.mux(video.encode(frame))
            if sound:
                first, last = (round(n / rate * 44100) for n in (number, number + 1))
                since = np.arange(first, last) / 44100 - float(beep / rate)
                tone = 0.5 * np.sin(2 * np.pi * 800 * since) * (since >= 0) * (since < 0.1)
                block = av.AudioFrame.from_ndarray(np.float32([tone]), "fltp", "mono")
                block.rate, block.pts, block.time_base = 44100, first, Fraction(1, 44100)
                container.mux(sound.encode(block))
        for stream in container.streams:
            container.mux(stream.encode(None))
    return path


def hit(path, rate, first, last, best=None):
    """Of the frames from `first` up to `last`, timed to the microsecond as a library does."""
    start, end, time = (round(float(n / rate), 6) for n in (first, last, first if best is None else best))
    return Hit(path, start, end, time, 0.9, False, Person(Actor().at(), path=path, time=time))


def picture_hit(path):
    return Hit(write_picture(path, "hips"), 0, 0, 0, 0.8, False, Person(Actor("hips").at(), path=path))


def frame_numbers(path, across=(0, 1)):
    with av.open(str(path)) as container:
        rows = np.array(
            [frame.to_ndarray(format="gray")[frame.height // 2] for frame in container.decode(video=0)]
        )
    places = np.interp((np.arange(BITS) + 0.5) / BITS, (0, 1), across) * rows.shape[1]
    return ((rows[:, places.astype(int)] > 128) @ (1 << np.arange(BITS))).tolist()


def three_films(folder):
    """By rate: a wide one and a square one with sound, and a larger silent one."""
    return {
        FILM: numbered_film(folder / "café noir.mp4", FILM, beep=30),
        NTSC: numbered_film(folder / "square.mkv", NTSC, size=(64, 64), beep=20),
        PAL: numbered_film(folder / "silent.mp4", PAL, size=(256, 144)),
    }
