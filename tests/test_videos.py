import socket
import subprocess
import sys
from fractions import Fraction
from itertools import islice, pairwise, takewhile
from math import inf
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numbered import X264, card, cards, number_on, write

from posesearch.errors import Error
from posesearch.media import TIME_TOLERANCE, frames_at, group_times, probe_media, read_frame, read_frames
from posesearch.media.hdr import hlg_light, pq_light
from posesearch.media.probing import (
    LAST_SECONDS,
    LONGEST_CHUNK,
    SHORTEST_CHUNK,
    SHORTEST_LAST_CHUNK,
    USUAL_CHUNK,
    choose_seams,
)

FORMATS = Path(__file__).parents[2] / "shared" / "data" / "formats"
COUNT = 350  # 14 seconds: three chunks
OPEN_GOP = {**X264, "x264-params": X264["x264-params"] + ":open-gop=1"}
MPEG = {"bf": "2", "g": "15", "b": "400k"}
KINDS = {
    "h264.mp4": {"muxing": {"movflags": "faststart"}},
    "fragments.mp4": {"options": {"preset": "ultrafast"}, "muxing": {"movflags": "frag_keyframe+empty_moov"}},
    "open-gop.mov": {"options": OPEN_GOP},
    "intra-refresh.mp4": {"options": {**X264, "intra-refresh": "1"}},
    "hevc.mp4": {
        "codec": "libx265",
        "options": {"preset": "ultrafast", "x265-params": "keyint=30:pools=none:log-level=none"},
    },
    "h264.mkv": {},
    "late-start.mkv": {"stamps": range(2500, 2500 + COUNT)},
    "no-duration.mkv": {"muxing": {"live": "1"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"deadline": "realtime", "cpu-used": "8", "g": "50"}},
    "b-frames.avi": {"codec": "mpeg4", "options": MPEG},
    "h264.avi": {"options": OPEN_GOP},
    "open-gop.ts": {"options": OPEN_GOP, "stamps": range(250, 250 + COUNT)},
    "clock-wraps.ts": {"stamps": range(2_385_900, 2_385_900 + COUNT)},
    "mpeg2.m2ts": {"codec": "mpeg2video", "options": MPEG},
    "mpeg2.vob": {"codec": "mpeg2video", "options": MPEG},
    "mpeg1.mpg": {"codec": "mpeg1video", "options": MPEG},
    "bare.h264": {},
    "h264.flv": {},
    "wmv2.wmv": {"codec": "wmv2", "options": {"b": "400k"}},
    "animated.gif": {"codec": "gif", "options": {}, "pix_fmt": "rgb8"},
}


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    folder, images = tmp_path_factory.mktemp("films"), cards(COUNT)
    return lambda name: (
        folder / name if (folder / name).exists() else write(folder / name, images, **KINDS[name])
    )


def seen(frames):
    return [(round(frame.time, 3), number_on(frame.thumbnail)) for frame in frames]


def timeline(numbers):
    return [(round(number / 25, 3), number) for number in numbers]


def by_chunks(path):
    for start, end in pairwise([*probe_media(path).seams, inf]):
        frames = takewhile(lambda frame, end=end: frame.time < end - TIME_TOLERANCE, read_frames(path, start))
        yield from (frame for frame in frames if frame.time >= start - TIME_TOLERANCE)


def assert_shows(image, expected, tolerance=8):
    assert image.shape == expected.shape
    assert image.flags.c_contiguous
    assert np.abs(image.astype(int) - expected).mean() < tolerance


@pytest.mark.parametrize("name", KINDS)
def test_every_container_gives_each_frame_once_at_its_time(film, name):
    outline, frames = probe_media(film(name)), list(read_frames(film(name)))
    assert seen(frames) == timeline(range(COUNT))
    assert (outline.size, outline.damage, outline.rate) == ((160, 96), None, pytest.approx(25, abs=0.1))
    assert outline.seconds == pytest.approx(COUNT / 25, abs=0.09)
    assert not any(frame.damaged for frame in frames)
    assert set(outline.seams) <= {frame.time for frame in frames}
    assert seen(by_chunks(film(name))) == timeline(range(COUNT))


@pytest.mark.parametrize("name", KINDS)
def test_a_seek_gives_the_very_frames_of_a_full_reading(film, name):
    whole = list(read_frames(film(name)))
    for number in (1, 2, *range(146, 152), 209, 210, 301, COUNT - 2, COUNT - 1):
        for time in (number / 25, number / 25 + 0.039)[: 1 + number % 2]:
            frames = list(islice(read_frames(film(name), time), 3))
            assert [frame.time for frame in frames] == [frame.time for frame in whole[number : number + 3]]
            assert np.array_equal(frames[0].image, whole[number].image)
            assert not any(frame.damaged for frame in frames)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("start", [0.0, 6.08])
def test_a_draft_reading_gives_every_frame_and_decodes_a_skipped_one_on_demand(film, name, start):
    frames = list(read_frames(film(name), start, draft=True))
    numbers = range(round(start * 25), COUNT)
    assert [round(frame.time * 25) for frame in frames] == list(numbers)
    decoded = [frame for frame in frames if frame.decoded]
    assert seen(decoded) == timeline(round(frame.time * 25) for frame in decoded)
    assert seen(frames[20:30]) == timeline(numbers[20:30])
    assert frames[0].decoded and frames[-1].decoded and not any(frame.damaged for frame in frames)
    assert all(earlier.decoded or later.decoded for earlier, later in pairwise(frames))
    if name in ("h264.mp4", "hevc.mp4", "h264.mkv", "open-gop.ts"):
        assert len(decoded) < 0.85 * len(frames)


@pytest.mark.parametrize("name", KINDS)
def test_the_frames_at_several_times_are_those_of_a_full_reading(film, name):
    numbers = [3, 3, 4, 8, 29, 30, 31, 140, 200, 202, COUNT - 2, COUNT - 1]
    times = [number / 25 + 0.02 * (place % 2) for place, number in enumerate(numbers)]
    groups = group_times(film(name), times)
    assert [time for group in groups for time in group] == times
    assert seen(frames_at(film(name), times)) == timeline(numbers)
    assert seen(frame for group in groups for frame in frames_at(film(name), group)) == timeline(numbers)


def test_times_are_read_in_one_pass_unless_a_key_frame_lies_between_them(film):
    assert group_times(film("h264.mp4"), [1.25, 2.2, 3.7, 3.8]) == [[1.25, 2.2], [3.7, 3.8]]


@pytest.mark.parametrize("name", ["h264.mp4", "no-duration.mkv", "b-frames.avi", "open-gop.ts", "mpeg2.vob"])
@pytest.mark.parametrize("time", [14.0, 9999.0])
def test_a_time_past_the_end_says_how_long_the_video_is(film, name, time):
    with pytest.raises(Error, match="is only 0:14 long"):
        read_frame(film(name), time)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_with_a_variable_frame_rate_a_frame_shows_until_the_next(tmp_path, name):
    stamps = [*range(40), *range(100, 400, 3)]
    path = write(tmp_path / name, [card(stamp) for stamp in stamps], stamps=stamps)
    assert seen(by_chunks(path)) == timeline(stamps)
    assert seen(read_frame(path, time) for time in (3.0, 3.999, 4.0, 4.1)) == timeline([39, 39, 100, 100])
    assert probe_media(path).damage is None


@pytest.mark.parametrize("name", ["open-gop.ts", "mpeg2.vob"])
def test_joined_recordings_whose_clock_restarts_play_on(film, tmp_path, name):
    joined = tmp_path / name
    joined.write_bytes(film(name).read_bytes() * 2)
    expected = [(round(number / 25, 3), number % COUNT) for number in range(2 * COUNT)]
    assert seen(read_frames(joined)) == seen(by_chunks(joined)) == expected
    assert seen([read_frame(joined, 20.0)]) == [(20.0, 150)]


def test_a_recording_that_starts_between_key_frames_is_not_damaged(film, tmp_path):
    (path := tmp_path / "a.ts").write_bytes(film("open-gop.ts").read_bytes()[188 * 40 :])
    frames = list(read_frames(path))
    assert [number for _, number in seen(frames)] == list(range(30, COUNT))
    assert probe_media(path).damage is None
    assert not any(frame.damaged for frame in frames)


def test_frames_stamped_in_the_order_of_decoding_are_timed_in_the_order_of_showing(film, tmp_path):
    with av.open(film("h264.avi")) as source, av.open(tmp_path / "copy.mp4", "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.pts, packet.dts, packet.stream = number, number, stream
            copy.mux(packet)
    assert seen(by_chunks(tmp_path / "copy.mp4")) == timeline(range(COUNT))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_that_starts_earlier_and_ends_later_sets_the_clock_and_is_no_damage(tmp_path, name):
    def add_sound(container):
        stream = container.add_stream("flac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 48_000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        return lambda: container.mux([*stream.encode(silence), *stream.encode()])

    path = write(tmp_path / name, cards(50, first=25), stamps=range(25, 75), set_up=add_sound)
    assert seen(read_frames(path)) == timeline(range(25, 75))
    assert probe_media(path).damage is None


@pytest.mark.parametrize(("name", "is_marked"), [("a.mp4", True), ("a.mkv", False)])
def test_cover_art_before_the_video_is_passed_over(tmp_path, name, is_marked):
    def add_cover(container):
        stream = container.add_stream("mjpeg", 25, width=320, height=320, pix_fmt="yuvj420p")
        if is_marked:
            stream.disposition = av.stream.Disposition.attached_pic
        return lambda: container.mux(stream.encode(av.VideoFrame.from_ndarray(card(999, (320, 320)))))

    assert seen(read_frames(write(tmp_path / name, cards(10), set_up=add_cover))) == timeline(range(10))


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_video_comes_upright(tmp_path, quarters, is_mirrored):
    stored = np.rot90(card(5)[:, ::-1] if is_mirrored else card(5), -quarters).copy()
    path = write(tmp_path / "a.mov", [stored] * 3, turn=(90 * quarters, is_mirrored))
    frame = read_frame(path, 0.08)
    assert probe_media(path).size == frame.size == (160, 96)
    assert_shows(frame.image, card(5))
    assert_shows(frame.thumbnail, card(5, (128, 77)), tolerance=12)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_non_square_pixels_come_in_proportion(tmp_path, name):
    path = write(tmp_path / name, cards(30, (120, 96), first=5), sample_aspect_ratio=Fraction(4, 3))
    assert probe_media(path).size == (160, 96)
    assert_shows(read_frame(path).image, card(5))


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv422p10le", "yuv444p", "gray", "bgra"])
def test_odd_sizes_and_other_pixel_formats_show_the_same(tmp_path, pixels):
    image = card(5, (161, 97))
    path = write(tmp_path / "a.mkv", [image], "ffv1", {}, pix_fmt=pixels)
    grey = (image @ [0.299, 0.587, 0.114])[..., None].repeat(3, 2)
    assert_shows(read_frame(path).image, grey if pixels == "gray" else image, tolerance=4)


def test_a_large_frame_keeps_its_size_and_has_a_reduced_image(tmp_path):
    frame = read_frame(write(tmp_path / "a.mp4", [card(5, (3840, 2160))], options={"preset": "ultrafast"}))
    assert frame.size == (3840, 2160)
    assert_shows(frame.image, card(5, (1920, 1080)))


def test_an_interlaced_frame_shows_its_first_field_without_combs(tmp_path):
    woven = card(0b0101010101)
    woven[1::2] = card(0b1010101010)[1::2]
    path = write(tmp_path / "a.ts", [woven] * 3, options={"x264-params": "tff=1:crf=10"})
    assert_shows(read_frame(path).image, card(0b0101010101))


@pytest.mark.parametrize(("light", "transfer"), [(pq_light, 16), (hlg_light, 18)])
def test_hdr_looks_like_the_ordinary_picture(tmp_path, light, transfer):
    picture = np.array([[200, 150, 120], [60, 110, 70], [128, 128, 128], [30, 30, 30]]).repeat(16, 0)
    picture = np.tile(picture, (32, 1, 1))
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    levels = np.linspace(0, 1, 1024)
    signal = np.interp(203 * (picture / 255) ** 2.4 @ to_bt2020.T, light(levels), levels)
    tags = {"color_trc": transfer, "color_primaries": 9, "colorspace": 9, "pix_fmt": "yuv420p10le"}
    path = write(tmp_path / "a.mkv", [np.rint(255 * signal).astype(np.uint8)], options={"crf": "4"}, **tags)
    assert_shows(read_frame(path).image, picture, tolerance=4)


def test_hdr_curves_put_a_white_card_where_the_standard_does():
    assert pq_light(np.array([0, 0.5807, 1])) == pytest.approx([0, 203, 10_000], rel=0.01)
    assert hlg_light(np.array([0, 0.75, 1])) == pytest.approx([0, 203, 1000], rel=0.01)


def test_a_size_that_changes_mid_stream_is_shown_on_the_same_screen(tmp_path):
    parts = [((160, 96), 1), ((320, 192), 1), ((240, 96), Fraction(2, 3)), ((80, 96), 1)]
    with (path := tmp_path / "a.ts").open("wb") as joined:
        for part, (size, aspect) in enumerate(parts):
            stamps = range(200 * part + 25, 200 * part + 225)
            images = cards(200, size, first=200 * part)
            joined.write(
                write(
                    tmp_path / "p.ts", images, stamps=stamps, sample_aspect_ratio=Fraction(aspect)
                ).read_bytes()
            )
    frames = list(by_chunks(path))
    assert {frame.size for frame in frames} == {probe_media(path).size} == {(160, 96)}
    assert seen(frames[:600]) == timeline(range(600))
    assert_shows(frames[700].image, np.pad(card(700, (80, 96)), ((0, 0), (40, 40), (0, 0))))


@pytest.mark.parametrize(
    "name", ["h264.mp4", "h264.mkv", "vp9.webm", "b-frames.avi", "h264.flv", "open-gop.ts"]
)
def test_a_cut_off_video_gives_what_is_there_and_says_how_much(film, tmp_path, name):
    content = film(name).read_bytes()
    (path := tmp_path / name).write_bytes(content[: len(content) * 2 // 3 | 1])
    outline, frames = probe_media(path), seen(by_chunks(path))
    assert "cut off" in outline.damage
    assert name.endswith(".ts") or "of its 0:14" in outline.damage
    assert len(frames) == pytest.approx(outline.seconds * 25, abs=3)
    assert frames[:150] == timeline(range(150))


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "b-frames.avi", "mpeg2.m2ts", "mpeg2.vob"])
def test_reading_goes_on_after_a_damaged_stretch_and_tells_of_it(film, tmp_path, name):
    content = bytearray(film(name).read_bytes())
    stretch = slice(len(content) * 4 // 10, len(content) * 6 // 10)
    content[stretch] = np.random.default_rng(0).bytes(stretch.stop - stretch.start)
    (path := tmp_path / name).write_bytes(content)
    frames = list(by_chunks(path))
    assert seen(frames[:50] + frames[-50:]) == timeline([*range(50), *range(COUNT - 50, COUNT)])
    assert [frame.time for frame in frames] == [frame.time for frame in read_frames(path)]
    assert probe_media(path).damage or any(frame.damaged for frame in frames)
    draft = list(read_frames(path, draft=True))
    assert seen(draft[:20] + draft[-20:]) == seen(frames[:20] + frames[-20:])
    assert probe_media(path).damage or any(frame.damaged for frame in draft)


def test_a_time_in_the_unwritten_half_of_a_download_is_refused(film, tmp_path):
    content = film("h264.mp4").read_bytes()
    (path := tmp_path / "a.mp4").write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    assert list(read_frames(path))[-1].damaged
    with pytest.raises(Error, match="is damaged after 0:0"):
        read_frame(path, 13.0)


@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"Dear diary\n" * 99, "is no video")])
def test_a_file_that_is_no_video_is_refused(tmp_path, content, cause):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(Error, match=cause):
        probe_media(tmp_path / "a.mp4")


def test_a_frame_past_the_pixel_limit_is_refused_from_its_header(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W16000 H9000 F25:1 C420\nFRAME\n")
    with pytest.raises(Error, match="16000 x 9000 pixels, more than the limit"):
        read_frame(tmp_path / "a.y4m")


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.ffconcat"])
@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://127.0.0.1:{port}/real.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile real.ts\n",
    ],
)
def test_a_playlist_opens_neither_an_address_nor_another_file(tmp_path, name, playlist):
    write(tmp_path / "real.ts", cards(10))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (tmp_path / name).write_text(playlist.format(port=listener.getsockname()[1]))
        with pytest.raises(Error, match="is no video"):
            read_frame(tmp_path / name)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("name", ["concat:other.mp4", "100%03d.mp4", 'it\'s "舞" @1 #2.MP4', "no suffix"])
def test_an_odd_name_is_only_a_name(tmp_path, monkeypatch, name):
    if sys.platform == "win32" and set(name) & set(':"'):
        pytest.skip("Windows forbids this name")
    monkeypatch.chdir(tmp_path)
    write("other.mp4", [card(1)])
    Path(write("own.mp4", [card(2)])).rename(name)
    assert number_on(read_frame(Path(name)).image) == 2


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([0.04, 1, 7, 90]), st.booleans()), min_size=1, max_size=200))
def test_seams_are_frames_that_bound_chunks_of_at_most_a_minute(frames):
    times = np.cumsum([step for step, _ in frames]).round(6)
    seams = choose_seams(times, times[[is_key for _, is_key in frames]])
    assert set(seams[1:]) <= set(times)
    assert all(later - earlier >= SHORTEST_CHUNK - 1e-3 for earlier, later in pairwise(seams))
    short = [earlier for earlier, later in pairwise(seams) if later - earlier < USUAL_CHUNK - 1e-3]
    assert all(start >= LONGEST_CHUNK and start >= times[-1] - LAST_SECONDS for start in short)
    for start, end in pairwise([*seams, inf]):
        inside = times[(times >= start) & (times < min(end, times[-1] - SHORTEST_LAST_CHUNK))]
        assert np.all(inside - inside[:1] <= LONGEST_CHUNK + 1e-3)


def test_chunks_grow_short_at_the_end_of_a_film_but_not_in_a_clip():
    times = np.arange(0, 90, 0.04).round(6)
    assert np.diff(choose_seams(times, times[::25])).tolist() == [6] * 13 + [3] * 3
    assert choose_seams(times[:500], times[:500:25]) == (0, 6, 12, 18)


@pytest.mark.skipif(not FORMATS.exists(), reason="needs the camera files in ../shared/data/formats")
@pytest.mark.parametrize(
    ("name", "size", "count"),
    [
        ("carphone_pristine.mp4", (193, 144), 120),
        ("dolbyVision-hdr.MOV", (720, 1280), 4),
        ("iphone6_with-gps.mov", (320, 568), 120),
        ("mv_with_2_top_shots.mp4", (1080, 1440), 53),
        ("sony_a7m3_1080i.mts", (1920, 1080), 13),
        ("../tv_sd/hug_0001.avi", (624, 352), 204),  # switches to packed B-frames halfway
    ],
)
def test_real_files_are_whole_and_seek_to_their_own_frames(name, size, count):
    outline, frames = probe_media(FORMATS / name), list(read_frames(FORMATS / name))
    assert (outline.size, outline.damage, len(frames), frames[0].time) == (size, None, count, 0)
    assert not any(frame.damaged for frame in frames)
    late = frames[count * 3 // 4]
    assert np.array_equal(read_frame(FORMATS / name, round(late.time, 3)).image, late.image)


def test_the_readers_are_imported_only_when_needed():
    script = "import sys, posesearch.media; print(*{'av', 'PIL', 'pillow_heif'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == []
