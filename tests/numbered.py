"""Small videos in which every frame shows its own number, as a row of black and white bars."""

from fractions import Fraction

import av
import numpy as np

BITS = 10
X264 = {"preset": "veryfast", "x264-params": "keyint=30:scenecut=0:bframes=2:b-adapt=0"}


def card(number, size=(160, 96)):
    """Bars on top; below them red on the left and blue on the right, so that orientation shows."""
    width, height = size
    image = np.empty((height, width, 3), np.uint8)
    image[:] = 255 * (number >> (np.arange(width) * BITS // width) & 1)[:, None]
    image[height // 2 :, : width // 2] = (200, 40, 40)
    image[height // 2 :, width // 2 :] = (40, 40, 200)
    return image


def number_on(image):
    height, width = image.shape[:2]
    bars = image[height // 4, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1] > 128
    return int(bars @ 2 ** np.arange(BITS))


def cards(count, size=(160, 96), first=0):
    return [card(number, size) for number in range(first, first + count)]


def write(path, images, codec="libx264", options=X264, *, stamps=None, muxing=None, set_up=None, **settings):
    """Stamps count frames at `rate`. Other `settings` go on the encoder; `set_up` gets the container."""
    with av.open(f"file:{path}", "w", options=muxing) as container:
        finish = set_up(container) if set_up else None
        rate = settings.pop("rate", 25)
        stream = container.add_stream(codec, rate, options=dict(options))
        stream.metadata.update(settings.pop("metadata", {}))
        encoder = stream.codec_context
        encoder.height, encoder.width = images[0].shape[:2]
        encoder.thread_count = 1
        if turn := settings.pop("turn", None):
            stream.set_display_rotation(*turn)
        for name, value in settings.items():
            setattr(encoder, name, value)
        for stamp, image in zip(stamps or range(len(images)), images, strict=True):
            frame = av.VideoFrame.from_ndarray(image).reformat(
                format=encoder.pix_fmt,
                dst_colorspace="BT2020" if "colorspace" in settings else None,
                threads=1,
            )
            frame.pts, frame.time_base = stamp, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if finish:
            finish()
    return path
