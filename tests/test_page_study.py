"""The page's side of a study: facts, rates and audits."""

import json
from pathlib import Path

import pandas as pd
import pytest
from browser import DANCE, expect, listed, press, settle, visit

from posesearch import Library
from posesearch.export.records import percent

pytest_plugins = ["browser"]

FACTS = f"file;Show;year\nfilm.mp4;<b>Demo</b>;1989\n{DANCE};Dance;1995\n"


@pytest.fixture
def library(own_site, demo_film, tmp_path):
    """The served library, with facts and a classifier."""
    (tmp_path / "facts.csv").write_text(FACTS)
    with Library(own_site.db) as library:
        library.tag(tmp_path / "facts.csv")
        library.train("hips", [f"{demo_film.path}@1.5#1"])
        yield library


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name=name).click()
    return Path(download.value.path())


def rows(page):
    expect(page.locator(".rates")).to_have_attribute("aria-busy", "false")
    return [row.locator("th, td").all_inner_texts() for row in page.locator(".figures tbody tr").all()]


def answer(page, number, key):
    """Press a key once a question's frame can be seen."""
    expect(page.locator(".question h2")).to_contain_text(f"Frame {number} of")
    expect(page.locator(".question img")).to_be_visible()
    page.keyboard.press(key)


def stored(page):
    expect(page.locator(".audit")).to_have_attribute("aria-busy", "false")


def test_uploaded_facts_narrow_a_search(page, own_site):
    visit(page, own_site, "view=library")
    table = {"name": "mine.csv", "mimeType": "text/csv", "buffer": f"{FACTS}lost.mp4;X;1\n".encode()}
    page.get_by_label("Table of facts").set_input_files(table)
    expect(page.get_by_role("dialog")).to_contain_text("line 4: lost.mp4 is not in the library")
    page.keyboard.press("Escape")
    expect(page.locator(".facts")).to_contain_text("Show (2 files), year (2 files)")
    page.get_by_label("Table of facts").set_input_files(table | {"buffer": b"a,b\n1,2\n"})
    expect(page.locator(".notice.failure")).to_contain_text("This file has no column 'file'")

    visit(page, own_site, "pose=rest")
    press(page, "Filter by a fact")
    page.get_by_label("Fact", exact=True).select_option("year")
    page.get_by_label("Comparison").select_option(">=")
    page.get_by_label("Value").fill("1990")
    page.keyboard.press("Enter")
    expect(page.locator(".conditions")).to_contain_text("year>=1990")
    assert {name for name, _ in listed(page)} == {DANCE}
    press(page, "Remove year>=1990")
    assert {name for name, _ in listed(page)} == {DANCE, "film.mp4"}


def test_rates_are_those_of_the_command_line(page, own_site, library, cli, tmp_path):
    visit(page, own_site, "classifier=hips&show=rates")
    count = ("query", "--classifier", "hips", "--count", "--by")
    printed = json.loads(cli(*count, "show", "--format", "json").out)
    assert [(row[0], row[2], row[5]) for row in rows(page)] == [
        (row["group"], str(row["hits"]), percent(row["share"])) for row in printed
    ]
    page.get_by_label("Group by", exact=True).select_option("year")
    page.get_by_label("Width of bins").fill("10")
    page.keyboard.press("Enter")
    expect(page.locator(".figures tbody th")).to_have_text(["1980-1989", "1990-1999"])
    press(page, "Export the rates")
    cli(*count, "year:10", "-o", tmp_path / "rates.csv")
    assert downloaded(page, "Spreadsheet").read_text() == (tmp_path / "rates.csv").read_text()
    press(page, "Export the rates")
    assert downloaded(page, "Figure for print").read_bytes().startswith(b"%PDF")


def test_without_facts_the_rates_say_how_to_get_some(page, site):
    visit(page, site, "pose=hips&show=rates")
    assert rows(page) == []
    expect(page.locator(".figures tfoot")).to_contain_text("All films")
    expect(page.get_by_role("button", name="Add facts from a CSV file")).to_be_visible()
    expect(page.get_by_role("button", name="Audit this count")).to_be_hidden()


def test_an_audit_takes_one_key_a_frame_and_survives_a_reload(page, own_site, library):
    visit(page, own_site, "classifier=hips&show=rates&sample=20")
    press(page, "Audit this count")
    for number, key in enumerate("ynu", 1):
        answer(page, number, key)
    answer(page, 4, "ArrowLeft")
    answer(page, 3, "y")
    stored(page)
    page.reload()
    for number in range(4, 21):
        answer(page, number, "n")
    audit_figures = page.locator(".report .share")
    expect(audit_figures).to_have_count(3)
    audit = library.audit("hips", 20)
    assert [question.answer for question in audit.sample] == ["right", "wrong", "right", *["wrong"] * 17]
    expect(audit_figures).to_have_text(
        [percent(e.value) for e in (audit.precision, audit.recall, audit.share)]
    )
    assert len(library.verdicts("hips")) == 1

    press(page, "Judge more, for narrower intervals")
    expect(page.locator(".question progress")).to_have_attribute("value", "20")
    press(page, "Back to the rates")
    settle(page)
    page.keyboard.press("y")
    assert library.audit("hips", 40).record()["judged"] == 20


def test_an_answer_costs_no_new_sample_but_a_mark_does(own_site, library, monkeypatch):
    drawings, draw = [], Library.audit
    monkeypatch.setattr(Library, "audit", lambda *a, **k: drawings.append(1) or draw(*a, **k))
    request = {"address": "classifier=hips", "sample": 20}
    first = own_site.call("audit", **request)["questions"]
    own_site.call("judge", **request, moment=first[0]["moment"], answer="right")
    assert own_site.call("audit", **request)["judged"] == 1 and len(drawings) == 1
    library.mark("hips", wrong=[library.query(library.classifier("hips"))[1]])
    assert own_site.call("audit", **request)["questions"][1:] != first[1:]
    assert "saved classifier" in own_site.post("audit", address="pose=hips").json()["error"]


def test_the_library_exports_its_poses(page, own_site, library):
    visit(page, own_site, "view=library")
    press(page, "Export poses")
    assert pd.read_csv(downloaded(page, "Spreadsheet")).ref.tolist() == library.table()["ref"].tolist()
