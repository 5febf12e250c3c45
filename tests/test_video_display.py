"""What a file states about how it is to be shown: 3-D packing, a crop, its colours and its frame rate."""

import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from numbered import X264, card, cards, write

from posesearch.media import find_media, probe_media, read_frame
from posesearch.media.sources import read_source

SIZE = (320, 180)


def assert_shows(path, expected):
    for frame in (read_frame(path), read_frame(path, 1.3)):
        assert frame.size == probe_media(path).size == expected.shape[1::-1]
        assert np.abs(frame.image.astype(int) - expected).mean() < 8


@pytest.mark.parametrize("is_squeezed", [True, False])
@pytest.mark.parametrize("mode", ["left_right", "right_left", "top_bottom", "bottom_top"])
def test_3d_video_shows_the_left_eye_in_its_true_shape(tmp_path, mode, is_squeezed):
    left = card(421, SIZE)
    eyes = [left, 255 - left] if mode in ("left_right", "top_bottom") else [255 - left, left]
    packed = np.concatenate(eyes, axis=int("left" in mode))
    packed = cv2.resize(packed, SIZE, interpolation=cv2.INTER_AREA) if is_squeezed else packed
    path = write(tmp_path / "a.mkv", [packed] * 35, metadata={"stereo_mode": mode})
    assert_shows(path, left)


def test_3d_video_may_say_so_in_its_h264_stream(tmp_path):
    packed = np.hstack([card(421, (160, 180)), card(7, (160, 180))])
    options = {**X264, "x264-params": X264["x264-params"] + ":frame-packing=3"}
    assert_shows(write(tmp_path / "a.mp4", [packed] * 35, options=options), card(421, SIZE))


def test_a_movs_clean_aperture_is_all_that_shows(tmp_path):
    padded = np.pad(card(421, SIZE), ((10, 30), (24, 8), (0, 0)), constant_values=128)
    content = bytearray(write(tmp_path / "a.mov", [padded] * 35).read_bytes())
    aperture = struct.pack(">I4s8i", 40, b"clap", 320, 1, 180, 1, 8, 1, -10, 1)  # size, then centre's offset
    place = content.rindex(b"moov") - 4
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        place = content.index(parent, place) - 4
        struct.pack_into(">I", content, place, struct.unpack_from(">I", content, place)[0] + len(aperture))
    place = content.index(b"avcC", place) - 4
    (tmp_path / "a.mov").write_bytes(content[:place] + aperture + content[place:])
    assert_shows(tmp_path / "a.mov", card(421, SIZE))


@pytest.mark.parametrize(("size", "matrix"), [((1280, 720), "ITU709"), ((720, 576), "ITU601")])
def test_untagged_video_has_the_colours_that_players_give_it(tmp_path, size, matrix):
    green = av.VideoFrame.from_ndarray(np.full((size[1], size[0], 3), (30, 200, 60), np.uint8))
    planes = green.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range="MPEG").to_ndarray()
    header = f"YUV4MPEG2 W{size[0]} H{size[1]} F25:1 C420\nFRAME\n"
    (tmp_path / "a.y4m").write_bytes(header.encode() + planes.tobytes())
    frame = read_frame(tmp_path / "a.y4m")
    assert np.abs(np.array([frame.image[9, 9], frame.thumbnail[9, 9]], int) - (30, 200, 60)).max() <= 4


NTSC = Fraction(30000, 1001)
RATES = {
    "a.dv": {"codec": "dvvideo", "options": {}, "rate": 25},
    "a.m2v": {"codec": "mpeg2video", "options": {}, "rate": NTSC},
    "a.h264": {"rate": NTSC},
    "a.264": {"rate": 100},
    "a.hevc": {"codec": "libx265", "options": {"x265-params": "pools=none:log-level=none"}, "rate": 50},
    "variable.mp4": {"stamps": [*range(6), *range(6, 24, 3)], "rate": 25},
    "variable.mkv": {"stamps": [*range(6), *range(6, 24, 3)], "rate": 25},
}


@pytest.mark.parametrize("name", RATES)
def test_raw_and_variable_streams_are_found_in_folders_and_have_their_true_rate(tmp_path, name):
    path = write(tmp_path / name, cards(12, (720, 576) if name == "a.dv" else (160, 96)), **RATES[name])
    assert list(find_media([tmp_path])) == [path.resolve()]
    assert read_source(path).rate == RATES[name]["rate"]
    assert probe_media(path).rate == pytest.approx(float(RATES[name]["rate"]))


def test_h264_copied_into_an_avi_keeps_its_rate_and_length(tmp_path):
    with (
        av.open(write(tmp_path / "a.ts", cards(50), options={"preset": "ultrafast"})) as source,
        av.open(tmp_path / "a.avi", "w") as copy,
    ):
        stream = copy.add_stream_from_template(source.streams.video[0])
        stream.time_base = Fraction(1, 50)  # a tick for each field, as `ffmpeg -c copy` writes it
        for packet in source.demux():
            if packet.size:
                packet.pts = packet.dts = packet.dts - source.streams.video[0].start_time
                packet.stream = stream
                copy.mux(packet)
    assert read_source(tmp_path / "a.avi").rate == 25
    assert probe_media(tmp_path / "a.avi").seconds == pytest.approx(2)
