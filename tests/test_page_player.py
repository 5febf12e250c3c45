"""The player in a browser."""

import re

import numpy as np
from browser import (
    DANCE,
    card_action,
    cards,
    every_browser,
    expect,
    held_back,
    press,
    settle,
    title,
    visit,
    wait_until_playing,
)

from posesearch import Library

pytest_plugins = ["browser"]


def play(page, index=0):
    cards(page).nth(index).locator(".open").click()
    return page.get_by_role("dialog")


@every_browser
def test_an_avi_plays_with_the_skeleton_on_the_person(page, site, dance):
    visit(page, site, "pose=t-pose")
    cards(page).filter(has_text=DANCE).first.locator(".open").click()
    wait_until_playing(page)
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


def test_a_hit_plays_in_a_browser_that_withholds_canplay(page, site):
    visit(page, site)
    page.evaluate("addEventListener('canplay', (event) => event.stopPropagation(), { capture: true })")
    expect(play(page).locator(".spinner")).to_have_count(0)
    wait_until_playing(page)


def test_back_closes_the_player_so_that_no_other_search_gets_its_marks(page, site):
    visit(page, site)
    press(page, "Folded")
    settle(page)
    player = play(page)
    page.go_back()
    expect(player).to_have_count(0)
    page.keyboard.press("y")
    expect(title(page)).to_have_text("Hips")
    assert "right=" not in page.url


def test_right_in_the_player_keeps_a_right_mark(page, site):
    visit(page, site)
    card_action(page, 0, "Right")
    address = page.url
    cards(page).filter(has=page.locator("[aria-pressed=true]")).locator(".open").click()
    right = page.get_by_role("dialog").get_by_role("button", name="Right")
    expect(right).to_have_attribute("aria-pressed", "true")
    right.click()
    expect(right).to_have_attribute("aria-pressed", "false")  # that of the next hit
    assert page.url == address


def test_the_keys_work_on_a_picture_on_a_disabled_button_and_after_the_slider(page, own_site, demo_query):
    with Library(own_site.db) as library:
        library.index([demo_query], jobs=1)
    visit(page, own_site)
    names = cards(page).locator(".name").all_inner_texts()
    row = names.index(demo_query.name)
    player = play(page, row + 1)
    page.keyboard.press("ArrowLeft")
    expect(player).to_contain_text(demo_query.name)
    page.keyboard.press("ArrowRight")
    wait_until_playing(page)
    player.get_by_label("Time").click()
    page.keyboard.press("ArrowRight")
    expect(player).to_contain_text(f"{row + 3} of")
    for _ in range(row + 2):
        press(page, "Previous")
    expect(player.get_by_label("Previous")).to_be_disabled()
    page.keyboard.press("ArrowRight")
    expect(player).to_contain_text("2 of")


@every_browser
def test_a_double_click_opens_one_player_that_stays_open(page, site):
    visit(page, site)
    cards(page).last.locator(".open").dblclick(position={"x": 140, "y": 60})
    wait_until_playing(page)
    assert page.locator("dialog[open]").count() == 1
    page.keyboard.press("Escape")
    press(page, "Timeline")
    with held_back(page, "film_hits"):
        page.locator(".hit-bar").first.dblclick()
        page.locator(".hit-bar").last.click()
    wait_until_playing(page)
    assert page.locator("dialog[open]").count() == 1
    expect(page.get_by_role("dialog")).to_contain_text("film.mp4 at 0:09")
