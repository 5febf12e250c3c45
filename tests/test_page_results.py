"""The results in a browser: options, ticks, marks, exports and the timeline."""

import csv
import json
import threading
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from browser import (
    DANCE,
    card_action,
    cards,
    every_browser,
    expect,
    give_picture,
    held_back,
    listed,
    press,
    settle,
    shows,
    title,
    visit,
)
from served import serving

from posesearch import Library
from posesearch.db.ann import progress
from posesearch.pose.named import load_pose, named_poses
from posesearch.pose.skeleton import COCO
from posesearch.query import engine
from posesearch.web.state import AppState

pytest_plugins = ["browser"]

MARKUP = '<img src=x onerror=alert(1)> & "q"'


@pytest.fixture(scope="module")
def pictures_site(tmp_path_factory):
    """A library of one picture for each named pose, under names that differ by accents and letter case."""
    folder = tmp_path_factory.mktemp("pictures")
    people = [load_pose(name).pose.transformed(1, (300, 200)).points[0, COCO] for name in named_poses()] * 2
    names = [f"{'eÉzZé'[n % 5]}{n}.jpg" for n in range(len(people))]
    coco = {
        "images": [{"id": n, "file_name": name, "width": 600, "height": 500} for n, name in enumerate(names)],
        "annotations": [
            {"image_id": n, "keypoints": [value for x, y, *_ in joints.tolist() for value in (x, y, 2)]}
            for n, joints in enumerate(people)
        ],
    }
    (folder / "keypoints.json").write_text(json.dumps(coco))
    with Library(folder / "library.db") as library:
        library.index_keypoints(folder / "keypoints.json")
    with serving(folder / "library.db") as served:
        yield served


def counted_by_command(cli, *arguments):
    rows = json.loads(cli("query", *arguments, "--count", "--format", "json").out)
    return sorted((str(row["hits"]), round(row["seconds"], 1)) for row in rows)


def counted_in_page(page):
    expect(page.locator(".timelines")).to_have_attribute("aria-busy", "false")
    rows = [row.locator("td").all_inner_texts() for row in page.locator(".timelines tbody tr").all()]
    return sorted((hits, float(seconds.removesuffix(" s"))) for _, hits, seconds, _ in rows)


def tick(page, index):
    cards(page).nth(index).locator(".open").focus()
    cards(page).nth(index).get_by_role("checkbox").check()


def exported_rows(page):
    with page.expect_download() as download:
        page.get_by_text("Spreadsheet").click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


@every_browser
def test_more_like_this_searches_from_the_hit_and_back_returns(page, site):
    visit(page, site, "pose=salute")
    before = listed(page)
    cards(page).first.hover()
    cards(page).first.get_by_text("More like this").click()
    expect(title(page)).to_contain_text("Like film.mp4 at 0:07")
    expect(page.get_by_label("Person 1")).to_have_attribute("aria-pressed", "true")
    page.go_back()
    assert listed(page) == before


def test_the_options_narrow_and_order_the_results(page, site):
    visit(page, site, "pose=arms-up")
    best = listed(page)
    page.get_by_label("Order").select_option("time")
    assert [time for name, time in listed(page) if name == DANCE] == sorted(t for n, t in best if n == DANCE)
    page.get_by_label("Hits from each film").select_option("1")
    assert sorted(name for name, _ in listed(page)) == [DANCE, "film.mp4"]
    page.get_by_role("button", name="All films").click()
    page.get_by_label(f"Search {DANCE}").check()
    page.get_by_text("Search the ticked ones").click()
    assert [name for name, _ in listed(page)] == [DANCE]
    visit(page, site, "pose=pointing")
    expect(cards(page).first).to_contain_text("mirrored")
    page.get_by_text("Mirror images").click()
    expect(cards(page).filter(has_text="mirrored")).to_have_count(0)
    page.get_by_label("Body parts").select_option("right-arm")
    assert listed(page)
    assert "parts=right-arm" in page.url


def test_time_order_is_that_of_the_command_line_for_accented_names(page, pictures_site, cli):
    visit(page, pictures_site, "pose=hips&order=time")
    out = cli(
        "query",
        "--pose",
        "hips",
        "--order",
        "time",
        "--top",
        24,
        "--format",
        "json",
        "--db",
        pictures_site.db,
    ).out
    assert cards(page).locator(".name").all_inner_texts() == [
        Path(hit["path"]).name for hit in json.loads(out)
    ]


def test_ticks_and_the_place_in_the_list_outlast_more_like_this_and_back(page, pictures_site):
    visit(page, pictures_site)
    expect(cards(page)).to_have_count(24)
    cards(page).last.scroll_into_view_if_needed()
    tick(page, 30)
    name = cards(page).nth(30).locator(".name").inner_text()
    cards(page).nth(29).hover()
    settle(page)
    place = page.evaluate("scrollY")
    card_action(page, 29, "More like this")
    assert page.evaluate("scrollY") == 0 < place
    page.go_back()
    expect(cards(page).nth(30).get_by_role("checkbox")).to_be_checked()
    assert page.evaluate("scrollY") == place
    press(page, "Export 1 ticked")
    assert [Path(row["path"]).name for row in exported_rows(page)] == [name]


def test_ticks_outlast_a_filter_that_hides_them(page, site):
    visit(page, site)
    shown = listed(page)
    tick(page, 0)
    tick(page, 1)
    page.get_by_label("Hits from each film").select_option("1")
    expect(page.locator(".ticks")).to_contain_text("2 ticked, 1 of them not in this list")
    press(page, "Export 2 ticked")
    assert [float(row["time"]) for row in exported_rows(page)] == pytest.approx(
        [t for _, t in shown[:2]], abs=0.051
    )
    page.get_by_label("Hits from each film").select_option("")
    expect(cards(page).locator(":checked")).to_have_count(2)


def test_ticked_hits_are_exported_by_keyboard(page, site):
    visit(page, site)
    shown = listed(page)
    cards(page).first.locator(".open").focus()
    for key in ("x", "ArrowRight", "ArrowRight", "x", "e"):
        page.keyboard.press(key)
    times = [float(row["time"]) for row in exported_rows(page)]
    assert times == pytest.approx([shown[0][1], shown[2][1]], abs=0.051)


@every_browser
def test_marks_change_the_ranking_and_are_saved_for_the_command_line(page, own_site, cli):
    visit(page, own_site, "pose=hands-up")
    wanted = next(row for row, found in enumerate(listed(page)) if shows("shrug", found))
    card_action(page, wanted, "Right")
    row = next(row for row, found in enumerate(listed(page)) if not shows("shrug", found))
    cards(page).nth(row).locator(".open").focus()
    page.keyboard.press("n")
    expect(page.locator(".marks")).to_contain_text("1 right, 1 wrong")
    after = listed(page)
    assert shows("shrug", after[0])
    wrong = parse_qs(urlsplit(page.url).fragment)["wrong"][0]
    found = own_site.call("search", address=urlsplit(page.url).fragment, top=24)["hits"]
    assert len(found) == len(after)
    assert wrong not in [hit["moment"] for hit in found]
    page.get_by_label("Name of the classifier").fill(MARKUP)
    press(page, "Save as classifier")
    expect(title(page)).to_have_text(MARKUP)
    hits = json.loads(cli("query", "--classifier", MARKUP, "--format", "json").out)
    assert shows("shrug", ("film.mp4", hits[0]["time"]))


def test_the_strip_counts_and_shows_every_mark(page, pictures_site):
    hits = pictures_site.call("search", address="pose=hips", top=12)["hits"]
    marks = [("right" if row < 2 else "wrong", hit["moment"]) for row, hit in enumerate(hits)]
    visit(page, pictures_site, urlencode([("pose", "hips"), *marks]))
    expect(page.locator(".marks")).to_contain_text("2 right, 10 wrong")
    expect(page.locator(".marked button").last).to_be_in_viewport(ratio=1)
    page.locator(".marked button").last.click()
    expect(page.locator(".marks")).to_contain_text("2 right, 9 wrong")


def test_a_double_click_saves_marks_once(page, own_site):
    visit(page, own_site)
    card_action(page, 0, "Right")
    page.get_by_label("Name of the classifier").fill("mine")
    with held_back(page, "save_classifier"):
        page.get_by_text("Save as classifier").dblclick()
        page.get_by_label("Name of the classifier").press("Enter")
    expect(title(page)).to_have_text("mine")
    assert page.evaluate("held.sent") == 1


@every_browser
def test_the_timeline_counts_as_the_command_does_and_plays_a_hit(page, own_site, cli):
    visit(page, own_site, "pose=hips&show=timeline")
    assert counted_in_page(page) == counted_by_command(cli, "--pose", "hips")
    page.locator(".hit-bar").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("film.mp4 at 0:09")


def test_the_timeline_follows_a_classifiers_new_marks(page, own_site, cli):
    with Library(own_site.db) as library:
        library.train("mine", library.query(load_pose("hips"), top=1))
    visit(page, own_site, "classifier=mine&show=timeline")
    before = counted_in_page(page)
    press(page, "Moments")
    for count, pose in enumerate(("folded", "shrug"), 2):
        card_action(page, next(row for row, found in enumerate(listed(page)) if shows(pose, found)), "Right")
        expect(page.locator(".marks")).to_contain_text(f"{count} right")
    press(page, "Timeline")
    assert counted_in_page(page) == counted_by_command(cli, "--classifier", "mine") != before
    with page.expect_download() as download:
        press(page, "Export the table")
    assert len(download.value.path().read_text("utf-8-sig").splitlines()) == 3


def test_a_classifiers_marks_are_stored_shown_taken_back_and_sent_to_a_colleague(page, own_site, tmp_path):
    def stored(name):
        with Library(own_site.db) as library:
            return sorted((row["verdict"], row["ref"]) for row in library.verdicts(name))

    with Library(own_site.db) as library:
        library.train("mine", library.query(load_pose("hips"), top=1))
    visit(page, own_site, "classifier=mine")
    card_action(page, 1, "Wrong")
    expect(page.locator(".marks")).to_contain_text("1 right, 1 wrong")
    card_action(page, len(listed(page)) - 1, "Right")
    expect(page.locator(".marks")).to_contain_text("2 right, 1 wrong")
    assert [verdict for verdict, _ in stored("mine")] == ["right", "right", "wrong"]

    visit(page, own_site, "classifier=mine")
    expect(cards(page).locator("[data-verdict=right][aria-pressed=true]")).to_have_count(2)
    with page.expect_download() as download:
        press(page, "Download verdicts")
    download.value.save_as(tmp_path / "theirs.csv")
    sent = stored("mine")
    page.locator(".marked .wrong").click()
    expect(page.locator(".marks")).to_contain_text("2 right, 0 wrong")

    press(page, "Library")
    page.get_by_label("Table of verdicts").set_input_files(tmp_path / "theirs.csv")
    expect(title(page)).to_have_text("theirs")
    assert stored("theirs") == sent


def test_conditions_and_framing_give_the_hits_of_the_command_line(page, own_site, cli, demo_query):
    def by_command(*arguments):
        hits = json.loads(cli("query", *arguments, "--top", 24, "--format", "json").out)
        return [(Path(hit["path"]).name, pytest.approx(hit["time"], abs=0.051)) for hit in hits]

    visit(page, own_site)
    everything = listed(page)
    expect(page.get_by_text("Same framing")).to_be_hidden()
    for label, value in (("Facing", "front"), ("Shot size", "full"), ("Least length", "1")):
        page.get_by_label(label).select_option(value)
    conditions = ("--facing", "front", "--size", "full", "--min-seconds", 1)
    assert everything != listed(page) == by_command("--pose", "hips", *conditions)

    visit(page, own_site)
    give_picture(page, demo_query)
    expect(title(page)).to_have_text("Your pose")
    unframed = listed(page)
    page.get_by_text("Same framing").click()
    assert unframed != listed(page) == by_command(demo_query, "--framing")


def test_the_threshold_goes_where_the_arrow_keys_take_it(page, own_site, cli):
    visit(page, own_site, "pose=hips&show=timeline&min-score=0.6")
    counted_in_page(page)
    slider = page.get_by_label("Count scores from")
    with held_back(page, "timelines"):
        for _ in range(5):
            slider.press("ArrowLeft")
    assert counted_in_page(page) == counted_by_command(cli, "--pose", "hips", "--min-score", 0.55)
    expect(slider).to_have_value("0.55")


def test_lengths_of_time_keep_their_seconds(page, site):
    visit(page, site)
    script = "async (all) => all.map((await import('./format.js')).formatDuration)"
    texts = page.evaluate(script, [2.54, 59.6, 90, 149, 3599.7, 4320])
    assert texts == ["2.5 s", "1 min", "1 min 30 s", "2 min 29 s", "1 h", "1 h 12 min"]


def test_a_common_pose_is_searched_under_its_name_and_with_no_options(page, site):
    visit(page, site, "pose=folded&order=time&per-film=1")
    press(page, "Common poses")
    page.locator(".group").filter(has_text="Hips").click()
    expect(title(page)).to_have_text("Hips")
    assert shows("hips", *listed(page)[:3])
    expect(page.get_by_label("Order")).to_have_value("")


def test_a_search_that_has_to_build_an_index_says_so(page, two_films_db, own_library, monkeypatch):
    report, may_go_on = AppState._on_build, threading.Event()

    def report_and_wait(app, built):
        report(app, built)
        assert built.name != "motion" or may_go_on.wait(60)

    monkeypatch.setattr(engine, "EXACT_KEYS", 0)
    monkeypatch.setattr(progress, "REPORTED_FROM", 1)
    monkeypatch.setattr(AppState, "_on_build", report_and_wait)
    with serving(own_library, two_films_db) as site:
        key = site.call("films", text="dance", videos_only=True, top=1)["films"][0]["key"]
        page.goto(f"{site.url}#moment={key}@0.4-1.6%231")
        expect(page.locator(".moments")).to_contain_text("Building the motion index")
        may_go_on.set()
        assert listed(page)[0][0] == DANCE
