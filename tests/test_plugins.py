"""The example package, found through a dist-info folder on the path, as after `pip install`."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from posesearch import Library, estimate
from posesearch.demo.scenes import Actor, Shot, write_film, write_picture

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "plugin"
POSES = ("hips", "t-pose", "arms-up")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    info = site / "posesearch_example-0.1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: 0.1.0\n")
    groups = project["entry-points"].items()
    lines = [f"[{group}]\n{name} = {target}\n" for group, points in groups for name, target in points.items()]
    (info / "entry_points.txt").write_text("".join(lines))
    shutil.copy(EXAMPLE / "posesearch_example.py", site)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        yield


@pytest.fixture(scope="module")
def night(installed, tmp_path_factory):
    """Pictures too dark for the default estimator and a film, indexed by worker processes as night.db."""
    folder = tmp_path_factory.mktemp("night")
    for pose in POSES:
        for look in (0, 2):
            path = write_picture(folder / f"{pose}{look}.png", Actor(pose, look=look))
            PIL.Image.fromarray(np.asarray(PIL.Image.open(path)) // 40).save(path)
    write_film(folder / "film.mp4", [Shot([Actor("waving")], seconds=0.6)])
    with Library(folder / "night.db", estimator="brightened") as library:
        library.index([*folder.glob("*.png"), folder / "film.mp4"], descriptors=["directions"], jobs=2)
    return folder


def printed(cli, *arguments):
    code, out, err = cli(*arguments, "--format", "json")
    assert code == 0, err
    return json.loads(out)


def test_pose_uses_a_plugged_in_estimator(cli, night):
    assert estimate(night / "hips0.png") == []
    assert len(printed(cli, "pose", night / "hips0.png", "--estimator", "Brightened")) == 1


def test_worker_processes_index_with_it_and_the_library_remembers_it(cli, night):
    facts = printed(cli, "info", "--db", night / "night.db")
    assert (facts["estimator"], facts["files"], facts["tracks"]) == ("brightened", 7, 7)


def test_index_takes_both_names(cli, night):
    options = ("--estimator", "brightened", "--descriptors", "directions")
    assert printed(cli, "index", night / "hips0.png", *options)["poses"] == 1


@pytest.mark.parametrize("parts", [(), ("--parts", "arms")])
def test_query_ranks_by_a_plugged_in_descriptor(cli, night, parts):
    options = ("--descriptor", "directions", "--db", night / "night.db", *parts)
    hits = printed(cli, "query", night / "t-pose0.png", *options)
    assert [Path(hit["path"]).name for hit in hits[:2]] == ["t-pose0.png", "t-pose2.png"]
    assert hits[0]["score"] == pytest.approx(1, abs=0.01)


def test_a_classifier_is_trained_on_it(cli, night, own_library):
    shutil.copy(night / "night.db", own_library)
    trained = printed(cli, "train", "up", night / "arms-up0.png", "--descriptor", "directions")
    assert trained["descriptor"] == "directions"
    with Library(own_library) as library:
        hits = library.query(library.classifier("up"), top=2)
    assert {hit.path.name for hit in hits} == {"arms-up0.png", "arms-up2.png"}


def test_eval_gives_it_a_column_beside_the_built_in_ones(cli, night):
    rows = [f"{pose}{look}.png,{pose},{look}" for pose in POSES for look in (0, 2)]
    (night / "poses.csv").write_text("\n".join(["file,label,group", *rows]))
    figures = printed(cli, "eval", night / "poses.csv", "--estimator", "brightened", "--jobs", 1)
    assert list(figures["query"]) == ["limbs", "A", "B", "C", "hog", "directions"]
    assert figures["query"]["directions"]["mean"] == figures["classifier"]["directions"]["mean"] == 100
