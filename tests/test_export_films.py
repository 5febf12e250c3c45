"""Supercuts and clips: exactly the right frames, in step with their sound."""

import av
import numpy as np
import pytest
from cuttable import FILM, NTSC, PAL, frame_numbers, hit, numbered_film, picture_hit, three_films

import posesearch
from posesearch.export import save_hits
from posesearch.media.joining import Segment, join
from posesearch.media.sources import read_source


def beeps(path):
    """When each tone starts, and how long the sound is."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    loud = np.flatnonzero(np.abs(samples) > 0.15) / frames[0].rate + frames[0].time
    return loud[np.diff(loud, prepend=-1) > 0.05].tolist(), len(samples) / frames[0].rate


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return three_films(tmp_path_factory.mktemp("films"))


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
    join(tmp_path / "preview.mp4", [Segment(film, read_source(film), 0.04, 0.16)], preview=True)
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


@pytest.mark.parametrize("name", ["cut.mp4", "clips", "cut.edl"])
def test_a_film_that_cannot_be_cut_leaves_nothing_behind(name, films, tmp_path):
    beyond = [hit(films[PAL], PAL, 0, 5), hit(films[PAL], PAL, 500, 505)]
    with pytest.raises(posesearch.Error, match=r"only 0:02\.4 long|is offline"):
        save_hits(tmp_path / name, [hit(tmp_path / "gone.mp4", PAL, 0, 5)] if "edl" in name else beyond)
    assert not list(tmp_path.iterdir())


def test_hits_on_an_unplugged_drive_are_left_out_with_a_warning(films, tmp_path, caplog):
    path = save_hits(
        tmp_path / "cut.mp4", [hit(tmp_path / "gone.mp4", PAL, 0, 5), hit(films[PAL], PAL, 7, 9)]
    )
    assert frame_numbers(path) == [7, 8]
    assert "gone.mp4 is offline" in caplog.text
