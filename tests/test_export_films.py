"""Exports that point at frames or copy them. Each test film shows its frame numbers and beeps on cue."""

import re
import xml.etree.ElementTree as ElementTree
from fractions import Fraction
from urllib.parse import urlparse
from urllib.request import url2pathname

import av
import numpy as np
import opentimelineio as otio
import pytest

import posesearch
from posesearch.demo import Actor, write_picture
from posesearch.export import save_hits
from posesearch.media.cutting import Stretch, join
from posesearch.media.sources import read_source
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


def beeps(path):
    """When each tone starts, and how long the sound is."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    loud = np.flatnonzero(np.abs(samples) > 0.15) / frames[0].rate + frames[0].time
    return loud[np.diff(loud, prepend=-1) > 0.05].tolist(), len(samples) / frames[0].rate


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    return {
        FILM: numbered_film(folder / "café noir.mp4", FILM, beep=30),
        NTSC: numbered_film(folder / "square.mkv", NTSC, size=(64, 64), beep=20),
        PAL: numbered_film(folder / "silent.mp4", PAL, size=(256, 144)),
    }


def test_a_supercut_has_exactly_the_frames_of_each_hit_in_order(films, tmp_path):
    path = save_hits(
        tmp_path / "cut.mp4", [hit(films[FILM], FILM, *ends) for ends in ((40, 47), (3, 4), (55, 60))]
    )
    assert frame_numbers(path) == [*range(40, 47), 3, *range(55, 60)]


def test_a_supercut_of_mixed_films_keeps_each_in_proportion_and_in_step_with_its_sound(films, tmp_path):
    hits = [hit(films[PAL], PAL, 10, 35), hit(films[NTSC], NTSC, 5, 35), hit(films[FILM], FILM, 24, 48)]
    path = save_hits(tmp_path / "cut.mp4", [*hits, picture_hit(tmp_path / "still.png")])
    assert (read_source(path).size, read_source(path).rate) == ((256, 144), PAL)
    numbers = frame_numbers(path)
    assert len(numbers) == 3 * 25 + 50
    assert numbers[:25] == list(range(10, 35))
    assert numbers[50:75] == pytest.approx(np.linspace(24, 47, 25), abs=0.6)
    assert frame_numbers(path, (56 / 256, 200 / 256))[25:50] == pytest.approx(np.linspace(5, 34, 25), abs=0.7)
    starts, seconds = beeps(path)
    assert starts == pytest.approx([1 + 15 / NTSC, 2 + 6 / FILM], abs=0.03)
    assert seconds == pytest.approx(5, abs=0.03)


@pytest.mark.parametrize(
    ("name", "codecs"),
    [
        ("a.mp4", ("libx264", "aac")),
        ("a.ts", ("libx264", "ac3")),
        ("a.avi", ("mpeg4", "pcm_s16le")),
        ("a.mpg", ("mpeg2video", "mp2")),
    ],
)
def test_sound_stays_with_its_frame_after_a_seek(name, codecs, tmp_path):
    film = numbered_film(tmp_path / name, PAL, 150, beep=110, codecs=codecs)
    first = read_source(film).first * 25
    path = save_hits(tmp_path / "cut.mp4", [hit(film, PAL, first + 100, first + 120)])
    assert frame_numbers(path) == list(range(100, 120))
    assert beeps(path)[0] == pytest.approx([0.4], abs=0.015)


def test_a_preview_is_at_most_540_pixels_high(tmp_path):
    film = numbered_film(tmp_path / "large.mp4", PAL, 4, (1280, 720), beep=0)
    join(tmp_path / "preview.mp4", [Stretch(film, read_source(film), 0.04, 0.16)], preview=True)
    assert read_source(tmp_path / "preview.mp4").size == (960, 540)
    assert frame_numbers(tmp_path / "preview.mp4") == [1, 2, 3]


def test_a_folder_gets_one_clip_a_hit_at_its_own_size_and_rate(films, tmp_path):
    hits = [hit(films[NTSC], NTSC, 30, 36), hit(films[PAL], PAL, 25, 28)]
    for _ in range(2):
        save_hits(tmp_path / "clips", hits)
    clips = sorted((tmp_path / "clips").iterdir())
    assert [clip.name for clip in clips] == ["01_square_0m01.001s.mp4", "02_silent_0m01s.mp4"]
    assert [frame_numbers(clip) for clip in clips] == [list(range(30, 36)), [25, 26, 27]]
    assert [(s.size, s.rate, s.has_sound) for s in map(read_source, clips)] == [
        ((64, 64), NTSC, True),
        ((256, 144), PAL, False),
    ]


def test_a_clip_never_replaces_a_film_of_the_same_name(films, tmp_path):
    own = numbered_film(tmp_path / "01_silent_0m01s.mp4", PAL, 2)
    with pytest.raises(posesearch.Error, match="not as posesearch wrote it"):
        save_hits(tmp_path, [hit(films[PAL], PAL, 25, 28)])
    assert frame_numbers(own) == [0, 1]


@pytest.mark.parametrize("name", ["cut.mp4", "clips", "cut.otio"])
def test_a_film_that_cannot_be_cut_leaves_nothing_behind(name, films, tmp_path):
    beyond = [hit(films[PAL], PAL, 0, 5), hit(films[PAL], PAL, 500, 505)]
    with pytest.raises(posesearch.Error, match=r"only 0:02\.4 long|is offline"):
        save_hits(tmp_path / name, [hit(tmp_path / "gone.mp4", PAL, 0, 5)] if "otio" in name else beyond)
    assert not list(tmp_path.iterdir())


def test_hits_on_an_unplugged_drive_are_left_out_with_a_warning(films, tmp_path, caplog):
    path = save_hits(
        tmp_path / "cut.mp4", [hit(tmp_path / "gone.mp4", PAL, 0, 5), hit(films[PAL], PAL, 7, 9)]
    )
    assert frame_numbers(path) == [7, 8]
    assert "gone.mp4 is offline" in caplog.text


LATE = [(0, 1), (1799, 1801), (17981, 17983), (107891, 107950), (323_675, 323_677)]  # about dropped timecodes


@pytest.mark.parametrize("rate", [FILM, NTSC, PAL])
def test_a_timeline_is_exact_to_the_frame_three_hours_in(rate, films, tmp_path):
    path = save_hits(
        tmp_path / "cut.otio", [hit(films[rate], rate, a, b, b - 1) for a, b in LATE], name="hips"
    )
    timeline = otio.adapters.read_from_file(str(path))
    assert len(timeline.audio_tracks()) == (rate != PAL)
    for track in timeline.tracks:
        ranges = [clip.source_range for clip in track]
        assert [(r.start_time.value, r.end_time_exclusive().value) for r in ranges] == LATE
        assert {r.start_time.rate for r in ranges} == {float(rate)}
        assert {url2pathname(urlparse(c.media_reference.target_url).path) for c in track} == {
            str(films[rate])
        }
    assert [clip.markers[0].marked_range.start_time.value for clip in timeline.tracks[0]] == [
        b - 1 for _, b in LATE
    ]


def edl_events(path, base):
    """Source in and out, and record in and out, as frame numbers by SMPTE 12M."""

    def number(code):
        hours, minutes, seconds, frames = map(int, re.split("[:;]", code))
        minutes += 60 * hours
        return (
            (60 * minutes + seconds) * base
            + frames
            - (base // 15 * (minutes - minutes // 10) if ";" in code else 0)
        )

    lines = path.read_text("utf-8").splitlines()
    return [tuple(map(number, line.split()[-4:])) for line in lines if line[:1].isdigit()]


@pytest.mark.parametrize("rate", [FILM, NTSC, PAL])
def test_an_edit_list_is_exact_to_the_frame_three_hours_in(rate, films, tmp_path):
    path = save_hits(tmp_path / "cut.edl", [hit(films[rate], rate, *ends) for ends in LATE])
    events = edl_events(path, round(rate))
    assert [event[:2] for event in events] == LATE
    assert [event[2:] for event in events] == [(0, 1), (1, 3), (3, 5), (5, 64), (64, 66)]
    assert ("FCM: DROP FRAME" in path.read_text("utf-8")) == (rate == NTSC)
    timeline = otio.adapters.read_from_file(str(path), rate=float(rate))
    assert [(c.name, c.source_range.start_time.value) for c in timeline.video_tracks()[0]] == [
        (films[rate].name, a) for a, _ in LATE
    ]
    assert bool(timeline.audio_tracks()) == (rate != PAL)


@pytest.mark.parametrize(
    ("rate", "base", "ends"), [(120, 60, (120, 180)), (15, 30, (480, 720)), (18, 25, (333, 500))]
)
def test_an_edit_list_takes_films_whose_rate_has_no_timecode(rate, base, ends, tmp_path, caplog):
    film = numbered_film(tmp_path / "odd.mp4", Fraction(rate), 5)
    path = save_hits(tmp_path / "cut.edl", [hit(film, Fraction(rate), 240, 360)])
    assert edl_events(path, base)[0][:2] == ends
    assert "An EDL has one rate" in caplog.text


def test_edits_count_from_the_timecode_that_a_camera_recorded(tmp_path):
    hits = [hit(numbered_film(tmp_path / "camera.mov", PAL, 30, timecode="10:00:00:05"), PAL, 25, 30)]
    assert "10:00:01:05 10:00:01:10" in save_hits(tmp_path / "cut.edl", hits).read_text("utf-8")
    (clip,) = otio.adapters.read_from_file(str(save_hits(tmp_path / "cut.otio", hits))).find_clips()
    assert (clip.source_range.start_time - clip.available_range().start_time).value == 25


def test_a_film_whose_tags_are_not_utf8_is_read_and_exported(tmp_path):
    film = numbered_film(tmp_path / "old.mkv", PAL, 30, timecode="Cafe noir")
    assert film.read_bytes().count(b"Cafe") == 1
    film.write_bytes(film.read_bytes().replace(b"Cafe", "Café".encode("latin-1")))
    hits = [hit(film, PAL, 25, 30)]
    assert edl_events(save_hits(tmp_path / "cut.edl", hits), 25)[0][:2] == (25, 30)
    assert frame_numbers(save_hits(tmp_path / "cut.mp4", hits)) == list(range(25, 30))


def elan_tiers(path, rate):
    """Each tier's first and last frames, and the linked film."""
    root = ElementTree.parse(path).getroot()
    frames = {s.get("TIME_SLOT_ID"): int(s.get("TIME_VALUE")) * rate / 1000 for s in root.iter("TIME_SLOT")}
    tiers = {
        tier.get("TIER_ID"): [
            (int(frames[a.get("TIME_SLOT_REF1")]), int(np.ceil(frames[a.get("TIME_SLOT_REF2")])))
            for a in tier.iter("ALIGNABLE_ANNOTATION")
        ]
        for tier in root.iter("TIER")
    }
    link = root.find("HEADER/MEDIA_DESCRIPTOR")
    film = (path.parent / link.get("RELATIVE_MEDIA_URL")).resolve()
    assert link.get("MEDIA_URL") == f"file:///{film.as_posix().lstrip('/')}"  # ELAN decodes no %20
    return tiers, film


def test_elan_gets_a_file_for_each_film_and_no_overlap_on_a_tier(films, tmp_path):
    late = [hit(films[NTSC], NTSC, *ends) for ends in [*LATE[::-1], (1800, 1900)]]
    save_hits(tmp_path / "hips.eaf", [*late, hit(films[FILM], FILM, 7, 9)], name="<hips> & co")
    tiers = {"<hips> & co": LATE, "<hips> & co (2)": [(1800, 1900)]}
    assert elan_tiers(tmp_path / "hips.eaf", NTSC) == (tiers, films[NTSC])
    assert elan_tiers(tmp_path / "hips_2_café noir.eaf", FILM) == ({"<hips> & co": [(7, 9)]}, films[FILM])
