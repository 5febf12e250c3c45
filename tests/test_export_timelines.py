"""Exports that point at frames. OpenTimelineIO and its adapters read them back."""

import re
import xml.etree.ElementTree as ElementTree
from dataclasses import replace
from fractions import Fraction
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import pytest
from cuttable import FILM, NTSC, PAL, frame_numbers, hit, numbered_film, picture_hit, three_films
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch.demo import Actor
from posesearch.export import export_hits, save_hits
from posesearch.media.timecode import Timecode
from posesearch.pose.person import Person
from posesearch.pose.poses import Poses
from posesearch.query.results import Hit

otio = pytest.importorskip("opentimelineio", reason="it has no wheel for this Python")


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return three_films(tmp_path_factory.mktemp("films"))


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


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, 2_000_000), st.sampled_from([FILM, PAL, NTSC, 2 * NTSC]), st.booleans())
def test_timecode_agrees_with_opentimelineio(frame, rate, drop):
    timecode = Timecode(frame, round(rate), drop and rate in (NTSC, 2 * NTSC))
    assert str(timecode) == otio.opentime.RationalTime(frame, float(rate)).to_timecode(
        float(rate), timecode.drop
    )
    assert Timecode.parse(str(timecode), rate) == timecode


def read_back(path):
    """The picture track's clips."""
    found = otio.adapters.read_from_file(str(path), **({"rate": 25} if path.suffix == ".edl" else {}))
    timeline = found if isinstance(found, otio.schema.Timeline) else found[0]
    return list(timeline.video_tracks()[0])


CAMERAS = [  # a second and five frames after the start: the label in an EDL, and the frame since midnight
    (NTSC, "10:00:00:00", "10:00:01:05", 36_000 * 30 + 35),
    (NTSC, "10:00:00;00", "10:00:01;05", 36_000 * 30 - 1080 + 35),
    (NTSC, "00:00:59;00", "00:01:00;07", 59 * 30 + 35),
    (FILM, "10:00:00:00", "10:00:01:05", 36_000 * 24 + 29),
    (Fraction(100), "10:00:00:01", "10:00:01:03", 36_000 * 100 + 106),
    (Fraction(120), "10:00:00:01", "10:00:01:03", 36_000 * 120 + 126),
]


@pytest.mark.parametrize(("rate", "recorded", "label", "frame"), CAMERAS)
def test_a_sources_timecode_is_the_one_that_its_camera_wrote(rate, recorded, label, frame, tmp_path):
    film, first = numbered_film(tmp_path / "camera.mov", rate, 3, timecode=recorded), round(rate) + 5
    hits = [hit(film, rate, first, first + 10)]
    lines = save_hits(tmp_path / "cut.edl", hits).read_text("utf-8").splitlines()
    assert lines[3].split()[-4] == label
    assert lines[1] == ("FCM: DROP FRAME" if ";" in label else "FCM: NON-DROP FRAME")
    assert read_back(save_hits(tmp_path / "cut.otio", hits))[0].source_range.start_time.value == frame
    start = ElementTree.parse(save_hits(tmp_path / "cut.fcpxml", hits)).find(".//asset-clip").get("start")
    assert Fraction(start.removesuffix("s")) * rate == frame
    start = read_back(save_hits(tmp_path / "cut.xml", hits))[0].source_range.start_time
    assert start.to_seconds() * rate == pytest.approx(frame, abs=1.01 if rate > 60 else 0.01)


def test_an_edit_list_keeps_the_timecode_of_a_film_of_another_rate_or_mode(films, tmp_path):
    def camera(rate, label):
        return hit(
            numbered_film(tmp_path / f"{len(list(tmp_path.iterdir()))}.mov", rate, 3, timecode=label),
            rate,
            40,
            50,
        )

    mixed = [hit(films[PAL], PAL, 0, 5), hit(films[PAL], PAL, 5, 9), camera(FILM, "10:00:00:00")]
    export = export_hits(tmp_path / "rates.edl", mixed)
    assert "10:00:01:16 10:00:02:01 00:00:00:09 00:00:00:19" in export.path.read_text("utf-8")
    assert export.remarks == ["An EDL has one rate, here 25 fps. Rounded to it from another: hit 3"]
    text = save_hits(
        tmp_path / "modes.edl", [camera(NTSC, "01:00:00;00"), camera(NTSC, "02:00:00:00")]
    ).read_text("utf-8")
    assert re.findall(r"(?m)^(?:FCM: (.+)|\d+ +AX +V +C +(\S+))", text) == [
        ("DROP FRAME", ""),
        ("", "01:00:01;10"),
        ("NON-DROP FRAME", ""),
        ("", "02:00:01:10"),
    ]


def test_an_edit_list_of_more_than_999_events_goes_on_in_a_second_file(films, tmp_path):
    export = export_hits(tmp_path / "cut.edl", [hit(films[PAL], PAL, 3, 5)] * 1001)
    assert [file.name for file in export.files] == ["cut.edl", "cut_2.edl"] and "cut_2.edl" in export.remarks[
        0
    ]
    first, second = (edl_events(file, 25) for file in export.files)
    assert (len(first), second) == (999, [(3, 5, 1998, 2000), (3, 5, 2000, 2002)])
    assert [len(read_back(file)) for file in export.files] == [999, 2]
    shorter = export_hits(tmp_path / "cut.edl", [hit(films[PAL], PAL, 3, 5)])
    assert shorter.remarks == ["cut_2.edl is from before, and no part of this list"]


def in_shot(film, best, shot, actor=None, mirrored=False, size=(256, 144)):
    """A hit of one frame in a 25 fps film, whose person has a shot and a track as if from a library."""
    actor, times = actor or Actor(), np.arange(*shot) / 25
    track = Poses.join([actor.at(time, size) for time in times])
    person = Person(actor.at(best / 25, size), path=film, time=best / 25)
    person = replace(person, shot_span=(shot[0] / 25, shot[1] / 25), read_track=lambda *_: (times, track))
    return Hit(film, best / 25, (best + 1) / 25, best / 25, 0.9, mirrored, person)


@pytest.mark.parametrize("suffix", [".otio", ".edl", ".fcpxml", ".xml"])
def test_a_timeline_shows_the_frames_of_the_supercut_and_has_handles(suffix, films, tmp_path):
    hits = [in_shot(films[PAL], *place) for place in ((30, (20, 50)), (2, (0, 20)), (55, (50, 57)))]
    clips = read_back(save_hits(tmp_path / f"cut{suffix}", hits, hold=0.4))
    ranges = [
        range(clip.source_range.start_time.to_frames(), clip.source_range.end_time_exclusive().to_frames())
        for clip in clips
    ]
    assert ranges == [range(25, 35), range(10), range(50, 57)]
    assert [frame for frames in ranges for frame in frames] == frame_numbers(
        save_hits(tmp_path / "cut.mp4", hits, hold=0.4)
    )
    if suffix == ".edl":
        assert "handles 5 and 15 frames" in clips[0].metadata["cmx_3600"]["comments"][0]
        return
    assert [clip.markers[0].marked_range.start_time.value for clip in clips] == [30, 2, 55]
    if suffix == ".fcpxml":  # the adapter knows only the older way to name a file
        asset = ElementTree.parse(tmp_path / "cut.fcpxml").find("resources/asset")
        assert (asset.get("duration"), asset[0].get("src")) == ("60/25s", films[PAL].as_uri())
    else:
        assert clips[0].available_range().duration.value == 60
        assert url2pathname(urlparse(clips[0].media_reference.target_url).path) == str(films[PAL])


def fcpxml_transforms(path, sizes, canvas):
    """For each clip, rows of frame, scale across, scale down, and shift right and down in pixels."""
    for clip, size in zip(ElementTree.parse(path).iter("asset-clip"), sizes, strict=True):
        transform, fit = clip.find("adjust-transform"), min(np.divide(canvas, size))
        keys = list(
            zip(
                *(transform.findall(f"param[@name='{n}']//keyframe") for n in ("scale", "position")),
                strict=True,
            )
        )
        rows = [(s.get("time"), s.get("value"), p.get("value")) for s, p in keys]
        yield [
            [
                25 * Fraction(time[:-1]),
                *np.array(scale.split(), float) * fit,
                *np.array(place.split(), float) * [1, -1] * canvas[1] / 100,
            ]
            for time, scale, place in rows or [("0s", transform.get("scale"), transform.get("position"))]
        ]


def xmeml_transforms(path, sizes, canvas):
    for clip, size in zip(ElementTree.parse(path).findall(".//video/track/clipitem"), sizes, strict=True):
        scale, centre = clip.findall("filter/effect[effectid='basic']/parameter")
        flip = 1 if clip.find("filter/effect[effectid='Flop']") is None else -1
        keys = list(zip(scale.findall("keyframe"), centre.findall("keyframe"), strict=True))
        yield [
            [
                int(s.findtext("when", "0")),
                *np.multiply([flip, 1], float(s.findtext("value")) / 100),
                *np.multiply([float(v.text) for v in c.find("value")], size),
            ]
            for s, c in keys or [(scale, centre)]
        ]


def otio_transforms(path, sizes, canvas):
    for clip, size in zip(read_back(path), sizes, strict=True):
        facts = clip.effects[0].metadata["posesearch"]
        scales = np.multiply([-1 if facts["flipped"] else 1, 1], min(np.divide(canvas, size)))
        yield [
            [key["frame"], *scales * key["zoom"], *np.multiply(list(key["offset"]), canvas)]
            for key in facts["keyframes"]
        ]


@pytest.mark.parametrize(
    ("suffix", "read"),
    [(".fcpxml", fcpxml_transforms), (".xml", xmeml_transforms), (".otio", otio_transforms)],
)
def test_a_timelines_transforms_keep_the_body_in_one_place(suffix, read, films, tmp_path):
    sizes = [(256, 144), (256, 144), (128, 96)]
    actors = [
        Actor(x=0.4, size=0.3),
        Actor(x=lambda time: 0.3 + 0.2 * time, y=0.4, size=0.2),
        Actor(x=0.6, y=0.35),
    ]
    paths = [films[PAL], films[PAL], numbered_film(tmp_path / "small.mp4", PAL, size=sizes[2])]
    hits = [
        in_shot(*each)
        for each in zip(paths, [30] * 3, [(0, 60)] * 3, actors, [False, True, True], sizes, strict=True)
    ]
    transforms = read(save_hits(tmp_path / f"cut{suffix}", hits, align=True, hold=1), sizes, sizes[0])
    necks, torsos, flips = [], [], []
    for actor, size, rows in zip(actors, sizes, transforms, strict=True):
        frames, *columns = np.array(rows, float).T
        for frame in (18, 30, 42):
            scale, shift = np.reshape([np.interp(frame, frames, column) for column in columns], (2, 2))
            pose = actor.at(frame / 25, size)
            necks.append((pose.at("neck")[0] - np.divide(size, 2)) * scale + shift)
            torsos.append(pose.torso_length[0] * scale[1])
        flips.append(scale[0] < 0)
    assert np.ptp(necks, axis=0).max() < 0.02 * 256 and max(torsos) < 1.05 * min(torsos)
    assert flips == [False, True, True]


def test_rounding_a_clip_to_a_timelines_rate_never_takes_a_frame_of_the_next_shot(films, tmp_path):
    def whole_shot(first):
        return hit(films[NTSC], NTSC, first, first + 7)

    hits = [hit(films[PAL], PAL, 0, 1)] * 13 + [whole_shot(first) for first in range(12)]
    items = ElementTree.parse(save_hits(tmp_path / "cut.xml", hits)).findall(".//video/track/clipitem")[13:]
    for first, item in enumerate(items):
        shown = [
            int(frame / PAL * NTSC + 0.04)
            for frame in range(int(item.findtext("in")), int(item.findtext("out")))
        ]
        assert first <= shown[0] and shown[-1] < first + 7 and len(shown) >= 5


def test_a_premiere_timeline_has_sound_under_the_clips_whose_films_have_some(films, tmp_path):
    hits = [
        hit(films[FILM], FILM, 0, 10),
        picture_hit(tmp_path / "still.png"),
        hit(films[FILM], FILM, 20, 25),
    ]
    (sound,) = otio.adapters.read_from_file(str(save_hits(tmp_path / "cut.xml", hits))).audio_tracks()
    ranges = [clip.range_in_parent() for clip in sound.find_clips()]
    assert [(r.start_time.to_frames(), r.duration.to_frames()) for r in ranges] == [(0, 10), (58, 5)]
