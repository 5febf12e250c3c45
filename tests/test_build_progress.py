"""What a search tells while it waits for an ANN index to be built."""

import sys

import numpy as np
import pytest
from bodies import add_wandering

from posesearch import Library, load_pose
from posesearch.cli.common import open_library
from posesearch.db.ann import progress, shards
from posesearch.query import engine


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "EXACT_KEYS", 0)
    monkeypatch.setattr(progress, "REPORTED_FROM", 100)
    monkeypatch.setattr(shards, "BLOCK_VALUES", 40_000)
    with Library(tmp_path / "unindexed.db") as library:
        add_wandering(library, "film.mp4", np.random.default_rng(0), 100)
    return library.path


def test_only_the_search_that_builds_an_index_reports_its_progress(path):
    reports = []
    with Library(path, on_build=reports.append) as library:
        library.query(load_pose("hips"))
        shares = [report.share for report in reports]
        library.query(load_pose("hips"))
    assert shares == sorted(set(shares))
    assert (shares[0], shares[-1]) == (0, 1)
    assert len(reports) == len(shares) > 3


def test_the_last_report_comes_even_if_building_is_interrupted(path):
    shares = []

    def interrupt(report):
        shares.append(report.share)
        if 0 < report.share < 1:
            raise KeyboardInterrupt

    with Library(path, on_build=interrupt) as library, pytest.raises(KeyboardInterrupt):
        library.query(load_pose("hips"))
    assert shares[-1] == 1


def test_without_a_callback_one_line_is_logged(path, caplog):
    caplog.set_level("INFO", "posesearch")
    with Library(path) as library:
        library.query(load_pose("hips"))
    assert caplog.text.count("Building the limbs index") == 1


def test_a_terminal_gets_a_bar(path, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with open_library(path) as library:
        library.query(load_pose("hips"))
    drawn = capsys.readouterr().err
    assert "Building the limbs index" in drawn
    assert "100%" in drawn
