"""Aligned and held clips, and the order in which each pose is nearest to the one before."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import posesearch
from posesearch import media
from posesearch.demo import Actor, Shot, blend, write_film, write_picture
from posesearch.export import alignment, export_hits, save_hits
from posesearch.media.reframing import Reframing, fit_scale
from posesearch.pose.person import Person
from posesearch.pose.poses import Poses
from posesearch.query.results import Hit, Hits

SIZE = (480, 270)
SHOTS = [
    Shot([Actor("pointing", x=0.42, y=0.34, size=0.3, look=0)], 1.2),
    Shot([Actor("pointing", x=0.6, y=0.42, size=0.21, look=1, mirrored=True)], 0.6),
    Shot([Actor("pointing", x=lambda time: 0.4 + 0.15 * time, y=0.36, size=0.24, look=2)], 1.2),
]


@pytest.fixture(scope="module")
def pointers(tmp_path_factory):
    """Three people who point: one near, one far and the other way, one walking. The library is closed."""
    folder = tmp_path_factory.mktemp("pointers")
    film = write_film(folder / "film.mp4", SHOTS, SIZE)
    with posesearch.Library(folder / "library.db") as library:
        library.index([film.path], jobs=1)
        hits = library.query(posesearch.load_pose("pointing"), top=3, mirror=True, order="time")
    assert [film.shot_at(hit.time) for hit in hits] == [0, 1, 2]
    return hits


def images(path):
    return [frame.image for frame in media.read_frames(path)]


def test_the_body_stays_in_one_place_and_faces_one_way_from_cut_to_cut(pointers, tmp_path):
    export = export_hits(tmp_path / "cut.mp4", pointers, align=True, hold=0.6)
    firsts_and_lasts = [0, 14, 15, 29, 30, 44]
    poses = Poses.join([posesearch.estimate(export.path, frame / 25)[0].pose for frame in firsts_and_lasts])
    assert np.abs(poses.at("neck") - np.median(poses.at("neck"), 0)).max() < 0.02 * SIZE[0]
    assert poses.torso_length == pytest.approx(np.median(poses.torso_length), rel=0.05)
    reach = poses.boxes[:, ::2].mean(1) - poses.at("neck")[:, 0]
    assert abs(np.sign(reach).sum()) == len(reach)
    borders = [(image[[0, -1]], image[:, [0, -1]]) for image in images(export.path)]
    assert min(edge.max(-1).mean() for pair in borders for edge in pair) > 40
    assert export.remarks == []


def test_a_hold_fills_its_seconds_but_never_crosses_a_cut(pointers, tmp_path):
    export = export_hits(tmp_path / "clips", pointers, hold=1)
    clips = [images(file) for file in export.files]
    assert [len(clip) for clip in clips] == [25, 15, 25]
    for clip in clips:  # each shot has its own wall
        assert np.ptp([image[2, 2] for image in clip], axis=0).max() < 8
    assert export.remarks == ["Held for less than 1 s, since the shot is shorter: hit 2"]


def test_a_hold_lies_about_the_best_frame(pointers, tmp_path):
    hit = Hit(pointers[0].path, 0.56, 0.64, 0.6, 0.9, False, pointers[0].person)
    (clip,) = export_hits(tmp_path / "clips", [hit], hold=0.44).files
    assert clip.name == "01_film_0m00.4s.mp4" and len(images(clip)) == 11


def test_save_hits_logs_the_remarks_that_export_hits_returns(pointers, tmp_path, caplog):
    remarks = export_hits(tmp_path / "cut.edl", pointers, align=True, hold=1).remarks
    with caplog.at_level(logging.WARNING):
        save_hits(tmp_path / "cut.edl", pointers, align=True, hold=1)
    assert caplog.messages == remarks and len(remarks) == 2


def picture_hit(path, actor, size=SIZE):
    person = Person(actor.at(0, size), path=write_picture(path, actor, size=size))
    return Hit(path, 0, 0, 0, 0.9, False, person)


def test_a_body_too_small_for_the_limit_does_not_shrink_the_others_and_is_named(tmp_path):
    hits = [picture_hit(tmp_path / f"{n}.png", Actor("hips", y=0.4, size=0.4)) for n in range(9)]
    hits.insert(2, picture_hit(tmp_path / "far.png", Actor("hips", y=0.5, size=0.03)))
    export = export_hits(tmp_path / "cut.mp4", hits, align=True, hold=0.04)
    assert export.remarks == ["Enlarged 4 times, the limit, so the body may be smaller: hit 3"]
    assert len(images(export.path)) == 10


def test_black_edges_that_the_footage_forces_are_named(tmp_path):
    hits = [
        picture_hit(tmp_path / f"{n}.png", Actor("t-pose", x=x)) for n, x in enumerate((0.5, 0.5, 0.5, 0.02))
    ]
    export = export_hits(tmp_path / "cut.mp4", hits, align=True, hold=0.04)
    assert [remark.split(": ")[-1] for remark in export.remarks] == ["hit 4"]
    assert [image[:, 0].max() < 20 for image in images(export.path)] == [False, False, False, True]


def test_hits_are_still_aligned_at_their_best_frames_once_the_library_is_gone(pointers, tmp_path):
    def gone(start, end):
        raise posesearch.Error("there is no library")

    hits = [
        Hit(h.path, h.start, h.end, h.time, h.score, h.mirrored, replace(h.person, read_track=gone))
        for h in pointers
    ]
    path = save_hits(tmp_path / "cut.mp4", hits, align=True, hold=0.04)
    necks = [posesearch.estimate(path, frame / 25)[0].pose.at("neck")[0] for frame in range(3)]
    assert np.ptp(necks, axis=0).max() < 0.02 * SIZE[0]


SUBJECTS = st.tuples(
    st.floats(0.2, 0.8),
    st.floats(-0.1, 0.1),
    st.floats(0.15, 0.4),
    st.floats(-0.03, 0.03),
    st.sampled_from([(640, 360), (400, 300), (1920, 1080), (360, 640)]),
    st.booleans(),
)


@settings(derandomize=True, max_examples=15, deadline=None, phases=[Phase.generate])
@given(st.lists(SUBJECTS, min_size=1, max_size=4))
def test_in_every_frame_the_neck_is_within_2_percent_and_the_torso_within_5(drawn):
    canvas, times, subjects = (1280, 720), np.arange(40) / 25, []
    for x, sway, torso, growth, size, flipped in drawn:
        actor = Actor(
            "hips", lambda t, x=x, a=sway: x + a * np.sin(2 * t), 0.4, lambda t, s=torso, g=growth: s + g * t
        )
        track = Poses.join([actor.at(time, size) for time in times])
        subjects.append(alignment.Subject(size, track[20:21], times, track, flipped))
    necks, torsos = [], []
    for subject, reframing in zip(subjects, alignment.align(subjects, canvas), strict=True):
        assert reframing.zooms.max() <= alignment.MAX_ZOOM + 1e-9
        zooms, *offsets = (
            np.interp(times, reframing.times, v) for v in (reframing.zooms, *reframing.offsets.T)
        )
        scales = zooms * fit_scale(subject.size, canvas)
        about_centre = (subject.track.at("neck") - np.divide(subject.size, 2)) * (1 - 2 * subject.flipped, 1)
        necks += [*(about_centre * scales[:, None] + np.transpose(offsets) * canvas)]
        torsos += [] if alignment.is_at_limit(reframing) else [*(subject.track.torso_length * scales)]
    assert np.linalg.norm(necks - np.median(necks, 0), axis=1).max() < 0.02 * canvas[0]
    assert not torsos or torsos == pytest.approx([np.median(torsos)] * len(torsos), rel=0.05)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(0.3, 3), st.floats(-0.2, 0.2), st.floats(-0.2, 0.2), st.booleans())
def test_a_reframed_picture_puts_each_point_where_the_transform_says(zoom, across, down, flipped):
    image = np.zeros((120, 160, 3), np.uint8)
    image[56:64, 84:92] = 255  # its centre lies 8 pixels right of the picture's
    reframing = Reframing(np.zeros(1), np.array([zoom]), np.array([[across, down]]), flipped)
    placed = reframing.apply(image, 0, (320, 180))[..., 0]
    centre = [np.average(axis + 0.5, weights=placed) for axis in np.indices(placed.shape)[::-1]]
    expected = [320 * (0.5 + across) + 8 * 1.5 * zoom * (-1 if flipped else 1), 180 * (0.5 + down)]
    assert centre == pytest.approx(expected, abs=0.3)


def test_the_nearest_order_starts_with_the_best_and_goes_from_pose_to_pose(tmp_path):
    def hit(share, score, mirrored=False, **placing):
        pose = Actor(blend("rest", "pointing", share), mirrored=mirrored, **placing).at()
        return Hit(tmp_path, share, share, share, score, mirrored, Person(pose))

    hits = Hits(
        [hit(0.9, 0.8), hit(0.0, 0.9), hit(0.6, 0.7, True), hit(0.2, 0.6, x=0.1), hit(0.4, 0.5, size=0.6)]
    )
    assert [hit.time for hit in hits.ordered("nearest")] == [0.0, 0.2, 0.4, 0.6, 0.9]
    assert Hits().ordered("nearest") == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--align"], "name one with -o"),
        (["--hold", "1", "-o", "hits.csv"], "no clips to align or hold"),
        (["--hold", "0", "-o", "cut.mp4"], "give seconds"),
        (["--hold", "nan", "-o", "cut.mp4"], "give seconds"),
        (["--hold", "1e9", "-o", "cut.mp4"], "up to 600"),
    ],
)
def test_options_that_cannot_be_followed_are_refused_before_the_search(
    words, cause, cli, demo_library, monkeypatch
):
    monkeypatch.chdir(demo_library.path.parent)
    code, out, err = cli("query", "--pose", "hips", *words)
    assert code and not out and cause in err


def test_the_command_line_writes_a_match_cut(cli, demo_library, tmp_path):
    path = tmp_path / "cut.mp4"
    assert not cli(
        "query", "--pose", "hips", "--top", 3, "--order", "nearest", "--align", "--hold", 0.2, "-o", path
    ).code
    assert len(images(path)) == 15
    necks = [[person.pose.at("neck")[0] for person in posesearch.estimate(path, t)] for t in (0.1, 0.3, 0.5)]
    assert any(
        all(np.abs(np.subtract(others, neck)).max(1).min() < 13 for others in necks) for neck in necks[0]
    )
