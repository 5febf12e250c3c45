"""The library's files in a browser: finding and removing them, and drives that come and go."""

import shutil
from urllib.parse import urlencode

import pytest
from browser import (
    DANCE,
    cards,
    expect,
    listed,
    press,
    shows,
    title,
    visit,
    wait_until_playing,
)

from posesearch import Library

pytest_plugins = ["browser"]


@pytest.fixture
def drive(own_site, dance, tmp_path):
    """A folder that holds the library's only copy of the dance."""
    folder = tmp_path / "drive"
    folder.mkdir()
    with Library(own_site.db) as library:
        library.index(shutil.copy(dance[1], folder), jobs=1)
        library.remove(dance[1])
    return folder


def film_card(page, name):
    return page.locator(".films .card").filter(has_text=name)


def paths_in(db):
    with Library(db) as library:
        return {path for file in library.files() for path in file.paths}


def test_hits_play_and_get_their_frames_once_their_drive_is_plugged_in(page, own_site, drive):
    away = drive.rename(drive.with_name("away"))
    visit(page, own_site, "pose=praying")
    card = cards(page).filter(has_text=DANCE).first
    expect(card).to_contain_text("offline")
    expect(card.locator(".thumbnail.missing .bones")).to_be_visible()
    card.locator(".open").click()
    expect(page.get_by_role("dialog")).to_contain_text("Plug its drive in")
    away.rename(drive)
    wait_until_playing(page)
    page.keyboard.press("Escape")
    expect(card).not_to_contain_text("offline")
    expect(card.locator(".thumbnail.loaded")).to_be_visible()


def test_an_open_library_notices_a_drive_and_offers_to_add_a_moved_films_folder(page, own_site, drive):
    visit(page, own_site, "view=library")
    card = film_card(page, DANCE)
    expect(card).to_be_visible()
    moved = drive.rename(drive.with_name("moved"))
    expect(card).to_contain_text("Offline")
    card.hover()
    press(page, "Add its new folder")
    page.get_by_label("Path of a folder").fill(str(moved))
    press(page, "Add this folder")
    expect(card).not_to_contain_text("Offline")
    assert moved / DANCE in paths_in(own_site.db)


def test_a_swapped_drive_never_shows_its_footage_under_the_old_skeletons(page, own_site, drive, demo_film):
    original = drive.rename(drive.with_name("original"))
    drive.mkdir()
    shutil.copy(demo_film.path, drive / DANCE)
    visit(page, own_site, "pose=praying")
    card = cards(page).filter(has_text=DANCE).first
    expect(card).to_contain_text("changed since it was indexed")
    expect(card.locator(".thumbnail.missing")).to_be_visible()
    card.locator(".open").click()
    expect(page.get_by_role("dialog")).to_contain_text("changed since it was indexed")
    assert page.locator("video").get_attribute("src") is None
    drive.rename(drive.with_name("other"))
    original.rename(drive)
    wait_until_playing(page)


def test_a_search_goes_on_without_a_removed_film_that_it_had_a_mark_and_a_filter_on(page, own_site):
    hits = own_site.call("search", address="pose=hips", top=24)["hits"]
    gone = next(hit for hit in hits if hit["film"]["name"] == DANCE)
    fields = {
        "pose": "hips",
        "right": hits[0]["moment"],
        "wrong": gone["moment"],
        "film": gone["film"]["key"],
    }
    visit(page, own_site, urlencode(fields))
    press(page, "Library")
    film_card(page, DANCE).hover()
    page.get_by_label(f"Remove {DANCE}").dblclick()  # whose second click must not reach the card
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(film_card(page, DANCE)).to_have_count(0)
    press(page, "Search")
    assert shows("hips", *listed(page)[:3])
    expect(page.locator(".notes")).to_contain_text("goes on without 1 of your marks")
    expect(page.locator(".notes")).to_contain_text("so all films are searched")
    expect(page.locator(".marks")).to_contain_text("1 right, 0 wrong")


def test_a_double_click_on_a_confirmation_does_not_open_the_card_under_it(page, own_site):
    visit(page, own_site, "view=library")
    page.set_viewport_size({"width": 420, "height": 480})
    film_card(page, DANCE).hover()
    page.get_by_label(f"Remove {DANCE}").click()
    cancel = page.get_by_role("dialog").get_by_role("button", name="Cancel")
    x, y = cancel.evaluate("(it) => [it.getBoundingClientRect().x + 9, it.getBoundingClientRect().y + 9]")
    page.mouse.dblclick(x, y)
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert page.evaluate("([x, y]) => !!document.elementFromPoint(x, y).closest('.open')", [x, y])
    expect(title(page)).to_have_text("Library")


def test_the_filter_finds_any_copy_and_removes_only_the_copies_that_match(page, own_site, drive, tmp_path):
    (tmp_path / "laptop").mkdir()
    with Library(own_site.db) as library:
        library.index(shutil.copy(drive / DANCE, tmp_path / "laptop"), jobs=1)
    before = paths_in(own_site.db)
    visit(page, own_site, "view=library")
    field, remove = page.get_by_label("Find by name or folder"), page.get_by_text("Remove these")
    field.fill(tmp_path.parent.name[:-1])  # part of a folder that holds everything
    expect(page.get_by_text("No file has that name")).to_be_visible()
    field.fill(" ")
    expect(page.locator(".films .card")).to_have_count(2)
    expect(remove).to_be_hidden()
    field.fill("laptop")
    press(page, "Remove these 1")
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No file has that name")).to_be_visible()
    assert before - paths_in(own_site.db) == {tmp_path / "laptop" / DANCE}


def test_all_that_is_offline_is_removed_at_once(page, own_site, drive, demo_film):
    visit(page, own_site, "view=library")
    shutil.rmtree(drive)
    press(page, "Remove 1 offline")
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.locator(".films .card")).to_have_count(1)
    assert paths_in(own_site.db) == {demo_film.path}


def test_search_all_these_is_not_offered_when_no_film_matches(page, site):
    visit(page, site)
    press(page, "All films")
    page.get_by_label("Find by name or folder").fill("no such film")
    expect(page.get_by_text("No file has that name")).to_be_visible()
    expect(page.get_by_role("button", name="Search all these")).to_be_disabled()
    page.get_by_label("Find by name or folder").fill("dance")
    press(page, "Search all these")
    expect(page.get_by_role("button", name="1 film")).to_be_visible()
    assert {name for name, _ in listed(page)} == {DANCE}
