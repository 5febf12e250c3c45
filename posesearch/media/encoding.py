"""Writing H.264 and AAC in MP4."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from posesearch.errors import Error
from posesearch.media.frames import Image
from posesearch.media.sound import SAMPLE_RATE, Samples

BT709 = 1  # H.273's number for its matrix, primaries and transfer alike
KEY_FRAME_GAP = 2  # seconds
THREADS = 4  # each holds some frames; a fixed number also gives the same file on every machine


class Encoder:
    """The streams of an MP4 that is being written. Both sides of `size` are even."""

    def __init__(
        self, container: OutputContainer, size: tuple[int, int], rate: Fraction, has_sound: bool, quick: bool
    ) -> None:
        self.container, self.rate = container, rate
        self.frames = self.samples = 0
        options = {"crf": "24", "preset": "ultrafast"} if quick else {"crf": "20", "preset": "veryfast"}
        options["mbtree"] = "0"  # with it, the same frames give another file each time on AVX-512
        self._stream = container.add_stream("libx264", rate, options)
        self._sound = (
            container.add_stream("aac", SAMPLE_RATE, layout="stereo", bit_rate=192_000) if has_sound else None
        )
        if self._sound and quick:
            self._sound.codec_context.options = {"aac_coder": "fast"}
        self._converter = VideoReformatter()
        codec = self._stream.codec_context
        codec.width, codec.height = size
        codec.pix_fmt, codec.gop_size = "yuv420p", max(1, round(KEY_FRAME_GAP * rate))
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.color_range = ColorRange.MPEG
        codec.thread_type, codec.thread_count = "FRAME", THREADS  # encodes while the next frames are made

    def add_image(self, image: Image) -> None:
        """Append one frame."""
        frame = self._converter.reformat(
            av.VideoFrame.from_ndarray(image, "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        frame.pts, frame.time_base = self.frames, 1 / self.rate
        self.frames += 1
        self.container.mux(self._stream.encode(frame))

    def add_sound(self, samples: Samples) -> None:
        """Append stereo samples."""
        assert self._sound
        frame = av.AudioFrame.from_ndarray(samples, "s16p", "stereo")
        frame.pts, frame.rate, frame.time_base = self.samples, SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
        self.samples += frame.samples
        self.container.mux(self._sound.encode(frame))

    def flush(self) -> None:
        """Write what the codecs still hold."""
        self.container.mux(self._stream.encode(None))
        if self._sound:
            self.container.mux(self._sound.encode(None))


@contextmanager
def open_encoder(
    path: Path,
    size: tuple[int, int],
    rate: Fraction,
    metadata: Mapping[str, str] | None = None,
    has_sound: bool = False,
    quick: bool = False,
) -> Iterator[Encoder]:
    """Give an encoder for a new MP4, which is complete on leaving. `quick` trades quality for speed.

    Raises:
        Error: The file cannot be written.
    """
    try:
        with av.open(f"file:{path}", "w", "mp4", container_options={"movflags": "+faststart"}) as container:
            container.metadata.update(metadata or {})
            encoder = Encoder(container, size, rate, has_sound, quick)
            yield encoder
            encoder.flush()
    except av.FFmpegError as error:
        raise Error(
            f"{path.name} cannot be written ({error.strerror}); check its folder and drive"
        ) from error


def write_video(path: Path, images: Iterable[Image], rate: Fraction) -> None:
    """Write a silent film of one or more images of one size."""
    images = iter(images)
    first = next(images)
    with open_encoder(path, (first.shape[1], first.shape[0]), rate) as encoder:
        for image in chain([first], images):
            encoder.add_image(image)
