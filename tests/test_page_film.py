"""The Film tab in a browser: scrubbing, clicking people, and movements."""

import re
from urllib.parse import unquote

import pytest
from browser import (
    DANCE,
    cards,
    click_person,
    every_browser,
    expect,
    held_back,
    highlighted,
    input_tab,
    is_in_window,
    listed,
    press,
    scrub,
    shows,
    title,
    type_time,
    visit,
)

from posesearch import Library
from posesearch.demo.scenes import Actor, Shot, write_film

pytest_plugins = ["browser"]


def searched(page):
    """The moment in the address, without its film."""
    return unquote(page.url).partition("@")[2]


def set_range(page, start, end):
    page.get_by_label("Start of the movement").fill(str(start))
    page.get_by_label("End of the movement").fill(str(end))


def handles(page):
    return [float(page.get_by_label(f"{end} of the movement").input_value()) for end in ("Start", "End")]


@every_browser
def test_somebody_in_a_scrubbed_film_is_clicked(page, site):
    visit(page, site, "pose=folded")
    scrub(page, "film.mp4", 3.4)
    click_person(page, 2)
    assert shows("hips", *listed(page)[:3])
    page.get_by_text("Other shots only").click()
    assert not any(name == "film.mp4" and 3 <= time < 5 for name, time in listed(page))


def test_a_click_before_a_typed_time_has_loaded_searches_for_the_person_who_was_clicked(page, site):
    visit(page, site)
    scrub(page, DANCE, 0.5)
    page.get_by_label("Time", exact=True).fill("1.5")
    with held_back(page, "people"):
        page.get_by_label("Person 2").click()  # which also sends the typed time
    expect(highlighted(page)).to_have_attribute("aria-label", "Person 2")
    assert searched(page) == "1.500#2"

    page.get_by_label("Time", exact=True).fill("3")  # past a cut, so she cannot be followed there
    page.get_by_label("Person 1").hover()
    page.mouse.down()
    expect(page.locator(".people image")).to_have_attribute("href", re.compile("/3.000$"))
    page.mouse.up()
    expect(highlighted(page)).to_have_attribute("aria-label", "Person 1")
    assert searched(page) == "1.500#1"


def test_a_film_highlights_only_who_is_searched_for(page, site):
    visit(page, site)
    scrub(page, DANCE, 1.0)
    click_person(page, 1)
    click_person(page, 2)
    page.go_back()
    expect(highlighted(page)).to_have_attribute("aria-label", "Person 1")
    press(page, "A frame on")
    expect(highlighted(page)).to_have_count(0)
    press(page, "A frame back")
    expect(highlighted(page)).to_have_count(1)
    page.go_back()
    expect(title(page)).to_have_text("Hips")
    input_tab(page, "Film").click()
    expect(page.locator(".person")).to_have_count(2)
    expect(highlighted(page)).to_have_count(0)


def test_somebody_who_shows_too_little_is_refused_with_a_moment_that_shows_more(page, own_site, tmp_path):
    stepping_back = Actor(
        "rest", y=lambda t: max(0.72 - 0.4 * t, 0.3), size=lambda t: max(0.75 - 0.45 * t, 0.28)
    )
    film = write_film(tmp_path / "near.mp4", [Shot([stepping_back], 1.6)], size=(480, 360))
    with Library(own_site.db) as library:
        library.index(film.path, jobs=1)
    visit(page, own_site)
    scrub(page, "near.mp4", 0.04)
    click_person(page, 1)
    expect(page.locator(".results")).to_contain_text("This person shows no whole arm or leg")
    page.get_by_role("button", name="Search with them at").click()
    assert listed(page)[0][0] == "near.mp4"
    expect(highlighted(page)).to_have_count(1)


def test_a_bad_time_is_explained_and_the_frame_stays(page, site):
    visit(page, site)
    scrub(page, DANCE, 1.0)
    for text, words in (("abc", "“abc” is not a time"), ("2s", "“2s” is not"), ("1:00", "ends at 0:04.8")):
        type_time(page, text)
        expect(page.locator(".scrubber [role=alert]")).to_contain_text(words)
        expect(page.locator(".people image")).to_have_attribute("href", re.compile("/1.000$"))
    type_time(page, "2,5")
    expect(page.locator(".people image")).to_have_attribute("href", re.compile("/2.500$"))
    expect(page.locator(".scrubber [role=alert]")).to_be_empty()


def test_a_range_across_a_cut_shows_what_is_searched_and_outlasts_a_frame_step(page, site):
    page.set_viewport_size({"width": 1366, "height": 650})
    visit(page, site)
    scrub(page, DANCE, 1.0)
    page.get_by_text("Movement", exact=True).click()
    set_range(page, 0.4, 4.4)
    expect(page.locator(".range .cut")).to_have_attribute("title", "Cut at 0:02.00")
    type_time(page, "1")
    click_person(page, 1)
    expect(page.locator(".query")).to_contain_text(re.compile(r"shortened: there is a cut at 0:0(2\.0|1\.9)"))
    expect(page.locator(".range .followed")).to_be_visible()
    shown, address = handles(page), page.url
    assert shown == pytest.approx([0.4, 2.0], abs=0.1)
    for name in ("Movement", "Two people", "shortened"):
        assert is_in_window(page, page.locator(".query").get_by_text(name).last)

    press(page, "A frame on")
    expect(page.locator(".people image")).to_have_attribute("href", re.compile("/1.040$"))
    expect(highlighted(page)).to_have_attribute("aria-label", "Person 1")
    assert (handles(page), page.url) == (shown, address)
    page.get_by_label("End of the movement").fill("1.6")
    expect(page).not_to_have_url(address)
    assert searched(page) == "0.400-1.600#1"


@every_browser
def test_a_movement_of_two_people_plays_in_step_with_its_hit(page, site):
    visit(page, site)
    scrub(page, DANCE, 1.0)
    page.get_by_text("Movement", exact=True).click()
    set_range(page, 0.4, 1.6)
    click_person(page, 1)
    page.get_by_text("Two people").click()
    expect(highlighted(page)).to_have_count(2)
    assert searched(page) == "0.400-1.600#1+2"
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
