"""The query panel in a browser: the figure and pictures."""

import PIL.Image
import pytest
from browser import (
    cards,
    click_person,
    every_browser,
    expect,
    give_picture,
    held_back,
    highlighted,
    input_tab,
    is_in_window,
    listed,
    press,
    settle,
    shows,
    title,
    visit,
)

from posesearch.demo.scenes import Actor, write_picture

pytest_plugins = ["browser"]


@pytest.fixture(scope="module")
def two_people(tmp_path_factory):
    path = tmp_path_factory.mktemp("pictures") / "two.png"
    return write_picture(path, Actor("folded", x=0.3), Actor("tree", x=0.7, look=1))


def figure(page):
    return page.locator(".figure-editor .bones").get_attribute("d")


@every_browser
def test_a_named_pose_finds_its_moments_with_their_frames(page, site):
    visit(page, site)
    assert shows("hips", *listed(page)[:4])
    page.get_by_role("button", name="Folded").click()
    assert shows("folded", listed(page)[0])
    expect(cards(page).first.locator(".thumbnail.loaded .bones")).to_be_visible()


@every_browser
def test_results_follow_a_drag_and_its_address_searches_again(page, site):
    visit(page, site, "pose=t-pose&mirror=off")
    assert not shows("shrug", listed(page)[0])
    neck = page.get_by_label("Neck").bounding_box()
    x, y, unit = neck["x"] + neck["width"] / 2, neck["y"] + neck["width"] / 2, neck["width"] / 26
    for side, sign in (("Left", 1), ("Right", -1)):
        for joint, across, down in (("elbow", 30, 36), ("wrist", 58, 26)):
            page.get_by_label(f"{side} {joint}").hover()
            page.mouse.down()
            page.mouse.move(x + sign * across * unit, y + down * unit)
            during = listed(page)
            page.mouse.up()
    assert shows("shrug", during[0])
    page.reload()
    assert listed(page) == during


def test_the_figure_shows_the_pose_of_a_search_that_failed(page, site):
    visit(page, site, "pose=t-pose")
    expected = figure(page)
    visit(page, site, "pose=hips&parts=tail")
    press(page, "T-pose")
    expect(page.locator(".results")).to_contain_text("no parts named")
    assert figure(page) == expected
    press(page, "Compare the visible limbs")
    assert listed(page)


def test_body_parts_stay_chosen_only_for_a_pose_that_shows_them(page, site):
    visit(page, site, "pose=tree&parts=legs")
    press(page, "Hips")
    assert shows("hips", listed(page)[0])
    expect(page.get_by_label("Body parts")).to_have_value("")
    page.get_by_label("Body parts").select_option("arms")
    press(page, "Folded")
    expect(page.get_by_label("Body parts")).to_have_value("arms")


def test_a_slow_search_leaves_the_user_on_the_tab_that_they_opened(page, site):
    visit(page, site)
    with held_back(page, "search") as sent:
        press(page, "Folded")
        sent()
        input_tab(page, "Film").click()
    assert shows("folded", listed(page)[0])
    expect(page.get_by_text("Choose a film")).to_be_visible()


def test_a_late_reply_does_not_replace_a_newer_search(page, site, two_people):
    visit(page, site)
    before = listed(page)
    with held_back(page, "search") as sent:
        press(page, "Folded")
        sent()
        page.go_back()
        settle(page)
    assert listed(page) == before
    with held_back(page, "picture") as sent:
        give_picture(page, two_people)
        sent()
        input_tab(page, "Figure").click()
        press(page, "Salute")
    expect(title(page)).to_have_text("Salute")
    expect(input_tab(page, "Figure")).to_have_attribute("aria-pressed", "true")


@every_browser
def test_a_dropped_or_pasted_picture_searches_for_the_person_who_is_clicked(page, site, two_people):
    for kind in ("drop", "paste"):
        visit(page, site)
        give_picture(page, two_people, kind)
        for number, pose in ((1, "folded"), (2, "tree")):
            page.get_by_label(f"Person {number}").click()
            assert shows(pose, listed(page)[0])


def test_a_picture_highlights_only_who_is_searched_for(page, site, two_people):
    visit(page, site)
    give_picture(page, two_people)
    page.get_by_label("Person 1").click()
    click_person(page, 2)
    page.go_back()
    expect(highlighted(page)).to_have_attribute("aria-label", "Person 1")
    input_tab(page, "Figure").click()
    press(page, "Salute")
    input_tab(page, "Picture").click()
    expect(page.locator(".person")).to_have_count(2)
    expect(highlighted(page)).to_have_count(0)


def test_a_picture_of_nobody_takes_the_last_results_away(page, site, two_people, tmp_path):
    PIL.Image.new("RGB", (320, 240), "grey").save(tmp_path / "wall.png")
    visit(page, site)
    give_picture(page, two_people)
    expect(title(page)).to_have_text("Your pose")
    give_picture(page, tmp_path / "wall.png")
    expect(page.locator(".results")).to_contain_text("Nobody was found in this picture")
    expect(cards(page)).to_have_count(0)
    expect(title(page)).not_to_have_text("Your pose")


def test_a_file_that_is_no_picture_is_explained(page, site):
    visit(page, site)
    input_tab(page, "Picture").click()
    page.set_input_files("input[type=file]", {"name": "a.png", "mimeType": "image/png", "buffer": b"text"})
    expect(page.get_by_role("alert")).to_contain_text("This file is no picture")


def test_the_figure_stays_in_view_when_the_last_named_pose_is_chosen(page, site):
    page.set_viewport_size({"width": 1280, "height": 800})
    visit(page, site)
    page.locator(".named button").last.click()
    assert is_in_window(page, page.locator(".figure-editor"))


def test_nothing_overflows_a_narrow_window(page, site):
    wide = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 700})
    try:
        visit(page, site)
        for name, last in (("Timeline", ".hit-bar"), ("Common poses", ".group"), ("Library", ".films .card")):
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            page.get_by_role("button", name=name, exact=True).click()
            expect(page.locator(last).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    finally:
        page.set_viewport_size(wide)
