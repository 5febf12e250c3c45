"""Adding files in a browser: the first use, stopping and continuing, waiting, and what goes wrong."""

import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest
from browser import DANCE, expect, is_in_window, press, scrub, visit
from served import serving
from test_models import point_at

from posesearch import Library
from posesearch.db.lock import indexing_lock
from posesearch.demo.scenes import write_picture

pytest_plugins = ["browser"]


def add(page, path):
    page.get_by_role("button", name="a folder").click()
    page.get_by_label("Path of a folder").fill(str(path))
    page.get_by_role("button", name="Add this").click()


def test_the_first_folder_is_added_and_its_failures_stay_until_dismissed(page, own_library, tmp_path):
    folder = tmp_path / "drive" / "the Smiths'"
    folder.mkdir(parents=True)
    (folder / "broken.mp4").write_text("no film")
    page.set_viewport_size({"width": 1366, "height": 650})
    with serving(own_library) as site:
        page.goto(site.url)
        assert is_in_window(page, page.locator(".estimator"))
        press(page, "Choose a folder")
        page.get_by_label("Path of a folder").fill(f'"{folder.parent}"')
        page.keyboard.press("Enter")
        page.locator(".entries").get_by_text("the Smiths'").click()
        expect(page.get_by_role("dialog")).to_contain_text("1 film")
        press(page, "Add this folder")
        expect(page.locator(".failures")).to_contain_text("broken.mp4 is no video")
        assert is_in_window(page, page.locator(".failures"))
        page.goto("about:blank")
    with serving(own_library) as site:
        page.goto(site.url)
        expect(page.locator(".failures")).to_contain_text("broken.mp4 is no video")
        press(page, "Dismiss")
        expect(page.locator(".progress")).to_be_hidden()
    with serving(own_library) as site:
        assert site.call("status")["indexing"] is None


def test_a_pasted_file_is_added_alone_with_the_chosen_estimator(page, own_library, tmp_path):
    picture, _ = (write_picture(tmp_path / name, "hips", size=(320, 180)) for name in ("a&b.png", "c.png"))
    with serving(own_library) as site:
        page.goto(site.url)
        page.get_by_label("Pose estimator").select_option(label="A folder…")
        page.get_by_label("Folder of the estimator").fill(str(tmp_path))
        page.keyboard.press("Enter")
        expect(page.locator(".estimator .failure")).to_contain_text("estimator.toml")
        expect(page.get_by_role("button", name="Choose a folder")).to_be_disabled()
        page.get_by_label("Pose estimator").select_option("pictorial")
        add(page, picture)
        expect(page.locator(".progress")).to_contain_text("Added 1 file")
        expect(page.locator(".films .thumbnail.loaded")).to_have_count(1)
        assert (site.call("status")["files"], site.call("status")["estimator"]) == (1, "pictorial")


def test_a_film_that_was_stopped_says_what_is_not_indexed_yet_and_continues(page, own_library, demo_film):
    def stop_after_a_chunk(report):
        if report.current:
            raise KeyboardInterrupt

    with Library(own_library) as library, suppress(KeyboardInterrupt):
        library.index(demo_film.path, jobs=1, progress=stop_after_a_chunk)
    with serving(own_library) as site:
        visit(page, site)
        scrub(page, "film.mp4", 9.4)
        expect(page.locator(".query")).to_contain_text("not indexed yet")
        expect(page.locator(".query")).not_to_contain_text("Nobody was found")
        press(page, "Continue")
        expect(page.get_by_label("Person 1")).to_be_visible()
        expect(page.locator(".query")).not_to_contain_text("not indexed yet")
        assert site.call("status")["indexing"]["share"] == pytest.approx(1)  # with what was done before


def test_the_page_says_when_another_indexer_holds_the_library(page, own_site, demo_query):
    visit(page, own_site, "view=library")
    with Library(own_site.db) as other, indexing_lock(other.store):
        expect(page.get_by_text("Another posesearch is indexing")).to_be_visible()
        page.locator(".films .card").first.hover()
        page.get_by_label(f"Remove {DANCE}").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.locator(".notice.failure")).to_contain_text("nother indexer")
        add(page, demo_query)
        expect(page.locator(".progress")).to_contain_text("Waiting for another posesearch")
        press(page, "Common poses")
        expect(page.locator(".group").first).to_be_visible()
        press(page, "Library")
        press(page, "Stop")
        expect(page.locator(".progress")).to_contain_text("Stopped. Added 0 files")
    expect(page.get_by_text("Another posesearch is indexing")).to_be_hidden()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends no SIGINT to one process")
def test_after_ctrl_c_the_page_stops_saying_that_it_is_adding(page, demo_library, demo_query):
    command = [sys.executable, "-m", "posesearch", "serve", "--port", "0", "--no-browser"]
    default_signal = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with (
        indexing_lock(demo_library.store),  # so that the indexing lasts
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=default_signal) as process,
    ):
        try:
            url = process.stdout.readline().strip()
            page.goto(f"{url}#view=library")
            add(page, demo_query)
            expect(page.locator(".progress")).to_contain_text(f"Adding {demo_query}")
        finally:
            process.send_signal(signal.SIGINT)
    expect(page.locator(".disconnected")).to_be_visible()
    expect(page.locator(".progress")).to_contain_text("Adding was interrupted")
    expect(page.locator(".summary .spinner")).to_have_count(0)
    with serving(demo_library.path, port=int(url.split(":")[2].strip("/"))):
        expect(page.locator(".disconnected")).to_be_hidden()
        press(page, "Continue")
        expect(page.locator(".films .card")).to_have_count(2)


def test_a_dropped_folder_opens_the_dialog_for_adding_it(page, site, tmp_path):
    visit(page, site)
    drag = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    browser = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        if kind == "drop":
            expect(page.locator("body.dropping")).to_be_attached()
        browser.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": drag})
    expect(page.get_by_role("dialog")).to_contain_text(f"Find “{tmp_path.name}” here to add it")


def test_a_model_fetch_that_hangs_is_stopped_and_one_that_fails_is_explained(
    page, own_library, demo_query, tmp_path, monkeypatch
):
    with socket.create_server(("127.0.0.1", 0)) as silent, serving(own_library) as site:
        point_at(silent.getsockname()[1], tmp_path, monkeypatch)
        page.goto(site.url)
        add(page, demo_query)
        expect(page.locator(".progress")).to_contain_text("the pose models are downloaded")
        silent.settimeout(60)
        with silent.accept()[0]:
            press(page, "Stop")
            expect(page.locator(".progress")).to_contain_text("Stopped. Added 0 files")
            expect(page.locator(".failures")).to_be_empty()
        monkeypatch.setenv("PIP_NO_INDEX", "1")
        press(page, "Continue")
        expect(page.locator(".failures")).to_contain_text("could not be fetched")
