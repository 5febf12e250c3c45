"""Pictures, pages and tables of hits, and the care that every export takes with the user's files."""

import base64
import csv
import io
import json
import re
import shutil
import subprocess
import sys
import time
import unicodedata
from dataclasses import replace
from html.parser import HTMLParser
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import posesearch
from posesearch.demo import Actor, Shot, write_film, write_picture
from posesearch.demo.figures import LOOKS
from posesearch.export import (
    SUFFIXES,
    check_output,
    export_hits,
    fonts,
    save_hits,
    save_people,
    sheets,
)
from posesearch.export.outputs import drafting
from posesearch.export.scratch import LOCK, PREFIX
from posesearch.pose.drawing import COLOURS, draw_stickmen
from posesearch.pose.named import load_pose
from posesearch.pose.person import Person, portrait_of
from posesearch.pose.skeleton import PART
from posesearch.pose.thumbnails import BACKGROUND, crop_window, thumbnails
from posesearch.query.results import Hit, Hits
from posesearch.refs import Ref


def hit_at(film, time, actor=0):
    person = Person(film.poses(time), actor, film.path, time, actor + 1)
    return Hit(film.path, time, time + 0.2, time, 0.9, False, person)


def thumbnail(hit):
    return thumbnails([portrait_of(hit.people)])[0]


def moved(hit, path):
    return Hit(**vars(hit) | {"path": path, "person": replace(hit.person, path=path)})


def pixels(image, colour, within=12):
    return int((np.abs(np.asarray(image, int) - colour).max(-1) <= within).sum())


@pytest.fixture
def hits(demo_film):
    """The people in green, red and teal."""
    return [hit_at(demo_film, 9.2, 1), hit_at(demo_film, 1.6), hit_at(demo_film, 3.0, 1)]


SHIRTS = [LOOKS[look].shirt for look in (6, 0, 2)]


def test_a_stickman_has_the_papers_colours_and_no_unseen_limbs():
    poses = load_pose("t-pose").pose.transformed(1, (150, 100))
    image = np.zeros((400, 300, 3), np.uint8)
    draw_stickmen(image, poses)
    for part, colour in (
        ("torso", (255, 0, 0)),
        ("left_upper_arm", (0, 100, 255)),
        ("right_lower_arm", (255, 255, 0)),
    ):
        x, y = poses.sticks[0, PART[part]].mean(0).astype(int)
        assert image[y, x].tolist() == pytest.approx(colour, abs=60)
    assert not image[210:].any()


def test_a_thumbnail_shows_the_person_of_the_hit_under_their_stickman(hits):
    for hit, shirt in zip(hits, SHIRTS, strict=True):
        image = thumbnail(hit)
        assert pixels(image, shirt) > 1000
        assert pixels(image, COLOURS[PART["left_lower_arm"]], 0) > 50


def test_a_pair_is_drawn_together_and_its_table_can_be_written_again(demo_film, tmp_path):
    pair = Hit(**vars(hit_at(demo_film, 9.2)) | {"partner": hit_at(demo_film, 9.2, 1).person})
    halves = np.array_split(thumbnail(pair), 2, axis=1)
    assert all(pixels(half, COLOURS[PART["torso"]], 0) > 50 for half in halves)
    assert "partner_box" in check_output(save_hits(tmp_path / "pairs.csv", [pair])).read_text()


def test_thumbnails_read_together_equal_those_read_alone(demo_film):
    hits = [hit_at(demo_film, time) for time in (6.0, 0.8, 1.96, 2.0, 0.8, 9.96)]
    together = thumbnails([portrait_of([hit.person]) for hit in hits])
    assert np.array_equal(together, [thumbnail(hit) for hit in hits])


def test_an_offline_hit_and_a_named_pose_show_their_stickman_on_a_plain_ground(hits, tmp_path):
    named = PIL.Image.open(io.BytesIO(load_pose("hips")._repr_png_()))
    for image in (thumbnail(moved(hits[0], tmp_path / "gone.mp4")), named):
        assert pixels(image, BACKGROUND, 0) > 0.9 * 320 * 240
        assert pixels(image, COLOURS[PART["torso"]], 0) > 50


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.floats(0, 1), st.floats(0, 1), st.floats(0.01, 2), st.integers(20, 2000), st.integers(20, 2000))
def test_a_crop_holds_all_of_the_person_that_is_in_the_frame(x, y, torso, width, height):
    poses = Actor("star", x, y, torso).at(0, (width, height)).framed(np.array([0, 0, width, height]))
    corner, scale = crop_window(poses, (320, 240), (width, height), whole=False)
    shown = (poses.boxes.reshape(2, 2) - corner) * scale
    assert (shown > -0.1).all() and (shown < [320.1, 240.1]).all()


def test_a_contact_sheet_has_the_query_first_then_the_hits_by_rank(hits, demo_film, tmp_path):
    sheet = np.asarray(PIL.Image.open(save_hits(tmp_path / "hits.png", hits, hit_at(demo_film, 2.4).person)))
    tiles = [tile[:, 130:210] for tile in np.array_split(sheet, 4, axis=1)]
    shirts = [LOOKS[3].shirt, *SHIRTS]
    assert [np.argmax([pixels(tile, shirt) for shirt in shirts]) for tile in tiles] == [0, 1, 2, 3]


def test_a_contact_sheet_of_thousands_of_hits_is_bounded_and_says_so(hits, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(sheets, "MAX_HITS", 6)
    assert PIL.Image.open(save_hits(tmp_path / "hits.png", hits * 2000)).height < 800
    assert "the first 6 of 6000 hits" in caplog.text


@pytest.mark.parametrize("count", [0, 2])
def test_a_frame_is_saved_with_its_people_or_with_nobody(count, demo_film, tmp_path):
    people = [hit_at(demo_film, 9.2, actor).person for actor in range(count)]
    image = PIL.Image.open(save_people(tmp_path / "people.png", people, Ref(demo_film.path, 9.2)))
    halves = np.array_split(np.asarray(image), 2, axis=1)
    assert pixels(halves[1], SHIRTS[0]) > 1500
    assert [pixels(half, COLOURS[PART["torso"]], 0) > 100 for half in halves] == [count == 2] * 2


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data + " "

    def pictures(self):
        return [
            PIL.Image.open(io.BytesIO(base64.b64decode(link.removeprefix("data:image/jpeg;base64,"))))
            for link in self.links
        ]


def test_a_gallery_holds_its_pictures_and_records_the_search(hits, tmp_path):
    name = "<script>alert(1)</script>"
    path = save_hits(
        tmp_path / "hits.html", hits, load_pose("hips"), {"top_k": 7, "mirror": False, "parts": None}, name
    )
    page = Page(path.read_text("utf-8"))
    assert all(
        pixels(picture, shirt) > 1000 for picture, shirt in zip(page.pictures()[1:], SHIRTS, strict=True)
    )
    assert all(words in page.text for words in (name, "top-k 7", "mirror off", *(hit.ref for hit in hits)))
    assert "script" not in page.tags and "parts" not in page.text


def test_a_notebook_shows_the_first_hits_and_any_slice_as_pictures(hits):
    many = Hits(hits * 10, load_pose("hips"))
    assert many == hits * 10
    assert len(Page(many._repr_html_()).pictures()) == 1 + 24
    assert len(Page(many[27:]._repr_html_()).pictures()) == 1 + 3


def test_csv_and_json_list_each_hit(hits, tmp_path):
    hits[1] = moved(hits[1], shutil.copy(hits[1].path, tmp_path / "=Amélie, 1.mp4"))
    assert json.loads(save_hits(tmp_path / "hits.json", hits).read_bytes()) == [hit.record() for hit in hits]
    with save_hits(tmp_path / "hits.CSV", hits).open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["ref"], float(row["start"]), float(row["end"])) for row in csv.DictReader(file)]
    assert rows == [(hit.ref, hit.start, pytest.approx(hit.end)) for hit in hits]


MISSING = [] if find_spec("opentimelineio") else [".otio"]
FILES = [suffix for suffix in SUFFIXES if suffix not in ("", ".jpeg", *MISSING)]


@pytest.mark.parametrize("suffix", FILES)
def test_an_export_replaces_our_own_file_but_not_once_it_was_edited(suffix, hits, tmp_path):
    path = tmp_path / f"hits{suffix}"
    first = save_hits(path, hits[1:2]).read_bytes()
    second = save_hits(path, hits[2:]).read_bytes()
    assert first != second
    edited = second + b"\n"
    path.write_bytes(edited)
    with pytest.raises(posesearch.Error, match="not as posesearch wrote it"):
        save_hits(path, hits)
    assert path.read_bytes() == edited and list(tmp_path.iterdir()) == [path]


def test_an_export_never_replaces_the_users_picture_even_through_a_link(hits, tmp_path):
    own = write_picture(tmp_path / "own.png", "hips")
    content = own.read_bytes()
    (tmp_path / "link.png").symlink_to(own)
    for name in ("own.png", "link.png"):
        with pytest.raises(posesearch.Error, match=r"own\.png exists"):
            save_hits(tmp_path / name, hits)
    assert own.read_bytes() == content


def test_our_own_file_is_kept_once_it_is_indexed_or_is_what_is_being_looked_at(hits, demo_library, tmp_path):
    sheet = save_hits(tmp_path / "hits.png", hits[:1])
    with pytest.raises(posesearch.Error, match="is being searched"):
        save_people(sheet, [], Ref(sheet))
    demo_library.index([sheet], jobs=1)
    with pytest.raises(posesearch.Error, match="is being searched"):
        save_hits(sheet, hits, indexed=demo_library.stored)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("hits.docx", r"end it in \.png"),
        ("no/hits.png", "there is no folder"),
        ("no/clips/", "there is no folder"),
    ],
)
def test_a_bad_output_is_refused_before_any_search(name, cause, tmp_path):
    with pytest.raises(posesearch.Error, match=cause):
        check_output(f"{tmp_path}/{name}")


@pytest.mark.parametrize("suffix", [".png", ".html", ".csv", ".json"])
def test_no_hits_still_make_a_sheet_a_page_and_a_table(suffix, tmp_path):
    assert check_output(save_hits(tmp_path / f"hits{suffix}", [])).stat().st_size


@pytest.mark.parametrize("suffix", [*FILES, ""])
def test_a_films_name_may_hold_anything(suffix, hits, tmp_path):
    try:
        odd = shutil.copy(hits[0].path, tmp_path / "<b>&\x01\n\udce9 100%.mp4")
    except OSError:
        pytest.skip("this file system allows no such name")
    hit = moved(hits[1], odd)
    path = save_hits(tmp_path / f"hits{suffix}", [hit], hit.person)
    if suffix in (".html", ".eaf", ".edl", ".otio", ".xml", ".fcpxml"):
        assert "\x01" not in path.read_text("utf-8")
    assert check_output(path).exists()


def test_query_and_pose_write_their_output_again_but_never_over_the_query(cli, demo_library, tmp_path):
    picture, sheet = write_picture(tmp_path / "me.png", "hips"), tmp_path / "hits.png"
    for command in ("query", "query", "pose"):
        assert cli(command, picture, "-o", sheet).code == 0
        assert pixels(PIL.Image.open(sheet), COLOURS[PART["torso"]], 0) > 100
        code, _, err = cli(command, picture, "-o", picture)
        assert code == 1 and "choose another name" in err
        assert pixels(PIL.Image.open(picture), COLOURS[PART["torso"]], 0) == 0


@pytest.mark.parametrize(
    ("suffix", "edit"),
    [
        (".csv", lambda text: text + text.splitlines()[1] + "\n"),
        (".csv", lambda text: text.replace("0.9", "0.1")),
        (".csv", lambda text: text.splitlines()[0] + "\n"),
        (".json", lambda text: json.dumps(json.loads(text)[1:])),
    ],
)
def test_a_table_whose_rows_were_edited_is_kept_though_its_columns_are_ours(suffix, edit, hits, tmp_path):
    path = save_hits(tmp_path / f"hits{suffix}", hits)
    path.write_text(edited := edit(path.read_text()) + "\n")
    with pytest.raises(posesearch.Error, match="not as posesearch wrote it"):
        save_hits(path, hits)
    assert path.read_text() == edited


def test_a_killed_export_leaves_no_scratch_folder(tmp_path):
    script = """import pathlib, sys
from posesearch.export.outputs import drafting
with drafting(pathlib.Path(sys.argv[1])) as drafts:
    (drafts / "cut.mp4").write_text("half")
    print(flush=True)
    input()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as export:
        export.stdout.readline()
        assert list(tmp_path.glob("*/*/cut.mp4"))
        export.kill()
    deadline = time.monotonic() + 20
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not list(tmp_path.iterdir())


def test_an_export_sweeps_up_after_a_power_cut_but_spares_a_running_export(hits, tmp_path):
    left = tmp_path / f"{PREFIX}0123"
    (left / "files").mkdir(parents=True)
    (left / LOCK).touch()
    with drafting(tmp_path) as running:
        (running / "slow.csv").write_text("slow")
        save_hits(tmp_path / "quick.csv", hits)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["quick.csv", "slow.csv"]


def test_drafts_lie_in_folders_with_the_usual_rights(tmp_path):
    """On Windows a file keeps the rights of the folder that it was made in; `mkdtemp` makes private ones."""
    (tmp_path / "usual").mkdir()
    with drafting(tmp_path) as drafts:
        assert {drafts.stat().st_mode, drafts.parent.stat().st_mode} == {(tmp_path / "usual").stat().st_mode}


def test_without_opentimelineio_only_its_own_format_is_refused(hits, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentimelineio", None)
    for name in [name for name in sys.modules if name.startswith("posesearch.export.timelines.")]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(posesearch.Error, match="pip install opentimelineio"):
        check_output(tmp_path / "cut.otio")
    for suffix in (".edl", ".fcpxml", ".xml"):
        assert "film.mp4" in save_hits(tmp_path / f"cut{suffix}", hits).read_text("utf-8")


@pytest.fixture
def swapped(demo_film, own_library, tmp_path):
    """A hit in a film, and a function that puts another film in that one's place."""
    film = write_film(tmp_path / "a.mp4", [Shot([Actor("hips")], 0.6)], (320, 180))
    with posesearch.Library(own_library) as library:
        library.index([film.path], jobs=1)
        return library.query(load_pose("hips"), top=1), lambda: shutil.copy(demo_film.path, film.path)


def test_nothing_is_taken_from_a_film_that_changed_since_it_was_indexed(swapped, hits, tmp_path):
    stale, swap = swapped
    swap()
    for suffix in {".mp4", "", ".fcpxml", ".xml", ".otio", ".edl", ".eaf"} - {*MISSING}:
        with pytest.raises(posesearch.Error, match="changed since it was indexed"):
            save_hits(tmp_path / f"alone{suffix}", stale)
        export = export_hits(tmp_path / f"mixed{suffix}", [*stale, hits[0]])
        assert len(export.files) == 1 and b"a.mp4" not in export.files[0].read_bytes()
        assert "changed since it was indexed" in export.remarks[0]
    assert pixels(thumbnail(stale[0]), BACKGROUND, 0) > 0.9 * 320 * 240
    assert "changed since it was indexed" in stale._repr_html_()


def test_an_export_is_dropped_if_its_film_changes_while_it_is_read(swapped, tmp_path, monkeypatch):
    hits, swap = swapped
    monkeypatch.setattr("posesearch.export.films._announce", lambda cut: swap())
    with pytest.raises(posesearch.Error, match="changed since it was indexed"):
        save_hits(tmp_path / "cut.mp4", hits)
    assert not (tmp_path / "cut.mp4").exists()


@pytest.mark.parametrize("suffix", [suffix for suffix in FILES if suffix not in (".csv", ".json")])
def test_an_export_records_what_a_methods_section_needs(suffix, hits, tmp_path):
    settings = {"estimator": "neural", "min_score": 0.625, "verdicts": 1234, "films": [tmp_path / "westerns"]}
    content = save_hits(tmp_path / f"hits{suffix}", Hits(hits[:1], None, settings, "akimbo")).read_bytes()
    facts = {
        "posesearch": version("posesearch"),
        "query": "akimbo",
        "estimator": "neural",
        "min-score": "0.625",
        "verdicts": "1234",
        "films": "westerns",
    }
    for name, value in facts.items():
        assert re.search(rf"{name}( |\": \"|\">|</dt><dd>){value}".encode(), content), name


def test_an_export_records_the_pose_and_threshold_that_no_option_names(demo_library, tmp_path):
    def recorded(subject, **options):
        text = save_hits(tmp_path / "cut.edl", demo_library.query(subject, top=1, **options)).read_text()
        return set(re.findall(r"COMMENT: (.*)", text))

    assert {"query hips", "threshold 0.8", "verdicts 0"} <= recorded(load_pose("Hips"))
    assert {"threshold 0.7", "min-score 0.7"} <= recorded(load_pose("hips"), min_score=0.7)
    classifier = demo_library.train("akimbo", demo_library.query(load_pose("hips"), top=2))
    assert {"query akimbo", "threshold 0.5", "verdicts 2"} <= recorded(classifier)


def test_sheets_and_galleries_can_hide_the_stickmen(cli, demo_library, tmp_path):
    for flags in ([], ["--no-stickmen"]):
        for name in ("hits.png", "hits.html"):
            assert not cli("query", "--pose", "hips", "--top", 2, "-o", tmp_path / name, *flags).code
        sheet = np.asarray(PIL.Image.open(tmp_path / "hits.png"))[:, 340:]  # without the query
        for image in (sheet, Page((tmp_path / "hits.html").read_text("utf-8")).pictures()[1]):
            assert (pixels(image, COLOURS[PART["head"]], 30) > 20) == (not flags)


def test_a_contact_sheet_writes_cjk_names_with_a_font_of_the_system(hits, tmp_path):
    if not any(map(fonts.fallback_for, "東京")) and not list(Path("/usr/share/fonts").rglob("*CJK*")):
        pytest.skip("this system has no font for Chinese")

    def sheet(name):
        return np.asarray(PIL.Image.open(save_hits(tmp_path / "hits.png", [moved(hits[0], tmp_path / name)])))

    assert not np.array_equal(sheet("東京物語.mp4"), sheet("七人の侍.mp4"))  # boxes would all look alike
    assert np.array_equal(sheet("기생충.mp4"), sheet(unicodedata.normalize("NFD", "기생충.mp4")))
