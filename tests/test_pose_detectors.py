import json
import shutil

import PIL.Image
import pytest

from posesearch import Error, Library
from posesearch.demo.scenes import Actor, write_picture
from posesearch.pose.named import load_pose

POSES = ("hips", "rest", "t-pose")
LOOKS = 4


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    """A folder of each pose by each look, with its library and its table of labels."""
    folder = tmp_path_factory.mktemp("stills")
    rows = ["file,label,group"]
    for look in range(LOOKS):
        for pose in POSES:
            actor = Actor(pose, 0.45 + look / 30, 0.35, 0.3 + look / 50, look)
            write_picture(folder / f"{pose}{look}.png", actor, size=(400, 300), set=look)
            rows.append(f"{pose}{look}.png,{pose if pose == 'hips' else 'other'},{look}")
    (folder / "labels.csv").write_text("\n".join(rows))
    with Library(folder / "stills.db") as library:
        library.index([folder], jobs=1)
    return folder


@pytest.fixture
def library(stills, own_library):
    shutil.copy(stills / "stills.db", own_library)
    with Library(own_library) as library:
        yield library


@pytest.mark.parametrize("kind", ["root", "parts", "sliding"])
def test_a_stored_detector_finds_its_pose_in_other_people(kind, stills, library, cli, tmp_path):
    wrong = [
        word for pose in POSES[1:] for look in (0, 1) for word in ("--not", stills / f"{pose}{look}.png")
    ]
    examples = stills / "hips0.png", stills / "hips1.png"
    trained = cli("train", "hips", *examples, *wrong, "--detector", kind, "-o", tmp_path / "filters.png")
    assert trained.code == 0
    assert "Held out" in trained.err
    width, height = PIL.Image.open(tmp_path / "filters.png").size
    assert (width > 2 * height) == (kind != "root")
    assert len(library.classifier("hips").model.parts) == (0 if kind == "root" else 6)
    hits = json.loads(cli("query", "--classifier", "hips", "--top", LOOKS, "--format", "json").out)
    assert sorted(hit["path"] for hit in hits) == [str(stills / f"hips{look}.png") for look in range(LOOKS)]


def test_a_sliding_detector_finds_the_moment_in_a_film(demo_library):
    best = demo_library.query(load_pose("hips"), top=1)[0]
    classifier = demo_library.train("hips", [best.person], detector="sliding")
    found = demo_library.query(classifier, top=1)[0]
    assert found.person.track == best.person.track
    assert found.start <= best.time <= found.end


def test_a_detector_takes_no_other_descriptor(library, stills, cli):
    with pytest.raises(Error, match="leave out the descriptor"):
        library.train("hips", [stills / "hips0.png"], descriptor="B", detector="parts")
    with pytest.raises(Error, match="root, parts, sliding"):
        library.train("hips", [stills / "hips0.png"], detector="exp-b")
    assert cli("train", "hips", stills / "hips0.png", "-o", "filters.png").code == 2


def test_table_5_has_a_column_for_each_kind(stills, library, cli):
    arguments = "--experiment", "pose-detectors", "--db", library.path, "--format", "json"
    figures = json.loads(cli("eval", stills / "labels.csv", *arguments).out)
    assert list(figures) == ["HOG classifier", "Exp-A", "Exp-B", "Exp-C"]
    assert figures["Exp-B"]["hips"] > 80
