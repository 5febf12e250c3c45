"""docs/study.md, run from its first command to its last."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from posesearch.demo.shows import EPISODES, episode
from posesearch.refs import parse_ref

PAGE = (Path(__file__).parents[1] / "docs" / "study.md").read_text("utf-8")


def fill_in(path):
    """Answer from the episodes' scripts."""

    def verdict(text):
        ref = parse_ref(text)
        film = episode(ref.path)
        return (
            "right"
            if film.shots[film.shot_at(ref.start)].actors[ref.numbers[0] - 1].pose == "folded"
            else "wrong"
        )

    sample = pd.read_csv(path)
    sample.assign(verdict=sample.ref.map(verdict)).to_csv(path, index=False)


def test_the_study_finds_what_the_shows_hold(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"^    ((?:posesearch|cd) .*)", PAGE, re.MULTILINE):
        program, *arguments = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(*arguments)
            continue
        if "--table" in arguments:
            fill_in("sample.csv")
        code, _, err = cli(*arguments, *["--jobs", 1] * (arguments[0] == "index"))
        assert code == 0, f"{line}: {err}"
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names)

    poses = {"Picnic": "", "Precinct": ""}
    for show, _, shots in EPISODES.values():
        poses[show] += shots.replace(" ", "")
    truth = {show: letters.count("F") / len(letters) for show, letters in poses.items()}
    assert {row["group"]: row["share"] for row in names["counts"]} == pytest.approx(truth, abs=0.06)
    assert names["counts"][0]["high"] < names["counts"][1]["share"]
    audit, everybody = names["audit"], "".join(poses.values())
    assert (
        not audit.unanswered and audit.share.low <= everybody.count("F") / len(everybody) <= audit.share.high
    )
    assert pd.read_csv("decades.csv").group.tolist() == [1980, 1990]
    assert names["hits"].track[0] == names["most_bent"].track
    assert all(
        Path(name).exists() for name in ("rates.pdf", "rates.svg", "sample.html", "poses.csv", "openpose")
    )
