import json
import shlex

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import posesearch
from posesearch import media
from posesearch.demo import Actor, blend, write_picture
from posesearch.demo.scenes import figure
from posesearch.demo.script import HELD
from posesearch.pose.named import named_poses
from posesearch.pose.skeleton import COCO, LIMBS

BODY = COCO[5:]
DRAWN = [name for name in named_poses() if name != "from-behind"]  # drawn people have no back
NAMES = st.sampled_from(list(named_poses()))


@pytest.mark.parametrize(("number", "name"), list(enumerate(DRAWN)))
def test_the_networks_find_a_drawn_person_as_they_were_posed(number, name, tmp_path):
    actor = Actor(name, look=number, y=0.35, size=0.22)
    (person,) = posesearch.estimate(write_picture(tmp_path / "person.png", actor, set=number))
    truth = actor.at()
    errors = np.linalg.norm(person.pose.points[0, BODY, :2] - truth.points[0, BODY, :2], axis=1)
    assert errors.mean() < 0.15 * truth.torso_length[0]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(NAMES, NAMES, st.floats(0, 1))
def test_limbs_swing_from_one_pose_to_another_without_shrinking(first, second, share):
    poses = (figure(first), figure(second), blend(first, second, share))
    before, after, between = (np.linalg.norm(np.diff(p.sticks[0, LIMBS], axis=1), axis=(1, 2)) for p in poses)
    assert (between > np.minimum(before, after) - 1e-4).all()
    assert blend(first, second, 1).points == pytest.approx(figure(second).points, abs=1e-4)


def test_a_film_shows_what_its_script_says(demo_film, demo_library):
    assert demo_film.cuts == [0, 2, 3, 5, 6, 8, 9, 10]
    assert demo_library.info()["shots"] == 7
    for time in (0.8, 1.96, 2.0, 4.4, 9.96):
        necks = [person.pose.at("neck")[0] for person in demo_library.people(demo_film.path, time)]
        assert np.array(necks) == pytest.approx(demo_film.poses(time).at("neck"), abs=15)


def test_the_demo_finds_its_pose_and_can_be_run_again(cli, own_library, tmp_path):
    folder = tmp_path / "my demo"
    for _ in range(2):
        code, out, err = cli("demo", "--folder", folder, "--format", "json")
        assert code == 0
        hits = json.loads(out)[: len(HELD["hips"])]
        assert np.array(sorted((hit["start"], hit["end"]) for hit in hits)) == pytest.approx(
            np.array(HELD["hips"]), abs=0.3
        )
    assert PIL.Image.open(folder / "hits.png").width > 900
    assert 4 < media.probe_media(folder / "match-cut.mp4").seconds < 6
    assert not own_library.exists()
    suggested = [shlex.split(line)[1:] for line in err.splitlines() if line.startswith("  posesearch query")]
    assert [cli(*words).code for words in suggested] == [0, 0]


def test_the_demo_leaves_a_folder_of_other_files_alone(cli, tmp_path):
    (tmp_path / "film.mp4").write_text("mine")
    code, _, err = cli("demo", "--folder", tmp_path)
    assert code == 1 and "holds other files" in err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
