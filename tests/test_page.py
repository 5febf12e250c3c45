"""The page in Chromium. Every test also fails on an error in the browser's console."""

import csv
import json
import re
import shutil

import numpy as np
import PIL.Image
import pytest
from served import as_avi, serving

from posesearch import Library
from posesearch.demo.scenes import Actor, Shot, moves, write_film, write_picture
from posesearch.demo.script import HELD
from posesearch.pose.named import named_poses
from posesearch.pose.skeleton import COCO
from posesearch.refs import parse_time

playwright = pytest.importorskip("playwright.sync_api", reason="the page's tests need Playwright")
expect = playwright.expect

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="the page's tests need chromium on the PATH")

LOCK_TIMEOUT = 60_000  # milliseconds
MARKUP = '<img src=x onerror=alert(1)> & "q"'
DANCE = "dance & 'co'.avi"


def raising(start, seconds):
    return moves({start: "rest", start + seconds / 2: "t-pose", start + seconds: "arms-up"})


@pytest.fixture(scope="module")
def dance(tmp_path_factory):
    """Two people: the left one raises both arms, quickly in the first shot and slowly in the second."""
    folder = tmp_path_factory.mktemp("dance")
    shots = [
        Shot([Actor(raising(0.4, seconds), x=0.3, y=0.38, size=0.21, look=look), partner], seconds + 0.8)
        for seconds, look in ((1.2, 4), (2.0, 1))
        for partner in [Actor("praying", x=0.72, y=0.38, size=0.21, look=2)]
    ]
    film = write_film(folder / "dance.mp4", shots, size=(640, 360))
    return film, as_avi(film.path, folder / DANCE)


@pytest.fixture(scope="module")
def site(demo_db, dance, tmp_path_factory):
    db = shutil.copy(demo_db, tmp_path_factory.mktemp("site") / "library.db")
    with Library(db) as library:
        library.index([dance[1]], jobs=1)
    with serving(db) as served:
        yield served


@pytest.fixture(scope="module")
def context(demo_query, tmp_path_factory):
    """One browser, whose webcam shows somebody with their hands on their hips."""
    camera = tmp_path_factory.mktemp("camera") / "camera.mjpeg"
    PIL.Image.open(demo_query).convert("RGB").save(camera, "JPEG")
    flags = [
        *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"),
        *("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"),
        f"--use-file-for-fake-video-capture={camera}",
    ]
    expect.set_options(timeout=LOCK_TIMEOUT)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=flags)
        context = browser.new_context(viewport={"width": 1100, "height": 700}, reduced_motion="reduce")
        context.set_default_timeout(LOCK_TIMEOUT)
        yield context


@pytest.fixture(scope="module")
def tab(context):
    tab = context.new_page()
    tab.errors = []
    tab.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
    tab.on("pageerror", lambda error: tab.errors.append(error.stack))
    return tab


@pytest.fixture
def page(tab):
    tab.errors.clear()
    yield tab
    assert not tab.errors


def settle(page):
    expect(page.locator(".results")).to_have_attribute("aria-busy", "false")


def visit(page, site, address=""):
    page.goto("about:blank")
    page.goto(f"{site.url}#{address}")
    settle(page)


def cards(page):
    return page.locator(".results .card")


def listed(page):
    """The film and time of each card."""
    settle(page)
    captions = page.locator(".results .card .open").evaluate_all("all => all.map((each) => each.ariaLabel)")
    return [(name, parse_time(time)) for name, time in (text[5:].split(" at ") for text in captions)]


def shows(pose, *found):
    return all(
        name == "film.mp4" and any(a - 0.2 <= t <= b + 0.2 for a, b in HELD[pose]) for name, t in found
    )


def way(page, name):
    page.get_by_role("group", name="Ways to ask").get_by_role("button", name=name).click()


def asked(page, action):
    """Do something that searches, and wait until it is answered."""
    with page.expect_response("**/api/search") as answer:
        action()
    settle(page)
    return answer.value


def scrub(page, film, time):
    way(page, "Film")
    page.get_by_text("Choose a film").click()
    page.get_by_role("dialog").get_by_label(film).click()
    expect(page.locator(".people image")).to_have_attribute("href", re.compile("stills"))
    page.get_by_label("Time", exact=True).fill(f"0:{time:05.2f}")
    page.keyboard.press("Enter")
    expect(page.locator(".people image")).to_have_attribute("href", re.compile(f"/{time:.3f}$"))


def test_a_named_pose_finds_its_moments_with_their_frames(page, site):
    visit(page, site)
    assert shows("hips", *listed(page)[:4])
    asked(page, page.get_by_role("button", name="Folded").click)
    assert shows("folded", listed(page)[0])
    expect(cards(page).first.locator(".still.loaded .bones")).to_be_visible()


def test_results_follow_a_drag_and_its_address_asks_again(page, site):
    visit(page, site, "pose=t-pose&mirror=off")
    assert not shows("shrug", listed(page)[0])
    shoulders = page.get_by_label("Neck").bounding_box()
    for side, sign in (("Left", 1), ("Right", -1)):
        for joint, across, down in (("elbow", 30, 36), ("wrist", 58, 26)):
            page.get_by_label(f"{side} {joint}").hover()
            page.mouse.down()
            x, y = (shoulders[corner] + shoulders["width"] / 2 for corner in "xy")
            asked(page, lambda: page.mouse.move(x + sign * across, y + down))  # noqa: B023
            during = listed(page)
            page.mouse.up()
    assert shows("shrug", during[0])
    page.reload()
    assert listed(page) == during


def test_a_dropped_or_pasted_picture_asks_for_the_person_who_is_clicked(page, site, tmp_path):
    picture = write_picture(tmp_path / "two.png", Actor("folded", x=0.3), Actor("tree", x=0.7, look=1))
    visit(page, site)
    for kind in ("drop", "paste"):
        script = """([kind, bytes]) => {
            const data = new DataTransfer();
            data.items.add(new File([Uint8Array.from(bytes)], "two.png", { type: "image/png" }));
            const fields = { dataTransfer: data, clipboardData: data, bubbles: true };
            document.body.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, fields));
        }"""
        with page.expect_response("**/api/picture"):
            page.evaluate(script, [kind, list(picture.read_bytes())])
        for number, pose in ((1, "folded"), (2, "tree")):
            page.get_by_label(f"Person {number}").click()
            assert shows(pose, listed(page)[0])


def test_a_file_that_is_no_picture_is_explained(page, site):
    visit(page, site)
    way(page, "Picture")
    page.set_input_files("input[type=file]", {"name": "a.png", "mimeType": "image/png", "buffer": b"text"})
    expect(page.get_by_role("alert")).to_contain_text("This file is no picture")
    assert "400" in page.errors.pop()


def test_somebody_in_a_scrubbed_film_is_clicked(page, site):
    visit(page, site, "pose=folded")
    scrub(page, "film.mp4", 3.4)
    asked(page, page.get_by_label("Person 2").click)
    assert shows("hips", *listed(page)[:3])
    asked(page, page.get_by_text("Other shots only").click)
    assert not any(name == "film.mp4" and 3 <= time < 5 for name, time in listed(page))


def test_the_webcam_asks_for_the_pose_before_it_and_is_then_released(page, site):
    visit(page, site, "pose=folded")
    way(page, "Camera")
    page.get_by_text("Turn on the camera").click()
    hold = page.get_by_text("Hold the pose")
    expect(hold).to_be_visible()
    stream = page.evaluate_handle("document.querySelector('.mirror video').srcObject")
    hold.click()
    expect(page.get_by_text("Take another")).to_be_visible()
    assert shows("hips", *listed(page)[:3])
    assert "points=" in page.url
    assert not stream.evaluate("stream => stream.active")


def test_an_avi_plays_with_the_skeleton_on_the_person(page, site, dance):
    visit(page, site, "pose=t-pose")
    cards(page).filter(has_text=DANCE).first.locator(".open").click()
    page.wait_for_function("() => document.querySelector('video').currentTime > 0.1")
    page.keyboard.press("Space")
    slider = page.get_by_role("dialog").get_by_label("Time")
    first, last = (float(slider.get_attribute(name)) for name in ("min", "max"))
    middle, heights = (first + last) / 2, []
    for time in (round(25 * (middle + shift)) / 25 for shift in (-0.4, 0.4)):
        page.evaluate(
            """(time) => new Promise((shown) => {
                const video = document.querySelector("video");
                video.currentTime = time;
                const wait = () => video.requestVideoFrameCallback((_, frame) =>
                    Math.abs(frame.mediaTime - time) < 0.03 ? shown() : wait());
                wait();
            })""",
            time - first + 0.01,
        )
        joints = np.reshape(re.findall(r"-?[\d.]+", page.get_attribute(".screen .bones", "d")), (-1, 2))
        truth = dance[0].poses(time)[[0]]
        gaps = np.linalg.norm(joints.astype(float) - truth.at("left_wrist"), axis=1)
        assert gaps.min() < 0.2 * truth.torso_length[0]
        heights.append(truth.at("left_wrist")[0, 1])
    assert heights[0] - heights[1] > truth.torso_length[0] / 2


def test_more_like_this_searches_from_the_hit_and_back_returns(page, site):
    visit(page, site, "pose=salute")
    before = listed(page)
    cards(page).first.hover()
    asked(page, cards(page).first.get_by_text("More like this").click)
    expect(page.get_by_role("heading", level=1)).to_contain_text("Like film.mp4 at 0:07")
    expect(page.get_by_label("Person 1")).to_have_attribute("aria-pressed", "true")
    asked(page, page.go_back)
    assert listed(page) == before


def test_the_options_narrow_and_order_the_results(page, site):
    visit(page, site, "pose=arms-up")
    best = listed(page)
    page.get_by_label("Order").select_option("time")
    assert [time for name, time in listed(page) if name == DANCE] == sorted(t for n, t in best if n == DANCE)
    asked(page, lambda: page.get_by_label("Hits from each film").select_option("1"))
    assert sorted(name for name, _ in listed(page)) == [DANCE, "film.mp4"]
    page.get_by_role("button", name="All films").click()
    page.get_by_label(f"Search {DANCE}").check()
    asked(page, page.get_by_text("Search the ticked ones").click)
    assert [name for name, _ in listed(page)] == [DANCE]
    visit(page, site, "pose=pointing")
    expect(cards(page).first).to_contain_text("mirrored")
    asked(page, page.get_by_text("Mirror images").click)
    expect(cards(page).filter(has_text="mirrored")).to_have_count(0)
    asked(page, lambda: page.get_by_label("Body parts").select_option("right-arm"))
    assert "parts=right-arm" in page.url


def test_scrolling_brings_more_results(page, own_library, tmp_path):
    people = [pose.figure.transformed(1, (300, 200)).points[0, COCO] for pose in named_poses().values()]
    coco = {
        "images": [
            {"id": n, "file_name": f"{n}.jpg", "width": 600, "height": 500} for n in range(len(people))
        ],
        "annotations": [
            {"image_id": n, "keypoints": [value for x, y, *_ in joints.tolist() for value in (x, y, 2)]}
            for n, joints in enumerate(people)
        ],
    }
    (tmp_path / "keypoints.json").write_text(json.dumps(coco))
    with Library(own_library) as library:
        library.index_keypoints(tmp_path / "keypoints.json")
    with serving(own_library) as site:
        visit(page, site)
        expect(cards(page)).to_have_count(24)
        cards(page).last.scroll_into_view_if_needed()
        expect(cards(page)).to_have_count(len(people))
        page.goto("about:blank")


def test_marks_change_the_ranking_and_are_saved_for_the_command_line(page, site, cli):
    visit(page, site, "pose=hands-up")
    before = listed(page)
    wanted = next(row for row, found in enumerate(before) if shows("shrug", found))
    assert wanted > 0
    cards(page).nth(wanted).hover()
    wrong = asked(page, cards(page).nth(wanted).get_by_label("Right").click).json()["hits"][1]
    cards(page).nth(1).locator(".open").focus()
    hits = asked(page, lambda: page.keyboard.press("n")).json()["hits"]
    expect(page.locator(".marked button")).to_have_count(2)
    after = listed(page)
    assert shows("shrug", after[0])
    assert wrong["moment"] not in [hit["moment"] for hit in hits]
    page.get_by_label("Name of the classifier").fill(MARKUP)
    asked(page, page.get_by_text("Save as classifier").click)
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    code, out, _ = cli("query", "--classifier", MARKUP, "--db", site.db, "--format", "json")
    assert code == 0
    assert json.loads(out)[0]["time"] == pytest.approx(after[0][1], abs=0.051)


def test_chosen_results_are_exported_by_keyboard(page, site):
    visit(page, site)
    shown = listed(page)
    cards(page).first.locator(".open").focus()
    for key in ("x", "ArrowRight", "ArrowRight", "x", "e"):
        page.keyboard.press(key)
    with page.expect_download() as download:
        page.get_by_text("Spreadsheet").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert download.value.suggested_filename == "hips.csv"
    assert [float(row["time"]) for row in rows] == pytest.approx([shown[0][1], shown[2][1]], abs=0.051)


def test_the_timeline_counts_as_the_command_does_and_plays_a_hit(page, site, cli):
    visit(page, site, "pose=hips&show=timeline")
    counted = json.loads(cli("query", "--pose", "hips", "--count", "--db", site.db, "--format", "json").out)
    rows = page.locator(".timelines tbody tr")
    expect(rows).to_have_count(2)
    assert sorted(rows.locator("td:nth-child(3)").all_inner_texts()) == sorted(
        str(c["hits"]) for c in counted
    )
    with page.expect_download() as download:
        page.get_by_text("Export the table").click()
    assert len(download.value.path().read_text("utf-8-sig").splitlines()) == 3
    page.locator(".tick").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("film.mp4 at 0:09")


def test_a_movement_of_two_people_plays_in_step_with_its_hit(page, site):
    visit(page, site)
    scrub(page, DANCE, 1.0)
    page.get_by_text("Movement", exact=True).click()
    page.get_by_label("Start of the movement").fill("0.4")
    page.get_by_label("End of the movement").fill("1.6")
    asked(page, page.get_by_label("Person 1").click)
    page.get_by_text("Two people").click()
    assert page.url.endswith("@0.400-1.600%231%2B2")
    (_, own), (name, slow) = listed(page)[:2]
    assert (name, own, slow) == (DANCE, pytest.approx(1.0, abs=0.2), pytest.approx(3.4, abs=0.3))
    expect(cards(page).nth(1).locator(".stickman")).to_have_count(2)
    cards(page).nth(1).locator(".open").click()
    page.wait_for_function(
        """() => {
            const [query, hit] = [...document.querySelectorAll("video")];
            const [a, b] = [query, hit].map((video) => video.currentTime / video.duration);
            return hit.duration > 1.3 * query.duration && b > 0.6 && b < 0.9 && Math.abs(a - b) < 0.08;
        }"""
    )


def test_a_common_pose_is_a_click_from_its_moments(page, site):
    visit(page, site)
    page.get_by_role("button", name="Common poses").click()
    asked(page, page.locator(".group").filter(has_text="Hips").click)
    assert shows("hips", *listed(page)[:3])


def test_nothing_overflows_a_narrow_window(page, site):
    wide = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 700})
    try:
        visit(page, site)
        for name, last in (("Timeline", ".tick"), ("Common poses", ".group"), ("Library", ".films .card")):
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            page.get_by_role("button", name=name, exact=True).click()
            expect(page.locator(last).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    finally:
        page.set_viewport_size(wide)


def test_an_empty_library_is_filled_searched_unplugged_and_emptied(page, own_library, tmp_path):
    folder = tmp_path / "drive" / "stills"
    folder.mkdir(parents=True)
    write_picture(folder / "a&b.png", "hips")
    (folder / "broken.mp4").write_text("no film")
    with serving(own_library) as site:
        page.goto(site.url)
        page.get_by_text("Choose a folder").click()
        page.get_by_label("Path of a folder").fill(str(folder.parent))
        page.keyboard.press("Enter")
        page.locator(".entries").get_by_text("stills").click()
        expect(page.get_by_role("dialog")).to_contain_text("1 film, 1 picture")
        page.get_by_text("Add this folder").click()
        expect(page.locator(".progress")).to_contain_text("Added 1 file")
        expect(page.locator(".failures")).to_contain_text("broken.mp4 is no video")
        expect(page.locator(".films .still.loaded")).to_be_visible()

        shutil.move(folder.parent, tmp_path / "elsewhere")
        shutil.rmtree(f"{own_library}.cache/page")
        page.route("**/stills/**", lambda route: route.continue_())  # so that the browser's cache is not used
        visit(page, site)
        expect(cards(page)).to_contain_text("offline")
        expect(cards(page).locator(".still.missing .bones")).to_be_visible()
        page.unroute_all()

        page.get_by_role("button", name="Library").click()
        page.locator(".films .card").hover()
        page.get_by_label("Remove a&b.png").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.get_by_text("Choose a folder")).to_be_visible()
        page.goto("about:blank")
