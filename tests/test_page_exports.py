"""The page's exports: the match cut and its preview, the remarks, and hiding the stickmen."""

import xml.etree.ElementTree as ElementTree

import numpy as np
import PIL.Image
import pytest
from browser import cards, expect, listed, press, settle, visit

from posesearch import Library, load_pose
from posesearch.demo import write_picture
from posesearch.pose.drawing import COLOURS

pytest_plugins = ["browser"]


def exported(page, name):
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_text(name, exact=True).click()
    return download.value.path()


def tick_first(page, count):
    for index in range(count):
        cards(page).nth(index).hover()
        cards(page).nth(index).get_by_role("checkbox").check()


def wait_for_preview(page, seconds):
    script = """(seconds) => {
        const video = document.querySelector(".cut-preview video");
        return video?.currentTime > 0 && Math.abs(video.duration - seconds) < 0.03;
    }"""
    page.wait_for_function(script, arg=seconds)


def test_a_match_cut_is_previewed_and_exported_with_the_same_options(page, site):
    visit(page, site, "pose=hips")
    tick_first(page, 3)
    press(page, "Export 3 ticked")
    page.get_by_text("Match cut").click()
    page.get_by_label("Length of each clip").select_option("0.2")
    press(page, "Preview")
    wait_for_preview(page, 0.6)
    assert page.get_by_label("Preview of the cut").bounding_box()["width"] > 600
    page.get_by_label("Length of each clip").select_option("1.5")
    expect(page.locator(".cut-preview .remarks")).to_contain_text("Held for less than 1.5 s")
    page.get_by_label("Length of each clip").select_option("0.2")
    clips = ElementTree.parse(exported(page, "Final Cut and Resolve")).findall(".//asset-clip")
    assert [(clip.get("duration"), len(clip.findall("adjust-transform"))) for clip in clips] == [
        ("5/25s", 1)
    ] * 3
    press(page, "Export 3 ticked")
    assert len(exported(page, "Spreadsheet").read_text().splitlines()) == 4  # which cannot be aligned


def test_the_page_says_what_the_command_line_says_of_an_export(page, own_site, own_library, cli, tmp_path):
    with Library(own_library) as library:
        library.index([write_picture(tmp_path / "still.png", "hips")], jobs=1)
    said = cli("query", "--pose", "hips", "--top", 24, "-o", tmp_path / "hips.eaf").err.splitlines()
    remarks = [line + "." for line in said if "ELAN" in line]
    assert "pictures (1) were left out" in remarks[0]
    visit(page, own_site, "pose=hips")
    press(page, "Export")
    exported(page, "ELAN")
    expect(page.locator(".notice .remarks li")).to_have_text(remarks)
    press(page, "Dismiss")
    expect(page.locator(".remarks")).to_have_count(0)


def test_an_export_from_the_page_records_the_estimator(page, site):
    visit(page, site, "pose=hips")
    press(page, "Export")
    description = ElementTree.parse(exported(page, "Premiere")).findtext(".//logginginfo/description")
    assert "query hips" in description and "estimator neural" in description


def test_stickmen_can_be_hidden_on_the_cards_in_the_player_and_on_a_sheet(page, site):
    visit(page, site, "pose=hips")
    expect(cards(page).first.locator(".stickman")).to_be_visible()
    page.get_by_text("Stickmen").click()
    page.reload()
    settle(page)
    expect(cards(page).first.locator(".stickman")).to_be_hidden()
    press(page, "Export")
    sheet = np.asarray(PIL.Image.open(exported(page, "Contact sheet")).convert("RGB"))[:, 340:]
    assert not (sheet == COLOURS[0]).all(-1).any()
    cards(page).first.locator(".open").click()
    expect(page.locator(".screen .stickman")).to_be_hidden()
    page.keyboard.press("s")
    expect(page.locator(".screen .stickman")).to_be_visible()


def test_the_page_orders_hits_from_pose_to_pose_as_python_does(page, site, two_films_db):
    visit(page, site, "pose=hips")
    page.get_by_label("Order").select_option("nearest")
    expect(page.locator(".remark")).to_contain_text("each nearest to the one before")
    with Library(two_films_db) as library:
        hits = library.query(load_pose("hips"), top=24, order="nearest")
    assert [time for _, time in listed(page)] == pytest.approx([hit.time for hit in hits], abs=0.06)
