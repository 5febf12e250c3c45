from functools import cache, partial
from math import inf
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from numbered import write

from posesearch.demo.scenes import Actor, draw, moves
from posesearch.indexer.shots.cuts import mark_cuts
from posesearch.media import read_frames

LENGTH = 60
LOOKS = {
    "colour": lambda images: images,
    "black and white": lambda images: images.mean(axis=3, keepdims=True).repeat(3, axis=3),
    "dark": lambda images: images / 5,
    "washed out": lambda images: images / 3 + 130,
    "letterboxed": lambda images: np.pad(images, ((0, 0), (28, 28), (0, 0), (0, 0))),
    "pillarboxed": lambda images: np.pad(images, ((0, 0), (0, 0), (50, 50), (0, 0))),
}


@cache
def shot(set, look=0, x=0.5, size=0.4):
    """Thumbnails of somebody who walks and raises their arms."""
    actor = Actor(moves({0: "rest", 2: "t-pose"}), x=lambda time: x + time / 20, y=0.4, size=size, look=look)
    images = (draw([actor], number / 25, (256, 144), set) for number in range(LENGTH))
    return np.array([cv2.resize(image, (128, 72), interpolation=cv2.INTER_AREA) for image in images], "f4")


def frames(images, size=(1920, 1080), decoded=lambda number: True):
    grainy = images + np.random.default_rng(0).normal(0, 0.7, images.shape[:3])[..., None]
    for number, image in enumerate(grainy.clip(0, 255).round().astype(np.uint8)):
        yield SimpleNamespace(time=number / 25, size=size, decoded=decoded(number), thumbnail=image)


def find_cuts(*parts, size=(1920, 1080), seam=inf, stride=1):
    images = np.concatenate(parts)
    film = frames(images, size, lambda number: number % stride == 0 or number == len(images) - 1)
    marked = list(mark_cuts(film, seam / 25))
    assert [frame.time for frame, _ in marked] == [number / 25 for number in range(len(images))]
    return [number for number, (_, is_cut) in enumerate(marked) if is_cut]


@pytest.fixture(params=[1, 2], ids=["all decoded", "every other skipped"])
def cuts(request):
    return partial(find_cuts, stride=request.param)


def mix(first, second):
    share = np.linspace(0, 1, len(first) + 2)[1:-1, None, None, None]
    return first * (1 - share) + second * share


def dissolve(first, second, length):
    return np.concatenate([first[:10], mix(first[10 : 10 + length], second[:length]), second[length:]])


@pytest.mark.parametrize("look", LOOKS)
def test_cuts_are_found_in_any_kind_of_film(cuts, look):
    film = np.concatenate([shot(0)[:20], shot(1, 1)[:20], shot(2, 2)[:20], shot(3, 3)[:20]])
    assert cuts(LOOKS[look](film)) == [20, 40, 60]


@pytest.mark.parametrize("look", LOOKS)
def test_a_cut_to_another_person_in_the_same_room_is_found(cuts, look):
    assert cuts(LOOKS[look](np.concatenate([shot(0, 0, 0.35)[:20], shot(0, 1, 0.6)[:20]]))) == [20]


@pytest.mark.parametrize(("before", "after"), [(1, 9), (2, 9), (9, 1), (9, 2), (1, 1)])
def test_a_cut_next_to_either_end_is_found(cuts, before, after):
    assert cuts(shot(0)[:before], shot(1, 1)[:after]) == [before]


def test_a_shot_of_one_frame_has_two_cuts(cuts):
    assert cuts(shot(0)[:9], shot(1, 1)[:1], shot(2, 2)[:9]) == [9, 10]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_the_shortest_videos_pass_through(cuts, count):
    assert cuts(shot(0)[:count]) == []


@pytest.mark.parametrize("glare", [[255], [255] * 3, [90, 90], [160, 90, 40, 15], [60, 160, 60], [-255]])
@pytest.mark.parametrize("look", ["colour", "dark", "letterboxed"])
def test_a_flash_is_no_cut(cuts, look, glare):
    film = LOOKS[look](shot(3)[:30]).copy()
    rows = slice(28, -28) if look == "letterboxed" else slice(None)
    film[12 : 12 + len(glare), rows] += np.array(glare)[:, None, None, None]
    assert cuts(film) == []


def test_a_flash_does_not_hide_a_cut(cuts):
    assert 12 in cuts(shot(0)[:10], shot(0)[10:12] + 255, shot(1, 1)[:10])


@pytest.mark.parametrize("blur", [False, True])
@pytest.mark.parametrize("speed", [4, 12, 28])
def test_a_fast_pan_is_no_cut(cuts, speed, blur):
    wide = np.hstack([shot(0, look)[9 * look] for look in range(4)])
    blurred = cv2.blur(wide, (speed // 2 if blur else 1, 1))
    speeds = [0] * 8 + [speed] * 12 + [0] * 8
    views = [
        (blurred if step else wide)[:, x : x + 128] for step, x in zip(speeds, np.cumsum(speeds), strict=True)
    ]
    assert cuts(np.array(views)) == []


def test_a_sudden_gesture_and_animation_on_threes_are_no_cuts(cuts):
    assert (
        cuts(shot(0)[[0] * 10], draw([Actor("t-pose", y=0.4, size=0.4)], 0, (128, 72))[None].repeat(10, 0))
        == []
    )
    assert cuts(shot(0)[::6].repeat(3, axis=0)) == []


@pytest.mark.parametrize(("length", "pause"), [(4, 0), (12, 1), (25, 15)])
@pytest.mark.parametrize("ground", [0, 255])
def test_a_fade_out_and_in_is_one_cut(length, pause, ground):
    first, second, blank = shot(0), shot(1, 1), np.full_like(shot(0), ground)
    out, back = mix(first[10 : 10 + length], blank[:length]), mix(blank[:length], second[:length])
    (cut,) = find_cuts(first[:10], out, blank[:pause], back, second[length : length + 10])
    assert 0 <= cut - (10 + length + pause) <= length / 3


def test_a_dip_that_stops_short_of_black_is_one_cut(cuts):
    light = np.linspace(1, 0.08, 12)[:, None, None, None]
    (cut,) = cuts(shot(0)[:10], shot(0)[10:22] * light, shot(1, 1)[:12] * light[::-1], shot(1, 1)[12:22])
    assert 21 <= cut <= 25


@pytest.mark.parametrize("size", [(1920, 1080), (3840, 2160)])
@pytest.mark.parametrize("length", [1, 5, 12, 25, 48])
@pytest.mark.parametrize("sets", [(0, 1), (2, 3), (4, 0), (0, 0)])
def test_a_dissolve_is_one_cut_within_it(sets, length, size):
    second = shot(sets[1], 1, 0.25 if sets[0] == sets[1] else 0.5)
    (cut,) = find_cuts(dissolve(shot(sets[0]), second, length), size=size)
    assert 10 + length * 0.25 - 1 <= cut <= 10 + length * 0.9 + 1


@pytest.mark.parametrize("seam", range(10, 36, 2))
def test_a_dissolve_is_found_wherever_a_chunk_ends(cuts, seam):
    film = dissolve(shot(0), shot(1, 1), 25)
    assert [cut for cut in cuts(film, seam=seam) if cut <= seam] + cuts(film[seam:])


@pytest.mark.parametrize(("size", "most"), [((1920, 1080), 24), ((3840, 2160), 6)])
def test_few_frames_are_held(size, most):
    read = []
    source = (read.append(frame) or frame for frame in frames(dissolve(shot(0), shot(1, 1), 48), size))
    ahead = [len(read) - 1 - number for number, _ in enumerate(mark_cuts(source))]
    assert ahead[:10] == [0] * 10
    assert 2 < max(ahead) <= most


def test_the_shots_of_an_encoded_film_are_found(demo_film):
    found = [frame.time for frame, is_cut in mark_cuts(read_frames(demo_film.path)) if is_cut]
    assert found == pytest.approx(demo_film.cuts[1:-1])


@pytest.mark.parametrize("length", [0, 1, 5, 12, 25])
@pytest.mark.parametrize("lead", [20, 21])
def test_a_draft_reading_finds_the_cuts_and_dissolves_of_a_full_one(tmp_path, length, lead):
    film = np.concatenate([shot(1, 1)[:lead], dissolve(shot(2), shot(3, 1), length)]).astype(np.uint8)
    options = {"preset": "veryfast", "x264-params": "scenecut=0:bframes=3:b-adapt=0"}
    path = write(tmp_path / "a.mp4", list(film), options=options)
    marked = [list(mark_cuts(read_frames(path, draft=draft))) for draft in (False, True)]
    full, draft = ([number for number, (_, is_cut) in enumerate(each) if is_cut] for each in marked)
    assert draft[0] == lead and len(full) > 1 and draft == pytest.approx(full, abs=length / 4)
    assert sum(not frame.decoded for frame, _ in marked[1]) > len(film) / 5
